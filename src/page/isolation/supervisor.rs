//! The thread that handles the events of a replay tab and of its frames and workers.

use std::collections::BTreeSet;
use std::sync::mpsc::{Receiver, Sender};

use super::cookies::TabCookies;
use super::mock_responses::MockResponses;
use super::script::{self, BINDING_NAME};
use crate::cdp::{CdpSession, EventCallback, Reply, parse_json_lossy};
use crate::debug_log::{DiscardError, log_debug};
use crate::error::Result;
use crate::json::{Value, json};
use crate::scenario::allowance::{is_safe_method, is_same_site, may_contain_mutation};
use crate::scenario::{BlockedRequest, RequestAllowance};

/// The maximum number of distinct blocked requests, and of allowed ones, that are listed.
const MAX_LISTED_REQUESTS: usize = 100;

/// A function to run on the supervisor's thread. `None` ends the thread.
pub type Task = Option<Box<dyn FnOnce(&mut Supervisor) + Send>>;
type EventHandler = fn(&mut Supervisor, &CdpSession, &Value);

/// No handler waits for a renderer, which may itself be waiting for a paused request or a dialog.
const EVENT_HANDLERS: [(&str, EventHandler); 8] = [
    ("Target.attachedToTarget", Supervisor::handle_attached_target),
    ("Page.javascriptDialogOpening", Supervisor::handle_dialog),
    ("Runtime.bindingCalled", Supervisor::handle_report),
    ("Fetch.requestPaused", Supervisor::handle_paused_request),
    ("Network.requestWillBeSent", Supervisor::handle_request_start),
    ("Network.responseReceivedExtraInfo", Supervisor::handle_response_headers),
    ("Network.loadingFinished", Supervisor::handle_request_end),
    ("Network.loadingFailed", Supervisor::handle_request_end),
];

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    /// The tab, or an out-of-process frame.
    Frame,
    DedicatedWorker,
    /// Other tabs use it too, so only its `Set-Cookie` headers are watched.
    ServiceWorker,
}

struct SupervisedTarget {
    session: CdpSession,
    kind: TargetKind,
    _callback: EventCallback,
}

pub struct Supervisor {
    sender: Sender<Task>,
    tab: CdpSession,
    tab_id: String,
    app_url: String,
    install_script: String,
    targets: Vec<SupervisedTarget>,
    cookies: TabCookies,
    /// `None` until writes are blocked.
    allowances: Option<Vec<RequestAllowance>>,
    /// The ids of the requests that may set cookies: those that started before writes were blocked.
    load_requests: BTreeSet<String>,
    /// The ids of the app's unfinished writes that started before writes were blocked.
    pub pending_load_writes: BTreeSet<String>,
    pub blocked_requests: Vec<BlockedRequest>,
    pub allowed_requests: Vec<RequestAllowance>,
    pub mock_responses: MockResponses,
}

impl Supervisor {
    pub fn new(
        sender: Sender<Task>,
        (tab, tab_id): (&CdpSession, &str),
        app_url: &str,
        install_script: String,
        cookies: TabCookies,
    ) -> Supervisor {
        Supervisor {
            sender,
            tab: tab.clone(),
            tab_id: tab_id.to_owned(),
            app_url: app_url.to_owned(),
            install_script,
            targets: Vec::new(),
            cookies,
            allowances: None,
            load_requests: BTreeSet::new(),
            pending_load_writes: BTreeSet::new(),
            blocked_requests: Vec::new(),
            allowed_requests: Vec::new(),
            mock_responses: MockResponses::default(),
        }
    }

    pub fn run_tasks(mut self, tasks: &Receiver<Task>) {
        tasks.iter().map_while(|task| task).for_each(|task| task(&mut self));
    }

    /// Subscribes to the target's events, and installs the script before any script of the app runs.
    pub fn supervise_target(&mut self, session: &CdpSession, kind: TargetKind) -> Vec<Reply> {
        let (sender, event_session) = (self.sender.clone(), session.clone());
        let _callback = session.add_event_callback(move |method, params| {
            if let Some((_, handler)) = EVENT_HANDLERS.into_iter().find(|(name, _)| *name == method) {
                let (session, params) = (event_session.clone(), params.clone());
                // An error means that the thread has ended.
                let _ = sender.send(Some(Box::new(move |supervisor| handler(supervisor, &session, &params))));
            }
        });
        self.targets.push(SupervisedTarget { session: session.clone(), kind, _callback });
        let mut replies = Vec::new();
        if !session.is_same_session(&self.tab) {
            replies.push(session.send_command("Network.enable", json!({"maxTotalBufferSize": 0})));
        }
        if kind == TargetKind::ServiceWorker {
            return replies;
        }
        let auto_attach = json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true});
        replies.push(session.send_command("Target.setAutoAttach", auto_attach));
        if kind == TargetKind::Frame {
            replies.push(session.send_command("Page.enable", json!({})));
            let params = json!({"source": self.install_script});
            replies.push(session.send_command("Page.addScriptToEvaluateOnNewDocument", params));
        } else {
            replies.push(script::start_evaluation(session, &self.install_script));
        }
        let is_mocked = !self.mock_responses.0.is_empty();
        if is_mocked && kind == TargetKind::Frame {
            replies.push(session.send_command("Network.setBypassServiceWorker", json!({"bypass": true})));
        }
        if self.allowances.is_some() || is_mocked {
            replies.extend(self.block_target(session, kind));
        } else if kind == TargetKind::Frame && self.cookies.has_overrides() {
            let patterns = ["Document", "XHR", "Fetch"].map(|name| json!({"resourceType": name}));
            replies.push(session.send_command("Fetch.enable", json!({"patterns": patterns})));
        }
        replies
    }

    /// Returns the pending replies of each target, the tab first.
    pub fn block_writes(&mut self, allowances: Vec<RequestAllowance>) -> Result<Vec<Vec<Reply>>> {
        self.cookies.take_snapshot(&self.tab)?;
        self.allowances = Some(allowances);
        Ok(self.targets.iter().map(|target| self.block_target(&target.session, target.kind)).collect())
    }

    fn block_target(&self, session: &CdpSession, kind: TargetKind) -> Vec<Reply> {
        if kind == TargetKind::ServiceWorker {
            return Vec::new();
        }
        let mut allowances = self.allowances.clone().unwrap_or_default();
        if kind == TargetKind::Frame {
            allowances.extend(self.mock_responses.list_allowances());
        }
        let source = script::build_block_script(&allowances);
        let mut commands = vec![("Runtime.enable", json!({})), ("Runtime.addBinding", json!({"name": BINDING_NAME}))];
        match kind {
            TargetKind::Frame => commands.extend([
                ("Page.addScriptToEvaluateOnNewDocument", json!({"source": source, "runImmediately": true})),
                ("Page.setInterceptFileChooserDialog", json!({"enabled": true})),
                ("Fetch.enable", json!({})),
            ]),
            _ => commands.push(("Runtime.evaluate", json!({"expression": source}))),
        }
        commands.into_iter().map(|(method, params)| session.send_command(method, params)).collect()
    }

    fn handle_attached_target(&mut self, parent: &CdpSession, event: &Value) {
        let session = parent.with_session_id(event["sessionId"].as_str().unwrap_or_default());
        match event["targetInfo"]["type"].as_str() {
            Some("iframe" | "page") => drop(self.supervise_target(&session, TargetKind::Frame)),
            Some("worker") => drop(self.supervise_target(&session, TargetKind::DedicatedWorker)),
            Some("service_worker") => drop(self.supervise_target(&session, TargetKind::ServiceWorker)),
            _ => {}
        }
        session.send_command("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn handle_dialog(&mut self, session: &CdpSession, event: &Value) {
        let should_accept = self.allowances.is_some() || event["type"] == "beforeunload";
        session.send_command("Page.handleJavaScriptDialog", json!({"accept": should_accept}));
    }

    /// Handles a `Report` of `overlay/isolation/guard.js`.
    fn handle_report(&mut self, _: &CdpSession, event: &Value) {
        let payload = event["payload"].as_str().filter(|_| event["name"] == BINDING_NAME);
        let Some(report) = payload.and_then(parse_json_lossy) else { return };
        let [report_type, method, url] = ["type", "method", "url"].map(|key| report[key].as_str().unwrap_or_default());
        let request = BlockedRequest::new(method, url, report["operation"].as_str());
        match report_type {
            "blocked" => self.record_blocked_request(request),
            "allowed" => {
                let allowances = self.allowances.iter().flatten();
                for allowance in allowances.filter(|allowance| allowance.matches_address(method, url, &self.app_url)) {
                    let sent = RequestAllowance { operation: request.operation.clone(), ..allowance.clone() };
                    push_distinct(&mut self.allowed_requests, sent);
                }
            }
            // The client has repeated a persisted query with its text, which has its own report.
            "retried" => self.blocked_requests.retain(|blocked| {
                let is_persisted = blocked.operation.as_ref().is_some_and(|name| name.starts_with("persisted:"));
                !is_persisted || blocked.path != request.path
            }),
            "cookie" => {
                self.cookies.set_override(report["name"].as_str().unwrap_or_default(), report["value"].as_str())
            }
            _ => {}
        }
    }

    fn record_blocked_request(&mut self, request: BlockedRequest) {
        log_debug!(Phase, "blocked {request}");
        push_distinct(&mut self.blocked_requests, request);
    }

    /// The script has judged the operation of any request that it sent, so this is a coarser test for the others.
    fn handle_paused_request(&mut self, session: &CdpSession, event: &Value) {
        let request = &event["request"];
        let [method, url, body] = ["method", "url", "postData"].map(|key| request[key].as_str().unwrap_or_default());
        let mut params = json!({"requestId": event["requestId"]});
        let is_script_request = event["resourceType"] == "XHR" || event["resourceType"] == "Fetch";
        if is_script_request && let Some(params) = self.mock_responses.build_fulfillment(event) {
            return drop(session.send_command("Fetch.fulfillRequest", params));
        }
        if self.allowances.is_some() || !self.mock_responses.0.is_empty() {
            let is_document = event["resourceType"] == "Document";
            let is_navigation = is_document && event["frameId"] == self.tab_id.as_str() && self.allowances.is_some();
            let is_allowed = is_script_request
                && self
                    .allowances
                    .iter()
                    .flatten()
                    .any(|allowance| allowance.matches_address(method, url, &self.app_url))
                && !may_contain_mutation(body);
            if is_navigation || !(is_safe_method(method) || is_allowed) {
                if is_navigation || ((is_script_request || is_document) && is_same_site(url, &self.app_url)) {
                    let document_method = if is_navigation { "NAVIGATE" } else { "SUBMIT" };
                    let method = if is_document { document_method } else { method };
                    self.record_blocked_request(BlockedRequest::new(method, url, None));
                }
                // Any other reason would replace the document with an error page.
                params["errorReason"] = "Aborted".into();
                return drop(session.send_command("Fetch.failRequest", params));
            }
        }
        let headers = request["headers"].as_object().into_iter().flatten();
        let (cookie_headers, mut headers): (Vec<_>, Vec<_>) = headers
            .map(|(name, value)| (name.as_str(), value.as_str().unwrap_or_default()))
            .partition(|(name, _)| name.eq_ignore_ascii_case("cookie"));
        if let Some(header) = self.cookies.rewrite_header(url, cookie_headers.first().map_or("", |header| header.1)) {
            headers.push(("Cookie", &header));
            params["headers"] = headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        }
        session.send_command("Fetch.continueRequest", params);
    }

    fn handle_request_start(&mut self, _: &CdpSession, event: &Value) {
        let id = event["requestId"].as_str().unwrap_or_default();
        let [method, url] = ["method", "url"].map(|key| event["request"][key].as_str().unwrap_or_default());
        if let Some(allowances) = &self.allowances {
            // A write that this tab cannot send comes from another tab, through the service worker.
            let is_allowed = allowances.iter().any(|allowance| allowance.matches_address(method, url, &self.app_url));
            return self.load_requests.extend((!is_safe_method(method) && !is_allowed).then(|| id.to_owned()));
        }
        self.load_requests.insert(id.to_owned());
        if !is_safe_method(method) && event["type"] != "Ping" && is_same_site(url, &self.app_url) {
            self.pending_load_writes.insert(id.to_owned());
        }
    }

    fn handle_request_end(&mut self, _: &CdpSession, event: &Value) {
        self.pending_load_writes.remove(event["requestId"].as_str().unwrap_or_default());
    }

    fn handle_response_headers(&mut self, _: &CdpSession, event: &Value) {
        let id = event["requestId"].as_str().unwrap_or_default();
        let is_load_request = self.allowances.is_none() || self.load_requests.contains(id);
        let headers = event["headers"].as_object().into_iter().flatten();
        for (_, value) in headers.filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie")) {
            let header = value.as_str().unwrap_or_default();
            self.cookies.revert_header(&self.tab, header, is_load_request).discard_error("revert cookie");
        }
    }
}

fn push_distinct<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if items.len() < MAX_LISTED_REQUESTS && !items.contains(&item) {
        items.push(item);
    }
}

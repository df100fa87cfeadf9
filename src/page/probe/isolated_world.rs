//! Calls to the probe, which runs in an isolated world of one frame.

use std::marker::PhantomData;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use super::bundle;
use super::calls::{self, ProbeCall};
use super::messages::{FrameState, Probe};
use crate::cdp::{CdpSession, Reply, make_protocol_error, parse_json_lossy};
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::json::{Codec, Format, Value, json};

/// The class in `overlay/probe/dom.js` that the probe throws if an element was removed or the lease expired early.
const PAGE_CHANGED_CLASS: &str = "PageChangedError";

/// The page ends the lease after 2 s without a heartbeat.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(400);

/// The maximum nesting depth of the closed shadow roots that are searched in one capture.
const MAX_SHADOW_DEPTH: usize = 16;

#[derive(Clone)]
pub struct IsolatedWorld {
    pub session: CdpSession,
    pub frame_id: String,
    context_id: i64,
    /// Whether `session` was created only for this frame.
    owns_session: bool,
}

/// The scope that a `>>>` in a selector enters.
pub enum InnerScope {
    Frame(IsolatedWorld, FrameState),
    /// The handle of a shadow root.
    ShadowRoot(u32),
}

/// A call to the probe whose response has not been read yet.
pub struct PendingCall<T> {
    reply: Reply,
    pub function_name: &'static str,
    timeout: Duration,
    response_type: PhantomData<T>,
}

/// Signals to the page that this process is alive, until it is dropped.
pub struct Heartbeat {
    _stop: Sender<()>,
}

impl IsolatedWorld {
    /// Installs the probe unless an earlier process has installed it, and waits for the document to load.
    pub fn enter_frame(session: &CdpSession, frame_id: &str) -> Result<(IsolatedWorld, FrameState)> {
        // An empty policy prevents the page's Content Security Policy from blocking the probe's requests.
        let params = json!({"frameId": frame_id, "worldName": *bundle::WORLD_NAME, "contentSecurityPolicy": ""});
        let context_id = session.call_command("Page.createIsolatedWorld", params)?["executionContextId"].as_i64();
        let context_id = context_id.ok_or_else(|| make_protocol_error("Page.createIsolatedWorld"))?;
        let world =
            IsolatedWorld { session: session.clone(), frame_id: frame_id.to_owned(), context_id, owns_session: false };
        let load_timeout = session.timeout * 3 / 5;
        if let Some(frame_state) = world.start_call(calls::wait_for_load(load_timeout)).wait_if_installed()? {
            return Ok((world, frame_state));
        }
        let install_phase = start_phase("install probe");
        extract_result(
            "Runtime.evaluate",
            session.call_command(
                "Runtime.evaluate",
                json!({"expression": bundle::build_install_script(), "contextId": context_id}),
            )?,
        )?;
        drop(install_phase);
        let frame_state = world.call_probe(calls::wait_for_load(load_timeout))?;
        Ok((world, frame_state))
    }

    /// Sends `call` and waits for the result.
    pub fn call_probe<T: Codec<Probe>>(&self, call: ProbeCall<T>) -> Result<T> {
        self.start_call(call).wait_for_result()
    }

    pub fn start_call<T: Codec<Probe>>(&self, call: ProbeCall<T>) -> PendingCall<T> {
        let ProbeCall { function_name, args, .. } = call;
        let reply = self.invoke_function(bundle::CALL_FUNCTION, function_name, json!({"value": args.to_string()}));
        PendingCall { reply, function_name, timeout: self.session.timeout, response_type: PhantomData }
    }

    /// Sends the call from `build_call` every `HEARTBEAT_INTERVAL`, without waiting for the response.
    pub fn start_heartbeat(&self, build_call: fn() -> ProbeCall<()>) -> Heartbeat {
        let (world, (_stop, stopped)) = (self.clone(), channel());
        std::thread::spawn(move || {
            while stopped.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                world.start_call(build_call());
            }
        });
        Heartbeat { _stop }
    }

    /// Returns the document of the frame, or the open or closed shadow root of the host, that `handle` identifies.
    pub fn get_inner_scope(&self, handle: u32) -> Result<Option<InnerScope>> {
        let node = self.describe_nodes(&[handle]).remove(0)?;
        let Some(frame_id) = node["frameId"].as_str().filter(|id| *id != self.frame_id) else {
            let root = node["shadowRoots"].get(0).filter(|root| root["shadowRootType"] != "user-agent");
            return root
                .map(|root| self.resolve_handle(&root["backendNodeId"]).map(InnerScope::ShadowRoot))
                .transpose();
        };
        // A cross-site frame runs in a separate process and therefore needs a separate session.
        let owns_session = node.get("contentDocument").is_none();
        let CdpSession { connection, timeout, .. } = &self.session;
        let session = if owns_session {
            CdpSession::attach_to_target(connection, frame_id, *timeout)?
        } else {
            self.session.clone()
        };
        let (world, frame_state) = IsolatedWorld::enter_frame(&session, frame_id)
            .inspect_err(|_| drop(owns_session.then(|| session.detach_from_target())))?;
        Ok(Some(InnerScope::Frame(IsolatedWorld { owns_session, ..world }, frame_state)))
    }

    /// Makes the closed shadow roots of this frame visible to the probe. The elements `handles` are searched first.
    pub fn register_closed_shadow_roots(&self, handles: &[u32]) -> Result<()> {
        let mut root_handles: Option<Vec<u32>> = None;
        // Each iteration enters one more level of nested roots.
        for _ in 0..MAX_SHADOW_DEPTH {
            let hosts: Vec<u32> = self.call_probe(calls::list_possible_shadow_hosts(handles, &root_handles))?;
            if hosts.is_empty() {
                break;
            }
            let roots = root_handles.insert(Vec::new());
            for description in self.describe_nodes(&hosts) {
                match description {
                    Ok(host) if host["shadowRoots"][0]["shadowRootType"] == "closed" => {
                        roots.push(self.resolve_handle(&host["shadowRoots"][0]["backendNodeId"])?);
                    }
                    // The page may have removed the host meanwhile.
                    Err(error) if error.code != Code::PageChanged => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Detaches the session if [`IsolatedWorld::get_inner_scope`] created it.
    pub fn release_session(&self) {
        if self.owns_session {
            self.session.detach_from_target();
        }
    }

    /// Requests the CDP remote object for the element `handle`.
    pub fn request_remote_object(&self, handle: u32) -> Reply {
        self.invoke_function(bundle::CALL_RAW_FUNCTION, calls::GET_ELEMENT, json!({"value": handle}))
    }

    /// Returns the CDP description of each element, which includes data that page scripts cannot access.
    fn describe_nodes(&self, handles: &[u32]) -> Vec<Result<Value>> {
        let objects: Vec<Reply> = handles.iter().map(|handle| self.request_remote_object(*handle)).collect();
        let request_description = |object: Reply| {
            let object = extract_result(calls::GET_ELEMENT, object.wait_for_response(self.session.timeout)?)?;
            let params = json!({"objectId": object["objectId"], "depth": 0, "pierce": true});
            Ok(self.session.send_command("DOM.describeNode", params))
        };
        let replies: Vec<Result<Reply>> = objects.into_iter().map(request_description).collect();
        replies.into_iter().map(|reply| Ok(reply?.wait_for_response(self.session.timeout)?["node"].take())).collect()
    }

    /// Returns the probe's handle for the CDP node `backend_id`.
    fn resolve_handle(&self, backend_id: &Value) -> Result<u32> {
        let node = self.session.call_command(
            "DOM.resolveNode",
            json!({"backendNodeId": backend_id, "executionContextId": self.context_id}),
        )?;
        let reply = self.invoke_function(
            bundle::CALL_RAW_FUNCTION,
            calls::GET_HANDLE,
            json!({"objectId": node["object"]["objectId"]}),
        );
        let result = extract_result(calls::GET_HANDLE, reply.wait_for_response(self.session.timeout)?)?;
        decode_result(calls::GET_HANDLE, &result["value"])
    }

    fn invoke_function(&self, function: &str, function_name: &'static str, argument: Value) -> Reply {
        let mut params =
            json!({"functionDeclaration": function, "executionContextId": self.context_id, "awaitPromise": true});
        params["arguments"] = Value::Array(vec![json!({"value": function_name}), argument]);
        self.session.send_labeled_command("Runtime.callFunctionOn", function_name, params)
    }
}

impl<T: Codec<Probe>> PendingCall<T> {
    /// Adds `extra_time` to the timeout, for a probe function that itself waits that long.
    pub fn extend_timeout(mut self, extra_time: Duration) -> Self {
        self.timeout += extra_time;
        self
    }

    /// Waits for the result. If the probe is missing, the document was replaced, and the error is `Code::PageChanged`.
    pub fn wait_for_result(self) -> Result<T> {
        self.wait_if_installed()?.ok_or_else(make_page_changed_error)
    }

    fn wait_if_installed(self) -> Result<Option<T>> {
        let result = extract_result(self.function_name, self.reply.wait_for_response(self.timeout)?)?;
        match result["value"].as_str() {
            Some(bundle::NOT_INSTALLED) => Ok(None),
            text => {
                let value = text.and_then(parse_json_lossy).ok_or_else(|| make_protocol_error(self.function_name))?;
                decode_result(self.function_name, &value).map(Some)
            }
        }
    }
}

fn decode_result<T: Codec<Probe>>(function_name: &str, value: &Value) -> Result<T> {
    Probe::decode(value)
        .map_err(|error| make_probe_error(format!("invalid response from the probe to `{function_name}`: {error}")))
}

/// Returns the result of `function_name`, or its exception as an error.
fn extract_result(function_name: &str, mut reply: Value) -> Result<Value> {
    let Some(exception) = reply.get("exceptionDetails") else { return Ok(reply["result"].take()) };
    if exception["exception"]["className"] == PAGE_CHANGED_CLASS {
        return Err(make_page_changed_error());
    }
    let description = exception["exception"]["description"].as_str().or(exception["text"].as_str()).unwrap_or_default();
    let summary = description.lines().take(2).collect::<Vec<_>>().join(" ");
    Err(make_probe_error(format!("the probe failed in the page during `{function_name}`: {summary}")))
}

fn make_probe_error(message: String) -> Error {
    let hint = "Use a current Chrome or Chromium. If the error persists, please report this message.";
    Error::new(Code::BrowserError, message, hint)
}

pub fn make_page_changed_error() -> Error {
    let hint = "Wait until the page is idle, then try again without typing in it.";
    Error::new(Code::PageChanged, "the page kept changing while it was measured", hint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::probe::messages::MediaElement;

    #[test]
    fn mismatched_response_names_the_call_and_the_field() {
        let response = json!([{"selector": "video", "rect": {"x": 0, "y": 0, "width": 1, "h": 1}}]);
        let error = decode_result::<Vec<MediaElement>>("findNearbyMedia", &response).unwrap_err();
        assert_eq!(error.code, Code::BrowserError);
        assert!(error.message.contains("`findNearbyMedia`: field `[0].rect.w`: expected a number"), "{error}");
    }

    #[test]
    fn page_change_is_identified_by_the_exception_class() {
        let get_error_code = |class: &str| {
            let exception = json!({"className": class, "description": PAGE_CHANGED_CLASS});
            extract_result("getUrl", json!({"exceptionDetails": {"exception": exception}})).unwrap_err().code
        };
        assert_eq!(get_error_code(PAGE_CHANGED_CLASS), Code::PageChanged);
        assert_eq!(get_error_code("TypeError"), Code::BrowserError);
        assert!(bundle::build_install_script().contains(&format!("class {PAGE_CHANGED_CLASS} ")));
    }
}

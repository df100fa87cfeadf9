//! Tracks the requests of a background tab: those that are pending, and the responses that its scripts fetched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use super::responses::{DataRequest, FetchedContent, FetchedResponse, FileRule};
use crate::cdp::{CdpSession, EventSubscription};
use crate::json::{Value, json};
use crate::util::lock_ignoring_poison;

/// The resource types whose responses can change what is rendered, and that are expected to end.
const TRACKED_TYPES: [&str; 6] = ["Fetch", "XHR", "Script", "Stylesheet", "Font", "Image"];
const MAX_RESPONSE_COUNT: usize = 200;
const MAX_RESPONSE_BYTES: usize = 4 << 20;
const MAX_TOTAL_RESPONSE_BYTES: usize = 64 << 20;

pub(super) struct RequestTracker {
    session: CdpSession,
    started: EventSubscription,
    responded: EventSubscription,
    ended: [EventSubscription; 2],
    received_messages: EventSubscription,
    state: Mutex<TrackerState>,
    file_rule: FileRule,
    fetched_content: OnceLock<FetchedContent>,
}

#[derive(Default)]
struct TrackerState {
    /// The time at which each pending request was first seen, by its id.
    pending: BTreeMap<String, Instant>,
    /// The requests of scripts that have no response yet, by their ids.
    data_requests: BTreeMap<String, DataRequest>,
    responses: Vec<FetchedResponse>,
    messages: Vec<String>,
    script_urls: BTreeSet<String>,
    is_collection_done: bool,
}

impl RequestTracker {
    /// Also disables the cache of the tab, so that it loads the files as they are now.
    pub fn start_tracking(session: &CdpSession, file_rule: FileRule) -> RequestTracker {
        let tracker = RequestTracker {
            session: session.clone(),
            started: session.subscribe_to_events("Network.requestWillBeSent"),
            responded: session.subscribe_to_events("Network.responseReceived"),
            ended: ["Network.loadingFinished", "Network.loadingFailed"].map(|name| session.subscribe_to_events(name)),
            received_messages: session.subscribe_to_events("Network.webSocketFrameReceived"),
            state: Mutex::default(),
            file_rule,
            fetched_content: OnceLock::new(),
        };
        let limits =
            json!({"maxTotalBufferSize": MAX_TOTAL_RESPONSE_BYTES, "maxResourceBufferSize": MAX_RESPONSE_BYTES});
        session.send_command("Network.enable", limits);
        session.send_command("Network.setCacheDisabled", json!({"cacheDisabled": true}));
        tracker
    }

    /// Whether a request is pending that had not been seen before `start_time`.
    pub fn has_pending_request(&self, start_time: Instant) -> bool {
        self.process_events().pending.values().any(|seen_at| *seen_at >= start_time)
    }

    /// Call it before the probe sends requests of its own, which look like the page's.
    pub fn stop_collecting(&self) {
        self.process_events().is_collection_done = true;
    }

    /// Returns the URL of each script that was loaded. The browser's resource tree and timings can lack some.
    pub fn list_script_urls(&self) -> Vec<String> {
        self.process_events().script_urls.iter().cloned().collect()
    }

    pub fn get_fetched_content(&self) -> &FetchedContent {
        self.fetched_content.get_or_init(|| {
            let state = self.process_events();
            FetchedContent::from_responses(&self.session, &state.responses, &state.messages, &self.file_rule)
        })
    }

    fn process_events(&self) -> MutexGuard<'_, TrackerState> {
        let mut state = lock_ignoring_poison(&self.state);
        // A request starts before it ends, so reading the ends first cannot miss the start of one of them.
        let ended: Vec<Value> = self.ended.iter().flat_map(EventSubscription::take_events).collect();
        let responded = self.responded.take_events();
        for event in self.started.take_events() {
            // The script of a worker has no loader, and its end is reported to the worker's session.
            if TRACKED_TYPES.iter().any(|name| event["type"] == *name) && event["loaderId"] != "" {
                state.pending.insert(event["requestId"].to_string(), Instant::now());
            }
            if (event["type"] == "Fetch" || event["type"] == "XHR") && !state.is_collection_done {
                state.data_requests.insert(event["requestId"].to_string(), DataRequest::from_cdp(&event["request"]));
            }
        }
        // An event stream never ends, and neither does a `fetch` whose failure the page does not read.
        let is_open_ended = |event: &&Value| {
            event["response"]["mimeType"] == "text/event-stream" || event["response"]["status"].as_u64() >= Some(204)
        };
        for event in ended.iter().chain(responded.iter().filter(is_open_ended)) {
            state.pending.remove(&event["requestId"].to_string());
        }
        let scripts = responded.iter().filter(|event| event["type"] == "Script");
        state.script_urls.extend(scripts.filter_map(|event| Some(event["response"]["url"].as_str()?.to_owned())));
        let messages = self.received_messages.take_events();
        if !state.is_collection_done {
            for event in &responded {
                let request = state.data_requests.remove(&event["requestId"].to_string());
                state.responses.extend(request.and_then(|request| parse_response(event, request)));
            }
            state.responses.truncate(MAX_RESPONSE_COUNT);
            state
                .messages
                .extend(messages.iter().filter_map(|event| Some(event["response"]["payloadData"].as_str()?.into())));
            state.messages.truncate(MAX_RESPONSE_COUNT);
        }
        state
    }
}

fn parse_response(event: &Value, request: DataRequest) -> Option<FetchedResponse> {
    let response = Some(&event["response"]).filter(|response| response["status"] == 200)?;
    let headers = response["headers"].as_object()?;
    let get_header =
        |name: &str| headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let is_dated = get_header("last-modified").is_some_and(|modified_at| Some(modified_at) != get_header("date"));
    let mime_type = response["mimeType"].as_str()?;
    let is_media = ["audio/", "video/", "font/", "image/"].iter().any(|prefix| mime_type.starts_with(prefix))
        && !mime_type.contains("svg");
    (!is_media).then_some(FetchedResponse {
        request_id: event["requestId"].as_str()?.to_owned(),
        request,
        headers: response["headers"].clone(),
        is_dated,
    })
}

//! One WebSocket or pipe to the browser. Calls block, may overlap, and are matched to their replies by id.

use std::collections::HashMap;
#[cfg(unix)]
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
#[cfg(unix)]
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use tungstenite::error::ProtocolError;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{HandshakeError, Message, WebSocket};

use crate::debug_log::{self, format_duration, log_debug};
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
pub(super) const NOT_A_BROWSER_MESSAGE: &str = "the port is not a browser's debugging port";
const WRITE_TIMEOUT: Duration = Duration::from_secs(5);
/// A screenshot of a large high-DPI screen is tens of megabytes.
const MAX_MESSAGE_BYTES: usize = 512 << 20;

const PAGE_TIMEOUT_HINT: &str = "If the page is only slow, raise `limits.page_timeout_ms` in nodepact.yaml. Otherwise \
    close any dialog in the tab, resume it if a debugger has paused it, or reload it if it was suspended or has crashed.";
const PRIVATE_PAGE_TIMEOUT_HINT: &str = "If the page is only slow, raise `limits.page_timeout_ms` in nodepact.yaml. \
    Otherwise look for a script that never returns or that opens a dialog.";

/// Substrings of the errors that Chrome returns if a document, frame or tab is destroyed during a call.
const PAGE_CHANGED_ERRORS: [&str; 9] = [
    "Cannot find context",
    "context was destroyed",
    "navigated or closed",
    "Session with given id not found",
    "No target with given id",
    "No frame for given id",
    "Not attached to an active page",
    "Promise was collected",
    "Unable to capture screenshot",
];

/// The calls that await a reply, by id. `None` after the connection has closed.
type PendingCalls = Mutex<Option<HashMap<u64, Caller>>>;

struct Caller {
    session: Option<String>,
    sender: Sender<Result<Value>>,
    summary: CallSummary,
}

/// What the debug log prints about a call. It excludes the parameters and the response, which can contain secrets.
#[derive(Clone, Copy)]
struct CallSummary {
    method: &'static str,
    /// Distinguishes calls of one method. May be empty.
    label: &'static str,
    sent_at: Instant,
}

/// Receives the method and the parameters of each event of one session.
type EventFunction = dyn Fn(&str, &Value) + Send + Sync;
/// Each session id with a function that receives its events.
type Listeners = Mutex<Vec<(String, Weak<EventFunction>)>>;

enum Writer {
    WebSocket(Box<WebSocket<TcpStream>>),
    #[cfg(unix)]
    Pipe(UnixStream),
}

pub struct Connection {
    /// None for a pipe.
    pub address: Option<SocketAddr>,
    /// Whether this process started the browser for its own use, so that the user cannot see or restart it.
    pub(super) is_private: bool,
    writer: Mutex<Writer>,
    pending_calls: Arc<PendingCalls>,
    listeners: Arc<Listeners>,
    last_id: AtomicU64,
}

/// Collects the events of one method until it is dropped.
pub struct EventSubscription {
    events: Arc<Mutex<Vec<Value>>>,
    _callback: EventCallback,
}

/// Keeps a function subscribed to the events of a session until it is dropped.
pub struct EventCallback {
    _function: Arc<EventFunction>,
}

/// The pending reply to a call. Dropping it discards the response.
pub struct Reply {
    id: u64,
    summary: CallSummary,
    is_page_call: bool,
    is_private: bool,
    receiver: Receiver<Result<Value>>,
    pending_calls: Arc<PendingCalls>,
}

impl Connection {
    /// `timeout` applies to the handshake, during which Chrome may prompt the user for consent.
    pub(super) fn open_websocket(
        address: SocketAddr,
        path: &str,
        timeout: Duration,
    ) -> std::result::Result<Connection, String> {
        let format_io_error = |error: std::io::Error| error.to_string();
        let stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).map_err(format_io_error)?;
        stream.set_nodelay(true).map_err(format_io_error)?;
        stream.set_write_timeout(Some(WRITE_TIMEOUT)).map_err(format_io_error)?;
        stream.set_read_timeout(Some(timeout)).map_err(format_io_error)?;
        let writer = WebSocket::from_raw_socket(stream.try_clone().map_err(format_io_error)?, Role::Client, None);
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (mut reader, _) =
            tungstenite::client::client_with_config(format!("ws://{address}{path}"), stream, Some(config)).map_err(
                |error| match error {
                    HandshakeError::Interrupted(_) => format!("no response in {} s", timeout.as_secs()),
                    HandshakeError::Failure(tungstenite::Error::Protocol(ProtocolError::WrongHttpVersion)) => {
                        NOT_A_BROWSER_MESSAGE.to_owned()
                    }
                    HandshakeError::Failure(tungstenite::Error::Http(reply)) if reply.status() == 403 => {
                        "the connection was not allowed in the browser (HTTP 403)".to_owned()
                    }
                    HandshakeError::Failure(tungstenite::Error::Http(_)) => NOT_A_BROWSER_MESSAGE.to_owned(),
                    HandshakeError::Failure(error) => error.to_string(),
                },
            )?;
        reader.get_ref().set_read_timeout(None).map_err(format_io_error)?;
        let messages = std::iter::from_fn(move || reader.read().ok())
            .filter_map(|message| parse_json_lossy(message.to_text().ok()?));
        Ok(Connection::new(Some(address), Writer::WebSocket(Box::new(writer)), messages))
    }

    /// The peer of `stream` is a browser's `--remote-debugging-pipe`, on which a NUL byte terminates each message.
    #[cfg(unix)]
    pub(super) fn from_pipe(stream: UnixStream) -> std::io::Result<Connection> {
        stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
        let mut reader = BufReader::with_capacity(64 << 10, stream.try_clone()?);
        let read_message = move || {
            let mut bytes = Vec::new();
            reader.by_ref().take(MAX_MESSAGE_BYTES as u64).read_until(0, &mut bytes).ok()?;
            (bytes.pop()? == 0).then_some(bytes)
        };
        let messages =
            std::iter::from_fn(read_message).filter_map(|bytes| parse_json_lossy(&String::from_utf8_lossy(&bytes)));
        Ok(Connection::new(None, Writer::Pipe(stream), messages))
    }

    fn new(
        address: Option<SocketAddr>,
        writer: Writer,
        messages: impl Iterator<Item = Value> + Send + 'static,
    ) -> Connection {
        let pending_calls = Arc::new(Mutex::new(Some(HashMap::new())));
        let listeners = Arc::new(Listeners::default());
        let shared = (Arc::clone(&pending_calls), Arc::clone(&listeners));
        std::thread::spawn(move || dispatch_messages(messages, &shared.0, &shared.1));
        Connection {
            address,
            is_private: address.is_none(),
            writer: Mutex::new(writer),
            pending_calls,
            listeners,
            last_id: AtomicU64::new(0),
        }
    }

    pub(super) fn close_socket(&self) {
        // This ends the reader thread. An error means that the socket is already closed.
        let _ = match &*lock_ignoring_poison(&self.writer) {
            Writer::WebSocket(socket) => socket.get_ref().shutdown(Shutdown::Both),
            #[cfg(unix)]
            Writer::Pipe(stream) => stream.shutdown(Shutdown::Both),
        };
    }

    pub fn is_open(&self) -> bool {
        lock_ignoring_poison(&self.pending_calls).is_some()
    }

    pub fn subscribe_to_events(&self, session: &str, method: &'static str) -> EventSubscription {
        let events = Arc::new(Mutex::new(Vec::new()));
        let buffer = Arc::clone(&events);
        let collect_event = move |event_method: &str, params: &Value| {
            if event_method == method {
                lock_ignoring_poison(&buffer).push(params.clone());
            }
        };
        EventSubscription { events, _callback: self.add_event_callback(session, Arc::new(collect_event)) }
    }

    pub(super) fn add_event_callback(&self, session: &str, function: Arc<EventFunction>) -> EventCallback {
        let mut listeners = lock_ignoring_poison(&self.listeners);
        listeners.retain(|(_, function)| function.strong_count() > 0);
        listeners.push((session.to_owned(), Arc::downgrade(&function)));
        EventCallback { _function: function }
    }

    /// Sends a command to the browser or, if `session` is given, to that session's page.
    pub fn send_command(&self, session: Option<&str>, method: &'static str, params: Value) -> Reply {
        self.send_labeled_command(session, method, "", params)
    }

    pub(super) fn send_labeled_command(
        &self,
        session: Option<&str>,
        method: &'static str,
        label: &'static str,
        params: Value,
    ) -> Reply {
        let summary = CallSummary { method, label, sent_at: Instant::now() };
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = channel();
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        if let Some(pending_calls) = lock_ignoring_poison(&self.pending_calls).as_mut() {
            pending_calls.insert(id, Caller { session: session.map(str::to_owned), sender, summary });
        }
        let is_sent = match &mut *lock_ignoring_poison(&self.writer) {
            Writer::WebSocket(socket) => socket.send(Message::text(message.to_string())).is_ok(),
            #[cfg(unix)]
            Writer::Pipe(stream) => stream.write_all(format!("{message}\0").as_bytes()).is_ok(),
        };
        if !is_sent {
            *lock_ignoring_poison(&self.pending_calls) = None;
        }
        Reply {
            id,
            summary: CallSummary { sent_at: Instant::now(), ..summary },
            is_page_call: session.is_some(),
            is_private: self.is_private,
            receiver,
            pending_calls: Arc::clone(&self.pending_calls),
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close_socket();
    }
}

impl EventSubscription {
    /// Removes and returns the parameters of the events received since the last call.
    pub fn take_events(&self) -> Vec<Value> {
        std::mem::take(&mut lock_ignoring_poison(&self.events))
    }
}

impl Reply {
    /// Waits for the response. `timeout` is measured from the time at which the call was sent.
    pub fn wait_for_response(self, timeout: Duration) -> Result<Value> {
        let seconds = timeout.as_secs_f64();
        let received = self.receiver.recv_timeout(timeout.saturating_sub(self.summary.sent_at.elapsed()));
        if received.is_err() {
            self.summary.log_status("no response");
        }
        match received {
            Ok(response) => response.map_err(|error| error.with_detail("method", self.summary.method)),
            Err(RecvTimeoutError::Timeout) if self.is_page_call => Err(Error::new(
                Code::PageUnresponsive,
                format!("the page did not respond in {seconds} s"),
                if self.is_private { PRIVATE_PAGE_TIMEOUT_HINT } else { PAGE_TIMEOUT_HINT },
            )),
            Err(RecvTimeoutError::Timeout) => {
                Err(self.make_browser_lost_error(&format!("the browser did not respond in {seconds} s")))
            }
            Err(RecvTimeoutError::Disconnected) => {
                Err(self.make_browser_lost_error("the browser closed the connection"))
            }
        }
    }

    fn make_browser_lost_error(&self, message: &str) -> Error {
        let hint = if self.is_private {
            "Repeat the command: nodepact starts this browser itself. If it fails again, check that there is free memory."
        } else {
            "Restart the browser with `nodepact open`, and repeat the command."
        };
        Error::new(Code::BrowserLost, message, hint)
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        // While the debug log is on, the entry remains so that the response is logged when it arrives.
        if !debug_log::is_enabled()
            && let Some(pending_calls) = lock_ignoring_poison(&self.pending_calls).as_mut()
        {
            pending_calls.remove(&self.id);
        }
    }
}

impl Caller {
    fn send_response(self, response: Result<Value>) {
        self.summary.log_status(match &response {
            Ok(result) if debug_log::is_enabled() && result.get("exceptionDetails").is_some() => "exception",
            Ok(_) => "ok",
            Err(error) => error.code.name(),
        });
        // An error means that the `Reply` was dropped.
        let _ = self.sender.send(response);
    }
}

impl CallSummary {
    fn log_status(self, status: &str) {
        let separator = if self.label.is_empty() { "" } else { " " };
        log_debug!(
            Cdp,
            "{}{separator}{}: {status} ({})",
            self.method,
            self.label,
            format_duration(self.sent_at.elapsed())
        );
    }
}

/// Dispatches each reply to its caller, and each event to its subscribers, until the socket closes.
fn dispatch_messages(messages: impl Iterator<Item = Value>, pending_calls: &PendingCalls, listeners: &Listeners) {
    for mut message in messages.filter(Value::is_object) {
        let mut pending_calls = lock_ignoring_poison(pending_calls);
        let Some(pending_calls) = pending_calls.as_mut() else { return };
        if let Some(caller) = message["id"].as_u64().and_then(|id| pending_calls.remove(&id)) {
            let error = message["error"]["message"].as_str().map(convert_cdp_error);
            caller.send_response(error.map_or_else(|| Ok(message["result"].take()), Err));
        } else if message["method"] == "Target.detachedFromTarget" {
            let detached_session = message["params"]["sessionId"].as_str();
            for (_, caller) in pending_calls.extract_if(|_, caller| caller.session.as_deref() == detached_session) {
                caller.send_response(Err(convert_cdp_error(PAGE_CHANGED_ERRORS[2])));
            }
        } else {
            let listeners = lock_ignoring_poison(listeners);
            let subscribers = listeners.iter().filter(|(id, _)| message["sessionId"] == *id);
            for function in subscribers.filter_map(|(_, function)| function.upgrade()) {
                function(message["method"].as_str().unwrap_or_default(), &message["params"]);
            }
        }
    }
    *lock_ignoring_poison(pending_calls) = None;
}

fn convert_cdp_error(message: &str) -> Error {
    if PAGE_CHANGED_ERRORS.iter().any(|pattern| message.contains(pattern)) {
        Error::new(
            Code::PageChanged,
            "the page reloaded, navigated or closed",
            "Wait until the page is idle, and try again.",
        )
    } else {
        Error::new(
            Code::BrowserError,
            format!("the browser returned an error: {message}"),
            "Reload the tab, or restart the browser.",
        )
    }
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Parses JSON from a page. A JavaScript string can contain an unpaired surrogate, which a Rust string cannot. In that
/// case, every surrogate in the message is replaced with U+FFFD.
pub fn parse_json_lossy(text: &str) -> Option<Value> {
    let replace_surrogates = || {
        let is_surrogate = |segment: &str| {
            segment.get(..4).and_then(|hex| u16::from_str_radix(hex, 16).ok()).is_some_and(|unit| unit >> 11 == 0x1b)
        };
        let replace_surrogate =
            |segment: &str| if is_surrogate(segment) { format!("fffd{}", &segment[4..]) } else { segment.to_owned() };
        let repair_escapes = |run: &str| {
            run.split("\\u")
                .enumerate()
                .map(|(i, segment)| if i == 0 { segment.to_owned() } else { replace_surrogate(segment) })
                .collect::<Vec<_>>()
                .join("\\u")
        };
        text.split("\\\\").map(repair_escapes).collect::<Vec<_>>().join("\\\\")
    };
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&replace_surrogates())).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn parses_reply_with_unpaired_surrogate() {
        let reply = super::parse_json_lossy(r#"{"title": "a\ud83d \\ud83d \u4e2d"}"#).unwrap();
        assert_eq!(reply["title"], "a\u{fffd} \\ud83d 中");
    }
}

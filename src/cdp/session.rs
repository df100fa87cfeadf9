//! A CDP session: the commands and events of one target.

use std::sync::Arc;
use std::time::Duration;

use super::connection::{Connection, EventCallback, EventSubscription, Reply};
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};

/// A CDP session attached to a tab or to an out-of-process frame.
#[derive(Clone)]
pub struct CdpSession {
    pub connection: Arc<Connection>,
    id: Arc<str>,
    /// The timeout for a response from the page.
    pub timeout: Duration,
}

impl CdpSession {
    pub fn attach_to_target(connection: &Arc<Connection>, target_id: &str, timeout: Duration) -> Result<CdpSession> {
        let reply = connection
            .send_command(None, "Target.attachToTarget", json!({"targetId": target_id, "flatten": true}))
            .wait_for_response(timeout)?;
        let id = reply["sessionId"].as_str().ok_or_else(|| make_protocol_error("Target.attachToTarget"))?;
        Ok(CdpSession { connection: Arc::clone(connection), id: id.into(), timeout })
    }

    /// Detaches the session, which also ends any emulation and screencast that it started.
    pub fn detach_from_target(&self) -> Reply {
        self.connection.send_command(None, "Target.detachFromTarget", json!({"sessionId": *self.id}))
    }

    pub fn send_command(&self, method: &'static str, params: Value) -> Reply {
        self.connection.send_command(Some(&self.id), method, params)
    }

    /// Like `send_command`. The debug log prints `label` after `method`.
    pub fn send_labeled_command(&self, method: &'static str, label: &'static str, params: Value) -> Reply {
        self.connection.send_labeled_command(Some(&self.id), method, label, params)
    }

    pub fn call_command(&self, method: &'static str, params: Value) -> Result<Value> {
        self.send_command(method, params).wait_for_response(self.timeout)
    }

    pub fn subscribe_to_events(&self, method: &'static str) -> EventSubscription {
        self.connection.subscribe_to_events(&self.id, method)
    }

    /// Calls `function` with the method and the parameters of each event. It runs on the thread that reads the
    /// connection, so it must not send a command.
    pub fn add_event_callback(&self, function: impl Fn(&str, &Value) + Send + Sync + 'static) -> EventCallback {
        self.connection.add_event_callback(&self.id, Arc::new(function))
    }

    /// Returns the session `id`, which the browser has attached automatically.
    pub fn with_session_id(&self, id: &str) -> CdpSession {
        CdpSession { id: id.into(), ..self.clone() }
    }

    pub fn is_same_session(&self, other: &CdpSession) -> bool {
        self.id == other.id
    }
}

pub fn make_protocol_error(method: &str) -> Error {
    let message = format!("invalid response from the browser to `{method}`");
    Error::new(Code::BrowserError, message, "Check that the port belongs to a current Chrome or Chromium.")
}

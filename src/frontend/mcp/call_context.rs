//! Per-call state of an MCP tool call: sends progress notifications and tracks cancellation.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::transport::send_message;
use crate::json::{Value, json};
use crate::service::Frontend;

/// The maximum number of progress notifications per call.
const MAX_PROGRESS_NOTIFICATIONS: usize = 20;

#[derive(Default)]
pub struct CallContext {
    /// Null if the client did not request progress notifications.
    progress_token: Value,
    is_canceled: AtomicBool,
    /// The last progress value sent. Progress must increase monotonically, even if the call retries its work.
    last_progress: Mutex<usize>,
}

impl CallContext {
    pub fn from_request(request: &Value) -> CallContext {
        let token =
            Some(&request["params"]["_meta"]["progressToken"]).filter(|token| token.is_string() || token.is_i64());
        CallContext { progress_token: token.cloned().unwrap_or_default(), ..CallContext::default() }
    }

    pub fn mark_canceled(&self) {
        self.is_canceled.store(true, Ordering::Relaxed);
    }
}

impl Frontend for CallContext {
    fn get_name(&self) -> &'static str {
        "mcp"
    }

    fn is_user(&self) -> bool {
        false
    }

    fn report_progress(&self, done: usize, total: usize) {
        let (Ok(mut last_progress), done) = (self.last_progress.lock(), done.min(total)) else { return };
        if !self.progress_token.is_null()
            && !self.is_canceled()
            && done * MAX_PROGRESS_NOTIFICATIONS / total.max(1)
                > *last_progress * MAX_PROGRESS_NOTIFICATIONS / total.max(1)
        {
            *last_progress = done;
            let params = json!({"progressToken": self.progress_token, "progress": done, "total": total});
            send_message(Some(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})));
        }
    }

    fn is_canceled(&self) -> bool {
        self.is_canceled.load(Ordering::Relaxed)
    }
}

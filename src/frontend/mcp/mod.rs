//! The MCP frontend on standard input and output: a thin adapter over the command registry, with no behavior of its
//! own.
//!
//! Input is read on a separate thread, so that pings and cancellations are handled while a tool runs. Tools run
//! sequentially in request order. A call that may block is moved to its own thread when it reaches the front of the
//! queue.

mod call_context;
mod install;
pub mod jsonc;
mod protocol;
mod settings;
pub mod toml_table;
mod tools;
mod transport;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::channel;

use serde_json::Value;

use crate::commands::Command;
use crate::service::Context;
use crate::store::Overrides;
use call_context::CallContext;
pub use install::{Client, ServerCommand};
use protocol::McpServer;
pub use settings::write_settings;
use transport::{LineTooLong, read_line, send_message};

/// Serves requests until the input ends and every call has received a response.
pub fn serve_stdio(overrides: Overrides, tools: Vec<&'static Command>) {
    let context = Context::new(overrides, Arc::new(CallContext::default()));
    let max_bytes = context.load_config().limits.request_bytes;
    let server = &McpServer::new(context, tools);
    let (queue, calls) = channel::<Value>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for message in calls {
                if server.may_block(&message) {
                    scope.spawn(move || send_message(server.handle_message(&message)));
                } else {
                    send_message(server.handle_message(&message));
                }
            }
        });
        let (queue, mut input) = (queue, io::stdin().lock());
        while let Some(line) = read_line(&mut input, max_bytes) {
            let line = line.map_err(|LineTooLong| protocol::make_too_large_response());
            match line.and_then(|line| protocol::parse_message(&line)) {
                Ok(Some(message)) if server.register_tool_calls(&message) => drop(queue.send(message)),
                Ok(Some(message)) => send_message(server.handle_message(&message)),
                Ok(None) => {}
                Err(error_response) => send_message(Some(error_response)),
            }
        }
    });
}

//! JSON-RPC and the five supported MCP revisions. Maps each message to a response and performs no I/O.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::call_context::CallContext;
use super::tools;
use crate::commands::Command;
use crate::json::{Value, json};
use crate::service::{Context, Frontend};
use crate::util::lock_ignoring_poison;

/// Supported revisions, newest first. The newest has no `initialize`: each request specifies its revision.
const REVISIONS: [&str; 5] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// The cache lifetime of the tool list, which is fixed for the lifetime of the process.
const CACHE_TTL_MS: u64 = 3_600_000;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const UNSUPPORTED_REVISION: i64 = -32022;

const INSTRUCTIONS: &str = "A user has left notes on elements of a web page, each with an assertion. Read them with \
    nodepact_list or wait for them with nodepact_watch, edit the line that `source` names, and call nodepact_check until every pair is DONE. Only that verdict, which comes \
    from the page's own render, means that a fix is finished. Before you edit, give a note that has \
    `needs_assertion` one with nodepact_propose_assertion, or ask the user with nodepact_reply. For an HTML file, \
    nodepact_preview_html lets the user leave notes, and nodepact_apply_patch edits and checks it. Do not edit the files in .nodepact.";

pub struct McpServer {
    context: Arc<Context>,
    tools: Vec<&'static Command>,
    /// The queued and running tool calls, by request id.
    pending_calls: Mutex<HashMap<String, Arc<CallContext>>>,
}

/// Parses `line` as a JSON-RPC message, or returns `None` for a blank line. `Err` contains the error response to send.
pub fn parse_message(line: &[u8]) -> Result<Option<Value>, Value> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let make_parse_error = |error| {
        make_error_response(&Value::Null, make_error_object(PARSE_ERROR, &format!("the line is not JSON: {error}")))
    };
    (!line.is_empty()).then(|| serde_json::from_slice(line).map_err(make_parse_error)).transpose()
}

pub fn make_too_large_response() -> Value {
    make_error_response(
        &Value::Null,
        make_error_object(INVALID_REQUEST, "the request is larger than `limits.request_mib`"),
    )
}

impl McpServer {
    pub fn new(context: Arc<Context>, tools: Vec<&'static Command>) -> McpServer {
        McpServer { context, tools, pending_calls: Mutex::default() }
    }

    /// Registers the tool calls in `message`, which may be a batch. Returns `true` if there are any, in which case the
    /// message must be queued.
    pub fn register_tool_calls(&self, message: &Value) -> bool {
        let make_entry = |call: &Value| (call["id"].to_string(), Arc::new(CallContext::from_request(call)));
        self.lock_pending_calls().extend(iter_tool_calls(message).map(make_entry));
        iter_tool_calls(message).next().is_some()
    }

    pub fn may_block(&self, message: &Value) -> bool {
        let is_blocking = |params: &Value| {
            tools::find_command(&self.tools, params).is_ok_and(|command| command.may_block(&params["arguments"]))
        };
        iter_tool_calls(message).any(|call| is_blocking(&call["params"]))
    }

    pub fn handle_message(&self, message: &Value) -> Option<Value> {
        match message {
            Value::Array(batch) if !batch.is_empty() => {
                let responses: Vec<Value> =
                    batch.iter().filter_map(|message| self.handle_single_message(message)).collect();
                (!responses.is_empty()).then_some(Value::Array(responses))
            }
            _ => self.handle_single_message(message),
        }
    }

    fn handle_single_message(&self, message: &Value) -> Option<Value> {
        let (id, params) = (&message["id"], &message["params"]);
        let has_valid_id = id.is_string() || id.is_number();
        let method = match message["method"].as_str() {
            Some(method) if message.get("id").is_none() => {
                if method == "notifications/cancelled" {
                    self.lock_pending_calls()
                        .get(&params["requestId"].to_string())
                        .inspect(|call_context| call_context.mark_canceled());
                }
                return None;
            }
            Some(method) if has_valid_id => method,
            // Ignore responses: this server never sends requests.
            None if message.get("result").or(message.get("error")).is_some() => return None,
            _ => {
                return Some(make_error_response(
                    if has_valid_id { id } else { &Value::Null },
                    make_error_object(INVALID_REQUEST, "a request needs a method and an id"),
                ));
            }
        };
        let call_context = (method == "tools/call")
            .then(|| self.lock_pending_calls().get(&id.to_string()).cloned())
            .flatten()
            .unwrap_or_default();
        let result = (!call_context.is_canceled()).then(|| self.dispatch_method(method, params, &call_context));
        self.lock_pending_calls().retain(|_, other| !Arc::ptr_eq(other, &call_context));
        Some(match result.filter(|_| !call_context.is_canceled())? {
            Ok(result) => {
                let mut response = json!({"jsonrpc": "2.0", "id": id});
                response["result"] = result;
                response
            }
            Err(error) => make_error_response(id, error),
        })
    }

    fn dispatch_method(&self, method: &str, params: &Value, call_context: &Arc<CallContext>) -> Result<Value, Value> {
        let revision = params["_meta"][REVISION_KEY].as_str();
        if let Some(unknown) = revision.filter(|revision| !REVISIONS.contains(revision)) {
            let mut error = make_error_object(UNSUPPORTED_REVISION, "unsupported protocol version");
            error["data"] = json!({"supported": REVISIONS, "requested": unknown});
            return Err(error);
        }
        let server_info = json!({"name": "nodepact", "version": env!("CARGO_PKG_VERSION")});
        let mut result = match method {
            "initialize" => {
                let negotiated_revision =
                    REVISIONS[1..].iter().find(|known| params["protocolVersion"] == **known).unwrap_or(&REVISIONS[1]);
                json!({"protocolVersion": negotiated_revision, "capabilities": {"tools": {}}, "serverInfo": server_info, "instructions": INSTRUCTIONS})
            }
            "server/discover" => {
                json!({"supportedVersions": REVISIONS, "capabilities": {"tools": {}}, "instructions": INSTRUCTIONS})
            }
            "ping" => json!({}),
            "tools/list" => {
                json!({"tools": self.tools.iter().copied().filter_map(tools::describe_tool).collect::<Vec<_>>()})
            }
            "tools/call" => {
                tools::call_tool(&self.context.with_frontend(Arc::clone(call_context) as _), &self.tools, params)
                    .map_err(|reason| make_error_object(INVALID_PARAMS, &reason))?
            }
            _ => return Err(make_error_object(METHOD_NOT_FOUND, &format!("there is no method {method}"))),
        };
        if revision == Some(REVISIONS[0]) || method == "server/discover" {
            result["resultType"] = "complete".into();
            result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server_info});
            if matches!(method, "server/discover" | "tools/list") {
                (result["ttlMs"], result["cacheScope"]) = (CACHE_TTL_MS.into(), "private".into());
            }
        }
        Ok(result)
    }

    fn lock_pending_calls(&self) -> MutexGuard<'_, HashMap<String, Arc<CallContext>>> {
        lock_ignoring_poison(&self.pending_calls)
    }
}

fn iter_tool_calls(message: &Value) -> impl Iterator<Item = &Value> {
    let messages = message.as_array().map_or(std::slice::from_ref(message), Vec::as_slice);
    messages.iter().filter(|item| item["method"] == "tools/call")
}

fn make_error_object(code: i64, message: &str) -> Value {
    json!({"code": code, "message": message})
}

/// A null `id` is omitted: no revision's schema allows null, and those from 2025-11-25 on allow its absence.
fn make_error_response(id: &Value, error: Value) -> Value {
    if id.is_null() {
        json!({"jsonrpc": "2.0", "error": error})
    } else {
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }
}

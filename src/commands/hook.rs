//! `hook stop`: the stop hook of a coding agent.

use std::path::Path;

use serde_json::Value;

use super::{Command, CommandResult, Invocation, Param};
use crate::output::stop_hook::{HookFormat, StopHookOutput};
use crate::service::stop_hook::{self, StopDecision, StopRequest};
use crate::store::{files, format};

pub(super) const STOP: Command = Command {
    name: "hook stop",
    tool: None,
    summary: "Keep a coding agent working while a pair that it has claimed is not DONE",
    details: "It reads the client's hook event on standard input and prints the decision as JSON. The exit code is 0, \
            also after an error. `mcp --install CLIENT --write` sets it up.",
    params: &[Param::new_text(
        "client",
        "CLIENT",
        "`claude`, `cursor`, `vscode`, `codex` or `gemini`. By default, it is detected from the event.",
    )],
    uses_browser: true,
    handler: run_stop_hook,
};

fn run_stop_hook(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let input = if service.frontend().is_interactive() { Ok(String::new()) } else { files::read_input(None) };
    let event = format::parse_json(input.unwrap_or_default().as_bytes());
    let format = args.get_nonblank_text("client").and_then(HookFormat::from_client).unwrap_or(detect_format(&event));
    let conversation_id = ["conversation_id", "session_id", "sessionId"].iter().find_map(|key| event[key].as_str());
    let request = StopRequest {
        conversation_id: conversation_id.unwrap_or_default(),
        transcript_path: event["transcript_path"].as_str().map(Path::new),
        has_tool_results: matches!(format, HookFormat::Claude | HookFormat::Gemini),
    };
    // Cursor also runs the hook when the user aborts the turn.
    let is_aborted = event["status"].as_str().is_some_and(|status| status != "completed");
    let is_outside_project = service.project().is_ok() && service.store().is_err();
    let decision = if is_aborted || is_outside_project {
        Ok(StopDecision::default())
    } else {
        stop_hook::decide_stop(service, &request)
    };
    Ok(Box::new(StopHookOutput { decision, format }))
}

/// Cursor and VS Code also run the hooks in the settings of Claude Code.
fn detect_format(event: &Value) -> HookFormat {
    if event["hook_event_name"] == "AfterAgent" {
        HookFormat::Gemini
    } else if event["conversation_id"].is_string() {
        HookFormat::Cursor
    } else if event["hookEventName"].is_string() {
        HookFormat::VsCode
    } else {
        HookFormat::Claude
    }
}

//! Exposes registry commands as MCP tools.

use std::sync::Arc;

use crate::commands::{Command, execute_command, find_tool};
use crate::frontend::dispatcher::RegistryDispatcher;
use crate::json::{Map, Value, json};
use crate::output::ExitStatus;
use crate::service::Context;
use crate::text::to_base64;

/// Gemini CLI adds this to the schema of every tool for its own scheduler, and forwards it with the arguments.
const GEMINI_SCHEDULING_ARGUMENT: &str = "wait_for_previous";

pub fn describe_tool(command: &Command) -> Option<Value> {
    let tool = command.tool?;
    let mut annotations = json!({"readOnlyHint": command.is_read_only(), "openWorldHint": false});
    if tool.is_read_only && command.can_reload_page() {
        // The default is true, which makes some clients ask the user before every call.
        annotations["destructiveHint"] = false.into();
    }
    Some(json!({
        "name": format!("nodepact_{}", tool.name),
        "description": command.format_description(),
        "inputSchema": command.to_json_schema(),
        "annotations": annotations,
    }))
}

/// Returns the command for `params["name"]`, or an error message if no enabled tool has that name.
pub fn find_command(enabled_commands: &[&'static Command], params: &Value) -> Result<&'static Command, String> {
    let requested_name = params["name"].as_str().unwrap_or_default();
    let name = requested_name.strip_prefix("nodepact_").or(requested_name.strip_prefix("nodepact."));
    find_tool(enabled_commands, name.unwrap_or_default()).map_err(|error| error.message)
}

/// Runs a tool. Some clients display only the text and others only the structured content, so each is self-contained.
/// Returns `Err` if the tool is not enabled or `arguments` is not an object.
pub fn call_tool(
    context: &Arc<Context>,
    enabled_commands: &[&'static Command],
    params: &Value,
) -> Result<Value, String> {
    let command = find_command(enabled_commands, params)?;
    let mut arguments = match &params["arguments"] {
        Value::Null => Map::new(),
        other => other.as_object().cloned().ok_or("`arguments` must be an object")?,
    };
    arguments.shift_remove(GEMINI_SCHEDULING_ARGUMENT);
    let command_result = execute_command(&RegistryDispatcher, context, command, arguments);
    let (text, structured_content, is_error) = match &command_result {
        Ok(output) => (output.format_text(), output.to_json(), output.get_exit_status() == ExitStatus::Error),
        Err(error) => (error.to_string(), error.to_json(), true),
    };
    let to_image_content = |png: &Vec<u8>| json!({"type": "image", "mimeType": "image/png", "data": to_base64(png)});
    let images = command_result.iter().flat_map(|output| output.get_images()).map(to_image_content);
    let content: Vec<Value> = [json!({"type": "text", "text": text})].into_iter().chain(images).collect();
    let has_images = content.len() > 1;
    let mut result = json!({"content": content, "isError": is_error});
    // Codex and Claude Code discard `content`, with its images, from a result that has `structuredContent`.
    if !has_images {
        result["structuredContent"] = structured_content;
    }
    Ok(result)
}

//! Redacts URL credentials from a command's result or error before any frontend receives it.

use super::command::Command;
use super::invocation::CommandResult;
use crate::output::redacted::RedactedOutput;
use crate::url::redact::redact_error;

/// Prefixes of the commands that return a document's source, which a patch must quote exactly, or the URL of a
/// nodepact server with its token. `pairs export` redacts its file itself.
const VERBATIM_COMMANDS: [&str; 8] =
    ["outline", "region", "snapshot", "patch", "versions", "preview", "serve", "pairs export"];

pub fn redact_result(command: &Command, result: CommandResult) -> CommandResult {
    if VERBATIM_COMMANDS.iter().any(|prefix| command.name.starts_with(prefix)) {
        return result;
    }
    Ok(Box::new(RedactedOutput(result.map_err(redact_error)?)))
}

//! Generates help text and docs/reference.md from the command, setting and error code tables.

use super::shared_flags::{BROWSER_FLAGS, COMMON_FLAGS, get_shared_flags};
use crate::commands::{COMMANDS, Command, Param};
use crate::error::Code;
use crate::store::config::KEYS;

const MAX_LINE_WIDTH: usize = 100;
const EXIT_CODES: &str = "Exit codes: 0 for success, or every pair DONE. 1 for a negative result: NOT_DONE, UNSTABLE, a rejected \
                          patch set or `annotations resolve`, images that differ, or a problem found by `doctor`. 2 for an error, which takes precedence over 1.";

/// Returns the help text for the registry `entries` of one command, or an overview if `entries` is empty.
pub fn format_help(entries: &[&Command]) -> String {
    let format_columns = |rows: Vec<(String, &str)>| -> String {
        let width = rows.iter().map(|(left, _)| left.chars().count()).max().unwrap_or(0);
        rows.iter().map(|(left, right)| format!("  {left:width$}  {}\n", wrap_text(right, width + 4))).collect()
    };
    let format_params = |params: Vec<&Param>| {
        format_columns(params.into_iter().map(|param| (param.format_usage(), param.help)).collect())
    };
    if entries.is_empty() {
        let mut commands: Vec<(String, &str)> =
            COMMANDS.iter().map(|command| (command.name.to_owned(), command.summary)).collect();
        commands.dedup_by(|a, b| a.0 == b.0);
        let (about, commands) = (env!("CARGO_PKG_DESCRIPTION"), format_columns(commands));
        return format!("{about}\n\nUsage: nodepact COMMAND [--help]\n\n{commands}\n{}", wrap_text(EXIT_CODES, 0));
    }
    let format_command = |command: &&Command| {
        let about = wrap_text(&format!("{}. {}", command.summary, command.details), 0);
        format!("Usage: {}\n\n{about}\n\n{}", command.format_synopsis(), format_params(command.params.iter().collect()))
            .trim_end()
            .to_owned()
            + "\n\n"
    };
    let shared = format_params(get_shared_flags(entries).iter().collect());
    format!("{}Also:\n{}", entries.iter().map(format_command).collect::<String>(), shared.trim_end())
}

/// Returns the contents of docs/reference.md.
pub fn generate_reference() -> String {
    let format_table = |headers: &[&str], rows: Vec<Vec<String>>| -> String {
        let lines = [headers.join(" | "), vec!["---"; headers.len()].join(" | ")]
            .into_iter()
            .chain(rows.iter().map(|row| row.join(" | ")));
        if rows.is_empty() {
            String::new()
        } else {
            lines.map(|line| format!("| {line} |\n")).collect::<String>() + "\n"
        }
    };
    let format_code = |text: &str| if text.is_empty() { String::new() } else { format!("`{text}`") };
    let format_flags = |params: &[Param]| {
        format_table(
            &["Flag", "Meaning"],
            params.iter().map(|param| vec![format_code(&param.format_usage()), param.help.into()]).collect(),
        )
    };
    let format_command = |command: &Command| {
        let tool = command.tool.map(|tool| {
            format!(" The MCP tool is `nodepact_{}`, in the `{}` profile.", tool.name, tool.profile.name())
        });
        let browser = match (command.uses_browser, command.params.iter().any(|param| param.name == "port")) {
            (false, _) => "",
            (true, false) => " It takes the browser flags.",
            (true, true) => " It takes the browser flags, with `--cdp-port N` for the browser's port.",
        };
        let params = command.params.iter().map(|param| {
            vec![
                format_code(&param.format_usage()),
                command.tool.filter(|_| !param.is_cli_only).map(|_| format_code(param.name)).unwrap_or_default(),
                param.help.into(),
            ]
        });
        let params = format_table(&["Argument", "Tool parameter", "Meaning"], params.collect());
        format!(
            "### `{}`\n\n{}. {}{browser}{}\n\n{params}",
            command.format_synopsis(),
            command.summary,
            command.details,
            tool.unwrap_or_default()
        )
    };
    let keys = KEYS.iter().map(|key| {
        vec![
            format_code(key.path),
            format_code(key.default),
            format_code(&key.get_variable_name().unwrap_or_default()),
            key.description.into(),
        ]
    });
    let codes = Code::ALL.iter().map(|(name, meaning)| vec![format_code(name), (*meaning).into()]);
    let sections = [
        "# Reference\n\n<!-- Generated from the tables in src/. Rewrite it with `UPDATE_REFERENCE=1 cargo test reference`. -->\n\n".to_owned(),
        format!("{EXIT_CODES}\n\nEvery command takes:\n\n{}The browser flags are:\n\n{}", format_flags(&COMMON_FLAGS), format_flags(&BROWSER_FLAGS)),
        format!("## Commands\n\n{}", COMMANDS.iter().map(format_command).collect::<String>()),
        "## Settings\n\nThese are the keys of `nodepact.yaml`. A flag overrides an environment variable, and an environment variable overrides the file.\n\n".to_owned(),
        format_table(&["Key", "Default", "Variable", "Meaning"], keys.collect()),
        format!(
            "`{}=debug` writes each phase, CDP call, retry, discarded error and verdict input to standard error. The log \
             contains no typed text, cookie or API key, and credentials in URLs are redacted.\n\n",
            crate::debug_log::ENVIRONMENT_VARIABLE
        ),
        "## Errors\n\nWith `--json` an error is `{\"error\": {\"code\", \"message\", \"hint\", \"details\"}}`. A pair that has no \
         verdict is `{\"node\", \"anchor_id\", \"error\", \"message\", \"hint\"}` among the results, and the other pairs still run.\n\n"
            .to_owned(),
        format_table(&["Code", "Meaning"], codes.collect()),
    ];
    sections.concat().trim_end().to_owned() + "\n"
}

/// Word-wraps `text`, which starts in column `indent`, to `MAX_LINE_WIDTH`.
fn wrap_text(text: &str, indent: usize) -> String {
    let mut lines = vec![String::new()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.is_empty() => line.push_str(word),
            Some(line) if indent + line.chars().count() + word.len() < MAX_LINE_WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}

//! `mcp --install CLIENT --write`: merges the server and the stop hook into a client's settings in the project.

use std::path::{Path, PathBuf};

use super::install::{Client, ServerCommand};
use super::jsonc::JsoncDocument;
use super::toml_table::set_table_entries;
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};
use crate::store::files::{self, WriteBatch};

/// The time that a client gives the stop hook, which may replay several scenarios.
const HOOK_TIMEOUT_SECONDS: u64 = 120;

/// The result of an edit. The error is the cause for which the file cannot be edited.
type EditResult<T> = std::result::Result<T, String>;

pub struct SettingsFile {
    /// The path relative to the project root.
    pub name: &'static str,
    pub is_changed: bool,
}

/// Writes the settings of `client`. Changes no file unless all can be written.
pub fn write_settings(client: Client, server: &ServerCommand) -> Result<Vec<SettingsFile>> {
    let (server_file, hook_file) = (client.get_server_file(), get_hook_file(client));
    let (mut settings_files, mut new_texts) = (Vec::new(), Vec::new());
    for name in std::iter::once(server_file).chain((hook_file != server_file).then_some(hook_file)) {
        let path = resolve_settings_path(&server.project_root, name)?;
        let old_text = files::read_text(&path)?.unwrap_or_default();
        let edit_text = || -> EditResult<String> {
            if name.ends_with(".toml") {
                return set_table_entries(&old_text, "mcp_servers.nodepact", &server.list_toml_entries());
            }
            let mut document = JsoncDocument::parse(old_text.clone())?;
            if name == server_file {
                add_server(&mut document, client, server)?;
            }
            if name == hook_file {
                add_hook(&mut document, client, server)?;
            }
            Ok(document.into_text())
        };
        let text = edit_text().map_err(|cause| {
            let hint = "Fix the file, or run the command without --write and add its output. No file was modified.";
            Error::new(Code::BadConfig, format!("cannot merge into {name}, because {cause}"), hint)
        })?;
        settings_files.push(SettingsFile { name, is_changed: text != old_text });
        new_texts.extend((text != old_text).then_some((path, text)));
    }
    let mut batches = Vec::new();
    for (path, text) in new_texts {
        let directory = path.parent().unwrap_or(&server.project_root);
        std::fs::create_dir_all(directory).map_err(|error| files::make_io_error("create", directory, &error))?;
        let mut batch = WriteBatch::new_for_external_file(&path);
        batch.add_editable_file(&path, &text)?;
        batches.push(batch);
    }
    batches.into_iter().try_for_each(WriteBatch::commit_files).map(|()| settings_files)
}

fn get_hook_file(client: Client) -> &'static str {
    match client {
        Client::Claude => ".claude/settings.json",
        Client::Cursor => ".cursor/hooks.json",
        Client::VsCode => ".github/hooks/nodepact.json",
        Client::Codex => ".codex/hooks.json",
        Client::Gemini => client.get_server_file(),
    }
}

/// Rejects a symbolic link that leaves the project, since a cloned repository could point one at any file.
fn resolve_settings_path(root: &Path, name: &str) -> Result<PathBuf> {
    let root = files::canonicalize_path(root).map_err(|error| files::make_io_error("read", root, &error))?;
    let path = root.join(name);
    let existing_path = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(&root);
    if files::canonicalize_path(existing_path).is_ok_and(|resolved| resolved.starts_with(&root)) {
        return Ok(path);
    }
    let hint = "Run the command without --write, and add its output to that file. No file was modified.";
    Err(Error::new(Code::FileError, format!("{name} is behind a symbolic link that leaves the project"), hint))
}

/// Other keys of an existing entry, such as `env`, are kept.
fn add_server(document: &mut JsoncDocument, client: Client, server: &ServerCommand) -> EditResult<()> {
    let (list_key, entry) = server.to_json_entry(Some(client));
    let mut fields = entry.as_object().into_iter().flatten();
    fields.try_for_each(|(key, value)| document.set_value(&[list_key, "nodepact", key], value.clone()))
}

fn add_hook(document: &mut JsoncDocument, client: Client, server: &ServerCommand) -> EditResult<()> {
    let command = server.format_hook_command(client);
    let handler = |timeout: u64| json!({"type": "command", "command": command, "timeout": timeout});
    let (event, entry) = match client {
        Client::Claude | Client::Codex => ("Stop", json!({"hooks": [handler(HOOK_TIMEOUT_SECONDS)]})),
        Client::Gemini => ("AfterAgent", json!({"hooks": [handler(HOOK_TIMEOUT_SECONDS * 1000)]})),
        Client::VsCode => ("Stop", handler(HOOK_TIMEOUT_SECONDS)),
        Client::Cursor => ("stop", json!({"command": command, "timeout": HOOK_TIMEOUT_SECONDS})),
    };
    if client == Client::Cursor && document.get_value(&["version"]).is_none() {
        document.set_value(&["version"], 1.into())?;
    }
    let is_own_command = |text: &str| {
        text == command || text.split_once(" hook stop").is_some_and(|(program, _)| program.contains("nodepact"))
    };
    match document.get_value(&["hooks", event]).and_then(|entries| find_command_path(entries, &is_own_command)) {
        Some(path) => {
            let path: Vec<&str> = ["hooks", event].into_iter().chain(path.iter().map(String::as_str)).collect();
            document.set_value(&path, command.into())
        }
        None => document.push_value(&["hooks", event], entry),
    }
}

/// Returns the path from `value` to the first `command` that `predicate` accepts.
fn find_command_path(value: &Value, predicate: &dyn Fn(&str) -> bool) -> Option<Vec<String>> {
    let prepend = |name: String, child: &Value| Some([vec![name], find_command_path(child, predicate)?].concat());
    match value {
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| prepend(index.to_string(), item)),
        _ if value["command"].as_str().is_some_and(predicate) => Some(vec!["command".to_owned()]),
        _ => prepend("hooks".to_owned(), value.get("hooks")?),
    }
}

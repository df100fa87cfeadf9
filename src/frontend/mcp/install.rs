//! The settings entries of MCP clients. A client may start the server in any directory, so every path is absolute.

use std::path::{Path, PathBuf, absolute};

use crate::cdp::paths;
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};
use crate::llm;
use crate::store::config::{ConfigKey, KEYS};
use crate::store::{Overrides, Project, files};

#[derive(Clone, Copy, PartialEq)]
pub enum Client {
    Claude,
    Cursor,
    VsCode,
    Codex,
    Gemini,
}

/// How a client starts nodepact for one project.
pub struct ServerCommand {
    pub project_root: PathBuf,
    program: String,
    /// The flags that select the project and the browser.
    project_args: Vec<String>,
    tools: Option<String>,
    forwarded_variables: Vec<String>,
}

impl Client {
    pub fn parse(name: &str) -> Result<Client> {
        match name.to_lowercase().as_str() {
            "claude" => Ok(Client::Claude),
            "cursor" => Ok(Client::Cursor),
            "vscode" => Ok(Client::VsCode),
            "codex" => Ok(Client::Codex),
            "gemini" => Ok(Client::Gemini),
            unknown_client => {
                let hint = "Specify `claude`, `cursor`, `vscode`, `codex` or `gemini`, or omit the client for the default JSON format.";
                Err(Error::new(Code::Usage, format!("there is no client `{unknown_client}`"), hint))
            }
        }
    }

    /// Returns the file that lists the client's servers, relative to the project root.
    pub fn get_server_file(self) -> &'static str {
        match self {
            Client::Claude => ".mcp.json",
            Client::Cursor => ".cursor/mcp.json",
            Client::VsCode => ".vscode/mcp.json",
            Client::Codex => ".codex/config.toml",
            Client::Gemini => ".gemini/settings.json",
        }
    }
}

impl ServerCommand {
    pub fn new(overrides: &Overrides, tools: Option<&str>) -> Result<ServerCommand> {
        let project = Project::load_project(overrides, false)?;
        project.store()?;
        let to_absolute_path = |path: &Path| {
            absolute(path)
                .map(|path| path.display().to_string())
                .map_err(|error| files::make_io_error("read", path, &error))
        };
        let config_path = if project.config_path.is_file() { &project.config_path } else { project.root() };
        let flags = [
            ("--config", Some(to_absolute_path(config_path)?)),
            ("--store", overrides.store.as_deref().map(to_absolute_path).transpose()?),
            ("--port", overrides.port.map(|port| port.to_string())),
            ("--url", overrides.url.as_deref().map(crate::url::redact::remove_credentials)),
        ];
        Ok(ServerCommand {
            project_root: project.root().to_owned(),
            program: std::env::current_exe().map_or(Ok("nodepact".to_owned()), |program| to_absolute_path(&program))?,
            project_args: flags
                .into_iter()
                .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
                .flatten()
                .collect(),
            tools: tools.map(str::to_owned),
            forwarded_variables: list_forwarded_variables(&project),
        })
    }

    /// Formats the server's entry for `client`. If that is `None`, uses the format that most clients read.
    pub fn format_snippet(&self, client: Option<Client>) -> String {
        if client == Some(Client::Codex) {
            let lines = self.list_toml_entries().map(|(key, value)| format!("\n{key} = {value}"));
            return format!("[mcp_servers.nodepact]{}", lines.concat());
        }
        let (list_key, entry) = self.to_json_entry(client);
        format!("{:#}", json!({list_key: {"nodepact": entry}}))
    }

    /// Returns the key under which `client` lists its servers, and the entry.
    pub(super) fn to_json_entry(&self, client: Option<Client>) -> (&'static str, Value) {
        match client {
            Some(Client::VsCode) => {
                ("servers", json!({"type": "stdio", "command": self.program, "args": self.list_args()}))
            }
            _ => ("mcpServers", json!({"command": self.program, "args": self.list_args()})),
        }
    }

    /// These JSON values are also valid TOML.
    pub(super) fn list_toml_entries(&self) -> [(&'static str, String); 3] {
        [
            ("command", json!(self.program)),
            ("args", json!(self.list_args())),
            ("env_vars", json!(self.forwarded_variables)),
        ]
        .map(|(key, value)| (key, value.to_string()))
    }

    /// Returns the shell command of the stop hook. Only the events of VS Code cannot be told from those of Claude Code.
    pub(super) fn format_hook_command(&self, client: Client) -> String {
        let client_args: &[&str] = if client == Client::VsCode { &["--client", "vscode"] } else { &[] };
        let project_args = self.project_args.iter().map(String::as_str);
        let words = [&self.program, "hook", "stop"].into_iter().chain(client_args.iter().copied()).chain(project_args);
        words.map(quote_shell_word).collect::<Vec<_>>().join(" ")
    }

    fn list_args(&self) -> Vec<&str> {
        let tool_args = self.tools.iter().flat_map(|tools| ["--tools", tools]);
        ["mcp"].into_iter().chain(self.project_args.iter().map(String::as_str)).chain(tool_args).collect()
    }
}

/// On Windows, the shell may be Git Bash, `cmd` or PowerShell, which all accept forward slashes and double quotes.
fn quote_shell_word(word: &str) -> String {
    let word = if cfg!(windows) { word.replace('\\', "/") } else { word.to_owned() };
    match word.chars().all(|character| character.is_alphanumeric() || "/._-:".contains(character)) {
        true => word,
        false if cfg!(windows) => format!("\"{word}\""),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Codex clears a server's environment, except for a few variables such as `HOME` and `PATH` and those in `env_vars`.
/// The variable of a setting is listed only if it is set now.
fn list_forwarded_variables(project: &Project) -> Vec<String> {
    let setting_variables =
        KEYS.iter().filter_map(ConfigKey::get_variable_name).filter(|name| std::env::var_os(name).is_some());
    let browser_variables = paths::list_environment_variables().into_iter().map(str::to_owned);
    browser_variables.chain(setting_variables).chain(llm::list_environment_variables(&project.config.models)).collect()
}

//! The command-line frontend: a thin adapter over the command registry, with no behavior of its own.

mod completions;
mod help;
mod parse;
mod shared_flags;
mod terminal;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

pub use help::generate_reference;
use parse::CliRequest;
use terminal::Terminal;

use super::dispatcher::RegistryDispatcher;
use super::mcp;
use crate::commands::{execute_command, select_tools};
use crate::error::{Code, Error, Result};
use crate::json::{Map, Value, json};
use crate::output::ExitStatus;
use crate::service::Context;
use crate::store::Overrides;

const DEFAULT_MCP_PROFILES: &str = "core,annotation,patch";

pub fn run_cli(args: Vec<OsString>) -> ExitCode {
    let (is_json, request) = parse::parse_args(args);
    let terminal = Arc::new(Terminal { is_json });
    let status = request.and_then(|request| handle_request(request, &terminal)).unwrap_or_else(|error| {
        terminal.print_error(&error);
        if error.is_rejection { ExitStatus::Failure } else { ExitStatus::Error }
    });
    ExitCode::from(match status {
        ExitStatus::Success => 0,
        ExitStatus::Failure => 1,
        ExitStatus::Error => 2,
    })
}

fn handle_request(request: CliRequest, terminal: &Arc<Terminal>) -> Result<ExitStatus> {
    let print_text = |key: &str, text: String| {
        terminal.print_result(|| json!({key: text}), || text.clone()).map(|()| ExitStatus::Success)
    };
    let (command, arguments, overrides) = match request {
        CliRequest::Print(key, text) => return print_text(key, text),
        CliRequest::Run { command, arguments, overrides } => (command, arguments, overrides),
    };
    match command.name {
        "completions" => {
            command.validate_arguments(&arguments, true)?;
            let shell = arguments.get("shell").and_then(Value::as_str).unwrap_or_default();
            print_text("script", completions::generate_script(shell)?)
        }
        "mcp" => run_mcp_command(&arguments, overrides, terminal).map(|()| ExitStatus::Success),
        _ => {
            let context = Context::new(overrides, Arc::clone(terminal) as _);
            let output = execute_command(&RegistryDispatcher, &context, command, arguments)?;
            terminal.print_output(&*output)?;
            output.wait_for_shutdown();
            Ok(output.get_exit_status())
        }
    }
}

/// Serves MCP until the input ends, or prints or writes a client's settings.
fn run_mcp_command(arguments: &Map<String, Value>, overrides: Overrides, terminal: &Terminal) -> Result<()> {
    let [profile_names, client] = ["tools", "client"].map(|name| arguments.get(name).and_then(Value::as_str));
    let tools = select_tools(profile_names.unwrap_or(DEFAULT_MCP_PROFILES))?;
    let should_write = arguments.contains_key("write");
    if !arguments.contains_key("install") && !should_write && client.is_none() {
        mcp::serve_stdio(overrides, tools);
        return Ok(());
    }
    let client = client.map(mcp::Client::parse).transpose()?;
    let server = mcp::ServerCommand::new(&overrides, profile_names)?;
    match client {
        Some(client) if should_write => return write_client_settings(client, &server, terminal),
        Some(client) => drop(writeln!(io::stderr(), "Add this to {}:", client.get_server_file())),
        None if should_write => {
            let hint = "Specify `claude`, `cursor`, `vscode`, `codex` or `gemini`.";
            return Err(Error::new(Code::Usage, "`--write` needs a client", hint));
        }
        None => {}
    }
    let snippet = server.format_snippet(client);
    terminal.print_result(
        || serde_json::from_str(&snippet).unwrap_or_else(|_| json!({"toml": snippet})),
        || snippet.clone(),
    )
}

fn write_client_settings(client: mcp::Client, server: &mcp::ServerCommand, terminal: &Terminal) -> Result<()> {
    let files = mcp::write_settings(client, server)?;
    let rows: Vec<Value> = files.iter().map(|file| json!({"file": file.name, "changed": file.is_changed})).collect();
    let lines =
        files.iter().map(|file| format!("{:9} {}\n", if file.is_changed { "Wrote" } else { "Unchanged" }, file.name));
    let next_step = "Restart the client, and approve the server and the stop hook if it asks. The paths in the files are this machine's.";
    terminal.print_result(|| json!({"files": rows}), || lines.collect::<String>() + next_step)
}

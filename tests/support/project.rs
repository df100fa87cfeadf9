//! Runs the built binary in a temporary project directory with a temporary `HOME`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::browser::Browser;

pub struct Project {
    program: PathBuf,
    home: TempDir,
    /// Additional environment variables for every command.
    pub env_vars: Vec<(&'static str, &'static str)>,
}

#[derive(Debug)]
pub struct ProcessOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A client of `nodepact mcp`.
pub struct McpClient {
    pub process: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

impl Project {
    pub fn new(program: &Path) -> Project {
        let project = Project { program: program.to_owned(), home: tempfile::tempdir().unwrap(), env_vars: Vec::new() };
        fs::create_dir(project.resolve_path("")).unwrap();
        project
    }

    pub fn run_init(&self, browser: &Browser, url: &str) {
        self.run_expecting_success(&["init", "--port", &browser.port.to_string(), "--url", url]);
    }

    pub fn home_directory(&self) -> &Path {
        self.home.path()
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.home_directory().join("project").join(name)
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.resolve_path(name).parent().unwrap()).unwrap();
        fs::write(self.resolve_path(name), bytes).unwrap();
    }

    /// Replaces the first occurrence of `old` with `new` in the file `name`, as a manual edit would.
    #[track_caller]
    pub fn replace_in_file(&self, name: &str, old: &str, new: &str) {
        let text = self.read_file(name);
        assert!(text.contains(old), "{name} does not contain {old}:\n{text}");
        self.write_file(name, text.replacen(old, new, 1));
    }

    pub fn build_command(&self, args: &[&str]) -> Command {
        self.build_program_command(&self.program, args)
    }

    /// Builds the CLI command that is equivalent to calling `tool` with `arguments`, with `--json`.
    pub fn build_tool_command(&self, tool: &str, arguments: &Value) -> Command {
        let command_spec = nodepact::commands::COMMANDS.iter().find(|command_spec| command_spec.id() == tool).unwrap();
        let mut command = self.build_command(&command_spec.name.split(' ').chain(["--json"]).collect::<Vec<_>>());
        for (param, value) in command_spec.params.iter().filter_map(|param| Some((param, arguments.get(param.name)?))) {
            // A list of strings repeats its flag. Any other list is JSON text.
            let items = value.as_array().filter(|items| !items.is_empty() && items.iter().all(Value::is_string));
            for value in items.map_or(std::slice::from_ref(value), Vec::as_slice) {
                command.args((!param.is_positional).then(|| param.format_flag()));
                command.args((*value != true).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
            }
        }
        command
    }

    /// Builds a command for another `program`, such as a shell, with the same working directory and environment.
    pub fn build_program_command(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.resolve_path("")).env_clear().stdin(Stdio::null());
        command
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.home_directory())
            .env("TMPDIR", self.home_directory());
        command
            .envs(["NODEPACT_BROWSER", "CHROME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        // The timeout is raised because the browsers of parallel tests share two CPU cores.
        command.env("NODEPACT_LIMITS_PAGE_TIMEOUT_MS", "10000").envs(self.env_vars.iter().copied());
        command
    }

    /// Runs the script `name` in examples/, with the built binary on `PATH`.
    pub fn run_example(&self, name: &str, args: &[&str]) -> ProcessOutput {
        let path = format!("{}:{}", self.program.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name);
        ProcessOutput::from_command(self.build_program_command(&script, args).env("PATH", path))
    }

    pub fn run_cli(&self, args: &[&str]) -> ProcessOutput {
        ProcessOutput::from_command(&mut self.build_command(args))
    }

    /// Runs `args` with `--json`. Returns the exit code and the parsed output.
    #[track_caller]
    pub fn run_json(&self, args: &[&str]) -> (i32, Value) {
        let output = self.run_cli(&[args, &["--json"]].concat());
        (output.exit_code, output.parse_json())
    }

    #[track_caller]
    pub fn run_expecting_success(&self, args: &[&str]) -> Value {
        let (exit_code, value) = self.run_json(args);
        assert_eq!(exit_code, 0, "{args:?}: {value}");
        value
    }

    /// Asserts that `args` exits with code 2 and the error `code`. Returns the error message and hint.
    #[track_caller]
    pub fn assert_error_code(&self, args: &[&str], code: &str) -> String {
        self.run_cli(&[args, &["--json"]].concat()).assert_error(code)
    }

    #[track_caller]
    pub fn add_pair(&self, selector: &str, assertion: &str) -> Value {
        self.run_expecting_success(&["annotate", "--selector", selector, "--note", "a note", "--assert", assertion])
    }

    /// Runs `check` and asserts that the exit code matches the results. Returns each pair's reason code or error code.
    #[track_caller]
    pub fn run_check(&self, flags: &[&str]) -> Vec<String> {
        let (exit_code, report) = self.run_json(&[&["check"], flags].concat());
        let results = report["results"].as_array().unwrap_or_else(|| panic!("{report}"));
        let get_exit_code =
            |result: &Value| if result["error"].is_string() { 2 } else { i32::from(result["verdict"] != "DONE") };
        assert_eq!(results.iter().map(get_exit_code).max(), Some(exit_code), "{report}");
        results
            .iter()
            .map(|result| result["reason_code"].as_str().or(result["error"].as_str()).unwrap().to_owned())
            .collect()
    }

    pub fn start_mcp(&self, flags: &[&str]) -> McpClient {
        let mut process = self
            .build_command(&[&["mcp"], flags].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        McpClient { output: BufReader::new(process.stdout.take().unwrap()), process, last_id: 0 }
    }
}

impl ProcessOutput {
    pub fn from_command(command: &mut Command) -> ProcessOutput {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        ProcessOutput { exit_code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("stdout is not a single JSON value: {self:?}"))
    }

    #[track_caller]
    pub fn assert_error(&self, code: &str) -> String {
        let error = self.parse_json()["error"].take();
        assert_eq!((self.exit_code, error["code"].as_str()), (2, Some(code)), "{}", self.stdout);
        let hint = error["hint"].as_str().unwrap();
        assert!(!hint.is_empty() && error["details"].is_object(), "{error}");
        format!("{} {hint}", error["message"].as_str().unwrap())
    }
}

impl McpClient {
    pub fn send_line(&mut self, line: &[u8]) {
        self.process.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn receive_message(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line:?}"))
    }

    /// Sends a JSON-RPC request and returns the complete response message.
    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send_line(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string().as_bytes(),
        );
        let response = self.receive_message();
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }

    /// Calls the tool `name` and returns its `structuredContent`.
    pub fn call_tool(&mut self, name: &str, arguments: Value) -> Value {
        self.send_request("tools/call", json!({"name": name, "arguments": arguments}))["result"]["structuredContent"]
            .take()
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

//! Starts `nodepact serve` or `nodepact preview` and sends HTTP requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use super::project::Project;

pub struct ServerProcess {
    pub process: Child,
    /// The JSON value that the server printed on startup.
    pub startup_output: Value,
    pub port: u16,
    pub token: String,
}

impl ServerProcess {
    /// Starts the server on an ephemeral port. `args` begins with `serve` or `preview`.
    pub fn spawn_server(project: &Project, args: &[&str]) -> ServerProcess {
        let args = [args, &["--port", "0", "--json"]].concat();
        let mut process = project.build_command(&args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let startup_output: Value = serde_json::from_str(&line).unwrap();
        let url = startup_output["url"].as_str().unwrap_or_else(|| panic!("{startup_output}"));
        let token = startup_output["token"].as_str().or(url.split('#').nth(1)).unwrap().to_owned();
        ServerProcess { process, port: startup_output["port"].as_u64().unwrap() as u16, token, startup_output }
    }

    /// Creates an HTTP client that reuses its connection across requests.
    pub fn create_client() -> ureq::Agent {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        config.timeout_global(Some(Duration::from_secs(120))).build().into()
    }

    pub fn call_tool(&self, tool: &str, arguments: Value) -> (u16, Value) {
        self.call_tool_with_client(&ServerProcess::create_client(), tool, arguments)
    }

    pub fn call_tool_with_client(&self, client: &ureq::Agent, tool: &str, arguments: Value) -> (u16, Value) {
        let request = client.post(format!("http://127.0.0.1:{}/v1/tools/{tool}", self.port));
        let mut response =
            request.header("authorization", format!("Bearer {}", self.token)).send(arguments.to_string()).unwrap();
        (response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader()).unwrap())
    }

    /// Returns `request_line` followed by the request headers, including the bearer token.
    pub fn format_request_head(&self, request_line: &str) -> String {
        format!(
            "{request_line} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: Bearer {}\r\nConnection: close\r\n",
            self.port, self.token
        )
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn send_request(port: u16, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

/// Sends `request` unmodified. Returns the status code and the raw response.
pub fn fetch_raw_response(port: u16, request: &str) -> (u16, String) {
    let (mut stream, mut response) = (send_request(port, request), Vec::new());
    stream.read_to_end(&mut response).unwrap();
    let response = String::from_utf8_lossy(&response).into_owned();
    (response[9..12].parse().unwrap(), response)
}

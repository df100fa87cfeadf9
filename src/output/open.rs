//! The result of `open`.

use super::CommandOutput;
use crate::cdp::Endpoint;
use crate::json::{Value, json};
use crate::service::open::OpenedBrowser;

pub struct OpenOutput(pub OpenedBrowser);

impl CommandOutput for OpenOutput {
    fn to_json(&self) -> Value {
        let (pid, profile) = self.0.process.clone().unzip();
        json!({"port": self.0.port, "url": self.0.url, "started": self.0.process.is_some(), "pid": pid, "profile": profile})
    }

    fn format_text(&self) -> String {
        let port = self.0.port;
        let flag = if port == Endpoint::DEFAULT_PORT { String::new() } else { format!(" --port {port}") };
        let summary = match &self.0.process {
            Some((pid, profile)) => format!("Started the browser on port {port} (process {pid}, profile {profile})."),
            None if self.0.url == "about:blank" => format!("A browser is running on port {port} already."),
            None => format!("Opened {} in the browser that is running on port {port}.", self.0.url),
        };
        format!(
            "{summary}\nNext, with your page open in it: nodepact {}{flag}",
            if self.0.is_configured { "annotate" } else { "init" }
        )
    }
}

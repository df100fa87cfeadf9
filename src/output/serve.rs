//! The result of `serve`.

use super::CommandOutput;
use crate::json::{Value, json};
use crate::service::api_server::ApiServer;

pub struct ServeOutput(pub ApiServer);

impl CommandOutput for ServeOutput {
    fn to_json(&self) -> Value {
        let ApiServer { server, token, token_path, .. } = &self.0;
        json!({"url": server.origin(), "port": server.port(), "token": token.0, "token_file": token_path})
    }

    fn format_text(&self) -> String {
        let ApiServer { server, token, token_path, .. } = &self.0;
        format!("Listening on {}\nToken: {} (also in {})", server.origin(), token.0, token_path)
    }

    fn wait_for_shutdown(&self) {
        loop {
            std::thread::park();
        }
    }
}

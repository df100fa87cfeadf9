//! What a handler needs from the registry and the frontends, which it cannot import.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::error::Result;
use crate::http::AuthToken;
use crate::output::CommandOutput;
use crate::output::skills::ToolDescription;
use crate::service::api_server::RequestHandler;
use crate::service::{Context, ServiceContext};

/// Gives a command access to the other commands. The frontend layer implements it.
pub trait Dispatcher: Sync {
    /// Runs the command whose id is `command_id`. Panics if it is not registered.
    fn execute_by_id(
        &self,
        context: &Arc<Context>,
        command_id: &str,
        arguments: Map<String, Value>,
    ) -> Result<Box<dyn CommandOutput>>;

    /// Describes the tools of the comma-separated profiles in `profile_names`.
    fn describe_tools(&self, profile_names: &str) -> Result<Vec<ToolDescription>>;

    /// Returns the handler of the HTTP routes under `/v1`.
    fn create_api_handler(&self, service: &ServiceContext, options: ApiOptions) -> Result<RequestHandler>;
}

pub struct ApiOptions {
    /// The tools that a client may call.
    pub tool_names: Vec<&'static str>,
    pub token: AuthToken,
    pub client_kind: ApiClientKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ApiClientKind {
    Agent,
    /// The preview's side panel.
    Panel,
}

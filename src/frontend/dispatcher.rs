//! Connects the commands that use other commands to the registry and the HTTP API.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::http_api::HttpApi;
use crate::commands::{self, ApiOptions, Command, CommandResult, Dispatcher};
use crate::error::Result;
use crate::output::skills::ToolDescription;
use crate::service::api_server::RequestHandler;
use crate::service::{Context, ServiceContext};

pub struct RegistryDispatcher;

impl Dispatcher for RegistryDispatcher {
    fn execute_by_id(&self, context: &Arc<Context>, command_id: &str, arguments: Map<String, Value>) -> CommandResult {
        commands::execute_command(&RegistryDispatcher, context, commands::get_command(command_id), arguments)
    }

    fn describe_tools(&self, profile_names: &str) -> Result<Vec<ToolDescription>> {
        Ok(commands::select_tools(profile_names)?.into_iter().map(describe_tool).collect())
    }

    fn create_api_handler(&self, service: &ServiceContext, options: ApiOptions) -> Result<RequestHandler> {
        let api = HttpApi::new(&RegistryDispatcher, service, options)?;
        Ok(Box::new(move |request| api.handle_request(request)))
    }
}

fn describe_tool(command: &Command) -> ToolDescription {
    let params = command.params.iter().filter(|param| !param.is_cli_only);
    ToolDescription {
        name: command.id(),
        synopsis: command.format_synopsis(),
        summary: command.summary,
        details: command.details,
        params: params.map(|param| (param.name, param.help)).collect(),
    }
}

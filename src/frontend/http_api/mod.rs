//! The HTTP routes under `/v1`: a thin adapter over the command registry, with no behavior of its own.

mod event_stream;

use std::sync::Arc;

use crate::commands::{self, ApiClientKind, ApiOptions, Command, Dispatcher};
use crate::error::{Code, Error, Result};
use crate::http::{AuthToken, Request, RequestHead, Response};
use crate::json::{Map, Value, json};
use crate::service::{Context, Frontend, ServiceContext};
use crate::store::Store;

pub struct HttpApi {
    dispatcher: &'static dyn Dispatcher,
    context: Arc<Context>,
    store: Store,
    max_request_bytes: u64,
    tools: Vec<&'static Command>,
    token: AuthToken,
    client_kind: ApiClientKind,
}

struct HttpFrontend {
    client_kind: ApiClientKind,
    is_disconnected: Box<dyn Fn() -> bool + Send + Sync>,
}

impl HttpApi {
    pub fn new(dispatcher: &'static dyn Dispatcher, service: &ServiceContext, options: ApiOptions) -> Result<HttpApi> {
        Ok(HttpApi {
            dispatcher,
            context: Arc::clone(&service.context),
            store: service.store()?.clone(),
            max_request_bytes: service.config()?.limits.request_bytes,
            tools: options.tool_names.into_iter().map(commands::get_command).collect(),
            token: options.token,
            client_kind: options.client_kind,
        })
    }

    pub fn handle_request(&self, request: &mut Request) -> Result<Response> {
        let (method, path) = (request.head.method.replace("HEAD", "GET"), request.head.path.clone());
        let route = path.strip_prefix("/v1/").ok_or_else(make_no_route_error)?;
        let list_tools = |describe: fn(&Command) -> Value| {
            Ok(Response::from_json(
                &json!({"tools": self.tools.iter().map(|command| describe(command)).collect::<Vec<_>>()}),
            ))
        };
        match (method.as_str(), route, route.strip_prefix("tools/")) {
            ("GET", "health", _) => {
                Ok(Response::from_json(&json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})))
            }
            ("GET", "tools", _) => list_tools(describe_tool),
            ("GET", "tools/openai", _) => list_tools(describe_openai_tool),
            ("GET", "activity", _) => {
                self.authorize_request(&request.head)?;
                let parse_parameter = |(key, text): (String, String)| match text.parse::<u64>() {
                    Ok(number) if key != "node" => (key, number.into()),
                    _ => (key, text.into()),
                };
                self.call_tool(
                    request,
                    commands::get_command("get_activity"),
                    request.head.parse_query().map(parse_parameter).collect(),
                )
            }
            ("GET", "activity/stream", _) => {
                self.authorize_request(&request.head).and_then(|()| event_stream::open_stream(&self.store, request))
            }
            ("POST", _, Some(name)) => {
                self.authorize_request(&request.head)?;
                let body = request.read_body(self.max_request_bytes)?;
                self.call_tool(request, commands::find_tool(&self.tools, name)?, parse_arguments(&body)?)
            }
            (_, "health" | "tools" | "activity" | "activity/stream", _) => Ok(make_wrong_method_response("GET")),
            (_, _, Some(_)) => Ok(make_wrong_method_response("POST")),
            _ => Err(make_no_route_error()),
        }
    }

    fn authorize_request(&self, head: &RequestHead) -> Result<()> {
        let credentials = head.get_header("authorization").and_then(|value| value.split_once(' '));
        let token =
            credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        self.token.verify_token(token, "Send `Authorization: Bearer` with the token that the server printed.")
    }

    fn call_tool(
        &self,
        request: &Request,
        command: &'static Command,
        arguments: Map<String, Value>,
    ) -> Result<Response> {
        let frontend = HttpFrontend {
            client_kind: self.client_kind,
            is_disconnected: Box::new(request.create_disconnect_check()),
        };
        let context = self.context.with_frontend(Arc::new(frontend));
        let output = commands::execute_command(self.dispatcher, &context, command, arguments)?;
        Ok(Response::from_json(&json!({"data": output.to_json()})))
    }
}

/// Parses `body` as a JSON object. An empty body means no arguments.
fn parse_arguments(body: &[u8]) -> Result<Map<String, Value>> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|error| {
        Error::new(
            Code::Usage,
            format!("the body is not a JSON object: {error}"),
            "Send the tool's arguments as a JSON object, in UTF-8.",
        )
    })
}

fn describe_tool(command: &Command) -> Value {
    let mut tool = describe_function(command);
    tool["profile"] = json!(command.tool.map(|tool| tool.profile.name()));
    tool["read_only"] = command.is_read_only().into();
    tool
}

fn describe_openai_tool(command: &Command) -> Value {
    json!({"type": "function", "function": describe_function(command)})
}

fn describe_function(command: &Command) -> Value {
    json!({"name": command.id(), "description": command.format_description(), "parameters": command.to_json_schema()})
}

fn make_no_route_error() -> Error {
    Error::new(
        Code::NotFound,
        "there is no such route",
        "`GET /v1/tools` lists the tools, and `POST /v1/tools/NAME` calls one.",
    )
}

fn make_wrong_method_response(allowed_method: &str) -> Response {
    let error = Error::new(Code::Usage, "the route does not support that method", format!("Use {allowed_method}."));
    Response::from_error(&error).with_status(405).with_header("Allow", allowed_method)
}

impl Frontend for HttpFrontend {
    fn get_name(&self) -> &'static str {
        if self.client_kind == ApiClientKind::Panel { "preview" } else { "http" }
    }

    fn is_user(&self) -> bool {
        false
    }

    fn is_canceled(&self) -> bool {
        (self.is_disconnected)()
    }

    fn is_log_subscriber(&self) -> bool {
        self.client_kind == ApiClientKind::Panel
    }
}

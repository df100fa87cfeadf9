//! The declaration of a command, from which argument parsing, help, MCP schemas and docs/reference.md are derived.

use super::args::{Param, ParamKind};
use super::invocation::{CommandResult, Invocation};
use crate::error::{Code, Error, Result, find_closest_match};
use crate::json::{Map, Value, json};

pub struct Command {
    /// The command-line name: one or two words. Commands with the same name are distinguished by their flags.
    pub name: &'static str,
    /// Set if the command is also available to agents as a tool.
    pub tool: Option<Tool>,
    pub summary: &'static str,
    pub details: &'static str,
    pub params: &'static [Param],
    /// Whether the command accepts `--port` and `--url`.
    pub uses_browser: bool,
    pub(super) handler: fn(&Invocation) -> CommandResult,
}

#[derive(Debug, Clone, Copy)]
pub struct Tool {
    /// Without the `nodepact_` prefix.
    pub name: &'static str,
    pub profile: Profile,
    /// Whether the tool leaves every pair unmodified.
    pub is_read_only: bool,
}

/// A set of tools that `mcp --tools` can enable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Core,
    Annotation,
    Patch,
    Version,
    /// Tools that write the acceptance criteria, which the agent under test should not do.
    Author,
}

pub(super) const fn declare_tool(name: &'static str, profile: Profile, is_read_only: bool) -> Option<Tool> {
    Some(Tool { name, profile, is_read_only })
}

/// Placeholder handler for commands that the CLI implements itself.
pub(super) fn reject_cli_only_command(_: &Invocation) -> CommandResult {
    Err(Error::new(
        Code::Usage,
        "this command is only available on the command line",
        "Start it from the command line.",
    ))
}

impl Command {
    /// Whether a call with `arguments` may block for a long time, in which case a frontend should not queue other calls
    /// behind it.
    pub fn may_block(&self, arguments: &Value) -> bool {
        let has_duration = |param: &Param| {
            param.kind == ParamKind::Seconds
                && param.coerce_value(&arguments[param.name]).is_some_and(|value| value.is_number())
        };
        self.name == "watch" || self.params.iter().any(has_duration)
    }

    /// Whether a call can reload the user's tab.
    pub fn can_reload_page(&self) -> bool {
        self.params.iter().any(|param| param.name == "reload")
    }

    /// Whether the command is a tool that changes neither a pair, a document nor the user's tab.
    pub fn is_read_only(&self) -> bool {
        self.tool.is_some_and(|tool| tool.is_read_only) && !self.can_reload_page()
    }

    /// Converts each of `arguments` that a client has sent in another JSON type than its schema declares.
    pub(super) fn coerce_arguments(&self, arguments: &mut Map<String, Value>) {
        for param in self.params {
            if let Some(value) = arguments.get_mut(param.name)
                && let Some(coerced) = param.coerce_value(value)
            {
                *value = coerced;
            }
        }
    }

    /// Returns a usage error if `arguments` do not match `params`. A null value is treated as an omitted argument.
    pub fn validate_arguments(&self, arguments: &Map<String, Value>, is_user: bool) -> Result<()> {
        let make_usage_error =
            |message: String| Error::new(Code::Usage, message, format!("Usage: {}", self.format_synopsis()));
        let available_params = self.params.iter().filter(|param| is_user || !param.is_cli_only);
        for (name, value) in arguments.iter().filter(|(_, value)| !value.is_null()) {
            let Some(param) = available_params.clone().find(|param| param.name == name) else {
                let suggestion = find_closest_match(name, available_params.map(|param| param.name));
                let suggestion =
                    suggestion.map(|suggestion| format!("; the nearest is `{suggestion}`")).unwrap_or_default();
                return Err(make_usage_error(format!("`{}` has no parameter `{name}`{suggestion}", self.name)));
            };
            if let Some(expected) = param.check_value_type(value) {
                return Err(make_usage_error(format!("`{name}` takes {expected}")));
            }
        }
        match self.params.iter().find(|param| param.is_required && arguments.get(param.name).is_none_or(Value::is_null))
        {
            Some(missing) if is_user => {
                Err(make_usage_error(format!("`{}` needs `{}`", self.name, missing.format_usage())))
            }
            Some(missing) => Err(make_usage_error(format!("`{}` needs `{}`", self.name, missing.name))),
            None => Ok(()),
        }
    }

    /// Returns the command's unique identifier: its tool name if it has one, otherwise its command name.
    pub fn id(&self) -> &'static str {
        self.tool.map_or(self.name, |tool| tool.name)
    }

    /// Returns the tool description that is shown to the LLM.
    pub fn format_description(&self) -> String {
        format!("{}. {}", self.summary, self.details)
    }

    /// The JSON schema of a tool's arguments.
    pub fn to_json_schema(&self) -> Value {
        let params = self.params.iter().filter(|param| !param.is_cli_only);
        let properties: Map<String, Value> =
            params.clone().map(|param| (param.name.to_owned(), param.to_json_schema())).collect();
        let required: Vec<&str> = params.filter(|param| param.is_required).map(|param| param.name).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    /// Returns the usage line, such as `nodepact check [NODE] [--reload]`.
    pub fn format_synopsis(&self) -> String {
        let format_param = |param: &Param| {
            if param.is_required { param.format_usage() } else { format!("[{}]", param.format_usage()) }
        };
        [format!("nodepact {}", self.name)]
            .into_iter()
            .chain(self.params.iter().map(format_param))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Profile {
    pub(super) const ALL: [Profile; 5] =
        [Profile::Core, Profile::Annotation, Profile::Patch, Profile::Version, Profile::Author];

    pub fn name(self) -> &'static str {
        match self {
            Profile::Core => "core",
            Profile::Annotation => "annotation",
            Profile::Patch => "patch",
            Profile::Version => "version",
            Profile::Author => "author",
        }
    }
}

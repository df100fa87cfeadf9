//! A command's parameter declarations, and the arguments that a frontend passed for them.

use std::borrow::Cow;
use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::json::{Map, Value, json};
use crate::scenario::{MAX_STEP_COUNT, Step};
use crate::text::truncate_text;

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The largest integer up to which an `f64` represents every integer.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;
/// Arguments longer than this are truncated in the activity log.
const MAX_LOGGED_BYTES: usize = 2000;

pub(super) const NODE: Param = Param::new_text("node", "NODE", "A pair's id or its selector.").into_positional();
pub(super) const NODES: Param =
    Param { help: "A pair's id or its selector, comma-separated ids, or a document's path.", ..NODE };

pub const OFFSET: Param =
    Param::new(ParamKind::Count, "offset", "N", "The offset to continue from, as returned in `next_offset`.");

#[derive(Debug, Clone, Copy)]
pub struct Param {
    /// The name in snake_case. The flag is the same name in kebab-case.
    pub name: &'static str,
    pub kind: ParamKind,
    /// The placeholder for the value in help text.
    pub placeholder: &'static str,
    pub help: &'static str,
    pub is_required: bool,
    /// Whether it is a positional argument rather than a flag on the command line.
    pub is_positional: bool,
    /// Whether the command line accepts `@FILE` for a file's contents and `-` for standard input.
    pub accepts_file: bool,
    /// Whether only the command line accepts it, because it names an unrestricted file system path.
    pub is_cli_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParamKind {
    Switch,
    /// An optional boolean: omitting it is distinct from both true and false.
    Toggle,
    Text,
    /// A number from 0 to 1.
    Ratio,
    /// A non-negative integer.
    Count,
    Seconds,
    /// A list of strings. The flag may be repeated.
    List,
    /// A value described by this JSON schema, or a string that encodes one. The handler validates its structure.
    Json(&'static str),
}

impl Param {
    pub const fn new(kind: ParamKind, name: &'static str, placeholder: &'static str, help: &'static str) -> Param {
        Param {
            name,
            kind,
            placeholder,
            help,
            is_required: false,
            is_positional: false,
            accepts_file: matches!(kind, ParamKind::Json(_)),
            is_cli_only: false,
        }
    }

    pub const fn new_switch(name: &'static str, help: &'static str) -> Param {
        Param::new(ParamKind::Switch, name, "", help)
    }

    pub const fn new_text(name: &'static str, placeholder: &'static str, help: &'static str) -> Param {
        Param::new(ParamKind::Text, name, placeholder, help)
    }

    pub const fn into_required(self) -> Param {
        Param { is_required: true, ..self }
    }

    pub const fn into_positional(self) -> Param {
        Param { is_positional: true, ..self }
    }

    pub const fn with_file_input(self) -> Param {
        Param { accepts_file: true, ..self }
    }

    pub const fn into_cli_only(self) -> Param {
        Param { is_cli_only: true, ..self }
    }

    /// Returns the parameter's JSON schema. It is flat and inline, because some clients drop tools that use `oneOf` or
    /// `$ref`.
    pub fn to_json_schema(&self) -> Value {
        let mut schema = match self.kind {
            ParamKind::Switch | ParamKind::Toggle => json!({"type": "boolean"}),
            ParamKind::Text => json!({"type": "string"}),
            ParamKind::Ratio => json!({"type": "number", "minimum": 0, "maximum": 1}),
            ParamKind::Count => json!({"type": "integer", "minimum": 0}),
            ParamKind::Seconds => json!({"type": "number", "minimum": 0}),
            ParamKind::List => json!({"type": "array", "items": {"type": "string"}}),
            ParamKind::Json(schema) => {
                serde_json::from_str(schema).expect("every schema in the command registry is valid JSON")
            }
        };
        schema["description"] = self.help.into();
        schema
    }

    pub fn format_flag(&self) -> String {
        format!("--{}", self.name.replace('_', "-"))
    }

    /// Returns the parameter's usage, such as `NODE` or `--text T`.
    pub fn format_usage(&self) -> String {
        if self.is_positional {
            self.placeholder.to_owned()
        } else {
            format!("{} {}", self.format_flag(), self.placeholder).trim_end().to_owned()
        }
    }

    /// Converts a value that encodes this parameter's type: `"2"` or `2.0` for `2`, `"true"` for `true`, a list in a
    /// string, and `""` for an omitted argument. Returns `None` for any other value.
    pub(super) fn coerce_value(&self, value: &Value) -> Option<Value> {
        let decoded = match (self.kind, value.as_str().map(str::trim)) {
            (ParamKind::Text | ParamKind::Json(_), _) => return None,
            (_, Some("")) => return Some(Value::Null),
            (ParamKind::Switch | ParamKind::Toggle, Some(text)) => Value::Bool(text.to_lowercase().parse().ok()?),
            (_, Some(text)) => serde_json::from_str(text).ok()?,
            (_, None) => value.clone(),
        };
        match decoded.as_f64() {
            Some(number)
                if decoded.is_f64() && number.fract() == 0.0 && (0.0..=MAX_EXACT_INTEGER).contains(&number) =>
            {
                Some((number as u64).into())
            }
            _ => Some(decoded),
        }
    }

    /// Returns a description of the expected type if `value` is invalid, or `None` if it is valid.
    pub(super) fn check_value_type(&self, value: &Value) -> Option<&'static str> {
        let (is_valid, expected) = match self.kind {
            ParamKind::Switch | ParamKind::Toggle => (value.is_boolean(), "true or false"),
            ParamKind::Text => (value.is_string(), "text"),
            ParamKind::Ratio => {
                (value.as_f64().is_some_and(|ratio| (0.0..=1.0).contains(&ratio)), "a number from 0 to 1")
            }
            ParamKind::Count => (value.is_u64(), "a non-negative integer"),
            ParamKind::Seconds => (
                value.as_f64().is_some_and(|seconds| (0.0..=SECONDS_PER_DAY).contains(&seconds)),
                "seconds, up to 86400",
            ),
            ParamKind::Json(_) => (true, "JSON"),
            ParamKind::List => {
                (value.as_array().is_some_and(|items| items.iter().all(Value::is_string)), "a list of strings")
            }
        };
        (!is_valid).then_some(expected)
    }
}

#[derive(Debug)]
pub(super) struct Args(pub Map<String, Value>);

impl Args {
    pub fn get_text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// Returns the trimmed string argument `name`, or `None` if it is blank. Agents send "" for arguments they intend
    /// to omit.
    pub fn get_nonblank_text(&self, name: &str) -> Option<&str> {
        self.get_text(name).map(str::trim).filter(|text| !text.is_empty())
    }

    /// Returns a required string argument, whose presence `Command::validate_arguments` has already checked.
    pub fn get_required_text(&self, name: &str) -> &str {
        self.get_text(name).unwrap_or_default()
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }

    pub fn get_bool(&self, name: &str) -> Option<bool> {
        self.0.get(name)?.as_bool()
    }

    pub fn get_number(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    pub fn get_integer(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.as_u64()
    }

    pub fn get_port(&self, name: &str) -> Result<Option<u16>> {
        self.get_integer(name).map(u16::try_from).transpose().map_err(|_| {
            Error::new(Code::Usage, format!("`{name}` takes a number up to 65535"), "0 selects any free port.")
        })
    }

    pub fn get_usize(&self, name: &str) -> Option<usize> {
        self.get_integer(name).map(|integer| integer as usize)
    }

    /// Returns the value of [`OFFSET`], by default 0.
    pub fn get_offset(&self) -> usize {
        self.get_usize(OFFSET.name).unwrap_or(0)
    }

    pub fn get_duration(&self, name: &str) -> Option<Duration> {
        self.get_number(name).map(Duration::from_secs_f64)
    }

    /// Returns the JSON argument `name`, parsing it if it is a string. The command line and some clients send JSON as a
    /// string.
    pub fn get_json(&self, name: &str) -> Result<Value> {
        let Some(text) = self.get_text(name) else { return Ok(self.0.get(name).cloned().unwrap_or_default()) };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let hint = "Fix the JSON at that position. On the command line, `@FILE` reads the value from a file. Nothing was changed.";
            Error::new(Code::Usage, format!("`{name}` is not JSON: {error}"), hint)
        })
    }

    /// Returns the arguments for the activity log. Long values are truncated, since they may contain an entire
    /// document.
    pub fn to_log_entry(&self) -> Map<String, Value> {
        let truncate_value = |value: &Value| {
            let text = value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed);
            if text.len() > MAX_LOGGED_BYTES { truncate_text(&text, MAX_LOGGED_BYTES).into() } else { value.clone() }
        };
        let mut entry: Map<_, _> = self.0.iter().map(|(name, value)| (name.clone(), truncate_value(value))).collect();
        // The text of a step can be a password, also if the call was rejected for that reason.
        if let Some(steps) = entry.get_mut("step") {
            let format_step =
                |line: &String| Step::parse(line).map_or("…".to_owned(), |step| step.format_without_text());
            *steps = self.get_list("step").iter().take(MAX_STEP_COUNT).map(format_step).collect();
        }
        entry
    }

    pub fn get_list(&self, name: &str) -> Vec<String> {
        let items = self.0.get(name).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(Value::as_str).map(str::to_owned).collect()
    }
}

//! Parses the command line into a registry command and its arguments.

use std::ffi::OsString;

use lexopt::{Arg, Parser, ValueExt};
use serde_json::{Map, Value};

use super::help;
use super::shared_flags::get_shared_flags;
use crate::commands::{COMMANDS, Command, Param, ParamKind};
use crate::error::{Code, Error, Result, find_closest_match};
use crate::store::{Overrides, files};

pub enum CliRequest {
    /// Print help or the version. The first field is the key to use with `--json`.
    Print(&'static str, String),
    Run {
        command: &'static Command,
        arguments: Map<String, Value>,
        overrides: Overrides,
    },
}

/// Parses `args`. Also returns whether `--json` was given, since usage errors are reported as JSON too.
pub fn parse_args(args: Vec<OsString>) -> (bool, Result<CliRequest>) {
    let mut argument_parser =
        ArgumentParser { is_json: args.iter().any(|arg| arg == "--json"), ..ArgumentParser::default() };
    let request = argument_parser.consume_args(Parser::from_args(args));
    (
        argument_parser.is_json,
        request.and_then(|print_request| print_request.map_or_else(|| argument_parser.build_request(), Ok)),
    )
}

#[derive(Default)]
struct ArgumentParser {
    is_json: bool,
    /// The part of the command name parsed so far.
    command_name: String,
    /// The commands whose names start with `command_name`.
    candidates: Vec<&'static Command>,
    positionals: Vec<String>,
    arguments: Map<String, Value>,
    overrides: Overrides,
}

impl ArgumentParser {
    /// Consumes all arguments. Returns `Some` if the request is to print help or the version.
    fn consume_args(&mut self, mut parser: Parser) -> Result<Option<CliRequest>> {
        let (mut is_help_requested, mut is_json) = (false, false);
        while let Some(arg) = parser.next().map_err(|error| self.make_usage_error(error.to_string()))? {
            match arg {
                Arg::Short('h') | Arg::Long("help") => is_help_requested = true,
                Arg::Short('V') | Arg::Long("version") => return Ok(Some(make_version_request())),
                Arg::Value(word) if self.candidates.is_empty() && word == "version" => {
                    return Ok(Some(make_version_request()));
                }
                Arg::Long("json") => is_json = true,
                Arg::Value(word) if self.candidates.is_empty() && word == "help" => is_help_requested = true,
                Arg::Value(word) => {
                    self.parse_word(word.string().map_err(|error| self.make_usage_error(error.to_string()))?)?
                }
                Arg::Long(name) => {
                    let flag = format!("--{name}");
                    self.parse_flag(&flag, &mut parser)?;
                }
                Arg::Short(letter) => return Err(self.make_usage_error(format!("there is no flag -{letter}"))),
            }
        }
        // Until this point, an argument value equal to "--json", such as a note, was treated as the flag.
        self.is_json = is_json;
        Ok((is_help_requested || self.candidates.is_empty())
            .then(|| CliRequest::Print("help", help::format_help(&self.candidates))))
    }

    /// Appends `word` to the command name, or else records it as a positional argument.
    fn parse_word(&mut self, word: String) -> Result<()> {
        let name = format!("{} {word}", self.command_name).trim_start().to_owned();
        let matches_prefix = |command: &&Command| command.name == name || command.name.split(' ').next() == Some(&name);
        let commands: Vec<&Command> = COMMANDS.iter().filter(matches_prefix).collect();
        if !commands.is_empty() && self.positionals.is_empty() {
            (self.command_name, self.candidates) = (name, commands);
        } else if self.candidates.iter().any(|command| command.name == self.command_name) {
            self.positionals.push(word);
        } else {
            let suggestion = find_closest_match(&name, COMMANDS.iter().map(|command| command.name)).unwrap_or_default();
            return Err(self.make_usage_error(format!("there is no command `{name}`; the nearest is `{suggestion}`")));
        }
        Ok(())
    }

    fn parse_flag(&mut self, flag: &str, parser: &mut Parser) -> Result<()> {
        let command_params: Vec<&Param> =
            self.candidates.iter().flat_map(|command| command.params).filter(|param| !param.is_positional).collect();
        let shared_params = get_shared_flags(&self.candidates);
        let known_params: Vec<&Param> = shared_params.iter().chain(command_params).collect();
        let Some(param) = known_params.iter().find(|param| param.format_flag() == flag) else {
            let flags: Vec<String> = known_params.iter().map(|param| param.format_flag()).collect();
            let suggestion = find_closest_match(flag, flags.iter().map(String::as_str)).unwrap_or_default();
            return Err(self.make_usage_error(format!("there is no flag {flag}; the nearest is {suggestion}")));
        };
        if param.kind == ParamKind::Switch {
            self.arguments.insert(param.name.to_owned(), true.into());
            return Ok(());
        }
        let value = parser.value().map_err(|error| self.make_usage_error(error.to_string()))?;
        let get_text_value =
            || value.clone().string().map_err(|error| self.make_usage_error(format!("{flag}: {error}")));
        match (param.name, param.kind) {
            ("config", _) => self.overrides.config = Some(value.into()),
            ("store", _) => self.overrides.store = Some(value.into()),
            ("url", _) => self.overrides.url = Some(get_text_value()?),
            (name @ ("port" | "cdp_port"), _) if shared_params.iter().any(|param| param.name == name) => {
                let port = get_text_value()?
                    .parse()
                    .map_err(|_| self.make_usage_error(format!("{flag} takes a number up to 65535")))?;
                self.overrides.port = Some(port);
            }
            (name, ParamKind::List) => {
                let item = get_text_value()?;
                let list = self.arguments.entry(name).or_insert(Value::Array(Vec::new()));
                list.as_array_mut().into_iter().for_each(|list| list.push(item.as_str().into()));
            }
            (name, _) => drop(self.arguments.insert(name.to_owned(), parse_value(param, get_text_value()?)?)),
        }
        Ok(())
    }

    fn build_request(&mut self) -> Result<CliRequest> {
        let mut exact_matches = self.candidates.iter().filter(|command| command.name == self.command_name).peekable();
        if exact_matches.peek().is_none() {
            let names: Vec<&str> = self.candidates.iter().map(|command| command.name).collect();
            return Err(self.make_usage_error(format!("specify a subcommand: `{}`", names.join("`, `"))));
        }
        let accepts_all_flags = |command: &&&Command| {
            self.arguments.keys().all(|name| command.params.iter().any(|param| param.name == name))
        };
        let command = *exact_matches
            .find(accepts_all_flags)
            .ok_or_else(|| self.make_usage_error("those flags cannot be combined".into()))?;
        let mut positional_params = command.params.iter().filter(|param| param.is_positional);
        for word in std::mem::take(&mut self.positionals) {
            let make_extra_argument_error = || {
                Error::new(
                    Code::Usage,
                    format!("`{word}` is one argument too many"),
                    format!("Usage: {}", command.format_synopsis()),
                )
            };
            let positional_param = positional_params.next().ok_or_else(make_extra_argument_error)?;
            self.arguments.insert(positional_param.name.to_owned(), parse_value(positional_param, word)?);
        }
        Ok(CliRequest::Run {
            command,
            arguments: std::mem::take(&mut self.arguments),
            overrides: self.overrides.clone(),
        })
    }

    fn make_usage_error(&self, message: String) -> Error {
        Error::new(
            Code::Usage,
            message,
            format!("See `{} --help`.", format!("nodepact {}", self.command_name).trim_end()),
        )
    }
}

fn make_version_request() -> CliRequest {
    CliRequest::Print("version", format!("nodepact {}", env!("CARGO_PKG_VERSION")))
}

/// Converts `word` to the JSON value that a tool would receive. An invalid value stays a string, which
/// `execute_command` rejects.
fn parse_value(param: &Param, word: String) -> Result<Value> {
    let parsed = match param.kind {
        ParamKind::Toggle => word.to_lowercase().parse::<bool>().ok().map(Value::from),
        ParamKind::Count => word.parse::<u64>().ok().map(Value::from),
        ParamKind::Ratio | ParamKind::Seconds => {
            word.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from)
        }
        _ => None,
    };
    Ok(match (parsed, word.strip_prefix('@')) {
        (Some(parsed), _) => parsed,
        (_, Some(path)) if param.accepts_file => files::read_input(Some(path.as_ref()))?.into(),
        _ if param.accepts_file && word == "-" => files::read_input(None)?.into(),
        _ => word.into(),
    })
}

//! One file per command: it declares the command, parses its arguments, calls a service and picks an output type.

mod activity;
mod annotate;
mod annotations;
mod args;
mod check;
mod command;
mod compare;
mod completions;
mod confirm;
mod demo;
mod dispatcher;
mod doctor;
mod documents;
mod execute;
mod init;
mod inspect;
mod invocation;
mod label;
mod list;
mod mcp;
mod open;
mod pairs;
mod preview;
mod rebaseline;
mod redaction;
mod registry;
mod remove;
mod report;
mod serve;
mod skills;
mod watch;

pub use args::{Param, ParamKind};
pub use command::{Command, Profile, Tool};
pub use dispatcher::{ApiClientKind, ApiOptions, Dispatcher};
pub use execute::execute_command;
pub use invocation::{CommandResult, Invocation};
pub use registry::{COMMANDS, find_tool, get_command, select_tools};

// Transitional: import these from their own modules.
pub use crate::output::{CommandOutput, ExitStatus};
pub use crate::service::{Context, Frontend};

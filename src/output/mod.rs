//! Formats the results of services as text, JSON, JUnit, Markdown and HTML.

pub mod activity;
pub mod annotate;
pub mod annotations;
pub mod check;
mod command_output;
pub mod compare;
pub mod confirm;
pub mod demo;
pub mod doctor;
pub mod documents;
pub mod import_export;
pub mod init;
pub mod inspect;
pub mod junit;
mod markdown;
pub mod open;
pub mod pagination;
pub mod pair;
pub mod pair_edit;
pub mod pair_list;
pub mod pair_location;
pub mod preview;
pub mod rebaseline;
pub mod redacted;
pub mod report;
pub mod report_language;
pub mod serve;
mod side_effects;
pub mod skills;
pub mod stop_hook;
pub mod thread;
pub mod watch;

pub use command_output::{CommandOutput, ExitStatus, OutputPart};

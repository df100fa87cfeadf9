//! `pairs export` and `pairs import`: transfer assertions to another machine or project. Screenshots are not included.

use std::path::Path;

use super::args::Param;
use super::command::Command;
use super::invocation::{CommandResult, Invocation};
use crate::output::import_export::{ExportOutput, ImportOutput, format_export_file};
use crate::service::export::{self, ExportOptions};
use crate::service::import::{self, ImportOptions};
use crate::store::files;

pub(super) const EXPORT: Command = Command {
    name: "pairs export",
    tool: None,
    summary: "Print the pairs for another machine or project",
    details: "The file contains notes, assertions and anchors, but no screenshots.",
    params: &[
        Param::new_text("out", "FILE", "Write the pairs to this file instead."),
        Param::new_switch("done", "Only guards, and pairs that have been DONE."),
    ],
    uses_browser: false,
    handler: export_pairs,
};

pub(super) const IMPORT: Command = Command {
    name: "pairs import",
    tool: None,
    summary: "Add exported pairs to this project",
    details: "The pairs are moved to this project's origin. A pair that was DONE becomes a guard, whether or not its assertion passes here. \
            An open pair gets a new baseline. A pair that already exists is skipped.",
    params: &[Param::new_text("file", "FILE", "The output of `pairs export`, or `-` for standard input.")
        .into_positional()
        .into_required()],
    uses_browser: true,
    handler: import_pairs,
};

fn export_pairs(invocation: &Invocation) -> CommandResult {
    let options = ExportOptions { is_done_only: invocation.args.is_enabled("done") };
    let export = export::export_pairs(&invocation.service, &options)?;
    let output_path = invocation.args.get_nonblank_text("out");
    if let Some(output_path) = output_path {
        files::write_output(output_path.as_ref(), format_export_file(&export).as_bytes())?;
    }
    Ok(Box::new(ExportOutput { export, output_path: output_path.map(str::to_owned) }))
}

fn import_pairs(invocation: &Invocation) -> CommandResult {
    let file_name = invocation.args.get_required_text("file");
    let options = ImportOptions { input_path: (file_name != "-").then(|| Path::new(file_name)) };
    Ok(Box::new(ImportOutput(import::import_pairs(&invocation.service, &options)?)))
}

//! `label`: shows or rewrites a pair's note.

use super::args::{NODE, Param};
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::pair_edit::LabelOutput;
use crate::output::pair_list::PairListOutput;
use crate::service::{pair_edit, pair_rows};

pub(super) const LABEL: Command = Command {
    name: "label",
    tool: declare_tool("label", Profile::Author, false),
    summary: "Show or rewrite a pair's note",
    details: "NODE may be omitted when there is only one pair. The assertion and the baseline are not modified.",
    params: &[NODE, Param::new_text("text", "T", "The new note. Without it, the notes are shown.")],
    uses_browser: false,
    handler: label_pair,
};

fn label_pair(invocation: &Invocation) -> CommandResult {
    let (service, node) = (&invocation.service, invocation.args.get_nonblank_text("node"));
    if let Some(note) = invocation.args.get_text("text") {
        return Ok(Box::new(LabelOutput(pair_edit::update_note(service, node, note)?)));
    }
    Ok(Box::new(PairListOutput::new(pair_rows::load_rows(service, node)?, invocation.get_pager(), service.project()?)))
}

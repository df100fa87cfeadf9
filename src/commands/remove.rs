//! `remove`: deletes a pair.

use super::args::NODE;
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::pair_edit::RemoveOutput;
use crate::service::pair_edit;

pub(super) const REMOVE: Command = Command {
    name: "remove",
    tool: declare_tool("remove", Profile::Author, false),
    summary: "Remove a pair and its images",
    details: "A selector that multiple pairs share is rejected. It also takes the id of a `pair_missing` entry.",
    params: &[NODE.into_required()],
    uses_browser: false,
    handler: remove_pair,
};

fn remove_pair(invocation: &Invocation) -> CommandResult {
    let node = invocation.args.get_required_text("node");
    Ok(Box::new(RemoveOutput(pair_edit::remove_pair(&invocation.service, node)?)))
}

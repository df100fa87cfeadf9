//! `list`: the stored pairs.

use super::args::OFFSET;
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::pair_list::PairListOutput;
use crate::service::pair_rows;

pub(super) const LIST: Command = Command {
    name: "list",
    tool: declare_tool("list", Profile::Core, true),
    summary: "List the pairs, each with its note, assertion and last verdict",
    details: "Needs no browser.",
    params: &[OFFSET],
    uses_browser: false,
    handler: list_pairs,
};

fn list_pairs(invocation: &Invocation) -> CommandResult {
    let rows = pair_rows::load_rows(&invocation.service, None)?;
    Ok(Box::new(PairListOutput::new(rows, invocation.get_pager(), invocation.service.project()?)))
}

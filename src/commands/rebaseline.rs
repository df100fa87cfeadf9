//! `rebaseline`: replaces the pairs' baselines with the current state of the page.

use super::args::NODES;
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::rebaseline::RebaselineOutput;
use crate::service::baseline;

pub(super) const REBASELINE: Command = Command {
    name: "rebaseline",
    tool: declare_tool("rebaseline", Profile::Author, false),
    summary: "Capture new baselines from the current page",
    details: "A pair whose assertion passes when it is rebaselined becomes a guard. Without NODE, every pair is rebaselined. \
            Unless a user runs it in an interactive terminal, the pair is marked as edited from then on.",
    params: &[NODES],
    uses_browser: true,
    handler: rebaseline_pairs,
};

fn rebaseline_pairs(invocation: &Invocation) -> CommandResult {
    let node = invocation.args.get_nonblank_text("node");
    Ok(Box::new(RebaselineOutput(baseline::rebaseline_pairs(&invocation.service, node)?)))
}

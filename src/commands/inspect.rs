//! `inspect`: an element's box, neighbors, winning CSS rules and source.

use super::args::{Param, ParamKind};
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::inspect::InspectOutput;
use crate::service::inspect::{self, InspectOptions};

pub(super) const INSPECT: Command = Command {
    name: "inspect",
    tool: declare_tool("inspect", Profile::Core, true),
    summary: "Show an element's box, neighbors, winning CSS rules and source",
    details: "Each rule comes with its file and line. For a pair, `source` lists the declarations that determine what the pair \
            measures.",
    params: &[
        Param::new_text("node", "NODE", "A pair's id, or any selector that matches one element.")
            .into_positional()
            .into_required(),
        Param::new(ParamKind::List, "property", "P", "CSS properties whose declarations `source` should list instead."),
    ],
    uses_browser: true,
    handler: run_inspect,
};

fn run_inspect(invocation: &Invocation) -> CommandResult {
    let args = &invocation.args;
    let options = InspectOptions { node: args.get_required_text("node"), properties: args.get_list("property") };
    Ok(Box::new(InspectOutput(inspect::inspect_node(&invocation.service, &options)?)))
}

//! `skills list` and `skills get`: instructions for agents.

use super::{Command, CommandResult, Invocation, Param};
use crate::output::skills::{SkillListOutput, SkillOutput};
use crate::service::skills::{self, SKILLS};

pub(super) const LIST: Command = Command {
    name: "skills list",
    tool: None,
    summary: "List the instructions for agents",
    details: "They are embedded in the binary, so they always match its tools.",
    params: &[],
    uses_browser: false,
    handler: list_skills,
};

pub(super) const GET: Command = Command {
    name: "skills get",
    tool: None,
    summary: "Print one set of instructions",
    details: "It is Markdown, ready to be saved as an agent's SKILL.md.",
    params: &[
        Param::new_text("name", "NAME", "A name from `skills list`.").into_positional().into_required(),
        Param::new_switch("full", "Add each tool's parameters."),
    ],
    uses_browser: false,
    handler: get_skill,
};

fn list_skills(_: &Invocation) -> CommandResult {
    Ok(Box::new(SkillListOutput(SKILLS)))
}

fn get_skill(invocation: &Invocation) -> CommandResult {
    Ok(Box::new(SkillOutput {
        skill: skills::find_skill(invocation.args.get_required_text("name"))?,
        tools: invocation.dispatcher.describe_tools("all")?,
        should_include_params: invocation.args.is_enabled("full"),
    }))
}

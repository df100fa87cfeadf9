//! The results of `skills list` and `skills get`.

use super::CommandOutput;
use crate::json::{Value, json};
use crate::service::skills::Skill;

pub struct SkillListOutput(pub &'static [Skill]);

pub struct SkillOutput {
    pub skill: &'static Skill,
    /// All tools. The output describes those that `skill` mentions.
    pub tools: Vec<ToolDescription>,
    pub should_include_params: bool,
}

/// The documentation of a tool, from its command's declaration.
pub struct ToolDescription {
    /// Without the `nodepact_` prefix.
    pub name: &'static str,
    pub synopsis: String,
    pub summary: &'static str,
    pub details: &'static str,
    /// The name and help text of each parameter.
    pub params: Vec<(&'static str, &'static str)>,
}

impl CommandOutput for SkillListOutput {
    fn to_json(&self) -> Value {
        let serialize_skill = |skill: &Skill| json!({"name": skill.name, "description": skill.description});
        json!({"skills": self.0.iter().map(serialize_skill).collect::<Vec<_>>()})
    }

    fn format_text(&self) -> String {
        self.0.iter().map(|skill| format!("{:12}{}", skill.name, skill.description)).collect::<Vec<_>>().join("\n")
    }
}

impl CommandOutput for SkillOutput {
    fn to_json(&self) -> Value {
        json!({"name": self.skill.name, "description": self.skill.description, "text": self.format_markdown()})
    }

    fn format_text(&self) -> String {
        self.format_markdown().trim_end().to_owned()
    }
}

impl SkillOutput {
    fn format_markdown(&self) -> String {
        let Skill { name, description, body } = self.skill;
        let mut text = format!("---\nname: {name}\ndescription: {description}\n---\n\n{body}");
        let mentioned_tools = self.tools.iter().filter(|tool| body.contains(&format!("`nodepact_{}`", tool.name)));
        let tools: String = mentioned_tools.map(|tool| self.format_tool(tool)).collect();
        if !tools.is_empty() {
            text += &format!(
                "\n## Tools\n\nIn a shell, run the command instead, with `--json` for the same structure.\n\n{tools}"
            );
        }
        text
    }

    fn format_tool(&self, tool: &ToolDescription) -> String {
        let heading = format!("- `nodepact_{}`, or `{}`: {}.", tool.name, tool.synopsis, tool.summary);
        if !self.should_include_params {
            return format!("{heading}\n");
        }
        let params: String = tool.params.iter().map(|(name, help)| format!("  - `{name}`: {help}\n")).collect();
        format!("{heading} {}\n{params}", tool.details)
    }
}

//! The instructions for agents that are embedded in the binary.

use crate::error::{Code, Error, Result};

pub struct Skill {
    pub name: &'static str,
    pub description: &'static str,
    /// The instructions, as Markdown.
    pub body: &'static str,
}

pub static SKILLS: &[Skill] = &[
    Skill {
        name: "nodepact",
        description: "Fix the notes that a user left on a web page, and prove each fix with the page's own render.",
        body: include_str!("nodepact.md"),
    },
    Skill {
        name: "documents",
        description: "Edit an HTML file with exact patches, address the notes left in its preview, and prove each fix.",
        body: include_str!("documents.md"),
    },
    Skill {
        name: "assertions",
        description: "What each assertion of a nodepact pair means, and when it holds.",
        body: include_str!("../../../docs/assertions.md"),
    },
];

/// Returns the skill named `name`, ignoring case and surrounding whitespace.
pub fn find_skill(name: &str) -> Result<&'static Skill> {
    let name = name.trim().to_lowercase();
    SKILLS.iter().find(|skill| skill.name == name).ok_or_else(|| {
        let names: Vec<&str> = SKILLS.iter().map(|skill| skill.name).collect();
        Error::new(Code::Usage, format!("there is no skill `{name}`"), format!("Specify one of: {}.", names.join(", ")))
    })
}

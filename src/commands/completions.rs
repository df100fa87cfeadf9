//! `completions`: the declaration only. The CLI frontend generates the scripts itself.

use super::command::reject_cli_only_command;
use super::{Command, Param};

pub(super) const COMPLETIONS: Command = Command {
    name: "completions",
    tool: None,
    summary: "Print a shell's completion script",
    details: "For example, add `source <(nodepact completions bash)` to ~/.bashrc.",
    params: &[Param::new_text("shell", "SHELL", "`bash`, `zsh`, `fish` or `powershell`.")
        .into_positional()
        .into_required()],
    uses_browser: false,
    handler: reject_cli_only_command,
};

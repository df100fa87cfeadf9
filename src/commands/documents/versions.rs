//! `versions list`, `versions create`, `versions checkout`, `versions move` and `versions diff`.

use super::params::{FORK, VERSION, VERSION_HELP};
use crate::commands::args::{OFFSET, Param, ParamKind};
use crate::commands::command::{Command, Profile, declare_tool};
use crate::commands::invocation::{CommandResult, Invocation};
use crate::error::{Code, Error};
use crate::output::documents::diff::{VersionDiffOutput, measure_change};
use crate::output::documents::versions::{CheckoutOutput, MoveOutput, VersionListOutput, measure_abridged_row};
use crate::output::documents::write::ChangeOutput;
use crate::output::pagination::MAX_PAGE_BYTES;
use crate::service::documents::diff::{self, DiffOptions};
use crate::service::documents::versions::{self, VersionListOptions};
use crate::service::documents::write::{self, ChangeOptions};

pub const VERSIONS_LIST: Command = Command {
    name: "versions list",
    tool: declare_tool("get_version_history", Profile::Version, true),
    summary: "Show a document's versions as a tree",
    details: "Each version is listed with its parent, its patches and the notes that they address.",
    params: &[VERSION.into_positional(), OFFSET],
    uses_browser: false,
    handler: list_versions,
};

pub const VERSIONS_CREATE: Command = Command {
    name: "versions create",
    tool: declare_tool("create_version", Profile::Version, false),
    summary: "Create a version from a complete new text",
    details: "It must pass the gate. For anything less than a rewrite, use patches.",
    params: &[
        Param::new_text("parent_id", "VERSION", VERSION_HELP).into_required(),
        Param::new_text("html_content", "HTML", "The complete document. In a shell, also `@FILE` or `-`.")
            .into_required()
            .with_file_input(),
        FORK,
    ],
    uses_browser: false,
    handler: create_version,
};

pub const VERSIONS_CHECKOUT: Command = Command {
    name: "versions checkout",
    tool: declare_tool("checkout_version", Profile::Version, false),
    summary: "Write a version into its file",
    details: "The file's previous content stays in the version tree, including external edits.",
    params: &[VERSION.into_positional()],
    uses_browser: false,
    handler: check_out_version,
};

pub const VERSIONS_MOVE: Command = Command {
    name: "versions move",
    tool: None,
    summary: "Move a document's history and notes to its new path",
    details: "If the file is still at the old path, it is renamed too.",
    params: &[
        Param::new_text("old_path", "OLD", "The document's previous path.").into_positional().into_required(),
        Param::new_text("new_path", "NEW", "Its new path.").into_positional().into_required(),
    ],
    uses_browser: false,
    handler: move_versions,
};

pub const VERSIONS_DIFF: Command = Command {
    name: "versions diff",
    tool: declare_tool("compare_versions", Profile::Version, true),
    summary: "Compare two versions: the elements that differ, and a unified diff",
    details: "For a tool call, the diff is paginated and long lines are truncated.",
    params: &[
        Param::new_text("version_a", "A", VERSION_HELP).into_positional().into_required(),
        Param::new_text("version_b", "B", "The version to compare it with.").into_positional().into_required(),
        Param::new(
            ParamKind::Count,
            "change_offset",
            "N",
            "The offset in `changes` to continue from, as returned in `next_change_offset`.",
        ),
        OFFSET,
    ],
    uses_browser: false,
    handler: diff_versions,
};

fn list_versions(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let is_abridged = !service.frontend().is_user();
    let options = VersionListOptions {
        version_name: args.get_required_text("version_id"),
        offset: args.get_offset(),
        max_bytes: is_abridged.then_some(MAX_PAGE_BYTES),
        measure_row: measure_abridged_row,
    };
    Ok(Box::new(VersionListOutput { list: versions::list_versions(service, &options)?, is_abridged }))
}

fn create_version(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let text = args.get_required_text("html_content");
    if !text.contains('<') {
        let hint = "Pass the complete document. On the command line, `@FILE` reads the value from a file. Nothing was changed.";
        return Err(Error::new(Code::Usage, "`html_content` contains no markup", hint));
    }
    let options = ChangeOptions {
        parent_name: args.get_required_text("parent_id"),
        allows_fork: args.is_enabled("fork"),
        is_dry_run: false,
    };
    Ok(Box::new(ChangeOutput(write::rewrite_document(service, text, &options)?)))
}

fn check_out_version(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    Ok(Box::new(CheckoutOutput(versions::check_out_version(service, args.get_required_text("version_id"))?)))
}

fn move_versions(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let [old_path, new_path] = ["old_path", "new_path"].map(|name| args.get_required_text(name));
    Ok(Box::new(MoveOutput(versions::move_versions(service, old_path, new_path)?)))
}

fn diff_versions(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let options = DiffOptions {
        version_names: ["version_a", "version_b"].map(|name| args.get_required_text(name)),
        line_offset: args.get_offset(),
        change_offset: args.get_usize("change_offset"),
        // The lines and the changed elements each get half of the page.
        max_bytes: (!service.frontend().is_user()).then_some(MAX_PAGE_BYTES / 2),
        measure_change,
    };
    Ok(Box::new(VersionDiffOutput(diff::diff_versions(service, &options)?)))
}

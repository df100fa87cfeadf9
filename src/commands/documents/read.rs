//! `outline`, `region` and `snapshot`.

use super::params::VERSION;
use crate::commands::args::{OFFSET, Param, ParamKind};
use crate::commands::command::{Command, Profile, declare_tool};
use crate::commands::invocation::{CommandResult, Invocation};
use crate::output::documents::read::{OutlineOutput, RegionOutput, SourceOutput, measure_outline_row};
use crate::output::pagination::MAX_PAGE_BYTES;
use crate::service::documents::read::{self, OutlineOptions, RegionOptions, SourceOptions};

const DEFAULT_OUTLINE_LIMIT: usize = 200;
/// Less than `MAX_PAGE_BYTES`, because the source is sent twice, as text and as JSON.
const MAX_SOURCE_PAGE_BYTES: usize = MAX_PAGE_BYTES * 3 / 4;

const SELECTOR: Param = Param::new_text("selector", "SEL", "A CSS selector for one element.").into_positional();

pub const OUTLINE: Command = Command {
    name: "outline",
    tool: declare_tool("get_document_outline", Profile::Core, true),
    summary: "List an HTML or SVG file's elements, with selectors, lines and the start of each text",
    details: "Long lists are paginated.",
    params: &[
        VERSION.into_positional(),
        Param::new_text("root", "SEL", "Only this element and its descendants."),
        Param::new(ParamKind::Count, "depth", "N", "At most this many levels below the root."),
        Param::new(ParamKind::Count, "limit", "N", "Elements per page. By default 200."),
        OFFSET,
    ],
    uses_browser: false,
    handler: read_outline,
};

pub const REGION: Command = Command {
    name: "region",
    tool: declare_tool("get_region", Profile::Core, true),
    summary: "Read one element of a document: its source, lines, parent and neighbors",
    details: "A long source is truncated.",
    params: &[VERSION.into_positional(), SELECTOR.into_required()],
    uses_browser: false,
    handler: read_region,
};

pub const SNAPSHOT: Command = Command {
    name: "snapshot",
    tool: declare_tool("get_dom_snapshot", Profile::Core, true),
    summary: "Read the exact source of a document, or of one element",
    details: "For a tool call, the source is paginated.",
    params: &[VERSION.into_positional(), SELECTOR, OFFSET],
    uses_browser: false,
    handler: read_source,
};

fn read_outline(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let limit = args.get_usize("limit");
    let options = OutlineOptions {
        version_name: args.get_required_text("version_id"),
        root_selector: args.get_nonblank_text("root"),
        max_depth: args.get_usize("depth"),
        offset: args.get_offset(),
        max_count: limit.unwrap_or(DEFAULT_OUTLINE_LIMIT),
        max_bytes: if limit.is_some() && service.frontend().is_user() { usize::MAX } else { MAX_PAGE_BYTES },
        measure_row: measure_outline_row,
    };
    Ok(Box::new(OutlineOutput(read::read_outline(service, &options)?)))
}

fn read_region(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let options = RegionOptions {
        version_name: args.get_required_text("version_id"),
        selector: args.get_required_text("selector"),
    };
    Ok(Box::new(RegionOutput(read::read_region(service, &options)?)))
}

fn read_source(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let options = SourceOptions {
        version_name: args.get_required_text("version_id"),
        selector: args.get_nonblank_text("selector"),
        offset: args.get_offset(),
        max_bytes: if service.frontend().is_user() { usize::MAX } else { MAX_SOURCE_PAGE_BYTES },
    };
    Ok(Box::new(SourceOutput(read::read_source(service, &options)?)))
}

//! `preview` and `preview close`: show a document in the user's own browser, with the overlay and a side panel.

use super::command::declare_tool;
use super::{ApiClientKind, ApiOptions, Command, CommandResult, Invocation, Param, ParamKind, Profile};
use crate::output::annotate::build_change_report;
use crate::output::preview::{PreviewCloseOutput, PreviewOutput};
use crate::service::preview::{self, PreviewOptions};

/// The tools that the side panel calls. An agent may know the panel's URL, so only the necessary `author` tools are
/// included.
const PANEL_TOOLS: [&str; 7] = [
    "get_annotations",
    "resolve_annotation",
    "dismiss_annotation",
    "check",
    "get_version_history",
    "compare_versions",
    "checkout_version",
];

pub(super) const PREVIEW: Command = Command {
    name: "preview",
    tool: declare_tool("preview_html", Profile::Core, false),
    summary: "Serve a live preview of an HTML file, in which the user can leave notes",
    details: "Give the user its `url`; `watch` then returns each note. The command runs until Ctrl-C or `preview close`. \
            The tool returns immediately.",
    params: &[
        Param::new_text("file_path", "FILE", "The document.").into_positional().into_required(),
        Param::new(ParamKind::Count, "port", "N", "The port to listen on. By default, any free port."),
        Param::new(ParamKind::Toggle, "watch", "BOOL", "Whether to reload when a file changes. By default, true."),
    ],
    uses_browser: true,
    handler: open_preview,
};

pub(super) const CLOSE: Command = Command {
    name: "preview close",
    tool: declare_tool("close_preview", Profile::Core, false),
    summary: "Stop a preview, regardless of which process serves it",
    details: "Its notes and versions are preserved.",
    params: &[Param::new_text("session_id", "ID", "The id that `preview` returned, or the document's path.")
        .into_positional()
        .into_required()],
    uses_browser: false,
    handler: close_preview,
};

fn open_preview(invocation: &Invocation) -> CommandResult {
    let Invocation { service, args, dispatcher } = invocation;
    let options = PreviewOptions {
        document: args.get_required_text("file_path"),
        port: args.get_port("port")?,
        should_watch: args.get_bool("watch"),
        build_report: build_change_report,
    };
    let create_api_handler = |token| {
        let api_options = ApiOptions { tool_names: PANEL_TOOLS.into(), token, client_kind: ApiClientKind::Panel };
        dispatcher.create_api_handler(service, api_options)
    };
    Ok(Box::new(PreviewOutput::from(preview::open_preview(service, &options, create_api_handler)?)))
}

fn close_preview(invocation: &Invocation) -> CommandResult {
    let name = invocation.args.get_required_text("session_id");
    Ok(Box::new(PreviewCloseOutput(preview::close_previews(&invocation.service, name)?)))
}

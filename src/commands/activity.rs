//! `activity`: the log of every call, every verdict and every change to a pair.

use super::args::{Param, ParamKind};
use super::command::{Command, Profile, declare_tool};
use super::invocation::{CommandResult, Invocation};
use crate::output::activity::ActivityOutput;
use crate::output::pagination::MAX_PAGE_BYTES;
use crate::service::activity::{self, ActivityOptions, ActivityStream};

/// The command line streams a result that is larger than this.
const MAX_BUFFERED_BYTES: usize = 256 << 10;

pub(super) const ACTIVITY: Command = Command {
    name: "activity",
    tool: declare_tool("get_activity", Profile::Core, true),
    summary: "Read the log of every call, verdict and change to a pair",
    details: "While `more` is true, pass the result's `seq` as `after` to continue.",
    params: &[
        Param::new(
            ParamKind::Count,
            "after",
            "SEQ",
            "Start after this sequence number; 0 returns the entire log. By default, the last 50 events.",
        ),
        Param::new(ParamKind::Count, "limit", "N", "At most this many events."),
        Param::new_text("node", "NODE", "Only the history of the pair with this id or selector."),
    ],
    uses_browser: false,
    handler: read_activity,
};

fn read_activity(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let is_user = service.frontend().is_user();
    let options = ActivityOptions {
        after_seq: args.get_integer("after"),
        max_count: args.get_integer("limit"),
        max_bytes: if is_user { MAX_BUFFERED_BYTES } else { MAX_PAGE_BYTES },
        node: args.get_nonblank_text("node"),
    };
    let page = activity::read_activity(service, &options)?;
    let should_stream = is_user && page.has_more && options.max_count != Some(page.lines.len() as u64);
    let stream = should_stream.then(|| ActivityStream::open(service, &options)).transpose()?;
    Ok(Box::new(ActivityOutput { page, stream: stream.into() }))
}

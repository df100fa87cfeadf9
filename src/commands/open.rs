//! `open`: starts a browser.

use super::{Command, CommandResult, Invocation, Param};
use crate::output::open::OpenOutput;
use crate::service::open::{self, OpenOptions};

pub(super) const OPEN: Command = Command {
    name: "open",
    tool: None,
    summary: "Start the installed browser with a dedicated profile",
    details: "Nothing is downloaded. `NODEPACT_BROWSER` selects another executable, and `--port 0` uses any free port. \
            If a browser is already listening on the port, the page opens in that browser.",
    params: &[
        Param::new_text("page", "URL", "The page to open. By default, the project's URL.").into_positional(),
        Param::new_switch("headless", "Run the browser without a window."),
    ],
    uses_browser: true,
    handler: open_browser,
};

fn open_browser(invocation: &Invocation) -> CommandResult {
    let args = &invocation.args;
    let options = OpenOptions { page: args.get_nonblank_text("page"), is_headless: args.is_enabled("headless") };
    Ok(Box::new(OpenOutput(open::open_browser(&invocation.service, &options)?)))
}

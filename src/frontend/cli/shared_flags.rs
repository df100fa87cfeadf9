//! The flags that are not parameters of a command: they select the project, the browser and the output format.

use crate::commands::{Command, Param};

pub const COMMON_FLAGS: [Param; 3] = [
    Param::new_switch("json", "Print exactly one JSON value, also on failure."),
    Param::new_text(
        "config",
        "FILE",
        "The project's `nodepact.yaml`. Its directory is the project root. If FILE is a directory, it is used as the root.",
    ),
    Param::new_text("store", "DIR", "The store, instead of `.nodepact` in the project root."),
];

pub const BROWSER_FLAGS: [Param; 2] = [
    Param::new_text("port", "N", "The browser's debugging port."),
    Param::new_text("url", "PREFIX", "Use the tab whose URL starts with this prefix."),
];

/// Returns the flags that `commands` accept in addition to their own. If a command has its own `--port`, the browser's
/// port flag is `--cdp-port`.
pub fn get_shared_flags(commands: &[&Command]) -> Vec<Param> {
    let uses_browser = commands.is_empty() || commands.iter().any(|command| command.uses_browser);
    let has_port_param = commands.iter().flat_map(|command| command.params).any(|param| param.name == "port");
    let [port, url] = BROWSER_FLAGS;
    let port = if has_port_param { Param { name: "cdp_port", ..port } } else { port };
    [port, url].into_iter().filter(|_| uses_browser).chain(COMMON_FLAGS).collect()
}

//! Orders tabs by when the user last used them.

use std::sync::Arc;
use std::time::Duration;

use super::connection::Connection;
use super::discovery::{Target, fetch_json};
use super::session::CdpSession;
use crate::json::{Value, json};
use crate::sort::StableSort;

/// The timeout for a tab's response. A discarded tab, or one with an open dialog, never responds.
const TAB_RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);

/// Evaluates to 2 for a focused page, 1 for a visible one and 0 for a hidden one, and to the Unix time in milliseconds
/// of its last change of visibility. A page that was loaded hidden has only its initial entry, and gets the time 0.
const USAGE_EXPRESSION: &str = "((entries) => [
    document.hidden ? 0 : 1 + document.hasFocus(),
    document.hidden && entries.length < 2 ? 0 : performance.timeOrigin + entries.at(-1).startTime,
])(performance.getEntriesByType('visibility-state'))";

/// Moves the most recently used of `tabs` to the front.
pub fn sort_tabs_by_recency(connection: &Arc<Connection>, tabs: &mut [Target]) {
    if let Some(Ok(Value::Array(recent))) = connection.address.map(|address| fetch_json(address, "/json/list")) {
        return tabs.sort_stable_by_key(|tab| recent.iter().position(|other| other["id"] == tab.id.as_str()));
    }
    // With the switch at chrome://inspect there is no `/json/list`, and `Target.getTargets` has no meaningful order.
    // The pages are asked instead: only those that can be the selected tab of a window, if there are any.
    let selected_urls = list_selected_tab_urls(connection);
    tabs.sort_stable_by_key(|tab| !selected_urls.contains(&tab.url));
    let selected_count = tabs.iter().filter(|tab| selected_urls.contains(&tab.url)).count();
    match selected_count {
        0 => sort_by_page_visibility(connection, tabs),
        1 => {}
        _ => sort_by_page_visibility(connection, &mut tabs[..selected_count]),
    }
}

/// Returns the URL of each window's selected tab. Empty for a browser that does not report `embedderData`.
fn list_selected_tab_urls(connection: &Connection) -> Vec<String> {
    let reply = connection.send_command(None, "Target.getTargets", json!({"filter": [{"type": "tab"}]}));
    let reply = reply.wait_for_response(TAB_RESPONSE_TIMEOUT).unwrap_or_default();
    let infos = reply["targetInfos"].as_array().into_iter().flatten();
    let selected_infos = infos.filter(|info| info["embedderData"]["tabActive"] == true);
    selected_infos.filter_map(|info| Some(info["url"].as_str()?.to_owned())).collect()
}

/// Sorts by `USAGE_EXPRESSION`, descending. A tab that does not respond comes last.
fn sort_by_page_visibility(connection: &Arc<Connection>, tabs: &mut [Target]) {
    let request_usage = |tab: &Target| {
        let session = CdpSession::attach_to_target(connection, &tab.id, TAB_RESPONSE_TIMEOUT).ok()?;
        let params = json!({"expression": USAGE_EXPRESSION, "returnByValue": true, "silent": true});
        Some((tab.id.clone(), session.send_command("Runtime.evaluate", params), session))
    };
    let requests: Vec<_> = tabs.iter().filter_map(request_usage).collect();
    let mut usage_by_id = std::collections::HashMap::new();
    for (id, reply, session) in requests {
        let response = reply.wait_for_response(TAB_RESPONSE_TIMEOUT).unwrap_or_default();
        let get_number = |index: usize| response["result"]["value"][index].as_f64().map(|number| number as u64);
        usage_by_id.insert(id, get_number(0).zip(get_number(1)));
        session.detach_from_target();
    }
    tabs.sort_stable_by_key(|tab| std::cmp::Reverse(usage_by_id.get(&tab.id).copied().flatten()));
}

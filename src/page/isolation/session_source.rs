//! Finds the user's session on an origin, and opens a tab that shares it.

use std::time::{Duration, Instant};

use crate::cdp::{self, CdpSession, Target, make_protocol_error};
use crate::debug_log::{DiscardError, start_phase};
use crate::error::{Code, Error, Result};
use crate::json::{Json, Value, json};
use crate::page::browser::Browser;
use crate::page::probe::bundle::WORLD_NAME;
use crate::page::tab::{Attachment, Tab};
use crate::sort::StableSort;
use crate::url::route::Route;

/// The timeout for a tab's `sessionStorage`. A frozen tab, or one with an open dialog, never responds.
const SESSION_READ_TIMEOUT: Duration = Duration::from_millis(1500);
/// The maximum number of tabs that are asked for their `sessionStorage`.
const MAX_SOURCE_TABS: usize = 4;
const TAB_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The user's session on one origin. It is never stored.
#[derive(Clone, Default)]
pub struct SessionSource {
    /// The tab whose browser context has the session's cookies and `localStorage`.
    tab: Option<Target>,
    pub(super) session_entries: Vec<(String, String)>,
}

impl Browser {
    /// Returns the session of the tab `preferred_tab_id` if it is on the origin of `url`, or else of the most recently
    /// used tab there. If that tab has no `sessionStorage` or does not respond, another in its context supplies it.
    pub fn find_session_source(&self, url: &str, preferred_tab_id: &str) -> SessionSource {
        let _phase = start_phase("find session");
        let mut tabs = cdp::list_tabs(&self.connection).discard_error("list tabs").unwrap_or_default();
        tabs.retain(|tab| {
            Route::from_url(&tab.url).origin() == Route::from_url(url).origin() && !Attachment::is_owned_tab(&tab.id)
        });
        if tabs.len() > 1 && tabs.iter().all(|tab| tab.id != preferred_tab_id) {
            cdp::sort_tabs_by_recency(&self.connection, &mut tabs);
        }
        tabs.sort_stable_by_key(|tab| tab.id != preferred_tab_id);
        let Some(tab) = tabs.first().cloned() else { return SessionSource::default() };
        tabs.retain(|other| other.browser_context_id == tab.browser_context_id);
        let read_entries = |tab: &Target| {
            let entries = self.read_session_entries(&tab.id, SESSION_READ_TIMEOUT);
            entries.discard_error("read sessionStorage").filter(|entries| !entries.is_empty())
        };
        let session_entries = tabs.iter().take(MAX_SOURCE_TABS).find_map(read_entries).unwrap_or_default();
        SessionSource { tab: Some(tab), session_entries }
    }

    /// Returns `source` with the `sessionStorage` of `tab`, in which a login has run.
    pub fn adopt_session_storage(&self, source: &SessionSource, tab: &Tab) -> Result<SessionSource> {
        Ok(SessionSource {
            tab: source.tab.clone(),
            session_entries: self.read_session_entries(&tab.id, self.timeout)?,
        })
    }

    fn read_session_entries(&self, tab_id: &str, timeout: Duration) -> Result<Vec<(String, String)>> {
        let entries =
            self.with_isolated_world(tab_id, timeout, |_, evaluate| evaluate("Object.entries(sessionStorage)", false))?;
        Ok(Vec::from_json(&entries).unwrap_or_default())
    }

    /// Opens a blank background tab in the browser context of `source`, and returns its id.
    pub(in crate::page) fn create_session_tab(&self, source: &SessionSource) -> Result<String> {
        // An empty URL adds no history entry, and a script may close only a tab that has a single one.
        let mut params = json!({"url": "", "background": true});
        if let Some(context_id) = source.tab.as_ref().and_then(|tab| tab.browser_context_id.as_deref()) {
            params["browserContextId"] = context_id.into();
        }
        let reply = self.connection.send_command(None, "Target.createTarget", params).wait_for_response(self.timeout);
        match (reply, &source.tab) {
            (Err(error), Some(opener)) if error.code == Code::BrowserError => self.open_tab_from(opener),
            (reply, _) => {
                reply?["targetId"].as_str().map(str::to_owned).ok_or_else(|| make_protocol_error("Target.createTarget"))
            }
        }
    }

    /// DevTools cannot create a tab in an incognito window or a second profile, but a page there can. `window.open`
    /// leaves the new tab in the background only during the release of the middle mouse button.
    fn open_tab_from(&self, opener: &Target) -> Result<String> {
        let known_tabs = cdp::list_tabs(&self.connection)?;
        let listener = "event => { if (event.button != 1) return; event.stopImmediatePropagation(); \
            open('about:blank', '_blank', 'noopener') }";
        let options = "{capture: true, once: true, signal: AbortSignal.timeout(5000)}";
        self.with_isolated_world(&opener.id, self.timeout, |session, evaluate| {
            evaluate(&format!("addEventListener('mouseup', {listener}, {options})"), true)?;
            // Outside the viewport, the event's target is the root element and never a frame.
            let event = json!({"type": "mouseReleased", "button": "middle", "x": -1, "y": -1});
            session.call_command("Input.dispatchMouseEvent", event)
        })?;
        let is_new = |tab: &Target| {
            tab.browser_context_id == opener.browser_context_id && known_tabs.iter().all(|known| known.id != tab.id)
        };
        let started = Instant::now();
        while started.elapsed() < self.timeout {
            match cdp::list_tabs(&self.connection)?.into_iter().find(|tab| is_new(tab) && tab.url == "about:blank") {
                Some(tab) => return Ok(tab.id),
                None => std::thread::sleep(TAB_POLL_INTERVAL),
            }
        }
        Err(Error::new(
            Code::BrowserError,
            "no background tab could be opened in the incognito window or profile that has the page",
            "Reload the page's tab, or open the page in the browser's first profile.",
        ))
    }

    /// Calls `action` with a session on the tab, and a function that evaluates an expression in its isolated world,
    /// optionally as a user gesture.
    fn with_isolated_world(
        &self,
        tab_id: &str,
        timeout: Duration,
        action: impl FnOnce(&CdpSession, &dyn Fn(&str, bool) -> Result<Value>) -> Result<Value>,
    ) -> Result<Value> {
        let mut session = CdpSession::attach_to_target(&self.connection, tab_id, self.timeout)?;
        session.timeout = timeout;
        let params = json!({"frameId": tab_id, "worldName": *WORLD_NAME, "contentSecurityPolicy": ""});
        let result = session.call_command("Page.createIsolatedWorld", params).and_then(|world| {
            action(&session, &|expression, is_user_gesture| {
                let params = json!({
                    "expression": expression,
                    "contextId": world["executionContextId"],
                    "returnByValue": true,
                    "userGesture": is_user_gesture,
                });
                Ok(session.call_command("Runtime.evaluate", params)?["result"]["value"].take())
            })
        });
        session.detach_from_target();
        result
    }
}

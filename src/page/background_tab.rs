//! Opens the background tab in which a scenario is replayed.

use super::browser::Browser;
use super::emulation;
use super::isolation::{Isolation, SessionSource};
use super::probe::bundle::WORLD_NAME;
use super::requests::RequestTracker;
use super::responses::{DataResponse, FileRule};
use super::screen::Screen;
use super::session::wait_for_width;
use super::tab::{Attachment, LOAD_TIMEOUT_MULTIPLIER, Tab, make_load_error};
use crate::cdp::CdpSession;
use crate::debug_log::start_phase;
use crate::error::Result;
use crate::json::json;
use crate::scenario::{StorageRecord, Viewport};

/// Closes the blank tab if this process dies while the server has yet to respond: the next document would have no
/// script to do that. The end of the session hides the tab. So does a navigation, after which no message is delivered.
const CLOSE_WHEN_HIDDEN_SCRIPT: &str = "onmessage = () => close(); \
    document.onvisibilitychange = () => document.hidden && postMessage(0, '*')";

#[derive(Clone, Copy)]
pub struct BackgroundTabOptions<'a> {
    pub url: &'a str,
    pub viewport: Viewport,
    pub user_agent: Option<&'a str>,
    pub session_source: &'a SessionSource,
    /// The preferences that the page must see.
    pub storage: &'a StorageRecord,
    pub file_rule: &'a FileRule,
    /// If there are any, they answer the page's requests, and the tab writes nothing even while it loads.
    pub mock_responses: &'a [DataResponse],
}

impl Browser {
    /// Loads `options.url` in a new tab, which closes itself if this process dies. Drop the `Isolation` first.
    pub fn open_background_tab(&self, options: &BackgroundTabOptions) -> Result<(Tab, Isolation)> {
        let _phase = start_phase("open background tab");
        let BackgroundTabOptions { url, viewport, user_agent, session_source, storage, file_rule, mock_responses } =
            *options;
        let id = self.create_session_tab(session_source)?;
        let session = CdpSession::attach_to_target(&self.connection, &id, self.timeout)?;
        let attachment = Attachment::from_owned_session(session.clone(), &id);
        let load_timeout = self.timeout * LOAD_TIMEOUT_MULTIPLIER;
        let requests = RequestTracker::start_tracking(&session, file_rule.clone());
        // The probe's lease replaces this timer once the page has loaded.
        let source =
            format!("if (window === top) closeTimer = setTimeout(() => close(), {})", load_timeout.as_millis());
        session.send_command("Page.enable", json!({}));
        session.send_command(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({"source": source, "worldName": *WORLD_NAME, "runImmediately": true}),
        );
        emulation::force_rendering(&session)?;
        session.send_command("Runtime.evaluate", json!({"expression": CLOSE_WHEN_HIDDEN_SCRIPT}));
        emulation::emulate_device(&session, viewport, user_agent)?;
        let isolation = Isolation::install(&session, url, session_source, storage, mock_responses)?;
        let navigation = session.send_command("Page.navigate", json!({"url": url})).wait_for_response(load_timeout)?;
        if let Some(reason) = navigation["errorText"].as_str() {
            return Err(make_load_error(url, reason));
        }
        let mut tab = Tab::from_background_tab(attachment, id, requests)?;
        if !viewport.is_mobile && !tab.viewport().is_same_screen(viewport) {
            // The user has zoomed the site, which is known only once the tab is on it.
            emulation::emulate_screen(&session, viewport, Screen::from_session(&session)?.zoom)?;
            tab.view = wait_for_width(&tab.world, viewport.width)?;
        }
        Ok((tab, isolation))
    }
}

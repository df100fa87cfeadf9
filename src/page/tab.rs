//! A tab that this process is attached to: one of the user's, or one that it opened in the background.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::emulation;
use super::probe::messages::{FrameState, Probe, SourceLink};
use super::probe::{Heartbeat, IsolatedWorld, calls, make_page_changed_error};
use super::requests::RequestTracker;
use super::responses::DataResponse;
use super::screen::Screen;
use crate::cdp::{self, CdpSession, Target};
use crate::debug_log::{DiscardError, log_debug, start_phase};
use crate::error::{Code, Error, Result};
use crate::json::{Format, json};
use crate::scenario::Viewport;
use crate::snapshot::data_codes::DataCodes;
use crate::snapshot::provenance::PageData;
use crate::util::lock_ignoring_poison;

/// The timeout for a server's first response, as a multiple of the page timeout. A development server may be compiling.
pub(super) const LOAD_TIMEOUT_MULTIPLIER: u32 = 3;
/// A newly loaded page counts as rendered once its DOM has not changed for `DOM_IDLE_TIME`, or after `RENDER_TIMEOUT`.
pub(super) const DOM_IDLE_TIME: Duration = Duration::from_millis(120);
/// Long enough for a scripted animation to make one change.
const FRAME_DURATION: Duration = Duration::from_millis(18);
const RENDER_TIMEOUT: Duration = Duration::from_millis(1500);

/// The ids of the tabs that this process has open, which another thread must not take for the user's.
static OWNED_TAB_IDS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Tab {
    pub id: String,
    pub(super) world: IsolatedWorld,
    pub(super) view: FrameState,
    attachment: Attachment,
    /// Whether another client was already attached to the tab.
    is_shared: bool,
    /// Only for a tab that this process opened.
    pub(super) requests: Option<RequestTracker>,
    load_start_time: Instant,
}

/// When dropped, detaches the session, or closes the tab if this process opened it.
pub(super) struct Attachment {
    pub session: CdpSession,
    owned_tab_id: Option<String>,
    /// Prevents a tab that this process opened from closing itself.
    heartbeat: Option<Heartbeat>,
}

impl Tab {
    pub(super) fn from_user_tab(attachment: Attachment, target: &Target) -> Result<Tab> {
        let (world, view) = IsolatedWorld::enter_frame(&attachment.session, &target.id)?;
        if view.url == "about:blank" && target.url != view.url {
            // The tab has its URL but not yet its document. This call returns when the document arrives.
            world.call_probe(calls::sleep_for(attachment.session.timeout / 2))?;
            return Err(make_page_changed_error());
        }
        if view.has_scripts
            && view.age_ms < RENDER_TIMEOUT.as_millis() as f64
            && world.call_probe(calls::wait_for_mutation(FRAME_DURATION))?
        {
            wait_for_dom_idle(&world, RENDER_TIMEOUT.saturating_sub(Duration::from_millis(view.age_ms as u64)))?;
        }
        log_debug!(Phase, "using the open tab at {}", view.url);
        let load_start_time =
            Instant::now().checked_sub(Duration::from_millis(view.age_ms as u64)).unwrap_or_else(Instant::now);
        Ok(Tab {
            id: target.id.clone(),
            world,
            view,
            attachment,
            is_shared: target.is_attached,
            requests: None,
            load_start_time,
        })
    }

    /// Waits for the document that the background tab of `attachment` is loading.
    pub(super) fn from_background_tab(mut attachment: Attachment, id: String, requests: RequestTracker) -> Result<Tab> {
        let (world, view) = attachment.wait_for_document(&id)?;
        log_debug!(Phase, "using a new background tab at {}", view.url);
        Ok(Tab {
            id,
            world,
            view,
            attachment,
            is_shared: false,
            requests: Some(requests),
            load_start_time: Instant::now(),
        })
    }

    pub fn url(&self) -> &str {
        &self.view.url
    }

    pub fn is_owned(&self) -> bool {
        self.attachment.owned_tab_id.is_some()
    }

    pub fn viewport(&self) -> Viewport {
        let FrameState { width, height, device_pixel_ratio, is_dark, mobile_screen_size, has_touch, .. } = self.view;
        let (width, height) = mobile_screen_size.unwrap_or((width, height));
        let device_pixel_ratio = (device_pixel_ratio * 1e4).round() / 1e4;
        Viewport { width, height, device_pixel_ratio, is_dark, is_mobile: mobile_screen_size.is_some(), has_touch }
    }

    /// Returns the user agent if the tab emulates a device. A desktop pair follows the browser through its updates.
    pub fn get_emulated_user_agent(&self) -> Option<String> {
        (self.view.has_touch || self.view.mobile_screen_size.is_some()).then(|| self.view.user_agent.clone())
    }

    /// Whether a screenshot shows only part of the viewport.
    pub fn is_zoomed(&self) -> bool {
        self.view.is_zoomed
    }

    pub fn open_dialog_count(&self) -> u32 {
        self.view.open_dialog_count
    }

    /// Returns the time at which the document began to load, or for a background tab at which it had loaded.
    pub fn load_start_time(&self) -> Instant {
        self.load_start_time
    }

    /// Returns the current time, as the `start_time` that excludes the requests which are already pending.
    pub(super) fn mark_request_time(&self) -> Instant {
        self.has_pending_request(self.load_start_time);
        Instant::now()
    }

    /// Returns the data that the page has fetched. That is known only for a background tab.
    pub fn get_page_data(&self) -> Option<&PageData> {
        self.requests.as_ref().map(|requests| &requests.get_fetched_content().data)
    }

    /// Returns the page's data responses with the values of `codes`, or `None` if they already have them.
    pub fn restore_data_codes(&self, codes: &DataCodes) -> Option<Vec<DataResponse>> {
        self.requests.as_ref().filter(|_| !codes.is_empty())?.get_fetched_content().restore_data_codes(codes)
    }

    /// Whether a request that began after `start_time` is pending. That is known only for a background tab.
    pub(super) fn has_pending_request(&self, start_time: Instant) -> bool {
        self.requests.as_ref().is_some_and(|requests| requests.has_pending_request(start_time))
    }

    /// Returns `timeout`, or the timeout for a slow server while a request since `start_time` is pending.
    pub(super) fn get_content_timeout(&self, timeout: Duration, start_time: Instant) -> Duration {
        let load_timeout = self.world.session.timeout * LOAD_TIMEOUT_MULTIPLIER;
        if self.has_pending_request(start_time) { timeout.max(load_timeout) } else { timeout }
    }

    /// Makes the whole layout viewport of an emulated phone visible.
    pub(super) fn fit_page_to_device(&self) -> Result<()> {
        match self.view.mobile_screen_size {
            Some(_) if self.is_owned() => emulation::zoom_out_fully(&self.world.session),
            _ => Ok(()),
        }
    }

    /// Reads the URL and viewport again, which steps can change.
    pub fn refresh_view(&mut self) -> Result<()> {
        self.attachment.clear_owned_history();
        self.fit_page_to_device()?;
        self.view = self.world.call_probe(calls::get_view_state())?;
        Ok(())
    }

    /// Locates an element through the script from [`build_bridge_script`](super::build_bridge_script), and scrolls it
    /// into view.
    pub fn locate_element(&self, source_link: &SourceLink) -> Result<Option<SourceLink>> {
        let expression = format!("window[Symbol.for('nodepact.locate')]?.({})", Probe::encode(source_link));
        let reply = self
            .world
            .session
            .call_command("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))?;
        Ok(Probe::decode(&reply["result"]["value"]).ok())
    }

    /// Enters the isolated world of the tab's current document.
    pub fn reenter_document(&mut self) -> Result<()> {
        (self.world, self.view) = IsolatedWorld::enter_frame(&self.attachment.session, &self.id)?;
        Ok(())
    }

    /// Reloads the page unless it warns about unsaved input. Returns whether it was reloaded.
    pub fn reload_page(&mut self) -> Result<bool> {
        if self.world.call_probe(calls::has_unload_warning())? {
            return Ok(false);
        }
        let _phase = start_phase("reload page");
        let timeout = self.world.session.timeout * LOAD_TIMEOUT_MULTIPLIER;
        // This call is interrupted when the new document arrives.
        let pause_call = self.world.start_call(calls::sleep_for(timeout)).extend_timeout(timeout);
        self.world.session.call_command("Page.reload", json!({"ignoreCache": true}))?;
        if pause_call.wait_for_result().is_ok() {
            let hint = "Check that the server responds, and that the tab has no open dialog to confirm leaving the page. \
                 If the server is only slow, raise `limits.page_timeout_ms` in nodepact.yaml.";
            return Err(Error::new(Code::PageUnresponsive, "the page did not reload", hint));
        }
        self.wait_for_new_document().map(|()| true)
    }

    /// Enters the document that is replacing the current one.
    pub fn wait_for_new_document(&mut self) -> Result<()> {
        (self.world, self.view) = self.attachment.wait_for_document(&self.id)?;
        self.load_start_time = Instant::now();
        Ok(())
    }

    /// Returns whether the tab has `viewport` or can emulate it temporarily.
    pub(super) fn can_use_viewport(&self, viewport: Viewport) -> Result<bool> {
        let is_same_screen = self.viewport().is_same_screen(viewport);
        if self.view.is_zoomed || !self.viewport().is_same_device_type(viewport) || viewport.is_mobile {
            return Ok(is_same_screen && !self.view.is_zoomed && self.viewport().is_same_device_type(viewport));
        }
        Ok(is_same_screen || self.can_emulate_screen()?)
    }

    /// Emulation would overwrite that of another client, such as the DevTools device mode, so a shared tab whose page
    /// does not fill its window is rejected.
    pub(super) fn can_emulate_screen(&self) -> Result<bool> {
        if !self.is_shared {
            return Ok(true);
        }
        let session = &self.world.session;
        let window = session.connection.send_command(None, "Browser.getWindowForTarget", json!({"targetId": self.id}));
        let (Screen { zoom, device_pixel_ratio }, window) =
            (Screen::from_session(session)?, window.wait_for_response(session.timeout)?);
        let get_chrome_size =
            |side: &str, inner: u32| window["bounds"][side].as_f64().unwrap_or(0.0) - f64::from(inner) * zoom;
        let is_window_filled = (-2.0..=40.0).contains(&get_chrome_size("width", self.view.width))
            && (20.0..=220.0).contains(&get_chrome_size("height", self.view.height));
        Ok(is_window_filled && (device_pixel_ratio * zoom - self.view.device_pixel_ratio).abs() < 0.02)
    }
}

pub(super) fn make_load_error(url: &str, reason: &str) -> Error {
    Error::new(
        Code::WrongPage,
        format!("{url} failed to load: {reason}"),
        "Start its server, reload the tab, and try again.",
    )
    .with_chinese(format!("{url} 加载失败"), "请启动它的服务，刷新标签页后再试。")
}

fn wait_for_dom_idle(world: &IsolatedWorld, timeout: Duration) -> Result<()> {
    let _phase = start_phase("wait for an idle DOM");
    let started = Instant::now();
    while started.elapsed() < timeout && world.call_probe(calls::wait_for_mutation(DOM_IDLE_TIME))? {}
    Ok(())
}

impl Attachment {
    pub fn from_user_session(session: CdpSession) -> Attachment {
        Attachment { session, owned_tab_id: None, heartbeat: None }
    }

    pub fn from_owned_session(session: CdpSession, tab_id: &str) -> Attachment {
        lock_ignoring_poison(&OWNED_TAB_IDS).push(tab_id.to_owned());
        Attachment { session, owned_tab_id: Some(tab_id.to_owned()), heartbeat: None }
    }

    pub fn is_owned_tab(tab_id: &str) -> bool {
        lock_ignoring_poison(&OWNED_TAB_IDS).iter().any(|id| id == tab_id)
    }

    /// A script may close only a tab that has no history.
    fn clear_owned_history(&self) {
        if self.owned_tab_id.is_some() {
            self.session.send_command("Page.resetNavigationHistory", json!({}));
        }
    }

    /// Enters the requested document after it has followed its redirects and rendered.
    fn wait_for_document(&mut self, id: &str) -> Result<(IsolatedWorld, FrameState)> {
        let started = Instant::now();
        let timeout = self.session.timeout;
        let mut try_enter = || {
            let (world, view) = IsolatedWorld::enter_frame(&self.session, id)?;
            if self.owned_tab_id.is_some() {
                emulation::force_rendering(&self.session)?;
                self.clear_owned_history();
                self.heartbeat = Some(world.start_heartbeat(calls::renew_lease));
                world.call_probe(calls::close_tab_on_lease_expiry())?;
            }
            if view.has_scripts && self.owned_tab_id.is_none() {
                wait_for_dom_idle(&world, RENDER_TIMEOUT)?;
            }
            world.call_probe(calls::get_view_state()).map(|view| (world, view))
        };
        loop {
            match try_enter() {
                Err(error) if error.code == Code::PageChanged && started.elapsed() < timeout => {
                    log_debug!(Retry, "enter document: the page changed while it was loading");
                    std::thread::sleep(Duration::from_millis(10));
                }
                result => return result,
            }
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        let Some(id) = &self.owned_tab_id else { return drop(self.session.detach_from_target()) };
        let connection = &self.session.connection;
        // The reply arrives before the tab is closed. Wait, so that the next process does not select the tab.
        let started = Instant::now();
        connection
            .send_command(None, "Target.closeTarget", json!({"targetId": id}))
            .wait_for_response(self.session.timeout)
            .discard_error("close tab");
        while started.elapsed() < Duration::from_secs(1)
            && cdp::list_tabs(connection).is_ok_and(|tabs| tabs.iter().any(|tab| tab.id == *id))
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        lock_ignoring_poison(&OWNED_TAB_IDS).retain(|other_id| other_id != id);
    }
}

//! A connection to a browser, and the selection of one of the user's tabs in it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::probe::{IsolatedWorld, calls};
use super::tab::{Attachment, DOM_IDLE_TIME, Tab, make_load_error};
use crate::cdp::{self, CdpSession, Connection, Target};
use crate::debug_log::{log_debug, start_phase};
use crate::error::{Code, Error, Result};
use crate::json::json;
use crate::scenario::Viewport;
use crate::sort::StableSort;
use crate::store::files;
use crate::url::route::Route;

/// The timeout for another process to release the browser lock.
const BROWSER_LOCK_TIMEOUT: Duration = Duration::from_secs(120);
/// The timeout for a sign of life from a tab that a background tab can replace.
const LIVENESS_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Browser {
    pub connection: Arc<Connection>,
    /// The timeout for a response from a page.
    pub timeout: Duration,
    /// The directory that contains the browser's lock file.
    pub lock_directory: PathBuf,
}

impl Browser {
    /// Acquires the browser's lock file. Concurrent captures on one tab would affect each other's screenshots.
    pub fn lock_browser(&self) -> Result<File> {
        let _phase = start_phase("lock browser");
        let port = self.connection.address.map(|address| address.port());
        let name = format!("nodepact-{}.lock", port.unwrap_or(0));
        let lock_in = |directory: &Path| files::lock_file(&directory.join(&name), BROWSER_LOCK_TIMEOUT, "the browser");
        match lock_in(&self.lock_directory) {
            // A sandbox may allow writes only in its own `TMPDIR`.
            Err(error) if error.code == Code::FileError && port.is_some() => lock_in(&std::env::temp_dir()),
            result => result,
        }
    }

    /// Attaches to the user's tab whose URL starts with `prefix`, or to the most recently used tab for `None`. No other
    /// tab is attached, because a discarded tab never responds.
    pub fn attach_by_prefix(&self, prefix: Option<&str>) -> Result<Tab> {
        let _phase = start_phase("acquire tab");
        let target = self.find_tab_by_prefix(prefix)?;
        let tab = Tab::from_user_tab(self.attach_to_target(&target.id)?, &target)?;
        if !tab.url().starts_with("chrome-error:") {
            return Ok(tab);
        }
        // The target has no URL if it was listed before its first navigation had failed.
        let tree = tab.world.session.call_command("Page.getFrameTree", json!({}))?;
        let url = tree["frameTree"]["frame"]["unreachableUrl"].as_str().unwrap_or(&target.url);
        Err(make_load_error(url, "the tab displays an error page"))
    }

    /// Attaches to a tab of the user on the route of `url`, preferably the one with `preferred_id`. Returns `None` if
    /// there is none, or if it cannot be measured at `viewport`.
    pub fn attach_by_route(&self, url: &str, viewport: Viewport, preferred_id: &str) -> Result<Option<Tab>> {
        let _phase = start_phase("acquire tab");
        let route = Route::from_url(url);
        let is_match = |tab: &Target| Route::from_url(&tab.url) == route && !Attachment::is_owned_tab(&tab.id);
        let Some(target) = self.list_matching_tabs(is_match, Some(preferred_id))?.into_iter().next() else {
            return Ok(None);
        };
        let attachment = self.attach_to_target(&target.id)?;
        // A frozen tab evaluates scripts but runs no tasks, and a tab with a JavaScript dialog does neither.
        let task = json!({"expression": "globalThis.scheduler?.postTask?.(() => 0)", "awaitPromise": true});
        attachment
            .session
            .send_command("Runtime.evaluate", task)
            .wait_for_response(self.timeout.min(LIVENESS_TIMEOUT))?;
        let tab = Tab::from_user_tab(attachment, &target)?;
        Ok(tab.can_use_viewport(viewport)?.then_some(tab))
    }

    fn attach_to_target(&self, id: &str) -> Result<Attachment> {
        CdpSession::attach_to_target(&self.connection, id, self.timeout).map(Attachment::from_user_session)
    }

    /// Returns the tab whose route equals `prefix`, or else the most recently used tab whose route starts with it.
    fn find_tab_by_prefix(&self, prefix: Option<&str>) -> Result<Target> {
        let requested_route = prefix.map(Route::from_url);
        let is_match = |route: Route| {
            requested_route.as_ref().map_or(route.is_web(), |requested_route| route.starts_with(requested_route))
        };
        let mut matching_tabs = self.list_matching_tabs(|tab| is_match(Route::from_url(&tab.url)), None)?;
        // A prefix that is only an origin matches the whole site and does not prefer the root page.
        let exact_route = requested_route
            .as_ref()
            .filter(|requested_route| **requested_route != Route::from_url(requested_route.origin()));
        matching_tabs.sort_stable_by_key(|tab| exact_route != Some(&Route::from_url(&tab.url)));
        if let Some(tab) = matching_tabs.into_iter().next() {
            return Ok(tab);
        }
        // Lists only local origins, so that the user's other tabs are not disclosed to an agent.
        let mut origins = self.list_origins()?;
        origins.retain(|origin| ["//localhost", "//127.", "//[::1]"].iter().any(|local| origin.contains(local)));
        let open_sites = if origins.is_empty() {
            String::new()
        } else {
            format!(" Local sites that are open: {}.", origins.join(", "))
        };
        let message = prefix
            .map_or("no tab has a web page open".to_owned(), |prefix| format!("no tab's URL starts with {prefix}"));
        Err(Error::new(
            Code::NoTab,
            message,
            format!("Open the page in this browser, or pass its URL with --url.{open_sites}"),
        ))
    }

    /// Returns the browser's product name and socket address.
    pub fn describe_browser(&self) -> Result<String> {
        let version =
            self.connection.send_command(None, "Browser.getVersion", json!({})).wait_for_response(self.timeout)?;
        let address = self.connection.address.map(|address| format!(" at {address}")).unwrap_or_default();
        Ok(format!("{}{address}", version["product"].as_str().unwrap_or("a browser")))
    }

    /// Returns the distinct origins of the open tabs.
    pub fn list_origins(&self) -> Result<Vec<String>> {
        let tabs = cdp::list_tabs(&self.connection)?;
        let mut origins: Vec<String> = tabs.iter().map(|tab| Route::from_url(&tab.url).origin().to_owned()).collect();
        origins.sort_stable();
        origins.dedup();
        Ok(origins)
    }

    /// Blocks until the document in the tab `tab_id` changes or is replaced, or until `timeout` expires.
    pub fn wait_for_change(&self, tab_id: &str, timeout: Duration) {
        let watch_tab = |id: &str| {
            let attachment = self.attach_to_target(id)?;
            let (world, _) = IsolatedWorld::enter_frame(&attachment.session, id)?;
            // The minimum delay prevents a busy loop on a page that changes continuously.
            let change = world.start_call(calls::wait_for_mutation(timeout)).extend_timeout(timeout);
            std::thread::sleep(timeout.min(DOM_IDLE_TIME));
            change.wait_for_result()
        };
        match watch_tab(tab_id) {
            Ok(_) | Err(Error { code: Code::PageChanged, .. }) => {}
            Err(error) => {
                log_debug!(Discarded, "wait for a DOM change: {}", error.code.name());
                std::thread::sleep(timeout);
            }
        }
    }

    pub fn clear_cookies(&self) -> Result<()> {
        self.connection.send_command(None, "Storage.clearCookies", json!({})).wait_for_response(self.timeout).map(drop)
    }

    /// Opens `url` in a tab that remains open after this process exits.
    pub fn open_persistent_tab(&self, url: &str) -> Result<()> {
        self.connection
            .send_command(None, "Target.createTarget", json!({"url": url}))
            .wait_for_response(self.timeout)
            .map(drop)
    }

    pub(super) fn list_matching_tabs(
        &self,
        is_match: impl Fn(&Target) -> bool,
        preferred_id: Option<&str>,
    ) -> Result<Vec<Target>> {
        let mut tabs: Vec<Target> = cdp::list_tabs(&self.connection)?.into_iter().filter(&is_match).collect();
        tabs.sort_stable_by_key(|tab| Some(tab.id.as_str()) != preferred_id);
        if tabs.len() > 1 && Some(tabs[0].id.as_str()) != preferred_id {
            cdp::sort_tabs_by_recency(&self.connection, &mut tabs);
        }
        Ok(tabs)
    }
}

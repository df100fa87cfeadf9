//! The cookies of a replay tab. The browser stores a `Set-Cookie` before DevTools can intercept the response, so it is
//! reverted afterwards, and the tab's own values are added to its requests.

use std::collections::BTreeMap;

use super::script;
use crate::cdp::CdpSession;
use crate::error::Result;
use crate::json::{Json, Value, json};
use crate::scenario::StorageRecord;
use crate::scenario::allowance::get_host;

#[derive(Default)]
pub struct TabCookies {
    app_host: String,
    /// The values that differ for this tab, by name. `None` is an absent cookie.
    overrides: BTreeMap<String, Option<String>>,
    /// The browser's cookies, as they must remain.
    snapshot: Vec<Value>,
}

impl TabCookies {
    /// Overrides the cookies whose preferences differ from `storage`, so that a server renders with the pair's.
    pub fn from_preferences(session: &CdpSession, url: &str, storage: &StorageRecord) -> Result<TabCookies> {
        let mut cookies = TabCookies { app_host: get_host(url), ..TabCookies::default() };
        let Some(preferences) = &storage.preferences else { return Ok(cookies) };
        let reply = session.call_command("Network.getCookies", json!({"urls": [url]}))?;
        let readable = reply["cookies"].as_array().into_iter().flatten().filter(|cookie| cookie["httpOnly"] == false);
        let values: Value =
            readable.filter_map(|cookie| Some((cookie["name"].as_str()?, cookie["value"].clone()))).collect();
        if values == json!({}) && !preferences.keys().any(|id| id.starts_with("cookie/")) {
            return Ok(cookies);
        }
        let reply = script::start_evaluation(session, &script::build_cookie_overrides_script(&values, storage))
            .wait_for_response(session.timeout)?;
        let overrides = Vec::<(String, Option<String>)>::from_json(&reply["result"]["value"]);
        cookies.overrides.extend(overrides.into_iter().flatten());
        if cookies.has_overrides() {
            cookies.take_snapshot(session)?;
        }
        Ok(cookies)
    }

    pub fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    pub fn set_override(&mut self, name: &str, value: Option<&str>) {
        self.overrides.insert(name.to_owned(), value.map(str::to_owned));
    }

    pub fn take_snapshot(&mut self, session: &CdpSession) -> Result<()> {
        self.snapshot = read_cookies(session)?;
        Ok(())
    }

    /// Returns the `Cookie` header for a request to `url`, if it differs from the browser's `header`.
    pub fn rewrite_header(&self, url: &str, header: &str) -> Option<String> {
        if !self.has_overrides() || get_host(url) != self.app_host {
            return None;
        }
        let is_kept = |pair: &&str| !pair.is_empty() && !self.overrides.contains_key(split_pair(pair).0);
        let added = self.overrides.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        Some(header.split("; ").filter(is_kept).map(str::to_owned).chain(added).collect::<Vec<_>>().join("; "))
    }

    /// Reverts the cookies that the `Set-Cookie` lines in `header` changed. A response to a request of the page's load
    /// keeps its changes, except to an overridden cookie.
    pub fn revert_header(&mut self, session: &CdpSession, header: &str, is_load_request: bool) -> Result<()> {
        if self.snapshot.is_empty() && is_load_request && !self.has_overrides() {
            return Ok(());
        }
        let current = read_cookies(session)?;
        for (name, value) in header.lines().map(|line| split_pair(line.split(';').next().unwrap_or(line))) {
            let has_name = |cookie: &&Value| cookie["name"] == name;
            if is_load_request && !self.overrides.contains_key(name) {
                self.snapshot.retain(|cookie| !has_name(&cookie));
                self.snapshot.extend(current.iter().filter(has_name).cloned());
                continue;
            }
            let is_written = |cookie: &&Value| cookie["value"] == value && !self.snapshot.contains(cookie);
            let written = current.iter().filter(has_name).filter(is_written).map(|cookie| (cookie, Some(value)));
            let is_deleted = |cookie: &&Value| find_same_cookie(&current, cookie).is_none();
            let deleted = self.snapshot.iter().filter(has_name).filter(is_deleted).map(|cookie| (cookie, None));
            for (cookie, tab_value) in written.chain(deleted) {
                restore_cookie(session, cookie, find_same_cookie(&self.snapshot, cookie))?;
                let domain = cookie["domain"].as_str().unwrap_or_default();
                if format!(".{}", self.app_host).ends_with(&format!(".{}", domain.trim_start_matches('.'))) {
                    self.overrides.insert(name.to_owned(), tab_value.map(str::to_owned));
                }
            }
        }
        Ok(())
    }
}

fn read_cookies(session: &CdpSession) -> Result<Vec<Value>> {
    let cookies = session.call_command("Storage.getCookies", json!({}))?["cookies"].take();
    Ok(Vec::from_json(&cookies).unwrap_or_default())
}

fn find_same_cookie<'c>(cookies: &'c [Value], cookie: &Value) -> Option<&'c Value> {
    cookies.iter().find(|other| ["name", "domain", "path", "partitionKey"].iter().all(|key| other[key] == cookie[key]))
}

/// Replaces `cookie` with `original`, or deletes it if there was none.
fn restore_cookie(session: &CdpSession, cookie: &Value, original: Option<&Value>) -> Result<()> {
    match original {
        Some(original) => session.call_command("Storage.setCookies", json!({"cookies": [original]})),
        None => session.call_command("Network.deleteCookies", cookie.clone()),
    }
    .map(drop)
}

fn split_pair(pair: &str) -> (&str, &str) {
    pair.split_once('=').map_or(("", pair.trim()), |(name, value)| (name.trim(), value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overrides_apply_only_to_the_host_of_the_app() {
        let mut cookies = TabCookies { app_host: "localhost".to_owned(), ..TabCookies::default() };
        assert_eq!(cookies.rewrite_header("http://localhost/", "a=1"), None);
        cookies.set_override("theme", Some("dark"));
        cookies.set_override("lang", None);
        let header = cookies.rewrite_header("http://localhost:81/a", "theme=light; sid=a=b; lang=en");
        assert_eq!(header.as_deref(), Some("sid=a=b; theme=dark"));
        assert_eq!(cookies.rewrite_header("http://example.test/", "theme=light"), None);
    }
}

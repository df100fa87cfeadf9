//! Runs `session.login_steps` when a replay finds that the browser is not signed in.

use std::time::{Duration, Instant};

use super::expectation::ANY_OPACITY;
use super::steps::resolve_text;
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::page::{
    BackgroundTabOptions, Browser, Expectation, FileRule, LocatorStrategy, NodeQuery, PageSession, ResolvedStep,
    SessionSource, Tab,
};
use crate::pair::PageContext;
use crate::scenario::{Action, ScenarioRecord, Step, StorageRecord};
use crate::service::pair_locator::BrowserGuard;
use crate::service::{ServiceContext, session_consent};
use crate::url::route::Route;

/// The maximum number of new documents during one step.
const MAX_NAVIGATIONS: usize = 10;

/// Returns the session of the login that ran under `browser_guard`, or else the user's.
pub(super) fn find_session_source(browser_guard: &BrowserGuard, url: &str, preferred_tab_id: &str) -> SessionSource {
    let BrowserGuard::Page { browser, login, .. } = browser_guard else { return SessionSource::default() };
    let login_source = login.get().and_then(|result| result.clone().ok());
    login_source.unwrap_or_else(|| browser.find_session_source(url, preferred_tab_id))
}

/// Call it if the replay of `page_context` in `tab` has missed its elements. Returns whether it has signed in, so that
/// the replay is worth repeating. The steps run at most once under `browser_guard`, even if they fail.
pub(super) fn sign_in_if_needed(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    tab: &Tab,
    page_context: &PageContext,
    source: &SessionSource,
) -> Result<bool> {
    let (session, url) = (&service.config()?.session, page_context.url.as_str());
    let BrowserGuard::Page { browser, login, .. } = browser_guard else { return Ok(false) };
    let login_url = session.login_route.as_ref().map(|path| format!("{}{path}", Route::from_url(url).origin()));
    let is_login_page = |url: &str| login_url.as_deref().is_some_and(|login_url| is_same_page(url, login_url));
    // A pair on a page of its own for the login is about the form.
    if session.login_steps.is_empty() || (is_login_page(url) && session.login_route.as_deref() != Some("/")) {
        return Ok(false);
    }
    let first_step = session.login_steps.iter().find(|step| !step.selector.is_empty());
    let is_signed_out = (is_login_page(tab.url()) && !is_login_page(url)) || has_element(tab, first_step)?;
    // Without a user, a login replaces nobody's session.
    let may_be_signed_out = login_url.is_some() && session_consent::is_session_trusted();
    match login.get() {
        Some(Ok(_)) if is_signed_out => Err(Error::new(
            Code::StateUnavailable,
            format!("{url} asks for a login although `session.login_steps` have run"),
            "Check the credentials in the NODEPACT_SECRET_ variables, and the steps. If the login is slow, end the \
             steps with `wait SEL` for an element that only a signed-in user sees.",
        )
        .with_chinese(format!("执行登录步骤之后，{url} 仍然要求登录"), "请检查登录步骤和 NODEPACT_SECRET_ 变量。")),
        Some(Err(error)) if is_signed_out || may_be_signed_out => Err(error.clone()),
        None if is_signed_out || may_be_signed_out => {
            let options = BackgroundTabOptions {
                url: login_url.as_deref().unwrap_or(url),
                viewport: page_context.viewport,
                user_agent: None,
                session_source: source,
                file_rule: &FileRule::Always,
                mock_responses: &[],
                storage: &StorageRecord::default(),
            };
            login.get_or_init(|| sign_in(service, browser, &options, is_signed_out)).clone().map(|_| true)
        }
        _ => Ok(false),
    }
}

/// Runs the login steps in a tab whose writes are not blocked, and returns the resulting session.
fn sign_in(
    service: &ServiceContext,
    browser: &Browser,
    options: &BackgroundTabOptions,
    is_signed_out: bool,
) -> Result<SessionSource> {
    let _phase = start_phase("sign in");
    session_consent::require_login_consent(service, options.url)?;
    let steps = &service.config()?.session.login_steps;
    let texts: Vec<String> =
        steps.iter().map(|step| resolve_text(step, &ScenarioRecord::default())).collect::<Result<_>>()?;
    let (mut tab, _isolation) = browser.open_background_tab(options)?;
    wait_until_idle(&mut tab, Instant::now())?;
    let mut selector_steps = steps.iter().filter(|step| !step.selector.is_empty());
    if !is_signed_out && !is_same_page(tab.url(), options.url) && !has_element(&tab, selector_steps.clone().next())? {
        // The login page redirects a user who is signed in.
        return Ok(options.session_source.clone());
    }
    for (index, (step, text)) in steps.iter().zip(&texts).enumerate() {
        let run_step = |tab: &Tab| {
            if Route::from_url(tab.url()).origin() != Route::from_url(options.url).origin() {
                return Err(Error::new(Code::StateUnavailable, "the page has left the project's origin", ""));
            }
            PageSession::new_read_only(tab)
                .run_step(&ResolvedStep { step, anchors: None, text, is_secret: true }, false)
        };
        let (_, input_time) =
            follow_navigations(&mut tab, run_step).map_err(|error| name_login_step(error, index, step))?;
        follow_navigations(&mut tab, |tab| PageSession::new_read_only(tab).wait_for_reaction(input_time))?;
    }
    // The login has finished when its form is gone, unless the last step says what to wait for.
    let last_step = selector_steps.next_back().filter(|step| step.action != Action::Wait);
    let started = Instant::now();
    loop {
        let has_form = follow_navigations(&mut tab, |tab| has_element(tab, last_step))?;
        wait_until_idle(&mut tab, started)?;
        if !has_form || started.elapsed() >= browser.timeout {
            return browser.adopt_session_storage(options.session_source, &tab);
        }
    }
}

/// Runs `action`, and again in each document that interrupts it.
fn follow_navigations<T>(tab: &mut Tab, action: impl Fn(&Tab) -> Result<T>) -> Result<T> {
    for _ in 0..MAX_NAVIGATIONS {
        match tab.refresh_view().and_then(|()| action(tab)) {
            Err(error) if error.code == Code::PageChanged => tab.wait_for_new_document()?,
            result => return result,
        }
    }
    action(tab)
}

fn wait_until_idle(tab: &mut Tab, start_time: Instant) -> Result<()> {
    let expectation = Expectation { content_delay: Some(Duration::ZERO), ..Expectation::default() };
    follow_navigations(tab, |tab| PageSession::new_read_only(tab).wait_until_ready(&expectation, start_time))?;
    follow_navigations(tab, |_| Ok(()))
}

/// Whether the element of `step` is rendered.
fn has_element(tab: &Tab, step: Option<&Step>) -> Result<bool> {
    let Some(step) = step else { return Ok(false) };
    let query = NodeQuery { selector: &step.selector, strategy: LocatorStrategy::Selector };
    let expectation = Expectation { elements: vec![(query, ANY_OPACITY)], ..Expectation::default() };
    PageSession::new_read_only(tab).has_elements(&expectation)
}

/// Ignores queries, in which a login page gets the address to return to.
fn is_same_page(url: &str, other_url: &str) -> bool {
    let to_route = |url: &str| {
        let parts: Vec<&str> = url.splitn(2, '#').map(|part| part.split('?').next().unwrap_or(part)).collect();
        Route::from_url(&parts.join("#"))
    };
    to_route(url) == to_route(other_url)
}

/// The text of a login step may be a password, so the message omits it.
fn name_login_step(error: Error, index: usize, step: &Step) -> Error {
    if ![Code::StateUnavailable, Code::BadSelector, Code::BadStep].contains(&error.code) {
        return error;
    }
    let message = format!("login step {} (`{}`) failed: {}", index + 1, step.format_without_text(), error.message);
    let hint = "Correct `session.login_route` and `session.login_steps` in nodepact.yaml, or sign in by hand.";
    Error::new(Code::StateUnavailable, message, hint).with_chinese(
        format!("登录的第 {} 步（{}）失败：{}", index + 1, step.format_without_text(), error.get_chinese_message()),
        "请修改 nodepact.yaml 里的登录步骤，或手动登录。",
    )
}

#[cfg(test)]
mod tests {
    use super::is_same_page;

    #[test]
    fn login_page_is_recognized_with_any_query() {
        assert!(is_same_page("http://a/login?next=%2Forders", "http://a/login"));
        assert!(is_same_page("http://a/?v=1#/login?redirect=/orders", "http://a/#/login"));
        assert!(!is_same_page("http://a/#/orders", "http://a/#/login"));
    }
}

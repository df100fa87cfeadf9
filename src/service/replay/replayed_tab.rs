//! Opens a background tab, and brings it into the state that a group of pairs shares.

use std::time::Duration;

use super::expectation::{ANY_OPACITY, PairWithBaseline, Purpose, build_expectation, get_record};
use super::login;
use super::steps::{NAVIGATION_KEY, StepResults, run_steps};
use crate::anchor::Anchor;
use crate::error::{Code, Error, Result};
use crate::json::Format;
use crate::page::{
    BackgroundTabOptions, DataResponse, Expectation, FileRule, Isolation, LocatorStrategy, NodeQuery, PageSession,
    Readiness, Tab,
};
use crate::pair::{Pair, PairTarget};
use crate::scenario::{
    BlockedRequest, ContentProfile, HeldState, Reproduction, RequestAllowance, ScenarioRecord, Step,
};
use crate::service::pair_locator::{self, BrowserGuard};
use crate::service::{ServiceContext, session_consent};
use crate::store::NewBaseline;
use crate::store::format::Stored;

/// The key of the error detail that lists the blocked requests.
pub(super) const BLOCKED_REQUESTS_KEY: &str = "blocked_requests";
/// The maximum number of redirects by script that are followed after the first document has loaded.
const MAX_SCRIPT_REDIRECTS: usize = 5;
/// The maximum number of blocked requests that a message names.
const MAX_NAMED_REQUESTS: usize = 3;

/// A background tab in the state of a scenario.
pub struct ReplayedTab {
    // Declared before `tab`, which must still be open when it is dropped.
    pub isolation: Isolation,
    pub tab: Tab,
    pub outcome: ReplayOutcome,
}

/// What happened during the replay.
#[derive(Default)]
pub struct ReplayOutcome {
    /// The number of steps up to the last one that changed the route, and the URL that it led to.
    pub last_navigation: Option<(usize, String)>,
    pub blocked_requests: Vec<BlockedRequest>,
    allowed_requests: Vec<RequestAllowance>,
    /// Empty for `Purpose::Check`.
    step_anchors: Vec<Vec<Anchor>>,
    readiness: Readiness,
}

impl ReplayedTab {
    /// Replays the scenario of `pairs`, which share a `ReplayKey`.
    pub fn replay_scenario(
        service: &ServiceContext,
        browser_guard: &BrowserGuard,
        pairs: &[PairWithBaseline],
        purpose: Purpose,
    ) -> Result<ReplayedTab> {
        ReplayedTab::replay_with_data(service, browser_guard, pairs, purpose, &[])
    }

    /// Like `replay_scenario`. `mock_responses` answer the page's requests instead of the server.
    pub fn replay_with_data(
        service: &ServiceContext,
        browser_guard: &BrowserGuard,
        pairs: &[PairWithBaseline],
        purpose: Purpose,
        mock_responses: &[DataResponse],
    ) -> Result<ReplayedTab> {
        let (pair, baseline) = pairs[0];
        let page_context = pair.page_context().expect("only a pair with a URL is replayed");
        let mut project_allowances: &[RequestAllowance] = &[];
        let preferred_tab_id = baseline.map_or("", |baseline| &baseline.tab_id);
        let session_source = login::find_session_source(browser_guard, &page_context.url, preferred_tab_id);
        let (mut tab, isolation) = match browser_guard {
            BrowserGuard::Document { renderer_guard, .. } => renderer_guard.open_tab(page_context)?,
            BrowserGuard::Page { browser, .. } => {
                pair_locator::verify_origin(&page_context.url, browser, service.config()?)?;
                if !pair.scenario.steps.is_empty() {
                    project_allowances = &service.config()?.session.allowed_requests;
                    let allowances = [&pair.scenario.allowed_requests, project_allowances].concat();
                    session_consent::require_allowance_consent(service, &page_context.url, &allowances)?;
                }
                browser.open_background_tab(&BackgroundTabOptions {
                    url: &page_context.url,
                    viewport: page_context.viewport,
                    user_agent: pair.scenario.user_agent.as_deref(),
                    session_source: &session_source,
                    storage: &get_record(baseline).storage,
                    file_rule: &FileRule::InProject(service.store()?.clone()),
                    mock_responses,
                })?
            }
        };
        let outcome = reach_state(&mut tab, &isolation, pairs, purpose, project_allowances);
        if !outcome.as_ref().is_ok_and(ReplayOutcome::has_elements)
            && mock_responses.is_empty()
            && login::sign_in_if_needed(service, browser_guard, &tab, page_context, &session_source)?
        {
            drop((isolation, tab));
            return ReplayedTab::replay_scenario(service, browser_guard, pairs, purpose);
        }
        Ok(ReplayedTab { outcome: outcome?, tab, isolation })
    }

    /// Starts a session that holds the hover or focus state at the end of the steps of `pair`.
    pub fn start_session(&self, pair: &Pair) -> Result<PageSession<'_>> {
        PageSession::new_holding(&self.tab, Some(self.tab.viewport()), HeldState::from_steps(&pair.scenario.steps))
    }
}

/// Brings `tab`, which has just loaded the route of `pairs`, into their state. The caller has the user's
/// consent to the allowances.
pub fn reach_state(
    tab: &mut Tab,
    isolation: &Isolation,
    pairs: &[PairWithBaseline],
    purpose: Purpose,
    project_allowances: &[RequestAllowance],
) -> Result<ReplayOutcome> {
    let (pair, record) = (pairs[0].0, get_record(pairs[0].1));
    let (steps, expectation) = (&pair.scenario.steps, build_expectation(pairs, purpose));
    let Some(first_step) = steps.first() else {
        let readiness = wait_for_route(tab, pair, &expectation)?;
        return Ok(ReplayOutcome { readiness, ..ReplayOutcome::default() });
    };
    // The page may read through POST while it loads, so writes are blocked only once it has loaded.
    wait_for_route(tab, pair, &build_start_expectation(first_step, record))?;
    let allowances = pair.scenario.allowed_requests.iter().map(|allowance| match purpose {
        Purpose::Check => allowance.clone(),
        Purpose::Baseline | Purpose::Verification => allowance.widen_for_recording(),
    });
    isolation.block_writes(&allowances.chain(project_allowances.iter().cloned()).collect::<Vec<_>>())?;
    let step_results = run_steps(tab, isolation, steps, record, purpose != Purpose::Check);
    let StepResults { anchors: step_anchors, last_navigation, last_input_time } = match step_results {
        Err(error) if error.code == Code::StateUnavailable && error.get_detail(NAVIGATION_KEY).is_none() => {
            return Err(add_blocked_requests(error, &isolation.list_blocked_requests()?));
        }
        // The selector was valid when the pair was created.
        Err(error) if error.code == Code::BadSelector && purpose == Purpose::Check => {
            return Err(Error::new(Code::StateUnavailable, error.message, error.hint));
        }
        step_results => step_results?,
    };
    let readiness = PageSession::new_read_only(tab).wait_until_ready(&expectation, last_input_time)?;
    tab.refresh_view()?;
    let (blocked_requests, allowed_requests) = (isolation.list_blocked_requests()?, isolation.list_allowed_requests()?);
    Ok(ReplayOutcome { last_navigation, blocked_requests, allowed_requests, step_anchors, readiness })
}

/// Returns what the page must have before `first_step`.
fn build_start_expectation<'a>(first_step: &'a Step, record: &'a ScenarioRecord) -> Expectation<'a> {
    let strategy = record.get_step_anchors(0, first_step).map_or(LocatorStrategy::Selector, LocatorStrategy::Anchors);
    let query = Some(NodeQuery { selector: &first_step.selector, strategy }).filter(|query| !query.selector.is_empty());
    let is_known = query.is_some() && record.reproduction == Reproduction::Reproduced;
    Expectation {
        elements: query.map(|query| (query, ANY_OPACITY)).into_iter().collect(),
        contents: is_known.then(ContentProfile::default).into_iter().collect(),
        // The step itself waits longer for its element.
        content_delay: Some(Duration::ZERO),
        ..Expectation::default()
    }
}

/// Waits for `expectation`, following redirects by script. Fails unless the tab ends up on the route of `pair`.
fn wait_for_route(tab: &mut Tab, pair: &Pair, expectation: &Expectation) -> Result<Readiness> {
    let mut redirect_count = 0;
    loop {
        let result = PageSession::new_read_only(tab).wait_until_ready(expectation, tab.load_start_time());
        match result.and_then(|readiness| tab.refresh_view().map(|()| readiness)) {
            Err(error) if error.code == Code::PageChanged && redirect_count < MAX_SCRIPT_REDIRECTS => {
                redirect_count += 1;
                tab.wait_for_new_document()?;
            }
            result => return pair_locator::verify_route(pair, tab.url()).and(result),
        }
    }
}

/// Names `blocked_requests` in `error`, as its likely cause.
fn add_blocked_requests(error: Error, blocked_requests: &[BlockedRequest]) -> Error {
    if blocked_requests.is_empty() {
        return error;
    }
    let names: Vec<String> =
        blocked_requests.iter().take(MAX_NAMED_REQUESTS).map(|request| format!("`{request}`")).collect();
    let hint = match blocked_requests.iter().find_map(BlockedRequest::to_allowance) {
        Some(allowance) => format!(
            "A replay sends no writes. If the request only reads, the user can allow it: on the note's pin, with \
             --allow-request '{allowance}', or under `session.allow_requests`."
        ),
        None => "A replay sends no writes and stays on its page. Reach the state without that request.".to_owned(),
    };
    let message = format!("{}; the replay blocked {}", error.message, names.join(", "));
    Error::new(Code::StateUnavailable, message, hint)
        .with_chinese(format!("{}；重放拦截了 {}", error.get_chinese_message(), names.join("、")), "")
        .with_detail(BLOCKED_REQUESTS_KEY, Stored::encode(&blocked_requests.to_vec()))
}

impl ReplayOutcome {
    pub fn has_elements(&self) -> bool {
        self.readiness.has_elements
    }

    /// Fails if the replay blocked a request that the replay of `record` did not send.
    pub fn verify_requests(&self, record: &ScenarioRecord) -> Result<()> {
        let mut new_requests = self.blocked_requests.clone();
        new_requests.retain(|request| !record.blocked_requests.contains(request));
        if new_requests.is_empty() {
            return Ok(());
        }
        let message = "the steps send a request that they did not send when the pair was created";
        Err(add_blocked_requests(
            Error::new(Code::StateUnavailable, message, "").with_chinese("这些步骤发出了创建标注时没有的请求", ""),
            &new_requests,
        ))
    }

    /// If `error` is about a missing element, names the blocked requests as its likely cause.
    pub fn explain_error(&self, error: Error) -> Error {
        if error.code == Code::AnchorNotFound { add_blocked_requests(error, &self.blocked_requests) } else { error }
    }

    /// Records in `new_baseline` that this replay reached its state, and limits its allowances to the operations that
    /// the replay sent.
    pub fn update_baseline(&self, service: &ServiceContext, new_baseline: &mut NewBaseline) -> Result<()> {
        let (pair, record) = (&mut new_baseline.pair, &mut new_baseline.baseline.scenario);
        record.steps = pair.scenario.steps.iter().map(Step::to_string).collect();
        record.step_anchors.clone_from(&self.step_anchors);
        record.blocked_requests.clone_from(&self.blocked_requests);
        record.ready_ms = self.readiness.delay.as_millis() as f64;
        record.reproduction = Reproduction::Reproduced;
        // A later replay restores only what differs from the page's default, so that an edit of the default shows.
        record.page_state.disclosures.clone_from(&self.readiness.changed_disclosures);
        if !self.readiness.has_scrolled {
            record.page_state.scroll_positions.clear();
        }
        if self.allowed_requests.is_empty() {
            return Ok(());
        }
        let allowances = pair.scenario.allowed_requests.iter();
        pair.scenario.allowed_requests =
            allowances.flat_map(|allowance| allowance.narrow_to_operations(&self.allowed_requests)).collect();
        match &pair.target {
            PairTarget::Page(page_context) => {
                session_consent::record_allowance_consent(service, &page_context.url, &pair.scenario.allowed_requests)
            }
            PairTarget::CurrentPage | PairTarget::Document(..) => Ok(()),
        }
    }
}

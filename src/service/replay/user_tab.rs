//! Decides whether the user's own tab can be measured in place of a replay.

use super::expectation::{PairWithBaseline, Purpose, build_expectation, get_record};
use crate::debug_log::log_debug;
use crate::error::{Code, Error, Result};
use crate::page::{Expectation, PageSession, Tab};
use crate::pair::Pair;
use crate::scenario::{HeldState, PageState, Reproduction};
use crate::service::ServiceContext;
use crate::service::pair_locator::{self, BrowserGuard};
use crate::snapshot::Baseline;

/// Attaches to the user's tab on the route of `pair`. Returns `None` if there is none that can show the pair's device
/// or state.
pub fn attach_to_user_tab(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    (pair, baseline): PairWithBaseline,
) -> Result<Option<Tab>> {
    let (BrowserGuard::Page { browser, .. }, config) = (browser_guard, service.config()?) else { return Ok(None) };
    let Some(page_context) = pair.page_context() else {
        return browser.attach_by_prefix(config.url_match.as_deref()).map(Some);
    };
    pair_locator::verify_origin(&page_context.url, browser, config)?;
    if HeldState::from_steps(&pair.scenario.steps).is_any_held() {
        return Ok(None);
    }
    browser.attach_by_route(&page_context.url, page_context.viewport, baseline.map_or("", |baseline| &baseline.tab_id))
}

/// Returns, for each of `pairs`, whether nothing shows that `tab` is in another state than the pair's baseline. That is
/// not asked for a pair that only the user's tab can show.
pub fn is_tab_in_state(tab: &Tab, pairs: &[PairWithBaseline]) -> Result<Vec<bool>> {
    let session = PageSession::new_read_only(tab);
    let has_steps = pairs.iter().any(|(pair, _)| !pair.scenario.steps.is_empty());
    let text_hash = has_steps.then(|| session.compute_text_hash()).transpose()?;
    let storage = session.read_storage()?;
    let is_in_state = |&(pair, baseline): &PairWithBaseline| {
        let record = get_record(baseline);
        let PageState { open_dialog_count, .. } = record.page_state;
        let has_same_preferences = || record.storage.has_same_preferences(&storage);
        match record.reproduction {
            Reproduction::Failed { .. } => has_same_preferences(),
            Reproduction::Unknown => pair.scenario.steps.is_empty(),
            Reproduction::Reproduced => {
                let is_recorded = |(index, step)| record.steps.get(index) == Some(&ToString::to_string(step));
                let has_same_steps = pair.scenario.steps.len() == record.steps.len()
                    && pair.scenario.steps.iter().enumerate().all(is_recorded);
                has_same_steps
                    && (pair.scenario.steps.is_empty() || text_hash == Some(record.page_state.text_hash))
                    && tab.open_dialog_count() == open_dialog_count
                    && has_same_preferences()
            }
        }
    };
    Ok(pairs.iter().map(is_in_state).collect())
}

/// If `tab` may still be loading, waits for the content of the baselines of `pairs`. It changes nothing in the tab.
pub fn wait_for_load(tab: &Tab, pairs: &[PairWithBaseline]) -> Result<()> {
    let Expectation { elements, removable_elements, contents, content_delay, .. } =
        build_expectation(pairs, Purpose::Check);
    let expectation = Expectation { elements, removable_elements, contents, content_delay, ..Expectation::default() };
    PageSession::new_read_only(tab).wait_if_loading(&expectation)
}

/// Returns the user's tab if it is in the state of all `pairs` and has their target elements, or if no replay can show
/// them.
pub fn find_tab_with_elements(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    pairs: &[PairWithBaseline],
) -> Result<Option<Tab>> {
    let can_replay = pairs[0].0.page_context().is_some();
    let tab = match attach_to_user_tab(service, browser_guard, pairs[0]) {
        Err(error) if error.code == Code::PageUnresponsive && can_replay => None,
        tab => tab?,
    };
    let Some(tab) = tab else { return Ok(None) };
    if !can_replay {
        return Ok(Some(tab));
    }
    if is_tab_in_state(&tab, pairs)?.contains(&false) {
        log_debug!(Phase, "the user's tab is in another state");
        return Ok(None);
    }
    wait_for_load(&tab, pairs)?;
    let expectation = build_expectation(pairs, Purpose::Check);
    let is_unrecorded = |(_, baseline): &PairWithBaseline| get_record(*baseline).get_failure().is_some();
    let has_elements =
        pairs.iter().any(is_unrecorded) || PageSession::new_read_only(&tab).has_elements(&expectation)?;
    Ok(has_elements.then_some(tab))
}

/// Returns the error for a pair whose state no replay reaches, and which the user's tab does not show either.
pub fn make_unrecorded_error(pair: &Pair, baseline: &Baseline) -> Error {
    let failure = baseline.scenario.get_failure().unwrap_or_default();
    let hint = if pair.assertion.requires_absence() || pair.document().is_some() {
        "Ask the user to record the steps to the element from the note's pin. Do not change the page to show it."
    } else {
        "Ask the user to put the page in that state, or to record the steps from the note's pin. Do not change \
         the page to show the element."
    };
    Error::new(Code::StateUnavailable, format!("the steps to the pair's state were never recorded: {failure}"), hint)
}

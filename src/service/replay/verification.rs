//! Replays a new pair once, to find out whether its element and its failing value come back without the user.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::baselines::capture_device_baselines;
use super::expectation::{PairWithBaseline, Purpose, ReplayKey};
use super::replayed_tab::{BLOCKED_REQUESTS_KEY, ReplayedTab};
use crate::assertion::evaluate::evaluate_assertion;
use crate::assertion::{ClauseInput, ClauseResult};
use crate::debug_log::{log_debug, start_phase};
use crate::error::{Code, Error, Result};
use crate::json::Format;
use crate::page::{CaptureRequest, PageSession, SourceHashes};
use crate::pair::Pair;
use crate::scenario::{ContentProfile, HeldState, Reproduction};
use crate::service::pair_locator::{self, BrowserGuard};
use crate::service::{ServiceContext, retry_on_page_change};
use crate::snapshot::inventory::DigestedInventory;
use crate::snapshot::provenance::Provenance;
use crate::snapshot::{Baseline, Snapshot};
use crate::store::NewBaseline;
use crate::store::format::Stored;
use crate::util::group_by_key;
use crate::verdict::side_effects::merge_renders;
use crate::verdict::signature_diff::SignatureDiff;
use crate::verdict::staleness::has_source_changed;

/// The errors that are a property of the scenario, and not of the browser.
const SCENARIO_ERRORS: [Code; 6] =
    [Code::StateUnavailable, Code::WrongPage, Code::AnchorNotFound, Code::BadSelector, Code::NotSeen, Code::NoConsent];

/// The provenance, source hashes and inventory of a replay. `None` if the page was edited since the baseline.
type SecondRender = Option<(Provenance, BTreeMap<String, u32>, Arc<DigestedInventory>)>;

/// Like [`verify_baselines`], for one pair. It does not take the browser lock, so the user's tab remains available.
pub fn verify_baseline(service: &ServiceContext, new_baseline: NewBaseline) -> Result<NewBaseline> {
    let browser_guard = BrowserGuard::acquire_for_replay(service, &new_baseline.pair)?;
    verify_baselines(service, &browser_guard, vec![new_baseline]).remove(0)
}

/// Replays each of `new_baselines`, which were captured in the user's tab, and sets its `Reproduction`. Also captures
/// the baselines that only a replay can show: a held hover or focus, a zoomed page, and the additional viewports.
pub fn verify_baselines(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    mut new_baselines: Vec<NewBaseline>,
) -> Vec<Result<NewBaseline>> {
    let _phase = start_phase("verify baselines");
    for NewBaseline { pair, baseline, .. } in &mut new_baselines {
        let record = &mut baseline.scenario;
        if record.steps.is_empty() {
            record.steps = pair.scenario.steps.iter().map(ToString::to_string).collect();
        }
    }
    let to_pair = |index: &usize| (&new_baselines[*index].pair, Some(&new_baselines[*index].baseline));
    let get_key = |index: &usize| (ReplayKey(to_pair(index)), needs_recapture(&new_baselines[*index]));
    let mut results: Vec<Option<Result<NewBaseline>>> = new_baselines.iter().map(|_| None).collect();
    for group in group_by_key((0..new_baselines.len()).filter(|index| !is_static(&new_baselines[*index])), get_key) {
        let members: Vec<&NewBaseline> = group.iter().map(|index| &new_baselines[*index]).collect();
        let verified = retry_on_page_change(|| verify_group(service, browser_guard, &members));
        let verified = verified.unwrap_or_else(|error| members.iter().map(|_| Err(error.clone())).collect());
        group.into_iter().zip(verified).for_each(|(index, result)| results[index] = Some(result));
    }
    let complete_baseline = |(mut new_baseline, result): (NewBaseline, Option<Result<NewBaseline>>)| {
        let needs_replay = needs_recapture(&new_baseline);
        let record = &mut new_baseline.baseline.scenario;
        match result {
            None => (record.reproduction, record.page_state.scroll_positions) = (Reproduction::Reproduced, Vec::new()),
            Some(Ok(verified)) => new_baseline = verified,
            Some(Err(error)) if SCENARIO_ERRORS.contains(&error.code) => record.reproduction = to_failure(&error),
            Some(Err(error)) if needs_replay => return Err(error),
            // The pair is then checked like one of an earlier release.
            Some(Err(error)) => log_debug!(Discarded, "verify a baseline: {}", error.code.name()),
        }
        capture_device_baselines(service, browser_guard, new_baseline)
    };
    new_baselines.into_iter().zip(results).map(complete_baseline).collect()
}

/// Whether a fresh load is certain to give the page of `new_baseline`, once its controls are restored.
fn is_static(new_baseline @ NewBaseline { pair, baseline, .. }: &NewBaseline) -> bool {
    !baseline.snapshot.has_scripts
        && !baseline.is_document_generated()
        && !baseline.scenario.page_state.has_typed_input
        && pair.scenario.steps.is_empty()
        && baseline.scenario.page_state.disclosures.is_empty()
        && !needs_recapture(new_baseline)
}

fn needs_recapture(NewBaseline { pair, baseline, .. }: &NewBaseline) -> bool {
    baseline.scenario.reproduction != Reproduction::Reproduced
        && (HeldState::from_steps(&pair.scenario.steps).is_any_held() || baseline.scenario.page_state.is_zoomed)
}

fn to_failure(error: &Error) -> Reproduction {
    let detail = error.get_detail(BLOCKED_REQUESTS_KEY);
    let blocked_requests = detail.and_then(|requests| Stored::decode(requests).ok()).unwrap_or_default();
    Reproduction::Failed {
        message: error.message.clone(),
        chinese_message: error.get_chinese_message(),
        blocked_requests,
    }
}

fn verify_group(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    members: &[&NewBaseline],
) -> Result<Vec<Result<NewBaseline>>> {
    let pairs: Vec<PairWithBaseline> = members.iter().map(|member| (&member.pair, Some(&member.baseline))).collect();
    let replayed = ReplayedTab::replay_scenario(service, browser_guard, &pairs, Purpose::Verification)?;
    let mut session = replayed.start_session(pairs[0].0)?;
    if needs_recapture(members[0]) {
        let captured = replayed.outcome.capture_baselines(service, &mut session, &pairs)?.into_iter().zip(members);
        return Ok(captured.map(|(recaptured, member)| adopt_recapture(recaptured?, member)).collect());
    }
    let content = session.measure_content()?;
    let renders = measure_second_renders(service, &mut session, members)?;
    let mut merged_inventories = HashMap::new();
    let update_baseline = |(render, member): (Result<SecondRender>, &&NewBaseline)| {
        let render = render.map_err(|error| replayed.outcome.explain_error(error))?;
        let mut verified = NewBaseline::clone(member);
        if let Some((provenance, source_hashes, inventory)) = render {
            let baseline = &mut verified.baseline;
            baseline.provenance = baseline.provenance.as_ref().map(|first| first.merge_render(provenance));
            baseline.source_hashes = source_hashes;
            if let Some(first) = baseline.new_inventory.clone().filter(|first| first.digest != inventory.digest) {
                let merge = || Arc::new(DigestedInventory::new(merge_renders(&first.inventory, &inventory.inventory)));
                baseline
                    .set_inventory(Arc::clone(merged_inventories.entry(first.digest.clone()).or_insert_with(merge)));
            }
        }
        replayed.outcome.update_baseline(service, &mut verified)?;
        let record = &mut verified.baseline.scenario;
        record.content = ContentProfile { opacity: record.content.opacity, ..content.clone() };
        Ok(verified)
    };
    Ok(renders.into_iter().zip(members).map(update_baseline).collect())
}

/// Returns `recaptured` in place of `original`, unless the page was edited in between or the element is not visible.
fn adopt_recapture(recaptured: NewBaseline, original: &NewBaseline) -> Result<NewBaseline> {
    if is_edited(&original.baseline, &recaptured.baseline.source_hashes) {
        return Err(Error::new(Code::StateUnavailable, "the page was edited before its state was measured", "")
            .with_chinese("状态还没测量，页面就被改过了", ""));
    }
    verify_visibility(&original.baseline.snapshot, &recaptured.baseline.snapshot)?;
    Ok(NewBaseline { confirmed_assertion: original.confirmed_assertion.clone(), ..recaptured })
}

/// The result for one of `members` is an error if the page in `session` does not have its state.
fn measure_second_renders(
    service: &ServiceContext,
    session: &mut PageSession,
    members: &[&NewBaseline],
) -> Result<Vec<Result<SecondRender>>> {
    let pairs: Vec<PairWithBaseline> = members.iter().map(|member| (&member.pair, Some(&member.baseline))).collect();
    let located = pair_locator::locate_nodes(session, &pairs)?;
    let (mut results, mut indices, mut requests) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (located, NewBaseline { pair, baseline, .. })) in located.into_iter().zip(members).enumerate() {
        let located = located.ok().filter(|located| located.nodes[0].0 == pair.selector);
        let make_missing_error = || {
            Error::new(Code::AnchorNotFound, "its element is missing after a fresh load", "")
                .with_chinese("重新加载后找不到这个元素", "")
        };
        results.push(located.as_ref().map(|_| None).ok_or_else(make_missing_error));
        if let Some(located) = located {
            indices.push(index);
            requests.push(CaptureRequest {
                nodes: located.nodes,
                assertion: Some(&pair.assertion),
                masked_selectors: [&pair.ignore[..], &baseline.dynamic_selectors].concat(),
                should_include_contents: false,
                baseline: Some(&baseline.snapshot),
                is_baseline: false,
            });
        }
    }
    session.capture_requests(&requests, service.config()?, &mut |request_index, capture| {
        let NewBaseline { pair, baseline, .. } = members[indices[request_index]];
        results[indices[request_index]] =
            capture.and_then(|capture| compare_values(pair, baseline, &capture.snapshot)).map(|()| None);
    })?;
    let mut source_hashes = SourceHashes::default();
    for (index, request) in indices.into_iter().zip(&requests) {
        let nodes = request.list_nodes();
        let current_hashes = session.collect_source_hashes(&nodes, &mut source_hashes)?;
        match (&results[index], is_edited(&members[index].baseline, &current_hashes)) {
            (Ok(_), false) => {
                results[index] = Ok(Some((
                    session.measure_baseline_provenance(&nodes, &request.masked_selectors)?,
                    current_hashes,
                    session.collect_inventory(nodes[0])?,
                )));
            }
            // An agent may have fixed the element already.
            (Err(error), true) if error.code == Code::StateUnavailable => results[index] = Ok(None),
            _ => {}
        }
    }
    Ok(results)
}

/// Whether the source differs from that of `baseline`. Its tab may have loaded a generated document on another route.
fn is_edited(baseline: &Baseline, current_hashes: &BTreeMap<String, u32>) -> bool {
    let mut hashes = baseline.source_hashes.clone();
    if baseline.is_document_generated() {
        hashes.retain(|key, _| !["document", "markup", "scripts"].contains(&key.as_str()));
    }
    has_source_changed(&hashes, current_hashes)
}

fn verify_visibility(expected: &Snapshot, current: &Snapshot) -> Result<()> {
    match (expected.nodes[0].invisible_reason, current.nodes[0].invisible_reason) {
        (None, Some(reason)) => {
            Err(Error::new(Code::AnchorNotFound, format!("its element {reason} after a fresh load"), "")
                .with_chinese("重新加载后看不见这个元素", ""))
        }
        _ => Ok(()),
    }
}

/// Fails unless each clause of `pair` has the same result in `current` as in `baseline`.
fn compare_values(pair: &Pair, baseline: &Baseline, current: &Snapshot) -> Result<()> {
    verify_visibility(&baseline.snapshot, current)?;
    let list_results = |snapshot| -> Vec<Option<bool>> {
        let results = evaluate_assertion(&pair.assertion, ClauseInput::new(snapshot, Some(&baseline.snapshot)));
        results.iter().map(|ClauseResult { is_satisfied, .. }| *is_satisfied).collect()
    };
    let get_words = |snapshot: &Snapshot| {
        snapshot.text.as_ref().map(|(text, _)| text.replace(|character: char| character.is_numeric(), ""))
    };
    let compares_appearance = pair.assertion.requires_change() || pair.assertion.requires_same_appearance();
    let has_other_styles = || SignatureDiff::from_snapshots(baseline, current, &pair.ignore).has_target_style_change;
    if list_results(&baseline.snapshot) != list_results(current)
        || (pair.assertion.needs_text() && get_words(&baseline.snapshot) != get_words(current))
        || (compares_appearance && has_other_styles())
    {
        return Err(Error::new(Code::StateUnavailable, "its element has other values after a fresh load", "")
            .with_chinese("重新加载后这个元素的测量值不一样", ""));
    }
    Ok(())
}

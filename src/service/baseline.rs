//! Captures new baselines for existing and imported pairs, and replaces the stored ones.

use super::pair_locator::BrowserGuard;
use super::replay::{self, PairWithBaseline, ReplayKey};
use super::{ServiceContext, retry_on_page_change};
use crate::assertion::evaluate::is_satisfied_in_baseline;
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::pair::Pair;
use crate::sort::StableSort;
use crate::store::{NewBaseline, PairEntry, StoredBaseline};
use crate::util::group_by_key;

pub struct RebaselineResult {
    /// The entry as it was before the call.
    pub entry: PairEntry,
    pub updated_pair: Result<Pair>,
}

/// Replaces the baselines of the pairs that `node` selects, or of all pairs if it is `None`.
pub fn rebaseline_pairs(service: &ServiceContext, node: Option<&str>) -> Result<Vec<RebaselineResult>> {
    let store = service.store()?;
    let pairs = store.load_pairs()?;
    let entries = pairs.select_entries(node)?;
    if entries.is_empty() {
        return Err(store.make_no_pairs_error());
    }
    let mut results: Vec<RebaselineResult> = entries
        .iter()
        .map(|entry| RebaselineResult { entry: (*entry).clone(), updated_pair: entry.pair.clone() })
        .collect();
    let valid_pairs = entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.pair.as_ref().ok()?)));
    // Ignore baseline read errors: an unreadable baseline is a common reason to rebaseline.
    let valid_pairs: Vec<_> = valid_pairs
        .map(|(index, pair)| (index, pair, store.load_baseline(pair).discard_error("load the previous baseline")))
        .collect();
    let pairs: Vec<_> = valid_pairs
        .iter()
        .map(|(_, pair, old_baseline)| (*pair, old_baseline.as_ref().map(|old_baseline| &old_baseline.metadata)))
        .collect();
    let (mut new_baselines, mut indices) = (Vec::new(), Vec::new());
    for ((index, pair, old_baseline), new_baseline) in valid_pairs.iter().zip(capture_all_baselines(service, &pairs)?) {
        match choose_baseline(pair, old_baseline.as_ref(), new_baseline) {
            Ok(new_baseline) => {
                new_baselines.push(new_baseline);
                indices.push(*index);
            }
            Err(error) => results[*index].updated_pair = Err(error),
        }
    }
    let store_result = if new_baselines.is_empty() {
        Ok(())
    } else {
        store.replace_baselines(&mut new_baselines, service.frontend().is_interactive())
    };
    for (index, new_baseline) in indices.into_iter().zip(new_baselines) {
        results[index].updated_pair = store_result.clone().map(|()| new_baseline.pair);
    }
    Ok(results)
}

/// Chooses the baseline to store for `pair`, given the new capture or its error.
fn choose_baseline(
    pair: &Pair,
    old_baseline: Option<&StoredBaseline>,
    new_baseline: Result<NewBaseline>,
) -> Result<NewBaseline> {
    let old_metadata =
        old_baseline.map(|old_baseline| &old_baseline.metadata).filter(|metadata| metadata.is_measured());
    let mut new_baseline = match (new_baseline, old_baseline.zip(old_metadata)) {
        // An absent element cannot get a new baseline. Keep the old one, and make the pair a guard that the element
        // stays absent.
        (Err(error), Some((old_baseline, old_metadata)))
            if error.code == Code::NotSeen && pair.assertion.requires_absence() =>
        {
            let pair = Pair { is_guard: true, ..pair.clone() };
            return Ok(NewBaseline {
                pair,
                baseline: old_metadata.clone(),
                png: old_baseline.png.clone(),
                device_pngs: old_baseline.device_pngs.clone(),
                has_passed: true,
                confirmed_assertion: None,
            });
        }
        (new_baseline, _) => new_baseline?,
    };
    // What only a guard tolerates does not count against a pair whose note was about another fault.
    let is_guard = pair.is_guard
        || old_metadata.is_some_and(|old| !is_satisfied_in_baseline(&pair.assertion, &old.snapshot, true));
    new_baseline.has_passed = is_satisfied_in_baseline(&pair.assertion, &new_baseline.baseline.snapshot, is_guard);
    new_baseline.pair.is_guard |= new_baseline.has_passed;
    match new_baseline.baseline.snapshot.find_invisible_node() {
        Some(invisible_reason)
            if old_metadata.is_none_or(|old_baseline| old_baseline.snapshot.find_invisible_node().is_none()) =>
        {
            Err(Error::new(
                Code::NotSeen,
                format!("{invisible_reason}, so the old baseline was kept"),
                "Put the page in a state where the element is visible, and try again.",
            ))
        }
        _ => Ok(new_baseline),
    }
}

/// Captures a new baseline for each pair, with one page visit per scenario. A previous baseline, if given, is used to
/// reproduce the scenario and to locate the elements.
pub fn capture_all_baselines(service: &ServiceContext, pairs: &[PairWithBaseline]) -> Result<Vec<Result<NewBaseline>>> {
    let mut indexed_results = Vec::new();
    for group in group_by_key(0..pairs.len(), |index| ReplayKey(pairs[*index])) {
        let pairs: Vec<_> = group.iter().map(|index| pairs[*index]).collect();
        let captured = match BrowserGuard::acquire_for_pair(service, pairs[0].0) {
            Err(error) if pairs[0].0.document().is_none() => return Err(error),
            browser_guard => {
                browser_guard.and_then(|browser_guard| capture_group_baselines(service, &browser_guard, &pairs))
            }
        };
        indexed_results.extend(
            group.into_iter().zip(captured.unwrap_or_else(|error| pairs.iter().map(|_| Err(error.clone())).collect())),
        );
    }
    indexed_results.sort_stable_by_key(|(index, _)| *index);
    Ok(indexed_results.into_iter().map(|(_, captured)| captured).collect())
}

fn capture_group_baselines(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    pairs: &[PairWithBaseline],
) -> Result<Vec<Result<NewBaseline>>> {
    let in_user_tab = retry_on_page_change(|| {
        let tab = replay::find_tab_with_elements(service, browser_guard, pairs)?;
        tab.map(|tab| replay::capture_in_user_tab(service, &tab, pairs)).transpose()
    })?;
    let Some(captured) = in_user_tab else {
        let add_devices = |captured: Result<_>| replay::capture_device_baselines(service, browser_guard, captured?);
        return Ok(replay::capture_in_replay(service, browser_guard, pairs)?.into_iter().map(add_devices).collect());
    };
    let new_baselines = captured.iter().flatten().cloned().collect();
    let mut verified = replay::verify_baselines(service, browser_guard, new_baselines).into_iter();
    Ok(captured
        .into_iter()
        .map(|captured| captured.and_then(|_| verified.next().expect("each has a result")))
        .collect())
}

//! Selects the pairs to export, with the data that another machine needs to verify them.

use super::ServiceContext;
use crate::assertion::Assertion;
use crate::error::Result;
use crate::pair::Pair;
use crate::pair::confirmation::UnconfirmedEdits;
use crate::pair::status::CloseReason;
use crate::snapshot::appearance::Appearance;
use crate::store::{ExportedNodes, ExportedPair, PairEntry, PairStatuses, Store, StoredBaseline};
use crate::text::collapse_whitespace;
use crate::util::map_parallel;

/// The confirmed assertion of a pair that the user has not confirmed at all. An import shows such a pair as edited.
const NO_CONFIRMED_ASSERTION: &str = "";

pub struct ExportOptions {
    /// Whether to export only guards, and pairs that have been DONE.
    pub is_done_only: bool,
}

pub struct Export {
    pub exported_pairs: Vec<ExportedPair>,
    /// One for each unconfirmed edit that was left out, each pair that has no verdict yet, and each guard that an import cannot verify.
    pub warnings: Vec<String>,
}

/// Exports every pair that is not dismissed. An edit that the user has not confirmed is either left out or marked, so
/// that an import never records it as confirmed.
pub fn export_pairs(service: &ServiceContext, options: &ExportOptions) -> Result<Export> {
    let store = service.store()?;
    let (pairs, statuses) = store.load_pairs_and_statuses()?;
    let export_entry = |entry: &PairEntry| {
        let mut warnings = Vec::new();
        Ok((export_pair(store, &statuses, entry.pair.clone()?, options, &mut warnings)?, warnings))
    };
    let mut export = Export { exported_pairs: Vec::new(), warnings: Vec::new() };
    for result in map_parallel::<_, Result<_>>(&pairs.into_selected(None)?, &export_entry) {
        let (exported_pair, warnings) = result?;
        export.exported_pairs.extend(exported_pair);
        export.warnings.extend(warnings);
    }
    if export.exported_pairs.is_empty() { Err(store.make_no_pairs_error()) } else { Ok(export) }
}

/// Returns `None` if `pair` is dismissed, or `options` excludes it.
fn export_pair(
    store: &Store,
    statuses: &PairStatuses,
    mut pair: Pair,
    options: &ExportOptions,
    warnings: &mut Vec<String>,
) -> Result<Option<ExportedPair>> {
    let status = statuses.get_status(&pair, None);
    let is_or_was_guard = pair.is_guard || status.edited.as_ref().is_some_and(|edited| edited.confirmed_guard);
    if status.get_close_reason() == Some(CloseReason::Dismissed) {
        return Ok(None);
    }
    if options.is_done_only && !is_or_was_guard && !status.was_done {
        if status.last_verdict.is_none() && pair.unmeasured_reason().is_none() {
            warnings
                .push(format!("[{}] is left out: it has no verdict for its assertion. Run `nodepact check`.", pair.id));
        }
        return Ok(None);
    }
    let baseline = pair.unmeasured_reason().is_none().then(|| store.load_baseline(&pair)).transpose()?;
    // An unmeasured pair has an empty digest in its confirmation.
    let digest = baseline.as_ref().map_or(Some(""), |baseline| baseline.digest.as_deref());
    let edited = statuses.get_status(&pair, digest).edited;
    let confirmed_assertion = edited.as_ref().and_then(|edited| revert_edits(&mut pair, edited, warnings));
    // A pair that was DONE only after an unconfirmed edit is exported as open.
    let was_done = status.was_done && (pair.is_guard || edited.is_none());
    Ok((was_done || pair.is_guard || !options.is_done_only).then(|| {
        let nodes = export_nodes(store, &pair, baseline, was_done, warnings);
        ExportedPair { pair, was_done, confirmed_assertion, nodes }
    }))
}

/// Resets `pair` to its confirmed values if it has an edit that the file cannot mark as unconfirmed, which is any edit
/// but that of its assertion. Returns the value for `ExportedPair::confirmed_assertion`.
fn revert_edits(pair: &mut Pair, edited: &UnconfirmedEdits, warnings: &mut Vec<String>) -> Option<String> {
    let is_assertion_edited = edited.confirmed_assertion != pair.assertion.to_string();
    if edited.is_baseline_confirmed && pair.is_guard == edited.confirmed_guard && pair.ignore == edited.confirmed_ignore
    {
        return is_assertion_edited.then(|| edited.confirmed_assertion.clone());
    }
    (pair.is_guard, pair.ignore) = (edited.confirmed_guard, edited.confirmed_ignore.clone());
    let parse_result = Assertion::parse(&edited.confirmed_assertion).map(|assertion| pair.assertion = assertion);
    let is_confirmed = parse_result.is_ok() && edited.is_baseline_confirmed;
    let effect = if is_confirmed { "is exported as it was confirmed" } else { "will be imported as unconfirmed" };
    warnings.push(format!(
        "[{0}] {effect}: {1}. To accept that, run `nodepact confirm {0}` in a terminal.",
        pair.id,
        collapse_whitespace(&edited.edits.join("; "))
    ));
    (!is_confirmed).then(|| NO_CONFIRMED_ASSERTION.to_owned())
}

/// Returns the machine-independent part of `stored_baseline`. Warns if `pair` will be imported as an `unchanged()` guard
/// that cannot be verified.
fn export_nodes(
    store: &Store,
    pair: &Pair,
    stored_baseline: Option<StoredBaseline>,
    was_done: bool,
    warnings: &mut Vec<String>,
) -> Option<ExportedNodes> {
    let is_unchanged_guard = (was_done && pair.assertion.requires_change())
        || ((was_done || pair.is_guard) && pair.assertion.requires_same_appearance());
    let mut appearance = None;
    if is_unchanged_guard {
        match stored_baseline
            .as_ref()
            .ok_or("it has no baseline")
            .and_then(|stored| select_appearance(store, pair, stored))
        {
            Ok(selected) => appearance = Some(selected),
            Err(reason) => warnings.push(format!("[{}] cannot be verified after an import: {reason}.", pair.id)),
        }
    }
    let mut baseline = stored_baseline.filter(|stored| stored.metadata.is_measured())?.metadata;
    // After a manual edit of the selector, the anchors must still locate the confirmed element.
    baseline.update_target_selector(&pair.selector);
    Some(ExportedNodes {
        measurements: baseline.snapshot.nodes,
        anchors: baseline.anchors,
        appearance,
        scenario: baseline.scenario,
    })
}

/// Returns the appearance that an import of `pair` must match, or the reason why there is none.
fn select_appearance(
    store: &Store,
    pair: &Pair,
    stored: &StoredBaseline,
) -> std::result::Result<Appearance, &'static str> {
    let baseline = &stored.metadata;
    if !baseline.is_measured() {
        return Err("it has no measurements; rebaseline it");
    }
    if let Some(guard) = &baseline.imported_guard {
        return guard.appearance.clone().ok_or("it was imported without an appearance");
    }
    let (initial, is_fix) = (baseline.snapshot.appearance.as_ref(), pair.assertion.requires_change());
    let appearance = store
        .load_appearance(pair, stored)
        .or_else(|| initial.filter(|_| !is_fix && baseline.ignore == pair.ignore).cloned())
        .ok_or("its appearance is not recorded; run `nodepact check` while it is DONE")?;
    let appearance = Appearance { dynamic_properties: baseline.dynamic_properties.clone(), ..appearance };
    match initial.filter(|_| is_fix) {
        Some(initial) if appearance.list_differences(initial).is_empty() => {
            Err("the fix is not in the element's own styles, text or images; give it a specific assertion")
        }
        None if !appearance.is_complete => {
            Err("the element holds a canvas or a frame, or is too large; list such parts under `ignore`")
        }
        _ => Ok(appearance),
    }
}

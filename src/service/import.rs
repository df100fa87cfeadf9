//! Adds exported pairs to this project, with new baselines.

use std::path::Path;

use super::ServiceContext;
use super::baseline::capture_all_baselines;
use super::pair_locator::get_visit_key;
use crate::assertion::evaluate::{self, is_satisfied_in_baseline};
use crate::assertion::kinds::Unchanged;
use crate::assertion::{Assertion, Clause, ClauseInput};
use crate::error::{Code, Error, Result};
use crate::pair::{Pair, PairTarget};
use crate::pixels::Image;
use crate::snapshot::appearance::ImportedGuard;
use crate::snapshot::{Baseline, Snapshot};
use crate::store::format::export;
use crate::store::{ExportedNodes, ExportedPair};
use crate::store::{NewBaseline, files};
use crate::url::redact::{fill_credentials, redact_text, remove_credentials};
use crate::url::route::{self, Route};

pub struct ImportOptions<'a> {
    /// The export file, or `None` for standard input.
    pub input_path: Option<&'a Path>,
}

pub struct ImportResult {
    pub pair: Pair,
    pub status: Result<ImportStatus>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImportStatus {
    Open,
    /// The assertion already passes, so the pair is NOT_DONE until its element changes.
    OpenAndPassing,
    Guard,
    FailingGuard,
    /// An `unchanged()` guard whose file has no appearance.
    UnverifiableGuard,
    Duplicate,
}

/// Imports each pair that does not exist yet. Returns one result per pair of the file.
pub fn import_pairs(service: &ServiceContext, options: &ImportOptions) -> Result<Vec<ImportResult>> {
    let (config, store) = (service.config()?, service.store()?);
    let file_name = options.input_path.map_or("-".into(), Path::to_string_lossy);
    let mut exported_pairs = export::parse_export(&files::read_input(options.input_path)?, &file_name)?;
    if exported_pairs.is_empty() {
        return Err(Error::new(
            Code::NoPairs,
            format!("{file_name} contains no pairs"),
            "Create the file with `nodepact pairs export`.",
        ));
    }
    let (existing_pairs, mut new_indices) = (store.load_pairs()?, Vec::new());
    let existing_pairs: Vec<_> = existing_pairs.iter_valid_pairs().map(redact_identity).collect();
    let is_duplicate = |pair: &Pair| {
        let identity = redact_identity(pair);
        existing_pairs.iter().any(|other| is_same_pair(&identity, other))
    };
    for (index, ExportedPair { pair, was_done, .. }) in exported_pairs.iter_mut().enumerate() {
        move_to_project_url(pair, config.url_match.as_deref());
        // Check for a duplicate before the conversion: in the store that exported it, a DONE pair is not a guard.
        let is_from_this_store = is_duplicate(pair);
        if *was_done && !is_from_this_store {
            convert_to_guard(pair);
        }
        new_indices.extend((!is_from_this_store && !is_duplicate(pair)).then_some(index));
    }
    let mut results: Vec<_> = exported_pairs
        .iter()
        .map(|exported_pair| ImportResult { pair: exported_pair.pair.clone(), status: Ok(ImportStatus::Duplicate) })
        .collect();
    let imported_baselines: Vec<Option<Baseline>> =
        new_indices.iter().map(|index| build_imported_baseline(&exported_pairs[*index])).collect();
    let pairs: Vec<_> = new_indices
        .iter()
        .zip(&imported_baselines)
        .map(|(index, old_baseline)| (&exported_pairs[*index].pair, old_baseline.as_ref()))
        .collect();
    let (mut new_baselines, mut indices) = (Vec::new(), Vec::new());
    for ((index, old_baseline), captured) in
        new_indices.into_iter().zip(&imported_baselines).zip(capture_all_baselines(service, &pairs)?)
    {
        match import_pair(&exported_pairs[index], old_baseline.as_ref(), captured) {
            Ok((new_baseline, import_status)) => {
                results[index].status = Ok(import_status);
                new_baselines.push(NewBaseline {
                    confirmed_assertion: exported_pairs[index].confirmed_assertion.clone(),
                    ..new_baseline
                });
                indices.push(index);
            }
            Err(error) => results[index].status = Err(error),
        }
    }
    if !new_baselines.is_empty() {
        indices.into_iter().zip(store.add_pairs(new_baselines)?).for_each(|(index, pair)| results[index].pair = pair);
    }
    Ok(results)
}

/// Gives `pair` the origin of `project_url`, and takes its redacted parameters from there.
fn move_to_project_url(pair: &mut Pair, project_url: Option<&str>) {
    if let (PairTarget::Page(page_context), Some(project_url)) = (&mut pair.target, project_url) {
        page_context.url = route::replace_origin(&page_context.url, Route::from_url(project_url).origin());
    }
    if let Some(page_context) = pair.page_context_mut() {
        page_context.url = fill_credentials(&page_context.url, project_url.unwrap_or_default());
    }
}

/// Converts a DONE pair to a guard. `changed()` is replaced by `unchanged()`.
fn convert_to_guard(pair: &mut Pair) {
    (pair.is_guard, pair.needs_assertion) = (true, false);
    if pair.assertion.requires_change() {
        pair.assertion.0.retain(|clause| !clause.requires_change());
        pair.assertion.0.push(Clause::Unchanged(Unchanged));
    }
}

/// Removes the credentials from the fields that `is_same_pair` compares, since an exported pair has none.
fn redact_identity(pair: &Pair) -> Pair {
    let mut pair = pair.clone();
    (pair.selector, pair.note) = (redact_text(&pair.selector).into_owned(), redact_text(&pair.note).into_owned());
    pair.assertion = Assertion::parse(&redact_text(&pair.assertion.to_string())).unwrap_or(pair.assertion);
    if let Some(page_context) = pair.page_context_mut() {
        page_context.url = remove_credentials(&page_context.url);
    }
    pair
}

/// Whether `a` and `b` are duplicates, so that importing a file twice adds nothing.
fn is_same_pair(a: &Pair, b: &Pair) -> bool {
    (&a.selector, &a.note, &a.assertion, a.is_guard) == (&b.selector, &b.note, &b.assertion, b.is_guard)
        && (&a.scenario.steps, &a.scenario.additional_viewports)
            == (&b.scenario.steps, &b.scenario.additional_viewports)
        && (a.page_context().is_none() || get_visit_key(a) == get_visit_key(b))
}

/// Builds a partial baseline from the measurements and anchors in the export file.
fn build_imported_baseline(ExportedPair { pair, nodes, .. }: &ExportedPair) -> Option<Baseline> {
    let (ExportedNodes { measurements, anchors, scenario, .. }, page_context) = (nodes.clone()?, pair.page_context()?);
    Some(Baseline {
        assertion: pair.assertion.to_string(),
        url: page_context.url.clone(),
        viewport: page_context.viewport,
        snapshot: Snapshot {
            nodes: measurements,
            device_pixel_ratio: page_context.viewport.device_pixel_ratio,
            ..Snapshot::default()
        },
        anchors,
        ignore: pair.ignore.clone(),
        scenario,
        ..Baseline::default()
    })
}

/// Like `resolve_import_baseline`, but an `unchanged()` guard is compared with the exported appearance instead of the
/// page at the time of the import.
fn import_pair(
    exported_pair: &ExportedPair,
    old_baseline: Option<&Baseline>,
    captured: Result<NewBaseline>,
) -> Result<(NewBaseline, ImportStatus)> {
    let (mut new_baseline, mut status) = resolve_import_baseline(exported_pair, old_baseline, captured)?;
    if exported_pair.pair.is_guard && exported_pair.pair.assertion.requires_same_appearance() {
        let appearance = exported_pair.nodes.as_ref().and_then(|nodes| nodes.appearance.clone());
        let mut guard = ImportedGuard { appearance, has_local_baseline: false };
        guard.has_local_baseline = guard.find_mismatch(new_baseline.baseline.snapshot.appearance.as_ref()).is_none();
        match &guard.appearance {
            Some(appearance) => {
                let skipped_selectors = appearance.skipped_selectors.iter();
                new_baseline.baseline.dynamic_selectors = skipped_selectors
                    .filter(|selector| !exported_pair.pair.ignore.contains(selector))
                    .cloned()
                    .collect();
                status = if guard.has_local_baseline { status } else { ImportStatus::FailingGuard };
            }
            None => status = ImportStatus::UnverifiableGuard,
        }
        new_baseline.baseline.imported_guard = Some(guard);
    }
    Ok((new_baseline, status))
}

/// Chooses the baseline and status of an imported pair. A guard must not take its reference layout and visibility from
/// a broken page, so a failing guard keeps `old_baseline`. This also applies if its elements cannot be found, which
/// `check` then reports.
fn resolve_import_baseline(
    exported_pair: &ExportedPair,
    old_baseline: Option<&Baseline>,
    captured: Result<NewBaseline>,
) -> Result<(NewBaseline, ImportStatus)> {
    let (pair, has_passed) = (&exported_pair.pair, exported_pair.was_done);
    let Some(old_baseline) = old_baseline.filter(|_| pair.is_guard) else {
        let new_baseline = captured?;
        let import_status = match (
            pair.is_guard,
            is_satisfied_in_baseline(&pair.assertion, &new_baseline.baseline.snapshot, pair.is_guard),
        ) {
            (true, true) => ImportStatus::Guard,
            (true, false) => ImportStatus::FailingGuard,
            (false, true) => ImportStatus::OpenAndPassing,
            (false, false) => ImportStatus::Open,
        };
        return Ok((NewBaseline { has_passed: has_passed || new_baseline.has_passed, ..new_baseline }, import_status));
    };
    let is_passing = |snapshot: &Snapshot| {
        let input = ClauseInput { is_guard: true, ..ClauseInput::new(snapshot, Some(&old_baseline.snapshot)) };
        let clause_results = evaluate::evaluate_assertion(&pair.assertion, input);
        let appearances =
            exported_pair.nodes.as_ref().and_then(|nodes| nodes.appearance.as_ref()).zip(snapshot.appearance.as_ref());
        appearances.is_none_or(|(expected, actual)| expected.list_differences(actual).is_empty())
            && is_satisfied_in_baseline(&pair.assertion, snapshot, true)
            && clause_results.iter().all(|clause_result| clause_result.is_satisfied != Some(false))
    };
    let keep_imported_baseline = |png: Vec<u8>| {
        let viewports = pair.scenario.additional_viewports.iter();
        let device_baselines: Vec<_> =
            viewports.map(|viewport| Baseline { viewport: *viewport, ..old_baseline.clone() }).collect();
        NewBaseline {
            pair: pair.clone(),
            device_pngs: vec![png.clone(); device_baselines.len()],
            baseline: Baseline { device_baselines, ..old_baseline.clone() },
            png,
            has_passed,
            confirmed_assertion: None,
        }
    };
    Ok(match captured {
        Ok(mut new_baseline) if is_passing(&new_baseline.baseline.snapshot) => {
            for node in &mut new_baseline.baseline.snapshot.nodes {
                node.paint =
                    old_baseline.snapshot.find_node(&node.selector).map_or(node.paint, |old_node| old_node.paint);
            }
            (new_baseline, ImportStatus::Guard)
        }
        Ok(new_baseline) => (keep_imported_baseline(new_baseline.png), ImportStatus::FailingGuard),
        Err(error) => {
            let is_absent = error.code == Code::NotSeen && pair.assertion.requires_absence();
            (
                keep_imported_baseline(Image::from_color(1, 1, [0; 4]).encode_png()),
                if is_absent { ImportStatus::Guard } else { ImportStatus::FailingGuard },
            )
        }
    })
}

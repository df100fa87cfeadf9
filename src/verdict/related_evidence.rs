//! The evidence for the clauses that depend on more than the target element: `count`, `each` and `no_scrollbar`.

use super::explanation::MissingEvidence;
use super::input::VerdictInput;
use crate::assertion::{Clause, ClauseInput, Evidence, Measurement};

/// Returns why the assertion does not count if it holds because content that it was about has left the page.
pub fn check_removed_content(input: &VerdictInput) -> Option<MissingEvidence> {
    // The provenance is measured only once everything else passes.
    if input.content_change.is_none() && input.baseline.provenance.is_some() {
        return None;
    }
    let (change, assertion) = (input.content_change.unwrap_or_default(), &input.pair.assertion);
    let clause_input = ClauseInput::new(input.current, input.baseline.get_measured_snapshot());
    let mut clauses = assertion.0.iter().filter(|clause| clause.kind().is_content_removed(&clause_input));
    clauses.find_map(|clause| match clause.kind().compare_matches(&clause_input) {
        Some(matches) => {
            let is_live = change.is_live || (matches.is_page_wide && change.has_data_changed);
            (!is_live || change.is_text_removed).then_some(MissingEvidence::ContentRemoved)
        }
        None if assertion.requests_removal() => None,
        None if change.is_text_removed || !(change.has_data_changed || change.is_live) => {
            Some(MissingEvidence::ContentRemoved)
        }
        None => (!change.has_new_style && !change.has_new_context_style).then_some(MissingEvidence::LiveData),
    })
}

/// Checks the evidence for an `each` clause. `missing_pixels` is the result for the pixels of the target element.
pub fn check_each(
    input: &VerdictInput,
    clause: &Clause,
    missing_pixels: Option<MissingEvidence>,
) -> Option<MissingEvidence> {
    let clause_input = ClauseInput::new(input.current, input.baseline.get_measured_snapshot());
    let (matches, change) = (clause.kind().compare_matches(&clause_input)?, input.content_change.unwrap_or_default());
    let is_live = change.is_live || (matches.is_page_wide && change.has_data_changed);
    let has_style_edit =
        matches.has_same_match_fixed || change.has_new_style || (matches.is_page_wide && change.has_new_context_style);
    let (has_edit, needs_pixels) = match matches.evidence {
        Evidence::StyleEffect { property, .. } if input.ineffective_property == Some(property) => {
            return Some(MissingEvidence::IneffectiveStyle);
        }
        Evidence::Presentation if change.is_text_removed && !input.pair.assertion.requests_removal() => {
            return Some(MissingEvidence::ContentRemoved);
        }
        // An experiment on the matches tests the effect of a style.
        Evidence::StyleEffect { .. } => (has_style_edit, false),
        Evidence::TextEdit => (has_style_edit || change.has_word_edit || change.has_computed_number, true),
        Evidence::AppearanceChange | Evidence::MatchCount => (has_style_edit || change.has_word_edit, true),
        evidence => (has_style_edit, evidence != Evidence::NoOverflow),
    };
    missing_pixels
        .filter(|_| needs_pixels && !matches.has_outside_match)
        .or((is_live && !has_edit).then_some(MissingEvidence::LiveData))
}

/// Like `check_each`, for a `count` clause.
pub fn check_count(
    input: &VerdictInput,
    clause: &Clause,
    missing_pixels: Option<MissingEvidence>,
) -> Option<MissingEvidence> {
    let [Measurement::Count(selector)] = clause.kind().list_measurements()[..] else { return None };
    let (old_set, new_set) =
        (input.baseline.snapshot.find_counted_matches(selector)?, input.current.find_counted_matches(selector)?);
    let change = input.content_change.unwrap_or_default();
    // Matches that show data come and go with its records, whatever else was edited.
    let shows_data = input.baseline.provenance.as_ref().is_some_and(|provenance| {
        old_set.words.iter().any(|word| provenance.words.contains(word) && !provenance.source_words.contains(word))
    });
    let is_caused_by_data = match (shows_data, change.has_same_data_shape) {
        (true, Some(has_same_shape)) => !has_same_shape,
        (true, None) => change.is_live,
        (false, _) => change.is_live && !change.has_word_edit && !change.has_new_style,
    };
    missing_pixels
        .filter(|_| !old_set.has_outside_match && !new_set.has_outside_match)
        .or(is_caused_by_data.then_some(MissingEvidence::LiveData))
}

/// Checks the evidence for a `no_scrollbar` clause. It needs no pixels, since the cause can be anywhere on the page.
pub fn check_overflow(input: &VerdictInput) -> Option<MissingEvidence> {
    let change = input.content_change.unwrap_or_default();
    let is_live = change.is_live && !change.has_new_style && !change.has_new_context_style;
    (is_live && input.current.target_rect().area() < input.baseline.snapshot.target_rect().area())
        .then_some(MissingEvidence::LiveData)
}

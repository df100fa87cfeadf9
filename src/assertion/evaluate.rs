//! Evaluates all clauses of an assertion on a snapshot.

use super::{Assertion, Clause, ClauseInput, ClauseResult};
use crate::error::Result;
use crate::snapshot::{ExpectedStyle, Snapshot};

/// Returns one result for each clause of `assertion`.
pub fn evaluate_assertion(assertion: &Assertion, input: ClauseInput) -> Vec<ClauseResult> {
    iter_clause_inputs(assertion, input)
        .map(|(clause, input)| clause.kind().evaluate_clause(&input).unwrap_or(ClauseResult::UNKNOWN))
        .collect()
}

/// Returns whether every clause would hold if `snapshot` became the baseline and nothing changed.
pub fn is_already_satisfied(assertion: &Assertion, snapshot: &Snapshot) -> bool {
    is_satisfied_in_baseline(assertion, snapshot, false)
}

/// Like `is_already_satisfied`, for a pair that may be a guard.
pub fn is_satisfied_in_baseline(assertion: &Assertion, snapshot: &Snapshot, is_guard: bool) -> bool {
    let input = ClauseInput { is_same_appearance: Some(true), is_guard, ..ClauseInput::new(snapshot, None) };
    (assertion.requires_absence() || snapshot.find_invisible_node().is_none())
        && evaluate_assertion(assertion, input).iter().all(ClauseResult::has_passed)
}

/// Returns an error for the first clause whose arguments the browser rejects.
pub fn validate_clauses(assertion: &Assertion, expected_styles: &[ExpectedStyle]) -> Result<()> {
    split_expected_styles(assertion, expected_styles)
        .try_for_each(|(clause, styles)| clause.kind().validate_arguments(styles))
}

/// Returns each clause with a copy of `input` that has only the `expected_styles` of that clause.
pub fn iter_clause_inputs<'a, 'i>(
    assertion: &'a Assertion,
    input: ClauseInput<'i>,
) -> impl Iterator<Item = (&'a Clause, ClauseInput<'i>)> {
    split_expected_styles(assertion, input.expected_styles)
        .map(move |(clause, expected_styles)| (clause, ClauseInput { expected_styles, ..input }))
}

fn split_expected_styles<'a, 's>(
    assertion: &'a Assertion,
    mut expected_styles: &'s [ExpectedStyle],
) -> impl Iterator<Item = (&'a Clause, &'s [ExpectedStyle])> {
    let take_styles = move |clause: &Clause| expected_styles.split_off(..clause.list_declarations().len());
    assertion.0.iter().zip(assertion.0.iter().map(take_styles).map(Option::unwrap_or_default))
}

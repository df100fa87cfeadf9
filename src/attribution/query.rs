//! Selects the attribution queries to send to the page for a pair, based on its measurements.

pub use crate::assertion::{AttributionQuery, QueryKind};
use crate::assertion::{ClauseInput, ClauseResult, evaluate};
use crate::pair::Pair;
use crate::snapshot::Snapshot;
use crate::verdict::Change;

/// Returns queries for the invisible elements of `pair` if there are any, otherwise for its failing clauses, otherwise
/// for all clauses. `changes` are the differences from `baseline`.
pub fn build_queries<'a>(
    pair: &'a Pair,
    current: &Snapshot,
    baseline: Option<&Snapshot>,
    changes: &[Change],
) -> Vec<AttributionQuery<'a>> {
    let mut invisible_selectors = pair.list_selectors();
    invisible_selectors
        .retain(|selector| current.find_node(selector).is_some_and(|node| node.invisible_reason.is_some()));
    if !invisible_selectors.is_empty() && !pair.assertion.requires_absence() {
        let build_query = |selector| AttributionQuery::new(QueryKind::Hidden, selector, Vec::new());
        return invisible_selectors.into_iter().map(build_query).collect();
    }
    let changed_properties: Vec<String> = changes.iter().filter_map(Change::get_property).map(str::to_owned).collect();
    let input = ClauseInput { changed_properties: &changed_properties, ..ClauseInput::new(current, baseline) };
    let results = evaluate::evaluate_assertion(&pair.assertion, input);
    let has_failure = results.iter().any(ClauseResult::has_failed);
    // `input` has no comparison of appearance, so a clause that depends on one is always queried.
    evaluate::iter_clause_inputs(&pair.assertion, input)
        .zip(results)
        .filter(|((clause, _), result)| !has_failure || result.has_failed() || clause.requires_same_appearance())
        .flat_map(|((clause, input), _)| clause.kind().build_queries(&pair.selector, &input))
        .collect()
}

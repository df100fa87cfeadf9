//! Applies a rule to each element that an intent is about, and merges the results.

use super::context::DraftContext;
use super::intent::Intent;
use super::interpretation::{Interpretation, Interpretations, demote_unless};
use super::subjects::{Subjects, find_named_subjects};
use super::vocabulary::Topic;
use super::{alignment, reference_node, similarity};
use crate::assertion::Clause;
use crate::assertion::kinds::Each;

/// Applies `rule` to each subject of `intent`. Returns the interpretations that currently fail, and whether the best
/// one was omitted because it already holds.
pub fn interpret_for_subjects(
    intent: &Intent,
    context: &DraftContext,
    rule: fn(&Intent, &DraftContext) -> Interpretations,
) -> (Interpretations, bool) {
    let subjects = find_subjects(intent, context);
    // Each subject's selector and interpretations, with whether they currently fail.
    let mut results: Vec<(String, Vec<(Interpretation, bool)>)> = Vec::new();
    for node in &subjects.nodes {
        let node_context = DraftContext::from_node(node, context.layout);
        let node_context = if node_context.is_target() { context } else { &node_context };
        let evaluate = |interpretation: Interpretation| {
            let is_failing = interpretation.clauses.iter().any(|clause| node_context.is_clause_failing(clause));
            (interpretation, is_failing)
        };
        results.push((node_context.get_selector(), rule(intent, node_context).into_iter().map(evaluate).collect()));
    }
    // A cell without a number, for example, has no interpretation.
    let subject_count = results.len();
    results.retain(|(_, interpretations)| !interpretations.is_empty());
    let is_every_subject_covered = results.len() == subject_count;
    let rank_count = results.iter().map(|(_, interpretations)| interpretations.len()).min().unwrap_or(0);
    let merge_rank = |rank: usize| {
        let ranked = || results.iter().map(|(selector, interpretations)| (selector, &interpretations[rank].0));
        let is_uniform =
            is_every_subject_covered && ranked().all(|(_, other)| other.clauses == results[0].1[rank].0.clauses);
        let group = subjects.group.filter(|_| is_uniform);
        let mut clauses = Vec::new();
        for (selector, interpretation) in ranked() {
            let selector = group.map_or(selector, |group| &group.selector);
            for clause in interpretation.clauses.iter().map(|clause| scope_clause(clause, selector, context)) {
                clauses.extend((!clauses.contains(&clause)).then_some(clause));
            }
        }
        let omits_members = subjects.group.is_some_and(|group| !is_uniform && !group.is_complete);
        let omits_selection = subjects.group.is_none() && !is_every_subject_covered;
        let is_guess = omits_members || omits_selection || ranked().any(|(_, interpretation)| interpretation.is_guess);
        let is_failing = results.iter().any(|(_, interpretations)| interpretations[rank].1);
        is_failing.then_some(Interpretation { clauses, is_guess })
    };
    let merged: Vec<Option<Interpretation>> = (0..rank_count).map(merge_rank).collect();
    let is_first_satisfied = merged.first().is_some_and(Option::is_none);
    (demote_unless(subjects.is_certain, merged.into_iter().flatten().collect()), is_first_satisfied)
}

/// Makes `clause`, which is about one element, apply to the matches of `selector`.
fn scope_clause(clause: &Clause, selector: &str, context: &DraftContext) -> Clause {
    if selector == context.get_selector() || clause.get_selector_pair().is_some() {
        return clause.clone();
    }
    Clause::Each(Each { selector: selector.to_owned(), clause: Box::new(clause.clone()) })
}

fn find_subjects<'a>(intent: &Intent, context: &DraftContext<'a>) -> Subjects<'a> {
    use Topic::*;
    let is_relational = match intent.topic {
        Gap | Move | Order | Inline | Stack | Overlap | Scrollbar | Removal => true,
        Align | Center => !alignment::is_text_alignment(intent, context),
        Amount => {
            intent.find_side().is_some() || !reference_node::find_references(intent, None, context).nodes.is_empty()
        }
        LineHeight | Height => context.description.tag == "table",
        _ => false,
    };
    if is_relational || similarity::is_similarity_request(intent, context) {
        return Subjects { nodes: vec![&context.layout.target], group: None, is_certain: true };
    }
    find_named_subjects(intent, context)
}

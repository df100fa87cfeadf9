//! Rules for intents about the order and arrangement of elements.

use super::context::DraftContext;
use super::intent::Intent;
use super::interpretation::{Interpretations, build_style_clause, demote_unless, require_clauses};
use super::reference_node::{self, get_clause_selector, is_beside, is_outside_target, matches_token};
use super::vocabulary::{Mark, Topic};
use super::{alignment, subjects, typography};
use crate::assertion::kinds::{Aligned, Axis, Order};
use crate::assertion::{Clause, Edge, Op};
use crate::geometry::Side;
use crate::snapshot::layout_context::{ContextNode, Relation};
use crate::sort::StableSort;

/// Interprets "swap these two", "put it before Save" and "move it to the end".
pub fn interpret_order(intent: &Intent, context: &DraftContext) -> Interpretations {
    let side_token = intent.tokens.iter().rfind(|token| token.as_side().is_some());
    let is_extreme = intent.has_any_mark(&[Mark::First, Mark::Last]) && !intent.has_any_mark(&[Mark::Swap]);
    let Some((node, other, is_certain)) = resolve_pair(intent, context).filter(|_| !is_extreme) else {
        return interpret_extreme_position(intent, context);
    };
    let current_axis = if is_beside(node.rect, other.rect) { Axis::X } else { Axis::Y };
    let is_currently_first = matches!(Side::from_rects(node.rect, other.rect), Some(Side::Right | Side::Below));
    let (axis, is_first) = match side_token.and_then(|token| Some((token.as_side()?, token.has_mark(Mark::Sequence)))) {
        Some((side, is_sequence)) if !intent.has_any_mark(&[Mark::Swap]) && node.relation == Relation::Target => {
            let side_axis = if matches!(side, Side::Left | Side::Right) { Axis::X } else { Axis::Y };
            (if is_sequence { current_axis } else { side_axis }, matches!(side, Side::Left | Side::Above))
        }
        _ => (current_axis, !is_currently_first),
    };
    let (first, second) = if is_first { (node, other) } else { (other, node) };
    let mut clauses = build_order_clauses(first, second, axis, context);
    // "Right below Name" on an element that is further below asks for it to pass the next one.
    let peers = &context.layout.peers.members;
    let position = peers
        .iter()
        .position(|peer| peer.selector == other.selector)
        .filter(|_| !context.is_clause_failing(&clauses[0]));
    if let Some(next) = position
        .and_then(|index| peers.get(index.checked_add_signed(if is_first { -1 } else { 1 })?))
        .filter(|next| next.selector != node.selector)
    {
        let (first, second) = if is_first { (next, node) } else { (node, next) };
        clauses.extend(build_order_clauses(first, second, axis, context));
    }
    demote_unless(is_certain, require_clauses(clauses))
}

/// Interprets "side by side" and "stack them".
pub fn interpret_arrangement(intent: &Intent, context: &DraftContext) -> Interpretations {
    let mut nodes = reference_node::list_selection(context);
    if nodes.is_empty() {
        let references = reference_node::find_references(intent, None, context);
        let named_node = references.nodes.into_iter().find(|node| is_outside_target(node, context));
        nodes = match named_node {
            Some(node) => vec![node, context.subject],
            None if context.description.has_direct_text => Vec::new(),
            None => context.iter_related(Relation::Child).collect(),
        };
        if named_node.is_some() {
            nodes.sort_stable_by_key(|node| (node.rect.y as i64, node.rect.x as i64));
        }
    }
    if intent.topic == Topic::Stack && nodes.len() < 2 && context.get_style("display") == "inline" {
        return require_clauses([build_style_clause("display", Op::NotEqual, "inline")]);
    }
    let is_row = nodes.windows(2).all(|pair| pair[0].rect.intersect(pair[1].rect).h > 0.0);
    let is_own_text = nodes.len() < 2
        || (is_row && nodes[0].relation == Relation::Child && nodes.iter().any(|node| node.description.line_count > 1));
    if intent.topic == Topic::Inline && is_own_text && context.description.line_count > 1 {
        return typography::require_line_count(1);
    } else if intent.topic == Topic::Inline && is_row {
        return alignment::interpret_alignment(intent, context);
    }
    let axis = if intent.topic == Topic::Inline { Axis::X } else { Axis::Y };
    let build_clauses = |pair: &[&ContextNode]| {
        let (a, b) = (get_clause_selector(pair[0], context), get_clause_selector(pair[1], context));
        let is_level = axis == Axis::X && (pair[0].rect.h - pair[1].rect.h).abs() <= 1.0;
        let level_clause = is_level.then(|| Clause::Aligned(Aligned { a: a.clone(), b: b.clone(), edge: Edge::Y }));
        [Clause::Order(Order { a, b, axis })].into_iter().chain(level_clause)
    };
    demote_unless(
        !intent.is_negated || intent.has_any_mark(&[Mark::Not]),
        require_clauses(nodes.windows(2).flat_map(build_clauses)),
    )
}

/// Returns the element that moves, the element that it passes, and whether the note means those two.
fn resolve_pair<'a>(intent: &Intent, context: &DraftContext<'a>) -> Option<(&'a ContextNode, &'a ContextNode, bool)> {
    let selected_count = context.iter_related(Relation::Selected).count();
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let find_descendant = |token| {
        let candidates = children.iter().copied().chain(context.iter_related(Relation::Descendant));
        candidates.into_iter().find(|node| matches_token(node, token) && !matches_token(context.subject, token))
    };
    let names = intent.tokens.iter().filter(|token| token.as_text().is_some());
    let mut named_descendants: Vec<&ContextNode> = names.filter_map(find_descendant).collect();
    if named_descendants.is_empty() {
        named_descendants.extend(intent.tokens.iter().filter_map(find_descendant));
    }
    named_descendants.dedup_by_key(|node| node.selector.clone());
    if let [node, other, ..] = named_descendants[..] {
        return Some((node, other, true));
    }
    let references = reference_node::find_references(intent, None, context);
    let is_internal = !named_descendants.is_empty() && selected_count == 0;
    if let Some(node) = references.nodes.iter().find(|node| is_outside_target(node, context)).filter(|_| !is_internal) {
        let is_identified = reference_node::is_identified(node, intent, context);
        // A label stands for its row of a form.
        let mut peers = context.layout.peers.members.iter().filter(|peer| peer.selector != context.subject.selector);
        let node = peers.find(|peer| node.rect.compute_min_inset(peer.rect) >= 0.0).unwrap_or(node);
        return Some((context.subject, node, selected_count <= 1 && is_identified));
    }
    let similar_nodes = reference_node::find_similar_nodes(context);
    let side_node = intent.find_side().and_then(|side| reference_node::find_nearest_on_side(side, context));
    match children[..] {
        [first, second]
            if !context.description.has_direct_text
                && (similar_nodes.len() != 1 || !context.description.has_visible_box) =>
        {
            Some((first, second, intent.has_any_mark(&[Mark::Swap]) || is_internal))
        }
        _ if is_internal => None,
        _ if intent.has_any_mark(&[Mark::Swap]) && side_node.is_some() => Some((context.subject, side_node?, true)),
        _ => Some((context.subject, *similar_nodes.first()?, similar_nodes.len() == 1 && !references.is_unresolved)),
    }
}

/// Interprets "this should come first": the target element passes each of its peers.
fn interpret_extreme_position(intent: &Intent, context: &DraftContext) -> Interpretations {
    let is_first = intent
        .tokens
        .iter()
        .rfind(|token| token.has_mark(Mark::First) || token.has_mark(Mark::Last))
        .is_some_and(|token| token.has_mark(Mark::First));
    let named_descendant = subjects::find_named_descendants(&intent.tokens, context).into_iter().next();
    let node = named_descendant.unwrap_or(context.subject);
    let mut peers = match named_descendant {
        Some(_) => context
            .iter_related(Relation::Child)
            .filter(|child| child.rect.intersect(node.rect).area() == 0.0)
            .collect(),
        None => reference_node::find_similar_nodes(context),
    };
    let is_horizontal = matches!(intent.find_side(), Some(Side::Left | Side::Right));
    peers.retain(|peer| !is_horizontal || peer.rect.intersect(node.rect).h > 0.0);
    if is_horizontal && peers.is_empty() {
        return alignment::interpret_alignment(intent, context);
    }
    peers.sort_stable_by_key(|peer| (peer.rect.y + peer.rect.x) as i64);
    let Some(peer) = (if is_first { peers.first() } else { peers.last() })
        .filter(|_| intent.has_any_mark(&[Mark::First, Mark::Last]))
    else {
        return demote_unless(false, alignment::interpret_alignment(intent, context));
    };
    let axis = if is_beside(node.rect, peer.rect) { Axis::X } else { Axis::Y };
    let (first, second) = if is_first { (node, *peer) } else { (*peer, node) };
    let clauses = build_order_clauses(first, second, axis, context);
    // The last button of a row that should be "at the far right" is a matter of alignment.
    if !context.is_clause_failing(&clauses[0]) {
        return demote_unless(is_horizontal, alignment::interpret_alignment(intent, context));
    }
    demote_unless(is_first || context.layout.peers.is_complete, require_clauses(clauses))
}

/// The order of two column headers also applies to their cells.
fn build_order_clauses(first: &ContextNode, second: &ContextNode, axis: Axis, context: &DraftContext) -> Vec<Clause> {
    let cell_selectors = [first, second].map(|node| node.description.first_cell_selector.clone());
    let selector_pairs = [[first, second].map(|node| get_clause_selector(node, context)), cell_selectors];
    let selector_pairs = selector_pairs.into_iter().filter(|selectors| !selectors.contains(&String::new()));
    selector_pairs.map(|[a, b]| Clause::Order(Order { a, b, axis })).collect()
}

//! Rules for intents about alignment: of an element's text within it, or of its box with other elements.

use super::context::{DraftContext, get_node_style, has_different_value, parse_px, to_css_side};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_style_clause, demote_unless, guess_clauses, rank_clauses, require_clauses,
};
use super::reference_node::{
    self, MIN_LARGE_BOX_HEIGHT, get_clause_selector, is_beside, is_in_container, is_outside_target, measure_distance,
};
use super::subjects;
use super::tokens::Token;
use super::vocabulary::{Mark, Topic};
use crate::assertion::kinds::{Aligned, Gap, Same};
use crate::assertion::{Clause, Edge, Op};
use crate::geometry::{Rect, Side};
use crate::snapshot::layout_context::{ContextNode, Relation};

/// Edges more than this many px apart are assumed not to be intended to align, unless the note names the element.
const MAX_MISALIGNMENT: f64 = 48.0;

/// Returns whether `intent` is about the text inside the element rather than about its box.
pub fn is_text_alignment(intent: &Intent, context: &DraftContext) -> bool {
    let Some(edge) = parse_horizontal_edge(intent) else { return false };
    if !context.is_target() {
        return true;
    }
    let selection = reference_node::list_selection(context);
    let references = reference_node::find_references(intent, None, context);
    let has_reference = selection.is_empty()
        && intent.has_any_mark(&[Mark::With, Mark::Conjunction, Mark::Locative])
        && references.nodes.first().is_some_and(|node| is_outside_target(node, context));
    let is_box_aligned = selection
        .iter()
        .all(|node| measure_offset(edge, node.rect, context.rect) <= 1.0 || node.rect.intersect(context.rect).h > 0.0);
    let available_width = context.rect.w - context.get_style_px("padding-left") - context.get_style_px("padding-right");
    let has_free_space =
        context.description.content_width < available_width - 4.0 || context.description.line_count > 1;
    let fills_container = context
        .iter_related(Relation::Container)
        .next()
        .is_none_or(|container| measure_offset(Edge::X, container.rect, context.rect) <= 1.0);
    let is_text = intent.has_any_mark(&[Mark::Text, Mark::Inside, Mark::Numeric])
        || (context.is_plain_text() && (edge != Edge::X || fills_container || context.description.line_count <= 1))
        || (fills_container && context.description.has_direct_text);
    let is_flex = context.get_style("display").ends_with("flex") || context.get_style("display").ends_with("grid");
    context.is_cell() && selection.iter().all(|node| node.description.tag == context.description.tag)
        || (intent.has_any_mark(&[Mark::Column]) && !context.layout.column.members.is_empty())
        || (!has_reference && is_box_aligned && !is_flex && is_text && (has_free_space || context.is_field()))
}

pub fn interpret_alignment(intent: &Intent, context: &DraftContext) -> Interpretations {
    if is_text_alignment(intent, context) {
        return interpret_text_alignment(intent, context);
    }
    let (edge, side) = parse_edge_and_side(intent);
    let edge = edge.filter(|_| !intent.has_any_mark(&[Mark::Forbid]));
    let mut references = reference_node::find_references(intent, side, context);
    // "To the right of the toolbar" names a container, and "in line with the button" a reference.
    let is_placement =
        edge.is_some() && !intent.has_reference && !intent.has_any_mark(&[Mark::Conjunction, Mark::Locative]);
    let is_vertical = intent.has_any_mark(&[Mark::Vertical]) || matches!(edge, Some(Edge::Top | Edge::Bottom));
    references.nodes.retain(|node| {
        node.relation == Relation::Selected
            || (!is_placement
                && (!is_vertical
                    || node.rect.expand_by(MAX_MISALIGNMENT / 2.0).intersect(context.rect).h > 0.0
                        && node.rect.intersect(context.rect).w <= 0.0))
    });
    let content_offset = interpret_content_offset(context);
    if context.is_cell() && !content_offset.is_empty() {
        return content_offset;
    }
    let selection = reference_node::list_selection(context);
    let group = if selection.is_empty() && references.nodes.is_empty() {
        subjects::find_named_subjects(intent, context).nodes
    } else {
        selection
    };
    let is_row = group.len() > 1 && group.windows(2).all(|pair| pair[0].rect.intersect(pair[1].rect).h > 0.0);
    if group.len() > 1 && !(is_row && matches!(edge, Some(Edge::Left | Edge::Right))) {
        let edge = edge.unwrap_or_else(|| infer_edge(intent, group[0].rect, group[1].rect));
        // Elements that are side by side cannot share a left or right edge.
        let is_possible = !matches!(edge, Edge::Left | Edge::Right)
            || group.windows(2).all(|pair| pair[0].rect.intersect(pair[1].rect).h <= 0.0);
        return demote_unless(
            is_possible,
            require_clauses(group[1..].iter().map(|node| build_aligned_clause(group[0], node, edge, context))),
        );
    }
    // "The one above" is an element of the same kind, if there is one.
    let side_node = side.and_then(|side| {
        let mut similar_nodes = reference_node::find_similar_nodes(context).into_iter();
        similar_nodes
            .find(|node| Side::from_rects(context.rect, node.rect) == Some(side))
            .or_else(|| reference_node::find_nearest_on_side(side, context))
    });
    if let Some(node) = references
        .nodes
        .first()
        .copied()
        .or(side_node)
        .filter(|node| !is_row && (is_outside_target(node, context) || edge.is_none()))
        .filter(|node| {
            edge.is_none_or(|edge| measure_offset(edge, node.rect, find_edge_node(edge, context).rect) > 1.0)
        })
    {
        // An element that is not named by its text, and is far from aligned, is probably not the one that the note means.
        let is_identified =
            node.relation == Relation::Selected || intent.tokens.iter().any(|token| token.as_text().is_some());
        let edge = edge.unwrap_or_else(|| infer_edge(intent, node.rect, context.rect));
        let other_edges = Edge::ALL
            .into_iter()
            .map(|(_, edge)| edge)
            .filter(|edge| measure_offset(*edge, node.rect, context.rect) <= MAX_MISALIGNMENT);
        let clauses = [edge]
            .into_iter()
            .chain(other_edges)
            .map(|edge| build_aligned_clause(node, find_edge_node(edge, context), edge, context));
        let is_near = measure_offset(edge, node.rect, context.rect) <= MAX_MISALIGNMENT
            || reference_node::overlaps_on_any_axis(node.rect, context.rect);
        // Of several elements of the named kind, each may be the one, unless they agree.
        let is_rival = |other: &&ContextNode| {
            other.relation == Relation::Neighbor
                && is_in_container(other, context)
                && measure_offset(edge, other.rect, node.rect) > 1.0
                && other.rect.intersect(node.rect).area() <= 0.0
        };
        let is_unambiguous = is_near && !references.nodes.iter().take(3).any(is_rival);
        return demote_unless(is_identified || is_unambiguous, rank_clauses(clauses));
    }
    let misalignments = [interpret_misalignments(edge, intent, context), content_offset].concat();
    match edge {
        Some(edge @ (Edge::Left | Edge::Right))
            if misalignments.is_empty() || !intent.has_any_mark(&[Mark::With, Mark::Not]) =>
        {
            [demote_unless(!references.is_unresolved, interpret_flush_position(edge, intent, context)), misalignments]
                .concat()
        }
        _ => misalignments,
    }
}

pub fn interpret_centering(intent: &Intent, context: &DraftContext) -> Interpretations {
    // "It ended up in the middle" does not ask for centering.
    if intent.role != Role::Request && intent.sign == 0.0 && intent.has_any_mark(&[Mark::Middle]) {
        return Vec::new();
    } else if is_text_alignment(intent, context) {
        return interpret_text_alignment(intent, context);
    }
    let mut references = reference_node::find_references(intent, None, context);
    let is_vertical = intent.has_any_mark(&[Mark::Vertical]) && !intent.has_any_mark(&[Mark::Horizontal]);
    references.nodes.retain(|node| {
        !is_vertical || node.rect.intersect(context.rect).h > 0.0 || node.relation == Relation::Selected
    });
    if let Some(interpretations) = interpret_group_centering(intent, context) {
        return interpretations;
    }
    // "In the card" refers to the enclosing card, and "with the card" to an adjacent card.
    let named_node = references.nodes.iter().copied().min_by_key(|node| {
        node.relation != Relation::Selected
            && (node.relation == Relation::Container) == intent.has_any_mark(&[Mark::With])
    });
    // A label is centered together with the description under it, as the row that contains both is.
    let is_stacked = |node: &ContextNode| {
        let mut others = context
            .iter_related(Relation::Neighbor)
            .filter(|other| other.description.has_direct_text && other.selector != node.selector);
        others.any(|other| {
            reference_node::is_in_container(other, context)
                && other.rect.intersect(node.rect).w > 0.0
                && other.rect.intersect(node.rect).h <= 0.0
        })
    };
    let named_node = named_node.filter(|node| !is_vertical || node.relation != Relation::Neighbor || !is_stacked(node));
    let descendants =
        subjects::find_named_descendants(&reference_node::collect_subject_tokens(&intent.tokens), context);
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let is_wrapper = !context.description.is_painted || intent.has_any_mark(&[Mark::Inside, Mark::Text]);
    let inner_node =
        descendants.first().copied().or(children.first().copied().filter(|_| is_wrapper && children.len() == 1));
    let row_neighbor =
        reference_node::find_adjacent_nodes(context).into_iter().find(|node| is_beside(context.rect, node.rect));
    let build_clause = |edge: Edge| {
        let get_size = |rect: Rect| if edge == Edge::X { rect.w } else { rect.h };
        if let Some(inner_node) =
            inner_node.filter(|node| get_size(node.rect) < get_size(context.rect) - 2.0 && named_node.is_none())
        {
            return Some(build_aligned_clause(context.subject, inner_node, edge, context));
        }
        let container =
            context.iter_related(Relation::Container).find(|node| get_size(node.rect) > get_size(context.rect) + 1.0);
        Some(build_aligned_clause(named_node.or(container)?, context.subject, edge, context))
    };
    let is_shallow = context
        .iter_related(Relation::Container)
        .next()
        .is_some_and(|container| container.rect.h < context.rect.h + 2.0 * MAX_MISALIGNMENT);
    // In a row, horizontal positions are determined by the siblings, so an off-center element is offset vertically.
    let is_in_row = named_node.map_or(row_neighbor.is_some() && is_shallow && inner_node.is_none(), |node| {
        is_beside(context.rect, node.rect)
    });
    let is_own_text = intent.has_any_mark(&[Mark::Text, Mark::Inside])
        && inner_node.is_none()
        && named_node.is_none()
        && !context.is_plain_text();
    let interpretations = match (intent.has_any_mark(&[Mark::Horizontal]), intent.has_any_mark(&[Mark::Vertical])) {
        (true, true) => require_clauses([Edge::X, Edge::Y].into_iter().filter_map(build_clause)),
        (false, true) => rank_clauses(
            build_clause(Edge::Y)
                .into_iter()
                .chain(row_neighbor.map(|node| build_aligned_clause(node, context.subject, Edge::Y, context))),
        ),
        (true, false) => demote_unless(!is_in_row, require_clauses(build_clause(Edge::X))),
        (false, false) => {
            let edges = if is_in_row { [Edge::Y, Edge::X] } else { [Edge::X, Edge::Y] };
            let clauses = edges.into_iter().filter_map(build_clause).filter(|clause| context.is_clause_failing(clause));
            demote_unless(
                !is_in_row
                    || named_node.is_some()
                    || build_clause(Edge::Y).is_some_and(|clause| context.is_clause_failing(&clause)),
                rank_clauses(clauses),
            )
        }
    };
    let is_group = children.len() > 1
        && inner_node.is_none()
        && (!context.description.is_painted
            || intent.has_any_mark(&[Mark::Inside])
            || intent.tokens.iter().any(|token| token.key == "in"))
        || context.iter_related(Relation::Selected).count() > 1;
    demote_unless(!is_own_text && !is_group && !intent.has_any_mark(&[Mark::Forbid, Mark::Needless]), interpretations)
}

/// Interprets the centering of the contents of a row or a box that is already as wide as it can be.
fn interpret_group_centering(intent: &Intent, context: &DraftContext) -> Option<Interpretations> {
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let content_width = children.iter().map(|child| child.rect).reduce(Rect::union)?.w;
    let is_centered = context
        .iter_related(Relation::Container)
        .next()
        .is_none_or(|container| measure_offset(Edge::X, container.rect, context.rect) <= 1.0);
    let is_group = (children.len() > 1 || context.description.has_direct_text)
        && content_width < context.rect.w - MAX_MISALIGNMENT
        && (is_centered || !context.description.is_painted)
        && children.windows(2).all(|pair| is_beside(pair[0].rect, pair[1].rect))
        && context.iter_related(Relation::Selected).next().is_none()
        && !intent.has_any_mark(&[Mark::Vertical, Mark::With, Mark::Forbid, Mark::Needless]);
    let property = if context.is_flex_row() { "justify-content" } else { "text-align" };
    is_group.then(|| require_clauses([build_style_clause(property, Op::Equal, "center")]))
}

fn interpret_text_alignment(intent: &Intent, context: &DraftContext) -> Interpretations {
    let build_clause = |op, value| build_style_clause("text-align", op, value);
    let value = match parse_horizontal_edge(intent) {
        Some(Edge::X) => "center",
        edge => edge.unwrap_or(Edge::Left).name(),
    };
    let is_current = context.get_style("text-align") == value;
    match value {
        _ if intent.is_rejected() && is_current => guess_clauses([build_clause(Op::NotEqual, value)]),
        // Text is left-aligned by `left`, and by `start`, which is the default.
        "left" => require_clauses(["center", "right"].map(|other| build_clause(Op::NotEqual, other))),
        _ => demote_unless(!intent.has_any_mark(&[Mark::Vertical]), require_clauses([build_clause(Op::Equal, value)])),
    }
}

/// Interprets the misalignment of an element whose box is aligned: its content is placed unlike that of its peers.
fn interpret_content_offset(context: &DraftContext) -> Interpretations {
    let group = if context.is_cell() { &context.layout.column } else { &context.layout.peers };
    let peers: Vec<&ContextNode> =
        group.members.iter().filter(|node| node.selector != context.subject.selector).collect();
    let Some(peer) = peers.first() else { return Vec::new() };
    let is_outlier = |property: &&str| {
        has_different_value(context.subject, peer, property)
            && peers.iter().all(|other| !has_different_value(other, peer, property))
    };
    let properties: Vec<String> =
        ["text-align", "padding-left"].into_iter().filter(is_outlier).map(str::to_owned).collect();
    require_clauses(
        (!properties.is_empty())
            .then(|| Clause::Same(Same { a: context.get_selector(), b: peer.selector.clone(), properties })),
    )
}

/// Interprets "put it on the right": the element, or the children of a wrapper, must reach the content edge of the
/// container. That edge is only measurable through an element that lies on it.
fn interpret_flush_position(edge: Edge, intent: &Intent, context: &DraftContext) -> Interpretations {
    let get_content_edge = |node: &ContextNode| {
        let get_length = |property: &str| parse_px(get_node_style(node, &property.replace('*', edge.name())));
        let inset = get_length("padding-*") + get_length("border-*-width");
        edge.get_coordinate(node.rect) + if edge == Edge::Left { inset } else { -inset }
    };
    let select_outermost = |nodes: Vec<&'_ ContextNode>| {
        let get_key =
            |node: &&ContextNode| (edge.get_coordinate(node.rect) * if edge == Edge::Left { -1.0 } else { 1.0 }) as i64;
        nodes.into_iter().max_by_key(get_key).cloned()
    };
    let outer_child = select_outermost(context.iter_related(Relation::Child).collect()).filter(|child| {
        !context.is_control()
            && !context.description.has_direct_text
            && (edge.get_coordinate(child.rect) - get_content_edge(context.subject)).abs() > MAX_MISALIGNMENT
    });
    let container = match outer_child {
        Some(_) => Some(context.subject),
        None => context.iter_related(Relation::Container).find(|node| node.rect.w > context.rect.w + 1.0),
    };
    let Some(container) = container else { return Vec::new() };
    let row = context.iter_related(Relation::Neighbor).filter(|node| {
        context.rect.intersect(node.rect).h > 0.0 && node.rect.compute_min_inset(container.rect) >= -1.0
    });
    let outer_sibling = select_outermost(row.chain([context.subject]).collect())
        .filter(|node| outer_child.is_none() && node.selector != context.subject.selector);
    let node = outer_child.as_ref().unwrap_or(context.subject);
    let stacked_nodes =
        [Relation::Neighbor, Relation::Landmark].into_iter().flat_map(|relation| context.iter_related(relation));
    let stacked_nodes = stacked_nodes.filter(|other| other.rect.intersect(context.rect).h <= 0.0);
    let flush_node = [container]
        .into_iter()
        .chain(stacked_nodes)
        .find(|other| (edge.get_coordinate(other.rect) - get_content_edge(container)).abs() <= 0.5);
    // With a sibling further out, either the whole row moves or the element passes the sibling.
    let nodes = outer_sibling.iter().chain([node]);
    let mut interpretations =
        rank_clauses(nodes.filter_map(|node| Some(build_aligned_clause(flush_node?, node, edge, context))));
    let inner_side = if edge == Edge::Left { Side::Right } else { Side::Left };
    let inner_sibling = match outer_child {
        Some(_) => context
            .iter_related(Relation::Child)
            .filter(|child| Side::from_rects(node.rect, child.rect) == Some(inner_side))
            .min_by_key(|child| measure_distance(node.rect, child.rect) as i64),
        None => reference_node::find_nearest_on_side(inner_side, context)
            .filter(|sibling| sibling.rect.compute_min_inset(container.rect) >= -1.0),
    };
    let build_gap = |sibling: &ContextNode, op, px: f64| {
        Clause::Gap(Gap { a: sibling.selector.clone(), b: get_clause_selector(node, context), op, px: px.round() })
    };
    match (interpretations.first_mut(), inner_sibling) {
        // The buttons of a row move together.
        (Some(first), Some(sibling)) if outer_child.is_some() && sibling.description.tag == node.description.tag => {
            first.clauses.push(build_gap(
                sibling,
                Op::AtMost,
                measure_distance(node.rect, sibling.rect) + MAX_MISALIGNMENT,
            ));
        }
        // A single element leaves its siblings behind.
        (Some(first), Some(sibling))
            if outer_child.is_none()
                && !subjects::is_plural_subject(&intent.tokens)
                && is_beside(sibling.rect, node.rect)
                && intent.has_any_mark(&[Mark::Move, Mark::Placement]) =>
        {
            first.clauses.push(build_gap(
                sibling,
                Op::AtLeast,
                measure_distance(node.rect, sibling.rect) + MAX_MISALIGNMENT / 4.0,
            ));
        }
        (None, _) if outer_child.is_some() && context.is_flex_row() && edge == Edge::Right => {
            interpretations = require_clauses([build_style_clause("justify-content", Op::Equal, "flex-end")]);
        }
        // Without an element on the content edge, the move is measured from a sibling of another kind, which stays.
        (None, Some(sibling)) if sibling.description.tag != node.description.tag => {
            let free_space = (get_content_edge(container) - edge.get_coordinate(node.rect)).abs();
            interpretations = require_clauses([build_gap(
                sibling,
                Op::AtLeast,
                measure_distance(node.rect, sibling.rect) + 0.9 * free_space,
            )]);
        }
        _ => {}
    }
    // "The primary button on the right" of a row is about the order.
    let names_child = outer_child.is_some()
        && intent
            .tokens
            .iter()
            .any(|token| token.as_text().is_some() || token.key.starts_with("primary") || token.key.starts_with('主'));
    demote_unless(outer_sibling.is_none() && !names_child, interpretations)
}

/// Returns the element whose `edge` a user sees: the outermost child of a wrapper that paints nothing, or else the subject.
fn find_edge_node<'a>(edge: Edge, context: &DraftContext<'a>) -> &'a ContextNode {
    let children = context
        .iter_related(Relation::Child)
        .filter(|_| !context.description.is_painted && matches!(edge, Edge::Left | Edge::Right));
    let child = children.min_by_key(|child| measure_offset(edge, child.rect, context.rect) as i64);
    child.filter(|child| measure_offset(edge, child.rect, context.rect) > 1.0).unwrap_or(context.subject)
}

/// Returns the horizontal edge that `intent` asks for, where `Edge::X` is the center.
fn parse_horizontal_edge(intent: &Intent) -> Option<Edge> {
    match intent.topic {
        Topic::Center if intent.has_any_mark(&[Mark::Vertical]) => None,
        Topic::Center => Some(Edge::X),
        _ => parse_edge_and_side(intent).0.filter(|edge| matches!(edge, Edge::Left | Edge::Right)),
    }
}

/// Returns the edge to align and the side on which the reference element is located. In "left-align with the field
/// above", these are left and above.
fn parse_edge_and_side(intent: &Intent) -> (Option<Edge>, Option<Side>) {
    let (mut edge, mut reference_side) = (None, None);
    for (index, token) in intent.tokens.iter().enumerate() {
        let Some(side) = token.as_side() else { continue };
        let (before, next) = (&intent.tokens[..index], intent.tokens.get(index + 1));
        let is_noun_phrase_part = |next: &Token| {
            (next.has_mark(Mark::Of) && !next.key.is_ascii()) || next.names_element() || next.has_mark(Mark::This)
        };
        // Matches a phrase such as "the card on the left".
        let follows_preposition = matches!(before, [.., node, preposition, _] if preposition.has_mark(Mark::On) && (node.is_nominal() || node.has_mark(Mark::Pronoun)));
        let is_location =
            token.has_mark(Mark::Locative) || follows_preposition || next.is_some_and(is_noun_phrase_part);
        if is_location && super::tokens::has_any_mark(before, &[Mark::With]) || token.has_mark(Mark::Locative) {
            reference_side = Some(side);
        } else if !before
            .last()
            .is_some_and(|previous| previous.has_mark(Mark::Former) || previous.has_mark(Mark::Instead))
        {
            edge = Some(side);
        }
    }
    let edge = edge.and_then(|side| Edge::ALL.into_iter().find(|(name, _)| *name == to_css_side(side)));
    (edge.map(|(_, edge)| edge), reference_side)
}

/// Returns the edge that a user means by "line up" for the boxes `a` and `b`.
fn infer_edge(intent: &Intent, a: Rect, b: Rect) -> Edge {
    let is_row = is_beside(a, b) && (a.intersect(b).h > 0.0 || intent.has_any_mark(&[Mark::Vertical]));
    match () {
        () if is_row && a.h.max(b.h) > MIN_LARGE_BOX_HEIGHT => Edge::Top,
        () if is_row => Edge::Y,
        () if measure_offset(Edge::Left, a, b) <= 1.0
            || measure_offset(Edge::Left, a, b) > MAX_MISALIGNMENT.max(measure_offset(Edge::Right, a, b)) =>
        {
            Edge::Right
        }
        () => Edge::Left,
    }
}

/// Returns clauses for the edges that are almost aligned with a peer. Used when the note names no element.
fn interpret_misalignments(edge: Option<Edge>, intent: &Intent, context: &DraftContext) -> Interpretations {
    let similar_nodes = reference_node::find_similar_nodes(context);
    let peers = similar_nodes.iter().copied().take(3).chain(reference_node::find_adjacent_nodes(context));
    let mut candidates = Vec::new();
    for node in peers {
        let is_row = is_beside(context.rect, node.rect);
        let default_edge = if is_row { infer_edge(intent, node.rect, context.rect) } else { Edge::Left };
        let edge = edge.unwrap_or(default_edge);
        let is_applicable =
            is_row != matches!(edge, Edge::Left | Edge::Right) && (is_row || !intent.has_any_mark(&[Mark::Vertical]));
        let offset = measure_offset(edge, node.rect, context.rect);
        if is_applicable && offset > 1.0 && offset <= MAX_MISALIGNMENT {
            let is_similar = similar_nodes.iter().any(|other| other.selector == node.selector);
            candidates.push((
                is_similar,
                edge,
                edge.get_coordinate(node.rect),
                build_aligned_clause(node, context.subject, edge, context),
            ));
        }
    }
    let Some((is_similar, best_edge, best_coordinate, _)) = candidates.first().cloned() else { return Vec::new() };
    let is_unanimous = candidates
        .iter()
        .filter(|candidate| candidate.0 == is_similar)
        .all(|(_, edge, coordinate, _)| *edge == best_edge && (coordinate - best_coordinate).abs() <= 1.0);
    demote_unless(is_unanimous, rank_clauses(candidates.into_iter().map(|(.., clause)| clause)))
}

fn measure_offset(edge: Edge, a: Rect, b: Rect) -> f64 {
    (edge.get_coordinate(a) - edge.get_coordinate(b)).abs()
}

fn build_aligned_clause(reference: &ContextNode, node: &ContextNode, edge: Edge, context: &DraftContext) -> Clause {
    Clause::Aligned(Aligned { a: get_clause_selector(reference, context), b: get_clause_selector(node, context), edge })
}

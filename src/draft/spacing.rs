//! Rules for intents about the spacing around and inside the target element.

use super::amount::{self, Bound, compute_spacing_step};
use super::context::{DraftContext, SIDES, get_node_style, parse_px, to_css_side};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_length_clause, demote_unless, guess_clauses, rank_clauses, require_clauses,
};
use super::quantity::NumberMode;
use super::reference_node::{self, get_clause_selector, is_outside_target, matches_token, measure_distance};
use super::tokens::Token;
use super::vocabulary::{Mark, PhraseMeaning, Topic};
use super::{sizes, subjects, typography};
use crate::assertion::kinds::{Each, Fits, Gap, Inside};
use crate::assertion::{Clause, Op};
use crate::geometry::{Side, round_for_display};
use crate::snapshot::layout_context::{ContextNode, Relation};

/// If a box has less padding than this, in px, a note such as "cramped" refers to its padding.
const TIGHT_PADDING: f64 = 8.0;
/// The equivalent threshold for line height, in em.
const TIGHT_LINE_HEIGHT: f64 = 1.3;
/// A note such as "too much space" is assumed not to refer to an element more than this many px away.
const MAX_NEIGHBOR_DISTANCE: f64 = 240.0;
/// The smallest move, in px, that a person notices.
const MIN_MOVE_DISTANCE: f64 = 3.0;

/// Returns the guesses for an empty note: a larger gap to each selected element, then to each adjacent element.
pub fn interpret_empty_note(context: &DraftContext) -> Interpretations {
    let nodes = context.iter_related(Relation::Selected).chain(reference_node::find_adjacent_nodes(context));
    guess_clauses(nodes.filter(|node| is_outside_target(node, context)).map(|node| {
        let bound = compute_spacing_step(measure_distance(context.rect, node.rect), 1.0);
        build_gap_clause(node, context.subject, bound, context)
    }))
}

/// Interprets a note about an icon and the text beside it, if that is a bare text node, which no clause can refer to.
pub fn interpret_bare_text_relation(intent: &Intent, context: &DraftContext) -> Option<Interpretations> {
    let parent = context
        .iter_related(Relation::Container)
        .next()
        .filter(|node| node.description.has_direct_text && context.get_text().is_empty())?;
    let is_relation = matches!(intent.topic, Topic::Gap | Topic::Align | Topic::Center | Topic::Order)
        && intent.has_any_mark(&[Mark::Text]);
    let current = parse_px(get_node_style(parent, "column-gap"));
    let clause = (intent.topic == Topic::Gap).then(|| {
        let clause = Box::new(build_length_clause("column-gap", compute_spacing_bound(intent, context, current)));
        Clause::Each(Each { selector: parent.selector.clone(), clause })
    });
    is_relation.then(|| demote_unless(current > 0.0, require_clauses(clause)))
}

pub fn interpret_gap(intent: &Intent, context: &DraftContext) -> Interpretations {
    let interpretations = interpret_own_gap(intent, context);
    let peers = &context.layout.peers;
    let is_peer = |selector: &str| {
        context.find_node(selector).is_some_and(|node| peers.members.iter().any(|peer| peer.selector == node.selector))
    };
    let Some([Clause::Gap(gap)]) = interpretations.first().map(|first| &first.clauses[..]) else {
        return interpretations;
    };
    if !intent.has_any_mark(&[Mark::Universal]) || peers.members.is_empty() || (is_peer(&gap.a) && is_peer(&gap.b)) {
        return interpretations;
    }
    // A `gap` clause is about one pair, so "on all items" is asserted through the property that makes the gap.
    let distance = context.snapshot.find_rects(&gap.a, &gap.b).map(|(a, b)| measure_distance(a, b));
    let properties = ["column-gap", "margin-bottom", "margin-top", "margin-right", "margin-left"];
    let clause = properties
        .into_iter()
        .find(|property| distance == Some(context.get_style_px(property)) && distance != Some(0.0))
        .map(|property| {
            Clause::Each(Each {
                selector: peers.selector.clone(),
                clause: Box::new(build_length_clause(property, (gap.op, gap.px))),
            })
        });
    [require_clauses(clause), demote_unless(false, interpretations)].concat()
}

fn interpret_own_gap(intent: &Intent, context: &DraftContext) -> Interpretations {
    let intent = &match intent.is_negated && !intent.is_forbidden() {
        // "No space between them" reports a defect: it requests more space.
        true => intent.with_sign(1.0),
        false => intent.clone(),
    };
    let sequence = find_sequence(intent, context);
    let is_comparison =
        intent.has_any_mark(&[Mark::Same]) || (intent.has_any_mark(&[Mark::Than]) && intent.role == Role::Complaint);
    // The gap between an icon and a bare text node is only measurable as a style.
    if intent.has_any_mark(&[Mark::Icon])
        && context.is_flex_row()
        && context.description.has_direct_text
        && !is_comparison
    {
        let bound = compute_spacing_bound(intent, context, context.get_style_px("column-gap"));
        return demote_unless(
            context.get_style_px("column-gap") > 0.0,
            require_clauses([build_length_clause("column-gap", bound)]),
        );
    }
    if intent.numbers.is_empty() && is_comparison {
        return interpret_even_gaps(&sequence, context);
    }
    if sequence.len() > 1 {
        let is_row_sequence = sequence.iter().all(|node| matches!(node.description.tag.as_str(), "tr" | "td" | "th"));
        return demote_unless(
            !is_row_sequence && has_direction(intent),
            require_sequence_gaps(&sequence, intent, context),
        );
    }
    let references = reference_node::find_references(intent, intent.find_side(), context);
    if let Some(interpretations) = interpret_inner_spacing(intent, &references.nodes, context) {
        // "These three are cramped" is about gaps between parts that were not found.
        let is_size = |clause: &Clause| matches!(clause, Clause::Size(_));
        let is_resize = interpretations.first().is_some_and(|first| first.clauses.iter().any(is_size));
        return demote_unless(
            !(is_resize && intent.has_any_mark(&[Mark::Each]) && !intent.has_any_mark(&[Mark::Part])),
            interpretations,
        );
    }
    let build_clause = |node: &ContextNode| {
        let bound = compute_spacing_bound(intent, context, measure_distance(context.rect, node.rect));
        build_gap_clause(node, context.subject, bound, context)
    };
    let sides = list_sides(intent);
    let named_node =
        references.nodes.iter().copied().find(|node| is_outside_target(node, context)).filter(|_| sides.len() < 2);
    let side_nodes = sides.iter().filter_map(|side| reference_node::find_nearest_on_side(*side, context));
    let explicit_nodes: Vec<&ContextNode> = named_node.map_or_else(|| side_nodes.collect(), |node| vec![node]);
    let mut adjacent_nodes = reference_node::find_adjacent_nodes(context);
    if intent.sign < 0.0 {
        adjacent_nodes.retain(|node| measure_distance(context.rect, node.rect) <= MAX_NEIGHBOR_DISTANCE);
        adjacent_nodes.reverse();
    }
    // Without a named element, the note means the gap that is clearly the tightest or the widest.
    let distances: Vec<f64> = adjacent_nodes.iter().map(|node| measure_distance(context.rect, node.rect)).collect();
    let is_dominant = sides.is_empty()
        && match distances[..] {
            [first, second, ..] => intent.sign != 0.0 && first.max(second) >= 1.5 * first.min(second) + 2.0,
            _ => true,
        };
    // If one of the two elements is inside the target element, so is the other.
    let names_descendant = intent.has_any_mark(&[Mark::Between])
        && context.description.has_visible_box
        && context.iter_related(Relation::Child).count() > 2
        && !subjects::find_named_descendants(&intent.tokens, context).is_empty();
    let mut interpretations = demote_unless(
        !names_descendant && named_node.is_none_or(|node| reference_node::is_identified(node, intent, context)),
        require_clauses(explicit_nodes.iter().map(|node| build_clause(node))),
    );
    let margin_clause = sides
        .first()
        .filter(|_| explicit_nodes.is_empty())
        .and_then(|side| build_margin_clause(*side, intent, context));
    interpretations.extend(guess_clauses(margin_clause));
    // A second, larger step is offered for a vague note.
    if let Some(Clause::Gap(gap)) = explicit_nodes
        .first()
        .or(adjacent_nodes.first())
        .map(|node| build_clause(node))
        .filter(|_| intent.numbers.is_empty() && !intent.is_negated)
    {
        if interpretations.is_empty() {
            interpretations = demote_unless(is_dominant, require_clauses([Clause::Gap(gap.clone())]));
        }
        let (op, px) = compute_spacing_step(gap.px, intent.sign);
        interpretations.extend(guess_clauses([Clause::Gap(Gap { op, px, ..gap })]));
    }
    interpretations.extend(demote_unless(is_dominant, rank_clauses(adjacent_nodes.into_iter().map(build_clause))));
    demote_unless(has_direction(intent), interpretations)
}

fn has_direction(intent: &Intent) -> bool {
    // A larger number is more likely to be a size.
    intent.numbers.iter().all(|number| number.value <= MAX_NEIGHBOR_DISTANCE / 2.0)
        && (intent.sign != 0.0 || !intent.numbers.is_empty() || intent.role == Role::Request)
}

/// Returns the sides that the note names, as in "above and below".
fn list_sides(intent: &Intent) -> Vec<Side> {
    match intent.find_side() {
        Some(side) => vec![side],
        None if intent.has_any_mark(&[Mark::Vertical]) => vec![Side::Above, Side::Below],
        None if intent.has_any_mark(&[Mark::Horizontal]) => vec![Side::Left, Side::Right],
        None => Vec::new(),
    }
}

/// Returns the elements between which the note wants gaps: the selection, two named descendants, the target element's
/// children, or its peers. Returns fewer than two for a note about the target element's own surroundings.
fn find_sequence<'a>(intent: &Intent, context: &DraftContext<'a>) -> Vec<&'a ContextNode> {
    let selection = reference_node::list_selection(context);
    if !selection.is_empty() {
        return selection;
    }
    let find_descendants = |index: usize| subjects::find_named_descendants(&intent.tokens[index..=index], context);
    let mut named_descendants: Vec<Vec<&ContextNode>> =
        (0..intent.tokens.len()).map(find_descendants).filter(|nodes| !nodes.is_empty()).collect();
    named_descendants.dedup();
    let children: Vec<&ContextNode> =
        context.iter_related(Relation::Child).filter(|_| !context.description.has_direct_text).collect();
    let is_plural = intent.has_any_mark(&[Mark::Plural]) || subjects::is_plural_subject(&intent.tokens);
    let names_target =
        intent.tokens.iter().any(|token| token.as_element_kind().is_some() && matches_token(context.subject, token));
    let has_reference = intent.find_side().is_some()
        || (intent.has_any_mark(&[Mark::With, Mark::Conjunction])
            && !reference_node::find_references(intent, None, context).nodes.is_empty());
    let peers: Vec<&ContextNode> = context.layout.peers.members.iter().collect();
    match &named_descendants[..] {
        [first, second, ..] if first[0].selector != second[0].selector => vec![first[0], second[0]],
        _ if context.is_cell() && is_plural && children.len() > 1 => children,
        _ if intent.has_any_mark(&[Mark::Edge]) || context.is_cell() || context.description.tag == "tr" => Vec::new(),
        [first] if children.len() == 2 && first.len() == 1 && intent.has_any_mark(&[Mark::Text]) => children,
        _ if has_reference || !is_plural => Vec::new(),
        [several] if several.len() > 1 => several.clone(),
        _ if children.len() > 1
            && !names_target
            && ((!context.description.has_visible_box
                && children[0].description.tag == children[1].description.tag)
                || peers.is_empty()
                || intent.has_any_mark(&[Mark::Inside])) =>
        {
            children
        }
        _ if intent.has_any_mark(&[Mark::Inside]) => Vec::new(),
        _ => peers,
    }
}

/// Returns the pairs of consecutive elements in `sequence` that face each other.
fn iter_facing_pairs<'s, 'a>(sequence: &'s [&'a ContextNode]) -> impl Iterator<Item = [&'a ContextNode; 2]> + 's {
    let is_facing = move |pair: &&[&ContextNode]| {
        sequence.len() == 2 || reference_node::overlaps_on_any_axis(pair[0].rect, pair[1].rect)
    };
    sequence.windows(2).filter(is_facing).map(|pair| [pair[0], pair[1]])
}

fn require_sequence_gaps(sequence: &[&ContextNode], intent: &Intent, context: &DraftContext) -> Interpretations {
    let distances: Vec<f64> = iter_facing_pairs(sequence).map(|[a, b]| measure_distance(a.rect, b.rect)).collect();
    let [min_distance, max_distance] =
        [f64::min, f64::max].map(|select| distances.iter().copied().reduce(select).unwrap_or(0.0));
    // One bound applies to all pairs, so a gap that is wide enough already need not grow.
    let bound = compute_spacing_bound(intent, context, if intent.sign < 0.0 { max_distance } else { min_distance });
    // "Between the rows" of a grid is not about elements that are side by side.
    let is_beside = |[a, b]: [&ContextNode; 2]| reference_node::is_beside(a.rect, b.rect);
    let has_other_axis = (intent.has_any_mark(&[Mark::Vertical]) && iter_facing_pairs(sequence).any(is_beside))
        || (intent.has_any_mark(&[Mark::Horizontal]) && !iter_facing_pairs(sequence).all(is_beside));
    if has_other_axis && !intent.tokens.windows(2).any(|pair| pair[0].as_number().is_some()) {
        let property = if intent.has_any_mark(&[Mark::Vertical]) { "row-gap" } else { "column-gap" };
        let current = context.get_style_px(property);
        return demote_unless(
            current > 0.0,
            require_clauses([build_length_clause(property, compute_spacing_bound(intent, context, current))]),
        );
    }
    let pairs = iter_facing_pairs(sequence).filter(|[a, b]| {
        intent.sign < 0.0 || measure_distance(a.rect, b.rect) <= min_distance + MAX_NEIGHBOR_DISTANCE / 4.0
    });
    require_clauses(pairs.map(|[a, b]| {
        let (a, b) = if a.selector == context.subject.selector { (b, a) } else { (a, b) };
        build_gap_clause(a, b, bound, context)
    }))
}

/// Interprets "the gaps are uneven": each gap must equal the most frequent one.
fn interpret_even_gaps(sequence: &[&ContextNode], context: &DraftContext) -> Interpretations {
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let peers: Vec<&ContextNode> = context.layout.peers.members.iter().collect();
    let sequence = [sequence, &peers, &children].into_iter().find(|nodes| nodes.len() > 2).unwrap_or_default();
    let distances: Vec<f64> = iter_facing_pairs(sequence).map(|[a, b]| measure_distance(a.rect, b.rect)).collect();
    let count_equals = |px: f64| distances.iter().filter(|other| (*other - px).abs() <= 0.5).count();
    let Some(px) = distances.iter().copied().rev().max_by_key(|px| count_equals(*px)) else { return Vec::new() };
    let clauses = iter_facing_pairs(sequence).map(|[a, b]| build_gap_clause(a, b, (Op::Equal, px), context));
    demote_unless(2 * count_equals(px) > distances.len(), require_clauses(clauses))
}

/// Interprets an intent about the target element's line height, children, padding or container. Returns `None` if the
/// intent is about a neighbor.
fn interpret_inner_spacing(
    intent: &Intent,
    named_nodes: &[&ContextNode],
    context: &DraftContext,
) -> Option<Interpretations> {
    let description = context.description;
    let container = named_nodes.first().filter(|node| !is_outside_target(node, context));
    let mentions_edge =
        intent.has_any_mark(&[Mark::Edge]) || intent.tokens.iter().any(|token| token.as_noun() == Some(Topic::Border));
    let min_padding =
        SIDES.map(|side| context.get_style_px(&format!("padding-{side}"))).into_iter().fold(f64::MAX, f64::min);
    let has_named_descendant = !subjects::find_named_descendants(&intent.tokens, context).is_empty();
    let mentions_content = intent.has_any_mark(&[Mark::Inside])
        || (intent.has_any_mark(&[Mark::Text])
            && (mentions_edge || named_nodes.is_empty())
            && !(context.is_field() && intent.tokens.iter().any(|token| token.key == "label")))
        || (intent.has_any_mark(&[Mark::Horizontal])
            && !intent.has_any_mark(&[Mark::With, Mark::Plural, Mark::Margin])
            && description.line_count == 1
            && !has_named_descendant);
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let has_child_elements = children.len() > 1 && !description.has_direct_text;
    let is_table_part = context.is_cell() || matches!(description.tag.as_str(), "tr" | "table");
    if is_table_part && named_nodes.is_empty() && intent.find_side().is_none() && intent.numbers.is_empty() {
        return Some(demote_unless(
            !intent.has_any_mark(&[Mark::Column, Mark::Horizontal]),
            sizes::interpret_height(intent, context),
        ));
    }
    if description.has_visible_box
        && container.is_none()
        && (mentions_content || (mentions_edge && has_child_elements && min_padding < TIGHT_PADDING))
    {
        // The gap between an icon and a bare text node cannot be measured.
        return Some(demote_unless(mentions_edge || !has_named_descendant, interpret_padding(intent, context)));
    }
    // A section that spans its container is inset by its own padding.
    let spans_container =
        context.iter_related(Relation::Container).next().is_some_and(|node| node.rect.w - context.rect.w <= 2.0);
    if (container.is_some() || mentions_edge)
        && has_child_elements
        && spans_container
        && intent.has_any_mark(&[Mark::Inside])
    {
        return Some(interpret_padding(intent, context));
    }
    if container.is_some()
        || (mentions_edge
            && named_nodes.is_empty()
            && !intent.tokens.iter().any(|token| token.has_mark(Mark::Locative)))
    {
        return interpret_container_inset(
            container.copied().or(context.iter_related(Relation::Container).next_back())?,
            intent,
            context,
        );
    }
    // "Space at the bottom" of a box means its padding if that is further from the usual than the gap is.
    if let Some(side) = intent.find_side().filter(|_| {
        description.has_visible_box
            && named_nodes.is_empty()
            && !intent.has_any_mark(&[Mark::With, Mark::Margin, Mark::Locative])
    }) {
        let padding = context.get_style_px(&format!("padding-{}", to_css_side(side)));
        let gap =
            reference_node::find_nearest_on_side(side, context).map(|node| measure_distance(context.rect, node.rect));
        if intent.numbers.is_empty() && gap.is_none_or(|gap| (gap - padding) * intent.sign > 0.0) {
            return Some(interpret_padding(intent, context));
        }
    }
    if !named_nodes.is_empty() || !list_sides(intent).is_empty() || intent.has_any_mark(&[Mark::Margin, Mark::With]) {
        return None;
    }
    let line_height_ratio = context.get_line_height() / context.get_style_px("font-size");
    let has_odd_line_height =
        if intent.sign < 0.0 { line_height_ratio > 2.0 } else { line_height_ratio < TIGHT_LINE_HEIGHT };
    if description.line_count > 1 && description.has_direct_text && intent.numbers.is_empty() && has_odd_line_height {
        return Some(typography::interpret_line_height(intent, context));
    }
    let outer_gap = reference_node::find_adjacent_nodes(context)
        .first()
        .map_or(f64::MAX, |node| measure_distance(context.rect, node.rect));
    // A button's height provides vertical space around its text even when its top and bottom padding is 0.
    let vertical_space = (context.rect.h - description.line_count as f64 * context.get_line_height()) / 2.0;
    let inner_space = if context.is_control() {
        vertical_space.min(context.get_style_px("padding-left")).max(min_padding)
    } else {
        min_padding
    };
    let is_boxed_text = description.has_visible_box && !context.get_text().is_empty() && description.tag != "input";
    if is_boxed_text && intent.sign > 0.0 && inner_space < TIGHT_PADDING.min(outer_gap) {
        return Some(demote_unless(outer_gap >= TIGHT_PADDING, interpret_padding(intent, context)));
    }
    let inner_gap = iter_facing_pairs(&children).map(|[a, b]| measure_distance(a.rect, b.rect)).reduce(f64::min)?;
    let is_list = has_child_elements && !description.has_visible_box && (intent.sign <= 0.0 || inner_gap <= outer_gap);
    is_list.then(|| require_sequence_gaps(&children, intent, context))
}

/// An `inside` clause constrains all four sides, so it is only usable if the requested side has the smallest inset.
fn interpret_container_inset(
    container: &ContextNode,
    intent: &Intent,
    context: &DraftContext,
) -> Option<Interpretations> {
    let (target_rect, container_rect) = (context.rect, container.rect);
    let insets = [
        (Side::Left, target_rect.x - container_rect.x),
        (Side::Right, container_rect.right() - target_rect.right()),
        (Side::Above, target_rect.y - container_rect.y),
        (Side::Below, container_rect.bottom() - target_rect.bottom()),
    ];
    let min_inset = target_rect.compute_min_inset(container_rect);
    let (side, current) = insets
        .into_iter()
        .find(|(side, inset)| intent.find_side().map_or(*inset == min_inset, |named_side| named_side == *side))?;
    let (op, px) = compute_spacing_bound(intent, context, round_for_display(current.max(0.0)));
    let is_same_axis =
        |other: Side| matches!(other, Side::Left | Side::Right) == matches!(side, Side::Left | Side::Right);
    let others = insets.iter().filter(|(other, inset)| {
        *other != side && (*inset > current + 1.0 || !is_same_axis(*other) && intent.find_side().is_some())
    });
    let allowed_inset = others.map(|(_, inset)| inset.floor()).fold(px, f64::min);
    let inside_clause =
        Clause::Inside(Inside { a: context.get_selector(), b: container.selector.clone(), px: allowed_inset });
    let inside_clause = require_clauses((op != Op::AtMost && allowed_inset > current).then_some(inside_clause));
    Some(
        [demote_unless(allowed_inset == px, inside_clause), guess_clauses(build_margin_clause(side, intent, context))]
            .concat(),
    )
}

pub fn interpret_padding(intent: &Intent, context: &DraftContext) -> Interpretations {
    let get_padding = |side: &str| context.get_style_px(&format!("padding-{side}"));
    let build_side_clause = |side: &str, bound: Bound| build_length_clause(&format!("padding-{side}"), bound);
    let get_sides = |token: &Token| match token.as_side() {
        Some(side) => Some(vec![to_css_side(side)]),
        None if token.has_mark(Mark::Horizontal) => Some(vec!["left", "right"]),
        None => token.has_mark(Mark::Vertical).then(|| vec!["top", "bottom"]),
    };
    let mut groups: Vec<Vec<&str>> = intent.tokens.iter().filter_map(get_sides).collect();
    let is_shorthand = intent.tokens.windows(2).any(|pair| pair.iter().all(|token| token.as_number().is_some()));
    if groups.is_empty() && intent.numbers.len() == 2 && is_shorthand {
        groups = vec![vec!["top", "bottom"], vec!["left", "right"]];
    }
    if groups.len() > 1 && groups.len() == intent.numbers.len() {
        return require_clauses(groups.iter().zip(&intent.numbers).flat_map(|(sides, number)| {
            sides.iter().filter_map(|side| {
                Some(build_side_clause(
                    side,
                    amount::compute_number_bound(*number, intent, context, get_padding(side))?,
                ))
            })
        }));
    }
    let bounds = SIDES.map(|side| compute_spacing_bound(intent, context, get_padding(side)));
    let require_sides = |sides: &[&str]| {
        require_clauses(
            SIDES
                .into_iter()
                .zip(bounds)
                .filter(|(side, _)| sides.contains(side))
                .map(|(side, bound)| build_side_clause(side, bound)),
        )
    };
    if !groups.is_empty() {
        return require_sides(&groups.concat());
    }
    if intent.is_negated || !intent.numbers.is_empty() {
        let absolute_bound = intent
            .get_last_number()
            .filter(|number| number.mode != NumberMode::Relative)
            .and_then(|number| bounds.into_iter().find(|(_, px)| *px == number.value));
        let uniform_bound =
            absolute_bound.or(Some(bounds[0]).filter(|first| bounds.iter().all(|bound| bound == first)));
        return uniform_bound
            .map_or_else(|| require_sides(&SIDES), |bound| require_clauses([build_length_clause("padding", bound)]));
    }
    // A vague note means the axis that is the tightest or the loosest. A control's height sets its vertical space.
    let (top, left) = (get_padding("top"), get_padding("left"));
    let has_fixed_height =
        context.description.line_count <= 1 && context.rect.h > context.get_line_height() + 2.0 * top + 6.0;
    let sides: &[&str] = match () {
        () if has_fixed_height || (context.is_control() && left <= TIGHT_PADDING) => &["left", "right"],
        () if top == left => &["top", "left"],
        () if (top < left) == (intent.sign >= 0.0) && !(context.is_control() && left <= 2.0 * top) => {
            &["top", "bottom"]
        }
        () => &["left", "right"],
    };
    demote_unless(has_direction(intent), [require_sides(sides), demote_unless(false, require_sides(&SIDES))].concat())
}

/// Later elements in the flow move together with the target element, so a move is measured as the gap to the preceding
/// element.
pub fn interpret_movement(intent: &Intent, context: &DraftContext) -> Interpretations {
    let Some(PhraseMeaning::Direction(direction)) = intent.meaning else { return Vec::new() };
    let sides = if matches!(direction, Side::Above | Side::Below) {
        [Side::Above, Side::Below]
    } else {
        [Side::Left, Side::Right]
    };
    let get_side_intent = |side: Side| intent.with_sign(if side == direction { -1.0 } else { 1.0 });
    let build_side_gap = |side: Side| {
        let node = reference_node::find_nearest_on_side(side, context)?;
        let current = measure_distance(context.rect, node.rect);
        let bound = amount::compute_bound(&get_side_intent(side), context, current, MIN_MOVE_DISTANCE)?;
        Some(build_gap_clause(node, context.subject, bound, context))
    };
    let is_single = context.iter_related(Relation::Selected).next().is_none();
    let margin_clause = build_margin_clause(sides[0], &get_side_intent(sides[0]), context);
    [
        demote_unless(is_single, require_clauses(build_side_gap(sides[0]))),
        guess_clauses(margin_clause.into_iter().chain(build_side_gap(sides[1]))),
    ]
    .concat()
}

pub fn interpret_overlap(intent: &Intent, context: &DraftContext) -> Interpretations {
    let named_nodes = reference_node::find_references(intent, None, context).nodes.into_iter();
    let overlapping = named_nodes.chain(context.iter_related(Relation::Neighbor)).filter(|node| {
        let is_painted = node.description.is_painted || node.relation == Relation::Selected;
        is_outside_target(node, context) && is_painted && Side::from_rects(context.rect, node.rect).is_none()
    });
    let gap_clauses = overlapping.map(|node| build_gap_clause(node, context.subject, (Op::AtLeast, 0.0), context));
    let mut interpretations = rank_clauses(gap_clauses.chain([Clause::Fits(Fits)]));
    if context.description.line_count > 1 && context.get_line_height() < context.get_style_px("font-size") {
        interpretations.splice(..0, typography::interpret_line_height(&intent.with_sign(1.0), context));
    }
    interpretations
}

fn build_margin_clause(side: Side, intent: &Intent, context: &DraftContext) -> Option<Clause> {
    let property = format!("margin-{}", to_css_side(side));
    let current = context.get_style_px(&property);
    let needs_negative_margin = intent.sign < 0.0 && current <= 0.0;
    let bound = if needs_negative_margin {
        (Op::AtMost, current - MIN_MOVE_DISTANCE)
    } else {
        amount::compute_bound(intent, context, current, MIN_MOVE_DISTANCE)?
    };
    Some(build_length_clause(&property, bound))
}

fn compute_spacing_bound(intent: &Intent, context: &DraftContext, current: f64) -> Bound {
    let margin =
        intent.find_side().map_or(current, |side| context.get_style_px(&format!("margin-{}", to_css_side(side))));
    match amount::find_explicit_bound(intent, context, current) {
        // A margin is only one component of a gap, so the number is a lower bound.
        Some((Op::Equal, px))
            if px > current
                && margin != current
                && intent.has_any_mark(&[Mark::Margin])
                && intent.topic == Topic::Gap =>
        {
            (Op::AtLeast, px)
        }
        Some(bound) => bound,
        None if intent.is_negated && !intent.has_any_mark(&[Mark::Needless]) => (Op::AtMost, 0.0),
        None => compute_spacing_step(current, intent.sign),
    }
}

fn build_gap_clause(a: &ContextNode, b: &ContextNode, (op, px): Bound, context: &DraftContext) -> Clause {
    Clause::Gap(Gap { a: get_clause_selector(a, context), b: get_clause_selector(b, context), op, px })
}

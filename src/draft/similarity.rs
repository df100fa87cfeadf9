//! The rule for intents that make one element look like another: "the same height as Save".

use super::context::{DraftContext, SIDES, TRANSPARENT, get_node_style, has_different_value};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_style_clause, build_width_clause, demote_unless, guess_clauses, require_clauses,
};
use super::reference_node::{self, MIN_LARGE_BOX_HEIGHT, get_clause_selector};
use super::segments::DIRECTIVE_MARKS;
use super::subjects;
use super::vocabulary::{Mark, Topic};
use crate::assertion::kinds::{Aligned, Each, Same};
use crate::assertion::{Clause, Edge, Op};
use crate::snapshot::layout_context::{ContextNode, Relation};
use crate::sort::StableSort;

/// Returns whether `intent` asks for equality, or complains of a difference as in "taller than the others".
pub fn is_similarity_request(intent: &Intent, context: &DraftContext) -> bool {
    let is_comparison =
        intent.has_any_mark(&[Mark::Same]) || (intent.has_any_mark(&[Mark::Than]) && intent.role == Role::Complaint);
    is_comparison
        && intent.topic != Topic::FullWidth
        && intent.numbers.is_empty()
        && intent.meaning.is_none()
        && select_properties(intent, context.subject, context.subject).is_some()
}

pub fn interpret_similarity(intent: &Intent, context: &DraftContext) -> Interpretations {
    let (subject_nodes, reference, is_certain) = match resolve_elements(intent, context) {
        Some(elements) => elements,
        None => return Vec::new(),
    };
    // "It looks like plain text" complains of a likeness.
    let is_observation = intent.has_any_mark(&[Mark::Perception, Mark::Copula])
        && !intent.has_any_mark(&[Mark::Different, Mark::Not, Mark::Than, Mark::Insufficient])
        && !intent.has_any_mark(DIRECTIVE_MARKS);
    // The whole appearance is only compared with an element that the note identifies.
    let is_identified =
        reference.relation == Relation::Selected || intent.has_any_mark(&[Mark::With, Mark::Each, Mark::Different]);
    let is_certain = is_certain && !is_observation && (intent.topic != Topic::Similarity || is_identified);
    if let Some(interpretations) = interpret_equal_sizes(intent, &subject_nodes, reference, context) {
        return interpretations;
    }
    let build_clause = |node: &ContextNode, properties: Vec<&str>| {
        let (a, b) = (get_clause_selector(node, context), get_clause_selector(reference, context));
        Clause::Same(Same { a, b, properties: properties.into_iter().map(str::to_owned).collect() })
    };
    let mut clauses = Vec::new();
    for node in subject_nodes.into_iter().filter(|node| node.selector != reference.selector) {
        let properties = select_properties(intent, node, reference).unwrap_or_default();
        // The color of a filled element is its background, and that of any other its text.
        if intent.topic == Topic::Color
            && is_filled(node) != is_filled(reference)
            && !intent.has_any_mark(&[Mark::Text])
        {
            let [property, source] =
                [node, reference].map(|node| if is_filled(node) { "background-color" } else { "color" });
            let clause = build_style_clause(property, Op::Equal, get_node_style(reference, source));
            let fill_clauses = guess_clauses([build_clause(node, vec!["background-color"])]);
            return [
                demote_unless(is_certain && node.relation == Relation::Target, require_clauses([clause])),
                fill_clauses,
            ]
            .concat();
        }
        clauses.push(build_clause(node, properties));
    }
    demote_unless(is_certain, require_clauses(clauses))
}

/// Interprets "make these the same size" for boxes in one row. `same` does not apply, since any of them may change.
fn interpret_equal_sizes<'a>(
    intent: &Intent,
    subject_nodes: &[&'a ContextNode],
    reference: &'a ContextNode,
    context: &DraftContext<'a>,
) -> Option<Interpretations> {
    let mut nodes = subject_nodes.to_vec();
    nodes.extend(nodes.iter().all(|node| node.selector != reference.selector).then_some(reference));
    nodes.sort_stable_by_key(|node| node.rect.x as i64);
    let (first, last) = (*nodes.first()?, *nodes.last()?);
    let is_row = nodes.windows(2).all(|pair| {
        reference_node::is_beside(pair[0].rect, pair[1].rect) && (pair[0].rect.y - pair[1].rect.y).abs() <= 1.0
    });
    let is_symmetric = !intent.has_any_mark(&[Mark::With]);
    let get_selector = |node| get_clause_selector(node, context);
    match intent.topic {
        _ if !is_row => None,
        Topic::Height if first.rect.h > MIN_LARGE_BOX_HEIGHT => {
            Some(require_clauses(nodes[1..].iter().flat_map(|node| {
                [Edge::Top, Edge::Bottom]
                    .map(|edge| Clause::Aligned(Aligned { a: get_selector(first), b: get_selector(node), edge }))
            })))
        }
        Topic::Width if is_symmetric => {
            let container =
                context.iter_related(Relation::Container).find(|node| node.rect.w > context.rect.w + 1.0)?;
            let fills_row = container.rect.w - (last.rect.right() - first.rect.x) <= 8.0;
            let mean_width = nodes.iter().map(|node| node.rect.w).sum::<f64>() / nodes.len() as f64;
            let clause = build_width_clause((Op::AtLeast, (mean_width - 1.0).floor()));
            let clauses = nodes
                .iter()
                .map(|node| Clause::Each(Each { selector: get_selector(node), clause: Box::new(clause.clone()) }));
            (fills_row || !context.is_control() || context.is_field())
                .then(|| demote_unless(fills_row, require_clauses(clauses)))
        }
        _ => None,
    }
}

/// Returns the elements that must change, the element that they must match, and whether the note means that one.
fn resolve_elements<'a>(
    intent: &Intent,
    context: &DraftContext<'a>,
) -> Option<(Vec<&'a ContextNode>, &'a ContextNode, bool)> {
    let side = intent.find_side();
    let references = reference_node::find_references(intent, side, context);
    let selection = reference_node::list_selection(context);
    let subject_nodes = subjects::find_named_subjects(intent, context).nodes;
    let is_plural = subjects::is_plural_subject(&reference_node::collect_subject_tokens(&intent.tokens));
    // A swatch has no text color to compare.
    let needs_fill = intent.topic == Topic::Color && context.get_text().is_empty() && is_filled(context.subject);
    let mut named_nodes = references
        .nodes
        .iter()
        .copied()
        .filter(|node| node.relation != Relation::Container && (!needs_fill || is_filled(node)));
    if selection.len() == 2 {
        // "Make both like Save" names a third element.
        let third_node =
            named_nodes.clone().find(|node| is_plural && selection.iter().all(|other| other.selector != node.selector));
        return third_node
            .map(|node| (selection, node, false))
            .or_else(|| Some((vec![context.subject], named_nodes.next()?, true)));
    }
    let is_generic =
        intent.has_any_mark(&[Mark::Others]) && !intent.tokens.iter().any(|token| token.as_text().is_some());
    if let Some(node) = named_nodes.next().filter(|_| selection.is_empty() && !is_generic) {
        return Some((subject_nodes, node, true));
    }
    if let Some(side) = side.filter(|_| selection.is_empty()) {
        let is_on_side = |node: &&ContextNode| side.measure_distance(context.rect, node.rect) > -1.0;
        let similar_node = reference_node::find_similar_nodes(context).into_iter().find(is_on_side);
        return Some((
            subject_nodes,
            similar_node.or_else(|| reference_node::find_nearest_on_side(side, context))?,
            true,
        ));
    }
    let is_group = subject_nodes.len() > 1;
    let mut candidates = if is_group { subject_nodes.clone() } else { reference_node::find_similar_nodes(context) };
    let has_similar_nodes = !candidates.is_empty();
    if !has_similar_nodes {
        candidates = reference_node::find_adjacent_nodes(context);
    }
    // The majority sets the standard. On a tie the target element is the one to change.
    let count_equals = |node: &ContextNode| {
        let is_equal = |other: &&&ContextNode| {
            let properties = select_properties(intent, node, other).filter(|properties| !properties.is_empty());
            !properties
                .unwrap_or(vec!["background-color", "height", "font-size"])
                .iter()
                .any(|name| has_different_value(node, other, name))
        };
        candidates.iter().filter(is_equal).count()
    };
    let reference =
        *candidates.iter().rev().max_by_key(|node| (count_equals(node), node.selector != context.subject.selector))?;
    let has_majority = 2 * count_equals(reference) > candidates.len()
        || (is_group
            && candidates.len() == 2
            && candidates.iter().any(|node| node.selector == context.subject.selector));
    let is_certain = has_majority
        && (!references.is_unresolved || is_generic)
        && (has_similar_nodes || intent.has_any_mark(&[Mark::With]));
    Some((subject_nodes, reference, is_certain))
}

/// Returns the properties in which `node` must match `reference`: none for the whole appearance, and `None` if the
/// topic is not one that `same` can compare.
fn select_properties(intent: &Intent, node: &ContextNode, reference: &ContextNode) -> Option<Vec<&'static str>> {
    let keep_differing = |properties: &[&'static str]| {
        let differing: Vec<&str> =
            properties.iter().copied().filter(|name| has_different_value(node, reference, name)).collect();
        if differing.is_empty() { properties.to_vec() } else { differing }
    };
    let description = &node.description;
    let is_text = intent.has_any_mark(&[Mark::Text])
        || (!description.text.is_empty()
            && description.line_count <= 1
            && (!description.has_visible_box || description.tag == "td"));
    let has_label = !description.text.is_empty() && description.line_count <= 1;
    Some(match intent.topic {
        Topic::Width => vec!["width"],
        Topic::Height => vec!["height"],
        Topic::Size if is_text => vec!["font-size"],
        // The width of a button follows from its label.
        Topic::Size if has_label && has_different_value(node, reference, "height") => vec!["height"],
        Topic::Size => vec!["width", "height"],
        Topic::FontSize => vec!["font-size"],
        Topic::Weight => vec!["font-weight"],
        Topic::FontFamily if has_different_value(node, reference, "font-family") => vec!["font-family"],
        Topic::FontFamily => keep_differing(&["font-size", "font-weight"]),
        Topic::Radius | Topic::Square | Topic::Pill => vec!["border-radius"],
        Topic::Padding => vec!["padding"],
        Topic::LineHeight => vec!["line-height"],
        Topic::Shadow => vec!["box-shadow"],
        Topic::Border if intent.has_any_mark(&[Mark::Divider]) => return None,
        Topic::Border | Topic::BorderColor
            if SIDES.iter().all(|side| get_node_style(reference, &format!("border-{side}-width")) == "0px") =>
        {
            vec!["border-width"]
        }
        Topic::Border => vec!["border-width", "border-color"],
        Topic::BorderColor => vec!["border-color"],
        Topic::Background => vec!["background-color"],
        Topic::Color if !is_text && is_filled(node) => keep_differing(&["background-color", "color"])[..1].to_vec(),
        Topic::Color => vec!["color"],
        Topic::Similarity
            if intent.has_any_mark(&[Mark::Text]) && has_different_value(node, reference, "font-family") =>
        {
            vec!["font-family"]
        }
        Topic::Similarity if is_text => keep_differing(&["font-size", "font-weight", "font-family", "color"]),
        Topic::Similarity => Vec::new(),
        _ => return None,
    })
}

fn is_filled(node: &ContextNode) -> bool {
    get_node_style(node, "background-color") != TRANSPARENT
}

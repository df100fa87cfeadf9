//! Builds the clauses that hold now, and reject a fix that changes more than the note asks for.

use super::color;
use super::context::{DraftContext, get_node_style};
use super::intent::Intent;
use super::interpretation::{build_height_clause, build_style_clause, build_width_clause};
use super::reference_node::find_similar_nodes;
use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Mark, Topic, Unit};
use crate::assertion::kinds::{Each, Size};
use crate::assertion::{Clause, Op};
use crate::snapshot::layout_context::Relation;

/// The largest factor between the two bounds of an approximate size.
const MAX_OVERSHOOT: f64 = 1.35;

/// Builds the clause for "keep the height", which holds now.
pub fn build_constraint_clause(intent: &Intent, context: &DraftContext) -> Option<Clause> {
    let property = match intent.topic {
        Topic::Width => return Some(build_width_clause((Op::Equal, context.rect.w))),
        Topic::Height => return Some(build_height_clause((Op::Equal, context.rect.h))),
        Topic::Color | Topic::Background => &color::select_color_properties(intent, context).remove(0),
        Topic::Size if context.is_plain_text() => "font-size",
        Topic::FontSize => "font-size",
        Topic::Weight => "font-weight",
        _ => return None,
    };
    Some(build_style_clause(property, Op::Equal, context.get_style(property)))
}

/// Returns the guard that the note `tokens` implies for `clauses`: the paragraph around a word, or the sibling of "only
/// this" or "the active tab", keeps its style, and so does the axis in 左右加 4px，上下不要动.
pub fn build_scope_guard(clauses: &[Clause], tokens: &[Token], context: &DraftContext) -> Option<Clause> {
    let Clause::Style(style) = clauses.first()? else { return None };
    let property = style.property.as_str();
    if has_any_mark(tokens, &[Mark::Keep]) && property.starts_with("padding-") && clauses.len() == 2 {
        let other_property =
            if matches!(property, "padding-left" | "padding-right") { "padding-top" } else { "padding-left" };
        return Some(build_style_clause(other_property, Op::Equal, context.get_style(other_property)));
    }
    let is_emphasis = matches!(property, "font-weight" | "font-style" | "text-decoration-line");
    let paragraph =
        context.iter_related(Relation::Container).next().filter(|node| is_emphasis && node.description.has_direct_text);
    // A hue that comes with a reason marks one element among its siblings, unless the note names their kind.
    let has_reason = tokens.split(|token| token.has_mark(Mark::Break)).filter(|segment| segment.len() > 2).count() > 1;
    let names_kind = !has_any_mark(tokens, &[Mark::This])
        && tokens.iter().any(|token| token.as_element_kind().is_some() && token.as_text().is_none());
    let is_singled_out = has_any_mark(tokens, &[Mark::Exclusive])
        || (!names_kind
            && has_reason
            && style.op == Op::SameColorFamily
            && property != "font-family"
            && style.value != "gray");
    let sibling = find_similar_nodes(context)
        .into_iter()
        .next()
        .filter(|_| is_singled_out && !context.layout.peers.members.is_empty());
    let node = paragraph.or(sibling).filter(|_| context.iter_related(Relation::Selected).next().is_none())?;
    let value = Some(get_node_style(node, property))
        .filter(|value| !value.is_empty() && *value == context.get_style(property))?;
    Some(Clause::Each(Each {
        selector: node.selector.clone(),
        clause: Box::new(build_style_clause(property, Op::Equal, value)),
    }))
}

/// Returns the opposite bound of an approximate size, such as "about a quarter smaller", so that no fix goes far past it.
pub fn build_overshoot_guard(clauses: &[Clause], tokens: &[Token]) -> Option<Clause> {
    let is_approximate =
        tokens.iter().any(|token| token.as_number().is_some()) && !has_any_mark(tokens, &[Mark::AtLeast, Mark::AtMost]);
    let invert_bound = |op: Op, px: f64| match op {
        Op::AtLeast => Some((Op::AtMost, (px * MAX_OVERSHOOT).ceil())),
        Op::AtMost => Some((Op::AtLeast, (px / MAX_OVERSHOOT).floor())),
        _ => None,
    };
    let is_stated = has_any_mark(tokens, &[Mark::About])
        || tokens
            .iter()
            .any(|token| token.as_number().is_some_and(|(_, unit)| matches!(unit, Unit::Percent | Unit::Times)));
    match clauses.first().filter(|_| is_approximate && is_stated)? {
        Clause::Size(size) => {
            invert_bound(size.op, size.px).map(|(op, px)| Clause::Size(Size { op, px, ..size.clone() }))
        }
        _ => None,
    }
}

//! Rules for intents about the font, spacing, wrapping and letter case of text.

use super::amount::{self, compute_bound};
use super::content::build_text_clause;
use super::context::DraftContext;
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_height_clause, build_length_clause, build_style_clause, demote_unless, guess_clauses,
    join_interpretations, require_clauses,
};
use super::quantity::NumberMode;
use super::vocabulary::{Mark, Mood, Unit};
use crate::assertion::kinds::{Fits, Lines, TextMatches};
use crate::assertion::{Clause, Op};
use crate::geometry::round_for_display;
use crate::snapshot::layout_context::Relation;

const BOLD_WEIGHT: f64 = 600.0;
/// A number that would change the font size by a larger factor is probably about something else.
const MAX_FONT_SIZE_FACTOR: f64 = 3.0;

/// The clause is a guess if the subject's texts differ in `property`, since the note then means only some of them.
pub fn require_text_style(property: &str, op: Op, value: &str, context: &DraftContext) -> Interpretations {
    demote_unless(context.has_uniform_text_style(property), require_clauses([build_style_clause(property, op, value)]))
}

pub fn interpret_font_size(intent: &Intent, context: &DraftContext) -> Interpretations {
    let current = context.get_style_px("font-size");
    // A step down from 13px is 12px, the smallest size in common use.
    let step = if intent.sign < 0.0 && current < 14.0 { 1.0 } else { (current * 0.1).floor().max(2.0) };
    match compute_bound(intent, context, current, step) {
        Some((op, px)) => demote_unless(
            (current / MAX_FONT_SIZE_FACTOR..=current * MAX_FONT_SIZE_FACTOR).contains(&px),
            require_text_style("font-size", op, &format!("{}px", round_for_display(px)), context),
        ),
        None => guess_clauses([context.build_differs_clause("font-size")]),
    }
}

pub fn interpret_font_weight(intent: &Intent, context: &DraftContext) -> Interpretations {
    // In "bold, 18px" the number is a font size.
    if intent.numbers.iter().any(|number| number.unit == Unit::Times) {
        return guess_clauses([context.build_differs_clause("font-weight")]);
    } else if intent.numbers.iter().any(|number| number.value < 100.0) {
        let size = interpret_font_size(&intent.with_sign(0.0), context);
        let weight = interpret_font_weight(&Intent { numbers: Vec::new(), ..intent.clone() }, context);
        return join_interpretations([weight, size]);
    }
    let current = context.get_style_px("font-weight");
    let is_graded = intent.has_any_mark(&[Mark::Too, Mark::Less, Mark::More, Mark::Enough, Mark::Insufficient]);
    // "Not bold" is a complaint if the text is regular.
    let is_missing = intent.sign < 0.0
        && current < 500.0
        && intent.has_any_mark(&[Mark::Not, Mark::Question])
        && !intent.has_any_mark(&[Mark::Forbid]);
    let (op, weight) = match intent.get_last_number() {
        Some(number) => (Op::Equal, number.value),
        None if is_missing || (intent.sign > 0.0 && intent.mood == Some(Mood::Desirable) && !is_graded) => {
            (Op::AtLeast, BOLD_WEIGHT)
        }
        None if intent.sign > 0.0 => (Op::AtLeast, current + 100.0),
        None if intent.sign < 0.0 && is_graded => (Op::AtMost, current - 100.0),
        None if intent.sign < 0.0 && intent.mood == Some(Mood::Desirable) => {
            (Op::AtMost, if current == 500.0 { 400.0 } else { 500.0 })
        }
        None if intent.sign < 0.0 => (Op::AtMost, current - 100.0),
        None => return guess_clauses([context.build_differs_clause("font-weight")]),
    };
    if (1.0..=1000.0).contains(&weight) {
        require_text_style("font-weight", op, &weight.to_string(), context)
    } else {
        Vec::new()
    }
}

pub fn interpret_line_height(intent: &Intent, context: &DraftContext) -> Interpretations {
    let mut intent = intent.clone();
    for number in &mut intent.numbers {
        match number.unit {
            Unit::None | Unit::Times if number.value < 4.0 && (number.unit == Unit::None || number.value != 2.0) => {
                (number.unit, number.mode) = (Unit::Em, NumberMode::Absolute);
            }
            Unit::Percent if number.value >= 100.0 => {
                (number.value, number.unit, number.mode) = (number.value / 100.0, Unit::Em, NumberMode::Absolute)
            }
            _ => {}
        }
    }
    // `normal` has no numeric value to compare, so "less" can only require a different value.
    let has_number = context.get_style_px("line-height") > 0.0 || !intent.numbers.is_empty() || intent.sign > 0.0;
    let step = (context.get_line_height() * 0.12).max(2.0);
    match compute_bound(&intent, context, context.get_line_height(), step).filter(|_| has_number) {
        Some(bound) => require_clauses([build_length_clause("line-height", bound)]),
        None => guess_clauses([context.build_differs_clause("line-height")]),
    }
}

pub fn interpret_letter_spacing(intent: &Intent, context: &DraftContext) -> Interpretations {
    let current = context.get_style_px("letter-spacing");
    let step = (current.abs() * 0.25).max(0.3);
    let bound = amount::find_explicit_bound(intent, context, current).or(match intent.sign {
        _ if intent.is_negated => Some((Op::Equal, 0.0)),
        0.0 => None,
        sign => Some((if sign > 0.0 { Op::AtLeast } else { Op::AtMost }, current + sign * step)),
    });
    match bound {
        Some(bound) => require_clauses([build_length_clause("letter-spacing", bound)]),
        None => guess_clauses([context.build_differs_clause("letter-spacing")]),
    }
}

pub fn require_line_count(count: u32) -> Interpretations {
    require_clauses([Clause::Lines(Lines { op: if count == 1 { Op::Equal } else { Op::AtMost }, count })])
}

fn require_line_clamp(count: u32) -> Interpretations {
    let clamp_clause = build_style_clause("-webkit-line-clamp", Op::Equal, &count.to_string());
    [
        require_clauses([Clause::Lines(Lines { op: Op::Equal, count }), clamp_clause]),
        demote_unless(false, require_line_count(count)),
    ]
    .concat()
}

/// Interprets "keep it on one line", "at most two lines" and "let it wrap".
pub fn interpret_wrap(intent: &Intent, context: &DraftContext) -> Interpretations {
    let line_count = context.description.line_count as u32;
    let is_overflowing = context.is_clause_failing(&Clause::Fits(Fits));
    let require_wrapping = |op, count| {
        require_clauses(
            [Clause::Lines(Lines { op, count })].into_iter().chain(is_overflowing.then_some(Clause::Fits(Fits))),
        )
    };
    let is_limit = intent.has_any_mark(&[Mark::AtMost]);
    let is_request = intent.role == Role::Request && !intent.is_negated;
    match intent.get_last_number().map(|number| (number.value as u32).max(1)) {
        Some(count) if context.is_field() => {
            require_clauses([build_height_clause((Op::AtLeast, f64::from(count) * context.get_line_height()))])
        }
        // The clamp must be asserted, or the text that it cuts off is a side effect.
        Some(count) if is_limit && (2..line_count).contains(&count) => require_line_clamp(count),
        Some(count) if count == 1 || count < line_count => {
            require_clauses([Clause::Lines(Lines { op: Op::Equal, count })])
        }
        Some(count) if count > line_count && is_limit => {
            [require_wrapping(Op::Equal, count), require_line_count(count)].concat()
        }
        Some(count) if count > line_count => require_wrapping(Op::Equal, count),
        // "It wraps onto two lines" describes the defect.
        Some(count) if !is_limit => require_line_count(count - 1),
        Some(count) => require_line_count(count),
        None if intent.has_any_mark(&[Mark::Forbid, Mark::Needless]) => require_line_count(1),
        // The lines of a box with several texts are not a sign of wrapping.
        None if !context.description.has_direct_text
            && context.iter_related(Relation::Child).count() > 1
            && !is_overflowing =>
        {
            demote_unless(context.is_flex_row(), require_line_count(1))
        }
        None if line_count > 1 && !(is_overflowing && intent.has_any_mark(&[Mark::Allow])) => {
            require_line_count(if intent.is_negated { 1 } else { line_count - 1 })
        }
        None if is_overflowing || (is_request && intent.has_any_mark(&[Mark::Allow])) => {
            require_wrapping(Op::AtLeast, 2)
        }
        None => require_line_count(1),
    }
}

pub fn interpret_ellipsis(intent: &Intent, context: &DraftContext) -> Interpretations {
    let has_ellipsis =
        context.get_style("text-overflow") == "ellipsis" && context.is_clause_failing(&Clause::Fits(Fits));
    let is_forbidden = intent.is_forbidden() && !intent.has_any_mark(&[Mark::Instead]);
    if is_forbidden && !has_ellipsis && context.get_text().ends_with(['.', '…']) {
        return require_clauses([build_text_clause(true, context.get_text().trim_end_matches(['.', '…']))]);
    } else if has_ellipsis || (is_forbidden && context.description.line_count <= 1) {
        return require_clauses([Clause::Fits(Fits)]);
    }
    // Text that is clamped to several lines gets its ellipsis without `text-overflow`.
    let max_lines = intent.tokens.iter().find_map(|token| token.as_number().filter(|(_, unit)| *unit == Unit::Lines));
    if let Some((count, _)) =
        max_lines.filter(|(count, _)| *count > 1.0 && (*count as usize) < context.description.line_count)
    {
        return require_line_clamp(count as u32);
    }
    require_clauses([
        build_style_clause("text-overflow", Op::Equal, "ellipsis"),
        build_style_clause("overflow-x", Op::NotEqual, "visible"),
        Clause::Lines(Lines { op: Op::Equal, count: 1 }),
    ])
}

/// `case` is `upper`, `lower`, `title` or `sentence`. A text clause accepts both `text-transform` and edited text.
pub fn interpret_case(case: &str, intent: &Intent, context: &DraftContext) -> Interpretations {
    let text = context.get_text();
    let is_transformed = context.get_style("text-transform") == "uppercase";
    let is_uppercase = is_transformed || !text.contains(char::is_lowercase);
    let transform_clause = is_transformed.then(|| build_style_clause("text-transform", Op::NotEqual, "uppercase"));
    let capitalize = |word: &str| {
        let mut chars = word.chars();
        chars
            .next()
            .map_or(String::new(), |first| first.to_uppercase().chain(chars.flat_map(char::to_lowercase)).collect())
    };
    let expected_text = match case {
        "upper" if is_uppercase && (intent.is_rejected() || intent.has_any_mark(&[Mark::Too, Mark::Copula])) => {
            let pattern = TextMatches { pattern: "[a-z]".to_owned(), flags: String::new() };
            return require_clauses([transform_clause.unwrap_or(Clause::TextMatches(pattern))]);
        }
        _ if intent.has_any_mark(&[Mark::Forbid, Mark::Needless]) => return Vec::new(),
        "upper" if is_transformed => {
            return require_clauses([build_style_clause("text-transform", Op::Equal, "uppercase")]);
        }
        "upper" => return require_clauses([build_text_clause(true, &text.to_uppercase())]),
        "lower" => text.to_lowercase(),
        "title" => text.split(' ').map(capitalize).collect::<Vec<_>>().join(" "),
        _ => capitalize(text),
    };
    // "Capitalize" may mean the first word or each.
    let is_certain = !text.contains(' ')
        || !intent.tokens.iter().any(|token| token.key.starts_with("capitali") && !token.key.contains(' '))
        || intent.tokens.iter().any(|token| token.key == "first letter");
    demote_unless(
        is_certain,
        require_clauses([build_text_clause(true, &expected_text)].into_iter().chain(transform_clause)),
    )
}

//! Rules for intents about an element's corners, border, shadow and opacity.

use super::amount::{self, compute_bound};
use super::color;
use super::context::{DraftContext, TRANSPARENT, parse_px};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_length_clause, build_style_clause, demote_unless, guess_clauses, require_clauses,
};
use super::quantity::NumberMode;
use super::segments::DIRECTIVE_MARKS;
use super::vocabulary::{Mark, Mood, Topic, Unit};
use crate::assertion::Op;
use crate::geometry::round_for_display;

const RADIUS: &str = "border-radius";
/// The factor by which the opacity of a shadow must decrease for it to look softer.
const SHADOW_ALPHA_STEP: f64 = 0.8;

pub fn interpret_corners(intent: &Intent, context: &DraftContext) -> Interpretations {
    let (value, half_size) = (context.get_style(RADIUS), (context.rect.w.min(context.rect.h) / 2.0).floor());
    let current = if value.ends_with('%') { half_size } else { parse_px(value).min(half_size) };
    let is_graded = intent.has_any_mark(&[Mark::Too, Mark::Less, Mark::More, Mark::Slightly]);
    let is_desirable = intent.mood == Some(Mood::Desirable) && !is_graded;
    let is_percentage =
        intent.get_last_number().is_some_and(|number| number.unit == Unit::Percent && number.value >= 50.0);
    let is_round_request = is_desirable
        && intent.sign > 0.0
        && context.rect.w == context.rect.h
        && intent.tokens.iter().all(|token| token.as_noun().is_none());
    let sign = match intent.topic {
        Topic::Circle | Topic::Pill if !intent.is_negated => {
            return require_clauses([build_length_clause(RADIUS, (Op::AtLeast, half_size))]);
        }
        Topic::Radius if is_round_request || is_percentage => {
            return require_clauses([build_length_clause(RADIUS, (Op::AtLeast, half_size))]);
        }
        Topic::Square if intent.sign > 0.0 && current > 0.0 && !is_graded => {
            return require_clauses([build_length_clause(RADIUS, (Op::Equal, 0.0))]);
        }
        Topic::Radius if current > 0.0 && (intent.is_negated || (is_desirable && intent.sign < 0.0)) => {
            return require_clauses([build_length_clause(RADIUS, (Op::Equal, 0.0))]);
        }
        _ if current == 0.0 && !intent.is_forbidden() => 1.0,
        Topic::Square => -intent.sign,
        _ => intent.sign,
    };
    let step = if current == 0.0 { 4.0 } else { (current * 0.3).floor().max(2.0) };
    let current = if intent.numbers.is_empty() { current } else { parse_px(value) };
    match compute_bound(&intent.with_sign(sign), context, current, step) {
        Some(bound) => {
            demote_unless(intent.find_side().is_none(), require_clauses([build_length_clause(RADIUS, bound)]))
        }
        None => guess_clauses([context.build_differs_clause(RADIUS)]),
    }
}

pub fn interpret_border(intent: &Intent, context: &DraftContext) -> Interpretations {
    let properties = color::list_border_properties("width", intent, context);
    let current = context.get_style_px(&properties[0].replace("border-width", "border-top-width"));
    let require_width = |bound| require_clauses(properties.iter().map(|property| build_length_clause(property, bound)));
    if intent.is_negated && (current > 0.0 || intent.is_forbidden()) {
        // The border of a button is as often made transparent, which keeps its size.
        let is_certain = context.description.tag != "button" && context.description.tag != "table";
        return demote_unless(is_certain, require_width((Op::Equal, 0.0)));
    }
    let color_property = properties[0].replace("border-width", "border-top-width").replace("width", "color");
    if current > 0.0 && context.get_style(&color_property) == TRANSPARENT && intent.numbers.is_empty() {
        return require_clauses([context.build_differs_clause(&color_property)]);
    }
    // "Add a border" on an element with a border on one side asks for the other sides too.
    if intent.numbers.is_empty() && (current == 0.0 || (intent.mood.is_none() && intent.role == Role::Request)) {
        let side_property = intent.find_side().map(|_| properties[0].as_str());
        let is_certain = side_property.is_some() || !intent.has_any_mark(&[Mark::Divider]);
        let clause = build_length_clause(side_property.unwrap_or("border-width"), (Op::AtLeast, 1.0));
        return demote_unless(
            is_certain && (intent.mood.is_none() || intent.has_any_mark(DIRECTIVE_MARKS)),
            require_clauses([clause]),
        );
    }
    let mut intent = if current == 0.0 { intent.with_sign(1.0) } else { intent.clone() };
    for number in intent.numbers.iter_mut().filter(|number| number.mode == NumberMode::Ambiguous) {
        number.mode = NumberMode::Absolute;
    }
    // A 1px border cannot get thinner, so "too heavy" requires a different color.
    match compute_bound(&intent, context, current, 1.0).filter(|(_, px)| *px > 0.0 || !intent.numbers.is_empty()) {
        Some(bound) => require_width(bound),
        None => color::interpret_color(&intent.with_topic(Topic::BorderColor), context),
    }
}

pub fn interpret_shadow(intent: &Intent, context: &DraftContext) -> Interpretations {
    let is_text_shadow = context.get_style("box-shadow") == "none"
        && (intent.has_any_mark(&[Mark::Text]) || context.get_style("text-shadow") != "none");
    let property = if is_text_shadow { "text-shadow" } else { "box-shadow" };
    let has_shadow = context.get_style(property) != "none";
    if intent.is_negated && (has_shadow || intent.is_forbidden()) {
        return require_clauses([build_style_clause(property, Op::Equal, "none")]);
    }
    let is_vague = intent.meaning.is_none() && intent.numbers.is_empty();
    let differs_clause = require_clauses([context.build_differs_clause(property)]);
    let alphas = context.get_style(property).split("rgb").skip(1).map(|color| {
        color.split(')').next().and_then(|arguments| arguments.split(", ").nth(3)?.parse().ok()).unwrap_or(1.0)
    });
    match alphas.reduce(f64::max) {
        Some(alpha) if is_vague && intent.sign < 0.0 => {
            let bound = format!("rgba(0, 0, 0, {}) 0 0", round_for_display(alpha * SHADOW_ALPHA_STEP));
            [require_clauses([build_style_clause(property, Op::AtMost, &bound)]), demote_unless(false, differs_clause)]
                .concat()
        }
        // "Add a soft shadow" has a sign, but "the shadow is too heavy" is about another element.
        alpha => demote_unless(
            alpha.is_none()
                && is_vague
                && (intent.sign >= 0.0 || intent.is_negated || intent.has_any_mark(&[Mark::Add, Mark::Indefinite])),
            differs_clause,
        ),
    }
}

pub fn interpret_opacity(intent: &Intent, context: &DraftContext) -> Interpretations {
    let mut intent = intent.clone();
    for number in &mut intent.numbers {
        let is_percentage = number.unit == Unit::Percent || number.value > 1.0;
        (number.value, number.unit) = (number.value / if is_percentage { 100.0 } else { 1.0 }, Unit::None);
        number.mode = if number.mode == NumberMode::Relative { NumberMode::Relative } else { NumberMode::Absolute };
    }
    let current = context.get_style_px("opacity");
    // At opacity 1 the value can only decrease, whether 透明度 means opacity or transparency.
    let step = match intent.sign {
        _ if current < 1.0
            && intent.mood == Some(Mood::Desirable)
            && intent.sign > 0.0
            && !intent.has_any_mark(&[Mark::Too]) =>
        {
            (Op::AtLeast, 1.0)
        }
        _ if intent.sign <= 0.0 || current == 1.0 => (Op::AtMost, current - 0.15),
        _ => (Op::AtLeast, (current + 0.15).min(1.0)),
    };
    let (op, value) = amount::find_explicit_bound(&intent, context, current).unwrap_or(step);
    let is_certain =
        !intent.numbers.is_empty() || (intent.mood == Some(Mood::Desirable) && (intent.sign < 0.0) == (current == 1.0));
    demote_unless(
        is_certain,
        require_clauses([build_style_clause("opacity", op, &round_for_display(value.max(0.0)).to_string())]),
    )
}

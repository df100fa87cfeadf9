//! Rules for intents about color, legibility and visual prominence.

use super::context::{DraftContext, SIDES, TRANSPARENT, parse_opaque_color, to_css_side};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_length_clause, build_style_clause, demote_unless, guess_clauses, join_interpretations,
    require_clauses,
};
use super::typography;
use super::vocabulary::{Mark, Mood, PhraseMeaning, Topic};
use crate::assertion::color_family::{compute_hue, is_in_family, list_family_names};
use crate::assertion::kinds::{Changed, Contrast, Fits};
use crate::assertion::{Clause, Op};
use crate::snapshot::contrast;

/// The minimum contrast ratios in WCAG 2, level AA, for normal and for large text.
const MIN_CONTRAST: f64 = 4.5;
const MIN_LARGE_TEXT_CONTRAST: f64 = 3.0;
/// A smaller font size, in px, is hard to read at any contrast.
const MIN_LEGIBLE_FONT_SIZE: f64 = 13.0;
/// The minimum factor by which a contrast ratio must increase for a text to be perceived as darker.
const TEXT_CONTRAST_STEP: f64 = 1.3;
/// The color that separates the dark shades of a hue from the light ones.
const MIDDLE_GRAY: &str = "#909090";
/// The fractions of white, and of black, that make a color noticeably lighter or darker when mixed into it.
const LIGHTER_STEP: f64 = 0.15;
const DARKER_STEP: f64 = 0.05;
const BACKGROUND: &str = "background-color";

pub fn interpret_color(intent: &Intent, context: &DraftContext) -> Interpretations {
    let properties = select_color_properties(intent, context);
    let property = properties[0].as_str();
    let current = context.get_style(&property.replace("border-color", "border-top-color")).to_owned();
    let differs_guess = guess_clauses([build_style_clause(property, Op::NotEqual, &current)]);
    let require_value = |op: Op, value: &str| {
        // A border color is invisible without a border.
        let lacks_border = intent.topic == Topic::BorderColor
            && context.get_style_px(&property.replace("border-color", "border-top-color").replace("color", "width"))
                == 0.0;
        let width_clause =
            lacks_border.then(|| build_length_clause(&property.replace("color", "width"), (Op::AtLeast, 1.0)));
        let clauses = properties.iter().map(|property| build_style_clause(property, op, value)).chain(width_clause);
        demote_unless(is_property_certain(property, intent, context), require_clauses(clauses))
    };
    let guess_values = |values: Vec<&str>| {
        guess_clauses(values.into_iter().map(|value| build_style_clause(property, Op::Equal, value)))
    };
    let iter_palette = || context.layout.palette.iter().map(String::as_str);
    let is_transparent =
        intent.tokens.iter().any(|token| token.as_quality().is_some_and(|(_, topic, _)| topic == Topic::Opacity));
    match &intent.meaning {
        Some(_) if intent.is_rejected() && property == BACKGROUND && intent.has_any_mark(&[Mark::Remove]) => {
            demote_unless(false, require_value(Op::Equal, "transparent"))
        }
        Some(_) if intent.is_rejected() => differs_guess,
        Some(PhraseMeaning::Color(value)) => [require_value(Op::Equal, value), differs_guess].concat(),
        Some(PhraseMeaning::Hue(hue)) if intent.has_any_mark(&[Mark::Exactly]) => require_value(Op::Equal, hue.name),
        // "Dark gray" on gray text asks for a shade.
        Some(PhraseMeaning::Hue(hue)) if is_in_family(hue.name, &current) && find_shade(intent).is_some() => {
            interpret_shade(&intent.with_sign(find_shade(intent).unwrap_or(0.0)), &properties, context)
        }
        // "Red" matches any color of that family. Exact colors are offered as alternatives.
        Some(PhraseMeaning::Hue(hue)) => {
            let exact_values = iter_palette().find(|color| is_in_family(hue.name, color)).into_iter().chain([hue.name]);
            let mut family = require_value(Op::SameColorFamily, hue.name);
            if let Some(sign) = find_shade(intent).filter(|_| hue.name != "gray" || property == BACKGROUND) {
                family = join_interpretations([family, require_value(to_darkness_op(sign), MIDDLE_GRAY)]);
            }
            [family, guess_values(exact_values.collect())].concat()
        }
        _ if intent.has_any_mark(&[Mark::Brand]) => {
            let brand_colors = iter_palette().filter(|color| parse_opaque_color(color).and_then(compute_hue).is_some());
            [guess_values(brand_colors.take(2).collect()), differs_guess].concat()
        }
        _ if property == BACKGROUND && (intent.is_negated || is_transparent) && !intent.has_any_mark(&[Mark::Too]) => {
            demote_unless(
                !intent.has_any_mark(&[Mark::Slightly, Mark::More]),
                [require_value(Op::Equal, "transparent"), differs_guess].concat(),
            )
        }
        // "Add a background" accepts any color.
        _ if property == BACKGROUND
            && current == TRANSPARENT
            && intent.topic == Topic::Background
            && (intent.sign > 0.0 || intent.has_any_mark(&[Mark::Add])) =>
        {
            require_clauses([context.build_differs_clause(BACKGROUND)])
        }
        _ => [interpret_shade(intent, &properties, context), differs_guess].concat(),
    }
}

/// Returns 1 if the note's color is qualified as dark, and -1 if as light.
pub fn find_shade(intent: &Intent) -> Option<f64> {
    let (_, topic, sign) = intent.tokens.windows(2).rfind(|pair| pair[1].as_color().is_some())?[0].as_quality()?;
    (topic == Topic::Color).then_some(sign)
}

fn to_darkness_op(sign: f64) -> Op {
    if sign > 0.0 { Op::AtLeast } else { Op::AtMost }
}

/// Interprets "darker", "lighter", "too faint" and "too heavy" for `properties`, which have one color.
fn interpret_shade(intent: &Intent, properties: &[String], context: &DraftContext) -> Interpretations {
    let Some(backdrop) = parse_opaque_color(&context.description.backdrop) else { return Vec::new() };
    let is_dark_backdrop = contrast::compute_luminance(backdrop) < 0.2;
    let names_shade =
        intent.tokens.iter().any(|token| token.as_quality().is_some_and(|(_, topic, _)| topic == Topic::Color));
    // On a dark backdrop, a lighter line or text is the more prominent one.
    let sign = if is_dark_backdrop && !names_shade && properties[0] != BACKGROUND { -intent.sign } else { intent.sign };
    let is_complaint = intent.role == Role::Complaint && has_low_contrast(context);
    if properties[0] == "color"
        && context.snapshot.contrast.is_some()
        && (is_complaint || sign == if is_dark_backdrop { -1.0 } else { 1.0 })
    {
        let is_certain = !is_complaint || sign != 0.0 || intent.has_any_mark(&[Mark::Too]);
        return demote_unless(is_certain, require_higher_contrast(is_complaint, context));
    }
    let current = context.get_style(&properties[0].replace("border-color", "border-top-color"));
    let Some(color) = contrast::composite_over(current, [255; 3]).filter(|_| sign != 0.0) else { return Vec::new() };
    let (limit, step) = if sign > 0.0 { (0.0, DARKER_STEP) } else { (255.0, LIGHTER_STEP) };
    let [r, g, b] = color.map(|channel| (f64::from(channel) * (1.0 - step) + limit * step).round() as u8);
    let bound = format!("#{r:02x}{g:02x}{b:02x}");
    // A darker blue is still blue.
    let family = list_family_names().find(|name| is_in_family(name, current) && *name != "gray" && sign > 0.0);
    let family_clause = family.map(|name| build_style_clause(&properties[0], Op::SameColorFamily, name));
    let clauses = properties.iter().map(|property| build_style_clause(property, to_darkness_op(sign), &bound));
    // A saturated fill can be toned down in either direction.
    let is_certain = [r, g, b] != color
        && (names_shade || compute_hue(color).is_none())
        && current.starts_with("rgb")
        && (properties[0] != "color" || context.has_uniform_text_style("color"));
    demote_unless(is_certain, require_clauses(clauses.chain(family_clause)))
}

pub fn interpret_contrast(intent: &Intent, context: &DraftContext) -> Interpretations {
    match intent.get_last_number().filter(|number| (1.0..=21.0).contains(&number.value)) {
        Some(number) => require_clauses([Clause::Contrast(Contrast { ratio: number.value })]),
        None if intent.sign < 0.0 && !intent.is_negated && !has_low_contrast(context) => {
            guess_clauses([context.build_differs_clause("color")])
        }
        None => require_higher_contrast(true, context),
    }
}

pub fn interpret_legibility(intent: &Intent, context: &DraftContext) -> Interpretations {
    if context.is_icon() {
        let intent = Intent { topic: Topic::Color, sign: 1.0, ..intent.clone() };
        return interpret_shade(&intent, &select_color_properties(&intent, context), context);
    }
    let is_small = !context.get_text().is_empty() && context.get_style_px("font-size") < MIN_LEGIBLE_FONT_SIZE;
    let is_overflowing = context.is_clause_failing(&Clause::Fits(Fits));
    let causes = [
        (has_low_contrast(context), require_higher_contrast(true, context)),
        (is_overflowing, require_clauses([Clause::Fits(Fits)])),
        (is_small, typography::interpret_font_size(&intent.with_sign(1.0), context)),
    ];
    let causes =
        causes.into_iter().filter(|(is_present, _)| *is_present).flat_map(|(_, interpretations)| interpretations);
    causes.chain(demote_unless(false, require_higher_contrast(false, context))).collect()
}

/// Prominence can be changed in many ways, so only faint text has a certain interpretation.
pub fn interpret_prominence(intent: &Intent, context: &DraftContext) -> Interpretations {
    let differs_guess = guess_clauses([context.build_differs_clause(&select_color_properties(intent, context)[0])]);
    let is_text = context.is_plain_text() || intent.has_any_mark(&[Mark::Text, Mark::Wording]);
    let is_defect = intent.mood == Some(Mood::Defect);
    let is_faint = if has_low_contrast(context) {
        is_text || is_defect
    } else {
        is_text && is_defect && context.snapshot.contrast.is_some_and(|ratio| ratio < 7.0)
    };
    match intent.sign > 0.0 {
        true if is_faint => [require_higher_contrast(true, context), differs_guess].concat(),
        true => {
            let weight_guess = demote_unless(false, typography::interpret_font_weight(intent, context));
            [differs_guess, weight_guess, guess_clauses([Clause::Changed(Changed)])].concat()
        }
        false if context.is_plain_text() && intent.sign < 0.0 && !intent.is_forbidden() => {
            [interpret_shade(intent, &["color".to_owned()], context), differs_guess].concat()
        }
        false => differs_guess,
    }
}

/// Returns the properties that "the color" refers to: the background of a filled element, otherwise the foreground.
pub fn select_color_properties(intent: &Intent, context: &DraftContext) -> Vec<String> {
    let tag = context.description.tag.as_str();
    let is_filled = context.get_style(BACKGROUND) != TRANSPARENT && !context.is_field() && !context.is_cell();
    let is_shape = matches!(tag, "svg" | "path");
    vec![
        match intent.topic {
            Topic::BorderColor => return list_border_properties("color", intent, context),
            Topic::Background if context.get_style("background-image") != "none" && intent.meaning.is_none() => {
                "background-image"
            }
            Topic::Background => BACKGROUND,
            _ if intent.has_any_mark(&[Mark::Text]) => "color",
            // Faint text on a fill is a matter of the text.
            _ if intent.meaning.is_none() && intent.role == Role::Complaint && has_low_contrast(context) => "color",
            _ if is_filled => BACKGROUND,
            // Text is rarely asked to take a light hue.
            _ if find_shade(intent) == Some(-1.0) && !context.is_plain_text() && !is_shape => BACKGROUND,
            _ if tag == "hr" => return list_border_properties("color", intent, context),
            _ if is_shape && context.get_style("fill") == "none" => "stroke",
            _ if is_shape && context.get_style("fill") != "rgb(0, 0, 0)" => "fill",
            _ => "color",
        }
        .to_owned(),
    ]
}

/// Returns the `width` or `color` properties of the side that the note names, or else of the sides that have a border.
pub fn list_border_properties(aspect: &str, intent: &Intent, context: &DraftContext) -> Vec<String> {
    let has_border = |side: &&str| context.get_style_px(&format!("border-{side}-width")) > 0.0;
    let sides: Vec<&str> = intent
        .find_side()
        .map_or_else(|| SIDES.into_iter().filter(has_border).collect(), |side| vec![to_css_side(side)]);
    match sides.len() {
        0 | 4 => vec![format!("border-{aspect}")],
        _ => sides.into_iter().map(|side| format!("border-{side}-{aspect}")).collect(),
    }
}

/// Returns whether the note means `property`. "Make it red" on a white box may mean its text, its border or its fill.
fn is_property_certain(property: &str, intent: &Intent, context: &DraftContext) -> bool {
    let is_named = intent.topic != Topic::Color || intent.has_any_mark(&[Mark::Text]);
    let is_white_box = context.get_style(BACKGROUND) == "rgb(255, 255, 255)" && !context.is_cell();
    (property != "color" || context.has_uniform_text_style("color"))
        && (is_named || !(is_white_box || context.is_field()))
}

pub fn has_low_contrast(context: &DraftContext) -> bool {
    context.snapshot.contrast.is_some_and(|current| current < MIN_CONTRAST)
}

/// Requires a noticeably higher contrast, and if `must_be_legible`, at least the WCAG minimum.
fn require_higher_contrast(must_be_legible: bool, context: &DraftContext) -> Interpretations {
    let Some(current) = context.snapshot.contrast else { return Vec::new() };
    let size = context.get_style_px("font-size");
    let is_large_text = size >= 24.0 || (size >= 18.66 && context.get_style_px("font-weight") >= 700.0);
    let is_lenient = current < MIN_LARGE_TEXT_CONTRAST && (is_large_text || !must_be_legible);
    let next_step = (current * TEXT_CONTRAST_STEP * 10.0).ceil() / 10.0;
    let ratio = match () {
        () if is_lenient => MIN_LARGE_TEXT_CONTRAST.max(if must_be_legible { 0.0 } else { next_step }),
        () if current < MIN_CONTRAST && must_be_legible => MIN_CONTRAST,
        () => next_step,
    };
    require_clauses((ratio <= 21.0).then_some(Clause::Contrast(Contrast { ratio })))
}

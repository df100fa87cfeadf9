//! Decides which intents of a note only describe the page or explain a request.

use super::color;
use super::context::{DraftContext, parse_opaque_color, to_computed_color};
use super::intent::{Intent, Role};
use super::segments::DIRECTIVE_MARKS;
use super::tokens::Token;
use super::vocabulary::{Literal, Mark, Mood, PhraseMeaning, Topic};
use crate::assertion::color_family::is_in_family;

/// If `intent` only states a current value, as in "gray on white" or "9px?", makes it a complaint about that property.
pub fn resolve_description(intent: &mut Intent, context: &DraftContext) {
    if (intent.has_any_mark(DIRECTIVE_MARKS) || intent.has_any_mark(&[Mark::Instead])) && intent.role == Role::Request {
        return;
    }
    let properties: &[&str] = match intent.topic {
        Topic::Background => &["background-color"],
        Topic::BorderColor => &["border-top-color", "border-bottom-color"],
        _ if intent.has_any_mark(&[Mark::Text]) || (intent.role == Role::Request && context.is_plain_text()) => {
            &["color"]
        }
        _ if intent.role == Role::Request
            && context.description.has_visible_box
            && !intent.has_any_mark(&[Mark::On]) =>
        {
            &["background-color"]
        }
        _ => &["color", "background-color", "stroke", "fill"],
    };
    let backdrop = properties.contains(&"background-color").then_some(context.description.backdrop.as_str());
    let mut colors = properties.iter().map(|property| context.get_style(property)).chain(backdrop);
    let is_near = |a: &str, b: &str| {
        parse_opaque_color(a)
            .zip(parse_opaque_color(b))
            .is_some_and(|(a, b)| (0..3).all(|index| a[index].abs_diff(b[index]) < 60))
    };
    let is_current_color = match &intent.meaning {
        Some(PhraseMeaning::Hue(hue)) => {
            color::find_shade(intent).is_none_or(|_| {
                intent.role != Role::Request || intent.has_any_mark(&[Mark::On]) || color::has_low_contrast(context)
            }) && colors.any(|color| is_in_family(hue.name, color))
        }
        Some(PhraseMeaning::Color(value)) => to_computed_color(value).is_some_and(|computed| {
            colors.any(|color| computed == color || (value == "black" && is_near(&computed, color)))
        }),
        _ => false,
    };
    if is_current_color {
        (intent.meaning, intent.role) = (None, intent.role.max(Role::Complaint));
    }
    let measurements = [
        (Topic::FontSize, if context.get_text().is_empty() { 0.0 } else { context.get_style_px("font-size") }),
        (Topic::Width, context.rect.w),
        (Topic::Height, context.rect.h),
    ];
    let is_stated =
        |(_, px): &(Topic, f64)| intent.numbers.first().is_some_and(|number| (number.value - px).abs() < 0.5);
    let is_distance = intent.find_side().is_some() || intent.has_any_mark(&[Mark::Between, Mark::With, Mark::Plural]);
    if let Some((topic, _)) =
        measurements.into_iter().find(is_stated).filter(|_| intent.topic == Topic::Amount && !is_distance)
    {
        intent.numbers.remove(0);
        (intent.topic, intent.role) = (topic, Role::Complaint);
    }
}

/// Returns whether the intent at `index` only explains another intent, as "too small" does in "too small, make it 40px
/// tall". Such an intent is offered as a separate draft, and is not combined with the others.
pub fn is_explanation(index: usize, intents: &[Intent], context: &DraftContext) -> bool {
    let intent = &intents[index];
    let others = || {
        intents
            .iter()
            .enumerate()
            .filter(move |(other_index, other)| *other_index != index && other.role <= Role::Complaint)
    };
    let has_topic = |topics: &[Topic]| others().any(|(_, other)| topics.contains(&other.topic));
    let has_request_for =
        |topics: &[Topic]| others().any(|(_, other)| other.role == Role::Request && topics.contains(&other.topic));
    let has_text_change =
        others().any(|(_, other)| matches!(other.meaning, Some(PhraseMeaning::Literal(Literal::Text { .. }))));
    let is_general = |intent: &Intent| matches!(intent.topic, Topic::Legibility | Topic::Prominence | Topic::Format);
    let is_mention = |intent: &Intent| {
        matches!(intent.topic, Topic::Color | Topic::Background)
            && (intent.is_unspecified() || (intent.topic == Topic::Background && intent.role == Role::Complaint))
    };
    let has_specific_intent = others().any(|(_, other)| !is_general(other) && !is_mention(other));
    let is_coordinated = |intent: &Intent| intent.is_coordinated || intent.has_any_mark(&[Mark::Also]);
    match (intent.topic, intent.role) {
        (Topic::Removal, _) if has_text_change => true,
        _ if intent.is_incidental
            && !is_objective(intent)
            && !is_coordinated(intent)
            && !matches!(intent.meaning, Some(PhraseMeaning::Literal(_)))
            && others().any(|(_, other)| other.role == Role::Request && !other.is_incidental && !is_general(other)) =>
        {
            true
        }
        (Topic::Align, Role::Complaint)
            if others().any(|(_, other)| other.topic == Topic::Align && other.role == Role::Request) =>
        {
            true
        }
        (Topic::Align, _) if intent.meaning.is_some() && has_topic(&[Topic::Align, Topic::Center]) => true,
        (Topic::Gap, _)
            if intent.is_forbidden() && intent.numbers.is_empty() && has_request_for(&[Topic::Align, Topic::Order]) =>
        {
            true
        }
        (Topic::Move, _) if intent.numbers.is_empty() && has_topic(&[Topic::Align, Topic::Center, Topic::Overlap]) => {
            true
        }
        (Topic::Color | Topic::Background, Role::Complaint) if has_topic(&[Topic::Contrast]) => true,
        (Topic::Background, Role::Complaint) if has_topic(&[Topic::Legibility]) && color::has_low_contrast(context) => {
            true
        }
        (Topic::Color | Topic::Background, _)
            if intent.is_negated
                && intent.meaning.is_some()
                && others().any(|(_, other)| other.topic == intent.topic && !other.is_negated) =>
        {
            true
        }
        (Topic::Similarity, _) if has_specific_intent && !is_coordinated(intent) => true,
        (Topic::Ellipsis, _)
            if others().any(|(_, other)| {
                other.topic == Topic::Wrap
                    && other.role == Role::Request
                    && other.numbers.iter().any(|number| number.value > 1.0)
            }) =>
        {
            true
        }
        (Topic::Width, _) if intent.is_unspecified() && has_topic(&[Topic::FullWidth]) => true,
        (Topic::Removal, _) => {
            !intent.has_any_mark(&[Mark::Remove])
                && others().any(|(_, other)| other.role == Role::Request && other.topic != Topic::Removal)
                || intent.role == Role::Reason
        }
        (_, Role::Complaint | Role::Reason)
            if has_request_for(&[Topic::Removal]) || (has_text_change && !is_coordinated(intent)) =>
        {
            true
        }
        (Topic::Fit, _) => has_topic(&[Topic::Ellipsis, Topic::Scrollbar]) || has_request_for(&[Topic::Wrap]),
        (Topic::Wrap, Role::Complaint) => has_request_for(&[Topic::Ellipsis]),
        (Topic::Ellipsis, Role::Complaint) => has_specific_intent,
        (Topic::Format, _) => has_specific_intent,
        (Topic::Prominence, Role::Complaint) if intent.mood == Some(Mood::Defect) && intent.sign > 0.0 => {
            has_topic(&[Topic::Color, Topic::Background, Topic::Contrast, Topic::Opacity])
                || (has_specific_intent && !color::has_low_contrast(context))
        }
        (Topic::Legibility | Topic::Prominence, _) => {
            has_specific_intent
                || others().any(|(other_index, other)| {
                    is_general(other)
                        && (other.mood == Some(Mood::Defect)
                            || (other_index < index && other.topic == intent.topic)
                            || (other.topic == Topic::Legibility && intent.topic == Topic::Prominence))
                })
        }
        (Topic::Tap, _) => {
            intent.numbers.is_empty()
                && others().any(|(_, other)| other.topic != Topic::Size || !other.numbers.is_empty())
        }
        (_, Role::Reason) => !is_objective(intent),
        _ if is_objective(intent) => false,
        (Topic::Width | Topic::Height, _)
            if intent.sign < 0.0
                && intent.numbers.is_empty()
                && (intent.role == Role::Complaint || intent.mood == Some(Mood::State))
                && has_topic(&[Topic::Fit, Topic::Wrap, Topic::Ellipsis, Topic::Decimals]) =>
        {
            true
        }
        (Topic::Gap, _) if intent.role != Role::Request && has_topic(&[Topic::Scrollbar]) => true,
        (Topic::Gap, Role::Complaint) if has_topic(&[Topic::Overlap]) => true,
        // These nouns also name a place: "too close to the border", 中间留 8px.
        (Topic::Border, _) if intent.is_unspecified() => {
            has_topic(&[Topic::Gap, Topic::Padding, Topic::Fit, Topic::BorderColor, Topic::Switch])
        }
        (Topic::Background | Topic::Color, _)
            if intent.is_unspecified() && others().any(|(_, other)| !is_mention(other)) =>
        {
            true
        }
        (Topic::Center, _)
            if intent.has_any_mark(&[Mark::Middle])
                && has_topic(&[Topic::Gap, Topic::Mask, Topic::Border, Topic::Switch, Topic::Amount]) =>
        {
            true
        }
        (Topic::FontFamily | Topic::Color | Topic::Time | Topic::Decimals | Topic::Currency | Topic::Percent, _)
            if intent.is_unspecified() =>
        {
            others().any(|(_, other)| other.tokens == intent.tokens || intent.role == Role::Complaint)
        }
        (_, Role::Complaint) => others().any(|(other_index, other)| {
            let is_separate = is_coordinated(if other_index > index { other } else { intent });
            let names_property = intent.tokens.iter().any(Token::names_property);
            let is_related = is_geometric(other.topic) == is_geometric(intent.topic);
            let is_aside = intent.is_unspecified() && !matches!(intent.topic, Topic::Align | Topic::Center)
                || intent.has_any_mark(&[Mark::Perception]);
            match other.role {
                _ if is_separate || is_general(other) => false,
                Role::Request => is_related || is_aside || !names_property,
                _ => {
                    other_index < index
                        && (is_aside || (is_related && other.tokens != intent.tokens && !names_property))
                }
            }
        }),
        _ => false,
    }
}

/// Returns whether `intent` is about a defect that can be measured, so that no right fix leaves it in place.
pub fn is_objective(intent: &Intent) -> bool {
    matches!(intent.topic, Topic::Fit | Topic::Overlap | Topic::Scrollbar | Topic::Wrap) && intent.numbers.is_empty()
}

fn is_geometric(topic: Topic) -> bool {
    use Topic::*;
    !matches!(
        topic,
        Color
            | Background
            | BorderColor
            | Contrast
            | Weight
            | Shadow
            | Opacity
            | Border
            | Radius
            | Square
            | Switch
            | FontFamily
    )
}

//! Dispatches an intent to the rule for its topic.

use super::context::DraftContext;
use super::intent::{Intent, Role};
use super::interpretation::{Interpretations, demote_unless, guess_clauses, require_clauses};
use super::quantity::NumberMode;
use super::vocabulary::{Literal, Mark, PhraseMeaning, Topic, Unit};
use super::{
    alignment, color, content, decoration, formats, order, reference_node, similarity, sizes, spacing, typography,
};
use crate::assertion::kinds::{Absent, Changed};
use crate::assertion::{Assertion, Clause, Op};
use crate::snapshot::layout_context::Relation;

/// Returns the interpretations of `intent` for the subject of `context`. The first may already hold.
pub fn interpret_intent(intent: &Intent, context: &DraftContext) -> Interpretations {
    if let Some(interpretations) = sizes::interpret_distortion(intent, context) {
        return interpretations;
    } else if similarity::is_similarity_request(intent, context) {
        return similarity::interpret_similarity(intent, context);
    }
    if let Some(interpretations) =
        spacing::interpret_bare_text_relation(intent, context).or_else(|| sizes::interpret_row_height(intent, context))
    {
        return interpretations;
    }
    let interpretations = match intent.topic {
        Topic::Amount => infer_topic(intent, context).map_or(Vec::new(), |(topic, is_certain)| {
            demote_unless(is_certain, interpret_intent(&intent.with_topic(topic), context))
        }),
        Topic::Gap => spacing::interpret_gap(intent, context),
        Topic::Padding => spacing::interpret_padding(intent, context),
        Topic::Overlap => spacing::interpret_overlap(intent, context),

        Topic::Move => spacing::interpret_movement(intent, context),
        Topic::Align => alignment::interpret_alignment(intent, context),
        Topic::Center => alignment::interpret_centering(intent, context),
        Topic::Order => order::interpret_order(intent, context),
        Topic::Inline | Topic::Stack => order::interpret_arrangement(intent, context),
        Topic::Size => sizes::interpret_size(intent, context),
        Topic::Width => sizes::interpret_width(intent, context),
        Topic::Height => sizes::interpret_height(intent, context),
        Topic::FullWidth => sizes::interpret_full_width(intent, context),
        Topic::Tap => sizes::interpret_touch_target(intent, context),
        Topic::Fit => sizes::interpret_fit(context),
        Topic::Scrollbar => sizes::interpret_scrollbar(intent, context),
        Topic::FontSize => typography::interpret_font_size(intent, context),
        Topic::FontFamily => guess_clauses([context.build_differs_clause("font-family")]),
        // The thickness of a bar is its height.
        Topic::Weight if context.get_text().is_empty() => demote_unless(
            context.rect.w > 8.0 * context.rect.h && !context.is_field() && context.description.tag != "hr",
            [sizes::interpret_height(intent, context), decoration::interpret_border(intent, context)].concat(),
        ),
        Topic::Weight => typography::interpret_font_weight(intent, context),
        Topic::LineHeight => typography::interpret_line_height(intent, context),
        Topic::LetterSpacing => typography::interpret_letter_spacing(intent, context),
        Topic::Wrap => typography::interpret_wrap(intent, context),
        Topic::Ellipsis => typography::interpret_ellipsis(intent, context),
        Topic::Radius | Topic::Square | Topic::Circle | Topic::Pill => decoration::interpret_corners(intent, context),
        Topic::Border if context.is_divider() && intent.is_forbidden() => {
            demote_unless(context.is_target(), require_clauses([Clause::Absent(Absent)]))
        }
        Topic::Border | Topic::BorderColor
            if context.is_divider() && context.get_style_px("border-top-width") == 0.0 =>
        {
            interpret_intent(
                &intent.with_topic(if intent.topic == Topic::Border { Topic::Height } else { Topic::Background }),
                context,
            )
        }
        Topic::Border => decoration::interpret_border(intent, context),
        Topic::Shadow => decoration::interpret_shadow(intent, context),
        Topic::Opacity => decoration::interpret_opacity(intent, context),
        Topic::Color | Topic::Background | Topic::BorderColor => color::interpret_color(intent, context),
        Topic::Contrast => color::interpret_contrast(intent, context),
        Topic::Legibility => color::interpret_legibility(intent, context),
        Topic::Prominence => color::interpret_prominence(intent, context),
        Topic::Grouping
        | Topic::Decimals
        | Topic::Time
        | Topic::Seconds
        | Topic::Currency
        | Topic::Percent
        | Topic::Mask => formats::interpret_format(intent, context),
        Topic::Format => {
            [formats::interpret_column_format(context), guess_clauses([Clause::Changed(Changed)])].concat()
        }
        Topic::Similarity => guess_clauses([Clause::Changed(Changed)]),
        Topic::Switch => interpret_switch(intent, context),
        Topic::Literal => interpret_literal(intent, context),
        Topic::Icon => content::interpret_new_icon(intent, context),
        Topic::Removal => content::interpret_removal(intent, context),
    };
    // A step from the current value may not get past the element in "larger than the title".
    let is_comparison = intent.has_any_mark(&[Mark::Than]) && intent.role == Role::Request && intent.sign != 0.0;
    demote_unless(!is_comparison, interpretations)
}

/// Infers the topic of a number when the note names none. Also returns whether the topic is certain.
fn infer_topic(intent: &Intent, context: &DraftContext) -> Option<(Topic, bool)> {
    let has_reference =
        intent.find_side().is_some() || !reference_node::find_references(intent, None, context).nodes.is_empty();
    let Some(number) = intent.get_last_number() else {
        return Some(if intent.has_any_mark(&[Mark::Elevation]) {
            (Topic::Height, false)
        } else {
            (Topic::Size, false)
        });
    };
    let is_weight = number.unit == Unit::None && (100.0..=900.0).contains(&number.value) && number.value % 100.0 == 0.0;
    Some(match () {
        () if is_weight && context.is_plain_text() => (Topic::Weight, false),
        () if has_reference || intent.has_any_mark(&[Mark::Between, Mark::Edge]) => (Topic::Gap, true),
        () if intent.has_any_mark(&[Mark::Plural]) => (Topic::Gap, false),
        () if intent.has_any_mark(&[Mark::Elevation]) => (Topic::Height, true),
        () => (
            Topic::Size,
            !matches!(number.unit, Unit::None | Unit::Lines | Unit::Digits)
                || (number.mode == NumberMode::Absolute && intent.has_any_mark(&[Mark::Text])),
        ),
    })
}

fn interpret_switch(intent: &Intent, context: &DraftContext) -> Interpretations {
    let Some(PhraseMeaning::Switch(assertions)) = intent.meaning else { return Vec::new() };
    let mut alternatives =
        assertions.split('|').filter_map(|line| Assertion::parse(line).ok()).map(|assertion| assertion.0);
    let (on_clauses, off_clauses) = (alternatives.next().unwrap_or_default(), alternatives.next().unwrap_or_default());
    let is_on = !on_clauses.iter().any(|clause| context.is_clause_failing(clause));
    // "Not underlined" is a complaint if there is no underline, and "why the underline?" is one if there is.
    let is_mention = !intent.has_any_mark(&[Mark::Request, Mark::Add, Mark::Each, Mark::Keep])
        && intent.tokens.iter().filter(|token| token.describes_style()).count() == 1
        && context.iter_related(Relation::Selected).next().is_none()
        && context.is_target();
    let is_off_requested = if is_on {
        intent.is_rejected() || is_mention
    } else {
        intent.is_rejected()
            && (intent.is_forbidden() || !intent.has_any_mark(&[Mark::Not, Mark::Question, Mark::Insufficient]))
    };
    require_clauses(if is_off_requested && !off_clauses.is_empty() { off_clauses } else { on_clauses })
}

fn interpret_literal(intent: &Intent, context: &DraftContext) -> Interpretations {
    let Some(PhraseMeaning::Literal(literal)) = &intent.meaning else { return Vec::new() };
    let is_rejected = intent.has_any_mark(&[Mark::Forbid, Mark::Needless]) && !intent.has_any_mark(&[Mark::To]);
    match literal {
        Literal::Text { old_text, new_text, is_guess } => {
            demote_unless(!is_guess, content::interpret_text(old_text.as_deref(), new_text, intent, context))
        }
        Literal::Case(case) => typography::interpret_case(case, intent, context),
        Literal::Font(_) if is_rejected => guess_clauses([context.build_differs_clause("font-family")]),
        _ if is_rejected => Vec::new(),
        Literal::Font(name) => typography::require_text_style("font-family", Op::SameColorFamily, name, context),
        Literal::Declaration { property, value } => {
            require_clauses([super::interpretation::build_style_clause(property, Op::Equal, value)])
        }
        Literal::Format(pattern) => formats::require_pattern(pattern, context),
    }
}

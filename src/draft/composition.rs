//! Converts a note into assertions: selects the intents that it asks for, and joins their best interpretations.

use super::context::DraftContext;
use super::explanation::{is_explanation, is_objective, resolve_description};
use super::grammar::{self, ParsedNote};
use super::intent::{Intent, Role};
use super::interpretation::{Interpretation, Interpretations, guess_clauses, require_clauses};
use super::segments::DIRECTIVE_MARKS;
use super::tokens::has_any_mark;
use super::vocabulary::{Mark, Mood, PhraseMeaning, Topic};
use super::{expansion, guards, literal, rules, spacing};
use crate::geometry::Side;

use crate::assertion::kinds::{Absent, Changed, Unchanged};
use crate::assertion::{Assertion, Clause, Op};

/// The number of characters of a note that the rules parse. Notes typed in the note form are shorter in practice.
const MAX_NOTE_LENGTH: usize = 600;
const MAX_UNKNOWN_WORD_COUNT: usize = 4;

/// Returns interpretations of the whole `note`, best first. Each currently fails, or is `unchanged()`. Only the first
/// can be other than a guess. The result may be empty or contain duplicates.
pub fn interpret_note(note: &str, context: &DraftContext) -> Interpretations {
    if note.trim().is_empty() {
        return spacing::interpret_empty_note(context);
    }
    if let Ok(assertion) = Assertion::parse(note) {
        return require_clauses(assertion.0);
    }
    let chars: Vec<char> = strip_category_tag(note, context).chars().take(MAX_NOTE_LENGTH + 1).collect();
    let names = context.collect_name_keys();
    let tokens = literal::tokenize_with_literals(&chars, &names, context);
    let parsed = grammar::parse_note(&tokens, &|intent| resolve_description(intent, context));
    if parsed.is_guard {
        return require_clauses([Clause::Unchanged(Unchanged)]);
    }

    // A request about another state cannot be asserted in the measured one. The cursor is the same in both.
    let mentions = |mark: Mark| tokens.iter().any(|token| token.has_mark(mark));
    let is_state_measured =
        (!mentions(Mark::Hover) || context.layout.is_hovered || parsed.intents.iter().all(is_cursor_intent))
            && (!mentions(Mark::Focus) || context.layout.is_focused);
    let is_input_complete = chars.len() <= MAX_NOTE_LENGTH && !context.layout.is_selection_truncated;
    let mut interpretations = combine_intents(&parsed, context);
    if let Some(first) = interpretations.first_mut().filter(|first| !first.is_guess) {
        first.clauses.extend(guards::build_overshoot_guard(&first.clauses, &tokens));
        first.clauses.extend(guards::build_scope_guard(&first.clauses, &tokens, context));
    }
    // In a note that is mostly unknown words, a keyword is likely to have another sense.
    let is_understood = tokens.iter().filter(|token| token.is_unknown()).count() <= MAX_UNKNOWN_WORD_COUNT
        || parsed.intents.iter().any(|intent| {
            (intent.is_explicit() && intent.topic != Topic::Removal)
                || (intent.role == Role::Request && intent.has_any_mark(DIRECTIVE_MARKS) && !intent.is_incidental)
        });
    for (rank, interpretation) in interpretations.iter_mut().enumerate() {
        interpretation.is_guess |= rank > 0 || !is_understood || !is_state_measured || !is_input_complete;
    }
    interpretations
}

/// Removes a leading tag such as `[UI]`, unless it is the text of the target element.
fn strip_category_tag<'n>(note: &'n str, context: &DraftContext) -> &'n str {
    let parts = note.trim_start().strip_prefix(['[', '【']).and_then(|rest| rest.split_once([']', '】']));
    parts
        .filter(|(tag, rest)| !context.get_text().contains(tag) && rest.chars().count() > 3)
        .map_or(note, |(_, rest)| rest)
}

/// Returns the conjunction of the best interpretation of each requested intent, followed by all the alternatives.
fn combine_intents(note: &ParsedNote, context: &DraftContext) -> Interpretations {
    let mut combined = Interpretation { clauses: Vec::new(), is_guess: note.has_unrecognized_request };
    let mut asserted_intents: Vec<&Intent> = Vec::new();
    let (mut alternatives, mut explanations, mut constraints) = (Vec::new(), Vec::new(), Vec::new());
    for (index, intent) in note.intents.iter().enumerate() {
        if intent.role == Role::Constraint {
            constraints.extend(guards::build_constraint_clause(intent, context));
            continue;
        }
        let intent = &adjust_to_other_intents(intent, note);
        let (interpretations, is_first_satisfied) =
            expansion::interpret_for_subjects(intent, context, rules::interpret_intent);
        if is_explanation(index, &note.intents, context) {
            explanations.extend(interpretations);
            continue;
        }
        // In "white text on black" the text may be white already.
        let has_value = intent.meaning.is_some() || !intent.numbers.is_empty() || intent.topic == Topic::Weight;
        let is_optional = intent.role == Role::Reason || (is_objective(intent) && note.intents.len() > 1);
        if !(is_first_satisfied && (has_value || is_optional)) {
            let best = interpretations.first();
            asserted_intents.push(&note.intents[index]);
            combined.is_guess |= is_first_satisfied
                || intent.has_unaccounted_word
                || colors_new_element(intent)
                || best.is_none_or(|best| best.is_guess);
            for clause in best.into_iter().flat_map(|best| &best.clauses) {
                combined.clauses.extend((!combined.clauses.contains(clause)).then(|| clause.clone()));
            }
        }
        alternatives.extend(interpretations);
    }
    // Beside a request, a complaint about something else may only be background.
    let is_background =
        |intent: &&Intent| intent.role == Role::Complaint && !is_objective(intent) && !intent.is_coordinated;
    let has_request = asserted_intents.iter().any(|intent| intent.role == Role::Request);
    combined.is_guess |= (has_request && asserted_intents.iter().any(is_background))
        || has_conflicting_clauses(&combined.clauses)
        || has_reference_as_subject(&combined.clauses)
        || note.intents.iter().all(|intent| intent.role >= Role::Reason);
    if combined.clauses.len() > 1 && combined.clauses.contains(&Clause::Absent(Absent)) {
        combined.clauses.retain(|clause| *clause != Clause::Absent(Absent));
        combined.is_guess = true;
    } else if !combined.clauses.is_empty() && combined.clauses != [Clause::Absent(Absent)] {
        combined.clauses.extend(constraints);
    }
    // A guard is DONE immediately, so it is never ranked first if any part of the note may request a change.
    let guard = guess_clauses([Clause::Changed(Changed), Clause::Unchanged(Unchanged)]);
    let guard = guard.into_iter().filter(|_| note.has_keep_request && combined.clauses.is_empty()).collect();
    let interpretations = [vec![combined], alternatives, explanations, guard].concat();
    let is_ranked_first = !interpretations[0].clauses.is_empty();
    let interpretations = interpretations.into_iter().filter(|interpretation| !interpretation.clauses.is_empty());
    super::interpretation::demote_unless(is_ranked_first, interpretations.collect())
}

fn is_cursor_intent(intent: &Intent) -> bool {
    matches!(intent.meaning, Some(PhraseMeaning::Switch(assertions)) if assertions.contains("cursor"))
}

/// Returns `intent` as the rest of `note` qualifies it. In a note about legibility, for example, a size is that of the
/// font, and a shade must reach the minimum contrast.
fn adjust_to_other_intents(intent: &Intent, note: &ParsedNote) -> Intent {
    let intents = &note.intents;
    let has_topic = |topic: Topic| intents.iter().any(|other| other.topic == topic);
    let is_vertical_move =
        |other: &Intent| matches!(other.meaning, Some(PhraseMeaning::Direction(Side::Above | Side::Below)));
    let is_offset = is_vertical_move(intent)
        || (intent.topic == Topic::Amount
            && intent.has_any_mark(&[Mark::Elevation])
            && intent.tokens[intent.token_index].key.is_ascii());
    match intent.topic {
        // "It sits 2px lower than the text" is about alignment.
        _ if is_offset && intent.has_any_mark(&[Mark::Than]) && !intent.has_any_mark(DIRECTIVE_MARKS) => {
            Intent { topic: Topic::Align, numbers: Vec::new(), sign: 0.0, ..intent.with_marks(&[Mark::Vertical]) }
        }
        Topic::Width | Topic::Size if intent.mood == Some(Mood::State) && intent.has_any_mark(&[Mark::Between]) => {
            intent.with_topic(Topic::Gap)
        }
        // "The others have no shadow" asks for the value of the others.
        Topic::Shadow | Topic::Border | Topic::Background | Topic::Radius
            if note.mentions_others
                && intent.mood.is_none()
                && intent.meaning.is_none()
                && intent.numbers.is_empty()
                && !intent.has_any_mark(DIRECTIVE_MARKS) =>
        {
            intent.with_marks(&[Mark::Same, Mark::Different, Mark::Others])
        }
        // In "the width should line up with the field" the noun asks for nothing more.
        Topic::Width if intent.is_unspecified() && has_topic(Topic::Align) => intent.with_topic(Topic::Align),
        Topic::Amount
            if intent.has_any_mark(&[Mark::Text])
                && intent.find_side().is_none()
                && !intent.has_any_mark(&[Mark::Between, Mark::Distance, Mark::Edge])
                && intent.numbers.iter().any(|number| number.value < 100.0) =>
        {
            intent.with_topic(Topic::FontSize)
        }
        Topic::Size if has_topic(Topic::Legibility) && intent.numbers.is_empty() => intent.with_topic(Topic::FontSize),
        Topic::Size if has_topic(Topic::Tap) && intent.numbers.is_empty() => intent.with_topic(Topic::Tap),
        // In "not centered, it sits too high" the direction gives the axis.
        Topic::Center | Topic::Align if intent.find_side().is_none() && intents.iter().any(is_vertical_move) => {
            intent.with_marks(&[Mark::Vertical])
        }
        Topic::Color if has_topic(Topic::Legibility) || has_topic(Topic::Prominence) => {
            Intent { role: intent.role.max(Role::Complaint), ..intent.clone() }
        }
        _ => intent.clone(),
    }
}

/// Returns whether the color of `intent` is that of something to add, as in "add a blue line below it".
fn colors_new_element(intent: &Intent) -> bool {
    intent.topic == Topic::Color
        && intent.meaning.is_some()
        && has_any_mark(&intent.tokens[..intent.token_index.min(intent.tokens.len())], &[Mark::Add])
}

/// Returns whether one of `clauses` measures against an element that another requires to change.
fn has_reference_as_subject(clauses: &[Clause]) -> bool {
    let references: Vec<_> = clauses.iter().filter_map(Clause::get_selector_pair).flatten().collect();
    clauses.iter().any(|clause| matches!(clause, Clause::Each(each) if references.contains(&each.selector.as_str())))
}

/// Returns whether two of `clauses` require different values of one property.
fn has_conflicting_clauses(clauses: &[Clause]) -> bool {
    let exact_styles = clauses.iter().filter_map(|clause| match clause {
        Clause::Style(style) if matches!(style.op, Op::Equal | Op::SameColorFamily) => Some(&style.property),
        _ => None,
    });
    let properties: Vec<&String> = exact_styles.collect();
    (1..properties.len()).any(|index| properties[..index].contains(&properties[index]))
}

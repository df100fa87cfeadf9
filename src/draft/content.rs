//! Rules for intents about what an element contains: its text and icons, and its removal.

use super::context::DraftContext;
use super::intent::Intent;
use super::interpretation::{Interpretations, demote_unless, guess_clauses, rank_clauses, require_clauses};
use super::reference_node::matches_token;
use super::subjects;
use super::tokens::Token;
use super::vocabulary::Mark;
use crate::assertion::kinds::{Absent, Count, Text, TextMatches};
use crate::assertion::{Clause, Op};
use crate::geometry::Side;
use crate::snapshot::layout_context::Relation;
use crate::text::collapse_whitespace;

/// `ICON_SELECTOR` in `overlay/probe/element_description.js` has the same value.
const ICON_SELECTOR: &str = ":is(svg, img, i)";
/// A draft does not repeat the full text of an element if it has more characters than this.
const MAX_SHORT_TEXT_LENGTH: usize = 60;

/// A longer text has parts that a note may ask to remove.
const MAX_LABEL_BYTES: usize = 24;

pub fn build_text_clause(is_exact: bool, text: &str) -> Clause {
    Clause::Text(Text { is_exact, text: collapse_whitespace(text) })
}

/// Interprets the replacement of `old_text`, or else of the whole text, by `new_text`.
pub fn interpret_text(
    old_text: Option<&str>,
    new_text: &str,
    intent: &Intent,
    context: &DraftContext,
) -> Interpretations {
    let current_text = context.get_text();
    let current_length = current_text.chars().count();
    let is_spelling_fix = !new_text.contains(' ')
        && current_text.split(' ').count() > 1
        && current_text
            .split(' ')
            .any(|word| word != new_text && word.get(..3).is_some_and(|start| new_text.starts_with(start)));
    let has_several_texts =
        context.iter_related(Relation::Descendant).filter(|node| node.description.has_direct_text).count()
            + usize::from(context.description.has_direct_text)
            > 1;
    let is_partial = is_spelling_fix
        || (new_text.starts_with(|c: char| c.is_ascii_digit())
            && current_text.split(' ').count() > new_text.split(' ').count())
        || has_several_texts
        || intent.has_any_mark(&[Mark::Typo, Mark::Add, Mark::Insufficient])
        || current_length > MAX_SHORT_TEXT_LENGTH.max(4 * new_text.chars().count());
    let [exact_clause, partial_clause] = [true, false].map(|is_exact| build_text_clause(is_exact, new_text));
    match old_text.filter(|old_text| current_text.contains(old_text)) {
        Some(old_text) if current_length <= MAX_SHORT_TEXT_LENGTH || new_text.is_empty() => {
            // In "change Save to Save draft" on "Save now", the new text may be the whole text.
            require_clauses([build_text_clause(true, &current_text.replace(old_text, new_text))])
        }
        // The words that follow locate the replacement in a long text.
        Some(old_text) => {
            let following = current_text.split_once(old_text).map_or("", |(_, following)| following);
            require_clauses([build_text_clause(
                false,
                &String::from_iter(new_text.chars().chain(following.chars().take(8))),
            )])
        }
        None if intent.has_any_mark(&[Mark::Add]) && intent.find_side().is_some() => {
            let escape = |c: char| {
                if c.is_ascii_punctuation() && "\\^$.|?*+()[]{}/".contains(c) {
                    format!("\\{c}")
                } else {
                    c.to_string()
                }
            };
            let pattern: String = new_text.trim().chars().map(escape).collect();
            let is_prefix = matches!(intent.find_side(), Some(Side::Above | Side::Left));
            let pattern = if is_prefix { format!("^{pattern}.") } else { format!(".{pattern}$") };
            require_clauses([Clause::TextMatches(TextMatches { pattern, flags: String::new() })])
        }
        None if is_partial && !current_text.contains(new_text) => rank_clauses([partial_clause, exact_clause]),
        None => demote_unless(!has_several_texts, rank_clauses([exact_clause, partial_clause])),
    }
}

pub fn interpret_new_icon(intent: &Intent, context: &DraftContext) -> Interpretations {
    let count = context.description.icon_count;
    let position = match intent.find_side() {
        Some(Side::Above | Side::Left) if count == 0 => ":first-child",
        Some(Side::Below | Side::Right) if count == 0 => ":last-child",
        _ => "",
    };
    let clause = Count { selector: format!("{ICON_SELECTOR}{position}"), op: Op::AtLeast, count: count as u32 + 1 };
    demote_unless(!context.is_icon(), require_clauses([Clause::Count(clause)]))
}

/// Interprets the removal of the target element or of a part of it.
pub fn interpret_removal(intent: &Intent, context: &DraftContext) -> Interpretations {
    let is_target_name = |token: &Token| matches_token(context.subject, token);
    let names_target = intent.tokens.iter().any(|token| token.as_element_kind().is_some() && is_target_name(token));
    let icon_count = context.description.icon_count;
    if intent.has_any_mark(&[Mark::Icon]) && icon_count > 0 && !context.get_text().is_empty() {
        let is_certain = icon_count == 1 || subjects::is_plural_subject(&intent.tokens);
        return demote_unless(
            is_certain,
            require_clauses([Clause::Count(Count { selector: ICON_SELECTOR.to_owned(), op: Op::Equal, count: 0 })]),
        );
    }
    let descendants = subjects::find_named_descendants(&intent.tokens, context);
    let is_whole_content = |text: &String| *text == context.description.text;
    if let Some(node) = descendants.first().filter(|node| !is_whole_content(&node.description.text)) {
        // A positional selector would match the next sibling after the removal.
        let selector = node.description.local_selector.clone();
        let is_certain = descendants.len() == 1 && !selector.contains(":nth-");
        return demote_unless(
            is_certain,
            require_clauses([Clause::Count(Count { selector, op: Op::Equal, count: 0 })]),
        );
    }
    let has_parts = context.is_control()
        || context.iter_related(Relation::Descendant).count() > 1
        || context.get_text().len() > MAX_LABEL_BYTES;
    // An object that is a part of the text, or may be a part of the element, is not the whole element.
    let text = context.get_text().to_lowercase();
    let is_object = |token: &Token| {
        token.is_unknown() || (token.as_text().is_some() && !is_target_name(token)) || token.has_mark(Mark::Unsupported)
    };
    let is_part_of_text = |token: &Token| token.key.len() > 3 && text.contains(&token.key.replace(' ', ""));
    let verb_index = intent.token_index.min(intent.tokens.len());
    let object_tokens =
        &intent.tokens[if intent.tokens.iter().all(|token| token.key.is_ascii()) { verb_index } else { 0 }..];
    let has_unknown_object = object_tokens.iter().any(|token| {
        is_object(token)
            && (has_parts
                || is_part_of_text(token)
                || token.is_quoted
                || !intent.has_any_mark(&[Mark::Remove]) && !context.is_icon())
    });
    let names_part = intent
        .tokens
        .iter()
        .any(|token| (token.has_mark(Mark::Part) || token.has_mark(Mark::Column)) && !is_target_name(token));
    // In 这个发光效果去掉 the demonstrative belongs to an unknown noun.
    let is_pronoun = |(index, token): (usize, &Token)| {
        token.has_mark(Mark::This)
            && !(has_parts
                && context.description.has_visible_box
                && intent.tokens.get(index + 1).is_some_and(Token::is_unknown)
                && !context.is_control())
    };
    let has_unknown_verb = !intent.has_any_mark(&[Mark::Remove])
        && intent.tokens.get(verb_index + 1).is_some_and(|next| next.has_mark(Mark::To));
    let is_whole_element = (names_target || intent.tokens.iter().enumerate().any(is_pronoun) || !has_unknown_object)
        && !has_unknown_verb
        && !intent.has_any_mark(&[Mark::Become])
        && !context.is_cell()
        && !object_tokens.iter().any(|token| {
            token.as_number().is_some()
                || (token.is_filler() && token.meanings.is_empty() && token.key.is_ascii() && text.contains(&token.key))
                || token.has_mark(Mark::AtLeast)
        });
    let is_single = context.iter_related(Relation::Selected).next().is_none() && !intent.has_any_mark(&[Mark::Each]);
    let absent_clause = [Clause::Absent(Absent)];
    if is_whole_element && is_single && !names_part {
        require_clauses(absent_clause)
    } else {
        guess_clauses(absent_clause)
    }
}

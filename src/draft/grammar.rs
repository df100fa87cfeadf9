//! Parses a note's tokens into intents, without any information about the page's layout.

use super::intent::{Intent, Role};
use super::quantity::{self, NumberMode, Quantity};
use super::segments::{self, DIRECTIVE_MARKS, Link, Segment};
use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Literal, Mark, Mood, PhraseMeaning, Topic, Unit};
use crate::geometry::Side;

const NEGATION_MARKS: &[Mark] = &[Mark::Forbid, Mark::Needless, Mark::Remove];

#[derive(Default)]
pub struct ParsedNote {
    pub intents: Vec<Intent>,
    /// Whether a segment asks for something that no intent expresses.
    pub has_unrecognized_request: bool,
    /// Whether a segment asks that the whole element remain unchanged.
    pub has_keep_request: bool,
    /// Whether the note has no other content than such segments.
    pub is_guard: bool,
    /// Whether a segment refers to the siblings of the target element, as in "the others have no border".
    pub mentions_others: bool,
}

/// `resolve_description` turns an intent that only states a current value into a complaint.
pub fn parse_note(tokens: &[Token], resolve_description: &dyn Fn(&mut Intent)) -> ParsedNote {
    let segments = segments::split_segments(tokens);
    let mut note = ParsedNote { mentions_others: has_any_mark(tokens, &[Mark::Others]), ..ParsedNote::default() };
    let (mut noun_phrase, mut follows_intent) = (Vec::<Token>::new(), false);
    let mut subject = Vec::<Token>::new();
    for segment in &segments {
        let is_keep_request = requests_no_change(&segment.tokens);
        let segment_intents = if is_keep_request { Vec::new() } else { parse_segment(segment) };
        note.has_keep_request |= is_keep_request;
        // In "four decimals? Two is enough" the second segment has the requested value.
        let count = segment.tokens[0]
            .as_count()
            .filter(|_| follows_intent && segment_intents.is_empty() && segment.tokens[0].key.is_ascii());
        if let Some((value, last)) = count.zip(note.intents.last_mut().filter(|last| !last.numbers.is_empty())) {
            last.numbers = vec![Quantity { value, ..last.numbers[0] }];
        } else if segment_intents.is_empty() && !is_keep_request {
            let is_request = segment.is_unrecognized_request(follows_intent);
            note.has_unrecognized_request |= is_request;
            // In "the amount column, right-align it", the first segment only names an element.
            if !is_request && !segment.is_statement() && !segment.is_reason() && !segment.is_incidental() {
                noun_phrase.extend_from_slice(&segment.tokens);
            }
        }
        follows_intent = segment_intents.iter().any(|intent| intent.role <= Role::Complaint);
        let mut leading_tokens = if follows_intent { std::mem::take(&mut noun_phrase) } else { Vec::new() };
        // In "make the titles blue, and bold" the second request has the subject of the first.
        let is_subject = |token: &Token| {
            token.as_element_kind().is_some() && !token.has_mark(Mark::Text)
                || has_any_mark(std::slice::from_ref(token), &[Mark::Each, Mark::Column])
        };
        if segment.tokens.iter().any(is_subject) || has_any_mark(&segment.tokens, &[Mark::This, Mark::Text]) {
            subject = segment
                .tokens
                .iter()
                .take_while(|token| !token.is_predicate() && !token.has_mark(Mark::With))
                .filter(|token| follows_intent && is_subject(token))
                .cloned()
                .collect();
        } else if segment_intents.iter().all(|intent| {
            !matches!(
                intent.topic,
                Topic::Gap | Topic::Amount | Topic::Removal | Topic::Align | Topic::Order | Topic::Wrap
            )
        }) {
            leading_tokens.extend_from_slice(&subject);
        }
        for mut intent in segment_intents {
            resolve_description(&mut intent);
            intent.has_reference = has_any_mark(tokens, &[Mark::Same, Mark::Than])
                || tokens.iter().any(|token| token.has_mark(Mark::With) && !token.has_mark(Mark::To));
            if let Some(earlier) = note.intents.last_mut().filter(|earlier| intent.is_removal_of(earlier)) {
                (earlier.role, earlier.is_negated, earlier.sign, earlier.mood) = (Role::Request, true, -1.0, None);
                earlier.topic = if earlier.topic == Topic::BorderColor { Topic::Border } else { earlier.topic };
                earlier.tokens.extend(intent.tokens);
                continue;
            }
            intent.has_unaccounted_word |= intent.role == Role::Request
                && (segment.has_unaccounted_word() || (!intent.is_explicit() && segment.has_unknown_predicate()));
            intent.tokens.splice(..0, leading_tokens.iter().cloned());
            intent.token_index += leading_tokens.len();
            if intent.topic == Topic::Amount
                && !intent.numbers.is_empty()
                && note.intents.last().is_some_and(|last| last.topic == Topic::BorderColor)
            {
                intent.topic = Topic::Border;
            }
            // In "the shadow is too heavy, make it lighter" the second quality has the noun of the first.
            let has_noun = |intent: &Intent| intent.tokens.iter().any(|token| token.as_noun().is_some());
            let is_bare_quality = intent.mood.is_some()
                && !intent.is_coordinated
                && !has_noun(&intent)
                && !intent.has_any_mark(&[Mark::Text]);
            if let Some(earlier) = note
                .intents
                .last()
                .filter(|earlier| is_bare_quality && earlier.role == Role::Complaint && has_noun(earlier))
            {
                intent.topic = resolve_quality_topic(earlier.topic, intent.topic).unwrap_or(intent.topic);
            }
            match note.intents.iter_mut().rfind(|earlier| intent.is_continuation_of(earlier)) {
                Some(earlier) => earlier.merge_intent(intent),
                None => note.intents.push(intent),
            }
        }
    }
    if let Some(last) = note.intents.iter_mut().rfind(|intent| intent.role <= Role::Complaint) {
        last.has_unaccounted_word |= has_any_mark(&noun_phrase, &[Mark::Condition]);
        // A trailing segment may add subjects, as in "do it for all the cards", but not negate the request.
        let is_kept = |token: &Token| {
            !token.is_unknown() && !has_any_mark(std::slice::from_ref(token), &[Mark::Forbid, Mark::Not])
        };
        last.tokens.extend(noun_phrase.into_iter().filter(is_kept));
    }
    let is_neutral = |segment: &Segment| segment.is_reason() || segment.tokens.iter().all(Token::is_ignorable);
    note.is_guard = note.has_keep_request
        && segments.iter().all(|segment| is_neutral(segment) || requests_no_change(&segment.tokens));
    note
}

fn parse_segment(segment: &Segment) -> Vec<Intent> {
    let tokens = &segment.tokens[..];
    let is_directive = segment.is_directive();
    let has_symptom = tokens.iter().any(|token| token.as_noun() == Some(Topic::Legibility));
    let create_intent = |topic, index| Intent {
        topic,
        sign: 0.0,
        mood: None,
        is_negated: false,
        numbers: Vec::new(),
        meaning: None,
        tokens: tokens.to_vec(),
        role: if segment.is_statement() { Role::Complaint } else { Role::Request },
        is_coordinated: segment.link == Link::And,
        has_unaccounted_word: false,
        is_incidental: segment.is_incidental(),
        has_reference: false,
        token_index: index,
    };
    let (mut intents, used_indexes) = parse_attributes(tokens, &create_intent);
    for (index, token) in tokens.iter().enumerate().filter(|(index, _)| !used_indexes.contains(index)) {
        let Some(topic) = token.as_noun() else { continue };
        let is_decrease = has_any_mark(tokens, &[Mark::Less])
            || (has_any_mark(tokens, &[Mark::Remove, Mark::Needless]) && has_any_mark(tokens, &[Mark::More]));
        let is_insufficient = has_any_mark(tokens, &[Mark::Insufficient, Mark::Enough]);
        let is_negated = !is_decrease && !is_insufficient && is_negated_at(tokens, index);
        let is_increase = is_insufficient || has_any_mark(tokens, &[Mark::More, Mark::Add]);
        let reports_defect = is_insufficient
            || has_symptom
            || has_any_mark(tokens, &[Mark::Not, Mark::Past]) && !has_any_mark(tokens, &[Mark::No])
            || matches!(topic, Topic::Fit | Topic::Overlap | Topic::Legibility | Topic::Tap | Topic::Scrollbar);
        let mut intent = create_intent(topic, index);
        (intent.sign, intent.is_negated) =
            (if is_decrease || is_negated { -1.0 } else { is_increase.into() }, is_negated);
        // In 居中改成靠左 the first noun is the current state.
        intent.role = if (reports_defect && !is_directive) || (topic == Topic::Center && is_replaced_at(tokens, index))
        {
            Role::Complaint
        } else {
            intent.role
        };
        intents.push(intent);
    }
    // In "bump it up" and "tone it down" the direction is a part of the verb.
    if intents.iter().any(|intent| intent.mood == Some(Mood::Imperative)) && !has_any_mark(tokens, &[Mark::Move]) {
        intents.retain(|intent| intent.topic != Topic::Move || !tokens[intent.token_index].key.is_ascii());
    }
    assign_numbers(tokens, &mut intents, &create_intent);
    if let Some((topic, index)) = parse_structural_topic(tokens, &intents) {
        intents.retain(|intent| intent.topic != Topic::Move && !matches!(topic, Topic::Order | Topic::Icon));
        intents.push(create_intent(topic, index));
    }
    for intent in &mut intents {
        let is_layout_topic = matches!(
            intent.topic,
            Topic::Align | Topic::Center | Topic::Wrap | Topic::Fit | Topic::Inline | Topic::Ellipsis
        );
        let has_value = is_layout_topic || !intent.numbers.is_empty() || intent.has_any_mark(&[Mark::Same]);
        if has_any_mark(tokens, &[Mark::Keep]) && !has_value {
            intent.role = Role::Constraint;
        } else if segment.is_reason() {
            intent.role = Role::Reason;
        }
    }
    intents
}

/// Parses the qualities, colors, switches, literals and directions in `tokens`. Also returns the indexes of the nouns
/// that they modify.
fn parse_attributes(tokens: &[Token], create_intent: &dyn Fn(Topic, usize) -> Intent) -> (Vec<Intent>, Vec<usize>) {
    let find_nouns = |topics: &[Topic]| -> Vec<usize> {
        (0..tokens.len()).filter(|index| tokens[*index].as_noun().is_some_and(|noun| topics.contains(&noun))).collect()
    };
    let (mut intents, mut used_indexes) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        let create_with_meaning = |topic, meaning: &PhraseMeaning| Intent {
            meaning: Some(meaning.clone()),
            is_negated: is_negated_at(tokens, index) || (topic == Topic::Switch && is_replaced_at(tokens, index)),
            ..create_intent(topic, index)
        };
        if is_descriptive_adjective(tokens, index) {
            continue;
        } else if let Some((mood, quality_topic, sign)) = token.as_quality() {
            // "Dark blue" is a single color, and in "much bigger" only the second word is significant.
            let is_modifier_of = |next: &Token| match quality_topic {
                Topic::Color | Topic::Prominence => next.as_color().is_some(),
                Topic::Amount => mood == Mood::State && (next.as_quality().is_some() || next.has_mark(Mark::Too)),
                _ => false,
            };
            if next.is_some_and(is_modifier_of) {
                continue;
            }
            let nouns = tokens.iter().enumerate().filter_map(|(noun_index, noun)| {
                Some((noun_index, resolve_quality_topic(noun.as_noun()?, quality_topic)?))
            });
            let governing_noun = nouns.min_by_key(|(noun_index, _)| noun_index.abs_diff(index));
            used_indexes.extend(governing_noun.map(|(noun_index, _)| noun_index));
            let is_requested = is_quality_requested(tokens, index, mood);
            // In 太长了用省略号 the directive is that of another intent.
            let is_complaint = (!has_any_mark(tokens, DIRECTIVE_MARKS)
                || (!is_requested
                    && has_any_mark(&tokens[index.saturating_sub(1)..index], &[Mark::Too])
                    && !has_any_mark(&tokens[..index], DIRECTIVE_MARKS)))
                && (!is_requested || has_any_mark(tokens, &[Mark::Insufficient, Mark::Enough, Mark::Not]))
                && !has_any_mark(tokens, &[Mark::Less, Mark::No]);
            let mut intent = create_intent(governing_noun.map_or(quality_topic, |(_, topic)| topic), index);
            (intent.sign, intent.mood) = (if is_requested { sign } else { -sign }, Some(mood));
            intent.role = match () {
                // "Do not make it bigger" does not ask to make it smaller.
                () if mood == Mood::Imperative && has_any_mark(&tokens[..index], &[Mark::Forbid, Mark::Needless]) => {
                    Role::Reason
                }
                () if is_complaint => Role::Complaint,
                () => intent.role,
            };
            intents.push(intent);
        } else if let Some(color) = token.as_color() {
            let (noun_index, topic) = find_color_target(tokens, index);
            used_indexes.extend(noun_index.into_iter().chain(find_nouns(&[Topic::Color])));
            let mut intent = create_with_meaning(topic, color);
            if has_any_mark(&tokens[index.saturating_sub(2)..index], &[Mark::Former, Mark::Not, Mark::Too])
                || is_replaced_at(tokens, index)
                || (tokens.iter().any(|token| token.as_noun() == Some(Topic::Legibility))
                    && !has_any_mark(tokens, DIRECTIVE_MARKS))
            {
                (intent.meaning, intent.role, intent.is_negated) = (None, Role::Complaint, false);
            }
            intent.tokens.retain(|token| {
                !token.has_mark(Mark::Text) || noun_index.is_some_and(|noun_index| *token == tokens[noun_index])
            });
            // In "white on blue" the first color is that of the text.
            if next.is_some_and(|next| next.has_mark(Mark::On))
                && tokens[index + 1..].iter().any(|other| other.as_color().is_some())
            {
                intent.tokens.push(Token::from_meaning(PhraseMeaning::Mark(Mark::Text), token.span.clone()));
            }
            // In "red text and border" the color applies to both nouns.
            let enumeration = tokens.windows(3).find(|window| {
                window[1].has_mark(Mark::Conjunction)
                    && [0, 2].iter().all(|index| get_color_topic(&window[*index]).is_some())
            });
            let color_count = tokens.iter().filter(|token| token.as_color().is_some()).count();
            match enumeration.filter(|_| color_count == 1) {
                Some(window) => intents.extend([&window[0], &window[2]].map(|noun| {
                    used_indexes.extend(tokens.iter().position(|token| token == noun));
                    let mut intent = Intent { topic: get_color_topic(noun).unwrap_or(topic), ..intent.clone() };
                    intent.tokens.push(noun.clone());
                    intent
                })),
                None => intents.push(intent),
            }
        } else if let Some(switch) = token.as_switch() {
            intents.push(create_with_meaning(Topic::Switch, switch));
        } else if let Some(literal) = token.as_literal() {
            used_indexes.extend(find_nouns(&[Topic::FontFamily, Topic::Format, Topic::Time, Topic::Seconds]));
            let is_current = matches!(literal, PhraseMeaning::Literal(Literal::Font(_)))
                && (is_replaced_at(tokens, index)
                    || has_any_mark(&tokens[..index], &[Mark::Question, Mark::Former, Mark::Copula])
                        && !has_any_mark(tokens, DIRECTIVE_MARKS));
            intents.push(if is_current {
                Intent { role: Role::Complaint, ..create_intent(Topic::FontFamily, index) }
            } else {
                Intent { role: Role::Request, ..create_with_meaning(Topic::Literal, literal) }
            });
        } else if let Some(side) = token.as_direction().or(token.as_side().filter(|_| is_small_move(tokens, token))) {
            intents.push(create_with_meaning(Topic::Move, &PhraseMeaning::Direction(side)));
        }
    }
    (intents, used_indexes)
}

/// Returns whether the adjective at `index` only identifies an element, as in "the blue button" and 那个红色的标签.
fn is_descriptive_adjective(tokens: &[Token], index: usize) -> bool {
    let token = &tokens[index];
    let is_adjective = token.as_color().is_some()
        || token.as_quality().is_some_and(|(mood, ..)| matches!(mood, Mood::State | Mood::Desirable));
    let noun = tokens[index + 1..].iter().find(|next| !next.has_mark(Mark::Of));
    let is_definite = has_any_mark(&tokens[index.saturating_sub(1)..index], &[Mark::Article, Mark::This])
        || has_any_mark(&tokens[index.saturating_sub(1)..index], &[Mark::With]) && !token.key.is_ascii();
    let is_removed = token.as_color().is_some() && has_any_mark(tokens, &[Mark::Remove]);
    let is_graded =
        has_any_mark(&tokens[index.saturating_sub(1)..index], &[Mark::Too, Mark::Copula, Mark::Be, Mark::More]);
    let is_attributive = token.as_color().is_none() && token.key.is_ascii() && tokens.len() > 2 && !is_graded;
    let is_chinese_color =
        token.as_color().is_some() && !token.key.is_ascii() && !has_any_mark(&tokens[..index], DIRECTIVE_MARKS);
    let has_other_predicate = tokens.iter().filter(|token| token.is_predicate()).count() > 1;
    is_adjective
        && noun.is_some_and(|noun| {
            (is_definite && (noun.names_element() || noun.has_mark(Mark::Pronoun)))
                || (is_removed && noun.as_noun().is_some())
                || (is_attributive && noun.is_unknown() && (index == 0 || has_other_predicate))
                || (is_chinese_color && noun.as_element_kind().is_some() && !noun.has_mark(Mark::Text))
        })
}

/// Returns whether the value at `index` is the old one in a phrase such as "red to blue" or 虚线改实线.
fn is_replaced_at(tokens: &[Token], index: usize) -> bool {
    let get_class = |token: &Token| {
        let is_alignment = matches!(token.as_noun(), Some(Topic::Align | Topic::Center));
        [token.as_color().is_some(), token.as_switch().is_some(), token.as_literal().is_some(), is_alignment]
    };
    let is_marker = |token: &Token| {
        token.has_mark(Mark::To) || token.has_mark(Mark::Become) || ["改", "换", "变"].contains(&token.key.as_str())
    };
    let mut new_value = tokens[index + 1..].iter().take(5).skip_while(|token| !is_marker(token));
    !has_any_mark(&tokens[index.saturating_sub(1)..index], &[Mark::To])
        && new_value.any(|token| get_class(token) == get_class(&tokens[index]))
}

/// Returns whether the note rejects what the token at `index` names.
fn is_negated_at(tokens: &[Token], index: usize) -> bool {
    let is_after = |marks: &[Mark]| has_any_mark(&tokens[..index], marks);
    // In 校验没过就变红 the negation is that of another verb.
    let clause_start = tokens[..index].iter().rposition(|token| token.has_mark(Mark::Obligation)).unwrap_or(0);
    has_any_mark(tokens, NEGATION_MARKS)
        || has_any_mark(&tokens[clause_start.saturating_sub(1)..index], &[Mark::Not])
        || is_after(&[Mark::Instead])
}

/// Returns the topic of a segment that is about whole elements rather than their styles, and the index of its verb.
fn parse_structural_topic(tokens: &[Token], intents: &[Intent]) -> Option<(Topic, usize)> {
    let find_mark = |marks: &[Mark]| (0..tokens.len()).find(|index| has_any_mark(&tokens[*index..=*index], marks));
    let has_side = tokens.iter().any(|token| token.as_side().is_some());
    let is_vague_move =
        |intent: &Intent| matches!(intent.topic, Topic::Move | Topic::Amount) && intent.numbers.is_empty();
    let is_placement = has_any_mark(tokens, &[Mark::Move, Mark::Request, Mark::Placement]);
    // In 放在确认的左边 the object comes between the verb and the side.
    let after_verb = &tokens[find_mark(&[Mark::Move, Mark::Placement]).unwrap_or(tokens.len())..];
    let side_index = after_verb.iter().position(|token| token.as_side().is_some() && !token.key.is_ascii());
    let has_object = side_index.is_some_and(|index| after_verb[..index].iter().any(Token::is_nominal))
        || (tokens.iter().any(Token::is_nominal) && has_any_mark(tokens, &[Mark::Locative]));
    let is_addition = has_any_mark(tokens, &[Mark::Add])
        && (has_any_mark(tokens, &[Mark::Indefinite]) || !has_any_mark(tokens, &[Mark::Placement]));
    let is_reordering = has_any_mark(tokens, &[Mark::Swap])
        || (is_placement && has_any_mark(tokens, &[Mark::First, Mark::Last]))
        || (is_placement && has_object && !is_addition && !has_any_mark(tokens, &[Mark::Slightly, Mark::Remove]));
    let is_removal = ends_with_mark(tokens, Mark::Rejected)
        || (has_any_mark(tokens, &[Mark::Remove, Mark::Needless]) && !forbids_removal(tokens));
    // In "a small warning icon" the adjectives describe the new icon.
    let is_icon_request = find_mark(&[Mark::Icon]).is_some_and(|icon_index| {
        let is_modifier = |intent: &Intent| {
            intent.token_index < icon_index
                && intent.numbers.is_empty()
                && (intent.mood == Some(Mood::State) || intent.topic == Topic::Color)
        };
        let is_new = has_any_mark(&tokens[..=icon_index], &[Mark::Indefinite, Mark::No, Mark::Others])
            || has_any_mark(tokens, &[Mark::Add, Mark::Insufficient]);
        is_new && intents.iter().all(is_modifier) && !is_removal && !has_any_mark(tokens, &[Mark::Become])
    });
    let topic = match () {
        () if is_icon_request => Topic::Icon,
        () if is_reordering && intents.iter().all(is_vague_move) && !has_any_mark(tokens, &[Mark::Same]) => {
            Topic::Order
        }
        () if !intents.is_empty() => return None,
        () if has_any_mark(tokens, &[Mark::Same]) => Topic::Similarity,
        () if is_removal => Topic::Removal,
        () if is_placement && has_side && !is_addition && !has_any_mark(tokens, &[Mark::Locative]) => Topic::Align,
        () => return None,
    };
    Some((topic, find_mark(&[Mark::Swap, Mark::Same, Mark::Remove, Mark::Needless, Mark::Add]).unwrap_or(0)))
}

/// Returns whether `segment` only requests that the element remain unchanged.
fn requests_no_change(segment: &[Token]) -> bool {
    (ends_with_mark(segment, Mark::Unchanged) || forbids_removal(segment))
        && !segment.iter().any(Token::describes_style)
}

/// Returns whether the last significant token of `segment` has `mark`. An element kind may follow `Mark::Unchanged`.
fn ends_with_mark(segment: &[Token], mark: Mark) -> bool {
    let is_ignorable = |token: &Token| {
        token.is_ignorable()
            || (mark == Mark::Unchanged && (token.has_mark(Mark::Article) || token.as_element_kind().is_some()))
    };
    segment.iter().rfind(|token| token.has_mark(mark) || !is_ignorable(token)).is_some_and(|token| token.has_mark(mark))
}

/// Returns whether `segment` prohibits removal, as in "never remove this".
fn forbids_removal(segment: &[Token]) -> bool {
    let removal_index = segment.iter().position(|token| token.has_mark(Mark::Remove));
    removal_index.is_some_and(|index| {
        has_any_mark(&segment[..index], &[Mark::Forbid])
            || has_any_mark(&segment[index.saturating_sub(1)..index], &[Mark::Not])
    })
}

/// Returns whether `token` is the direction of a move by some amount, unlike in "move it to the right".
fn is_small_move(segment: &[Token], token: &Token) -> bool {
    matches!(token.as_side(), Some(Side::Left | Side::Right))
        && has_any_mark(segment, &[Mark::Move])
        && segment.iter().any(|other| other.as_number().is_some() || other.has_mark(Mark::Slightly))
        && segment
            .iter()
            .all(|other| other.as_quality().is_none() && other.as_noun().is_none() && other.as_direction().is_none())
}

/// Returns the topic that `quality` refers to when it modifies `noun`. For example, a thick border is not bold text.
fn resolve_quality_topic(noun: Topic, quality: Topic) -> Option<Topic> {
    use Topic::*;
    match (quality, noun) {
        (Weight | Amount, BorderColor) | (Color | Prominence, Border | BorderColor) => Some(BorderColor),
        (Width | Height, Size) | (Square, Radius) | (Opacity, Opacity) | (Prominence, Color) => Some(quality),
        (Size | Amount, FontFamily) => Some(FontSize),
        (Weight | Color | Prominence, FontFamily) => Some(quality),
        (Amount | Size, Width | Height | Size | FontSize | Weight | Radius | Border | Shadow | Tap | Decimals)
        | (Amount | Size | Height | Weight, Contrast | Opacity)
        | (Amount | Size | Width | Height | Gap, Gap | Padding | LineHeight | LetterSpacing)
        | (Width | Weight, Border)
        | (Weight | Color | Prominence, Shadow | Weight | Background)
        | (Amount | Weight, Color)
        | (Opacity, Background)
        | (Prominence, Contrast | Radius) => Some(noun),
        _ => (noun == quality).then_some(noun),
    }
}

/// Returns `true` if the quality at `index` is requested, and `false` if the note reports it as a defect.
fn is_quality_requested(segment: &[Token], index: usize, mood: Mood) -> bool {
    let is_other_quality = |token: &Token| token.as_quality().is_some_and(|(_, topic, _)| topic != Topic::Amount);
    let before = &segment[segment[..index].iter().rposition(is_other_quality).map_or(0, |other| other + 1)..index];
    let after = &segment[index + 1..segment.len().min(index + 3)];
    let just_before = &before[before.len().saturating_sub(3)..];
    let is_insufficient =
        has_any_mark(just_before, &[Mark::Insufficient, Mark::Enough]) || has_any_mark(after, &[Mark::Enough]);
    // "To close" is treated as a misspelling of "too close".
    let is_excessive = has_any_mark(just_before, &[Mark::Too, Mark::Less])
        || before.last().is_some_and(|last| last.has_mark(Mark::MisspelledToo));
    let is_observation = has_any_mark(segment, &[Mark::Than, Mark::Question, Mark::Copula, Mark::Perception])
        && !has_any_mark(segment, DIRECTIVE_MARKS)
        && !has_any_mark(segment, &[Mark::Slightly]);
    match mood {
        Mood::Defect => false,
        Mood::Imperative if has_any_mark(segment, &[Mark::Than, Mark::Question]) => {
            has_any_mark(before, &[Mark::Request])
        }
        Mood::Imperative => !has_any_mark(before, &[Mark::Forbid, Mark::Needless]),
        _ if is_insufficient => true,
        Mood::Desirable => {
            !(has_any_mark(just_before, &[Mark::Too, Mark::Less, Mark::Instead])
                || has_any_mark(segment, NEGATION_MARKS)
                || has_any_mark(segment, &[Mark::Question])
                || before.last().is_some_and(|last| last.has_mark(Mark::No)))
        }
        Mood::State
            if has_any_mark(before, NEGATION_MARKS) || after.first().is_some_and(|next| next.has_mark(Mark::Past)) =>
        {
            false
        }
        Mood::State if is_excessive || (is_observation && !has_any_mark(before, &[Mark::Not])) => false,
        // 比旁边的高一点 compares the element with its neighbor.
        Mood::State if has_any_mark(before, &[Mark::Than]) => has_any_mark(before, &[Mark::Request]),
        Mood::State => {
            has_any_mark(before, &[Mark::Request, Mark::More, Mark::Not])
                || has_any_mark(after, &[Mark::Slightly, Mark::Add])
                || after.first().is_some_and(|next| next.as_number().is_some())
        }
    }
}

/// Returns the topic of a color that applies to `noun`.
fn get_color_topic(noun: &Token) -> Option<Topic> {
    match noun.as_noun() {
        Some(Topic::Border | Topic::BorderColor) => Some(Topic::BorderColor),
        topic @ Some(Topic::Background | Topic::Shadow) => topic,
        _ => noun.has_mark(Mark::Text).then_some(Topic::Color),
    }
}

/// Returns the index of the noun that the color at `index` applies to, if there is one, and the resulting topic.
fn find_color_target(segment: &[Token], index: usize) -> (Option<usize>, Topic) {
    let get_target =
        |candidate_index: usize| Some((Some(candidate_index), get_color_topic(segment.get(candidate_index)?)?));
    let is_not_color = |candidate_index: &usize| segment[*candidate_index].as_color().is_none();
    // In "white text on black" each color precedes its noun. In 背景黑色文字白色 each color follows its noun.
    let is_noun_first =
        (0..segment.len()).take_while(is_not_color).any(|candidate_index| get_target(candidate_index).is_some());
    let (preceding, following) = (
        (0..index).rev().find_map(get_target),
        (index + 1..segment.len()).take_while(is_not_color).find_map(get_target),
    );
    let background_target =
        has_any_mark(&segment[index.saturating_sub(3)..index], &[Mark::On]).then_some((None, Topic::Background));
    // In 深色底上的灰字 the color directly precedes its noun, although another noun comes first.
    let is_attributive =
        get_target(index + 1).is_some() && segment[index + 2..].iter().all(|token| token.as_color().is_none());
    if is_noun_first && !is_attributive {
        background_target.or(preceding).or(following)
    } else {
        following.or(background_target)
    }
    .unwrap_or((None, Topic::Color))
}

/// Assigns each number in `segment` to the nearest intent that accepts a number, or creates an intent for it.
fn assign_numbers(segment: &[Token], intents: &mut Vec<Intent>, create_intent: &dyn Fn(Topic, usize) -> Intent) {
    for (index, token) in segment.iter().enumerate() {
        let Some((value, unit)) = token.as_number().filter(|(_, unit)| !matches!(unit, Unit::Items | Unit::Steps))
        else {
            continue;
        };
        let is_distance = has_any_mark(&segment[index + 1..segment.len().min(index + 3)], &[Mark::Distance]);
        let is_current_value = has_any_mark(&segment[index.saturating_sub(1)..index], &[Mark::Former, Mark::Not]);
        if is_current_value && !is_distance {
            continue;
        }
        let unit_topic = [(Unit::Lines, Topic::Wrap), (Unit::Digits, Topic::Decimals)]
            .into_iter()
            .find_map(|(candidate, topic)| (candidate == unit).then_some(topic));
        let accepts_number = |intent: &&mut Intent| match intent.topic {
            Topic::Mask => true,
            topic if unit_topic.is_some() => unit_topic == Some(topic),
            Topic::Weight => (unit == Unit::None && value >= 100.0) || unit == Unit::Times,
            Topic::Color | Topic::Background | Topic::BorderColor | Topic::Switch | Topic::Literal => false,
            Topic::Prominence | Topic::Legibility | Topic::Fit | Topic::Wrap | Topic::FontFamily => false,
            Topic::Align | Topic::Center | Topic::Overlap | Topic::Circle | Topic::Scrollbar => false,
            _ => true,
        };
        // If two intents are equally near, prefer the one with fewer numbers.
        let nearest = intents
            .iter_mut()
            .filter(accepts_number)
            .min_by_key(|intent| (intent.token_index.abs_diff(index), intent.numbers.len()));
        let mut quantity = Quantity { value, unit, mode: quantity::parse_number_mode(segment, index) };
        if let Some(intent) = nearest {
            // "200px wide" and "twice as big" state a target value, not a defect.
            if intent.mood == Some(Mood::State)
                && intent.token_index > index
                && quantity.mode == NumberMode::Absolute
                && !has_any_mark(segment, &[Mark::Too])
            {
                (intent.sign, intent.role) = (0.0, Role::Request);
            }
            quantity.mode = if intent.topic == Topic::Move { NumberMode::Relative } else { quantity.mode };
            intent.numbers.push(quantity);
            continue;
        }
        // "25 seats" and "half of it is cut off" have no length.
        let is_count = unit == Unit::None && segment.get(index + 1).is_some_and(Token::is_unknown);

        if is_count
            || (matches!(unit, Unit::Times | Unit::Percent) && !intents.is_empty())
            || (unit == Unit::Lines && intents.iter().any(|intent| intent.topic == Topic::Scrollbar))
        {
            continue;
        }
        let has_border_color = intents.iter().any(|intent| intent.topic == Topic::BorderColor);
        let topic = unit_topic.unwrap_or(if has_border_color { Topic::Border } else { Topic::Amount });
        let sign = f64::from(has_any_mark(segment, &[Mark::Add, Mark::More]))
            - f64::from(has_any_mark(segment, &[Mark::Less, Mark::Remove]));
        intents.push(Intent { sign, numbers: vec![quantity], ..create_intent(topic, index) });
    }
    // In "width and height 40px" the number applies to both nouns.
    let is_enumeration = segment.windows(3).any(|window| {
        window[0].as_noun().is_some() && window[1].has_mark(Mark::Conjunction) && window[2].as_noun().is_some()
    });
    if let Some(source) = intents.iter().find(|intent| is_enumeration && !intent.is_unspecified()).cloned() {
        for intent in intents.iter_mut().filter(|intent| intent.is_unspecified()) {
            (intent.numbers, intent.sign, intent.role) = (source.numbers.clone(), source.sign, source.role);
        }
    }
}

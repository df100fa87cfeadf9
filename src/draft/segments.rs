//! Splits a note's tokens into segments, and determines whether the rules account for all the words of each.

use super::tokens::{Token, has_any_mark};
use super::vocabulary::Mark;

/// A segment with at least this many unknown words is mostly about something that the rules do not know.
const MIN_INCIDENTAL_WORD_COUNT: usize = 2;
/// The marks of a verb that asks for a change.
pub const DIRECTIVE_MARKS: &[Mark] =
    &[Mark::Request, Mark::Add, Mark::Remove, Mark::Change, Mark::Forbid, Mark::Needless, Mark::Move, Mark::Become];

/// One sentence or clause of a note.
pub struct Segment {
    pub tokens: Vec<Token>,
    pub link: Link,
}

/// What joins a segment to the previous one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Punctuation,
    /// A conjunction such as "and", which introduces a further request.
    And,
    /// A conjunction such as "because", which introduces a reason.
    Reason,
}

pub fn split_segments(tokens: &[Token]) -> Vec<Segment> {
    let (mut segments, mut current) = (Vec::new(), Segment { tokens: Vec::new(), link: Link::Punctuation });
    for (index, token) in tokens.iter().enumerate() {
        let link = match () {
            () if token.has_mark(Mark::Conjunction) && joins_noun_phrases(&current.tokens, &tokens[index + 1..]) => {
                None
            }
            () if token.has_mark(Mark::Conjunction) || token.has_mark(Mark::And) => Some(Link::And),
            () if token.has_mark(Mark::Reason) => Some(Link::Reason),
            () => token.has_mark(Mark::Break).then_some(Link::Punctuation),
        };
        match link {
            None => current.tokens.push(token.clone()),
            Some(Link::Punctuation) if current.tokens.is_empty() => {}
            Some(link) => segments.push(std::mem::replace(&mut current, Segment { tokens: Vec::new(), link })),
        }
    }
    segments.push(current);
    segments.retain(|segment| !segment.tokens.is_empty());
    segments
}

/// Returns whether the conjunction between `before` and `after` joins two nouns, as in "between A and B", "A and B do
/// not line up" and "the same width and height".
fn joins_noun_phrases(before: &[Token], after: &[Token]) -> bool {
    let (Some(previous), Some(next)) = (before.last(), after.first()) else { return false };
    let is_pair = has_any_mark(before, &[Mark::Pair]) && !has_any_mark(before, &[Mark::Conjunction]);
    let is_subject = !before.iter().any(|token| token.is_predicate() || token.has_mark(Mark::Copula));
    let is_bare_noun = previous.names_property()
        && next.names_property()
        && !before.iter().any(|token| token.as_number().is_some() || token.as_color().is_some());
    is_bare_noun || is_subject || (is_pair && !previous.is_predicate())
}

impl Segment {
    /// Returns whether the segment only explains the note, so that its keywords are not requests.
    pub fn is_reason(&self) -> bool {
        let first_predicate = self.tokens.iter().position(Token::is_predicate).unwrap_or(self.tokens.len());
        let is_explanation =
            self.link == Link::Reason || has_any_mark(&self.tokens[..first_predicate], &[Mark::Stakeholder]);
        is_explanation && !has_any_mark(&self.tokens, &[Mark::Obligation])
    }

    /// Returns whether the segment describes the page rather than asking for a change, as in "the text is gray".
    pub fn is_statement(&self) -> bool {
        let is_past = self.tokens.last().is_some_and(|last| last.has_mark(Mark::Past));
        (is_past
            || has_any_mark(&self.tokens, &[Mark::Copula, Mark::Perception, Mark::Wrong, Mark::Question, Mark::Former]))
            && !self.is_directive()
    }

    pub fn is_directive(&self) -> bool {
        has_any_mark(&self.tokens, DIRECTIVE_MARKS)
    }

    /// Returns whether the segment is background, such as "the board counts long figures", which has keywords by chance.
    pub fn is_incidental(&self) -> bool {
        !self.is_directive()
            && self.tokens.iter().filter(|token| token.is_unknown()).count() >= MIN_INCIDENTAL_WORD_COUNT
    }

    /// Returns whether a segment in which no intent was found asks for something nevertheless. `follows_intent` is
    /// whether the previous segment had an intent.
    pub fn is_unrecognized_request(&self, follows_intent: bool) -> bool {
        let tokens = &self.tokens;
        let names_feature = has_any_mark(tokens, &[Mark::Unsupported]);
        let has_content = names_feature
            || tokens.iter().any(|token| token.is_unknown() || token.as_side().is_some() || token.is_quoted);
        let is_edit = has_any_mark(tokens, &[Mark::Add, Mark::Become, Mark::Move])
            && !self.is_statement()
            && !has_any_mark(tokens, &[Mark::Not]);
        let is_addition =
            self.link == Link::And || (self.is_directive() && has_any_mark(tokens, &[Mark::More, Mark::Also]));
        let is_further_request = follows_intent
            && !self.is_statement()
            && !has_any_mark(tokens, &[Mark::Not])
            && (is_addition || names_feature || self.is_directive() || self.starts_with_unknown_verb());
        let is_request = is_edit || is_further_request || self.requests_unsupported_feature();
        !self.is_reason() && is_request && (has_content || (is_edit && tokens.iter().any(Token::names_element)))
    }

    /// Returns whether the segment has a word that alters its request: a condition, or a feature that no clause measures.
    pub fn has_unaccounted_word(&self) -> bool {
        let is_ambiguous_hue = |token: &Token| token.has_mark(Mark::Unsupported) && token.as_color().is_some();
        has_any_mark(&self.tokens, &[Mark::Condition])
            || self.requests_unsupported_feature()
            || self.tokens.iter().any(is_ambiguous_hue)
    }

    /// Returns whether an unknown word stands where it is unlikely to be a part of the name of an element.
    pub fn has_unknown_predicate(&self) -> bool {
        let tokens = &self.tokens;
        let first_predicate = tokens.iter().position(Token::is_predicate).unwrap_or(tokens.len());
        let is_name = |index: usize| {
            let previous = tokens[..index].iter().rfind(|token| !token.is_nominal() && !token.is_filler());
            let is_after =
                |marks: &[Mark]| previous.is_some_and(|token| marks.iter().any(|mark| token.has_mark(*mark)));
            let next = tokens[index..].iter().find(|token| !token.is_unknown());
            (index < first_predicate && !is_after(&[Mark::Obligation, Mark::To, Mark::Forbid]))
                || is_after(&[
                    Mark::Article,
                    Mark::This,
                    Mark::Each,
                    Mark::With,
                    Mark::Conjunction,
                    Mark::Locative,
                    Mark::Pair,
                    Mark::Of,
                ])
                || next.is_some_and(|next| next.has_mark(Mark::Of) || next.as_element_kind().is_some())
        };
        (0..tokens.len()).any(|index| tokens[index].is_unknown() && !is_name(index))
    }

    /// Matches "make it sortable", but not "the sortable table should be wider".
    fn requests_unsupported_feature(&self) -> bool {
        (0..self.tokens.len()).any(|index| {
            let (before, after) = (&self.tokens[..index], &self.tokens[index + 1..]);
            let is_name = after.iter().any(Token::is_predicate) && !before.iter().any(Token::is_predicate);
            self.tokens[index].has_mark(Mark::Unsupported) && has_any_mark(before, DIRECTIVE_MARKS) && !is_name
        })
    }

    /// Matches an English imperative such as "disable the red button".
    fn starts_with_unknown_verb(&self) -> bool {
        matches!(&self.tokens[..], [verb, next, ..] if verb.is_unknown() && verb.key.is_ascii() && next.key.is_ascii()
            && has_any_mark(std::slice::from_ref(next), &[Mark::Article, Mark::This, Mark::Indefinite, Mark::Pronoun]))
    }
}

//! Converts a note into tokens: vocabulary phrases, numbers with units, and text that occurs on the page.

use std::ops::Range;

use super::lexer::{self, Lexeme, LexemeKind};
use super::vocabulary::{self, Literal, Mark, PhraseMeaning, Topic, Unit};
use crate::geometry::Side;

/// The maximum length of a phrase, in lexemes.
const MAX_PHRASE_LENGTH: usize = 8;
const MIN_FONT_SIZE: f64 = 9.0;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Token {
    /// Empty for a word that is not in the vocabulary.
    pub meanings: Vec<PhraseMeaning>,
    /// The token's lexemes, joined with spaces.
    pub key: String,
    /// The range in the note, in characters.
    pub span: Range<usize>,
    pub is_quoted: bool,
}

/// `names` are the lookup keys of the elements' texts. They take precedence over the vocabulary, so that "more" in "the
/// Learn more link" is not parsed as a request.
pub fn tokenize_note(note: &[char], names: &[String]) -> Vec<Token> {
    let lexemes = lexer::split_lexemes(note);
    let (mut tokens, mut index) = (Vec::<Token>::new(), 0);
    while index < lexemes.len() {
        let rest = &lexemes[index..];
        let (mut length, mut meanings) = parse_next_token(rest);
        let name_length = find_longest_match(rest, |key| names.iter().any(|name| name == key).then_some(()));
        if let Some((name_length, ())) = name_length.filter(|(name_length, ())| *name_length >= length) {
            let name = PhraseMeaning::Text(lexer::join_lexemes(&rest[..name_length]));
            let is_longer_name =
                name_length > length && rest[..name_length].iter().any(|lexeme| lexeme.kind == LexemeKind::Word);
            if is_longer_name
                || (rest[0].kind == LexemeKind::Word && is_used_as_name(&meanings, &tokens, &rest[length..]))
            {
                (length, meanings) = (name_length, vec![name]);
            } else if meanings.iter().any(|meaning| matches!(meaning, PhraseMeaning::Kind(_))) {
                meanings.push(name);
            }
        }
        let (key, span) = (lexer::join_lexemes(&rest[..length]), rest[0].span.start..rest[length - 1].span.end);
        // Chinese notes often have a space in place of a comma.
        if span.start > 1
            && note[span.start - 1] == ' '
            && !has_any_mark(&tokens[tokens.len().saturating_sub(1)..], &[Mark::Become, Mark::Quotative])
            && [span.start - 2, span.start].iter().all(|index| lexer::is_chinese(note[*index]))
        {
            tokens.push(Token::from_meaning(PhraseMeaning::Mark(Mark::Break), span.start - 1..span.start));
        }
        tokens.push(Token { meanings, key, span, is_quoted: rest[0].kind == LexemeKind::Quote });
        index += length;
    }

    tokens
}

/// Returns whether a phrase with `meanings`, which is also the text of an element, refers to that element, as "Delete"
/// does in "Delete should be red". `previous` are the tokens before the phrase, and `following` the lexemes after it.
fn is_used_as_name(meanings: &[PhraseMeaning], previous: &[Token], following: &[Lexeme]) -> bool {
    let to_token = |meanings: &[PhraseMeaning]| Token { meanings: meanings.to_vec(), ..Token::default() };
    let (phrase, next) = (to_token(meanings), [to_token(match_phrase(following).map_or(&[], |(_, next)| next))]);
    let precedes_kind = next[0].as_element_kind().is_some() || next[0].has_mark(Mark::Column);
    let is_subject = has_any_mark(
        &next,
        &[
            Mark::Copula,
            Mark::Perception,
            Mark::Obligation,
            Mark::Become,
            Mark::Of,
            Mark::Too,
            Mark::Conjunction,
            Mark::Placement,
            Mark::Reason,
        ],
    ) || (has_any_mark(&next, &[Mark::With, Mark::Move, Mark::Request])
        && !following[0].text.is_ascii());
    let is_object = has_any_mark(
        &previous[previous.len().saturating_sub(1)..],
        &[Mark::With, Mark::Article, Mark::Locative, Mark::Pair, Mark::Placement, Mark::Move],
    ) || previous
        .last()
        .is_some_and(|last| last.has_mark(Mark::Conjunction) && has_any_mark(previous, &[Mark::Pair]));
    match () {
        () if meanings.is_empty() => true,
        () if phrase.as_element_kind().is_some() => false,
        () if phrase.describes_style() => precedes_kind,
        () => precedes_kind || is_subject || is_object,
    }
}

/// Returns the length of the next token in lexemes, and its meanings.
fn parse_next_token(lexemes: &[Lexeme]) -> (usize, Vec<PhraseMeaning>) {
    let text = &lexemes[0].text;
    let quoted_meanings = Some(text)
        .filter(|_| lexemes[0].kind == LexemeKind::Quote)
        .and_then(|text| vocabulary::look_up_phrase(&lexer::to_lookup_key(text)));
    let font = quoted_meanings
        .unwrap_or_default()
        .iter()
        .find(|meaning| matches!(meaning, PhraseMeaning::Literal(Literal::Font(_))));
    match lexemes[0].kind {
        LexemeKind::Color => (1, vec![PhraseMeaning::Color(text.clone())]),
        LexemeKind::Quote => match &lexer::split_lexemes(&text.chars().collect::<Vec<_>>())[..] {
            [only] if only.kind == LexemeKind::Color => (1, vec![PhraseMeaning::Color(only.text.clone())]),
            _ if font.is_some() => (1, Vec::from_iter(font.cloned())),
            _ => (1, vec![PhraseMeaning::Text(text.split_whitespace().collect::<Vec<_>>().join(" "))]),
        },
        LexemeKind::Number => {
            let value = text.parse().unwrap_or_default();
            match parse_unit(&lexemes[1..]) {
                // Handles the ":1" of a contrast ratio, and the "x" of "24x24".
                None if lexer::join_lexemes(lexemes.get(1..3).unwrap_or_default()) == ": 1" => {
                    (3, vec![PhraseMeaning::Number(value, Unit::None), PhraseMeaning::Noun(Topic::Contrast)])
                }
                Some((1, Unit::Times)) if lexemes.get(2).is_some_and(|next| next.kind == LexemeKind::Number) => (
                    2,
                    vec![
                        PhraseMeaning::Number(value, Unit::Px),
                        PhraseMeaning::Noun(Topic::Size),
                        PhraseMeaning::Unit(Unit::Times),
                    ],
                ),
                // 14号 is a font size, and 大2号 is two steps larger.
                Some((length, Unit::Steps)) if value >= MIN_FONT_SIZE => {
                    (1 + length, vec![PhraseMeaning::Number(value, Unit::Px)])
                }
                Some((length, unit)) => (1 + length, vec![PhraseMeaning::Number(value, unit)]),
                None => (1, vec![PhraseMeaning::Number(value, Unit::None)]),
            }
        }
        LexemeKind::Word
            if ",;.!?。()—–…\n".contains(text.as_str()) || (text == "-" && match_phrase(lexemes).is_none()) =>
        {
            (1, vec![PhraseMeaning::Mark(Mark::Break)])
        }
        LexemeKind::Word => {
            let known_phrase = match_phrase(lexemes).or_else(|| Some((1, vocabulary::look_up_typo(text)?)));
            let (length, meanings) = known_phrase.unwrap_or((1, &[]));
            parse_number_words(lexemes)
                .filter(|(number_length, _)| *number_length > length)
                .unwrap_or((length, meanings.to_vec()))
        }
    }
}

/// Parses a number that is written in words, such as "two pixels" or 十六像素.
fn parse_number_words(lexemes: &[Lexeme]) -> Option<(usize, Vec<PhraseMeaning>)> {
    let (mut value, mut index) = (0.0, 0);
    let look_up_count = |key: &str| {
        vocabulary::look_up_phrase(key)?
            .iter()
            .find_map(|meaning| if let PhraseMeaning::Count(count) = meaning { Some(*count) } else { None })
    };
    while let Some((length, digit)) = find_longest_match(&lexemes[index..], look_up_count) {
        value = if digit == 10.0 && value > 0.0 { value * digit } else { value + digit };
        index += length;
    }
    let (length, unit) = parse_unit(&lexemes[index..]).filter(|(_, unit)| index > 0 && *unit != Unit::Items)?;
    Some((index + length, vec![PhraseMeaning::Number(value, unit)]))
}

fn parse_unit(lexemes: &[Lexeme]) -> Option<(usize, Unit)> {
    let as_unit =
        |meaning: &PhraseMeaning| if let PhraseMeaning::Unit(as_unit) = meaning { Some(*as_unit) } else { None };
    let (length, unit) = find_longest_match(lexemes, |key| vocabulary::look_up_phrase(key)?.iter().find_map(as_unit))?;
    // 行 is a unit, but not when it starts the longer phrase 行高.
    match_phrase(lexemes).is_none_or(|(phrase_length, _)| phrase_length <= length).then_some((length, unit))
}

fn match_phrase(lexemes: &[Lexeme]) -> Option<(usize, &'static [PhraseMeaning])> {
    find_longest_match(lexemes, vocabulary::look_up_phrase)
}

fn find_longest_match<T>(lexemes: &[Lexeme], look_up: impl Fn(&str) -> Option<T>) -> Option<(usize, T)> {
    let max_length =
        lexemes.iter().take(MAX_PHRASE_LENGTH).take_while(|lexeme| lexeme.kind != LexemeKind::Quote).count();
    (1..=max_length).rev().find_map(|length| Some((length, look_up(&lexer::join_lexemes(&lexemes[..length]))?)))
}

macro_rules! define_getters {
    ($($name:ident -> $type:ty: $pattern:pat => $value:expr;)*) => {$(
        pub fn $name(&self) -> Option<$type> {
            self.meanings.iter().find_map(|meaning| if let $pattern = meaning { Some($value) } else { None })
        }
    )*};
}

impl Token {
    pub fn from_meaning(meaning: PhraseMeaning, span: Range<usize>) -> Token {
        Token { meanings: vec![meaning], span, ..Token::default() }
    }

    pub fn has_mark(&self, mark: Mark) -> bool {
        self.meanings.contains(&PhraseMeaning::Mark(mark))
    }

    define_getters! {
        as_noun -> Topic: PhraseMeaning::Noun(topic) => *topic;
        as_side -> Side: PhraseMeaning::Side(side) => *side;
        as_direction -> Side: PhraseMeaning::Direction(side) => *side;
        as_count -> f64: PhraseMeaning::Count(count) => *count;
        as_number -> (f64, Unit): PhraseMeaning::Number(value, unit) => (*value, *unit);
        as_text -> &str: PhraseMeaning::Text(words) => words.as_str();
        as_element_kind -> &str: PhraseMeaning::Kind(names) => *names;
        as_color -> &PhraseMeaning: color @ (PhraseMeaning::Hue(_) | PhraseMeaning::Color(_)) => color;
        as_quality -> (vocabulary::Mood, Topic, f64): PhraseMeaning::Quality(mood, topic, sign) => (*mood, *topic, *sign);
        as_switch -> &PhraseMeaning: switch @ PhraseMeaning::Switch(_) => switch;
        as_literal -> &PhraseMeaning: literal @ PhraseMeaning::Literal(_) => literal;
    }

    /// Returns whether the token describes an element's appearance.
    pub fn describes_style(&self) -> bool {
        let is_style_term = self.as_noun().is_some() || self.as_quality().is_some() || self.as_switch().is_some();
        let is_value = self.as_color().is_some() || self.as_number().is_some() || self.as_literal().is_some();
        is_style_term || is_value || self.has_mark(Mark::Same)
    }

    /// Returns whether the token says something about an element, rather than naming one.
    pub fn is_predicate(&self) -> bool {
        let is_verb = [Mark::Remove, Mark::Needless, Mark::Swap].iter().any(|mark| self.has_mark(*mark));
        let is_count = self.as_number().is_some_and(|(_, unit)| unit == Unit::Items);
        is_verb || self.as_direction().is_some() || (self.describes_style() && !is_count)
    }

    /// Returns whether the token is a word that is neither in the vocabulary nor the text of an element.
    pub fn is_unknown(&self) -> bool {
        self.meanings.is_empty() && self.key.contains(char::is_alphanumeric)
    }

    /// Returns whether the token names a property, such as "border", or the text as the bearer of one.
    pub fn names_property(&self) -> bool {
        self.as_noun().is_some() || self.has_mark(Mark::Text)
    }

    pub fn names_element(&self) -> bool {
        self.as_element_kind().is_some() || self.as_text().is_some()
    }

    /// Returns whether the token can be a part of a noun phrase.
    pub fn is_nominal(&self) -> bool {
        self.is_unknown() || self.names_element()
    }

    pub fn is_filler(&self) -> bool {
        self.meanings == [PhraseMeaning::Filler] || (self.meanings.is_empty() && !self.is_unknown())
    }

    pub fn is_ignorable(&self) -> bool {
        self.has_mark(Mark::Ignorable)
    }
}

pub fn has_any_mark(tokens: &[Token], marks: &[Mark]) -> bool {
    tokens.iter().any(|token| marks.iter().any(|mark| token.has_mark(*mark)))
}

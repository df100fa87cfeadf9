//! Maps each phrase in the `vocabulary/` files to its meanings.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::lexer;
use crate::assertion::font_family;
use crate::geometry::Side;

pub const VOCABULARY_FILES: [&str; 4] = [
    include_str!("vocabulary/topics.txt"),
    include_str!("vocabulary/grammar.txt"),
    include_str!("vocabulary/elements.txt"),
    include_str!("vocabulary/names.txt"),
];
/// A shorter word is more likely to be a different word than a typo.
const MIN_TYPO_WORD_LENGTH: usize = 6;

/// One meaning of a phrase. A phrase that is listed under several headings has several meanings.
#[derive(Debug, Clone, PartialEq)]
pub enum PhraseMeaning {
    Noun(Topic),
    /// The sign is 1 for an increase of the topic, and -1 for a decrease.
    Quality(Mood, Topic, f64),
    /// The assertions that turn a style on and off, separated by `|`.
    Switch(&'static str),
    Literal(Literal),
    Mark(Mark),
    Side(Side),
    Direction(Side),
    /// The space-separated tags and names that identify a kind of element.
    Kind(&'static str),
    Hue(Hue),
    /// A color in CSS syntax.
    Color(String),
    Unit(Unit),
    Count(f64),
    Number(f64, Unit),
    Filler,
    /// Quoted text, or the complete text of an element.
    Text(String),
}

/// A value that a note spells out.
#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Declaration {
        property: String,
        value: String,
    },
    /// Replaces `old_text`, or else the whole text. `is_guess` is set if `new_text` may describe a change instead.
    Text {
        old_text: Option<String>,
        new_text: String,
        is_guess: bool,
    },
    /// A regular expression for a number or a date.
    Format(String),
    Font(&'static str),
    /// `upper`, `lower`, `title` or `sentence`.
    Case(&'static str),
}

/// A color family: one of the names that the `~=` operator accepts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hue {
    pub name: &'static str,
}

macro_rules! define_named_enums {
    ($(enum $name:ident { $($variant:ident),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant),* }

        impl $name {
            fn from_name(name: &str) -> Option<$name> {
                [$((stringify!($variant), $name::$variant)),*].into_iter().find(|(variant_name, _)| *variant_name == name).map(|(_, variant)| variant)
            }
        }
    )*};
}

define_named_enums! {
    enum Topic {
        Amount, Gap, Padding, Overlap, Move, Align, Center,
        Size, Width, Height, FullWidth, Tap, FontSize, Weight, LineHeight, LetterSpacing, Fit, Wrap,
        Radius, Square, Circle, Pill, Border, Shadow, Opacity,
        Color, Background, BorderColor, Contrast, Legibility, Prominence,
        FontFamily, Ellipsis, Scrollbar, Inline, Stack, Order, Icon,
        Format, Grouping, Decimals, Time, Seconds, Currency, Percent, Mask,
        Similarity, Switch, Literal, Removal,
    }
    enum Mood { State, Defect, Desirable, Imperative }
    enum Mark {
        Break, And, Conjunction, Reason, Stakeholder, Obligation, Copula, Perception, Wrong, Question, Condition, Unsupported,
        Too, Past, Enough, Insufficient, Not, No, Forbid, Needless, Remove, Request, Slightly, More, Further, Less, Add,
        Keep, Unchanged, Rejected, Ignorable, To, By, Former, Instead, AtLeast, AtMost, About, Exactly, Margin,
        Same, Than, With, Plural, Pair, Each, Others, Column, Inside, Edge, Text, Icon, Part, Horizontal, Vertical,
        Move, Placement, Swap, First, Last, Sequence, Hover, Focus, Brand, BothAxes, Allow, Also, Integer, Numeric,
        Locative, Of, On, Article, Indefinite, This, Pronoun, Elevation, Middle, Length, Distance, MisspelledToo, Currency,
        Quotative, Become, Be, Change, Wording, Typo, TextSuffix, Between, Universal, Different, Divider, Only, Affix, Duplicate, Exclusive,
    }
    enum Unit { None, Px, Rem, Em, Percent, Times, Lines, Digits, Steps, Items }
}

/// The meanings of each phrase, keyed by its lexemes joined with spaces.
static PHRASES: LazyLock<BTreeMap<String, Vec<PhraseMeaning>>> = LazyLock::new(|| {
    let (mut phrases, mut meaning) = (BTreeMap::<String, Vec<PhraseMeaning>>::new(), None);
    for line in
        VOCABULARY_FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            Some("Name") => meaning = None,
            Some(heading) => {
                meaning =
                    Some(parse_heading(heading).unwrap_or_else(|| panic!("invalid vocabulary heading [{heading}]")))
            }
            None => line
                .split(", ")
                .for_each(|phrase| phrases.entry(lexer::to_lookup_key(phrase)).or_default().extend(meaning.clone())),
        }
    }
    for font in font_family::iter_font_names() {
        let meaning = PhraseMeaning::Literal(Literal::Font(font.canonical_name));
        phrases.entry(lexer::to_lookup_key(font.name)).or_insert(vec![meaning]);
    }
    phrases
});

/// Returns the meanings of the phrase `key`, or of its singular form.
pub fn look_up_phrase(key: &str) -> Option<&'static [PhraseMeaning]> {
    let singular = || PHRASES.get(key.strip_suffix('s').filter(|stem| stem.len() > 2)?);
    PHRASES.get(key).or_else(singular).map(Vec::as_slice)
}

/// Returns the meanings of a phrase that is one edit away from `word`: one letter deleted, inserted or transposed.
pub fn look_up_typo(word: &str) -> Option<&'static [PhraseMeaning]> {
    let is_one_edit_away = |known: &[u8]| {
        let input = word.as_bytes();
        let prefix_length = known.iter().zip(input).take_while(|(a, b)| a == b).count();
        match (&known[prefix_length..], &input[prefix_length..]) {
            ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
            // A word with another ending is a different word, as "point" is from "pointy".
            ([], _) | (_, []) => false,
            (known, input) => known.get(1..) == Some(input) || input.get(1..) == Some(known),
        }
    };
    let first = word.get(..1).filter(|_| word.len() >= MIN_TYPO_WORD_LENGTH - 1)?;
    let candidates = PHRASES.range(first.to_owned()..).take_while(|(known, _)| known.starts_with(first));
    let mut candidates = candidates
        .filter(|(known, _)| known.len().max(word.len()) >= MIN_TYPO_WORD_LENGTH || known.len() == word.len());
    candidates.find(|(known, _)| is_one_edit_away(known.as_bytes())).map(|(_, meanings)| meanings.as_slice())
}

fn parse_heading(heading: &'static str) -> Option<PhraseMeaning> {
    let (kind, rest) = heading.split_once(' ').unwrap_or((heading, ""));
    let parse_side = || {
        [Side::Above, Side::Below, Side::Left, Side::Right]
            .into_iter()
            .find(|candidate| format!("{candidate:?}") == rest)
    };
    Some(match (kind, &rest.split(' ').collect::<Vec<_>>()[..]) {
        ("Noun", _) => PhraseMeaning::Noun(Topic::from_name(rest)?),
        ("Switch", _) => PhraseMeaning::Switch(rest),
        ("Case", _) => PhraseMeaning::Literal(Literal::Case(rest)),
        ("Font", _) => PhraseMeaning::Literal(Literal::Font(rest)),
        ("Mark", _) => PhraseMeaning::Mark(Mark::from_name(rest)?),
        ("Side", _) => PhraseMeaning::Side(parse_side()?),
        ("Direction", _) => PhraseMeaning::Direction(parse_side()?),
        ("Kind", _) => PhraseMeaning::Kind(rest),
        ("Hue", [name]) => PhraseMeaning::Hue(Hue {
            name: crate::assertion::color_family::list_family_names().find(|known| known == name)?,
        }),
        ("Color", _) => PhraseMeaning::Color(rest.to_owned()),
        ("Unit", _) => PhraseMeaning::Unit(Unit::from_name(rest)?),
        ("Count", _) => PhraseMeaning::Count(rest.parse().ok()?),
        ("Factor", _) => PhraseMeaning::Number(rest.parse().ok()?, Unit::Times),
        ("Filler", _) => PhraseMeaning::Filler,
        (mood, [topic, sign]) => {
            PhraseMeaning::Quality(Mood::from_name(mood)?, Topic::from_name(topic)?, format!("{sign}1").parse().ok()?)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assertion::Assertion;

    #[test]
    fn switch_alternatives_parse_as_assertions() {
        let switches = PHRASES.values().flatten().filter_map(|meaning| {
            if let PhraseMeaning::Switch(alternatives) = meaning { Some(*alternatives) } else { None }
        });
        let lines: Vec<&str> = switches.flat_map(|alternatives| alternatives.split('|')).collect();
        assert!(lines.len() > 10);
        assert_eq!(lines.iter().find(|line| Assertion::parse(line).is_err()), None);
    }

    #[test]
    fn typo_lookup_matches_misspellings_but_not_other_words() {
        for (input, expected) in [("paddng", "padding"), ("alligned", "aligned"), ("widht", "width")] {
            assert_eq!(look_up_typo(input), look_up_phrase(expected), "{input}");
        }
        assert_eq!(look_up_typo("order"), None);
    }
}

//! Splits text into lexemes, the smallest units of a vocabulary phrase, and recognizes quoted strings and color
//! literals.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

const QUOTES: [(char, &str); 9] = [
    ('"', "\"”"),
    ('“', "”\"“"),
    ('”', "”"),
    ('\'', "'"),
    ('‘', "’'"),
    ('「', "」"),
    ('『', "』"),
    ('【', "】"),
    ('《', "》"),
];
const COLOR_FUNCTIONS: [&str; 9] = ["rgb", "rgba", "hsl", "hsla", "hwb", "oklch", "oklab", "lch", "var"];

#[derive(Debug, Clone, PartialEq)]
pub struct Lexeme {
    pub kind: LexemeKind,
    /// Lowercased, with full-width and traditional forms normalized, unless the lexeme is a quoted string or a color.
    pub text: String,
    /// The range in the input, in characters.
    pub span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LexemeKind {
    /// An English word, one Chinese character, or one symbol.
    Word,
    Number,
    Quote,
    Color,
}

pub fn split_lexemes(input: &[char]) -> Vec<Lexeme> {
    let chars: Vec<char> = input.iter().copied().map(to_half_width).collect();
    let (mut lexemes, mut index) = (Vec::new(), 0);
    while index < chars.len() {
        let rest = &chars[index..];
        let follows_alphanumeric = index > 0 && chars[index - 1].is_ascii_alphanumeric();
        let (kind, length, text) = if let Some(length) = scan_quote(rest, follows_alphanumeric) {
            (LexemeKind::Quote, length, input[index + 1..index + length - 1].iter().collect())
        } else if let Some(length) = scan_color(rest).filter(|_| !follows_alphanumeric || rest[0] == '#') {
            let hash = (rest[0] != '#' && rest[length - 1] != ')').then_some(&'#');
            (LexemeKind::Color, length, hash.into_iter().chain(&rest[..length]).collect())
        } else {
            let (kind, length) =
                scan_number(rest).map_or((LexemeKind::Word, scan_word(rest)), |length| (LexemeKind::Number, length));
            let letters = rest[..length].iter().filter(|c| !matches!(c, '\'' | '’'));
            (kind, length, letters.flat_map(|c| to_simplified(*c).to_lowercase()).collect::<String>())
        };
        let is_spaced =
            |offset: isize| index.checked_add_signed(offset).and_then(|index| chars.get(index)) == Some(&' ');
        let is_hyphen = text == "-" && chars.get(index + 1) != Some(&'>') && !(is_spaced(-1) && is_spaced(1));
        if text == "\n" || !(text.trim().is_empty() || (is_hyphen && kind != LexemeKind::Quote) || text == "`") {
            lexemes.push(Lexeme { kind, text, span: index..index + length });
        }
        index += length;
    }
    lexemes
}

/// Returns the normalized form of `phrase` that is used for lookups and comparisons.
pub fn to_lookup_key(phrase: &str) -> String {
    join_lexemes(&split_lexemes(&phrase.chars().collect::<Vec<_>>()))
}

/// Like `to_lookup_key`, without the symbols around a label such as "* Name:" or "+ Add".
pub fn to_name_key(label: &str) -> String {
    to_lookup_key(label.trim_matches(|c: char| !c.is_alphanumeric() && !"$¥￥%()（）".contains(c)))
}

pub fn join_lexemes(lexemes: &[Lexeme]) -> String {
    lexemes.iter().map(|lexeme| lexeme.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn to_half_width(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    }
}

/// Converts a traditional Chinese character that occurs in the vocabulary to its simplified form.
fn to_simplified(c: char) -> char {
    static SIMPLIFIED_FORMS: LazyLock<BTreeMap<char, char>> = LazyLock::new(|| {
        let lines = include_str!("vocabulary/traditional.txt").lines().filter(|line| !line.starts_with('#'));
        let pairs = lines.flat_map(str::split_whitespace).map(str::chars);
        pairs.filter_map(|mut pair| Some((pair.next()?, pair.next()?))).collect()
    });
    SIMPLIFIED_FORMS.get(&c).copied().unwrap_or(c)
}

pub fn is_chinese(c: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&c)
}

fn count_leading_chars(chars: &[char], predicate: impl Fn(&char) -> bool) -> usize {
    chars.iter().take_while(|c| predicate(c)).count()
}

fn scan_quote(chars: &[char], follows_alphanumeric: bool) -> Option<usize> {
    let (opener, closers) = QUOTES.iter().find(|(opener, _)| *opener == chars[0])?;
    let is_single_quote = matches!(opener, '\'' | '‘');
    let is_apostrophe = |index: usize| is_single_quote && chars.get(index + 1).is_some_and(char::is_ascii_alphabetic);
    let end = (1..chars.len()).find(|index| closers.contains(chars[*index]) && !is_apostrophe(*index))?;
    (!(is_single_quote && follows_alphanumeric)).then_some(end + 1)
}

fn scan_color(chars: &[char]) -> Option<usize> {
    let hash = usize::from(chars[0] == '#');
    let name = &chars[hash..hash + count_leading_chars(&chars[hash..], char::is_ascii_alphanumeric)];
    if name.iter().all(char::is_ascii_hexdigit) {
        let is_bare_hex = name.len() == 6 && name.iter().any(char::is_ascii_digit);
        return (is_bare_hex || (hash == 1 && [3, 4, 6, 8].contains(&name.len()))).then_some(hash + name.len());
    }
    let function = name.iter().collect::<String>().to_lowercase();
    let is_color_function =
        hash == 0 && COLOR_FUNCTIONS.contains(&function.as_str()) && chars.get(name.len()) == Some(&'(');
    is_color_function.then(|| chars.iter().position(|c| *c == ')').map(|end| end + 1))?
}

fn scan_number(chars: &[char]) -> Option<usize> {
    let integer_length = count_leading_chars(chars, char::is_ascii_digit);
    let fraction_length = if chars.get(integer_length) == Some(&'.') {
        count_leading_chars(&chars[integer_length + 1..], char::is_ascii_digit)
    } else {
        0
    };
    Some(integer_length + fraction_length + fraction_length.min(1)).filter(|length| *length > 0)
}

fn scan_word(chars: &[char]) -> usize {
    match chars {
        ['h' | 'H', '1'..='6', ..] => 2,
        [first, ..] if first.is_ascii_alphabetic() => {
            count_leading_chars(chars, |c| c.is_ascii_alphabetic() || matches!(c, '\'' | '’'))
        }
        _ => 1,
    }
}

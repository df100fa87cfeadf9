//! Rules for the format of numbers and dates, and the recognition of a format that a note spells out.

use std::ops::Range;

use super::context::DraftContext;
use super::intent::{Intent, Role};
use super::interpretation::{Interpretations, demote_unless, require_clauses};
use super::lexer::to_half_width;
use super::vocabulary::{Mark, Topic};
use crate::assertion::Clause;
use crate::assertion::kinds::TextMatches;

const CURRENCY_SIGNS: &str = "$¥￥€£";
const GROUPED_INTEGER: &str = r"\d{1,3}(,\d{3})*";
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH_PATTERN: &str = "(0[1-9]|1[0-2])";
const DAY_PATTERN: &str = r"(0[1-9]|[12]\d|3[01])";

/// Returns no interpretation for a subject without a digit, such as an empty cell.
pub fn require_pattern(pattern: &str, context: &DraftContext) -> Interpretations {
    let has_digit = context.get_text().contains(|c: char| c.is_ascii_digit());
    require_clauses(
        has_digit.then(|| Clause::TextMatches(TextMatches { pattern: pattern.to_owned(), flags: String::new() })),
    )
}

/// Interprets a complaint about the format of a cell: it must have the format of most cells in its column.
pub fn interpret_column_format(context: &DraftContext) -> Interpretations {
    let scan_pattern = |text: &str| Some(scan_example(&text.chars().collect::<Vec<_>>())?.1);
    let members = &context.layout.column.members;
    let patterns: Vec<String> = members.iter().filter_map(|node| scan_pattern(&node.description.text)).collect();
    let is_majority = |pattern: &&String| 2 * patterns.iter().filter(|other| other == pattern).count() > members.len();
    patterns
        .iter()
        .find(is_majority)
        .map_or(Vec::new(), |pattern| require_pattern(&format!(r"^\D*{pattern}\D*$"), context))
}

pub fn interpret_format(intent: &Intent, context: &DraftContext) -> Interpretations {
    let text = context.get_text();
    let is_separator = |c: char| !c.is_ascii_digit() && !matches!(c, ',' | '.');
    let number_count = text.split(is_separator).filter(|part| part.contains(|c: char| c.is_ascii_digit())).count();
    // "No thousands separators" is a complaint if there are none.
    let is_removal = |is_present: bool| intent.is_negated && (is_present || intent.is_forbidden());
    let is_addition = intent.sign > 0.0 || intent.is_negated || intent.role == Role::Request;
    let (pattern, is_certain) = match (intent.topic, intent.get_last_number()) {
        (Topic::Grouping, _) if is_removal(text.contains(',')) => (r"^[^,]*\d[^,]*$".to_owned(), true),
        (Topic::Grouping, _) if number_count > 1 => (r"\d,\d{3}".to_owned(), true),
        (Topic::Grouping, _) => (format!(r"^\D*{GROUPED_INTEGER}(\.\d+)?\D*$"), true),
        (Topic::Decimals, Some(number)) if number.value >= 1.0 && intent.has_any_mark(&[Mark::AtMost]) => {
            (format!(r"^(?!.*\.\d{{{}}}).*\d", number.value + 1.0), true)
        }
        (Topic::Decimals, Some(number)) if number.value >= 1.0 => (format!(r"\d\.\d{{{}}}(?!\d)", number.value), true),
        // "Too many decimals" accepts the usual two, or fewer.
        (Topic::Decimals, None) if intent.sign < 0.0 && !intent.is_negated => (r"^(?!.*\.\d{3}).*\d".to_owned(), true),
        (Topic::Decimals, number) => (
            r"^(?!.*\d\.\d).*\d".to_owned(),
            number.is_some() || intent.is_negated || intent.has_any_mark(&[Mark::Integer]),
        ),
        (Topic::Time, _) if intent.is_negated || intent.has_any_mark(&[Mark::Integer]) => {
            (r"^[^:]*\d[^:]*$".to_owned(), text.contains(':'))
        }
        (Topic::Seconds, _) if intent.is_negated || intent.has_any_mark(&[Mark::Integer]) => {
            (r"^[^:]*\d:\d\d[^:]*$".to_owned(), true)
        }
        (Topic::Time, _) => (r"\d:\d\d".to_owned(), intent.sign > 0.0 && !text.contains(':')),
        (Topic::Seconds, _) => (r"\d:\d\d:\d\d".to_owned(), intent.sign > 0.0),
        (Topic::Currency | Topic::Percent, _) => {
            let named_sign =
                intent.tokens.iter().flat_map(|token| token.key.chars()).find(|c| CURRENCY_SIGNS.contains(*c));
            let (signs, pattern) = match named_sign {
                _ if intent.topic == Topic::Percent => ("%".to_owned(), r"\d\s?%".to_owned()),
                Some(sign) => (sign.to_string(), format!(r"{}\s?-?\d", build_character_pattern(sign))),
                None => (CURRENCY_SIGNS.to_owned(), format!("[{CURRENCY_SIGNS}元]")),
            };
            let is_present = text.contains(|c| signs.contains(c));
            if is_removal(is_present) {
                (format!(r"^[^{signs}]*\d[^{signs}]*$"), is_present)
            } else {
                (pattern, is_addition && !is_present)
            }
        }
        _ if intent.has_any_mark(&[Mark::Middle]) => (r"\d\s?\*{2,}\s?\d".to_owned(), !text.contains('*')),
        _ => (r"\d\s?\*{2,}|\*{2,}\s?\d".to_owned(), !text.contains('*')),
    };
    demote_unless(is_certain, require_pattern(&pattern, context))
}

/// Returns the span of each date template or formatted example in `note`, with its regular expression. The expression is
/// `None` if the example only quotes the format of `current_text`.
pub fn scan_formats(note: &[char], current_text: &str) -> Vec<(Range<usize>, Option<String>)> {
    let chars: Vec<char> = note.iter().map(|c| if *c == '，' { *c } else { to_half_width(*c) }).collect();
    let (mut formats, mut index) = (Vec::new(), 0);
    let current_chars: Vec<char> = current_text.chars().collect();
    let current_pattern =
        (0..current_chars.len()).find_map(|start| scan_example(&current_chars[start..])).map(|(_, pattern)| pattern);
    while index < chars.len() {
        let starts_word =
            index == 0 || !(chars[index - 1].is_ascii_alphanumeric() || matches!(chars[index - 1], '#' | '.'));
        let rest = &chars[index..];
        let Some((length, pattern)) = scan_template(rest).or_else(|| scan_example(rest)).filter(|_| starts_word) else {
            index += 1;
            continue;
        };
        let example: String = rest[..length].iter().collect();
        let is_current = current_text.contains(&example) || current_pattern.as_ref() == Some(&pattern);
        // Another value in the current format is a replacement text, which `literal` parses.
        if !is_current || current_text.contains(&example) {
            let is_quoted = index > 0 && "\"'“‘「`".contains(chars[index - 1]) && index + length < chars.len();
            let span = index - usize::from(is_quoted)..index + length + usize::from(is_quoted);
            formats.push((span, (!is_current).then(|| format!(r"^\D*{pattern}\D*$"))));
        }
        index += length + 1;
    }
    if formats.iter().all(|(_, pattern)| pattern.is_none()) { Vec::new() } else { formats }
}

/// The pattern of the first `length` characters of a date.
#[derive(Default)]
struct DatePattern {
    pattern: String,
    length: usize,
    field_count: usize,
    /// The pattern of the separators that count only once a field follows them.
    separators: String,
}

impl DatePattern {
    /// A unit such as 日 counts at once. `end` is the index after `separator`.
    fn add_separator(&mut self, separator: char, end: usize) {
        self.separators.push_str(&build_character_pattern(separator));
        if !separator.is_ascii() {
            self.commit_separators(end);
        }
    }

    fn add_field(&mut self, field: &str, end: usize) {
        self.commit_separators(end);
        self.pattern.push_str(field);
        self.field_count += 1;
    }

    fn commit_separators(&mut self, end: usize) {
        self.pattern.push_str(&std::mem::take(&mut self.separators));
        self.length = end;
    }
}

/// Scans a template such as `YYYY-MM-DD HH:mm`. Returns its length and pattern.
fn scan_template(chars: &[char]) -> Option<(usize, String)> {
    if let ['年', separator @ ('-' | '/' | '.'), '月', _, '日', ..] = chars {
        return Some((5, [r"\d{4}", MONTH_PATTERN, DAY_PATTERN].join(&build_character_pattern(*separator))));
    }
    let (mut index, mut date, mut is_time) = (0, DatePattern::default(), false);
    while let Some(c) = chars.get(index) {
        let run_length = chars[index..].iter().take_while(|other| other.eq_ignore_ascii_case(c)).count();
        is_time |= c.eq_ignore_ascii_case(&'h');
        let field = match (c.to_ascii_lowercase(), run_length) {
            ('y', 4) => r"\d{4}",
            ('m', 3) => "[A-Z][a-z]{2}",
            ('m', 2) if !is_time => MONTH_PATTERN,
            ('d', 2) => DAY_PATTERN,
            ('y' | 'h' | 'm' | 's', 2) => r"\d\d",
            ('m' | 'd' | 'h', 1) => r"\d\d?",
            ('-' | '/' | '.' | ':' | ' ' | ',' | '年' | '月' | '日', 1) if date.field_count > 0 => {
                index += 1;
                date.add_separator(*c, index);
                continue;
            }
            _ => break,
        };
        index += run_length;
        if chars
            .get(index)
            .is_some_and(|next| next.is_ascii_alphabetic() && (run_length == 1 || !"MDmd".contains(*next)))
        {
            break;
        }
        date.add_field(field, index);
    }
    (date.field_count > 1 && date.length > 4).then_some((date.length, date.pattern))
}

/// Scans a formatted date or number, such as `2024-03-05`, `Mar 5, 2024` or `$1,234.50`. Returns its length and pattern.
fn scan_example(chars: &[char]) -> Option<(usize, String)> {
    scan_date_example(chars).or_else(|| scan_number_example(chars))
}

fn scan_date_example(chars: &[char]) -> Option<(usize, String)> {
    let (mut index, mut date, mut has_year) = (0, DatePattern::default(), false);
    while let Some(c) = chars.get(index) {
        let digit_count = chars[index..].iter().take_while(|c| c.is_ascii_digit()).count();
        let word: String = chars[index..].iter().take_while(|c| c.is_ascii_alphabetic()).collect();
        let is_padded = *c == '0' || date.separators.contains(['-', ':']);
        let (field_length, field) = match digit_count {
            4 => (4, r"\d{4}"),
            2 if is_padded => (2, r"\d\d"),
            1 | 2 => (digit_count, r"\d\d?"),
            0 if word.len() > 2 && c.is_ascii_uppercase() && MONTHS.contains(&word[..3].to_lowercase().as_str()) => {
                (word.len(), if word.len() == 3 { "[A-Z][a-z]{2}" } else { "[A-Z][a-z]+" })
            }
            0 if date.field_count > 0 && date.separators.len() < 2 && "-/.:, 年月日".contains(*c) => {
                index += 1;
                date.add_separator(*c, index);
                continue;
            }
            _ => break,
        };
        has_year |= digit_count == 4;
        index += field_length;
        date.add_field(field, index);
    }
    (date.field_count > 2 && has_year).then_some((date.length, date.pattern))
}

fn scan_number_example(chars: &[char]) -> Option<(usize, String)> {
    let count_digits =
        |start: usize| chars.get(start..).unwrap_or_default().iter().take_while(|c| c.is_ascii_digit()).count();
    let sign = chars.first().copied().filter(|c| CURRENCY_SIGNS.contains(*c));
    let mut index = usize::from(sign.is_some());
    let leading_digit_count = Some(count_digits(index)).filter(|count| *count > 0)?;
    index += leading_digit_count;
    let mut is_grouped = false;
    while leading_digit_count <= 3 && chars.get(index) == Some(&',') && count_digits(index + 1) == 3 {
        (is_grouped, index) = (true, index + 4);
    }
    let decimal_count = if chars.get(index) == Some(&'.') { count_digits(index + 1) } else { 0 };
    index += decimal_count + decimal_count.min(1);
    let is_percentage = decimal_count > 0 && chars.get(index) == Some(&'%');
    let sign_pattern = sign.map_or(String::new(), |sign| build_character_pattern(sign) + r"\s?");
    let integer_pattern = if is_grouped { GROUPED_INTEGER } else { r"[\d,]+" };
    let fraction_pattern =
        if decimal_count > 0 { format!(r"\.\d{{{decimal_count}}}") } else { r"(\.\d+)?".repeat(is_grouped.into()) };
    let pattern = format!("{sign_pattern}{integer_pattern}{fraction_pattern}{}", "%".repeat(is_percentage.into()));
    (is_grouped || is_percentage || sign.is_some()).then_some((index + usize::from(is_percentage), pattern))
}

fn build_character_pattern(c: char) -> String {
    match c {
        '¥' | '￥' => "[¥￥]".to_owned(),
        '$' | '.' | '/' => format!(r"\{c}"),
        _ => c.to_string(),
    }
}

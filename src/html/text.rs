//! Decodes source text: character references, line endings and NUL.

use std::borrow::Cow;
use std::cmp::Ordering;

/// The standard's named references, sorted. Each line contains a name and its code points.
const NAMED_REFERENCES: &str = include_str!("references.txt");
const MAX_NAME_LENGTH: usize = 32;
/// The maximum length of the legacy names that need no semicolon.
const MAX_LEGACY_NAME_LENGTH: usize = 6;
/// The characters for the numeric references 0x80 to 0x9F.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decoding {
    /// Ordinary text. NUL is dropped.
    Data,
    /// In a title, a text area, SVG or MathML. NUL is replaced.
    Escapable,
    /// Character references are not decoded.
    Raw,
    /// In an attribute value, where `&copy=1` is not decoded.
    Attribute,
}

pub fn decode_text(source: &str, decoding: Decoding) -> Cow<'_, str> {
    if source.bytes().any(|byte| matches!(byte, b'&' | b'\r' | 0)) {
        decode_characters(source, decoding).map(|(_, character)| character).collect()
    } else {
        Cow::Borrowed(source)
    }
}

/// Yields each decoded character with its start offset in `source`.
pub fn decode_characters(source: &str, decoding: Decoding) -> impl Iterator<Item = (usize, char)> {
    let (mut offset, mut pending) = (0, None);
    std::iter::from_fn(move || {
        if pending.is_some() {
            return pending.take();
        }
        if decoding == Decoding::Data {
            offset += source[offset..].bytes().take_while(|byte| *byte == 0).count();
        }
        let (start, rest) = (offset, &source[offset..]);
        let (length, first, second_character) = match rest.chars().next()? {
            '&' => parse_reference(rest, decoding).unwrap_or((1, '&', None)),
            '\r' => (if rest.starts_with("\r\n") { 2 } else { 1 }, '\n', None),
            '\0' => (1, char::REPLACEMENT_CHARACTER, None),
            literal => (literal.len_utf8(), literal, None),
        };
        (offset, pending) = (offset + length, second_character.map(|character| (start, character)));
        Some((start, first))
    })
}

/// Returns the byte length of the leading whitespace of `source`.
pub fn measure_leading_whitespace(source: &str, decoding: Decoding) -> usize {
    let literal_length = source.len() - source.trim_ascii_start().len();
    if !source[literal_length..].starts_with(['&', '\0']) {
        return literal_length;
    }
    decode_characters(source, decoding)
        .find(|(_, character)| !character.is_ascii_whitespace())
        .map_or(source.len(), |(offset, _)| offset)
}

/// Parses the character reference at the start of `source`, which begins with `&`. Returns its length and characters.
pub fn parse_reference(source: &str, decoding: Decoding) -> Option<(usize, char, Option<char>)> {
    if decoding == Decoding::Raw {
        return None;
    }
    let bytes = source.as_bytes();
    if bytes.get(1) == Some(&b'#') {
        return parse_numeric_reference(bytes).map(|(length, character)| (length, character, None));
    }
    let end = 1 + bytes[1..].iter().take(MAX_NAME_LENGTH).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let terminated_end = (bytes.get(end) == Some(&b';')).then_some(end + 1);
    let legacy_ends = (3..=end.min(1 + MAX_LEGACY_NAME_LENGTH)).rev();
    let (length, code_points) = terminated_end
        .into_iter()
        .chain(legacy_ends)
        .find_map(|end| Some((end, find_named_reference(&source[1..end])?)))?;
    let is_continued = bytes.get(length).is_some_and(|next| *next == b'=' || next.is_ascii_alphanumeric());
    if decoding == Decoding::Attribute && Some(length) != terminated_end && is_continued {
        return None;
    }
    let mut code_points =
        code_points.split(' ').filter_map(|code_point| char::from_u32(u32::from_str_radix(code_point, 16).ok()?));
    Some((length, code_points.next()?, code_points.next()))
}

fn parse_numeric_reference(bytes: &[u8]) -> Option<(usize, char)> {
    let (start, radix) = if matches!(bytes.get(2)?, b'x' | b'X') { (3, 16) } else { (2, 10) };
    let digits = bytes[start..].iter().map_while(|byte| char::from(*byte).to_digit(radix));
    let (end, number) =
        digits.fold((start, 0u32), |(end, number), digit| (end + 1, (number * radix + digit).min(0x11_0000)));
    let character = match number {
        0 => None,
        0x80..=0x9f => WINDOWS_1252.chars().nth(number as usize - 0x80),
        _ => char::from_u32(number),
    };
    (end > start)
        .then(|| (end + usize::from(bytes.get(end) == Some(&b';')), character.unwrap_or(char::REPLACEMENT_CHARACTER)))
}

/// Binary-searches the embedded text directly, so the table needs no initialization.
fn find_named_reference(name: &str) -> Option<&'static str> {
    let mut lines = NAMED_REFERENCES;
    while !lines.is_empty() {
        let start =
            lines.as_bytes()[..lines.len() / 2].iter().rposition(|byte| *byte == b'\n').map_or(0, |offset| offset + 1);
        let end = start + lines[start..].bytes().position(|byte| byte == b'\n')?;
        let separator = start + lines[start..].bytes().position(|byte| byte == b' ')?;
        match name.cmp(&lines[start..separator]) {
            Ordering::Equal => return Some(lines[separator + 1..end].trim_ascii_end()),
            Ordering::Less => lines = &lines[..start],
            Ordering::Greater => lines = &lines[end + 1..],
        }
    }
    None
}

/// Normalizes a tag or attribute name: converts it to lowercase and replaces NUL.
pub(super) fn normalize_name(raw_name: &str) -> Cow<'_, str> {
    if raw_name.bytes().any(|byte| byte == 0 || byte.is_ascii_uppercase()) {
        raw_name.to_ascii_lowercase().replace('\0', "\u{fffd}").into()
    } else {
        raw_name.into()
    }
}

/// Byte offsets into the source.
pub type Span = std::ops::Range<usize>;

pub const BOM: &str = "\u{feff}";

/// Returns the first offset of `needle` at or after `offset`, or `bytes.len()` if there is none. Tests eight bytes at a
/// time.
#[inline(always)]
pub fn find_byte(bytes: &[u8], mut offset: usize, needle: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(word) = bytes.get(offset..).and_then(|rest| rest.first_chunk()) {
        let xor_bits = u64::from_le_bytes(*word) ^ (ONES * u64::from(needle));
        let zero_byte_mask = xor_bits.wrapping_sub(ONES) & !xor_bits & (ONES << 7);
        if zero_byte_mask != 0 {
            return offset + zero_byte_mask.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    (offset..bytes.len()).find(|offset| bytes[*offset] == needle).unwrap_or(bytes.len())
}

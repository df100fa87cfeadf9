//! Parses single-quoted and double-quoted scalars.

use super::cursor::{Cursor, Mark};
use super::scope::ParseScope;
use super::{confusables, plain};
use crate::yaml::YamlError;
use crate::yaml::syntax::is_line_break;

/// Reads from the opening quote to just past the closing one.
pub fn parse_quoted_scalar(cursor: &mut Cursor, scope: ParseScope) -> Result<String, YamlError> {
    let opening_quote = cursor.mark_position();
    let is_double = cursor.peek_byte() == Some(b'"');
    let quote = if is_double { b'"' } else { b'\'' };
    cursor.advance_by(1);
    let mut text = String::new();
    loop {
        let rest = cursor.rest();
        let is_special = |byte| byte == quote || is_line_break(byte) || (is_double && byte == b'\\');
        let segment = &rest[..rest.bytes().position(is_special).unwrap_or(rest.len())];
        cursor.advance_by(segment.len());
        if cursor.is_at_line_end() {
            text.push_str(segment.trim_end_matches([' ', '\t']));
            plain::fold_line_breaks(&mut text, skip_to_continuation(cursor, scope, opening_quote)?);
            continue;
        }
        text.push_str(segment);
        match (cursor.peek_byte(), cursor.peek_byte_at(1)) {
            (Some(b'\\'), None | Some(b'\n' | b'\r')) => {
                cursor.advance_by(1);
                text.extend((1..skip_to_continuation(cursor, scope, opening_quote)?).map(|_| '\n'));
            }
            (Some(b'\\'), _) => text.push(parse_escape(cursor)?),
            (Some(b'\''), Some(b'\'')) => {
                cursor.advance_by(2);
                text.push('\'');
            }
            _ => {
                cursor.advance_by(1);
                return Ok(text);
            }
        }
    }
}

/// Advances to the scalar's next content, and returns the number of line breaks skipped.
fn skip_to_continuation(cursor: &mut Cursor, scope: ParseScope, opening_quote: Mark) -> Result<usize, YamlError> {
    let line_break_count = cursor.skip_whitespace();
    if cursor.is_at_document_end() {
        return Err(opening_quote.make_error("this quote is never closed"));
    }
    if cursor.measure_indent() < scope.min_indent {
        return Err(confusables::find_indentation_error(cursor).unwrap_or_else(|| {
            opening_quote
                .make_error(format!("this quote is not closed, or line {} needs more indentation", cursor.line()))
        }));
    }
    Ok(line_break_count)
}

fn parse_escape(cursor: &mut Cursor) -> Result<char, YamlError> {
    let (character, length) = decode_escape(cursor.rest())
        .ok_or_else(|| cursor.make_error(r"invalid escape; for a backslash write `\\`, or use single quotes"))?;
    cursor.advance_by(length);
    Ok(character)
}

/// Returns the character for the escape sequence at the start of `text`, and the sequence's length.
fn decode_escape(text: &str) -> Option<(char, usize)> {
    let character = match *text.as_bytes().get(1)? {
        b'0' => '\0',
        b'a' => '\x07',
        b'b' => '\x08',
        b't' | b'\t' => '\t',
        b'n' => '\n',
        b'v' => '\x0b',
        b'f' => '\x0c',
        b'r' => '\r',
        b'e' => '\x1b',
        b'N' => '\u{85}',
        b'_' => '\u{a0}',
        b'L' => '\u{2028}',
        b'P' => '\u{2029}',
        byte @ (b' ' | b'"' | b'/' | b'\\') => char::from(byte),
        b'x' => return decode_code_point(text, 4),
        b'u' => return decode_code_point(text, 6).or_else(|| decode_surrogate_pair(text)),
        b'U' => return decode_code_point(text, 10),
        _ => return None,
    };
    Some((character, 2))
}

fn decode_code_point(text: &str, length: usize) -> Option<(char, usize)> {
    Some((char::from_u32(parse_hex(text.get(2..length)?)?)?, length))
}

/// JSON writes a character beyond U+FFFF as two `\u` escapes.
fn decode_surrogate_pair(text: &str) -> Option<(char, usize)> {
    let parse_code_unit = |escape: &str| u16::try_from(parse_hex(escape.strip_prefix("\\u")?)?).ok();
    let units = [parse_code_unit(text.get(..6)?)?, parse_code_unit(text.get(6..12)?)?];
    Some((char::decode_utf16(units).next()?.ok()?, 12))
}

fn parse_hex(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0, |sum, digit| Some(sum * 16 + digit.to_digit(16)?))
}

//! Parses plain (unquoted) scalars.

use super::cursor::Cursor;
use super::scope::ParseScope;
use crate::yaml::node::NodeStyle;
use crate::yaml::syntax::{is_line_break, is_space};
use crate::yaml::{YamlError, YamlNode, YamlValue, schema};

/// Parses a plain scalar and resolves its type.
pub fn parse_plain_node(cursor: &mut Cursor, scope: ParseScope, is_in_flow: bool) -> Result<YamlNode, YamlError> {
    let start = cursor.mark_position();
    let text = read_plain_text(cursor, scope, is_in_flow)?;
    let (value, raw_text) = match schema::resolve_scalar(&text) {
        None => (YamlValue::Text(text), None),
        Some(YamlValue::Null) => (YamlValue::Null, None),
        Some(value) => (value, Some(text.into())),
    };
    Ok(YamlNode {
        raw_text,
        suspect_comment: cursor.peek_suspect_comment(),
        ..start.make_node(value, NodeStyle::Plain, cursor.offset())
    })
}

/// Reads a scalar with the lines that continue it, and stops after its last character.
pub fn read_plain_text(cursor: &mut Cursor, scope: ParseScope, is_in_flow: bool) -> Result<String, YamlError> {
    let mut text = read_first_line(cursor, is_in_flow)?.to_owned();
    loop {
        let mut lookahead = cursor.clone();
        let line_break_count = lookahead.skip_whitespace();
        if line_break_count == 0
            || lookahead.measure_indent() < scope.min_indent
            || lookahead.is_at_document_end()
            || lookahead.is_at_comment()
        {
            return Ok(text);
        }
        let line = read_scalar_line(&mut lookahead, is_in_flow);
        if line.is_empty() {
            return Ok(text);
        }
        fold_line_breaks(&mut text, line_break_count);
        text.push_str(line);
        *cursor = lookahead;
    }
}

/// Reads the part of a scalar that is on this line. Unsupported syntax is reported here, since all of it starts where a
/// scalar could.
pub fn read_first_line<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> Result<&'a str, YamlError> {
    let is_indicator = is_scalar_boundary(cursor.peek_byte_at(1), is_in_flow);
    let message = match cursor.peek_byte() {
        Some(b'&') => "anchors (`&`) are not supported".into(),
        Some(b'*') => "aliases (`*`) are not supported".into(),
        Some(b'!') => "tags (`!`) are not supported".into(),
        Some(b'?') if is_indicator => "explicit keys (`?`) are not supported".into(),
        Some(b':') if is_indicator => "empty keys are not supported".into(),
        Some(b'-') if is_indicator => "a list item (`- `) cannot start here".into(),
        Some(byte @ (b',' | b']' | b'}' | b'#' | b'|' | b'>' | b'%' | b'@' | b'`')) => {
            format!("unexpected `{}`", char::from(byte))
        }
        _ => return Ok(read_scalar_line(cursor, is_in_flow)),
    };
    Err(cursor.make_error(message + "; if this is text, put it in quotes"))
}

/// YAML's line folding: one break reads as a space, and each further one as a newline.
pub fn fold_line_breaks(text: &mut String, line_break_count: usize) {
    match line_break_count {
        1 => text.push(' '),
        _ => text.extend((1..line_break_count).map(|_| '\n')),
    }
}

fn read_scalar_line<'a>(cursor: &mut Cursor<'a>, is_in_flow: bool) -> &'a str {
    let rest = cursor.rest();
    let mut end = 0;
    for (index, byte) in rest.bytes().enumerate() {
        match byte {
            b' ' | b'\t' => {}
            b'\n' | b'\r' => break,
            b'#' if index > end => break,
            b':' if is_scalar_boundary(cursor.peek_byte_at(index + 1), is_in_flow) => break,
            _ if is_in_flow && is_flow_indicator(byte) => break,
            _ => end = index + 1,
        }
    }
    cursor.advance_by(end);
    &rest[..end]
}

fn is_scalar_boundary(next: Option<u8>, is_in_flow: bool) -> bool {
    next.is_none_or(|byte| is_space(byte) || is_line_break(byte) || (is_in_flow && is_flow_indicator(byte)))
}

fn is_flow_indicator(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}

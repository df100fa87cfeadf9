//! A recursive descent parser. This file parses the directives and document markers around the root value.

mod block;
mod block_scalar;
pub(super) mod confusables;
mod cursor;
mod flow;
mod key;
mod plain;
mod quoted;
mod scope;

use super::syntax::{BOM, is_line_break, is_space};
use super::{YamlError, YamlNode};
use block::ValueIntroducer;
use cursor::Cursor;
use scope::ParseScope;

/// Parses one document. Empty or comment-only `text` returns a null node.
pub fn parse_yaml(text: &str) -> Result<YamlNode, YamlError> {
    parse_document(text.strip_prefix(BOM).unwrap_or(text))
}

/// Parses the single document in `text`, which has no BOM.
pub fn parse_document(text: &str) -> Result<YamlNode, YamlError> {
    reject_control_characters(text)?;
    let mut cursor = Cursor::new(text);
    cursor.skip_to_content();
    parse_directive(&mut cursor)?;

    let has_marker = cursor.is_at_marker("---");
    if has_marker {
        cursor.advance_by(3);
    }
    let introducer = if has_marker { ValueIntroducer::Marker } else { ValueIntroducer::Nothing };
    let root = block::parse_value(&mut cursor, ParseScope { min_indent: 0, depth: 0 }, introducer)?;

    let mut has_ended = false;
    while cursor.is_at_marker("...") {
        has_ended = true;
        cursor.advance_by(3);
        cursor.finish_line()?;
    }
    if cursor.peek_byte().is_none() {
        Ok(root)
    } else if has_ended || cursor.is_at_marker("---") {
        Err(cursor.make_error("several documents in one file are not supported"))
    } else {
        Err(block::make_indentation_error(&mut cursor))
    }
}

fn parse_directive(cursor: &mut Cursor) -> Result<(), YamlError> {
    if cursor.peek_byte() != Some(b'%') {
        return Ok(());
    }
    let line = cursor.rest_of_line();
    let mut words = line.split_ascii_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some("%YAML"), Some("1.1" | "1.2"), rest) if rest.is_none_or(|word| word.starts_with('#')) => {}
        (Some("%TAG"), ..) => return Err(cursor.make_error("tags (`%TAG`) are not supported")),
        _ => return Err(cursor.make_error("the only supported directives are `%YAML 1.1` and `%YAML 1.2`")),
    }
    cursor.advance_by(line.len());
    cursor.skip_to_content();
    if cursor.is_at_marker("---") { Ok(()) } else { Err(cursor.make_error("expected `---` after `%YAML`")) }
}

fn reject_control_characters(text: &str) -> Result<(), YamlError> {
    let Some(offset) = text.bytes().position(|byte| byte < b' ' && !is_space(byte) && !is_line_break(byte)) else {
        return Ok(());
    };
    let mut cursor = Cursor::new(&text[..offset]);
    while cursor.peek_byte().is_some() {
        cursor.advance_by(cursor.rest_of_line().len());
        cursor.skip_line_break();
    }
    let code = text.as_bytes()[offset];
    Err(cursor.make_error(format!("control character U+{code:04X}; write it as \\x{code:02X} between double quotes")))
}

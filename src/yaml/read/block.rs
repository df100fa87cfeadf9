//! Parses block lists and maps.
//!
//! Each function that reads a value leaves the cursor on the first content of a later line, or at the end.

use super::cursor::Cursor;
use super::scope::ParseScope;
use super::{block_scalar, confusables, flow, key, plain, quoted};
use crate::yaml::node::NodeStyle;
use crate::yaml::{YamlError, YamlNode, YamlValue};

/// The token that introduces a value, which determines whether a list or map may start on the same line.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueIntroducer {
    Nothing,
    Marker,
    Dash,
    Colon,
}

/// Parses the value after the cursor, on this line or a later one.
pub fn parse_value(cursor: &mut Cursor, scope: ParseScope, introducer: ValueIntroducer) -> Result<YamlNode, YamlError> {
    let mut indicator_end = cursor.clone();
    cursor.skip_to_content();
    let starts_line = introducer == ValueIntroducer::Nothing || cursor.line() > indicator_end.line();
    // A list may have the same indentation as its key.
    let indent_allowance = usize::from(introducer == ValueIntroducer::Colon && cursor.is_at_indicator(b'-'));

    let mut node = if cursor.is_at_document_end()
        || (starts_line && cursor.measure_indent() + indent_allowance < scope.min_indent)
    {
        indicator_end.make_empty_node(NodeStyle::Empty)
    } else {
        parse_content(cursor, scope, starts_line || introducer == ValueIntroducer::Dash)?
    };
    node.span.indicator_end = indicator_end.offset();
    Ok(node)
}

/// Returns the error for a line whose indentation matches no open list or map.
pub fn make_indentation_error(cursor: &mut Cursor) -> YamlError {
    confusables::find_indentation_error(cursor)
        .unwrap_or_else(|| cursor.make_error("this line does not line up with the keys or list items above it"))
}

fn parse_content(cursor: &mut Cursor, scope: ParseScope, allows_collection: bool) -> Result<YamlNode, YamlError> {
    if allows_collection {
        if cursor.is_at_indicator(b'-') {
            return parse_list(cursor, scope);
        }
        confusables::reject_confusable_key(cursor)?;
    }
    let start = cursor.clone();
    let node = match cursor.peek_byte() {
        Some(b'|' | b'>') => return block_scalar::parse_block_scalar(cursor, scope),
        _ => flow::parse_value(cursor, scope, false)?,
    };
    cursor.skip_spaces();
    if !cursor.is_at_indicator(b':') {
        cursor.finish_line()?;
        Ok(node)
    } else if cursor.line() > start.line() && node.style != NodeStyle::Flow {
        Err(make_key_in_scalar_error(cursor, start, allows_collection))
    } else if allows_collection {
        *cursor = start;
        parse_map(cursor, scope)
    } else {
        Err(cursor
            .make_error("a value that contains `: ` or ends in `:` needs quotes, and a nested key needs its own line"))
    }
}

/// Returns the error for a `: ` inside a multi-line scalar. Either the scalar's first line or the current line is
/// mistyped.
fn make_key_in_scalar_error<'a>(cursor: &mut Cursor<'a>, mut start: Cursor<'a>, allows_collection: bool) -> YamlError {
    confusables::find_indentation_error(cursor).unwrap_or_else(|| {
        if allows_collection
            && start.measure_indent() <= cursor.measure_indent()
            && !matches!(start.peek_byte(), Some(b'"' | b'\''))
        {
            return confusables::make_missing_colon_error(&mut start);
        }
        let line = start.line();
        cursor
            .make_error(format!("this key is inside the text that starts on line {line}; check indentation and quotes"))
    })
}

fn parse_list(cursor: &mut Cursor, scope: ParseScope) -> Result<YamlNode, YamlError> {
    let start = cursor.mark_position();
    let indent = measure_collection_indent(cursor)?;
    let inner_scope = scope.enter_collection(cursor, indent + 1)?;
    let mut items = Vec::new();
    loop {
        let entry_start = cursor.offset();
        cursor.advance_by(1);
        let mut item = parse_value(cursor, inner_scope, ValueIntroducer::Dash)?;
        item.span.entry_start = entry_start;
        let end = item.span.end;
        items.push(item);
        if !continues_collection(cursor, indent)? || !cursor.is_at_indicator(b'-') {
            return Ok(start.make_node(YamlValue::List(items), NodeStyle::Block, end));
        }
    }
}

fn parse_map(cursor: &mut Cursor, scope: ParseScope) -> Result<YamlNode, YamlError> {
    let start = cursor.mark_position();
    let indent = measure_collection_indent(cursor)?;
    let inner_scope = scope.enter_collection(cursor, indent + 1)?;
    let mut entries = Vec::new();
    loop {
        let entry_start = cursor.mark_position();
        let name = parse_key_and_colon(cursor, inner_scope)?;
        let node = parse_value(cursor, inner_scope, ValueIntroducer::Colon)?;
        let end = node.span.end;
        entries.push(key::build_entry(entry_start, name, node)?);
        if !continues_collection(cursor, indent)? {
            return Ok(start.make_node(key::build_map(entries)?, NodeStyle::Block, end));
        }
    }
}

fn parse_key_and_colon(cursor: &mut Cursor, scope: ParseScope) -> Result<String, YamlError> {
    if cursor.is_at_indicator(b'-') {
        return Err(cursor.make_error("expected a key, but this is a list item; check its indentation"));
    }
    confusables::reject_confusable_key(cursor)?;
    let mut start = cursor.clone();
    let name = match cursor.peek_byte() {
        Some(b'[' | b'{') => return Err(cursor.make_error(key::NON_STRING_KEY_MESSAGE)),
        Some(b'"' | b'\'') => quoted::parse_quoted_scalar(cursor, scope)?,
        _ => plain::read_first_line(cursor, false)?.to_owned(),
    };
    cursor.skip_spaces();
    if cursor.line() > start.line() || !cursor.is_at_indicator(b':') {
        return Err(confusables::make_missing_colon_error(&mut start));
    }
    cursor.advance_by(1);
    Ok(name)
}

/// The indentation of a list or map that starts at the cursor. The dashes of `- - a` count towards it.
fn measure_collection_indent(cursor: &Cursor) -> Result<usize, YamlError> {
    let line_prefix = cursor.line_prefix();
    match line_prefix.find('\t') {
        Some(tab) => Err(YamlError::new(cursor.line(), tab + 1, confusables::TAB_INDENT_MESSAGE.into())),
        None => Ok(line_prefix.len()),
    }
}

/// Whether the cursor's line belongs to the list or map at `indent`.
fn continues_collection(cursor: &mut Cursor, indent: usize) -> Result<bool, YamlError> {
    if cursor.is_at_document_end() {
        return Ok(false);
    }
    let actual_indent = measure_collection_indent(cursor)?;
    if actual_indent > indent { Err(make_indentation_error(cursor)) } else { Ok(actual_indent == indent) }
}

//! Parses flow lists and maps, which include JSON.

use super::cursor::{Cursor, Mark};
use super::scope::ParseScope;
use super::{confusables, key, plain, quoted};
use crate::yaml::node::NodeStyle;
use crate::yaml::{MapEntry, YamlError, YamlNode, YamlValue};

/// Reads any value that does not depend on indentation, and stops right after it.
pub fn parse_value(cursor: &mut Cursor, scope: ParseScope, is_in_flow: bool) -> Result<YamlNode, YamlError> {
    let start = cursor.mark_position();
    let (value, style) = match cursor.peek_byte() {
        Some(b'[') => (
            YamlValue::List(
                FlowParser::open_collection(cursor, scope, b']')?.parse_members(cursor, FlowParser::parse_item)?,
            ),
            NodeStyle::Flow,
        ),
        Some(b'{') => (
            key::build_map(
                FlowParser::open_collection(cursor, scope, b'}')?.parse_members(cursor, FlowParser::parse_entry)?,
            )?,
            NodeStyle::Flow,
        ),
        Some(b'"' | b'\'') => (YamlValue::Text(quoted::parse_quoted_scalar(cursor, scope)?), NodeStyle::Quoted),
        _ => return plain::parse_plain_node(cursor, scope, is_in_flow),
    };
    Ok(start.make_node(value, style, cursor.offset()))
}

/// An open `[` or `{`.
struct FlowParser {
    opening_mark: Mark,
    closing_bracket: u8,
    scope: ParseScope,
    /// Whether a comment such as `#id` was skipped. It is the likely cause of a missing closing bracket.
    has_suspect_comment: bool,
}

impl FlowParser {
    fn open_collection(cursor: &mut Cursor, scope: ParseScope, closing_bracket: u8) -> Result<Self, YamlError> {
        let parser = FlowParser {
            opening_mark: cursor.mark_position(),
            closing_bracket,
            scope: scope.enter_collection(cursor, scope.min_indent)?,
            has_suspect_comment: false,
        };
        cursor.advance_by(1);
        Ok(parser)
    }

    fn parse_members<T>(
        mut self,
        cursor: &mut Cursor,
        parse_member: fn(&mut Self, &mut Cursor) -> Result<T, YamlError>,
    ) -> Result<Vec<T>, YamlError> {
        let mut members = Vec::new();
        self.skip_to_content(cursor)?;
        while cursor.peek_byte() != Some(self.closing_bracket) {
            members.push(parse_member(&mut self, cursor)?);
            self.skip_to_content(cursor)?;
            if cursor.peek_byte() == Some(b',') {
                cursor.advance_by(1);
                self.skip_to_content(cursor)?;
            } else if cursor.peek_byte() != Some(self.closing_bracket) {
                return Err(cursor.make_error(format!(
                    "expected `,` or `{}`{}",
                    char::from(self.closing_bracket),
                    self.get_comment_hint()
                )));
            }
        }
        cursor.advance_by(1);
        Ok(members)
    }

    fn parse_item(&mut self, cursor: &mut Cursor) -> Result<YamlNode, YamlError> {
        let mut start = cursor.clone();
        let node = parse_value(cursor, self.scope, true)?;
        cursor.skip_spaces();
        if cursor.peek_byte() != Some(b':') || cursor.line() > start.line() {
            return Ok(node);
        }
        let outer_scope = self.scope;
        self.scope = outer_scope.enter_collection(&mut start, outer_scope.min_indent)?;
        let entry_start = start.mark_position();
        *cursor = start;
        let entry = self.parse_entry(cursor)?;
        self.scope = outer_scope;
        let end = entry.node.span.end;
        Ok(entry_start.make_node(YamlValue::Map(vec![entry]), NodeStyle::FlowPair, end))
    }

    fn parse_entry(&mut self, cursor: &mut Cursor) -> Result<MapEntry, YamlError> {
        let entry_start = cursor.mark_position();
        confusables::reject_confusable_key(cursor)?;
        let name = match cursor.peek_byte() {
            Some(b'[' | b'{') => return Err(cursor.make_error(key::NON_STRING_KEY_MESSAGE)),
            Some(b'"' | b'\'') => quoted::parse_quoted_scalar(cursor, self.scope)?,
            _ => plain::read_plain_text(cursor, self.scope, true)?,
        };
        let mut after_key = cursor.clone();
        self.skip_to_content(cursor)?;
        if cursor.peek_byte() != Some(b':') {
            return key::build_entry(entry_start, name, after_key.make_empty_node(NodeStyle::BareKey));
        }
        cursor.advance_by(1);
        let mut indicator_end = cursor.clone();
        self.skip_to_content(cursor)?;
        let mut node = match cursor.peek_byte() {
            Some(b',' | b']' | b'}') => indicator_end.make_empty_node(NodeStyle::Empty),
            _ => parse_value(cursor, self.scope, true)?,
        };
        node.span.indicator_end = indicator_end.offset();
        key::build_entry(entry_start, name, node)
    }

    /// A closing bracket may have any indentation. YAML requires it to be indented, but users write it as in JSON.
    fn skip_to_content(&mut self, cursor: &mut Cursor) -> Result<(), YamlError> {
        self.has_suspect_comment |= cursor.peek_suspect_comment().is_some();
        let line = cursor.line();
        cursor.skip_to_content();
        let closing_bracket = char::from(self.closing_bracket);
        if cursor.is_at_document_end() {
            return Err(self
                .opening_mark
                .make_error(format!("this bracket has no closing `{closing_bracket}`{}", self.get_comment_hint())));
        }
        if cursor.line() > line
            && cursor.measure_indent() < self.scope.min_indent
            && !matches!(cursor.peek_byte(), Some(b']' | b'}'))
        {
            return Err(confusables::find_indentation_error(cursor).unwrap_or_else(|| {
                let (line, hint) = (cursor.line(), self.get_comment_hint());
                self.opening_mark.make_error(format!(
                    "expected the closing `{closing_bracket}`, or more indentation on line {line}{hint}"
                ))
            }));
        }
        Ok(())
    }

    fn get_comment_hint(&self) -> &'static str {
        if self.has_suspect_comment { "; ` #` starts a comment, so quote a value that contains it" } else { "" }
    }
}

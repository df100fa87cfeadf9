//! A position in the text, with methods to skip the whitespace and comments between values.

use crate::yaml::node::{NodeSpan, NodeStyle};
use crate::yaml::syntax::{is_line_break, is_space};
use crate::yaml::{YamlError, YamlNode, YamlValue};

/// Reads bytes, since all YAML syntax is ASCII. To look ahead, advance a clone.
#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line_start: usize,
    /// The last marked position on this line. Columns are counted from it, so that a long line takes linear time.
    last_mark: Mark,
}

/// A position that a node or an error can refer to.
#[derive(Clone, Copy)]
pub struct Mark {
    pub offset: usize,
    pub line: usize,
    pub column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Cursor { text, offset: 0, line_start: 0, last_mark: Mark { offset: 0, line: 1, column: 1 } }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn line(&self) -> usize {
        self.last_mark.line
    }

    pub fn mark_position(&mut self) -> Mark {
        let consumed = &self.text.as_bytes()[self.last_mark.offset..self.offset];
        self.last_mark.column += if consumed.is_ascii() {
            consumed.len()
        } else {
            self.text[self.last_mark.offset..self.offset].chars().count()
        };
        self.last_mark.offset = self.offset;
        self.last_mark
    }

    pub fn make_error(&mut self, message: impl Into<String>) -> YamlError {
        self.mark_position().make_error(message)
    }

    pub fn peek_byte(&self) -> Option<u8> {
        self.peek_byte_at(0)
    }

    pub fn peek_byte_at(&self, distance: usize) -> Option<u8> {
        self.text.as_bytes().get(self.offset + distance).copied()
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn rest_of_line(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(is_line_break).unwrap_or(rest.len())]
    }

    pub fn line_prefix(&self) -> &'a str {
        &self.text[self.line_start..self.offset]
    }

    /// Returns the number of leading spaces on this line. Tabs never count as indentation.
    pub fn measure_indent(&self) -> usize {
        self.text[self.line_start..].bytes().take_while(|&byte| byte == b' ').count()
    }

    pub fn is_blank_at(&self, distance: usize) -> bool {
        self.peek_byte_at(distance).is_none_or(|byte| is_space(byte) || is_line_break(byte))
    }

    /// `-`, `:` and `?` are indicators only when whitespace follows.
    pub fn is_at_indicator(&self, indicator: u8) -> bool {
        self.peek_byte() == Some(indicator) && self.is_blank_at(1)
    }

    pub fn is_at_marker(&self, marker: &str) -> bool {
        self.offset == self.line_start && self.rest().starts_with(marker) && self.is_blank_at(marker.len())
    }

    pub fn is_at_document_end(&self) -> bool {
        self.peek_byte().is_none() || self.is_at_marker("---") || self.is_at_marker("...")
    }

    pub fn is_at_line_end(&self) -> bool {
        self.peek_byte().is_none_or(is_line_break)
    }

    pub fn is_at_comment(&self) -> bool {
        self.peek_byte() == Some(b'#') && self.line_prefix().bytes().next_back().is_none_or(is_space)
    }

    /// Advances by `byte_count` bytes within the current line.
    pub fn advance_by(&mut self, byte_count: usize) {
        self.offset += byte_count;
    }

    pub fn skip_spaces(&mut self) {
        while self.peek_byte().is_some_and(is_space) {
            self.offset += 1;
        }
    }

    /// Skips one LF, CRLF or CR, and returns whether there was one.
    pub fn skip_line_break(&mut self) -> bool {
        self.offset += match self.peek_byte() {
            Some(b'\r') if self.peek_byte_at(1) == Some(b'\n') => 2,
            Some(b'\r' | b'\n') => 1,
            _ => return false,
        };
        self.line_start = self.offset;
        self.last_mark = Mark { offset: self.offset, line: self.line() + 1, column: 1 };
        true
    }

    /// Skips spaces and line breaks, and returns the number of line breaks.
    pub fn skip_whitespace(&mut self) -> usize {
        let line = self.line();
        self.skip_spaces();
        while self.skip_line_break() {
            self.skip_spaces();
        }
        self.line() - line
    }

    /// Skips spaces, line breaks and comments.
    pub fn skip_to_content(&mut self) {
        self.skip_whitespace();
        while self.is_at_comment() {
            self.advance_by(self.rest_of_line().len());
            self.skip_whitespace();
        }
    }

    /// Advances to the content of a later line. Fails if anything but a comment remains on this line.
    pub fn finish_line(&mut self) -> Result<(), YamlError> {
        self.skip_spaces();
        if !self.is_at_line_end() && !self.is_at_comment() {
            return Err(self.make_error("unexpected text after the value; if it belongs to it, quote the whole value"));
        }
        self.skip_to_content();
        Ok(())
    }

    /// Returns the next comment on this line if no space follows its `#`, as in `#id` or `#000`.
    pub fn peek_suspect_comment(&self) -> Option<Box<str>> {
        let mut lookahead = self.clone();
        lookahead.skip_spaces();
        (lookahead.is_at_comment() && !lookahead.is_blank_at(1)).then(|| lookahead.rest_of_line().into())
    }

    /// Returns the null node for a value omitted at this position.
    pub fn make_empty_node(&mut self, style: NodeStyle) -> YamlNode {
        YamlNode {
            suspect_comment: self.peek_suspect_comment(),
            ..self.mark_position().make_node(YamlValue::Null, style, self.offset)
        }
    }
}

impl Mark {
    pub fn make_error(self, message: impl Into<String>) -> YamlError {
        YamlError::new(self.line, self.column, message.into())
    }

    /// Returns a node from this position to `end`. The enclosing list or map sets `entry_start` and `indicator_end`.
    pub fn make_node(self, value: YamlValue, style: NodeStyle, end: usize) -> YamlNode {
        let span = NodeSpan { entry_start: self.offset, indicator_end: self.offset, start: self.offset, end };
        YamlNode { value, line: self.line, column: self.column, span, style, raw_text: None, suspect_comment: None }
    }
}

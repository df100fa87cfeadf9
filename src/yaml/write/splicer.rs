//! Builds the new text in one pass over the old, and finds the lines around an offset.

use std::ops::Range;

use crate::yaml::syntax::{is_line_break, is_space};

/// Deletions and insertions must be made in text order. The text between them is copied.
pub struct Splicer<'a> {
    pub source: SourceText<'a>,
    output: String,
    /// The offset up to which `source` has been copied or deleted.
    consumed_offset: usize,
    line_ending: &'static str,
}

/// The original text.
#[derive(Clone, Copy)]
pub struct SourceText<'a>(pub &'a str);

impl<'a> Splicer<'a> {
    /// Inserted lines use the line ending of the first line of `text`.
    pub fn new(text: &'a str) -> Self {
        let line_ending = match &text.as_bytes()[SourceText(text).find_line_end(0)..] {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        };
        Splicer { source: SourceText(text), output: String::with_capacity(text.len()), consumed_offset: 0, line_ending }
    }

    /// Deletes `range`, or the part of it that an earlier deletion has not covered.
    pub fn delete_range(&mut self, range: Range<usize>) {
        self.copy_until(range.start);
        self.consumed_offset = self.consumed_offset.max(range.end);
    }

    pub fn replace_range(&mut self, range: Range<usize>, text: &str) {
        self.delete_range(range);
        self.output.push_str(text);
    }

    pub fn insert_text(&mut self, offset: usize, text: &str) {
        self.replace_range(offset..offset, text);
    }

    /// Inserts complete lines, first terminating the previous line if needed.
    pub fn insert_lines(&mut self, offset: usize, lines: &str) {
        if lines.is_empty() {
            return;
        }
        self.copy_until(offset);
        self.end_line();
        for line in lines.lines() {
            self.output.extend([line, self.line_ending]);
        }
    }

    /// Terminates the last line of `output` if it is unterminated.
    pub fn end_line(&mut self) {
        if self.output.bytes().next_back().is_some_and(|byte| !is_line_break(byte)) {
            self.output.push_str(self.line_ending);
        }
    }

    pub fn into_text(mut self) -> String {
        self.copy_until(self.source.0.len());
        self.output
    }

    fn copy_until(&mut self, offset: usize) {
        if offset > self.consumed_offset {
            self.output.push_str(&self.source.0[self.consumed_offset..offset]);
            self.consumed_offset = offset;
        }
    }
}

impl SourceText<'_> {
    pub fn get_byte(self, offset: usize) -> Option<u8> {
        self.0.as_bytes().get(offset).copied()
    }

    /// Returns the start of the run of spaces that ends at `offset`.
    pub fn skip_spaces_backward(self, offset: usize) -> usize {
        offset - self.0[..offset].bytes().rev().take_while(|&byte| is_space(byte)).count()
    }

    pub fn skip_spaces(self, offset: usize) -> usize {
        offset + self.0[offset..].bytes().take_while(|&byte| is_space(byte)).count()
    }

    /// Returns the start of the line, if only spaces precede `offset` on it.
    pub fn find_indentation_start(self, offset: usize) -> Option<usize> {
        let start = self.skip_spaces_backward(offset);
        self.0[..start].bytes().next_back().is_none_or(is_line_break).then_some(start)
    }

    /// Whether only spaces or a comment follow `offset` on its line. `offset` must be outside any value.
    pub fn is_at_line_end(self, offset: usize) -> bool {
        self.get_byte(self.skip_spaces(offset)).is_none_or(|byte| is_line_break(byte) || byte == b'#')
    }

    pub fn find_line_end(self, offset: usize) -> usize {
        self.0[offset..].bytes().position(is_line_break).map_or(self.0.len(), |length| offset + length)
    }

    pub fn find_next_line(self, offset: usize) -> usize {
        let end = self.find_line_end(offset);
        if self.0[end..].starts_with("\r\n") { end + 2 } else { self.0.len().min(end + 1) }
    }

    /// Returns the first offset from `offset` on that is neither whitespace nor in a comment.
    pub fn find_next_content(self, mut offset: usize) -> usize {
        while offset < self.0.len() && self.is_at_line_end(offset) {
            offset = self.find_next_line(offset);
        }
        self.skip_spaces(offset)
    }
}

//! Parses the inside of a tag. The tokenizer uses this to find the tag's end, and the tree to read its attributes.

use std::borrow::Cow;

use super::Span;
use super::text::{self, Decoding, find_byte};

/// Yields the attributes in source order, including duplicates.
#[derive(Debug, Clone)]
pub struct StartTag<'a> {
    source: &'a str,
    pub name_end: usize,
    offset: usize,
    is_self_closing: bool,
}

#[derive(Debug, Clone)]
pub struct Attribute<'a> {
    /// From the start of the name to the end of the value.
    pub span: Span,
    pub raw_name: &'a str,
    /// Excludes the quotes.
    pub raw_value: &'a str,
    pub is_quoted: bool,
}

impl<'a> StartTag<'a> {
    /// The tag whose `<` is at `start`.
    pub fn from_offset(source: &'a str, start: usize) -> StartTag<'a> {
        StartTag::from_name_end(
            source,
            skip_bytes_while(source.as_bytes(), start + 2, |byte| !is_name_terminator(byte)),
        )
    }

    pub(super) fn from_name_end(source: &'a str, name_end: usize) -> StartTag<'a> {
        StartTag { source, name_end, offset: name_end, is_self_closing: false }
    }

    /// Returns the offset after `>`, and whether the tag ends with `/>`. Returns `None` if the tag is unterminated.
    #[inline]
    pub fn find_end(mut self) -> Option<(usize, bool)> {
        while self.read_attribute().is_some() {}
        (self.offset < self.source.len()).then_some((self.offset + 1, self.is_self_closing))
    }

    /// Returns the decoded value of the first attribute called `name`, compared case-insensitively.
    pub fn find_value(mut self, name: &str) -> Option<Cow<'a, str>> {
        self.find(|attribute| attribute.has_name(name)).map(|attribute| attribute.decode_value())
    }

    /// Consumes one attribute. Returns the spans of its name and value, and whether the value is quoted.
    #[inline(always)]
    fn read_attribute(&mut self) -> Option<(Span, Span, bool)> {
        let bytes = self.source.as_bytes();
        let start = skip_bytes_while(bytes, self.offset, |byte| byte.is_ascii_whitespace() || byte == b'/');
        if bytes.get(start).is_none_or(|byte| *byte == b'>') {
            self.is_self_closing |= start > self.offset && bytes[start - 1] == b'/';
            self.offset = start;
            return None;
        }
        let name = start..skip_bytes_while(bytes, start + 1, |byte| !is_name_terminator(byte) && byte != b'=');
        let equals = skip_bytes_while(bytes, name.end, |byte| byte.is_ascii_whitespace());
        if bytes.get(equals) != Some(&b'=') {
            self.offset = name.end;
            return Some((name, self.offset..self.offset, false));
        }
        let value = skip_bytes_while(bytes, equals + 1, |byte| byte.is_ascii_whitespace());
        if let Some(&quote @ (b'"' | b'\'')) = bytes.get(value) {
            let end = find_byte(bytes, value + 1, quote);
            self.offset = bytes.len().min(end + 1);
            return Some((name, value + 1..end, true));
        }
        self.offset = skip_bytes_while(bytes, value, |byte| !byte.is_ascii_whitespace() && byte != b'>');
        Some((name, value..self.offset, false))
    }
}

impl<'a> Iterator for StartTag<'a> {
    type Item = Attribute<'a>;

    #[inline]
    fn next(&mut self) -> Option<Attribute<'a>> {
        let (name, value, is_quoted) = self.read_attribute()?;
        let span = name.start..self.offset;
        Some(Attribute { span, raw_name: &self.source[name], raw_value: &self.source[value], is_quoted })
    }
}

impl<'a> Attribute<'a> {
    pub fn has_name(&self, name: &str) -> bool {
        self.raw_name.eq_ignore_ascii_case(name)
    }

    /// Returns the name in lowercase.
    pub fn name(&self) -> Cow<'a, str> {
        text::normalize_name(self.raw_name)
    }

    pub fn decode_value(&self) -> Cow<'a, str> {
        text::decode_text(self.raw_value, Decoding::Attribute)
    }
}

pub(super) fn is_name_terminator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

#[inline(always)]
fn skip_bytes_while(bytes: &[u8], mut offset: usize, predicate: impl Fn(u8) -> bool) -> usize {
    while offset < bytes.len() && predicate(bytes[offset]) {
        offset += 1;
    }
    offset
}

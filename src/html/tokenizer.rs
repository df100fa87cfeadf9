//! Splits the source into tokens. A token is a span, and a run of text is one token.

use super::names::{NAMELESS, NameTable, PLAINTEXT, SCRIPT, TagName};
use super::tag::{StartTag, is_name_terminator};
use super::text::{Decoding, find_byte};
use super::{BOM, Span};

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub kind: TokenKind,
    pub name: TagName,
    pub is_self_closing: bool,
    pub has_attributes: bool,
    pub start: usize,
    pub end: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Start,
    End,
    Text(Decoding),
    Comment,
    Doctype,
    Eof,
}

pub struct Tokenizer<'a> {
    source: &'a str,
    pub offset: usize,
    pub names: NameTable,
    pub is_name_table_full: bool,
    /// The start offset of a tag, comment or doctype that is unterminated at the end of the source.
    pub unterminated_offset: Option<usize>,
    /// A cache of short names keyed by their packed bytes, which avoids a map lookup for nearly every tag.
    name_cache: [(u64, TagName); 256],
}

impl Token {
    pub fn new(kind: TokenKind, span: Span) -> Token {
        Token { kind, name: NAMELESS, is_self_closing: false, has_attributes: false, start: span.start, end: span.end }
    }

    pub fn span(&self) -> Span {
        self.start..self.end
    }
}

impl<'a> Tokenizer<'a> {
    pub fn new(source: &'a str) -> Tokenizer<'a> {
        let offset = if source.starts_with(BOM) { BOM.len() } else { 0 };
        let name_cache = [(0, NAMELESS); 256];
        Tokenizer {
            source,
            offset,
            names: NameTable::default(),
            is_name_table_full: false,
            unterminated_offset: None,
            name_cache,
        }
    }

    /// `allows_cdata` is true only in SVG and MathML, where CDATA sections are recognized.
    #[inline]
    pub fn next_token(&mut self, allows_cdata: bool) -> Token {
        let bytes = self.source.as_bytes();
        loop {
            let start = self.offset;
            match &bytes[start..] {
                [] => return Token::new(TokenKind::Eof, start..start),
                [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                    return self.read_tag(TokenKind::Start, start + 1);
                }
                [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                    return self.read_tag(TokenKind::End, start + 2);
                }
                [b'<', b'/', b'>', ..] => self.offset += 3,
                [b'<', b'!', b'-', b'-', ..] => return self.read_comment(),
                [b'<', b'!', rest @ ..] if allows_cdata && rest.starts_with(b"[CDATA[") => {
                    let length = self.source[start + 9..].find("]]>");
                    self.consume_until(TokenKind::Comment, length.map(|length| start + 9 + length + 3));
                    let end = length.map_or(bytes.len(), |length| start + 9 + length);
                    return Token::new(TokenKind::Text(Decoding::Raw), start + 9..end);
                }
                [b'<', b'!' | b'?', ..] | [b'<', b'/', _, ..] => {
                    let is_doctype =
                        bytes.get(start..start + 9).is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"<!doctype"));
                    let end = Some(find_byte(bytes, start, b'>') + 1).filter(|end| *end <= bytes.len());
                    return self.consume_until(if is_doctype { TokenKind::Doctype } else { TokenKind::Comment }, end);
                }
                _ => return self.read_text(),
            }
        }
    }

    /// Consumes the content of the text-only `element` up to its end tag, and returns its span.
    pub fn read_element_text(&mut self, element: TagName) -> Span {
        let (bytes, start) = (self.source.as_bytes(), self.offset);
        let name = self.names.get_text(element).as_bytes();
        let is_element_name_at = |offset: usize| {
            bytes.get(offset + name.len()).is_some_and(|next| is_name_terminator(*next))
                && bytes[offset..offset + name.len()].eq_ignore_ascii_case(name)
        };
        // Inside `<!--`, a script may contain `<script>`, whose end tag does not close the element.
        let (mut offset, mut comment_end, mut is_nested) = (start, 0, false);
        self.offset = loop {
            offset = find_byte(bytes, offset, b'<');
            is_nested &= offset < comment_end;
            match &bytes[offset..] {
                [] => break offset,
                [_, b'/', ..]
                    if element != PLAINTEXT && is_element_name_at(offset + 2) && !std::mem::take(&mut is_nested) =>
                {
                    break offset;
                }
                [_, b'!', b'-', b'-', ..] if element == SCRIPT && offset >= comment_end => {
                    comment_end =
                        self.source[offset + 2..].find("-->").map_or(bytes.len(), |length| offset + 2 + length);
                }
                _ => is_nested |= offset < comment_end && is_element_name_at(offset + 1),
            }
            offset += 1;
        };
        start..self.offset
    }

    #[inline]
    fn read_text(&mut self) -> Token {
        let (bytes, start) = (self.source.as_bytes(), self.offset);
        loop {
            self.offset = find_byte(bytes, self.offset + 1, b'<');
            match &bytes[self.offset..] {
                [] | [_, b'a'..=b'z' | b'A'..=b'Z' | b'!' | b'?', ..] | [_, b'/', _, ..] => {
                    return Token::new(TokenKind::Text(Decoding::Data), start..self.offset);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn read_tag(&mut self, kind: TokenKind, name_start: usize) -> Token {
        let (bytes, start) = (self.source.as_bytes(), self.offset);
        let (mut name_end, mut packed_name) = (name_start, 0u64);
        while name_end < bytes.len() && !is_name_terminator(bytes[name_end]) {
            (name_end, packed_name) = (name_end + 1, packed_name << 8 | u64::from(bytes[name_end]));
        }
        let has_attributes = bytes.get(name_end) != Some(&b'>');
        let tag_end = if has_attributes {
            StartTag::from_name_end(self.source, name_end).find_end()
        } else {
            Some((name_end + 1, false))
        };
        let Some((end, is_self_closing)) = tag_end else {
            return Token { end: start, ..self.consume_until(TokenKind::Eof, None) };
        };
        self.offset = end;
        let slot = &mut self.name_cache[(packed_name.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
        let is_short = name_end - name_start <= 8;
        let name = if is_short && slot.0 == packed_name {
            slot.1
        } else {
            let name = self.names.intern_name(&self.source[name_start..name_end]);
            self.is_name_table_full |= name.is_none();
            *slot = (if is_short { packed_name } else { 0 }, name.unwrap_or(NAMELESS));
            slot.1
        };
        Token { kind, name, is_self_closing, has_attributes, start, end }
    }

    fn read_comment(&mut self) -> Token {
        let (bytes, start) = (self.source.as_bytes(), self.offset);
        let mut offset = start + 4;
        let end = loop {
            offset = find_byte(bytes, offset, b'>') + 1;
            if offset > bytes.len() {
                break None;
            }
            // The dashes of `<!--` count for `-->`, but not for `--!>`.
            if bytes[..offset].ends_with(b"-->") || bytes[start + 4..offset].ends_with(b"--!>") {
                break Some(offset);
            }
        };
        self.consume_until(TokenKind::Comment, end)
    }

    /// Consumes a token from the current offset to `end`, or to the end of the source if `end` is `None`.
    fn consume_until(&mut self, kind: TokenKind, end: Option<usize>) -> Token {
        let start = std::mem::replace(&mut self.offset, end.unwrap_or(self.source.len()));
        if end.is_none() {
            self.unterminated_offset = Some(start);
        }
        Token::new(kind, start..self.offset)
    }
}

/// Returns the text of a comment, given its complete `source` including delimiters.
pub fn get_comment_text(source: &str) -> &str {
    let Some(inner) = source.strip_prefix("<!--") else {
        let inner = &source[if source.starts_with("<?") { 1 } else { 2 }..];
        return inner.strip_suffix('>').unwrap_or(inner);
    };
    let terminators = ["-->", "--!>", "--!", "--", "-"];
    if matches!(inner, ">" | "->") {
        ""
    } else {
        terminators.iter().find_map(|end| inner.strip_suffix(end)).unwrap_or(inner)
    }
}

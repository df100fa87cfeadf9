//! Finds template tags in source text, and keeps them out of HTML escaping and HTML parsing.

use std::borrow::Cow;

use super::splice;
use crate::html::Span;

/// An opening delimiter that starts with `{` is plain text if it is not closed within this many bytes.
const MAX_BRACE_TAG_LENGTH: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TagKind {
    /// `{{ }}`
    Expression,
    /// `{% %}`
    Statement,
    /// `<? ?>`
    Php,
    /// `<% %>`
    Scriptlet,
}

pub struct Tag {
    pub kind: TagKind,
    /// With the delimiters. For an unterminated tag, only the opening one.
    pub span: Span,
    pub is_comment: bool,
    pub is_terminated: bool,
}

/// The tag kinds that a document uses.
#[derive(Default)]
pub struct TemplateSyntax(Vec<TagKind>);

/// Opening delimiter, closing delimiter, kind, and whether it is a comment. The first match applies.
const DELIMITERS: [(&str, &str, TagKind, bool); 9] = [
    ("{{!--", "--}}", TagKind::Expression, true),
    ("{{!", "}}", TagKind::Expression, true),
    ("{{", "}}", TagKind::Expression, false),
    ("{%", "%}", TagKind::Statement, false),
    ("{#", "#}", TagKind::Statement, true),
    ("<?", "?>", TagKind::Php, false),
    ("<%--", "--%>", TagKind::Scriptlet, true),
    ("<%#", "%>", TagKind::Scriptlet, true),
    ("<%", "%>", TagKind::Scriptlet, false),
];

/// The tags of all kinds, in source order.
pub fn scan_tags(source: &str) -> Vec<Tag> {
    let (mut tags, mut offset) = (Vec::new(), 0);
    // For each row of `DELIMITERS`, the last search result for its closing delimiter. This keeps the scan linear.
    let mut closing_offsets = [0; DELIMITERS.len()];
    let is_candidate = |pair: &[u8]| matches!(pair, [b'{', b'{' | b'%' | b'#'] | [b'<', b'?' | b'%']);
    while let Some(distance) = source.as_bytes()[offset..].windows(2).position(is_candidate) {
        let start = offset + distance;
        offset = start + 2;
        let rest = &source[start..];
        let Some(row) = DELIMITERS.iter().position(|(opening, ..)| rest.starts_with(opening)) else { continue };
        let (opening, closing, kind, is_comment) = DELIMITERS[row];
        let body_start = start + opening.len();
        let body = &source[body_start..];
        // `<?xml ?>` is a processing instruction, and `<%%` is an escaped delimiter.
        let is_php = || ["php", "PHP", "=", " ", "\t", "\r", "\n"].iter().any(|prefix| body.starts_with(prefix));
        if (kind == TagKind::Php && !is_php()) || rest.starts_with("<%%") {
            continue;
        }
        if closing_offsets[row] < body_start {
            closing_offsets[row] = body.find(closing).map_or(usize::MAX, |length| body_start + length);
        }
        let first_length = (closing_offsets[row] != usize::MAX).then(|| closing_offsets[row] - body_start);
        let body_length = match opening {
            "{{" | "{%" => first_length.filter(|length| *length <= MAX_BRACE_TAG_LENGTH).and_then(|length| {
                let is_flat = || !body[..length].contains(opening);
                measure_expression(body, opening, closing).or_else(|| is_flat().then_some(length))
            }),
            // In CSS, `{#` starts a rule for an id.
            "{#" => first_length.filter(|length| !body[..*length].contains(opening)),
            _ => first_length,
        };
        if let Some(length) = body_length {
            offset = body_start + length + closing.len();
        }
        if body_length.is_some() || opening != "{#" {
            tags.push(Tag { kind, span: start..offset, is_comment, is_terminated: body_length.is_some() });
        }
    }
    tags
}

/// The offset in `body` of the first `closing` that is outside string literals and nested braces.
fn measure_expression(body: &str, opening: &str, closing: &str) -> Option<usize> {
    let (bytes, mut index, mut depth, mut quote) = (body.as_bytes(), 0, 0usize, None);
    while index < bytes.len().min(MAX_BRACE_TAG_LENGTH) {
        match (bytes[index], quote) {
            (b'\\', Some(_)) => index += 1,
            (b'\n', Some(_)) => return None,
            (byte, Some(open)) => quote = Some(open).filter(|open| *open != byte),
            _ if depth == 0 && bytes[index..].starts_with(closing.as_bytes()) => return Some(index),
            _ if bytes[index..].starts_with(opening.as_bytes()) => return None,
            (byte @ (b'"' | b'\''), _) => quote = Some(byte),
            (b'{', _) => depth += 1,
            (b'}', _) => depth = depth.saturating_sub(1),
            _ => {}
        }
        index += 1;
    }
    None
}

impl TemplateSyntax {
    pub fn from_tags(tags: &[Tag]) -> TemplateSyntax {
        let mut syntax = TemplateSyntax::default();
        for tag in tags {
            if tag.is_terminated && !syntax.has_kind(tag.kind) {
                syntax.0.push(tag.kind);
            }
        }
        syntax
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `{{ }}` and `{% %}` imply each other, since Jinja and similar languages use both.
    pub fn has_kind(&self, kind: TagKind) -> bool {
        let uses_braces = |kind: &TagKind| matches!(kind, TagKind::Expression | TagKind::Statement);
        self.0.contains(&kind) || (uses_braces(&kind) && self.0.iter().any(uses_braces))
    }

    pub fn has_tags(&self, text: &str) -> bool {
        !self.find_spans(text).is_empty()
    }

    /// Applies `escape` to the parts of `text` that are outside tags.
    pub fn escape_outside_tags(&self, text: &str, escape: impl Fn(&str) -> String) -> String {
        self.map_parts(text, escape, str::to_owned)
    }

    /// Replaces the code of each tag by spaces, so that an HTML parser reads `text` as it is after rendering.
    /// HTML tags inside the code remain, because the code may print them. Byte offsets do not change.
    pub fn mask_tags(&self, text: &str) -> String {
        self.map_parts(text, str::to_owned, |tag| {
            let (mut masked, mut rest) = (String::new(), &tag[..tag.len() - 2]);
            while let Some((before, after)) = rest.split_once('>') {
                let is_name = |index: &usize| {
                    before[index + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '/' || c == '!')
                };
                match before.rfind('<').filter(is_name) {
                    Some(index) => masked.extend([&" ".repeat(index), &before[index..], ">"]),
                    None => masked.push_str(&" ".repeat(before.len() + 1)),
                }
                rest = after;
            }
            masked + &" ".repeat(rest.len() + 2)
        })
    }

    /// [`Self::mask_tags`] for the given `spans` of `source`, which are in order and do not overlap.
    pub fn mask_spans<'a>(&self, source: &'a str, spans: impl Iterator<Item = Span>) -> Cow<'a, str> {
        let spans = spans.filter(|span| self.has_tags(&source[span.clone()]));
        let edits: Vec<(Span, String)> = spans.map(|span| (span.clone(), self.mask_tags(&source[span]))).collect();
        if edits.is_empty() {
            return source.into();
        }
        splice::apply_edits(source, edits.iter().map(|(span, text)| (span.clone(), text.as_str()))).0.into()
    }

    /// Replaces `;` and `:` inside tags, where they do not separate CSS declarations. Byte offsets do not change.
    pub fn mask_css_separators(&self, text: &str) -> String {
        self.map_parts(text, str::to_owned, |tag| tag.replace([';', ':'], "_"))
    }

    fn find_spans(&self, text: &str) -> Vec<Span> {
        let tags = if self.is_empty() { Vec::new() } else { scan_tags(text) };
        tags.into_iter().filter(|tag| tag.is_terminated && self.has_kind(tag.kind)).map(|tag| tag.span).collect()
    }

    fn map_parts(&self, text: &str, map_text: impl Fn(&str) -> String, map_tag: impl Fn(&str) -> String) -> String {
        let (mut result, mut offset) = (String::new(), 0);
        for span in self.find_spans(text) {
            result.extend([map_text(&text[offset..span.start]), map_tag(&text[span.clone()])]);
            offset = span.end;
        }
        result + &map_text(&text[offset..])
    }
}

//! `PARSE_OK` and `TAG_BALANCED`: checks that each inserted fragment is self-contained and valid at its position.

use super::finding::{EditedRanges, GateFinding};
use crate::document::gate_check::GateCheck;
use crate::document::splice::{self, ByteOrigin};
use crate::document::template;
use crate::html::text::{self, Decoding};
use crate::html::{NodeId, NodeKind, Span, Tree};

const UNTERMINATED_MESSAGE: &str = "does not end within the content: a quote, a comment or a tag is left open";
const UNMATCHED_END_TAG_MESSAGE: &str = "closes an element that the content did not open, or that has ended already";
/// No character reference is longer, except a numeric one with leading zeros.
const MAX_REFERENCE_LENGTH: usize = 40;

pub(super) fn find_syntax_errors(tree: &Tree, edited_ranges: &EditedRanges, on_finding: &mut dyn FnMut(GateFinding)) {
    // Findings are identified by tag name, so an error that a patch preserves from the replaced content is not new.
    let mut report = |check, span: Span, description| {
        let content = edited_ranges.find_content_at(span.start);
        let span = span.start..content.map_or(span.end, |(_, end)| end.min(span.end));
        let name = tree.source[span.clone()].split(|c: char| c.is_ascii_whitespace() || c == '>').next();
        let identity = (content.map(|(patch_index, _)| patch_index), name.map(str::to_ascii_lowercase));
        on_finding(GateFinding::new(check, span, description, identity));
    };
    if let Some(offset) = tree.unterminated_offset.filter(|offset| edited_ranges.find_content_at(*offset).is_some()) {
        report(GateCheck::ParseOk, offset..tree.source.len(), UNTERMINATED_MESSAGE);
    }
    for id in tree.iter_nodes().skip(1) {
        let range_end = edited_ranges.find_content_at(tree.start(id)).map(|(_, range_end)| range_end);
        match tree.kind(id) {
            NodeKind::Html | NodeKind::Svg | NodeKind::MathMl => {
                validate_element(tree, id, range_end, edited_ranges, &mut report)
            }
            NodeKind::Text(decoding @ (Decoding::Data | Decoding::Escapable)) => {
                if let Some(span) = find_reference_across_boundary(tree, id, decoding, edited_ranges) {
                    report(
                        GateCheck::ParseOk,
                        span,
                        "forms a character reference with the adjacent text; write `&` as `&amp;`",
                    );
                }
            }
            NodeKind::Text(_) if tree.parent(id).is_some_and(|parent| tree.html_name(parent).is_text_only()) => {}
            kind => {
                let end = tree.content_end(id) + if kind == NodeKind::Text(Decoding::Raw) { "]]>".len() } else { 0 };
                if range_end.is_some_and(|range_end| end > range_end) {
                    report(GateCheck::ParseOk, tree.span(id), UNTERMINATED_MESSAGE);
                }
            }
        }
    }
    for span in tree.iter_stray_tags() {
        match edited_ranges.find_content_at(span.start) {
            Some((_, range_end)) if span.end > range_end => report(GateCheck::ParseOk, span, UNTERMINATED_MESSAGE),
            Some(_) if tree.source[span.clone()].starts_with("</") => {
                report(GateCheck::TagBalanced, span, UNMATCHED_END_TAG_MESSAGE)
            }
            Some(_) => report(GateCheck::ParseOk, span, "is not allowed at that position, so a browser drops it"),
            None => {}
        }
    }
}

/// `range_end` is the end offset of the inserted content in which the element `id` begins, if any.
fn validate_element(
    tree: &Tree,
    id: NodeId,
    range_end: Option<usize>,
    edited_ranges: &EditedRanges,
    report: &mut impl FnMut(GateCheck, Span, &'static str),
) {
    let closing_range_end = tree
        .has_end_tag(id)
        .then(|| edited_ranges.find_content_at(tree.content_end(id)))
        .flatten()
        .map(|(_, range_end)| range_end);
    if let Some(closing_range_end) = closing_range_end {
        let end_tag = tree.content_end(id)..tree.span(id).end;
        if end_tag.end > closing_range_end || end_tag.is_empty() {
            report(GateCheck::ParseOk, end_tag, UNTERMINATED_MESSAGE);
        } else if range_end != Some(closing_range_end) {
            report(GateCheck::TagBalanced, end_tag, UNMATCHED_END_TAG_MESSAGE);
        }
    }
    let Some(range_end) = range_end.filter(|_| !tree.is_implied(id) && !tree.is_copy(id)) else { return };
    let (tag, name) = (tree.start(id)..tree.content_span(id).start, tree.html_name(id));
    // A value without its closing quote ends at the next opening quote, and the remainder is parsed as attribute names.
    let has_unmatched_quote =
        || tree.iter_source_attributes(id).any(|attribute| attribute.raw_name.contains(['"', '\'']));
    if tag.end > range_end {
        report(GateCheck::ParseOk, tag, UNTERMINATED_MESSAGE);
    } else if has_unmatched_quote() && template::find_template_code(tree.source, tag.clone()).next().is_none() {
        report(GateCheck::ParseOk, tag, "has an unmatched quote");
    } else if closing_range_end != Some(range_end) && !tree.is_void(id) && !name.has_optional_end_tag() {
        if name.is_text_only() {
            report(GateCheck::ParseOk, tag.clone(), "has no end tag, so the rest of the document becomes its text");
        }
        report(GateCheck::TagBalanced, tag, "is left open, or is ended early by a tag that is not allowed inside it");
    }
}

/// Finds a character reference that spans the boundary of an edit.
fn find_reference_across_boundary(
    tree: &Tree,
    id: NodeId,
    decoding: Decoding,
    edited_ranges: &EditedRanges,
) -> Option<Span> {
    let (span, bytes) = (tree.span(id), tree.source.as_bytes());
    let find_next_boundary = |offset: &usize| match splice::find_byte_origin(edited_ranges.splices, *offset) {
        ByteOrigin::Unchanged { end_offset: range_end, .. } | ByteOrigin::Spliced { end_offset: range_end, .. } => {
            (range_end < span.end).then_some(range_end)
        }
    };
    std::iter::successors(find_next_boundary(&span.start), find_next_boundary).find_map(|boundary| {
        let start = (span.start.max(boundary.saturating_sub(MAX_REFERENCE_LENGTH))..boundary)
            .rfind(|offset| bytes[*offset] == b'&')?;
        let (length, ..) = text::parse_reference(&tree.source[start..span.end], decoding)?;
        (start + length > boundary).then_some(start..start + length)
    })
}

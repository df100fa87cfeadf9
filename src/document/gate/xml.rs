//! `PARSE_OK` for an SVG file. Browsers parse it as XML, and display an error page for many errors that HTML tolerates.

use std::collections::HashSet;

use super::finding::GateFinding;
use crate::document::gate_check::GateCheck;
use crate::html::text::Decoding;
use crate::html::{NodeId, NodeKind, Span, Tree};

type Reporter<'r> = dyn FnMut(Span, &'static str) + 'r;

pub(super) fn find_xml_errors(tree: &Tree, on_finding: &mut dyn FnMut(GateFinding)) {
    let source = tree.source;
    let mut report = |span: Span, description| {
        on_finding(GateFinding::new(GateCheck::ParseOk, span.clone(), description, &source[span]))
    };
    let mut roots = tree.child_elements(NodeId::DOCUMENT);
    let root = roots.next();
    let prolog = &source[..root.map_or(0, |root| tree.start(root))];
    let declared_entities: HashSet<&str> =
        prolog.split("<!ENTITY").skip(1).filter_map(|rest| rest.split_whitespace().next()).collect();
    roots.for_each(|extra| report(tree.start(extra)..tree.content_span(extra).start, "is a second root element"));
    match root {
        None => report(0..0, "leaves the file without a root element"),
        Some(root) if !tree.local_name(root).contains(':') && tree.get_attribute(root, "xmlns").is_none() => {
            report(
                tree.start(root)..tree.start(root) + 1,
                "opens a root element without `xmlns`, which browsers do not render",
            );
        }
        Some(_) => {}
    }
    for (offset, control) in source.match_indices(|c: char| c < ' ' && !"\t\n\r".contains(c)) {
        report(offset..offset + control.len(), "is a control character, which XML forbids");
    }
    for id in tree.iter_nodes() {
        let (span, text) = (tree.span(id), &source[tree.span(id)]);
        let is_outside = tree.parent_element(id).is_none();
        match tree.kind(id) {
            NodeKind::Svg => validate_element(tree, id, &declared_entities, &mut report),
            NodeKind::Text(_) if is_outside && !text.trim().is_empty() => {
                report(span, "is text outside the root element")
            }
            NodeKind::Text(Decoding::Escapable) if text.contains("]]>") => {
                report(span, "contains `]]>`; write `>` as `&gt;`")
            }
            NodeKind::Text(Decoding::Escapable) => {
                validate_character_data(source, span, &declared_entities, &mut report)
            }
            NodeKind::Comment if !is_well_formed_comment(text, span.start) => {
                report(span, "is not a comment that XML allows")
            }
            _ => {}
        }
    }
}

/// The tree represents processing instructions as comments.
fn is_well_formed_comment(text: &str, start: usize) -> bool {
    match text.strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->")) {
        Some(inner) => !inner.contains("--") && !inner.ends_with('-'),
        None if text.starts_with("<?xml ") => start <= crate::html::BOM.len(),
        None => text.starts_with("<?") && text.ends_with("?>"),
    }
}

fn validate_element(tree: &Tree, id: NodeId, declared_entities: &HashSet<&str>, report: &mut Reporter) {
    let (source, Some(tag)) = (tree.source, tree.start_tag(id)) else { return };
    let name = tree.start(id) + 1..tag.name_end;
    let is_unbound = |name: &str| {
        let is_prefix_bound = |prefix: &str| {
            let binding = format!("xmlns:{prefix}");
            [id].into_iter().chain(tree.ancestors(id)).any(|ancestor| tree.get_attribute(ancestor, &binding).is_some())
        };
        name.split_once(':').is_some_and(|(prefix, _)| !matches!(prefix, "xml" | "xmlns") && !is_prefix_bound(prefix))
    };
    let check_name = |span: Span, report: &mut Reporter| {
        let name = &source[span.clone()];
        if name.starts_with(|c: char| c.is_ascii_digit() || "-.:".contains(c))
            || name.contains(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_.:".contains(c))
        {
            report(span, "is not a name that XML allows");
        } else if is_unbound(name) {
            report(span, "has a prefix that no `xmlns:` attribute declares");
        }
    };
    check_name(name.clone(), report);
    let end_tag = tree.content_end(id)..tree.span(id).end;
    if tree.has_end_tag(id) && source[end_tag.start + 2..end_tag.end - 1].trim_end() != &source[name.clone()] {
        report(end_tag, "does not match the name of its start tag");
    }
    let (mut attribute_names, mut previous_end) = (HashSet::new(), name.end);
    for attribute in tag {
        let (span, gap) = (attribute.span.clone(), &source[previous_end..attribute.span.start]);
        previous_end = span.end;
        check_name(span.start..span.start + attribute.raw_name.len(), report);
        if !attribute.is_quoted || gap.is_empty() || !gap.trim().is_empty() {
            report(span, "needs a value in quotes and a space before it, since an SVG file is XML");
        } else if !attribute_names.insert(attribute.raw_name) {
            report(span, "repeats an attribute");
        } else {
            validate_character_data(
                source,
                span.end - 1 - attribute.raw_value.len()..span.end - 1,
                declared_entities,
                report,
            );
        }
    }
    let rest = previous_end..tree.content_span(id).start;
    if !matches!(source[rest.clone()].trim_start(), ">" | "/>") {
        report(rest, "is not the end of a tag");
    }
}

fn validate_character_data(source: &str, span: Span, declared_entities: &HashSet<&str>, report: &mut Reporter) {
    let is_valid_reference = |name: &str| match name.strip_prefix('#') {
        Some(number) => {
            let code_point =
                number.strip_prefix('x').map_or_else(|| number.parse(), |hex| u32::from_str_radix(hex, 16));
            code_point.ok().and_then(char::from_u32).is_some_and(|c| c >= ' ' || "\t\n\r".contains(c))
        }
        None => matches!(name, "amp" | "lt" | "gt" | "quot" | "apos") || declared_entities.contains(name),
    };
    for (offset, symbol) in source[span.clone()].match_indices(['&', '<']) {
        let (start, rest) = (span.start + offset, &source[span.start + offset + 1..span.end]);
        let name = rest.split(|c: char| !c.is_alphanumeric() && !"#-_.".contains(c)).next().unwrap_or_default();
        if symbol == "<" || !rest[name.len()..].starts_with(';') || !is_valid_reference(name) {
            let description = "is not XML, as an SVG file must be; write `&amp;`, `&lt;`, or a number such as `&#160;`";
            report(start..start + 1 + name.len(), description);
        }
    }
}

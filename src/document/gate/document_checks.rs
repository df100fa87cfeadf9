//! Document-level checks: duplicate ids, and an incorrect encoding declaration.

use std::hash::{BuildHasher, RandomState};

use super::finding::GateFinding;
use crate::document::gate_check::GateCheck;
use crate::html::names::META;
use crate::html::{BOM, DocumentFormat, NodeId, Span, StartTag, Tree};

pub(super) fn find_document_errors(tree: &Tree, on_finding: &mut dyn FnMut(GateFinding)) {
    let find_id_attribute = |element| tree.iter_source_attributes(element).find(|attribute| attribute.has_name("id"));
    let hasher = RandomState::new();
    let hash_id = |element| {
        Some((hasher.hash_one(Some(find_id_attribute(element)?.decode_value()).filter(|id| !id.is_empty())?), element))
    };
    let mut ids: Vec<(u64, NodeId)> =
        tree.iter_elements(NodeId::DOCUMENT).filter(|id| !tree.is_copy(*id)).filter_map(hash_id).collect();
    ids.sort_unstable();
    let duplicates = ids.chunk_by(|a, b| a.0 == b.0).filter(|elements| elements.len() > 1).flatten();
    for id in duplicates.filter_map(|(_, element)| find_id_attribute(*element)) {
        on_finding(GateFinding::new(
            GateCheck::SelectorUnique,
            id.span.clone(),
            "is also the id of another element",
            id.decode_value(),
        ));
    }

    let is_encoding_irrelevant = || tree.source.is_ascii() || tree.source.starts_with(BOM);
    if let Some((span, _)) = find_declared_encoding(tree)
        .filter(|(_, name)| !name.replace('-', "").contains("utf8") && !is_encoding_irrelevant())
    {
        let description =
            "would make a browser misread non-ASCII characters; declare utf-8, or write them like `&#233;`";
        on_finding(GateFinding::new(GateCheck::ParseOk, span, description, ()));
    }
}

/// Returns the span of the encoding declaration and its lowercase value.
fn find_declared_encoding(tree: &Tree) -> Option<(Span, String)> {
    if tree.format == DocumentFormat::Svg {
        let encoding = StartTag::from_offset(tree.source, 0)
            .take_while(|_| tree.source.starts_with("<?xml "))
            .find(|attribute| attribute.has_name("encoding"))?;
        return Some((encoding.span.clone(), encoding.decode_value().to_ascii_lowercase()));
    }
    tree.iter_nodes().filter(|id| tree.is_html_element(*id, META)).find_map(|id| {
        let get_content_type_header =
            || tree.get_attribute(id, "http-equiv").filter(|name| name.eq_ignore_ascii_case("content-type"));
        let get_header_charset = || {
            get_content_type_header()
                .and(tree.get_attribute(id, "content"))
                .filter(|content_type| content_type.to_ascii_lowercase().contains("charset"))
        };
        Some((tree.span(id), tree.get_attribute(id, "charset").or_else(get_header_charset)?.to_ascii_lowercase()))
    })
}

//! Protects files that a template engine processes before a browser does. Their parsed tree does not reflect the
//! author's structure, so an edit that is valid for the tree can corrupt them.

use super::patch::EditPosition;
use crate::html::names::{BODY, HEAD, HTML};
use crate::html::{BOM, LineIndex, NodeId, Span, Tree};

const TEMPLATE_DELIMITERS: [(&str, &str); 4] = [("{{", "}}"), ("{%", "%}"), ("<?", "?>"), ("<%", "%>")];
/// An opening delimiter without a closing delimiter within this many bytes is plain text.
const MAX_TEMPLATE_CODE_BYTES: usize = 2000;

/// Returns the spans of the template code that begins within `span`.
pub fn find_template_code(source: &str, span: Span) -> impl Iterator<Item = Span> {
    let match_code_at = move |offset: usize| {
        let rest = &source.as_bytes()[offset..source.len().min(offset + MAX_TEMPLATE_CODE_BYTES)];
        let (_, closing) = TEMPLATE_DELIMITERS.iter().find(|(opening, _)| rest.starts_with(opening.as_bytes()))?;
        Some(offset..offset + 4 + rest[2..].windows(2).position(|pair| pair == closing.as_bytes())?)
    };
    let find_next = move |start_offset: usize| (start_offset..span.end).find_map(match_code_at);
    std::iter::successors(find_next(span.start), move |last| find_next(last.end))
}

/// Returns the start tag of an `html`, `head` or `body` element that the parser ignored because it had already implied
/// the element.
pub fn find_ignored_start_tag(tree: &Tree, id: NodeId) -> Option<Span> {
    (tree.is_implied(id) && matches!(tree.html_name(id), HTML | HEAD | BODY)).then(|| find_stray_tag(tree, "<", id))?
}

/// Returns the reason why an edit of `span`, at `position` relative to the element `id`, would corrupt the file, if
/// any.
pub fn find_template_conflict(tree: &Tree, id: NodeId, position: EditPosition, span: &Span) -> Option<String> {
    let (source, name, get_line_number) =
        (tree.source, tree.local_name(id), |offset: usize| LineIndex::new(tree.source).get_line_number(offset));
    let is_split =
        |code: &Span| [span.start, span.end].iter().any(|boundary| code.start < *boundary && *boundary < code.end);
    if let Some(code) = find_template_code(source, tree.start(id)..tree.content_span(id).start).find(is_split) {
        return Some(format!(
            "the patch would split the template code at line {}; edit the file directly",
            get_line_number(code.start)
        ));
    }
    let start = source.len() - source.trim_start_matches(BOM).len();
    if span.start == start && ["---\n", "---\r\n"].iter().any(|delimiter| source[start..].starts_with(delimiter)) {
        return Some("the patch would displace the front matter; target an element after it".to_owned());
    }
    let (replaces_content, is_head) =
        (matches!(position, EditPosition::Element | EditPosition::Content), tree.is_html_element(id, HEAD));
    let misplaced = find_ignored_start_tag(tree, id).filter(|tag| is_head || span.start < tag.start);
    if let Some(tag) = misplaced.or_else(|| (is_head && replaces_content).then(|| find_stray_tag(tree, "</", id))?) {
        return Some(format!(
            "a browser ignores the <{name}> tag at line {}, since text or a tag of the body comes before it; \
             target an element inside it",
            get_line_number(tag.start)
        ));
    }
    // An implied `tbody` extends to the end of its table, past the end of a template loop that began before it.
    let last_child = tree.child_elements(id).last().filter(|_| replaces_content && tree.is_implied(id));
    let code = find_template_code(source, tree.span(last_child?).end..span.end).next()?;
    Some(format!(
        "the patch would remove the template code at line {}; target the rows instead",
        get_line_number(code.start)
    ))
}

/// Finds a tag that the parser dropped, which consists of `opening` followed by the name of the element `id`.
fn find_stray_tag(tree: &Tree, opening: &str, id: NodeId) -> Option<Span> {
    tree.iter_stray_tags().find(|span| {
        let name = tree.source[span.clone()]
            .strip_prefix(opening)
            .and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
        name.is_some_and(|name| name.eq_ignore_ascii_case(tree.lowercase_name(id)))
    })
}

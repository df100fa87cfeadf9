//! Short descriptions of elements, for results and error messages.

use crate::html::names::{SCRIPT, STYLE, TEMPLATE};
use crate::html::{LineIndex, NodeId, NodeKind, Tree, text};
use crate::json::impl_json;
use crate::selector::SelectorIndex;

/// The maximum number of characters of an element's text in a summary.
const MAX_EXCERPT_LENGTH: usize = 60;
/// The maximum number of nodes that are searched for that text.
const MAX_SEARCHED_NODES: usize = 400;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct ElementSummary {
    pub selector: String,
    pub tag: String,
    /// The 1-based source line on which the element starts.
    pub line: usize,
    /// The beginning of the element's text.
    pub text: String,
}

impl_json! {
    ElementSummary { "selector": selector, "tag": tag, "line": line, "text": text }
}

impl ElementSummary {
    pub fn from_element(index: &SelectorIndex, lines: &LineIndex, id: NodeId) -> ElementSummary {
        let tree = index.tree;
        let (tag, line) = (tree.local_name(id).to_owned(), lines.get_line_number(tree.start(id)));
        ElementSummary {
            selector: index.generate_selector(id),
            tag,
            line,
            text: extract_excerpt(tree, id, MAX_EXCERPT_LENGTH),
        }
    }

    /// Formats the summary like ``<h1> `#title`, line 3: "Hello"``.
    pub fn format_text(&self) -> String {
        let text = if self.text.is_empty() { String::new() } else { format!(": \"{}\"", self.text) };
        format!("<{}> `{}`, line {}{text}", self.tag, self.selector, self.line)
    }
}

/// Returns the first `max_length` characters of the text under the element `id`, with whitespace collapsed, excluding
/// scripts and style sheets.
pub fn extract_excerpt(tree: &Tree, id: NodeId, max_length: usize) -> String {
    let should_descend =
        |id, depth| !tree.is_html_element(id, TEMPLATE) && (depth == 0 || !matches!(tree.name(id), SCRIPT | STYLE));
    let nodes = tree.walk_subtree(id, should_descend).take(MAX_SEARCHED_NODES.max(max_length));
    let text_nodes = nodes.filter_map(|(id, _)| match tree.kind(id) {
        NodeKind::Text(decoding) => Some(text::decode_characters(&tree.source[tree.span(id)], decoding)),
        _ => None,
    });
    let (mut excerpt, mut count, mut has_pending_space) = (String::new(), 0, false);
    for (_, character) in text_nodes.flatten() {
        if character.is_whitespace() {
            has_pending_space = count > 0;
        } else if count >= max_length {
            return excerpt + "…";
        } else {
            count += 1 + usize::from(has_pending_space);
            excerpt.extend(std::mem::take(&mut has_pending_space).then_some(' ').into_iter().chain([character]));
        }
    }
    excerpt
}

/// Returns whether the element `id` has a nonblank text node as a direct child.
pub fn has_direct_text(tree: &Tree, id: NodeId) -> bool {
    tree.children(id).any(|child| tree.is_text(child) && !tree.source[tree.span(child)].trim_start().is_empty())
}

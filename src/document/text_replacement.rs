//! Plans `replace_text` patches.
//!
//! The gate judges whole nodes, so each replacement is widened to the sibling nodes that it touches. Replacements whose
//! nodes overlap share one edit.

use super::patch::EditPosition;
use super::splice;
use crate::error::{Code, Error, Result};
use crate::html::{LineIndex, NodeId, Span, Tree};
use crate::sort::StableSort;
use crate::text::truncate_text;

const MAX_LISTED_LINES: usize = 5;
const MAX_EXCERPT_BYTES: usize = 200;

/// An occurrence of `old_text` in the source, and the text that replaces it.
pub struct TextReplacement {
    pub patch_index: usize,
    pub span: Span,
    pub text: String,
}

/// The nodes that are rewritten for `replacements`. `target` and `position` are those of the resulting edit.
pub struct ReplacementScope {
    pub target: NodeId,
    pub position: EditPosition,
    pub span: Span,
    pub replacements: Vec<TextReplacement>,
}

impl TextReplacement {
    /// Finds the one occurrence of `old_text` in the content of the element `id`. CRLF and LF match each other, and
    /// `content` gets the line ends of a file that has only CRLF.
    pub fn from_patch(tree: &Tree, id: NodeId, patch_index: usize, old_text: &str, content: &str) -> Result<Self> {
        let content_span = tree.content_span(id);
        let source = &tree.source[content_span.clone()];
        let (haystack, needle) = (source.replace("\r\n", "\n"), old_text.replace("\r\n", "\n"));
        // The offset in `haystack` of each line feed that has lost its carriage return.
        let crlf_offsets: Vec<usize> =
            source.match_indices("\r\n").enumerate().map(|(count, (offset, _))| offset - count).collect();
        let to_source_offset =
            |offset: usize| content_span.start + offset + crlf_offsets.partition_point(|crlf| *crlf < offset);
        // Occurrences may overlap, as `aa` does in `aaa`.
        let first_length = needle.chars().next().map_or(1, char::len_utf8);
        let find_from = |start: usize| Some(start + haystack.get(start..)?.find(&needle)?);
        let offsets: Vec<usize> = std::iter::successors(find_from(0), |offset| find_from(offset + first_length))
            .take(MAX_LISTED_LINES)
            .collect();
        let get_line_number = |offset| LineIndex::new(tree.source).get_line_number(offset);
        let error = match offsets[..] {
            [offset] => {
                let crlf_count = tree.source.matches("\r\n").count();
                let has_only_crlf = crlf_count > 0 && crlf_count == tree.source.matches('\n').count();
                let text =
                    if has_only_crlf { content.replace("\r\n", "\n").replace('\n', "\r\n") } else { content.into() };
                let span = to_source_offset(offset)..to_source_offset(offset + needle.len());
                return Ok(TextReplacement { patch_index, span, text });
            }
            [] => {
                let (line, actual) = (get_line_number(tree.start(id)), truncate_text(source, MAX_EXCERPT_BYTES));
                let message = format!(
                    "patches[{patch_index}]: the element at line {line} does not contain `old_text`. Its content is: \
                     {actual}"
                );
                let hint =
                    "Copy `old_text` from `snapshot`: it is source, with its whitespace and character references.";
                Error::new(Code::AnchorDrifted, message, hint).with_detail("line", line).with_detail("actual", actual)
            }
            _ => {
                let lines: Vec<usize> =
                    offsets.iter().map(|offset| get_line_number(to_source_offset(*offset))).collect();
                let message = format!("patches[{patch_index}]: `old_text` occurs more than once, at lines {lines:?}");
                let hint = "Add surrounding source to `old_text` and `content`, or select a smaller element.";
                Error::new(Code::AnchorAmbiguous, message, hint).with_detail("lines", lines)
            }
        };
        Err(error.into_rejection().with_detail("patch", patch_index))
    }

    /// Returns the smallest run of sibling nodes below `id` that contains the replacement.
    pub fn into_scope(self, tree: &Tree, mut id: NodeId) -> ReplacementScope {
        let contains = |outer: &Span, inner: &Span| outer.start <= inner.start && inner.end <= outer.end;
        loop {
            let is_touched = |span: Span| span.start < self.span.end && self.span.start < span.end;
            let children: Vec<NodeId> = tree.children(id).filter(|child| is_touched(tree.span(*child))).collect();
            let has_copy = children.iter().any(|child| tree.is_copy(*child));
            if let [child] = children[..]
                && !has_copy
                && tree.is_element(child)
                && contains(&tree.content_span(child), &self.span)
            {
                id = child;
                continue;
            }
            let run =
                children.iter().map(|child| tree.span(*child)).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
            let content_span = tree.content_span(id);
            let (target, position, span) = match run {
                Some(run) if !has_copy && contains(&run, &self.span) && contains(&content_span, &run) => {
                    (children[0], EditPosition::Element, run)
                }
                // The replacement touches source that belongs to no node, such as a stray end tag.
                _ => (id, EditPosition::Content, content_span),
            };
            return ReplacementScope { target, position, span, replacements: vec![self] };
        }
    }
}

impl ReplacementScope {
    /// Returns the new source of `span`. The replacements must not overlap.
    pub fn build_text(&self, source: &str) -> String {
        let start = self.span.start;
        let edits = self.replacements.iter().map(|item| (item.span.start - start..item.span.end - start, &*item.text));
        splice::apply_edits(&source[self.span.clone()], edits).0
    }
}

/// Merges the scopes that overlap, and sorts the replacements of each.
pub fn merge_scopes(mut scopes: Vec<ReplacementScope>) -> Vec<ReplacementScope> {
    scopes.sort_stable_by_key(|scope| (scope.span.start, std::cmp::Reverse(scope.span.end)));
    let mut merged: Vec<ReplacementScope> = Vec::new();
    for scope in scopes {
        match merged.last_mut().filter(|last| scope.span.start < last.span.end) {
            Some(last) => {
                last.span.end = last.span.end.max(scope.span.end);
                last.replacements.extend(scope.replacements);
            }
            None => merged.push(scope),
        }
    }
    merged.iter_mut().for_each(|scope| scope.replacements.sort_stable_by_key(|item| item.span.start));
    merged
}

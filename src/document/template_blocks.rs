//! The block structure of a template, and the check that a patch preserves it.
//!
//! The HTML parser knows nothing of blocks, so an element's span can include a block boundary, or can end at the
//! wrong end tag when two branches each have a start tag.

use std::collections::HashMap;

use super::edit::Edit;
use super::gate_check::GateCheck;
use super::patch::EditPosition;
use super::splice::{self, ByteOrigin, Splice};
use super::template_keywords::{Marker, Role, find_markers, is_listed};
use super::template_tags::{Tag, TagKind, TemplateSyntax, scan_tags};
use crate::html::{LineIndex, NodeId, Span, Tree};
use crate::text::{collapse_whitespace, truncate_text};

/// How many unclosed blocks an end tag may skip in search of its start. This keeps the matching linear.
const MAX_UNCLOSED_DEPTH: usize = 16;
const STATEMENTS_WITHOUT_BRANCHES: &str = "block macro call filter with autoescape spaceless set";

/// The failed check, the index of the patch, and the message.
type Violation = (GateCheck, usize, String);

pub struct Template<'a> {
    source: &'a str,
    pub syntax: TemplateSyntax,
    tags: Vec<Tag>,
    markers: Vec<Marker>,
    /// For each marker, the span of its block. None if it has no matching start or end.
    block_spans: Vec<Option<Span>>,
    /// For each marker, the branch that the text after it is in.
    branches: Vec<Branch>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Branch {
    /// Of the marker that starts the branch. None outside all blocks.
    marker_index: Option<usize>,
    depth: usize,
}

impl<'a> Template<'a> {
    pub fn from_source(source: &'a str) -> Template<'a> {
        let tags = scan_tags(source);
        let markers = find_markers(source, &tags);
        let (mut block_spans, mut branches) = (vec![None; markers.len()], Vec::new());
        // For each open block, the indices of its markers.
        let mut stack: Vec<Vec<usize>> = Vec::new();
        for (index, marker) in markers.iter().enumerate() {
            match marker.role {
                Role::Open | Role::OpenIfClosed => stack.push(vec![index]),
                Role::Branch => {
                    let accepts_branch = |block: &&mut Vec<usize>| {
                        let (first, last) = (&markers[block[0]], &markers[block[block.len() - 1]]);
                        first.kind == marker.kind
                            && !(first.kind == TagKind::Statement
                                && is_listed(STATEMENTS_WITHOUT_BRANCHES, &first.name))
                            && !(last.role == Role::Branch && last.name == "else" && marker.name.starts_with("el"))
                    };
                    stack.last_mut().filter(accepts_branch).into_iter().for_each(|block| block.push(index));
                }
                Role::Close => {
                    let is_match = |block: &Vec<usize>| {
                        (markers[block[0]].kind, &markers[block[0]].name) == (marker.kind, &marker.name)
                    };
                    if let Some(distance) = stack.iter().rev().take(MAX_UNCLOSED_DEPTH).position(is_match) {
                        let block = stack.split_off(stack.len() - distance - 1).swap_remove(0);
                        let span = markers[block[0]].span.start..marker.span.end;
                        block.into_iter().chain([index]).for_each(|member| block_spans[member] = Some(span.clone()));
                    }
                }
            }
            let marker_index = stack.last().and_then(|block| block.last().copied());
            branches.push(Branch { marker_index, depth: stack.len() });
        }
        Template { source, syntax: TemplateSyntax::from_tags(&tags), tags, markers, block_spans, branches }
    }

    /// Rejects an edit whose position depends on a tag that the HTML parser has misread.
    pub fn check_targets(&self, tree: &Tree, edits: &[Edit]) -> Option<Violation> {
        if self.syntax.is_empty() {
            return None;
        }
        let conditional: Vec<NodeId> = tree.iter_nodes().filter(|id| self.has_conditional_tag(tree, *id)).collect();
        edits.iter().find_map(|edit| {
            let (id, span) = (edit.target, tree.span(edit.target));
            let reject = |reason: String| {
                let message = format!("{reason}; target another element, or edit the file itself");
                Some((GateCheck::NoOutOfBounds, edit.patch_index, message))
            };
            if tree.is_implied(id) {
                return None;
            }
            let uses_end = matches!(
                edit.position,
                EditPosition::Element | EditPosition::Content | EditPosition::ContentEnd | EditPosition::After
            );
            if (matches!(edit.position, EditPosition::ContentStart | EditPosition::Content)
                || (uses_end && tree.is_void(id)))
                && let Some(tag) = self.find_tag_at(tree.content_span(id).start - 1)
            {
                return reject(format!(
                    "the `>` in {} ends the target's start tag early",
                    self.describe_span(&tag.span)
                ));
            }
            if !uses_end || tree.is_void(id) {
                return None;
            }
            if !tree.has_end_tag(id)
                && matches!(edit.position, EditPosition::ContentEnd | EditPosition::After)
                && let Some(marker) = self.list_crossing_markers(&span).next()
            {
                return reject(format!(
                    "the target has no end tag and extends past {}",
                    self.describe_span(&marker.span)
                ));
            }
            let shifts_end = |inner: &&NodeId| {
                let lacks_end_tag = !tree.has_end_tag(id) && !is_listed("html body", tree.lowercase_name(id));
                span.contains(&tree.start(**inner)) && (lacks_end_tag || tree.name(**inner) == tree.name(id))
            };
            let inner = *conditional.iter().find(shifts_end)?;
            let start_tag = self.describe_span(&(tree.start(inner)..tree.content_span(inner).start));
            reject(format!("the target's end is unknown, because {start_tag} starts or ends in a template branch"))
        })
    }

    /// Compares the blocks of `patched` with this template's. `splices` correspond to `edits`.
    pub fn check_result(&self, patched: &str, edits: &[Edit], splices: &[Splice]) -> Option<Violation> {
        if self.syntax.is_empty() {
            return None;
        }
        let result = Template::from_source(patched);
        for (edit, Splice { old, new }) in edits.iter().zip(splices) {
            if let Some(tag) = self.find_split_tag(old) {
                let message = format!("it would cut through {}; edit the file itself", self.describe_span(&tag.span));
                return Some((GateCheck::NoOutOfBounds, edit.patch_index, message));
            }
            let first_index = result.tags.partition_point(|tag| tag.span.start < new.start);
            let mut new_tags = result.tags[first_index..].iter().take_while(|tag| tag.span.start < new.end);
            let is_unterminated = |tag: &&Tag| !tag.is_terminated && self.syntax.has_kind(tag.kind);
            if let Some(tag) = result.find_split_tag(new).or_else(|| new_tags.find(is_unterminated)) {
                let message =
                    format!("the template tag {} does not end within the content", result.describe_span(&tag.span));
                return Some((GateCheck::ParseOk, edit.patch_index, message));
            }
            let mut restored = result.list_crossing_markers(new);
            let is_lost = |marker: &&Marker| !restored.any(|other| other.get_key() == marker.get_key());
            if let Some(marker) = self.list_crossing_markers(old).find(is_lost) {
                let tag = self.describe_span(&marker.span);
                let message = format!("it would remove {tag} without the rest of that template block");
                return Some((GateCheck::NoOutOfBounds, edit.patch_index, message));
            }
        }
        let mut surplus = HashMap::new();
        result.list_unmatched_markers().for_each(|marker| *surplus.entry(marker.get_key()).or_insert(0) += 1);
        self.list_unmatched_markers().for_each(|marker| *surplus.entry(marker.get_key()).or_insert(0) -= 1);
        let unmatched = result.list_unmatched_markers().filter(|marker| surplus[&marker.get_key()] > 0);
        let is_kept = |marker: &&Marker| {
            matches!(splice::find_byte_origin(splices, marker.span.start), ByteOrigin::Unchanged { .. })
        };
        let marker = unmatched.min_by_key(is_kept)?;
        let edit_index = match splice::find_byte_origin(splices, marker.span.start) {
            ByteOrigin::Spliced { index, .. } => index,
            // A new marker has taken the match of this one.
            ByteOrigin::Unchanged { .. } => {
                splices.iter().position(|splice| result.list_crossing_markers(&splice.new).next().is_some())?
            }
        };
        let message =
            format!("the template tag {} would have no matching start or end", result.describe_span(&marker.span));
        Some((GateCheck::TagBalanced, edits[edit_index].patch_index, message))
    }

    /// Whether the element pairs a start tag and an end tag that are not always rendered together.
    fn has_conditional_tag(&self, tree: &Tree, id: NodeId) -> bool {
        if !tree.is_element(id) || tree.tag_offset(id).is_none() || tree.is_void(id) {
            return false;
        }
        let [start, end] = [tree.start(id), tree.content_end(id)].map(|offset| {
            let count = self.markers.partition_point(|marker| marker.span.end <= offset);
            self.branches[..count].last().copied().unwrap_or_default()
        });
        let is_alternative = |branch: Branch| branch.marker_index.is_some_and(|i| self.markers[i].role == Role::Branch);
        start != end
            && (tree.has_end_tag(id) || !tree.html_name(id).has_optional_end_tag())
            && (start.depth != end.depth || is_alternative(start) || is_alternative(end))
    }

    /// The markers in `span` whose block is not entirely in it.
    fn list_crossing_markers(&self, span: &Span) -> impl Iterator<Item = &Marker> {
        let first_index = self.markers.partition_point(|marker| marker.span.start < span.start);
        let is_contained = |block: &Span| span.start <= block.start && block.end <= span.end;
        (first_index..self.markers.len())
            .take_while(|index| self.markers[*index].span.end <= span.end)
            .filter(move |index| !self.block_spans[*index].as_ref().is_some_and(is_contained))
            .map(|index| &self.markers[index])
    }

    fn list_unmatched_markers(&self) -> impl Iterator<Item = &Marker> {
        self.markers.iter().zip(&self.block_spans).filter(|(_, block)| block.is_none()).map(|(marker, _)| marker)
    }

    fn find_tag_at(&self, offset: usize) -> Option<&Tag> {
        let tag = self.tags.get(self.tags.partition_point(|tag| tag.span.end <= offset))?;
        (tag.is_terminated && tag.span.start <= offset).then_some(tag)
    }

    /// A tag that has an edge of `span` strictly inside it.
    fn find_split_tag(&self, span: &Span) -> Option<&Tag> {
        [span.start, span.end].into_iter().find_map(|edge| self.find_tag_at(edge).filter(|tag| tag.span.start < edge))
    }

    fn describe_span(&self, span: &Span) -> String {
        let line = LineIndex::new(self.source).get_line_number(span.start);
        format!("`{}` (line {line})", collapse_whitespace(&truncate_text(&self.source[span.clone()], 80)))
    }
}

impl Marker {
    fn get_key(&self) -> (Role, TagKind, &str) {
        (self.role, self.kind, &self.name)
    }
}

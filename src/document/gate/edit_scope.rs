//! `NO_OUT_OF_BOUNDS`: after reparsing, every old node must keep its position in the tree, and every new node must be
//! at its insertion point.
//!
//! A node is identified by its offset in the old source. Elements without source text, such as an implied `tbody`,
//! appear and disappear with their content, so they only count as part of the parent context of their children.
//! Whitespace between tags is ignored.

use super::finding::{CheckFailure, format_source_excerpt};
use crate::document::edit::{self, Edit, EditPlan};
use crate::document::gate_check::GateCheck;
use crate::document::patch::EditPosition;
use crate::document::splice::{self, ByteOrigin, Splice};
use crate::document::template;
use crate::html::names::{self, TagName};
use crate::html::{NodeId, NodeKind, Tree};
use crate::sort::StableSort;

/// The structure of the old tree, excluding the edited nodes.
pub(super) struct TreeSkeleton {
    fingerprints: Vec<NodeFingerprint>,
    /// For each edit, the expected position of its content.
    insertion_points: Vec<InsertionPoint>,
}

/// An unedited node: its old offset, and a hash of its kind, length and parent context.
#[derive(Clone, Copy, PartialEq)]
struct NodeFingerprint(u32, u32);

#[derive(Clone, Copy, Default)]
struct InsertionPoint {
    /// The sequence number of the insertion point in a traversal of the tree.
    traversal_order: usize,
    preceding_count: usize,
    context: ParentContext,
}

/// The elements that enclose a node's children.
#[derive(Clone, Copy, Default)]
struct ParentContext {
    parent: SourceParent,
    /// The innermost implied element below `parent`.
    implied: Option<TagName>,
    /// A hash of all elements below `parent` that have no source text.
    wrapper_hash: u32,
}

/// The nearest ancestor that has source text.
#[derive(Clone, Copy, PartialEq, Default)]
enum SourceParent {
    #[default]
    Document,
    Old(usize),
    /// Created or removed by the edit with this index.
    Edited(usize),
}

enum NodeFragment {
    Unchanged(NodeFingerprint),
    Edited(usize),
}

/// Converts `edits` to splices whose old and new ranges are equal, so that they apply to the old text.
pub(super) fn to_identity_splices(edits: &[Edit]) -> Vec<Splice> {
    edits.iter().map(|edit| Splice { old: edit.span.clone(), new: edit.span.clone() }).collect()
}

impl TreeSkeleton {
    /// Also sorts the `edits` that share an offset into tree order.
    pub fn from_tree(tree: &Tree, edits: &mut Vec<Edit>) -> TreeSkeleton {
        let mut by_target: Vec<(NodeId, EditPosition, usize)> =
            edits.iter().zip(0..).map(|(edit, edit_index)| (edit.target, edit.position, edit_index)).collect();
        by_target.sort_stable();
        let (mut fingerprints, mut insertion_points, mut traversal_order) =
            (Vec::new(), vec![InsertionPoint::default(); edits.len()], 0);
        let mut record_insertion_points =
            |id: NodeId, positions: [EditPosition; 2], context: ParentContext, preceding_count: usize| {
                let target_edits =
                    by_target[by_target.partition_point(|row| (row.0, row.1) < (id, positions[0]))..].iter();
                for (.., edit_index) in target_edits.take_while(|row| (row.0, row.1) <= (id, positions[1])) {
                    traversal_order += 1;
                    insertion_points[*edit_index] = InsertionPoint { traversal_order, preceding_count, context };
                }
            };
        let mut is_target = vec![false; tree.node_count()];
        edits.iter().for_each(|edit| is_target[edit.target.index()] = true);
        let reader = FragmentReader { tree, splices: &to_identity_splices(edits), edits };
        let mut open_elements: Vec<(NodeId, ParentContext)> = Vec::new();
        for next in tree.walk_subtree(NodeId::DOCUMENT, |_, _| true).map(Some).chain([None]) {
            let get_parent_context = |open_elements: &[(NodeId, ParentContext)]| {
                open_elements.last().map(|(_, context)| *context).unwrap_or_default()
            };
            while open_elements.len() > next.map_or(0, |(_, depth)| depth) {
                if let Some((id, child_context)) = open_elements.pop().filter(|(id, _)| is_target[id.index()]) {
                    record_insertion_points(
                        id,
                        [EditPosition::ContentEnd, EditPosition::EndTag],
                        child_context,
                        fingerprints.len(),
                    );
                    record_insertion_points(
                        id,
                        [EditPosition::After; 2],
                        get_parent_context(&open_elements),
                        fingerprints.len(),
                    );
                }
            }
            let Some((id, _)) = next else { break };
            let (context, preceding_count) = (get_parent_context(&open_elements), fingerprints.len());
            let child_context = reader.read_node(id, context, |fragment| {
                fingerprints.extend(if let NodeFragment::Unchanged(fingerprint) = fragment {
                    Some(fingerprint)
                } else {
                    None
                })
            });
            if is_target[id.index()] {
                let moved_count = count_moved_template_code(tree, id, &fingerprints[..preceding_count]);
                record_insertion_points(id, [EditPosition::Before; 2], context, preceding_count - moved_count);
                record_insertion_points(id, [EditPosition::Element, EditPosition::StartTag], context, preceding_count);
                record_insertion_points(
                    id,
                    [EditPosition::ContentStart, EditPosition::Content],
                    child_context,
                    fingerprints.len(),
                );
            }
            open_elements.push((id, child_context));
        }
        let mut sorted: Vec<(Edit, InsertionPoint)> = edits.drain(..).zip(insertion_points).collect();
        sorted.sort_stable_by_key(|(edit, insertion_point)| {
            (edit.span.start, edit.span.end, insertion_point.traversal_order)
        });
        let insertion_points;
        (*edits, insertion_points) = sorted.into_iter().unzip();
        TreeSkeleton { fingerprints, insertion_points }
    }

    /// Returns a failure for the first difference between the new `tree` and this skeleton.
    pub fn compare_with_tree(
        &self,
        old: &str,
        tree: &Tree,
        plan: &EditPlan,
        splices: &[Splice],
    ) -> Option<CheckFailure> {
        let reader = FragmentReader { tree, splices, edits: &plan.edits };
        let make_failure = |patch_index: Option<usize>, message| {
            Some(CheckFailure { check: GateCheck::NoOutOfBounds, patch_index, message })
        };
        let report_moved_node = |NodeFingerprint(offset, _): NodeFingerprint, description: String| {
            let nearest = plan.edits.partition_point(|edit| edit.span.start <= offset as usize).saturating_sub(1);
            let end = old[offset as usize..].find('>').map_or(old.len(), |length| offset as usize + length + 1);
            let message =
                format!("{}, which is not a target, {description}", format_source_excerpt(old, offset as usize..end));
            make_failure(plan.edits.get(nearest).map(|edit| edit.patch_index), message)
        };
        let (mut open_elements, mut matched_count, mut fragments) = (Vec::<ParentContext>::new(), 0, Vec::new());
        for (id, depth) in tree.walk_subtree(NodeId::DOCUMENT, |_, _| true) {
            open_elements.truncate(depth);
            let context = open_elements.last().copied().unwrap_or_default();
            let child_context = reader.read_node(id, context, |fragment| fragments.push(fragment));
            for fragment in fragments.drain(..) {
                match (fragment, self.fingerprints.get(matched_count)) {
                    (NodeFragment::Unchanged(fingerprint), Some(expected)) if fingerprint == *expected => {
                        matched_count += 1
                    }
                    (NodeFragment::Unchanged(fingerprint), Some(expected)) if fingerprint.0 > expected.0 => {
                        return report_moved_node(*expected, "would be lost or moved".into());
                    }
                    (NodeFragment::Unchanged(fingerprint), _) => {
                        return report_moved_node(
                            fingerprint,
                            format!("would be parsed differently, in {}", describe_parent(tree, id)),
                        );
                    }
                    (NodeFragment::Edited(edit_index), _)
                        if context.parent == SourceParent::Edited(edit_index)
                            || self.insertion_points[edit_index].accepts_context(context, matched_count) => {}
                    (NodeFragment::Edited(edit_index), _) => {
                        let excerpt = format_source_excerpt(
                            tree.source,
                            tree.span(id).start.max(splices[edit_index].new.start)
                                ..tree.span(id).end.min(splices[edit_index].new.end),
                        );
                        return make_failure(
                            Some(plan.edits[edit_index].patch_index),
                            format!(
                                "{excerpt} does not stay at its insertion point: the parser moves it into {}",
                                describe_parent(tree, id)
                            ),
                        );
                    }
                }
            }
            if let (SourceParent::Old(offset), true) =
                (child_context.parent, child_context.parent != context.parent && !plan.expected_attributes.is_empty())
                && let Some((patch_index, _)) = plan
                    .expected_attributes
                    .get(&offset)
                    .filter(|(_, expected_attributes)| *expected_attributes != edit::collect_attributes(tree, id))
            {
                let tag = format_source_excerpt(tree.source, tree.start(id)..tree.content_span(id).start);
                return make_failure(Some(*patch_index), format!("{tag} would not have the requested attributes"));
            }
            open_elements.push(child_context);
        }
        report_moved_node(*self.fingerprints.get(matched_count)?, "would be lost".into())
    }
}

/// The parser moves template code between the rows of the table `id` in front of it. Returns how many of the last
/// `preceding` nodes are such code, which follows content that is inserted before the table.
fn count_moved_template_code(tree: &Tree, id: NodeId, preceding: &[NodeFingerprint]) -> usize {
    let offsets = preceding.iter().rev().map(|fingerprint| fingerprint.0 as usize);
    let moved: Vec<usize> = offsets.take_while(|offset| tree.span(id).contains(offset)).collect();
    let is_code = |offset: &usize| template::find_template_code(tree.source, *offset..offset + 1).next().is_some();
    if moved.iter().any(is_code) { moved.len() } else { 0 }
}

impl InsertionPoint {
    /// Returns whether content in `context` is at this insertion point. Content may imply wrapper elements, as a row
    /// implies a `tbody`, but must not leave an implied table element or the implied `head`.
    fn accepts_context(&self, context: ParentContext, preceding_count: usize) -> bool {
        let is_context_preserved = match self.context.implied {
            Some(names::TBODY) => matches!(context.implied, Some(names::TBODY | names::TR)),
            Some(names::TR | names::COLGROUP) => context.implied == self.context.implied,
            Some(names::HEAD) => context.implied != Some(names::BODY),
            _ => true,
        };
        is_context_preserved && context.parent == self.context.parent && preceding_count == self.preceding_count
    }
}

/// Converts nodes of the old tree and the new tree into comparable fragments.
struct FragmentReader<'a> {
    tree: &'a Tree<'a>,
    splices: &'a [Splice],
    edits: &'a [Edit],
}

impl FragmentReader<'_> {
    /// Calls `emit` for each fragment of the node `id` in `context`, and returns the context of the node's children.
    fn read_node(&self, id: NodeId, context: ParentContext, mut emit: impl FnMut(NodeFragment)) -> ParentContext {
        let tree = self.tree;
        let origin = splice::find_byte_origin(self.splices, tree.start(id));
        let make_fingerprint = |offset: usize, kind: u32, length: usize, wrapper_hash: u32| {
            NodeFragment::Unchanged(NodeFingerprint(
                offset as u32,
                [kind, length as u32, wrapper_hash].into_iter().fold(context.parent.to_key(), combine_hash),
            ))
        };
        match (tree.kind(id), origin) {
            (NodeKind::Text(decoding), _) => {
                let preserves_whitespace =
                    tree.parent(id).is_some_and(|parent| tree.html_name(parent).drops_first_line_break());
                let mut span = tree.span(id);
                while !span.is_empty() {
                    let origin = splice::find_byte_origin(self.splices, span.start);
                    let (ByteOrigin::Unchanged { end_offset, .. } | ByteOrigin::Spliced { end_offset, .. }) = origin;
                    let text = &tree.source[span.start..end_offset.min(span.end)];
                    let (rest, trimmed_text) =
                        if preserves_whitespace { (text, text) } else { (text.trim_ascii_start(), text.trim_ascii()) };
                    match origin {
                        _ if trimmed_text.is_empty() => {}
                        ByteOrigin::Unchanged { old_offset: offset, .. } => emit(make_fingerprint(
                            offset + text.len() - rest.len(),
                            4 + decoding as u32,
                            trimmed_text.len(),
                            context.wrapper_hash,
                        )),
                        ByteOrigin::Spliced { index, .. } => emit(NodeFragment::Edited(index)),
                    }
                    span.start += text.len();
                }
                context
            }
            (NodeKind::Comment | NodeKind::Doctype, ByteOrigin::Unchanged { old_offset: offset, .. }) => {
                emit(make_fingerprint(offset, 0, tree.span(id).len(), 0));
                context
            }
            (NodeKind::Document | NodeKind::Comment | NodeKind::Doctype, _) => context,
            (kind, _) => {
                let source_parent = match origin {
                    ByteOrigin::Unchanged { old_offset: offset, .. } => SourceParent::Old(offset),
                    ByteOrigin::Spliced { index, .. } => SourceParent::Edited(index),
                };
                // An implied element that receives an attribute gains a start tag, but is still the same element.
                let has_added_start_tag = matches!(source_parent, SourceParent::Edited(index) if self.edits[index].position == EditPosition::StartTag);
                let name = tree.html_name(id);
                if tree.is_copy(id) {
                    return ParentContext {
                        wrapper_hash: combine_hash(context.wrapper_hash, source_parent.to_key()),
                        ..context
                    };
                } else if (tree.is_implied(id) || has_added_start_tag) && !matches!(name, names::P | names::BR) {
                    let wrapper_hash =
                        tree.lowercase_name(id).bytes().map(u32::from).fold(context.wrapper_hash, combine_hash);
                    return ParentContext { implied: Some(name), wrapper_hash, ..context };
                }
                emit(match source_parent {
                    SourceParent::Edited(index) => NodeFragment::Edited(index),
                    _ => make_fingerprint(
                        source_parent.to_key() as usize,
                        1 + u32::from(kind == NodeKind::Svg) + 2 * u32::from(kind == NodeKind::MathMl),
                        0,
                        context.wrapper_hash,
                    ),
                });
                ParentContext { parent: source_parent, ..ParentContext::default() }
            }
        }
    }
}

impl SourceParent {
    fn to_key(self) -> u32 {
        match self {
            SourceParent::Document => u32::MAX,
            SourceParent::Old(offset) => offset as u32,
            SourceParent::Edited(_) => u32::MAX - 1,
        }
    }
}

fn combine_hash(hash: u32, value: u32) -> u32 {
    (hash ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

fn describe_parent(tree: &Tree, id: NodeId) -> String {
    match tree.parent_element(id) {
        Some(parent) if tree.is_implied(parent) => format!("the implied <{}>", tree.local_name(parent)),
        Some(parent) => {
            let tag = format_source_excerpt(tree.source, tree.start(parent)..tree.content_span(parent).start);
            if tree.has_end_tag(parent) { tag } else { format!("{tag}, which has no end tag before it") }
        }
        None => "no element".to_owned(),
    }
}

//! Compares the elements of two versions, and maps an element from one version to the other.

mod hash_tree;
mod siblings;

pub use hash_tree::HashTree;

use super::splice::{self, ByteOrigin, Splice};
use crate::html::{NodeId, Tree};
use crate::selector::get_stable_id;
use crate::util::get_only_item;

/// A difference between two versions. The descendants of an added or removed element are not listed separately.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElementChange {
    /// The id refers to the new tree.
    Added(NodeId),
    /// The id refers to the old tree.
    Removed(NodeId),
    /// The element's attributes, its direct text, or the order of its children changed.
    Edited { old: NodeId, new: NodeId },
}

/// Returns the elements that differ between `old` and `new`, parents before their children.
pub fn diff_trees(old: &HashTree, new: &HashTree) -> Vec<ElementChange> {
    let (mut changes, mut pending) = (Vec::new(), vec![(0, 0)]);
    while let Some((old_index, new_index)) = pending.pop() {
        let (old_entry, new_entry, pairing) =
            (old.0[old_index], new.0[new_index], siblings::match_children(old, old_index, new, new_index));
        let is_reordered = !pairing.matches.is_sorted_by_key(|pair| pair.new);
        if old_index > 0
            && ((old_entry.attributes_hash, old_entry.text_hash) != (new_entry.attributes_hash, new_entry.text_hash)
                || is_reordered)
        {
            changes.push(ElementChange::Edited { old: old_entry.node, new: new_entry.node });
        }
        changes.extend(pairing.removed.iter().map(|index| ElementChange::Removed(old.0[*index].node)));
        changes.extend(pairing.added.iter().map(|index| ElementChange::Added(new.0[*index].node)));
        let differing = pairing
            .matches
            .iter()
            .filter(|pair| old.0[pair.old].compute_full_hash() != new.0[pair.new].compute_full_hash());
        pending.extend(differing.rev().map(|pair| (pair.old, pair.new)));
    }
    changes
}

/// Maps elements of one version to the corresponding elements of another.
pub struct ElementTracker<'t> {
    old: &'t Tree<'t>,
    new: &'t Tree<'t>,
    /// The splices that convert the new text to the old text.
    inverse_splices: Vec<Splice>,
    hash_trees: std::cell::OnceCell<[HashTree; 2]>,
}

impl<'t> ElementTracker<'t> {
    /// `splices` are the splices that converted the old text to the new text, or empty if they are unknown. With them,
    /// the result is exact for every element whose start tag is unchanged, even among duplicates.
    pub fn new(old: &'t Tree<'t>, new: &'t Tree<'t>, splices: &[Splice]) -> ElementTracker<'t> {
        ElementTracker {
            old,
            new,
            inverse_splices: splices.iter().map(Splice::to_inverse).collect(),
            hash_trees: Default::default(),
        }
    }

    /// Returns the corresponding element in the new version, or `None` if `element` was removed or its match is
    /// ambiguous.
    pub fn track_element(&self, element: NodeId) -> Option<NodeId> {
        let (old, new) = (self.old, self.new);
        let has_source_tag = |tree: &Tree, id: NodeId| tree.tag_offset(id).is_some();
        if self.inverse_splices.is_empty() || !has_source_tag(old, element) {
            return self.match_by_id(element).or_else(|| self.match_by_similarity(element));
        }
        let iter_elements_in = |span: std::ops::Range<usize>| {
            new.iter_elements(NodeId::DOCUMENT)
                .filter(move |id| span.contains(&new.start(*id)) && has_source_tag(new, *id))
        };
        match splice::find_byte_origin(&self.inverse_splices, old.start(element)) {
            ByteOrigin::Unchanged { old_offset: offset, .. } => iter_elements_in(offset..offset + 1).next(),
            ByteOrigin::Spliced { index, .. } => {
                let Splice { old: content, new: replaced } = &self.inverse_splices[index];
                let is_inside = |id: &NodeId| content.contains(&new.start(*id)) && has_source_tag(new, *id);
                // If exactly one element replaces `element`, it is treated as the same element after an edit.
                let iter_outermost = || {
                    iter_elements_in(content.clone())
                        .filter(|id| !new.ancestors(*id).any(|ancestor| is_inside(&ancestor)))
                };
                let find_replacement = || get_only_item(iter_outermost()).filter(|_| old.span(element) == *replaced);
                let is_new = |id: &NodeId| {
                    matches!(
                        splice::find_byte_origin(&self.get_forward_splices(), new.start(*id)),
                        ByteOrigin::Spliced { .. }
                    )
                };
                self.match_by_id(element)
                    .filter(is_new)
                    .or_else(|| self.match_by_similarity(element).filter(is_inside))
                    .or_else(find_replacement)
            }
        }
    }

    fn get_forward_splices(&self) -> Vec<Splice> {
        self.inverse_splices.iter().map(Splice::to_inverse).collect()
    }

    fn match_by_id(&self, element: NodeId) -> Option<NodeId> {
        let id = get_stable_id(self.old, element)?;
        let find_only_element = |tree: &Tree| {
            get_only_item(
                tree.iter_elements(NodeId::DOCUMENT)
                    .filter(|other| tree.get_attribute(*other, "id").as_ref() == Some(&id)),
            )
        };
        find_only_element(self.old).and(find_only_element(self.new))
    }

    /// Descends from the nearest ancestor that matches by id. Returns `None` at the first uncertain step.
    fn match_by_similarity(&self, element: NodeId) -> Option<NodeId> {
        let [old, new] = self.hash_trees.get_or_init(|| [self.old, self.new].map(HashTree::from_tree));
        let find_index = |hash_tree: &HashTree, id: NodeId| hash_tree.0.iter().position(|entry| entry.node == id);
        let target_index = find_index(old, element)?;
        let match_ancestor = |ancestor: NodeId| {
            self.match_by_id(ancestor).and_then(|found| Some((find_index(old, ancestor)?, find_index(new, found)?)))
        };
        let (mut old_index, mut new_index) = self.old.ancestors(element).find_map(match_ancestor).unwrap_or((0, 0));
        while old_index != target_index {
            if old.0[old_index].content_hash == new.0[new_index].content_hash {
                return new.0.get(new_index + target_index - old_index).map(|entry| entry.node);
            }
            let child = old.list_children(old_index).into_iter().rfind(|child| *child <= target_index)?;
            let sibling_match = siblings::match_children(old, old_index, new, new_index)
                .matches
                .into_iter()
                .find(|pair| pair.old == child && pair.is_certain);
            // The child may have been moved or wrapped. It still matches if it is unchanged and has no duplicate.
            let find_unique_copy = |hash_tree: &HashTree, parent: usize| {
                get_only_item(
                    (parent..parent + hash_tree.0[parent].subtree_size as usize)
                        .filter(|index| hash_tree.0[*index].compute_full_hash() == old.0[child].compute_full_hash()),
                )
            };
            let find_moved = || {
                find_unique_copy(old, old_index)
                    .and(find_unique_copy(new, new_index))
                    .filter(|_| !old.0[child].is_non_alphabetic_leaf())
            };
            (old_index, new_index) = (child, sibling_match.map(|pair| pair.new).or_else(find_moved)?);
        }
        Some(new.0[new_index].node)
    }
}

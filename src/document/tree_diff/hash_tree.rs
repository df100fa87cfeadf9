//! A tree reduced to hashes of its elements, which suffices for comparing it with another tree.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::html::names::TEMPLATE;
use crate::html::{NodeId, Tree};
use crate::selector::TEST_ATTRIBUTES;

/// The document node, followed by its elements in document order. It outlives the tree, and is much smaller.
pub struct HashTree(pub(super) Vec<HashEntry>);

/// The hashes of one element. They ignore comments, the amount of whitespace and the order of attributes.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct HashEntry {
    pub node: NodeId,
    /// The number of entries in the subtree, including this entry.
    pub subtree_size: u32,
    /// A hash of the tag, the id and the test attributes.
    pub name_hash: u32,
    pub attributes_hash: u32,
    /// A hash of the element's direct text. The lowest bit is set if that text contains a letter.
    pub text_hash: u32,
    /// A hash of `name_hash` and all of the element's content.
    pub content_hash: u64,
}

impl HashTree {
    pub fn from_tree(tree: &Tree) -> HashTree {
        let count = tree.iter_nodes().filter(|id| tree.is_element(*id)).count();
        let (mut entries, mut open_indexes) = (Vec::<HashEntry>::with_capacity(count + 1), Vec::<usize>::new());
        for next in
            tree.walk_subtree(NodeId::DOCUMENT, |id, _| !tree.is_html_element(id, TEMPLATE)).map(Some).chain([None])
        {
            while let Some(index) =
                (open_indexes.len() > next.map_or(0, |(_, depth)| depth)).then(|| open_indexes.pop()).flatten()
            {
                entries[index].subtree_size = (entries.len() - index) as u32;
                let full_hash = entries[index].compute_full_hash();
                open_indexes.last().into_iter().for_each(|parent| {
                    entries[*parent].content_hash = combine_hash(entries[*parent].content_hash, full_hash)
                });
            }
            match (next, open_indexes.last()) {
                (Some((id, _)), Some(parent)) if tree.is_text(id) => entries[*parent].add_text(&tree.decode_data(id)),
                (Some((id, depth)), _) if depth == 0 || tree.is_element(id) => {
                    open_indexes.push(entries.len());
                    entries.push(HashEntry::from_element(tree, id));
                }
                _ => {}
            }
        }
        HashTree(entries)
    }

    pub(super) fn list_children(&self, index: usize) -> Vec<usize> {
        let filter_in_subtree =
            |child: usize| Some(child).filter(|child| *child < index + self.0[index].subtree_size as usize);
        std::iter::successors(filter_in_subtree(index + 1), |child| {
            filter_in_subtree(child + self.0[*child].subtree_size as usize)
        })
        .collect()
    }
}

impl HashEntry {
    fn from_element(tree: &Tree, node: NodeId) -> HashEntry {
        let (mut name_hash, mut attributes_hash) = (compute_hash(tree.lowercase_name(node)), 0u64);
        for attribute in tree.iter_source_attributes(node) {
            let attribute_hash = compute_hash((attribute.name(), attribute.decode_value()));
            attributes_hash = attributes_hash.wrapping_add(attribute_hash);
            let is_identifying = attribute.has_name("id")
                || TEST_ATTRIBUTES.iter().any(|test_attribute| attribute.has_name(test_attribute));
            name_hash = if is_identifying { combine_hash(name_hash, attribute_hash) } else { name_hash };
        }
        let mut entry = HashEntry {
            node,
            subtree_size: 1,
            name_hash: name_hash as u32,
            attributes_hash: attributes_hash as u32,
            text_hash: 0,
            content_hash: name_hash,
        };
        if tree.is_html_element(node, TEMPLATE) {
            entry.add_text(&tree.source[tree.content_span(node)]);
        }
        entry
    }

    fn add_text(&mut self, text: &str) {
        for word in text.split_ascii_whitespace() {
            let (has_letter, word_hash) =
                (self.text_hash & 1 == 1 || word.contains(char::is_alphabetic), compute_hash(word));
            (self.text_hash, self.content_hash) = (
                combine_hash(self.text_hash.into(), word_hash) as u32 & !1 | u32::from(has_letter),
                combine_hash(self.content_hash, word_hash),
            );
        }
    }

    /// Returns whether the element contains only digits or symbols, which another element may contain by coincidence.
    pub fn is_non_alphabetic_leaf(&self) -> bool {
        self.subtree_size == 1 && self.text_hash != 0 && self.text_hash & 1 == 0
    }

    pub fn compute_full_hash(&self) -> u64 {
        combine_hash(self.content_hash, self.attributes_hash.into())
    }
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn combine_hash(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(29) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
}

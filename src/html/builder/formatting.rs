//! The list of active formatting elements, and the adoption agency algorithm, which repairs their misnesting.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::{FormattingEntry, TreeBuilder};
use crate::html::names::*;
use crate::html::tokenizer::Token;
use crate::html::tree::{COPY, HAS_ATTRIBUTES, OPEN};
use crate::html::{NodeId, NodeKind};

impl TreeBuilder<'_> {
    pub(super) fn push_marker(&mut self) {
        self.active_formatting.push(FormattingEntry { node: None, name: NAMELESS, attribute_hash: None });
    }

    pub(super) fn clear_to_marker(&mut self) {
        while self.active_formatting.pop().is_some_and(|entry| entry.node.is_some()) {}
    }

    /// The list keeps at most three identical entries (the standard's "Noah's Ark clause").
    pub(super) fn open_formatting_element(&mut self, token: Token) {
        let node = self.insert_html_element(token);
        let active = self.active_formatting.iter().rev().take_while(|entry| entry.node.is_some());
        let (count, same_name_count) = active
            .fold((0, 0), |(count, same_count), entry| (count + 1, same_count + usize::from(entry.name == token.name)));
        self.step_count += count;
        self.active_formatting.push(FormattingEntry { node: Some(node), name: token.name, attribute_hash: None });
        if same_name_count >= 3 {
            let last = self.active_formatting.len() - 1;
            let attribute_hash = self.hash_attributes(last);
            let mut identical_entries = (last - count..last).rev().filter(|index| {
                self.active_formatting[*index].name == token.name && self.hash_attributes(*index) == attribute_hash
            });
            if let Some(earliest) = identical_entries.nth(2) {
                self.active_formatting.remove(earliest);
            }
        }
    }

    fn hash_attributes(&mut self, index: usize) -> u64 {
        let entry = &mut self.active_formatting[index];
        *entry.attribute_hash.get_or_insert_with(|| {
            let mut attributes = entry.node.map(|node| self.tree.collect_attributes(node)).unwrap_or_default();
            attributes.sort_unstable();
            let mut hasher = DefaultHasher::new();
            attributes.hash(&mut hasher);
            hasher.finish()
        })
    }

    /// Reopens the formatting elements that were closed implicitly.
    #[inline]
    pub(super) fn reconstruct_formatting(&mut self) {
        let is_closed = |entry: &&FormattingEntry| entry.node.is_some_and(|node| !self.tree.has_flag(node, OPEN));
        let closed_count = self.active_formatting.iter().rev().take_while(is_closed).count();
        for index in self.active_formatting.len() - closed_count..self.active_formatting.len() {
            let copy = self.clone_entry_element(index);
            self.attach_node(copy, true);
            self.push_element(copy);
        }
    }

    /// Closes the active `<a>` element, because links cannot be nested.
    pub(super) fn close_link(&mut self) {
        if let Some((_, link)) = self.find_active_entry(A) {
            self.run_adoption_agency(A);
            if let Some(index) = self.find_entry_index(link) {
                self.active_formatting.remove(index);
            }
            self.remove_from_stack(link);
        }
    }

    pub(super) fn run_adoption_agency(&mut self, name: TagName) {
        let current = self.current_node();
        if self.current_name() == name {
            let is_last = self.active_formatting.pop_if(|entry| entry.node == Some(current)).is_some();
            if is_last || self.find_entry_index(current).is_none() {
                return self.pop_element();
            }
        }
        for _ in 0..8 {
            let Some((index, element)) = self.find_active_entry(name) else { return self.process_other_end_tag(name) };
            let Some(level) = self.find_level(element) else {
                self.active_formatting.remove(index);
                return;
            };
            if !self.stack.is_in_scope(level) {
                return;
            }
            let Some(block_level) = self.stack.find_first_special_above(level) else {
                self.active_formatting.remove(index);
                return self.pop_through_level(level);
            };
            self.move_block_out(index, level, block_level);
        }
    }

    /// Moves the block at `block_level` out of the formatting element at list position `index`, and inserts a clone of
    /// that element into the block.
    fn move_block_out(&mut self, mut index: usize, level: usize, block_level: usize) {
        let above = self.split_off_stack(block_level + 1);
        let popped = self.split_off_stack(level);
        let [element, ref between @ .., block] = popped[..] else { return };
        let (mut last, mut copies) = (block, Vec::new());
        for (count, &node) in between.iter().rev().enumerate() {
            self.close_before_block(node, block);
            match self.find_entry_index(node) {
                Some(entry) if count < 3 => {
                    let copy = self.clone_entry_element(entry);
                    self.tree.detach_node(last);
                    self.tree.attach_node(last, copy, None);
                    last = copy;
                    copies.push(copy);
                }
                Some(entry) => {
                    self.active_formatting.remove(entry);
                    index -= usize::from(entry < index);
                }
                None => {}
            }
        }
        self.close_before_block(element, block);
        self.tree.detach_node(last);
        let (parent, before) = self.find_insertion_point(self.current_node());
        self.tree.attach_node(last, parent, before);

        let copy = self.clone_entry_element(index);
        while let Some(child) = self.tree.node(block).first_child {
            self.tree.detach_node(child);
            self.tree.attach_node(child, copy, None);
            self.step_count += 1;
        }
        self.tree.attach_node(copy, block, None);
        if let Some(innermost) = copies.first().and_then(|innermost| self.find_entry_index(*innermost)) {
            let entry = self.active_formatting.remove(index);
            self.active_formatting.insert(innermost + usize::from(innermost < index), entry);
        }
        copies.into_iter().rev().chain([block, copy]).chain(above).for_each(|node| self.push_element(node));
    }

    fn close_before_block(&mut self, node: NodeId, block: NodeId) {
        let end = self.tree.node(block).start;
        let node = self.tree.node_mut(node);
        (node.end, node.flags) = (end, node.flags & !OPEN);
    }

    /// Replaces the element of the entry at `index` with a new clone, and returns the clone.
    fn clone_entry_element(&mut self, index: usize) -> NodeId {
        let original = *self.tree.node(self.active_formatting[index].node.unwrap_or(NodeId::DOCUMENT));
        let span = original.start as usize..self.token_offset;
        let copy = self.tree.add_node(NodeKind::Html, original.name, span, COPY | original.flags & HAS_ATTRIBUTES);
        *self.active_formatting[index].node.insert(copy)
    }

    /// Returns the index and node of the last entry called `name` after the last marker.
    fn find_active_entry(&mut self, name: TagName) -> Option<(usize, NodeId)> {
        let index = self.find_last_entry(|entry| entry.node.is_none() || entry.name == name)?;
        Some((index, self.active_formatting[index].node?))
    }

    fn find_entry_index(&mut self, node: NodeId) -> Option<usize> {
        self.find_last_entry(|entry| entry.node.is_none_or(|entry_node| entry_node == node))
            .filter(|index| self.active_formatting[*index].node.is_some())
    }

    fn find_last_entry(&mut self, predicate: impl Fn(&FormattingEntry) -> bool) -> Option<usize> {
        let index = self.active_formatting.iter().rposition(predicate);
        self.step_count += self.active_formatting.len() - index.unwrap_or(0);
        index
    }
}

//! The stack of open elements. Every scope query takes constant time, regardless of depth.
//!
//! Levels start at 1 for the root, and 0 means "none".

use std::iter::successors;

use crate::html::names::*;
use crate::html::{NodeId, NodeKind};

#[derive(Default)]
pub struct OpenElementStack {
    elements: Vec<OpenElement>,
    /// The highest level for each name. Each name has two slots: one for HTML, and the next for SVG and MathML.
    highest_level_by_name: Vec<u32>,
    /// The levels of the elements that stop each kind of search.
    scope_bounds: Vec<u32>,
    special_levels: Vec<u32>,
    list_item_bounds: Vec<u32>,
    /// The levels at which a run of SVG or MathML elements begins.
    foreign_roots: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct OpenElement {
    pub node: NodeId,
    /// `NAMELESS` for an SVG or MathML element.
    pub name: TagName,
    tag_name: TagName,
    /// The next lower level that has the same name.
    previous_same_name_level: u32,
}

impl OpenElement {
    fn slot_index(&self) -> usize {
        2 * usize::from(self.tag_name.0) + usize::from(self.name == NAMELESS)
    }
}

impl OpenElementStack {
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn top(&self) -> Option<OpenElement> {
        self.elements.last().copied()
    }

    pub fn get_at_level(&self, level: usize) -> OpenElement {
        self.elements[level - 1]
    }

    #[inline]
    pub fn push(&mut self, node: NodeId, kind: NodeKind, tag_name: TagName) {
        let level = self.elements.len() as u32 + 1;
        let name = if kind == NodeKind::Html { tag_name } else { NAMELESS };
        let mut element = OpenElement { node, name, tag_name, previous_same_name_level: 0 };
        if self.highest_level_by_name.len() <= element.slot_index() {
            self.highest_level_by_name.resize(element.slot_index() + 1, 0);
        }
        element.previous_same_name_level =
            std::mem::replace(&mut self.highest_level_by_name[element.slot_index()], level);
        let is_integration_point = matches!(
            (kind, tag_name),
            (NodeKind::MathMl, MI | MO | MN | MS | MTEXT | ANNOTATION_XML)
                | (NodeKind::Svg, FOREIGNOBJECT | DESC | TITLE)
        );
        if is_integration_point || name.is_special() {
            self.special_levels.push(level);
            if !matches!(name, ADDRESS | DIV | P) {
                self.list_item_bounds.push(level);
            }
            if is_integration_point || name.is_scope_boundary() {
                self.scope_bounds.push(level);
            }
        }
        if kind != NodeKind::Html && self.top().is_some_and(|below| below.name != NAMELESS) {
            self.foreign_roots.push(level);
        }
        self.elements.push(element);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<NodeId> {
        let level = self.elements.len() as u32;
        let element = self.elements.pop()?;
        self.highest_level_by_name[element.slot_index()] = element.previous_same_name_level;
        for levels in
            [&mut self.special_levels, &mut self.list_item_bounds, &mut self.scope_bounds, &mut self.foreign_roots]
        {
            levels.pop_if(|last| *last == level);
        }
        Some(element.node)
    }

    /// Returns the level of the highest HTML element that has one of `names`, or 0.
    #[inline]
    pub fn find_highest_level(&self, names: &[TagName]) -> usize {
        let get_level = |name: &TagName| {
            self.highest_level_by_name.get(2 * usize::from(name.0)).map_or(0, |get_level| *get_level as usize)
        };
        names.iter().map(get_level).max().unwrap_or(0)
    }

    pub fn contains_name(&self, name: TagName) -> bool {
        self.find_highest_level(&[name]) > 0
    }

    /// Yields the level of every HTML element called `name`, from the top.
    pub fn iter_levels(&self, name: TagName) -> impl Iterator<Item = usize> {
        let to_nonzero = |level: usize| (level > 0).then_some(level);
        successors(to_nonzero(self.find_highest_level(&[name])), move |level| {
            to_nonzero(self.get_at_level(*level).previous_same_name_level as usize)
        })
    }

    pub fn is_in_scope(&self, level: usize) -> bool {
        level >= get_last_level(&self.scope_bounds)
    }

    #[inline]
    pub fn find_in_scope(&self, names: &[TagName]) -> Option<usize> {
        self.find_in_bounded_scope(names, &[])
    }

    /// Like `find_in_scope`, with `bounds` as additional scope boundaries.
    #[inline]
    pub fn find_in_bounded_scope(&self, names: &[TagName], bounds: &[TagName]) -> Option<usize> {
        self.find_from_level(names, get_last_level(&self.scope_bounds).max(self.find_highest_level(bounds)))
    }

    #[inline]
    pub fn find_in_table_scope(&self, names: &[TagName]) -> Option<usize> {
        self.find_from_level(names, self.find_highest_level(&[TABLE, TEMPLATE]))
    }

    /// Returns the level of the element that the standard's "any other end tag" rule closes.
    pub fn find_above_special(&self, name: TagName) -> Option<usize> {
        self.find_from_level(&[name], get_last_level(&self.special_levels))
    }

    /// Returns the level of the list item that a new item closes.
    pub fn find_open_list_item(&self, names: &[TagName]) -> Option<usize> {
        self.find_from_level(names, get_last_level(&self.list_item_bounds))
    }

    pub fn find_first_special_above(&self, level: usize) -> Option<usize> {
        let index = self.special_levels.partition_point(|special| *special as usize <= level);
        self.special_levels.get(index).map(|special| *special as usize)
    }

    /// Returns the level of the SVG or MathML element called `name`, if no HTML element is above it.
    pub fn find_foreign_element(&self, name: TagName) -> Option<usize> {
        let level = *self.highest_level_by_name.get(2 * usize::from(name.0) + 1)? as usize;
        (level >= get_last_level(&self.foreign_roots)).then_some(level)
    }

    #[inline]
    fn find_from_level(&self, names: &[TagName], min_level: usize) -> Option<usize> {
        Some(self.find_highest_level(names)).filter(|level| *level >= min_level.max(1))
    }
}

fn get_last_level(levels: &[u32]) -> usize {
    levels.last().map_or(1, |level| *level as usize)
}

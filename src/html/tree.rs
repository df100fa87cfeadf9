//! The tree: one array of small nodes that point into the source.

use std::borrow::Cow;
use std::collections::HashSet;
use std::iter::successors;
use std::num::NonZeroU32;

use super::names::{self, NAMELESS, NameTable, TEMPLATE, TagName};
use super::text::{self, Decoding};
use super::tokenizer::get_comment_text;
use super::{Attribute, Span, StartTag};

/// Text that the DOM would merge, such as the two halves of `a</stray>b`, is one node per source range here. A
/// template's content is stored as the template's children.
#[derive(Debug)]
pub struct Tree<'a> {
    pub source: &'a str,
    pub format: DocumentFormat,
    /// Whether the doctype, or its absence, triggers quirks mode.
    pub is_quirks_mode: bool,
    /// The start offset of a tag, comment or doctype that is unterminated at the end of the source.
    pub unterminated_offset: Option<usize>,
    /// The offsets of start tags that created no element, end tags that closed none, and misplaced doctypes.
    pub(super) stray_tag_offsets: Vec<u32>,
    /// Additional `<html>` and `<body>` tags, whose attributes are merged into the first: the element and the tag's
    /// offset.
    pub(super) merged_tags: Vec<(NodeId, u32)>,
    pub(super) nodes: Vec<Node>,
    pub(super) names: NameTable,
}

/// The same source always gives the same ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Document,
    Doctype,
    Comment,
    Text(Decoding),
    Html,
    Svg,
    MathMl,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub parent: Option<NodeId>,
    pub first_child: Option<NodeId>,
    pub next: Option<NodeId>,
    /// The previous sibling, or for a first child, the last sibling.
    pub previous: Option<NodeId>,
    pub start: u32,
    /// For an element, where its content ends.
    pub end: u32,
    pub name: TagName,
    pub kind: NodeKind,
    pub flags: u8,
}

pub(super) const IMPLIED: u8 = 1;
pub(super) const COPY: u8 = 2;
pub(super) const HAS_END_TAG: u8 = 4;
pub(super) const VOID: u8 = 8;
pub(super) const HAS_ATTRIBUTES: u8 = 16;
pub(super) const HAS_MERGED_ATTRIBUTES: u8 = 32;
/// Set while the element is on the stack of open elements.
pub(super) const OPEN: u8 = 64;

impl NodeId {
    pub const DOCUMENT: NodeId = NodeId(NonZeroU32::MIN);

    /// Less than [`Tree::node_count`].
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Traversal.
impl Tree<'_> {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Yields every node in creation order.
    pub fn iter_nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.node_count() as u32).map(|index| NodeId(NonZeroU32::MIN.saturating_add(index)))
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.node(id).parent
    }

    pub fn parent_element(&self, id: NodeId) -> Option<NodeId> {
        self.parent(id).filter(|parent| *parent != NodeId::DOCUMENT)
    }

    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        successors(self.parent(id), |id| self.parent(*id))
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        successors(self.node(id).first_child, |id| self.node(*id).next)
    }

    /// Yields the child elements as selectors match them, so a template has none.
    pub fn child_elements(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let is_template = self.is_html_element(id, TEMPLATE);
        self.children(id).filter(move |child| !is_template && self.is_element(*child))
    }

    pub fn next_element(&self, id: NodeId) -> Option<NodeId> {
        successors(self.node(id).next, |id| self.node(*id).next).find(|id| self.is_element(*id))
    }

    pub fn previous_element(&self, id: NodeId) -> Option<NodeId> {
        successors(self.previous_sibling(id), |id| self.previous_sibling(*id)).find(|id| self.is_element(*id))
    }

    /// Yields the nodes after the subtree of `id`, in document order.
    pub fn iter_following(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let find_next_subtree =
            |id: NodeId| [id].into_iter().chain(self.ancestors(id)).find_map(|id| self.node(id).next);
        successors(find_next_subtree(id), move |id| self.node(*id).first_child.or_else(|| find_next_subtree(*id)))
    }

    /// Yields the nodes that start before `id`, nearest first.
    pub fn iter_preceding(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let get_last_child = |id: &NodeId| self.node(self.node(*id).first_child?).previous;
        let find_preceding =
            move |id: &NodeId| successors(self.previous_sibling(*id), get_last_child).last().or(self.parent(*id));
        successors(find_preceding(&id), find_preceding)
    }

    /// Yields `root` and its descendants in document order, each with its depth below `root`. The children of a node
    /// are visited only if `should_enter(node, depth)` is true.
    pub fn walk_subtree(
        &self,
        root: NodeId,
        should_enter: impl Fn(NodeId, usize) -> bool,
    ) -> impl Iterator<Item = (NodeId, usize)> {
        successors(Some((root, 0)), move |&(mut id, mut depth)| {
            if let Some(child) = self.node(id).first_child.filter(|_| should_enter(id, depth)) {
                return Some((child, depth + 1));
            }
            while id != root {
                match self.node(id).next {
                    Some(next) => return Some((next, depth)),
                    None => (id, depth) = (self.parent(id)?, depth - 1),
                }
            }
            None
        })
    }

    /// Yields the elements under `root` that a selector can match, in document order.
    pub fn iter_elements(&self, root: NodeId) -> impl Iterator<Item = NodeId> {
        self.walk_subtree(root, |id, _| !self.is_html_element(id, TEMPLATE))
            .skip(1)
            .map(|(id, _)| id)
            .filter(|id| self.is_element(*id))
    }
}

/// Node properties.
impl<'a> Tree<'a> {
    pub fn kind(&self, id: NodeId) -> NodeKind {
        self.node(id).kind
    }

    pub fn is_element(&self, id: NodeId) -> bool {
        matches!(self.kind(id), NodeKind::Html | NodeKind::Svg | NodeKind::MathMl)
    }

    pub fn is_text(&self, id: NodeId) -> bool {
        matches!(self.kind(id), NodeKind::Text(_))
    }

    /// Whether `id` is an HTML element called `name`.
    pub fn is_html_element(&self, id: NodeId, name: TagName) -> bool {
        self.html_name(id) == name
    }

    pub fn name(&self, id: NodeId) -> TagName {
        self.node(id).name
    }

    /// Returns `NAMELESS` for an SVG or MathML element.
    pub fn html_name(&self, id: NodeId) -> TagName {
        if self.kind(id) == NodeKind::Html { self.name(id) } else { NAMELESS }
    }

    pub fn lowercase_name(&self, id: NodeId) -> &str {
        self.names.get_text(self.name(id))
    }

    /// Returns the name with its DOM casing, such as `linearGradient`.
    pub fn local_name(&self, id: NodeId) -> &str {
        if self.kind(id) == NodeKind::Svg {
            names::adjust_svg_element_name(self.lowercase_name(id))
        } else {
            self.lowercase_name(id)
        }
    }

    /// Returns the decoded value of the attribute `name`, compared case-insensitively.
    pub fn get_attribute(&self, id: NodeId, name: &str) -> Option<Cow<'a, str>> {
        self.iter_source_attributes(id)
            .find(|attribute| attribute.has_name(name))
            .map(|attribute| attribute.decode_value())
    }

    /// Returns the attribute names and values as in the DOM, in source order.
    pub fn collect_attributes(&self, id: NodeId) -> Vec<(Cow<'a, str>, Cow<'a, str>)> {
        let adjust_name = |name: Cow<'a, str>| match self.kind(id) {
            NodeKind::Svg => names::adjust_svg_attribute_name(&name).to_owned().into(),
            NodeKind::MathMl if name == "definitionurl" => "definitionURL".into(),
            _ => name,
        };
        let mut seen_names = HashSet::new();
        let first_occurrences = self.iter_source_attributes(id).filter(|attribute| seen_names.insert(attribute.name()));
        first_occurrences.map(|attribute| (adjust_name(attribute.name()), attribute.decode_value())).collect()
    }

    /// Yields all of the element's attributes in the source, including duplicates, of which the first takes effect.
    pub fn iter_source_attributes(&self, id: NodeId) -> impl Iterator<Item = Attribute<'a>> {
        let own_tag_offset = self.has_flag(id, HAS_ATTRIBUTES).then(|| self.start(id));
        let merged_tags = if self.has_flag(id, HAS_MERGED_ATTRIBUTES) { &self.merged_tags[..] } else { &[] };
        let merged_offsets =
            merged_tags.iter().filter(move |(element, _)| *element == id).map(|(_, start)| *start as usize);
        own_tag_offset.into_iter().chain(merged_offsets).flat_map(|start| StartTag::from_offset(self.source, start))
    }

    /// Returns the decoded content of a text node or a comment.
    pub fn decode_data(&self, id: NodeId) -> Cow<'a, str> {
        match self.kind(id) {
            NodeKind::Text(decoding) => text::decode_text(&self.source[self.span(id)], decoding),
            NodeKind::Comment => text::decode_text(get_comment_text(&self.source[self.span(id)]), Decoding::Raw),
            _ => Cow::Borrowed(""),
        }
    }

    /// Returns the concatenated descendant text, like `textContent`.
    pub fn collect_text(&self, id: NodeId) -> String {
        let nodes = self.walk_subtree(id, |id, _| !self.is_html_element(id, TEMPLATE));
        nodes.filter(|(id, _)| self.is_text(*id)).map(|(id, _)| self.decode_data(id)).collect()
    }
}

/// Source positions.
impl<'a> Tree<'a> {
    pub fn start(&self, id: NodeId) -> usize {
        self.node(id).start as usize
    }

    /// Returns the source range including the tags. An element without an end tag extends to the token that closed it.
    pub fn span(&self, id: NodeId) -> Span {
        let end = self.content_end(id);
        let end_tag = self.has_end_tag(id).then(|| StartTag::from_offset(self.source, end).find_end()).flatten();
        self.start(id)..end_tag.map_or(end, |(end, _)| end)
    }

    /// Returns the source range between the start and end tags.
    pub fn content_span(&self, id: NodeId) -> Span {
        let start = self.start_tag(id).and_then(StartTag::find_end).map_or(self.start(id), |(end, _)| end);
        start..self.content_end(id).max(start)
    }

    pub fn content_end(&self, id: NodeId) -> usize {
        self.node(id).end.max(self.node(id).start) as usize
    }

    pub fn start_tag(&self, id: NodeId) -> Option<StartTag<'a>> {
        (self.is_element(id) && !self.is_implied(id)).then(|| StartTag::from_offset(self.source, self.start(id)))
    }

    /// Whether the parser created the element without a start tag, as it does for `tbody`.
    pub fn is_implied(&self, id: NodeId) -> bool {
        self.has_flag(id, IMPLIED)
    }

    /// Whether the parser cloned the element from a misnested formatting element, whose start tag it shares.
    pub fn is_copy(&self, id: NodeId) -> bool {
        self.has_flag(id, COPY)
    }

    /// Returns the offset of the start tag, or `None` for an implied or cloned element.
    pub fn tag_offset(&self, id: NodeId) -> Option<usize> {
        (!self.is_implied(id) && !self.is_copy(id)).then(|| self.start(id))
    }

    pub fn has_end_tag(&self, id: NodeId) -> bool {
        self.has_flag(id, HAS_END_TAG)
    }

    /// Whether the element consists only of its start tag, like `<br>` and `<path/>`.
    pub fn is_void(&self, id: NodeId) -> bool {
        self.has_flag(id, VOID)
    }

    /// Yields the spans of the tags and doctypes that the parser ignored.
    pub fn iter_stray_tags(&self) -> impl Iterator<Item = Span> {
        let find_tag_end = |start: usize| {
            StartTag::from_offset(self.source, start)
                .find_end()
                .map_or(self.source.len(), |(find_tag_end, _)| find_tag_end)
        };
        self.stray_tag_offsets.iter().map(move |start| *start as usize..find_tag_end(*start as usize))
    }
}

/// Construction.
impl Tree<'_> {
    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }

    pub(super) fn has_flag(&self, id: NodeId, flag: u8) -> bool {
        self.node(id).flags & flag != 0
    }

    #[inline]
    pub(super) fn add_node(&mut self, kind: NodeKind, name: TagName, span: Span, flags: u8) -> NodeId {
        let (start, end) = (span.start as u32, span.end as u32);
        let id = NodeId(NonZeroU32::MIN.saturating_add(self.nodes.len() as u32));
        self.nodes.push(Node {
            parent: None,
            first_child: None,
            next: None,
            previous: None,
            start,
            end,
            name,
            kind,
            flags,
        });
        id
    }

    pub(super) fn previous_sibling(&self, id: NodeId) -> Option<NodeId> {
        self.node(id).previous.filter(|previous| self.node(*previous).next.is_some())
    }

    /// Inserts the detached node `id` into `parent` before the child `before`, or at the end if that is `None`.
    #[inline]
    pub(super) fn attach_node(&mut self, id: NodeId, parent: NodeId, before: Option<NodeId>) {
        let first = self.node(parent).first_child;
        let previous = before.or(first).map_or(Some(id), |after| self.node_mut(after).previous.replace(id));
        match previous {
            Some(previous) if before != first => self.node_mut(previous).next = Some(id),
            _ => self.node_mut(parent).first_child = Some(id),
        }
        let node = self.node_mut(id);
        (node.parent, node.previous, node.next) = (Some(parent), previous, before);
    }

    pub(super) fn detach_node(&mut self, id: NodeId) {
        let Node { parent: Some(parent), previous, next, .. } = *self.node(id) else { return };
        match self.previous_sibling(id) {
            Some(previous) => self.node_mut(previous).next = next,
            None => self.node_mut(parent).first_child = next,
        }
        if let Some(after) = next.or(self.node(parent).first_child) {
            self.node_mut(after).previous = previous;
        }
        let node = self.node_mut(id);
        (node.parent, node.previous, node.next) = (None, None, None);
    }
}

/// How a browser parses a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum DocumentFormat {
    #[default]
    Html,
    /// Parsed as XML: no tag is implied or moved, and `/>` closes any element.
    Svg,
}

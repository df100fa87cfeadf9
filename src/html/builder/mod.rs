//! Tree construction: the loop over tokens, and the steps that all insertion modes share.

mod body;
mod document_modes;
mod foreign;
mod formatting;
mod stack;
mod table;

use super::names::*;
use super::text::{self, Decoding};
use super::tokenizer::{Token, TokenKind, Tokenizer};
use super::tree::{HAS_ATTRIBUTES, HAS_END_TAG, HAS_MERGED_ATTRIBUTES, IMPLIED, OPEN, VOID};
use super::{DocumentFormat, NodeId, NodeKind, ParseOptions, Span, StartTag, Tree};
use crate::error::{Code, Error, Result};
use stack::OpenElementStack;

/// Chromium inserts an element that would exceed this depth as a sibling of its parent.
const MAX_DEPTH: usize = 512;
/// The standard's algorithm takes quadratic time and space on misnested formatting. These constants limit both.
const MAX_STEPS_PER_BYTE: usize = 8;
const BASE_STEP_LIMIT: usize = 50_000_000;
const BASE_NODE_LIMIT: usize = 1_000_000;
const MAX_SOURCE_BYTES: usize = 1 << 31;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum InsertionMode {
    /// The only mode used for an SVG file.
    Xml,
    Initial,
    BeforeHtml,
    BeforeHead,
    InHead,
    InHeadNoscript,
    AfterHead,
    InBody,
    InTable,
    InCaption,
    InColumnGroup,
    InTableBody,
    InRow,
    InCell,
    InTemplate,
    AfterBody,
    InFrameset,
    AfterFrameset,
    AfterAfterBody,
    AfterAfterFrameset,
}

struct TreeBuilder<'a> {
    tree: Tree<'a>,
    tokenizer: Tokenizer<'a>,
    mode: InsertionMode,
    template_modes: Vec<InsertionMode>,
    stack: OpenElementStack,
    active_formatting: Vec<FormattingEntry>,
    head: Option<NodeId>,
    form: Option<NodeId>,
    /// The context element for fragment parsing. It is not attached to the tree.
    context: Option<NodeId>,
    is_scripting_enabled: bool,
    allows_frameset: bool,
    is_foster_parenting: bool,
    /// The start offset of the current token, which is the end offset of any element that the token closes.
    token_offset: usize,
    /// The name of the current end tag, until it has closed an element.
    pending_end_tag: Option<TagName>,
    /// Whether the current token has created or closed a node.
    is_token_used: bool,
    /// The offsets of `</body>` and `</html>`, as long as no content follows them.
    body_end: Option<usize>,
    html_end: Option<usize>,
    /// A line break that starts at this offset is dropped.
    ignored_line_break_offset: Option<usize>,
    step_count: usize,
}

pub fn build_tree<'a>(source: &'a str, options: ParseOptions) -> Result<Tree<'a>> {
    let reject_document =
        |reason: &str, hint: &str| Err(Error::new(Code::LimitExceeded, format!("the document {reason}"), hint));
    if source.len() > MAX_SOURCE_BYTES {
        return reject_document("is larger than 2 GiB", "Split the document.");
    }
    let mut builder = TreeBuilder::new(source, options);
    let (max_steps, max_nodes) =
        (BASE_STEP_LIMIT + source.len().saturating_mul(MAX_STEPS_PER_BYTE), BASE_NODE_LIMIT + source.len() / 2);
    while builder.process_next_token() {
        if builder.step_count > max_steps || builder.tree.node_count() > max_nodes {
            let hint = "Close the formatting elements, such as <b> and <font>, of which thousands are left open.";
            return reject_document("is too complex: its misnested tags exceed the limit on nesting", hint);
        }
    }
    if builder.tokenizer.is_name_table_full {
        return reject_document("has more than 65,000 different tag names", "Check that it is HTML.");
    }
    Ok(builder.finish_tree())
}

impl<'a> TreeBuilder<'a> {
    fn new(source: &'a str, options: ParseOptions) -> TreeBuilder<'a> {
        let (stray_tag_offsets, merged_tags, names) = Default::default();
        // Unused capacity costs no physical memory, but reallocation would briefly double the usage.
        let nodes = Vec::with_capacity(source.bytes().filter(|byte| *byte == b'<').count() * 2 + 8);
        let mut builder = TreeBuilder {
            tree: Tree {
                source,
                format: options.format,
                is_quirks_mode: false,
                unterminated_offset: None,
                stray_tag_offsets,
                merged_tags,
                nodes,
                names,
            },
            tokenizer: Tokenizer::new(source),
            mode: if options.format == DocumentFormat::Svg { InsertionMode::Xml } else { InsertionMode::Initial },
            template_modes: Vec::new(),
            stack: OpenElementStack::default(),
            active_formatting: Vec::new(),
            head: None,
            form: None,
            context: None,
            is_scripting_enabled: !options.is_scripting_disabled,
            allows_frameset: true,
            is_foster_parenting: false,
            token_offset: 0,
            pending_end_tag: None,
            is_token_used: false,
            body_end: None,
            html_end: None,
            ignored_line_break_offset: None,
            step_count: 0,
        };
        builder.tree.add_node(NodeKind::Document, NAMELESS, 0..source.len(), 0);
        if let Some((kind, name)) = options.context_element {
            builder.set_context_element(kind, name);
        }
        builder
    }

    fn set_context_element(&mut self, kind: NodeKind, name: &str) {
        let name = self.tokenizer.names.intern_name(name).unwrap_or(NAMELESS);
        let context = self.tree.add_node(kind, name, 0..0, IMPLIED);
        self.context = Some(context);
        self.insert_implied_element(HTML);
        match self.tree.html_name(context) {
            TEMPLATE => self.template_modes.push(InsertionMode::InTemplate),
            FORM => self.form = Some(context),
            NOSCRIPT if !self.is_scripting_enabled => {}
            name if name.is_text_only() => {
                let content_span = self.tokenizer.read_element_text(PLAINTEXT);
                self.insert_text(content_span, if name.is_raw_text() { Decoding::Raw } else { Decoding::Escapable });
            }
            _ => {}
        }
        self.reset_mode();
    }

    /// Processes the next token. Returns `false` at the end of the source.
    #[inline]
    fn process_next_token(&mut self) -> bool {
        let foreign_node = self.get_foreign_node();
        let mut token = self.tokenizer.next_token(foreign_node.is_some());
        if matches!(token.kind, TokenKind::Text(_)) {
            token.start = self.skip_ignored_line_break(token.span());
            if token.start == token.end {
                return true;
            }
        }
        (self.token_offset, self.is_token_used) = (token.start, false);
        self.pending_end_tag = (token.kind == TokenKind::End).then_some(token.name);
        match foreign_node {
            Some(node) if self.mode != InsertionMode::Xml && !self.uses_html_rules(node, token) => {
                self.process_in_foreign_content(token)
            }
            _ => self.process_token(token),
        }
        if !self.is_token_used && matches!(token.kind, TokenKind::Start | TokenKind::End | TokenKind::Doctype) {
            self.tree.stray_tag_offsets.push(token.start as u32);
        }
        token.kind != TokenKind::Eof
    }

    /// Records `</body>` and `</html>` as stray tags, because content follows them.
    fn reopen_body(&mut self) {
        let ends = [self.body_end.take(), self.html_end.take()];
        self.tree.stray_tag_offsets.extend(ends.into_iter().flatten().map(|offset| offset as u32));
    }

    fn finish_tree(mut self) -> Tree<'a> {
        let end = self.token_offset;
        while let Some(element) = self.stack.top() {
            let end_tag_offset = match element.name {
                HTML => self.html_end,
                BODY => self.body_end,
                _ => None,
            };
            let outer_end = if element.name == HTML { None } else { self.body_end.or(self.html_end) };
            (self.token_offset, self.pending_end_tag) =
                (end_tag_offset.or(outer_end).unwrap_or(end), end_tag_offset.map(|_| element.name));
            self.pop_element();
        }
        Tree { names: self.tokenizer.names, unterminated_offset: self.tokenizer.unterminated_offset, ..self.tree }
    }

    #[inline]
    fn process_token(&mut self, token: Token) {
        match self.mode {
            InsertionMode::InBody => self.process_in_body(token),
            InsertionMode::InCell => self.process_in_cell(token),
            InsertionMode::InRow => self.process_in_row(token),
            InsertionMode::InTableBody => self.process_in_table_body(token),
            InsertionMode::InTable => self.process_in_table(token),
            InsertionMode::InCaption => self.process_in_caption(token),
            InsertionMode::InColumnGroup => self.process_in_column_group(token),
            InsertionMode::InTemplate => self.process_in_template(token),
            InsertionMode::Xml => self.process_in_xml(token),
            InsertionMode::Initial => self.process_initial(token),
            InsertionMode::BeforeHtml | InsertionMode::BeforeHead => self.process_before_head(token),
            InsertionMode::InHead => self.process_in_head(token),
            InsertionMode::InHeadNoscript => self.process_in_head_noscript(token),
            InsertionMode::AfterHead => self.process_after_head(token),
            InsertionMode::AfterBody | InsertionMode::AfterAfterBody => self.process_after_body(token),
            InsertionMode::InFrameset | InsertionMode::AfterFrameset | InsertionMode::AfterAfterFrameset => {
                self.process_in_frameset_modes(token)
            }
        }
    }

    fn reprocess_token(&mut self, mode: InsertionMode, token: Token) {
        self.mode = mode;
        self.process_token(token);
    }

    fn reset_mode(&mut self) {
        let mode_elements = [TD, TH, TR, TBODY, THEAD, TFOOT, CAPTION, COLGROUP, TABLE, TEMPLATE, HEAD, BODY, FRAMESET];
        let name = match (self.stack.find_highest_level(&mode_elements), self.context) {
            (0, Some(context)) => Some(self.tree.html_name(context)).filter(|name| !matches!(*name, TD | TH | HEAD)),
            (0, None) => Some(HTML),
            (level, _) => Some(self.stack.get_at_level(level).name),
        };
        self.mode = match name.unwrap_or(BODY) {
            TD | TH => InsertionMode::InCell,
            TR => InsertionMode::InRow,
            TBODY | THEAD | TFOOT => InsertionMode::InTableBody,
            CAPTION => InsertionMode::InCaption,
            COLGROUP => InsertionMode::InColumnGroup,
            TABLE => InsertionMode::InTable,
            TEMPLATE => self.template_modes.last().copied().unwrap_or(InsertionMode::InBody),
            HEAD => InsertionMode::InHead,
            FRAMESET => InsertionMode::InFrameset,
            HTML if self.head.is_none() => InsertionMode::BeforeHead,
            HTML => InsertionMode::AfterHead,
            _ => InsertionMode::InBody,
        };
    }

    fn current_node(&self) -> NodeId {
        self.stack.top().map_or(NodeId::DOCUMENT, |element| element.node)
    }

    /// Returns `NAMELESS` for an SVG or MathML element.
    fn current_name(&self) -> TagName {
        self.stack.top().map_or(NAMELESS, |element| element.name)
    }

    /// Returns the parent for a node inserted into `target`, and the child to insert it before.
    #[inline]
    fn find_insertion_point(&self, target: NodeId) -> (NodeId, Option<NodeId>) {
        if !self.is_foster_parenting || !matches!(self.tree.html_name(target), TABLE | TBODY | TFOOT | THEAD | TR) {
            return (target, None);
        }
        let level = self.stack.find_highest_level(&[TABLE, TEMPLATE, HTML]);
        let element = self.stack.get_at_level(level);
        match (element.name, self.tree.parent(element.node)) {
            (TABLE, Some(parent)) => (parent, Some(element.node)),
            (TABLE, None) => (self.stack.get_at_level(level - 1).node, None),
            _ => (element.node, None),
        }
    }

    /// `will_push` is true if `node` is pushed onto the stack next.
    #[inline]
    fn attach_node(&mut self, node: NodeId, will_push: bool) {
        let (mut parent, before) = self.find_insertion_point(self.current_node());
        if self.stack.len() + usize::from(will_push) > MAX_DEPTH + 1 && before.is_none() {
            parent = self.tree.parent(parent).unwrap_or(parent);
        }
        self.tree.attach_node(node, parent, before);
    }

    #[inline]
    fn insert_element(&mut self, kind: NodeKind, token: Token, flags: u8) -> NodeId {
        let flags = flags | if token.has_attributes { HAS_ATTRIBUTES } else { 0 };
        let node = self.tree.add_node(kind, token.name, token.span(), flags);
        self.attach_node(node, flags & VOID == 0);
        if flags & VOID == 0 {
            self.push_element(node);
        }
        self.is_token_used |= flags & IMPLIED == 0;
        node
    }

    fn insert_html_element(&mut self, token: Token) -> NodeId {
        self.insert_element(NodeKind::Html, token, 0)
    }

    fn insert_void_element(&mut self, token: Token) {
        self.insert_element(NodeKind::Html, token, VOID);
    }

    /// Opens an element that has no start tag.
    fn insert_implied_element(&mut self, name: TagName) -> NodeId {
        self.insert_element(
            NodeKind::Html,
            Token { name, ..Token::new(TokenKind::Start, self.token_offset..self.token_offset) },
            IMPLIED,
        )
    }

    /// Inserts a text-only element, and consumes its text and its end tag.
    fn insert_text_only_element(&mut self, token: Token) {
        self.insert_html_element(token);
        self.ignored_line_break_offset = token.name.drops_first_line_break().then_some(token.end);
        let content = self.tokenizer.read_element_text(token.name);
        let decoding = if token.name.is_raw_text() { Decoding::Raw } else { Decoding::Escapable };
        self.insert_text(self.skip_ignored_line_break(content.clone())..content.end, decoding);
        self.pending_end_tag = (self.tokenizer.next_token(false).kind == TokenKind::End).then_some(token.name);
        self.token_offset = content.end;
        self.pop_element();
    }

    #[inline]
    fn insert_text(&mut self, span: Span, decoding: Decoding) {
        if !span.is_empty() {
            let (parent, before) = self.find_insertion_point(self.current_node());
            let node = self.tree.add_node(NodeKind::Text(decoding), NAMELESS, span, 0);
            self.tree.attach_node(node, parent, before);
        }
    }

    /// If `parent` is `None`, inserts the comment at the current insertion point.
    fn insert_comment(&mut self, token: Token, parent: Option<NodeId>) {
        let node = self.tree.add_node(NodeKind::Comment, NAMELESS, token.span(), 0);
        match parent {
            Some(parent) => self.tree.attach_node(node, parent, None),
            None => self.attach_node(node, false),
        }
    }

    /// Merges the attributes of a second `<html>` or `<body>` tag into `target`.
    fn merge_attributes(&mut self, token: Token, target: NodeId) {
        if token.has_attributes {
            self.tree.node_mut(target).flags |= HAS_MERGED_ATTRIBUTES;
            self.tree.merged_tags.push((target, token.start as u32));
        }
    }

    #[inline]
    fn push_element(&mut self, node: NodeId) {
        self.tree.node_mut(node).flags |= OPEN;
        self.stack.push(node, self.tree.kind(node), self.tree.name(node));
    }

    #[inline]
    fn pop_element(&mut self) {
        if let Some(node) = self.stack.pop() {
            self.record_element_end(node);
        }
    }

    /// Records the end offset of an element that was removed from the stack.
    #[inline]
    fn record_element_end(&mut self, node: NodeId) {
        let node = self.tree.node_mut(node);
        (node.end, node.flags) = (self.token_offset as u32, node.flags & !OPEN);
        if self.pending_end_tag == Some(node.name) {
            node.flags |= HAS_END_TAG;
            (self.pending_end_tag, self.is_token_used) = (None, true);
        }
    }

    /// Pops the element at `level` and all elements above it.
    #[inline]
    fn pop_through_level(&mut self, level: usize) {
        while self.stack.len() >= level.max(1) {
            self.pop_element();
        }
    }

    /// Removes and returns the elements from `level` upward, without closing them.
    fn split_off_stack(&mut self, level: usize) -> Vec<NodeId> {
        let mut popped: Vec<NodeId> = (level..=self.stack.len()).filter_map(|_| self.stack.pop()).collect();
        popped.reverse();
        self.step_count += popped.len();
        popped
    }

    /// Closes `node`, and leaves the elements above it open.
    fn remove_from_stack(&mut self, node: NodeId) {
        if let Some(level) = self.find_level(node) {
            self.split_off_stack(level).into_iter().skip(1).for_each(|above| self.push_element(above));
            self.record_element_end(node);
        }
    }

    fn find_level(&mut self, node: NodeId) -> Option<usize> {
        let levels = self.stack.iter_levels(self.tree.name(node)).take_while(|_| self.tree.has_flag(node, OPEN));
        levels.inspect(|_| self.step_count += 1).find(|level| self.stack.get_at_level(*level).node == node)
    }

    fn generate_implied_end_tags(&mut self, except: TagName) {
        while self.current_name().has_implied_end_tag() && self.current_name() != except {
            self.pop_element();
        }
    }

    fn has_attribute_value(&self, token: Token, name: &str, value: &str) -> bool {
        StartTag::from_offset(self.tree.source, token.start)
            .find_value(name)
            .is_some_and(|actual| actual.eq_ignore_ascii_case(value))
    }

    fn is_blank(&self, token: Token, decoding: Decoding) -> bool {
        token.start + text::measure_leading_whitespace(&self.tree.source[token.span()], decoding) == token.end
    }

    #[inline]
    fn skip_ignored_line_break(&self, span: Span) -> usize {
        if self.ignored_line_break_offset != Some(span.start) {
            return span.start;
        }
        let mut characters = text::decode_characters(&self.tree.source[span.clone()], Decoding::Escapable);
        match characters.next() {
            Some((_, '\n')) => characters.next().map_or(span.end, |(offset, _)| span.start + offset),
            _ => span.start,
        }
    }
}

#[derive(Clone, Copy)]
pub struct FormattingEntry {
    /// `None` for a marker.
    pub(super) node: Option<NodeId>,
    pub(super) name: TagName,
    /// The hash of the attributes, computed on demand.
    pub(super) attribute_hash: Option<u64>,
}

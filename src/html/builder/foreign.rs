//! SVG and MathML inside HTML, and HTML inside them.

use super::TreeBuilder;
use crate::html::names::*;
use crate::html::text::Decoding;
use crate::html::tokenizer::Token;
use crate::html::tokenizer::TokenKind::{Comment, Doctype, End, Eof, Start, Text};
use crate::html::tree::VOID;
use crate::html::{NodeId, NodeKind, StartTag};

impl TreeBuilder<'_> {
    /// Returns the adjusted current node, or `None` if it is an HTML element.
    #[inline]
    pub(super) fn get_foreign_node(&self) -> Option<NodeId> {
        match self.stack.top()? {
            element if element.name == NAMELESS => Some(element.node),
            _ if self.stack.len() == 1 => self.context.filter(|context| self.tree.kind(*context) != NodeKind::Html),
            _ => None,
        }
    }

    /// Whether `token` is processed with the HTML rules inside the foreign element `node`.
    pub(super) fn uses_html_rules(&mut self, node: NodeId, token: Token) -> bool {
        match (token.kind, token.name, self.tree.kind(node), self.tree.name(node)) {
            (Eof, ..) | (Start, SVG, NodeKind::MathMl, ANNOTATION_XML) => true,
            (Start, MGLYPH | MALIGNMARK, NodeKind::MathMl, MI | MO | MN | MS | MTEXT) => false,
            (Start | Text(_), ..) => self.is_integration_point(node),
            _ => false,
        }
    }

    pub(super) fn process_in_foreign_content(&mut self, token: Token) {
        let has_font_attribute = || {
            StartTag::from_offset(self.tree.source, token.start)
                .any(|attribute| ["color", "face", "size"].iter().any(|name| attribute.has_name(name)))
        };
        match (token.kind, token.name) {
            (Text(decoding), _) => {
                self.insert_text(token.span(), if decoding == Decoding::Data { Decoding::Escapable } else { decoding });
                self.allows_frameset = self.allows_frameset && self.is_blank(token, decoding);
            }
            (Comment, _) => self.insert_comment(token, None),
            (Doctype | Eof, _) => {}
            (Start, name) if !(name.leaves_foreign_content() || name == FONT && has_font_attribute()) => {
                let kind = self.get_foreign_node().map_or(NodeKind::Svg, |node| self.tree.kind(node));
                self.insert_foreign_element(kind, token);
            }
            (Start, _) | (End, BR | P) => {
                while self.current_name() == NAMELESS && !self.is_integration_point(self.current_node()) {
                    self.pop_element();
                }
                self.process_token(token);
            }
            (End, _) if self.stack.len() == 1 => {}
            (End, name) => {
                if !self.close_at_level(self.stack.find_foreign_element(name)) {
                    self.process_token(token);
                }
            }
        }
    }

    /// Ignores errors that would stop an XML parser, so that a malformed file can still be repaired.
    pub(super) fn process_in_xml(&mut self, token: Token) {
        match token.kind {
            Start => self.insert_foreign_element(NodeKind::Svg, token),
            End => _ = self.close_at_level(self.stack.find_foreign_element(token.name)),
            Text(Decoding::Data) => self.insert_text(token.span(), Decoding::Escapable),
            Text(decoding) => self.insert_text(token.span(), decoding),
            Comment => self.insert_comment(token, None),
            Doctype | Eof => self.is_token_used = self.stack.len() == 0,
        }
    }

    pub(super) fn insert_foreign_element(&mut self, kind: NodeKind, token: Token) {
        self.insert_element(kind, token, if token.is_self_closing { VOID } else { 0 });
    }

    fn is_integration_point(&mut self, node: NodeId) -> bool {
        match (self.tree.kind(node), self.tree.name(node)) {
            (NodeKind::MathMl, MI | MO | MN | MS | MTEXT) | (NodeKind::Svg, FOREIGNOBJECT | DESC | TITLE) => true,
            (NodeKind::MathMl, ANNOTATION_XML) => {
                self.step_count += self.tree.content_span(node).start - self.tree.start(node);
                let encoding = self.tree.get_attribute(node, "encoding").unwrap_or_default();
                ["text/html", "application/xhtml+xml"]
                    .iter()
                    .any(|media_type| encoding.eq_ignore_ascii_case(media_type))
            }
            _ => false,
        }
    }
}

//! The insertion modes before and after the body: the doctype, the head, and frames.

use super::{InsertionMode, TreeBuilder};
use crate::html::names::*;
use crate::html::tokenizer::Token;
use crate::html::tokenizer::TokenKind::{self, Comment, End, Eof, Start, Text};
use crate::html::{Doctype, NodeId, NodeKind, text};

impl TreeBuilder<'_> {
    pub(super) fn process_initial(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, false) else { return };
        match token.kind {
            Comment => self.insert_comment(token, None),
            TokenKind::Doctype => {
                let node = self.tree.add_node(NodeKind::Doctype, NAMELESS, token.span(), 0);
                self.tree.attach_node(node, NodeId::DOCUMENT, None);
                self.tree.is_quirks_mode = Doctype::from_source(&self.tree.source[token.span()]).triggers_quirks_mode();
                (self.mode, self.is_token_used) = (InsertionMode::BeforeHtml, true);
            }
            _ => {
                self.tree.is_quirks_mode = true;
                self.reprocess_token(InsertionMode::BeforeHtml, token);
            }
        }
    }

    /// Also handles the "before html" mode, which differs only in the expected element.
    pub(super) fn process_before_head(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, false) else { return };
        let (expected, next_mode) = if self.mode == InsertionMode::BeforeHtml {
            (HTML, InsertionMode::BeforeHead)
        } else {
            (HEAD, InsertionMode::InHead)
        };
        match (token.kind, token.name) {
            (Comment | TokenKind::Doctype, _) => self.process_in_body(token),
            (Start, HTML) if expected == HEAD => self.process_in_body(token),
            (End, name) if !matches!(name, HEAD | BODY | HTML | BR) => {}
            (kind, name) => {
                let is_explicit = (kind, name) == (Start, expected);
                let node =
                    if is_explicit { self.insert_html_element(token) } else { self.insert_implied_element(expected) };
                (self.head, self.mode) = ((expected == HEAD).then_some(node), next_mode);
                if !is_explicit {
                    self.process_token(token);
                }
            }
        }
    }

    pub(super) fn process_in_head(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, true) else { return };
        match (token.kind, token.name) {
            (Comment | TokenKind::Doctype, _) | (Start, HTML) => self.process_in_body(token),
            (Start, BASE | BASEFONT | BGSOUND | LINK | META) => self.insert_void_element(token),
            (Start, NOSCRIPT) if !self.is_scripting_enabled => {
                self.insert_html_element(token);
                self.mode = InsertionMode::InHeadNoscript;
            }
            (Start, TITLE | NOSCRIPT | NOFRAMES | STYLE | SCRIPT) => self.insert_text_only_element(token),
            (Start, TEMPLATE) => {
                self.insert_html_element(token);
                self.push_marker();
                self.template_modes.push(InsertionMode::InTemplate);
                (self.mode, self.allows_frameset) = (InsertionMode::InTemplate, false);
            }
            (End, TEMPLATE) => _ = self.close_template(),
            (End, HEAD) => {
                self.pop_element();
                self.mode = InsertionMode::AfterHead;
            }
            _ if is_ignored_before_body(token) => {}
            _ => {
                self.pop_element();
                self.reprocess_token(InsertionMode::AfterHead, token);
            }
        }
    }

    pub(super) fn process_in_head_noscript(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, true) else { return };
        match (token.kind, token.name) {
            (Comment | TokenKind::Doctype, _) | (Start, HTML | BASEFONT | BGSOUND | LINK | META | NOFRAMES | STYLE) => {
                self.process_in_head(token);
            }
            (End, NOSCRIPT) => {
                self.pop_element();
                self.mode = InsertionMode::InHead;
            }
            (Start, HEAD | NOSCRIPT) => {}
            (End, name) if name != BR => {}
            _ => {
                self.pop_element();
                self.reprocess_token(InsertionMode::InHead, token);
            }
        }
    }

    pub(super) fn process_after_head(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, true) else { return };
        match (token.kind, token.name, self.head) {
            (Comment | TokenKind::Doctype, ..) | (Start, HTML, _) => self.process_in_body(token),
            (Start, BODY, _) => {
                self.insert_html_element(token);
                (self.mode, self.allows_frameset) = (InsertionMode::InBody, false);
            }
            (Start, FRAMESET, _) => {
                self.insert_html_element(token);
                self.mode = InsertionMode::InFrameset;
            }
            (Start, name, Some(head)) if name.belongs_in_head() => {
                let end = self.tree.node(head).end;
                self.push_element(head);
                self.process_in_head(token);
                self.remove_from_stack(head);
                self.tree.node_mut(head).end = end;
            }
            _ if is_ignored_before_body(token) => {}
            _ => {
                self.insert_implied_element(BODY);
                self.reprocess_token(InsertionMode::InBody, token);
            }
        }
    }

    /// Also handles the "after after body" mode, which follows `</html>`.
    pub(super) fn process_after_body(&mut self, token: Token) {
        let is_inside_html = self.mode == InsertionMode::AfterBody;
        match (token.kind, token.name) {
            (Text(decoding), _) if self.is_blank(token, decoding) => self.process_in_body(token),
            (Comment, _) => self.insert_comment(
                token,
                Some(if is_inside_html { self.stack.get_at_level(1).node } else { NodeId::DOCUMENT }),
            ),
            (Start, HTML) => self.process_in_body(token),
            (TokenKind::Doctype | Eof, _) => {}
            (End, HTML) if is_inside_html => self.process_html_end_tag(InsertionMode::AfterAfterBody),
            _ => {
                self.reopen_body();
                self.reprocess_token(InsertionMode::InBody, token);
            }
        }
    }

    /// Handles the "in frameset", "after frameset" and "after after frameset" modes.
    pub(super) fn process_in_frameset_modes(&mut self, token: Token) {
        match (token.kind, token.name, self.mode) {
            (Text(_), ..) => self.insert_whitespace_only(token),
            (Comment, _, InsertionMode::AfterAfterFrameset) => self.insert_comment(token, Some(NodeId::DOCUMENT)),
            (Comment, ..) | (Start, HTML | NOFRAMES, _) => self.process_in_body(token),
            (Start, FRAMESET, InsertionMode::InFrameset) => _ = self.insert_html_element(token),
            (Start, FRAME, InsertionMode::InFrameset) => self.insert_void_element(token),
            (End, FRAMESET, InsertionMode::InFrameset) if self.stack.len() > 1 => {
                self.pop_element();
                if self.context.is_none() && self.current_name() != FRAMESET {
                    self.mode = InsertionMode::AfterFrameset;
                }
            }
            (End, HTML, InsertionMode::AfterFrameset) => self.process_html_end_tag(InsertionMode::AfterAfterFrameset),
            _ => {}
        }
    }

    fn process_html_end_tag(&mut self, mode: InsertionMode) {
        if self.context.is_none() {
            (self.mode, self.html_end, self.is_token_used) = (mode, Some(self.token_offset), true);
        }
    }

    /// Returns `token` without its leading whitespace, or `None` if nothing remains. Inserts the whitespace into the
    /// tree if `should_insert` is true.
    pub(super) fn strip_leading_whitespace(&mut self, token: Token, should_insert: bool) -> Option<Token> {
        let Text(decoding) = token.kind else { return Some(token) };
        self.token_offset = token.start + text::measure_leading_whitespace(&self.tree.source[token.span()], decoding);
        if should_insert {
            self.insert_text(token.start..self.token_offset, decoding);
        }
        (self.token_offset < token.end).then_some(Token { start: self.token_offset, ..token })
    }

    pub(super) fn insert_whitespace_only(&mut self, mut token: Token) {
        while let Some(rest) = self.strip_leading_whitespace(token, true) {
            let mut characters = text::decode_characters(&self.tree.source[rest.span()], text::Decoding::Data);
            let Some((offset, _)) = characters.find(|(_, character)| character.is_ascii_whitespace()) else { return };
            token.start = rest.start + offset;
        }
    }
}

fn is_ignored_before_body(token: Token) -> bool {
    (token.kind, token.name) == (Start, HEAD) || (token.kind == End && !matches!(token.name, BODY | HTML | BR))
}

//! The insertion mode "in body", and the content of templates.

use super::{InsertionMode, TreeBuilder};
use crate::html::NodeKind;
use crate::html::names::*;
use crate::html::tokenizer::{Token, TokenKind};
use crate::html::tree::{IMPLIED, VOID};

impl TreeBuilder<'_> {
    #[inline]
    pub(super) fn process_in_body(&mut self, token: Token) {
        match token.kind {
            TokenKind::Text(decoding) => {
                if self.tree.source[token.span()].bytes().any(|byte| byte != 0) {
                    self.reconstruct_formatting();
                    self.insert_text(token.span(), decoding);
                    self.allows_frameset = self.allows_frameset && self.is_blank(token, decoding);
                }
            }
            TokenKind::Start => self.process_start_tag_in_body(token),
            TokenKind::End => self.process_end_tag_in_body(token),
            TokenKind::Comment => self.insert_comment(token, None),
            TokenKind::Eof if !self.template_modes.is_empty() => self.process_in_template(token),
            TokenKind::Doctype | TokenKind::Eof => {}
        }
    }

    fn process_start_tag_in_body(&mut self, token: Token) {
        match token.name {
            HTML if !self.stack.contains_name(TEMPLATE) => {
                self.merge_attributes(token, self.stack.get_at_level(1).node)
            }
            BODY if self.has_body() && !self.stack.contains_name(TEMPLATE) => {
                self.allows_frameset = false;
                self.merge_attributes(token, self.stack.get_at_level(2).node);
            }
            FRAMESET if self.has_body() && self.allows_frameset => {
                self.tree.detach_node(self.stack.get_at_level(2).node);
                self.pop_through_level(2);
                self.insert_html_element(token);
                self.mode = InsertionMode::InFrameset;
            }
            HTML | BODY | FRAMESET | FRAME | HEAD => {}
            name if name.is_table_part() => {}
            name if name.belongs_in_head() => self.process_in_head(token),
            name if name == P || name.is_plain_block() => self.open_block(token),
            name if name.is_heading() => {
                self.close_paragraph();
                if self.current_name().is_heading() {
                    self.pop_element();
                }
                self.insert_html_element(token);
            }
            PRE | LISTING => {
                self.open_block(token);
                (self.ignored_line_break_offset, self.allows_frameset) = (Some(token.end), false);
            }
            FORM if self.stack.contains_name(TEMPLATE) => self.open_block(token),
            FORM if self.form.is_some() => {}
            FORM => {
                self.open_block(token);
                self.form = Some(self.current_node());
            }
            LI | DD | DT => {
                self.allows_frameset = false;
                self.close_at_level(self.stack.find_open_list_item(if token.name == LI { &[LI] } else { &[DD, DT] }));
                self.open_block(token);
            }
            PLAINTEXT => {
                self.open_block(token);
                let rest = self.tokenizer.read_element_text(PLAINTEXT);
                self.process_in_body(Token::new(TokenKind::Text(crate::html::text::Decoding::Raw), rest));
            }
            BUTTON => {
                self.close_at_level(self.stack.find_in_scope(&[BUTTON]));
                self.open_inline(token);
                self.allows_frameset = false;
            }
            name if name.is_formatting() => {
                if name == A {
                    self.close_link();
                }
                self.reconstruct_formatting();
                if name == NOBR && self.stack.find_in_scope(&[NOBR]).is_some() {
                    self.run_adoption_agency(NOBR);
                    self.reconstruct_formatting();
                }
                self.open_formatting_element(token);
            }
            APPLET | MARQUEE | OBJECT => {
                self.open_inline(token);
                self.push_marker();
                self.allows_frameset = false;
            }
            TABLE => {
                if !self.tree.is_quirks_mode {
                    self.close_paragraph();
                }
                self.insert_html_element(token);
                (self.mode, self.allows_frameset) = (InsertionMode::InTable, false);
            }
            INPUT | SELECT if self.context.is_some_and(|context| self.tree.is_html_element(context, SELECT)) => {}
            AREA | BR | EMBED | IMG | IMAGE | KEYGEN | WBR | INPUT => {
                if token.name == INPUT {
                    self.close_at_level(self.stack.find_in_scope(&[SELECT]));
                }
                self.reconstruct_formatting();
                self.insert_void_element(if token.name == IMAGE { Token { name: IMG, ..token } } else { token });
                self.allows_frameset =
                    self.allows_frameset && token.name == INPUT && self.has_attribute_value(token, "type", "hidden");
            }
            PARAM | SOURCE | TRACK => self.insert_void_element(token),
            HR => {
                self.close_paragraph();
                if self.stack.find_in_scope(&[SELECT]).is_some() {
                    self.generate_implied_end_tags(NAMELESS);
                }
                self.insert_void_element(token);
                self.allows_frameset = false;
            }
            TEXTAREA | XMP | IFRAME => {
                if token.name == XMP {
                    self.close_paragraph();
                    self.reconstruct_formatting();
                }
                self.insert_text_only_element(token);
                self.allows_frameset = false;
            }
            NOEMBED => self.insert_text_only_element(token),
            NOSCRIPT if self.is_scripting_enabled => self.insert_text_only_element(token),
            SELECT => {
                if !self.close_at_level(self.stack.find_in_scope(&[SELECT])) {
                    self.open_inline(token);
                    self.allows_frameset = false;
                }
            }
            OPTION | OPTGROUP => {
                if self.stack.find_in_scope(&[SELECT]).is_some() {
                    self.generate_implied_end_tags(if token.name == OPTION { OPTGROUP } else { NAMELESS });
                } else if self.current_name() == OPTION {
                    self.pop_element();
                }
                self.open_inline(token);
            }
            RB | RTC | RP | RT => {
                if self.stack.find_in_scope(&[RUBY]).is_some() {
                    self.generate_implied_end_tags(if matches!(token.name, RP | RT) { RTC } else { NAMELESS });
                }
                self.insert_html_element(token);
            }
            MATH | SVG => {
                self.reconstruct_formatting();
                self.insert_foreign_element(if token.name == SVG { NodeKind::Svg } else { NodeKind::MathMl }, token);
            }
            _ => self.open_inline(token),
        }
    }

    fn process_end_tag_in_body(&mut self, token: Token) {
        match token.name {
            TEMPLATE => self.process_in_head(token),
            BODY | HTML if self.stack.find_in_scope(&[BODY]).is_none() => {}
            BODY => {
                (self.mode, self.body_end, self.is_token_used) = (InsertionMode::AfterBody, Some(token.start), true)
            }
            HTML => self.reprocess_token(InsertionMode::AfterBody, token),
            FORM if !self.stack.contains_name(TEMPLATE) => {
                let Some(form) = self.form.take() else { return };
                if self.find_level(form).is_some_and(|level| self.stack.is_in_scope(level)) {
                    self.generate_implied_end_tags(NAMELESS);
                    self.remove_from_stack(form);
                }
            }
            P => {
                if !self.close_paragraph() {
                    self.insert_implied_element(P);
                    self.pop_element();
                    self.is_token_used = false;
                }
            }
            LI => _ = self.close_at_level(self.stack.find_in_bounded_scope(&[LI], &[OL, UL])),
            name if name.is_plain_block() || matches!(name, BUTTON | LISTING | PRE | SELECT | FORM | DD | DT) => {
                self.close_at_level(self.stack.find_in_scope(&[name]));
            }
            name if name.is_heading() => {
                let level = self.stack.find_in_scope(&[H1, H2, H3, H4, H5, H6]);
                self.pending_end_tag = level.map(|level| self.stack.get_at_level(level).name);
                self.close_at_level(level);
            }
            name if name.is_formatting() => self.run_adoption_agency(name),
            APPLET | MARQUEE | OBJECT => {
                if self.close_at_level(self.stack.find_in_scope(&[token.name])) {
                    self.clear_to_marker();
                }
            }
            BR => {
                self.reconstruct_formatting();
                self.insert_element(NodeKind::Html, Token { has_attributes: false, ..token }, IMPLIED | VOID);
                self.allows_frameset = false;
            }
            name => self.process_other_end_tag(name),
        }
    }

    pub(super) fn process_in_template(&mut self, token: Token) {
        let mode = match (token.kind, token.name) {
            (TokenKind::Start, name) if name.belongs_in_head() => return self.process_in_head(token),
            (TokenKind::End, TEMPLATE) => return self.process_in_head(token),
            (TokenKind::End, _) => return,
            (TokenKind::Start, CAPTION | COLGROUP | TBODY | TFOOT | THEAD) => InsertionMode::InTable,
            (TokenKind::Start, COL) => InsertionMode::InColumnGroup,
            (TokenKind::Start, TR) => InsertionMode::InTableBody,
            (TokenKind::Start, TD | TH) => InsertionMode::InRow,
            (TokenKind::Start, _) => InsertionMode::InBody,
            (TokenKind::Eof, _) if self.stack.contains_name(TEMPLATE) => {
                while self.close_template() {}
                return self.process_token(token);
            }
            (TokenKind::Eof, _) => return,
            _ => return self.process_in_body(token),
        };
        self.template_modes.pop();
        self.template_modes.push(mode);
        self.reprocess_token(mode, token);
    }

    /// Returns `false` if no template is open.
    pub(super) fn close_template(&mut self) -> bool {
        let was_open = self.close_at_level(self.stack.iter_levels(TEMPLATE).take(1).last());
        if was_open {
            self.clear_to_marker();
            self.template_modes.pop();
            self.reset_mode();
        }
        was_open
    }

    pub(super) fn process_other_end_tag(&mut self, name: TagName) {
        self.close_at_level(self.stack.find_above_special(name));
    }

    /// Pops the element at `level` and all elements above it. Returns `false` if `level` is `None`.
    #[inline]
    pub(super) fn close_at_level(&mut self, level: Option<usize>) -> bool {
        level.inspect(|level| self.pop_through_level(*level)).is_some()
    }

    fn close_paragraph(&mut self) -> bool {
        self.close_at_level(self.stack.find_in_bounded_scope(&[P], &[BUTTON]))
    }

    fn open_block(&mut self, token: Token) {
        self.close_paragraph();
        self.insert_html_element(token);
    }

    fn open_inline(&mut self, token: Token) {
        self.reconstruct_formatting();
        self.insert_html_element(token);
    }

    fn has_body(&self) -> bool {
        self.stack.len() > 1 && self.stack.get_at_level(2).name == BODY
    }
}

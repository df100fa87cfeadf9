//! The insertion modes of tables.

use super::{InsertionMode, TreeBuilder};
use crate::html::names::*;
use crate::html::tokenizer::Token;
use crate::html::tokenizer::TokenKind::{Comment, Doctype, End, Eof, Start, Text};

const TABLE_SECTIONS: [TagName; 3] = [TBODY, THEAD, TFOOT];

impl TreeBuilder<'_> {
    pub(super) fn process_in_table(&mut self, token: Token) {
        match (token.kind, token.name) {
            (Text(decoding), _)
                if matches!(self.current_name(), TABLE | TBODY | TEMPLATE | TFOOT | THEAD | TR)
                    && self.is_blank(token, decoding) =>
            {
                self.insert_text(token.span(), decoding);
            }
            (Comment | Doctype | Eof, _) => self.process_in_body(token),
            (Start, name) if name.is_table_part() => {
                self.clear_stack_back_to(&[TABLE]);
                let (part, mode) = match name {
                    CAPTION => (CAPTION, InsertionMode::InCaption),
                    COL | COLGROUP => (COLGROUP, InsertionMode::InColumnGroup),
                    TD | TH | TR => (TBODY, InsertionMode::InTableBody),
                    section => (section, InsertionMode::InTableBody),
                };
                self.open_table_part(part, mode, token);
            }
            (Start | End, TABLE) => {
                if self.close_at_level(self.stack.find_in_table_scope(&[TABLE])) {
                    self.reset_mode();
                    if token.kind == Start {
                        self.process_token(token);
                    }
                }
            }
            (End, name) if name.is_table_part() || matches!(name, BODY | HTML) => {}
            (Start, STYLE | SCRIPT) | (_, TEMPLATE) => self.process_in_head(token),
            (Start, INPUT) if self.has_attribute_value(token, "type", "hidden") => self.insert_void_element(token),
            (Start, FORM) => {
                if self.form.is_none() && !self.stack.contains_name(TEMPLATE) {
                    self.form = Some(self.insert_html_element(token));
                    self.token_offset = token.end;
                    self.pop_element();
                }
            }
            _ => {
                self.is_foster_parenting = true;
                self.process_in_body(token);
                self.is_foster_parenting = false;
            }
        }
    }

    pub(super) fn process_in_caption(&mut self, token: Token) {
        match (token.kind, token.name) {
            (End, CAPTION) => _ = self.close_table_part(&[CAPTION], InsertionMode::InTable),
            (kind, name) if (kind == Start && name.is_table_part()) || (kind, name) == (End, TABLE) => {
                self.close_part_and_reprocess(&[CAPTION], InsertionMode::InTable, token);
            }
            (End, name) if name.is_table_part() || matches!(name, BODY | HTML) => {}
            _ => self.process_in_body(token),
        }
    }

    pub(super) fn process_in_column_group(&mut self, token: Token) {
        let Some(token) = self.strip_leading_whitespace(token, true) else { return };
        match (token.kind, token.name) {
            (Comment | Doctype | Eof, _) | (Start, HTML) => self.process_in_body(token),
            (Start, COL) => self.insert_void_element(token),
            (_, TEMPLATE) => self.process_in_head(token),
            (End, COL) => {}
            (Text(_), _) if self.current_name() != COLGROUP => self.insert_whitespace_only(token),
            _ if self.current_name() != COLGROUP => {}
            (End, COLGROUP) => _ = self.close_table_part(&[COLGROUP], InsertionMode::InTable),
            _ => self.close_part_and_reprocess(&[COLGROUP], InsertionMode::InTable, token),
        }
    }

    pub(super) fn process_in_table_body(&mut self, token: Token) {
        match (token.kind, token.name) {
            (Start, TR | TD | TH) => {
                self.clear_stack_back_to(&TABLE_SECTIONS);
                self.open_table_part(TR, InsertionMode::InRow, token);
            }
            (End, TBODY | TFOOT | THEAD) => _ = self.close_table_part(&[token.name], InsertionMode::InTable),
            (Start, CAPTION | COL | COLGROUP | TBODY | TFOOT | THEAD) | (End, TABLE) => {
                self.close_part_and_reprocess(&TABLE_SECTIONS, InsertionMode::InTable, token);
            }
            _ => self.process_in_table(token),
        }
    }

    pub(super) fn process_in_row(&mut self, token: Token) {
        match (token.kind, token.name) {
            (Start, TD | TH) => {
                self.clear_stack_back_to(&[TR]);
                self.open_table_part(token.name, InsertionMode::InCell, token);
            }
            (End, TR) => _ = self.close_table_part(&[TR], InsertionMode::InTableBody),
            (End, TBODY | TFOOT | THEAD) if self.stack.find_in_table_scope(&[token.name]).is_none() => {}
            (Start, CAPTION | COL | COLGROUP | TR) | (Start | End, TBODY | TFOOT | THEAD) | (End, TABLE) => {
                self.close_part_and_reprocess(&[TR], InsertionMode::InTableBody, token);
            }
            _ => self.process_in_table(token),
        }
    }

    pub(super) fn process_in_cell(&mut self, token: Token) {
        match (token.kind, token.name) {
            (End, TD | TH) => _ = self.close_table_part(&[token.name], InsertionMode::InRow),
            (Start, name) if name.is_table_part() => {
                self.close_part_and_reprocess(&[TD, TH], InsertionMode::InRow, token)
            }
            (End, BODY | CAPTION | COL | COLGROUP | HTML) => {}
            (End, TABLE | TBODY | TFOOT | THEAD | TR) => {
                if self.stack.find_in_table_scope(&[token.name]).is_some() {
                    self.close_part_and_reprocess(&[TD, TH], InsertionMode::InRow, token);
                }
            }
            _ => self.process_in_body(token),
        }
    }

    /// Opens `part` with `token` if that is its start tag. Otherwise opens an implied `part` and reprocesses `token`
    /// inside it.
    fn open_table_part(&mut self, part: TagName, mode: InsertionMode, token: Token) {
        self.mode = mode;
        if matches!(part, CAPTION | TD | TH) {
            self.push_marker();
        }
        if token.name == part {
            self.insert_html_element(token);
        } else {
            self.insert_implied_element(part);
            self.process_token(token);
        }
    }

    /// Closes a part of the current table and switches to `mode`. Returns `false` if none of `parts` is open.
    #[inline]
    fn close_table_part(&mut self, parts: &[TagName], mode: InsertionMode) -> bool {
        let was_open = self.close_at_level(self.stack.find_in_table_scope(parts));
        if was_open {
            if matches!(parts[0], CAPTION | TD | TH) {
                self.clear_to_marker();
            }
            self.mode = mode;
        }
        was_open
    }

    fn close_part_and_reprocess(&mut self, parts: &[TagName], mode: InsertionMode, token: Token) {
        if self.close_table_part(parts, mode) {
            self.process_token(token);
        }
    }

    fn clear_stack_back_to(&mut self, parts: &[TagName]) {
        self.pop_through_level(
            1 + self.stack.find_highest_level(parts).max(self.stack.find_highest_level(&[TEMPLATE, HTML])),
        );
    }
}

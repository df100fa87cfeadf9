//! The result of `watch`.

use super::CommandOutput;
use super::pagination::Pager;
use super::pair::{format_row, serialize_row};
use crate::json::{Value, json};
use crate::service::watch::WatchResult;

pub struct WatchOutput {
    pub result: WatchResult,
    pub pager: Pager,
}

impl CommandOutput for WatchOutput {
    fn to_json(&self) -> Value {
        let WatchResult { notes, last_seq } = &self.result;
        let fields = json!({"notes": [], "seq": last_seq, "timed_out": notes.is_empty()});
        self.pager.get_page(notes, serialize_row).to_json(fields, "notes")
    }

    fn format_text(&self) -> String {
        let WatchResult { notes, last_seq } = &self.result;
        let page_text = self.pager.get_page(notes, serialize_row).format_text(format_row);
        let page_text = if notes.is_empty() { "Nothing yet." } else { &page_text };
        format!("{page_text}\nFor later notes, watch again with --after {last_seq}.")
    }
}

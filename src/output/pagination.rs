//! Pagination of long lists for agents, whose clients reject a response of more than about 25,000 tokens.

use serde_json::Value;

use crate::util::take_within_budget;

/// The maximum size of a page's JSON, in bytes. The text form adds about 50%.
pub const MAX_PAGE_BYTES: usize = 32 << 10;

#[derive(Debug, Clone, Copy)]
pub struct Pager {
    offset: usize,
    /// False for the command line, which receives all items.
    is_limited: bool,
}

pub struct ResultPage<'a, T, R> {
    pub items: &'a [T],
    /// Converts an item to JSON.
    serialize_item: R,
    pub next_offset: Option<usize>,
}

impl Pager {
    pub fn new(offset: usize, is_limited: bool) -> Pager {
        Pager { offset, is_limited }
    }

    /// Returns the page that starts at `offset`: at least one item, and for an agent as many as fit in
    /// `MAX_PAGE_BYTES`.
    pub fn get_page<T, R: Fn(&T) -> Value>(self, all_items: &[T], serialize_item: R) -> ResultPage<'_, T, R> {
        let remaining = all_items.get(self.offset..).unwrap_or_default();
        let count = take_within_budget(MAX_PAGE_BYTES, remaining.iter(), |item| {
            if self.is_limited { serialize_item(item).to_string().len() } else { 0 }
        })
        .len();
        ResultPage {
            items: &remaining[..count],
            serialize_item,
            next_offset: (count < remaining.len()).then_some(self.offset + count),
        }
    }
}

impl<T, R: Fn(&T) -> Value> ResultPage<'_, T, R> {
    /// Stores the items in `result[key]`, and adds `next_offset` if there is another page.
    pub fn to_json(&self, mut result: Value, key: &str) -> Value {
        result[key] = self.items.iter().map(&self.serialize_item).collect();
        add_next_offset(result, self.next_offset)
    }

    pub fn format_text(&self, format_item: impl Fn(&T) -> String) -> String {
        join_page_lines(self.items.iter().map(format_item), self.next_offset)
    }
}

/// Adds `next_offset` to `result` if there is another page.
pub fn add_next_offset(mut result: Value, next_offset: Option<usize>) -> Value {
    if let Some(next_offset) = next_offset {
        result["next_offset"] = next_offset.into();
    }
    result
}

/// Joins `lines` with newlines, followed by a hint if there is another page.
pub fn join_page_lines(lines: impl IntoIterator<Item = String>, next_offset: Option<usize>) -> String {
    lines.into_iter().chain(next_offset.map(format_next_page_hint)).collect::<Vec<_>>().join("\n")
}

pub fn format_next_page_hint(next_offset: usize) -> String {
    format!("There are more. Call again with --offset {next_offset}.")
}

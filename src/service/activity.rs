//! Searches the activity log.

use serde_json::Value;

use super::ServiceContext;
use crate::error::Result;
use crate::store::events::LoggedEvent;
use crate::store::{LogBlock, LogBlocks, Store};
use crate::util::run_parallel;

/// The number of most recent events to return if no option selects others.
const DEFAULT_EVENT_COUNT: u64 = 50;

pub struct ActivityOptions<'a> {
    /// The sequence number to start after. By default 0 if `node` is given, and otherwise near the end of the log.
    pub after_seq: Option<u64>,
    pub max_count: Option<u64>,
    /// The page ends with the first line that makes it larger than this.
    pub max_bytes: usize,
    /// The id or the selector of the only pair to include.
    pub node: Option<&'a str>,
}

pub struct ActivityPage {
    /// The lines as they are stored, including keys that this release does not know.
    pub lines: Vec<Value>,
    /// The sequence number to continue after.
    pub last_seq: u64,
    pub has_more: bool,
}

/// The whole result of a search, for a caller that cannot hold it in memory. It ends where the log ended when the
/// stream was opened.
pub struct ActivityStream {
    halves: [LogBlocks; 2],
    max_count: Option<u64>,
    node: Option<String>,
}

/// The matching lines in one half of the log.
struct SearchResult {
    lines: Vec<MatchingLine>,
    last_searched_seq: u64,
}

struct MatchingLine {
    seq: u64,
    byte_count: usize,
    json: Value,
}

impl ActivityOptions<'_> {
    fn is_page_full(&self, line_count: usize, byte_count: usize) -> bool {
        self.max_count.is_some_and(|max_count| line_count as u64 >= max_count) || byte_count > self.max_bytes
    }

    fn resolve_after_seq(&self, store: &Store) -> Result<u64> {
        Ok(match (self.after_seq, self.node) {
            (Some(after_seq), _) => after_seq,
            (None, Some(_)) => 0,
            (None, None) => store.read_last_seq()?.saturating_sub(self.max_count.unwrap_or(DEFAULT_EVENT_COUNT)),
        })
    }
}

impl ActivityStream {
    /// Ignores `options.max_bytes`.
    pub fn open(service: &ServiceContext, options: &ActivityOptions) -> Result<ActivityStream> {
        let store = service.store()?;
        let halves = store.read_log_after(options.resolve_after_seq(store)?)?;
        Ok(ActivityStream { halves, max_count: options.max_count, node: options.node.map(str::to_owned) })
    }

    /// Passes each line to `handle_line`, until it returns `false`. Returns a page without the lines.
    pub fn read_lines(self, handle_line: &mut dyn FnMut(Value) -> bool) -> Result<ActivityPage> {
        let (mut page, mut line_count) = (ActivityPage { lines: Vec::new(), last_seq: 0, has_more: false }, 0);
        let mut visit_line = |line: MatchingLine| {
            page.has_more = self.max_count == Some(line_count) || !handle_line(line.json);
            if !page.has_more {
                (page.last_seq, line_count) = (line.seq, line_count + 1);
            }
            !page.has_more
        };
        let last_searched_seq =
            visit_matching_lines(self.halves.into_iter().flatten(), self.node.as_deref(), &mut visit_line)?;
        Ok(if page.has_more { page } else { ActivityPage { last_seq: last_searched_seq, ..page } })
    }
}

pub fn read_activity(service: &ServiceContext, options: &ActivityOptions) -> Result<ActivityPage> {
    let store = service.store()?;
    let after_seq = options.resolve_after_seq(store)?;
    let [first_half, second_half] = store.read_log_after(after_seq)?;
    let (later, earlier) = run_parallel(|| search_blocks(second_half, options), || search_blocks(first_half, options));
    let (later, earlier) = (later?, earlier?);

    let (mut page, mut byte_count) = (ActivityPage { lines: Vec::new(), last_seq: after_seq, has_more: false }, 0);
    for line in earlier.lines.into_iter().chain(later.lines) {
        if options.is_page_full(page.lines.len(), byte_count) {
            return Ok(ActivityPage { has_more: true, ..page });
        }
        page.lines.push(line.json);
        page.last_seq = line.seq;
        byte_count += line.byte_count;
    }
    Ok(ActivityPage { last_seq: after_seq.max(earlier.last_searched_seq).max(later.last_searched_seq), ..page })
}

/// Collects the matching lines. Stops one line after a full page, so that the caller can detect that more exist.
fn search_blocks(blocks: LogBlocks, options: &ActivityOptions) -> Result<SearchResult> {
    let (mut lines, mut byte_count) = (Vec::new(), 0);
    let last_searched_seq = visit_matching_lines(blocks, options.node, &mut |line| {
        let was_full = options.is_page_full(lines.len(), byte_count);
        byte_count += line.byte_count;
        lines.push(line);
        !was_full
    })?;
    Ok(SearchResult { lines, last_searched_seq })
}

/// Passes each line about `node`, or else each line, to `visit_line`, until it returns `false`. Returns the last
/// sequence number of the last block that was searched.
fn visit_matching_lines(
    blocks: impl Iterator<Item = Result<LogBlock>>,
    node: Option<&str>,
    visit_line: &mut dyn FnMut(MatchingLine) -> bool,
) -> Result<u64> {
    // A substring search skips most blocks and lines without parsing them.
    let quoted_node = node.map(|node| Value::from(node).to_string());
    let is_match = |json: &Value| match node {
        Some(node) => LoggedEvent::from_json(json).is_some_and(|logged| logged.event.matches_node(node)),
        None => json.is_object(),
    };
    let mut last_searched_seq = 0;
    for block in blocks {
        let block = block?;
        last_searched_seq = block.iter_lines().next_back().map_or(last_searched_seq, |line| line.seq);
        if quoted_node.as_ref().is_some_and(|text| !block.contains_text(text)) {
            continue;
        }
        for line in block.iter_lines().filter(|line| quoted_node.as_ref().is_none_or(|text| line.text.contains(text))) {
            let json = line.to_json();
            if is_match(&json) && !visit_line(MatchingLine { seq: line.seq, byte_count: line.text.len(), json }) {
                return Ok(last_searched_seq);
            }
        }
    }
    Ok(last_searched_seq)
}

//! The history of each pair, as the report shows it.

use std::collections::BTreeMap;

use crate::store::events::LoggedEvent;

/// One event, or a run of equal verdicts.
pub struct HistoryStep {
    /// The first of the merged events.
    pub logged_event: LoggedEvent,
    pub repeat_count: usize,
    pub last_timestamp: String,
    /// The text of the step's latest log line, after the timestamp.
    pub line_suffix: String,
}

/// The histories in the first `log_length` bytes of the log.
#[derive(Default)]
pub struct HistoryCache {
    pub log_length: u64,
    /// A hash of the last of those bytes, which detects a log that was replaced or shortened.
    pub log_hash: String,
    /// Keyed by pair id.
    pub steps: BTreeMap<String, Vec<HistoryStep>>,
}

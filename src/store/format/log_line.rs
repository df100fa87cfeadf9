//! Reads single fields of an `activity.jsonl` line without parsing it, which keeps a search of a million lines fast.
//! This relies on the key order that `format::event` writes.

use serde_json::Value;

use crate::store::events::{LoggedEvent, PairChange};

/// The start of every line.
const LINE_PREFIX: &str = r#"{"seq":"#;
/// The text between the timestamp and the pair id of a verdict.
const VERDICT_PREFIX: &str = r#","event":"verdict","anchor_id":""#;
/// Occurs in every line that is about a pair.
pub const PAIR_ID_KEY: &str = r#""anchor_id""#;

/// A complete log line, parsed only on demand.
#[derive(Clone, Copy)]
pub struct LogLine<'a> {
    pub seq: u64,
    pub text: &'a str,
}

/// The unparsed text of a line after its timestamp. Equal events have equal text.
#[derive(Clone, Copy)]
pub struct EventText<'a>(pub &'a str);

impl<'a> LogLine<'a> {
    /// Returns `None` if `text` does not start with a sequence number.
    pub fn from_text(text: &'a str) -> Option<LogLine<'a>> {
        let rest = text.strip_prefix(LINE_PREFIX)?;
        Some(LogLine { seq: rest[..rest.bytes().position(|byte| byte == b',')?].parse().ok()?, text })
    }

    /// Returns the timestamp and the rest of the line.
    pub fn split_timestamp(self) -> (&'a str, EventText<'a>) {
        let mut quote_offsets =
            self.text.bytes().enumerate().filter(|(_, byte)| *byte == b'"').map(|(offset, _)| offset);
        // The first four quotes enclose the keys `seq` and `at`.
        match quote_offsets.nth(4).zip(quote_offsets.next()) {
            Some((start, end)) => (&self.text[start + 1..end], EventText(&self.text[end + 1..])),
            None => ("", EventText("")),
        }
    }

    /// Returns the line as it is stored, or null if a crash truncated it.
    pub fn to_json(self) -> Value {
        serde_json::from_str(self.text).unwrap_or_default()
    }

    /// Returns `None` if a crash truncated the line.
    pub fn parse_event(self) -> Option<LoggedEvent> {
        LoggedEvent::from_json(&self.to_json())
    }
}

impl<'a> EventText<'a> {
    pub fn is_call(self) -> bool {
        self.get_kind() == "call"
    }

    /// Tests whether the event is one of [`PairChange::WATCHED`].
    pub fn is_watched_change(self) -> bool {
        let kind = self.get_kind();
        PairChange::WATCHED.iter().any(|change| change.get_kind() == kind)
    }

    /// Returns the pair id if the event is a verdict.
    pub fn get_verdict_pair_id(self) -> Option<&'a str> {
        let rest = self.0.strip_prefix(VERDICT_PREFIX)?;
        rest.get(..rest.bytes().position(|byte| byte == b'"')?)
    }

    fn get_kind(self) -> &'a str {
        self.0.split('"').nth(3).unwrap_or_default()
    }
}

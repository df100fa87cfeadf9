//! `history.json`: the cache of the pairs' histories.

use super::stored::Stored;
use crate::json::{Codec, DecodeError, Value, impl_json};
use crate::store::events::LoggedEvent;
use crate::store::records::{HistoryCache, HistoryStep};

impl_json! {
    for Stored;
    HistoryCache { "log_length": log_length, "log_hash": log_hash, "steps": steps }
    HistoryStep {
        "line": logged_event,
        "repeat_count": repeat_count,
        "last_at": last_timestamp,
        "line_suffix": line_suffix,
    }
}

impl Codec<Stored> for LoggedEvent {
    fn encode(&self) -> Value {
        self.to_json()
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        LoggedEvent::from_json(value).ok_or_else(|| DecodeError::new("an object", value))
    }
}

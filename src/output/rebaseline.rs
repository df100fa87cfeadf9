//! Formats the result of `rebaseline`.

use super::pair::{format_failure, format_pair, serialize_failure, serialize_pair};
use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json};
use crate::service::baseline::RebaselineResult;
use crate::store::events::{Event, PairChange};

pub struct RebaselineOutput(pub Vec<RebaselineResult>);

impl CommandOutput for RebaselineOutput {
    fn to_json(&self) -> Value {
        let serialize_row = |RebaselineResult { entry, updated_pair }: &RebaselineResult| {
            updated_pair
                .as_ref()
                .map_or_else(|error| serialize_failure(&entry.id, &entry.selector, error), serialize_pair)
        };
        json!({"results": self.0.iter().map(serialize_row).collect::<Vec<_>>()})
    }

    fn format_text(&self) -> String {
        let format_row = |RebaselineResult { entry, updated_pair }: &RebaselineResult| match updated_pair {
            Ok(pair) => format!("Rebaselined {}", format_pair(pair)),
            Err(error) => format_failure(&entry.id, &entry.selector, error),
        };
        self.0.iter().map(format_row).collect::<Vec<_>>().join("\n")
    }

    fn get_exit_status(&self) -> ExitStatus {
        if self.0.iter().all(|result| result.updated_pair.is_ok()) { ExitStatus::Success } else { ExitStatus::Error }
    }

    fn get_events(&self) -> Vec<Event> {
        self.0
            .iter()
            .filter_map(|result| {
                Some(Event::from_pair_change(PairChange::Rebaselined, result.updated_pair.as_ref().ok()?))
            })
            .collect()
    }
}

//! Formats the results of `label` and `remove`.

use super::CommandOutput;
use super::pair::{format_pair, serialize_pair};
use crate::json::{Value, json};
use crate::pair::Pair;
use crate::store::PairEntry;
use crate::store::events::{Event, InvalidPairSummary, PairChange};
use crate::text::collapse_whitespace;

pub struct LabelOutput(pub Pair);

pub struct RemoveOutput(pub PairEntry);

impl CommandOutput for LabelOutput {
    fn to_json(&self) -> Value {
        serialize_pair(&self.0)
    }

    fn format_text(&self) -> String {
        format!("Labelled {}", format_pair(&self.0))
    }

    fn get_events(&self) -> Vec<Event> {
        vec![Event::from_pair_change(PairChange::Labeled, &self.0)]
    }
}

impl CommandOutput for RemoveOutput {
    fn to_json(&self) -> Value {
        json!({"node": self.0.selector, "anchor_id": self.0.id, "removed": true})
    }

    fn format_text(&self) -> String {
        format!("Removed {}", self.0.pair.as_ref().map_or_else(|_| collapse_whitespace(&self.0.id), format_pair))
    }

    fn get_events(&self) -> Vec<Event> {
        let PairEntry { id, selector, pair, .. } = &self.0;
        vec![match pair {
            Ok(pair) => Event::from_pair_change(PairChange::Removed, pair),
            Err(error) => Event::InvalidPairRemoved(InvalidPairSummary {
                id: id.clone(),
                selector: selector.clone(),
                error_code: error.code.name().to_owned(),
                message: error.message.clone(),
                hint: error.hint.clone(),
            }),
        }]
    }
}

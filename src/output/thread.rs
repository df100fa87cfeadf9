//! The results of `reply`, `propose` and `confirm --proposal`.

use super::CommandOutput;
use super::pair::{format_pair, serialize_message, serialize_pair};
use crate::json::{Value, json, merge_objects};
use crate::service::proposals::{ProposalChange, ProposalResult};
use crate::service::threads::ReplyResult;
use crate::store::events::{Event, PairChange};
use crate::text::collapse_whitespace;

pub struct ReplyOutput(pub ReplyResult);

pub struct ProposalOutput(pub ProposalResult);

impl CommandOutput for ReplyOutput {
    fn to_json(&self) -> Value {
        merge_objects(serialize_pair(&self.0.pair), json!({"reply": serialize_message(&self.0.message)}))
    }

    fn format_text(&self) -> String {
        let next_step = if self.0.message.is_question { "\n  next: `watch` returns the user's answer." } else { "" };
        format!("Replied on {}{next_step}", format_pair(&self.0.pair))
    }

    fn get_events(&self) -> Vec<Event> {
        vec![Event::from_pair_change(PairChange::Replied, &self.0.pair)]
    }
}

impl CommandOutput for ProposalOutput {
    fn to_json(&self) -> Value {
        let fields = match &self.0.change {
            ProposalChange::Proposed { assertion, measure } => {
                json!({"proposal": assertion.to_string(), "proposal_before": measure.to_json()})
            }
            ProposalChange::Withdrawn => json!({"proposal": null}),
            ProposalChange::Accepted { is_attended } => json!({"proposal": null, "attended": is_attended}),
        };
        merge_objects(serialize_pair(&self.0.pair), fields)
    }

    fn format_text(&self) -> String {
        let pair = format_pair(&self.0.pair);
        match &self.0.change {
            ProposalChange::Proposed { assertion, measure } => format!(
                "Proposed for {pair}\n  proposal: {}\n  next: It counts from now on. Fix the page, and check.",
                collapse_whitespace(&format!("{assertion}, now {measure}"))
            ),
            ProposalChange::Withdrawn => format!("Withdrew the proposal for {pair}"),
            ProposalChange::Accepted { is_attended: true } => format!("Accepted the proposal for {pair}"),
            ProposalChange::Accepted { is_attended: false } => {
                format!("Accepted the proposal for {pair}\n  The call was unattended, so the pair shows as edited.")
            }
        }
    }

    fn get_events(&self) -> Vec<Event> {
        let change = match &self.0.change {
            ProposalChange::Proposed { assertion, .. } => PairChange::Proposed { proposal: assertion.to_string() },
            ProposalChange::Withdrawn => PairChange::ProposalWithdrawn,
            ProposalChange::Accepted { .. } => PairChange::AssertionReplaced,
        };
        vec![Event::from_pair_change(change, &self.0.pair)]
    }
}

//! Formats the result of `confirm`.

use super::pair::{format_failure, format_pair, serialize_failure, serialize_pair};
use super::side_effects::serialize_side_effect;
use super::{CommandOutput, ExitStatus};
use crate::error::Error;
use crate::json::{Value, json};
use crate::pair::Pair;
use crate::pair::confirmation::UnconfirmedEdits;
use crate::service::confirm::ConfirmResult;
use crate::store::ConfirmationResult;
use crate::store::events::Event;
use crate::text::collapse_whitespace;

pub struct ConfirmOutput(pub ConfirmResult);

fn get_pair_and_edits(
    confirmation: &ConfirmationResult,
) -> std::result::Result<(&Pair, Option<&UnconfirmedEdits>), &Error> {
    Ok((confirmation.entry.pair.as_ref()?, confirmation.edited.as_ref()?.as_ref()))
}

impl CommandOutput for ConfirmOutput {
    fn to_json(&self) -> Value {
        let serialize_row = |confirmation: &ConfirmationResult| match get_pair_and_edits(confirmation) {
            Ok((pair, edited)) => {
                let mut row = serialize_pair(pair);
                row["accepted_edits"] = json!(edited.map_or(&[][..], |edited| &edited.edits));
                row["accepted_side_effects"] = confirmation.side_effects.iter().map(serialize_side_effect).collect();
                row
            }
            Err(error) => serialize_failure(&confirmation.entry.id, &confirmation.entry.selector, error),
        };
        json!({"results": self.0.confirmations.iter().map(serialize_row).collect::<Vec<_>>(), "attended": self.0.is_attended})
    }

    fn format_text(&self) -> String {
        let notice =
            if self.0.is_attended { "" } else { "\n  The call was unattended, so the pair still shows as edited." };
        let format_row = |confirmation: &ConfirmationResult| match get_pair_and_edits(confirmation) {
            Ok((pair, edited)) if edited.is_some() || !confirmation.side_effects.is_empty() => {
                format!(
                    "Confirmed {}\n  accepted: {}{notice}",
                    format_pair(pair),
                    collapse_whitespace(&confirmation.list_accepted_changes().join("; "))
                )
            }
            Ok((pair, _)) => format!("Unedited  {}", format_pair(pair)),
            Err(error) => format_failure(&confirmation.entry.id, &confirmation.entry.selector, error),
        };
        self.0.confirmations.iter().map(format_row).collect::<Vec<_>>().join("\n")
    }

    fn get_exit_status(&self) -> ExitStatus {
        if self.0.confirmations.iter().all(|confirmation| confirmation.edited.is_ok()) {
            ExitStatus::Success
        } else {
            ExitStatus::Error
        }
    }

    fn get_events(&self) -> Vec<Event> {
        self.0.list_events()
    }
}

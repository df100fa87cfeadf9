//! The results of `annotate`, and the reports of a running overlay session.

use super::CommandOutput;
use super::confirm::ConfirmOutput;
use super::pair::{format_pair, serialize_pair};
use super::pair_edit::{LabelOutput, RemoveOutput};
use crate::assertion::Measure;
use crate::draft::DraftAssertion;
use crate::error::Result;
use crate::json::{Value, json};
use crate::service::annotate::{AddPairResult, AddedPair, ChangeReport, DraftSet, SessionChange, SessionSummary};
use crate::store::events::{Event, PairChange};
use crate::text::collapse_whitespace;
use crate::url::redact::redact_text;

pub struct AddPairOutput(pub AddPairResult);

pub struct OverlayOutput {
    url: String,
    /// Whether the overlay is still displayed, because the caller does not wait for the user.
    is_showing: bool,
    saved_pairs: Vec<AddedPair>,
    unsaved_note: Option<String>,
}

impl CommandOutput for AddPairOutput {
    fn to_json(&self) -> Value {
        let mut json = serialize_added_pair(&self.0.added_pair);
        if let Some(DraftSet { drafts, model_error }) = &self.0.draft_set {
            json["drafts"] = drafts.iter().map(serialize_draft).collect();
            if let Some(error) = model_error {
                json["model_error"] = error.to_json()["error"].take();
            }
        }
        json
    }

    fn format_text(&self) -> String {
        format_added_pair(&self.0.added_pair) + &self.0.draft_set.as_ref().map(format_drafts).unwrap_or_default()
    }

    fn get_events(&self) -> Vec<Event> {
        list_events(&self.0.added_pair)
    }
}

impl OverlayOutput {
    pub fn from_running_session(url: String) -> OverlayOutput {
        OverlayOutput { url, is_showing: true, saved_pairs: Vec::new(), unsaved_note: None }
    }

    /// Returns `summary.failure` if there is one, with the output in its details.
    pub fn from_summary(url: String, summary: SessionSummary) -> Result<OverlayOutput> {
        let SessionSummary { saved_pairs, unsaved_note, failure } = summary;
        let output = OverlayOutput { url, is_showing: false, saved_pairs, unsaved_note };
        let Some(mut error) = failure else { return Ok(output) };
        if let Some(note) = &output.unsaved_note {
            error.message += &format!("\n  This note was not saved: {}", collapse_whitespace(note));
        }
        Err(error.with_detail("result", output.to_json()))
    }
}

impl CommandOutput for OverlayOutput {
    fn to_json(&self) -> Value {
        let pairs: Vec<Value> = self.saved_pairs.iter().map(serialize_added_pair).collect();
        json!({"url": self.url, "showing": self.is_showing, "pairs": pairs, "unsaved_note": self.unsaved_note})
    }

    fn format_text(&self) -> String {
        if self.is_showing {
            return format!(
                "The overlay is displayed in {}. Ask the user to click an element and leave a note; `watch` then returns it.",
                self.url
            );
        }
        let unsaved_text = self
            .unsaved_note
            .as_ref()
            .map(|note| format!("\nThis note was not saved: {}", collapse_whitespace(note)))
            .unwrap_or_default();
        match self.saved_pairs.len() {
            0 => format!("No pair was saved.{unsaved_text}"),
            count => format!("{count} saved. After the fix: nodepact check{unsaved_text}"),
        }
    }
}

/// Returns the instructions that are printed when a session starts on `url`.
pub fn format_instructions(url: &str) -> String {
    format!("Click an element in {} and leave a note. Done, Escape or Ctrl-C ends the session.", redact_text(url))
}

/// Reports `change` in the same way as the equivalent command.
pub fn build_change_report(change: SessionChange) -> ChangeReport {
    let to_report =
        |output: &dyn CommandOutput| ChangeReport { text: output.format_text(), events: output.get_events() };
    match change {
        SessionChange::Saved(added_pair) => {
            ChangeReport { text: format_added_pair(added_pair), events: list_events(added_pair) }
        }
        SessionChange::Labeled(pair) => to_report(&LabelOutput(pair)),
        SessionChange::Confirmed(result) => to_report(&ConfirmOutput(result)),
        SessionChange::Removed(entry) => to_report(&RemoveOutput(entry)),
    }
}

fn list_events(added_pair: &AddedPair) -> Vec<Event> {
    vec![Event::from_pair_change(PairChange::Added, &added_pair.pair)]
}

fn serialize_added_pair(added_pair: &AddedPair) -> Value {
    let mut json = serialize_pair(&added_pair.pair);
    json["needs_assertion"] = added_pair.pair.needs_assertion.into();
    json["already_holds"] = added_pair.already_passes.into();
    json["notice"] = format_notice(added_pair).into();
    json
}

fn format_added_pair(added_pair: &AddedPair) -> String {
    let measure_text = if added_pair.pair.baseline_measure == Measure::None {
        String::new()
    } else {
        format!(", now {}", added_pair.pair.baseline_measure)
    };
    let notice = format_notice(added_pair).map(|notice| format!("\n  {notice}")).unwrap_or_default();
    format!("Saved {}{measure_text}{notice}", format_pair(&added_pair.pair))
}

/// Returns a warning if the pair may not behave as the user expects.
fn format_notice(added_pair: &AddedPair) -> Option<String> {
    let id = &added_pair.pair.id;
    if let Some(failure) = &added_pair.replay_failure {
        return Some(format!(
            "Only a tab in this state can check the pair, because {failure}. To let a check reach the state, create the pair with --step."
        ));
    }
    match (&added_pair.invisible_reason, added_pair.already_passes, added_pair.pair.is_guard) {
        (Some(invisible_reason), ..) => {
            Some(format!("{invisible_reason}, so the pair is NOT_DONE until the element is visible."))
        }
        _ if added_pair.pair.needs_assertion => Some(
            "No draft fits the note, so the pair is NOT_DONE until it has an assertion. Your agent can propose one, \
             or enter one on the pin."
                .to_owned(),
        ),
        (None, true, false) => Some(format!(
            "The assertion already holds, so the pair is NOT_DONE until the element changes. \
                 To keep it true instead, make it a guard: pass --guard, or run `nodepact rebaseline {id}`."
        )),
        (None, false, true) if added_pair.pair.unmeasured_reason().is_none() => {
            Some("This guard does not hold yet.".to_owned())
        }
        _ => None,
    }
}

fn serialize_draft(draft: &DraftAssertion) -> Value {
    json!({"assertion": draft.assertion.to_string(), "label": draft.english_label, "label_zh": draft.chinese_label, "confidence": draft.confidence.name()})
}

fn format_drafts(draft_set: &DraftSet) -> String {
    let draft_lines = draft_set.drafts.iter().zip(1..).map(|(draft, rank)| {
        format!(
            "\n  Draft {rank}: {}  ({}; {} confidence)",
            draft.assertion,
            draft.english_label,
            draft.confidence.name()
        )
    });
    let error_lines = draft_set
        .model_error
        .iter()
        .map(|error| format!("\n  Drafted by rule, since {}. {}", error.message, error.hint));
    draft_lines.chain(error_lines).collect()
}

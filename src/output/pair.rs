//! The JSON and text forms of a pair, which all results share.

use super::pair_location::format_location;
use super::side_effects::serialize_side_effect;
use crate::error::Error;
use crate::json::{Value, json};
use crate::pair::Pair;
use crate::pair::thread::Message;
use crate::service::pair_rows::PairRow;
use crate::store::events::PairSummary;
use crate::store::{PairEntry, PairStatus};
use crate::text::{collapse_whitespace, truncate_text};

/// The maximum length of the steps in the text output.
const MAX_STEPS_BYTES: usize = 240;
/// The number of a thread's latest messages that a result includes.
const MAX_LISTED_MESSAGES: usize = 6;
pub const NEEDS_ASSERTION_HINT: &str =
    "Before the fix, `propose` an assertion that says what the note asks for. If that is unclear, ask with `reply`.";

/// Returns the JSON fields that every result about a pair starts with.
pub fn serialize_pair(pair: &Pair) -> Value {
    PairSummary::from_pair(pair).to_json()
}

/// Formats the pair's selector, id, note, document location and assertion.
pub fn format_pair(pair: &Pair) -> String {
    let guard_suffix = if pair.is_guard { " (guard)" } else { "" };
    let location: String =
        format_location(pair).iter().map(|line| format!("\n  {}", collapse_whitespace(line))).collect();
    let scenario = format_scenario(pair);
    format!(
        "{} [{}] “{}”{location}{scenario}\n  {}{guard_suffix}",
        collapse_whitespace(pair.get_edit_selector()),
        pair.id,
        collapse_whitespace(&pair.note),
        pair.assertion
    )
}

/// Formats the steps and the devices as a line to append.
fn format_scenario(pair: &Pair) -> String {
    let devices: Vec<String> = pair.list_viewports().iter().map(ToString::to_string).collect();
    let steps: Vec<String> = pair.scenario.steps.iter().map(ToString::to_string).collect();
    match (devices.join(", "), collapse_whitespace(&truncate_text(&steps.join(" → "), MAX_STEPS_BYTES))) {
        (devices, _) if devices.is_empty() => String::new(),
        (devices, steps) if steps.is_empty() => format!("\n  at {devices}"),
        (devices, steps) => format!("\n  at {devices}, after: {steps}"),
    }
}

/// Adds the scenario of `entry` to its `failure` from [`serialize_failure`].
pub fn add_scenario(mut failure: Value, entry: &PairEntry) -> Value {
    if let Ok(pair) = &entry.pair {
        let PairSummary { steps, devices, .. } = PairSummary::from_pair(pair);
        (failure["steps"], failure["devices"]) = (steps.into(), devices.into());
    }
    failure
}

/// Returns the JSON result for a pair that could not be evaluated.
pub fn serialize_failure(id: &str, selector: &str, error: &Error) -> Value {
    json!({"node": selector, "anchor_id": id, "error": error.code.name(), "message": error.message, "hint": error.hint})
}

pub fn format_failure(id: &str, selector: &str, error: &Error) -> String {
    let (code, message) = (error.code.name(), collapse_whitespace(&error.message));
    format!(
        "ERROR     {} [{}]\n  {code}: {message}\n  next: {}",
        collapse_whitespace(selector),
        collapse_whitespace(id),
        error.hint
    )
}

pub fn serialize_message(message: &Message) -> Value {
    let (author, Message { text, is_question, created_at, .. }) = (get_author(message), message);
    json!({"author": author, "text": text, "question": is_question, "at": created_at})
}

fn get_author(message: &Message) -> &'static str {
    if message.is_from_user { "user" } else { "agent" }
}

pub(super) fn get_latest_messages(status: &PairStatus) -> &[Message] {
    &status.thread.messages[status.thread.messages.len().saturating_sub(MAX_LISTED_MESSAGES)..]
}

/// Adds those of `edited`, `edits`, `regression`, `needs_assertion`, `proposal` and `thread` that apply to `result`.
pub fn add_status_flags(mut result: Value, status: &PairStatus) -> Value {
    if let Some(edited) = &status.edited {
        (result["edited"], result["edits"]) = (json!(edited.confirmed_assertion), json!(edited.edits));
    }
    if status.is_regression() {
        result["regression"] = true.into();
    }
    if status.needs_assertion {
        result["needs_assertion"] = true.into();
        if result.get("hint").is_none() {
            result["hint"] = NEEDS_ASSERTION_HINT.into();
        }
    }
    if let Some(proposal) = &status.thread.proposal {
        result["proposal"] = proposal.assertion.as_str().into();
    }
    if !status.thread.messages.is_empty() {
        result["thread"] = get_latest_messages(status).iter().map(serialize_message).collect();
    }
    result
}

/// Formats the fields of [`add_status_flags`] as lines to append.
pub fn format_status_flags(status: &PairStatus) -> String {
    let edited = status.edited.iter().map(|edited| {
        let confirmed = edited
            .is_recorded
            .then(|| format!(". The user confirmed {}", collapse_whitespace(&edited.confirmed_assertion)));
        format!("\n  edited: {}{}", edited.edits.join("; "), confirmed.unwrap_or_default())
    });
    let flags = [
        status.is_regression().then(|| "regression: it was DONE before".to_owned()),
        status.needs_assertion.then(|| format!("needs_assertion: {NEEDS_ASSERTION_HINT}")),
        status.thread.proposal.as_ref().map(|proposal| format!("proposal: {}", proposal.assertion)),
    ];
    let messages =
        get_latest_messages(status).iter().map(|message| format!("{}: “{}”", get_author(message), message.text));
    let lines = flags.into_iter().flatten().chain(messages);
    edited.chain(lines.map(|line| format!("\n  {}", collapse_whitespace(&line)))).collect()
}

/// Returns the pair's JSON fields with its last verdict and status.
pub fn serialize_row(row: &PairRow) -> Value {
    let pair = match &row.entry.pair {
        Ok(pair) => pair,
        Err(error) => return serialize_failure(&row.entry.id, &row.entry.selector, error),
    };
    let (mut json, last_verdict) = (serialize_pair(pair), row.status.last_verdict.as_ref());
    json["verdict"] = json!(last_verdict.map(|last_verdict| last_verdict.verdict().name()));
    json["reason_code"] = json!(last_verdict.map(|last_verdict| last_verdict.reason_code()));
    json["checked_at"] = json!(last_verdict.map(|last_verdict| &last_verdict.checked_at));
    (json["status"], json["number"]) = (row.status_name().into(), row.entry.number().into());
    if !row.status.side_effects().is_empty() {
        json["side_effects"] = row.status.side_effects().iter().map(serialize_side_effect).collect();
    }
    if row.is_outdated() {
        json["outdated"] = true.into();
    }
    add_status_flags(json, &row.status)
}

/// Formats the pair with its current verdict and status.
pub fn format_row(row: &PairRow) -> String {
    let verdict = row.verdict_name();
    let status_line = row
        .status
        .get_close_reason()
        .map(|close_reason| format!("\n  status: {}", close_reason.name()))
        .unwrap_or_default();
    match &row.entry.pair {
        Ok(pair) => format!("{verdict:9} {}{status_line}{}", format_pair(pair), format_status_flags(&row.status)),
        Err(error) => format_failure(&row.entry.id, &row.entry.selector, error),
    }
}

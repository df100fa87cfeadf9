//! The result of `activity`.

use std::cell::Cell;

use super::{CommandOutput, OutputPart};
use crate::error::Result;
use crate::json::{Value, json};
use crate::service::activity::{ActivityPage, ActivityStream};
use crate::store::events::{CallEvent, Event, LoggedEvent, VerdictEvent};
use crate::text::collapse_whitespace;

pub struct ActivityOutput {
    pub page: ActivityPage,
    /// Replaces `page`, which is then only its beginning, in `write_parts`.
    pub stream: Cell<Option<ActivityStream>>,
}

impl CommandOutput for ActivityOutput {
    fn to_json(&self) -> Value {
        json!({"events": self.page.lines, "seq": self.page.last_seq, "more": self.page.has_more})
    }

    fn format_text(&self) -> String {
        let ActivityPage { lines, last_seq, has_more } = &self.page;
        let footer = match (has_more, lines.is_empty()) {
            (true, _) => Some(format_continuation_hint(*last_seq)),
            (false, true) => Some("The log has no matching events.".to_owned()),
            (false, false) => None,
        };
        lines.iter().filter_map(LoggedEvent::from_json).map(format_line).chain(footer).collect::<Vec<_>>().join("\n")
    }

    fn write_parts(&self, is_json: bool, write_part: &mut dyn FnMut(OutputPart) -> bool) -> Result<()> {
        match self.stream.take() {
            Some(stream) if is_json => write_json_stream(stream, write_part),
            Some(stream) => write_text_stream(stream, write_part),
            None => {
                write_part(OutputPart::from_output(self, is_json));
                Ok(())
            }
        }
    }
}

/// Writes the keys of `ActivityOutput::to_json`.
fn write_json_stream(stream: ActivityStream, write_part: &mut dyn FnMut(OutputPart) -> bool) -> Result<()> {
    write_part(OutputPart::Text(r#"{"events":["#.to_owned()));
    let mut separator = "";
    let ActivityPage { last_seq, has_more, .. } = stream.read_lines(&mut |line| {
        write_part(OutputPart::Text(std::mem::replace(&mut separator, ",").to_owned()))
            && write_part(OutputPart::Json(line))
    })?;
    write_part(OutputPart::Text(format!(r#"],"seq":{last_seq},"more":{has_more}}}"#)));
    Ok(())
}

fn write_text_stream(stream: ActivityStream, write_part: &mut dyn FnMut(OutputPart) -> bool) -> Result<()> {
    let mut separator = "";
    let mut write_line =
        |line: String| write_part(OutputPart::Text(format!("{}{line}", std::mem::replace(&mut separator, "\n"))));
    let page =
        stream.read_lines(&mut |line| LoggedEvent::from_json(&line).map(format_line).is_none_or(&mut write_line))?;
    if page.has_more {
        write_line(format_continuation_hint(page.last_seq));
    }
    Ok(())
}

fn format_continuation_hint(last_seq: u64) -> String {
    format!("There is more after {last_seq}.")
}

fn format_line(LoggedEvent { seq, timestamp, event }: LoggedEvent) -> String {
    let details = match &event {
        Event::Call(call) => format_call(call),
        Event::Verdict(verdict) => format_verdict(verdict),
        Event::PairChanged(_, pair) => format!("{} [{}] {} “{}”", pair.selector, pair.id, pair.assertion, pair.note),
        Event::InvalidPairRemoved(pair) => format!("{} [{}] {}", pair.selector, pair.id, pair.error_code),
        Event::VersionCreated { .. }
        | Event::VersionCheckedOut(_)
        | Event::NoteUnsaved { .. }
        | Event::OverlayFailed { .. }
        | Event::Unknown(_) => format_fields(&event.serialize_fields()),
    };
    format!("{seq:>6} {}", collapse_whitespace(&format!("{timestamp} {} {details}", event.get_kind())))
}

fn format_call(CallEvent { frontend, command, args, outcome, elapsed_ms }: &CallEvent) -> String {
    let args = if args.is_empty() { String::new() } else { format!(" {}", json!(args)) };
    format!("{frontend} {command}{args}: {outcome}, {elapsed_ms} ms")
}

fn format_verdict(event: &VerdictEvent) -> String {
    let VerdictEvent { pair_id, selector, verdict, reason_code, .. } = event;
    let previous_verdict = event.previous_verdict.as_ref().filter(|previous| *previous != verdict);
    let transition = previous_verdict.map(|previous| format!("{previous} → ")).unwrap_or_default();
    let flags: String = list_verdict_flags(event).map(|flag| format!(", {flag}")).collect();
    let assertion = event.assertion.as_deref().unwrap_or_default();
    format!("{transition}{verdict} ({reason_code}{flags}) {selector} [{pair_id}] {assertion}")
}

/// Returns those of `regression` and `edited` that apply to `event`.
pub fn list_verdict_flags(event: &VerdictEvent) -> impl Iterator<Item = &'static str> {
    [event.is_regression.then_some("regression"), event.unconfirmed_edits.is_some().then_some("edited")]
        .into_iter()
        .flatten()
}

/// Formats the object `fields` as `key=value` items.
fn format_fields(fields: &Value) -> String {
    let format_field = |(key, value): (&String, &Value)| match value {
        Value::String(text) => format!("{key}={text}"),
        _ => format!("{key}={value}"),
    };
    fields.as_object().into_iter().flatten().map(format_field).collect::<Vec<_>>().join(" ")
}

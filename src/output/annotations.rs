//! The results of the `annotations` commands.

use super::check::CheckOutput;
use super::pagination::{Pager, add_next_offset, format_next_page_hint};
use super::pair::{format_pair, format_row, serialize_pair, serialize_row};
use super::{CommandOutput, ExitStatus, markdown};
use crate::error::{Code, Error};
use crate::json::{Value, json};
use crate::pair::status::CloseReason;
use crate::service::annotations::{NoteStatus, StatusChange};
use crate::service::pair_rows::PairRow;
use crate::store::events::{Event, PairChange};
use crate::url::redact::{redact_json, redact_text};

pub struct NoteListOutput {
    pub rows: Vec<PairRow>,
    pub pager: Pager,
    /// Whether to add `cause` and `measured`, which the preview's panel displays.
    pub includes_summaries: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExportFormat {
    Markdown,
    Json,
}

pub struct NoteExportOutput {
    format: ExportFormat,
    /// One page of notes in `format`, with credentials redacted.
    pub content: String,
    note_count: usize,
    next_offset: Option<usize>,
    /// The file that `content` was written to. The result then omits `content`.
    pub output_path: Option<String>,
}

pub struct StatusChangeOutput(pub StatusChange);

impl ExportFormat {
    pub const ALL: [ExportFormat; 2] = [ExportFormat::Markdown, ExportFormat::Json];

    pub fn name(self) -> &'static str {
        match self {
            ExportFormat::Markdown => "markdown",
            ExportFormat::Json => "json",
        }
    }
}

impl NoteListOutput {
    /// Formats the current page as a standalone document.
    pub fn to_export(&self, format: ExportFormat) -> NoteExportOutput {
        let page = self.pager.get_page(&self.rows, serialize_row);
        let content = match format {
            ExportFormat::Markdown => redact_text(&markdown::format_notes(page.items)).into_owned(),
            ExportFormat::Json => format!("{:#}", redact_json(self.to_json())),
        };
        NoteExportOutput {
            format,
            content,
            note_count: page.items.len(),
            next_offset: page.next_offset,
            output_path: None,
        }
    }
}

impl CommandOutput for NoteListOutput {
    fn to_json(&self) -> Value {
        let serialize_note = |row: &PairRow| {
            let mut json = serialize_row(row);
            if let Some(last_verdict) = row.status.last_verdict.as_ref().filter(|_| self.includes_summaries) {
                let summary = &last_verdict.summary;
                (json["cause"], json["measured"]) = (json!(summary.cause), json!(summary.after));
            }
            json
        };
        self.pager.get_page(&self.rows, serialize_note).to_json(json!({}), "annotations")
    }

    fn format_text(&self) -> String {
        if self.rows.is_empty() {
            return "No such notes. The user can add one with `nodepact annotate`, or in `nodepact preview`."
                .to_owned();
        }
        self.pager.get_page(&self.rows, serialize_row).format_text(format_row)
    }
}

impl CommandOutput for NoteExportOutput {
    fn to_json(&self) -> Value {
        let mut json =
            add_next_offset(json!({"count": self.note_count, "format": self.format.name()}), self.next_offset);
        match &self.output_path {
            Some(output_path) => json["out"] = output_path.as_str().into(),
            None => json["content"] = self.content.as_str().into(),
        }
        json
    }

    fn format_text(&self) -> String {
        match (&self.output_path, self.next_offset.filter(|_| self.format == ExportFormat::Markdown)) {
            (Some(output_path), _) => format!("Wrote {output_path}. Notes in it: {}.", self.note_count),
            (None, Some(next_offset)) => format!("{}\n\n{}", self.content, format_next_page_hint(next_offset)),
            (None, None) => self.content.clone(),
        }
    }
}

impl CommandOutput for StatusChangeOutput {
    fn to_json(&self) -> Value {
        let mut json = serialize_pair(&self.0.pair);
        json["status"] = self.0.status.name().into();
        json
    }

    fn format_text(&self) -> String {
        let action = match self.0.status {
            NoteStatus::Closed(CloseReason::Resolved) => "Resolved",
            NoteStatus::Closed(CloseReason::Unverified) => "Resolved, unverified since no verdict is possible here:",
            NoteStatus::Closed(CloseReason::Dismissed) => "Dismissed",
            NoteStatus::Open => "Reopened",
        };
        format!("{action} {}", format_pair(&self.0.pair))
    }

    fn get_events(&self) -> Vec<Event> {
        let change = match self.0.status {
            NoteStatus::Open => PairChange::Reopened,
            NoteStatus::Closed(close_reason) => PairChange::Closed(close_reason),
        };
        self.0.verdict_events.iter().cloned().chain([Event::from_pair_change(change, &self.0.pair)]).collect()
    }
}

/// Builds the error of `annotations resolve` for a pair that is not DONE in `check`.
pub fn make_not_done_error(check: &CheckOutput) -> Error {
    let message = format!("the note stays open, since its pair is not DONE:\n{}", check.format_text());
    let error = Error::new(Code::NotDone, message, "Fix the page and try again. Only the user can dismiss a note.");
    let error = error.with_detail("result", check.to_json()["results"][0].take());
    if check.get_exit_status() == ExitStatus::Failure { error.into_rejection() } else { error }
}

//! Formats the results of `pairs export` and `pairs import`.

use super::pair::{format_failure, format_pair, serialize_failure, serialize_pair};
use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json};
use crate::service::export::Export;
use crate::service::import::{ImportResult, ImportStatus};
use crate::store::events::{Event, PairChange};
use crate::store::format::export;

pub struct ExportOutput {
    pub export: Export,
    /// The file that was written, or `None` to print the pairs.
    pub output_path: Option<String>,
}

pub struct ImportOutput(pub Vec<ImportResult>);

/// Returns the YAML text of an export file, with the warnings as comments.
pub fn format_export_file(export: &Export) -> String {
    let comments: String = export.warnings.iter().map(|warning| format!("# warning: {warning}\n")).collect();
    let yaml = export::to_yaml(&export.exported_pairs);
    if comments.is_empty() { yaml } else { comments + &yaml }
}

impl CommandOutput for ExportOutput {
    fn to_json(&self) -> Value {
        match &self.output_path {
            Some(output_path) => {
                json!({"out": output_path, "count": self.export.exported_pairs.len(), "warnings": self.export.warnings})
            }
            None => export::to_json(&self.export.exported_pairs),
        }
    }

    fn format_text(&self) -> String {
        match &self.output_path {
            Some(output_path) => {
                let warnings: String =
                    self.export.warnings.iter().map(|warning| format!("\nwarning: {warning}")).collect();
                format!("Wrote {output_path}. Pairs in it: {}.{warnings}", self.export.exported_pairs.len())
            }
            None => {
                let mut text = format_export_file(&self.export);
                text.truncate(text.trim_end().len());
                text
            }
        }
    }
}

fn describe_status(status: ImportStatus) -> &'static str {
    match status {
        ImportStatus::Open => "open, with a new baseline",
        ImportStatus::OpenAndPassing => {
            "open, and its assertion already passes, so it is NOT_DONE until the element changes"
        }
        ImportStatus::Guard => "a guard",
        ImportStatus::FailingGuard => "a guard, which does not pass here",
        ImportStatus::UnverifiableGuard => {
            "a guard that cannot be verified, so `check` reports an error; export it again"
        }
        ImportStatus::Duplicate => "already exists",
    }
}

impl CommandOutput for ImportOutput {
    fn to_json(&self) -> Value {
        let serialize_row = |ImportResult { pair, status }: &ImportResult| match status {
            Ok(status) => {
                let mut row = serialize_pair(pair);
                (row["imported"], row["notice"]) =
                    ((*status != ImportStatus::Duplicate).into(), describe_status(*status).into());
                row
            }
            Err(error) => serialize_failure(&pair.id, &pair.selector, error),
        };
        json!({"results": self.0.iter().map(serialize_row).collect::<Vec<_>>()})
    }

    fn format_text(&self) -> String {
        let format_row = |ImportResult { pair, status }: &ImportResult| match status {
            Ok(ImportStatus::Duplicate) => {
                format!("Skipped   {}\n  {}", format_pair(pair), describe_status(ImportStatus::Duplicate))
            }
            Ok(status) => format!("Imported  {}\n  {}", format_pair(pair), describe_status(*status)),
            Err(error) => format_failure(&pair.id, &pair.selector, error),
        };
        self.0.iter().map(format_row).collect::<Vec<_>>().join("\n")
    }

    fn get_exit_status(&self) -> ExitStatus {
        if self.0.iter().all(|ImportResult { status, .. }| status.is_ok()) {
            ExitStatus::Success
        } else {
            ExitStatus::Error
        }
    }

    fn get_events(&self) -> Vec<Event> {
        let stored = self.0.iter().filter(|ImportResult { status, .. }| {
            status.as_ref().is_ok_and(|status| *status != ImportStatus::Duplicate)
        });
        stored.map(|ImportResult { pair, .. }| Event::from_pair_change(PairChange::Imported, pair)).collect()
    }
}

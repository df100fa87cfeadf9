//! The results of `patch apply`, `patch preview` and `versions create`.

use super::version_ref::serialize_version;
use crate::error::{Error, Result};
use crate::json::{Value, json, merge_objects};
use crate::output::check::CheckOutput;
use crate::output::{CommandOutput, ExitStatus};
use crate::service::documents::write::{DocumentChange, ShortDiff};
use crate::store::events::Event;
use crate::store::versions::Version;

pub struct ChangeOutput(pub DocumentChange);

/// The result of `patch apply --check`.
pub struct PatchCheckOutput {
    pub change: ChangeOutput,
    pub check: Result<CheckOutput>,
}

impl CommandOutput for ChangeOutput {
    fn to_json(&self) -> Value {
        let DocumentChange { version_ref, parent, is_file_updated, patch_count, diff, warnings } = &self.0;
        let version_fields = match parent {
            Some(parent) => json!({
                "parent_id": parent.id,
                "file_updated": is_file_updated,
                "annotation_ids": version_ref.version.annotation_ids,
            }),
            None => json!({"dry_run": true, "file_updated": false, "would_update_file": is_file_updated}),
        };
        let mut diff_fields = json!({
            "patch_count": patch_count,
            "lines_removed": diff.removed_line_count,
            "lines_added": diff.added_line_count,
            "diff": diff.text,
            "diff_truncated": diff.is_truncated,
        });
        if !warnings.is_empty() {
            diff_fields["warnings"] = json!(warnings);
        }
        serialize_version(version_ref, merge_objects(version_fields, diff_fields))
    }

    fn format_text(&self) -> String {
        let DocumentChange { version_ref, parent, is_file_updated, diff, warnings, .. } = &self.0;
        let (file, version) = (&version_ref.document.file, version_ref.version.format_title());
        let heading = match parent {
            None => format!("The patches apply to {file} {version} and pass the gate. Nothing was written."),
            Some(parent) if *is_file_updated => format!("{file} now holds {version}, made from {}.", parent.label),
            Some(parent) => format!("Created {version} from {}. {file} was not modified.", parent.label),
        };
        let ShortDiff { text, is_truncated, removed_line_count, added_line_count } = diff;
        let truncation_notice = is_truncated
            .then(|| format!("The diff is truncated: {removed_line_count} lines removed, {added_line_count} added."));
        let warnings: String = warnings.iter().map(|warning| format!("Warning: {warning}\n")).collect();
        format!("{heading}\n{warnings}{text}{}", truncation_notice.unwrap_or_default()).trim_end().to_owned()
    }

    fn get_events(&self) -> Vec<Event> {
        let build_event = |parent: &Version| Event::VersionCreated {
            version: self.0.version_ref.to_summary(),
            parent_id: parent.id.clone(),
            is_file_updated: self.0.is_file_updated,
            annotation_ids: self.0.version_ref.version.annotation_ids.clone(),
        };
        self.0.parent.iter().map(build_event).collect()
    }
}

impl CommandOutput for PatchCheckOutput {
    fn to_json(&self) -> Value {
        let mut json = self.change.to_json();
        json["check"] = self.check.as_ref().map_or_else(Error::to_json, CheckOutput::to_json);
        json
    }

    fn format_text(&self) -> String {
        let verdicts =
            self.check.as_ref().map_or_else(|error| format!("There is no verdict. {error}"), CheckOutput::format_text);
        format!("{}\n\n{verdicts}", self.change.format_text())
    }

    /// Never returns `ExitStatus::Error`, which an agent would interpret as a reason to apply the patches again.
    fn get_exit_status(&self) -> ExitStatus {
        self.check.as_ref().map_or(ExitStatus::Failure, CheckOutput::get_exit_status).min(ExitStatus::Failure)
    }

    fn get_events(&self) -> Vec<Event> {
        self.change.get_events().into_iter().chain(self.check.iter().flat_map(CheckOutput::get_events)).collect()
    }
}

//! The results of `versions list`, `versions checkout` and `versions move`.

use std::collections::{HashMap, HashSet};

use super::version_ref::serialize_version;
use crate::json::{Value, json};
use crate::output::CommandOutput;
use crate::output::pagination::{add_next_offset, join_page_lines};
use crate::service::documents::versions::{CheckoutResult, VersionList, VersionRow};
use crate::store::events::Event;
use crate::store::versions::{MovedDocument, Version, VersionCause};
use crate::text::{collapse_whitespace, truncate_text};

/// The maximum number of patches in an abridged row.
const MAX_LISTED_PATCHES: usize = 10;
/// The maximum size of each text of a patch in an abridged row.
const MAX_PATCH_TEXT_BYTES: usize = 120;
const MAX_SELECTOR_BYTES: usize = 60;
const MAX_NOTE_LIST_BYTES: usize = 200;
/// Forks nested deeper than this are drawn without further indentation.
const MAX_FORK_DEPTH: usize = 24;

pub struct VersionListOutput {
    pub list: VersionList,
    /// Whether each version's patches are truncated, as they are for an agent.
    pub is_abridged: bool,
}

pub struct CheckoutOutput(pub CheckoutResult);

pub struct MoveOutput(pub MovedDocument);

/// Returns the size of `row` in an abridged JSON result, in bytes.
pub fn measure_abridged_row(row: &VersionRow) -> usize {
    serialize_row(row, true).to_string().len()
}

fn serialize_row(VersionRow { version, is_current, patches }: &VersionRow, is_abridged: bool) -> Value {
    let (max_patches, max_bytes) =
        if is_abridged { (MAX_LISTED_PATCHES, MAX_PATCH_TEXT_BYTES) } else { (usize::MAX, usize::MAX) };
    let patches: Value = patches.iter().take(max_patches).map(|patch| patch.to_truncated_json(max_bytes)).collect();
    json!({
        "id": version.id,
        "parent_id": version.parent_id,
        "number": version.number,
        "cause": version.cause.name(),
        "created_at": version.created_at,
        "bytes": version.bytes,
        "sha256": version.sha256,
        "patch_count": version.patch_count,
        "annotation_ids": version.annotation_ids,
        "label": version.label,
        "current": is_current,
        "patches": patches,
    })
}

fn format_row(VersionRow { version, is_current, patches }: &VersionRow) -> String {
    let description = match (version.cause, &patches[..]) {
        (VersionCause::File, _) if version.parent_id.is_none() => "first use".to_owned(),
        (VersionCause::File, _) => "edited externally".to_owned(),
        (VersionCause::Create, _) => "full rewrite".to_owned(),
        (VersionCause::Patch, [only_patch]) => format!(
            "{} {}",
            only_patch.action.name(),
            truncate_text(&collapse_whitespace(&only_patch.selector), MAX_SELECTOR_BYTES)
        ),
        (VersionCause::Patch, _) => format!("{} patches", version.patch_count),
    };
    let notes = truncate_text(&collapse_whitespace(&version.annotation_ids.join(", ")), MAX_NOTE_LIST_BYTES);
    let notes = if notes.is_empty() { notes } else { format!(", for {notes}") };
    let current_marker = if *is_current { "  <- in the file" } else { "" };
    format!("{}  {}  {}  {description}{notes}{current_marker}", version.label, version.id, version.created_at)
}

/// Returns each version's index with its tree-drawing prefix, parents first. An only child is drawn directly below its
/// parent.
fn draw_version_tree(versions: &[Version]) -> Vec<(usize, String)> {
    let ids: HashSet<&str> = versions.iter().map(|version| version.id.as_str()).collect();
    let mut children: HashMap<Option<&str>, Vec<usize>> = HashMap::new();
    for (index, version) in versions.iter().enumerate() {
        children.entry(version.parent_id.as_deref().filter(|id| ids.contains(id))).or_default().push(index);
    }
    let (mut rows, mut pending) = (Vec::new(), vec![(None, String::new(), String::new())]);
    while let Some((index, prefix, indent)) = pending.pop() {
        rows.extend(index.map(|index| (index, prefix)));
        let child_indices = children.remove(&index.map(|index: usize| versions[index].id.as_str())).unwrap_or_default();
        for (position, child) in child_indices.iter().rev().enumerate() {
            let (connector, continuation) = match (child_indices.len(), position) {
                (1, _) => ("", ""),
                (_, 0) => ("└─ ", "   "),
                _ => ("├─ ", "│  "),
            };
            let continuation = if indent.chars().count() < 3 * MAX_FORK_DEPTH { continuation } else { "" };
            pending.push((Some(*child), format!("{indent}{connector}"), format!("{indent}{continuation}")));
        }
    }
    rows
}

impl CommandOutput for VersionListOutput {
    fn to_json(&self) -> Value {
        let list = &self.list;
        let mut json = json!({
            "file": list.file,
            "current_version_id": list.current_version_id.as_ref().ok(),
            "total": list.all_versions.len(),
        });
        json["versions"] = list.rows.iter().map(|row| serialize_row(row, self.is_abridged)).collect();
        add_next_offset(json, list.next_offset)
    }

    fn format_text(&self) -> String {
        let list = &self.list;
        let heading = match &list.current_version_id {
            Ok(_) => list.file.clone(),
            Err(error) => format!("{} holds no version: {}", list.file, error.message),
        };
        let lines = draw_version_tree(&list.all_versions)
            .into_iter()
            .filter_map(|(index, prefix)| Some(prefix + &format_row(list.rows.get(index.checked_sub(list.offset)?)?)));
        join_page_lines([heading].into_iter().chain(lines), list.next_offset)
    }
}

impl CommandOutput for MoveOutput {
    fn to_json(&self) -> Value {
        let MovedDocument { old_file, new_file, is_file_renamed, version_count, note_count } = &self.0;
        json!({
            "file": new_file, "previous_file": old_file, "file_renamed": is_file_renamed,
            "versions": version_count, "notes": note_count,
        })
    }

    fn format_text(&self) -> String {
        let MovedDocument { old_file, new_file, is_file_renamed, version_count, note_count } = &self.0;
        let subject = if *is_file_renamed { "the file and the history" } else { "the history" };
        format!("Moved {subject} of {old_file} to {new_file}. Versions: {version_count}. Notes: {note_count}.")
    }
}

impl CommandOutput for CheckoutOutput {
    fn to_json(&self) -> Value {
        let previous_id = self.0.previous_version.as_ref().map(|version| &version.id);
        serialize_version(
            &self.0.version_ref,
            json!({"file_updated": self.0.is_file_updated, "previous_version_id": previous_id}),
        )
    }

    fn format_text(&self) -> String {
        let (file, version) = (&self.0.version_ref.document.file, self.0.version_ref.version.format_title());
        match &self.0.previous_version {
            _ if !self.0.is_file_updated => format!("{file} holds {version} already."),
            Some(previous) => {
                format!("{file} now holds {version}. Its previous content is saved as {}.", previous.format_title())
            }
            None => format!("{file} now holds {version}."),
        }
    }

    fn get_events(&self) -> Vec<Event> {
        vec![Event::VersionCheckedOut(self.0.version_ref.to_summary())]
    }
}

//! `journal.json`: the renames of a commit in progress, from which the next process completes a killed writer's commit.

use std::fs;
use std::path::{Path, PathBuf};

use super::files::{self, WriteBatch};
use super::format::{self, Stored};
use super::json_files::read_json;
use super::records::JournalEntry;
use super::temporary_files::is_store_temporary_name;
use crate::error::Result;
use crate::json::Format;

/// Commits all files of `batch` or none, even if the process is killed. Call with the store lock held.
pub(super) fn commit_atomically(store_directory: &Path, batch: WriteBatch) -> Result<()> {
    let build_entry = |(temporary_path, path): &(PathBuf, PathBuf)| JournalEntry {
        temporary_name: temporary_path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        path: path.strip_prefix(store_directory).unwrap_or(path).to_string_lossy().into_owned(),
    };
    let entries: Vec<JournalEntry> = batch.get_renames().iter().map(build_entry).collect();
    let journal_path = get_journal_path(store_directory);
    files::replace_file(&journal_path, &format::to_json_bytes(&entries))?;
    let result = batch.commit_files();
    let _ = fs::remove_file(journal_path);
    result
}

/// Performs the remaining renames of an interrupted commit. Call with the store lock held.
pub(super) fn replay_journal(store_directory: &Path) {
    let journal_path = get_journal_path(store_directory);
    let Some((committed_at, _)) = files::read_file_stamp(&journal_path) else { return };
    let entries: Vec<JournalEntry> = Stored::decode(&read_json(&journal_path)).unwrap_or_default();
    // A journal may come from a cloned repository, so it can only rename a temporary file within its directory.
    for entry in entries.into_iter().filter(|entry| is_store_temporary_name(&entry.temporary_name)) {
        let path = store_directory.join(entry.path);
        let is_edited_since = files::read_file_stamp(&path).is_some_and(|(modified, _)| modified > committed_at);
        let temporary_path = path.with_file_name(entry.temporary_name);
        let _ = if is_edited_since { fs::remove_file(temporary_path) } else { fs::rename(temporary_path, path) };
    }
    let _ = fs::remove_file(journal_path);
}

pub(super) fn get_journal_path(store_directory: &Path) -> PathBuf {
    store_directory.join("journal.json")
}

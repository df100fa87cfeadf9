//! Carries a document's history and notes to another path.
//!
//! The history is copied before the notes move, and deleted last. So after a kill every note has its versions, and the
//! same call completes the move.

use std::fs;

use super::document_path::Document;
use super::history::make_missing_file_error;
use crate::error::{Code, Error, Result};
use crate::sort::StableSort;
use crate::store::{Store, files};

pub struct MovedDocument {
    pub old_file: String,
    pub new_file: String,
    /// Whether the file was still at the old path, and has been renamed.
    pub is_file_renamed: bool,
    pub version_count: usize,
    pub note_count: usize,
}

impl Store {
    /// Exactly one of `old` and `new` must exist. If it is `old`, it is renamed.
    pub fn move_document(&self, old: &Document, new: &Document) -> Result<MovedDocument> {
        let (old_file, new_file) = (old.file.clone(), new.file.clone());
        let reject = |message: String, hint| Err(Error::new(Code::Usage, message, hint));
        if old_file == new_file {
            return reject(format!("OLD and NEW are both {old_file}"), "Name the old path, and then the new one.");
        } else if old.format != new.format {
            let message = format!("only one of {old_file} and {new_file} is an SVG file");
            return reject(message, "Keep the file's type. Nothing was changed.");
        } else if old.path.exists() && new.path.exists() {
            let message = format!("both {old_file} and {new_file} exist");
            return reject(message, "Delete or rename the one that you no longer need. Nothing was changed.");
        } else if !old.path.is_file() && !new.path.is_file() {
            return Err(make_missing_file_error(new, false));
        }
        let (source, destination) = (self.get_version_storage(old), self.get_version_storage(new));
        let has_notes = self.load_pairs()?.iter_valid_pairs().any(|pair| pair.document_path() == Some(&old_file));
        if source.read_log()?.versions.is_empty() && !has_notes {
            let hint = "Name the path that the document had when nodepact last used it. Nothing was changed.";
            return Err(Error::new(Code::VersionNotFound, format!("{old_file} has no versions and no notes"), hint));
        }
        // A fixed order prevents a deadlock with a move in the opposite direction.
        let mut storages = [&source, &destination];
        storages.sort_stable_by_key(|storage| &storage.file);
        let locks = storages.map(|storage| self.prepare_version_storage(storage).and_then(|()| storage.acquire_lock()));
        let _locks = locks.into_iter().collect::<Result<Vec<_>>>()?;

        let is_file_renamed = !new.path.exists();
        if is_file_renamed {
            let create_parent = new.path.parent().map_or(Ok(()), fs::create_dir_all);
            create_parent
                .and_then(|()| fs::rename(&old.path, &new.path))
                .map_err(|error| files::make_io_error("rename", &old.path, &error))?;
        }
        let version_count = destination.copy_versions_from(&source)?;
        let note_count = self.move_pairs_to_document(&old_file, &new_file)?;
        source.delete_versions()?;
        Ok(MovedDocument { old_file, new_file, is_file_renamed, version_count, note_count })
    }
}

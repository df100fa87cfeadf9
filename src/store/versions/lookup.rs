//! Resolves the name of a version, and opens the history that contains it.

use std::fs;
use std::path::Path;

use super::document_path::Document;
use super::history::{self, History, VersionContent};
use super::storage::{VersionStorage, hash_path};
use super::working_copy;
use crate::error::{Code, Error, Result};
use crate::sort::StableSort;
use crate::store::records::{Version, version};
use crate::store::{Store, files};
use crate::text::truncate_text;

impl Store {
    /// `name` is an id, a label, `FILE@LABEL`, or a path, which selects that file's current content. A relative path is
    /// resolved against `base_directory`, which is relative to the project root: pass `""` for the root itself.
    pub fn read_version(&self, name: &str, base_directory: &Path) -> Result<VersionContent> {
        let (history, version) = self.open_version(name, base_directory)?;
        history.into_content(version)
    }

    /// Like `read_version`, but returns the document's history, which holds the document lock.
    pub fn open_version(&self, name: &str, base_directory: &Path) -> Result<(History, Version)> {
        let (history, id) = self.resolve_version_name(name, base_directory)?;
        let version = match id {
            Some(id) => history.get_version(&id).ok_or_else(|| make_version_not_found_error(name))?,
            None => history.get_current_version()?,
        };
        let version = version.clone();
        Ok((history, version))
    }

    /// Returns the history that contains the version `name`, and the version's id unless `name` is a path.
    pub fn resolve_version_name(&self, name: &str, base_directory: &Path) -> Result<(History, Option<String>)> {
        let is_version = |text: &str| version::is_id(text) || version::is_label(text);
        let (file, requested) = match name.rsplit_once('@') {
            Some((file, requested)) if is_version(requested) => {
                (Some(self.resolve_document(&base_directory.join(file))?), requested)
            }
            _ if is_version(name) => (None, name),
            _ if !name.contains(['.', '/']) => return Err(make_version_not_found_error(name)),
            _ => return Ok((self.open_history(self.resolve_document(&base_directory.join(name))?)?, None)),
        };
        let storages: Vec<VersionStorage> = match file {
            Some(document) => vec![self.get_version_storage(&self.open_history(document)?.document)],
            None => {
                let entries = fs::read_dir(self.versions_directory()).into_iter().flatten().flatten();
                entries.filter_map(|entry| VersionStorage::from_directory(entry.path())).collect()
            }
        };
        let (requested, mut matching_versions) = (requested.to_ascii_lowercase(), Vec::new());
        // An id is looked up by the name of its text file, which avoids reading any log.
        if let Some(storage) =
            storages.iter().find(|storage| version::is_id(&requested) && storage.has_text(&requested))
        {
            matching_versions.push((&storage.file, requested.clone()));
        } else {
            for storage in &storages {
                let matching = storage
                    .read_log()?
                    .versions
                    .into_iter()
                    .filter(|version| version.label == requested || version.id == requested);
                matching_versions.extend(matching.map(|version| (&storage.file, version.id)));
            }
        }
        matching_versions.sort_stable();
        match &matching_versions[..] {
            [] => Err(make_version_not_found_error(name)),
            [(file, id)] => Ok((self.open_history(self.resolve_document(Path::new(file))?)?, Some(id.clone()))),
            [(file, _), ..] => {
                let descriptions: Vec<String> =
                    matching_versions.iter().take(10).map(|(file, id)| format!("{id} of {file}")).collect();
                let message =
                    format!("`{name}` matches {} versions: {}", matching_versions.len(), descriptions.join(", "));
                let hint = format!("Use the id, or name the document too, as in `{file}@{requested}`.");
                Err(Error::new(Code::VersionAmbiguous, message, hint))
            }
        }
    }

    /// Acquires the document lock and records the working copy as a version if it is new. A file that an editor has
    /// truncated while saving creates no version: [`History::get_current_version`] then returns `file_changed`.
    pub fn open_history(&self, document: Document) -> Result<History> {
        let storage = self.get_version_storage(&document);
        if !storage.directory.is_dir() {
            // Validate first, so that an invalid document creates no directory.
            working_copy::read_working_copy(&document, self.limits.document_bytes)?
                .ok_or_else(|| history::make_missing_file_error(&document, false))?;
        }
        self.prepare_version_storage(&storage)?;
        History::open_locked(document, storage, self.limits)
    }

    /// Creates the directory of `storage` if it is missing.
    pub(super) fn prepare_version_storage(&self, storage: &VersionStorage) -> Result<()> {
        let directory = &storage.directory;
        if !directory.is_dir() {
            self.create_directory()?;
            fs::create_dir_all(directory).map_err(|error| files::make_io_error("create", directory, &error))?;
        }
        // A cloned repository could contain a symbolic link that points outside the store.
        if directory.is_symlink() || self.versions_directory().is_symlink() {
            return Err(files::make_io_error(
                "use",
                directory,
                &std::io::Error::other("it is reached by a symbolic link"),
            ));
        }
        Ok(())
    }

    pub(super) fn get_version_storage(&self, document: &Document) -> VersionStorage {
        VersionStorage {
            directory: self.versions_directory().join(hash_path(&document.file)),
            file: document.file.clone(),
        }
    }
}

fn make_version_not_found_error(name: &str) -> Error {
    let hint = "Give a document's path, or an id or a label from `versions list FILE`.";
    Error::new(Code::VersionNotFound, format!("there is no version `{}`", truncate_text(name, 200)), hint)
}

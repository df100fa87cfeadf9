//! One document's versions and working copy, under the document lock. The file is changed only after both its old and
//! new text are stored.

use std::borrow::Cow;
use std::fs::File;

use super::document_path::Document;
use super::storage::{VersionLog, VersionStorage};
use super::working_copy::{self, PendingWrite};
use crate::anchor::fingerprint::hash_sha256;
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::sort::StableSort;
use crate::store::config::Limits;
use crate::store::records::version::{ID_LENGTH, PatchRecord, Version, VersionCause};
use crate::store::{files, timestamp};

/// Holds the document lock, which blocks other processes and other `History` values in this process: drop it promptly.
pub struct History {
    pub document: Document,
    storage: VersionStorage,
    limits: Limits,
    log: VersionLog,
    /// The working copy's content when the lock was acquired, or `None` if the file did not exist.
    text: Result<Option<String>>,
    /// The index of the version whose content is `text`.
    current_index: Option<usize>,
    _lock: File,
}

/// A version and its text. Holds no lock.
#[derive(Debug, Clone)]
pub struct VersionContent {
    pub document: Document,
    pub version: Version,
    /// Whether the working copy contains this version.
    pub is_current: bool,
    pub text: String,
}

impl History {
    /// Acquires the lock and records the working copy as a version if it is new.
    pub(super) fn open_locked(document: Document, storage: VersionStorage, limits: Limits) -> Result<History> {
        let _lock = storage.acquire_lock()?;
        PendingWrite::remove_stale_files(&document, &storage);
        let (text, log) = (working_copy::read_working_copy(&document, limits.document_bytes), storage.read_log()?);
        let mut history = History { document, storage, limits, log, text, current_index: None, _lock };
        if let Err(error) = history.record_working_copy() {
            history.text = Err(error);
        }
        Ok(history)
    }

    fn record_working_copy(&mut self) -> Result<()> {
        let (Ok(Some(text)), versions) = (&self.text, &self.log.versions) else { return Ok(()) };
        let (head, digest) = (
            self.storage.read_head().and_then(|id| self.log.index_by_id.get(&id).copied()),
            hash_sha256(text.as_bytes()),
        );
        let index =
            match head.into_iter().chain((0..versions.len()).rev()).find(|index| versions[*index].sha256 == digest) {
                Some(known_index) => known_index,
                // An empty file means that an editor is saving it or has failed to.
                None if text.is_empty() && !versions.is_empty() => return Ok(()),
                None => {
                    self.check_version_limits(text.len(), false)?;
                    let (parent, patch_record) =
                        (head.map(|index| &versions[index]).or(versions.last()), PatchRecord::default());
                    let version =
                        self.build_child_version(parent, text.len(), digest, VersionCause::File, &patch_record);
                    self.storage.write_version(&self.document, (&version, text, &patch_record), versions, || Ok(()))?;
                    self.log.push_version(version)
                }
            };
        self.current_index = Some(index);
        if self.current_index == head { Ok(()) } else { self.storage.set_head(&self.log.versions[index].id) }
    }

    /// Oldest first. Each version references its parent.
    pub fn versions(&self) -> &[Version] {
        &self.log.versions
    }

    pub fn get_version(&self, id: &str) -> Option<&Version> {
        self.log.get_version(id)
    }

    /// Returns the working copy's version. Fails if the file is missing, empty or unreadable.
    pub fn get_current_version(&self) -> Result<&Version> {
        match (self.get_working_text()?, self.current_index) {
            (_, Some(index)) => Ok(&self.versions()[index]),
            (None, None) => Err(make_missing_file_error(&self.document, !self.versions().is_empty())),
            (Some(_), None) => {
                let mut error = working_copy::make_file_changed_error(&self.document, "was emptied");
                error.hint = "Wait for the editor to save it, or restore a version with `versions checkout`.".into();
                Err(error)
            }
        }
    }

    pub fn is_current(&self, version: &Version) -> bool {
        self.get_current_version().is_ok_and(|current| current.id == version.id)
    }

    /// Returns the text of `version`, verified against its digest.
    pub fn read_text(&self, version: &Version) -> Result<Cow<'_, str>> {
        match self.get_working_text() {
            Ok(Some(text)) if self.is_current(version) => Ok(Cow::Borrowed(text)),
            _ => self.storage.read_text(version).map(Cow::Owned),
        }
    }

    /// Returns `version` with its text, and releases the lock.
    pub fn into_content(self, version: Version) -> Result<VersionContent> {
        let is_current = self.is_current(&version);
        let working_text = self.text.ok().flatten().filter(|_| is_current);
        let text = working_text.map_or_else(|| self.storage.read_text(&version), Ok)?;
        Ok(VersionContent { document: self.document, version, is_current, text })
    }

    /// Returns an empty record for a version that was not created by patches.
    pub fn read_patch_record(&self, version: &Version) -> Result<PatchRecord> {
        self.storage.read_patch_record(version)
    }

    /// Runs the checks of [`History::add_version`] that require no write.
    pub fn check_version_limits(&self, byte_count: usize, should_update_file: bool) -> Result<()> {
        working_copy::check_size_limit(&self.document, byte_count as u64, self.limits.document_bytes)?;
        let (file, count) = (&self.document.file, self.versions().len());
        if count >= self.limits.versions {
            let message = format!("{file} has {count} versions, as many as `limits.versions` allows");
            let hint = "Raise the limit in nodepact.yaml, or continue in a copy of the file.";
            return Err(Error::new(Code::LimitExceeded, message, hint));
        }
        if should_update_file { files::check_not_read_only(&self.document.path) } else { Ok(()) }
    }

    /// Creates a child of `parent`. With `should_update_file`, also writes `text` to the working copy, and creates no
    /// version if that fails.
    pub fn add_version(
        &mut self,
        parent: &Version,
        text: String,
        cause: VersionCause,
        patch_record: &PatchRecord,
        should_update_file: bool,
    ) -> Result<Version> {
        self.check_version_limits(text.len(), should_update_file)?;
        let version =
            self.build_child_version(Some(parent), text.len(), hash_sha256(text.as_bytes()), cause, patch_record);
        let pending_write = should_update_file.then(|| self.prepare_write(&text)).transpose()?;
        let replace_working_copy =
            || pending_write.map_or(Ok(()), |pending_write| pending_write.replace_document(self.get_working_text()?));
        self.storage.write_version(
            &self.document,
            (&version, &text, patch_record),
            self.versions(),
            replace_working_copy,
        )?;
        let index = self.log.push_version(version.clone());
        if should_update_file {
            self.set_current_version(index, text);
        }
        Ok(version)
    }

    /// Writes `version` to the working copy. Returns `false` if the file already has that text.
    pub fn check_out_version(&mut self, version: &Version) -> Result<bool> {
        let text = self.read_text(version)?.into_owned();
        let is_different = self.get_working_text()? != Some(&text);
        if is_different {
            files::check_not_read_only(&self.document.path)?;
            self.prepare_write(&text)?.replace_document(self.get_working_text()?)?;
        }
        self.set_current_version(self.log.index_by_id[&version.id], text);
        Ok(is_different)
    }

    fn get_working_text(&self) -> Result<Option<&str>> {
        self.text.as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// Ensures that the text about to be overwritten is stored, then writes `text` to a temporary file.
    fn prepare_write(&self, text: &str) -> Result<PendingWrite<'_>> {
        if let (Some(old_text), Ok(current)) = (self.get_working_text()?, self.get_current_version()) {
            self.storage.restore_text(&self.document, current, old_text)?;
        }
        PendingWrite::write_temporary_file(&self.document, &self.storage, text)
    }

    fn set_current_version(&mut self, index: usize, text: String) {
        (self.current_index, self.text) = (Some(index), Ok(Some(text)));
        // The working copy is already updated, so the call has succeeded. If `head` cannot be written, the digest
        // identifies the version.
        self.storage.set_head(&self.log.versions[index].id).discard_error("write the head version");
    }

    fn build_child_version(
        &self,
        parent: Option<&Version>,
        byte_count: usize,
        digest: String,
        cause: VersionCause,
        patch_record: &PatchRecord,
    ) -> Version {
        let parent_id = parent.map(|parent| parent.id.clone());
        let siblings = self.versions().iter().filter(|other| other.parent_id == parent_id);
        let number = siblings.map(|sibling| sibling.number).max().unwrap_or(0) + 1;
        // The time distinguishes a root from that of an earlier history, which `versions move` took from this path.
        let created_at = timestamp::format_current_time();
        let identity =
            format!("{} {} {number} {digest}", self.document.file, parent_id.as_ref().unwrap_or(&created_at));
        let mut annotation_ids: Vec<String> =
            patch_record.patches.iter().filter_map(|patch| patch.annotation_id.clone()).collect();
        annotation_ids.sort_stable();
        annotation_ids.dedup();
        let mut version = Version {
            id: hash_sha256(identity.as_bytes())[..ID_LENGTH].to_owned(),
            label: String::new(),
            parent_id,
            number,
            depth: 0,
            cause,
            created_at,
            bytes: byte_count,
            sha256: digest,
            patch_count: patch_record.patches.len(),
            annotation_ids,
        };
        version.derive_label(parent);
        version
    }
}

pub(super) fn make_missing_file_error(document: &Document, has_versions: bool) -> Error {
    let hint = if has_versions { "Restore a version with `versions checkout`." } else { "Check the path." };
    Error::new(Code::FileError, format!("there is no file {}", document.file), hint)
        .with_detail("path", &*document.file)
}

//! Reads and writes `confirmed.json`, which holds each pair's status record, and the `verdicts.json` cache.

use super::directory::Store;
use super::files::{self, WriteBatch};
use super::format::{self, StatusFiles, StatusRecords};
use super::json_files::{read_json, read_valid_entries};
use super::records::{LastVerdict, LastVerdicts};
use super::status::PairStatuses;
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::pair::status::StatusRecord;

impl Store {
    /// Fails only if a newer nodepact wrote a record. A pair whose record is invalid is open and unconfirmed.
    pub fn load_statuses(&self) -> Result<PairStatuses> {
        Ok(PairStatuses::new(self.read_status_files()?, self.thresholds))
    }

    /// Like `load_statuses`, and stores migrated records, so that they no longer depend on `verdicts.json`. Call
    /// without the lock.
    pub(super) fn load_and_migrate_statuses(&self) -> Result<PairStatuses> {
        let status_files = self.read_status_files()?;
        // A corrupt file is not rewritten, so that `doctor` reports it.
        if status_files.has_unsaved_migration && !status_files.is_corrupt {
            // A read-only store still opens, and is migrated in memory on each load.
            let result = self.acquire_lock().and_then(|_lock| self.update_status_records(|_| ()));
            result.discard_error("store the migrated status records");
        }
        Ok(PairStatuses::new(status_files, self.thresholds))
    }

    /// Fails if `confirmed.json` is unreadable or corrupt.
    pub fn verify_confirmations(&self) -> Result<()> {
        if !self.read_status_files()?.is_corrupt {
            return Ok(());
        }
        let message = format!("{} is corrupt", self.to_relative_path(&self.status_records_path()));
        let hint = "Repair or restore the file. Until then a note whose record is invalid is open and shows as `edited`. \
                    The next change saves a copy as confirmed.damaged.json.";
        Err(Error::new(Code::BadStore, message, hint))
    }

    /// Caches the verdicts in `latest`, which is keyed by pair id. Writes `confirmed.json` only if a status changes.
    pub fn record_verdicts(&self, latest: impl IntoIterator<Item = (String, LastVerdict)>) -> Result<()> {
        let _lock = self.acquire_lock()?;
        self.remove_temporary_files(&["baseline", "diffs"]);
        let (mut status_files, mut batch) = (self.read_status_files()?, WriteBatch::default());
        let mut has_changed = status_files.has_unsaved_migration;
        for (id, verdict) in latest {
            let record = status_files.records.entry(id.clone()).or_default();
            has_changed |= record.apply_outcome(&verdict.assertion, verdict.get_outcome(), &verdict.checked_at);
            status_files.verdicts.insert(id, verdict);
        }
        if has_changed {
            self.add_status_records_to_batch(&mut batch, &mut status_files)?;
        }
        batch.add_disposable_file(&self.verdicts_path(), &format::to_json_bytes(&status_files.verdicts))?;
        batch.commit_files()
    }

    /// Call with the lock held, after the status records are written. Deletes the cache if it cannot be rewritten,
    /// because a missing verdict is safer than a stale one.
    pub(super) fn remove_verdicts<'a>(&self, ids: impl IntoIterator<Item = &'a str>) {
        let path = self.verdicts_path();
        let mut verdicts: LastVerdicts = read_valid_entries(&path);
        let removed_count = ids.into_iter().filter(|id| verdicts.remove(*id).is_some()).count();
        let write_cache = || files::replace_file(&path, &format::to_json_bytes(&verdicts));
        if removed_count > 0 && write_cache().discard_error("write verdicts.json").is_none() {
            let _ = std::fs::remove_file(path);
        }
    }

    /// Applies `update` to the stored records. Call with the lock held.
    pub(super) fn update_status_records(&self, update: impl FnOnce(&mut StatusRecords)) -> Result<()> {
        let mut batch = WriteBatch::default();
        self.add_status_update_to_batch(&mut batch, update)?;
        batch.commit_files()
    }

    /// Like `update_status_records`, as part of `batch`.
    pub(super) fn add_status_update_to_batch(
        &self,
        batch: &mut WriteBatch,
        update: impl FnOnce(&mut StatusRecords),
    ) -> Result<()> {
        let mut status_files = self.read_status_files()?;
        update(&mut status_files.records);
        self.add_status_records_to_batch(batch, &mut status_files)
    }

    /// A corrupt file is first copied for later repair, so that it does not block a new note.
    fn add_status_records_to_batch(&self, batch: &mut WriteBatch, status_files: &mut StatusFiles) -> Result<()> {
        let path = self.status_records_path();
        if status_files.is_corrupt {
            files::replace_file(&path.with_extension("damaged.json"), &files::read_bytes(&path)?)?;
        }
        status_files.records.retain(|_, record| *record != StatusRecord::default());
        batch.add_durable_file(&path, &format::to_json_bytes(&status_files.records))
    }

    fn read_status_files(&self) -> Result<StatusFiles> {
        // The cache is read first, because a writer replaces it last: a record of version 1 is then never paired with
        // a cache that has already lost the keys that its migration needs.
        let verdicts = read_json(&self.verdicts_path());
        let path = self.status_records_path();
        format::decode_status_files(&read_json(&path), &verdicts).map_err(|(id, error)| {
            let message = format!("the record `{id}` in {} {error}", self.to_relative_path(&path));
            Error::new(Code::BadStore, message, "Upgrade nodepact. The file was not modified.")
        })
    }
}

//! Reads and writes `history.json`, with which the report reads only the end of a long log.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::directory::Store;
use super::files;
use super::format::{self, Stored};
use super::json_files::read_json;
use super::records::{HistoryCache, HistoryStep};
use crate::anchor::fingerprint::hash_sha256;
use crate::debug_log::DiscardError;
use crate::json::Format;

/// The number of bytes in `HistoryCache::log_hash`. They include sequence numbers and timestamps.
const HASHED_BYTE_COUNT: u64 = 4096;

impl Store {
    /// Returns an empty cache if the file is missing or corrupt, or the log does not start with the cached part.
    pub fn load_history_cache(&self) -> HistoryCache {
        let path = self.get_history_cache_path();
        let is_current =
            |cache: &HistoryCache| self.hash_log(cache.log_length).is_some_and(|hash| hash == cache.log_hash);
        Stored::decode(&read_json(&path)).ok().filter(is_current).unwrap_or_else(|| {
            // It may hold notes that the user has deleted from the log.
            let _ = std::fs::remove_file(path);
            HistoryCache::default()
        })
    }

    /// Caches `steps`, which are those in the first `log_length` bytes of the log, and returns them.
    pub fn save_history_cache(
        &self,
        log_length: u64,
        steps: BTreeMap<String, Vec<HistoryStep>>,
    ) -> BTreeMap<String, Vec<HistoryStep>> {
        let Some(log_hash) = self.hash_log(log_length) else { return steps };
        let cache = HistoryCache { log_length, log_hash, steps };
        files::replace_file(&self.get_history_cache_path(), &format::to_json_bytes(&cache))
            .discard_error("write history.json");
        cache.steps
    }

    fn hash_log(&self, log_length: u64) -> Option<String> {
        self.read_log_bytes(log_length.saturating_sub(HASHED_BYTE_COUNT)..log_length).map(|bytes| hash_sha256(&bytes))
    }

    fn get_history_cache_path(&self) -> PathBuf {
        self.directory.join("history.json")
    }
}

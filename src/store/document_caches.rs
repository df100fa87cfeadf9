//! The cached data of pairs on documents: how far their elements were tracked, and which files their last check loaded.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use super::directory::Store;
use super::files::{self, FileStamp};
use super::format;
use super::json_files::read_valid_entries;
use super::records::TrackingCache;
use super::status::PairStatus;
use crate::debug_log::DiscardError;
use crate::sort::CollectByInsertion;

impl Store {
    pub fn load_tracking_cache(&self) -> TrackingCache {
        read_valid_entries(&self.tracking_cache_path())
    }

    /// This is only a cache, so a failed or overwritten write loses nothing.
    pub fn save_tracking_cache(&self, cache: &TrackingCache) {
        files::replace_file(&self.tracking_cache_path(), &format::to_json_bytes(cache))
            .discard_error("write trails.json");
    }

    /// Converts the stamps of requested files to the form of `LastVerdict::assets`.
    pub fn encode_assets(&self, stamps: BTreeMap<PathBuf, FileStamp>) -> BTreeMap<String, String> {
        stamps
            .into_iter()
            .map(|(path, stamp)| (self.to_relative_path(&path), format_stamp(stamp)))
            .collect_by_insertion()
    }

    /// Sets `has_changed_assets` on each of `statuses`.
    pub fn detect_asset_changes<'a>(&self, statuses: impl Iterator<Item = &'a mut PairStatus>) {
        let mut current_stamps = BTreeMap::new();
        for status in statuses {
            let mut assets = status.last_verdict.iter().flat_map(|last_verdict| &last_verdict.assets);
            status.has_changed_assets = assets.any(|(path, stamp)| {
                let read_stamp = || format_stamp(files::read_file_stamp(&self.root.join(path)));
                current_stamps.entry(path.clone()).or_insert_with(read_stamp) != stamp
            });
        }
    }

    fn tracking_cache_path(&self) -> PathBuf {
        self.directory.join("trails.json")
    }
}

/// Returns an empty string for a file that does not exist.
fn format_stamp(stamp: FileStamp) -> String {
    stamp.map_or_else(String::new, |(modified, length)| {
        format!("{}:{length}", modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos())
    })
}

//! `outbox.json`: the changes to notes that are stored, but not yet in the activity log.
//!
//! An entry is committed together with its change and removed once the log has the event. So `watch` delivers a note
//! whose writer was killed or could not append to the log.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::events::{Event, PairChange};
use super::files::{self, WriteBatch};
use super::format;
use super::json_files::read_valid_entries;
use super::records::PendingEvent;
use super::{Store, timestamp};
use crate::debug_log::DiscardError;
use crate::error::Result;
use crate::sort::CollectByInsertion;

impl Store {
    /// Returns the pending events by pair id.
    pub fn load_pending_events(&self) -> BTreeMap<String, PendingEvent> {
        read_valid_entries(&self.get_outbox_path())
    }

    /// Returns `None` while no event is pending.
    pub fn get_outbox_stamp(&self) -> files::FileStamp {
        files::read_file_stamp(&self.get_outbox_path())
    }

    /// Adds a pending `change` for each of `ids` to `batch`. The caller must hold the store lock.
    pub(super) fn add_pending_events_to_batch<'a>(
        &self,
        batch: &mut WriteBatch,
        change: PairChange,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let (mut pending, event) =
            (self.load_pending_events(), PendingEvent { change, created_at: timestamp::format_current_time() });
        pending.extend(ids.into_iter().map(|id| (id.to_owned(), event.clone())));
        batch.add_disposable_file(&self.get_outbox_path(), &format::to_json_bytes(&pending))
    }

    /// Removes the pending events that `logged_events` supersede. The caller must hold the store lock. A failure is
    /// ignored, since it only makes `watch` deliver a note twice.
    pub(super) fn remove_pending_events(&self, logged_events: &[Event]) {
        let ids: Vec<&str> = logged_events
            .iter()
            .filter(|event| supersedes_pending_event(event))
            .filter_map(Event::get_pair_id)
            .collect_by_insertion();
        if ids.is_empty() || !self.get_outbox_path().exists() {
            return;
        }
        let (mut pending, path) = (self.load_pending_events(), self.get_outbox_path());
        ids.into_iter().for_each(|id| drop(pending.remove(id)));
        let result = if pending.is_empty() {
            std::fs::remove_file(&path).map_err(|error| files::make_io_error("remove", &path, &error))
        } else {
            files::replace_file(&path, &format::to_json_bytes(&pending))
        };
        result.discard_error("update outbox.json");
    }

    fn get_outbox_path(&self) -> PathBuf {
        self.directory.join("outbox.json")
    }
}

fn supersedes_pending_event(event: &Event) -> bool {
    matches!(event, Event::PairChanged(change, _) if PairChange::WATCHED.contains(change)) || event.is_pair_removal()
}

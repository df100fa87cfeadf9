//! `tasks.json`, which has the pairs that agents have claimed, and `listening`, which a waiting agent keeps fresh.

use std::collections::BTreeMap;
use std::time::Duration;

use super::json_files::read_valid_entries;
use super::records::AgentTask;
use super::{Store, files, format};
use crate::debug_log::DiscardError;
use crate::error::Result;

/// How long an agent counts as listening after its last heartbeat. It covers the pause between two calls of `watch`.
const LISTENING_TIMEOUT: Duration = Duration::from_secs(15);

impl Store {
    /// Returns the tasks by pair id.
    pub fn load_tasks(&self) -> BTreeMap<String, AgentTask> {
        read_valid_entries(&self.directory.join("tasks.json"))
    }

    /// Applies `update` to the tasks under the lock, and writes them if they changed.
    pub fn update_tasks<T>(&self, update: impl FnOnce(&mut BTreeMap<String, AgentTask>) -> T) -> Result<T> {
        let _lock = self.acquire_lock()?;
        self.update_entries("tasks.json", update)
    }

    /// Records that an agent is waiting for notes. Does not create the store.
    pub fn record_agent_heartbeat(&self) {
        if self.exists() {
            let mut options = std::fs::OpenOptions::new();
            // A read-only store has no heartbeat.
            let _ = files::open_store_file(&self.directory.join("listening"), options.write(true))
                .and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
    }

    pub fn is_agent_listening(&self) -> bool {
        let stamp = files::read_file_stamp(&self.directory.join("listening"));
        stamp.is_some_and(|(modified, _)| modified.elapsed().is_ok_and(|age| age < LISTENING_TIMEOUT))
    }

    /// Deletes the task and the unsent text of a removed pair, whose id may be used again. Call with the lock held.
    pub(super) fn forget_pair(&self, id: &str) {
        self.update_entries::<AgentTask, _>("tasks.json", |tasks| tasks.remove(id)).discard_error("remove a task");
        self.update_entries::<super::UnsentText, _>("unsent.json", |texts| texts.remove(id))
            .discard_error("remove unsent text");
    }

    /// Applies `update` to the entries of the JSON file `name`. Call with the lock held.
    pub(super) fn update_entries<E: crate::json::Codec<format::Stored> + Clone + PartialEq, T>(
        &self,
        name: &str,
        update: impl FnOnce(&mut BTreeMap<String, E>) -> T,
    ) -> Result<T> {
        let path = self.directory.join(name);
        let old_entries = read_valid_entries(&path);
        let mut entries = old_entries.clone();
        let result = update(&mut entries);
        if entries != old_entries {
            files::replace_file(&path, &format::to_json_bytes(&entries))?;
        }
        Ok(result)
    }
}

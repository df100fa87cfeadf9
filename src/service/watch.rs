//! Waits for new notes. Nothing is consumed, so any number of callers receive the same notes.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use super::pair_rows::{self, PairRow};
use super::{ServiceContext, agent_tasks, tracking};
use crate::debug_log::DiscardError;
use crate::error::Result;
use crate::sort::StableSort;
use crate::store::events::Event;
use crate::store::{LogTail, Store};

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// The age at which the outbox is flushed, because the process that wrote it has failed to log its events.
const OUTBOX_TIMEOUT: Duration = Duration::from_millis(500);

pub struct WatchOptions {
    /// Return the notes that changed after this sequence number. If it is `None`, a note also counts as new until it
    /// has been checked, so that none is missed between two calls.
    pub after_seq: Option<u64>,
    pub timeout: Duration,
}

pub struct WatchResult {
    /// The open notes, ordered by their latest event. Empty after a timeout.
    pub notes: Vec<PairRow>,
    /// The sequence number of the last log line read.
    pub last_seq: u64,
}

/// The sequence number of each changed note's latest event, by pair id.
type NoteChanges = HashMap<String, u64>;

pub fn wait_for_notes(service: &ServiceContext, options: &WatchOptions) -> Result<WatchResult> {
    let (store, deadline) = (service.store()?, Instant::now() + options.timeout);
    let includes_unchecked = options.after_seq.is_none();
    let mut tail = store.tail_log(options.after_seq)?;
    let (mut store_stamp, mut flushed_outbox_stamp) = (None, None);
    let mut next_heartbeat = agent_tasks::is_agent_call(service).then(Instant::now);
    loop {
        if next_heartbeat.is_some_and(|due_time| Instant::now() >= due_time) {
            store.record_agent_heartbeat();
            next_heartbeat = Some(Instant::now() + HEARTBEAT_INTERVAL);
        }
        let is_overdue = |modified: SystemTime| modified.elapsed().map_or(true, |age| age > OUTBOX_TIMEOUT);
        let outbox_stamp = store.get_outbox_stamp().filter(|(modified, _)| is_overdue(*modified));
        let is_outbox_new = std::mem::replace(&mut flushed_outbox_stamp, outbox_stamp) != outbox_stamp;
        let unlogged_ids = if is_outbox_new && outbox_stamp.is_some() { flush_outbox(store)? } else { Vec::new() };
        let mut changes = read_note_changes(&mut tail)?;
        changes.extend(unlogged_ids.into_iter().map(|id| (id, tail.seq)));

        let has_store_changed = store_stamp.replace(store.read_stamp()) != store_stamp;
        let may_have_notes = !changes.is_empty() || (includes_unchecked && has_store_changed);
        let notes = if may_have_notes { load_open_notes(service, &changes, includes_unchecked)? } else { Vec::new() };
        if !notes.is_empty() || Instant::now() >= deadline || service.frontend().is_canceled() {
            if !service.frontend().is_canceled() {
                agent_tasks::claim_pairs(service, &notes.iter().map(|row| row.entry.id.as_str()).collect::<Vec<_>>());
            }
            return Ok(WatchResult { notes, last_seq: tail.seq });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Loads the open notes in `changes`, preceded by those that await an agent if `includes_unchecked` is true.
fn load_open_notes(service: &ServiceContext, changes: &NoteChanges, includes_unchecked: bool) -> Result<Vec<PairRow>> {
    let is_unchecked = |row: &PairRow| {
        row.entry.pair.is_ok()
            && (row.status.thread.is_unread
                || (row.status.last_verdict.as_ref().is_none_or(|last| last.is_panel_only)
                    && row.status.thread.proposal.is_none()
                    && row.status.thread.find_open_question().is_none()))
    };
    let mut notes = pair_rows::load_untracked_rows(service.store()?, None)?;
    notes.retain(|row| changes.contains_key(&row.entry.id) || (includes_unchecked && is_unchecked(row)));
    notes.retain(|row| row.status.get_close_reason().is_none());
    tracking::track_nodes(service, notes.iter_mut().map(|row| &mut row.entry), None);
    notes.sort_stable_by_key(|row| changes.get(&row.entry.id).copied().unwrap_or(0));
    Ok(notes)
}

/// Logs the pending events. If that fails, returns the ids of their notes that have not been checked since.
fn flush_outbox(store: &Store) -> Result<Vec<String>> {
    let (pending_events, mut events, mut unchecked_ids) = (store.load_pending_events(), Vec::new(), Vec::new());
    for PairRow { entry, status } in pair_rows::load_untracked_rows(store, None)? {
        let (Ok(pair), Some(pending)) = (&entry.pair, pending_events.get(&entry.id)) else { continue };
        events.push(Event::from_pair_change(pending.change.clone(), pair));
        if status.last_verdict.is_none_or(|last| last.is_panel_only || last.checked_at < pending.created_at) {
            unchecked_ids.push(entry.id);
        }
    }
    let is_flushed = events.is_empty() || store.log_events(events).discard_error("log the pending events").is_some();
    Ok(if is_flushed { Vec::new() } else { unchecked_ids })
}

fn read_note_changes(tail: &mut LogTail) -> Result<NoteChanges> {
    let mut changes = NoteChanges::new();
    tail.read_new_lines(|line| {
        let (_, event_text) = line.split_timestamp();
        let logged = event_text.is_watched_change().then(|| line.parse_event()).flatten();
        if let Some(Event::PairChanged(_, pair)) = logged.map(|logged| logged.event) {
            changes.insert(pair.id, line.seq);
        }
        true
    })?;
    Ok(changes)
}

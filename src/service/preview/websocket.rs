//! The WebSocket of one preview tab: pushes reloads and activity log events, and handles the overlay's events.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::file_watcher::DocumentWatcher;
use crate::debug_log::DiscardError;
use crate::error::Result;
use crate::http::{SocketReader, SocketWriter};
use crate::json::{Value, json};
use crate::page::note_form::NoteForm;
use crate::service::annotate::{ChangeReporter, PreviewSession, SessionMessage};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// The maximum number of log events in one message, including the initial one.
const MAX_EVENTS_PER_MESSAGE: u64 = 100;

pub fn serve_connection(
    watcher: &DocumentWatcher,
    reader: SocketReader,
    writer: SocketWriter,
    build_report: ChangeReporter,
) {
    let ((sender, receiver), is_disconnected) = (channel(), AtomicBool::new(false));
    let (note_sender, note_receiver) = channel();
    watcher.refresh_on_connect();
    // While another tab is connected, the stored note is still being typed there.
    if let (0, Ok(store)) = (watcher.tab_count.fetch_add(1, Ordering::Relaxed), watcher.service.store()) {
        writer.send_message(&json!({"kind": "unsaved", "note": store.load_preview_note(&watcher.file)}));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| push_updates(watcher, &writer, &is_disconnected));
        scope.spawn(|| store_unsaved_notes(watcher, note_receiver));
        scope.spawn(|| {
            reader.for_each(|mut event| match event["kind"].as_str() {
                Some("unsaved") => drop(note_sender.send(event["note"].take())),
                _ => drop(sender.send(SessionMessage::Event(event))),
            });
            drop(note_sender);
            watcher.tab_count.fetch_sub(1, Ordering::Relaxed);
            is_disconnected.store(true, Ordering::Relaxed);
            sender.send(SessionMessage::Disconnected).is_ok()
        });
        PreviewSession::run_event_loop(
            &watcher.service,
            Box::new(writer.clone()),
            (sender.clone(), receiver),
            &|id| watcher.load_version(id),
            build_report,
        );
    });
}

/// Stores each note from `receiver`, except those that a later one has replaced before the previous write finished.
fn store_unsaved_notes(watcher: &DocumentWatcher, receiver: Receiver<Value>) {
    for note in &receiver {
        let note = receiver.try_iter().last().unwrap_or(note);
        let result = watcher.service.store().and_then(|store| store.save_preview_note(&watcher.file, &note));
        result.discard_error("store the unsaved note");
    }
}

fn push_updates(watcher: &DocumentWatcher, writer: &SocketWriter, is_disconnected: &AtomicBool) {
    let (mut last_revision, mut seq) = (0, None);
    while !is_disconnected.load(Ordering::Relaxed) {
        watcher
            .wait_for_update(&mut last_revision, POLL_INTERVAL)
            .iter()
            .for_each(|update| writer.send_message(update));
        let is_first = seq.is_none();
        // If the log cannot be read, retry on the next iteration.
        match read_recent_events(watcher, &mut seq) {
            Ok(events) if is_first || !events.is_empty() => {
                writer.send_message(&json!({"kind": "activity", "first": is_first, "events": events}))
            }
            _ => {}
        }
    }
}

fn read_recent_events(watcher: &DocumentWatcher, seq: &mut Option<u64>) -> Result<Vec<Value>> {
    let store = watcher.service.store()?;
    let mut tail =
        store.tail_log(Some(seq.unwrap_or(0).max(store.read_last_seq()?.saturating_sub(MAX_EVENTS_PER_MESSAGE))))?;
    let mut events = Vec::new();
    tail.read_new_lines(|line| {
        events.push(line.to_json());
        true
    })?;
    *seq = Some(tail.seq);
    Ok(events.into_iter().filter(Value::is_object).collect())
}

impl NoteForm for SocketWriter {
    fn send_command(&self, name: &str, args: Value) -> Result<()> {
        self.send_message(&json!({"kind": "command", "name": name, "args": args}));
        Ok(())
    }
}

//! Each pair's history from the activity log. A large log consists mostly of repeated identical verdicts, which are
//! counted without being parsed.

use std::collections::HashMap;

use crate::error::Result;
use crate::sort::CollectByInsertion;
use crate::store::events::Event;
use crate::store::{HistoryStep, LogBlocks, LogLine, Store};
use crate::util::run_parallel;

/// The maximum number of most recent steps kept per pair. `activity` lists all of them.
const MAX_STEPS: usize = 50;
/// The histories are cached again once this much of the log follows the cached part.
const MAX_UNCACHED_BYTES: u64 = 2 << 20;

/// The history steps of each pair, by pair id.
pub struct Histories(HashMap<String, Vec<HistoryStep>>);

impl Histories {
    pub fn from_store(store: &Store) -> Result<Histories> {
        let cache = store.load_history_cache();
        let [first, second] = store.read_log_from_offset(cache.log_length)?;
        let (later, earlier) = run_parallel(|| Histories::from_blocks(second), || Histories::from_blocks(first));
        let (mut histories, mut log_length) = (Histories(cache.steps.into_iter().collect()), cache.log_length);
        for (half, end_offset) in [earlier?, later?] {
            log_length = log_length.max(end_offset);
            for (id, steps) in half.0 {
                steps.into_iter().for_each(|step| histories.add_step(&id, step));
            }
        }
        if log_length - cache.log_length <= MAX_UNCACHED_BYTES {
            return Ok(histories);
        }
        let steps = store.save_history_cache(log_length, histories.0.into_iter().collect_by_insertion());
        Ok(Histories(steps.into_iter().collect()))
    }

    /// Removes and returns the history of `id` since its last removal, because a reused id starts a new history.
    pub fn take_steps(&mut self, id: &str) -> Vec<HistoryStep> {
        let mut steps = self.0.remove(id).unwrap_or_default();
        let removal_index = steps.iter().rposition(|step| step.logged_event.event.is_pair_removal());
        steps.split_off(removal_index.map_or(0, |index| index + 1))
    }

    /// Also returns the offset in the log after the last line, or 0.
    fn from_blocks(blocks: LogBlocks) -> Result<(Histories, u64)> {
        let (mut histories, mut end_offset) = (Histories(HashMap::new()), 0);
        for block in blocks {
            let block = block?;
            end_offset = block.end_offset;
            if block.may_contain_pair_event() {
                block.iter_lines().for_each(|line| histories.add_line(line));
            }
        }
        Ok((histories, end_offset))
    }

    fn add_line(&mut self, line: LogLine) {
        let (timestamp, event_text) = line.split_timestamp();
        let id = event_text.get_verdict_pair_id();
        if let Some(step) =
            id.and_then(|id| self.0.get_mut(id)?.last_mut()).filter(|step| step.line_suffix == event_text.0)
        {
            step.repeat_count += 1;
            step.last_timestamp.clear();
            return step.last_timestamp.push_str(timestamp);
        }
        if !event_text.is_call()
            && let Some(logged_event) = line.parse_event()
            && let Some(id) = logged_event.event.get_pair_id().map(str::to_owned)
        {
            let (last_timestamp, line_suffix) = (timestamp.to_owned(), event_text.0.to_owned());
            self.add_step(&id, HistoryStep { logged_event, repeat_count: 1, last_timestamp, line_suffix });
        }
    }

    fn add_step(&mut self, id: &str, step: HistoryStep) {
        let steps = self.0.entry(id.to_owned()).or_default();
        match steps.last_mut().filter(|last| is_same_verdict(&last.logged_event.event, &step.logged_event.event)) {
            Some(last) => {
                (last.repeat_count, last.last_timestamp, last.line_suffix) =
                    (last.repeat_count + step.repeat_count, step.last_timestamp, step.line_suffix)
            }
            None => steps.push(step),
        }
        steps.drain(..steps.len().saturating_sub(MAX_STEPS));
    }
}

/// Whether two consecutive events are verdicts that can be merged into one step.
fn is_same_verdict(earlier: &Event, later: &Event) -> bool {
    let (Event::Verdict(earlier), Event::Verdict(later)) = (earlier, later) else { return false };
    let [earlier, later] = [earlier, later].map(|event| {
        let edits = event.unconfirmed_edits.as_ref().map(|edits| &edits.descriptions);
        (&event.verdict, &event.reason_code, &event.assertion, &event.measure, edits)
    });
    earlier == later
}

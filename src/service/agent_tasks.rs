//! Records which pairs an agent has claimed. The stop hook checks these.

use super::ServiceContext;
use super::check::CheckResult;
use crate::debug_log::DiscardError;
use crate::store::timestamp;

/// Whether the caller may be an agent: it is neither a user at a terminal nor the preview's panel.
pub fn is_agent_call(service: &ServiceContext) -> bool {
    !service.frontend().is_interactive() && !service.frontend().is_log_subscriber()
}

/// Records that the calling agent works on the pairs `ids`. A failure is ignored, so that a read-only store works.
pub fn claim_pairs(service: &ServiceContext, ids: &[&str]) {
    let Some(store) = service.store().ok().filter(|_| is_agent_call(service) && !ids.is_empty()) else { return };
    let result = store.update_tasks(|tasks| {
        for id in ids {
            let task = tasks.entry((*id).to_owned()).or_default();
            (task.is_unassigned, task.is_awaiting_answer) = (true, false);
            task.taken_at = timestamp::get_unix_seconds();
        }
    });
    result.discard_error("record the agent's tasks");
}

/// Marks the threads in `result` as read. A check that `is_named` also claims its pairs.
pub fn record_agent_check(service: &ServiceContext, result: &CheckResult, is_named: bool) {
    let Some(store) = service.store().ok().filter(|_| is_agent_call(service)) else { return };
    let unread = result.pair_results.iter().filter(|pair_result| pair_result.status.thread.is_unread);
    let unread_ids: Vec<&str> = unread.map(|pair_result| pair_result.entry.id.as_str()).collect();
    store.mark_threads_read(&unread_ids).discard_error("mark threads as read");
    if is_named {
        claim_pairs(service, &result.pair_results.iter().map(|result| result.entry.id.as_str()).collect::<Vec<_>>());
    }
}

//! Decides whether a coding agent may end its turn.

use std::collections::BTreeMap;
use std::path::Path;

use super::ServiceContext;
use super::check::{self, CheckOptions, PairResult};
use crate::anchor::features::hash_fnv;
use crate::debug_log::DiscardError;
use crate::error::{Code, Result};
use crate::pair::status::CloseReason;
use crate::store::{AgentTask, Store, files, timestamp};
use crate::verdict::Verdict;

const MAX_BLOCKS_WITHOUT_PROGRESS: u32 = 3;
/// Ends the blocks for a pair whose result differs each time, as one that measures live data does.
const MAX_DISTINCT_RESULTS: usize = 20;
/// The age in seconds after which a claim belongs to no running conversation.
const MAX_UNASSIGNED_SECONDS: u64 = 12 * 3600;
/// The errors that an agent's own edit can cause, and that it can therefore clear.
const AGENT_ERRORS: [Code; 6] =
    [Code::AnchorNotFound, Code::NotSeen, Code::StateUnavailable, Code::PageChanged, Code::PairMissing, Code::BadPair];

pub struct StopRequest<'a> {
    pub conversation_id: &'a str,
    pub transcript_path: Option<&'a Path>,
    /// Whether the client writes tool results to the transcript, which then names each pair that was claimed.
    pub has_tool_results: bool,
}

#[derive(Default)]
pub struct StopDecision {
    /// The results that keep the agent working. It may stop if there is none.
    pub blocking_results: Vec<PairResult>,
    /// The results that are not DONE, but let the agent stop.
    pub released_results: Vec<(PairResult, Release)>,
}

/// Why a pair that is not DONE lets the agent stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    QuestionAsked,
    UserError,
    NoProgress,
}

/// Checks the pairs that were claimed in the conversation of `request`. Opens no browser if there is none.
pub fn decide_stop(service: &ServiceContext, request: &StopRequest) -> Result<StopDecision> {
    let store = service.store()?;
    let ids = assign_tasks(store, request)?;
    if ids.is_empty() {
        return Ok(StopDecision::default());
    }
    let results = check_as_user_confirmed(service, &ids)?;
    store.update_tasks(|tasks| {
        let mut decision = StopDecision::default();
        for result in results {
            let task = tasks.entry(result.entry.id.clone()).or_default();
            if result.verdict() == Verdict::Done {
                (task.block_count, task.result_hashes) = (0, Vec::new());
            } else if let Some(release) = find_release(store, &result, task) {
                decision.released_results.push((result, release));
            } else {
                decision.blocking_results.push(result);
            }
        }
        if decision.blocking_results.is_empty() {
            end_turn(&decision, tasks);
        }
        decision
    })
}

/// Assigns the new tasks to the conversation, and returns the ids of its pairs that can be checked. A tool call has no
/// conversation id, so the transcript tells which of several conversations claimed a pair.
fn assign_tasks(store: &Store, request: &StopRequest) -> Result<Vec<String>> {
    let tasks = store.load_tasks();
    let is_new = |task: &AgentTask| {
        task.is_unassigned && timestamp::get_unix_seconds().saturating_sub(task.taken_at) < MAX_UNASSIGNED_SECONDS
    };
    let is_own = |task: &AgentTask| !task.is_unassigned && task.conversation_id == request.conversation_id;
    if !tasks.values().any(|task| is_new(task) || is_own(task)) {
        return Ok(Vec::new());
    }
    let transcript = request.transcript_path.filter(|path| path.is_file() && tasks.values().any(is_new));
    let transcript = transcript.and_then(|path| files::read_text(path).discard_error("read the transcript")?);
    let is_mentioned = |id: &str| {
        let transcript = transcript.as_ref().filter(|text| !text.trim().is_empty());
        transcript.is_none_or(|text| text.contains("nodepact") && (!request.has_tool_results || text.contains(id)))
    };
    let (pairs, statuses) = store.load_pairs_and_statuses()?;
    store.update_tasks(|tasks| {
        for (id, task) in tasks.iter_mut().filter(|(_, task)| is_new(task)) {
            if task.conversation_id == request.conversation_id {
                task.is_unassigned = false;
            } else if is_mentioned(id) {
                let (conversation_id, used_question_at) =
                    (request.conversation_id.to_owned(), std::mem::take(&mut task.used_question_at));
                *task = AgentTask { conversation_id, used_question_at, ..AgentTask::default() };
            }
        }
        let is_checkable = |id: &str| {
            pairs.entries.iter().any(|entry| entry.id == id)
                && !matches!(statuses.get_close_reason(id), Some(CloseReason::Dismissed | CloseReason::Unverified))
        };
        let is_in_conversation = |task: &AgentTask| task.conversation_id == request.conversation_id;
        let own_tasks = tasks.iter().filter(|(_, task)| is_in_conversation(task) && !task.is_unassigned);
        own_tasks.map(|(id, _)| id.clone()).filter(|id| is_checkable(id)).collect()
    })
}

/// Checks the pairs `ids`. One that is DONE as edited is evaluated again, without what unattended calls have accepted.
fn check_as_user_confirmed(service: &ServiceContext, ids: &[String]) -> Result<Vec<PairResult>> {
    let node = ids.join(",");
    let result = check::check_pairs(service, &CheckOptions { node: Some(&node), ..CheckOptions::default() })
        .or_else(|failure| failure.unrecorded_result.map(|result| *result).ok_or(failure.error))?;
    service.store()?.log_events(result.list_events()).discard_error("log the verdicts");
    let (edited, mut results): (Vec<_>, Vec<_>) = (result.pair_results.into_iter())
        .partition(|result| result.verdict() == Verdict::Done && result.status.edited.is_some());
    if !edited.is_empty() {
        let node = edited.iter().map(|result| result.entry.id.as_str()).collect::<Vec<_>>().join(",");
        let options = CheckOptions { node: Some(&node), should_ignore_unattended_edits: true, ..Default::default() };
        results.extend(check::evaluate_pairs(service, &options, true)?.pair_results);
    }
    Ok(results)
}

/// Returns `None`, and counts the block in `task`, if `result` keeps the agent working.
fn find_release(store: &Store, result: &PairResult, task: &mut AgentTask) -> Option<Release> {
    let question = result.status.thread.find_open_question();
    if question.is_some_and(|question| task.is_awaiting_answer || question.created_at != task.used_question_at) {
        return Some(Release::QuestionAsked);
    }
    if let Err(error) = &result.evaluation {
        let baseline = result.entry.pair.as_ref().ok().and_then(|pair| store.load_baseline(pair).ok());
        let is_unrecorded = baseline.is_some_and(|baseline| baseline.metadata.scenario.get_failure().is_some());
        if !AGENT_ERRORS.contains(&error.code) || (error.code == Code::StateUnavailable && is_unrecorded) {
            return Some(Release::UserError);
        }
    }
    let result_hash = compute_result_hash(result);
    if !task.result_hashes.contains(&result_hash) && task.result_hashes.len() < MAX_DISTINCT_RESULTS {
        task.result_hashes.push(result_hash);
        task.block_count = 0;
    }
    task.block_count += 1;
    (task.block_count > MAX_BLOCKS_WITHOUT_PROGRESS).then_some(Release::NoProgress)
}

/// Hashes what shows progress: the reason, the measured value, the number of side effects and the user's messages.
fn compute_result_hash(result: &PairResult) -> u32 {
    let after = result.status.last_verdict.as_ref().map(|verdict| &verdict.summary.after);
    let answer_count = result.status.thread.messages.iter().filter(|message| message.is_from_user).count();
    let text = format!("{} {after:?} {} {answer_count}", result.reason_code(), result.status.side_effects().len());
    hash_fnv(text.bytes().map(u32::from))
}

/// Updates `tasks` for a stop that is allowed. A pair without progress blocks again only after the next claim.
fn end_turn(decision: &StopDecision, tasks: &mut BTreeMap<String, AgentTask>) {
    for (result, release) in &decision.released_results {
        let id = &result.entry.id;
        match (release, result.status.thread.find_open_question(), tasks.get_mut(id)) {
            (Release::NoProgress, ..) => drop(tasks.remove(id)),
            (Release::QuestionAsked, Some(question), Some(task)) => {
                (task.used_question_at, task.is_awaiting_answer) = (question.created_at.clone(), true);
            }
            _ => {}
        }
    }
}

//! Replays each new pair once, on a background thread, and stores whether its state came back.

use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use super::recorded_steps::StepSequence;
use crate::assertion::evaluate::is_satisfied_in_baseline;
use crate::debug_log::{DiscardError, log_debug};
use crate::error::{Code, Error, Result};
use crate::page::note_form::ReplayFailure;
use crate::pair::Pair;
use crate::scenario::{BlockedRequest, Reproduction, Scenario};
use crate::service::pair_locator::BrowserGuard;
use crate::service::{ServiceContext, replay, session_consent};
use crate::snapshot::Baseline;
use crate::store::{NewBaseline, Store, StoredBaseline};

pub struct VerificationJob {
    pub new_baseline: NewBaseline,
    /// The digest of the stored baseline. The result is discarded if that baseline has been replaced meanwhile.
    pub digest: String,
    /// The sequences to try if the steps of `new_baseline` do not reproduce the state.
    pub alternatives: Vec<StepSequence>,
    pub on_finished: Box<dyn FnOnce() + Send>,
}

pub struct Verifier {
    sender: Sender<VerificationJob>,
    thread: JoinHandle<Vec<Pair>>,
}

impl Verifier {
    pub fn start_thread(service: &ServiceContext) -> Verifier {
        let (service, (sender, receiver)) = (service.clone(), channel::<VerificationJob>());
        let run_job = move |VerificationJob { new_baseline, digest, alternatives, on_finished }| {
            let result = verify_pair(&service, new_baseline, &digest, &alternatives);
            on_finished();
            result.discard_error("store the result of a replay")
        };
        Verifier { sender, thread: std::thread::spawn(move || receiver.into_iter().filter_map(run_job).collect()) }
    }

    pub fn add_job(&self, job: VerificationJob) {
        // The receiver lives until `wait_for_jobs` consumes `self`.
        let _ = self.sender.send(job);
    }

    /// Returns the pairs as they were stored after their replays.
    pub fn wait_for_jobs(self) -> Vec<Pair> {
        drop(self.sender);
        self.thread.join().unwrap_or_default()
    }
}

fn verify_pair(
    service: &ServiceContext,
    mut new_baseline: NewBaseline,
    digest: &str,
    alternatives: &[StepSequence],
) -> Result<Pair> {
    let additional_viewports = std::mem::take(&mut new_baseline.pair.scenario.additional_viewports);
    let mut result = replay_once(service, new_baseline.clone());
    for sequence in alternatives {
        if result.baseline.scenario.get_failure().is_none() {
            break;
        }
        log_debug!(Retry, "replay {}: try a sequence of {} steps", new_baseline.pair.id, sequence.0.len());
        let mut alternative = new_baseline.clone();
        sequence.apply_to_baseline(&mut alternative);
        let alternative = replay_once(service, alternative);
        if alternative.baseline.scenario.get_failure().is_none() {
            result = alternative;
        }
    }
    // A device without a baseline stays in the pair, whose check is then an error rather than DONE on the others.
    result.pair.scenario.additional_viewports = additional_viewports;
    if result.baseline.scenario.get_failure().is_none() && !result.pair.scenario.additional_viewports.is_empty() {
        let captured = BrowserGuard::acquire_for_replay(service, &result.pair)
            .and_then(|browser_guard| replay::capture_device_baselines(service, &browser_guard, result.clone()));
        result = captured.unwrap_or_else(|error| record_failure(result, error));
    }
    service.store()?.store_replay_result(&mut result, digest)?;
    if let Some(message) = result.baseline.scenario.get_failure() {
        let id = &result.pair.id;
        service.frontend().print_message(&format!("A replay did not reproduce the state of [{id}]: {message}"));
    }
    Ok(result.pair)
}

fn replay_once(service: &ServiceContext, new_baseline: NewBaseline) -> NewBaseline {
    replay::verify_baseline(service, new_baseline.clone()).unwrap_or_else(|error| record_failure(new_baseline, error))
}

fn record_failure(mut new_baseline: NewBaseline, error: Error) -> NewBaseline {
    new_baseline.baseline.scenario.reproduction = Reproduction::Failed {
        chinese_message: error.get_chinese_message(),
        message: error.message,
        blocked_requests: Vec::new(),
    };
    new_baseline
}

/// Loads the baseline of `pair`, even if the replay has not captured those of its additional viewports.
pub fn load_first_baseline(store: &Store, pair: &Pair) -> Result<StoredBaseline> {
    let scenario = Scenario { additional_viewports: Vec::new(), ..pair.scenario.clone() };
    store.load_baseline(&Pair { scenario, ..pair.clone() })
}

/// Returns what the pin of `pair` shows about a failed replay, if there was one.
pub fn get_replay_failure(pair: &Pair, baseline: &Baseline) -> Option<ReplayFailure> {
    let Reproduction::Failed { message, chinese_message, blocked_requests } = &baseline.scenario.reproduction else {
        return None;
    };
    let allowances = blocked_requests.iter().filter_map(BlockedRequest::to_allowance);
    let allowances = allowances.filter(|allowance| !pair.scenario.allowed_requests.contains(allowance));
    let mut requests: Vec<String> = allowances.map(|allowance| allowance.to_string()).collect();
    requests.dedup();
    Some(ReplayFailure {
        pair_id: pair.id.clone(),
        message: message.clone(),
        chinese_message: chinese_message.clone(),
        requests,
    })
}

/// Returns the stored pair `id` with an allowance for `request`, which its replay blocked, and its baseline's digest.
pub fn allow_blocked_request(service: &ServiceContext, id: &str, request: &str) -> Result<(NewBaseline, String)> {
    let store = service.store()?;
    let (pairs, statuses) = store.load_pairs_and_statuses()?;
    let mut pair = pairs.find_entry(id)?.pair.clone()?;
    let stored = load_first_baseline(store, &pair)?;
    // Storing the result confirms the pair, and the replay sends the request with the pair's current steps.
    if statuses.get_status(&pair, stored.digest.as_deref()).edited.is_some() {
        return Err(Error::new(Code::Usage, "the pair was edited after you confirmed it", "Confirm the edit first.")
            .with_chinese("这条标注在你确认之后被改动过", "请先确认改动。"));
    }
    let blocked_requests = match &stored.metadata.scenario.reproduction {
        Reproduction::Failed { blocked_requests, .. } => &blocked_requests[..],
        _ => &[],
    };
    let mut allowances = blocked_requests.iter().filter_map(BlockedRequest::to_allowance);
    let allowance = allowances.find(|allowance| allowance.to_string() == request).ok_or_else(|| {
        Error::new(Code::NotFound, format!("the last replay did not block `{request}`"), "Open the pin again.")
            .with_chinese(format!("上次重放没有拦截 {request}"), "请重新打开这条标注。")
    })?;
    session_consent::record_allowance_consent(service, &stored.metadata.url, std::slice::from_ref(&allowance))?;
    pair.scenario.allowed_requests.push(allowance);
    let has_passed = pair.is_guard && is_satisfied_in_baseline(&pair.assertion, &stored.metadata.snapshot, true);
    let new_baseline = NewBaseline {
        pair,
        baseline: stored.metadata,
        png: stored.png,
        device_pngs: stored.device_pngs,
        has_passed,
        confirmed_assertion: None,
    };
    Ok((new_baseline, stored.digest.unwrap_or_default()))
}

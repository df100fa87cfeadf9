//! The entry point of a check: repeats the evaluation until it is final, and stores the verdicts.

use std::time::{Duration, Instant};

use super::evaluation::evaluate_pairs;
use super::options::CheckOptions;
use super::result::{CheckError, CheckResult, PairResult};
use crate::debug_log::{format_duration, log_debug, start_phase};
use crate::error::Result;
use crate::pair::Pair;
use crate::pixels::Image;
use crate::service::ServiceContext;
use crate::sort::StableSort;
use crate::store::Store;
use crate::verdict::Verdict;

/// The polling interval that detects changes with no DOM mutation in the top document, such as in a frame or on the
/// server.
const RECHECK_INTERVAL: Duration = Duration::from_secs(1);
/// The maximum number of pairs in `CheckResult::images`.
const MAX_PAIRS_WITH_IMAGES: usize = 3;
/// The longest image side that MCP clients accept, in pixels.
const MAX_IMAGE_SIDE: u32 = 1568;

/// Evaluates the pairs that `options.node` selects, and stores their verdicts.
pub fn check_pairs(service: &ServiceContext, options: &CheckOptions) -> std::result::Result<CheckResult, CheckError> {
    let mut result = evaluate_until_done(service, options)?;
    let store = service.store()?;
    if let Err(error) = record_verdicts(store, &result.pair_results) {
        // An error of one of the pairs takes precedence over a failed write.
        if result.get_overall_verdict() != Verdict::Error {
            return Err(CheckError { error, unrecorded_result: Some(Box::new(result)) });
        }
        log_debug!(Discarded, "store the verdicts: {}", error.code.name());
    }
    if options.should_load_images {
        result.images = load_images(store, &result.pair_results, service.config()?.limits.image_pixels);
    }
    Ok(result)
}

/// Repeats the evaluation whenever the page changes, until `options.wait_timeout` expires or no pair can still become
/// DONE.
fn evaluate_until_done(service: &ServiceContext, options: &CheckOptions) -> Result<CheckResult> {
    let deadline = Instant::now() + options.wait_timeout;
    loop {
        // Only the last iteration needs source attribution, since an earlier one is returned only if no pair can still
        // pass.
        let is_last = Instant::now() >= deadline;
        let result = evaluate_pairs(service, options, is_last)?;
        let Some(pending_result) = result.pair_results.iter().find(|pair_result| pair_result.can_still_pass()) else {
            return Ok(result);
        };
        if is_last || service.frontend().is_canceled() {
            return Ok(result);
        }
        let remaining = deadline.saturating_duration_since(Instant::now());
        log_debug!(
            Retry,
            "check: {} can still pass ({} remaining)",
            pending_result.entry.id,
            format_duration(remaining)
        );
        let tab_id = pending_result.evaluation.as_ref().ok().and_then(|evaluation| evaluation.tab_id.as_deref());
        match tab_id {
            Some(tab_id) => service.connect_browser()?.wait_for_change(tab_id, remaining.min(RECHECK_INTERVAL)),
            None => std::thread::sleep(remaining.min(RECHECK_INTERVAL)),
        }
    }
}

fn record_verdicts(store: &Store, pair_results: &[PairResult]) -> Result<()> {
    let _phase = start_phase("store verdicts");
    let get_last_verdict =
        |pair_result: &PairResult| Some((pair_result.entry.id.clone(), pair_result.status.last_verdict.clone()?));
    store.record_verdicts(pair_results.iter().filter_map(get_last_verdict))?;
    let incomplete_pairs: Vec<&Pair> = pair_results
        .iter()
        .filter(|pair_result| pair_result.status.has_incomplete_confirmation)
        .filter_map(|pair_result| Some(pair_result.get_pair_and_evaluation().ok()?.0))
        .collect();
    store.complete_confirmations(&incomplete_pairs)
}

/// Returns the after and diff images of up to `MAX_PAIRS_WITH_IMAGES` pairs, preferring those that are not DONE.
fn load_images(store: &Store, pair_results: &[PairResult], max_pixels: u64) -> Vec<Vec<u8>> {
    let mut evaluated: Vec<_> =
        pair_results.iter().filter_map(|pair_result| pair_result.get_pair_and_evaluation().ok()).collect();
    evaluated.sort_stable_by_key(|(_, evaluation)| evaluation.verdict_result.reason().verdict() == Verdict::Done);
    let encode_within_limit =
        |image: Image| match f64::from(MAX_IMAGE_SIDE) / f64::from(image.width().max(image.height())) {
            scale if scale < 1.0 => image.scale_by(scale).encode_png(),
            _ => image.encode_png(),
        };
    evaluated
        .into_iter()
        .take(MAX_PAIRS_WITH_IMAGES)
        .flat_map(|(_, evaluation)| store.read_check_images(&evaluation.image_name).into_iter().flatten())
        .filter_map(|png| Image::decode_png(&png, max_pixels).ok())
        .map(encode_within_limit)
        .collect()
}

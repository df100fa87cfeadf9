//! Collects, in one visit to one tab, all the measurements that the verdicts of its pairs depend on.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::sync_channel;

use super::experiments::run_experiments;
use super::loaded_pair::LoadedPair;
use super::observation::Observation;
use super::side_effects::SideEffectContext;
use crate::assertion::evaluate;
use crate::attribution::SourceAttribution;
use crate::attribution::query::build_queries;
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::page::{
    self, AttributionRequest, Capture, CaptureRequest, LocatedNode, LocatorStrategy, MAX_REPORTED_RULES, NodeQuery,
    PageSession,
};
use crate::pair::Thresholds;
use crate::service::{ServiceContext, pair_locator};
use crate::snapshot::Snapshot;
use crate::sort::StableSort;
use crate::store::config::Config;
use crate::store::{PairStatuses, Store};
use crate::verdict::pixel_diff::{self, PixelDiff};
use crate::verdict::{self, Reason, VerdictResult};

/// The number of threads that compare and save screenshots while the next one is captured.
const WORKER_COUNT: usize = 2;
/// The maximum number of screenshots queued for the workers.
const MAX_QUEUED_CAPTURES: usize = 128;

/// The settings that all page visits of one check share.
#[derive(Clone, Copy)]
pub struct CheckContext<'a> {
    pub service: &'a ServiceContext,
    pub config: &'a Config,
    pub store: &'a Store,
    pub statuses: &'a PairStatuses,
    /// Whether to save the after and diff images.
    pub should_save_images: bool,
    /// Whether to compute `source` for pairs that are not DONE.
    pub should_attribute: bool,
    /// Whether to reload each of the user's tabs before it is measured.
    pub should_reload: bool,
    /// The number of pairs to measure and the number measured so far, for progress reports.
    pub total_count: usize,
    pub done_count: &'a AtomicUsize,
}

type ComparisonResult = (Snapshot, PixelDiff, [String; 2]);

impl CheckContext<'_> {
    /// Measures `group` in `session`, whose tab is in the state of all its pairs.
    pub fn observe_group(&self, session: &mut PageSession, group: &[&LoadedPair]) -> Result<Vec<Result<Observation>>> {
        let _phase = start_phase("measure page");
        let (tab, first_pair) = (session.tab(), &*group[0].pair);
        let pairs: Vec<_> = group.iter().map(|loaded_pair| loaded_pair.with_baseline()).collect();
        let mut located = pair_locator::locate_nodes(session, &pairs)?;
        for (located, loaded_pair) in located.iter_mut().zip(group) {
            if let Ok(found) = located
                && let Err(error) = verify_edited_selector(session, loaded_pair, found.target_match)?
            {
                *located = Err(error);
            }
        }
        let pending_versions = (!tab.is_owned()).then(|| session.request_asset_versions()).transpose()?;
        let (located_pairs, requests): (Vec<&LoadedPair>, Vec<CaptureRequest>) = group
            .iter()
            .zip(&located)
            .filter_map(|(loaded_pair, located)| {
                Some((*loaded_pair, build_capture_request(loaded_pair, located.as_ref().ok()?)))
            })
            .unzip();
        let mut comparisons = self.capture_and_compare(session, &located_pairs, &requests)?.into_iter();
        let staleness =
            pending_versions.map(|pending_versions| pending_versions.wait_for_stale_assets()).transpose()?;
        let url = session.verify_leases()?;
        // Steps may change the URL.
        if first_pair.scenario.steps.is_empty() {
            pair_locator::verify_route(first_pair, &url)?;
        }

        let mut source_hashes = page::SourceHashes::default();
        let mut build_observation = |(located, loaded_pair): (&Result<pair_locator::LocatedNodes>, &&LoadedPair)| {
            let comparison = located
                .as_ref()
                .map_err(Error::clone)
                .and_then(|located| Ok((comparisons.next().expect("each capture request has a result")?, located)));
            let ((snapshot, pixel_diff, image_paths), located) = match comparison {
                Ok(comparison) => comparison,
                Err(error) => return Ok(Err(error)),
            };
            let nodes = located.get_handles();
            let mut observation = Observation {
                snapshot,
                source: None,
                side_effects: Vec::new(),
                side_effect_sources: Vec::new(),
                pixel_diff,
                image_paths,
                element_match: located.target_match,
                freshness: staleness
                    .as_ref()
                    .map(|staleness| session.get_freshness(&nodes, staleness))
                    .unwrap_or_default(),
                has_source_changed: false,
                content_change: None,
                ineffective_property: None,
                render_hash: 0,
                url: url.clone(),
                tab_id: (!tab.is_owned()).then(|| tab.id.clone()),
            };
            observation.render_hash = observation.compute_render_hash();
            run_experiments(session, (loaded_pair, located), &mut observation, &mut source_hashes, self.config)?;
            Ok(Ok(observation))
        };
        let mut observations = located.iter().zip(group).map(&mut build_observation).collect::<Result<Vec<_>>>()?;
        let CheckContext { config, store, statuses, should_save_images, should_attribute, .. } = *self;
        SideEffectContext { config, store, statuses, should_save_images, should_attribute }.add_side_effects(
            session,
            group,
            &located,
            &mut observations,
            &mut source_hashes,
        )?;
        if self.should_attribute {
            self.attribute_failures(session, group, &located, &mut observations);
        }
        Ok(observations)
    }

    /// Sets `source` for each pair that is not DONE. Runs after all measurements, and cannot fail.
    fn attribute_failures(
        &self,
        session: &PageSession,
        group: &[&LoadedPair],
        located: &[Result<pair_locator::LocatedNodes>],
        observations: &mut [Result<Observation>],
    ) {
        let (mut attribution_requests, mut sources) = (Vec::new(), Vec::new());
        for ((loaded_pair, located), observation) in group.iter().zip(located).zip(observations) {
            let (Ok(located), Ok(observation)) = (located, observation) else { continue };
            let VerdictResult { explanation, changes, .. } =
                verdict::compute_verdict(&observation.to_verdict_input(loaded_pair), &self.config.thresholds);
            if matches!(explanation.reason(), Reason::Done | Reason::SideEffects) {
                continue;
            }
            let source = observation.source.insert(SourceAttribution::default());
            // The target element of `absent()` may no longer exist.
            if located.nodes[0].0 == loaded_pair.pair.selector {
                let baseline_snapshot = loaded_pair.baseline().get_measured_snapshot();
                let queries = build_queries(&loaded_pair.pair, &observation.snapshot, baseline_snapshot, &changes);
                attribution_requests.push(AttributionRequest {
                    nodes: located.nodes.clone(),
                    queries,
                    limit: MAX_REPORTED_RULES,
                });
                sources.push(source);
            }
        }
        if !attribution_requests.is_empty() {
            sources
                .into_iter()
                .zip(session.attribute_sources(&attribution_requests, &self.store.open_source_files()))
                .for_each(|(source, found)| *source = found);
        }
    }

    fn capture_and_compare(
        &self,
        session: &mut PageSession,
        located_pairs: &[&LoadedPair],
        requests: &[CaptureRequest],
    ) -> Result<Vec<Result<ComparisonResult>>> {
        let (sender, receiver) = sync_channel::<(usize, Result<Capture>)>(MAX_QUEUED_CAPTURES);
        let (receiver, comparisons) = (Mutex::new(receiver), Mutex::new(Vec::new()));
        let run_worker = || {
            while let Some((index, capture)) = receiver.lock().ok().and_then(|receiver| receiver.recv().ok()) {
                let result = capture.and_then(|capture| self.compare_with_baseline(located_pairs[index], capture));
                comparisons.lock().expect("no worker panics while holding the lock").push((index, result));
                // A pair can be measured more than once.
                let done_count = self.done_count.fetch_add(1, Ordering::Relaxed) + 1;
                if done_count <= self.total_count {
                    self.service.frontend().report_progress(done_count, self.total_count);
                }
            }
        };
        std::thread::scope(|scope| {
            (0..WORKER_COUNT.min(requests.len())).for_each(|_| drop(scope.spawn(run_worker)));
            let sender = sender;
            session.capture_requests(requests, self.config, &mut |index, capture| drop(sender.send((index, capture))))
        })?;
        let mut comparisons = comparisons.into_inner().expect("no worker panics while holding the lock");
        comparisons.sort_stable_by_key(|(index, _)| *index);
        Ok(comparisons.into_iter().map(|(_, result)| result).collect())
    }

    fn compare_with_baseline(
        &self,
        loaded_pair: &LoadedPair,
        Capture { snapshot, image: screenshot }: Capture,
    ) -> Result<ComparisonResult> {
        let _phase = start_phase("compare with baseline");
        let Thresholds { pixel_threshold, capture_scale, .. } = self.config.thresholds;
        evaluate::validate_clauses(&loaded_pair.pair.assertion, &snapshot.expected_styles)?;
        let (baseline_image, current) =
            (loaded_pair.stored_baseline.decode_image(self.config.limits.image_pixels)?, (&snapshot, &screenshot));
        let (pixel_diff, diff) = pixel_diff::compare_with_baseline(
            (loaded_pair.baseline(), &baseline_image),
            current,
            &loaded_pair.pair.assertion,
            pixel_threshold,
        );
        drop(baseline_image);
        let scale = capture_scale
            .min((self.config.limits.image_pixels as f64 / screenshot.bounds().area().max(1) as f64).sqrt());
        let [after, diff] = [screenshot, diff].map(|image| if scale == 1.0 { image } else { image.scale_by(scale) });
        let image_paths = self
            .should_save_images
            .then(|| self.store.save_images(&loaded_pair.image_name, [&after, &diff]))
            .transpose()?;
        Ok((snapshot, pixel_diff, image_paths.unwrap_or_default()))
    }
}

fn build_capture_request<'a>(
    loaded_pair: &'a LoadedPair,
    located: &pair_locator::LocatedNodes<'a>,
) -> CaptureRequest<'a> {
    let (pair, baseline) = (&*loaded_pair.pair, loaded_pair.baseline());
    CaptureRequest {
        nodes: located.nodes.clone(),
        assertion: Some(&pair.assertion),
        masked_selectors: [&pair.ignore[..], &baseline.dynamic_selectors].concat(),
        should_include_contents: verdict::needs_contents(pair, baseline),
        baseline: baseline.get_measured_snapshot(),
        is_baseline: false,
    }
}

/// Verifies that a manually edited selector still matches the baseline's element, and not a different one.
fn verify_edited_selector(
    session: &mut PageSession,
    loaded_pair: &LoadedPair,
    target_match: LocatedNode,
) -> Result<Result<()>> {
    if !loaded_pair.is_selector_edited {
        return Ok(Ok(()));
    }
    let (selector, id) = (&loaded_pair.pair.selector, &loaded_pair.pair.id);
    let selector_match =
        session.locate_nodes(&[NodeQuery { selector, strategy: LocatorStrategy::Selector }])?.remove(0);
    Ok(selector_match.and_then(|selector_match| {
        let message = format!("the baseline was captured for a different element than `{selector}`");
        let mismatch_error =
            Error::new(Code::BaselineMissing, message, format!("Before the fix, run `nodepact rebaseline {id}`."));
        if selector_match.node == target_match.node { Ok(()) } else { Err(mismatch_error) }
    }))
}

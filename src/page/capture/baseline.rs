//! Captures a baseline: a snapshot, the anchors of its elements, and the dynamic content near them.

use std::time::Duration;

use super::request::{Capture, CaptureRequest};
use super::screenshot::{Screenshot, unite_rects};
use crate::anchor::Anchor;
use crate::assertion::Assertion;
use crate::debug_log::{DiscardError, log_debug, start_phase};
use crate::error::Result;
use crate::page::probe::messages::{DynamicContent, MediaElement};
use crate::page::probe::{IsolatedWorld, PendingCall, calls, make_page_changed_error};
use crate::page::resources::SourceHashes;
use crate::page::session::{Node, PageSession, get_same_frame_handles};
use crate::pixels::Image;
use crate::snapshot::{Baseline, ExpectedStyle};
use crate::store::config::Config;
use crate::verdict::pixel_diff;

/// Long enough to observe a clock update. Used for a pair whose evidence is a change in the element's appearance.
const LONG_WATCH_DURATION: Duration = Duration::from_millis(1100);
/// Long enough to observe anything that could differ between the two screenshots of a check.
const SHORT_WATCH_DURATION: Duration = Duration::from_millis(300);
/// The number of additional screenshots used to detect playing media.
const MEDIA_SCREENSHOT_COUNT: usize = 4;

/// A baseline that has no assertion yet and is not stored.
#[derive(Clone)]
pub struct PendingBaseline {
    pub baseline: Baseline,
    pub image: Image,
    /// The element handles, which are valid until the document is replaced.
    pub nodes: Vec<Node>,
}

impl PageSession<'_> {
    /// Captures a baseline for `request`. `request.masked_selectors` is the pair's `ignore` list, and `dynamic_content`
    /// is the result of an earlier watch.
    pub fn capture_baseline(
        &mut self,
        request: &CaptureRequest,
        dynamic_content: &DynamicContent,
        config: &Config,
        source_hashes: &mut SourceHashes,
    ) -> Result<PendingBaseline> {
        let (nodes, mut dynamic_content) = (request.list_nodes(), dynamic_content.clone());
        let mut capture = self.capture_request(request, &dynamic_content.selectors, config)?;
        let playing = self.find_playing_media(&nodes, capture.snapshot.noise_pixels > 0, config)?;
        if playing.iter().any(|selector| !dynamic_content.selectors.contains(selector)) {
            log_debug!(Retry, "capture baseline: masking {} playing media elements", playing.len());
            dynamic_content.selectors.extend(playing);
            capture = self.capture_request(request, &dynamic_content.selectors, config)?;
        }
        self.assemble_baseline(request, capture, self.build_anchors(&nodes)?, dynamic_content, source_hashes)
    }

    /// Like `capture_baseline`, for many requests. They share screenshots unless nearby media may be playing. An
    /// element that is too large yields an inner error for its request only.
    pub fn capture_baselines(
        &mut self,
        requests: &[CaptureRequest],
        config: &Config,
        source_hashes: &mut SourceHashes,
    ) -> Result<Vec<Result<PendingBaseline>>> {
        let mut static_indices = Vec::new();
        for (index, request) in requests.iter().enumerate().filter(|_| requests.len() > 1) {
            static_indices.extend(self.list_nearby_media(&request.list_nodes(), false)?.is_empty().then_some(index));
        }
        let batch: Vec<CaptureRequest> = static_indices.iter().map(|index| requests[*index].clone()).collect();
        let mut captures: Vec<Option<Capture>> = requests.iter().map(|_| None).collect();
        if !batch.is_empty() {
            self.capture_requests(&batch, config, &mut |batch_index, result| {
                captures[static_indices[batch_index]] = result
                    .discard_error("capture baselines in a batch")
                    .filter(|result| result.snapshot.noise_pixels == 0)
            })?;
        }
        let stable_captures = requests.iter().zip(&captures).filter(|(_, capture)| capture.is_some());
        let mut anchors = self
            .build_anchors(&stable_captures.flat_map(|(request, _)| request.list_nodes()).collect::<Vec<_>>())?
            .into_iter();
        let build_baseline = |(request, capture): (&CaptureRequest, Option<Capture>)| {
            let baseline = match capture {
                Some(capture) => self.assemble_baseline(
                    request,
                    capture,
                    anchors.by_ref().take(request.nodes.len()).collect(),
                    DynamicContent::default(),
                    source_hashes,
                ),
                None => self.capture_baseline(request, &DynamicContent::default(), config, source_hashes),
            };
            match baseline {
                Err(error) if error.code != crate::error::Code::LimitExceeded => Err(error),
                result => Ok(result),
            }
        };
        requests.iter().zip(captures).map(build_baseline).collect()
    }

    fn assemble_baseline(
        &self,
        request: &CaptureRequest,
        capture: Capture,
        anchors: Vec<Vec<Anchor>>,
        DynamicContent { selectors: dynamic_selectors, properties: dynamic_properties }: DynamicContent,
        source_hashes: &mut SourceHashes,
    ) -> Result<PendingBaseline> {
        let nodes = request.list_nodes();
        let masked_selectors = [&request.masked_selectors[..], &dynamic_selectors].concat();
        let mut baseline = Baseline {
            provenance: Some(self.measure_baseline_provenance(&nodes, &masked_selectors)?),
            tab_id: self.tab.id.clone(),
            snapshot: capture.snapshot,
            anchors,
            dynamic_selectors,
            dynamic_properties,
            ignore: request.masked_selectors.clone(),
            source_hashes: self.collect_source_hashes(&nodes, source_hashes)?,
            scenario: self.record_scenario(nodes[0])?,
            ..Baseline::default()
        };
        baseline.set_inventory(self.collect_inventory(nodes[0])?);
        Ok(PendingBaseline { baseline, image: capture.image, nodes })
    }

    /// Watches all `groups` concurrently for dynamic content. Each has a flag that selects `LONG_WATCH_DURATION`. A
    /// frame without scripts is not watched.
    pub fn detect_dynamic_content(&self, groups: &[(Vec<Node>, bool)]) -> Result<Vec<DynamicContent>> {
        let _phase = start_phase("detect dynamic content");
        for (index, frame) in self.frames.iter().enumerate().filter(|(_, frame)| frame.view.has_scripts) {
            let nodes = groups.iter().flat_map(|(nodes, _)| nodes).filter(|node| node.frame == index);
            frame.world.register_closed_shadow_roots(&nodes.map(|node| node.handle).collect::<Vec<_>>())?;
        }
        let start_group_watch = |(nodes, is_long): &(Vec<Node>, bool)| {
            let frame = &self.frames[nodes[0].frame];
            frame.view.has_scripts.then(|| start_watch(&frame.world, &get_same_frame_handles(nodes), *is_long))
        };
        let watches: Vec<_> = groups.iter().map(start_group_watch).collect();
        watches
            .into_iter()
            .map(|watch| watch.map_or(Ok(DynamicContent::default()), |watch| watch.wait_for_result()))
            .collect()
    }

    /// Resolves the expected values of each `style` clause on `node`.
    pub fn resolve_expected_styles(&self, node: Node, assertion: &Assertion) -> Result<Vec<ExpectedStyle>> {
        self.frames[node.frame]
            .world
            .call_probe(calls::compute_expected_styles(node.handle, &assertion.list_declarations()))
    }

    /// Captures one request, and also masks `dynamic_selectors`.
    pub fn capture_request(
        &mut self,
        request: &CaptureRequest,
        dynamic_selectors: &[String],
        config: &Config,
    ) -> Result<Capture> {
        let request = CaptureRequest {
            masked_selectors: [&request.masked_selectors, dynamic_selectors].concat(),
            ..request.clone()
        };
        let mut capture = Err(make_page_changed_error());
        self.capture_requests(&[request], config, &mut |_, result| capture = result)?;
        capture
    }

    fn list_nearby_media(&self, nodes: &[Node], is_noisy: bool) -> Result<Vec<MediaElement>> {
        self.frames[nodes[0].frame].world.call_probe(calls::find_nearby_media(&get_same_frame_handles(nodes), is_noisy))
    }

    /// Returns the selectors of the videos, canvases and animated images near `nodes` whose pixels are changing.
    fn find_playing_media(&self, nodes: &[Node], is_noisy: bool, config: &Config) -> Result<Vec<String>> {
        let media = self.list_nearby_media(nodes, is_noisy)?;
        if media.is_empty() {
            return Ok(Vec::new());
        }
        let target_rect = self.measure_layouts(&nodes[..1], None)?.remove(0).rect;
        let get_rect = |media_element: &MediaElement| media_element.rect.translate_by(target_rect.x, target_rect.y);
        let area = unite_rects(media.iter().map(get_rect));
        let screenshots = (0..MEDIA_SCREENSHOT_COUNT).map(|_| self.take_screenshot(area, config.limits.image_pixels));
        let screenshots: Vec<Screenshot> = screenshots.collect::<Result<_>>()?;
        let is_playing = |media_element: &MediaElement| {
            let has_changed = |screenshot: &Screenshot| {
                let [first, later] =
                    [&screenshots[0], screenshot].map(|image| image.crop_rect(get_rect(media_element)));
                pixel_diff::count_noise_pixels(&first, &later, &[], 1.0, config.thresholds.pixel_threshold) > 0
            };
            screenshots[1..].iter().any(has_changed)
        };
        Ok(media.into_iter().filter(is_playing).map(|media_element| media_element.selector).collect())
    }
}

pub fn start_watch(world: &IsolatedWorld, handles: &[u32], is_long: bool) -> PendingCall<DynamicContent> {
    let duration = if is_long { LONG_WATCH_DURATION } else { SHORT_WATCH_DURATION };
    world.start_call(calls::detect_dynamic_content(handles, duration)).extend_timeout(2 * duration)
}

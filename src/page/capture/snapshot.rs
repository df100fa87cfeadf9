//! Builds a snapshot and an image for each capture request, from a stable screenshot and the probe's measurements.

use std::sync::Arc;

use super::layout::{NodeLayout, SCROLL_TO_CENTER};
use super::request::{Capture, CaptureRequest, RequestLayout, is_scroll_dependent};
use super::screenshot::{make_too_large_error, unite_rects};
use super::stable_screenshot::StableScreenshot;
use super::visibility::{VisibilityQuery, VisibilityResult};
use crate::assertion::{Assertion, Measurement};
use crate::error::Result;
use crate::geometry::Rect;
use crate::page::probe::calls;
use crate::page::probe::messages::{MaskRequest, MeasurementRequest, ProbeMeasurements};
use crate::page::session::{Node, PageSession, PendingBatch};
use crate::pixels::{Image, Region};
use crate::snapshot::{NodeMeasurements, Snapshot};
use crate::store::config::Config;
use crate::verdict::pixel_diff;

/// The size of one tile of a large element, as a ratio of the viewport. The remaining margin avoids fixed bars.
const TILE_RATIO: f64 = 0.6;
/// Text with a lower contrast ratio is indistinguishable from its background.
const MIN_LEGIBLE_CONTRAST: f64 = 1.1;

/// What the probe measures for a request without an assertion, besides all styles.
const ELEMENT_MEASUREMENTS: [Measurement; 5] = [
    Measurement::Text,
    Measurement::Overflow,
    Measurement::VisibleContent,
    Measurement::Lines,
    Measurement::ScrollOverflow,
];

/// The problems with a capture that a retry at another scroll position may fix.
#[derive(Debug, Default)]
pub(super) struct RetryReasons {
    /// An element moved between its measurement and the screenshot.
    has_moved: bool,
    /// The visibility tests found an element occluded. `is_dimmed` means that it is more occluded than in the baseline.
    is_occluded: bool,
    is_dimmed: bool,
}

/// A stable screenshot, cropped to one request's area. `region` is that area in the viewport.
struct CroppedScreenshot {
    image: Image,
    /// The preceding screenshot, if it may differ.
    previous_image: Option<Image>,
    region: Region,
    device_pixel_ratio: f64,
}

impl RetryReasons {
    /// `has_scroll_changed` is whether the scroll position differs from the baseline's.
    pub fn should_retry(&self, has_scroll_changed: bool) -> bool {
        self.has_moved || self.is_occluded || (self.is_dimmed && has_scroll_changed)
    }
}

impl PageSession<'_> {
    /// Captures all `members`, which must be fully in the viewport, from one stable screenshot.
    pub(super) fn capture_snapshots(
        &self,
        requests: &[CaptureRequest],
        members: &[RequestLayout],
        config: &Config,
    ) -> Result<Vec<(Capture, RetryReasons)>> {
        let member_requests: Vec<&CaptureRequest> = members.iter().map(|(index, _)| &requests[*index]).collect();
        let get_capture_area = |(_, layouts): &RequestLayout| {
            let visible_rect = unite_rects(layouts.iter().map(|layout| layout.visible_rect));
            if visible_rect.area() > 0.0 {
                visible_rect.expand_by(config.thresholds.capture_margin)
            } else {
                visible_rect
            }
        };
        let areas: Vec<Rect> = members.iter().map(get_capture_area).collect();
        // Simple measurements are taken while the screenshot is decoded. Those that wait for images or track
        // masks are taken beforehand.
        let mut measurements = None;
        if member_requests.iter().any(|request| request.should_include_contents || !request.masked_selectors.is_empty())
        {
            measurements = Some(self.request_measurements(&member_requests).wait_for_results()?);
        }
        let mut pending_measurements = None;
        let queries: Vec<VisibilityQuery> = member_requests
            .iter()
            .zip(members)
            .flat_map(|(request, (_, layouts))| build_visibility_queries(request, layouts))
            .collect();
        let mut on_page_available =
            || pending_measurements = measurements.is_none().then(|| self.request_measurements(&member_requests));
        let screenshot =
            self.capture_stable_screenshot(&queries, &areas, config.limits.image_pixels, &mut on_page_available)?;
        let measurements =
            pending_measurements.map_or(Ok(measurements.unwrap_or_default()), PendingBatch::wait_for_results)?;

        let (mut visibility_results, masks) =
            (screenshot.visibility_results.as_slice(), self.collect_masks(&member_requests)?);
        let blend_flags: Vec<bool> = measurements
            .iter()
            .map(|measurements| measurements.text_measurements.as_ref().is_some_and(|text| text.may_match_background))
            .collect();
        let mut captures = Vec::new();
        for (member_index, (measurements, masks)) in measurements.into_iter().zip(masks).enumerate() {
            let (request, layouts) = (member_requests[member_index], &members[member_index].1);
            let visibility_results = visibility_results.split_off(..layouts.len()).unwrap_or_default();
            let retry_reasons = RetryReasons {
                has_moved: visibility_results.iter().any(|result| result.has_moved),
                is_occluded: visibility_results
                    .iter()
                    .any(|result| result.is_degraded && result.invisible_reason.is_some()),
                is_dimmed: visibility_results.iter().any(|result| result.is_degraded),
            };
            captures.push((
                self.assemble_capture(
                    request,
                    layouts,
                    visibility_results,
                    (measurements, masks),
                    CroppedScreenshot::from_screenshot(&screenshot, areas[member_index]),
                    config,
                ),
                retry_reasons,
            ));
        }
        let contrast_indices: Vec<usize> = (0..member_requests.len())
            .filter(|member_index| blend_flags[*member_index] || needs_contrast(member_requests[*member_index]))
            .collect();
        let nodes: Vec<_> = contrast_indices
            .iter()
            .map(|member_index| (member_requests[*member_index].nodes[0].1, &members[*member_index].1[0]))
            .collect();
        let contrasts = self.measure_contrasts(&nodes, config.limits.image_pixels)?;
        // The contrast takes further screenshots, during which live content can move the element.
        let final_rects = self.measure_rects(&nodes.iter().map(|(node, _)| *node).collect::<Vec<_>>())?;
        for ((member_index, contrast), final_rect) in contrast_indices.into_iter().zip(contrasts).zip(final_rects) {
            let (Capture { snapshot, .. }, retry_reasons) = &mut captures[member_index];
            retry_reasons.has_moved |= !final_rect.is_near(members[member_index].1[0].rect, 0.5);
            snapshot.contrast = contrast;
            snapshot.is_text_illegible =
                Some(blend_flags[member_index] && contrast.is_some_and(|ratio| ratio < MIN_LEGIBLE_CONTRAST));
        }
        Ok(captures)
    }

    /// Captures a request that does not fit in the viewport, tile by tile. The inner error applies only to `request`.
    pub(super) fn capture_tiled_snapshot(
        &mut self,
        request: &CaptureRequest,
        layouts: &[NodeLayout],
        config: &Config,
    ) -> Result<Result<Capture>> {
        let (margin, max_pixels) = (config.thresholds.capture_margin, config.limits.image_pixels);
        let measurements = self.request_measurements(&[request]).wait_for_results()?.remove(0);
        let masks = self.collect_masks(&[request])?.remove(0);
        let (mut visibility_results, mut spans, mut device_pixel_ratio) = (Vec::new(), Vec::new(), 1.0);
        for (index, (_, node)) in request.nodes.iter().enumerate() {
            let mut updated_layouts = layouts.to_vec();
            updated_layouts[index] = self.scroll_to_center(*node, None)?;
            let NodeLayout { rect, visible_rect, can_scroll, scrollport, .. } = updated_layouts[index];
            let screenshot = self.capture_stable_screenshot(
                &build_visibility_queries(request, &updated_layouts)[index..=index],
                &[visible_rect],
                max_pixels,
                &mut || (),
            )?;
            visibility_results.push(screenshot.visibility_results[0]);
            device_pixel_ratio = screenshot.current.device_pixel_ratio;
            // The area to capture, relative to the element: its full extent on each axis where scrolling reveals more.
            let (x, w) = if can_scroll[0] { (0.0, rect.w) } else { (visible_rect.x - rect.x, visible_rect.w) };
            let (y, h) = if can_scroll[1] { (0.0, rect.h) } else { (visible_rect.y - rect.y, visible_rect.h) };
            spans.extend((visible_rect.area() > 0.0).then_some((
                index,
                Rect { x, y, w, h }.expand_by(margin),
                can_scroll,
                scrollport,
            )));
        }
        let positioned_spans =
            spans.iter().map(|(index, span, ..)| span.translate_by(layouts[*index].rect.x, layouts[*index].rect.y));
        let region = positioned_spans.reduce(Rect::union).unwrap_or_default().to_device_region(device_pixel_ratio);
        if region.area() > max_pixels {
            return Ok(Err(make_too_large_error("these elements")));
        }
        let mut cropped = CroppedScreenshot {
            image: Image::from_color(region.w, region.h, [0; 4]),
            previous_image: None,
            region,
            device_pixel_ratio,
        };
        let mut contrasts = Vec::new();
        for (index, span, can_scroll, scrollport) in spans {
            for part in split_into_tiles(span, can_scroll, scrollport) {
                let layout = self.scroll_to_center(request.nodes[index].1, Some(part))?;
                let tile = CroppedScreenshot::from_screenshot(
                    &self.capture_stable_screenshot(&[], &[layout.visible_rect], max_pixels, &mut || ())?,
                    layout.visible_rect,
                );
                let (from, to) = (
                    layout.rect.to_device_region(device_pixel_ratio),
                    layouts[index].rect.to_device_region(device_pixel_ratio),
                );
                cropped.paste_tile(&tile, to.x - from.x, to.y - from.y);
                if index == 0 && needs_contrast(request) {
                    contrasts.extend(self.measure_contrasts(&[(request.nodes[0].1, &layout)], max_pixels)?);
                }
            }
        }
        let mut capture =
            self.assemble_capture(request, layouts, &visibility_results, (measurements, masks), cropped, config);
        capture.snapshot.contrast = contrasts.into_iter().flatten().reduce(f64::min);
        Ok(Ok(capture))
    }

    fn scroll_to_center(&mut self, node: Node, part: Option<Rect>) -> Result<NodeLayout> {
        let has_scrolled = self.scroll_into_view(&[node], part, SCROLL_TO_CENTER)?;
        self.stabilize_frames(&[], has_scrolled)?;
        Ok(self.measure_layouts(&[node], part)?.remove(0))
    }

    fn assemble_capture(
        &self,
        request: &CaptureRequest,
        layouts: &[NodeLayout],
        visibility_results: &[VisibilityResult],
        (mut measurements, masks): (ProbeMeasurements, Vec<Rect>),
        CroppedScreenshot { image, previous_image, region, device_pixel_ratio }: CroppedScreenshot,
        config: &Config,
    ) -> Capture {
        let to_image_rect = |rect: Rect| {
            rect.translate_by(-f64::from(region.x) / device_pixel_ratio, -f64::from(region.y) / device_pixel_ratio)
        };
        let build_node_measurements =
            |(((selector, _), layout), visibility_result): ((&(&str, Node), &NodeLayout), &VisibilityResult)| {
                NodeMeasurements {
                    selector: (*selector).to_owned(),
                    rect: to_image_rect(layout.rect),
                    invisible_reason: visibility_result.invisible_reason,
                    paint: visibility_result.paint,
                    scroll_offsets: layout.scroll_offsets.clone(),
                }
            };
        let target_rect = to_image_rect(layouts[0].rect);
        let masks: Vec<Rect> = masks.iter().map(|mask| mask.translate_by(target_rect.x, target_rect.y)).collect();
        let image_rects =
            measurements.animated_image_rects.iter().map(|rect| rect.translate_by(target_rect.x, target_rect.y));
        let noise_masks: Vec<Rect> = image_rects.chain(masks.iter().copied()).collect();
        let frames: Vec<_> =
            self.list_enclosing_frames(&request.list_nodes()).into_iter().map(|frame| &self.frames[frame]).collect();
        let get_scroll_offset =
            |axis: usize| layouts[0].scroll_offsets.last().and_then(|scroll| scroll.get(axis)).copied().unwrap_or(0.0);
        let snapshot = Snapshot {
            nodes: request.nodes.iter().zip(layouts).zip(visibility_results).map(build_node_measurements).collect(),
            appearance: measurements
                .appearance
                .take()
                .map(|appearance| appearance.hash_content(&request.masked_selectors)),
            noise_pixels: previous_image.map_or(0, |previous_image| {
                pixel_diff::count_noise_pixels(
                    &previous_image,
                    &image,
                    &noise_masks,
                    device_pixel_ratio,
                    config.thresholds.pixel_threshold,
                )
            }),
            masks,
            device_pixel_ratio,
            screen_pixel_ratio: self.screen_pixel_ratio,
            page_rect: layouts[0].rect.translate_by(get_scroll_offset(0), get_scroll_offset(1)),
            is_scroll_dependent: is_scroll_dependent(layouts),
            has_scripts: frames.iter().any(|frame| frame.view.has_scripts),
            user_state: match frames[..] {
                [only] => Arc::clone(&only.user_state),
                _ => Arc::new(crate::page::resources::merge_frame_maps(frames.iter().map(|frame| &*frame.user_state))),
            },
            ..measurements.into_snapshot()
        };
        Capture { snapshot, image }
    }

    fn request_measurements(&self, requests: &[&CaptureRequest]) -> PendingBatch<Vec<ProbeMeasurements>> {
        let build_probe_request = |request: &&CaptureRequest| {
            let CaptureRequest { nodes, masked_selectors, should_include_contents, assertion, .. } = request;
            let measurements = assertion.map_or(ELEMENT_MEASUREMENTS.to_vec(), Assertion::list_measurements);
            let mut probe_request = MeasurementRequest {
                masked_selectors: masked_selectors.clone(),
                needs_contents: *should_include_contents,
                needs_appearance: *should_include_contents && request.needs_measurement(Measurement::Appearance),
                ..MeasurementRequest::from_measurements(nodes[0].1.handle, &measurements)
            };
            probe_request.declarations.take_if(|_| assertion.is_none());
            if let Some((counts, baseline)) = probe_request.baseline_content_counts.as_mut().zip(request.baseline) {
                counts.extend(baseline.scroll_overflows.iter().map(|overflow| overflow.content_counts.clone()));
            }
            (nodes[0].1, probe_request)
        };
        self.call_per_frame(requests.iter().map(build_probe_request), calls::measure_elements)
    }

    /// Returns, for each request, all boxes that its masked elements have covered since it was measured, relative to
    /// the target element.
    fn collect_masks(&self, requests: &[&CaptureRequest]) -> Result<Vec<Vec<Rect>>> {
        if requests.iter().all(|request| request.masked_selectors.is_empty()) {
            return Ok(vec![Vec::new(); requests.len()]);
        }
        let build_probe_request = |request: &&CaptureRequest| {
            let node = request.nodes[0].1;
            (node, MaskRequest { handle: node.handle, masked_selectors: request.masked_selectors.clone() })
        };
        self.call_per_frame(requests.iter().map(build_probe_request), calls::get_mask_rects).wait_for_results()
    }
}

fn needs_contrast(request: &CaptureRequest) -> bool {
    request.needs_measurement(Measurement::Contrast)
}

fn build_visibility_queries<'a>(request: &CaptureRequest, layouts: &'a [NodeLayout]) -> Vec<VisibilityQuery<'a>> {
    let build_query = |((selector, node), layout): (&(&str, Node), &'a NodeLayout)| {
        let baseline = request
            .baseline
            .and_then(|baseline| baseline.find_node(selector))
            .filter(|baseline| baseline.invisible_reason.is_none());
        VisibilityQuery {
            node: *node,
            layout,
            baseline_paint: baseline.map(|baseline| baseline.paint),
            is_baseline: request.is_baseline,
        }
    };
    request.nodes.iter().zip(layouts).map(build_query).collect()
}

/// Splits `span` into tiles that fit in `scrollport`, along each axis for which `can_scroll` is true.
fn split_into_tiles(span: Rect, can_scroll: [bool; 2], scrollport: Rect) -> impl Iterator<Item = Rect> {
    let get_tile_size = |can_scroll: bool, length: f64, scrollport: f64| {
        if can_scroll { (scrollport * TILE_RATIO).floor().max(16.0) } else { length.max(1.0) }
    };
    let (w, h) =
        (get_tile_size(can_scroll[0], span.w, scrollport.w), get_tile_size(can_scroll[1], span.h, scrollport.h));
    let (columns, rows) = ((span.w / w).ceil() as u32, (span.h / h).ceil() as u32);
    let get_tile = move |column: u32, row: u32| {
        Rect { x: span.x + f64::from(column) * w, y: span.y + f64::from(row) * h, w, h }.intersect(span)
    };
    (0..rows).flat_map(move |row| (0..columns).map(move |column| get_tile(column, row)))
}

impl CroppedScreenshot {
    fn from_screenshot(screenshot: &StableScreenshot, area: Rect) -> CroppedScreenshot {
        CroppedScreenshot {
            image: screenshot.current.crop_rect(area),
            previous_image: screenshot.previous.as_ref().map(|previous| previous.crop_rect(area)),
            region: screenshot.current.get_region(area),
            device_pixel_ratio: screenshot.current.device_pixel_ratio,
        }
    }

    /// Pastes `tile`, whose coordinates must be translated by `dx` and `dy` to match this screenshot's.
    fn paste_tile(&mut self, tile: &CroppedScreenshot, dx: i32, dy: i32) {
        let (x, y) = (tile.region.x + dx - self.region.x, tile.region.y + dy - self.region.y);
        if tile.previous_image.is_some() || self.previous_image.is_some() {
            let previous_image = self.previous_image.get_or_insert_with(|| self.image.clone());
            previous_image.paste_image(tile.previous_image.as_ref().unwrap_or(&tile.image), x, y);
        }
        self.image.paste_image(&tile.image, x, y);
    }
}

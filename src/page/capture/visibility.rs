//! Determines whether each element in a screenshot is visible.

use super::layout::NodeLayout;
use super::screenshot::{Screenshot, unite_rects};
use crate::debug_log::start_phase;
use crate::error::{Error, Result};
use crate::page::probe::calls;
use crate::page::probe::messages::VisibilityTest;
use crate::page::session::{Node, PageSession};
use crate::recording;
use crate::snapshot::visibility::{self, InvisibleReason, PaintMetrics, Visibility, VisibilityData};

/// An element whose visibility is to be determined.
pub(super) struct VisibilityQuery<'a> {
    pub node: Node,
    pub layout: &'a NodeLayout,
    /// The element's paint metrics in the baseline.
    pub baseline_paint: Option<PaintMetrics>,
    /// Whether the capture becomes a baseline, which always needs the paint metrics.
    pub is_baseline: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct VisibilityResult {
    pub invisible_reason: Option<InvisibleReason>,
    pub paint: PaintMetrics,
    /// Whether the tests found the element less visible than in the baseline. Another scroll position might fix this.
    pub is_degraded: bool,
    /// Whether the element moved after it was measured, for example because the user scrolled.
    pub has_moved: bool,
}

impl VisibilityQuery<'_> {
    /// Classifies the element without a test.
    pub fn classify_visibility(&self, data: &VisibilityData, screenshot: &Screenshot) -> Visibility {
        // The browser's visibility data for an element in an iframe does not account for content that covers the iframe.
        let data = VisibilityData { is_unobstructed: data.is_unobstructed && self.node.frame == 0, ..data.clone() };
        let (visible_rect, expected_area) = (self.layout.visible_rect, self.layout.expected_area());
        let cropped_image = screenshot.crop_rect(visible_rect);
        let classification = visibility::classify_visibility(&data, visible_rect, expected_area, &cropped_image);
        recording::record_visibility(&data, visible_rect, expected_area, &cropped_image, classification);
        classification
    }
}

impl PageSession<'_> {
    /// Returns a result for each of `queries`, with the tests that its entry in `classifications` needs.
    pub(super) fn resolve_visibility(
        &self,
        queries: &[VisibilityQuery],
        (visibility_data, classifications): (&[VisibilityData], &[Visibility]),
        screenshot: &Screenshot,
        max_pixels: u64,
    ) -> Result<Vec<VisibilityResult>> {
        let (mut results, mut pending_tests) = (Vec::new(), Vec::new());
        for (index, ((query, data), &classification)) in
            queries.iter().zip(visibility_data).zip(classifications).enumerate()
        {
            let invisible_reason = if let Visibility::Invisible(reason) = classification { Some(reason) } else { None };
            let has_moved = query.node.frame == 0 && !data.rect.is_near(query.layout.rect, 0.5);
            results.push(VisibilityResult { invisible_reason, has_moved, ..VisibilityResult::default() });
            if invisible_reason.is_none() && (query.is_baseline || matches!(classification, Visibility::Inconclusive)) {
                pending_tests.push((index, matches!(classification, Visibility::Visible)));
            }
        }
        // Overlapping elements would affect each other's test, so they are tested in separate batches.
        while !pending_tests.is_empty() {
            let mut batch: Vec<(usize, bool)> = Vec::new();
            pending_tests.retain(|&(index, is_known_visible)| {
                let is_disjoint = |other: &(usize, bool)| {
                    let (a, b) = (&queries[index], &queries[other.0]);
                    a.node == b.node || a.layout.visible_rect.intersect(b.layout.visible_rect).area() < 1.0
                };
                let can_join_batch = batch.iter().all(is_disjoint);
                batch.extend(can_join_batch.then_some((index, is_known_visible)));
                !can_join_batch
            });
            self.test_occlusion(queries, visibility_data, &batch, (screenshot, &mut results), max_pixels)?;
        }
        Ok(results)
    }

    /// Runs the hide test and, if needed, the fill test. `batch` holds indices into `queries`, each with whether the
    /// element is already known to be visible.
    fn test_occlusion(
        &self,
        queries: &[VisibilityQuery],
        visibility_data: &[VisibilityData],
        batch: &[(usize, bool)],
        (screenshot, results): (&Screenshot, &mut [VisibilityResult]),
        max_pixels: u64,
    ) -> Result<()> {
        let _phase = start_phase("test occlusion");
        let capture_with_test = |indices: &[usize], test: VisibilityTest| {
            let make_requests = || indices.iter().map(|index| (queries[*index].node, queries[*index].node.handle));
            let applied_flags: Vec<bool> = self
                .call_per_frame(make_requests(), |handles| calls::apply_visibility_test(handles, test))
                .wait_for_results()?;
            let area = unite_rects(indices.iter().map(|index| queries[*index].layout.visible_rect));
            let image = self.take_screenshot(area, max_pixels)?;
            self.call_per_frame(make_requests(), |handles| {
                calls::apply_visibility_test(handles, VisibilityTest::Revert)
            })
            .wait_for_results()?;
            Ok::<_, Error>((image, applied_flags))
        };
        let (without_elements, _) =
            capture_with_test(&batch.iter().map(|(index, _)| *index).collect::<Vec<_>>(), VisibilityTest::Hide)?;
        let mut pending_tests = Vec::new();
        for &(index, is_known_visible) in batch {
            let (query, visible_rect) = (&queries[index], queries[index].layout.visible_rect);
            let visible_ratio = (visible_rect.area() / query.layout.expected_area()).min(1.0);
            let result = &mut results[index];
            let [with_element, without_element] =
                [screenshot, &without_elements].map(|image| image.crop_rect(visible_rect));
            result.paint = visibility::measure_paint(&with_element, &without_element, visible_ratio);
            if is_known_visible {
                continue;
            }
            let classification = visibility::classify_hide_test(result.paint, query.baseline_paint);
            recording::record_hide_test(
                [&with_element, &without_element],
                visible_ratio,
                query.baseline_paint,
                classification,
            );
            match classification {
                Visibility::Visible => {}
                Visibility::Invisible(reason) => (result.invisible_reason, result.is_degraded) = (Some(reason), true),
                Visibility::Inconclusive => pending_tests.push(index),
            }
        }
        if pending_tests.is_empty() {
            return Ok(());
        }
        let ((black, applied_flags), (white, _)) = (
            capture_with_test(&pending_tests, VisibilityTest::FillBlack)?,
            capture_with_test(&pending_tests, VisibilityTest::FillWhite)?,
        );
        for (index, is_filled) in pending_tests.into_iter().zip(applied_flags) {
            let (query, visible_rect) = (&queries[index], queries[index].layout.visible_rect);
            let expected_area = query.layout.expected_area() * screenshot.device_pixel_ratio.powi(2);
            let result = &mut results[index];
            if is_filled {
                result.paint.unoccluded_ratio = visibility::measure_unoccluded_ratio(
                    &black.crop_rect(visible_rect),
                    &white.crop_rect(visible_rect),
                    expected_area,
                    &visibility_data[index],
                );
            }
            let classification = visibility::classify_fill_test(result.paint, query.baseline_paint, is_filled);
            recording::record_fill_test(result.paint, query.baseline_paint, is_filled, classification);
            if let Visibility::Invisible(reason) = classification {
                result.invisible_reason = Some(reason);
            }
            result.is_degraded = result.invisible_reason.is_some()
                || query.baseline_paint.is_some_and(|baseline_paint| {
                    result.paint.unoccluded_ratio < 0.9 * baseline_paint.unoccluded_ratio
                });
        }
        Ok(())
    }
}

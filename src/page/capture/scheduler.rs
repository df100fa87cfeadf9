//! Groups many pairs into as few scroll positions as possible. All pairs at one position share its screenshots.

use super::layout::{NodeLayout, SCROLL_NEAR_TOP, SCROLL_TO_CENTER, ScrollOptions};
use super::related_elements::list_contrast_clauses;
use super::request::{Capture, CaptureRequest, RequestLayout};
use crate::debug_log::{log_debug, start_phase};
use crate::error::{Code, Result};
use crate::page::session::{Node, PageSession};
use crate::sort::StableSort;
use crate::store::config::Config;

/// Content that is rendered lazily near the viewport reaches its final size only after the first scroll.
const MAX_SCROLL_ATTEMPTS: usize = 3;
/// The errors that concern one request, and not the page.
const REQUEST_ERRORS: [Code; 3] = [Code::BadAssertion, Code::BadSelector, Code::LimitExceeded];

impl PageSession<'_> {
    /// Passes each request's index and capture to `sink` immediately, so that few images are in memory at once.
    pub fn capture_requests(
        &mut self,
        requests: &[CaptureRequest],
        config: &Config,
        sink: &mut dyn FnMut(usize, Result<Capture>),
    ) -> Result<()> {
        let _phase = start_phase("capture elements");
        self.enable_metrics();
        self.stabilize_frames(&requests.iter().flat_map(CaptureRequest::list_nodes).collect::<Vec<_>>(), false)?;
        // The contrast of matches is measured last, because that scrolls.
        let mut deferred_captures = Vec::new();
        let mut finish_capture = |session: &PageSession, index: usize, capture: Result<Capture>| {
            let add_related_elements = |mut capture: Capture| {
                session.measure_related_elements(&requests[index], &mut capture.snapshot).map(|()| capture)
            };
            match capture.and_then(add_related_elements) {
                Err(error) if !REQUEST_ERRORS.contains(&error.code) => return Err(error),
                Ok(capture) if !list_contrast_clauses(&requests[index]).is_empty() => {
                    deferred_captures.push((index, capture))
                }
                capture => sink(index, capture),
            }
            Ok(())
        };
        let mut indices: Vec<usize> = (0..requests.len()).collect();
        // An element that is less visible than in the baseline may be under a fixed bar. It is retried in the center of
        // the viewport.
        for is_last_pass in [false, true] {
            let mut pending = self.measure_requests(requests, std::mem::take(&mut indices))?;
            pending.sort_stable_by(|a, b| a.1[0].rect.y.total_cmp(&b.1[0].rect.y));
            while !pending.is_empty() {
                pending = self.scroll_to_first(requests, pending, is_last_pass)?;
                let (first_index, layouts) = pending[0].clone();
                if !layouts.iter().all(NodeLayout::is_fully_in_view) {
                    let capture = self.capture_tiled_snapshot(&requests[first_index], &layouts, config)?;
                    finish_capture(self, first_index, capture)?;
                    pending =
                        self.measure_requests(requests, pending.iter().skip(1).map(|(index, _)| *index).collect())?;
                    continue;
                }
                let height = f64::from(self.frames[0].view.height);
                let can_join_group = |(index, layouts): &RequestLayout| {
                    *index == first_index || requests[*index].can_share_scroll_position(layouts, is_last_pass, height)
                };
                let members: Vec<RequestLayout>;
                (members, pending) = pending.into_iter().partition(can_join_group);
                for ((index, layouts), (capture, retry_reasons)) in
                    members.iter().zip(self.capture_snapshots(requests, &members, config)?)
                {
                    let has_scroll_changed = !requests[*index].is_at_baseline_scroll(layouts);
                    if !is_last_pass && retry_reasons.should_retry(has_scroll_changed) {
                        log_debug!(Retry, "capture request {index} in the center of the viewport: {retry_reasons:?}");
                        indices.push(*index)
                    } else {
                        finish_capture(self, *index, Ok(capture))?
                    }
                }
            }
        }
        for (index, mut capture) in deferred_captures {
            self.measure_match_contrasts(&requests[index], &mut capture.snapshot, config)?;
            sink(index, Ok(capture));
        }
        Ok(())
    }

    /// Scrolls the first request of `pending` into view, and returns the updated layouts of all of them.
    fn scroll_to_first(
        &mut self,
        requests: &[CaptureRequest],
        mut pending: Vec<RequestLayout>,
        is_last_pass: bool,
    ) -> Result<Vec<RequestLayout>> {
        let (request, layouts) = (&requests[pending[0].0], &pending[0].1);
        let mut has_scrolled = false;
        if is_last_pass {
            has_scrolled = self.scroll_into_view(&request.list_nodes(), None, SCROLL_TO_CENTER)?;
        } else if (pending.len() == 1 || request.needs_baseline_scroll(layouts))
            && !request.is_at_baseline_scroll(layouts)
        {
            for (selector, node) in request.nodes.iter().rev() {
                has_scrolled |= self.scroll_into_view(
                    &[*node],
                    None,
                    ScrollOptions { scroll_offsets: request.get_baseline_scroll(selector), ..SCROLL_NEAR_TOP },
                )?;
            }
        }
        for attempt in 0..=MAX_SCROLL_ATTEMPTS {
            if has_scrolled {
                self.stabilize_frames(&[], true)?;
                pending = self.measure_requests(requests, pending.iter().map(|(index, _)| *index).collect())?;
            }
            let needs_scroll = attempt < MAX_SCROLL_ATTEMPTS && !pending[0].1.iter().all(NodeLayout::is_fully_in_view);
            has_scrolled = needs_scroll && self.scroll_into_view(&request.list_nodes(), None, SCROLL_NEAR_TOP)?;
            if !has_scrolled {
                break;
            }
        }
        Ok(pending)
    }

    fn measure_requests(&self, requests: &[CaptureRequest], indices: Vec<usize>) -> Result<Vec<RequestLayout>> {
        let nodes: Vec<Node> = indices.iter().flat_map(|index| requests[*index].list_nodes()).collect();
        let mut layouts = self.measure_layouts(&nodes, None)?.into_iter();
        Ok(indices
            .into_iter()
            .map(|index| (index, layouts.by_ref().take(requests[index].nodes.len()).collect()))
            .collect())
    }
}

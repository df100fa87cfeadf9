//! Captures the viewport until it is stable. One screenshot is enough if the page provably did not change around it.

use std::time::{Duration, Instant};

use serde_json::json;

use super::screenshot::{Screenshot, ScreenshotPlan, unite_rects};
use super::visibility::{VisibilityQuery, VisibilityResult};
use crate::anchor::fingerprint::hash_sha256;
use crate::cdp::Reply;
use crate::debug_log::{log_debug, start_phase};
use crate::error::Result;
use crate::geometry::Rect;
use crate::page::probe::{PendingCall, calls};
use crate::page::session::PageSession;
use crate::snapshot::visibility::{Visibility, VisibilityData};

/// The first screenshot after a scroll can contain unpainted areas, and timed content can update between any two. If
/// two screenshots differ, up to this many more are taken to find two consecutive identical ones.
const MAX_EXTRA_SCREENSHOTS: usize = 2;
/// A script that changes the page less often than this would also leave two consecutive screenshots identical.
const MIN_SCRIPT_IDLE_TIME: Duration = Duration::from_millis(50);
/// The browser's counters that every change of the DOM, the CSSOM, a control's value or an animation increments.
const RENDER_COUNTERS: [&str; 2] = ["RecalcStyleCount", "LayoutCount"];

pub(super) struct StableScreenshot {
    pub current: Screenshot,
    /// The preceding screenshot, or `None` if it is identical in every area of interest.
    pub previous: Option<Screenshot>,
    pub visibility_results: Vec<VisibilityResult>,
}

/// The evidence so far that a page is static.
struct StaticPageTest {
    start_time: Instant,
    initial_metrics: Reply,
    has_media: PendingCall<bool>,
}

impl PageSession<'_> {
    /// `areas` are the parts of the viewport that must be stable. `on_page_available` is called once the probe may change
    /// the page's styles again.
    pub(super) fn capture_stable_screenshot(
        &self,
        queries: &[VisibilityQuery],
        areas: &[Rect],
        max_pixels: u64,
        on_page_available: &mut dyn FnMut(),
    ) -> Result<StableScreenshot> {
        let _phase = start_phase("capture stable screenshot");
        let make_requests = || queries.iter().map(|query| (query.node, query.node.handle));
        let plan = self.plan_screenshot(unite_rects(areas.iter().copied()), max_pixels)?;
        drop(self.call_per_frame(make_requests(), calls::observe_visibility));
        self.wait_for_frame_paint()?;
        let static_test = self.start_static_page_test(queries, areas);
        let png = self.wait_for_png(self.request_screenshot(&plan))?;
        let is_static = static_test.map_or(Ok(false), |test| self.finish_static_page_test(test))?;
        let next_reply = (!is_static).then(|| self.request_screenshot(&plan));
        let visibility_data = self.call_per_frame(make_requests(), calls::measure_visibility);
        on_page_available();
        let mut screenshot = StableScreenshot {
            current: self.decode_screenshot(&png, &plan)?,
            previous: None,
            visibility_results: Vec::new(),
        };
        // The PNG of a large window is too large to keep.
        let png_hash = hash_sha256(&png);
        drop(png);
        let visibility_data: Vec<VisibilityData> = visibility_data.wait_for_results()?;
        let classify_queries = |screenshot: &Screenshot| -> Vec<Visibility> {
            queries
                .iter()
                .zip(&visibility_data)
                .map(|(query, data)| query.classify_visibility(data, screenshot))
                .collect()
        };
        // An element in an unpainted area is inconclusive.
        let classifications = is_static.then(|| classify_queries(&screenshot.current)).filter(|classifications| {
            !self.has_scrolled || !classifications.iter().any(|result| matches!(result, Visibility::Inconclusive))
        });
        let classifications = match classifications {
            Some(classifications) => classifications,
            None => {
                self.repeat_until_stable(&mut screenshot, (png_hash, next_reply), areas, &plan)?;
                classify_queries(&screenshot.current)
            }
        };
        screenshot.visibility_results =
            self.resolve_visibility(queries, (&visibility_data, &classifications), &screenshot.current, max_pixels)?;
        Ok(screenshot)
    }

    /// `png_hash` is that of `screenshot`, and `next_reply` a request for the next one if that was already sent.
    fn repeat_until_stable(
        &self,
        screenshot: &mut StableScreenshot,
        (mut png_hash, mut next_reply): (String, Option<Reply>),
        areas: &[Rect],
        plan: &ScreenshotPlan,
    ) -> Result<()> {
        for extra_count in 0..=MAX_EXTRA_SCREENSHOTS {
            if extra_count > 0 {
                log_debug!(
                    Retry,
                    "take screenshot: the last two differ (retry {extra_count} of {MAX_EXTRA_SCREENSHOTS})"
                );
            }
            let reply = next_reply.take().unwrap_or_else(|| self.request_screenshot(plan));
            let png = self.wait_for_png(reply)?;
            let previous_hash = std::mem::replace(&mut png_hash, hash_sha256(&png));
            screenshot.previous = None;
            if png_hash != previous_hash {
                let previous = std::mem::replace(&mut screenshot.current, self.decode_screenshot(&png, plan)?);
                let has_area_changed = |area: &Rect| previous.crop_rect(*area) != screenshot.current.crop_rect(*area);
                screenshot.previous = areas.iter().any(has_area_changed).then_some(previous);
            }
            if screenshot.previous.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Returns `None` where a second screenshot is always taken: for a baseline, a tile or an element in a frame, and
    /// after a scroll in a replay, whose result no other measurement corrects.
    fn start_static_page_test(&self, queries: &[VisibilityQuery], areas: &[Rect]) -> Option<StaticPageTest> {
        let is_eligible = |query: &VisibilityQuery| query.baseline_paint.is_some() && query.node.frame == 0;
        if queries.is_empty() || !queries.iter().all(is_eligible) || (self.has_scrolled && self.tab.is_owned()) {
            return None;
        }
        let handles: Vec<u32> = queries.iter().map(|query| query.node.handle).collect();
        Some(StaticPageTest {
            start_time: Instant::now(),
            initial_metrics: self.request_metrics(),
            has_media: self.tab.world.start_call(calls::has_media_in_areas(&handles, areas)),
        })
    }

    /// Returns whether nothing was restyled or laid out since `test` began, and no media can have changed.
    fn finish_static_page_test(&self, test: StaticPageTest) -> Result<bool> {
        if test.has_media.wait_for_result()? {
            return Ok(false);
        }
        if self.frames[0].view.has_scripts {
            std::thread::sleep(MIN_SCRIPT_IDLE_TIME.saturating_sub(test.start_time.elapsed()));
            // This renders a change that a script has made since the last frame.
            self.tab.world.start_call(calls::flush_layout()).wait_for_result()?;
        }
        let read_counters = |reply: Reply| {
            let response = reply.wait_for_response(self.tab.world.session.timeout).ok()?;
            let metrics = response["metrics"].as_array()?;
            let read_counter = |name: &&str| metrics.iter().find(|metric| metric["name"] == *name)?["value"].as_f64();
            RENDER_COUNTERS.iter().map(read_counter).collect::<Option<Vec<f64>>>()
        };
        let [before, after] = [test.initial_metrics, self.request_metrics()].map(read_counters);
        log_debug!(Phase, "render counters: {before:?}, then {after:?}");
        Ok(before.is_some() && before == after)
    }

    /// A request for the metrics overtakes other commands, so a later call must have returned before the first one.
    pub(super) fn enable_metrics(&self) {
        self.tab.world.session.send_command("Performance.enable", json!({}));
    }

    fn request_metrics(&self) -> Reply {
        self.tab.world.session.send_command("Performance.getMetrics", json!({}))
    }
}

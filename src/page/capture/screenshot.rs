//! Takes one screenshot of a part of the viewport.
//!
//! A clipped screenshot makes the window flicker, and in a window of the usual size it is nearly as slow as a full one.
//! So the full viewport is captured and then cropped here, unless it is very large.

use crate::cdp::{Reply, make_protocol_error};
use crate::error::{Code, Error, Result};
use crate::geometry::Rect;
use crate::json::{Value, json};
use crate::page::probe::calls;
use crate::page::session::PageSession;
use crate::pixels::{DecodeError, Image, Region};
use crate::text::from_base64;

/// The number of device pixels from which a viewport is clipped. A laptop's has fewer, and a 4K screen's has more.
const MIN_PIXELS_TO_CLIP: f64 = 7e6;
/// A larger ratio of the viewport is not worth the flicker.
const MAX_CLIP_RATIO: f64 = 0.25;

/// The pixels of a part of the viewport.
pub(super) struct Screenshot {
    image: Image,
    /// The position of `image` in the viewport.
    region: Region,
    pub device_pixel_ratio: f64,
}

/// How to capture an area of the viewport at the current scroll position.
pub(super) struct ScreenshotPlan {
    /// The clip in the viewport, and its top left corner in the page.
    clip: Option<(Rect, [f64; 2])>,
    /// Rows below this y coordinate are not decoded.
    bottom: f64,
    max_pixels: u64,
}

impl PageSession<'_> {
    /// Takes a single screenshot that includes `area`.
    pub(super) fn take_screenshot(&self, area: Rect, max_pixels: u64) -> Result<Screenshot> {
        let plan = self.plan_screenshot(area, max_pixels)?;
        self.wait_for_frame_paint()?;
        self.decode_screenshot(&self.wait_for_png(self.request_screenshot(&plan))?, &plan)
    }

    pub(super) fn plan_screenshot(&self, area: Rect, max_pixels: u64) -> Result<ScreenshotPlan> {
        Ok(ScreenshotPlan { clip: self.find_clip(area)?, bottom: area.bottom(), max_pixels })
    }

    /// Returns a clip only if its pixels are exactly those of a full screenshot.
    fn find_clip(&self, area: Rect) -> Result<Option<(Rect, [f64; 2])>> {
        let view = &self.frames[0].view;
        let viewport = Rect { x: 0.0, y: 0.0, w: f64::from(view.width), h: f64::from(view.height) };
        let (x, y) = (area.x.floor(), area.y.floor());
        let clip = Rect { x, y, w: area.right().ceil() - x, h: area.bottom().ceil() - y }.intersect(viewport);
        if viewport.scale_by(view.device_pixel_ratio).area() < MIN_PIXELS_TO_CLIP
            || !(1.0..=viewport.area() * MAX_CLIP_RATIO).contains(&clip.area())
            || view.device_pixel_ratio.fract() != 0.0
            || view.mobile_screen_size.is_some()
            || self.held_state.is_hovered
            // The browser implements a clip as a temporary emulation.
            || !(self.tab.is_owned() || self.is_resized || self.tab.can_emulate_screen()?)
        {
            return Ok(None);
        }
        let metrics = &self.tab.world.session.call_command("Page.getLayoutMetrics", json!({}))?["cssVisualViewport"];
        Ok(match ["pageX", "pageY", "zoom", "scale"].map(|key| metrics[key].as_f64()) {
            [Some(scroll_x), Some(scroll_y), Some(1.0), Some(1.0)] => {
                Some((clip, [scroll_x + clip.x, scroll_y + clip.y]))
            }
            _ => None,
        })
    }

    /// A screenshot waits for the top frame to be painted, but not for an out-of-process frame.
    pub(super) fn wait_for_frame_paint(&self) -> Result<()> {
        let worlds = self.frames.iter().map(|frame| &frame.world);
        for world in worlds.filter(|world| !world.session.is_same_session(&self.tab.world.session)) {
            (0..2).try_for_each(|_| world.call_probe(calls::wait_for_frame()))?;
        }
        Ok(())
    }

    pub(super) fn request_screenshot(&self, plan: &ScreenshotPlan) -> Reply {
        let mut params = json!({"optimizeForSpeed": true});
        if let Some((clip, [x, y])) = plan.clip {
            params["clip"] = json!({"x": x, "y": y, "width": clip.w, "height": clip.h, "scale": 1});
        }
        self.tab.world.session.send_command("Page.captureScreenshot", params)
    }

    pub(super) fn wait_for_png(&self, reply: Reply) -> Result<Vec<u8>> {
        match &reply.wait_for_response(self.tab.world.session.timeout)?["data"] {
            Value::String(base64) => Ok(from_base64(base64)),
            _ => Err(make_protocol_error("Page.captureScreenshot")),
        }
    }

    pub(super) fn decode_screenshot(&self, png: &[u8], plan: &ScreenshotPlan) -> Result<Screenshot> {
        let decode_rows = |row_count: u32| {
            Image::decode_top_rows(png, plan.max_pixels, row_count).map_err(|error| match error {
                DecodeError::TooLarge { .. } => make_too_large_error("the viewport"),
                DecodeError::Corrupt(_) => make_protocol_error("Page.captureScreenshot"),
            })
        };
        let view = &self.frames[0].view;
        let clip = plan.clip.map_or(Rect { w: f64::from(view.width.max(1)), ..Rect::default() }, |(clip, _)| clip);
        // Under another client's emulation, the screenshot's device pixel ratio can differ from the one that the page
        // reports.
        let actual_ratio = f64::from(decode_rows(1)?.width()) / clip.w;
        let is_as_reported = (actual_ratio / view.device_pixel_ratio - 1.0).abs() < 0.01;
        let device_pixel_ratio = if is_as_reported { view.device_pixel_ratio } else { actual_ratio };
        let image = decode_rows(((plan.bottom - clip.y) * device_pixel_ratio).ceil().max(0.0) as u32 + 1)?;
        let Region { x, y, .. } = clip.to_device_region(device_pixel_ratio);
        Ok(Screenshot { region: image.bounds().translate_by(x, y), image, device_pixel_ratio })
    }
}

impl Screenshot {
    /// Returns the device pixels of `rect` in the viewport, clipped to the captured part.
    pub fn get_region(&self, rect: Rect) -> Region {
        rect.to_device_region(self.device_pixel_ratio).intersect(self.region)
    }

    /// Returns the pixels of `get_region(rect)`.
    pub fn crop_rect(&self, rect: Rect) -> Image {
        self.image.crop_region(self.get_region(rect).translate_by(-self.region.x, -self.region.y))
    }
}

/// Returns the bounding box of those of `rects` that are not empty.
pub(super) fn unite_rects(rects: impl IntoIterator<Item = Rect>) -> Rect {
    rects.into_iter().filter(|rect| rect.area() > 0.0).reduce(Rect::union).unwrap_or_default()
}

pub(super) fn make_too_large_error(description: &str) -> Error {
    let message = format!("a screenshot of {description} would be larger than `limits.image_megapixels`");
    Error::new(Code::LimitExceeded, message, "Select a smaller element, or raise the limit in nodepact.yaml.")
        .with_chinese("截图会超出 limits.image_megapixels", "请选一个小一些的元素，或在 nodepact.yaml 里调高上限。")
}

//! Tests whether a style does anything, by giving the element its baseline's value for one screenshot.

use super::layout::SCROLL_TO_CENTER;
use crate::debug_log::start_phase;
use crate::error::Result;
use crate::geometry::Rect;
use crate::page::probe::calls;
use crate::page::session::{Node, PageSession};
use crate::store::config::Config;
use crate::verdict::pixel_diff;

impl PageSession<'_> {
    /// Returns whether `property` has an effect on `node`. `old_declarations` are its longhands in the baseline, and
    /// `masks` are relative to the element's box.
    pub fn test_style_effect(
        &mut self,
        node: Node,
        property: &str,
        old_declarations: &[(String, String)],
        masks: &[Rect],
        config: &Config,
    ) -> Result<bool> {
        let _phase = start_phase("test style effect");
        let world = self.frames[node.frame].world.clone();
        if let Some(has_effect) = world.call_probe(calls::test_style_effect(node.handle, property))? {
            return Ok(has_effect);
        }
        let mut layout = self.measure_layouts(&[node], None)?.remove(0);
        if !layout.is_fully_in_view() {
            self.scroll_into_view(&[node], None, SCROLL_TO_CENTER)?;
            self.stabilize_frames(&[], true)?;
            layout = self.measure_layouts(&[node], None)?.remove(0);
        }
        // The effect on an element that is larger than the viewport may be outside it.
        if old_declarations.is_empty() || !layout.is_fully_in_view() {
            return Ok(true);
        }
        let area = layout.rect.expand_by(config.thresholds.capture_margin);
        let take_screenshot = || self.take_screenshot(area, config.limits.image_pixels);
        let has_moved: bool = world.call_probe(calls::revert_styles(node.handle, old_declarations))?;
        let reverted_image = (!has_moved).then(take_screenshot).transpose()?;
        world.call_probe(calls::restore_styles())?;
        let Some(reverted_image) = reverted_image else { return Ok(true) };

        let (ratio, region) = (reverted_image.device_pixel_ratio, reverted_image.get_region(area));
        let (x, y) = (layout.rect.x - f64::from(region.x) / ratio, layout.rect.y - f64::from(region.y) / ratio);
        let masks: Vec<Rect> = masks.iter().map(|mask| mask.translate_by(x, y)).collect();
        let [reverted, current] = [reverted_image, take_screenshot()?].map(|image| image.crop_rect(area));
        Ok(pixel_diff::count_noise_pixels(&reverted, &current, &masks, ratio, config.thresholds.pixel_threshold) > 0)
    }
}

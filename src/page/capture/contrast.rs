//! Measures text contrast from pixels, so that images, gradients, opacity and overlays are all taken into account.

use super::layout::NodeLayout;
use super::screenshot::{Screenshot, unite_rects};
use crate::error::{Error, Result};
use crate::geometry::Rect;
use crate::page::probe::calls;
use crate::page::probe::messages::{TextLine, TextPaintMode};
use crate::page::session::{Node, PageSession};
use crate::snapshot::contrast;

impl PageSession<'_> {
    /// Returns, for each of `nodes`, the lowest contrast ratio of its lines in the viewport, or `None` if it has no
    /// such line. Takes two screenshots, and a third if part of a bar is not visible because it is clipped, is covered
    /// or has the background color.
    pub(super) fn measure_contrasts(&self, nodes: &[(Node, &NodeLayout)], max_pixels: u64) -> Result<Vec<Option<f64>>> {
        let paint_text = |paint_mode: TextPaintMode| {
            let requests = nodes.iter().map(|(node, _)| (*node, node.handle));
            self.call_per_frame(requests, |handles| calls::paint_text(handles, paint_mode)).wait_for_results()
        };
        let lines = paint_text(TextPaintMode::Normal)?;
        if lines.iter().all(Vec::is_empty) {
            return Ok(vec![None; nodes.len()]);
        }
        let area = unite_rects(nodes.iter().map(|(_, layout)| layout.visible_rect));
        let capture_with_mode = |paint_mode: TextPaintMode| {
            Ok::<_, Error>((paint_text(paint_mode)?, self.take_screenshot(area, max_pixels)?).1)
        };
        let (background, bars) =
            (capture_with_mode(TextPaintMode::Background)?, capture_with_mode(TextPaintMode::Bars)?);
        // The center of a line contains the glyphs, and the bar has no anti-aliased edge there.
        let get_line_rect = |line: &TextLine, layout: &NodeLayout| {
            let Rect { x, y, w, h } = line.rect.translate_by(layout.rect.x, layout.rect.y);
            let middle = if line.is_vertical {
                Rect { x: x + w * 0.3, y: y + 1.0, w: w * 0.4, h: h - 2.0 }
            } else {
                Rect { x: x + 1.0, y: y + h * 0.3, w: w - 2.0, h: h * 0.4 }
            };
            middle.intersect(layout.visible_rect)
        };
        let mut bar_rects = lines.iter().zip(nodes).flat_map(|(lines, (_, layout))| {
            lines.iter().filter(|line| line.layers.is_empty()).map(|line| get_line_rect(line, layout))
        });
        let has_gaps = bar_rects.any(|rect| contrast::has_gaps(&bars.crop_rect(rect), &background.crop_rect(rect)));
        let markers = has_gaps.then(|| capture_with_mode(TextPaintMode::Markers)).transpose()?;
        paint_text(TextPaintMode::Normal)?;
        let get_lowest_ratio = |(lines, (_, layout)): (&Vec<TextLine>, &(Node, &NodeLayout))| {
            let measure_line = |line: &TextLine| {
                let crop_to_line = |screenshot: &Screenshot| screenshot.crop_rect(get_line_rect(line, layout));
                match &line.layers[..] {
                    [] => contrast::measure_line_contrast(
                        &crop_to_line(&bars),
                        &crop_to_line(&background),
                        markers.as_ref().map(crop_to_line).as_ref(),
                    ),
                    layers => contrast::measure_layered_contrast(layers, &crop_to_line(&background)),
                }
            };
            lines.iter().filter_map(measure_line).reduce(f64::min)
        };
        Ok(lines.iter().zip(nodes).map(get_lowest_ratio).collect())
    }
}

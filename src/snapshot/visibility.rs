//! Determines whether an element is visible, based on painted pixels rather than on the DOM.
//!
//! For most elements, the browser's visibility data is sufficient. Otherwise two tests follow. The hide test hides the
//! element and finds the pixels that change. If that is inconclusive, the fill test fills the element's box with black
//! and then with white, and measures how much of the difference reaches the screen.

use std::fmt;

use crate::geometry::Rect;
use crate::pixels::{Image, Region};

/// The visibility data that the page reports for an element.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct VisibilityData {
    pub rect: Rect,
    pub is_rendered: bool,
    /// The product of the element's opacity and that of its ancestors.
    pub opacity: f64,
    /// Whether the browser reports that nothing covers, masks, filters or distorts the element.
    pub is_unobstructed: bool,
    /// The area in square pixels that no ancestor clips.
    pub unclipped_area: f64,
    /// The ratio of its bounding box that the element occupies.
    pub fill_ratio: f64,
}

/// The results of the hide test and the fill test for an element.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct PaintMetrics {
    /// The largest change of any color channel when the element was hidden, from 0 to 255.
    pub max_channel_delta: f64,
    /// The ratio of the element's box in which hiding it changed pixels.
    pub coverage_ratio: f64,
    /// The ratio of the element's box that reaches the screen undimmed, disregarding its own opacity.
    pub unoccluded_ratio: f64,
}

/// An element with a lower opacity counts as transparent.
const MIN_OPACITY: f64 = 0.1;
/// Text that differs from its background by less than this is illegible.
pub(super) const MIN_CHANNEL_DELTA: f64 = 12.0;
/// The fill test is skipped if the paint metrics reach this ratio of their baseline values.
const MIN_BASELINE_RATIO: f64 = 0.85;
/// An element is occluded if less than this ratio of its baseline `unoccluded_ratio` remains. A typical modal backdrop
/// leaves 0.5.
const MIN_UNOCCLUDED_RATIO: f64 = 0.55;
const GRID_SIZE: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    Invisible(InvisibleReason),
    /// The next test is needed.
    Inconclusive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InvisibleReason {
    /// The browser does not render the element, as with `display: none` or `visibility: hidden`.
    Hidden,
    /// Its opacity is below `MIN_OPACITY`.
    Transparent,
    ZeroSize,
    /// No part of its box is in the viewport after scrolling.
    Clipped,
    /// The hide test found that it is indistinguishable from its background.
    Blank,
    /// The fill test found that too little of it reaches the screen.
    Occluded,
}

/// Completes a sentence whose subject is the element. Results report this text as the value of `unseen`.
impl fmt::Display for InvisibleReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            InvisibleReason::Hidden => "is hidden",
            InvisibleReason::Transparent => "is clear",
            InvisibleReason::ZeroSize => "has no size",
            InvisibleReason::Clipped => "is clipped away or off the page",
            InvisibleReason::Blank => "paints nothing that can be made out",
            InvisibleReason::Occluded => "is covered or clipped",
        })
    }
}

/// Classifies visibility without a test. `visible_rect` is the part of the element that is in the viewport,
/// `expected_area` is the area of that part if nothing clipped it, and `image` holds its pixels.
pub fn classify_visibility(data: &VisibilityData, visible_rect: Rect, expected_area: f64, image: &Image) -> Visibility {
    if !data.is_rendered {
        Visibility::Invisible(InvisibleReason::Hidden)
    } else if data.opacity < MIN_OPACITY {
        Visibility::Invisible(InvisibleReason::Transparent)
    } else if expected_area < 0.5 || (expected_area < 9.0 && visible_rect.w.max(visible_rect.h) < 3.0) {
        Visibility::Invisible(InvisibleReason::ZeroSize)
    } else if visible_rect.area() == 0.0 {
        Visibility::Invisible(InvisibleReason::Clipped)
    } else if data.is_unobstructed && data.unclipped_area >= 0.95 * expected_area && !is_uniform_color(image) {
        Visibility::Visible
    } else {
        Visibility::Inconclusive
    }
}

/// The hide test: compares screenshots taken with and without the element.
pub fn measure_paint(with_element: &Image, without_element: &Image, visible_ratio: f64) -> PaintMetrics {
    let (width, height) = (with_element.width().max(1) as usize, with_element.height().max(1) as usize);
    let (columns, rows) = (GRID_SIZE.min(width), GRID_SIZE.min(height));
    let mut cells = vec![0; columns * rows];
    visit_differences([with_element, without_element], |x, y, delta| {
        let cell = &mut cells[y * rows / height * columns + x * columns / width];
        *cell = delta.max(*cell);
    });
    let changed_ratio = cells.iter().filter(|delta| **delta > 1).count() as f64 / cells.len() as f64;
    PaintMetrics {
        max_channel_delta: f64::from(cells.into_iter().max().unwrap_or(0)),
        coverage_ratio: changed_ratio * visible_ratio,
        unoccluded_ratio: 1.0,
    }
}

pub fn classify_hide_test(current: PaintMetrics, baseline: Option<PaintMetrics>) -> Visibility {
    let Some(baseline) = baseline.filter(|baseline| baseline.max_channel_delta >= MIN_CHANNEL_DELTA) else {
        return Visibility::Inconclusive;
    };
    if current.max_channel_delta >= MIN_BASELINE_RATIO * baseline.max_channel_delta
        && current.coverage_ratio >= MIN_BASELINE_RATIO * baseline.coverage_ratio
    {
        Visibility::Visible
    } else if current.max_channel_delta < MIN_CHANNEL_DELTA.min(baseline.max_channel_delta / 8.0) {
        Visibility::Invisible(InvisibleReason::Blank)
    } else {
        Visibility::Inconclusive
    }
}

/// The fill test: compares screenshots with a black and a white fill. `expected_area` is in device pixels.
pub fn measure_unoccluded_ratio(black: &Image, white: &Image, expected_area: f64, data: &VisibilityData) -> f64 {
    let mut transmitted = 0;
    visit_differences([black, white], |_, _, delta| transmitted += u64::from(delta));
    (transmitted as f64 / 255.0 / (expected_area * data.fill_ratio * data.opacity)).min(1.0)
}

/// `is_filled` is whether the page allowed the fill test to be applied.
pub fn classify_fill_test(current: PaintMetrics, baseline: Option<PaintMetrics>, is_filled: bool) -> Visibility {
    let is_occluded = match baseline {
        // Without a baseline, any visible part is enough to select the element.
        None => current.unoccluded_ratio < 0.05 && current.max_channel_delta < MIN_CHANNEL_DELTA,
        Some(baseline) if !is_filled => {
            current.max_channel_delta * current.coverage_ratio
                < MIN_UNOCCLUDED_RATIO * baseline.max_channel_delta * baseline.coverage_ratio
        }
        // The fill is painted over non-positioned siblings, so those affect only `coverage_ratio`.
        Some(baseline) => {
            current.unoccluded_ratio < MIN_UNOCCLUDED_RATIO * baseline.unoccluded_ratio
                || current.coverage_ratio < 0.12 * baseline.coverage_ratio
        }
    };
    if is_occluded { Visibility::Invisible(InvisibleReason::Occluded) } else { Visibility::Visible }
}

fn is_uniform_color(image: &Image) -> bool {
    // The outermost pixels may belong to an adjacent element.
    let inner_region = Region { x: 1, y: 1, w: image.width().saturating_sub(2), h: image.height().saturating_sub(2) };
    let first = image.read_region(Region { w: 1, h: 1, ..inner_region }, |pixel| pixel.pixels()[0]);
    let is_like_first = |pixel: &[u8; 4]| f64::from(get_channel_delta(&first, pixel)) < 2.0 * MIN_CHANNEL_DELTA;
    let is_part_uniform = |part: &Image| part.pixels().iter().all(is_like_first);
    image.list_parts().all(|part| image.read_region(part.intersect(inner_region), is_part_uniform))
}

/// Calls `visit` with the column, the row and the largest channel difference of each pixel in which the images differ.
fn visit_differences(images: [&Image; 2], mut visit: impl FnMut(usize, usize, u8)) {
    for part in images[0].list_parts() {
        let ([a, b], width) = (images.map(|image| image.crop_region(part)), part.w.max(1) as usize);
        for (y, (row_a, row_b)) in a.pixels().chunks(width).zip(b.pixels().chunks(width)).enumerate() {
            for (x, (a, b)) in row_a.iter().zip(row_b).enumerate().filter(|(_, (a, b))| a != b) {
                visit(x, part.y as usize + y, get_channel_delta(a, b));
            }
        }
    }
}

fn get_channel_delta(a: &[u8; 4], b: &[u8; 4]) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

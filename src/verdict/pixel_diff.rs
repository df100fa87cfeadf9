//! Pixel comparison of the checked area with the baseline image.

use crate::assertion::Assertion;
use crate::geometry::Rect;
use crate::pixels::{self, Alignment, Image, PixelCounts, Region};
use crate::snapshot::{Baseline, BaselineKind, Snapshot};

/// Pixels outside the viewport or the page are transparent in a screenshot and are treated as unknown.
const UNKNOWN_PIXEL: [u8; 4] = [0; 4];
/// The maximum depth to which a rounded corner cuts into a box, as a ratio of the box's shorter side.
const CORNER_INSET_RATIO: f64 = 0.15;

/// Pixel counts from comparing a screenshot with its baseline image.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct PixelDiff {
    pub changed_pixels: u64,
    pub total_pixels: u64,
    /// The number of changed pixels within the target element's paint bounds.
    pub target_pixels: u64,
    /// The ratio of the element's box that differs, excluding corners, edges and anti-aliased pixels.
    pub core_change_ratio: f64,
    /// The number of changed pixels in images and controls that the signature does not cover.
    pub pixel_only_changes: u64,
    /// The number of pixels by which the bounding box of all the pair's elements grew or shrank. Aligning the two
    /// images cannot detect this.
    pub resized_pixels: u64,
    /// Whether the element's box moved on the page while no pixel changed, as when padding is replaced by margin.
    pub is_same_on_page: bool,
}

/// Returns the pixel counts and a diff image. The compared area is the current bounding box of the pair's elements.
pub fn compare_with_baseline(
    (baseline, baseline_image): (&Baseline, &Image),
    after: (&Snapshot, &Image),
    assertion: &Assertion,
    threshold: f64,
) -> (PixelDiff, Image) {
    let before = (&baseline.snapshot, baseline_image);
    match baseline.kind {
        BaselineKind::Measured => compare_snapshots(before, after, assertion, threshold),
        BaselineKind::PixelOnly { .. } => compare_pixels_only(before, after, threshold),
    }
}

fn compare_snapshots(
    before: (&Snapshot, &Image),
    after: (&Snapshot, &Image),
    assertion: &Assertion,
    threshold: f64,
) -> (PixelDiff, Image) {
    let ((old_snapshot, old_image), (new_snapshot, image), device_pixel_ratio) =
        (before, after, after.0.device_pixel_ratio);
    // If the target element was removed, the first remaining element is the reference.
    let reference_node = new_snapshot.nodes.first().and_then(|node| old_snapshot.find_node(&node.selector));
    let (old_rect, new_rect) =
        (reference_node.map_or(old_snapshot.target_rect(), |node| node.rect), new_snapshot.target_rect());
    let shift_to_new_position = |rect: &Rect| rect.translate_by(new_rect.x - old_rect.x, new_rect.y - old_rect.y);
    let masks: Vec<Rect> =
        old_snapshot.masks.iter().map(shift_to_new_position).chain(new_snapshot.masks.iter().copied()).collect();
    let align_baseline = |from: Rect, to: Rect| {
        let (from, to) = (from.to_device_region(device_pixel_ratio), to.to_device_region(device_pixel_ratio));
        AlignedImages::new([old_image, image], (from.x - to.x, from.y - to.y), &masks, device_pixel_ratio)
    };
    let count_changes_in = |images: &AlignedImages, rect: Rect| {
        sum_changed_pixels(images.compare_region(rect.to_device_region(device_pixel_ratio), threshold))
    };

    let rect_pairs =
        new_snapshot.nodes.iter().filter_map(|node| Some((old_snapshot.find_node(&node.selector)?.rect, node.rect)));
    let (old_area, new_area) =
        rect_pairs.fold((old_rect, new_rect), |areas, rects| (areas.0.union(rects.0), areas.1.union(rects.1)));
    let (counts, mut diff_image) = align_baseline(old_area, new_area).create_diff_image(threshold);
    if sum_changed_pixels(counts) > 0 {
        let page_shift = (
            (new_snapshot.page_rect.x - new_rect.x) - (old_snapshot.page_rect.x - old_snapshot.target_rect().x),
            (new_snapshot.page_rect.y - new_rect.y) - (old_snapshot.page_rect.y - old_snapshot.target_rect().y),
        );
        let alignment = Alignment {
            areas: [old_area, new_area].map(|area| area.to_device_region(device_pixel_ratio)),
            page_shift: <[f64; 2]>::from(page_shift).map(|shift| (shift * device_pixel_ratio).round() as i32).into(),
        };
        pixels::mark_moved_content(&mut diff_image, [old_image, image], alignment, threshold);
    }

    let get_size_delta = |old_length: f64, new_length: f64| {
        (new_length - old_length).abs().floor() * device_pixel_ratio * device_pixel_ratio
    };
    let resized_pixels = (get_size_delta(old_area.w, new_area.w) * new_area.h
        + get_size_delta(old_area.h, new_area.h) * new_area.w) as u64;
    let pixel_diff = PixelDiff {
        changed_pixels: sum_changed_pixels(counts),
        total_pixels: counts.total,
        resized_pixels,
        ..PixelDiff::default()
    };
    // The remaining counts concern only the target element, so clauses that relate two elements do not need them.
    if new_snapshot.signature.contents.is_none()
        && assertion.0.iter().all(|clause| clause.get_selector_pair().is_some())
    {
        return (pixel_diff, diff_image);
    }

    let aligned_baseline = align_baseline(old_rect, new_rect);
    let contents = [old_snapshot, new_snapshot].map(|snapshot| snapshot.signature.contents.as_ref());
    let to_absolute = |rect: Rect| rect.translate_by(new_rect.x, new_rect.y);
    let paint_bounds = contents
        .iter()
        .flatten()
        .map(|contents| to_absolute(contents.paint_bounds))
        .fold(new_rect.union(shift_to_new_position(&old_rect)), Rect::union);
    let pixel_only_rects = contents[1].iter().flat_map(|contents| &contents.pixel_only_rects);
    let largest_fragment = contents[1]
        .and_then(|contents| contents.render_context)
        .map_or(new_rect, |render_context| to_absolute(render_context.core_rect));
    let core_region = largest_fragment
        .expand_by(-CORNER_INSET_RATIO * largest_fragment.w.min(largest_fragment.h))
        .to_device_region(device_pixel_ratio);
    // The element's previous page position, in the coordinates of the new image.
    let old_position = old_snapshot
        .page_rect
        .translate_by(new_rect.x - new_snapshot.page_rect.x, new_rect.y - new_snapshot.page_rect.y);
    let has_shifted = !old_position.is_near(new_rect, 0.5) && old_position.intersect(new_rect).area() > 0.0;
    let pixel_diff = PixelDiff {
        target_pixels: count_changes_in(&aligned_baseline, paint_bounds),
        core_change_ratio: compute_ratio(
            aligned_baseline.compare_region(core_region, threshold).changed,
            core_region.area(),
        ),
        pixel_only_changes: pixel_only_rects.map(|rect| count_changes_in(&aligned_baseline, to_absolute(*rect))).sum(),
        is_same_on_page: has_shifted
            && contents[1].is_some()
            && count_changes_in(&align_baseline(old_rect, old_position), paint_bounds.union(old_position)) == 0,
        ..pixel_diff
    };
    (pixel_diff, diff_image)
}

/// Like `compare_snapshots`, but excludes anti-aliased pixels, because a pixel-only verdict requires no cause.
fn compare_pixels_only(
    (old_snapshot, old_image): (&Snapshot, &Image),
    (new_snapshot, image): (&Snapshot, &Image),
    threshold: f64,
) -> (PixelDiff, Image) {
    let device_pixel_ratio = new_snapshot.device_pixel_ratio;
    let (old_rect, new_rect) = (old_snapshot.target_rect(), new_snapshot.target_rect());
    let (from, to) = (old_rect.to_device_region(device_pixel_ratio), new_rect.to_device_region(device_pixel_ratio));
    let target_region =
        new_rect.union(Rect { x: new_rect.x, y: new_rect.y, ..old_rect }).to_device_region(device_pixel_ratio);
    // The Node.js tool did not record how it rounded its clip rectangle, so the best alignment within one pixel is
    // used.
    let offsets = [0, -1, 1].into_iter().flat_map(|dx| [0, -1, 1].map(|dy| (from.x - to.x + dx, from.y - to.y + dy)));
    let alignments =
        offsets.map(|offset| AlignedImages::new([old_image, image], offset, &new_snapshot.masks, device_pixel_ratio));
    let alignments = alignments
        .map(|aligned_baseline| (aligned_baseline.compare_region(target_region, threshold), aligned_baseline));
    let (target_counts, aligned_baseline) =
        alignments.min_by_key(|(target_counts, _)| sum_changed_pixels(*target_counts)).expect("there are nine offsets");
    let (counts, diff_image) = aligned_baseline.create_diff_image(threshold);
    let pixel_diff = PixelDiff {
        changed_pixels: counts.changed,
        total_pixels: counts.total,
        target_pixels: target_counts.changed,
        ..PixelDiff::default()
    };
    (pixel_diff, diff_image)
}

/// Returns `part / total`, or 0 if both are 0.
pub fn compute_ratio(part: u64, total: u64) -> f64 {
    part as f64 / total.max(1) as f64
}

/// Includes anti-aliased pixels, because thin text and rounded corners change few others. This is safe because a
/// verdict also requires a cause.
fn sum_changed_pixels(counts: PixelCounts) -> u64 {
    counts.changed + counts.antialiased
}

/// Returns the number of pixels outside `masks` that differ between two screenshots.
pub fn count_noise_pixels(
    first: &Image,
    second: &Image,
    masks: &[Rect],
    device_pixel_ratio: f64,
    threshold: f64,
) -> u64 {
    if first == second {
        return 0;
    }
    let images = AlignedImages::new([first, second], (0, 0), masks, device_pixel_ratio);
    sum_changed_pixels(images.compare_region(second.bounds(), threshold))
}

/// An earlier image, translated into the coordinates of a later one.
struct AlignedImages<'a> {
    before: &'a Image,
    after: &'a Image,
    /// Added to a point of `after`, gives the point of `before`.
    shift: (i32, i32),
    masks: Vec<Region>,
}

impl<'a> AlignedImages<'a> {
    fn new([before, after]: [&'a Image; 2], shift: (i32, i32), masks: &[Rect], device_pixel_ratio: f64) -> Self {
        let masks = masks.iter().map(|mask| mask.expand_by(1.0).to_device_region(device_pixel_ratio)).collect();
        AlignedImages { before, after, shift, masks }
    }

    /// Pixels that are masked, or unknown in either image, are copied from `after`.
    fn crop_images(&self, region: Region) -> [Image; 2] {
        let mut before = self.before.crop_region(region.translate_by(self.shift.0, self.shift.1));
        let after = self.after.crop_region(region);
        for mask in &self.masks {
            before.fill_region(mask.translate_by(-region.x, -region.y), UNKNOWN_PIXEL);
        }
        for (old_pixel, new_pixel) in before.pixels_mut().iter_mut().zip(after.pixels()) {
            if *old_pixel == UNKNOWN_PIXEL || *new_pixel == UNKNOWN_PIXEL {
                *old_pixel = *new_pixel;
            }
        }
        [before, after]
    }

    fn compare_region(&self, region: Region, threshold: f64) -> PixelCounts {
        pixels::compare_region(&|part| self.crop_images(part), region.intersect(self.after.bounds()), threshold)
    }

    fn create_diff_image(&self, threshold: f64) -> (PixelCounts, Image) {
        pixels::diff_region(&|part| self.crop_images(part), self.after.bounds(), threshold)
    }
}

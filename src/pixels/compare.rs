//! Counting and drawing the pixels in which two images differ.

use std::ops::{AddAssign, Range};

use super::antialias::is_antialiased;
use super::color::{Rgba, TRANSPARENT, Tolerance, compute_darkness};
use super::image::list_parts;
use super::{Image, Region};

/// The extra rows above and below the compared ones: anti-aliasing detection reads the neighbors of a pixel's neighbors.
pub(super) const OVERLAP_ROWS: usize = 2;

/// Counts the pixels that differ perceptually. `threshold` uses pixelmatch's scale: at 0 any visible change counts, and
/// at 1 none does.
///
/// A translucent pixel has changed if it would look different on any background.
pub fn compare_images(a: &Image, b: &Image, threshold: f64) -> ImageComparison {
    if a.bounds() != b.bounds() {
        return ImageComparison::SizeMismatch;
    }
    ImageComparison::Counted(compare_region(&|part| [a, b].map(|image| image.crop_region(part)), a.bounds(), threshold))
}

/// Returns the counts of [`compare_images`] and, if the sizes match, a diff image: `a` faded to pale gray, with changed
/// pixels in red and anti-aliased pixels in yellow.
pub fn diff_images(a: &Image, b: &Image, threshold: f64) -> (ImageComparison, Option<Image>) {
    if a.bounds() != b.bounds() {
        return (ImageComparison::SizeMismatch, None);
    }
    let (counts, diff_image) = diff_region(&|part| [a, b].map(|image| image.crop_region(part)), a.bounds(), threshold);
    (ImageComparison::Counted(counts), Some(diff_image))
}

/// Returns the pixels of two images in a region, so that neither has to be in memory as a whole.
pub type CropPair<'a> = &'a dyn Fn(Region) -> [Image; 2];

/// Like [`compare_images`] on the two images cropped to `region`.
pub fn compare_region(crop_pair: CropPair, region: Region, threshold: f64) -> PixelCounts {
    let mut counts = PixelCounts::default();
    list_parts(region).for_each(|part| counts += compare_part(crop_pair, (region, part), threshold, None));
    counts
}

/// Like [`diff_images`] on the two images cropped to `region`.
pub fn diff_region(crop_pair: CropPair, region: Region, threshold: f64) -> (PixelCounts, Image) {
    let mut counts = PixelCounts::default();
    let diff_image = Image::from_parts(region.w, region.h, |part| {
        let mut diff_part = Image::from_uncompressed_color(part.w, part.h, TRANSPARENT);
        let part = part.translate_by(region.x, region.y);
        counts += compare_part(crop_pair, (region, part), threshold, Some(diff_part.pixels_mut()));
        diff_part
    });
    (counts, diff_image)
}

/// Compares the rows `part` of `region`.
fn compare_part(
    crop_pair: CropPair,
    (region, part): (Region, Region),
    threshold: f64,
    diff_pixels: Option<&mut [Rgba]>,
) -> PixelCounts {
    let buffered =
        Region { y: part.y - OVERLAP_ROWS as i32, h: part.h + 2 * OVERLAP_ROWS as u32, ..part }.intersect(region);
    if buffered.area() == 0 {
        return PixelCounts::default();
    }
    let ([a, b], top) = (crop_pair(buffered), (part.y - buffered.y) as usize);
    ImageScan::new(&a, &b, threshold).compare_rows(top..top + part.h as usize, diff_pixels)
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ImageComparison {
    /// The pixels cannot be paired, so any count would be misleading.
    SizeMismatch,
    Counted(PixelCounts),
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct PixelCounts {
    /// Pixels that exceed the threshold, excluding anti-aliased pixels.
    pub changed: u64,
    /// Pixels that exceed the threshold but are only anti-aliasing.
    pub antialiased: u64,
    /// The pixel count of one image.
    pub total: u64,
}

impl AddAssign for PixelCounts {
    fn add_assign(&mut self, other: PixelCounts) {
        self.changed += other.changed;
        self.antialiased += other.antialiased;
        self.total += other.total;
    }
}

/// A pixel of a diff image.
pub(super) trait DiffPixel: Copy {
    const CHANGED: Self;
    const ANTIALIASED: Self;

    /// Returns white darkened by `darkness`, which is less than 32.
    fn from_darkness(darkness: u8) -> Self;
}

impl DiffPixel for Rgba {
    const CHANGED: Rgba = [255, 0, 0, 255];
    const ANTIALIASED: Rgba = [255, 255, 0, 255];

    fn from_darkness(darkness: u8) -> Rgba {
        (!(u32::from(darkness) * 0x01_01_01)).to_le_bytes()
    }
}

/// A differing row is still mostly equal, so it is compared in chunks of this many pixels.
const CHUNK_PIXELS: usize = 32;

/// One pass over two images of the same size.
pub(super) struct ImageScan<'a> {
    a: &'a Image,
    b: &'a Image,
    tolerance: Tolerance,
}

impl<'a> ImageScan<'a> {
    pub fn new(a: &'a Image, b: &'a Image, threshold: f64) -> ImageScan<'a> {
        ImageScan { a, b, tolerance: Tolerance::new(threshold) }
    }

    /// Compares `rows`, and draws them into `diff_image`, which covers only those rows.
    pub fn compare_rows<S: DiffPixel>(&self, rows: Range<usize>, diff_image: Option<&mut [S]>) -> PixelCounts {
        let width = self.a.width() as usize;
        let mut counts = PixelCounts { total: (rows.len() * width) as u64, ..PixelCounts::default() };
        let mut output_rows = diff_image.map(|diff_image| diff_image.chunks_exact_mut(width.max(1)));
        for y in rows {
            let mut output_row = output_rows.as_mut().and_then(Iterator::next);
            if let Some(output_row) = &mut output_row {
                fade_row(self.a.row(y), output_row);
            }
            self.for_each_difference(y, |x| {
                let (count, marker) = if is_antialiased(self.a, self.b, (x, y)) {
                    (&mut counts.antialiased, S::ANTIALIASED)
                } else {
                    (&mut counts.changed, S::CHANGED)
                };
                *count += 1;
                if let Some(output_row) = &mut output_row {
                    output_row[x] = marker;
                }
            });
        }
        counts
    }

    /// Calls `on_difference` with each column of row `y` that exceeds the threshold. The cheapest tests run first: byte
    /// equality of the row, the chunk and the pixel, and only then the color distance.
    fn for_each_difference(&self, y: usize, mut on_difference: impl FnMut(usize)) {
        let (a, b) = (self.a.row(y), self.b.row(y));
        if a == b {
            return;
        }
        for (chunk_index, (a, b)) in
            a.chunks(CHUNK_PIXELS).zip(b.chunks(CHUNK_PIXELS)).enumerate().filter(|(_, (a, b))| a != b)
        {
            for (offset, (&a, &b)) in a.iter().zip(b).enumerate() {
                if a != b && self.tolerance.is_exceeded(a, b) {
                    on_difference(chunk_index * CHUNK_PIXELS + offset);
                }
            }
        }
    }
}

/// Most chunks of a screenshot have a uniform color, which is converted only once.
fn fade_row<S: DiffPixel>(row: &[Rgba], output_row: &mut [S]) {
    let ((chunks, rest), (output, output_rest)) =
        (row.as_chunks::<CHUNK_PIXELS>(), output_row.as_chunks_mut::<CHUNK_PIXELS>());
    let fade_pixels = |pixels: &[Rgba], output: &mut [S]| {
        output.iter_mut().zip(pixels).for_each(|(output, pixel)| *output = S::from_darkness(compute_darkness(*pixel)))
    };
    for (chunk, output) in chunks.iter().zip(output) {
        if chunk[1..] == chunk[..CHUNK_PIXELS - 1] {
            *output = [S::from_darkness(compute_darkness(chunk[0])); CHUNK_PIXELS]
        } else {
            fade_pixels(chunk, output)
        }
    }
    fade_pixels(rest, output_rest);
}

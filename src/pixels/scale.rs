//! Resizing.

use super::color::{Rgba, TRANSPARENT};
use super::{Image, Region};

/// The approximate number of source pixels that are uncompressed at a time.
const BATCH_PIXELS: f64 = 1e6;

impl Image {
    /// Returns the image scaled by `factor`, with its size rounded and at least 1×1. A non-finite `factor` is treated
    /// as 1.
    ///
    /// Downscaling averages areas, so thin lines fade instead of vanishing. Upscaling uses the nearest neighbor, so
    /// individual pixels stay distinct.
    pub fn scale_by(&self, factor: f64) -> Image {
        let factor = if factor.is_finite() { factor } else { 1.0 };
        let [width, height] =
            [self.width(), self.height()].map(|dimension| (f64::from(dimension) * factor).round().max(1.0) as u32);
        if self.bounds().area() == 0 {
            return Image::from_color(width, height, TRANSPARENT);
        }
        let (columns, all_rows) =
            (compute_sample_weights(self.width(), width), compute_sample_weights(self.height(), height));
        let rows_per_batch = (BATCH_PIXELS / f64::from(self.width()) * factor).max(1.0) as usize;
        Image::from_parts(width, height, |part| {
            let mut scaled = Image::from_uncompressed_color(part.w, part.h, TRANSPARENT);
            let mut output_rows = scaled.pixels_mut().chunks_exact_mut(width as usize);
            for batch in all_rows[part.y as usize..][..part.h as usize].chunks(rows_per_batch) {
                let (top, bottom) = (batch[0][0].index, batch.iter().flatten().last().map_or(0, |row| row.index + 1));
                let source =
                    self.crop_uncompressed(Region { y: top as i32, h: (bottom - top) as u32, ..self.bounds() });
                for (rows, output_row) in batch.iter().zip(&mut output_rows) {
                    for (pixel, columns) in output_row.iter_mut().zip(&columns) {
                        *pixel = source.average_pixels(columns, rows, top);
                    }
                }
            }
            scaled
        })
    }

    /// Weights colors by alpha; otherwise the invisible color of transparent pixels would bleed into edges. `top`
    /// is the index in `rows` of this image's first row.
    fn average_pixels(&self, columns: &[SampleWeight], rows: &[SampleWeight], top: usize) -> Rgba {
        let (mut color, mut alpha, mut area) = ([0; 3], 0, 0);
        for row in rows {
            let pixels = self.row(row.index - top);
            for column in columns {
                let (pixel, weight) = (pixels[column.index].map(u64::from), row.weight * column.weight);
                area += weight;
                alpha += weight * pixel[3];
                for (sum, channel) in color.iter_mut().zip(pixel) {
                    *sum += weight * pixel[3] * channel;
                }
            }
        }
        let compute_mean = |sum: u64, count: u64| (sum + count / 2).checked_div(count).unwrap_or(0) as u8;
        [
            compute_mean(color[0], alpha),
            compute_mean(color[1], alpha),
            compute_mean(color[2], alpha),
            compute_mean(alpha, area),
        ]
    }
}

/// The contribution of one source row or column to a target row or column.
struct SampleWeight {
    index: usize,
    weight: u64,
}

/// Returns the contributing source positions for each of the `target_length` positions along one axis.
fn compute_sample_weights(source_length: u32, target_length: u32) -> Vec<Vec<SampleWeight>> {
    // On an axis of `source_length * target_length` units, a source pixel is `target_length` units long and a target
    // pixel `source_length`, so overlaps are exact.
    let (source_length, target_length) = (u64::from(source_length), u64::from(target_length));
    let find_sources = |position: u64| {
        let (start, end) = (position * source_length, (position + 1) * source_length);
        if target_length >= source_length {
            return vec![SampleWeight { index: (start.midpoint(end) / target_length) as usize, weight: 1 }];
        }
        (start / target_length..end.div_ceil(target_length))
            .map(|index| SampleWeight {
                index: index as usize,
                weight: end.min((index + 1) * target_length) - start.max(index * target_length),
            })
            .collect()
    };
    (0..target_length).map(find_sources).collect()
}

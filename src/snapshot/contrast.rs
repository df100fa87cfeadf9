//! The WCAG 2 contrast ratio between two colors, and between two screenshots of a line of text.

use crate::pixels::Image;

pub type Rgb = [u8; 3];

/// The ratio of a line's pixels that may have less contrast than the reported value. This allows for edges in the
/// background.
const OUTLIER_RATIO: f64 = 0.05;

/// Returns the contrast ratio of `a` and `b`, from 1 to 21.
pub fn compute_contrast_ratio(a: Rgb, b: Rgb) -> f64 {
    let (a, b) = (compute_luminance(a) + 0.05, compute_luminance(b) + 0.05);
    a.max(b) / a.min(b)
}

/// Returns whether any pixel of `bar` equals the same pixel of `background`.
pub fn has_gaps(bar: &Image, background: &Image) -> bool {
    bar.pixels().iter().zip(background.pixels()).any(|(bar, background)| bar == background)
}

/// Returns the contrast ratio of a line of text. `bar` is the line painted as a solid bar in the text color, and
/// `background` is the same area without text. `marker` is the bar in a marker color, which identifies the pixels that
/// reach the screen. If it is `None`, all of them do.
pub fn measure_line_contrast(bar: &Image, background: &Image, marker: Option<&Image>) -> Option<f64> {
    let (bar_pixels, background_pixels, width) = (bar.pixels(), background.pixels(), bar.width() as usize);
    let is_covered_by_bar = |index: usize| {
        index >= bar_pixels.len()
            || bar_pixels[index] != background_pixels[index]
            || marker.is_none_or(|marker| marker.pixels()[index] != background_pixels[index])
    };
    // A pixel on the edge of a bar is blended with the background.
    let is_inner = |index: &usize| {
        [*index, index + 1, index.wrapping_sub(1), index + width, index.wrapping_sub(width)]
            .into_iter()
            .all(is_covered_by_bar)
    };
    let to_rgb = |[r, g, b, _]: [u8; 4]| [r, g, b];
    let mut ratios: Vec<f64> = (0..bar_pixels.len())
        .filter(is_inner)
        .map(|index| compute_contrast_ratio(to_rgb(bar_pixels[index]), to_rgb(background_pixels[index])))
        .collect();
    let rank = (ratios.len() as f64 * OUTLIER_RATIO) as usize;
    (!ratios.is_empty()).then(|| *ratios.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// Returns the contrast ratio of text that cannot be painted as a bar. The last of `layers` is the text color. The
/// background is the other layers composited over the median pixel of `area`.
pub fn measure_layered_contrast(layers: &[String], area: &Image) -> Option<f64> {
    let mut pixels = area.pixels().to_vec();
    pixels.sort_unstable();
    let ([r, g, b, _], (text_color, background_layers)) = (*pixels.get(pixels.len() / 2)?, layers.split_last()?);
    let background =
        background_layers.iter().try_fold([r, g, b], |background, layer| composite_over(layer, background))?;
    Some(compute_contrast_ratio(composite_over(text_color, background)?, background))
}

/// Composites `color`, as serialized by the browser, over the opaque `background`.
pub fn composite_over(color: &str, background: Rgb) -> Option<Rgb> {
    let arguments = color.strip_prefix("rgb")?.trim_start_matches(['a', '(']).strip_suffix(')')?;
    let parts: Vec<f64> = arguments.split(',').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
    let (channels, alpha) = (parts.get(..3)?, parts.get(3).copied().unwrap_or(1.0));
    Some([0, 1, 2].map(|i| (channels[i] * alpha + f64::from(background[i]) * (1.0 - alpha)).round() as u8))
}

pub fn compute_luminance(color: Rgb) -> f64 {
    let linearize = |channel: u8| match f64::from(channel) / 255.0 {
        dark if dark <= 0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    };
    let [r, g, b] = color.map(linearize);
    0.2126 * r + 0.7152 * g + 0.0722 * b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn computes_known_contrast_ratios() {
        assert!((compute_contrast_ratio([0; 3], [255; 3]) - 21.0).abs() < 1e-9);
        assert!(compute_contrast_ratio([0x76; 3], [255; 3]) > 4.5 && compute_contrast_ratio([0x77; 3], [255; 3]) < 4.5);
        assert_eq!(composite_over("rgba(0, 0, 0, 0.5)", [255; 3]), Some([128; 3]));
    }
}

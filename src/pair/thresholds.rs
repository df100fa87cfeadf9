//! The numeric settings of a verdict.

/// The values under `oracle` in `nodepact.yaml`.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Thresholds {
    /// The minimum ratio of the compared area that must differ from the baseline.
    pub epsilon: f64,
    /// The maximum ratio of the compared area that may differ between two consecutive screenshots.
    pub stability_floor: f64,
    pub capture_scale: f64,
    /// The margin around the elements that is included in the compared area, in CSS pixels.
    pub capture_margin: f64,
    /// The color distance above which two pixels differ.
    pub pixel_threshold: f64,
}

//! The perceptual difference between two colors.
//!
//! The measure comes from Kotsarenko and Ramos, "Measuring perceived color difference using YIQ NTSC transmission
//! color space in mobile applications" (2010): a weighted sum of the squared differences in Y, I and Q.

pub type Rgba = [u8; 4];

pub const TRANSPARENT: Rgba = [0; 4];

/// The red, green and blue coefficients of each YIQ axis.
const Y: [f64; 3] = [0.29889531, 0.58662247, 0.11448223];
const I: [f64; 3] = [0.59597799, -0.27417610, -0.32180189];
const Q: [f64; 3] = [0.21147017, -0.52261711, 0.31114694];

/// The weights of the squared Y, I and Q differences in the distance.
const AXIS_WEIGHTS: [f64; 3] = [0.5053, 0.299, 0.1957];

/// The squared distance from red to cyan, rounded up, which is the maximum for any two colors.
const MAX_SQUARED_DISTANCE: f64 = 35215.0;

/// The largest squared distance at which two colors are considered equal. Channels are premultiplied by alpha, so they
/// range up to 255 × 255.
#[derive(Clone, Copy)]
pub struct Tolerance(f64);

impl Tolerance {
    /// `threshold` is a fraction of the greatest distance. Negative values and NaN give the strictest tolerance,
    /// so a bad setting cannot hide a change.
    pub fn new(threshold: f64) -> Tolerance {
        Tolerance(MAX_SQUARED_DISTANCE * (255.0 * threshold.max(0.0)).powi(2))
    }

    /// Whether the distance between `a` and `b` exceeds the tolerance on any background.
    #[inline(always)]
    pub fn is_exceeded(self, a: Rgba, b: Rgba) -> bool {
        let premultiply = |pixel: Rgba, channel: usize| i32::from(pixel[channel]) * i32::from(pixel[3]);
        let on_black = [
            premultiply(a, 0) - premultiply(b, 0),
            premultiply(a, 1) - premultiply(b, 1),
            premultiply(a, 2) - premultiply(b, 2),
        ];
        // With equal alphas, the background contributes equally to both pixels and cancels out.
        if a[3] == b[3] {
            return compute_squared_distance(on_black) > self.0;
        }
        // The distance is convex in the background, so it peaks at a corner of the RGB cube.
        let background_delta = 255 * (i32::from(b[3]) - i32::from(a[3]));
        let get_difference_on_corner =
            |corner: i32| [0, 1, 2].map(|channel| on_black[channel] + (corner >> channel & 1) * background_delta);
        (0..8).any(|corner| compute_squared_distance(get_difference_on_corner(corner)) > self.0)
    }
}

/// Whether two pixels look the same on every background. The color of a fully transparent pixel is ignored.
#[inline(always)]
pub fn is_identical(a: Rgba, b: Rgba) -> bool {
    let (a, b) = (u32::from_le_bytes(a), u32::from_le_bytes(b));
    (a == b) | ((a | b) >> 24 == 0)
}

/// Returns the brightness of `pixel` on a mid-gray background, relative to that gray, on which both dark and light
/// translucent edges keep their slope. The unit is arbitrary, and small enough to preserve every digit of the weights.
#[inline(always)]
pub fn compute_brightness(pixel: Rgba) -> i64 {
    let weight_channel = |channel: usize| (Y[channel] * 1e8 + 0.5) as i64 * (i64::from(pixel[channel]) - 128);
    (weight_channel(0) + weight_channel(1) + weight_channel(2)) * i64::from(pixel[3])
}

/// Returns one eighth of the contrast of `pixel` against white.
///
/// This runs for every pixel of a display-only image, so it uses integer arithmetic: Y in 256ths.
#[inline(always)]
pub fn compute_darkness(pixel: Rgba) -> u8 {
    let [r, g, b] = [(Y[0] * 256.0) as u32, (Y[1] * 256.0) as u32, (Y[2] * 256.0) as u32];
    let word = u32::from_le_bytes(pixel);
    let invert_channel = |shift: u32| (!word >> shift) & 0xff;
    let darkness = (r * invert_channel(0) + g * invert_channel(8) + b * invert_channel(16)) >> 8;
    ((darkness * (word >> 24)) >> 11) as u8
}

#[inline(always)]
fn compute_squared_distance(difference: [i32; 3]) -> f64 {
    let rgb = [f64::from(difference[0]), f64::from(difference[1]), f64::from(difference[2])];
    dot_product(AXIS_WEIGHTS, [dot_product(Y, rgb).powi(2), dot_product(I, rgb).powi(2), dot_product(Q, rgb).powi(2)])
}

#[inline(always)]
fn dot_product(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

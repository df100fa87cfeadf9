//! Distinguishes anti-aliased edges from real changes.
//!
//! The method comes from Vyšniauskas, "Anti-aliased Pixel and Intensity Slope Detector" (2009): an anti-aliased pixel
//! is on a slope between a darker and a brighter neighbor, and that slope ends in an area of uniform color.

use super::Image;
use super::color::{Rgba, compute_brightness, is_identical};

/// A pixel with this many identical neighbors belongs to a uniform area, not to a slope.
const MIN_IDENTICAL_NEIGHBORS: usize = 3;

/// Offsets into a 3×3 block, in column-major order. Ties in brightness select the first neighbor, so the counts match
/// pixelmatch's only in this order.
const NEIGHBOR_OFFSETS: [(usize, usize); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)];

type Point = (usize, usize);

/// Whether the pixel at `point` is anti-aliased in either of two images of the same size.
pub fn is_antialiased(a: &Image, b: &Image, point: Point) -> bool {
    is_on_edge_slope(a, b, point) || is_on_edge_slope(b, a, point)
}

/// The uniform area at the end of the slope must also exist in `other`; otherwise the edge itself has changed.
fn is_on_edge_slope(image: &Image, other: &Image, point: Point) -> bool {
    let is_shared_area = |end| {
        Neighborhood::from_point(image, end).is_uniform_area() && Neighborhood::from_point(other, end).is_uniform_area()
    };
    Neighborhood::from_point(image, point).find_slope_ends().is_some_and(|ends| ends.into_iter().any(is_shared_area))
}

/// A pixel and its neighbors.
///
/// Comparisons with neighbors are unpredictable branches on rendered text, so the methods avoid branching on colors.
struct Neighborhood {
    point: Point,
    center: Rgba,
    /// In the order of `NEIGHBOR_OFFSETS`. A neighbor outside the image is a copy of `center`, which is never the end
    /// of a slope.
    neighbors: [Rgba; 8],
    outside_count: usize,
}

impl Neighborhood {
    #[inline(always)]
    fn from_point(image: &Image, point: Point) -> Neighborhood {
        let (width, height, pixels) = (image.width() as usize, image.height() as usize, image.pixels());
        let center = pixels[point.1 * width + point.0];
        if point.0.wrapping_sub(1) < width.saturating_sub(2) && point.1.wrapping_sub(1) < height.saturating_sub(2) {
            let corner = (point.1 - 1) * width + point.0 - 1;
            let (above, middle, below) =
                (&pixels[corner..][..3], &pixels[corner + width..][..3], &pixels[corner + 2 * width..][..3]);
            let neighbors = [above[0], middle[0], below[0], above[1], below[1], above[2], middle[2], below[2]];
            return Neighborhood { point, center, neighbors, outside_count: 0 };
        }
        let mut neighborhood = Neighborhood { point, center, neighbors: [center; 8], outside_count: 0 };
        for (neighbor, offset) in neighborhood.neighbors.iter_mut().zip(NEIGHBOR_OFFSETS) {
            match offset_point(point, offset) {
                (x, y) if x < width && y < height => *neighbor = pixels[y * width + x],
                _ => neighborhood.outside_count += 1,
            }
        }
        neighborhood
    }

    /// The image border counts as one identical neighbor, to compensate for the neighbors that are outside the image.
    #[inline(always)]
    fn is_uniform_area(&self) -> bool {
        let count_identical = |index: usize| usize::from(is_identical(self.neighbors[index], self.center));
        let identical_count = count_identical(0)
            + count_identical(1)
            + count_identical(2)
            + count_identical(3)
            + count_identical(4)
            + count_identical(5)
            + count_identical(6)
            + count_identical(7);
        identical_count - self.outside_count.saturating_sub(1) >= MIN_IDENTICAL_NEIGHBORS
    }

    /// Returns the darkest and brightest neighbors, if the center's brightness is strictly between theirs and it is not
    /// in a uniform area.
    #[inline(always)]
    fn find_slope_ends(&self) -> Option<[Point; 2]> {
        if self.is_uniform_area() {
            return None;
        }
        // The neighbor's index is packed into the low three bits, so one `min` finds the steepest slope and its first
        // index.
        let (center_brightness, mut steepest_descent, mut steepest_ascent) = (compute_brightness(self.center), 0, 0);
        for (index, &neighbor) in (0..).zip(&self.neighbors) {
            let delta = compute_brightness(neighbor) - center_brightness;
            steepest_descent = steepest_descent.min(delta << 3 | index);
            steepest_ascent = steepest_ascent.min(-delta << 3 | index);
        }
        let get_endpoint = |steepest: i64| offset_point(self.point, NEIGHBOR_OFFSETS[(steepest & 7) as usize]);
        (steepest_descent < 0 && steepest_ascent < 0)
            .then(|| [get_endpoint(steepest_descent), get_endpoint(steepest_ascent)])
    }
}

/// A negative coordinate wraps to a very large one, so one comparison detects both borders.
fn offset_point((x, y): Point, (column, row): (usize, usize)) -> Point {
    ((x + column).wrapping_sub(1), (y + row).wrapping_sub(1))
}

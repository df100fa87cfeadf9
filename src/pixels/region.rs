//! Rectangles of pixels.

/// A rectangle in device pixels. It may extend outside an image, as an element may extend outside the viewport.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Region {
    pub x: i32,
    pub y: i32,
    pub w: u32,
    pub h: u32,
}

impl Region {
    /// The number of pixels covered.
    pub fn area(self) -> u64 {
        u64::from(self.w) * u64::from(self.h)
    }

    /// Returns the intersection, or the empty default region if the two do not overlap.
    pub fn intersect(self, other: Region) -> Region {
        match (
            intersect_spans((self.x, self.w), (other.x, other.w)),
            intersect_spans((self.y, self.h), (other.y, other.h)),
        ) {
            (Some((x, w)), Some((y, h))) => Region { x, y, w, h },
            _ => Region::default(),
        }
    }

    /// Translates the region by `dx` and `dy`. The origin saturates at the `i32` limits, so a distant element never
    /// wraps into view.
    pub fn translate_by(self, dx: i32, dy: i32) -> Region {
        Region { x: self.x.saturating_add(dx), y: self.y.saturating_add(dy), ..self }
    }
}

/// Returns the intersection of two spans, each a start and a length.
fn intersect_spans(a: (i32, u32), b: (i32, u32)) -> Option<(i32, u32)> {
    let start = a.0.max(b.0);
    let get_remaining_length = |(span_start, length): (i32, u32)| length.saturating_sub(start.abs_diff(span_start));
    let length = get_remaining_length(a).min(get_remaining_length(b));
    (length > 0).then_some((start, length))
}

//! Boxes in CSS pixels, and the distance between two of them.

use crate::json::impl_json;
use crate::pixels::Region;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

impl_json! {
    Rect { "x": x, "y": y, "w": w, "h": h }
}

/// Layout is exact to 1/64 px. This tolerance covers the error in a sum of a few such lengths.
pub const TOLERANCE: f64 = 0.05;

impl Rect {
    pub fn right(self) -> f64 {
        self.x + self.w
    }

    pub fn bottom(self) -> f64 {
        self.y + self.h
    }

    pub fn area(self) -> f64 {
        self.w * self.h
    }

    pub fn translate_by(self, dx: f64, dy: f64) -> Rect {
        Rect { x: self.x + dx, y: self.y + dy, ..self }
    }

    pub fn scale_by(self, factor: f64) -> Rect {
        Rect { x: self.x * factor, y: self.y * factor, w: self.w * factor, h: self.h * factor }
    }

    pub fn expand_by(self, margin: f64) -> Rect {
        Rect { x: self.x - margin, y: self.y - margin, w: self.w + 2.0 * margin, h: self.h + 2.0 * margin }
    }

    pub fn union(self, other: Rect) -> Rect {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Rect { x, y, w: self.right().max(other.right()) - x, h: self.bottom().max(other.bottom()) - y }
    }

    pub fn intersect(self, other: Rect) -> Rect {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (w, h) = (self.right().min(other.right()) - x, self.bottom().min(other.bottom()) - y);
        Rect { x, y, w: w.max(0.0), h: h.max(0.0) }
    }

    /// Returns the smallest distance from this box to an edge of `outer`. It is negative if this box extends outside
    /// `outer`.
    pub fn compute_min_inset(self, outer: Rect) -> f64 {
        (self.x - outer.x).min(self.y - outer.y).min(outer.right() - self.right()).min(outer.bottom() - self.bottom())
    }

    pub fn is_near(self, other: Rect, tolerance: f64) -> bool {
        [self.x - other.x, self.y - other.y, self.w - other.w, self.h - other.h]
            .iter()
            .all(|delta| delta.abs() <= tolerance)
    }

    /// Returns the device pixels on which the browser paints this box. Each edge is rounded to the nearest pixel.
    pub fn to_device_region(self, device_pixel_ratio: f64) -> Region {
        let snap_to_pixel = |edge: f64| (edge * device_pixel_ratio + 0.5).floor() as i32;
        let (x, y) = (snap_to_pixel(self.x), snap_to_pixel(self.y));
        Region { x, y, w: snap_to_pixel(self.right()).abs_diff(x), h: snap_to_pixel(self.bottom()).abs_diff(y) }
    }
}

/// The position of one box relative to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Below,
    Above,
    Right,
    Left,
}

impl Side {
    /// Returns the side of `a` on which `b` is farthest away, or `None` if the boxes overlap.
    pub fn from_rects(a: Rect, b: Rect) -> Option<Side> {
        Some(Side::find_widest(a, b)).filter(|widest| widest.measure_distance(a, b) > -TOLERANCE)
    }

    /// Like `from_rects`, but for overlapping boxes returns the side with the least overlap.
    pub fn find_widest(a: Rect, b: Rect) -> Side {
        let choose_wider = |side: Side, other: Side| {
            if side.measure_distance(a, b) > other.measure_distance(a, b) { side } else { other }
        };
        [Side::Right, Side::Above, Side::Below].into_iter().fold(Side::Left, choose_wider)
    }

    /// Returns the distance from this edge of `a` to the facing edge of `b`. It is negative if `b` is not entirely on
    /// this side.
    pub fn measure_distance(self, a: Rect, b: Rect) -> f64 {
        match self {
            Side::Below => b.y - a.bottom(),
            Side::Above => a.y - b.bottom(),
            Side::Right => b.x - a.right(),
            Side::Left => a.x - b.right(),
        }
    }
}

/// Rounds a length to two decimals for display.
pub fn round_for_display(px: f64) -> f64 {
    (px * 100.0).round() / 100.0 + 0.0
}

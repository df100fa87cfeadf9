//! Redraws the parts of a diff image whose content has only moved, such as the text below a heading that grew.
//!
//! Each image is divided into shapes, which are connected groups of edge pixels: a word, an icon or a border. A shape
//! has moved if the other image has the same pixels at another height.

use super::color::{Rgba, TRANSPARENT, Tolerance, compute_darkness};
use super::compare::DiffPixel;
use super::image::MAX_UNCOMPRESSED_PIXELS;
use super::{Image, Region};

const MOVED_COLOR: [u8; 3] = [37, 99, 235];
/// Edge pixels belong to one shape if their square cells, of this many pixels per side, touch.
const CELL_SIZE: usize = 2;
/// A straight edge of this many pixels is a line, and not part of a letter.
const MIN_LINE_LENGTH: usize = 48;
/// Larger images keep their marks, which bounds the memory of the shapes.
const MAX_PIXEL_COUNT: u64 = MAX_UNCOMPRESSED_PIXELS;
/// The maximum number of pixel comparisons in the search for the shapes of one image.
const MAX_COMPARISON_COUNT: usize = 20_000_000;

type Point = (i32, i32);

/// How the earlier and the later image relate.
#[derive(Debug, Clone, Copy)]
pub struct Alignment {
    /// The compared elements in each image. The diff image aligns the top left corners of the two.
    pub areas: [Region; 2],
    /// Added to a point of the later image, gives the point of the earlier image at the same position on the page.
    pub page_shift: Point,
}

/// One of the two images, as seen from the diff image.
struct Side<'a> {
    image: &'a Image,
    other_image: &'a Image,
    area: Region,
    /// How much taller the area is in `other_image`.
    height_change: i32,
    /// Added to a point of `image`, gives the point of the diff image.
    diff_shift: Point,
    /// The shifts into `other_image` of content that stayed in place: relative to the area, and on the page.
    area_shift: Point,
    page_shift: Point,
}

/// In `diff_image`, removes the marks that moved content caused, and draws that content in blue at its new position.
pub fn mark_moved_content(diff_image: &mut Image, [before, after]: [&Image; 2], alignment: Alignment, threshold: f64) {
    if before.bounds().area().max(after.bounds().area()) > MAX_PIXEL_COUNT || diff_image.bounds() != after.bounds() {
        return;
    }
    let Alignment { areas: [old_area, new_area], page_shift } = alignment;
    let area_shift = (old_area.x - new_area.x, old_area.y - new_area.y);
    let height_change = new_area.h as i32 - old_area.h as i32;
    let negate = |(x, y): Point| (-x, -y);
    let old_side = Side {
        image: before,
        other_image: after,
        area: old_area,
        height_change,
        diff_shift: negate(area_shift),
        area_shift: negate(area_shift),
        page_shift: negate(page_shift),
    };
    let new_side = Side {
        image: after,
        other_image: before,
        area: new_area,
        height_change: -height_change,
        diff_shift: (0, 0),
        area_shift,
        page_shift,
    };
    let (tolerance, marks) = (Tolerance::new(threshold), diff_image.clone());
    let mut changed_points = Vec::new();
    for (side, is_new) in [(old_side, false), (new_side, true)] {
        let mut remaining_comparisons = MAX_COMPARISON_COUNT;
        let is_marked =
            |point: &Point| get_pixel(&marks, translate_point(*point, side.diff_shift)).is_some_and(is_mark);
        for shape in find_shapes(side.image, tolerance).into_iter().filter(|shape| shape.iter().any(is_marked)) {
            match side.find_shift(&shape, tolerance, &mut remaining_comparisons) {
                // The marks belong to a shape of the other image.
                Some(shift) if shift == side.area_shift => {}
                Some(shift) => side.redraw_shape(diff_image, after, &shape, shift, is_new, tolerance),
                None => {
                    // Half of an edge is background, which moved content may have covered.
                    let background = get_background(side.image, get_bounds(&shape));
                    let is_changed = |point: &Point| is_marked(point) && get_pixel(side.image, *point) != background;
                    changed_points.extend(
                        shape.into_iter().filter(is_changed).map(|point| translate_point(point, side.diff_shift)),
                    );
                }
            }
        }
    }
    for (x, y) in changed_points {
        let index = y as usize * marks.width() as usize + x as usize;
        diff_image.pixels_mut()[index] = marks.pixels()[index];
    }
}

impl Side<'_> {
    /// Returns the smallest shift that maps `shape` onto equal pixels of the other image.
    fn find_shift(&self, shape: &[Point], tolerance: Tolerance, remaining_comparisons: &mut usize) -> Option<Point> {
        // Returns how many pixels of the shape are inside the other image, if all of those are equal.
        let mut count_equal_pixels = |shift: Point| {
            let mut count = 0;
            for &point in shape {
                *remaining_comparisons = remaining_comparisons.checked_sub(1)?;
                match self.compare_pixel(point, shift, tolerance) {
                    Some(true) => count += 1,
                    Some(false) => return None,
                    None => {}
                }
            }
            Some(count)
        };
        let max_distance = self.image.height().max(self.other_image.height()) as i32;
        let vertical_shifts =
            (1..max_distance).flat_map(|dy| [dy, -dy]).map(|dy| translate_point(self.area_shift, (0, dy)));
        // A shift that moves the shape out of the other image would compare all of its pixels with nothing.
        let bounds = get_bounds(shape);
        let is_inside =
            |(dx, dy): &Point| bounds.translate_by(*dx, *dy).intersect(self.other_image.bounds()).area() > 0;
        let mut shifts = [self.area_shift, self.page_shift].into_iter().chain(vertical_shifts).filter(is_inside);
        let is_visible = |count: usize| count * 2 > shape.len();
        shifts.find(|shift| count_equal_pixels(*shift).is_some_and(is_visible)).or_else(|| {
            // A neighbor that stayed in place on the page, or below the area, can be outside the other image.
            let is_neighbor = bounds.intersect(self.area).area() == 0;
            let mut shifts = [self.page_shift, translate_point(self.area_shift, (0, self.height_change))].into_iter();
            shifts.find(|shift| is_neighbor && count_equal_pixels(*shift).is_some())
        })
    }

    /// Whether the pixel at `point` equals the other image's after `shift`. `None` if either is unknown.
    #[inline(always)]
    fn compare_pixel(&self, point: Point, shift: Point, tolerance: Tolerance) -> Option<bool> {
        let (pixel, other_pixel) =
            (get_pixel(self.image, point)?, get_pixel(self.other_image, translate_point(point, shift))?);
        Some(pixel == other_pixel || !tolerance.is_exceeded(pixel, other_pixel))
    }

    /// Draws `after` over the pixels that moved with `shape`: faded, or if `is_new`, in blue.
    fn redraw_shape(
        &self,
        diff_image: &mut Image,
        after: &Image,
        shape: &[Point],
        shift: Point,
        is_new: bool,
        tolerance: Tolerance,
    ) {
        let bounds = get_bounds(shape);
        let background = get_background(self.image, bounds).map_or(0, compute_darkness);
        let Region { x, y, w, h } = bounds.translate_by(self.diff_shift.0, self.diff_shift.1).intersect(after.bounds());
        for (x, y) in (y..y + h as i32).flat_map(|y| (x..x + w as i32).map(move |x| (x, y))) {
            if self.compare_pixel((x - self.diff_shift.0, y - self.diff_shift.1), shift, tolerance) == Some(false) {
                continue;
            }
            let index = y as usize * after.width() as usize + x as usize;
            let darkness = compute_darkness(after.pixels()[index]);
            // `darkness` is less than 32.
            let opacity = if is_new { u32::from(darkness.abs_diff(background)) } else { 0 };
            let mut pixel = Rgba::from_darkness(darkness);
            for (channel, moved) in pixel.iter_mut().zip(MOVED_COLOR) {
                *channel = ((u32::from(*channel) * (32 - opacity) + u32::from(moved) * opacity) / 32) as u8;
            }
            diff_image.pixels_mut()[index] = pixel;
        }
    }
}

#[inline(always)]
fn translate_point(a: Point, b: Point) -> Point {
    (a.0.saturating_add(b.0), a.1.saturating_add(b.1))
}

fn is_mark(pixel: Rgba) -> bool {
    pixel == Rgba::CHANGED || pixel == Rgba::ANTIALIASED
}

/// Returns `None` outside `image`, and for a transparent pixel, which a screenshot has outside the page.
#[inline(always)]
fn get_pixel(image: &Image, (x, y): Point) -> Option<Rgba> {
    let is_inside = (x as u32) < image.width() && (y as u32) < image.height();
    let pixel = if is_inside { image.pixels()[y as usize * image.width() as usize + x as usize] } else { TRANSPARENT };
    (pixel[3] > 0).then_some(pixel)
}

/// Returns the color around the shape with these `bounds`.
fn get_background(image: &Image, bounds: Region) -> Option<Rgba> {
    get_pixel(image, (bounds.x, bounds.y))
}

fn get_bounds(shape: &[Point]) -> Region {
    let (min, max) = shape
        .iter()
        .fold((shape[0], shape[0]), |(min, max), &(x, y)| ((min.0.min(x), min.1.min(y)), (max.0.max(x), max.1.max(y))));
    Region { x: min.0, y: min.1, w: (max.0 - min.0 + 1) as u32, h: (max.1 - min.1 + 1) as u32 }
}

/// Returns the edge pixels of each shape. An edge includes the pixels on both of its sides.
fn find_shapes(image: &Image, tolerance: Tolerance) -> Vec<Vec<Point>> {
    let (width, height, pixels) = (image.width() as usize, image.height() as usize, image.pixels());
    let column_count = width.div_ceil(CELL_SIZE) + 2;
    // Lines have their own grid, so that text does not form one shape with a border beside it.
    let mut grids = [(); 2].map(|()| vec![0u8; column_count * (height.div_ceil(CELL_SIZE) + 2)]);
    for (dx, dy) in [(1, 0), (0, 1)].into_iter().filter(|_| width > 0) {
        let (step, line_step) = (dy * width + dx, dx * width + dy);
        // For each column, or for the current row, whether the last edge in it is part of a line.
        let mut line_flags = vec![false; width];
        for y in 0..height.saturating_sub(dy) {
            let row_start = y * width;
            let (row, neighbors) = (&pixels[row_start..][..width], &pixels[row_start + step..][..width - dx]);
            if row[..width - dx] == *neighbors {
                continue;
            }
            for x in 0..width - dx {
                let (a, b, index) = (row[x], neighbors[x], row_start + x);
                if a == b || a[3] == 0 || b[3] == 0 || !tolerance.is_exceeded(a, b) {
                    continue;
                }
                let is_same_edge = |other: usize| pixels.get(other) == Some(&a) && pixels.get(other + step) == Some(&b);
                let is_line = &mut line_flags[x * dx];
                if !index.checked_sub(line_step).is_some_and(is_same_edge) {
                    *is_line = (1..MIN_LINE_LENGTH).all(|distance| is_same_edge(index + distance * line_step));
                }
                for (x, y) in [(x, y), (x + dx, y + dy)] {
                    let cell = (y / CELL_SIZE + 1) * column_count + x / CELL_SIZE + 1;
                    grids[usize::from(*is_line)][cell] |= 1 << (y % CELL_SIZE * CELL_SIZE + x % CELL_SIZE);
                }
            }
        }
    }
    grids.into_iter().flat_map(|cells| group_cells(cells, column_count)).collect()
}

/// Returns the pixels of each group of touching cells. A cell has a bit for each of its pixels. The grid has an empty
/// border, so every occupied cell has eight neighbors.
fn group_cells(mut cells: Vec<u8>, column_count: usize) -> Vec<Vec<Point>> {
    let (mut shapes, mut pending_cells) = (Vec::new(), Vec::new());
    for start in 0..cells.len() {
        if cells[start] == 0 {
            continue;
        }
        let mut shape = Vec::new();
        pending_cells.push((start, std::mem::take(&mut cells[start])));
        while let Some((cell, bits)) = pending_cells.pop() {
            let (left, top) = ((cell % column_count - 1) * CELL_SIZE, (cell / column_count - 1) * CELL_SIZE);
            let set_bits = (0..CELL_SIZE * CELL_SIZE).filter(|bit| bits >> bit & 1 == 1);
            shape.extend(set_bits.map(|bit| ((left + bit % CELL_SIZE) as i32, (top + bit / CELL_SIZE) as i32)));
            for center in [cell - column_count, cell, cell + column_count] {
                for neighbor in [center - 1, center, center + 1] {
                    if cells[neighbor] != 0 {
                        pending_cells.push((neighbor, std::mem::take(&mut cells[neighbor])));
                    }
                }
            }
        }
        shapes.push(shape);
    }
    shapes
}

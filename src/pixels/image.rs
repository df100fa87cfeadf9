//! An in-memory image, with cropping, pasting and filling.
//!
//! A large image is held as compressed bands of rows. Code that may get one reads it through [`Image::list_parts`] and
//! [`Image::crop_region`], so that only a part is uncompressed at a time.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::Region;
use super::color::{Rgba, TRANSPARENT};

/// An image with more pixels is compressed. The window of a laptop has fewer.
pub(super) const MAX_UNCOMPRESSED_PIXELS: u64 = 6_000_000;
/// The approximate pixel count of a band.
const BAND_PIXELS: u32 = 64 << 10;
/// The number of bands in a part. An operation that reads beyond a part decodes two more.
const BANDS_PER_PART: u32 = 16;

/// RGBA pixels with eight bits per channel, not premultiplied. The width or height may be zero.
#[derive(Clone, Default)]
pub struct Image {
    width: u32,
    height: u32,
    /// For a compressed image, this is set only by a call to `pixels`.
    pixels: OnceLock<Vec<Rgba>>,
    /// One PNG for each band, or none if the image is not compressed.
    bands: Vec<Arc<[u8]>>,
}

impl Image {
    /// Creates an image filled with `rgba`.
    pub fn from_color(width: u32, height: u32, rgba: [u8; 4]) -> Image {
        Image::from_parts(width, height, |part| Image::from_uncompressed_color(part.w, part.h, rgba))
    }

    pub(super) fn from_uncompressed_color(width: u32, height: u32, rgba: Rgba) -> Image {
        Image { width, height, pixels: vec![rgba; width as usize * height as usize].into(), bands: Vec::new() }
    }

    /// Creates an image from the result of `build_part` for each of its parts, which it calls from the top down.
    pub fn from_parts(width: u32, height: u32, mut build_part: impl FnMut(Region) -> Image) -> Image {
        fn build_image(mut image: Image, build_part: &mut dyn FnMut(Region) -> Image) -> Image {
            if !is_large(image.bounds()) {
                return build_part(image.bounds());
            }
            for part in list_parts(image.bounds()) {
                let pixels = build_part(part);
                let bands = split_rows(pixels.bounds(), get_band_height(image.width));
                image.bands.extend(bands.map(|band| Arc::from(pixels.crop_uncompressed(band).encode_png())));
            }
            image
        }
        build_image(Image { width, height, ..Image::default() }, &mut build_part)
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// The whole image, as a region at the origin.
    pub fn bounds(&self) -> Region {
        Region { x: 0, y: 0, w: self.width, h: self.height }
    }

    /// Returns full-width regions that cover the image from the top down. There is one unless the image is large.
    pub fn list_parts(&self) -> impl Iterator<Item = Region> + use<> {
        list_parts(self.bounds())
    }

    /// Every pixel, row by row from the top. For a large image, this takes all the memory that compression saves.
    #[inline]
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.pixels.get_or_init(|| self.bands.iter().flat_map(|band| decode_band(band).pixels().to_vec()).collect())
    }

    /// Like `pixels`.
    pub fn pixels_mut(&mut self) -> &mut [Rgba] {
        self.pixels();
        self.bands.clear();
        self.pixels.get_mut().expect("`pixels` has set the value")
    }

    /// Returns a copy of `region`, transparent where it is outside the image. The result always has the size of
    /// `region`, so that two crops of an element stay comparable when the viewport clips one of them.
    pub fn crop_region(&self, region: Region) -> Image {
        if region == self.bounds() {
            return self.clone();
        }
        Image::from_parts(region.w, region.h, |part| self.crop_uncompressed(part.translate_by(region.x, region.y)))
    }

    pub(super) fn crop_uncompressed(&self, region: Region) -> Image {
        let mut cropped = Image::from_uncompressed_color(region.w, region.h, TRANSPARENT);
        let (x, y) = (region.x.saturating_neg(), region.y.saturating_neg());
        if self.bands.is_empty() {
            cropped.paste_image(self, x, y);
            return cropped;
        }
        for (index, top) in self.list_bands(region) {
            cropped.paste_image(&decode_band(&self.bands[index]), x, y.saturating_add(top));
        }
        cropped
    }

    /// Copies `other` with its top left corner at `x`, `y`. Pixels are replaced, not blended, and those outside the
    /// image are dropped.
    pub fn paste_image(&mut self, other: &Image, x: i32, y: i32) {
        for part in other.list_parts() {
            let cropped = (!other.bands.is_empty()).then(|| other.crop_uncompressed(part));
            let (source, source_top) = cropped.as_ref().map_or((other, 0), |cropped| (cropped, part.y));
            self.update_region(part.translate_by(x, y), &mut |target, region, top| {
                let source_region = region.translate_by(x.saturating_neg(), top - y - source_top);
                let (target_ranges, target_pixels) = (target.iter_row_ranges(region), target.pixels_mut());
                for (target_range, source_range) in target_ranges.zip(source.iter_row_ranges(source_region)) {
                    target_pixels[target_range].copy_from_slice(&source.pixels()[source_range]);
                }
            });
        }
    }

    /// Fills the part of `region` that is inside the image with `rgba`.
    pub fn fill_region(&mut self, region: Region, rgba: [u8; 4]) {
        self.update_region(region, &mut |target, region, _| {
            target.iter_row_ranges(region).for_each(|range| target.pixels_mut()[range].fill(rgba))
        });
    }

    /// Calls `update` with each uncompressed image that has pixels of `region`, those pixels, and the image's top row.
    fn update_region(&mut self, region: Region, update: &mut dyn FnMut(&mut Image, Region, i32)) {
        let region = region.intersect(self.bounds());
        if self.bands.is_empty() {
            return if region.area() > 0 {
                update(self, region, 0)
            };
        }
        self.pixels.take();
        for (index, top) in self.list_bands(region) {
            let mut band = decode_band(&self.bands[index]);
            let band_region = region.translate_by(0, -top).intersect(band.bounds());
            update(&mut band, band_region, top);
            self.bands[index] = band.encode_png().into();
        }
    }

    /// Yields the index and the top row of each band that has pixels of `region`.
    fn list_bands(&self, region: Region) -> impl Iterator<Item = (usize, i32)> + use<> {
        let (Region { y, h, .. }, band_height) = (region.intersect(self.bounds()), get_band_height(self.width));
        (y as u32 / band_height..(y as u32 + h).div_ceil(band_height))
            .map(move |index| (index as usize, (index * band_height) as i32))
    }

    /// Reuses the allocation where possible. The pixel values are unspecified afterwards.
    pub(super) fn resize_buffer(&mut self, width: u32, height: u32) {
        let (mut pixels, area) = (self.pixels.take().unwrap_or_default(), width as usize * height as usize);
        // Allocating zeroed memory is much faster than clearing it.
        if area > pixels.len() {
            pixels = vec![TRANSPARENT; area]
        } else {
            pixels.truncate(area)
        }
        *self = Image { width, height, pixels: pixels.into(), bands: Vec::new() };
    }

    pub(super) fn row(&self, y: usize) -> &[Rgba] {
        let width = self.width as usize;
        &self.pixels()[y * width..][..width]
    }

    /// Yields the index range in `pixels` of each row of `region`, clipped to the image.
    fn iter_row_ranges(&self, region: Region) -> impl Iterator<Item = Range<usize>> + use<> {
        let Region { x, y, w, h } = region.intersect(self.bounds());
        let stride = self.width as usize;
        (0..h as usize).map(move |row| {
            let start = (y as usize + row) * stride + x as usize;
            start..start + w as usize
        })
    }

    /// Calls `read` with `region` of this image. That is not copied if it is the whole of an uncompressed image.
    pub fn read_region<T>(&self, region: Region, read: impl FnOnce(&Image) -> T) -> T {
        let is_whole = region == self.bounds() && self.bands.is_empty();
        read((!is_whole).then(|| self.crop_uncompressed(region)).as_ref().unwrap_or(self))
    }
}

/// An image that is wider than a band is not compressed, since one part would be most of it.
fn is_large(region: Region) -> bool {
    region.area() > MAX_UNCOMPRESSED_PIXELS && region.w <= BAND_PIXELS
}

fn get_band_height(width: u32) -> u32 {
    (BAND_PIXELS / width.max(1)).max(1)
}

pub(super) fn list_parts(region: Region) -> impl Iterator<Item = Region> {
    split_rows(region, if is_large(region) { get_band_height(region.w) * BANDS_PER_PART } else { region.h.max(1) })
}

fn split_rows(region: Region, row_count: u32) -> impl Iterator<Item = Region> {
    let get_part = move |top: u32| Region { y: region.y + top as i32, h: row_count.min(region.h - top), ..region };
    (0..region.h).step_by(row_count as usize).map(get_part)
}

fn decode_band(png: &[u8]) -> Image {
    Image::decode_png(png, u64::MAX).expect("`encode_png` wrote the band")
}

impl PartialEq for Image {
    fn eq(&self, other: &Image) -> bool {
        let is_part_equal = |part| self.read_region(part, |a| other.read_region(part, |b| a.pixels() == b.pixels()));
        self.bounds() == other.bounds() && self.list_parts().all(is_part_equal)
    }
}

/// Prints only the size, so that a failed assertion does not print a million pixels.
impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.width, self.height)
    }
}

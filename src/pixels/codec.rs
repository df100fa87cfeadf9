//! PNG decoding and encoding.

use std::collections::VecDeque;
use std::fmt;
use std::io::{Cursor, Write};

use png::{ColorType, Compression, Decoder, DecodingError, Encoder, EncodingError, Transformations};

use super::Image;
use super::color::{Rgba, TRANSPARENT};

/// Deflate needs at least two bits for a 258-byte match, so no stream expands by more than this factor.
const MAX_INFLATION: u64 = 1032;

type PngReader<'a> = png::Reader<Cursor<&'a [u8]>>;

impl Image {
    /// Decodes a PNG of any color type, depth and interlacing. Gamma and color profiles are ignored.
    ///
    /// An image with more than `max_pixels` pixels is rejected from its header, before any memory is allocated for it.
    pub fn decode_png(png: &[u8], max_pixels: u64) -> Result<Image, DecodeError> {
        Image::decode_top_rows(png, max_pixels, u32::MAX)
    }

    /// Decodes at most the first `row_count` rows: a screenshot is often needed only down to one element.
    ///
    /// `max_pixels` still applies to the entire image. Decoding stops early, so corruption may go undetected.
    pub fn decode_top_rows(png: &[u8], max_pixels: u64, row_count: u32) -> Result<Image, DecodeError> {
        let mut source = RowDecoder::from_png(png, max_pixels)?;
        let (width, height) = source.size();
        let mut result = Ok(());
        let image = Image::from_parts(width, height.min(row_count), |part| {
            let mut rows = Image::from_uncompressed_color(part.w, part.h, TRANSPARENT);
            result = result.clone().and_then(|()| source.read_rows(rows.pixels_mut()));
            rows
        });
        result?;
        if row_count >= height {
            source.finish_decoding()?;
        }
        Ok(image)
    }

    /// Encodes the image as a PNG, optimized for speed. PNG cannot represent an empty image, so that becomes one
    /// transparent pixel.
    pub fn encode_png(&self) -> Vec<u8> {
        if self.bounds().area() == 0 {
            return Image::from_color(1, 1, TRANSPARENT).encode_png();
        }
        let mut png = Vec::new();
        write_png(self, &mut png).expect("the pixels match the header, and a Vec accepts every write");
        png
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum DecodeError {
    /// Not a PNG, or a corrupt or incomplete one, with the reason.
    Corrupt(String),
    /// The header states more pixels than the caller allows.
    TooLarge { width: u32, height: u32 },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DecodeError::Corrupt(reason) => write!(f, "not a valid PNG: {reason}"),
            DecodeError::TooLarge { width, height } => write!(f, "a {width}x{height} image exceeds the pixel limit"),
        }
    }
}

impl std::error::Error for DecodeError {}

fn make_corrupt_error(error: DecodingError) -> DecodeError {
    DecodeError::Corrupt(error.to_string())
}

/// Validates the header, and returns a reader that yields eight bits per channel.
fn open_png_reader(png: &[u8], max_pixels: u64) -> Result<PngReader<'_>, DecodeError> {
    let mut decoder = Decoder::new(Cursor::new(png));
    decoder.set_transformations(Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(make_corrupt_error)?;
    let (width, height) = header.size();
    let pixels = u64::from(width) * u64::from(height);
    if pixels > max_pixels {
        return Err(DecodeError::TooLarge { width, height });
    }
    // A failed allocation aborts the process, so an implausible header is rejected even if `max_pixels` allows it.
    if pixels.saturating_mul(header.bits_per_pixel() as u64) / 8 / MAX_INFLATION > png.len() as u64 {
        return Err(DecodeError::Corrupt(format!("{} bytes cannot hold {width}x{height} pixels", png.len())));
    }
    let reader = decoder.read_info().map_err(make_corrupt_error)?;
    // The png crate accepts such a palette, then panics when it looks up the first row.
    if reader.info().palette.as_ref().is_some_and(|palette| palette.len() % 3 != 0) {
        return Err(DecodeError::Corrupt("the palette ends in the middle of a color".into()));
    }
    Ok(reader)
}

/// Decodes a PNG incrementally, from the top row down.
pub(super) struct RowDecoder<'a> {
    reader: PngReader<'a>,
    /// The unread samples of an interlaced PNG, which is decoded all at once because each row is spread across the
    /// file.
    samples: Option<VecDeque<u8>>,
}

impl<'a> RowDecoder<'a> {
    pub fn from_png(png: &'a [u8], max_pixels: u64) -> Result<RowDecoder<'a>, DecodeError> {
        Ok(RowDecoder { reader: open_png_reader(png, max_pixels)?, samples: None })
    }

    pub fn size(&self) -> (u32, u32) {
        self.reader.info().size()
    }

    /// Decodes the next rows into `pixels`, whose length must be a multiple of the width.
    pub fn read_rows(&mut self, pixels: &mut [Rgba]) -> Result<(), DecodeError> {
        let (width, reader) = (self.size().0 as usize, &mut self.reader);
        let color_type = reader.output_color_type().0;
        if reader.info().interlaced && self.samples.is_none() {
            let mut samples =
                vec![0; reader.output_buffer_size().ok_or_else(|| make_corrupt_error(DecodingError::LimitsExceeded))?];
            reader.next_frame(&mut samples).map_err(make_corrupt_error)?;
            self.samples = Some(samples.into());
        }
        if let Some(samples) = &mut self.samples {
            convert_to_rgba(color_type, samples.make_contiguous(), pixels);
            samples.drain(..(pixels.len() * color_type.samples()).min(samples.len()));
            return Ok(());
        }
        for row in pixels.chunks_exact_mut(width) {
            let read_result = match color_type {
                // Already RGBA, so decode directly into `row`.
                ColorType::Rgba => reader.read_row(row.as_flattened_mut()).map(|line| line.map(drop)),
                _ => reader.next_row().map(|line| line.map(|line| convert_to_rgba(color_type, line.data(), row))),
            };
            read_result.map_err(make_corrupt_error)?.ok_or_else(|| DecodeError::Corrupt("rows are missing".into()))?;
        }
        Ok(())
    }

    /// Verifies the final checksum, which follows the last row.
    pub fn finish_decoding(&mut self) -> Result<(), DecodeError> {
        self.reader.finish().map_err(make_corrupt_error)
    }
}

/// Fills `pixels` from the start of `samples`. The reader has already expanded palette indexes.
fn convert_to_rgba(color_type: ColorType, samples: &[u8], pixels: &mut [Rgba]) {
    fn convert_samples<const N: usize>(samples: &[u8], pixels: &mut [Rgba], convert: impl Fn([u8; N]) -> Rgba) {
        pixels.iter_mut().zip(samples.as_chunks().0).for_each(|(pixel, &sample)| *pixel = convert(sample));
    }
    match color_type.samples() {
        1 => convert_samples(samples, pixels, |[gray]| [gray, gray, gray, 255]),
        2 => convert_samples(samples, pixels, |[gray, alpha]| [gray, gray, gray, alpha]),
        3 => convert_samples(samples, pixels, |[r, g, b]| [r, g, b, 255]),
        _ => convert_samples(samples, pixels, |rgba| rgba),
    }
}

fn write_png(image: &Image, png: &mut Vec<u8>) -> Result<(), EncodingError> {
    let mut encoder = Encoder::new(png, image.width(), image.height());
    encoder.set_color(ColorType::Rgba);
    encoder.set_compression(Compression::Fastest);
    let mut writer = encoder.write_header()?;
    if image.list_parts().count() == 1 {
        writer.write_image_data(image.pixels().as_flattened())?;
    } else {
        let mut stream = writer.stream_writer_with_size(64 << 10)?;
        for part in image.list_parts() {
            image.read_region(part, |rows| stream.write_all(rows.pixels().as_flattened()))?;
        }
        stream.finish()?;
    }
    writer.finish()
}

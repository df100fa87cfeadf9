//! Compares two PNG files band by band while decoding them. Neither image is ever fully in memory, because the page
//! faults would cost more than all other work.

use std::io::Write;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use png::{ColorType, Compression, Encoder, Filter};

use super::codec::RowDecoder;
use super::color::Rgba;
use super::compare::{DiffPixel, ImageScan, OVERLAP_ROWS};
use super::{DecodeError, Image, ImageComparison, PixelCounts};

/// Chosen so that one band of each image fits in the processor cache.
const BAND_PIXELS: usize = 16 << 10;
const MIN_BAND_ROWS: usize = 16;
/// The maximum number of decoded bands whose buffers have not been returned to the decoder.
const MAX_BANDS_IN_FLIGHT: usize = 3;
/// Below this pixel count, decoding an image is faster than starting a thread.
const MIN_PIXELS_FOR_THREAD: u64 = 100_000;
const INFALLIBLE_WRITE_MESSAGE: &str = "the rows match the header, and a Vec accepts every write";

pub struct FileComparison {
    pub comparison: ImageComparison,
    pub sizes: [(u32, u32); 2],
    /// The diff image of [`diff_images`](super::diff_images) as a PNG, if it was requested and the sizes match.
    pub diff_png: Option<Vec<u8>>,
}

/// Equivalent to [`diff_images`](super::diff_images) on the decoded images. An error includes the index of its file in
/// `pngs`.
pub fn compare_files(
    pngs: [&[u8]; 2],
    threshold: f64,
    max_pixels: u64,
    should_draw_diff: bool,
) -> Result<FileComparison, (usize, DecodeError)> {
    let open_decoder = |index: usize| RowDecoder::from_png(pngs[index], max_pixels).map_err(|error| (index, error));
    let (a, b) = (open_decoder(0)?, open_decoder(1)?);
    let sizes @ [(width, height), _] = [a.size(), b.size()];
    if sizes[0] != sizes[1] {
        return Ok(FileComparison { comparison: ImageComparison::SizeMismatch, sizes, diff_png: None });
    }
    let (mut counts, mut png) = (PixelCounts::default(), Vec::new());
    thread::scope(|scope| {
        let (mut a, mut b) = (
            BandDecoder::start_decoding(scope, a),
            (pngs[0] != pngs[1]).then(|| BandDecoder::start_decoding(scope, b)),
        );
        let mut file = should_draw_diff
            .then(|| create_diff_encoder(&mut png, width, height).write_header().expect(INFALLIBLE_WRITE_MESSAGE));
        let mut output =
            file.as_mut().map(|file| file.stream_writer_with_size(64 << 10).expect(INFALLIBLE_WRITE_MESSAGE));
        let (mut band_a, mut band_b, mut diff_pixels, mut top) = (Image::default(), Image::default(), Vec::new(), 0);
        while top < height as usize {
            let (rows, buffered_rows) = get_band_rows(top, width, height);
            a.load_next_band(&mut band_a).map_err(|error| (0, error))?;
            b.iter_mut().try_for_each(|b| b.load_next_band(&mut band_b)).map_err(|error| (1, error))?;
            diff_pixels.resize(if should_draw_diff { rows.len() * width as usize } else { 0 }, 0u8);
            let scan = ImageScan::new(&band_a, if b.is_some() { &band_b } else { &band_a }, threshold);
            counts += scan.compare_rows(
                rows.start - buffered_rows.start..rows.end - buffered_rows.start,
                should_draw_diff.then_some(&mut diff_pixels[..]),
            );
            top = rows.end;
            output.iter_mut().for_each(|output| output.write_all(&diff_pixels).expect(INFALLIBLE_WRITE_MESSAGE));
        }
        output.into_iter().for_each(|output| output.finish().expect(INFALLIBLE_WRITE_MESSAGE));
        Ok(())
    })?;
    Ok(FileComparison {
        comparison: ImageComparison::Counted(counts),
        sizes,
        diff_png: should_draw_diff.then_some(png),
    })
}

/// Returns the rows of the band that starts at `top`, and the same range extended by the overlap.
fn get_band_rows(top: usize, width: u32, height: u32) -> (Range<usize>, Range<usize>) {
    let (bottom, height) = (top + (BAND_PIXELS / width as usize).max(MIN_BAND_ROWS), height as usize);
    (top..bottom.min(height), top.saturating_sub(OVERLAP_ROWS)..(bottom + OVERLAP_ROWS).min(height))
}

/// One file, decoded a band at a time.
struct BandReader<'a> {
    source: RowDecoder<'a>,
    /// The first row of the next band.
    top: usize,
    /// The rows that the next band shares with the previous one.
    overlap: Vec<Rgba>,
}

impl BandReader<'_> {
    /// Decodes the next band, reusing the allocation of `band`.
    fn read_band(&mut self, mut band: Image) -> Result<Image, DecodeError> {
        let (width, height) = self.source.size();
        let (rows, buffered_rows) = get_band_rows(self.top, width, height);
        band.resize_buffer(width, buffered_rows.len() as u32);
        let (overlap, new_rows) = band.pixels_mut().split_at_mut(self.overlap.len());
        overlap.copy_from_slice(&self.overlap);
        self.source.read_rows(new_rows)?;
        self.top = rows.end;
        self.overlap.clear();
        if rows.end == height as usize {
            self.source.finish_decoding()?;
        } else {
            self.overlap
                .extend_from_slice(&band.pixels()[(rows.end - OVERLAP_ROWS - buffered_rows.start) * width as usize..]);
        }
        Ok(band)
    }
}

enum BandDecoder<'a> {
    Inline(Box<BandReader<'a>>),
    /// Decodes on a thread, which exits when this value is dropped.
    Threaded {
        decoded_bands: Receiver<Result<Image, DecodeError>>,
        recycled_buffers: Sender<Image>,
    },
}

impl<'s> BandDecoder<'s> {
    fn start_decoding(scope: &'s Scope<'s, '_>, source: RowDecoder<'s>) -> BandDecoder<'s> {
        let ((width, height), mut bands) = (source.size(), BandReader { source, top: 0, overlap: Vec::new() });
        if u64::from(width) * u64::from(height) < MIN_PIXELS_FOR_THREAD {
            return BandDecoder::Inline(Box::new(bands));
        }
        let ((sender, decoded_bands), (recycled_buffers, buffers)) = (channel(), channel());
        (1..MAX_BANDS_IN_FLIGHT).for_each(|_| drop(recycled_buffers.send(Image::default())));
        scope.spawn(move || {
            for buffer in buffers {
                let band = bands.read_band(buffer);
                let is_last = band.is_err() || bands.top == height as usize;
                if sender.send(band).is_err() || is_last {
                    break;
                }
            }
        });
        BandDecoder::Threaded { decoded_bands, recycled_buffers }
    }

    /// Replaces `band` with the next band, and recycles its buffer.
    fn load_next_band(&mut self, band: &mut Image) -> Result<(), DecodeError> {
        *band = match self {
            BandDecoder::Inline(bands) => bands.read_band(std::mem::take(band))?,
            BandDecoder::Threaded { decoded_bands, recycled_buffers } => {
                let _ = recycled_buffers.send(std::mem::take(band));
                decoded_bands
                    .recv()
                    .unwrap_or_else(|_| Err(DecodeError::Corrupt("the decoder thread exited".into())))?
            }
        };
        Ok(())
    }
}

/// A palette index, which leaves a quarter as many bytes to compress as RGBA.
impl DiffPixel for u8 {
    const CHANGED: u8 = 32;
    const ANTIALIASED: u8 = 33;

    fn from_darkness(darkness: u8) -> u8 {
        darkness
    }
}

fn create_diff_encoder(png: &mut Vec<u8>, width: u32, height: u32) -> Encoder<'static, &mut Vec<u8>> {
    let colors = (0..u8::CHANGED).map(Rgba::from_darkness).chain([Rgba::CHANGED, Rgba::ANTIALIASED]);
    let mut encoder = Encoder::new(png, width, height);
    encoder.set_color(ColorType::Indexed);
    encoder.set_palette(colors.flat_map(|[r, g, b, _]| [r, g, b]).collect::<Vec<u8>>());
    encoder.set_compression(Compression::Fastest);
    encoder.set_filter(Filter::Up);
    encoder
}

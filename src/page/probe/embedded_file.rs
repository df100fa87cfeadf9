//! A text file that `build.rs` has compressed into the binary.

use std::io::Cursor;
use std::sync::OnceLock;

pub struct EmbeddedFile {
    /// Relative to `overlay/`.
    pub path: &'static str,
    /// A grayscale PNG whose only row is the text.
    pub compressed: &'static [u8],
    text: OnceLock<String>,
}

impl EmbeddedFile {
    pub const fn new(path: &'static str, compressed: &'static [u8]) -> EmbeddedFile {
        EmbeddedFile { path, compressed, text: OnceLock::new() }
    }

    /// Decompresses the file on the first call.
    pub fn get_text(&self) -> &str {
        self.text.get_or_init(|| decompress_text(self.compressed).expect("a unit test decompresses the same files"))
    }
}

fn decompress_text(compressed: &[u8]) -> Option<String> {
    let mut reader = png::Decoder::new(Cursor::new(compressed)).read_info().ok()?;
    let mut bytes = vec![0; reader.output_buffer_size()?];
    reader.next_frame(&mut bytes).ok()?;
    String::from_utf8(bytes).ok()
}

//! Line numbers of byte offsets.

/// The number of bytes between two checkpoints.
const STRIDE: usize = 4096;

/// A line ends with LF, CRLF or a lone CR.
pub struct LineIndex<'a> {
    bytes: &'a [u8],
    /// The line number at every `STRIDE`th byte.
    checkpoints: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    pub fn new(source: &'a str) -> LineIndex<'a> {
        let mut lines = LineIndex { bytes: source.as_bytes(), checkpoints: vec![1] };
        for stride in 0..source.len() / STRIDE {
            lines
                .checkpoints
                .push(lines.checkpoints[stride] + lines.count_line_endings(stride * STRIDE, (stride + 1) * STRIDE));
        }
        lines
    }

    /// Returns the 1-based line number at `offset`.
    pub fn get_line_number(&self, offset: usize) -> usize {
        self.checkpoints[offset / STRIDE] + self.count_line_endings(offset - offset % STRIDE, offset)
    }

    fn count_line_endings(&self, start: usize, end: usize) -> usize {
        let slice = &self.bytes[start..end];
        let is_lone_cr = |offset: &usize| self.bytes[*offset] == b'\r' && self.bytes.get(offset + 1) != Some(&b'\n');
        let lone_cr_count = if slice.contains(&b'\r') { (start..end).filter(is_lone_cr).count() } else { 0 };
        lone_cr_count + slice.iter().filter(|byte| **byte == b'\n').count()
    }
}

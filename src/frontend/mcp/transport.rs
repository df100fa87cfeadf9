//! Reads and writes newline-delimited messages on standard input and output.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

/// A line exceeded the size limit.
pub struct LineTooLong;

/// Reads one line, or returns `None` at end of input. A line longer than `max_bytes` is discarded without buffering the
/// rest.
pub fn read_line(input: &mut impl BufRead, max_bytes: u64) -> Option<Result<Vec<u8>, LineTooLong>> {
    let mut line = Vec::new();
    if input.take(max_bytes + 1).read_until(b'\n', &mut line).ok()? == 0 {
        return None;
    }
    if line.len() as u64 > max_bytes && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
        return Some(Err(LineTooLong));
    }
    Some(Ok(line))
}

/// Writes `message`, if any. Write errors are ignored: if the client has exited, the input closes next.
pub fn send_message(message: Option<Value>) {
    if let Some(message) = message {
        let mut output = io::stdout().lock();
        let _ = output.write_all(format!("{message}\n").as_bytes()).and_then(|()| output.flush());
    }
}

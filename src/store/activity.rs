//! `activity.jsonl`: an append-only log with a numbered line for every call and every verdict.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Take, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;

use super::events::{Event, LoggedEvent};
use super::format::log_line::{LogLine, PAIR_ID_KEY};
use super::{Store, files, timestamp};
use crate::error::Result;
use crate::url::redact::redact_json;

/// The number of bytes per read. The binary search for a line also stops at this range size.
const BLOCK_SIZE: u64 = 32 << 10;

/// Consecutive complete lines. Filters can skip most of a long log one block at a time.
pub struct LogBlock {
    text: String,
    after_seq: u64,
    /// The offset in the log after the last line.
    pub end_offset: u64,
}

impl LogBlock {
    pub fn iter_lines(&self) -> impl DoubleEndedIterator<Item = LogLine<'_>> {
        let lines = self.text.split_terminator('\n').filter_map(LogLine::from_text);
        lines.filter(|line| line.seq > self.after_seq)
    }

    pub fn contains_text(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Returns `false` only if no line is about a pair.
    pub fn may_contain_pair_event(&self) -> bool {
        self.contains_text(PAIR_ID_KEY)
    }
}

/// A reader's position in the log.
pub struct LogTail {
    store: Store,
    /// The sequence number of the last line consumed.
    pub seq: u64,
}

impl LogTail {
    /// Passes each line after `seq` to `handle_line`, until it returns `false`.
    pub fn read_new_lines(&mut self, mut handle_line: impl FnMut(LogLine) -> bool) -> Result<()> {
        let last_seq = self.store.read_last_seq()?;
        // A position past the end means that the log has been deleted since the last read.
        self.seq = if self.seq > last_seq { 0 } else { self.seq };
        let halves = (last_seq > self.seq).then(|| self.store.read_log_after(self.seq)).transpose()?;
        for block in halves.into_iter().flatten().flatten() {
            for line in block?.iter_lines() {
                if !handle_line(line) {
                    return Ok(());
                }
                self.seq = line.seq;
            }
        }
        Ok(())
    }
}

/// Iterates over the lines that start within a byte range of the log. An unterminated line is still being written and
/// is skipped.
pub struct LogBlocks {
    /// Ends where the log ended when it was opened.
    reader: Option<BufReader<Take<File>>>,
    offset: u64,
    remaining_bytes: u64,
    after_seq: u64,
    path: PathBuf,
}

impl Iterator for LogBlocks {
    type Item = Result<LogBlock>;

    fn next(&mut self) -> Option<Result<LogBlock>> {
        let (reader, mut bytes) =
            (self.reader.as_mut().filter(|_| self.remaining_bytes > 0)?, Vec::with_capacity(2 * BLOCK_SIZE as usize));
        // The last byte of the range is read together with the rest of its line.
        let read_result = reader
            .take(BLOCK_SIZE.min(self.remaining_bytes) - 1)
            .read_to_end(&mut bytes)
            .and_then(|_| reader.read_until(b'\n', &mut bytes));
        let complete_length = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        self.remaining_bytes = if read_result.is_ok() && complete_length > 0 && complete_length == bytes.len() {
            self.remaining_bytes.saturating_sub(complete_length as u64)
        } else {
            0
        };
        bytes.truncate(complete_length);
        self.offset += complete_length as u64;
        let text =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Some(
            read_result
                .map(|_| LogBlock { text, after_seq: self.after_seq, end_offset: self.offset })
                .map_err(|error| files::make_io_error("read", &self.path, &error)),
        )
    }
}

impl Store {
    /// Returns a reader positioned after `after_seq`, or at the end of the log if that is `None`.
    pub fn tail_log(&self, after_seq: Option<u64>) -> Result<LogTail> {
        Ok(LogTail { store: self.clone(), seq: after_seq.map_or_else(|| self.read_last_seq(), Ok)? })
    }

    /// Returns the last sequence number, or 0 if the log is empty.
    pub fn read_last_seq(&self) -> Result<u64> {
        let read_last = |mut file: File| file.metadata().and_then(|metadata| read_last_line(&mut file, metadata.len()));
        Ok(self.with_log_file(read_last)?.map_or(0, |(last_seq, _)| last_seq))
    }

    /// Returns the lines after `after_seq` as two halves that can be read in parallel. The first line is found by
    /// binary search, so a long log is not slower.
    pub fn read_log_after(&self, after_seq: u64) -> Result<[LogBlocks; 2]> {
        let find_start = |file: File| {
            let (mut reader, mut low, mut high) = (BufReader::new(&file), 0, file.metadata()?.len());
            while high - low > BLOCK_SIZE {
                let (middle, mut line) = (low.midpoint(high), Vec::new());
                let start = seek_next_line(&mut reader, middle)?;
                reader.read_until(b'\n', &mut line)?;
                match LogLine::from_text(&String::from_utf8_lossy(&line)) {
                    Some(line) if line.seq <= after_seq && start < high => low = start,
                    _ => high = middle,
                }
            }
            Ok(low)
        };
        self.split_log(self.with_log_file(find_start)?.unwrap_or_default(), after_seq)
    }

    /// Like `read_log_after`, for the lines from `offset`, which is the start of a line.
    pub fn read_log_from_offset(&self, offset: u64) -> Result<[LogBlocks; 2]> {
        self.split_log(offset, 0)
    }

    /// Returns `None` unless the log has all of `range`.
    pub(super) fn read_log_bytes(&self, range: Range<u64>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let read_range =
            |mut file: File| file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes));
        File::open(self.get_log_path()).and_then(read_range).ok().map(|()| bytes)
    }

    fn split_log(&self, start: u64, after_seq: u64) -> Result<[LogBlocks; 2]> {
        let find_offsets = |file: File| {
            let end = file.metadata()?.len().max(start);
            Ok((seek_next_line(&mut BufReader::new(&file), start.midpoint(end))?.min(end), end))
        };
        let (middle, length) = self.with_log_file(find_offsets)?.unwrap_or((start, start));
        let open_range = |Range { start: offset, end }: Range<u64>| -> Result<LogBlocks> {
            let reader = self.with_log_file(|mut file| {
                file.seek(SeekFrom::Start(offset)).map(|_| BufReader::with_capacity(512, file.take(length - offset)))
            })?;
            Ok(LogBlocks { reader, offset, remaining_bytes: end - offset, after_seq, path: self.get_log_path() })
        };
        Ok([open_range(start..middle)?, open_range(middle..length)?])
    }

    fn with_log_file<T>(&self, read: impl FnOnce(File) -> io::Result<T>) -> Result<Option<T>> {
        match File::open(self.get_log_path()).and_then(read) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read_result => {
                read_result.map(Some).map_err(|error| files::make_io_error("read", &self.get_log_path(), &error))
            }
        }
    }

    fn get_log_path(&self) -> PathBuf {
        self.directory.join("activity.jsonl")
    }

    /// Appends one line per event, starting with the `seq` and `at` keys.
    pub fn log_events(&self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        // Server threads block on this mutex instead of polling for the store lock.
        static APPEND_MUTEX: Mutex<()> = Mutex::new(());
        let _guard = APPEND_MUTEX.lock();
        let _lock = self.acquire_lock()?;
        let path = self.get_log_path();
        let events: Vec<Event> = events.into_iter().collect();
        let append_lines = || {
            let mut file = files::open_store_file(&path, OpenOptions::new().read(true).append(true))?;
            let length = file.metadata()?.len();
            let (last_seq, ends_with_newline) = read_last_line(&mut file, length)?;
            let mut lines = String::from(if ends_with_newline { "" } else { "\n" });
            let timestamp = timestamp::format_current_time();
            for (seq, event) in (last_seq + 1..).zip(events.iter().cloned()) {
                let line = redact_json(LoggedEvent { seq, timestamp: timestamp.clone(), event }.to_json());
                lines.push_str(&format!("{line}\n"));
            }
            file.write_all(lines.as_bytes()).inspect_err(|_| drop(files::truncate_file(&path, length)))
        };
        append_lines().map_err(|error| files::make_io_error("write", &path, &error))?;
        self.remove_pending_events(&events);
        Ok(())
    }
}

/// Seeks to the first line that starts after `offset`, and returns its offset.
fn seek_next_line(reader: &mut BufReader<&File>, offset: u64) -> io::Result<u64> {
    Ok(reader.seek(SeekFrom::Start(offset))? + reader.skip_until(b'\n')? as u64)
}

/// Returns the last line's sequence number and whether the file ends with a newline. Reads only the end of the file.
fn read_last_line(file: &mut File, length: u64) -> io::Result<(u64, bool)> {
    let mut tail_size = 4096;
    loop {
        let start = length.saturating_sub(tail_size);
        let mut tail = Vec::with_capacity(tail_size.min(length) as usize);
        file.seek(SeekFrom::Start(start))?;
        file.take(tail_size).read_to_end(&mut tail)?;
        let text = String::from_utf8_lossy(&tail);
        let last_line = text.lines().skip(usize::from(start > 0)).filter_map(LogLine::from_text).last();
        if last_line.is_some() || start == 0 {
            return Ok((last_line.map_or(0, |line| line.seq), tail.last().is_none_or(|byte| *byte == b'\n')));
        }
        tail_size *= 16;
    }
}

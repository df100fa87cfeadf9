//! Reads requests from a connection. Each part has a size limit and a timeout.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::head::{Framing, RequestHead, make_malformed_error};
use crate::error::{Code, Error, Result};

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_CHUNK_LINE_BYTES: u64 = 1 << 10;
/// How long a connection may be idle between two requests.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// The body is read on demand, so that rejecting a request is cheap.
pub struct Request<'a> {
    pub head: RequestHead,
    reader: &'a mut RequestReader,
    is_body_read: bool,
}

pub(super) struct RequestReader(BufReader<DeadlineStream>);

/// A stream with one deadline shared by all reads, so that a slow sender cannot extend it.
struct DeadlineStream {
    stream: Arc<TcpStream>,
    deadline: Instant,
}

impl Read for DeadlineStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let remaining = self.deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        self.stream.set_read_timeout(Some(remaining))?;
        (&*self.stream).read(buffer)
    }
}

impl RequestReader {
    pub fn new(stream: Arc<TcpStream>) -> RequestReader {
        RequestReader(BufReader::new(DeadlineStream { stream, deadline: Instant::now() }))
    }

    /// Returns `None` if the client has disconnected or sends no further request.
    pub fn read_request(&mut self) -> Option<Result<Request<'_>>> {
        self.start_timeout(IDLE_TIMEOUT).fill_buf().ok()?.first()?;
        Some(self.read_head().map(|head| Request {
            is_body_read: head.framing == Framing::Length(0),
            head,
            reader: self,
        }))
    }

    /// Discards unread input. Closing a socket with unread bytes resets it, and the client would not receive the error
    /// response.
    pub fn drain_input(&mut self) {
        let _ = io::copy(self.start_timeout(DRAIN_TIMEOUT), &mut io::sink());
    }

    fn read_head(&mut self) -> Result<RequestHead> {
        let (mut reader, mut bytes) = (self.start_timeout(HEAD_TIMEOUT).take(MAX_HEAD_BYTES), Vec::new());
        while !(bytes.ends_with(b"\n\r\n") || bytes.ends_with(b"\n\n")) {
            match reader.read_until(b'\n', &mut bytes).map_err(make_read_error)? {
                0 if reader.limit() == 0 => {
                    let message = format!("the request's headers are larger than {} KiB", MAX_HEAD_BYTES >> 10);
                    return Err(Error::new(Code::LimitExceeded, message, "Send fewer headers."));
                }
                0 => return Err(make_malformed_error("its headers are incomplete")),
                _ => {}
            }
        }
        RequestHead::from_bytes(&bytes)
    }

    fn start_timeout(&mut self, timeout: Duration) -> &mut BufReader<DeadlineStream> {
        self.0.get_mut().deadline = Instant::now() + timeout;
        &mut self.0
    }
}

impl Request<'_> {
    /// `max_bytes` is the `limits.request_mib` setting in bytes.
    pub fn read_body(&mut self, max_bytes: u64) -> Result<Vec<u8>> {
        let check_size = |length: u64| match length <= max_bytes {
            true => Ok(()),
            false => Err(Error::new(
                Code::LimitExceeded,
                format!("the request is larger than `limits.request_mib`, which is {max_bytes} bytes"),
                "Send a smaller request, or raise the limit in nodepact.yaml.",
            )),
        };
        if let Framing::Length(length) = self.head.framing {
            check_size(length)?;
        }
        if self.head.get_header("expect").is_some_and(|expectation| expectation.eq_ignore_ascii_case("100-continue")) {
            (&*self.stream()).write_all(b"HTTP/1.1 100 Continue\r\n\r\n").map_err(make_read_error)?;
        }
        let (reader, mut body) = (self.reader.start_timeout(BODY_TIMEOUT), Vec::new());
        match self.head.framing {
            Framing::Length(length) => read_body_bytes(reader, length, &mut body)?,
            Framing::Chunked => loop {
                let size = u64::from_str_radix(read_chunk_line(reader)?.split(';').next().unwrap_or_default(), 16);
                let size = size.map_err(|_| make_malformed_error("a chunk has no size"))?;
                check_size(size.saturating_add(body.len() as u64))?;
                read_body_bytes(reader, size, &mut body)?;
                // Consume the chunk terminator, or the trailers after the last chunk.
                while !read_chunk_line(reader)?.is_empty() {
                    if size > 0 {
                        return Err(make_malformed_error("a chunk is longer than its declared size"));
                    }
                }
                if size == 0 {
                    break;
                }
            },
        }
        self.is_body_read = true;
        Ok(body)
    }

    /// Returns a non-blocking function that reports, from any thread, whether the client has disconnected.
    pub fn create_disconnect_check(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let stream = Arc::downgrade(&self.stream());
        move || stream.upgrade().is_none_or(|stream| is_disconnected(&stream))
    }

    pub(super) fn can_reuse_connection(&self) -> bool {
        self.is_body_read && self.head.is_keep_alive
    }

    fn stream(&self) -> Arc<TcpStream> {
        Arc::clone(&self.reader.0.get_ref().stream)
    }
}

fn is_disconnected(stream: &TcpStream) -> bool {
    let peeked = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
    let _ = stream.set_nonblocking(false);
    peeked.map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |length| length == 0)
}

fn read_body_bytes(reader: &mut impl Read, length: u64, body: &mut Vec<u8>) -> Result<()> {
    let bytes_read = reader.take(length).read_to_end(body).map_err(make_read_error)?;
    if (bytes_read as u64) < length {
        Err(make_malformed_error("its body is shorter than its declared length"))
    } else {
        Ok(())
    }
}

fn read_chunk_line(reader: &mut impl BufRead) -> Result<String> {
    let mut line = String::new();
    reader.take(MAX_CHUNK_LINE_BYTES).read_line(&mut line).map_err(make_read_error)?;
    if line.ends_with('\n') {
        Ok(line.trim().to_owned())
    } else {
        Err(make_malformed_error("a chunk is not terminated"))
    }
}

fn make_read_error(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::TimedOut | ErrorKind::WouldBlock => make_malformed_error("it did not arrive in time"),
        _ => make_malformed_error(&error.to_string()),
    }
}

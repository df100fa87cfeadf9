//! Streams the activity log as server-sent events. Events are read from the file, so those of every process are
//! included and none are kept in memory.

use std::io::{self, BufWriter, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::error::{Code, Error, Result};
use crate::http::{Request, Response};
use crate::store::{LogLine, LogTail, Store};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Clients disconnect from a stream that is idle for too long.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(15);

/// Opens the event stream. Without `Last-Event-ID` or `after`, it starts at the end of the log.
pub fn open_stream(store: &Store, request: &Request) -> Result<Response> {
    let head = &request.head;
    let after = head
        .get_header("last-event-id")
        .filter(|id| !id.is_empty())
        .map(str::to_owned)
        .or_else(|| head.get_query_parameter("after"));
    let after = after.map(|after| after.parse()).transpose().map_err(|_| {
        Error::new(
            Code::Usage,
            "`Last-Event-ID` and `after` take a non-negative integer",
            "Pass the id of the last event received.",
        )
    })?;
    let (tail, is_disconnected) = (store.tail_log(after)?, request.create_disconnect_check());
    Ok(Response::from_stream(move |stream| drop(stream_events(tail, &stream, is_disconnected)))
        .with_header("Content-Type", "text/event-stream"))
}

fn stream_events(mut tail: LogTail, stream: &TcpStream, is_disconnected: impl Fn() -> bool) -> io::Result<()> {
    let (mut output, mut last_heartbeat) = (BufWriter::with_capacity(64 << 10, stream), Instant::now());
    // Send an initial id, so that a client that disconnects before its first event resumes from this position.
    write!(output, "id: {}\n\n", tail.seq)?;
    while !is_disconnected() {
        let mut write_result = Ok(());
        let send_line = |line: LogLine| {
            if line.to_json().is_object() {
                write_result = write!(output, "id: {}\ndata: {}\n\n", line.seq, line.text.replace('\r', " "));
            }
            write_result.is_ok()
        };
        tail.read_new_lines(send_line).map_err(io::Error::other).and(write_result)?;
        if last_heartbeat.elapsed() > HEARTBEAT_INTERVAL {
            last_heartbeat = output.write_all(b":\n\n").map(|()| Instant::now())?;
        }
        output.flush()?;
        std::thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}

//! HTTP responses and their serialization.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use serde_json::Value;
use tungstenite::http::StatusCode;

use crate::error::{Code, Error};

pub const HTML_MEDIA_TYPE: &str = "text/html; charset=utf-8";

pub struct Response {
    status: u16,
    /// Complete header lines, each ending with CRLF.
    headers: String,
    body: Body,
}

enum Body {
    Bytes(Vec<u8>),
    /// The given number of bytes from the file's current position.
    File(File, u64),
    /// The callback owns the connection until it returns.
    Stream(Box<dyn FnOnce(Arc<TcpStream>)>),
}

impl Response {
    pub fn from_bytes(media_type: &str, body: impl Into<Vec<u8>>) -> Response {
        Response::from_body(Body::Bytes(body.into())).with_header("Content-Type", media_type)
    }

    pub fn from_json(value: &Value) -> Response {
        Response::from_bytes("application/json", format!("{value}\n"))
    }

    pub fn from_error(error: &Error) -> Response {
        let response = Response::from_json(&error.to_json()).with_status(get_http_status(error.code));
        if error.code == Code::Unauthorized { response.with_header("WWW-Authenticate", "Bearer") } else { response }
    }

    pub fn redirect_to(path: &str) -> Response {
        Response::from_body(Body::Bytes(Vec::new())).with_status(303).with_header("Location", path)
    }

    pub fn from_stream(write: impl FnOnce(Arc<TcpStream>) + 'static) -> Response {
        Response::from_body(Body::Stream(Box::new(write)))
    }

    pub(super) fn from_file(file: File, length: u64) -> Response {
        Response::from_body(Body::File(file, length))
    }

    pub fn with_status(self, status: u16) -> Response {
        Response { status, ..self }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Response {
        self.headers.push_str(&format!("{name}: {}\r\n", value.replace(char::is_control, " ")));
        self
    }

    fn from_body(body: Body) -> Response {
        Response {
            status: 200,
            headers: "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n".to_owned(),
            body,
        }
    }

    /// Returns whether the connection can be reused for another request.
    pub(super) fn write_to(self, stream: &Arc<TcpStream>, with_body: bool, keep_alive: bool) -> io::Result<bool> {
        let Response { status, headers, body } = self;
        let length = match &body {
            Body::Bytes(bytes) => Some(bytes.len() as u64),
            Body::File(_, length) => Some(*length),
            Body::Stream(_) => None,
        };
        let keep_alive = keep_alive && length.is_some();
        let connection = if status == 101 {
            "Upgrade"
        } else if keep_alive {
            "keep-alive"
        } else {
            "close"
        };
        let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();
        let length_header = length.map(|length| format!("Content-Length: {length}\r\n")).unwrap_or_default();
        let mut output = io::BufWriter::with_capacity(64 << 10, &**stream);
        write!(output, "HTTP/1.1 {status} {reason}\r\n{headers}{length_header}Connection: {connection}\r\n\r\n")?;
        match body {
            _ if !with_body => {}
            Body::Bytes(bytes) => output.write_all(&bytes)?,
            // If the file has been truncated since it was opened, the client would wait for the rest, so close the
            // connection.
            Body::File(file, length) if io::copy(&mut (&file).take(length), &mut output)? < length => return Ok(false),
            Body::File(..) => {}
            Body::Stream(write) => output.flush().map(|()| write(Arc::clone(stream)))?,
        }
        output.flush().map(|()| keep_alive)
    }
}

fn get_http_status(code: Code) -> u16 {
    match code {
        Code::Usage | Code::BadSelector | Code::BadAssertion => 400,
        Code::Unauthorized => 401,
        Code::Forbidden => 403,
        Code::NotFound | Code::UnknownTool | Code::NoPairs | Code::PairNotFound => 404,
        Code::VersionNotFound => 404,
        Code::VersionNotCurrent | Code::FileChanged | Code::NotDone => 409,
        Code::LimitExceeded => 413,
        Code::NoProject | Code::BadConfig | Code::BadStore | Code::Internal => 500,
        Code::BrowserLost | Code::BrowserError | Code::ModelFailed => 502,
        Code::NoBrowser | Code::NoTab | Code::Busy => 503,
        Code::PageUnresponsive => 504,
        Code::DiskFull => 507,
        // The request is well-formed, but the state of the project's files or pages prevents it.
        _ => 422,
    }
}

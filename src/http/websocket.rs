//! A WebSocket that carries JSON. One thread reads, and any thread may write.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Message, WebSocket};

use super::head::{RequestHead, make_malformed_error};
use super::response::Response;
use crate::error::Result;

const MAX_MESSAGE_BYTES: usize = 1 << 20;

pub struct SocketReader(WebSocket<SharedStream>);

#[derive(Clone)]
pub struct SocketWriter(Arc<Mutex<WebSocket<SharedStream>>>);

struct SharedStream(Arc<TcpStream>);

impl Response {
    /// Upgrades the connection to a WebSocket. `handle_socket` owns the connection until it returns.
    pub fn upgrade_to_websocket(
        head: &RequestHead,
        handle_socket: impl FnOnce(SocketReader, SocketWriter) + 'static,
    ) -> Result<Response> {
        let key = head
            .get_header("sec-websocket-key")
            .ok_or_else(|| make_malformed_error("it is not a WebSocket upgrade request"))?;
        let response = Response::from_stream(|stream| {
            let config = WebSocketConfig::default()
                .max_message_size(Some(MAX_MESSAGE_BYTES))
                .max_frame_size(Some(MAX_MESSAGE_BYTES));
            let create_socket =
                || WebSocket::from_raw_socket(SharedStream(Arc::clone(&stream)), Role::Server, Some(config));
            if stream.set_read_timeout(None).is_ok() {
                handle_socket(SocketReader(create_socket()), SocketWriter(Arc::new(Mutex::new(create_socket()))));
            }
            let _ = stream.shutdown(Shutdown::Both);
        });
        let accept = tungstenite::handshake::derive_accept_key(key.as_bytes());
        Ok(response.with_status(101).with_header("Upgrade", "websocket").with_header("Sec-WebSocket-Accept", &accept))
    }
}

/// Iteration ends when the connection closes.
impl Iterator for SocketReader {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        loop {
            if let Message::Text(text) = self.0.read().ok()? {
                return serde_json::from_str(&text).ok();
            }
        }
    }
}

impl SocketWriter {
    /// Disconnects the client if the write fails or times out, which ends its [`SocketReader`].
    pub fn send_message(&self, message: &Value) {
        let mut socket = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if socket.send(Message::text(message.to_string())).is_err() {
            let _ = socket.get_ref().0.shutdown(Shutdown::Both);
        }
    }
}

impl Read for SharedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

impl Write for SharedStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! A small HTTP/1.1 server for the loopback address. It does not depend on the commands.

mod head;
mod request;
mod response;
mod server;
mod static_files;
mod token;
mod websocket;

pub use head::RequestHead;
pub use request::Request;
pub use response::{HTML_MEDIA_TYPE, Response};
pub use server::Server;
pub use static_files::{FileCategory, StaticDirectory, classify_file, get_media_type};
pub use token::AuthToken;
pub use websocket::{SocketReader, SocketWriter};

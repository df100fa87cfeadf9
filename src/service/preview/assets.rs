//! Serves the preview's own page from files embedded in the binary. The browser loads them directly as ES modules.

use std::path::Path;

use crate::http::{Response, get_media_type};
use crate::page::get_embedded_file;

pub fn serve_asset(path: &str, frame_origin: &str) -> Option<Response> {
    let name = if path == "/" { "preview/index.html" } else { path.strip_prefix('/')? };
    let policy = format!("default-src 'self'; img-src data:; frame-src 'self' {frame_origin}; frame-ancestors 'self'");
    let response = Response::from_bytes(get_media_type(Path::new(name)), get_embedded_file(name)?)
        .with_header("Content-Security-Policy", &policy);
    Some(
        response.with_header("Referrer-Policy", "same-origin").with_header("Cross-Origin-Opener-Policy", "same-origin"),
    )
}

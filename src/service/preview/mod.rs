//! Shows a document in the user's own browser, with the overlay and a side panel.
//!
//! There are two servers. The panel server provides the side panel and the tools, protected by a token. The document
//! server gives the document's scripts a real origin that is separate from the tools' origin.

mod assets;
mod file_watcher;
mod lifecycle;
mod routes;
mod websocket;

pub use lifecycle::{OpenedPreview, PreviewOptions, close_previews, open_preview};

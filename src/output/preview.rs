//! The results of `preview` and `preview close`.

use std::cell::Cell;
use std::thread::JoinHandle;

use super::CommandOutput;
use crate::json::{Value, json};
use crate::service::preview::OpenedPreview;
use crate::store::RunningPreview;
use crate::text::collapse_whitespace;

pub struct PreviewOutput {
    preview: RunningPreview,
    version_id: String,
    watcher_thread: Cell<Option<JoinHandle<()>>>,
}

pub struct PreviewCloseOutput(pub Vec<RunningPreview>);

impl From<OpenedPreview> for PreviewOutput {
    fn from(OpenedPreview { preview, version_id, watcher_thread }: OpenedPreview) -> PreviewOutput {
        PreviewOutput { preview, version_id, watcher_thread: Cell::new(watcher_thread) }
    }
}

impl CommandOutput for PreviewOutput {
    fn to_json(&self) -> Value {
        let RunningPreview { session_id, file, url, port, watch } = &self.preview;
        json!({
            "session_id": session_id, "file": file, "url": url, "port": port, "watch": watch,
            "version_id": self.version_id,
        })
    }

    fn format_text(&self) -> String {
        let RunningPreview { session_id, file, url, .. } = &self.preview;
        format!("Previewing {} at {url}\nTo end it: nodepact preview close {session_id}", collapse_whitespace(file))
    }

    fn wait_for_shutdown(&self) {
        self.watcher_thread.take().map(JoinHandle::join);
    }
}

impl CommandOutput for PreviewCloseOutput {
    fn to_json(&self) -> Value {
        json!({"closed": self.0.iter().map(|preview| &preview.session_id).collect::<Vec<_>>()})
    }

    fn format_text(&self) -> String {
        let format_line = |preview: &RunningPreview| {
            format!("Closed the preview {} of {}", preview.session_id, collapse_whitespace(&preview.file))
        };
        self.0.iter().map(format_line).collect::<Vec<_>>().join("\n")
    }
}

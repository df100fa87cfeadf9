//! Watches the document, and the files that it has requested, for changes by any process.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::debug_log::log_debug;
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};
use crate::service::ServiceContext;
use crate::store::files::{FileStamp, read_file_stamp};
use crate::store::versions::VersionContent;
use crate::url::redact::redact_text;
use crate::util::lock_ignoring_poison;

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// An editor may save in several steps, so files must be unchanged for this long before they are read.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(40);
/// A document that is missing or empty for up to this long is assumed to be in the middle of a save.
const SAVE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_WATCHED_FILES: usize = 1000;

pub struct DocumentWatcher {
    pub service: ServiceContext,
    pub file: String,
    path: PathBuf,
    /// The URL that the frame loads.
    url: String,
    is_watching: bool,
    stamps: Mutex<HashMap<PathBuf, FileStamp>>,
    state: Mutex<WatcherState>,
    state_changed: Condvar,
    /// The number of connected tabs.
    pub tab_count: AtomicUsize,
}

struct WatcherState {
    /// The last version that could be read.
    content: Arc<VersionContent>,
    read_error: Option<Error>,
    /// Incremented on each change that tabs must be notified of.
    revision: u64,
    /// The last revision that needs a reload. Later ones changed only `style_sheets`.
    reload_revision: u64,
    /// Relative to the project root.
    style_sheets: BTreeSet<String>,
}

impl DocumentWatcher {
    pub fn new(service: &ServiceContext, file: String, url: String, is_watching: bool) -> Result<DocumentWatcher> {
        let path = service.project()?.root().join(&file);
        let stamps = Mutex::new(HashMap::from([(path.clone(), read_file_stamp(&path))]));
        let state = Mutex::new(WatcherState {
            content: service.load_version_content(&file)?,
            read_error: None,
            revision: 1,
            reload_revision: 1,
            style_sheets: BTreeSet::new(),
        });
        Ok(DocumentWatcher {
            service: service.clone(),
            file,
            path,
            url,
            is_watching,
            stamps,
            state,
            state_changed: Condvar::new(),
            tab_count: AtomicUsize::new(0),
        })
    }

    pub fn get_content(&self) -> Arc<VersionContent> {
        Arc::clone(&lock_ignoring_poison(&self.state).content)
    }

    /// Returns the version `id` of this document. Fails if `id` is unknown or belongs to another document.
    pub fn load_version(&self, id: &str) -> Result<Arc<VersionContent>> {
        let make_wrong_page_error = || {
            Error::new(
                Code::WrongPage,
                "the frame does not show the document",
                "Navigate back to the document, and select the element again.",
            )
        };
        let content = Some(self.get_content())
            .filter(|content| content.version.id == id)
            .map_or_else(|| self.service.load_version_content(id), Ok);
        content.ok().filter(|content| content.document.file == self.file).ok_or_else(make_wrong_page_error)
    }

    /// Adds `path` to the watched files. `stamp` must have been taken before the file was served.
    pub fn watch_file(&self, path: PathBuf, stamp: FileStamp) {
        let mut stamps = lock_ignoring_poison(&self.stamps);
        if stamps.len() < MAX_WATCHED_FILES {
            stamps.entry(path).or_insert(stamp);
        }
    }

    /// Rereads the document when a tab connects, if file watching is disabled.
    pub fn refresh_on_connect(&self) {
        if !self.is_watching {
            self.reload_document(true, &BTreeSet::new());
        }
    }

    /// Waits up to `timeout` for a revision after `last_revision`, and returns its update message. `last_revision`
    /// starts at 0.
    pub fn wait_for_update(&self, last_revision: &mut u64, timeout: Duration) -> Option<Value> {
        let wait_result = self
            .state_changed
            .wait_timeout_while(lock_ignoring_poison(&self.state), timeout, |state| state.revision == *last_revision);
        let state = wait_result.unwrap_or_else(PoisonError::into_inner).0;
        let version = &state.content.version;
        (std::mem::replace(last_revision, state.revision) != state.revision).then(|| match &state.read_error {
            Some(error) => {
                let error = add_chinese_detail(error.clone()).to_json()["error"].take();
                json!({"kind": "error", "file": self.file, "error": error})
            }
            None => {
                json!({
                    "kind": "document", "file": self.file, "version_id": version.id, "label": version.label,
                    "url": self.url, "watch": self.is_watching,
                    "reload_revision": state.reload_revision, "style_sheets": state.style_sheets,
                })
            }
        })
    }

    /// Polls the watched files and rereads the document after each change, while `should_continue` returns `true`.
    pub fn poll_files(&self, should_continue: impl Fn() -> bool) {
        let (mut last_change, mut changed_assets) = (None, BTreeSet::new());
        while should_continue() {
            std::thread::sleep(POLL_INTERVAL);
            for (path, last_stamp) in lock_ignoring_poison(&self.stamps).iter_mut().filter(|_| self.is_watching) {
                if std::mem::replace(last_stamp, read_file_stamp(path)) != *last_stamp {
                    last_change = Some(Instant::now());
                    changed_assets.extend((*path != self.path).then(|| path.clone()));
                }
            }
            let idle_time = last_change.map(|change_time| change_time.elapsed()).unwrap_or_default();
            let has_content = || read_file_stamp(&self.path).is_some_and(|(_, length)| length > 0);
            if idle_time > DEBOUNCE_DELAY
                && (has_content() || idle_time > SAVE_TIMEOUT)
                && self.reload_document(idle_time > SAVE_TIMEOUT, &changed_assets)
            {
                (last_change, changed_assets) = (None, BTreeSet::new());
            }
        }
    }

    /// Rereads the document. Returns `false` if the read failed and `is_final` is false, so that the caller retries.
    fn reload_document(&self, is_final: bool, changed_assets: &BTreeSet<PathBuf>) -> bool {
        let (read_result, mut state) =
            (self.service.load_version_content(&self.file), lock_ignoring_poison(&self.state));
        let is_same_version = state.read_error.is_none()
            && read_result.as_ref().is_ok_and(|content| content.version.id == state.content.version.id);
        match read_result {
            Ok(_) if is_same_version && changed_assets.is_empty() => return true,
            Ok(content) => (state.content, state.read_error) = (content, None),
            Err(error) if is_final => state.read_error = Some(error),
            Err(error) => {
                log_debug!(Retry, "read the previewed document: {}", error.code.name());
                return false;
            }
        }
        state.revision += 1;
        let root = self.path.ancestors().nth(self.file.split('/').count()).unwrap_or(&self.path);
        let to_style_sheet = |path: &PathBuf| {
            let file = path.strip_prefix(root).ok()?.to_str().filter(|file| file.ends_with(".css"))?;
            Some(file.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        match changed_assets.iter().map(to_style_sheet).collect::<Option<Vec<_>>>().filter(|_| is_same_version) {
            Some(files) => state.style_sheets.extend(files),
            None => (state.reload_revision, state.style_sheets) = (state.revision, BTreeSet::new()),
        }
        self.state_changed.notify_all();
        true
    }
}

/// Adds the text that the preview displays in a Chinese browser.
pub(super) fn add_chinese_detail(error: Error) -> Error {
    let text = redact_text(&error.format_chinese()).into_owned();
    error.with_detail("message_zh", text)
}

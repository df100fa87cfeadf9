//! The stored types that no lower layer defines. `format` encodes them, and the rest of the store does their file I/O.

mod caches;
mod export;
mod history;
mod runtime;
pub(super) mod version;

pub use caches::{LastVerdict, LastVerdicts, TrackingCache, TrackingCacheEntry, VerdictSummary};
pub use export::{DoneAppearance, ExportedNodes, ExportedPair};
pub use history::{HistoryCache, HistoryStep};
pub use runtime::{AgentTask, JournalEntry, PendingEvent, RunningPreview, UnsavedNote, UnsentText};
pub use version::{PatchRecord, Version, VersionCause};

//! The project's files: `nodepact.yaml`, and the store with its pairs, baselines, statuses, versions and log.
//!
//! Every change happens under one lock, and every file is replaced atomically. `format` is the only module that knows
//! stored keys. The other modules each add the methods for one kind of file to [`Store`].

mod activity;
mod agents;
mod appearances;
mod assertion_updates;
mod baselines;
pub mod config;
mod confirmation;
mod consent;
mod directory;
mod document_caches;
pub mod events;
pub mod files;
pub mod format;
mod history_cache;
mod inventories;
mod journal;
mod json_files;
mod outbox;
mod pair_updates;
mod pairs;
mod preview_notes;
mod project;
mod records;
mod server_registry;
mod source_files;
mod status;
mod status_files;
mod temporary_files;
mod threads;
pub mod timestamp;
mod unsaved_note;
pub mod versions;

pub use activity::{LogBlock, LogBlocks, LogTail};
pub use baselines::{NewBaseline, StoredBaseline};
pub use confirmation::{ConfirmationResult, DisplayedPair};
pub use consent::ConsentKind;
pub use directory::{Store, StoreStamp};
pub use format::log_line::LogLine;
pub use pairs::{PairEntry, Pairs};
pub use project::{CONFIG_NAME, Overrides, Project};
pub use records::{
    AgentTask, DoneAppearance, ExportedNodes, ExportedPair, HistoryStep, LastVerdict, RunningPreview, TrackingCache,
    TrackingCacheEntry, UnsavedNote, UnsentText, VerdictSummary,
};
pub use server_registry::PreviewRegistration;
pub use status::{PairStatus, PairStatuses};

//! The values through which processes that share a store coordinate.

use crate::store::events::PairChange;

/// A running preview server, as other processes find it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct RunningPreview {
    pub session_id: String,
    pub file: String,
    /// Includes the token.
    pub url: String,
    pub port: u32,
    pub watch: bool,
}

/// One rename of a commit in progress, which another process completes if the writer is killed.
#[derive(Debug, Clone, PartialEq)]
pub struct JournalEntry {
    /// The name of the temporary file, which is in the same directory as `path`.
    pub temporary_name: String,
    /// The destination, relative to the store directory if it is inside it.
    pub path: String,
}

/// A change to a pair that is stored, but not yet in the activity log.
#[derive(Debug, Clone, PartialEq)]
pub struct PendingEvent {
    pub change: PairChange,
    pub created_at: String,
}

/// A pair that an agent has claimed, with the state of the stop hook for it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct AgentTask {
    /// Whether an agent has taken the pair up since a stop hook last assigned it to `conversation_id`.
    pub is_unassigned: bool,
    /// The time of the last claim, in seconds since the Unix epoch.
    pub taken_at: u64,
    pub conversation_id: String,
    /// The number of blocked stops since the last result that was not in `result_hashes`.
    pub block_count: u32,
    pub result_hashes: Vec<u32>,
    /// The timestamp of the last question that let the agent stop. It does not again after the next claim.
    pub used_question_at: String,
    /// Whether that question still applies, because no agent has taken the pair up since.
    pub is_awaiting_answer: bool,
}

/// The text that the user has typed into a pin and not saved. A field that is as stored is `None`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct UnsentText {
    pub note: Option<String>,
    pub assertion: Option<String>,
    pub answer: Option<String>,
}

/// The note that the user is typing in the overlay.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct UnsavedNote {
    pub note: String,
    /// An assertion that the user typed, or an empty string.
    pub assertion: String,
    /// The overlay's description of the element that the note was typed for.
    pub target_key: String,
}

//! The entries of the store's caches. Losing one changes no pair's status.

use std::collections::BTreeMap;

use crate::error::Code;
use crate::pair::status::CheckOutcome;
use crate::verdict::side_effects::SideEffect;
use crate::verdict::{Reason, Verdict};

/// Keyed by pair id.
pub type LastVerdicts = BTreeMap<String, LastVerdict>;

/// The result of a pair's latest check, which `list` displays without a browser.
#[derive(Debug, Clone, PartialEq)]
pub struct LastVerdict {
    /// The verdict's reason, or the code of the error that prevented a verdict.
    pub reason: Result<Reason, Code>,
    pub checked_at: String,
    /// The evaluated assertion. The verdict no longer applies once the pair's assertion differs.
    pub assertion: String,
    /// For a pair on a document, the evaluated version.
    pub version: Option<String>,
    /// For a pair on a document, the stamp of each file that the document requested, by path from the project root.
    pub assets: BTreeMap<String, String>,
    /// A hash of the measurements. While it stays the same, a DONE is not confirmed on a fresh load again.
    pub render_hash: Option<u32>,
    /// What `confirm` accepts.
    pub side_effects: Vec<SideEffect>,
    /// Whether only the user, from a pin or the preview's panel, has checked the pair, so that no agent has received a verdict.
    pub is_panel_only: bool,
    pub summary: VerdictSummary,
}

/// What a pin displays about a verdict. It is empty for a verdict of an earlier release.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct VerdictSummary {
    /// Selects the localized text, where that is more specific than the reason code.
    pub cause: String,
    /// The reason or the error, in English.
    pub message: String,
    /// The error in Chinese. Empty for another verdict, which the pin describes by its cause.
    pub chinese_message: String,
    /// The measured values, or empty.
    pub before: String,
    pub after: String,
}

impl LastVerdict {
    pub fn verdict(&self) -> Verdict {
        self.reason.map_or(Verdict::Error, Reason::verdict)
    }

    /// Returns a reason code or an error code.
    pub fn reason_code(&self) -> &'static str {
        self.reason.map_or_else(Code::name, Reason::code)
    }

    pub fn get_outcome(&self) -> CheckOutcome {
        match self.reason {
            Ok(Reason::Done) => CheckOutcome::Passed,
            Ok(
                Reason::NotVisible
                | Reason::AssertionFails
                | Reason::NoVisibleChange
                | Reason::SideEffects
                | Reason::UnconfirmedEdit
                | Reason::NeedsAssertion,
            )
            | Err(Code::AnchorNotFound | Code::NotSeen) => CheckOutcome::Failed,
            Ok(Reason::PageStale | Reason::Noisy) | Err(_) => CheckOutcome::Inconclusive,
        }
    }
}

/// Keyed by each element's initial version and selector.
pub type TrackingCache = BTreeMap<String, TrackingCacheEntry>;

/// The last version to which a document element has been tracked.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct TrackingCacheEntry {
    pub version: String,
    /// `None` if the anchor has drifted by that version.
    pub selector: Option<String>,
}

//! A pair's durable status, and how a check, a confirmation and a rebaseline change it.

use super::confirmation::{AcceptedEdit, Confirmation};
use super::thread::Thread;
use crate::sort::StableSort;

/// Everything that decides one pair's status. Caches, such as the last verdict, never contribute to it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct StatusRecord {
    /// `None` if no user confirmed the pair, as for an entry that was written by hand.
    pub confirmation: Option<Confirmation>,
    pub accepted_edit: Option<AcceptedEdit>,
    pub state: NoteState,
    /// `None` until the pair is DONE, or fails as a guard that has passed. A new baseline resets it.
    pub history: Option<PassHistory>,
    pub thread: Thread,
}

/// Whether a note is open or closed.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum NoteState {
    #[default]
    Open,
    Closed(CloseReason),
    /// Open, because the pair failed after it was closed as fixed. The next DONE closes it again.
    Reopened(CloseReason),
}

/// The reason why a note was closed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CloseReason {
    /// The verdict was DONE.
    Resolved,
    /// The note was reported as fixed, but no verdict was available.
    Unverified,
    /// The user withdrew the note.
    Dismissed,
}

/// The checks of one assertion since it first passed.
#[derive(Debug, Clone, PartialEq)]
pub struct PassHistory {
    /// The history applies only while the pair has this assertion.
    pub assertion: String,
    /// The time of the first DONE verdict. `None` for a guard that has passed only in its baseline.
    pub done_at: Option<String>,
    /// Whether the latest check failed, which makes the pair a regression.
    pub is_failing: bool,
}

/// What a check means for a pair's status.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckOutcome {
    Passed,
    Failed,
    /// The check could not evaluate the pair, as with `page_stale`.
    Inconclusive,
}

impl CloseReason {
    pub const ALL: [CloseReason; 3] = [CloseReason::Resolved, CloseReason::Unverified, CloseReason::Dismissed];

    pub fn name(self) -> &'static str {
        match self {
            CloseReason::Resolved => "resolved",
            CloseReason::Unverified => "unverified",
            CloseReason::Dismissed => "dismissed",
        }
    }
}

impl NoteState {
    /// Returns the state after a check. A dismissed note never reopens.
    pub fn apply_outcome(self, outcome: CheckOutcome) -> NoteState {
        match (self, outcome) {
            (NoteState::Closed(CloseReason::Dismissed), _) => self,
            (NoteState::Closed(reason), CheckOutcome::Failed) => NoteState::Reopened(reason),
            (NoteState::Reopened(reason), CheckOutcome::Passed) => NoteState::Closed(reason),
            _ => self,
        }
    }

    /// Returns the reason why the note was last closed, even if it has reopened since.
    pub fn get_last_close_reason(self) -> Option<CloseReason> {
        match self {
            NoteState::Open => None,
            NoteState::Closed(reason) | NoteState::Reopened(reason) => Some(reason),
        }
    }
}

impl StatusRecord {
    /// Whether the pair has passed with `assertion`: in a DONE verdict, or as a guard.
    pub fn was_done(&self, assertion: &str) -> bool {
        let is_passed_guard = |guard: &Confirmation| guard.has_passed && guard.assertion == assertion;
        self.get_history(assertion).is_some_and(|history| history.done_at.is_some())
            || self.confirmation.as_ref().is_some_and(is_passed_guard)
    }

    /// Returns the keys of the side effects that the user or an unattended call has accepted.
    pub fn list_accepted_side_effects(&self) -> Vec<u32> {
        let confirmations = self.confirmation.iter().chain(self.accepted_edit.iter().map(|edit| &edit.confirmation));
        let mut keys: Vec<u32> =
            confirmations.flat_map(|confirmation| confirmation.accepted_side_effects.clone()).collect();
        keys.sort_stable();
        keys.dedup();
        keys
    }

    /// Whether the pair has passed with `assertion`, and failed its latest check.
    pub fn is_regression(&self, assertion: &str) -> bool {
        self.was_done(assertion) && self.get_history(assertion).is_some_and(|history| history.is_failing)
    }

    /// Records a check of `assertion` at `checked_at`, and returns whether the record changed. Repeating an outcome
    /// changes nothing, so most checks need no write.
    pub fn apply_outcome(&mut self, assertion: &str, outcome: CheckOutcome, checked_at: &str) -> bool {
        let earlier_done_at = self.get_history(assertion).and_then(|history| history.done_at.as_deref());
        let done_at = earlier_done_at.or((outcome == CheckOutcome::Passed).then_some(checked_at));
        let is_failing = outcome == CheckOutcome::Failed && self.was_done(assertion);
        let history = (done_at.is_some() || is_failing).then(|| PassHistory {
            assertion: assertion.to_owned(),
            done_at: done_at.map(str::to_owned),
            is_failing,
        });
        let state = self.state.apply_outcome(outcome);
        let has_changed = state != self.state || history != self.history;
        (self.state, self.history) = (state, history);
        has_changed
    }

    /// Replaces the confirmation with one that the user gave. A guard whose assertion is unchanged stays passed.
    pub fn confirm_edit(&mut self, confirmation: Confirmation) {
        let is_passed_guard = |old: &Confirmation| old.has_passed && old.assertion == confirmation.assertion;
        let has_passed = confirmation.is_guard && self.confirmation.as_ref().is_some_and(is_passed_guard);
        (self.confirmation, self.accepted_edit) = (Some(Confirmation { has_passed, ..confirmation }), None);
    }

    /// Records the baseline in `latest`. `unattended_at` is the time of the rebaseline if no user confirmed it: only
    /// the baseline is accepted then, and the pair shows as edited.
    pub fn replace_baseline(&mut self, latest: &Confirmation, unattended_at: Option<&str>) {
        self.history = None;
        if unattended_at.is_none() || self.confirmation.is_none() {
            (self.confirmation, self.accepted_edit) = (Some(latest.clone()), None);
        }
        if let Some(timestamp) = unattended_at {
            let accepted = self.accepted_edit.iter_mut().map(|edit| &mut edit.confirmation);
            for confirmation in self.confirmation.iter_mut().chain(accepted) {
                confirmation.replace_baseline(latest, timestamp);
            }
        }
    }

    /// Copies from `current` what an older tool did not record: the confirmation, or only its `target`.
    pub fn complete_confirmation(&mut self, current: Confirmation) {
        match &mut self.confirmation {
            Some(confirmation) => confirmation.target = confirmation.target.take().or(current.target),
            None => (self.confirmation, self.accepted_edit) = (Some(current), None),
        }
    }

    /// Returns the confirmation that obliges `steer.yaml` to list the pair. `None` if the pair may be deleted, because
    /// it is dismissed or was never confirmed.
    pub fn get_required_confirmation(&self) -> Option<&Confirmation> {
        let accepted = self.accepted_edit.as_ref().map(|edit| &edit.confirmation);
        self.confirmation.as_ref().or(accepted).filter(|_| self.state != NoteState::Closed(CloseReason::Dismissed))
    }

    fn get_history(&self, assertion: &str) -> Option<&PassHistory> {
        self.history.as_ref().filter(|history| history.assertion == assertion)
    }
}

#[cfg(test)]
mod tests {
    use super::CheckOutcome::{Failed, Inconclusive, Passed};
    use super::*;

    const ASSERTION: &str = "width() >= 10px";

    #[test]
    fn record_changes_only_when_the_status_does() {
        let mut record = StatusRecord::default();
        for (outcome, checked_at, has_changed, is_regression) in [
            (Failed, "1", false, false),
            (Passed, "2", true, false),
            (Passed, "3", false, false),
            (Inconclusive, "4", false, false),
            (Failed, "5", true, true),
            (Failed, "6", false, true),
            (Passed, "7", true, false),
        ] {
            assert_eq!(record.apply_outcome(ASSERTION, outcome, checked_at), has_changed, "check {checked_at}");
            assert_eq!(record.is_regression(ASSERTION), is_regression, "check {checked_at}");
        }
        assert!(record.was_done(ASSERTION) && !record.was_done("changed()"));
        assert_eq!(record.history.unwrap().done_at.as_deref(), Some("2"));
    }

    #[test]
    fn reopened_note_stays_open_until_it_is_done() {
        let (closed, reopened) = (NoteState::Closed(CloseReason::Resolved), NoteState::Reopened(CloseReason::Resolved));
        let mut record = StatusRecord { state: closed, ..StatusRecord::default() };
        record.apply_outcome(ASSERTION, Failed, "1");
        record.apply_outcome("changed()", Inconclusive, "2");
        record.replace_baseline(&Confirmation::default(), None);
        assert_eq!(record.state, reopened);
        record.apply_outcome(ASSERTION, Passed, "3");
        assert_eq!(record.state, closed);
        let dismissed = NoteState::Closed(CloseReason::Dismissed);
        assert_eq!(dismissed.apply_outcome(Failed), dismissed);
    }

    #[test]
    fn passed_guard_regresses_until_its_baseline_is_replaced() {
        let guard = Confirmation { assertion: ASSERTION.into(), has_passed: true, ..Confirmation::default() };
        let mut record = StatusRecord { confirmation: Some(guard.clone()), ..StatusRecord::default() };
        record.apply_outcome(ASSERTION, Failed, "1");
        assert!(record.is_regression(ASSERTION));
        record.replace_baseline(&Confirmation { has_passed: false, ..guard }, Some("2"));
        assert!(!record.was_done(ASSERTION));
    }
}

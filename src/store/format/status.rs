//! `confirmed.json`, which has a status record for each pair id, and the `verdicts.json` cache.
//!
//! A record of format version 1 has no `version` key. Whether its pair was DONE, and whether its note had reopened,
//! was in `verdicts.json`. Version 2 has both in the record.

use std::collections::BTreeMap;

use super::stored::{FormatError, Stored, add_version, decode_valid_entries, decode_variant, decode_version};
use crate::error::Code;
use crate::json::{Codec, DecodeError, Format, Value, impl_json, json};
use crate::pair::confirmation::{AcceptedEdit, Confirmation, ConfirmedTarget};
use crate::pair::status::{CloseReason, NoteState, PassHistory, StatusRecord};
use crate::pair::thread::{Message, Proposal, Thread};
use crate::store::records::{LastVerdict, LastVerdicts, VerdictSummary};
use crate::verdict::{Reason, Verdict};

const STATUS_VERSION: u64 = 2;

/// Keyed by pair id.
pub type StatusRecords = BTreeMap<String, StatusRecord>;

/// The decoded content of `confirmed.json` and `verdicts.json`.
#[derive(Debug, Clone, PartialEq)]
pub struct StatusFiles {
    pub records: StatusRecords,
    pub verdicts: LastVerdicts,
    /// Whether `confirmed.json` has anything other than valid records. `records` omits the rest.
    pub is_corrupt: bool,
    /// Whether `records` was migrated from version 1, and depends on `verdicts.json` until it is written.
    pub has_unsaved_migration: bool,
}

impl_json! {
    for Stored;
    Confirmation {
        "assertion": assertion,
        "guard": is_guard,
        "needs_assertion": needs_assertion = false,
        "ignore": ignore,
        "steps": steps = Vec::new(),
        "also_on": additional_viewports = Vec::new(),
        "thresholds": thresholds,
        "baseline": baseline_hash,
        "replaced_at": replaced_at,
        "held": has_passed,
        "target": target,
        "side_effects": accepted_side_effects = Vec::new(),
    }
    ConfirmedTarget { "selector": selector, "url": url, "viewport": viewport, "file": file }
    Thread { "messages": messages, "proposal": proposal, "is_unread": is_unread }
    Message { "is_from_user": is_from_user, "text": text, "is_question": is_question, "created_at": created_at }
    Proposal { "assertion": assertion, "baseline": baseline_hash, "context": context_hash }
    VerdictSummary {
        "cause": cause,
        "message": message,
        "message_zh": chinese_message = String::new(),
        "before": before,
        "after": after,
    }
    PassHistory { "assertion": assertion, "done_at": done_at, "is_failing": is_failing }
}

/// Decodes the parsed `confirmed.json` and `verdicts.json`, and migrates records of version 1. Fails only for a record
/// of an unsupported version, with its pair id.
pub fn decode_status_files(confirmed: &Value, verdicts: &Value) -> Result<StatusFiles, (String, FormatError)> {
    let mut files = StatusFiles {
        records: StatusRecords::new(),
        verdicts: decode_valid_entries(verdicts),
        is_corrupt: !confirmed.is_object(),
        has_unsaved_migration: false,
    };
    for (id, value) in confirmed.as_object().into_iter().flatten() {
        match decode_version(value, STATUS_VERSION).and_then(|version| Ok((version, Stored::decode(value)?))) {
            Ok((version, mut record)) => {
                if version < STATUS_VERSION {
                    migrate_record(&mut record, files.verdicts.get(id), get_legacy_done_at(&verdicts[id]));
                    files.has_unsaved_migration = true;
                }
                files.records.insert(id.clone(), record);
            }
            Err(FormatError::Invalid(_)) => files.is_corrupt = true,
            Err(error) => return Err((id.clone(), error)),
        }
    }
    // In version 1, a pair that no user had confirmed could be DONE without having a record.
    for (id, verdict) in &files.verdicts {
        if let Some(done_at) = get_legacy_done_at(&verdicts[id]).filter(|_| !files.records.contains_key(id)) {
            migrate_record(files.records.entry(id.clone()).or_default(), Some(verdict), Some(done_at));
            files.has_unsaved_migration = true;
        }
    }
    Ok(files)
}

/// Only version 1 wrote this key to an entry of `verdicts.json`.
fn get_legacy_done_at(verdict: &Value) -> Option<&str> {
    verdict["done_at"].as_str()
}

/// Moves into `record` what version 1 derived from the pair's last `verdict` and its `done_at`.
fn migrate_record(record: &mut StatusRecord, verdict: Option<&LastVerdict>, done_at: Option<&str>) {
    let Some(verdict) = verdict else { return };
    record.history = done_at.map(|done_at| PassHistory {
        assertion: verdict.assertion.clone(),
        done_at: Some(done_at.to_owned()),
        is_failing: false,
    });
    record.apply_outcome(&verdict.assertion, verdict.get_outcome(), &verdict.checked_at);
}

/// The confirmation's keys are at the top level of the record. An empty `assertion` means that there is none.
impl Codec<Stored> for StatusRecord {
    fn encode(&self) -> Value {
        let confirmation = Stored::encode(self.confirmation.as_ref().unwrap_or(&Confirmation::default()));
        let mut value = add_version(STATUS_VERSION, confirmation);
        value["closed"] = Stored::encode(&self.state.get_last_close_reason());
        value["is_reopened"] = matches!(self.state, NoteState::Reopened(_)).into();
        value["history"] = Stored::encode(&self.history);
        if self.thread != Thread::EMPTY {
            value["thread"] = Stored::encode(&self.thread);
        }
        if let Some(AcceptedEdit { confirmation, accepted_at }) = &self.accepted_edit {
            (value["accepted"], value["accepted_at"]) = (Stored::encode(confirmation), Stored::encode(accepted_at));
        }
        value
    }

    fn decode(value: &Value) -> Result<StatusRecord, DecodeError> {
        let confirmation: Confirmation = Stored::decode(value)?;
        let accepted_edit = match Stored::decode_field(value, "accepted")? {
            Some(confirmation) => {
                Some(AcceptedEdit { confirmation, accepted_at: Stored::decode_field(value, "accepted_at")? })
            }
            None => None,
        };
        let state = match (Stored::decode_field(value, "closed")?, Stored::decode_field(value, "is_reopened")?) {
            (None, _) => NoteState::Open,
            (Some(reason), Some(true)) if reason != CloseReason::Dismissed => NoteState::Reopened(reason),
            (Some(reason), _) => NoteState::Closed(reason),
        };
        Ok(StatusRecord {
            confirmation: (!confirmation.assertion.is_empty()).then_some(confirmation),
            accepted_edit,
            state,
            history: Stored::decode_field(value, "history")?,
            thread: Stored::decode_field::<Option<_>>(value, "thread")?.unwrap_or_default(),
        })
    }
}

impl Codec<Stored> for CloseReason {
    fn encode(&self) -> Value {
        self.name().into()
    }

    fn decode(value: &Value) -> Result<CloseReason, DecodeError> {
        decode_variant(value, &CloseReason::ALL, CloseReason::name, "a close reason")
    }
}

impl Codec<Stored> for LastVerdict {
    fn encode(&self) -> Value {
        let mut value = json!({
            "verdict": self.verdict().name(), "reason_code": self.reason_code(), "checked_at": self.checked_at,
            "assertion": self.assertion, "version": self.version, "assets": self.assets,
            "render_hash": self.render_hash, "summary": Stored::encode(&self.summary),
            "side_effects": Stored::encode(&self.side_effects),
        });
        if self.is_panel_only {
            value["panel_only"] = true.into();
        }
        value
    }

    fn decode(value: &Value) -> Result<LastVerdict, DecodeError> {
        // `not_seen` is both a reason code and an error code, so `verdict` selects the type.
        let reason = if value["verdict"] == Verdict::Error.name() {
            Err(decode_variant(&value["reason_code"], Code::VARIANTS, Code::name, "an error code")?)
        } else {
            Ok(decode_variant(&value["reason_code"], &Reason::ALL, Reason::code, "a reason code")?)
        };
        Ok(LastVerdict {
            reason,
            summary: Stored::decode_field::<Option<_>>(value, "summary")?.unwrap_or_default(),
            render_hash: Stored::decode_field(value, "render_hash")?,
            checked_at: Stored::decode_field(value, "checked_at")?,
            assertion: Stored::decode_field(value, "assertion")?,
            version: Stored::decode_field(value, "version")?,
            assets: Stored::decode_field::<Option<_>>(value, "assets")?.unwrap_or_default(),
            side_effects: Stored::decode_field::<Option<_>>(value, "side_effects")?.unwrap_or_default(),
            is_panel_only: value["panel_only"] == true,
        })
    }
}

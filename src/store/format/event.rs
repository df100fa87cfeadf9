//! The format of `activity.jsonl`: one JSON object per line, whose first keys are `seq`, `at` and `event`.
//!
//! A missing or mistyped field reads as its default, and an unknown kind as [`Event::Unknown`], so that the lines of
//! every release can be read.

use crate::assertion::Measure;
use crate::json::{Json, Value, json, merge_objects};
use crate::pair::status::CloseReason;
use crate::store::events::{
    CallEvent, EditSummary, Event, InvalidPairSummary, LocationSummary, LoggedEvent, PairChange, PairSummary,
    SourcePosition, UnknownEvent, VerdictEvent, VersionSummary,
};

impl LoggedEvent {
    pub fn to_json(&self) -> Value {
        let header = json!({"seq": self.seq, "at": self.timestamp, "event": self.event.get_kind()});
        merge_objects(header, self.event.serialize_fields())
    }

    /// Returns `None` if `line` is not an object.
    pub fn from_json(line: &Value) -> Option<LoggedEvent> {
        line.is_object().then(|| LoggedEvent {
            seq: read_field(line, "seq"),
            timestamp: read_field(line, "at"),
            event: parse_known_event(line).unwrap_or_else(|| parse_unknown_event(line)),
        })
    }
}

impl Event {
    /// Returns the value of the `event` key.
    pub fn get_kind(&self) -> &str {
        match self {
            Event::Call(_) => "call",
            Event::Verdict(_) => "verdict",
            Event::PairChanged(change, _) => change.get_kind(),
            Event::InvalidPairRemoved(_) => PairChange::Removed.get_kind(),
            Event::VersionCreated { .. } => "version",
            Event::VersionCheckedOut(_) => "checkout",
            Event::NoteUnsaved { .. } => "unsaved",
            Event::OverlayFailed { .. } => "overlay_failed",
            Event::Unknown(event) => &event.kind,
        }
    }

    /// Returns an object with the fields that follow the `event` key.
    pub fn serialize_fields(&self) -> Value {
        match self {
            Event::Call(CallEvent { frontend, command, args, outcome, elapsed_ms }) => {
                json!({"door": frontend, "command": command, "args": args, "outcome": outcome, "ms": elapsed_ms})
            }
            Event::Verdict(verdict) => serialize_verdict(verdict),
            Event::PairChanged(change, pair) => {
                merge_objects(json!({"pair": pair.to_json()}), serialize_change(change))
            }
            Event::InvalidPairRemoved(InvalidPairSummary { id, selector, error_code, message, hint }) => {
                json!({"pair": {"node": selector, "anchor_id": id, "error": error_code, "message": message, "hint": hint}})
            }
            Event::VersionCreated { version, parent_id, is_file_updated, annotation_ids } => merge_objects(
                serialize_version(version),
                json!({"parent_id": parent_id, "file_updated": is_file_updated, "annotation_ids": annotation_ids}),
            ),
            Event::VersionCheckedOut(version) => serialize_version(version),
            Event::NoteUnsaved { note, assertion } => json!({"annotation": note, "assertion": assertion}),
            Event::OverlayFailed { code, message } => json!({"code": code, "message": message}),
            Event::Unknown(event) => event.fields.clone().into(),
        }
    }
}

fn parse_known_event(line: &Value) -> Option<Event> {
    let pair = &line["pair"];
    Some(match line["event"].as_str()? {
        "call" => Event::Call(CallEvent {
            frontend: read_field(line, "door"),
            command: read_field(line, "command"),
            args: line["args"].as_object().cloned().unwrap_or_default(),
            outcome: read_field(line, "outcome"),
            elapsed_ms: read_field(line, "ms"),
        }),
        "verdict" => Event::Verdict(parse_verdict(line)),
        "version" => Event::VersionCreated {
            version: parse_version(line),
            parent_id: read_field(line, "parent_id"),
            is_file_updated: read_field(line, "file_updated"),
            annotation_ids: read_field(line, "annotation_ids"),
        },
        "checkout" => Event::VersionCheckedOut(parse_version(line)),
        "unsaved" => {
            Event::NoteUnsaved { note: read_field(line, "annotation"), assertion: read_field(line, "assertion") }
        }
        "overlay_failed" => {
            Event::OverlayFailed { code: read_field(line, "code"), message: read_field(line, "message") }
        }
        "removed" if pair["error"].is_string() => Event::InvalidPairRemoved(InvalidPairSummary {
            id: read_field(pair, "anchor_id"),
            selector: read_field(pair, "node"),
            error_code: read_field(pair, "error"),
            message: read_field(pair, "message"),
            hint: read_field(pair, "hint"),
        }),
        kind => Event::PairChanged(PairChange::from_kind(kind, line)?, Box::new(PairSummary::from_json(pair)?)),
    })
}

fn parse_unknown_event(line: &Value) -> Event {
    let pair = line.get("pair").unwrap_or(line);
    let mut fields = line.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !["seq", "at", "event"].contains(&key.as_str()));
    Event::Unknown(UnknownEvent {
        kind: read_field(line, "event"),
        pair_id: read_field(pair, "anchor_id"),
        selector: read_field(pair, "node"),
        fields,
    })
}

fn serialize_verdict(event: &VerdictEvent) -> Value {
    let required_fields = json!({
        "anchor_id": event.pair_id,
        "node": event.selector,
        "assertion": event.assertion,
        "after": event.measure.to_json(),
        "verdict": event.verdict,
        "reason_code": event.reason_code,
        "previous": event.previous_verdict,
    });
    let edits = event.unconfirmed_edits.as_ref();
    let optional_fields = json!({
        "version_id": event.version_id,
        "edited": edits.map(|edits| &edits.confirmed_assertion),
        "edits": edits.map(|edits| &edits.descriptions),
        "regression": event.is_regression.then_some(true),
    });
    merge_objects(required_fields, remove_null_fields(optional_fields))
}

fn parse_verdict(line: &Value) -> VerdictEvent {
    VerdictEvent {
        pair_id: read_field(line, "anchor_id"),
        selector: read_field(line, "node"),
        assertion: read_field(line, "assertion"),
        measure: Measure::from_json(&line["after"]),
        verdict: read_field(line, "verdict"),
        reason_code: read_field(line, "reason_code"),
        previous_verdict: read_field(line, "previous"),
        version_id: read_field(line, "version_id"),
        unconfirmed_edits: line.get("edited").map(|_| EditSummary {
            confirmed_assertion: read_field(line, "edited"),
            descriptions: read_field(line, "edits"),
        }),
        is_regression: read_field(line, "regression"),
    }
}

impl PairChange {
    /// Returns the value of the `event` key.
    pub fn get_kind(&self) -> &'static str {
        match self {
            PairChange::Added => "added",
            PairChange::Imported => "imported",
            PairChange::Labeled => "labelled",
            PairChange::Rebaselined => "rebaselined",
            PairChange::Confirmed { .. } => "confirmed",
            PairChange::Closed(CloseReason::Resolved | CloseReason::Unverified) => "resolved",
            PairChange::Closed(CloseReason::Dismissed) => "dismissed",
            PairChange::Replied => "replied",
            PairChange::Answered => "answered",
            PairChange::Proposed { .. } => "proposed",
            PairChange::ProposalWithdrawn => "withdrawn",
            PairChange::AssertionReplaced => "assertion_replaced",
            PairChange::Reopened => "reopened",
            PairChange::Removed => "removed",
        }
    }

    /// The inverse of [`PairChange::get_kind`]. `fields` is the object that holds the details of the change.
    pub(in crate::store) fn from_kind(kind: &str, fields: &Value) -> Option<PairChange> {
        Some(match kind {
            "added" => PairChange::Added,
            "imported" => PairChange::Imported,
            "labelled" => PairChange::Labeled,
            "rebaselined" => PairChange::Rebaselined,
            "confirmed" => PairChange::Confirmed {
                accepted_edits: read_field(fields, "accepted_edits"),
                is_attended: read_field(fields, "attended"),
            },
            "resolved" if fields["status"] == CloseReason::Unverified.name() => {
                PairChange::Closed(CloseReason::Unverified)
            }
            "resolved" => PairChange::Closed(CloseReason::Resolved),
            "dismissed" => PairChange::Closed(CloseReason::Dismissed),
            "replied" => PairChange::Replied,
            "answered" => PairChange::Answered,
            "proposed" => PairChange::Proposed { proposal: read_field(fields, "proposal") },
            "withdrawn" => PairChange::ProposalWithdrawn,
            "assertion_replaced" => PairChange::AssertionReplaced,
            "reopened" => PairChange::Reopened,
            "removed" => PairChange::Removed,
            _ => return None,
        })
    }
}

fn serialize_change(change: &PairChange) -> Value {
    match change {
        PairChange::Confirmed { accepted_edits, is_attended } => {
            json!({"accepted_edits": accepted_edits, "attended": is_attended})
        }
        PairChange::Closed(reason) => json!({"status": reason.name()}),
        PairChange::Reopened => json!({"status": "open"}),
        PairChange::Proposed { proposal } => json!({"proposal": proposal}),
        PairChange::Added
        | PairChange::Replied
        | PairChange::Answered
        | PairChange::ProposalWithdrawn
        | PairChange::AssertionReplaced
        | PairChange::Imported
        | PairChange::Labeled
        | PairChange::Rebaselined
        | PairChange::Removed => json!({}),
    }
}

impl PairSummary {
    pub fn to_json(&self) -> Value {
        let fields = json!({
            "node": self.selector,
            "anchor_id": self.id,
            "anchor_fp": self.short_fingerprint,
            "url": self.url,
            "annotation": self.note,
            "assertion": self.assertion,
            "guard": self.is_guard,
            "before": self.baseline_measure.to_json(),
        });
        // A line of an earlier release has neither key.
        let scenario = json!({"steps": self.steps, "devices": self.devices});
        let fields = if self.devices.is_empty() { fields } else { merge_objects(fields, scenario) };
        merge_objects(fields, self.location.as_ref().map(LocationSummary::to_json).unwrap_or_default())
    }

    fn from_json(pair: &Value) -> Option<PairSummary> {
        Some(PairSummary {
            id: pair["anchor_id"].as_str()?.to_owned(),
            selector: read_field(pair, "node"),
            short_fingerprint: read_field(pair, "anchor_fp"),
            url: read_field(pair, "url"),
            note: read_field(pair, "annotation"),
            assertion: read_field(pair, "assertion"),
            is_guard: read_field(pair, "guard"),
            baseline_measure: Measure::from_json(&pair["before"]),
            steps: read_field(pair, "steps"),
            devices: read_field(pair, "devices"),
            location: LocationSummary::from_json(pair),
        })
    }
}

impl LocationSummary {
    fn to_json(&self) -> Value {
        let required_fields = json!({
            "file": self.file,
            "version_id": self.version_id,
            "noted_on": self.original_version_id,
            "nodes": self.selectors,
            "quote": self.quote,
            "preview": self.preview,
        });
        let position_fields = match &self.position {
            SourcePosition::Untracked => json!({}),
            SourcePosition::Found { line, offset } => json!({"line": line, "offset": offset}),
            SourcePosition::Drifted { read_error } => merge_objects(
                json!({"line": null, "offset": null, "drifted": true}),
                remove_null_fields(json!({"unreadable": read_error})),
            ),
        };
        let optional_fields = json!({
            "generated": self.ancestor_selector.is_some().then_some(true),
            "inside": self.ancestor_selector,
            "rendered_as": self.rendered_selector,
            "unmeasured": self.unmeasured_reason,
        });
        [position_fields, remove_null_fields(optional_fields)].into_iter().fold(required_fields, merge_objects)
    }

    fn from_json(pair: &Value) -> Option<LocationSummary> {
        let position = match read_field(pair, "line") {
            Some(line) => SourcePosition::Found { line, offset: read_field(pair, "offset") },
            None if read_field(pair, "drifted") => {
                SourcePosition::Drifted { read_error: read_field(pair, "unreadable") }
            }
            None => SourcePosition::Untracked,
        };
        Some(LocationSummary {
            file: pair["file"].as_str()?.to_owned(),
            version_id: read_field(pair, "version_id"),
            original_version_id: read_field(pair, "noted_on"),
            selectors: read_field(pair, "nodes"),
            quote: read_field(pair, "quote"),
            preview: read_field(pair, "preview"),
            position,
            ancestor_selector: read_field(pair, "inside"),
            rendered_selector: read_field(pair, "rendered_as"),
            unmeasured_reason: read_field(pair, "unmeasured"),
        })
    }
}

fn serialize_version(version: &VersionSummary) -> Value {
    json!({"file": version.file, "version_id": version.id, "label": version.label})
}

fn parse_version(line: &Value) -> VersionSummary {
    VersionSummary {
        file: read_field(line, "file"),
        id: read_field(line, "version_id"),
        label: read_field(line, "label"),
    }
}

/// Returns `object[key]`, or the default if it is missing or has another type.
fn read_field<T: Json + Default>(object: &Value, key: &str) -> T {
    T::from_json(&object[key]).unwrap_or_default()
}

fn remove_null_fields(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR_FIELDS: &str = r#""node":"h1","anchor_id":"p","anchor_fp":"f","url":null,"annotation":"n","assertion":"changed()","guard":false,"before":[4,"red",null]"#;
    const LOCATION_FIELDS: &str =
        r#""file":"a.html","version_id":"v2","noted_on":"v1","nodes":["h1"],"quote":"q","preview":"<h1>""#;

    /// Wraps `fields`, which start with the value of `event`, in a log line.
    fn format_line(fields: &str) -> String {
        format!(r#"{{"seq":7,"at":"t","event":{fields}}}"#)
    }

    fn parse_line(line: &str) -> LoggedEvent {
        LoggedEvent::from_json(&serde_json::from_str(line).unwrap()).unwrap()
    }

    #[test]
    fn every_kind_round_trips_with_its_key_order() {
        let plain_events = [
            r#""call","door":"cli","command":"list","args":{"node":"p"},"outcome":"ok","ms":3"#,
            r#""verdict","anchor_id":"p","node":"h1","assertion":null,"after":null,"verdict":"ERROR","reason_code":"bad_pair","previous":null"#,
            r#""verdict","anchor_id":"p","node":"h1","assertion":"a","after":1.5,"verdict":"NOT_DONE","reason_code":"r","previous":"DONE","version_id":"v","edited":"b","edits":["e"],"regression":true"#,
            r#""removed","pair":{"node":"h1","anchor_id":"p","error":"bad_pair","message":"m","hint":"h"}"#,
            r#""version","file":"a.html","version_id":"v2","label":"2","parent_id":"v1","file_updated":true,"annotation_ids":["p"]"#,
            r#""checkout","file":"a.html","version_id":"v1","label":"1""#,
            r#""unsaved","annotation":"n","assertion":null"#,
            r#""overlay_failed","code":"c","message":"m""#,
        ];
        let pair_changes = [
            ("added", ""),
            ("imported", ""),
            ("labelled", ""),
            ("rebaselined", ""),
            ("removed", ""),
            ("confirmed", r#","accepted_edits":["e"],"attended":true"#),
            ("resolved", r#","status":"resolved""#),
            ("resolved", r#","status":"unverified""#),
            ("dismissed", r#","status":"dismissed""#),
            ("reopened", r#","status":"open""#),
        ]
        .map(|(kind, details)| format!(r#""{kind}","pair":{{{PAIR_FIELDS}}}{details}"#));
        let document_notes = [
            "",
            r#","line":2,"offset":null,"generated":true,"inside":"main","rendered_as":"b","unmeasured":"u""#,
            r#","line":null,"offset":null,"drifted":true,"unreadable":"m""#,
        ]
        .map(|position| format!(r#""added","pair":{{{PAIR_FIELDS},{LOCATION_FIELDS}{position}}}"#));
        for fields in plain_events.map(str::to_owned).into_iter().chain(pair_changes).chain(document_notes) {
            let line = format_line(&fields);
            let logged = parse_line(&line);
            assert!(!matches!(logged.event, Event::Unknown(_)), "{line}");
            assert_eq!(logged.to_json().to_string(), line);
        }
    }

    #[test]
    fn unknown_kind_keeps_its_fields_and_its_pair() {
        let line = format_line(r#""archived","pair":{"anchor_id":"p","node":"h1"},"count":2"#);
        let logged = parse_line(&line);
        assert!(logged.event.matches_node("p") && logged.event.matches_node("h1"));
        assert_eq!(logged.to_json().to_string(), line);
    }

    #[test]
    fn missing_field_reads_as_its_default() {
        let logged = parse_line(&format_line(r#""unsaved","annotation":"n""#));
        assert_eq!(logged.event, Event::NoteUnsaved { note: "n".to_owned(), assertion: None });
    }
}

//! The messages of a pin's panel and of the note list. `overlay/picker/pin_details.js` describes the fields.

use super::format::Probe;
use super::overlay::DraftOption;
use crate::json::impl_json;
use crate::store::{UnsentText, VerdictSummary};

#[derive(Debug, Clone, PartialEq, Default)]
pub struct NoteSummary {
    pub id: String,
    pub number: usize,
    pub selector: String,
    pub note: String,
    pub url: String,
    pub verdict: String,
    pub status: String,
    pub request: String,
}

pub struct PinDetails {
    pub summary: NoteSummary,
    pub assertion: String,
    pub needs_assertion: bool,
    pub reason_code: String,
    pub result: VerdictSummary,
    pub is_regression: bool,
    pub is_measured: bool,
    /// The baseline and the last check's image.
    pub images: Vec<PinImage>,
    pub confirmed_assertion: Option<String>,
    pub edits: Vec<String>,
    pub chinese_edits: Vec<String>,
    pub side_effects: Vec<PinSideEffect>,
    pub messages: Vec<PinMessage>,
    pub proposal: Option<DraftOption>,
    pub is_agent_listening: bool,
    pub is_busy: bool,
    pub unsent: UnsentText,
}

pub struct PinImage {
    pub base64_png: String,
    /// In CSS pixels.
    pub width: f64,
}

pub struct PinSideEffect {
    pub kind: String,
    pub node: String,
    pub detail: String,
    pub chinese_detail: String,
    /// What a confirmation sends back.
    pub text: String,
}

pub struct PinMessage {
    pub is_from_user: bool,
    pub text: String,
}

impl_json! {
    for Probe;
    UnsentText { "note": note, "assertion": assertion, "answer": answer }
    VerdictSummary {
        "cause": cause,
        "message": message,
        "chineseMessage": chinese_message,
        "before": before,
        "after": after,
    }
    NoteSummary {
        "id": id,
        "number": number,
        "selector": selector,
        "note": note,
        "url": url,
        "verdict": verdict,
        "status": status,
        "request": request,
    }
    PinDetails {
        "summary": summary,
        "assertion": assertion,
        "needsAssertion": needs_assertion,
        "reasonCode": reason_code,
        "result": result,
        "isRegression": is_regression,
        "isMeasured": is_measured,
        "images": images,
        "confirmedAssertion": confirmed_assertion,
        "edits": edits,
        "chineseEdits": chinese_edits,
        "sideEffects": side_effects,
        "messages": messages,
        "proposal": proposal,
        "isAgentListening": is_agent_listening,
        "isBusy": is_busy,
        "unsent": unsent,
    }
    PinSideEffect { "kind": kind, "node": node, "detail": detail, "chineseDetail": chinese_detail, "text": text }
    PinImage { "base64Png": base64_png, "width": width }
    PinMessage { "isFromUser": is_from_user, "text": text }
}

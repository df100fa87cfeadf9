//! The overlay's note form: the events that it emits and the commands that it accepts. The same form is used on a web
//! page and in the preview.

use serde_json::Value;

use super::calls::{self, OverlayCommand, ProbeCall};
pub use super::messages::{
    DraftOption, DraftOrigin, FormState, FormValues, LlmOption, NoteSummary, PinDetails, PinEvent, PinImage,
    PinMessage, PinSideEffect, RecordedStep, Recording, ReplayFailure, ScenarioValues, SelectionEvent, StepLabel,
};
use super::messages::{OverlayEvent, Pin, Probe};
use crate::error::{Error, Result};
use crate::json::Format;
use crate::store::UnsentText;

pub enum FormEvent {
    Typed(FormValues),
    Saved(FormValues),
    /// The user requests drafts from the LLM. `has_consented` is whether the user has just allowed its host.
    LlmRequested {
        form: FormValues,
        has_consented: bool,
    },
    Canceled,
    Pin {
        id: String,
        event: PinEvent,
    },
    /// The user accepts a pair, whose pin displayed `assertion` and `side_effects`.
    Confirmed {
        id: String,
        assertion: String,
        side_effects: Vec<String>,
    },
    /// The user allows a `request` that the pair's replay blocked.
    RequestAllowed {
        id: String,
        request: String,
    },
    /// The user wants to record the steps of a pair again.
    RecordingRequested {
        id: String,
    },
    Removed {
        id: String,
    },
}

impl FormValues {
    /// The assertion that the user typed, or the selected draft if it still applies to `note`, whose drafts are
    /// `drafts`. `isSelectionCurrent` in `overlay/picker/composer.js` applies the same rule to the display.
    pub fn get_assertion(&self, drafts: &[DraftOption]) -> Option<&str> {
        let assertion = self.assertion.trim();
        let drafts = || drafts.iter().map(|draft| &draft.assertion);
        let is_current = |origin: &DraftOrigin| {
            let has_edited_amount = !origin.assertions.contains(&self.assertion);
            origin.note == self.note
                || drafts().eq(&origin.assertions)
                || (has_edited_amount && drafts().any(|draft| strip_amounts(draft) == strip_amounts(assertion)))
        };
        (!assertion.is_empty() && self.draft_origin.as_ref().is_none_or(is_current)).then_some(assertion)
    }
}

/// Returns the parts of `assertion` without the number that follows each comparison.
fn strip_amounts(assertion: &str) -> Vec<&str> {
    assertion.split("= ").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.')).collect()
}

impl FormEvent {
    /// Returns `None` if `event` is an overlay event that is not a form event.
    pub fn from_json(event: &Value) -> Option<FormEvent> {
        FormEvent::from_overlay_event(Probe::decode(event).ok()?)
    }

    pub(in crate::page) fn from_overlay_event(event: OverlayEvent) -> Option<FormEvent> {
        let OverlayEvent { kind, form, pair_id: id, pin, request, side_effects, .. } = event;
        Some(match kind.as_str() {
            "typed" => FormEvent::Typed(form?),
            "saved" => FormEvent::Saved(form?),
            "llmRequested" => FormEvent::LlmRequested { form: form?, has_consented: false },
            "llmConsented" => FormEvent::LlmRequested { form: form?, has_consented: true },
            "canceled" => FormEvent::Canceled,
            "pin" => FormEvent::Pin { id: id?, event: pin? },
            "confirmed" => FormEvent::Confirmed { id: id?, assertion: form?.assertion, side_effects },
            "requestAllowed" => FormEvent::RequestAllowed { id: id?, request: request? },
            "recordingRequested" => FormEvent::RecordingRequested { id: id? },
            "removed" => FormEvent::Removed { id: id? },
            _ => return None,
        })
    }
}

pub trait NoteForm {
    /// Delivers the command `name` with the array `args`. Only the other methods of this trait call it.
    fn send_command(&self, name: &str, args: Value) -> Result<()>;

    fn show_form(&self, form_state: &FormState) -> Result<()> {
        send_call(self, calls::show_form(form_state))
    }

    fn show_drafts(&self, drafts: Vec<DraftOption>) -> Result<()> {
        send_call(self, calls::show_drafts(&drafts))
    }

    /// Displays `error` in the form. The user's input is preserved.
    fn show_error(&self, error: &Error) -> Result<()> {
        let mut chars = error.message.chars();
        let sentence: String = chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect();
        let text = format!("{sentence}. {}", error.hint).replace('`', "");
        let column = error.get_detail("column").and_then(Value::as_u64);
        send_call(self, calls::show_error(&text, column, &error.format_chinese()))
    }

    /// Reports that the assertion already holds, and offers to save it as a guard.
    fn offer_guard(&self) -> Result<()> {
        send_call(self, calls::offer_guard())
    }

    /// Reloads the page in browse mode.
    fn restart_recording(&self) -> Result<()> {
        send_call(self, calls::restart_recording())
    }

    /// Asks the user to go to the pair's state and select its element again.
    fn show_recording_hint(&self) -> Result<()> {
        send_call(self, calls::show_recording_hint())
    }

    fn set_replay_failures(&self, failures: &[ReplayFailure]) -> Result<()> {
        send_call(self, calls::set_replay_failures(failures))
    }

    fn set_note_list(&self, notes: &[NoteSummary], is_agent_listening: bool) -> Result<()> {
        send_call(self, calls::set_note_list(notes, is_agent_listening))
    }

    /// Updates the panel of a pin. Unless `should_open`, a closed panel stays closed.
    fn show_pin(&self, details: &PinDetails, should_open: bool) -> Result<()> {
        send_call(self, calls::show_pin(details, should_open))
    }

    /// `has_new_request` is whether the first of `drafts` is confident, and the stored note would not have given it.
    fn show_pin_drafts(&self, note: &str, drafts: &[DraftOption], has_new_request: bool) -> Result<()> {
        send_call(self, calls::show_pin_drafts(note, drafts, has_new_request))
    }

    fn finish_pin_save(&self, id: &str, saved: &UnsentText) -> Result<()> {
        send_call(self, calls::finish_pin_save(id, saved))
    }

    /// Closes the card. `action` is `saved`, `resolved`, `confirmed`, `allowed` or `removed`.
    fn confirm_action(&self, action: &str, id: &str) -> Result<()> {
        send_call(self, calls::confirm_action(action, id))
    }
}

/// Replaces the pins of the overlay that contains `note_form`.
pub(in crate::page) fn set_pins(note_form: &impl NoteForm, pins: &[Pin]) -> Result<()> {
    send_call(note_form, calls::set_pins(pins))
}

fn send_call(note_form: &(impl NoteForm + ?Sized), call: ProbeCall<OverlayCommand>) -> Result<()> {
    note_form.send_command(call.function_name, call.args)
}

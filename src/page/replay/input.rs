//! Sends real pointer and keyboard events to a tab.

use crate::error::Result;
use crate::json::{Value, json};
use crate::page::tab::Tab;
use crate::scenario::KeyChord;

/// A longer text is inserted at once, without key events.
const MAX_TYPED_CHARACTERS: usize = 100;

impl Tab {
    pub(super) fn move_pointer(&self, (x, y): (f64, f64)) -> Result<()> {
        self.dispatch_event("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y}))
    }

    /// `button` is `left` or `right`. On a touch device, one click of the left button is a tap.
    pub(super) fn click_at(&self, (x, y): (f64, f64), button: &str, click_count: u32) -> Result<()> {
        if self.view.has_touch && (button, click_count) == ("left", 1) {
            let touch_start = json!({"type": "touchStart", "touchPoints": [{"x": x, "y": y}]});
            self.dispatch_event("Input.dispatchTouchEvent", touch_start)?;
            return self.dispatch_event("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
        }
        self.move_pointer((x, y))?;
        for count in 1..=click_count {
            for event_type in ["mousePressed", "mouseReleased"] {
                let event = json!({"type": event_type, "x": x, "y": y, "button": button, "clickCount": count});
                self.dispatch_event("Input.dispatchMouseEvent", event)?;
            }
        }
        Ok(())
    }

    pub(super) fn press_key(&self, chord: &KeyChord) -> Result<()> {
        let (code, key_code) = chord.get_codes();
        let mut event = json!({
            "type": "rawKeyDown", "key": chord.get_key(), "code": code, "windowsVirtualKeyCode": key_code,
            "modifiers": chord.modifiers,
        });
        if let Some(text) = chord.get_text() {
            (event["type"], event["text"]) = ("keyDown".into(), text.into());
        }
        self.dispatch_event("Input.dispatchKeyEvent", event.clone())?;
        (event["type"], event["text"]) = ("keyUp".into(), "".into());
        self.dispatch_event("Input.dispatchKeyEvent", event)
    }

    /// Replaces the selection of the focused field with `text`.
    pub(super) fn type_text(&self, text: &str) -> Result<()> {
        let insert_text = |text: &str| self.dispatch_event("Input.insertText", json!({"text": text}));
        if text.chars().count() > MAX_TYPED_CHARACTERS {
            return insert_text(text);
        }
        let keys: Vec<String> = match text {
            "" => vec!["Delete".to_owned()],
            _ => text.chars().map(String::from).collect(),
        };
        // A line break is inserted, since the Enter key would submit the form.
        keys.iter().try_for_each(|key| match KeyChord::parse(if key == " " { "Space" } else { key }) {
            Some(chord) if key.is_ascii() => self.press_key(&chord),
            _ => insert_text(key),
        })
    }

    fn dispatch_event(&self, method: &'static str, params: Value) -> Result<()> {
        self.world.session.call_command(method, params).map(drop)
    }
}

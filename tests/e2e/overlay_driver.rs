//! Drives the overlay with real mouse and key events, and reads its closed shadow root over CDP.

use std::process::{Child, Stdio};

use nodepact::scenario::Reproduction;
use serde_json::{Value, json};

use crate::PageFixture;
use crate::support::browser::Tab;
use crate::support::project::Project;
use crate::support::wait_until;

/// The overlay in a tab.
pub struct OverlayDriver<'a> {
    /// The `nodepact annotate` process, or `None` if the overlay was opened by a tool call.
    pub process: Option<Child>,
    pub fixture: &'a PageFixture,
    pub tab: &'a Tab,
}

impl<'a> OverlayDriver<'a> {
    pub fn start_overlay(fixture: &'a PageFixture) -> OverlayDriver<'a> {
        let process = fixture
            .project
            .build_command(&["annotate", "--json"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let driver = OverlayDriver { process: Some(process), fixture, tab: &fixture.tab };
        driver.wait_for_condition("root.querySelector('.bar')");
        driver
    }

    pub fn evaluate_script(&self, expression: &str) -> Option<Value> {
        self.tab.evaluate_in_overlay("document", expression)
    }

    #[track_caller]
    pub fn wait_for_condition(&self, condition: &str) {
        let mut last_message = Value::Null;
        wait_until(condition, || {
            let script = format!("[Boolean({condition}), root.querySelector('.card[open] [role=alert]')?.textContent]");
            let mut result = self.evaluate_script(&script)?;
            // The output of a failed test then has the error that the card showed.
            if result[1] != last_message {
                last_message = result[1].take();
                println!("card message: {last_message}");
            }
            (result[0] == true).then_some(())
        });
    }

    pub fn click_control(&self, overlay_selector: &str) {
        self.click_with_count(overlay_selector, 1);
    }

    pub fn click_with_count(&self, overlay_selector: &str, click_count: u32) {
        let script = format!(
            "(control => {{
               if (!control?.checkVisibility()) return null;
               if (control.matches('.card :not(.actions *)')) control.scrollIntoView({{block: 'nearest'}});
               const {{x, y, width, height}} = control.getBoundingClientRect();
               return [x + width / 2, y + height / 2];
             }})(root.querySelector('{overlay_selector}'))"
        );
        let center = wait_until(overlay_selector, || self.evaluate_script(&script).filter(Value::is_array));
        self.tab.click_with_count((center[0].as_f64().unwrap(), center[1].as_f64().unwrap()), click_count);
    }

    pub fn select_element(&self, selector: &str) {
        self.tab.click_point(self.tab.get_element_center(selector));
        self.wait_for_note_focus();
    }

    /// Draws an ellipse around the element that matches `selector`, `margin` pixels from its edges.
    pub fn circle_element(&self, selector: &str, margin: f64) {
        let size = self.tab.evaluate_script(&format!(
            "(r => [r.width, r.height])(document.querySelector('{selector}').getBoundingClientRect())"
        ));
        self.draw_ellipse(
            self.tab.get_element_center(selector),
            [0, 1].map(|axis| size[axis].as_f64().unwrap() / 2.0 + margin),
        );
    }

    pub fn draw_ellipse(&self, center: (f64, f64), radii: [f64; 2]) {
        self.tab.draw_ellipse(center, radii);
        self.wait_for_note_focus();
    }

    pub fn wait_for_note_focus(&self) {
        self.wait_for_condition("root.activeElement?.matches('.card[open]:not([aria-busy=true]) .note')");
    }

    #[track_caller]
    pub fn wait_for_text(&self, overlay_selector: &str, text: &str) {
        self.wait_for_condition(&format!(
            "[...root.querySelectorAll('{overlay_selector}')].some(e => e.checkVisibility() && e.textContent.includes({}))",
            json!(text)
        ));
    }

    /// Types `assertion` and `note`, and presses Enter. `note` is typed last because its drafts shift the assertion
    /// field.
    pub fn submit_form(&self, note: &str, assertion: &str) {
        self.wait_for_drafts();
        self.click_control(".assertion");
        self.tab.type_text(assertion);
        self.click_control(".note");
        self.tab.press_keys("End");
        self.tab.type_text(note);
        self.tab.press_keys("Enter");
    }

    /// Waits until the binary has written `note`, which is not saved yet, to the store.
    pub fn wait_for_stored_note(&self, note: &str) {
        let path = self.fixture.project.resolve_path(".nodepact/unsaved.json");
        wait_until(note, || std::fs::read_to_string(&path).ok().filter(|text| text.contains(note)));
    }

    /// Waits until the drafts on the card, if any, are those of its current note.
    pub fn wait_for_drafts(&self) {
        self.wait_for_condition("root.querySelector('.offers').dataset.note == root.querySelector('.note').value");
    }

    /// Returns the text of each step on the card.
    pub fn list_step_labels(&self) -> Vec<String> {
        let labels = self.evaluate_script("[...root.querySelectorAll('.steps span')].map(label => label.textContent)");
        serde_json::from_value(labels.unwrap()).unwrap()
    }

    pub fn wait_for_saved_pair(&self) -> Value {
        self.wait_for_text(".status", "Saved");
        self.fixture.project.run_expecting_success(&["list"])["pairs"].as_array_mut().unwrap().pop().unwrap()
    }

    pub fn add_note(&self, selector: &str, note: &str, assertion: &str) -> Value {
        self.select_element(selector);
        self.submit_form(note, assertion);
        self.wait_for_saved_pair()
    }

    pub fn finish_session(mut self) -> Value {
        self.click_control(".done");
        let result = self.wait_for_result();
        assert_eq!(self.tab.evaluate_script("document.querySelector('nodepact-layer')"), Value::Null);
        result
    }

    pub fn wait_for_result(&mut self) -> Value {
        let output = self.process.take().unwrap().wait_with_output().unwrap();
        assert!(output.status.success());
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

impl Drop for OverlayDriver<'_> {
    fn drop(&mut self) {
        let _ = self.process.as_mut().map(|process| process.kill().and(process.wait()));
    }
}

/// Waits for the first replay of `pair`, and returns its failure message if the state was not reproduced.
pub fn wait_for_replay(project: &Project, pair: &Value) -> Option<String> {
    let path = format!(".nodepact/baseline/{}.json", pair["anchor_id"].as_str().unwrap());
    let failure = wait_until("the first replay", || {
        let metadata = nodepact::store::format::parse_json(project.read_file(&path).as_bytes());
        match nodepact::store::format::decode_baseline(&metadata).ok()?.scenario.reproduction {
            Reproduction::Unknown => None,
            Reproduction::Reproduced => Some(None),
            Reproduction::Failed { message, .. } => Some(Some(message)),
        }
    });
    // The pair's new steps are written after its baseline, under the same lock.
    std::fs::File::open(project.resolve_path(".nodepact/lock")).unwrap().lock().unwrap();
    failure
}

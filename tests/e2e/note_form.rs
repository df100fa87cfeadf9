//! Which assertion the note card saves, and how the overlay reports a failure of the probe.

use serde_json::{Value, json};

use crate::overlay_driver::OverlayDriver;
use crate::preview_driver::{EVAL_BRIDGE_SCRIPT, PreviewDriver};
use crate::support::browser::Tab;
use crate::{FORM_HTML, GAP_ASSERTION, PageFixture, create_project};

const HAS_SIZE_DRAFT: &str = "root.querySelector('.assertion').placeholder.startsWith('height()')";
const HAS_COLOR_DRAFT: &str = "root.querySelector('.assertion').placeholder.includes('green')";
const COLOR_ASSERTION: &str = "style(color) ~= green";
const CLOCK: &str = "<p style='width:460px;margin:auto'>Time: <span id=ticks>0</span></p><script>setInterval(() => ticks.textContent++, 150)</script>";

/// Evaluates `source` in the isolated world, where `probe` is the object that the binary calls.
pub fn evaluate_in_probe(tab: &Tab, source: &str) -> Value {
    let world = json!({"frameId": tab.call_method("Page.getFrameTree", json!({}))["frameTree"]["frame"]["id"], "worldName": *nodepact::page::WORLD_NAME});
    let context_id = tab.call_method("Page.createIsolatedWorld", world)["executionContextId"].take();
    let expression = format!("(probe => {{ {source} }})(globalThis[Symbol.for('nodepact')])");
    let mut reply = tab.call_method("Runtime.evaluate", json!({"expression": expression, "contextId": context_id}));
    assert_eq!(reply["exceptionDetails"], Value::Null);
    reply["result"]["value"].take()
}

fn replace_note(overlay: &OverlayDriver, note: &str) {
    overlay.evaluate_script("(root.querySelector('.note').focus(), root.querySelector('.note').select())");
    overlay.tab.type_text(note);
}

fn start_size_note(overlay: &OverlayDriver) {
    overlay.select_element("#submit");
    overlay.tab.call_method("Input.insertText", json!({"text": "make it bigger"}));
    overlay.wait_for_condition(HAS_SIZE_DRAFT);
}

fn save_assertion(overlay: &OverlayDriver) -> Value {
    overlay.tab.press_keys("Enter");
    overlay.wait_for_saved_pair()["assertion"].take()
}

#[test]
fn selected_draft_applies_only_while_the_note_has_the_same_drafts() {
    let fixture = PageFixture::new("");
    let overlay = OverlayDriver::start_overlay(&fixture);
    start_size_note(&overlay);
    overlay.click_control(".offer");
    replace_note(&overlay, "make the text green");
    overlay.wait_for_condition(&format!("{HAS_COLOR_DRAFT} && root.querySelector('.assertion').value == ''"));
    assert_eq!(save_assertion(&overlay), COLOR_ASSERTION);

    start_size_note(&overlay);
    overlay.click_control(".offer:nth-child(2)");
    let selected = overlay.evaluate_script("root.querySelector('.assertion').value").unwrap();
    replace_note(&overlay, "make it bigger, please");
    assert_eq!(save_assertion(&overlay), selected);

    for (note, expected) in [("make it bigger, please", "height() >= 60px"), ("make the text green", COLOR_ASSERTION)] {
        start_size_note(&overlay);
        overlay.evaluate_script("root.querySelector('.amount').select()");
        fixture.tab.type_text("60");
        replace_note(&overlay, note);
        assert_eq!(save_assertion(&overlay), expected);
    }
}

#[test]
fn draft_that_was_out_of_date_when_clicked_is_not_saved() {
    let fixture = PageFixture::new("");
    let overlay = OverlayDriver::start_overlay(&fixture);
    start_size_note(&overlay);
    evaluate_in_probe(
        &fixture.tab,
        "const sendCommand = probe.sendOverlayCommand; probe.sendOverlayCommand = (name, args) => name == 'showDrafts' || sendCommand(name, args)",
    );
    replace_note(&overlay, "make the text green");
    overlay.click_control(".offer");
    overlay.wait_for_condition("root.querySelector('.assertion').value.startsWith('height()')");
    assert_eq!(save_assertion(&overlay), COLOR_ASSERTION);
}

#[test]
fn typed_assertion_survives_a_new_note_a_second_node_and_a_reload() {
    let fixture = PageFixture::new("");
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    start_size_note(&overlay);
    overlay.click_control(".offer");
    overlay.evaluate_script("root.querySelector('.assertion').select()");
    tab.type_text(GAP_ASSERTION);
    replace_note(&overlay, "too close");
    tab.with_shift(|| tab.click_point(tab.get_element_center("h1")));
    overlay.wait_for_condition("root.querySelector('.assertion').placeholder.includes('h1')");
    tab.reload_page();
    overlay.wait_for_condition("root.activeElement?.value == 'too close'");
    assert_eq!(save_assertion(&overlay), GAP_ASSERTION);
}

#[test]
fn preview_discards_a_selected_draft_when_the_note_changes() {
    let project = create_project();
    project.write_file("form.html", format!("{FORM_HTML}{EVAL_BRIDGE_SCRIPT}"));
    let preview = PreviewDriver::start_preview(&project, "form.html");
    preview.select_element("#submit");
    preview.tab.type_text("make it bigger");
    preview.wait_for_overlay_condition(HAS_SIZE_DRAFT);
    preview.tab.press_keys("Tab Enter");
    preview.wait_for_overlay_condition("root.querySelector('.assertion').value.startsWith('height()')");
    preview.wait_for_overlay_condition("(root.querySelector('.note').select(), true)");
    preview.save_note("make the text green");
    assert_eq!(project.run_expecting_success(&["list"])["pairs"][0]["assertion"], COLOR_ASSERTION);
}

#[test]
fn probe_exception_is_a_coded_error_that_includes_the_note() {
    let fixture = PageFixture::new("");
    let mut overlay = OverlayDriver::start_overlay(&fixture);
    start_size_note(&overlay);
    evaluate_in_probe(&fixture.tab, "probe.pollPickerEvent = () => { throw new Error('injected') }");
    let output = overlay.process.take().unwrap().wait_with_output().unwrap();
    let error = serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take();
    assert_eq!((output.status.code(), &error["code"]), (Some(2), &json!("browser_error")));
    assert_eq!(error["details"]["result"]["unsaved_note"], "make it bigger");
    assert!(["injected", "make it bigger"].iter().all(|text| error["message"].as_str().unwrap().contains(text)));
    let log = fixture.project.read_file(".nodepact/activity.jsonl");
    assert!(log.contains("overlay_failed") && log.contains("make it bigger"), "{log}");
}

#[test]
fn failed_masking_is_retried_on_save_and_reported_if_it_fails_again() {
    let fixture = PageFixture::new(CLOCK);
    let overlay = OverlayDriver::start_overlay(&fixture);
    evaluate_in_probe(
        &fixture.tab,
        "probe.original = probe.detectDynamicContent; probe.detectDynamicContent = () => { throw new Error('injected') }",
    );
    overlay.select_element("#submit");
    overlay.submit_form("restyle it", "changed()");
    overlay.wait_for_text(".message", "Dynamic content could not be masked");
    evaluate_in_probe(&fixture.tab, "probe.detectDynamicContent = probe.original");
    assert_eq!(save_assertion(&overlay), "changed()");
    let baseline: Value = serde_json::from_str(&fixture.project.read_file(".nodepact/baseline/submit.json")).unwrap();
    assert_eq!(baseline["movers"], json!(["#ticks"]));
}

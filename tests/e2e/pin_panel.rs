//! The panel of a pin, and the note list.

use serde_json::json;

use crate::conversation::VAGUE_NOTE;
use crate::note_form::evaluate_in_probe;
use crate::overlay_driver::OverlayDriver;
use crate::support::browser::Browser;
use crate::support::wait_until;
use crate::{GAP_ASSERTION, PageFixture};

fn open_pin(overlay: &OverlayDriver) {
    overlay.wait_for_condition("!root.querySelector('.card').open && root.querySelector('.pin')?.checkVisibility()");
    overlay.click_control(".pin");
    overlay.wait_for_note_focus();
    overlay.wait_for_condition("root.querySelector('.before canvas').width");
}

#[test]
fn typed_text_survives_escape_a_reload_and_the_end_of_the_process() {
    let fixture = PageFixture::with_gap_pair("");
    let (project, tab) = (&fixture.project, &fixture.tab);
    let has_text = "root.querySelector('.card[open] .answer')?.value == '还是太近'";
    let overlay = OverlayDriver::start_overlay(&fixture);
    open_pin(&overlay);
    overlay.click_control(".answer");
    tab.type_text("还是太近");
    tab.press_keys("Escape");
    open_pin(&overlay);
    overlay.wait_for_condition(has_text);
    tab.reload_page();
    overlay.wait_for_condition(has_text);
    drop(overlay);
    tab.reload_page();
    let overlay = OverlayDriver::start_overlay(&fixture);
    open_pin(&overlay);
    overlay.wait_for_condition(has_text);
    overlay.click_control(".check");
    overlay.wait_for_condition("root.querySelector('.now canvas')?.width");
    assert_eq!(project.run_expecting_success(&["watch"])["notes"][0]["verdict"], "NOT_DONE");
    project.run_check(&[]);
    overlay.click_control(".send");
    overlay.wait_for_condition("root.querySelector('.from-user') && !root.querySelector('.answer').value");
    assert_eq!(project.run_expecting_success(&["watch"])["notes"][0]["thread"][0]["author"], "user");
    project.run_check(&[]);
    assert_eq!(project.run_expecting_success(&["watch", "--timeout", "0"])["notes"], json!([]));
}

#[test]
fn rewording_offers_new_drafts_and_an_assertion_can_be_edited_after_the_fix() {
    let fixture = PageFixture::new("");
    let (project, tab) = (&fixture.project, &fixture.tab);
    project.run_expecting_success(&["annotate", "--selector", "#submit", "--note", "make it red"]);
    let overlay = OverlayDriver::start_overlay(&fixture);
    open_pin(&overlay);
    overlay.evaluate_script("root.querySelector('.note').select()");
    tab.type_text("make it green");
    overlay.wait_for_text(".offer[aria-pressed=true]", "green");
    tab.save_screenshot("pin-reworded");
    tab.press_keys("Enter");
    let pair = overlay.wait_for_saved_pair();
    assert!(pair["assertion"].as_str().unwrap().contains("green") && pair.get("edited").is_none(), "{pair}");
    assert_eq!(pair["annotation"], "make it green");

    fixture.apply_fix();
    overlay.wait_for_condition("!root.querySelector('.status').textContent.includes('Saved')");
    open_pin(&overlay);
    overlay.click_control(".edit");
    for (assertion, selector, text) in [("gap(", ".message[role=alert]", "."), (GAP_ASSERTION, ".status", "Saved")] {
        overlay.evaluate_script("root.querySelector('.card[open] .assertion').select()");
        tab.type_text(assertion);
        tab.press_keys("Enter");
        overlay.wait_for_text(selector, text);
    }
    assert_eq!(project.run_expecting_success(&["list"])["pairs"][0]["assertion"], GAP_ASSERTION);
}

#[test]
fn list_reaches_a_removed_element_and_each_state_fits_in_both_languages() {
    for (language, note, question, reason) in [
        ("en-US", VAGUE_NOTE, "Do you mean the space above the button?", "new defects"),
        ("zh-CN", "感觉怪怪的", "是指按钮上方的间距吗？", "新的问题"),
    ] {
        let browser = Browser::with_options(&["--headless", &format!("--accept-lang={language}")], &[]);
        let fixture = PageFixture::with_browser(browser, "<style>main{max-width:90vw}</style><p id=ad>Sale</p>");
        let (project, tab) = (&fixture.project, &fixture.tab);
        project.run_expecting_success(&["annotate", "--selector", "#submit", "--note", note]);
        project.add_pair("#ad", "absent()");
        project.run_expecting_success(&["propose", "submit", "--assert", GAP_ASSERTION]);
        project.run_expecting_success(&["reply", "submit", "--text", question]);
        fixture.site.replace_in_file("index.html", "<p id=ad>Sale</p>", "");
        fixture.append_css("#undo{color:#2563eb}");
        project.run_check(&[]);
        let overlay = OverlayDriver::start_overlay(&fixture);
        let save_screenshots = |state: &str| {
            for (scheme, width) in [("light", 1000), ("dark", 375)] {
                let metrics = json!({"width": width, "height": 720, "deviceScaleFactor": 1, "mobile": false});
                tab.call_method("Emulation.setDeviceMetricsOverride", metrics);
                let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
                tab.call_method("Emulation.setEmulatedMedia", features);
                overlay.wait_for_condition(&format!(
                    "innerWidth == {width} && root.querySelector('.notes').checkVisibility()"
                ));
                overlay
                    .wait_for_condition("root.querySelector('.done').getBoundingClientRect().right < innerWidth - 12");
                overlay.click_control(".notes");
                overlay.wait_for_text(".note-row", note);
                if state == "proposal" {
                    tab.save_screenshot(&format!("list-{language}-{scheme}"));
                }
                overlay.click_control(if state == "proposal" { ".note-row" } else { ".note-row + .note-row" });
                overlay.wait_for_text(".result", if state == "proposal" { "" } else { reason });
                overlay.wait_for_condition(
                    "(card => card.scrollWidth <= card.clientWidth && card.getBoundingClientRect().right <= innerWidth)
                     (root.querySelector('.card[open]'))",
                );
                tab.save_screenshot(&format!("pin-{state}-{language}-{scheme}"));
                if (state, scheme) != ("proposal", "dark") {
                    tab.press_keys("Escape");
                }
            }
        };
        save_screenshots("defect");
        save_screenshots("proposal");
        overlay.click_control(".decline");
        let get_pair = || project.run_expecting_success(&["list"])["pairs"][0].take();
        let pair = wait_until("the answer", || Some(get_pair()).filter(|pair| pair["thread"][1].is_object()));
        assert_eq!((pair.get("proposal"), &pair["needs_assertion"]), (None, &json!(true)));
    }
}

#[test]
fn reload_does_not_reopen_a_panel_whose_closing_the_binary_missed() {
    let fixture = PageFixture::with_gap_pair("");
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    open_pin(&overlay);
    evaluate_in_probe(
        tab,
        "const {pollPickerEvent} = probe;
         probe.pollPickerEvent = async token => {
            probe.isDroppingEvents = true;
            return {...await pollPickerEvent(token), event: null};
         }",
    );
    wait_until("the next poll", || evaluate_in_probe(tab, "return probe.isDroppingEvents").as_bool());
    tab.press_keys("Escape");
    overlay.wait_for_condition("!root.querySelector('.card').open");
    tab.reload_page();
    open_pin(&overlay);
}

#[test]
fn chinese_pin_has_legible_wide_images_and_chinese_details() {
    let browser = Browser::with_options(&["--headless", "--accept-lang=zh-CN"], &[]);
    let html = "<p id=banner style='width:96vw;text-align:center;background:#def'>全场满 200 元包邮，仅限今天</p>";
    let fixture = PageFixture::with_browser(browser, html);
    let (project, tab) = (&fixture.project, &fixture.tab);
    project.add_pair("#banner", "style(font-weight) >= 600");
    fixture.append_css("#banner{font-weight:700}#undo{color:#eee;background:#eee}");
    assert_eq!(project.run_check(&[]), ["side_effects"]);
    project.run_expecting_success(&["report", "--lang", "zh", "--out", "report.html"]);
    assert!(project.read_file("report.html").contains("内容的对比度只有 1.0:1"));
    let overlay = OverlayDriver::start_overlay(&fixture);
    open_pin(&overlay);
    overlay.wait_for_text(".side-effect .tip", "内容的对比度只有 1.0:1");
    overlay.wait_for_condition(
        "[...root.querySelectorAll('.image')].filter(({firstChild: canvas, scrollLeft, clientWidth}) =>
            canvas.offsetWidth >= 0.79 * canvas.width && Math.abs(scrollLeft + clientWidth / 2 - canvas.offsetWidth / 2) < 150
         ).length == 2",
    );
    tab.save_screenshot("pin-wide");
    project.replace_in_file(".nodepact/steer.yaml", "value: \"600\"", "value: \"500\"");
    overlay.wait_for_text(".unconfirmed", "断言被改过");
    fixture.site.replace_in_file("index.html", html, "");
    fixture.append_css("");
    project.run_check(&[]);
    overlay.wait_for_text(".result .tip", "请恢复这个元素");
    tab.save_screenshot("pin-error");
}

//! What the preview's panel says, and what it does after a mistake.

use serde_json::json;

use crate::create_project;
use crate::preview_driver::{EVAL_BRIDGE_SCRIPT, PreviewDriver, list_notes};
use crate::support::browser::Browser;
use crate::support::http_client::ServerProcess;
use crate::support::project::Project;
use crate::support::wait_until;

fn create_document_project(body: &str) -> Project {
    let project = create_project();
    project.write_file("a.html", format!("<!doctype html>{EVAL_BRIDGE_SCRIPT}{body}"));
    project
}

fn add_note(project: &Project, file: &str, selector: &str, assertion: &str) {
    let flags = ["--selector", selector, "--note", "Change it", "--assert", assertion];
    project.run_expecting_success(&[&["annotate", "--file-path", file][..], &flags].concat());
}

#[test]
fn panel_explains_a_failure_and_lists_the_versions_of_a_deleted_file() {
    let project = create_project();
    project.write_file("a.html", format!("<!doctype html>{EVAL_BRIDGE_SCRIPT}<h1 style=width:123px>A</h1><p>B</p>"));
    for selector in ["h1", "p"] {
        let flags =
            ["--selector", selector, "--note", "Wider", "--assert", "width() >= 5000px", "--viewport", "800x600"];
        project.run_expecting_success(&[&["annotate", "--file-path", "a.html"][..], &flags].concat());
    }
    let preview = PreviewDriver::start_preview(&project, "a.html");
    preview.click_control(".check-all");
    preview.wait_for_text(".note .reason", "Measured: 123");
    preview.wait_for_text(".note .where", "800 px");
    let (x, y) = preview.tab.get_element_center(".note .dismiss");
    for click_count in [1, 2] {
        for event_type in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": event_type, "x": x, "y": y, "button": "left", "clickCount": click_count});
            preview.tab.call_method("Input.dispatchMouseEvent", event);
        }
        preview
            .tab
            .wait_for_condition("document.querySelector('.note.dismissed') && !document.querySelector('[aria-busy]')");
    }
    assert_eq!(list_notes(&project).iter().filter(|note| note["status"] == "open").count(), 1);

    std::fs::remove_file(project.resolve_path("a.html")).unwrap();
    preview.wait_for_text(".banner", "a.html");
    preview.click_control(".tabs .versions");
    preview.click_control(".version .checkout");
    wait_until("the checkout", || project.resolve_path("a.html").exists().then_some(()));
}

#[test]
fn unchecked_note_is_judged_after_each_change_and_stays_new_to_watch() {
    let project = create_document_project("<link rel=stylesheet href=a.css><h1>Title</h1><p>Text</p>");
    project.write_file("a.css", "h1 { color: black }");
    add_note(&project, "a.html", "h1", "style(color) == red");
    let preview = PreviewDriver::start_preview(&project, "a.html");
    preview.wait_for_document_condition("window.isSameLoad = true");
    project.write_file("a.css", "h1 { color: blue }");
    preview.wait_for_text(".note.NOT_DONE .reason", "rgb(0, 0, 255)");
    assert_eq!(preview.evaluate_in_document("window.isSameLoad"), true);
    project.replace_in_file("a.html", "<h1>", "<h1 style=color:green>");
    preview.wait_for_text(".note.NOT_DONE .reason", "rgb(0, 128, 0)");

    let count_new_notes = || project.run_json(&["watch", "--timeout", "0"]).1["notes"].as_array().unwrap().len();
    assert_eq!(count_new_notes(), 1);
    assert_eq!(project.run_check(&[]), ["assertion_fails"]);
    assert_eq!(count_new_notes(), 0);
    project.replace_in_file("a.html", "green", "red");
    preview.tab.wait_for_condition("document.querySelector('.note.DONE')");
    assert_eq!(count_new_notes(), 0);
}

#[test]
fn half_typed_note_survives_a_killed_preview_and_enter_twice_saves_it_once() {
    let project = create_document_project("<h1>Title</h1>");
    let PreviewDriver { mut server, browser, .. } = {
        let preview = PreviewDriver::start_preview(&project, "a.html");
        preview.select_element("h1");
        preview.tab.type_text("标题 make it ");
        preview
    };
    let read_unsaved_note = || {
        let mut entries = project.resolve_path(".nodepact/unsaved").read_dir().ok()?.flatten();
        let entry = entries.find(|entry| !entry.file_name().to_string_lossy().contains('.'))?;
        std::fs::read_to_string(entry.path()).ok()
    };
    wait_until("the stored note", || read_unsaved_note().filter(|text| text.contains("make it \"")));
    server.process.kill().unwrap();
    server.process.wait().unwrap();

    let preview = PreviewDriver::new(ServerProcess::spawn_server(&project, &["preview", "a.html"]), browser);
    preview.wait_for_overlay_condition("root.activeElement?.value == '标题 make it '");
    preview.tab.press_keys("End");
    preview.tab.type_text("red");
    preview.tab.press_keys("Enter Enter");
    preview.wait_for_overlay_condition("root.querySelector('.pin:not([hidden])')");
    preview.wait_for_overlay_condition("!root.querySelector('.status').textContent.includes('connection')");
    let notes = list_notes(&project);
    assert_eq!((notes.len(), &notes[0]["annotation"]), (1, &json!("标题 make it red")));
    wait_until("the stored note to be deleted", || read_unsaved_note().is_none().then_some(()));
}

#[test]
fn note_closed_with_escape_returns_after_a_reload() {
    let project = create_document_project("<h1>Title</h1>");
    let preview = PreviewDriver::start_preview(&project, "a.html");
    preview.select_element("h1");
    preview.tab.type_text("make it red");
    preview.tab.press_keys("Escape");
    preview.wait_for_overlay_condition("!root.querySelector('.card').open");
    preview.reload_panel();
    preview.select_element("h1");
    preview.save_note("");
    assert_eq!(list_notes(&project)[0]["annotation"], "make it red");
}

#[test]
fn note_without_a_pin_is_edited_from_the_panel() {
    let project = create_document_project("<h1>Title</h1><p id=text>Text</p>");
    add_note(&project, "a.html", "#text", "changed()");
    project.replace_in_file("a.html", "<p id=text>Text</p>", "");
    let preview = PreviewDriver::start_preview(&project, "a.html");
    preview.wait_for_text(".note .reason", "The element is gone");
    preview.click_control(".note .edit");
    preview.wait_for_overlay_condition("root.activeElement?.value == 'Change it'");
    preview.tab.save_screenshot("editing");
    preview.tab.press_keys("End");
    preview.tab.type_text(" now");
    preview.tab.press_keys("Enter");
    preview.wait_for_text(".note .text", "Change it now");
    assert_eq!(list_notes(&project)[0]["annotation"], "Change it now");
}

#[test]
fn numbers_start_at_one_in_each_file_and_a_pin_stays_inside_the_phone_frame() {
    let project = create_document_project("<br><table style='width:900px;background:#eee'><tr><td>Wide</table>");
    project.write_file("b.html", "<!doctype html><h1>Other</h1>");
    add_note(&project, "b.html", "h1", "style(color) == red");
    add_note(&project, "a.html", "table", "width() <= 375px");
    assert!(list_notes(&project).iter().all(|note| note["number"] == 1));
    let preview = PreviewDriver::start_preview(&project, "a.html");
    preview.click_control(".devices .phone");
    preview.wait_for_document_condition("innerWidth == 375");
    preview.wait_for_overlay_condition(
        "((pin, frame) => pin?.textContent == '1' && pin.getBoundingClientRect().left > frame.left
            && pin.getBoundingClientRect().right <= frame.right)
         (root.querySelector('.pin:not([hidden])'), root.ownerDocument.querySelector('.document').getBoundingClientRect())",
    );
}

#[test]
fn finished_removal_is_not_drifted_and_a_refused_resolve_is_one_sentence() {
    let project = create_document_project("<link rel=stylesheet href=a.css><h1>Title</h1><p id=old>Old</p>");
    project.write_file("a.css", "h1 { color: black }");
    add_note(&project, "a.html", "#old", "absent()");
    project.replace_in_file("a.html", "<p id=old>Old</p>", "");
    assert_eq!(project.run_check(&[]), ["done"]);
    let server = ServerProcess::spawn_server(&project, &["preview", "a.html", "--watch", "false"]);
    let preview = PreviewDriver::new(server, Browser::acquire_headless());
    preview.tab.wait_for_condition("document.querySelector('.note.DONE .resolve')");
    assert_eq!(preview.tab.evaluate_script("document.querySelector('.note').textContent.includes('Drifted')"), false);

    project.replace_in_file("a.html", "</h1>", "</h1><p id=old>Old</p>");
    preview.click_control(".note .resolve");
    preview.tab.wait_for_condition(
        "document.querySelector('.toast').textContent == 'The note is not done, so it stays open.'",
    );
}

#[test]
fn pins_stay_after_a_patch_without_file_watching() {
    let project = create_document_project("<h1>Title</h1><p>Text</p>");
    add_note(&project, "a.html", "h1", "style(color) == red");
    let server = ServerProcess::spawn_server(&project, &["preview", "a.html", "--watch", "false"]);
    let preview = PreviewDriver::new(server, Browser::acquire_headless());
    let patches = json!([{"selector": "p", "action": "set_text", "content": "New"}]).to_string();
    project.run_expecting_success(&["patch", "apply", "--version-id", "a.html", "--patches", &patches]);
    preview.click_control(".tabs .versions");
    preview.wait_for_text(".version", "v1.1");
    preview.select_element("p");
    preview.save_note("make it bold");
    preview.wait_for_overlay_condition("root.querySelectorAll('.pin:not([hidden])').length == 2");
}

#[test]
fn broken_link_old_version_and_missing_token_are_explained() {
    let project = create_document_project("<h1>Before</h1><a href=missing.html>Link</a>");
    let preview = PreviewDriver::start_preview(&project, "a.html");
    let broken_link_script =
        "new Promise(resolve => document.body.append(Object.assign(document.createElement('iframe'),
        {src: 'missing.html', onload: ({target}) => resolve(target.contentDocument.body.textContent)})))";
    assert_eq!(preview.evaluate_in_document(broken_link_script), "404: /missing.html does not exist in the project.");
    preview.click_element("a");
    preview.wait_for_text(".banner", "another page");
    preview.tab.save_screenshot("broken-link");
    preview.click_control(".banner .back");
    preview.tab.wait_for_condition("document.querySelector('.banner').hidden");

    project.replace_in_file("a.html", "Before", "After");
    preview.wait_for_document_condition("document.querySelector('h1').textContent == 'After'");
    preview.click_control(".tabs .versions");
    preview.wait_for_text(".version", "v1.1");
    preview.click_control(".version:first-child .name");
    preview.wait_for_text(".banner", "with today's linked files");
    preview.wait_for_document_condition("document.querySelector('h1').textContent == 'Before'");

    let tab = preview.browser.open_tab(&format!("http://127.0.0.1:{}/", preview.server.port));
    tab.wait_for_condition("document.querySelector('.banner')?.textContent.includes('address is incomplete')");
}

#[test]
fn document_keeps_the_full_width_of_a_phone() {
    let languages: &[&str] =
        if std::env::var_os("SCREENSHOT_DIRECTORY").is_some() { &["en", "zh-CN"] } else { &["en"] };
    for language in languages {
        let project = create_document_project("<h1>Title</h1><p>Text</p>");
        add_note(&project, "a.html", "h1", "style(color) == red");
        project.run_check(&[]);
        let preview = PreviewDriver::start_in_language(&project, "a.html", language);
        let metrics = json!({"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        preview.tab.call_method("Emulation.setDeviceMetricsOverride", metrics);
        preview.reload_panel();
        preview.wait_for_document_condition("innerWidth == 375");
        preview.tab.wait_for_condition(
            "(({width, height}) => width == 390 && height > 400)(document.querySelector('main').getBoundingClientRect())
             && [...document.querySelectorAll('header button')].every(button => button.getBoundingClientRect().right <= 390)",
        );
        preview.tab.save_screenshot(&format!("{language}-390"));
        preview.select_element("p");
        preview.tab.save_screenshot(&format!("{language}-390-composing"));
    }
}

#[test]
fn diff_image_marks_changed_text_and_not_the_text_that_it_moved() {
    let project = create_document_project(
        "<div id=card style='width:300px;padding:12px;border:1px solid #888'><h2 style=margin:0>Heading</h2>
         <p id=text>The first line is untouched,<br>and so is the second.</p></div><div>A neighbor below</div>",
    );
    add_note(&project, "a.html", "#card", "changed()");
    project.replace_in_file("a.html", "margin:0", "margin:0;padding-bottom:9px;color:#c00");
    let result = project.run_json(&["check"]).1;
    let png =
        std::fs::read(project.resolve_path(result["results"][0]["render_diff"]["diff_artifact"].as_str().unwrap()))
            .unwrap();
    if let Some(directory) = std::env::var_os("SCREENSHOT_DIRECTORY") {
        std::fs::write(std::path::Path::new(&directory).join("moved-diff.png"), &png).unwrap();
    }
    let image = nodepact::pixels::Image::decode_png(&png, u64::MAX).unwrap();
    let list_rows = |is_match: fn(&[u8; 4]) -> bool| -> Vec<usize> {
        // A changed border spans the card, and changed text does not.
        let is_text_row = |row: &[[u8; 4]]| (8..200).contains(&row.iter().filter(|pixel| is_match(pixel)).count());
        image
            .pixels()
            .chunks(image.width() as usize)
            .enumerate()
            .filter(|(_, row)| is_text_row(row))
            .map(|(y, _)| y)
            .collect()
    };
    let (changed_rows, moved_rows) =
        (list_rows(|pixel| pixel[2] == 0), list_rows(|pixel| pixel[2] > pixel[0].saturating_add(80)));
    assert!(changed_rows.last().unwrap() < moved_rows.first().unwrap(), "{changed_rows:?} {moved_rows:?}");
}

#[test]
fn card_takes_keys_before_the_binary_answers_and_errors_are_in_chinese() {
    let project = create_document_project("<h1>Title</h1>");
    let preview = PreviewDriver::start_in_language(&project, "a.html", "zh-CN");
    let tab = &preview.tab;
    tab.evaluate_script(
        "const {prototype} = WebSocket, {send} = prototype, queue = [];
         prototype.send = function (text) { queue.push(() => send.call(this, text)) };
         window.resumeSending = () => { prototype.send = send; queue.forEach(sendMessage => sendMessage()) }; 0",
    );
    preview.click_control(".modes .element");
    preview.click_element("h1");
    tab.type_text("make it ");
    preview.wait_for_overlay_condition(
        "root.activeElement?.matches('.card[open][aria-busy=true] .note') && root.activeElement.value == 'make it '",
    );
    tab.evaluate_script("resumeSending()");
    preview.wait_for_note_focus();
    preview.save_note("green");
    assert_eq!(list_notes(&project)[0]["annotation"], "make it green");

    let script = "import('/preview/api_client.js')
        .then(client => client.callTool('checkout_version', {version_id: 'missing'})).catch(error => error.message)";
    assert_eq!(tab.evaluate_script(script), "找不到这个版本。请刷新版本列表。");
}

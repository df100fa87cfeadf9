//! Creating, editing and evaluating pairs, in scenarios that the case files do not cover.

use std::fs;

use nodepact::pixels::{Image, Region};
use serde_json::json;

use crate::{FORM_HTML, GAP_ASSERTION, PageFixture, STEER_PATH};

fn read_image(fixture: &PageFixture, path: &str) -> Image {
    Image::decode_png(&fs::read(fixture.project.resolve_path(path)).unwrap(), u64::MAX).unwrap()
}

#[test]
fn check_result_has_documented_fields() {
    let fixture = PageFixture::with_gap_pair("");
    fixture.apply_fix();
    let report = fixture.project.run_expecting_success(&["check", "#submit"]);
    assert_eq!((&report["verdict"], &report["counts"]), (&json!("DONE"), &json!({"DONE": 1})));
    let result = &report["results"][0];
    let expected = json!({
        "node": "#submit", "anchor_id": "submit", "anchor_fp": "99ceb4", "matched_by": "selector", "match_score": 1,
        "url": fixture.site.resolve_url(""), "tab": fixture.tab.id, "annotation": "a note", "assertion": GAP_ASSERTION, "before": 4, "after": 14,
        "assertion_pass": true, "verdict": "DONE", "reason_code": "done",
    });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&result[key], value, "{key}"));
    let diff = &result["render_diff"];
    let [after, diff_image] =
        ["artifact", "diff_artifact"].map(|key| read_image(&fixture, diff[key].as_str().unwrap()));
    assert_eq!((diff["total_px"].as_u64(), after.bounds()), (Some(after.bounds().area()), diff_image.bounds()));
    assert!(after.pixels().contains(&[0x25, 0x63, 0xeb, 255]) && diff_image.pixels().contains(&[255, 0, 0, 255]));
    assert!(diff["changed_px"].as_u64().unwrap() > 100 && diff["noise_ratio"] == 0);
    assert_eq!(fixture.project.run_expecting_success(&["list"])["pairs"][0]["verdict"], "DONE");

    fixture.project.write_file(
        "nodepact.yaml",
        fixture.project.read_file("nodepact.yaml") + "oracle: {capture_scale: 2, epsilon: 0.9}\n",
    );
    assert_eq!(fixture.project.run_check(&[]), ["no_visible_change"]);
    assert_eq!(read_image(&fixture, ".nodepact/diffs/submit.after.png").width(), 2 * after.width());
}

#[test]
fn bad_selectors_and_assertions_store_nothing() {
    let PageFixture { project, .. } = &PageFixture::new("");
    for (selector, assertion, code) in [
        ("#a[", "changed()", "bad_selector"),
        ("", "changed()", "bad_selector"),
        ("button", "changed()", "bad_selector"),
        ("#nothing", "changed()", "anchor_not_found"),
        ("#submit >>> b", "changed()", "anchor_not_found"),
        ("#submit", "gap(#nothing, #submit) >= 1", "anchor_not_found"),
        ("#submit", "gap(#submit, button#submit) >= 1", "bad_assertion"),
        ("#submit", "looks nicer", "bad_assertion"),
        ("#submit", "style(colour) == red", "bad_assertion"),
        ("#submit", "style(color) == redd", "bad_assertion"),
        ("#submit", "style(color) == var(--none)", "bad_assertion"),
        ("#submit", "style(display) >= block", "bad_assertion"),
    ] {
        project.assert_error_code(&["annotate", "--selector", selector, "--note", "n", "--assert", assertion], code);
    }
    project.assert_error_code(
        &["annotate", "--selector", "h1", "--note", "n", "--assert", "changed()", "--guard"],
        "bad_assertion",
    );
    project.assert_error_code(&["annotate", "--selector", "h1", "--note", "n", "--ignore", "["], "bad_selector");
    assert!(!project.resolve_path(STEER_PATH).exists());
}

#[test]
fn corrupt_baseline_fails_only_its_pair() {
    let fixture = PageFixture::with_gap_pair("");
    let project = &fixture.project;
    (0..3).for_each(|_| drop(project.add_pair("#submit", GAP_ASSERTION)));
    project.write_file(".nodepact/baseline/submit.png", "not an image");
    project.write_file(".nodepact/baseline/submit-2.json", "{");
    fs::remove_file(project.resolve_path(".nodepact/baseline/submit-3.png")).unwrap();
    assert_eq!(project.run_check(&[]), ["baseline_missing", "baseline_missing", "baseline_missing", "assertion_fails"]);
    assert!(project.assert_error_code(&["remove", "#submit"], "pair_ambiguous").contains("submit-4"));
    project.run_expecting_success(&["rebaseline"]);
    fixture.apply_fix();
    assert_eq!(project.run_check(&[]), ["done"; 4]);
    project.run_expecting_success(&["remove", "submit-2"]);
    assert!(
        !project.resolve_path(".nodepact/baseline/submit-2.png").exists()
            && !project.resolve_path(".nodepact/diffs/submit-2.diff.png").exists()
    );
}

#[test]
fn guards_pass_without_change_and_detect_regression() {
    let fixture = PageFixture::with_gap_pair("");
    let project = &fixture.project;
    let passing_pair = project.add_pair("#undo", "style(color) == #fff");
    assert!(passing_pair["already_holds"] == true && passing_pair["notice"].as_str().unwrap().contains("--guard"));
    project.run_expecting_success(&[
        "annotate",
        "--selector",
        "#undo",
        "--note",
        "n",
        "--assert",
        "style(color) == white",
        "--guard",
    ]);
    assert_eq!(project.run_check(&[]), ["assertion_fails", "no_visible_change", "done"]);

    fixture.apply_fix();
    let rebaseline_result = project.run_expecting_success(&["rebaseline"]);
    assert_eq!(
        (&rebaseline_result["results"][0]["guard"], &rebaseline_result["results"][0]["before"]),
        (&json!(true), &json!(14))
    );
    assert!(project.run_expecting_success(&["list"])["pairs"][0]["verdict"].is_null());
    assert_eq!(project.run_check(&[]), ["done"; 3]);
    fixture.append_css("#email{margin-bottom:0}#undo{opacity:0}");
    assert_eq!(project.run_check(&[]), ["assertion_fails", "not_seen", "not_seen"]);
    assert_eq!(project.run_json(&["rebaseline", "undo"]).1["results"][0]["error"], "not_seen");
}

#[test]
fn manually_edited_assertion_still_requires_change() {
    let fixture = PageFixture::with_gap_pair("");
    let project = &fixture.project;
    project.replace_in_file(STEER_PATH, "px: 12", "px: 2");
    let result = project.run_json(&["check"]).1["results"][0].take();
    assert_eq!(
        (&result["reason_code"], &result["edited"], &result["before"]),
        (&json!("no_visible_change"), &json!(GAP_ASSERTION), &json!(null))
    );
    project.replace_in_file(STEER_PATH, "px: 2", "px: 14");
    fixture.apply_fix();
    assert_eq!(project.run_check(&[]), ["done"]);

    let text = project.read_file(STEER_PATH);
    let block = &text[text.find("    assertion:").unwrap()..text.find("    baseline_measure").unwrap()];
    project.replace_in_file(STEER_PATH, block, "    assertion: \"gap(#submit, #undo) >= 1px\"\n");
    fixture.append_css("#email{margin-bottom:4px}");
    assert_eq!(project.run_check(&[]), ["no_visible_change"]);
    project.replace_in_file(STEER_PATH, ">= 1px", ">= 30px");
    fixture.append_css("#undo{margin-left:30px}");
    assert_eq!(project.run_check(&[]), ["unconfirmed_edit"]);
    project.run_expecting_success(&["confirm"]);
    assert_eq!(project.run_check(&[]), ["done"]);
}

#[test]
fn manual_pair_edits_do_not_count_as_change() {
    let fixture = PageFixture::new("<style>main{width:50%}</style>");
    let project = &fixture.project;
    project.add_pair("#email", "changed()");
    let original_yaml = project.read_file(STEER_PATH);
    for (old, new, code) in [
        ("selector: \"#email\"", "selector: form > input", "no_visible_change"),
        ("selector: \"#email\"", "selector: h1", "baseline_missing"),
        ("width: 1280", "width: 800", "baseline_missing"),
        ("color_scheme: light", "color_scheme: dark", "baseline_missing"),
        ("url: http://127.0.0.1", "url: http://localhost", "wrong_page"),
    ] {
        project.write_file(STEER_PATH, &original_yaml);
        project.replace_in_file(STEER_PATH, old, new);
        assert_eq!(project.run_check(&[]), [code], "{new}");
    }
}

#[test]
fn changes_in_ignored_elements_do_not_count() {
    let fixture = PageFixture::new("<p id=total><b id=price>128</b> for the year</p>");
    let project = &fixture.project;
    project.run_expecting_success(&[
        "annotate",
        "--selector",
        "#total",
        "--note",
        "n",
        "--assert",
        "changed()",
        "--ignore",
        "#price",
    ]);
    project.add_pair("#total", "changed()");
    project.write_file(STEER_PATH, project.read_file(STEER_PATH) + "    ignore: [\"#price\"]\n");
    fixture.site.replace_in_file("index.html", ">128<", ">31415<");
    fixture.tab.reload_page();
    assert_eq!(project.run_check(&[]), ["no_visible_change"; 2]);
    fixture.append_css("#total{color:red}");
    let report = project.run_expecting_success(&["check"]);
    assert_eq!(report["results"][1]["changes"][0], "color: rgb(0, 0, 0) → rgb(255, 0, 0)");
}

#[test]
fn pairs_on_several_routes_pass_in_one_check() {
    let fixture = PageFixture::with_gap_pair("");
    let PageFixture { site, tab, project, browser } = &fixture;
    site.write_file("other.html", FORM_HTML);
    tab.navigate_to(&site.resolve_url("other.html?a=1&b=2"));
    project.add_pair("#submit", GAP_ASSERTION);
    fixture.widen_gap();
    site.replace_in_file("other.html", "margin-bottom:4px", "margin-bottom:20px");
    tab.navigate_to(&site.resolve_url("other.html?b=2&a=1#settings"));
    let tabs = browser.list_tab_urls();
    let results = project.run_expecting_success(&["check"])["results"].take();
    assert_eq!([&results[0]["tab"], &results[1]["tab"]], ["background", &tab.id]);
    assert_eq!((browser.list_tab_urls(), tab.evaluate_script("document.hidden")), (tabs, json!(false)));
    assert_eq!(project.run_check(&["--url", "http://localhost:1"]), ["wrong_page"; 2]);
}

#[test]
fn legacy_pair_is_evaluated_against_its_baseline_image() {
    let fixture = PageFixture::new("");
    let project = &fixture.project;
    // The legacy Node.js tool captures the element's box plus 16px on each side, as nodepact does for a single element.
    project.add_pair("#submit", "changed()");
    let (baseline_image, text) = (read_image(&fixture, ".nodepact/baseline/submit.png"), project.read_file(STEER_PATH));
    let anchor = &text[text.find("      selector").unwrap()..text.find("    annotation").unwrap()];
    project.write_file(
        ".nodepact/baseline/submit.png",
        baseline_image.crop_region(Region { x: 1, ..baseline_image.bounds() }).encode_png(),
    );
    fs::remove_file(project.resolve_path(".nodepact/baseline/submit.json")).unwrap();
    fs::remove_file(project.resolve_path(".nodepact/confirmed.json")).unwrap();
    let gap = "{kind: gap, a: \"#email\", b: \"#submit\", op: \">=\", px: 12}\n    baseline_measure: 4";
    let format_entry =
        |id: &str, assertion: &str| format!("  - anchor:\n      id: {id}\n{anchor}    assertion: {assertion}\n");
    project.write_file(
        STEER_PATH,
        format!("version: 1\npairs:\n{}{}", format_entry("gap", gap), format_entry("look", "{kind: changed}")),
    );

    assert_eq!(project.run_check(&[]), ["assertion_fails", "no_visible_change"]);
    fixture.site.replace_in_file("index.html", "id=submit", "id=save");
    fixture.apply_fix();
    assert_eq!(project.run_check(&[]), ["done", "no_visible_change"]);
    fixture.append_css("#save{background:green}");
    assert_eq!(project.run_expecting_success(&["check"])["results"][0]["before"], 4);

    // The first check recorded their confirmation.
    project.replace_in_file(STEER_PATH, "px: 12", "px: 6");
    fixture.append_css("#email{margin-bottom:8px}");
    assert_eq!(project.run_check(&[]), ["unconfirmed_edit", "done"]);
    fixture.append_css("#email{margin-bottom:14px}");

    // Both pairs share one baseline file, so the rebaselined pair gets a new file.
    project.run_expecting_success(&["rebaseline", "look"]);
    assert_eq!(project.run_check(&[]), ["done", "no_visible_change"]);
}

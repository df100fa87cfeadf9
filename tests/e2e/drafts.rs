//! Rule-based drafts, from the note to the verdict.

use std::fs;
use std::sync::Mutex;

use serde_json::{Value as Json, json};
use toml::{Table, Value};

use crate::PageFixture;
use crate::overlay_driver::OverlayDriver;
use crate::support::project::Project;

/// The number of browsers that score notes concurrently.
const WORKER_COUNT: usize = 2;

/// `NOTES_FILE` names another notes file, and `ONLY` selects notes by their text.
#[test]
fn first_draft_is_useful_and_rarely_misleading() {
    let notes_file = std::env::var("NOTES_FILE").map(|path| fs::read_to_string(path).unwrap());
    let case_file: Table = notes_file.as_deref().unwrap_or(include_str!("../cases/notes.toml")).parse().unwrap();
    let (pages, filter) =
        (case_file.values().filter(|page| page.is_table()), std::env::var("ONLY").unwrap_or_default());
    let cases = pages.flat_map(|page| page["notes"].as_array().unwrap().iter().map(move |case| (page, case)));
    let is_selected = |case: &Value| filter.split('|').any(|text| case["note"].as_str().unwrap().contains(text));
    let queue = Mutex::new(cases.filter(|(_, case)| is_selected(case)).collect::<Vec<_>>().into_iter());
    let run_worker = || {
        let fixture = PageFixture::new("");
        let cases = std::iter::from_fn(|| queue.lock().unwrap().next());
        let get_html = |page: &Value| [&case_file["head"], &page["html"]].map(|part| part.as_str().unwrap()).concat();
        cases.map(|(page, case)| score_note(&fixture, &get_html(page), case)).collect::<Vec<_>>()
    };
    let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKER_COUNT).map(|_| scope.spawn(run_worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let [useful_count, misleading_count] = [Outcome::Useful, Outcome::Misleading]
        .map(|expected| outcomes.iter().filter(|outcome| **outcome == expected).count());
    let summary = format!("{useful_count} useful and {misleading_count} misleading of {} notes", outcomes.len());
    println!("{summary}");
    // These are regression bounds. The rules were tuned on these notes.
    assert!(useful_count * 100 >= outcomes.len() * 84 && misleading_count * 100 <= outcomes.len() * 5, "{summary}");
}

#[test]
fn result_lists_drafts_with_measurements() {
    let PageFixture { project, .. } = &PageFixture::new("");
    let result = add_note(project, "#submit", "提交按钮和上面的邮箱输入框太近了");
    let expected_draft = json!({"assertion": "gap(#email, #submit) >= 8px", "label": "gap to #email: 4px → at least 8px", "label_zh": "与 #email 的间距：4px → 至少 8px", "confidence": "high"});
    assert_eq!((&result["drafts"][0], &result["assertion"]), (&expected_draft, &expected_draft["assertion"]));
    let result = add_note(project, "#submit", "");
    assert_eq!([&result["drafts"][0]["confidence"], &result["assertion"]], ["low", "changed()"]);
    assert_eq!(add_note(project, "#submit", "too close")["drafts"][0]["assertion"], expected_draft["assertion"]);
    assert_eq!(add_note(project, "#submit", "hmm")["assertion"], "changed()");
    assert_eq!(add_note(project, "#submit", "color: redd")["assertion"], "changed()");
    let guard = project.run_expecting_success(&["annotate", "--selector", "h1", "--note", "too big", "--guard"]);
    assert_eq!(guard["assertion"], "unchanged()");
}

#[test]
fn legibility_complaint_is_not_parsed_as_requested_style() {
    let PageFixture { project, .. } = &PageFixture::new(
        "<style>#submit{background:#93c5fd}</style><b id=tag style='font-size:9px;padding:2px 8px;background:#111;color:#fff'>New</b>",
    );
    for note_text in ["white on light blue is hard to read", "浅蓝底白字看不清", "Too faint to read", "太浅了，看不清"]
    {
        assert_eq!(add_note(project, "#submit", note_text)["assertion"], "contrast() >= 4.5");
    }
    let result = add_note(project, "#tag", "can barely read this, tiny");
    assert!(result["assertion"].as_str().unwrap().starts_with("style(font-size) >="), "{result}");
}

#[test]
fn neighbors_are_found_in_shadow_roots_frames_and_large_pages() {
    let siblings_html =
        "<div id=a style='background:#ddd'>One</div><div id=b style='background:#ccc;margin-top:2px'>Two</div>";
    let PageFixture { project, .. } = &PageFixture::new(&format!(
        "<div id=host><template shadowrootmode=closed>{siblings_html}</template></div><iframe id=frame srcdoc=\"{siblings_html}\"></iframe>\
         <ul>{}</ul>",
        "<li><b>Row</b></li>".repeat(10_000)
    ));
    for host_selector in ["#host", "#frame"] {
        let result = add_note(project, &format!("{host_selector} >>> #b"), "leave 16px above");
        assert_eq!(result["assertion"], format!("gap({host_selector} >>> #a, {host_selector} >>> #b) >= 16px"));
    }
    let result = add_note(project, "li:nth-of-type(5000)", "leave 16px above");
    assert!(result["assertion"].as_str().unwrap().contains("li:nth-of-type(4999)"), "{result}");
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Outcome {
    /// The first draft is `high`, fails before the fix, accepts the right fix and rejects the wrong one.
    Useful,
    /// The first draft is `high`, but not useful.
    Misleading,
    /// The first draft is `low`.
    Abstained,
}

/// Creates a pair from the note of `case` on the page `html`, checks both fixes, and prints the first draft.
fn score_note(PageFixture { site, tab, project, .. }: &PageFixture, html: &str, case: &Value) -> Outcome {
    let get_string = |key: &str| case.get(key).and_then(Value::as_str).unwrap_or_default();
    let load_page = |css: &str, replacement: Option<&Value>| {
        let mut html = format!("{html}<style>{}</style><style>{css}</style>", get_string("start"));
        if let Some(replacement) = replacement {
            html = html.replacen(replacement[0].as_str().unwrap(), replacement[1].as_str().unwrap(), 1);
        }
        site.write_file("index.html", &html);
        tab.reload_page();
    };
    load_page("", None);
    let mut args = vec!["annotate", "--selector", get_string("on"), "--note", get_string("note")];
    let related_selectors = case.get("with").and_then(Value::as_array).into_iter().flatten();
    args.extend(related_selectors.flat_map(|selector| ["--related", selector.as_str().unwrap()]));
    let (_, result) = project.run_json(&args);
    let draft = &result["drafts"][0];
    let (outcome, verdicts) = if draft["confidence"] == "high" {
        let verdicts = [["wrong_css", "wrong_swap"], ["css", "swap"]].map(|[css_key, swap_key]| {
            load_page(get_string(css_key), case.get(swap_key));
            project.run_check(&[]).remove(0)
        });
        let is_useful = result["already_holds"] == false && verdicts[0] != "done" && verdicts[1] == "done";
        (
            if is_useful { Outcome::Useful } else { Outcome::Misleading },
            format!("wrong fix: {}, right fix: {}", verdicts[0], verdicts[1]),
        )
    } else {
        (Outcome::Abstained, result["message"].as_str().unwrap_or("low").to_owned())
    };
    println!("{outcome:?} {}  =>  {}  ({verdicts})", get_string("note"), draft["assertion"].as_str().unwrap_or("-"));
    if project.resolve_path(".nodepact").exists() {
        fs::remove_dir_all(project.resolve_path(".nodepact")).unwrap();
    }
    outcome
}

#[track_caller]
fn add_note(project: &Project, selector: &str, note: &str) -> Json {
    project.run_expecting_success(&["annotate", "--selector", selector, "--note", note])
}

#[test]
fn reference_element_is_never_behind_the_dialog() {
    let PageFixture { project, .. } = &PageFixture::new(
        "<div style='position:fixed;inset:0;background:#0008'><div style='margin:100px auto;width:300px;background:#fff'>\
         <p id=text style=margin:0>Remove this member?</p><button id=confirm style=margin-top:60px>Remove</button></div></div>",
    );
    for note_text in ["too close", "same height as Reset", "left-align it with the input"] {
        let drafts = add_note(project, "#confirm", note_text)["drafts"].to_string();
        assert!(["#email", "#submit", "#undo", "h1"].iter().all(|selector| !drafts.contains(selector)), "{drafts}");
    }
}

#[test]
fn clause_is_about_the_element_that_draws_the_property() {
    let PageFixture { project, .. } = &PageFixture::new(
        "<div id=cell><span id=tag style='background:#eee'>Paid</span></div>\
         <div id=card><h3 id=name>Revenue</h3><p style=color:gray>This month</p></div>",
    );
    assert_eq!(
        add_note(project, "#cell", "make it green")["assertion"],
        "each(#tag, style(background-color) ~= green)"
    );
    assert_eq!(add_note(project, "#card", "the title should be red")["assertion"], "each(#name, style(color) ~= red)");
    assert_eq!(add_note(project, "#card", "make the text red")["drafts"][0]["confidence"], "low");
}

#[test]
fn card_drafts_from_the_hover_values() {
    let fixture = PageFixture::new("<style>#submit:hover{font-size:20px}</style>");
    let overlay = OverlayDriver::start_overlay(&fixture);
    overlay.select_element("#submit");
    fixture.tab.call_method("Input.insertText", json!({"text": "on hover make the font 2px bigger"}));
    overlay.wait_for_condition("root.querySelector('.assertion').placeholder == 'style(font-size) == 22px'");
}

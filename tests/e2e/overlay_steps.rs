//! The steps that the overlay and the preview record from real input, and their first replay.

use serde_json::{Value, json};

use crate::note_form::evaluate_in_probe;
use crate::overlay_driver::{OverlayDriver, wait_for_replay};
use crate::preview_driver::{EVAL_BRIDGE_SCRIPT, PreviewDriver};
use crate::support::browser::Browser;
use crate::support::project::Project;
use crate::{PageFixture, STEER_PATH, create_project};

const ORDERS_HTML: &str = "<style>table{margin:0 400px}#modal{position:fixed;inset:0;background:#0006}
    #modal form{width:300px;margin:120px 100px;padding:20px;background:#fff}#modal input{display:block}</style>
    <input id=search placeholder=Search><time id=clock></time><table id=orders></table><button id=help>Help</button>
    <script>
    setInterval(() => clock.textContent = new Date().toISOString(), 200);
    const renderRows = () => orders.innerHTML = ['Northwind', 'Contoso'].map(name =>
      `<tr><td>${name}<td><button class=edit data-name=${name}><span>Edit</span></button>`).join('');
    renderRows();
    const openModal = html => {
      document.body.insertAdjacentHTML('beforeend', `<div id=modal role=dialog><form>${html}
        <button type=button id=cancel>Cancel</button></form></div>`);
      cancel.onclick = () => (modal.remove(), renderRows());
    };
    help.onclick = () => openModal('<p>Ask us</p>');
    orders.onclick = ({target}) => setTimeout(() => {
      openModal(`<h2 id=heading>${target.closest('button').dataset.name}</h2><label>Code <input id=code></label>
        <input id=key type=password><p id=error hidden></p><button type=button id=check>Check</button>`);
      check.onclick = () => Object.assign(error, {hidden: code.value.length < 5, textContent: 'The code is too long'});
    }, 200);
    </script>";

const MENUS_HTML: &str = "<style>nav{display:flex;gap:80px;margin:0 300px}nav>*{position:relative;padding:8px}
    #list,.popup{position:absolute;width:140px;margin:0;padding:8px;background:#eee}#list{display:none;top:100%}
    #products:hover #list{display:block}#account{background:#fff;color:#000}#submit:hover{color:#ff0}#email:focus{background:#fee}</style>
    <nav><div id=products><a id=all href=#>Products</a><p id=list><a id=phones href=#>Phones</a></p></div>
    <button id=account>Account</button></nav><p style='margin:0 300px;height:200px'>Text behind the menus</p>
    <script>let timer;
    const closeMenu = () => timer = setTimeout(() => document.querySelector('.popup')?.remove(), 150);
    account.onmouseleave = closeMenu;
    account.onmouseenter = () => {
      const {left, bottom} = account.getBoundingClientRect();
      document.body.insertAdjacentHTML('beforeend',
        `<div class=popup style='left:${left}px;top:${bottom}px'><b id=logout>Log out</b></div>`);
      Object.assign(document.body.lastChild, {onmouseenter: () => clearTimeout(timer), onmouseleave: closeMenu});
    };</script>";

const RED_ASSERTION: &str = "style(color) == red";

fn click_element(fixture: &PageFixture, selector: &str) {
    fixture.tab.wait_for_condition(&format!("document.querySelector({})?.checkVisibility()", json!(selector)));
    fixture.tab.click_point(fixture.tab.get_element_center(selector));
}

/// Starts the overlay in browse mode, runs `browse`, and selects the element that matches `selector`.
fn select_after<'a>(fixture: &'a PageFixture, selector: &str, browse: impl FnOnce()) -> OverlayDriver<'a> {
    let overlay = OverlayDriver::start_overlay(fixture);
    overlay.click_control(".browse");
    browse();
    fixture.tab.wait_for_condition(&format!("document.querySelector({})?.checkVisibility()", json!(selector)));
    overlay.click_control(".element");
    overlay.select_element(selector);
    overlay
}

/// Saves the open card with `RED_ASSERTION`, and returns the pair's steps once a replay has reproduced it.
#[track_caller]
fn save_reproduced_note(overlay: &OverlayDriver, note: &str) -> Value {
    overlay.submit_form(note, RED_ASSERTION);
    get_reproduced_steps(&overlay.fixture.project, &overlay.wait_for_saved_pair())
}

#[track_caller]
fn get_reproduced_steps(project: &Project, pair: &Value) -> Value {
    assert_eq!(wait_for_replay(project, pair), None, "{}", project.read_file(STEER_PATH));
    let id = pair["anchor_id"].as_str().unwrap();
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    let steps = &pairs.as_array().unwrap().iter().find(|other| other["anchor_id"] == id).unwrap()["steps"];
    if steps.is_null() { json!([]) } else { steps.clone() }
}

#[test]
fn steps_are_reduced_to_the_inputs_that_reveal_the_element() {
    let fixture = PageFixture::new(ORDERS_HTML);
    let overlay = select_after(&fixture, "#heading", || {
        click_element(&fixture, "#search");
        fixture.tab.type_text("irrelevant");
        for selector in ["#help", "#cancel", "tr:first-child span", "#cancel", "tr:last-child span"] {
            click_element(&fixture, selector);
        }
    });
    assert_eq!(overlay.list_step_labels(), ["click Edit in the row Contoso"]);
    fixture.tab.save_screenshot("card-steps");
    assert_eq!(save_reproduced_note(&overlay, "make it red").as_array().unwrap().len(), 1);
    overlay.finish_session();

    // The step follows its row when the rows are reordered.
    fixture.site.replace_in_file("index.html", "['Northwind', 'Contoso']", "['Contoso', 'Northwind']");
    fixture.tab.reload_page();
    assert_eq!(fixture.project.run_check(&[]), ["assertion_fails"]);
    fixture.append_css("#heading{color:red}");
    assert_eq!(fixture.project.run_check(&[]), ["done"]);
}

#[test]
fn typed_text_stays_in_the_store_and_a_password_is_not_recorded() {
    let fixture = PageFixture::new(ORDERS_HTML);
    let overlay = select_after(&fixture, "#error", || {
        for (selector, text) in
            [("#search", "irrelevant"), ("tr span", ""), ("#code", "Zq7-private"), ("#key", "hunter2")]
        {
            click_element(&fixture, selector);
            fixture.tab.type_text(text);
        }
        // As a "show password" button does.
        fixture.tab.evaluate_script("key.type = 'text'");
        fixture.tab.type_text("!");
        click_element(&fixture, "#check");
    });
    assert_eq!(overlay.list_step_labels(), ["click Edit in the row Northwind", "type in Code", "click Check"]);
    assert_eq!(save_reproduced_note(&overlay, "make it red")[1], "type #code $NODEPACT_SECRET_TYPED_CODE");
    let result = overlay.finish_session().to_string();
    fixture.tab.reload_page();
    let report = fixture.project.run_json(&["check"]).1;
    assert_eq!(report["results"][0]["reason_code"], "assertion_fails");

    let list_files_with = |text: &str| {
        let mut grep = fixture.project.build_program_command("grep".as_ref(), &["-rlF", text, ".nodepact"]);
        String::from_utf8(grep.output().unwrap().stdout).unwrap()
    };
    assert_eq!(list_files_with("Zq7-private"), ".nodepact/baseline/error.json\n");
    assert_eq!([list_files_with("hunter2"), list_files_with("irrelevant")], ["", ""]);
    assert!(!format!("{result}{report}").contains("Zq7"));
}

#[test]
fn navigation_becomes_the_route_and_keys_and_selections_are_steps() {
    let fixture = PageFixture::new(
        "<button id=first>Open</button><button id=go hidden>Go</button><p id=slide>one</p>
         <select id=plan><option>Basic<option>Team</select><p id=seats hidden>Five seats</p>
         <script>let index = 0; first.onclick = () => go.hidden = false;
         go.onclick = () => history.pushState(null, '', '?deck');
         onkeydown = ({key}) => { if (key == 'ArrowRight') slide.textContent = ['one', 'two', 'three'][++index] };
         plan.onchange = () => seats.hidden = false</script>",
    );
    let overlay = select_after(&fixture, "#slide", || {
        ["#first", "#go", "h1"].iter().for_each(|selector| click_element(&fixture, selector));
        fixture.tab.press_keys("ArrowRight ArrowRight");
        fixture.tab.evaluate_script("plan.focus()");
        fixture.tab.press_keys("ArrowDown");
        fixture.tab.wait_for_condition("!seats.hidden");
    });
    assert_eq!(save_reproduced_note(&overlay, "red"), json!(["press ArrowRight", "press ArrowRight"]));
    assert!(fixture.project.read_file(STEER_PATH).contains("/?deck"));
    overlay.select_element("#seats");
    assert_eq!(save_reproduced_note(&overlay, "red"), json!(["select #plan \"Team\""]));
}

#[test]
fn effect_of_an_input_is_attributed_to_it_when_the_next_input_precedes_the_scan() {
    for (field, edit) in [("plan", "ArrowDown"), ("key", "")] {
        let fixture = PageFixture::new(
            "<p id=slide>one</p><select id=plan><option>Basic<option>Team</select><input id=key type=password>
             <script>onkeydown = ({key}) => { if (key == 'ArrowRight') slide.textContent = 'two' }</script>",
        );
        let tab = &fixture.tab;
        let overlay = select_after(&fixture, "#slide", || {
            // A busy browser handles pending input before timers.
            let delay_timers =
                "probe.timer = setTimeout; setTimeout = (task, ms) => (0, probe.timer)(task, ms < 300 ? 9e4 : ms)";
            evaluate_in_probe(tab, delay_timers);
            tab.press_keys("ArrowRight");
            tab.evaluate_script(&format!("{field}.focus()"));
            if edit.is_empty() {
                tab.type_text("x")
            } else {
                tab.press_keys(edit)
            }
            evaluate_in_probe(tab, "setTimeout = probe.timer");
        });
        assert_eq!(overlay.list_step_labels(), ["press ArrowRight"], "{field}");
    }
}

#[test]
fn input_is_recorded_in_shadow_roots_and_frames() {
    let fixture = PageFixture::new("");
    let (site, tab) = (&fixture.site, &fixture.tab);
    site.write_file(
        "inner.html",
        "<!doctype html><body style=margin:0><style>*{height:150px;width:300px;margin:0}</style>
         <button id=more onclick='more.hidden = true; detail.hidden = false'>More</button><p id=detail hidden>Detail</p>",
    );
    let html =
        "<x-box id=box><template shadowrootmode=open><button id=show onclick='inner.hidden = false'>Show</button>
        </template></x-box><iframe id=inner hidden src=inner.html></iframe>";
    site.write_file("index.html", &format!("{}{html}", crate::FORM_HTML));
    tab.reload_page();
    let overlay = select_after(&fixture, "#inner", || {
        click_element(&fixture, "#box");
        tab.wait_for_condition("inner.contentWindow.innerWidth");
        // The frame receives input once it has been painted.
        tab.evaluate_script("new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))");
        click_element(&fixture, "#inner");
    });
    assert_eq!(save_reproduced_note(&overlay, "red"), json!(["click #box >>> #show", "click #inner >>> #more"]));
}

#[test]
fn scrolling_is_a_step_when_it_loads_the_element_of_a_later_step() {
    let fixture = PageFixture::new(
        "<div id=feed style='height:150px;width:300px;overflow:auto'><p style=height:100px>One<p style=height:100px>Two
         <p id=last>Three</div><p id=answer hidden>Answer</p><script>feed.onscroll = () => {
           if (feed.scrollTop < 100 || window.ask) return;
           feed.insertAdjacentHTML('beforeend', '<button id=ask onclick=\"answer.hidden = false\">Ask</button>');
         }</script>",
    );
    let overlay = select_after(&fixture, "#answer", || {
        let (x, y) = fixture.tab.get_element_center("#feed");
        for condition in ["window.ask", "feed.scrollTop + feed.clientHeight >= feed.scrollHeight - 1"] {
            let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 500});
            fixture.tab.call_method("Input.dispatchMouseEvent", event);
            fixture.tab.wait_for_condition(condition);
        }
        click_element(&fixture, "#ask");
    });
    assert_eq!(save_reproduced_note(&overlay, "red"), json!(["scroll #last", "click #ask"]));
}

#[test]
fn unreduced_steps_are_used_when_a_dependency_is_invisible() {
    let fixture = PageFixture::new(
        "<p id=prize hidden>Prize</p><script>let isArmed; undo.onclick = () => isArmed = true;
         submit.onclick = () => prize.hidden = !isArmed</script>",
    );
    let overlay = select_after(&fixture, "#prize", || {
        ["#undo", "#submit"].iter().for_each(|selector| click_element(&fixture, selector));
    });
    assert_eq!(overlay.list_step_labels(), ["click 提交"]);
    assert_eq!(save_reproduced_note(&overlay, "red"), json!(["click #undo", "click #submit"]));
}

#[test]
fn stored_preference_is_not_a_step() {
    let fixture = PageFixture::new(
        "<style>.dark{background:#333}</style><script>const showTheme = () => document.body.className = localStorage.theme ?? '';
         showTheme(); undo.onclick = () => (localStorage.theme = localStorage.theme ? '' : 'dark', showTheme())</script>",
    );
    let overlay = select_after(&fixture, "h1", || click_element(&fixture, "#undo"));
    assert_eq!(save_reproduced_note(&overlay, "red"), json!([]));
}

#[test]
fn hover_menus_stay_open_for_the_selection() {
    let fixture = PageFixture::new(MENUS_HTML);
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    for (trigger, item) in [("#all", "#phones"), ("#account", "#logout")] {
        let is_open = format!("document.querySelector('{item}')?.checkVisibility()");
        tab.move_mouse(tab.get_element_center(trigger));
        tab.wait_for_condition(&is_open);
        overlay.select_element(item);
        overlay.click_control(".note");
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert_eq!(tab.evaluate_script(&is_open), true);
        tab.save_screenshot("card-hover-menu");
        assert_eq!(save_reproduced_note(&overlay, "red"), json!([format!("hover {trigger}")]));
        tab.move_mouse((5.0, 5.0));
        tab.wait_for_condition(&format!("!{is_open}"));
    }
    // The menu that the pointer opens on the way is not part of a note on its trigger.
    overlay.select_element("#account");
    assert_eq!(tab.evaluate_script("!document.querySelector('.popup')"), true);
    assert_eq!(save_reproduced_note(&overlay, "red"), json!([]));
    overlay.finish_session();
    assert_eq!(fixture.project.run_check(&[]), ["assertion_fails"; 3]);
    fixture.append_css("#phones,#logout,#account{color:red}");
    assert_eq!(fixture.project.run_check(&[]), ["done"; 3]);
}

#[test]
fn note_or_button_chooses_the_state_and_checkboxes_add_devices() {
    let fixture = PageFixture::new(&format!("<meta name=viewport content='width=device-width'>{MENUS_HTML}"));
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    for (note, state) in [
        ("too pale on hover", "hover"),
        ("鼠标悬停时太浅", "hover"),
        ("no focus ring", "focus"),
        ("获得焦点后太浅", "focus"),
        ("too pale when not hovered", "normal"),
        ("focus on the hover menu", "normal"),
    ] {
        overlay.select_element("#submit");
        tab.type_text(note);
        overlay.wait_for_condition(&format!("root.querySelector('.state-{state}').ariaPressed == 'true'"));
        overlay.click_control(".cancel");
    }
    // White is the button's color without hover, which must not make this a guard.
    overlay.select_element("#submit");
    overlay.submit_form("keep it white on hover", "style(color) == white");
    assert_eq!(get_reproduced_steps(&fixture.project, &overlay.wait_for_saved_pair()), json!(["hover #submit"]));
    overlay.select_element("#email");
    overlay.click_control(".state-focus");
    assert_eq!(save_reproduced_note(&overlay, "red, not as on hover"), json!(["focus #email"]));
    overlay.select_element("h1");
    [".phone", ".dark"].iter().for_each(|selector| overlay.click_control(selector));
    save_reproduced_note(&overlay, "red");
    overlay.finish_session();

    assert_eq!(fixture.project.run_check(&[]), ["assertion_fails"; 3]);
    let phone_defect = "@media (pointer:coarse) and (prefers-color-scheme:dark){h1{color:var(--defect)}}";
    fixture.append_css(&format!("#submit:hover{{color:#fff}}#email:focus,h1{{color:red}}{phone_defect}"));
    assert_eq!(fixture.project.run_check(&[]), ["done", "done", "assertion_fails"]);
    fixture.append_css("h1{--defect:red}");
    assert_eq!(fixture.project.run_check(&[]), ["done"; 3]);
}

#[test]
fn pin_offers_to_record_a_state_that_did_not_come_back() {
    for (language, label, pin_text) in [
        ("en-US", "click Edit in the row Contoso", "could not be reproduced"),
        ("zh-CN", "点击“Contoso”一行的“Edit”", "没能重现"),
    ] {
        let browser = Browser::with_options(&["--headless", &format!("--accept-lang={language}")], &[]);
        let fixture = PageFixture::with_browser(browser, ORDERS_HTML);
        let (project, tab) = (&fixture.project, &fixture.tab);
        let overlay = select_after(&fixture, "#heading", || click_element(&fixture, "tr:last-child span"));
        assert_eq!(overlay.list_step_labels(), [label]);
        tab.save_screenshot(&format!("card-{language}"));
        overlay.click_control(".remove-step");
        overlay.submit_form("make it red", RED_ASSERTION);
        overlay.wait_for_text(".pin.unreproduced", "1!");
        // The pin stays within reach when its dialog is closed.
        overlay.click_control(".browse");
        click_element(&fixture, "#cancel");
        overlay.wait_for_condition("root.querySelector('.pin').getBoundingClientRect().x < 20");
        tab.save_screenshot(&format!("pin-{language}"));
        overlay.click_control(".pin");
        overlay.wait_for_text(".unreproduced", pin_text);
        tab.save_screenshot(&format!("pin-card-{language}"));

        tab.evaluate_script("window.isOld = true");
        overlay.click_control(".record-steps");
        tab.wait_for_condition("!window.isOld");
        overlay.wait_for_condition("root.querySelector('.rerecording .browse')?.ariaPressed == 'true'");
        tab.save_screenshot(&format!("rerecording-{language}"));
        click_element(&fixture, "tr:last-child span");
        tab.wait_for_condition("window.heading");
        overlay.click_control(".element");
        overlay.select_element("#heading");
        tab.press_keys("Enter");
        overlay.wait_for_condition("!root.querySelector('.card').open");
        let result = overlay.finish_session();
        assert_eq!(
            (result["pairs"].as_array().unwrap().len(), &result["pairs"][0]["annotation"]),
            (1, &json!("make it red"))
        );
        tab.reload_page();
        assert_eq!(project.run_check(&[]), ["assertion_fails"]);
    }
}

#[test]
fn one_click_allows_a_blocked_read() {
    for language in ["en-US", "zh-CN"] {
        let fixture = PageFixture::with_browser(
            Browser::with_options(&["--headless", &format!("--accept-lang={language}")], &[]),
            "<p id=detail hidden>Detail</p><script>
             undo.onclick = () => fetch('/api/orders/detail', {method: 'POST'}).then(() => detail.hidden = false)</script>",
        );
        let overlay = select_after(&fixture, "#detail", || click_element(&fixture, "#undo"));
        overlay.submit_form("make it red", RED_ASSERTION);
        overlay.wait_for_text(".pin.unreproduced", "1!");
        overlay.click_control(".pin");
        overlay.wait_for_text(".allow-request", "POST /api/orders/detail");
        fixture.tab.save_screenshot(&format!("pin-blocked-{language}"));
        overlay.click_control(".allow-request");
        overlay.wait_for_condition("root.querySelector('.pin:not(.unreproduced)')");
        overlay.finish_session();
        fixture.append_css("#detail{color:red}");
        assert_eq!(fixture.project.run_check(&[]), ["done"]);
    }
}

#[test]
fn preview_measures_a_note_in_the_state_of_its_selection() {
    let project = create_project();
    project.write_file(
        "deck.html",
        format!(
            "<!doctype html><style>section:not(.current),#tip{{display:none}}#term:hover #tip{{display:block}}</style>
             <section class=current><h1>One</h1></section><section><h1>Two</h1></section><section><h1 id=third>Three</h1></section>
             <button id=tab onclick='pane.hidden = false'>Costs</button><p id=pane hidden>Second tab</p>
             <details><summary>More</summary><p id=more>Fine print</p></details>
             <div id=term><b>Churn</b><p id=tip>Customers who left</p></div>
             <script>onkeydown = ({{key}}) => {{
               const slide = document.querySelector('.current');
               if (key == 'ArrowRight') [slide.className, slide.nextElementSibling.className] = ['', 'current'];
             }}</script>{EVAL_BRIDGE_SCRIPT}"
        ),
    );
    let preview = PreviewDriver::start_preview(&project, "deck.html");
    for selector in ["#tab", "summary", "h1"] {
        preview.tab.click_point(preview.get_element_geometry(selector).0);
    }
    preview.tab.press_keys("ArrowRight ArrowRight");
    for selector in ["#third", "#pane", "#more"] {
        preview.select_element(selector);
        preview.tab.save_screenshot("preview-steps");
        preview.save_note("make it red");
    }
    preview.tab.move_mouse(preview.get_element_geometry("#term b").0);
    preview.wait_for_document_condition("tip.checkVisibility()");
    preview.tab.click_point(preview.get_element_geometry("#tip").0);
    preview.wait_for_note_focus();
    preview.save_note("make it red");

    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    let steps: Vec<Value> = pairs.as_array().unwrap().iter().map(|pair| get_reproduced_steps(&project, pair)).collect();
    assert_eq!(steps[..2], [json!(["press ArrowRight", "press ArrowRight"]), json!(["click #tab"])]);
    assert_eq!(steps[3], json!(["hover #term > b:nth-of-type(1)"]));
    assert_eq!(project.run_check(&[]), ["assertion_fails"; 4]);
    project.replace_in_file("deck.html", "<style>", "<style>#third,#pane,#more,#tip{color:red}");
    assert_eq!(project.run_check(&[]), ["done"; 4]);
}

#[test]
fn hover_effect_that_is_scanned_late_is_not_attributed_to_the_previous_click() {
    let script = "<script>account.addEventListener('mouseenter', () => window.markOpen = () => account.className = 'open')</script>";
    let fixture = PageFixture::new(&format!("{MENUS_HTML}{script}"));
    let tab = &fixture.tab;
    let overlay = select_after(&fixture, "#logout", || {
        // The test runs each scan that the recorder schedules.
        evaluate_in_probe(
            tab,
            "const startTimer = setTimeout;
             globalThis.setTimeout = (callback, ...args) =>
                String(callback).includes('scanPage') ? ((probe.runScan = callback), -1) : startTimer(callback, ...args)",
        );
        click_element(&fixture, "#undo");
        evaluate_in_probe(tab, "probe.runScan()");
        tab.move_mouse(tab.get_element_center("#account"));
        tab.wait_for_condition("window.markOpen");
        evaluate_in_probe(tab, "probe.runScan()");
        tab.evaluate_script("markOpen()");
    });
    assert_eq!(overlay.list_step_labels(), ["hover over Account"]);
}

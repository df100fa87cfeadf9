//! The overlay's selection modes, pins and drafts.

use serde_json::json;

use crate::overlay_driver::OverlayDriver;
use crate::support::browser::Browser;
use crate::{GAP_ASSERTION, PageFixture};

const CARDS_HTML: &str = "<style>#plans{display:flex;gap:60px;margin:40px 0 40px 200px}.plan{width:200px;padding:16px;border:1px solid #999}</style>
    <div id=plans><section class=plan id=basic><h2>Basic</h2><p>9 a month</p></section>
    <section class=plan id=team><h2>Team</h2><p>99 a month</p></section></div><h3 id=wide style=margin-left:200px>Short words</h3>";

#[test]
fn keyboard_navigates_selects_relates_and_edits() {
    let fixture = PageFixture::new("<script>email.focus()</script>");
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    for (keys, expected_label) in [
        ("ArrowDown", "input#email"),
        ("ArrowUp", "form#settings"),
        ("ArrowLeft", "h1"),
        ("ArrowRight ArrowDown ArrowRight ArrowDown", "button#submit"),
    ] {
        tab.press_keys(keys);
        overlay.wait_for_text(".label", expected_label);
    }
    tab.with_shift(|| tab.press_keys("Enter"));
    tab.press_keys("ArrowRight");
    overlay.wait_for_text(".ruler", "px");
    tab.press_keys("Enter");
    overlay.wait_for_note_focus();
    tab.type_text("too close");
    tab.press_keys("Enter");
    assert!(overlay.wait_for_saved_pair()["assertion"].as_str().unwrap().starts_with("gap(#undo, #submit) >= "));

    overlay.wait_for_text(".pin", "1");
    tab.press_keys("Tab Enter");
    overlay.wait_for_note_focus();
    tab.press_keys("End");
    tab.type_text(", really");
    tab.press_keys("Enter");
    overlay.wait_for_condition("root.querySelector('.pin').title.includes('really')");
    assert_eq!(
        (overlay.wait_for_saved_pair()["annotation"].take(), tab.evaluate_script("email.value")),
        (json!("too close, really"), json!("a@example.test"))
    );
}

#[test]
fn link_that_is_stretched_over_its_card_does_not_take_the_pick() {
    let fixture = PageFixture::new(
        "<style>#queue::after{content:'';position:absolute;inset:0}</style>\
         <div style=position:relative><p><a id=queue href=#>Emails</a></p><b id=total>11 jobs</b></div>",
    );
    let overlay = OverlayDriver::start_overlay(&fixture);
    for (selector, expected_label) in [("#total", "b#total"), ("#queue", "a#queue")] {
        fixture.tab.move_mouse(fixture.tab.get_element_center(selector));
        overlay.wait_for_text(".label", expected_label);
    }
}

#[test]
fn shift_click_adds_reference_element_and_amount_is_editable() {
    let fixture = PageFixture::new("");
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    overlay.select_element("#submit");
    tab.type_text("too close");
    tab.with_shift(|| tab.move_mouse(tab.get_element_center("#email")));
    overlay.wait_for_text(".ruler", "4px");
    tab.with_shift(|| tab.click_point(tab.get_element_center("h1")));
    overlay.wait_for_condition(
        "root.querySelector('.assertion').placeholder.includes('h1') && root.activeElement?.value == 'too close'",
    );
    tab.with_shift(|| tab.click_point(tab.get_element_center("#email")));
    overlay.wait_for_condition("root.querySelector('.assertion').placeholder.includes('#email')");
    overlay.wait_for_condition("root.querySelectorAll('.offer[aria-pressed=true]').length == 1");
    overlay.evaluate_script("root.querySelector('.amount').select()");
    tab.type_text("20");
    tab.press_keys("Enter");
    assert_eq!(overlay.wait_for_saved_pair()["assertion"], "gap(#email, #submit) >= 20px");
}

#[test]
fn region_selects_outermost_enclosed_element() {
    let fixture = PageFixture::new(CARDS_HTML);
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    overlay.click_control(".region");
    let get_circled_selector = |draw_region: &dyn Fn()| {
        draw_region();
        let selector = overlay.evaluate_script("root.querySelector('.title').textContent").unwrap();
        tab.press_keys("Escape");
        selector
    };
    assert_eq!(get_circled_selector(&|| overlay.circle_element("#team", 30.0)), "#team");
    assert_eq!(get_circled_selector(&|| overlay.circle_element("#team p", 12.0)), "#team > p:nth-of-type(1)");
    assert_eq!(
        get_circled_selector(&|| overlay.draw_ellipse((250.0, tab.get_element_center("#wide").1), [90.0, 26.0])),
        "#wide"
    );
    assert_eq!(get_circled_selector(&|| overlay.draw_ellipse(tab.get_element_center("#email"), [20.0, 8.0])), "#email");

    overlay.draw_ellipse((464.0, tab.get_element_center("#plans").1), [380.0, 110.0]);
    overlay.wait_for_condition("root.querySelectorAll('.outline').length == 2");
    tab.type_text("too close");
    tab.press_keys("Enter");
    assert!(overlay.wait_for_saved_pair()["assertion"].as_str().unwrap().starts_with("gap(#team, #basic) >= "));
}

#[test]
fn selects_inside_shadow_roots_and_cross_origin_frames() {
    let fixture = PageFixture::new("");
    let (site, tab) = (&fixture.site, &fixture.tab);
    site.write_file(
        "inner.html",
        "<!doctype html><body style=margin:0><button id=buy style='width:300px;height:150px'>Buy</button>",
    );
    let cross_origin_url = site.resolve_url("inner.html").replace("127.0.0.1", "localhost");
    let host =
        "<x-box id=box><template shadowrootmode=open><button style='color:#000'>Shade</button></template></x-box>";
    site.write_file(
        "index.html",
        &format!(
            "{}{host}<iframe id=same src=inner.html></iframe><iframe id=other src={cross_origin_url}></iframe>",
            crate::FORM_HTML
        ),
    );
    tab.reload_page();
    let overlay = OverlayDriver::start_overlay(&fixture);
    for (host_selector, selector) in
        [("#box", "#box >>> :host > button:nth-of-type(1)"), ("#same", "#same >>> #buy"), ("#other", "#other >>> #buy")]
    {
        assert_eq!(overlay.add_note(host_selector, "red", "style(color) == red")["node"], selector);
    }
    overlay.wait_for_condition("root.querySelectorAll('.pin:not([hidden])').length == 3");
    tab.move_mouse(tab.get_element_center("#other"));
    overlay.wait_for_text(".label", "button#buy 300 × 150");
    tab.press_keys("ArrowUp ArrowUp");
    overlay.wait_for_text(".label", "iframe#other");

    site.replace_in_file("inner.html", "width:", "color:red;width:");
    site.replace_in_file("index.html", "color:#000", "color:red");
    assert_eq!(fixture.project.run_check(&["--reload"]), ["done"; 3]);
    overlay.wait_for_condition("root.querySelectorAll('.pin.DONE:not([hidden])').length == 3");
}

#[test]
fn pins_track_elements_and_display_verdicts_from_other_processes() {
    let fixture = PageFixture::with_gap_pair("<div style=height:3000px></div>");
    let (overlay, tab, project) = (OverlayDriver::start_overlay(&fixture), &fixture.tab, &fixture.project);
    let pin_position_condition = "(pin => pin && Math.abs(pin.getBoundingClientRect().y + 11 - document.querySelector('button').getBoundingClientRect().y) < 1)(root.querySelector('.pin:not([hidden])'))";
    overlay.wait_for_condition(pin_position_condition);
    project.run_check(&[]);
    overlay.wait_for_text(".pin.NOT_DONE", "1✕");
    tab.evaluate_script("settings.innerHTML = settings.innerHTML.replace('id=\"submit\"', 'id=save'); settings.style.marginTop = '200px'; scrollTo(0, 50)");
    overlay.wait_for_condition(pin_position_condition);
    tab.evaluate_script("scrollTo(0, 2000)");
    overlay.wait_for_condition("root.querySelector('.pin').hidden");
    tab.evaluate_script("scrollTo(0, 0); history.pushState(null, '', '/other')");
    overlay.wait_for_condition("!root.querySelector('.pin')");
    tab.evaluate_script("history.replaceState(null, '', '/')");
    overlay.click_control(".browse");
    fixture.apply_fix();
    project.run_check(&[]);
    overlay.wait_for_text(".pin.DONE", "1✓");
    overlay.wait_for_condition("root.querySelector('.browse').ariaPressed == 'true'");

    overlay.click_control(".pin");
    overlay.wait_for_text(".facts", GAP_ASSERTION);
    overlay.click_control(".remove");
    overlay.click_with_count(".remove", 2);
    assert_eq!(project.run_expecting_success(&["list"])["pairs"].as_array().unwrap().len(), 1);
    overlay.click_control(".remove");
    overlay.wait_for_condition("!root.querySelector('.pin')");
    assert_eq!(project.run_expecting_success(&["list"])["pairs"], json!([]));
}

#[test]
fn overlay_is_localized_to_chinese_and_reports_error_column() {
    let fixture = PageFixture::with_browser(Browser::with_options(&["--headless", "--accept-lang=zh-CN"], &[]), "");
    let overlay = OverlayDriver::start_overlay(&fixture);
    overlay.wait_for_text(".region", "圈选");
    overlay.select_element("#submit");
    overlay.submit_form("太近了", "gap（#email）≥ 12");
    overlay.wait_for_text(".message", "断言第 11 个字符处：缺少“,”");
    overlay
        .wait_for_condition("root.activeElement.selectionStart == 10 && root.querySelector('.note').value == '太近了'");
}

#[test]
fn card_saves_an_assertion_about_matches_and_rejects_an_invalid_selector_in_chinese() {
    let fixture = PageFixture::with_browser(Browser::with_options(&["--headless", "--accept-lang=zh-CN"], &[]), "");
    let overlay = OverlayDriver::start_overlay(&fixture);
    for (id, assertion) in
        [("submit", "each(button, style(border-radius) == 8px)"), ("undo", "same(#undo, #email, height)")]
    {
        overlay.select_element(&format!("#{id}"));
        overlay.submit_form("统一一下", assertion);
        overlay.wait_for_text(".status", &format!("已保存 {id}"));
    }
    overlay.select_element("#submit");
    overlay.submit_form("加个图标", "count(svg::) >= 1");
    overlay.wait_for_text(".message", "svg:: 不是有效的 CSS 选择器");
    fixture.append_css("#submit{border-radius:8px}#undo{display:none}");
    assert_eq!(fixture.project.run_check(&["#submit"]), ["assertion_fails"]);
    fixture.append_css("#undo{display:inline-block;border-radius:8px}#email{box-sizing:border-box;height:40px}");
    assert_eq!(fixture.project.run_check(&[]), ["done", "assertion_fails"]);
}

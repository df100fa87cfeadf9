//! What the overlay selects and where it draws, on pages that scroll, zoom or overflow.

use serde_json::{Value, json};

use crate::PageFixture;
use crate::overlay_driver::OverlayDriver;
use crate::support::browser::Tab;

const PHONE_HTML: &str = "<meta name=viewport content='width=device-width,initial-scale=1'>
    <style>main{width:auto;margin:16px}#tabs{position:fixed;left:0;bottom:0;width:100%;height:56px;background:#ddd}</style>
    <div id=feed style='height:200px;overflow:auto'><p style=height:900px>Feed</div>";

pub fn emulate_phone(tab: &Tab) {
    let metrics = json!({"width": 375, "height": 667, "deviceScaleFactor": 1, "mobile": true});
    tab.call_method("Emulation.setDeviceMetricsOverride", metrics);
    tab.call_method("Emulation.setTouchEmulationEnabled", json!({"enabled": true}));
    tab.reload_page();
}

/// Returns the left, top, right and bottom edges of an element of the overlay.
fn get_edges(overlay: &OverlayDriver, overlay_selector: &str) -> [f64; 4] {
    let script = format!(
        "(r => [r.left, r.top, r.right, r.bottom])(root.querySelector('{overlay_selector}').getBoundingClientRect())"
    );
    serde_json::from_value(overlay.evaluate_script(&script).unwrap()).unwrap()
}

fn get_title(overlay: &OverlayDriver) -> Value {
    overlay.evaluate_script("root.querySelector('.title').textContent").unwrap()
}

/// Touches the first of `points`, moves through the others, and lifts the finger.
fn touch_points(tab: &Tab, points: &[(f64, f64)]) {
    for (index, (x, y)) in points.iter().enumerate() {
        let event_type = if index == 0 { "touchStart" } else { "touchMove" };
        tab.call_method("Input.dispatchTouchEvent", json!({"type": event_type, "touchPoints": [{"x": x, "y": y}]}));
    }
    tab.call_method("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
}

fn drag_mouse(tab: &Tab, from: (f64, f64), to: (f64, f64)) {
    for (event_type, (x, y), buttons) in [("mousePressed", from, 1), ("mouseMoved", to, 1), ("mouseReleased", to, 0)] {
        let event = json!({"type": event_type, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1});
        tab.call_method("Input.dispatchMouseEvent", event);
    }
}

#[test]
fn label_or_icon_selects_its_control_and_alt_or_an_arrow_reaches_it() {
    let fixture = PageFixture::new(
        "<button id=send><svg id=icon width=16 height=16><rect width=16 height=16 /></svg><span id=text>Send</span>
           <b id=badge style=background:red>3</b></button>
         <div id=tab role=tab style=width:200px><span id=name>Orders</span></div>
         <div role=menuitem><span id=danger style=color:red>Delete</span></div>
         <a href=# style='display:block;height:150px'><h2 id=heading>A card</h2></a>",
    );
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    for (selector, expected) in [
        ("#icon", "#send"),
        ("#text", "#send"),
        ("#badge", "#badge"),
        ("#name", "#tab"),
        ("#danger", "#danger"),
        ("#heading", "#heading"),
    ] {
        overlay.select_element(selector);
        assert_eq!(get_title(&overlay), expected);
        tab.press_keys("Escape");
    }
    tab.with_alt(|| overlay.select_element("#text"));
    assert_eq!(get_title(&overlay), "#text");
    tab.press_keys("Escape");
    tab.move_mouse(tab.get_element_center("#icon"));
    overlay.wait_for_text(".label", "button#send");
    tab.press_keys("ArrowDown");
    overlay.wait_for_text(".label", "svg#icon");
}

#[test]
fn region_keeps_every_element_or_states_the_limit() {
    let render_cells =
        |count: usize| "<i style='display:inline-block;width:14px;height:14px;background:#888'></i>".repeat(count);
    let fixture = PageFixture::new(&format!(
        "<p style='margin:60px;text-align:center' id=few>{}</p><p style='margin:90px 0;padding:0 calc(50% - 140px)' id=many>{}</p>",
        render_cells(20),
        render_cells(60)
    ));
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    overlay.click_control(".region");
    tab.draw_ellipse(tab.get_element_center("#many"), [230.0, 70.0]);
    overlay.wait_for_text(".status", "more than 50 elements");
    overlay.draw_ellipse(tab.get_element_center("#few"), [230.0, 40.0]);
    assert_eq!(overlay.evaluate_script("root.querySelectorAll('.outline').length").unwrap(), 20);
}

#[test]
fn wheel_scrolls_inner_areas_and_frames_and_a_drag_selects_nothing() {
    let fixture = PageFixture::new("");
    let (site, tab) = (&fixture.site, &fixture.tab);
    site.write_file(
        "inner.html",
        "<p style=height:900px>Inner<script>onscroll = () => parent.postMessage(1, '*')</script>",
    );
    let url = site.resolve_url("inner.html").replace("127.0.0.1", "localhost");
    let html = format!(
        "<div id=feed style='height:150px;overflow:auto'><p style=height:900px>Feed</div><iframe id=other src={url}></iframe>
         <script>onmessage = () => hasFrameScrolled = true</script>"
    );
    site.write_file("index.html", &format!("{}{html}", crate::FORM_HTML));
    tab.reload_page();
    let overlay = OverlayDriver::start_overlay(&fixture);
    let scroll_until = |selector: &str, condition: &str| {
        let (x, y) = tab.get_element_center(selector);
        crate::support::wait_until(condition, || {
            tab.call_method(
                "Input.dispatchMouseEvent",
                json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 40}),
            );
            (tab.evaluate_script(condition) == true).then_some(())
        });
    };
    scroll_until("#feed", "feed.scrollTop > 0");
    scroll_until("#other", "window.hasFrameScrolled");
    drag_mouse(tab, tab.get_element_center("h1"), tab.get_element_center("#submit"));
    assert_eq!(overlay.evaluate_script("root.querySelector('.card').open").unwrap(), false);
    overlay.click_control(".region");
    scroll_until("#feed", "feed.scrollTop > 400");
}

#[test]
fn swipe_scrolls_and_toolbar_clears_the_tab_bar_of_a_phone() {
    let fixture = PageFixture::new(&format!("{PHONE_HTML}<nav id=tabs>Home</nav>"));
    let tab = &fixture.tab;
    emulate_phone(tab);
    let overlay = OverlayDriver::start_overlay(&fixture);
    assert!(get_edges(&overlay, ".bar")[3] <= 667.0 - 56.0);
    let (x, y) = tab.get_element_center("#feed");
    tab.evaluate_script("void (feed.onscrollend = () => (window.hasScrollEnded = true))");
    touch_points(tab, &[80.0, 50.0, 20.0, -20.0, -60.0].map(|offset| (x, y + offset)));
    // A touch during the fling would continue the scroll.
    tab.wait_for_condition("feed.scrollTop > 0 && window.hasScrollEnded === true");
    assert_eq!(overlay.evaluate_script("root.querySelector('.card').open").unwrap(), false);

    let [left, top, _, bottom] = get_edges(&overlay, ".grip");
    let (x, y) = (left + 8.0, (top + bottom) / 2.0);
    touch_points(tab, &[0.0, 40.0, 80.0, 120.0].map(|offset| (x, y - offset)));
    overlay.wait_for_condition(&format!(
        "Math.abs(root.querySelector('.grip').getBoundingClientRect().y + 120 - {top}) < 1"
    ));
    touch_points(tab, &[tab.get_element_center("#submit")]);
    overlay.wait_for_note_focus();
    assert_eq!(get_title(&overlay), "#submit");
}

#[test]
fn toolbar_moves_by_drag_or_click_and_stays_through_a_reload() {
    let fixture = PageFixture::new("");
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    let [left, top, ..] = get_edges(&overlay, ".grip");
    drag_mouse(tab, (left + 8.0, top + 8.0), (left - 192.0, top - 92.0));
    tab.reload_page();
    overlay.wait_for_condition(&format!(
        "(r => r && Math.hypot(r.x + 200 - {left}, r.y + 100 - {top}) < 1)(root.querySelector('.grip')?.getBoundingClientRect())"
    ));
    overlay.click_control(".grip");
    assert!(get_edges(&overlay, ".bar")[1] < 20.0);
}

#[test]
fn card_and_toolbar_are_on_screen_on_a_phone_page_that_overflows() {
    let fixture = PageFixture::new(&format!("{PHONE_HTML}<table style='width:900px;height:900px'><td>Wide</table>"));
    emulate_phone(&fixture.tab);
    let overlay = OverlayDriver::start_overlay(&fixture);
    let assert_on_screen = |selector: &str| {
        let [left, top, right, bottom] = get_edges(&overlay, selector);
        assert!(left >= 0.0 && top >= 0.0 && right <= 375.0 && bottom <= 667.0, "{selector}: {right} {bottom}");
    };
    assert!(fixture.tab.evaluate_script("innerWidth").as_f64().unwrap() > 800.0);
    assert_on_screen(".bar");
    touch_points(&fixture.tab, &[fixture.tab.get_element_center("#submit")]);
    overlay.wait_for_note_focus();
    assert_on_screen(".card");
}

#[test]
fn outline_fits_its_element_under_css_zoom() {
    let fixture = PageFixture::new("<style>html{zoom:1.5}</style>");
    let overlay = OverlayDriver::start_overlay(&fixture);
    overlay.select_element("#submit");
    let [left, top, right, bottom] = get_edges(&overlay, ".outline");
    let (x, y) = fixture.tab.get_element_center("#submit");
    assert!(((left + right) / 2.0 - x).abs() < 1.0 && ((top + bottom) / 2.0 - y).abs() < 1.0);
    assert_eq!((bottom - top).round(), 60.0);
    overlay.submit_form("red", "style(color) == red");
    overlay.wait_for_saved_pair();
}

#[test]
fn card_leaves_neighbors_uncovered_and_shift_reaches_what_is_under_it() {
    let fixture = PageFixture::new(
        "<p id=terms style='width:460px;margin:0 auto;height:90px'>Terms</p><p id=far style=height:700px>",
    );
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    overlay.select_element("#submit");
    let [left, top, right, bottom] = get_edges(&overlay, ".card");
    for selector in ["#email", "#undo", "#terms"] {
        let (x, y) = tab.get_element_center(selector);
        assert!(x < left || x > right || y < top || y > bottom, "the card covers {selector}");
    }
    tab.type_text("too close");
    tab.with_shift(|| tab.click_point((left + 200.0, bottom - 20.0)));
    overlay.wait_for_text(".label", "p#far");
    overlay.wait_for_condition("root.activeElement?.value == 'too close' && !root.querySelector('.transparent')");
}

#[test]
fn pin_stays_on_another_query_and_does_not_float_over_a_sticky_header() {
    let fixture = PageFixture::with_gap_pair(
        "<header style='position:fixed;inset:0 0 auto;height:60px;background:#eee'></header><div style=height:3000px></div>",
    );
    let (overlay, tab) = (OverlayDriver::start_overlay(&fixture), &fixture.tab);
    tab.navigate_to(&fixture.site.resolve_url("?tab=2"));
    overlay.wait_for_text(".pin", "1");
    tab.evaluate_script("scrollBy(0, submit.getBoundingClientRect().y - 45)");
    overlay.wait_for_condition("root.querySelector('.pin').getBoundingClientRect().y == 62");
    tab.evaluate_script("scrollBy(0, 35)");
    overlay.wait_for_condition("root.querySelector('.pin').hidden");
}

//! Notes in the dialogs and popups of the antd and Element Plus examples, made with real input and checked unattended.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::overlay_driver::{OverlayDriver, wait_for_replay};
use crate::support::browser::Browser;
use crate::support::display::VirtualDisplay;
use crate::support::static_server::StaticServer;
use crate::{PageFixture, create_project};

/// Each defect in `src/app.css`, and its fix.
const FIXES: [(&str, &str); 6] = [
    ("font-size: 8px", "font-size: 13px"),
    ("font-weight: 100", "font-weight: 700"),
    ("color: #ddd", "color: #222"),
    ("color: #0a0", "color: #c00"),
    ("letter-spacing: -1px", "letter-spacing: 1px"),
    ("font-size: 9px", "font-size: 14px"),
];

/// Resolves with the center of the innermost element with `text` in `scope`, once it is visible and has not moved for
/// 150 ms.
const FIND_TEXT_SCRIPT: &str = "async (scope, text) => {
  const findCenter = () => {
    const element = [...document.querySelectorAll(`:is(${scope}), :is(${scope}) *`)].findLast(element =>
      element.textContent.trim() == text && element.checkVisibility({opacityProperty: true, visibilityProperty: true}));
    const rect = element?.getBoundingClientRect();
    const isLoading = document.querySelector('.el-loading-mask:not([style*=none]), .ant-spin-spinning');
    return rect?.x > 0 && !isLoading ? [rect.x + rect.width / 2, rect.y + rect.height / 2] : null;
  };
  const center = findCenter();
  await new Promise(resolve => setTimeout(resolve, 150));
  await new Promise(requestAnimationFrame);
  return String(center) == String(findCenter()) ? center : null;
}";

struct AdminApp {
    server: Child,
    fixture: PageFixture,
}

impl AdminApp {
    /// Serves a copy of the example `name`, and signs in.
    fn start_app(name: &str, browser: Browser) -> AdminApp {
        let (examples, project) = (concat!(env!("CARGO_MANIFEST_DIR"), "/examples"), create_project());
        let modules = format!("{examples}/{name}/node_modules");
        assert!(std::fs::exists(&modules).unwrap(), "run `npm ci` in examples/{name}, or tests/run --all");
        let sources = ["index.html", "src", "vite.config.mjs"].map(|file| format!("{examples}/{name}/{file}"));
        for (sources, target) in [(&sources[..], ""), (&[format!("{examples}/admin_api")], "..")] {
            assert!(
                Command::new("cp")
                    .arg("-R")
                    .args(sources)
                    .arg(project.resolve_path(target))
                    .status()
                    .unwrap()
                    .success()
            );
        }
        std::os::unix::fs::symlink(modules, project.home_directory().join("node_modules")).unwrap();
        let script = "const options = {cacheDir: '.vite', logLevel: 'silent', server: {host: '127.0.0.1', port: 0}};
            const server = await (await (await import('vite')).createServer(options)).listen();
            console.log(server.resolvedUrls.local[0]);";
        let mut node = project.build_program_command("node".as_ref(), &["--input-type=module", "-e", script]);
        let server = node.stdout(Stdio::piped()).spawn().unwrap();
        let fixture = PageFixture { site: StaticServer::new(), tab: browser.open_tab("about:blank"), project, browser };
        let mut app = AdminApp { server, fixture };
        let url = BufReader::new(app.server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let PageFixture { tab, project, browser, .. } = &app.fixture;
        tab.navigate_to(&url);
        tab.wait_for_condition("document.querySelector('#password')");
        project.run_init(browser, &url);
        for (selector, text) in [("#user", "ada"), ("#password", "demo-password")] {
            tab.click_point(tab.get_element_center(selector));
            tab.type_text(text);
        }
        tab.press_keys("Enter");
        app
    }

    #[track_caller]
    fn find_text(&self, scope: &str, text: &str) -> (f64, f64) {
        let script = format!("({FIND_TEXT_SCRIPT})({}, {})", json!(scope), json!(text));
        let center = crate::support::wait_until(text, || {
            Some(self.fixture.tab.evaluate_script(&script)).filter(Value::is_array)
        });
        (center[0].as_f64().unwrap(), center[1].as_f64().unwrap())
    }

    #[track_caller]
    fn click_text(&self, scope: &str, text: &str) {
        self.fixture.tab.click_point(self.find_text(scope, text));
    }

    fn get_server_data(&self) -> Value {
        self.fixture.tab.evaluate_script("fetch('/api/writes').then(response => response.json())")
    }
}

impl Drop for AdminApp {
    fn drop(&mut self) {
        let _ = self.server.kill().and(self.server.wait());
    }
}

/// Makes the six notes, and returns them.
fn add_notes(app: &AdminApp, overlay: &OverlayDriver) -> Vec<Value> {
    const CONTOSO_ROW: &str = "tbody tr:nth-child(2)";
    let (tab, mut pairs) = (&app.fixture.tab, Vec::new());
    let mut add_note = |text: &str, assertion: &str, expected_steps: &[&str]| {
        app.find_text("body", text);
        let mode_shortcut = json!({"type": "rawKeyDown", "key": "P", "code": "KeyP", "modifiers": 9});
        tab.call_method("Input.dispatchKeyEvent", mode_shortcut.clone());
        app.click_text("body", text);
        overlay.wait_for_note_focus();
        assert_eq!(overlay.list_step_labels(), expected_steps);
        tab.save_screenshot(&format!("admin-{}", pairs.len()));
        overlay.submit_form("Hard to read", assertion);
        pairs.push(overlay.wait_for_saved_pair());
        tab.call_method("Input.dispatchKeyEvent", mode_shortcut);
    };
    overlay.click_control(".browse");
    app.click_text("nav", "Orders");
    app.click_text("tbody tr:nth-child(1)", "Edit");
    app.click_text("[role=dialog]", "Cancel");
    let wait_for_closed_dialog =
        || tab.wait_for_condition("![...document.querySelectorAll('[role=dialog]')].some(e => e.checkVisibility())");
    wait_for_closed_dialog();

    app.click_text(CONTOSO_ROW, "Edit");
    app.click_text("[role=dialog]", "Save");
    let edit_step = "click Edit in the row Contoso";
    add_note("Give a reason for the change", "style(font-size) == 13px", &[edit_step, "click Save"]);
    app.click_text("[role=dialog]", "Team");
    add_note("$99 a month", "style(font-weight) == 700", &[edit_step, "click Plan"]);
    app.click_text("[role=dialog]", "Edit order");
    app.click_text("[role=dialog]", "Cancel");
    wait_for_closed_dialog();

    app.click_text(CONTOSO_ROW, "Details");
    add_note("Total: $2400", "style(color) == #222", &["click Details in the row Contoso"]);
    tab.click_point((20.0, 400.0));
    wait_for_closed_dialog();
    tab.move_mouse(app.find_text(CONTOSO_ROW, "More"));
    add_note("Delete order", "style(color) == #c00", &["hover over More in the row Contoso"]);
    tab.move_mouse(app.find_text("thead", "Synced"));
    add_note("When the warehouse last reported", "style(letter-spacing) == 1px", &["hover over Synced"]);

    app.click_text("nav", "Settings");
    app.click_text("main", "Billing");
    add_note("Invoices are sent on the first day of each month.", "style(font-size) == 14px", &["click Billing"]);
    app.click_text("nav", "Reports");
    pairs
}

fn run_workflow(name: &str, browser: Browser) {
    let app = AdminApp::start_app(name, browser);
    let PageFixture { tab, project, browser, .. } = &app.fixture;
    app.find_text("main", "Revenue");
    tab.evaluate_script(
        "window.focusLosses = []; addEventListener('blur', event => event.target == window && focusLosses.push('blur'));
         document.addEventListener('visibilitychange', () => focusLosses.push('hidden'))",
    );
    let overlay = OverlayDriver::start_overlay(&app.fixture);
    let pairs = add_notes(&app, &overlay);
    overlay.finish_session();
    for pair in &pairs {
        assert_eq!(wait_for_replay(project, pair), None, "{pair}");
    }
    // The only write is the user's own click on Details.
    let (server_data, tab_urls) = (app.get_server_data(), browser.list_tab_urls());
    assert_eq!(server_data["writes"], json!(["POST /orders/2/views"]));

    assert_eq!(project.run_check(&[]), ["assertion_fails"; 6]);
    FIXES.iter().for_each(|(defect, fix)| project.replace_in_file("src/app.css", defect, fix));
    let (exit_code, report) = project.run_json(&["check"]);
    assert_eq!((exit_code, report["results"].as_array().unwrap().len()), (0, 6), "{report:#}");
    assert_eq!(app.get_server_data(), server_data);
    assert_eq!(
        tab.evaluate_script("[location.pathname, document.hasFocus(), focusLosses]"),
        json!(["/reports", true, []])
    );
    crate::support::wait_until("the replay tabs to close", || (browser.list_tab_urls() == tab_urls).then_some(()));
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn antd_notes_reach_done_unattended() {
    run_workflow("antd", Browser::acquire_headless());
}

#[test]
#[ignore = "starts a development server, and needs Xvfb and openbox; run tests/run --all"]
fn element_plus_notes_reach_done_unattended_in_a_real_window() {
    let display = VirtualDisplay::start_server();
    run_workflow("element_plus", display.launch_browser());
}

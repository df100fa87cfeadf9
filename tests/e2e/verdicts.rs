//! Runs the cases in tests/cases. Each must produce an expected result twice in a row and leave the tab state
//! unchanged.

use std::cell::LazyCell;
use std::time::Duration;

use nodepact::verdict::Reason;
use serde_json::json;
use toml::{Table, Value};

use crate::recording::{save_recording, start_recording};
use crate::support::browser::{Browser, Tab};
use crate::support::static_server::StaticServer;
use crate::support::wait_until;

const STORAGE_SCRIPT: &str =
    "[Object.entries(localStorage).sort(), Object.entries(sessionStorage).sort(), document.cookie]";

/// Declares a module for each case file, with a test for each shard, so that the test threads share the cases evenly.
macro_rules! case_files {
    ($($file:ident),*) => {$(
        mod $file {
            case_files!(@shards $file: shard_0 0, shard_1 1, shard_2 2, shard_3 3);
        }
    )*};
    (@shards $file:ident: $($test:ident $index:literal),*) => {$(
        #[test]
        fn $test() {
            super::run_shard(stringify!($file), $index, 4);
        }
    )*};
}

case_files!(
    admin_apps,
    admin_fixes,
    anchors,
    arrangement,
    causes,
    live_data,
    page_state,
    scenarios,
    side_effects,
    assertions,
    change_detection,
    false_fixes,
    layouts,
    measurements,
    staleness,
    verdicts,
    visibility
);

/// Runs each case of tests/cases/`file_stem`.toml whose index is `shard_index` modulo `shard_count`. With
/// `ONLY=substring`, runs only the cases whose names contain `substring`.
fn run_shard(file_stem: &str, shard_index: usize, shard_count: usize) {
    let path = format!("{}/tests/cases/{file_stem}.toml", env!("CARGO_MANIFEST_DIR"));
    let case_file: Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let (cases, name_filter) = (case_file["case"].as_array().unwrap(), std::env::var("ONLY").unwrap_or_default());
    assert!(cases.len() >= shard_count);
    let (browser, site) = (LazyCell::new(Browser::acquire_headless), StaticServer::new());
    let mut spare_tab = None;
    let shard = cases.iter().skip(shard_index).step_by(shard_count);
    let failures: Vec<String> = shard
        .filter(|case| get_string(case, "name").contains(&name_filter))
        .filter_map(|case| run_case(&browser, &site, &case_file["pages"], case, file_stem, &mut spare_tab))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn get_string<'a>(table: &'a Value, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn get_array<'a>(table: &'a Value, key: &str) -> &'a [Value] {
    table.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn get_strings<'a>(table: &'a Value, key: &str) -> Vec<&'a str> {
    get_array(table, key).iter().filter_map(Value::as_str).collect()
}

/// Runs `case`, in `spare_tab` if there is one. Returns a failure message, or `None` if it passes.
fn run_case(
    browser: &Browser,
    site: &StaticServer,
    pages: &Value,
    case: &Value,
    file_stem: &str,
    spare_tab: &mut Option<Tab>,
) -> Option<String> {
    let name = get_string(case, "name");
    let url = site.resolve_url(&format!("{name}/"));
    let html =
        [get_string(pages, "head"), get_string(pages, get_string(case, "page")), get_string(case, "html")].concat();
    let files = case.get("files").and_then(Value::as_table).into_iter().flatten();
    for (file, text) in
        files.map(|(file, text)| (file.as_str(), text.as_str().unwrap())).chain([("index.html", html.as_str())])
    {
        site.write_file(
            &format!("{name}/{file}"),
            &text.replace("OTHER_ORIGIN/", &url.replace("127.0.0.1", "localhost")),
        );
    }
    let tab = spare_tab.take().unwrap_or_else(|| browser.open_tab("about:blank"));
    tab.call_method(
        "Storage.clearDataForOrigin",
        json!({"origin": site.origin, "storageTypes": "cookies,local_storage"}),
    );
    tab.navigate_to(&url);
    let mut runner =
        CaseRunner { shared_browser: browser, dedicated_browser: None, site, name, tab, other_tabs: Vec::new(), url };
    get_array(case, "before").iter().for_each(|step| runner.run_step(step));
    let mut project = crate::create_project();
    start_recording(&mut project);
    project.run_init(runner.get_browser(), &runner.url);
    let annotate_args = [
        "annotate",
        "--selector",
        get_string(case, "pick"),
        "--note",
        "a note",
        "--assert",
        get_string(case, "assert"),
    ];
    let step_flags = get_strings(case, "steps").into_iter().flat_map(|step| ["--step", step]);
    let other_flags = get_strings(case, "annotate_flags").into_iter().chain(case.get("guard").map(|_| "--guard"));
    site.take_write_requests();
    let initial_storage = runner.tab.evaluate_script(STORAGE_SCRIPT);
    project.run_expecting_success(&annotate_args.into_iter().chain(step_flags).chain(other_flags).collect::<Vec<_>>());
    get_array(case, "then").iter().for_each(|step| runner.run_step(step));

    let flags = get_strings(case, "flags");
    let is_blocked = get_array(case, "then").iter().any(|step| step.get("alert").is_some());
    let initial_state = (flags.is_empty() && !is_blocked).then(|| runner.tab.get_page_state());
    let port = runner.get_browser().port.to_string();
    let result_codes = [(); 2].map(|()| project.run_check(&[&["--port", &port], &flags[..]].concat()).remove(0));
    let is_expected = |code: &String| {
        let reason = Reason::ALL.into_iter().find(|reason| reason.code() == code);
        let verdict = reason.map_or(code.as_str(), |reason| reason.verdict().name());
        get_array(case, "expect").contains(&verdict.into()) && ["", code].contains(&get_string(case, "reason"))
    };
    if let Some(initial_state) = initial_state {
        wait_until(&format!("{name} to restore the tab state"), || {
            (runner.tab.get_page_state() == initial_state).then_some(())
        });
    }
    if case.get("steps").is_some() {
        assert_eq!(runner.tab.evaluate_script(STORAGE_SCRIPT), initial_storage, "{name} changed the user's storage");
    }
    let is_allowed = |request: &String| get_strings(case, "allowed_writes").iter().any(|path| request.ends_with(path));
    let write_requests = site.take_write_requests();
    assert!(write_requests.iter().all(is_allowed), "{name} sent {write_requests:?}");
    *spare_tab = runner.release_tabs(case);
    if !result_codes.iter().all(is_expected) {
        return Some(format!("{name}: {result_codes:?}, expected {:?}", get_array(case, "expect")));
    }
    save_recording(&project, file_stem, name);
    None
}

struct CaseRunner<'a> {
    shared_browser: &'a Browser,
    /// A separate browser, for a case that needs a different color scheme or device pixel ratio.
    dedicated_browser: Option<Browser>,
    site: &'a StaticServer,
    name: &'a str,
    url: String,
    tab: Tab,
    other_tabs: Vec<Tab>,
}

impl CaseRunner<'_> {
    fn get_browser(&self) -> &Browser {
        self.dedicated_browser.as_ref().unwrap_or(self.shared_browser)
    }

    fn run_step(&mut self, step: &Value) {
        let file = format!("{}/{}", self.name, step.get("file").and_then(Value::as_str).unwrap_or("index.html"));
        let (step_type, value) =
            step.as_table().unwrap().iter().find(|(key, _)| !["file", "reload"].contains(&key.as_str())).unwrap();
        let text = value.as_str().unwrap_or_default();
        let get_number = || value.as_float().or(value.as_integer().map(|integer| integer as f64)).unwrap();
        match step_type.as_str() {
            "css" if file.ends_with(".css") => self.site.write_file(&file, &(self.site.read_file(&file) + text)),
            "css" => self.site.write_file(&file, &format!("{}<style>{text}</style>", self.site.read_file(&file))),
            "script" => self.site.write_file(&file, &format!("{}<script>{text}</script>", self.site.read_file(&file))),
            "replace" => self.site.replace_in_file(&file, value[0].as_str().unwrap(), value[1].as_str().unwrap()),
            "js" => drop(self.tab.evaluate_script(text)),
            "pointer" => self.tab.move_mouse(self.tab.get_element_center(text)),
            "click" => self.tab.click_point(self.tab.get_element_center(text)),
            "device" => self.emulate_phone(value.as_array().unwrap()),
            "dark_mode" => self.switch_browser("--blink-settings=preferredColorScheme=0"),
            "screen_scale" => self.switch_browser(&format!("--force-device-scale-factor={}", get_number())),
            "window" => {
                self.tab.set_window_bounds(json!({"width": value[0].as_integer(), "height": value[1].as_integer()}));
                self.tab.wait_for_condition(&format!("innerWidth == {}", value[0].as_integer().unwrap()));
            }
            "goto" => self.tab.navigate_to(&format!("{}{text}", self.url)),
            "open_tab" => {
                let url = if text.is_empty() { "about:blank".to_owned() } else { format!("{}{text}", self.url) };
                self.other_tabs.push(self.get_browser().open_tab(&url));
                self.tab.wait_for_condition("document.hidden");
            }
            "alert" => {
                self.tab.call_method("Page.enable", json!({}));
                self.tab.evaluate_script("void setTimeout(() => alert('Saved'), 50)");
                std::thread::sleep(Duration::from_millis(500));
            }
            "wait" => std::thread::sleep(Duration::from_secs_f64(get_number())),
            other => panic!("unknown step {other}"),
        }
        if matches!(step_type.as_str(), "css" | "script" | "replace") && step.get("reload") != Some(&false.into()) {
            self.tab.reload_page();
        }
    }

    /// Emulates a touch phone of `size`, or ends the emulation if that is empty.
    fn emulate_phone(&self, size: &[Value]) {
        match size {
            [width, height] => {
                let (width, height) = (width.as_integer(), height.as_integer());
                let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 2, "mobile": true});
                self.tab.call_method("Emulation.setDeviceMetricsOverride", metrics)
            }
            _ => self.tab.call_method("Emulation.clearDeviceMetricsOverride", json!({})),
        };
        self.tab.call_method("Emulation.setTouchEmulationEnabled", json!({"enabled": !size.is_empty()}));
        self.tab.reload_page();
    }

    fn switch_browser(&mut self, flag: &str) {
        self.get_browser().close_tab(&self.tab);
        self.tab = self.dedicated_browser.insert(Browser::with_options(&["--headless", flag], &[])).open_tab(&self.url);
    }

    /// Returns the tab if the steps of `case` changed nothing that outlives a navigation, and otherwise closes it.
    /// Opening a tab is a quarter of the cost of a case.
    fn release_tabs(self, case: &Value) -> Option<Tab> {
        let mut steps = get_array(case, "before").iter().chain(get_array(case, "then"));
        if steps.all(|step| ["css", "script", "replace", "js", "wait"].iter().any(|key| step.get(key).is_some())) {
            self.tab.evaluate_script("sessionStorage.clear()");
            return Some(self.tab);
        }
        if self.dedicated_browser.is_none() {
            self.tab.set_window_bounds(json!({"width": 1280, "height": 900}));
            self.other_tabs.iter().chain([&self.tab]).for_each(|tab| self.shared_browser.close_tab(tab));
        }
        None
    }
}

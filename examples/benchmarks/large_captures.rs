//! Measures the memory that a very large element takes, and the browser's CPU time for a small one in a large window.

use serde_json::json;

use crate::BenchOptions;
use crate::support::browser::Browser;
use crate::support::project::Project;
use crate::support::static_server::StaticServer;
use crate::timing::measure_peak_memory;

const LARGE_WINDOW_FLAGS: [&str; 3] = ["--headless", "--window-size=3840,2160", "--force-device-scale-factor=2"];
const CHECK_COUNT: u32 = 10;

/// Each workload's name, browser flags, and the height of its large element.
const WORKLOADS: [(&str, &[&str], &str); 2] =
    [("1280 by 900", &["--headless"], "20000px"), ("4K at density 2", &LARGE_WINDOW_FLAGS, "100vh")];

fn generate_page(height: &str, color: &str) -> String {
    format!(
        "<!doctype html><body style=margin:0><main style='height:{height};overflow:hidden;color:{color};\
         background:linear-gradient(30deg,#eef,#fee)'><p><button id=save>Save</button></p>{}</main>",
        format!("<p>{}</p>", "Order 1042 is on its way. ".repeat(6)).repeat(600)
    )
}

pub fn benchmark_large_captures(bench: &BenchOptions) {
    for (name, flags, height) in WORKLOADS {
        let (site, browser) = (StaticServer::new(), Browser::with_options(flags, &[]));
        site.write_file("index.html", &generate_page(height, "#555"));
        let (tab, project) = (browser.open_tab(&site.resolve_url("")), Project::new(&bench.program));
        project.run_init(&browser, &site.origin);
        project.add_pair("#save", "height() >= 40px");
        let check_button = || assert_eq!(project.run_check(&["save"]), ["assertion_fails"]);
        check_button();
        let start_seconds = read_cpu_seconds(&browser);
        (0..CHECK_COUNT).for_each(|_| check_button());
        let cpu_ms = (read_cpu_seconds(&browser) - start_seconds) * 1000.0 / f64::from(CHECK_COUNT);
        println!("large: {name:16} a button: {cpu_ms:.0} ms of the browser's CPU");

        let args = ["annotate", "--selector", "main", "--note", "Too faint", "--assert", "changed()"];
        let annotate_mb = measure_peak_memory(project.build_command(&args));
        site.write_file("index.html", &generate_page(height, "#000"));
        tab.reload_page();
        let check_mb = measure_peak_memory(project.build_command(&["check"]));
        assert_eq!(project.run_check(&["main"]), ["done"]);
        println!("large: {name:16} {height} high: annotate {annotate_mb:.0} MB, check {check_mb:.0} MB");
    }
}

/// Returns the total CPU time of the processes of `browser`.
fn read_cpu_seconds(browser: &Browser) -> f64 {
    let response = browser.call_method("SystemInfo.getProcessInfo", json!({}));
    response["processInfo"].as_array().unwrap().iter().filter_map(|process| process["cpuTime"].as_f64()).sum()
}

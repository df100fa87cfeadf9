//! Benchmarks preview reloads and checks of a document.

use std::cell::Cell;

use serde_json::json;

use crate::BenchOptions;
use crate::support::browser::Browser;
use crate::support::http_client::ServerProcess;
use crate::support::project::Project;
use crate::timing::measure_medians;

/// Sets `window.shown` to a promise that resolves one animation frame after the preview swaps in the new document.
const AWAIT_RELOAD_SCRIPT: &str = "window.shown = new Promise(resolve => {
    const viewport = document.querySelector('main > iframe').contentDocument;
    new MutationObserver(() => viewport.querySelector('.coming') || requestAnimationFrame(() => resolve(true)))
        .observe(viewport.body, {subtree: true, attributeFilter: ['class']}) }), 0";

pub fn benchmark_preview(bench: &BenchOptions) {
    let report = include_str!("../report/report.html");
    let row = report.lines().find(|line| line.contains("Europe")).unwrap();
    for row_count in [1, 1500] {
        let (project, html, count) =
            (Project::new(&bench.program), report.replace(row, &row.repeat(row_count)), Cell::new(0));
        project.write_file("report.html", &html);
        project.write_file("report.css", include_str!("../report/report.css"));
        let next_title = || format!("Report {}", count.replace(count.get() + 1));
        {
            let (server, browser) =
                (ServerProcess::spawn_server(&project, &["preview", "report.html"]), Browser::acquire_headless());
            let tab = browser.open_tab(server.startup_output["url"].as_str().unwrap());
            tab.wait_for_condition("performance.now() > 3000");
            let edit_and_await_reload = |edit: &dyn Fn()| {
                tab.evaluate_script(AWAIT_RELOAD_SCRIPT);
                edit();
                tab.evaluate_script("shown");
            };
            let apply_patch = || {
                let patches = json!([{"selector": "h1", "action": "set_text", "content": next_title()}]).to_string();
                project.run_expecting_success(&[
                    "patch",
                    "apply",
                    "--version-id",
                    "report.html",
                    "--patches",
                    &patches,
                ]);
            };
            let save_file = || project.write_file("report.html", html.replace("Quarterly", &next_title()));
            let [save_ms, patch_ms] = measure_medians(
                11,
                true,
                [&mut || edit_and_await_reload(&save_file), &mut || edit_and_await_reload(&apply_patch)],
            );
            print!(
                "preview: {:3} KB   shown {save_ms:.0} ms after a save, {patch_ms:.0} ms after a patch starts",
                html.len() / 1000
            );
        }
        project.run_expecting_success(&[
            "annotate",
            "--file-path",
            "report.html",
            "--selector",
            "#churn",
            "--note",
            "n",
            "--assert",
            "width() >= 9",
            "--guard",
        ]);
        let (mut mcp, http) = (project.start_mcp(&[]), ServerProcess::spawn_server(&project, &["serve"]));
        let [cli_ms, mcp_ms, http_ms] = measure_medians(
            5,
            true,
            [
                &mut || assert_eq!(project.run_check(&[]), ["done"]),
                &mut || assert_eq!(mcp.call_tool("nodepact_check", json!({}))["verdict"], "DONE"),
                &mut || assert_eq!(http.call_tool("check", json!({})).1["data"]["verdict"], "DONE"),
            ],
        );
        println!("   check: CLI {cli_ms:.0} ms   MCP {mcp_ms:.0} ms   HTTP {http_ms:.0} ms");
    }
}

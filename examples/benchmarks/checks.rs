//! Benchmarks `check` against its lower bound, a single viewport screenshot, and against Playwright.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::browser::{Browser, Tab};
use crate::support::http_client::ServerProcess;
use crate::support::project::Project;
use crate::support::static_server::StaticServer;
use crate::timing::{measure_after_edits, measure_peak_memory, read_resident_memory};
use crate::{BenchOptions, commands};

/// Each workload's name, pair count, height of a row of ten pairs, filler element count, and whether the tab is hidden.
const WORKLOADS: [(&str, usize, u32, usize, bool); 6] = [
    ("1 pair", 1, 76, 0, false),
    ("1 pair, hidden tab", 1, 76, 0, true),
    ("1 pair among 20,000 nodes", 1, 76, 20_000, false),
    ("100 pairs, one screen", 100, 76, 0, false),
    ("100 pairs, five screens", 100, 400, 0, false),
    ("1,000 pairs, ten screens", 1000, 76, 0, false),
];

pub fn generate_page(pair_count: usize, row_height: u32, filler_count: usize, gap: u32) -> String {
    let format_cell = |i| format!("<div><input id=in{i} value='Field {i}'><button id=btn{i}>Save {i}</button></div>");
    let format_filler = |i| format!("<li><b>Order {i}</b> <span>is on its way</span> <button>Track</button></li>");
    format!(
        "<!doctype html><style>main{{display:grid;grid-template-columns:repeat(10,120px);grid-auto-rows:{row_height}px}}
         input{{display:block;width:90px;margin-bottom:{gap}px}}</style><main>{}</main><ul>{}</ul>",
        (0..pair_count).map(format_cell).collect::<String>(),
        (0..filler_count / 4).map(format_filler).collect::<String>(),
    )
}

pub fn benchmark_checks(bench: &BenchOptions) {
    let (site, browser) = (StaticServer::new(), Browser::acquire_headless());
    site.write_file("small.html", &generate_page(1, 76, 0, 14));
    let workloads = [("plain", ""), ("script", "<script>0</script>")]
        .into_iter()
        .flat_map(|kind| WORKLOADS.map(|workload| (kind, workload)));
    for ((kind, script), (name, pair_count, row_height, filler_count, is_hidden)) in workloads {
        let (is_plain, name) = (
            script.is_empty() && filler_count == 0 && !is_hidden && row_height == 76,
            format!("check: {name}, {kind}"),
        );
        if !bench.is_selected(&name) || (pair_count == 1000 && !is_plain) {
            continue;
        }
        let (tab, project) = (browser.open_tab(&site.resolve_url("small.html")), Project::new(&bench.program));
        let load_page = |gap| {
            site.write_file("index.html", &(generate_page(pair_count, row_height, filler_count, gap) + script));
            project.write_file("index.html", site.read_file("index.html"));
            tab.navigate_to(&site.resolve_url(""));
            tab.reload_page();
            tab.wait_for_condition("performance.now() > 2000");
        };
        load_page(4);
        project.run_init(&browser, &site.origin);
        let build_pair = |i| json!({"anchor": {"id": format!("btn{i}"), "selector": format!("#btn{i}")}, "annotation": "Too close", "assertion": format!("gap(#in{i}, #btn{i}) >= 12px")});
        project
            .write_file("pairs.json", json!({"pairs": (0..pair_count).map(build_pair).collect::<Value>()}).to_string());
        let start_time = Instant::now();
        project.run_expecting_success(&["pairs", "import", "pairs.json"]);
        println!("{name:42} imported in {} ms", start_time.elapsed().as_millis());
        let foreground_tab = is_hidden.then(|| browser.open_tab(&site.resolve_url("small.html")));
        // Before the fix, the time includes source attribution for every pair.
        for (gap, verdict) in [(4, "NOT_DONE"), (14, "DONE")] {
            load_page(gap);
            println!(
                "{name:42} {verdict:8} {}",
                measure_check(
                    &project,
                    foreground_tab.as_ref().unwrap_or(&tab),
                    json!({verdict: pair_count}),
                    &mut |run| {
                        // The gap changes in the tab, as under hot reload.
                        let rule = "document.styleSheets[0].cssRules[1]";
                        tab.evaluate_script(&format!("{rule}.style.marginBottom = '{}px'", gap + run % 5));
                    }
                )
            );
        }
        if is_plain && pair_count <= 100 {
            println!(
                "{:42} {} ms",
                "  Playwright, on an open connection",
                measure_playwright(&bench.peers_directory, &browser, pair_count, &[])
            );
        }
        if is_plain && pair_count != 100 {
            commands::benchmark_commands(&project, pair_count);
        }
        foreground_tab.iter().chain([&tab]).for_each(|tab| browser.close_tab(tab));
    }
}

/// `edit_page` runs before each timed call, with the number of calls so far.
fn measure_check(project: &Project, foreground_tab: &Tab, counts: Value, edit_page: &mut dyn FnMut(u32)) -> String {
    let (mut mcp, http) = (project.start_mcp(&[]), ServerProcess::spawn_server(project, &["serve"]));
    let [screenshot_ms, cli_ms, mcp_ms, http_ms] = measure_after_edits(
        9,
        edit_page,
        [
            &mut || drop(foreground_tab.call_method("Page.captureScreenshot", json!({"optimizeForSpeed": true}))),
            &mut || assert_eq!(project.run_json(&["check"]).1["counts"], counts),
            &mut || assert_eq!(mcp.call_tool("nodepact_check", json!({}))["counts"], counts),
            &mut || assert_eq!(http.call_tool("check", json!({})).1["data"]["counts"], counts),
        ],
    );
    let frontends = [("CLI", cli_ms), ("MCP", mcp_ms), ("HTTP", http_ms)];
    let frontends =
        frontends.map(|(frontend, ms)| format!("{frontend} {ms:4.0} ms {:4.1}x", ms / screenshot_ms)).join("   ");
    format!(
        "floor {screenshot_ms:3.0} ms   {frontends}   peak {:.0} MB",
        measure_peak_memory(project.build_command(&["check"]))
    )
}

/// Returns Playwright's median time in milliseconds. With `click_selectors`, it starts with a load and those clicks.
pub fn measure_playwright(
    peers_directory: &Path,
    browser: &Browser,
    pair_count: usize,
    click_selectors: &[&str],
) -> f64 {
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/benchmarks/playwright.cjs"))
        .args([browser.port.to_string(), pair_count.to_string()])
        .args(click_selectors);
    let output = node.env("NODE_PATH", peers_directory.join("node_modules")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

/// Prints the memory use of one MCP session and of the page over 2,000 checks.
pub fn run_soak_test(bench: &BenchOptions) {
    let (site, browser, project) = (StaticServer::new(), Browser::acquire_headless(), Project::new(&bench.program));
    site.write_file("index.html", &(generate_page(10, 76, 0, 4) + "<script>0</script>"));
    let tab = browser.open_tab(&site.resolve_url(""));
    project.run_init(&browser, &site.origin);
    project.add_pair("#btn0", "gap(#in0, #btn0) >= 12px");
    let mut mcp = project.start_mcp(&[]);
    for round in 1..=2000 {
        assert_eq!(mcp.call_tool("nodepact_check", json!({}))["verdict"], "NOT_DONE");
        if [200, 1000, 2000].contains(&round) {
            tab.call_method("HeapProfiler.collectGarbage", json!({}));
            let (heap, counts) = (
                tab.call_method("Runtime.getHeapUsage", json!({})),
                tab.call_method("Memory.getDOMCounters", json!({})),
            );
            println!(
                "soak: {round:4} checks   server {:.1} MB   page: heap {:.2} MB, {} nodes, {} listeners",
                read_resident_memory(mcp.process.id()),
                heap["usedSize"].as_f64().unwrap() / 1e6,
                counts["nodes"],
                counts["jsEventListeners"],
            );
        }
    }
}

//! Benchmarks pairs inside a closed dialog against Playwright, and each command that makes or discusses a pair.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::BenchOptions;
use crate::checks::{generate_page, measure_playwright};
use crate::support::browser::Browser;
use crate::support::http_client::ServerProcess;
use crate::support::project::Project;
use crate::support::static_server::StaticServer;
use crate::timing::{measure_after_edits, measure_medians};

const STEP: &str = "click #edit";

fn generate_dialog_page(pair_count: usize, gap: u32) -> String {
    let dialog_start =
        "<button id=edit onclick=editor.showModal()>Edit</button><dialog id=editor style=padding:0><main>";
    generate_page(pair_count, 76, 0, gap).replace("<main>", dialog_start).replace("</main>", "</main></dialog>")
}

pub fn benchmark_scenarios(bench: &BenchOptions) {
    let (site, browser) = (StaticServer::new(), Browser::acquire_headless());
    for pair_count in [1, 10] {
        site.write_file("index.html", &generate_dialog_page(pair_count, 4));
        let (tab, project) = (browser.open_tab(&site.resolve_url("")), Project::new(&bench.program));
        project.run_init(&browser, &site.origin);
        for index in 0..pair_count {
            let (selector, assertion) = (format!("#btn{index}"), format!("gap(#in{index}, #btn{index}) >= 12px"));
            let args =
                ["annotate", "--step", STEP, "--selector", &selector, "--note", "Too close", "--assert", &assertion];
            project.run_expecting_success(&args);
        }
        let (mut mcp, http) = (project.start_mcp(&[]), ServerProcess::spawn_server(&project, &["serve"]));
        let counts = json!({"DONE": pair_count});
        let [floor_ms, cli_ms, mcp_ms, http_ms] = measure_after_edits(
            9,
            &mut |run| site.write_file("index.html", &generate_dialog_page(pair_count, 13 + run % 7)),
            [
                &mut || {
                    tab.reload_page();
                    tab.click_point(tab.get_element_center("#edit"));
                    tab.call_method("Page.captureScreenshot", json!({"optimizeForSpeed": true}));
                    tab.evaluate_script("editor.close()");
                },
                &mut || assert_eq!(project.run_json(&["check"]).1["counts"], counts),
                &mut || assert_eq!(mcp.call_tool("nodepact_check", json!({}))["counts"], counts),
                &mut || assert_eq!(http.call_tool("check", json!({})).1["data"]["counts"], counts),
            ],
        );
        let playwright_ms = measure_playwright(&bench.peers_directory, &browser, pair_count, &["#edit"]);
        println!(
            "scenario: {pair_count:2} pairs in a dialog   load, click and screenshot {floor_ms:.0} ms   CLI {cli_ms:.0} ms   \
             MCP {mcp_ms:.0} ms   HTTP {http_ms:.0} ms   Playwright {playwright_ms:.0} ms, {:.1}x",
            playwright_ms / mcp_ms
        );
        if pair_count == 1 {
            tab.reload_page();
            benchmark_pair_commands(&project);
        }
        browser.close_tab(&tab);
    }
}

fn benchmark_pair_commands(project: &Project) {
    let count = Cell::new(0);
    let next_number = || count.replace(count.get() + 1);
    let calls: [(&str, &dyn Fn() -> Value); 5] = [
        ("reply", &|| json!({"node": "btn0", "text": next_number().to_string()})),
        ("propose_assertion", &|| json!({"node": "btn0", "assert": format!("height() >= {}px", 40 + next_number())})),
        ("inspect", &|| json!({"node": "btn0"})),
        ("confirm", &|| json!({"node": "btn0"})),
        ("add_pair", &|| json!({"selector": "#in0", "step": [STEP], "note": "make it wider"})),
    ];
    let mut mcp = project.start_mcp(&["--tools", "all"]);
    let http = ServerProcess::spawn_server(project, &["serve", "--tools", "all"]);
    for (tool, arguments) in calls {
        let [cli_ms, mcp_ms, http_ms] = measure_medians(
            3,
            true,
            [
                &mut || assert!(project.build_tool_command(tool, &arguments()).output().unwrap().status.success()),
                &mut || assert_eq!(mcp.call_tool(&format!("nodepact_{tool}"), arguments()).get("error"), None),
                &mut || assert_eq!(http.call_tool(tool, arguments()).0, 200),
            ],
        );
        println!("  {tool:40} CLI {cli_ms:5.1} ms   MCP {mcp_ms:5.1} ms   HTTP {http_ms:5.1} ms");
    }
}

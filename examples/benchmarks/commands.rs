//! Benchmarks the commands that need no browser, on a project with one pair and on one with 1,000 pairs and a million
//! log lines.

use std::cell::Cell;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::http_client::ServerProcess;
use crate::support::project::Project;
use crate::timing::{measure_medians, measure_peak_memory};

pub fn benchmark_commands(project: &Project, pair_count: usize) {
    project.write_file("a.html", include_str!("../report/report.html"));
    // Fill the log by repeating the events of the last check: one for the call and one for each pair.
    let mut check_events =
        project.run_expecting_success(&["activity", "--limit", &(pair_count + 1).to_string()])["events"].take();
    let (check_events, last_seq) = (
        check_events.as_array_mut().unwrap(),
        project.run_expecting_success(&["activity", "--limit", "1"])["seq"].take(),
    );
    let log = std::fs::File::options().append(true).open(project.resolve_path(".nodepact/activity.jsonl")).unwrap();
    let mut log = std::io::BufWriter::new(log);
    for seq in last_seq.as_u64().unwrap() as usize + 2..=if pair_count > 1 { 1_000_000 } else { 0 } {
        let line = &mut check_events[seq % (pair_count + 1)];
        line["seq"] = seq.into();
        writeln!(log, "{line}").unwrap();
    }
    log.into_inner().unwrap().sync_all().unwrap();

    let count = Cell::new(0);
    // Each write must differ from the previous write.
    let next_unique_text = || count.replace(count.get() + 1).to_string();
    let build_patches = || json!([{"selector": "h1", "action": "set_text", "content": next_unique_text()}]);
    let calls: [(&str, &dyn Fn() -> Value); 12] = [
        ("list", &|| json!({})),
        ("watch", &|| json!({"timeout": 0})),
        ("get_activity", &|| json!({})),
        ("get_activity", &|| json!({"node": "btn0"})),
        ("get_annotations", &|| json!({})),
        ("export_annotations", &|| json!({})),
        ("label", &|| json!({"node": "btn0", "text": next_unique_text()})),
        ("dismiss_annotation", &|| json!({"annotation_id": "btn0", "undo": true})),
        ("get_document_outline", &|| json!({"version_id": "a.html"})),
        ("apply_patch", &|| json!({"version_id": "a.html", "patches": build_patches()})),
        ("get_version_history", &|| json!({"version_id": "a.html"})),
        ("compare_versions", &|| json!({"version_a": "v1", "version_b": "a.html"})),
    ];
    let (mut mcp, http, client) = (
        project.start_mcp(&["--tools", "all"]),
        ServerProcess::spawn_server(project, &["serve", "--tools", "all"]),
        ServerProcess::create_client(),
    );
    let run_process =
        |mut command: std::process::Command| assert!(command.stdout(Stdio::null()).status().unwrap().success());
    for (tool, arguments) in calls {
        let [cli_ms, mcp_ms, http_ms] = measure_medians(
            9,
            false,
            [
                &mut || run_process(project.build_tool_command(tool, &arguments())),
                &mut || assert!(mcp.call_tool(&format!("nodepact_{tool}"), arguments()).get("error").is_none()),
                &mut || assert_eq!(http.call_tool_with_client(&client, tool, arguments()).0, 200),
            ],
        );
        let peak_mb = measure_peak_memory(project.build_tool_command(tool, &arguments()));
        let tool = if arguments().get("node").is_some() { format!("{tool}, of one pair") } else { tool.to_owned() };
        println!(
            "  {tool:40} CLI {cli_ms:5.1} ms   MCP {mcp_ms:5.1} ms   HTTP {http_ms:5.1} ms   peak {peak_mb:.0} MB"
        );
    }
    for args in [&["report"][..], &["pairs", "export"], &["skills", "get", "nodepact"]] {
        let [cli_ms] = measure_medians(5, false, [&mut || run_process(project.build_command(args))]);
        println!(
            "  {:40} CLI {cli_ms:5.1} ms   peak {:.0} MB",
            args.join(" "),
            measure_peak_memory(project.build_command(args))
        );
    }
}

//! Benchmarks the document commands: how they scale with input size, and how they compare with `agentic-html`, the
//! Node.js program that they are modeled on.
//!
//!     cargo run --example document_benchmarks -- PROGRAM growth [TEXT]
//!     cargo run --example document_benchmarks -- PROGRAM peer PEER
//!
//! `growth` requires GNU time. With TEXT, it runs only the pages whose names contain TEXT. PEER is `agentic-html` from
//! `npm install @tengxiaohtx/agentic-html@0.3.0`. `parser/` benchmarks the parser alone.

mod pages;
#[allow(dead_code)]
#[path = "../../tests/support/mod.rs"]
mod support;

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use support::project::{ProcessOutput, Project};

const PAGE_FILE: &str = "page.html";
const GROWTH_RUNS: usize = 3;
const PEER_RUNS: usize = 7;

/// Ordered so that the versions each command refers to already exist.
const COMMANDS: [&str; 10] = [
    "outline page.html",
    "region page.html #title",
    "snapshot page.html",
    "patch preview --version-id page.html --patches @one.json",
    "patch apply --version-id page.html --patches @one.json",
    "patch apply --version-id page.html --patches @many.json",
    "versions create --parent-id v1 --fork --html-content @whole.txt",
    "versions diff v1 page.html",
    "versions list page.html",
    "versions checkout v1",
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let resolve_program = |index: usize| Path::new(&args[index]).canonicalize().unwrap();
    match args.get(1).map(String::as_str) {
        Some("growth") => benchmark_scaling(&resolve_program(0), args.get(2).map_or("", String::as_str)),
        Some("peer") => [20_000, 100_000]
            .into_iter()
            .for_each(|byte_count| benchmark_against_peer(&resolve_program(0), &resolve_program(2), byte_count)),
        _ => panic!("usage: documents PROGRAM growth [TEXT], or documents PROGRAM peer PEER"),
    }
}

fn build_title_patch(text: &str) -> Value {
    json!([{"selector": "#title", "action": "replace", "content": format!("<h1 id=\"title\">{text}</h1>")}])
}

/// Measures each command on a 5 MB page with 100 patches and on a 50 MB page with 1,000 patches.
fn benchmark_scaling(program: &Path, name_filter: &str) {
    for (name, generate_page) in pages::PAGE_GENERATORS.into_iter().filter(|(name, _)| name.contains(name_filter)) {
        let sizes = [(generate_page(5_000_000), 100), (generate_page(50_000_000), 1000)];
        let rounds: Vec<[Vec<(f64, f64)>; 2]> = (0..GROWTH_RUNS)
            .map(|_| sizes.each_ref().map(|(page, patch_count)| measure_commands(program, page, *patch_count)))
            .collect();
        println!("{name}");
        for (index, command) in COMMANDS.iter().enumerate() {
            let [small, large] = [0, 1].map(|size| {
                rounds.iter().map(|round| round[size][index]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap()
            });
            println!(
                "  {command:64} CPU {:4.0} {:5.0} ms {:4.1}x   memory {:3.0} {:3.0} MB {:4.1}x, {:4.1}x the file",
                small.0,
                large.0,
                large.0 / small.0,
                small.1 / 1e6,
                large.1 / 1e6,
                large.1 / small.1,
                (large.1 / sizes[1].0.len() as f64).max(small.1 / sizes[0].0.len() as f64),
            );
        }
    }
}

/// Returns the CPU time in milliseconds and the peak memory in bytes of each of `COMMANDS`.
fn measure_commands(program: &Path, page: &str, patch_count: usize) -> Vec<(f64, f64)> {
    let project = Project::new(program);
    let build_patch = |n| match n % 2 {
        0 => json!({"selector": format!("#m{n}"), "action": "set_text", "content": "Done"}),
        _ => {
            json!({"selector": format!("body > p:nth-of-type({})", n + 1), "action": "modify_style", "content": "top: 0"})
        }
    };
    project.write_file(PAGE_FILE, page);
    project.write_file("one.json", build_title_patch("New").to_string());
    project.write_file("many.json", (0..patch_count).map(build_patch).collect::<Value>().to_string());
    project.write_file("whole.txt", page.replacen("Report", "Summary", 2));
    let measure_command = |command: &&str| {
        // The shell's `time` reports CPU time in milliseconds, and GNU time reports peak memory.
        let script = "TIMEFORMAT='%3U %3S'; time /usr/bin/time -f %M \"$@\" --json >reply.json";
        let args = ["-c", script, "bash", program.to_str().unwrap()].into_iter().chain(command.split(' '));
        let output =
            ProcessOutput::from_command(&mut project.build_program_command("bash".as_ref(), &args.collect::<Vec<_>>()));
        assert_eq!(output.exit_code, 0, "{command}: {:.500}", project.read_file("reply.json"));
        let measurements: Vec<f64> = output.stderr.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        ((measurements[1] + measurements[2]) * 1000.0, measurements[0] * 1024.0)
    };
    COMMANDS.iter().map(measure_command).collect()
}

/// Applies one `replace` patch to the latest version, alternating between the two programs. Prints the median
/// wall-clock times.
fn benchmark_against_peer(program: &Path, peer_program: &Path, byte_count: usize) {
    let projects = [program, peer_program].map(Project::new);
    projects.iter().for_each(|side| side.write_file(PAGE_FILE, pages::generate_report(byte_count)));
    let mut servers = projects.each_ref().map(|side| side.start_mcp(&[]));
    let initialize_params =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "speed", "version": "1"}});
    servers.iter_mut().for_each(|server| drop(server.send_request("initialize", initialize_params.clone())));
    let mut call_tool = |side: usize, name: &str, arguments: Value| {
        let name = format!("{}{name}", ["nodepact_", "agentic_html_"][side]);
        let result =
            servers[side].send_request("tools/call", json!({"name": name, "arguments": arguments}))["result"].take();
        assert!(result.is_object() && result["isError"] != true, "{name}: {result}");
        let parse_text_content = || serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        result.get("structuredContent").cloned().unwrap_or_else(parse_text_content)
    };
    // The peer creates its first version only when a preview is opened, here on an ephemeral port.
    let preview_result = call_tool(
        1,
        "preview_html",
        json!({"file_path": projects[1].resolve_path(PAGE_FILE), "port": 0, "watch": false}),
    );
    call_tool(1, "close_preview", json!({"session_id": preview_result["session_id"]}));
    let mut latest_version_ids = [
        projects[0].run_expecting_success(&["outline", PAGE_FILE])["version_id"].clone(),
        preview_result["version_id"].clone(),
    ];
    for frontend in ["MCP", "process"] {
        let mut times = [Vec::new(), Vec::new()];
        for (run, side) in (0..=PEER_RUNS).flat_map(|run| [(run, 0), (run, 1)]) {
            let (patches, start_time) = (build_title_patch(&format!("{frontend} {run}")), Instant::now());
            let response = match frontend {
                "MCP" => {
                    call_tool(side, "apply_patch", json!({"version_id": latest_version_ids[side], "patches": patches}))
                }
                _ => projects[side].run_expecting_success(&[
                    "patch",
                    "apply",
                    "--version-id",
                    latest_version_ids[side].as_str().unwrap(),
                    "--patches",
                    &patches.to_string(),
                ]),
            };
            times[side].extend((run > 0).then(|| start_time.elapsed().as_secs_f64() * 1000.0));
            latest_version_ids[side] = response[["version_id", "new_version_id"][side]].clone();
            assert!(latest_version_ids[side].is_string(), "{response}");
        }
        let [nodepact_ms, peer_ms] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[PEER_RUNS / 2]
        });
        println!(
            "{:3} KB, {frontend:7}  ours {nodepact_ms:5.1} ms   peer {peer_ms:6.0} ms   {:4.0}x",
            byte_count / 1000,
            peer_ms / nodepact_ms
        );
    }
}

//! Failures in the program's environment, and input that exceeds each limit.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::project::{ProcessOutput, Project};
use crate::{PageFixture, STEER_PATH, create_project};

const PROGRAM_PATH: &str = env!("CARGO_BIN_EXE_nodepact");

#[test]
fn check_continues_when_tab_closes() {
    let PageFixture { project, browser, tab, site: _site } = &PageFixture::with_gap_pair("");
    tab.call_method("Page.enable", json!({}));
    tab.evaluate_script("void setTimeout(() => alert('stuck'))");
    let check_process = project.build_command(&["check", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(1500));
    browser.close_tab(tab);
    let output = check_process.wait_with_output().unwrap();
    let result = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["results"][0].take();
    assert_eq!([&result["reason_code"], &result["tab"]], ["assertion_fails", "background"], "{result}");
}

#[test]
fn mcp_session_survives_browser_restart() {
    let PageFixture { project, browser, site, .. } = PageFixture::with_gap_pair("");
    let mut agent = project.start_mcp(&[]);
    assert_eq!(agent.call_tool("nodepact_check", json!({}))["verdict"], "NOT_DONE");
    browser.kill_process();
    // The next browser has a different port, which is discovered through its profile directory.
    project.write_file("nodepact.yaml", format!("cdp: {{profile: profile, url_match: '{}'}}", site.origin));
    assert_eq!(agent.call_tool("nodepact_check", json!({}))["error"]["code"], "no_browser");
    let browser = Browser::acquire_headless();
    std::os::unix::fs::symlink(browser.profile(), project.resolve_path("profile")).unwrap();
    site.replace_in_file("index.html", "margin-bottom:4px", "margin-bottom:14px");
    assert_eq!(agent.call_tool("nodepact_check", json!({}))["verdict"], "DONE");
}

#[test]
fn not_done_exits_nonzero_when_stdout_is_closed_or_full() {
    let PageFixture { project, .. } = &PageFixture::with_gap_pair("");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(project.build_command(&["check"]).stdout(writer).status().unwrap().code(), Some(1));
    assert_eq!(run_in_shell(project, "exec \"$0\" check >&-").exit_code, 1);
    if Path::new("/dev/full").exists() {
        assert_eq!(run_in_shell(project, "exec \"$0\" check >/dev/full").exit_code, 2);
    }
}

#[test]
fn read_only_store_allows_reads_and_rejects_writes() {
    let PageFixture { project, .. } = &PageFixture::with_gap_pair("");
    project.write_file("a.html", "<p>Text");
    project.run_expecting_success(&["outline", "a.html"]);
    let (program, before) = (project.home_directory().join("nodepact"), project.read_file(STEER_PATH));
    fs::copy(PROGRAM_PATH, &program).unwrap();
    let chmod = |mode: &str, path: &Path| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(path).status().unwrap().success())
    };
    chmod("a+rwX", project.home_directory());
    chmod("a-w", &project.resolve_path(".nodepact"));
    let run_unprivileged = |args: &[&str]| {
        let mut command = project.build_program_command(
            "/bin/sh".as_ref(),
            &[&["-c", "exec \"$0\" \"$@\" --json", program.to_str().unwrap()], args].concat(),
        );
        // The root user ignores file permissions, so run as `nobody`.
        if project.home_directory().metadata().unwrap().uid() == 0 {
            command.uid(65534).gid(65534);
        }
        ProcessOutput::from_command(&mut command)
    };
    for args in [&["list"][..], &["activity"], &["outline", "a.html"]] {
        assert_eq!(run_unprivileged(args).exit_code, 0, "{args:?}");
    }
    let patches = r#"[{"selector": "p", "action": "delete"}]"#;
    for args in [
        &["label", "--text", "new"][..],
        &["remove", "submit"],
        &["patch", "apply", "--version-id", "a.html", "--patches", patches],
    ] {
        assert!(run_unprivileged(args).assert_error("file_error").contains("permissions"), "{args:?}");
    }
    let check_output = run_unprivileged(&["check"]);
    assert_eq!((check_output.exit_code, &check_output.parse_json()["results"][0]["error"]), (2, &json!("file_error")));
    assert_eq!((project.read_file(STEER_PATH), project.read_file("a.html")), (before, "<p>Text".to_owned()));
    chmod("u+w", project.home_directory());
}

/// Runs `script` with `/bin/sh`, with `$0` set to the path of the binary.
fn run_in_shell(project: &Project, script: &str) -> ProcessOutput {
    ProcessOutput::from_command(&mut project.build_program_command("/bin/sh".as_ref(), &["-c", script, PROGRAM_PATH]))
}

/// Runs `command_line` in a shell limited to 256 MB of memory and 10 s of CPU time.
fn run_with_resource_limits(project: &Project, command_line: &str) -> ProcessOutput {
    run_in_shell(project, &format!("ulimit -d 262144; ulimit -t 10; {command_line}"))
}

#[test]
fn oversized_input_is_rejected_within_memory_and_time_limits() {
    let project = create_project();
    let assert_rejected = |args: &str, code: &str, expected_message: &str| {
        let message = run_with_resource_limits(&project, &format!("exec \"$0\" {args} --json")).assert_error(code);
        assert!(message.contains(expected_message), "{args}: {message}");
    };
    File::create(project.resolve_path("huge.html")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_rejected("outline huge.html", "limit_exceeded", "limits.document_mib");

    let mut header = Vec::new();
    png::Encoder::new(&mut header, 16_001, 16_000)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &[0; 99])
        .unwrap();
    project.write_file("huge.png", header);
    assert_rejected("compare huge.png huge.png", "limit_exceeded", "limits.image_megapixels");

    project.write_file("deep.html", "<div>".repeat(200_000));
    assert_eq!(
        run_with_resource_limits(&project, "exec \"$0\" outline deep.html --json").parse_json()["total"],
        200_003
    );
    assert_rejected(&format!("region deep.html '{}'", ":not(".repeat(20_000)), "limit_exceeded", "nested");

    let output = run_with_resource_limits(
        &project,
        "{ head -c 100700000 /dev/zero; echo; echo '{\"id\":1,\"method\":\"ping\"}'; } | \"$0\" mcp",
    );
    assert!(output.stdout.contains("limits.request_mib") && output.stdout.contains("\"result\":{}"), "{output:?}");

    let format_entry = |n| format!("- {{anchor: {{id: p{n}, selector: p}}, assertion: changed()}}\n");
    project.write_file(STEER_PATH, format!("pairs:\n{}", (0..10_000).map(format_entry).collect::<String>()));
    assert_eq!(run_with_resource_limits(&project, "exec \"$0\" list").exit_code, 0);
    project.write_file(STEER_PATH, project.read_file(STEER_PATH) + &format_entry(10_000));
    assert_rejected("list", "limit_exceeded", "limits.pairs");
    project.write_file(STEER_PATH, format!("pairs: {}", "[".repeat(1_000_000)));
    assert_rejected("list", "bad_store", "nested");

    project.write_file("a.html", "<p>Text");
    let first_version = project.run_expecting_success(&["versions", "list", "a.html"])["versions"][0].take();
    let log_paths = project
        .resolve_path(".nodepact/versions")
        .read_dir()
        .unwrap()
        .flatten()
        .map(|directory| directory.path().join("log.jsonl"));
    let log = log_paths
        .into_iter()
        .find(|log| fs::read_to_string(log).is_ok_and(|text| text.contains(first_version["id"].as_str().unwrap())))
        .unwrap();
    let format_child_version = |n: u32| {
        let mut version = first_version.clone();
        (version["id"], version["parent_id"], version["number"]) =
            (format!("{n:012x}").into(), first_version["id"].clone(), n.into());
        version["sha256"] = "".into();
        format!("{version}\n")
    };
    fs::write(&log, fs::read_to_string(&log).unwrap() + &(1..10_000).map(format_child_version).collect::<String>())
        .unwrap();
    assert_rejected(
        "versions create --parent-id a.html --html-content '<p>Other'",
        "limit_exceeded",
        "limits.versions",
    );
}

//! The store loses no data after manual edits, concurrent writes, a killed process or a full disk.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::project::{ProcessOutput, Project};
use crate::{GAP_ASSERTION, PageFixture, STEER_PATH, create_project};

fn format_entry(id: &str) -> String {
    format!(
        "  # about {id}\n  - anchor: {{id: {id}, selector: \"#{id}\"}}\n    annotation: old  # trailing\n    assertion: changed()\n"
    )
}

fn create_project_with_pairs(ids: &[&str]) -> Project {
    let project = create_project();
    project.write_file(
        STEER_PATH,
        format!("# top\nversion: 1\npairs:\n{}", ids.iter().map(|id| format_entry(id)).collect::<String>()),
    );
    project
}

/// Copies `tests/fixtures/NAME`, whose store directory is `store`.
pub fn create_project_from_fixture(name: &str) -> Project {
    let (project, fixture) = (create_project(), format!("{}/tests/fixtures/{name}/.", env!("CARGO_MANIFEST_DIR")));
    assert!(Command::new("cp").args(["-R", &fixture]).arg(project.resolve_path("")).status().unwrap().success());
    project
}

fn get_column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

/// Returns everything that commands report about the status of the pairs.
fn read_statuses(project: &Project) -> Value {
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    let exported_pairs = project.run_expecting_success(&["pairs", "export", "--done"])["pairs"].take();
    json!({
        "status": get_column(&pairs, "status"), "regression": get_column(&pairs, "regression"),
        "edited": get_column(&pairs, "edited"), "done": get_column(&get_column(&exported_pairs, "anchor"), "id"),
    })
}

fn list_notes(project: &Project) -> Vec<String> {
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    pairs.as_array().unwrap().iter().map(|pair| pair["annotation"].as_str().unwrap().to_owned()).collect()
}

fn read_activity_log(project: &Project) -> Vec<Value> {
    project.read_file(".nodepact/activity.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn notes_round_trip_and_other_entries_are_unchanged() {
    let project = create_project_with_pairs(&["a", "b", "c"]);
    for note in [
        "darker: like #000",
        "#1",
        "",
        " x ",
        "null",
        "007",
        "- [a], {b}",
        "太近了：'真的' \"很\"\\",
        "a\n\n  b\r\n\tc\n",
        "\u{1b}[2J\u{2028}😀",
        "--json",
    ] {
        project.run_expecting_success(&["label", "b", "--text", note]);
        assert_eq!(list_notes(&project), ["old", note, "old"]);
        let text = project.read_file(STEER_PATH);
        assert!(
            text.starts_with("# top\n")
                && text.contains(&format_entry("a"))
                && text.ends_with(&format_entry("c"))
                && text.contains("# about b")
        );
        assert!(!project.run_cli(&["list"]).stdout.contains('\u{1b}'));
    }
    project.run_expecting_success(&["remove", "#b"]);
    assert_eq!(list_notes(&project), ["old", "old"]);
    assert!(project.read_file(STEER_PATH).ends_with(&format_entry("c")));
}

#[test]
fn invalid_entry_is_reported_and_others_still_work() {
    for (old, new, expected_message) in [
        ("assertion: changed()", "assertion: gap(#a, #b) >= 12px", "YAML truncates `assertion` at ` #`"),
        ("assertion: changed()", "assertion: \"gap(#a) >= 1\"", "expected `,`"),
        ("annotation", "anotation", "line 6, column 5: unknown key `anotation`; the nearest known key is `annotation`"),
        ("id: a,", "id: ../../a,", "an id may contain only"),
        ("id: a,", "id: a, baseline_png: ../../secret.png,", "baseline directory"),
        ("    assertion: changed()\n", "", "has no `assertion`"),
    ] {
        let project = create_project_with_pairs(&["a", "b"]);
        project.replace_in_file(STEER_PATH, old, new);
        let (code, list_result) = project.run_json(&["list"]);
        assert_eq!(
            (code, &list_result["pairs"][0]["error"], &list_result["pairs"][1]["annotation"]),
            (2, &"bad_pair".into(), &"old".into())
        );
        assert!(list_result["pairs"][0]["message"].as_str().unwrap().contains(expected_message), "{list_result}");
        project.run_expecting_success(&["label", "b", "--text", "new"]);
        assert!(project.read_file(STEER_PATH).contains(new));
    }
}

#[test]
fn unreadable_store_file_is_not_modified() {
    let project = create_project();
    for (text, code) in [
        (&b"pairs: [\n"[..], "bad_store"),
        (b"version: 2\npairs: []\n", "bad_store"),
        (b"pairs: [] # \xb1\xea\n", "bad_encoding"),
    ] {
        project.write_file(STEER_PATH, text);
        project.assert_error_code(&["remove", "a"], code);
        assert_eq!(fs::read(project.resolve_path(STEER_PATH)).unwrap(), text);
    }
    let project = create_project_with_pairs(&["a", "b"]);
    project.write_file("nodepact.yaml", "limits: {pairs: 1}");
    assert!(project.assert_error_code(&["list"], "limit_exceeded").contains("limits.pairs"));
}

#[test]
fn pair_id_cannot_escape_store_directory() {
    let PageFixture { project, .. } = &PageFixture::with_gap_pair("");
    project.add_pair("#undo", "changed()");
    project.write_file("victim.png", "mine");
    project.replace_in_file(STEER_PATH, "id: submit", "id: ../../victim");
    assert_eq!(project.run_check(&[]), ["bad_pair", "no_visible_change", "pair_missing"]);
    assert_eq!(project.run_json(&["rebaseline"]).0, 2);
    project.run_expecting_success(&["remove", "../../victim"]);
    let mut names: Vec<_> =
        fs::read_dir(project.resolve_path("")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, [".nodepact", "nodepact.yaml", "victim.png"]);
    assert_eq!(project.read_file("victim.png"), "mine");
}

#[test]
fn write_preserves_symlinks_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = create_project_with_pairs(&["a"]);
    fs::rename(project.resolve_path(STEER_PATH), project.resolve_path("pairs.yaml")).unwrap();
    symlink("../pairs.yaml", project.resolve_path(STEER_PATH)).unwrap();
    fs::set_permissions(project.resolve_path("pairs.yaml"), fs::Permissions::from_mode(0o600)).unwrap();
    project.run_expecting_success(&["label", "--text", "new"]);
    assert!(project.resolve_path(STEER_PATH).is_symlink() && project.read_file("pairs.yaml").contains("new"));
    assert_eq!(project.resolve_path("pairs.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn concurrent_writers_lose_no_updates() {
    let ids = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let project = &create_project_with_pairs(&ids);
    std::thread::scope(|scope| {
        for id in ids {
            scope.spawn(move || {
                (0..5).for_each(|round| {
                    drop(project.run_expecting_success(&["label", id, "--text", &format!("{id}{round}")]))
                })
            });
        }
    });
    assert_eq!(list_notes(project), ids.map(|id| format!("{id}4")));
    let sequence_numbers: Vec<u64> =
        read_activity_log(project).iter().map(|line| line["seq"].as_u64().unwrap()).collect();
    assert_eq!(sequence_numbers, (1..=81).collect::<Vec<_>>());
}

#[test]
fn killed_writer_leaves_old_or_new_note() {
    let project = create_project_with_pairs(&["a", "b"]);
    let mut previous_note = "old".to_owned();
    for round in 0..60 {
        let note = format!("note {round}");
        let mut writer = project.build_command(&["label", "a", "--text", &note]).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(round * 150));
        writer.kill().unwrap();
        let is_acknowledged = writer.wait().unwrap().success();
        let current_note = list_notes(&project).remove(0);
        assert!(current_note == note || (current_note == previous_note && !is_acknowledged), "{current_note}");
        previous_note = current_note;
    }
}

#[test]
fn truncated_line_does_not_corrupt_log() {
    let project = create_project_with_pairs(&["a"]);
    project.write_file(".nodepact/activity.jsonl", format!("{{\"seq\":41,\"note\":\"{}\"}}\n{{\"se", "x".repeat(9000)));
    project.run_expecting_success(&["list"]);
    let text = project.read_file(".nodepact/activity.jsonl");
    assert_eq!(serde_json::from_str::<Value>(text.lines().last().unwrap()).unwrap()["seq"], 42);
}

#[test]
fn full_disk_is_reported_and_store_is_unchanged() {
    let PageFixture { project, .. } = &PageFixture::with_gap_pair("");
    let read_stored_files = || {
        ["steer.yaml", "baseline/submit.png", "baseline/submit.json"]
            .map(|name| fs::read(project.resolve_path(&format!(".nodepact/{name}"))).unwrap())
    };
    let before = read_stored_files();
    // A write beyond the `ulimit -f` size fails as it would on a full disk.
    let run_with_full_disk = |args: &[&str]| {
        let script = ["-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\" --json", "sh", env!("CARGO_BIN_EXE_nodepact")];
        ProcessOutput::from_command(&mut project.build_program_command("/bin/sh".as_ref(), &[&script, args].concat()))
    };
    run_with_full_disk(&["annotate", "--selector", "#undo", "--note", "n", "--assert", GAP_ASSERTION])
        .assert_error("disk_full");
    run_with_full_disk(&["label", "--text", "new"]).assert_error("disk_full");
    for command in ["rebaseline", "check"] {
        let output = run_with_full_disk(&[command]);
        assert_eq!((output.exit_code, &output.parse_json()["results"][0]["error"]), (2, &"disk_full".into()));
    }
    assert_eq!(read_stored_files(), before);
    assert_eq!(fs::read_dir(project.resolve_path(".nodepact/baseline")).unwrap().count(), 3);
    assert_eq!(project.run_check(&[]), ["assertion_fails"]);
    let verdict = read_activity_log(project).pop().unwrap();
    assert_eq!([&verdict["event"], &verdict["assertion"], &verdict["verdict"]], ["verdict", GAP_ASSERTION, "NOT_DONE"]);
}

#[test]
fn first_release_store_loads_completely() {
    let project = create_project_from_fixture("store-1");
    let list_result = project.run_expecting_success(&["list"]);
    assert_eq!(
        get_column(&list_result["pairs"], "annotation"),
        json!(["按钮离邮箱太近了", "Too narrow", "Say more", "Never mind"])
    );
    assert_eq!(get_column(&list_result["pairs"], "verdict"), json!(["NOT_DONE", "DONE", "NOT_DONE", "NOT_DONE"]));
    assert_eq!(get_column(&list_result["pairs"], "status"), json!(["open", "resolved", "open", "dismissed"]));
    assert!(
        !list_result.to_string().contains("edited") && !list_result.to_string().contains("drifted"),
        "{list_result}"
    );
    assert_eq!(
        project.run_expecting_success(&["pairs", "export"])["pairs"].as_array().unwrap().len(),
        3,
        "every baseline must be readable"
    );
    assert_eq!(
        get_column(&project.run_expecting_success(&["versions", "list", "a.html"])["versions"], "label"),
        json!(["v1", "v1.1", "v1.1.1", "v1.2"])
    );
    assert!(project.run_expecting_success(&["snapshot", "v1.2"])["html"].as_str().unwrap().contains("Forked"));
    assert_eq!(project.run_expecting_success(&["activity", "--node", "box"])["events"][0]["event"], "added");

    assert_eq!(project.run_check(&["a.html"]), ["done", "assertion_fails"]);
    project.replace_in_file("a.html", ">Short<", ">Short, and more<");
    assert_eq!(project.run_check(&["a.html"]), ["done", "done"]);
    project.run_expecting_success(&["versions", "checkout", "v1"]);
    assert_eq!(project.run_check(&["a.html"]), ["assertion_fails", "assertion_fails"]);
}

#[test]
fn corrupt_confirmations_file_is_reported_and_backed_up() {
    let project = create_project_with_pairs(&["a"]);
    let corrupt_json = "{\"a\": {\"closed\": ";
    project.write_file(".nodepact/confirmed.json", corrupt_json);
    assert!(project.run_cli(&["doctor"]).stdout.contains("confirmed.json is corrupt"));
    project.run_expecting_success(&["remove", "a"]);
    assert_eq!(project.read_file(".nodepact/confirmed.damaged.json"), corrupt_json);
    assert!(!project.run_cli(&["doctor"]).stdout.contains("confirmed.json is corrupt"));
}

#[test]
fn second_format_store_loads_completely() {
    let project = create_project_from_fixture("store-2");
    let expected_statuses = json!({
        "status": ["resolved", "open", "dismissed", "open", "open"],
        "regression": [null, true, null, null, null],
        "edited": [null, null, null, "width() >= 300px", null],
        "done": ["box", "words", "guard"],
    });
    assert_eq!(read_statuses(&project), expected_statuses);
    let verdicts = get_column(&project.run_expecting_success(&["list"])["pairs"], "verdict");
    assert_eq!(verdicts, json!(["DONE", "NOT_DONE", null, "DONE", "DONE"]));
    assert_eq!(project.run_check(&[]), ["done", "assertion_fails", "done", "done"]);
    project.replace_in_file("a.html", ">Short<", ">Short, and more<");
    assert_eq!(project.run_check(&["words"]), ["done"]);
    assert_eq!(read_statuses(&project)["status"][1], "resolved");
}

#[test]
fn store_with_steps_inventories_thread_proposal_and_deltas_loads_completely() {
    let project = create_project_from_fixture("store-3");
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    assert_eq!(get_column(&pairs, "edited"), json!([null, null]));
    assert_eq!(pairs[0]["steps"], json!(["click #open", "type #title-field \"订单\""]));
    assert!(["Which wording?", "text() matches /^Long/"].iter().all(|text| pairs[1].to_string().contains(text)));
    assert!(project.run_expecting_success(&["snapshot", "v1.1"])["html"].as_str().unwrap().contains("width:200px"));
    assert_eq!(project.run_check(&[]), ["done", "assertion_fails"]);
    // The pair's own assertion, `changed()`, now holds, but the proposed one does not.
    project.replace_in_file("a.html", ">Short<", ">Short, and more<");
    assert_eq!(project.run_check(&["words"]), ["assertion_fails"]);
    project.replace_in_file("a.html", ">Short, and more<", ">Longer<");
    assert_eq!(project.run_check(&["words"]), ["done"]);
}

#[test]
fn deleted_or_corrupt_cache_changes_no_status() {
    for fixture in ["store-1", "store-2"] {
        for content in [None, Some("{\"box\": [\u{0}"), Some("{\"box\": 7}")] {
            let project = create_project_from_fixture(fixture);
            let expected_statuses = read_statuses(&project);
            assert_eq!(expected_statuses["done"][0], "box");
            for name in ["verdicts.json", "trails.json", "diffs", "activity.jsonl"] {
                let path = project.resolve_path(&format!("store/{name}"));
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
                content.into_iter().for_each(|content| fs::write(&path, content).unwrap());
                assert_eq!(read_statuses(&project), expected_statuses, "{name} of {fixture} with {content:?}");
            }
        }
    }
}

#[test]
fn check_writes_status_records_only_when_a_status_changes() {
    use std::os::unix::fs::MetadataExt;
    let fixture = PageFixture::with_gap_pair("");
    let project = &fixture.project;
    let check_writes_records = |expected_reason: &str| {
        // The file stays open so that its inode number cannot be reused.
        let path = project.resolve_path(".nodepact/confirmed.json");
        let old_file = fs::File::open(&path).unwrap();
        assert_eq!(project.run_check(&[]), [expected_reason]);
        fs::remove_file(project.resolve_path(".nodepact/verdicts.json")).unwrap();
        old_file.metadata().unwrap().ino() != path.metadata().unwrap().ino()
    };
    assert!(!check_writes_records("assertion_fails"));
    fixture.apply_fix();
    assert_eq!(["done"; 2].map(check_writes_records), [true, false]);
    fixture.append_css("#email{margin-bottom:4px}");
    assert_eq!(["assertion_fails"; 2].map(check_writes_records), [true, false]);
    assert_eq!(read_statuses(project)["regression"], json!([true]));
}

#[test]
fn status_record_of_a_higher_version_is_rejected_and_not_modified() {
    let project = create_project_from_fixture("store-2");
    project.replace_in_file("store/confirmed.json", "\"version\":2", "\"version\":3");
    let text = project.read_file("store/confirmed.json");
    for args in [&["list"][..], &["check"], &["remove", "words"], &["annotations", "dismiss", "words"]] {
        assert!(project.assert_error_code(args, "bad_store").contains("newer nodepact"), "{args:?}");
    }
    assert_eq!(project.read_file("store/confirmed.json"), text);
}

#[test]
fn report_from_cached_history_equals_that_from_the_whole_log() {
    let project = create_project_with_pairs(&["a", "b"]);
    let (log_path, cache_path) = (".nodepact/activity.jsonl", project.resolve_path(".nodepact/history.json"));
    let format_log = |line_count: usize, run_length: usize| -> String {
        let format_line = |seq: usize| {
            let (id, verdict) = (["a", "b"][seq % 2], ["DONE", "NOT_DONE"][seq / run_length % 2]);
            let line = json!({
                "seq": seq, "at": format!("time {seq}"), "event": "verdict", "anchor_id": id, "node": "#".repeat(900),
                "assertion": "changed()", "after": 1.5, "verdict": verdict, "reason_code": "done", "previous": null,
            });
            format!("{line}\n")
        };
        (1..=line_count).map(format_line).collect()
    };
    let read_sections = |log: &str| {
        project.write_file(log_path, log);
        project.run_expecting_success(&["report", "--lang", "en"]);
        project.read_file(".nodepact/report.html").split_once("</header>").unwrap().1.to_owned()
    };
    let cached_log = format_log(3000, 700);
    assert!(read_sections(&cached_log).contains("350 times"));
    let cache = fs::read(&cache_path).unwrap();
    // The same log, a longer one, a shorter one and another one.
    for log in [cached_log, format_log(3900, 700), format_log(2000, 700), format_log(3900, 300)] {
        fs::write(&cache_path, &cache).unwrap();
        let sections = read_sections(&log);
        fs::write(&cache_path, "{\"steps\": [").unwrap();
        assert_eq!(sections, read_sections(&log));
    }
}

#[test]
fn report_separates_dismissed_notes_wordings_and_measurements() {
    let project = create_project_from_fixture("store-1");
    project.run_expecting_success(&["label", "box", "--text", "Make it wider"]);
    project.run_expecting_success(&["report", "--out", "report.txt"]);
    let report = project.read_file("report.txt");
    assert!(report.contains(">2 NOT_DONE<") && report.contains("<h2><b class=\"badge dismissed"));
    assert!(report.contains(">Too narrow</q>") && report.contains(">Make it wider</q>"));
    let added_rows: Vec<&str> = report.lines().filter(|line| line.contains("<td>added<td>")).collect();
    assert!(added_rows.len() == 4 && added_rows.iter().all(|row| row.contains("</code><td><td>")), "{added_rows:?}");
    assert!(report.contains("No screenshot. <code>nodepact check box</code>"));
}

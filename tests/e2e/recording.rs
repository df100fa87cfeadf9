//! Saves what the product recorded during a live case as the fixtures of tests/unit/recorded.rs.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Mutex;

use serde_json::Value;

use crate::support::project::Project;

const RECORD_FILE: &str = "records.jsonl";
const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/recorded");

/// The shards of a case file update the same fixture.
static FIXTURE_LOCK: Mutex<()> = Mutex::new(());

/// Turns recording on for `project` if the tests run with `RECORD=1`.
pub fn start_recording(project: &mut Project) {
    project.env_vars.extend(std::env::var_os("RECORD").map(|_| ("NODEPACT_RECORD", RECORD_FILE)));
}

/// Replaces the lines of the case `name` in the fixture of its case file. Does nothing if nothing was recorded.
pub fn save_recording(project: &Project, file_stem: &str, name: &str) {
    let Ok(text) = fs::read_to_string(project.resolve_path(RECORD_FILE)) else { return };
    let prefix = format!(r#"{{"case":"{file_stem}/{name}","#);
    let mut has_verdict = false;
    // Candidates and images are large, so they are kept only for the cases that are about them.
    let is_relevant = |line: &&str| match serde_json::from_str::<Value>(line).unwrap()["kind"].as_str().unwrap() {
        "verdict" => !std::mem::replace(&mut has_verdict, true),
        "anchor" | "anchor_match" => file_stem == "anchors",
        _ => file_stem == "visibility",
    };
    let mut lines: BTreeSet<String> =
        text.lines().filter(is_relevant).map(|line| format!("{prefix}{}\n", &line[1..])).collect();

    let _guard = FIXTURE_LOCK.lock().unwrap();
    let path = format!("{FIXTURE_DIRECTORY}/{file_stem}.jsonl");
    let fixture = fs::read_to_string(&path).unwrap_or_default();
    lines.extend(fixture.split_inclusive('\n').filter(|line| !line.starts_with(&prefix)).map(str::to_owned));
    fs::create_dir_all(FIXTURE_DIRECTORY).unwrap();
    fs::write(path, String::from_iter(lines)).unwrap();
}

//! The store is private, and recovers from a killed writer and from a failed write to the log.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;

use crate::support::project::Project;
use crate::{PageFixture, STEER_PATH, create_project};

const ONE_PAIR: &str = "pairs:\n- {anchor: {id: title, selector: h1}, assertion: changed()}\n";

fn get_mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn list_temporary_files(project: &Project) -> Vec<String> {
    let directories = ["", ".nodepact", ".nodepact/baseline", ".nodepact/diffs"];
    let entries =
        directories.into_iter().flat_map(|name| fs::read_dir(project.resolve_path(name)).into_iter().flatten());
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name.ends_with(".tmp"));
    names.sort();
    names
}

/// Runs the program with `args`, and kills it just before rename number `rename_index`. Returns whether it was killed.
#[cfg(target_os = "linux")]
fn kill_before_rename(project: &Project, args: &[&str], rename_index: usize) -> bool {
    const SOURCE: &str = "#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>
        int rename(const char *from, const char *to) {
            static int count;
            if (count++ == atoi(getenv(\"RENAME_INDEX\"))) raise(SIGKILL);
            return renameat(AT_FDCWD, from, AT_FDCWD, to);
        }";
    let [source_path, library_path] = ["kill.c", "kill.so"].map(|name| project.home_directory().join(name));
    if !library_path.exists() {
        fs::write(&source_path, SOURCE).unwrap();
        let mut compiler = std::process::Command::new("cc");
        assert!(
            compiler.args(["-shared", "-fPIC", "-o"]).args([&library_path, &source_path]).status().unwrap().success()
        );
    }
    let mut command = project.build_command(args);
    command.env("LD_PRELOAD", library_path).env("RENAME_INDEX", rename_index.to_string());
    command.output().unwrap().status.code().is_none()
}

#[test]
#[cfg(target_os = "linux")]
fn kill_before_any_rename_leaves_a_consistent_store() {
    let fixture = PageFixture::with_gap_pair("");
    let project = &fixture.project;
    for rename_index in 0.. {
        fixture.append_css(&format!("#submit{{background:rgb({},0,0)}}", 20 * rename_index));
        let was_killed = kill_before_rename(project, &["rebaseline"], rename_index);
        assert_eq!(project.run_check(&[]), ["assertion_fails"], "rename {rename_index}");
        assert!(!project.run_cli(&["check"]).stdout.contains("files were changed"), "rename {rename_index}");
        assert_eq!(list_temporary_files(project), [""; 0]);
        if !was_killed {
            assert!(rename_index >= 4);
            break;
        }
    }
    let args = ["annotate", "--selector", "#undo", "--note", "n", "--assert", "height() >= 90px"];
    for rename_index in 0.. {
        let was_killed = kill_before_rename(project, &args, rename_index);
        assert!(project.run_check(&[]).iter().all(|code| code == "assertion_fails"), "rename {rename_index}");
        if !was_killed {
            break;
        }
    }

    assert!(kill_before_rename(project, &["rebaseline"], 2));
    std::thread::sleep(std::time::Duration::from_millis(20));
    project.replace_in_file(STEER_PATH, "a note", "edited after the kill");
    assert_eq!(project.run_expecting_success(&["list"])["pairs"][0]["annotation"], "edited after the kill");
}

#[test]
fn watch_delivers_a_note_that_is_not_in_the_log() {
    let project = create_project();
    project.write_file(STEER_PATH, ONE_PAIR);
    let log_path = project.resolve_path(".nodepact/activity.jsonl");
    // The log is never written through a symbolic link.
    symlink(project.resolve_path("absent"), &log_path).unwrap();
    project.assert_error_code(&["label", "--text", "new"], "file_error");
    let watch =
        |after: &str, timeout: &str| project.run_expecting_success(&["watch", "--after", after, "--timeout", timeout]);
    assert_eq!(watch("0", "10")["notes"][0]["annotation"], "new");

    fs::remove_file(log_path).unwrap();
    let result = watch("0", "10");
    assert_eq!(result["notes"][0]["annotation"], "new");
    assert_eq!(watch(&result["seq"].to_string(), "0.7")["notes"], json!([]));
    assert_eq!(project.run_expecting_success(&["activity", "--node", "title"])["events"][0]["event"], "labelled");
}

#[test]
fn abandoned_temporary_files_are_removed_and_others_are_kept() {
    let project = create_project();
    project.write_file(STEER_PATH, ONE_PAIR);
    project.write_file("a.html", "<p>Text");
    for name in [".nodepact/.1-0.tmp", ".nodepact/.2-0.tmp", ".nodepact-0123456789abcdef.tmp", ".3-0.tmp"] {
        project.write_file(name, "partial");
    }
    let file_in_use = File::open(project.resolve_path(".nodepact/.2-0.tmp")).unwrap();
    file_in_use.lock().unwrap();
    project.run_expecting_success(&["outline", "a.html"]);
    assert_eq!(list_temporary_files(&project), [".2-0.tmp", ".3-0.tmp"]);
    project.write_file(".nodepact-4-0.tmp", "partial");
    project.run_expecting_success(&["report", "--out", "report.html"]);
    assert_eq!(list_temporary_files(&project), [".2-0.tmp", ".3-0.tmp"]);
}

#[test]
fn new_and_existing_stores_are_private() {
    let project = create_project();
    project.write_file("a.html", "<p>Text");
    for name in [".nodepact", "custom"] {
        project.run_expecting_success(&["outline", "a.html", "--store", name]);
        assert_eq!(get_mode(&project.resolve_path(name)), 0o700);
        fs::set_permissions(project.resolve_path(name), Permissions::from_mode(0o755)).unwrap();
        project.run_expecting_success(&["list", "--store", name]);
        assert_eq!(get_mode(&project.resolve_path(name)), 0o700);
    }
    project.write_file("public/index.html", "");
    fs::set_permissions(project.resolve_path("public"), Permissions::from_mode(0o755)).unwrap();
    project.run_expecting_success(&["list", "--store", "public"]);
    assert_eq!(get_mode(&project.resolve_path("public")), 0o755, "a directory with other uses keeps its mode");
}

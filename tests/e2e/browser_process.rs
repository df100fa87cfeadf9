//! The browsers that nodepact starts: their ports, profiles and temporary files; and the browser lock.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::browser::kill_process_group;
use crate::support::project::{ProcessOutput, Project};
use crate::support::wait_until;
use crate::{PageFixture, create_project};

/// Kills the process group of a browser that `open` started.
struct BrowserGuard(u32);

impl Drop for BrowserGuard {
    fn drop(&mut self) {
        kill_process_group(self.0);
    }
}

/// Returns a directory for `TMPDIR` whose path is too long to contain a Unix socket.
fn create_temp_directory(project: &Project) -> PathBuf {
    let directory = project.home_directory().join("t".repeat(110));
    fs::create_dir(&directory).unwrap();
    directory
}

fn list_entries(directory: &Path) -> Vec<PathBuf> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn get_mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

fn wait_until_empty(directory: &Path) {
    wait_until("TMPDIR to be empty", || list_entries(directory).is_empty().then_some(()));
}

fn create_annotated_project() -> Project {
    let project = create_project();
    project.write_file("doc.html", "<!doctype html><h1>Title</h1>");
    project.run_expecting_success(&[
        "annotate",
        "--file-path",
        "doc.html",
        "--selector",
        "h1",
        "--note",
        "note",
        "--assert",
        "changed()",
    ]);
    project
}

#[test]
fn renderer_has_no_port_and_a_private_profile_that_sigkill_does_not_leave() {
    let project = create_annotated_project();
    let mut client = project.start_mcp(&[]);
    assert_eq!(client.call_tool("nodepact_check", json!({}))["verdict"], "NOT_DONE");
    let mut entries = list_entries(project.home_directory());
    entries.retain(|path| path.file_name().unwrap().to_string_lossy().contains("nodepact-render"));
    let [profile] = &entries[..] else { panic!("expected one profile, got {entries:?}") };
    assert_eq!(get_mode(profile), 0o700);
    assert!(!profile.join("DevToolsActivePort").exists());
    assert!(!fs::read_to_string(profile.join("nodepact-browser.log")).unwrap().contains("DevTools listening"));
    client.process.kill().unwrap();
    wait_until("the profile to be deleted", || (!profile.exists()).then_some(()));
}

#[test]
fn renderer_leaves_no_temporary_files_whenever_nodepact_ends() {
    let project = create_annotated_project();
    let temp_directory = create_temp_directory(&project);
    let mut command = project.build_command(&["check"]);
    assert_eq!(ProcessOutput::from_command(command.env("TMPDIR", &temp_directory)).exit_code, 1);
    wait_until_empty(&temp_directory);

    // The profile is deleted only after every process of the browser has exited, including a blocked renderer.
    project.write_file("doc.html", "<!doctype html><h1>Title</h1><script>for (;;);</script>");
    for delay_ms in [0, 200, 2500] {
        let mut process = command.stdout(Stdio::null()).spawn().unwrap();
        wait_until("the profile to be created", || list_entries(&temp_directory).pop());
        std::thread::sleep(Duration::from_millis(delay_ms));
        process.kill().and(process.wait()).unwrap();
        wait_until_empty(&temp_directory);
    }
}

#[test]
fn renderer_that_fails_to_start_is_reported_and_leaves_no_temporary_files() {
    let project = create_annotated_project();
    let temp_directory = create_temp_directory(&project);
    project.write_file("bin/browser", "#!/bin/sh\necho 'missing library' >&2\nexit 1\n");
    fs::set_permissions(project.resolve_path("bin/browser"), Permissions::from_mode(0o755)).unwrap();
    let output = ProcessOutput::from_command(
        project.build_command(&["check"]).env("TMPDIR", &temp_directory).env("NODEPACT_BROWSER", "bin/browser"),
    );
    assert!(output.exit_code == 2 && format!("{output:?}").contains("did not start: missing library"), "{output:?}");
    wait_until_empty(&temp_directory);
}

#[test]
fn demo_leaves_only_its_example() {
    let project = create_project();
    let temp_directory = create_temp_directory(&project);
    let result = ProcessOutput::from_command(
        project.build_command(&["demo", "--headless", "--json"]).env("TMPDIR", &temp_directory),
    )
    .parse_json();
    assert_eq!(list_entries(&temp_directory), [PathBuf::from(result["folder"].as_str().unwrap())]);
}

#[test]
fn open_makes_profiles_private_and_a_killed_browser_leaves_no_temporary_files() {
    let project = create_project();
    let temp_directory = create_temp_directory(&project);
    let state_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let old_profile = project.home_directory().join(state_home).join("nodepact/profile-1");
    fs::create_dir_all(&old_profile)
        .and_then(|()| fs::set_permissions(&old_profile, Permissions::from_mode(0o755)))
        .unwrap();
    let free_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    for port in [0, free_port] {
        let mut command = project.build_command(&["open", "--headless", "--json", "--port", &port.to_string()]);
        let result = ProcessOutput::from_command(command.env("TMPDIR", &temp_directory)).parse_json();
        let browser = BrowserGuard(result["pid"].as_u64().unwrap() as u32);
        let profile = Path::new(result["profile"].as_str().unwrap());
        assert_eq!([get_mode(profile), get_mode(&old_profile)], [0o700; 2]);
        drop(browser);
        wait_until_empty(&temp_directory);
        assert_eq!(profile.exists(), port != 0);
    }
}

#[test]
fn processes_with_different_environments_share_the_browser_lock() {
    let PageFixture { project, browser, .. } = &PageFixture::with_gap_pair("");
    let lock = File::open(format!("/tmp/nodepact-{}.lock", browser.port)).unwrap();
    lock.lock().unwrap();
    let other_directory = create_temp_directory(project);
    let mut command = project.build_command(&["check"]);
    command.envs(["TMPDIR", "HOME", "XDG_STATE_HOME"].map(|name| (name, &other_directory)));
    let mut process = command.stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(process.try_wait().unwrap(), None, "the check did not wait for the lock");
    drop(lock);
    assert_eq!(process.wait().unwrap().code(), Some(1));
    assert_eq!(list_entries(&other_directory), Vec::<PathBuf>::new());
}

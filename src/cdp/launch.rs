//! Starts the installed browser with a dedicated profile. No browser is ever downloaded.

use std::fs::{self, DirBuilder, File};
use std::io::{self, IsTerminal, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::discovery::{Endpoint, connect_to_browser, list_tabs, read_active_port};
use super::launch_failure::make_start_error;
use super::{paths, powershell};
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::json::json;

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// The timeout for the browser to appear after the first process has exited with code 0. Chrome relaunches itself from
/// an elevated Windows shell, and Edge under `__COMPAT_LAYER`.
const RELAUNCH_TIMEOUT: Duration = Duration::from_secs(15);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(3);
/// How long dropping a [`Browser`] waits for its profile to be deleted. The deletion continues after that.
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(3);
const PROFILE_PREFIX: &str = "profile-";

const DEFAULT_FLAGS: [&str; 8] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // Without a GPU, repainting part of a tile can leave a black line across it.
    "--disable-partial-raster",
    "--hide-crash-restore-bubble",
    "--window-size=1280,900",
];

/// A temporary profile holds no secret, so it needs no key from the system, for which macOS and Linux may prompt.
const TEMPORARY_PROFILE_FLAGS: [&str; 2] = ["--use-mock-keychain", "--password-store=basic"];
/// These keep the browser a child of this process, which can then kill it.
const NO_RELAUNCH_FLAGS: [&str; 2] = ["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"];

pub struct LaunchOptions<'a> {
    pub profile: &'a Path,
    /// 0 for any free one. With None, an owned browser on Unix listens on no port.
    pub port: Option<u16>,
    pub is_headless: bool,
    pub url: &'a str,
    pub flags: &'a [String],
    pub lifetime: Lifetime,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    /// The browser outlives this process, and its profile is kept.
    Persistent,
    /// The browser outlives this process. On Unix its profile is deleted when it exits.
    Detached,
    /// The browser exits and its profile is deleted when [`Browser`] is dropped, and on Unix when this process is
    /// killed.
    Owned,
}

pub struct BrowserProcess {
    pub executable: PathBuf,
    /// 0 if it listens on no port.
    pub port: u16,
    /// The browser's process id, which is not that of `process` after a relaunch.
    pid: u32,
    process: Child,
    profile: PathBuf,
    lifetime: Lifetime,
    /// The browser exits when this closes.
    pipe: Option<Arc<Connection>>,
    cleanup: Option<ProfileCleanup>,
}

/// A shell that deletes a temporary profile at the end of its input: when this process has dropped `writer`, and every
/// process of the browser, which has a copy as its standard output, has exited.
struct ProfileCleanup {
    process: Child,
    writer: PipeWriter,
}

/// Returns the persistent profile directory for the browser on `port`. Only one browser can use a profile at a time.
pub fn get_profile_directory(port: u16) -> PathBuf {
    paths::get_profiles_directory().join(format!("{PROFILE_PREFIX}{port}"))
}

/// Sets mode 0700 on the persistent profile of every port. Earlier releases created them with the default mode.
pub fn restrict_profiles() {
    let entries = fs::read_dir(paths::get_profiles_directory()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PROFILE_PREFIX)) {
        // `Launch::start` reports an error for the profile that it uses.
        let _ = create_private_directory(&entry.path());
    }
}

/// Also sets mode 0700 if `path` exists.
fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

pub fn has_display() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

impl LaunchOptions<'_> {
    /// Starts the browser, and returns once it accepts connections and has its first tab.
    pub fn launch_browser(&self) -> Result<BrowserProcess> {
        let _phase = start_phase("launch browser");
        let make_launch_error =
            |message: String| Error::new(Code::NoBrowser, message, paths::make_not_installed_error().hint);
        let executable = paths::find_browser_executable().ok_or_else(paths::make_not_installed_error)?;
        let log_path = self.profile.join("nodepact-browser.log");
        let is_temporary = self.lifetime != Lifetime::Persistent;
        let cleanup = is_temporary.then(|| ProfileCleanup::spawn_process(self.profile).ok()).flatten();
        let log = create_private_directory(self.profile).and_then(|()| File::create(&log_path));
        let log = log.map_err(|error| {
            make_launch_error(format!("cannot write the profile {}: {error}", self.profile.display()))
        })?;
        let _ = fs::remove_file(self.profile.join("DevToolsActivePort"));

        let spawned = self.spawn_process(&executable, log, cleanup.as_ref());
        let (process, pipe) =
            spawned.map_err(|error| make_launch_error(format!("cannot start {}: {error}", executable.display())))?;
        let (port, profile) = (self.port.unwrap_or(0), self.profile.to_owned());
        let mut browser = BrowserProcess {
            executable,
            port,
            pid: process.id(),
            process,
            profile,
            lifetime: self.lifetime,
            pipe,
            cleanup,
        };

        let mut deadline = Instant::now() + START_TIMEOUT;
        while Instant::now() < deadline {
            let has_exited = match browser.process.try_wait() {
                Ok(None) => false,
                Ok(Some(status)) if status.success() && browser.pipe.as_ref().is_none_or(|pipe| pipe.is_open()) => true,
                _ => break,
            };
            if has_exited {
                deadline = deadline.min(Instant::now() + RELAUNCH_TIMEOUT);
            }
            browser.port = read_active_port(self.profile).map_or(port, |(port, _)| port);
            let is_reachable = browser.port != 0 || (self.port.is_none() && browser.pipe.is_some());
            if is_reachable
                && let Ok(connection) = browser.get_connection()
                && has_open_tab(&connection)
            {
                if has_exited || self.needs_powershell() {
                    browser.pid = fetch_browser_pid(&connection).unwrap_or(browser.pid);
                }
                return Ok(browser);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = browser.process.kill();
        let log_bytes = fs::read(&log_path).unwrap_or_default();
        Err(make_start_error(&browser.executable, &String::from_utf8_lossy(&log_bytes)))
    }

    /// Whether the browser would otherwise keep a captured output of this process open.
    fn needs_powershell(&self) -> bool {
        cfg!(windows) && self.lifetime != Lifetime::Owned && !(io::stdout().is_terminal() && io::stderr().is_terminal())
    }

    fn spawn_process(
        &self,
        executable: &Path,
        log: File,
        cleanup: Option<&ProfileCleanup>,
    ) -> io::Result<(Child, Option<Arc<Connection>>)> {
        // A relative path must not depend on the browser's working directory. A bare name is looked up in `PATH`.
        let executable =
            if executable.components().count() > 1 { std::path::absolute(executable)? } else { executable.to_owned() };
        let (mut command, pipe) = build_command(&executable, self.lifetime)?;
        command.args(DEFAULT_FLAGS).args(self.flags);
        let port = if pipe.is_some() { self.port } else { self.port.or(Some(0)) };
        command.args(port.map(|port| format!("--remote-debugging-port={port}")));
        command.arg(format!("--user-data-dir={}", std::path::absolute(self.profile)?.display()));
        command.args(self.is_headless.then_some(["--headless", "--disable-gpu"]).into_iter().flatten());
        let is_temporary = self.lifetime != Lifetime::Persistent;
        command.args(is_temporary.then_some(TEMPORARY_PROFILE_FLAGS).into_iter().flatten());
        command.args((self.lifetime == Lifetime::Owned).then_some(NO_RELAUNCH_FLAGS).into_iter().flatten());
        // A container's `/dev/shm` is 64 MB by default, and a renderer crashes when it is full.
        command.args((self.is_headless || is_temporary).then_some("--disable-dev-shm-usage"));
        // Chromium does not start as root with its sandbox on.
        command.args(is_root().then_some("--no-sandbox"));
        if cfg!(unix) && (self.is_headless || is_temporary) {
            // A killed Chromium leaves the directory of its singleton socket in `TMPDIR`, so that is the profile.
            // The value is relative because a socket's path is limited to 107 bytes.
            command.current_dir(self.profile).env("TMPDIR", ".");
        }
        let stdout = cleanup.map(|cleanup| cleanup.writer.try_clone()).transpose()?;
        command.arg(self.url);
        if self.needs_powershell()
            && let Some(detaching_command) = powershell::build_detaching_command(&command)
        {
            command = detaching_command;
            command.stdin(Stdio::null());
        }
        command.stdout(stdout.map_or_else(Stdio::null, Stdio::from)).stderr(log);
        Ok((set_new_process_group(&mut command).spawn()?, pipe.map(Arc::new)))
    }
}

/// Returns the command that runs `executable`, and for an owned browser on Unix the connection to its debugging pipe.
fn build_command(executable: &Path, lifetime: Lifetime) -> io::Result<(Command, Option<Connection>)> {
    match lifetime {
        #[cfg(unix)]
        Lifetime::Owned => {
            // Chromium reads descriptor 3 and writes descriptor 4, which safe Rust can set only through a shell.
            // A socket pair serves as the pipe because it has a write timeout.
            let (parent_end, child_end) = std::os::unix::net::UnixStream::pair()?;
            let mut command = Command::new("/bin/sh");
            command
                .args(["-c", r#"exec "$@" 3<&0 4<&0 </dev/null"#, "sh"])
                .arg(executable)
                .arg("--remote-debugging-pipe");
            command.stdin(std::os::fd::OwnedFd::from(child_end));
            Ok((command, Some(Connection::from_pipe(parent_end)?)))
        }
        _ => {
            let mut command = Command::new(executable);
            command.stdin(Stdio::null());
            Ok((command, None))
        }
    }
}

fn has_open_tab(connection: &Connection) -> bool {
    list_tabs(connection).is_ok_and(|tabs| tabs.iter().any(|tab| !tab.url.is_empty()))
}

fn fetch_browser_pid(connection: &Connection) -> Option<u32> {
    let reply = connection.send_command(None, "SystemInfo.getProcessInfo", json!({}));
    let reply = reply.wait_for_response(COMMAND_TIMEOUT).ok()?;
    let process = reply["processInfo"].as_array()?.iter().find(|process| process["type"] == "browser")?;
    process["id"].as_u64()?.try_into().ok()
}

impl BrowserProcess {
    /// Connects through the profile, whose WebSocket path no other browser on the same port accepts.
    fn close_relaunched_browser(&self) {
        let endpoint = Endpoint { profile: Some(self.profile.clone()), ..Endpoint::from_port(self.port) };
        if let Ok(connection) = connect_to_browser(&endpoint, &|| ()) {
            let _ = connection.send_command(None, "Browser.close", json!({})).wait_for_response(COMMAND_TIMEOUT);
        }
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Returns the pipe if there is one, and otherwise a new connection to `port`.
    pub fn get_connection(&self) -> Result<Arc<Connection>> {
        if let Some(pipe) = &self.pipe {
            return Ok(Arc::clone(pipe));
        }
        let mut connection = connect_to_browser(&Endpoint::from_port(self.port), &|| ())?;
        connection.is_private = self.lifetime == Lifetime::Owned;
        Ok(Arc::new(connection))
    }
}

impl ProfileCleanup {
    /// Fails on a system that has no `/bin/sh`.
    fn spawn_process(profile: &Path) -> io::Result<ProfileCleanup> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"while read -r _; do :; done; rm -rf -- "$1""#, "sh"]).arg(profile);
        command.stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(ProfileCleanup { process: set_new_process_group(&mut command).spawn()?, writer })
    }

    fn wait_for_exit(self) {
        let ProfileCleanup { mut process, writer } = self;
        drop(writer);
        let started = Instant::now();
        while started.elapsed() < CLEANUP_TIMEOUT && matches!(process.try_wait(), Ok(None)) {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl Drop for BrowserProcess {
    fn drop(&mut self) {
        if self.lifetime != Lifetime::Owned {
            return;
        }
        // Killing is faster than an orderly exit. Closing the pipe also ends a browser whose wrapper did not `exec` it.
        if self.pipe.is_none() && matches!(self.process.try_wait(), Ok(Some(_))) && self.port != 0 {
            // The browser has relaunched itself in spite of `NO_RELAUNCH_FLAGS`, or has exited.
            self.close_relaunched_browser();
        }
        let _ = self.process.kill();
        self.pipe.iter().for_each(|pipe| pipe.close_socket());
        let _ = self.process.wait();
        match self.cleanup.take() {
            Some(cleanup) => cleanup.wait_for_exit(),
            None => remove_profile(&self.profile),
        }
    }
}

/// On Windows, the files of a profile cannot be deleted until every process of the browser has exited.
fn remove_profile(profile: &Path) {
    let started = Instant::now();
    while fs::remove_dir_all(profile).is_err() && profile.exists() && started.elapsed() < CLEANUP_TIMEOUT {
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Puts the process in its own process group, so that the terminal's Ctrl-C does not reach it.
fn set_new_process_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// `/proc/self` belongs to the user that this process runs as.
#[cfg(target_os = "linux")]
fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata) == 0)
}

#[cfg(not(target_os = "linux"))]
fn is_root() -> bool {
    false
}

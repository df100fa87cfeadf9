//! The state that services share, and the interface to the frontend that called them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::renderer::Renderer;
use crate::cdp::{self, Connection, Endpoint};
use crate::error::{Error, Result};
use crate::page::Browser;
use crate::store::config::Config;
use crate::store::versions::VersionContent;
use crate::store::{Overrides, Project, Store, files};
use crate::text::sanitize_for_terminal;
use crate::util::lock_ignoring_poison;

/// The maximum wait for a tool call. Clients abort a call after about a minute.
pub const MAX_TOOL_TIMEOUT: Duration = Duration::from_secs(45);

/// State shared between calls: the process's command-line overrides and the browser connection.
pub struct Context {
    pub overrides: Overrides,
    pub frontend: Arc<dyn Frontend>,
    /// Cached, because Chrome may prompt the user for every new connection.
    connection: Arc<Mutex<Option<CachedConnection>>>,
    /// The headless browser that renders documents, started on first use.
    renderer: Arc<Mutex<Option<Arc<Renderer>>>>,
}

type CachedConnection = (Endpoint, Arc<Connection>);

/// The services that a frontend (CLI, MCP or HTTP) provides to a running command.
pub trait Frontend: Send + Sync {
    /// Returns the frontend's name, recorded as `door` in the activity log.
    fn get_name(&self) -> &'static str;

    /// Whether the caller is a user, who can wait indefinitely, rather than an agent, which needs a prompt response.
    fn is_user(&self) -> bool;

    /// Writes to standard error by default, since a protocol may use standard output.
    fn print_message(&self, text: &str) {
        let _ = writeln!(io::stderr(), "{}", sanitize_for_terminal(text));
    }

    fn report_progress(&self, _done: usize, _total: usize) {}

    /// Whether the caller has canceled the call, so that any wait can end early.
    fn is_canceled(&self) -> bool {
        false
    }

    /// Whether the frontend reloads its data whenever the activity log grows. Its read-only calls are then not logged,
    /// which would cause an infinite loop.
    fn is_log_subscriber(&self) -> bool {
        false
    }

    /// Waits for the user to press Enter. Returns `false` if no input is available.
    fn wait_for_enter(&self) -> bool {
        false
    }

    /// Whether the frontend is attached to a terminal, so that the user can be prompted.
    fn is_interactive(&self) -> bool {
        false
    }

    /// Shows a yes/no `prompt`. Returns `true` only if the user answers yes.
    fn prompt_confirmation(&self, _prompt: &str) -> bool {
        false
    }
}

impl Context {
    pub fn new(overrides: Overrides, frontend: Arc<dyn Frontend>) -> Arc<Context> {
        Arc::new(Context { overrides, frontend, connection: Arc::default(), renderer: Arc::default() })
    }

    /// Returns a context that shares this one's state but uses a per-call `frontend`.
    pub fn with_frontend(&self, frontend: Arc<dyn Frontend>) -> Arc<Context> {
        let (connection, renderer) = (Arc::clone(&self.connection), Arc::clone(&self.renderer));
        Arc::new(Context { overrides: self.overrides.clone(), frontend, connection, renderer })
    }

    /// Loads the current configuration, or returns the defaults if it cannot be read.
    pub fn load_config(&self) -> Config {
        Project::load_project(&self.overrides, false).map(|project| project.config).unwrap_or_default()
    }
}

/// What a service needs for one call: the process's shared state, and the project as it was when the call began.
#[derive(Clone)]
pub struct ServiceContext {
    pub context: Arc<Context>,
    project: Result<Project>,
}

impl ServiceContext {
    /// Loads the project. `allow_missing_config` permits a `--config` file that does not exist yet.
    pub fn new(context: &Arc<Context>, allow_missing_config: bool) -> ServiceContext {
        ServiceContext {
            context: Arc::clone(context),
            project: Project::load_project(&context.overrides, allow_missing_config),
        }
    }

    pub fn project(&self) -> Result<&Project> {
        self.project.as_ref().map_err(Error::clone)
    }

    pub fn config(&self) -> Result<&Config> {
        Ok(&self.project()?.config)
    }

    pub fn store(&self) -> Result<&Store> {
        self.project()?.store()
    }

    pub fn frontend(&self) -> &dyn Frontend {
        &*self.context.frontend
    }

    /// Returns `requested`, capped at `MAX_TOOL_TIMEOUT` for an agent.
    pub fn limit_timeout(&self, requested: Duration) -> Duration {
        if self.frontend().is_user() { requested } else { requested.min(MAX_TOOL_TIMEOUT) }
    }

    /// Returns the base directory for relative paths: the working directory for a user, or the project root for an
    /// agent.
    pub fn get_base_directory(&self) -> Result<PathBuf> {
        let base_directory = if self.frontend().is_user() { std::env::current_dir() } else { Ok(PathBuf::new()) };
        base_directory.map_err(|error| files::make_io_error("read", Path::new("."), &error))
    }

    /// Reads the version that the caller named: an id, a label, or a path relative to [`Self::get_base_directory`].
    pub fn read_version(&self, name: &str) -> Result<VersionContent> {
        self.store()?.read_version(name.trim(), &self.get_base_directory()?)
    }

    /// Reads the version `name`: an id, a label, or a path relative to the project root.
    pub fn load_version_content(&self, name: &str) -> Result<Arc<VersionContent>> {
        self.store()?.read_version(name, Path::new("")).map(Arc::new)
    }

    /// Returns the cached renderer if it is still running, or starts a new one.
    pub fn get_or_start_renderer(&self) -> Result<Arc<Renderer>> {
        let mut cached = lock_ignoring_poison(&self.context.renderer);
        if let Some(renderer) = cached.as_ref().filter(|renderer| renderer.is_running()) {
            return Ok(Arc::clone(renderer));
        }
        let renderer = Renderer::start_browser(self.project()?, &self.context.overrides)?;
        Ok(Arc::clone(cached.insert(Arc::new(renderer))))
    }

    /// Connects to the browser, reusing the cached connection if it is still open and has the same endpoint.
    pub fn connect_browser(&self) -> Result<Browser> {
        let config = self.config()?;
        let mut cached = lock_ignoring_poison(&self.context.connection);
        let connection = match &*cached {
            Some((endpoint, connection)) if *endpoint == config.endpoint && connection.is_open() => {
                Arc::clone(connection)
            }
            _ => {
                let notify_permission_prompt =
                    || self.frontend().print_message("Waiting for you to allow the connection in the browser…");
                let connection = Arc::new(cdp::connect_to_browser(&config.endpoint, &notify_permission_prompt)?);
                Arc::clone(&cached.insert((config.endpoint.clone(), connection)).1)
            }
        };
        Ok(Browser {
            connection,
            timeout: config.limits.page_timeout,
            lock_directory: cdp::paths::get_lock_directory(),
        })
    }
}

//! Starts and stops a preview.

use std::sync::Arc;
use std::thread::JoinHandle;

use super::file_watcher::DocumentWatcher;
use super::routes::{make_document_handler, make_panel_handler};
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::http::{AuthToken, Server};
use crate::service::ServiceContext;
use crate::service::annotate::ChangeReporter;
use crate::service::api_server::RequestHandler;
use crate::service::renderer::document_server::DocumentServer;
use crate::store::RunningPreview;

pub struct PreviewOptions<'a> {
    /// A path, version id or label.
    pub document: &'a str,
    /// By default, the `preview.port` setting. 0 selects any free port.
    pub port: Option<u16>,
    /// Whether to reload when a file changes. By default, the `preview.watch` setting.
    pub should_watch: Option<bool>,
    pub build_report: ChangeReporter,
}

pub struct OpenedPreview {
    pub preview: RunningPreview,
    pub version_id: String,
    /// The thread that runs until the preview is closed, or `None` if an earlier call started the preview.
    pub watcher_thread: Option<JoinHandle<()>>,
}

/// Starts a preview. An agent receives a matching one that is already running instead. `create_api_handler` receives
/// the token that the side panel sends.
pub fn open_preview(
    service: &ServiceContext,
    options: &PreviewOptions,
    create_api_handler: impl FnOnce(AuthToken) -> Result<RequestHandler>,
) -> Result<OpenedPreview> {
    let (store, settings) = (service.store()?, &service.config()?.preview);
    let content = service.read_version(options.document)?;
    let (file, version_id) = (content.document.file, content.version.id);
    let port = options.port.unwrap_or(settings.port);
    let should_watch = options.should_watch.unwrap_or(settings.watch);
    let is_reusable = |other: &RunningPreview| {
        other.file == file && other.watch == should_watch && (port == 0 || other.port == u32::from(port))
    };
    if let Some(preview) =
        store.find_running_previews()?.into_iter().find(is_reusable).filter(|_| !service.frontend().is_user())
    {
        return Ok(OpenedPreview { preview, version_id, watcher_thread: None });
    }
    // Report an unreadable store now, before the user types a note that could not be saved.
    store.load_pairs()?;

    let (panel_server, frame_server) = (Server::bind_port(port)?, Server::bind_port(0)?);
    let (panel_origin, frame_origin) = (panel_server.origin(), frame_server.origin());
    let token = AuthToken::generate_random();
    let preview = RunningPreview {
        session_id: AuthToken::generate_random().0[..8].to_owned(),
        file: file.clone(),
        url: format!("{panel_origin}/#{}", token.0),
        port: panel_server.port().into(),
        watch: should_watch,
    };
    let registration = store.register_preview(&preview)?;
    let document_server = DocumentServer::new(service.project()?, &service.context.overrides, frame_server.port())?;
    let frame_url = format!("{frame_origin}{}", document_server.get_auth_path());
    let watcher = Arc::new(DocumentWatcher::new(service, file, frame_url, should_watch)?);
    let api_handler = create_api_handler(token.clone())?;
    let panel_handler =
        make_panel_handler(api_handler, options.build_report, token, frame_origin, Arc::clone(&watcher));
    let document_handler = make_document_handler(document_server, panel_origin, Arc::clone(&watcher));
    let servers = [frame_server.start_serving(document_handler), panel_server.start_serving(panel_handler)];

    // Start the headless browser in the background, so that the first selection does not wait for it.
    let service = service.clone();
    std::thread::spawn(move || drop(service.get_or_start_renderer().discard_error("start the renderer")));
    let watcher_thread = std::thread::spawn(move || {
        watcher.poll_files(|| registration.is_registered());
        drop(servers);
    });
    Ok(OpenedPreview { preview, version_id, watcher_thread: Some(watcher_thread) })
}

/// Stops and returns the previews whose session id or document path is `name`, in whichever process they run.
pub fn close_previews(service: &ServiceContext, name: &str) -> Result<Vec<RunningPreview>> {
    let (store, name) = (service.store()?, name.trim_start_matches("./"));
    let (matching, others): (Vec<_>, Vec<_>) = store
        .find_running_previews()?
        .into_iter()
        .partition(|preview| preview.session_id == name || preview.file == name);
    if matching.is_empty() {
        let running_previews: Vec<String> =
            others.iter().map(|other| format!("{} ({})", other.session_id, other.file)).collect();
        let hint = if running_previews.is_empty() {
            "No preview is running in this project.".to_owned()
        } else {
            format!("Running previews: {}.", running_previews.join(", "))
        };
        return Err(Error::new(Code::NotFound, format!("there is no preview `{name}`"), hint));
    }
    matching.iter().try_for_each(|preview| store.unregister_preview(preview))?;
    Ok(matching)
}

//! The request handlers of the document server and the panel server.

use std::sync::Arc;

use super::file_watcher::{DocumentWatcher, add_chinese_detail};
use super::{assets, websocket};
use crate::error::{Code, Result};
use crate::http::{AuthToken, Request, Response};
use crate::service::annotate::ChangeReporter;
use crate::service::api_server::RequestHandler;
use crate::service::renderer::document_server::{BridgeMode, DocumentServer, VERSION_PARAMETER};
use crate::store::files;

pub fn make_document_handler(
    document_server: DocumentServer,
    panel_origin: String,
    watcher: Arc<DocumentWatcher>,
) -> impl Fn(&mut Request) -> Result<Response> {
    move |Request { head, .. }| {
        // An earlier version may load the data files that its own source names.
        let referrer_version =
            head.get_header("referer").filter(|_| head.get_header("sec-fetch-mode") != Some("navigate"));
        let referrer_version = referrer_version.and_then(|url| url.split_once(&format!("?{VERSION_PARAMETER}=")));
        let version = head.get_query_parameter(VERSION_PARAMETER).or(referrer_version.map(|(_, id)| id.to_owned()));
        let load_content =
            || version.map_or_else(|| Ok(watcher.get_content()), |version| watcher.load_version(&version));
        let file_path = document_server.directory.resolve_path(&head.path);
        let stamp = file_path.as_deref().map(files::read_file_stamp);
        let response =
            document_server.handle_request(head, &watcher.file, BridgeMode::ReportingTo(&panel_origin), load_content);
        // Watch missing files too, since creating one may be the fix.
        if response.as_ref().err().is_none_or(|error| error.code == Code::NotFound) {
            file_path.zip(stamp).into_iter().for_each(|(file_path, stamp)| watcher.watch_file(file_path, stamp));
        }
        match response {
            Err(error) if error.code == Code::NotFound && head.get_header("sec-fetch-mode") == Some("navigate") => {
                let text = if head.get_header("accept-language").is_some_and(|languages| languages.starts_with("zh")) {
                    format!("404：项目里没有 {}。", head.path)
                } else {
                    format!("404: {} does not exist in the project.", head.path)
                };
                Ok(Response::from_bytes("text/plain; charset=utf-8", text).with_status(404))
            }
            response => response,
        }
    }
}

pub fn make_panel_handler(
    api_handler: RequestHandler,
    build_report: ChangeReporter,
    token: AuthToken,
    frame_origin: String,
    watcher: Arc<DocumentWatcher>,
) -> impl Fn(&mut Request) -> Result<Response> {
    move |request| match request.head.path.as_str() {
        "/live" => {
            token.verify_token(
                request.head.get_query_parameter("token").as_deref(),
                "Open the URL that `nodepact preview` printed.",
            )?;
            let watcher = Arc::clone(&watcher);
            Response::upgrade_to_websocket(&request.head, move |reader, writer| {
                websocket::serve_connection(&watcher, reader, writer, build_report)
            })
        }
        path => assets::serve_asset(path, &frame_origin)
            .map_or_else(|| api_handler(request).map_err(add_chinese_detail), Ok),
    }
}

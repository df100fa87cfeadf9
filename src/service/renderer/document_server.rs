//! The origin that serves a document and the files it references. It exposes no tools.

use std::path::Path;
use std::sync::Arc;

use super::access::AccessPolicy;
use crate::error::{Code, Error, Result};
use crate::html::{self, DocumentFormat, NodeId};
use crate::http::{AuthToken, HTML_MEDIA_TYPE, RequestHead, Response, StaticDirectory, get_media_type};
use crate::store::versions::VersionContent;
use crate::store::{Overrides, Project};
use crate::text::escape_markup;
use crate::url::route::percent_encode;

/// Files in dot-directories are never served, so these paths cannot shadow a project file.
const AUTH_PATH: &str = "/.nodepact/enter";
const BRIDGE_SCRIPT_PATH: &str = "/.nodepact/agent.js";
/// The query parameter that requests a version other than the file's current one.
pub const VERSION_PARAMETER: &str = "nodepact-version";

pub struct DocumentServer {
    pub directory: StaticDirectory,
    /// Prevents other local users and other sites from reading the project. The browser stores it as a cookie.
    token: AuthToken,
    cookie_name: String,
    access: AccessPolicy,
}

/// Whether and how the bridge script is injected into the document on navigation.
#[derive(Clone, Copy)]
pub enum BridgeMode<'a> {
    None,
    /// Inject the script, which only responds to calls from nodepact.
    Passive,
    /// Inject the script, which reports events to the preview at this origin.
    ReportingTo(&'a str),
}

impl DocumentServer {
    pub fn new(project: &Project, overrides: &Overrides, port: u16) -> Result<DocumentServer> {
        let directory = StaticDirectory {
            root: project.root().to_owned(),
            private_directory: project.store()?.directory().to_owned(),
        };
        let access = AccessPolicy::new(directory.root.clone(), overrides.clone());
        Ok(DocumentServer {
            directory,
            token: AuthToken::generate_random(),
            cookie_name: format!("nodepact-{port}"),
            access,
        })
    }

    /// Returns the path that sets the token cookie and redirects to the document. `&version=ID` may be appended.
    pub fn get_auth_path(&self) -> String {
        format!("{AUTH_PATH}?key={}", self.token.0)
    }

    /// Responds to the request `head`. `load_content` is called only if the request is for the document `file`.
    pub fn handle_request(
        &self,
        head: &RequestHead,
        file: &str,
        bridge_mode: BridgeMode,
        load_content: impl FnOnce() -> Result<Arc<VersionContent>>,
    ) -> Result<Response> {
        const HINT: &str = "Open the URL that `nodepact preview` printed.";
        if head.path == AUTH_PATH {
            self.token.verify_token(head.get_query_parameter("key").as_deref(), HINT)?;
            let query = head
                .get_query_parameter("version")
                .map(|id| format!("?{VERSION_PARAMETER}={}", percent_encode(&id)))
                .unwrap_or_default();
            let cookie =
                format!("{}={}; Path=/; HttpOnly; SameSite=Strict; Max-Age=86400", self.cookie_name, self.token.0);
            return Ok(
                Response::redirect_to(&format!("/{}{query}", percent_encode(file))).with_header("Set-Cookie", &cookie)
            );
        }
        self.token.verify_token(head.get_cookie(&self.cookie_name), HINT)?;
        // Cookies are sent to every port of a host, and script and image requests have no `Origin` header.
        let is_navigation = head.get_header("sec-fetch-mode") == Some("navigate");
        if head.get_header("sec-fetch-site").is_some_and(|site| site != "same-origin") && !is_navigation {
            return Err(Error::new(Code::Forbidden, "the request is from another site", HINT));
        }
        if head.get_header("service-worker").is_some() {
            return Err(Error::new(
                Code::Forbidden,
                "a service worker could keep serving an outdated version",
                "Service workers are not needed here.",
            ));
        }
        match self.directory.resolve_path(&head.path) {
            None if head.path == BRIDGE_SCRIPT_PATH => Ok(Response::from_bytes(
                get_media_type(Path::new(BRIDGE_SCRIPT_PATH)),
                crate::page::build_bridge_script(),
            )),
            Some(file_path) if file_path == self.directory.root.join(file) && is_navigation => {
                Ok(Response::from_bytes(HTML_MEDIA_TYPE, instrument_html(load_content()?.as_ref(), bridge_mode)?)
                    .with_header("Origin-Agent-Cluster", "?1"))
            }
            Some(file_path) if file_path == self.directory.root.join(file) => {
                Ok(Response::from_bytes(get_media_type(&file_path), load_content()?.text.as_str()))
            }
            _ => self
                .directory
                .serve_authorized(head, |path| self.access.authorize_request(head, path, file, load_content)),
        }
    }
}

/// Injects the bridge script before all other content, and marks each start tag with its source offset. Line numbers
/// are preserved.
fn instrument_html(content: &VersionContent, bridge_mode: BridgeMode) -> Result<String> {
    let (source, format) = (content.text.as_str(), content.document.format);
    // Wrap an SVG in an HTML page, since the probe and the bridge script need an HTML document.
    let is_svg = format == DocumentFormat::Svg;
    let script_offset = if is_svg {
        source.len() - source.trim_start_matches(html::BOM).len()
    } else {
        format.find_script_offset(source)
    };
    let (prologue, body) =
        if is_svg { ("<!doctype html>", "<body style=margin:0>") } else { (&source[..script_offset], "") };
    let script_attributes = match bridge_mode {
        BridgeMode::None => return Ok([prologue, body, &source[script_offset..]].concat()),
        BridgeMode::Passive => String::new(),
        BridgeMode::ReportingTo(preview_origin) => {
            format!(" data-shell=\"{preview_origin}\" data-version=\"{}\"", escape_markup(&content.version.id))
        }
    };
    let tree = format.parse_source(source)?;
    let mut tag_offsets: Vec<usize> =
        tree.iter_elements(NodeId::DOCUMENT).filter_map(|element| tree.tag_offset(element)).collect();
    tag_offsets.sort_unstable();
    let (mut output, mut copied_offset) =
        (format!("{prologue}<script src=\"{BRIDGE_SCRIPT_PATH}\"{script_attributes}></script>{body}"), script_offset);
    for offset in tag_offsets.into_iter().filter(|offset| *offset >= script_offset) {
        let name_end = source[offset..]
            .find(|c: char| c.is_ascii_whitespace() || c == '/' || c == '>')
            .map_or(source.len(), |length| offset + length);
        output.extend([&source[copied_offset..name_end], &format!(" data-nodepact=\"{offset}\"")]);
        copied_offset = name_end;
    }
    Ok(output + &source[copied_offset..])
}

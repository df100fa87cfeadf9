//! Finds the browser's WebSocket, and lists its tabs.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::connection::{CONNECT_TIMEOUT, Connection, NOT_A_BROWSER_MESSAGE, parse_json_lossy};
use super::paths;
use crate::debug_log::start_phase;
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};

/// The timeout for the user to allow the connection. MCP clients time out after about a minute.
const CONSENT_TIMEOUT: Duration = Duration::from_secs(45);
const LIST_TABS_TIMEOUT: Duration = Duration::from_secs(5);

/// The browser's endpoint, from `cdp` in `nodepact.yaml`.
#[derive(Debug, Clone, PartialEq)]
pub struct Endpoint {
    pub host: String,
    /// If set, no other port is tried.
    pub port: Option<u16>,
    pub ws_url: Option<String>,
    pub profile: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub id: String,
    pub url: String,
    /// Whether DevTools or another client is attached to the target.
    pub is_attached: bool,
    /// Identifies the profile or the incognito window.
    pub browser_context_id: Option<String>,
}

impl Endpoint {
    pub const DEFAULT_PORT: u16 = 9222;

    pub fn from_port(port: u16) -> Endpoint {
        Endpoint { host: "127.0.0.1".into(), port: Some(port), ws_url: None, profile: None }
    }
}

/// Opens exactly one WebSocket, because Chrome may prompt the user for each. `on_consent_prompt` is called before
/// waiting for that consent.
pub fn connect_to_browser(endpoint: &Endpoint, on_consent_prompt: &dyn Fn()) -> Result<Connection> {
    let _phase = start_phase("connect to browser");
    let (address, path, may_prompt) = locate_websocket(endpoint)?;
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        let timeout = if may_prompt { CONSENT_TIMEOUT } else { CONNECT_TIMEOUT };
        scope.spawn(move || drop(sender.send(Connection::open_websocket(address, &path, timeout))));
        let early_result = receiver
            .recv_timeout(Duration::from_secs(1))
            .inspect_err(|_| may_prompt.then(on_consent_prompt).unwrap_or(()));
        early_result.or_else(|_| receiver.recv()).unwrap_or_else(|error| Err(error.to_string()))
    })
    .map_err(|reason| make_no_browser_error(&address.to_string(), &reason))
}

/// Returns the address and path of the browser's WebSocket, and whether Chrome may prompt for consent.
fn locate_websocket(endpoint: &Endpoint) -> Result<(SocketAddr, String, bool)> {
    if let Some(url) = &endpoint.ws_url {
        let rest = url.strip_prefix("ws://").unwrap_or(url);
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let path = if path.len() > 1 { path } else { "/devtools/browser" };
        return Ok((resolve_address(authority, authority)?, path.to_owned(), true));
    }
    let resolve_port = |port: u16| resolve_address((endpoint.host.trim_matches(['[', ']']), port), &endpoint.host);
    if let Some(profile) = &endpoint.profile {
        let make_missing_file_error =
            || make_no_browser_error(&profile.display().to_string(), "it has no DevToolsActivePort file");
        let (port, path) = read_active_port(profile).ok_or_else(make_missing_file_error)?;
        return Ok((resolve_port(port)?, path, true));
    }
    let address = resolve_port(endpoint.port.unwrap_or(Endpoint::DEFAULT_PORT))?;
    let mut active_ports = paths::list_default_profiles().into_iter().filter_map(|profile| read_active_port(&profile));
    match fetch_json(address, "/json/version") {
        Ok(version) => {
            let path = version["webSocketDebuggerUrl"].as_str().and_then(|url| Some(&url[url.find("/devtools/")?..]));
            let path = path.ok_or_else(|| make_no_browser_error(&address.to_string(), NOT_A_BROWSER_MESSAGE))?;
            Ok((address, path.to_owned(), false))
        }
        // If remote debugging is enabled at chrome://inspect/#remote-debugging, Chrome serves only the WebSocket.
        Err(ureq::Error::StatusCode(404)) => {
            let path = active_ports.find(|(port, _)| *port == address.port()).map(|(_, path)| path);
            Ok((address, path.unwrap_or_else(|| "/devtools/browser".to_owned()), true))
        }
        Err(error) => match active_ports.find(|(port, _)| endpoint.port.is_none() && *port != address.port()) {
            Some((port, path)) => Ok((resolve_port(port)?, path, true)),
            None => Err(make_no_browser_error(&address.to_string(), error.to_string().trim_start_matches("io: "))),
        },
    }
}

/// Returns the open tabs, in no meaningful order.
pub fn list_tabs(connection: &Connection) -> Result<Vec<Target>> {
    let reply = connection.send_command(None, "Target.getTargets", json!({})).wait_for_response(LIST_TABS_TIMEOUT)?;
    let parse_tab = |info: &Value| {
        let (id, url) = (info["targetId"].as_str()?.to_owned(), info["url"].as_str()?.to_owned());
        // A prerendered page has a subtype.
        (info["type"] == "page" && info["subtype"].is_null()).then(|| Target {
            id,
            url,
            is_attached: info["attached"] == true,
            browser_context_id: info["browserContextId"].as_str().map(str::to_owned),
        })
    };
    Ok(reply["targetInfos"].as_array().into_iter().flatten().filter_map(parse_tab).collect())
}

/// Returns the port and WebSocket path that a running browser wrote to its `profile` directory.
pub(super) fn read_active_port(profile: &Path) -> Option<(u16, String)> {
    let text = std::fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
    let mut lines = text.lines().map(str::trim);
    Some((lines.next()?.parse().ok()?, lines.next().filter(|path| path.starts_with('/'))?.to_owned()))
}

/// Chrome rejects a `Host` header that contains a host name, so names are resolved here. IPv4 is preferred, because
/// Chrome listens on it first.
fn resolve_address(address: impl ToSocketAddrs, name: &str) -> Result<SocketAddr> {
    let addresses = address.to_socket_addrs().map_err(|error| make_no_browser_error(name, &error.to_string()))?;
    addresses
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| make_no_browser_error(name, "the host name resolves to no address"))
}

/// By default, ureq would use `HTTP_PROXY`, follow redirects and have no timeout.
pub(super) fn fetch_json(address: SocketAddr, path: &str) -> std::result::Result<Value, ureq::Error> {
    let config = ureq::Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(CONNECT_TIMEOUT));
    let body = config.build().new_agent().get(format!("http://{address}{path}")).call()?.body_mut().read_to_string()?;
    Ok(parse_json_lossy(&body).unwrap_or_default())
}

fn make_no_browser_error(location: &str, reason: &str) -> Error {
    let hint = "Run `nodepact open`. To use your default Chrome profile instead, enable remote debugging at \
                chrome://inspect/#remote-debugging and allow the connection; since version 136 Chrome ignores \
                --remote-debugging-port on the default profile.";
    let wsl_hint = " From WSL, a browser on Windows is reachable only with `networkingMode=mirrored` in .wslconfig, \
                    or through a forwarded port.";
    let hint = [hint, if std::env::var_os("WSL_DISTRO_NAME").is_some() { wsl_hint } else { "" }].concat();
    Error::new(Code::NoBrowser, format!("no browser at {location}: {reason}"), hint)
}

//! Starts the HTTP server that exposes the tools.

use std::fs::File;

use super::ServiceContext;
use crate::error::Result;
use crate::http::{AuthToken, Request, Response, Server};

pub type RequestHandler = Box<dyn Fn(&mut Request) -> Result<Response> + Send + Sync>;

/// A running server, which stops on drop.
pub struct ApiServer {
    pub server: Server,
    pub token: AuthToken,
    pub token_path: String,
    /// A lock that signals to other servers of the project that the token is in use.
    _token_lock: File,
}

/// Listens on `port`. `create_handler` receives the token that clients must send.
pub fn start_api_server(
    service: &ServiceContext,
    port: u16,
    create_handler: impl FnOnce(AuthToken) -> Result<RequestHandler>,
) -> Result<ApiServer> {
    let server = Server::bind_port(port)?;
    let (token, token_path, token_lock) = service.store()?.acquire_token(AuthToken::generate_random().0)?;
    let token = AuthToken(token);
    let server = server.start_serving(create_handler(token.clone())?);
    Ok(ApiServer { server, token, token_path, _token_lock: token_lock })
}

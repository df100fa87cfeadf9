//! The command line, MCP and HTTP. Each derives its interface from the command registry.

pub mod cli;
mod dispatcher;
mod http_api;
pub mod mcp;

//! Select an element in your own Chrome and leave a note. The rendered page, not an LLM, determines when the fix is
//! done.
//!
//! The modules are layers, listed here from top to bottom. A module imports only from lower layers, and `draft` and all
//! layers below it are pure. See docs/architecture.md for an overview. The Rust API exists for the binary and its
//! tests. The stable interfaces are the command line, the tools and the file formats.

#![forbid(unsafe_code)]

pub mod frontend;

pub mod commands;

pub mod output;

pub mod service;

pub mod page;

pub mod http;

pub mod llm;

pub mod recording;

pub mod store;

pub mod cdp;

pub mod debug_log;

pub mod draft;

pub mod attribution;

pub mod verdict;

pub mod pair;

pub mod assertion;

pub mod snapshot;

pub mod scenario;

pub mod anchor;

pub mod geometry;
pub mod url;

pub mod document;

pub mod selector;

pub mod html;
pub mod pixels;
pub mod yaml;

pub mod error;
pub mod json;
pub mod sort;
pub mod text;
pub mod util;

//! The tests that need no browser.

#[allow(dead_code)]
#[path = "../support/generators.rs"]
mod generators;
#[path = "../support/tree_dump.rs"]
mod tree_dump;

mod client_settings;
mod documents;
mod formats;
mod fuzz;
mod manual;
mod mutation;
mod pixels;
mod platform;
mod recorded;
mod regex;
mod saved_settings;
mod scenario_syntax;
mod yaml;

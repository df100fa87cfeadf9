//! Tests the public API of the YAML subset parser and editor.

mod edit;
mod layouts;
mod properties;
mod read;
mod suite;

use nodepact::yaml;
use serde_json::Value as Json;

#[track_caller]
fn parse_to_json(text: &str) -> Json {
    yaml::parse_yaml(text).unwrap_or_else(|error| panic!("{error} in:\n{text}")).to_json()
}

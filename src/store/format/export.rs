//! The file of `pairs export`: `steer.yaml` entries plus the data that another machine needs to locate their elements.

use super::pair::{parse_pair, serialize_portable_pair};
use super::pairs_file::{PAIRS_VERSION, get_pair_items};
use super::stored::{Stored, parse_json};
use super::yaml_fields::{make_node_error, parse_bool};
use crate::assertion::Measurement;
use crate::error::{Code, Error, Result};
use crate::json::{Format, Value, impl_json, json};
use crate::store::records::{DoneAppearance, ExportedNodes, ExportedPair};
use crate::url::redact::redact_json;
use crate::util::map_parallel;
use crate::yaml::{self, YamlEdit, YamlError, YamlNode};

const EXPORT_HEADER: &str = "# Pairs for `nodepact pairs import`. One that is `done` is imported as a guard.";

impl_json! {
    for Stored;
    ExportedNodes {
        "facts": measurements,
        "anchors": anchors,
        "appearance": appearance,
        "scenario": scenario = Default::default(),
    }
    DoneAppearance { "key": key, "appearance": appearance }
}

/// Returns the file as JSON, which [`parse_export`] also accepts. It has no URL credential and no typed text.
pub fn to_json(exported_pairs: &[ExportedPair]) -> Value {
    let mut file = json!({"version": PAIRS_VERSION});
    file["pairs"] = map_parallel(exported_pairs, &serialize_entry).into();
    file
}

pub fn to_yaml(exported_pairs: &[ExportedPair]) -> String {
    // Each item is formatted as the only one of a file, so that the items can be formatted in parallel.
    let format_item = |exported_pair: &ExportedPair| {
        let edit = YamlEdit::Push(vec!["pairs".into()], serialize_entry(exported_pair));
        yaml::edit_yaml("pairs: []\n", &[edit]).expect("every JSON value is serializable as YAML")
    };
    let (items, head) =
        (map_parallel(exported_pairs, &format_item), format!("{EXPORT_HEADER}\nversion: {PAIRS_VERSION}\npairs:\n"));
    let items = items.iter().map(|item| item.trim_start_matches("pairs:\n"));
    std::iter::once(head.as_str()).chain(items).collect::<Vec<_>>().concat()
}

/// Parses an export file, and fails if any entry is invalid. `file_name` is used in error messages.
pub fn parse_export(text: &str, file_name: &str) -> Result<Vec<ExportedPair>> {
    yaml::parse_yaml(text).and_then(|root| get_pair_items(&root)?.iter().map(parse_entry).collect()).map_err(|error| {
        let hint = format!("Fix line {} of {file_name}, or export again. Nothing was imported.", error.line);
        Error::new(Code::BadPair, format!("{file_name}, {error}"), hint)
    })
}

fn serialize_entry(ExportedPair { pair, was_done, confirmed_assertion, nodes }: &ExportedPair) -> Value {
    let mut entry = serialize_portable_pair(pair);
    entry["done"] = (*was_done).into();
    if let Some(assertion) = confirmed_assertion {
        entry["confirmed"] = assertion.as_str().into();
    }
    // The measured text may have been typed, and an import measures it again.
    if pair.assertion.needs_measurement(Measurement::Text) {
        entry["baseline_measure"] = Value::Null;
    }
    let mut entry = redact_json(entry);
    if let Some(mut nodes) = nodes.clone() {
        nodes.scenario.typed_values.clear();
        let anchors = nodes.anchors.iter_mut().chain(&mut nodes.scenario.step_anchors);
        anchors.flatten().for_each(|anchor| anchor.features.remove_unredacted_text());
        // Serialized as a string so that it takes only one line in a file that users review.
        entry["nodes"] = redact_json(Stored::encode(&nodes)).to_string().into();
    }
    entry
}

fn parse_entry(item: &YamlNode) -> std::result::Result<ExportedPair, YamlError> {
    Ok(ExportedPair {
        pair: parse_pair(item, &["done", "confirmed", "nodes"])?,
        was_done: item.get("done").map_or(Ok(false), parse_bool)?,
        confirmed_assertion: item.get("confirmed").and_then(YamlNode::as_text).map(str::to_owned),
        nodes: item.get("nodes").map(parse_nodes).transpose()?,
    })
}

fn parse_nodes(node: &YamlNode) -> std::result::Result<ExportedNodes, YamlError> {
    let nodes = Stored::decode(&parse_json(node.as_text().unwrap_or_default().as_bytes())).ok();
    let is_complete =
        |nodes: &ExportedNodes| !nodes.measurements.is_empty() && nodes.measurements.len() == nodes.anchors.len();
    nodes
        .filter(is_complete)
        .ok_or_else(|| make_node_error(node, "`nodes` is corrupt; remove it to locate the elements by selector"))
}

//! The result of `versions diff`.

use super::version_ref::{format_version, serialize_version};
use crate::json::{Json, Value, json, merge_objects};
use crate::output::CommandOutput;
use crate::output::pagination::{add_next_offset, format_next_page_hint};
use crate::service::documents::diff::{ChangedElement, LocatedElement, VersionDiff};

pub struct VersionDiffOutput(pub VersionDiff);

/// Returns the size of `change` in the JSON result, in bytes.
pub fn measure_change(change: &ChangedElement) -> usize {
    serialize_change(change).to_string().len()
}

fn get_change_kind(change: &ChangedElement) -> &'static str {
    match change {
        [None, _] => "added",
        [_, None] => "removed",
        _ => "changed",
    }
}

fn serialize_change(change: &ChangedElement) -> Value {
    let serialize_element =
        |element: &LocatedElement| merge_objects(element.summary.to_json(), json!({"offset": element.tag_offset}));
    let [first, second] = change.each_ref().map(|element| element.as_ref().map(serialize_element));
    json!({"change": get_change_kind(change), "a": first, "b": second})
}

fn format_change(change: &ChangedElement) -> String {
    let latest_element = change.iter().flatten().last().map(|element| element.summary.format_text());
    format!("{:7} {}\n", get_change_kind(change), latest_element.unwrap_or_default())
}

fn are_texts_equal(diff: &VersionDiff) -> bool {
    diff.removed_line_count == 0 && diff.added_line_count == 0
}

impl CommandOutput for VersionDiffOutput {
    fn to_json(&self) -> Value {
        let diff = &self.0;
        let [first, second] = diff.sides.each_ref().map(|side| serialize_version(side, Value::Null));
        let mut json = json!({
            "a": first,
            "b": second,
            "same": are_texts_equal(diff),
            "lines_removed": diff.removed_line_count,
            "lines_added": diff.added_line_count,
            "change_count": diff.change_count,
        });
        json["changes"] = diff.changes.iter().map(serialize_change).collect();
        if let Some(next_change_offset) = diff.next_change_offset {
            json["next_change_offset"] = next_change_offset.into();
        }
        json["diff"] = diff.text.as_str().into();
        add_next_offset(json, diff.next_line_offset)
    }

    fn format_text(&self) -> String {
        let diff = &self.0;
        let [first, second] = diff.sides.each_ref().map(format_version);
        if are_texts_equal(diff) {
            return format!("{first} and {second} are the same.");
        }
        let mut text = format!("From {first} to {second}:\n");
        text.extend(diff.changes.iter().map(format_change));
        if let Some(offset) = diff.next_change_offset {
            text += &format!("and {} more, from --change-offset {offset}\n", diff.change_count - offset);
        }
        text += &diff.text;
        text.extend(diff.next_line_offset.map(format_next_page_hint));
        text.trim_end_matches('\n').to_owned()
    }
}

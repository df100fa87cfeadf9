//! The results of `outline`, `region` and `snapshot`.

use super::version_ref::{format_version, serialize_version};
use crate::document::summary::ElementSummary;
use crate::json::{Json, Value, json, merge_objects};
use crate::output::CommandOutput;
use crate::output::pagination::{add_next_offset, join_page_lines};
use crate::service::documents::read::{Outline, OutlineRow, Region, SourcePage};

/// Deeper rows of an outline are not indented further.
const MAX_INDENT_DEPTH: usize = 24;

pub struct OutlineOutput(pub Outline);

pub struct RegionOutput(pub Region);

pub struct SourceOutput(pub SourcePage);

/// Returns the size of `row` in the JSON result, in bytes.
pub fn measure_outline_row(row: &OutlineRow) -> usize {
    serialize_outline_row(row).to_string().len()
}

fn serialize_outline_row(row: &OutlineRow) -> Value {
    merge_objects(row.element.to_json(), json!({"depth": row.depth, "children": row.child_count}))
}

fn format_outline_row(row: &OutlineRow) -> String {
    let ElementSummary { selector, tag, line, text } = &row.element;
    let indent = "  ".repeat(row.depth.min(MAX_INDENT_DEPTH));
    let text = if text.is_empty() { String::new() } else { format!(" \"{text}\"") };
    let child_summary =
        if row.has_omitted_children { format!(" (+{} inside)", row.child_count) } else { String::new() };
    format!("{line:>5} {indent}<{tag}>{text}{child_summary}  {selector}")
}

impl CommandOutput for OutlineOutput {
    fn to_json(&self) -> Value {
        let Outline { version_ref, rows, total_count, next_offset } = &self.0;
        let elements: Value = rows.iter().map(serialize_outline_row).collect();
        let fields = json!({"total": total_count, "elements": elements});
        add_next_offset(serialize_version(version_ref, fields), *next_offset)
    }

    fn format_text(&self) -> String {
        let Outline { version_ref, rows, total_count, next_offset } = &self.0;
        let heading =
            format!("{}: {total_count} elements, each with its line and selector", format_version(version_ref));
        join_page_lines([heading].into_iter().chain(rows.iter().map(format_outline_row)), *next_offset)
    }
}

impl CommandOutput for RegionOutput {
    fn to_json(&self) -> Value {
        let region = &self.0;
        let attributes: Value = region.attributes.iter().cloned().collect();
        let fields = json!({
            "end_line": region.end_line,
            "attributes": attributes,
            "children": region.child_count,
            "html": region.html,
            "truncated": region.is_truncated,
            "parent": region.parent.to_json(),
            "previous": region.previous_sibling.to_json(),
            "next": region.next_sibling.to_json(),
        });
        serialize_version(&region.version_ref, merge_objects(region.element.to_json(), fields))
    }

    fn format_text(&self) -> String {
        let region @ Region { element: ElementSummary { selector, line, .. }, end_line, html, .. } = &self.0;
        let truncation_notice = if region.is_truncated {
            "\nThe source is truncated. `snapshot` returns all of it, and `replace_text` changes a part."
        } else {
            ""
        };
        let relatives: String =
            [("parent", &region.parent), ("previous", &region.previous_sibling), ("next", &region.next_sibling)]
                .into_iter()
                .filter_map(|(relation, element)| Some(format!("\n{relation}: {}", element.as_ref()?.format_text())))
                .collect();
        let title = format_version(&region.version_ref);
        format!("{title}, `{selector}`, lines {line} to {end_line}:\n{html}{truncation_notice}{relatives}")
    }
}

impl CommandOutput for SourceOutput {
    fn to_json(&self) -> Value {
        let SourcePage { version_ref, line_range: [line, end_line], html, byte_count, next_offset } = &self.0;
        let fields = json!({"line": line, "end_line": end_line, "bytes": byte_count, "html": html});
        add_next_offset(serialize_version(version_ref, fields), *next_offset)
    }

    fn format_text(&self) -> String {
        let SourcePage { version_ref, line_range: [line, end_line], html, next_offset, .. } = &self.0;
        let text = format!("{}, lines {line} to {end_line}:\n{html}", format_version(version_ref));
        join_page_lines([text], *next_offset)
    }
}

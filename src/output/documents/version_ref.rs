//! Identifies a document version in a result.

use crate::json::{Value, json, merge_objects};
use crate::service::documents::VersionRef;

/// Returns the JSON fields that identify the version, followed by those of `extra_fields`.
pub fn serialize_version(VersionRef { document, version }: &VersionRef, extra_fields: Value) -> Value {
    merge_objects(json!({"file": document.file, "version_id": version.id, "label": version.label}), extra_fields)
}

pub fn format_version(VersionRef { document, version }: &VersionRef) -> String {
    format!("{} {}", document.file, version.format_title())
}

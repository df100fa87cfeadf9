//! Reads the JSON files of the store whose loss or corruption must not stop a command.

use std::collections::BTreeMap;
use std::path::Path;

use super::files;
use super::format::{self, Stored};
use crate::json::{Codec, Value};

/// Returns an empty object if the file does not exist, and null if it is unreadable or is not JSON.
pub(super) fn read_json(path: &Path) -> Value {
    files::read_text(path).map_or(Value::Null, |text| format::parse_json(text.as_deref().unwrap_or("{}").as_bytes()))
}

/// Omits each invalid entry. An unreadable file has no entries.
pub(super) fn read_valid_entries<T: Codec<Stored>>(path: &Path) -> BTreeMap<String, T> {
    format::decode_valid_entries(&read_json(path))
}

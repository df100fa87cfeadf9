//! The rules for keys, the same in block and flow maps.

use std::collections::HashMap;

use super::cursor::Mark;
use crate::yaml::{MapEntry, YamlError, YamlNode, YamlValue};

pub const NON_STRING_KEY_MESSAGE: &str = "a list or map as a key is not supported; quote the key if it is text";

/// YAML's own limit for a key without `?`, in characters.
const MAX_KEY_LENGTH: usize = 1024;

/// Up to this many keys, pairwise comparison is faster than hashing.
const MAX_KEYS_FOR_LINEAR_SEARCH: usize = 16;

/// Builds an entry from `key`, which starts at `key_start`, and its value `node`.
pub fn build_entry(key_start: Mark, key: String, mut node: YamlNode) -> Result<MapEntry, YamlError> {
    if key.len() > MAX_KEY_LENGTH && key.chars().count() > MAX_KEY_LENGTH {
        return Err(key_start.make_error(format!("a key is longer than {MAX_KEY_LENGTH} characters")));
    }
    node.span.entry_start = key_start.offset;
    Ok(MapEntry { key, line: key_start.line, column: key_start.column, node })
}

/// Rejects duplicate keys, because parsers disagree on which value wins.
pub fn build_map(entries: Vec<MapEntry>) -> Result<YamlValue, YamlError> {
    let mut entries_by_key = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let earlier = if entries.len() <= MAX_KEYS_FOR_LINEAR_SEARCH {
            entries[..index].iter().find(|other| other.key == entry.key)
        } else {
            entries_by_key.insert(&entry.key, entry)
        };
        if let Some(earlier) = earlier {
            let message = format!("duplicate key {:?}; the first is on line {}", entry.key, earlier.line);
            return Err(YamlError::new(entry.line, entry.column, message));
        }
    }
    Ok(YamlValue::Map(entries))
}

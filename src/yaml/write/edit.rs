//! The edits that can be applied to a document.

use serde_json::Value as Json;

/// One change. If two edits have the same path the later wins, but an edit inside a removed value is ignored.
#[derive(Debug, Clone)]
pub enum YamlEdit {
    /// Replaces the value, or adds the key at the end of its map. Missing or null parent maps are created.
    /// A comment at the end of the replaced line stays.
    Set(Vec<PathSegment>, Json),
    /// Appends to a list. A missing key, null or `[]` becomes a block list.
    Push(Vec<PathSegment>, Json),
    /// Removes a list item or a map key; a missing key is no error. The last one leaves `[]` or `{}`.
    /// Whole-line comments above and below it stay.
    Remove(Vec<PathSegment>),
}

/// One step of a path from the root.
#[derive(Debug, Clone)]
pub enum PathSegment {
    Key(String),
    Index(usize),
}

impl From<&str> for PathSegment {
    fn from(key: &str) -> Self {
        PathSegment::Key(key.into())
    }
}

impl From<usize> for PathSegment {
    fn from(index: usize) -> Self {
        PathSegment::Index(index)
    }
}

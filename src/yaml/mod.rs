//! The YAML subset of `nodepact.yaml` and `steer.yaml`.
//!
//! Users edit both files by hand. So [`parse_yaml`] accepts the syntax that they are likely to type and reports the
//! position and reason for anything else, and [`edit_yaml`] splices the text instead of reserializing it, which
//! preserves comments.
//!
//! Values follow the YAML 1.2 core schema. Anchors, aliases, tags, `?` keys, non-string keys and multiple documents in
//! one file are each rejected with a specific error.

mod error;
mod node;
mod read;
mod schema;
mod syntax;
mod write;

pub use error::YamlError;
pub use node::{MapEntry, YamlNode, YamlValue};
pub use read::parse_yaml;
pub use syntax::MAX_DEPTH;
pub use write::{PathSegment, YamlEdit, edit_yaml};

/// YAML text with its parsed tree, for a caller that reads it and may then edit it.
pub struct YamlDocument {
    text: String,
    root: YamlNode,
}

impl YamlDocument {
    pub fn parse(text: String) -> Result<YamlDocument, YamlError> {
        parse_yaml(&text).map(|root| YamlDocument { text, root })
    }

    pub fn root(&self) -> &YamlNode {
        &self.root
    }

    /// Like [`edit_yaml`], but reuses the parsed tree.
    pub fn apply_edits(&self, edits: &[YamlEdit]) -> Result<String, YamlError> {
        write::edit_parsed_yaml(&self.text, &self.root, edits)
    }
}

//! Edits that preserve the rest of the text.
//!
//! The edits are first applied to an edit tree. That tree is spliced into the text, and then used to verify that the
//! new text parses to the expected value.

mod block;
mod edit;
mod edit_tree;
mod flow;
mod print;
mod splicer;

pub use edit::{PathSegment, YamlEdit};

use super::syntax::BOM;
use super::{YamlError, YamlNode, read};
use edit_tree::EditNode;
use splicer::Splicer;

/// Applies `edits` in one pass. All paths refer to the original `text`, so indexes do not shift.
///
/// The result is reparsed, and is returned only if it has exactly the expected value.
pub fn edit_yaml(text: &str, edits: &[YamlEdit]) -> Result<String, YamlError> {
    edit_parsed_yaml(text, &read::parse_yaml(text)?, edits)
}

/// `root` is the parsed form of `text`.
pub(super) fn edit_parsed_yaml(text: &str, root: &YamlNode, edits: &[YamlEdit]) -> Result<String, YamlError> {
    let (bom, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
    let mut edit_root = EditNode::Unchanged(root);
    for edit in edits {
        edit_root.apply_edit(edit, root)?;
    }

    let mut splicer = Splicer::new(body);
    block::splice_root(&mut splicer, root, &edit_root);
    let edited = splicer.into_text();

    let (line, column, reason) = match read::parse_document(&edited) {
        Err(error) => (error.line, error.column, error.message),
        Ok(result) => match edit_root.find_first_difference(&result) {
            Some(node) => (node.line, node.column, "the text here would change its meaning".into()),
            None => return Ok([bom, &edited].concat()),
        },
    };
    Err(YamlError::new(line, column, format!("the edit was not made: {reason}")))
}

//! The indentation and depth at which a value is parsed.

use super::cursor::Cursor;
use crate::yaml::syntax::format_depth_error;
use crate::yaml::{MAX_DEPTH, YamlError};

/// The constraints that the enclosing lists and maps impose on a value.
#[derive(Clone, Copy)]
pub(super) struct ParseScope {
    /// The minimum indentation of the value's lines.
    pub min_indent: usize,
    pub depth: usize,
}

impl ParseScope {
    /// The scope inside a list or map that starts at the cursor.
    pub(super) fn enter_collection(self, cursor: &mut Cursor, indent: usize) -> Result<ParseScope, YamlError> {
        if self.depth == MAX_DEPTH {
            return Err(cursor.make_error(format_depth_error()));
        }
        Ok(ParseScope { min_indent: indent, depth: self.depth + 1 })
    }
}

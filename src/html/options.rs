//! The options that select how a document is parsed.

use super::tree::{DocumentFormat, NodeKind};

#[derive(Debug, Clone, Copy, Default)]
pub struct ParseOptions<'a> {
    /// Parse as a browser with scripting disabled, for which the content of `<noscript>` is markup.
    pub is_scripting_disabled: bool,
    /// Parse as a fragment inside this element. The nodes become the children of the tree's `html` element.
    pub context_element: Option<(NodeKind, &'a str)>,
    pub format: DocumentFormat,
}

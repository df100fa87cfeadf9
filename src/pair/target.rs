//! What a pair is on: a web page or a document.

use crate::snapshot::Viewport;

#[derive(Debug, Clone, PartialEq)]
pub enum PairTarget {
    /// A route of the project's site.
    Page(PageContext),
    /// The page in the tab that matches `url_match`. The Node.js tool stored no URL, and a new pair has none until its
    /// baseline is captured.
    CurrentPage,
    /// A file in the project, rendered in a headless tab.
    Document(PageContext, Box<DocumentAnchor>),
}

impl PairTarget {
    /// Returns the same target, rendered at `page_context`.
    pub fn with_page_context(self, page_context: PageContext) -> PairTarget {
        match self {
            PairTarget::Page(_) | PairTarget::CurrentPage => PairTarget::Page(page_context),
            PairTarget::Document(_, document) => PairTarget::Document(page_context, document),
        }
    }
}

/// The location in a document's source at which a note was created.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct DocumentAnchor {
    /// The document's path, relative to the project root.
    pub file: String,
    pub version: String,
    /// The element's selector in the source of `version`, whereas `Pair::selector` applies to the rendered page. For a
    /// generated element, the selector of its nearest ancestor that is in the source.
    pub selector: String,
    /// Whether a script created the element.
    pub is_generated: bool,
    /// The start of the element's text.
    pub quote: String,
    /// The start of the element's markup.
    pub preview: String,
    /// Selectors of the other elements that were circled or selected with the target element.
    pub related_selectors: Vec<String>,
    /// The reason why the pair has no baseline, and therefore no verdict.
    pub unmeasured_reason: Option<String>,
    /// The location to which the element has been tracked. Computed on demand and never stored.
    pub tracked_location: Option<TrackedLocation>,
}

/// The location of a note's elements in one version of its document.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct TrackedLocation {
    pub version: String,
    pub label: String,
    /// `None` if the note has drifted: its element was removed or is ambiguous.
    pub node: Option<SourceElement>,
    pub related_selectors: Vec<String>,
    /// The error message, if the document cannot be read.
    pub read_error: Option<String>,
}

/// An element's position in a document's source.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceElement {
    pub selector: String,
    pub line: usize,
    /// The byte offset of the element's start tag. `None` for an element that the parser implied.
    pub offset: Option<usize>,
}

/// The URL and viewport at which a pair is checked.
#[derive(Debug, Clone, PartialEq)]
pub struct PageContext {
    pub url: String,
    pub viewport: Viewport,
}

impl DocumentAnchor {
    /// Returns the selector of the tracked element, or the original `selector` if the element has not been tracked.
    pub fn latest_selector(&self) -> &str {
        self.tracked_location
            .as_ref()
            .and_then(|location| location.node.as_ref())
            .map_or(&self.selector, |node| &node.selector)
    }
}

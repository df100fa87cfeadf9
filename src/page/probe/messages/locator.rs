//! The messages that identify elements.

use super::format::Probe;
use crate::anchor::features::NodeFeatures;
use crate::json::impl_json;

pub struct SelectorQuery {
    /// The handle of the document or shadow root to search.
    pub scope: u32,
    pub selector: String,
    /// Whether the features of the match omit editable content.
    pub is_redacted: bool,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct SelectorMatches {
    /// `None` if the selector is invalid.
    pub count: Option<usize>,
    pub only_match: Option<NodeFeatures>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct CandidateSet {
    /// Whether `nodes` has every element with the tag, so that the set can be reused for any anchor with that tag.
    pub is_complete: bool,
    pub nodes: Vec<NodeFeatures>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct ChainSegment {
    pub scope: u32,
    pub features: NodeFeatures,
}

/// Links an element of a rendered document to its source.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceLink {
    /// The byte offset of the element's start tag. `None` if it has no start tag in the source.
    pub offset: Option<usize>,
    /// The element's selector in the rendered page.
    pub selector: String,
    /// The offset of the element or, if it has none, of its nearest ancestor that has one.
    pub nearest_offset: Option<usize>,
}

impl_json! {
    for Probe;
    SelectorQuery { "scope": scope, "selector": selector, "isRedacted": is_redacted }
    SelectorMatches { "count": count, "onlyMatch": only_match }
    CandidateSet { "isComplete": is_complete, "nodes": nodes }
    ChainSegment { "scope": scope, "features": features }
    SourceLink { "offset": offset, "selector": selector, "nearestOffset": nearest_offset }
}

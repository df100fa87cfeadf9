//! The messages of `overlay/attribution/index.js`.

use super::format::Probe;
use crate::attribution::tag_search::ElementMarkup;
use crate::json::impl_json;

/// The queries for the target element `handle`.
pub struct CandidateRequest {
    pub handle: u32,
    pub queries: Vec<CandidateQuery>,
}

/// An `AttributionQuery` whose selectors are resolved to handles.
pub struct CandidateQuery {
    pub kind: String,
    pub handles: Vec<u32>,
    pub args: Vec<String>,
    pub px: f64,
}

pub struct CandidateResponse {
    /// The candidate properties of each request.
    pub candidates: Vec<Vec<Candidate>>,
    /// Each entry is a space-separated list of the properties that can set one longhand.
    pub setters: Vec<String>,
    pub elements: Vec<CandidateElement>,
    pub style_sheet_urls: Vec<String>,
}

/// A property of the element `handle` that could cause a measured value.
pub struct Candidate {
    pub handle: u32,
    /// An index into `CandidateResponse::setters`.
    pub setter_index: usize,
    pub weight: f64,
    /// Whether the property currently occupies no space.
    pub is_zero: bool,
}

pub struct CandidateElement {
    pub markup: ElementMarkup,
    /// The handle of the first element that the same rules match.
    pub representative: u32,
}

impl_json! {
    for Probe;
    CandidateRequest { "handle": handle, "queries": queries }
    CandidateQuery { "kind": kind, "handles": handles, "args": args, "px": px }
    CandidateResponse {
        "candidates": candidates,
        "setters": setters,
        "elements": elements,
        "styleSheetUrls": style_sheet_urls,
    }
    Candidate { "handle": handle, "setterIndex": setter_index, "weight": weight, "isZero": is_zero }
    CandidateElement { "markup": markup, "representative": representative }
}

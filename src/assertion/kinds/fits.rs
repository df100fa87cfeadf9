//! `fits()`: the target element's content neither overflows nor is clipped. Removing its text is not a fix.

use std::fmt;

use crate::assertion::kind::{ClauseInput, ClauseKind, ClauseSyntax, Evidence, Measurement};
use crate::assertion::measure::{ClauseResult, Measure};
use crate::assertion::parser::{ParseResult, Parser};
use crate::assertion::query::{AttributionQuery, QueryKind};
use crate::snapshot::Snapshot;

/// Text is laid out in fractions of a pixel, and scroll sizes are rounded.
const MAX_OVERFLOW_PX: f64 = 0.5;

#[derive(Debug, Clone, PartialEq)]
pub struct Fits;

impl ClauseSyntax for Fits {
    const NAMES: &[&str] = &["fits"];

    fn parse_clause(_name: &str, parser: &mut Parser) -> ParseResult<Fits> {
        parser.expect_char(')').map(|()| Fits)
    }
}

impl fmt::Display for Fits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("fits()")
    }
}

impl ClauseKind for Fits {
    fn list_measurements(&self) -> Vec<Measurement<'_>> {
        vec![Measurement::Overflow, Measurement::TextPresence]
    }

    fn evaluate_clause(&self, input: &ClauseInput) -> Option<ClauseResult> {
        let has_text = |snapshot: &Snapshot| snapshot.text.as_ref().is_some_and(|text| !text.0.is_empty());
        let is_text_removed = input.baseline.is_some_and(has_text) && !has_text(input.snapshot);
        let (content_overflow, decoration_overflows) = (input.snapshot.overflow?, &input.snapshot.decoration_overflows);
        // A crop is intended if the baseline had it too, and the pair is a guard or its note was about other content.
        let baseline = input.baseline.unwrap_or(input.snapshot);
        let is_crop_intended = (input.is_guard || baseline.overflow.is_some_and(|overflow| overflow > MAX_OVERFLOW_PX))
            && decoration_overflows.len() <= baseline.decoration_overflows.len();
        let overflow =
            decoration_overflows.iter().copied().filter(|_| !is_crop_intended).fold(content_overflow, f64::max);
        Some(ClauseResult::from_length(overflow, overflow <= MAX_OVERFLOW_PX && !is_text_removed))
    }

    fn get_evidence(&self) -> Evidence<'_> {
        Evidence::Presentation
    }

    fn describe_failure(&self, measure: &Measure, input: &ClauseInput) -> String {
        let snapshot = input.snapshot;
        if snapshot.text.as_ref().is_some_and(|text| text.0.is_empty()) && snapshot.overflow == Some(0.0) {
            "the element's text is no longer visible".to_owned()
        } else {
            format!("the element's content overflows or is clipped by {measure}")
        }
    }

    fn build_queries<'a>(&'a self, target_selector: &'a str, _input: &ClauseInput) -> Vec<AttributionQuery<'a>> {
        vec![AttributionQuery::new(QueryKind::Fits, target_selector, Vec::new())]
    }
}

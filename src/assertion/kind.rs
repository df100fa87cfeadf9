//! What each kind of clause declares. Other modules use these declarations instead of matching on the kind.

use std::fmt;

use super::measure::{ClauseResult, Measure};
use super::op::Op;
use super::parser::{ParseResult, Parser};
use super::query::AttributionQuery;
use crate::error::Result;
use crate::snapshot::{ExpectedStyle, Match, Snapshot};

/// The text format of a kind. `Display` prints the canonical form, which `parse_clause` must read back unchanged.
pub(super) trait ClauseSyntax: fmt::Display + Sized {
    /// The function names that start a clause of this kind.
    const NAMES: &[&str];

    /// Returns whether the clause at `parser` is of this kind, where another kind has the same name.
    fn is_next(_parser: &Parser) -> bool {
        true
    }

    /// Parses the rest of the clause. `parser` has consumed `name`, which is one of `NAMES`, and the `(` after it.
    fn parse_clause(name: &str, parser: &mut Parser) -> ParseResult<Self>;
}

/// A clause of any kind, for a kind that contains one.
pub trait AnyClause: Sized {
    fn parse_any(parser: &mut Parser) -> ParseResult<Self>;

    fn as_kind(&self) -> &dyn ClauseKind;
}

/// The meaning of a kind.
pub trait ClauseKind: fmt::Display {
    /// Returns what a snapshot must contain besides the target element's box and visibility.
    fn list_measurements(&self) -> Vec<Measurement<'_>>;

    /// Returns `None` if `input` lacks the data that the clause needs.
    fn evaluate_clause(&self, input: &ClauseInput) -> Option<ClauseResult>;

    /// Returns what must differ from the baseline for the clause to count as fixed.
    fn get_evidence(&self) -> Evidence<'_>;

    /// Describes why the clause does not hold in `input`, where its measured value is `measure`.
    fn describe_failure(&self, measure: &Measure, input: &ClauseInput) -> String;

    /// Returns the queries that find the CSS properties behind the measured value.
    fn build_queries<'a>(&'a self, target_selector: &'a str, input: &ClauseInput) -> Vec<AttributionQuery<'a>>;

    /// Rejects arguments that only the browser can check. `expected_styles` are those of this clause.
    fn validate_arguments(&self, _expected_styles: &[ExpectedStyle]) -> Result<()> {
        Ok(())
    }

    /// Returns the properties that the clause asks to change. A defect that consists of such a value is no side effect.
    fn list_requested_styles(&self) -> Vec<(&str, Op)> {
        Vec::new()
    }

    /// Returns the selector of the elements that the clause asks to remove or hide.
    fn get_removable_selector(&self) -> Option<&str> {
        None
    }

    /// Returns whether content that made the clause fail in the baseline is no longer on the page.
    fn is_content_removed(&self, _input: &ClauseInput) -> bool {
        false
    }

    /// Compares the matches of an `each` clause with those of the baseline.
    fn compare_matches<'a>(&'a self, _input: &ClauseInput<'a>) -> Option<MatchChange<'a>> {
        None
    }
}

/// Two clauses are equal if their canonical forms are.
impl PartialEq for dyn ClauseKind + '_ {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// How the matches of an `each` clause differ from the baseline's.
pub struct MatchChange<'a> {
    /// The evidence of the clause that applies to each match.
    pub evidence: Evidence<'a>,
    pub is_page_wide: bool,
    pub has_outside_match: bool,
    /// Each match that failed in the baseline, as it was and as it is.
    pub fixed_matches: Vec<(&'a Match, &'a Match)>,
    /// Whether one of `fixed_matches` has the content that it had, so that new data cannot have fixed it.
    pub has_same_match_fixed: bool,
}

/// A part of a snapshot that is measured only if a clause needs it.
#[derive(Clone, Copy, PartialEq)]
pub enum Measurement<'a> {
    /// The boxes of the two elements that the clause relates.
    Boxes([&'a str; 2]),
    /// The actual longhands of `property`, and those that `value` would give it.
    Style {
        property: &'a str,
        value: &'a str,
    },
    /// The text, which the clause reports as its measured value. The user may have typed it.
    Text,
    /// The text, of which the clause uses only whether it is empty.
    TextPresence,
    Overflow,
    Contrast,
    VisibleContent,
    Appearance,
    Lines,
    ScrollOverflow,
    /// The number of visible matches of a selector.
    Count(&'a str),
    /// The measurements of a clause on each visible match of a selector.
    Each(&'a str, &'a dyn ClauseKind),
    /// The longhands of `property` on the element of `selector`, with the border box as its width and height.
    ComparedStyle {
        selector: &'a str,
        property: &'a str,
    },
}

/// What shows that a clause was fixed. `verdict::evidence` applies it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Evidence<'a> {
    /// Pixels changed in the compared area, or the area was resized, and not only through live data.
    Layout,
    /// Like `Layout`, and the element still has all of its text.
    Presentation,
    /// Pixels changed that the target element could have painted, and its new text is not live data.
    TextEdit,
    /// The declaration has the visible effect that is expected of its property.
    StyleEffect { property: &'a str, value: &'a str },
    /// An edit changed the target element's own appearance. This alone satisfies the clause.
    AppearanceChange,
    /// An edit removed or hid the target element, and the surrounding elements remain.
    Removal,
    /// None, because the clause requires the appearance to be that of the baseline.
    SameAppearance,
    /// Like `Layout`, unless all of these properties paint nothing.
    Resemblance(&'a [String]),
    /// The number of matches changed through an edit, and not through live data.
    MatchCount,
    /// The evidence of the inner clause, and no match that failed was removed.
    EachMatch,
    /// The content that overflowed is still on the page.
    NoOverflow,
}

/// The data that clauses are evaluated on.
#[derive(Clone, Copy)]
pub struct ClauseInput<'a> {
    pub snapshot: &'a Snapshot,
    pub baseline: Option<&'a Snapshot>,
    /// One entry for each `Measurement::Style`, in order. A clause receives only its own.
    pub expected_styles: &'a [ExpectedStyle],
    /// Whether the target element renders as in the baseline. `None` if the two were not compared.
    pub is_same_appearance: Option<bool>,
    /// The target element's style properties that differ from the baseline.
    pub changed_properties: &'a [String],
    /// Whether the baseline is a state that the user approved, and not one that a note is about.
    pub is_guard: bool,
}

impl<'a> ClauseInput<'a> {
    /// Creates an input with the `expected_styles` of `snapshot`, and no comparison of appearance.
    pub fn new(snapshot: &'a Snapshot, baseline: Option<&'a Snapshot>) -> ClauseInput<'a> {
        let expected_styles = &snapshot.expected_styles;
        ClauseInput {
            snapshot,
            baseline,
            expected_styles,
            is_same_appearance: None,
            changed_properties: &[],
            is_guard: false,
        }
    }
}

impl Evidence<'_> {
    /// Returns whether clauses with `self` and `other` can never both hold.
    pub(super) fn conflicts_with(self, other: Evidence) -> bool {
        matches!(
            (self, other),
            (Evidence::Removal, _)
                | (_, Evidence::Removal)
                | (Evidence::AppearanceChange, Evidence::SameAppearance)
                | (Evidence::SameAppearance, Evidence::AppearanceChange)
        )
    }
}

/// The failure description for a clause whose measured value needs no further explanation.
pub(super) fn describe_measured_value(clause: &dyn fmt::Display, measure: &Measure) -> String {
    format!("{clause} does not hold: the measured value is {measure}")
}

//! `lines() == 1`: the number of lines that the target element's text takes.

use std::fmt;

use crate::assertion::kind::{ClauseInput, ClauseKind, ClauseSyntax, Evidence, Measurement, describe_measured_value};
use crate::assertion::measure::{ClauseResult, Measure};
use crate::assertion::op::Op;
use crate::assertion::parser::{ParseResult, Parser};
use crate::assertion::query::{AttributionQuery, QueryKind};

#[derive(Debug, Clone, PartialEq)]
pub struct Lines {
    pub op: Op,
    pub count: u32,
}

impl ClauseSyntax for Lines {
    const NAMES: &[&str] = &["lines"];

    fn parse_clause(_name: &str, parser: &mut Parser) -> ParseResult<Lines> {
        parser.expect_char(')')?;
        Ok(Lines { op: parser.parse_operator(&Op::FOR_LENGTHS)?, count: parser.parse_integer(1)? })
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "lines() {} {}", self.op.symbol(), self.count)
    }
}

impl ClauseKind for Lines {
    fn list_measurements(&self) -> Vec<Measurement<'_>> {
        vec![Measurement::Lines]
    }

    fn evaluate_clause(&self, input: &ClauseInput) -> Option<ClauseResult> {
        let actual = input.snapshot.line_count?;
        let is_satisfied = actual > 0 && self.op.is_satisfied(actual.into(), self.count.into(), 0.0);
        Some(ClauseResult::new(Measure::Count(actual), is_satisfied))
    }

    fn get_evidence(&self) -> Evidence<'_> {
        Evidence::Presentation
    }

    /// A limit of several lines asks for the rest to be elided. One line can also mean that all of the text must fit.
    fn list_requested_styles(&self) -> Vec<(&str, Op)> {
        if self.count > 1 && self.op != Op::AtLeast { vec![("text-overflow", Op::Equal)] } else { Vec::new() }
    }

    fn describe_failure(&self, measure: &Measure, _input: &ClauseInput) -> String {
        if *measure == Measure::Count(0) {
            "the element has no visible text".to_owned()
        } else {
            describe_measured_value(self, measure)
        }
    }

    fn build_queries<'a>(&'a self, target_selector: &'a str, input: &ClauseInput) -> Vec<AttributionQuery<'a>> {
        let excess = f64::from(input.snapshot.line_count.unwrap_or(0)) - f64::from(self.count);
        vec![AttributionQuery { px: excess, ..AttributionQuery::new(QueryKind::Lines, target_selector, Vec::new()) }]
    }
}

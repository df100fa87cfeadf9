//! Assertions on elements. Each kind of clause is one file in `kinds/`, which implements the traits in `kind.rs`.

mod clauses;
pub mod color_family;
pub mod css_value;
pub mod evaluate;
pub mod font_family;
mod kind;
pub mod kinds;
mod measure;
mod op;
mod parser;
mod query;
pub mod regex;
#[cfg(test)]
mod tests;

pub use clauses::Assertion;
pub use kind::{ClauseInput, ClauseKind, Evidence, MatchChange, Measurement};
pub use kinds::{Clause, Edge};
pub use measure::{ClauseResult, Measure};
pub use op::Op;
pub use parser::{ParseError, filter_top_level_chars};
pub use query::{AttributionQuery, QueryKind};

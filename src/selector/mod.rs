//! CSS selectors on a parsed document: matching a selector, and generating one for an element.
//!
//! A selector matches the same elements here as in a browser before any script has run. A selector that depends on more
//! than the source, such as `:hover`, is rejected.

mod ast;
mod generate;
mod index;
mod matching;
mod parse;
mod stable;

pub use ast::Selector;
pub use generate::{TEST_ATTRIBUTES, get_stable_id};
pub use index::SelectorIndex;

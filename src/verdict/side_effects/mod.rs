//! Compares the page's inventory with the baseline's, and reports the defects that an edit has added.
//!
//! `matching` pairs the items of the two, `comparison` lists the findings that are new, and `blame` removes those that
//! live data, a script's state or the pair's own assertion explains.

mod blame;
mod comparison;
mod matching;
mod report;
#[cfg(test)]
mod tests;

pub use blame::PairScope;
pub use comparison::{InventoryComparison, is_defect};
pub use matching::merge_renders;
pub use report::{Defect, DefectKind, SideEffect};

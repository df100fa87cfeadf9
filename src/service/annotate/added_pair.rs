//! Builds a pair from the user's input, and stores it.

use crate::assertion::Assertion;
use crate::assertion::evaluate::is_satisfied_in_baseline;
use crate::assertion::kinds::Unchanged;
use crate::draft;
use crate::error::{Code, Error, Result};
use crate::pair::Pair;
use crate::service::pair_builder;
use crate::store::{NewBaseline, Store};

/// A pair that was just stored.
pub struct AddedPair {
    pub pair: Pair,
    /// Whether the assertion passes on the baseline.
    pub already_passes: bool,
    /// Set if an element of the pair is not visible in the baseline.
    pub invisible_reason: Option<String>,
    /// Set if a replay did not reach the state of the baseline.
    pub replay_failure: Option<String>,
}

impl AddedPair {
    pub(super) fn save_to_store(store: &Store, new_baseline: NewBaseline) -> Result<AddedPair> {
        let snapshot = &new_baseline.baseline.snapshot;
        let already_passes = new_baseline.pair.unmeasured_reason().is_none()
            && is_satisfied_in_baseline(&new_baseline.pair.assertion, snapshot, new_baseline.pair.is_guard);
        let invisible_reason = snapshot.find_invisible_node().map(|node| node.to_string());
        let replay_failure = new_baseline.baseline.scenario.get_failure().map(str::to_owned);
        Ok(AddedPair {
            pair: store.add_pairs(vec![new_baseline])?.remove(0),
            already_passes,
            invisible_reason,
            replay_failure,
        })
    }
}

/// Builds an unmeasured pair from the user's input.
pub(super) fn build_pair(selector: &str, note: &str, assertion: Option<&str>, is_guard: bool) -> Result<Pair> {
    let default_assertion = if is_guard { Assertion::from(Unchanged) } else { draft::get_fallback_assertion() };
    let assertion = assertion.map_or(Ok(default_assertion), Assertion::parse)?;
    if is_guard && assertion.requires_change() {
        let hint = "Give the guard another assertion, such as `unchanged()`.";
        return Err(Error::new(
            Code::BadAssertion,
            "`changed()` cannot be a guard: it never passes on the unchanged page",
            hint,
        )
        .with_chinese("changed() 不能用作守护项：页面不变时它永远不成立", "请换一条断言，如 unchanged()。"));
    }
    let pair = Pair::new(selector, assertion);
    Ok(Pair { note: pair_builder::validate_note(note)?.to_owned(), is_guard: is_guard || pair.is_guard, ..pair })
}

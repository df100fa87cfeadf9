//! Rewrites a pair's note, or removes the pair.

use super::ServiceContext;
use super::pair_builder::validate_note;
use crate::error::Result;
use crate::pair::Pair;
use crate::store::PairEntry;

/// Replaces the note of the pair that `node` selects. `node` may be `None` if there is only one pair.
pub fn update_note(service: &ServiceContext, node: Option<&str>, note: &str) -> Result<Pair> {
    service.store()?.update_note(node, validate_note(note)?)
}

/// Removes the pair that `node` selects, with its images. Returns its entry.
pub fn remove_pair(service: &ServiceContext, node: &str) -> Result<PairEntry> {
    service.store()?.remove_pair(node)
}

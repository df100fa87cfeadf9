//! Finds an anchored element among the current candidates.

use super::features::{NodeFeatures, remove_closed_copies};
use super::result::{Match, MatchError, MatchMethod};
use super::similarity::{
    Anchor, LINK_CRITERION, MIN_TEXT_SIMILARITY, SIMILARITY_METRICS, UNIQUENESS_CRITERIA, WORDING_CRITERION,
};
use crate::util::get_only_item;

/// Two texts with at most this similarity are unrelated.
const MAX_UNRELATED_TEXT_SIMILARITY: f64 = 0.3;

impl Anchor {
    /// Returns a match if `selector_match` is certainly the anchored element. This avoids listing the candidates.
    pub fn match_exactly(&self, selector_match: &NodeFeatures) -> Option<Match> {
        let original = &self.features;
        let is_certain = if self.has_same_name(selector_match) {
            selector_match.hash_content() == original.hash_content()
        } else {
            // An anchor of an earlier version has no row keys and no popup.
            let (row_keys, popup_hash) = (original.row_keys.clone(), original.popup_hash);
            self.duplicate_count == 1
                && self.row_key.is_none_or(|key| selector_match.row_keys.contains(&key))
                && NodeFeatures { handle: 0, row_keys, popup_hash, ..selector_match.clone() } == *original
        };
        is_certain.then(|| self.build_match(selector_match, MatchMethod::Selector))
    }

    /// Finds the anchored element among `candidates`, the current elements with the anchor's tag. `selector_match` is
    /// the selector's only match. If it has a different tag, it can match only by id or test attribute.
    pub fn find_match(
        &self,
        selector_match: Option<&NodeFeatures>,
        candidates: &[NodeFeatures],
    ) -> Result<Match, MatchError> {
        let open_candidates = remove_closed_copies(candidates);
        if open_candidates.len() < candidates.len()
            && !self.features.is_popup_closed
            && let Ok(found) =
                self.match_candidates(selector_match.filter(|node| !node.is_popup_closed), &open_candidates)
        {
            return Ok(found);
        }
        self.match_candidates(selector_match, candidates)
    }

    fn match_candidates(
        &self,
        selector_match: Option<&NodeFeatures>,
        candidates: &[NodeFeatures],
    ) -> Result<Match, MatchError> {
        let selector_match_handle = selector_match.map(|selector_match| selector_match.handle);
        let selector_match =
            selector_match.filter(|selector_match| candidates.iter().all(|node| node.handle != selector_match.handle));
        let named_nodes = candidates
            .iter()
            .chain(selector_match)
            .filter(|node| self.has_same_name(node) && !self.is_other_element(node, candidates));
        let named_nodes: Vec<&NodeFeatures> = named_nodes.collect();
        if let [only_match] = named_nodes[..] {
            // The name may have been assigned to a new element while the original element still exists without it.
            let is_name_reassigned = only_match.hash_content() != self.features.hash_content()
                && self.same_content_count == 1
                && self.match_by_content(candidates).is_ok();
            let method = if selector_match_handle == Some(only_match.handle) {
                MatchMethod::Selector
            } else {
                MatchMethod::Name
            };
            return if is_name_reassigned {
                Err(MatchError::Ambiguous(2))
            } else {
                Ok(self.build_match(only_match, method))
            };
        }
        let content_result = self.match_by_content(candidates);
        if let Some(found) = self.match_by_key(candidates, content_result.ok()) {
            return Ok(found);
        }
        let result = match content_result {
            Err(MatchError::Removed) => self.match_by_position(candidates),
            Err(MatchError::Ambiguous(0)) => Err(MatchError::Removed),
            result => result,
        };
        let is_plausible_match = |node: &NodeFeatures| {
            self.is_similar(node)
                && !self.is_other_element(node, candidates)
                && !self.is_in_other_row(node)
                && !self.is_unrelated(node)
        };
        // If the candidate count has not decreased, the anchored element cannot simply have been removed.
        let is_uncertain = || candidates.len() >= self.candidate_count && candidates.iter().any(is_plausible_match);
        result
            .map_err(|error| if error == MatchError::Removed && is_uncertain() { MatchError::Uncertain } else { error })
    }

    /// Matches by the row's key or by the link target. `content_match` takes precedence, unless it is the anchored
    /// element's counterpart in another row, to which live data has given the same content.
    fn match_by_key(&self, candidates: &[NodeFeatures], content_match: Option<Match>) -> Option<Match> {
        let original = &self.features;
        let row_match = self
            .row_key
            .and_then(|key| get_only_item(candidates.iter().filter(|node| node.row_keys.contains(&key))))
            // The classes of a badge change with its status.
            .filter(|node| {
                self.is_similar(node) || (original.compute_path_similarity(node) >= 0.75 && !node.classes.is_empty())
            })
            .filter(|node| original.has_same_wording(node) || !self.is_other_element(node, candidates));
        let key_match = match content_match {
            Some(found) => {
                let content_node = candidates.iter().find(|node| node.handle == found.handle)?;
                row_match.filter(|node| node.handle != found.handle && original.has_same_slot(content_node))
            }
            None => row_match.or_else(|| {
                self.find_unique_node(LINK_CRITERION, candidates)
                    .filter(|node| !self.is_other_element(node, candidates))
            }),
        };
        key_match.map(|node| self.build_match(node, MatchMethod::Name))
    }

    /// Returns the only candidate that meets the criterion at `index` in `UNIQUENESS_CRITERIA`, if the anchored element
    /// was the only one too.
    fn find_unique_node<'a>(&self, index: usize, candidates: &'a [NodeFeatures]) -> Option<&'a NodeFeatures> {
        let equivalent_nodes = candidates.iter().filter(|node| UNIQUENESS_CRITERIA[index](&self.features, node));
        self.is_unique.get(index)?.then(|| get_only_item(equivalent_nodes))?
    }

    /// Returns whether `node` has both another identity and other words, so that it cannot be a rewording.
    fn is_unrelated(&self, node: &NodeFeatures) -> bool {
        let original = &self.features;
        let is_different = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && a != b;
        let has_other_identity = original.get_link_target().zip(node.get_link_target()).is_some_and(|(a, b)| a != b)
            || is_different(&original.id, &node.id)
            || is_different(&original.test_selector, &node.test_selector);
        has_other_identity
            && !original.text.is_empty()
            && original.compute_text_similarity(node) <= MAX_UNRELATED_TEXT_SIMILARITY
    }

    fn match_by_content(&self, candidates: &[NodeFeatures]) -> Result<Match, MatchError> {
        let content_hash = self.features.hash_content();
        // If fewer elements have this content than before, the anchored element may be the missing one, so the row must
        // be identical.
        let has_fewer_matches =
            candidates.iter().filter(|node| node.hash_content() == content_hash).count() < self.same_content_count;
        let is_in_identical_row =
            |node: &NodeFeatures| node.get_context(self.context_level) == self.features.get_context(self.context_level);
        let pool = self.filter_candidates(candidates, |node| {
            node.hash_content() == content_hash && (!has_fewer_matches || is_in_identical_row(node))
        });
        if self.duplicate_count == 1 {
            return self.require_single_match(&pool, MatchMethod::Content);
        }
        // Duplicates differ only by order, so their count must be unchanged. One of them may have been reworded.
        let pool = if pool.len() < self.duplicate_count {
            self.filter_candidates(candidates, |node| {
                node.hash_content() == content_hash
                    || (self.has_same_position(node) && !self.is_other_element(node, candidates))
            })
        } else {
            pool
        };
        match pool.get(self.ordinal) {
            Some(node) if pool.len() == self.duplicate_count => Ok(self.build_match(node, MatchMethod::Content)),
            _ => Err(MatchError::Ambiguous(pool.len())),
        }
    }

    /// Returns the candidates that satisfy `predicate` and differ from the others as the anchored element did.
    fn filter_candidates<'a>(
        &self,
        candidates: &'a [NodeFeatures],
        predicate: impl Fn(&NodeFeatures) -> bool,
    ) -> Vec<&'a NodeFeatures> {
        let meets_thresholds = |node: &NodeFeatures| {
            SIMILARITY_METRICS.iter().zip(&self.thresholds).all(|(metric, threshold)| metric(self, node) >= *threshold)
        };
        self.narrow_candidates(
            candidates
                .iter()
                .filter(|node| predicate(node) && meets_thresholds(node) && !self.is_in_other_row(node))
                .collect(),
        )
    }

    /// Removes new similar elements, such as a wrapper with the same tag, if their similarity is clearly lower.
    fn narrow_candidates<'a>(&self, mut pool: Vec<&'a NodeFeatures>) -> Vec<&'a NodeFeatures> {
        for metric in SIMILARITY_METRICS {
            if pool.len() > self.duplicate_count && pool.iter().any(|node| metric(self, node) >= 0.9) {
                pool.retain(|node| metric(self, node) > 0.5);
            }
        }
        pool
    }

    fn match_by_position(&self, candidates: &[NodeFeatures]) -> Result<Match, MatchError> {
        let original = &self.features;
        // Where the row has a key, other numbers can mean another record.
        if let Some(node) = self.find_unique_node(WORDING_CRITERION, candidates)
            && self.row_key.is_none()
            && (original.index == node.index || self.is_in_row(node))
        {
            return Ok(self.build_match(node, MatchMethod::Position));
        }
        let unique_handles: Vec<u32> = (0..LINK_CRITERION)
            .filter_map(|index| self.find_unique_node(index, candidates))
            .filter(|only_match| original.compute_path_similarity(only_match) >= 0.5)
            .map(|only_match| only_match.handle)
            .collect();
        let is_reworded = |node: &NodeFeatures| {
            let text_similarity = if self.is_similar(node) { original.compute_text_similarity(node) } else { 0.0 };
            let has_same_id = !original.id.is_empty() && original.id == node.id;
            self.has_same_position(node)
                || (self.is_in_row(node) && (has_same_id || text_similarity >= MIN_TEXT_SIMILARITY))
                || (text_similarity >= self.text_threshold && self.text_threshold < 1.0)
        };
        let is_match = |node: &&NodeFeatures| {
            unique_handles.contains(&node.handle)
                || (node.hash_content() != original.hash_content() && is_reworded(node))
        };
        let pool = candidates
            .iter()
            .filter(is_match)
            .filter(|node| !self.is_other_element(node, candidates) && !self.is_in_other_row(node));
        self.require_single_match(&self.narrow_candidates(pool.collect()), MatchMethod::Position)
    }

    /// Returns whether `node` has the anchored element's position, among the same siblings.
    fn has_same_position(&self, node: &NodeFeatures) -> bool {
        (self.features.index, self.features.sibling_count) == (node.index, node.sibling_count)
            && self.is_similar(node)
            && self.is_in_row(node)
    }

    pub(super) fn is_in_row(&self, node: &NodeFeatures) -> bool {
        self.compute_row_similarity(node) >= self.row_threshold.unwrap_or(0.0).max(0.9)
    }

    fn require_single_match(&self, pool: &[&NodeFeatures], method: MatchMethod) -> Result<Match, MatchError> {
        match pool {
            [] => Err(MatchError::Removed),
            [only_match] => Ok(self.build_match(only_match, method)),
            _ => Err(MatchError::Ambiguous(pool.len())),
        }
    }

    pub(super) fn has_same_name(&self, node: &NodeFeatures) -> bool {
        let original = &self.features;
        self.has_unique_name && original.id == node.id && original.test_selector == node.test_selector
    }

    /// Returns whether `node` has the content that another element had. If more elements have that content now, `node`
    /// may be the anchored element with new text.
    fn is_other_element(&self, node: &NodeFeatures, candidates: &[NodeFeatures]) -> bool {
        let content_hash = node.hash_content();
        let previous_count =
            self.other_content_counts.iter().find(|other| other.0 == content_hash).map_or(0, |other| other.1);
        let count_current = || candidates.iter().filter(|node| node.hash_content() == content_hash).count();
        content_hash != self.features.hash_content() && previous_count > 0 && count_current() <= previous_count
    }

    fn is_in_other_row(&self, node: &NodeFeatures) -> bool {
        let context_hash = node.hash_context(self.context_level);
        self.row_threshold.is_some()
            && self.compute_row_similarity(node) < 1.0
            && self.other_row_hashes.contains(&context_hash)
    }

    fn build_match(&self, node: &NodeFeatures, method: MatchMethod) -> Match {
        let original = &self.features;
        let text_similarity =
            if original.hash_content() == node.hash_content() { 1.0 } else { original.compute_text_similarity(node) };
        let name_similarity = f64::from(
            original.tag == node.tag && original.id == node.id && original.test_selector == node.test_selector,
        );
        let metric_sum: f64 = SIMILARITY_METRICS.iter().map(|metric| metric(self, node)).sum();
        Match {
            handle: node.handle,
            method,
            score: ((2.0 * text_similarity + 2.0 * name_similarity + metric_sum) / 8.0 * 100.0).round() / 100.0,
        }
    }
}

//! Decides which of the new defects one pair is blamed for.

use std::ops::Range;

use super::comparison::{Candidate, InventoryComparison};
use super::matching::Origin;
use super::report::{Defect, Evidence, group_defects};
use crate::assertion::{Assertion, Measurement, Op};
use crate::snapshot::inventory::{Check, Finding, Item, ItemKind, ItemState, PairItems};

/// How far one more character of live data can push other content.
const PX_PER_CHARACTER: f64 = 10.0;
/// A control or an image that live data adds counts as this many characters.
const CHARACTERS_PER_ELEMENT: i64 = 8;
/// With an unbalanced tag, the structure is broken if at least this many texts have changed their depth.
const MIN_RENESTED_TEXTS: usize = 2;

/// What one pair is held to.
pub struct PairScope<'a> {
    pub assertion: &'a Assertion,
    pub items: &'a PairItems,
    /// Whether only defects of the pair's own elements count, as for a guard or a pair that has been DONE.
    pub is_own_only: bool,
    /// The keys of the defects that `confirm` has accepted.
    pub accepted_keys: &'a [u32],
}

fn contains_index(ranges: &[Range<usize>], index: usize) -> bool {
    ranges.iter().any(|range| range.contains(&index))
}

impl PairScope<'_> {
    /// Whether an assertion can ask for a defect, so that `PairItems::peers` is needed.
    pub fn needs_peers(assertion: &Assertion) -> bool {
        assertion.requires_absence() || Check::ALL.into_iter().any(|check| has_requesting_clause(assertion, check))
    }

    fn is_own(&self, index: usize) -> bool {
        contains_index(&self.items.own, index)
    }

    fn is_cause_own(&self, Finding { cause_items, .. }: &Finding) -> bool {
        self.items.own.iter().any(|own| own.start < cause_items.end && cause_items.start < own.end)
    }

    fn includes_item(&self, index: usize) -> bool {
        !contains_index(&self.items.masked, index) && (!self.is_own_only || self.is_own(index))
    }

    fn is_requested(&self, finding: &Finding, index: usize) -> bool {
        let is_named = self.is_own(index) || contains_index(&self.items.peers, index);
        match finding.check {
            check if check.is_absence() && self.assertion.requires_absence() => {
                is_named || contains_index(&self.items.companions, index)
            }
            Check::Collapsed if self.assertion.requires_absence() => is_named,
            check if check.is_absence() && contains_index(&self.items.removable, index) => true,
            check @ (Check::CoveredText | Check::CoveredControl) => {
                !is_named && self.is_cause_own(finding) && has_requesting_clause(self.assertion, check)
            }
            check => is_named && has_requesting_clause(self.assertion, check),
        }
    }
}

/// Whether a clause of `assertion` asks for what `check` measures.
fn has_requesting_clause(assertion: &Assertion, check: Check) -> bool {
    let is_requesting = |property: &str, op: Op| match check {
        Check::Truncated => {
            property.ends_with("line-clamp") || ["text-overflow", "white-space", "text-wrap"].contains(&property)
        }
        Check::Clipped | Check::ClippedAway => property.starts_with("overflow") || property.ends_with("line-clamp"),
        Check::LowContrast => property == "opacity" || (property == "color" && op == Op::Equal),
        Check::SmallText => property == "font-size" && op == Op::Equal,
        Check::OverlappingLines => property == "line-height" && op == Op::Equal,
        Check::Unclickable => property == "pointer-events",
        Check::SqueezedText => property == "writing-mode",
        Check::StretchedImage => property == "object-fit",
        Check::CoveredText | Check::CoveredControl => property == "z-index",
        _ => false,
    };
    // A part of a text is removed by hiding it.
    (check == Check::Hidden && assertion.specifies_text())
        || assertion
            .0
            .iter()
            .flat_map(|clause| clause.kind().list_requested_styles())
            .any(|(property, op)| is_requesting(property, op))
}

impl InventoryComparison<'_> {
    /// Returns the defects that the pair of `scope` is blamed for, worst first.
    pub fn list_defects(&self, scope: &PairScope) -> Vec<Defect> {
        let measured = self.candidates.iter().filter_map(|&Candidate { finding_index, item_index }| {
            let (finding, item) = (&self.current.findings[finding_index], &self.current.items[item_index]);
            let is_blamed = scope.includes_item(item_index)
                && !scope.is_requested(finding, item_index)
                && self.is_caused_by_edit(scope, finding, item_index);
            is_blamed.then(|| Defect::from_finding(finding, finding_index, item, item_index))
        });
        let mut defects: Vec<Defect> = measured.chain(self.find_broken_nesting(scope)).collect();
        if !scope.is_own_only {
            defects.extend(self.list_page_defects());
        }
        defects.retain(|defect| !defect.keys.iter().all(|key| scope.accepted_keys.contains(key)));
        group_defects(defects)
    }

    fn list_page_defects(&self) -> impl Iterator<Item = Defect> {
        let is_new = |hash: u32| self.baseline.script_errors.iter().all(|old_error| old_error.hash != hash);
        let errors = self.current.script_errors.iter().filter(move |error| error.is_during_load && is_new(error.hash));
        let swallowed_texts = self.removed_texts.iter().filter(|hash| self.swallowed_hashes.contains(hash));
        errors
            .map(|error| Defect::new(Evidence::ScriptError(error.description.clone()), None, error.hash, error.hash))
            .chain(swallowed_texts.map(|hash| Defect::new(Evidence::SwallowedText, None, 0, *hash)))
    }

    fn find_broken_nesting(&self, scope: &PairScope) -> Option<Defect> {
        let is_new = |(tag, count): &(&String, &u32)| self.baseline.unbalanced_tags.get(*tag) < Some(count);
        let (tag, _) = self.current.unbalanced_tags.iter().find(is_new)?;
        let is_renested = |index: &usize| {
            let item = &self.current.items[*index];
            let old_item = self.get_same_item(*index).filter(|_| item.kind == ItemKind::Text);
            old_item.is_some_and(|old| old.depth != item.depth && old.state == ItemState::Rendered)
                && scope.includes_item(*index)
        };
        let indices: Vec<usize> = (0..self.current.items.len()).filter(is_renested).collect();
        let evidence = Evidence::UnbalancedTag { tag: tag.clone(), text_count: indices.len() };
        (indices.len() >= MIN_RENESTED_TEXTS)
            .then(|| Defect::new(evidence, Some(indices[0]), 0, self.current.items[indices[0]].slot_hash))
    }

    /// Returns the baseline's item with the content of the current item `index`.
    fn get_same_item(&self, index: usize) -> Option<&Item> {
        if let Origin::SameContent(old) = self.origins[index] { Some(&self.baseline.items[old]) } else { None }
    }

    fn get_old_item(&self, index: usize) -> Option<&Item> {
        self.origins[index].index().map(|old| &self.baseline.items[old])
    }

    fn is_caused_by_edit(&self, scope: &PairScope, finding: &Finding, index: usize) -> bool {
        match finding.check {
            Check::Hidden | Check::ClippedAway => !self.is_hidden_by_state(finding, index),
            Check::PageOverflow => !self.is_explained_by_data(scope, finding),
            _ if !self.is_comparable(scope, finding, index) => false,
            Check::CoveredText | Check::CoveredControl => {
                !self.is_covered_by_overlay(scope, finding) && !self.is_explained_by_data(scope, finding)
            }
            Check::Clipped | Check::Truncated => {
                !self.is_in_sliding_window(finding, index) && !self.is_explained_by_data(scope, finding)
            }
            Check::Overflow | Check::OverlappingLines | Check::SqueezedText => {
                !self.is_explained_by_data(scope, finding)
            }
            // A script locks a form while it loads, and sets the length of a bar from data.
            Check::Unclickable | Check::Collapsed => self
                .get_same_item(index)
                .is_some_and(|old_item| old_item.attribute_hash == self.current.items[index].attribute_hash),
            _ => true,
        }
    }

    /// Whether the item `index`, which has content that the baseline did not have, got it from data and not an edit.
    fn is_live_data(&self, scope: &PairScope, index: usize) -> bool {
        let asks_for_content =
            scope.assertion.requires_change() || scope.assertion.needs_measurement(Measurement::Text);
        !((self.is_markup_file && !self.current.has_scripts)
            || self.authored_hashes.contains(&self.current.items[index].content_hash)
            || (asks_for_content && scope.is_own(index)))
    }

    /// Whether the baseline shows how the item `index` would look without the edit, or the edit has added the item.
    fn is_comparable(&self, scope: &PairScope, finding: &Finding, index: usize) -> bool {
        let item = &self.current.items[index];
        match (self.origins[index], self.get_old_item(index)) {
            (Origin::SameContent(_), Some(old_item)) => match old_item.state {
                ItemState::Rendered => true,
                ItemState::Hidden => !self.current.has_scripts && scope.is_own(index),
                ItemState::Unknown => false,
            },
            _ if !self.is_live_data(scope, index) => true,
            (_, old_item) => old_item.is_some_and(|old_item| {
                // Data can select another class, such as the color of a status.
                let has_same_style = old_item.slot_hash == item.slot_hash || finding.check != Check::LowContrast;
                item.kind == ItemKind::Text && old_item.state == ItemState::Rendered && has_same_style
            }),
        }
    }

    /// Whether live data around `finding` has grown by enough to produce it.
    fn is_explained_by_data(&self, scope: &PairScope, finding: &Finding) -> bool {
        let get_size =
            |item: &Item| if item.kind == ItemKind::Text { i64::from(item.length) } else { CHARACTERS_PER_ELEMENT };
        let [start, end] = [finding.scope_items.start, finding.scope_items.end]
            .map(|bound| self.changed_items.partition_point(|index| *index < bound));
        let own_index = Some(&finding.items.start)
            .filter(|index| !finding.scope_items.contains(index) && self.get_same_item(**index).is_none());
        let (mut total_growth, mut largest_growth) = (0, 0);
        for index in self.changed_items[start..end].iter().chain(own_index) {
            if self.is_live_data(scope, *index) {
                let size = get_size(&self.current.items[*index]);
                let growth = size - self.get_old_item(*index).map_or(0, get_size);
                // Other letters have other widths.
                (total_growth, largest_growth) = (total_growth + growth, largest_growth.max(growth + size / 8));
            }
        }
        let character_count = match finding.check {
            Check::CoveredText => finding.amount,
            Check::CoveredControl | Check::OverlappingLines => 2.0,
            _ => finding.amount / PX_PER_CHARACTER,
        };
        total_growth.max(largest_growth) as f64 >= character_count
    }

    /// Whether the cause of `finding` covered content in the baseline too, or a script has shown or moved it.
    fn is_covered_by_overlay(&self, scope: &PairScope, finding: &Finding) -> bool {
        let is_as_in_baseline = |index: usize| {
            self.get_old_item(index).is_some_and(|old_item| {
                old_item.state == ItemState::Rendered
                    && old_item.attribute_hash == self.current.items[index].attribute_hash
            })
        };
        let is_placed_by_script = self.current.has_scripts
            && !scope.is_cause_own(finding)
            && !finding.cause_items.is_empty()
            && !finding.cause_items.clone().any(is_as_in_baseline);
        finding.is_cause_positioned && (self.overlay_hashes.contains(&finding.cause_hash) || is_placed_by_script)
    }

    /// Whether the box that clips the item `index` showed only some of its peers in the baseline, as a carousel does.
    fn is_in_sliding_window(&self, finding: &Finding, index: usize) -> bool {
        let slot_hash = self.current.items[index].slot_hash;
        let was_hidden_peer =
            |old_item: &Item| old_item.slot_hash == slot_hash && old_item.state != ItemState::Rendered;
        finding.scope_items.clone().filter_map(|peer| self.get_old_item(peer)).any(was_hidden_peer)
    }

    /// Whether the item `index` is hidden because other content has replaced it, or because a script has closed it.
    fn is_hidden_by_state(&self, finding: &Finding, index: usize) -> bool {
        let is_revealed = |other: usize| {
            self.current.items[other].state == ItemState::Rendered
                && self.get_same_item(other).is_some_and(|old_item| old_item.state == ItemState::Hidden)
        };
        if finding.scope_items.clone().any(is_revealed) {
            return true;
        }
        if finding.check == Check::ClippedAway {
            let is_preceding = |other: &usize| *other < index && finding.scope_items.contains(other);
            let is_pushed_by_data = self.current.has_scripts
                && self
                    .changed_items
                    .iter()
                    .filter(|other| is_preceding(other))
                    .any(|other| self.origins[*other] == Origin::New);
            return is_pushed_by_data || self.is_in_sliding_window(finding, index);
        }
        let attribute_hash = self.current.items[index].attribute_hash;
        self.current.has_scripts
            && self.get_old_item(index).is_some_and(|old_item| old_item.attribute_hash != attribute_hash)
            && !self.authored_hashes.contains(&finding.cause_markup_hash)
    }
}

//! Lists the defects that an inventory has and its baseline did not. The result is the same for every pair.

use std::collections::{HashMap, HashSet};

use super::matching::{Origin, match_items};
use crate::snapshot::inventory::{Check, Finding, Inventory, ItemKind, ItemState, SourceMarkup};

/// An item that was already defective is reported again if the amount has grown by this factor.
const WORSENING_FACTOR: f64 = 3.0;

pub struct InventoryComparison<'a> {
    pub(super) baseline: &'a Inventory,
    pub(super) current: &'a Inventory,
    /// One for each current item.
    pub(super) origins: Vec<Origin>,
    pub(super) candidates: Vec<Candidate>,
    /// The current items that render with content that the baseline did not have, in ascending order.
    pub(super) changed_items: Vec<usize>,
    /// The content hashes of the texts that the baseline rendered, and that are no longer in the DOM.
    pub(super) removed_texts: Vec<u32>,
    /// The hashes of the positioned elements that covered something in the baseline.
    pub(super) overlay_hashes: HashSet<u32>,
    pub(super) is_markup_file: bool,
    pub(super) authored_hashes: HashSet<u32>,
    pub(super) swallowed_hashes: HashSet<u32>,
}

/// One item of a finding that is a defect, and was not one in the baseline.
pub(super) struct Candidate {
    pub finding_index: usize,
    pub item_index: usize,
}

/// Whether `finding` is large enough to be a defect.
pub fn is_defect(finding: &Finding) -> bool {
    is_new_defect(finding.check, finding.amount, None)
}

/// Whether `amount` is a defect that the baseline did not have, where it measured `before`.
fn is_new_defect(check: Check, amount: f64, before: Option<f64>) -> bool {
    let has_grown = |min: f64| amount >= min + WORSENING_FACTOR * before.unwrap_or(0.0);
    let has_appeared = |min: f64| amount >= min && before.is_none_or(|before| before < min && amount >= 1.08 * before);
    let has_fallen = |max: f64, ratio: f64| amount < max && before.is_none_or(|before| amount < ratio * before);
    match check {
        Check::CoveredText => has_grown(1.0),
        Check::CoveredControl => has_grown(30.0),
        Check::Overflow => has_grown(3.0),
        Check::Clipped => has_grown(1.5),
        Check::PageOverflow => has_appeared(2.0),
        Check::StretchedImage => has_appeared(1.15),
        Check::LowContrast => has_fallen(2.1, 0.8),
        Check::SmallText => has_fallen(9.0, 0.9),
        Check::OverlappingLines => has_fallen(0.8, 0.9),
        Check::Truncated
        | Check::SqueezedText
        | Check::Unclickable
        | Check::Collapsed
        | Check::BrokenImage
        | Check::ColumnMismatch
        | Check::Hidden
        | Check::ClippedAway => before.is_none(),
    }
}

impl<'a> InventoryComparison<'a> {
    pub fn new(baseline: &'a Inventory, current: &'a Inventory) -> InventoryComparison<'a> {
        let origins = match_items(&baseline.items, &current.items);
        let mut is_kept = vec![false; baseline.items.len()];
        let mut changed_items = Vec::new();
        for (index, origin) in origins.iter().enumerate() {
            match origin {
                Origin::SameContent(baseline_index) => is_kept[*baseline_index] = true,
                _ if current.items[index].state != ItemState::Hidden => changed_items.push(index),
                _ => {}
            }
        }
        let removed_items = baseline.items.iter().zip(is_kept).filter(|(_, is_kept)| !is_kept).map(|(item, _)| item);
        let is_cover = |finding: &&Finding| {
            matches!(finding.check, Check::CoveredText | Check::CoveredControl) && is_defect(finding)
        };
        let mut candidates = list_measured_candidates(baseline, current, &origins);
        candidates.extend(list_absence_candidates(baseline, current, &origins));
        InventoryComparison {
            baseline,
            current,
            candidates,
            origins,
            changed_items,
            removed_texts: removed_items
                .filter(|item| item.kind == ItemKind::Text && item.state == ItemState::Rendered)
                .map(|item| item.content_hash)
                .collect(),
            overlay_hashes: baseline.findings.iter().filter(is_cover).map(|finding| finding.cause_hash).collect(),
            is_markup_file: false,
            authored_hashes: HashSet::new(),
            swallowed_hashes: HashSet::new(),
        }
    }

    /// Whether the result can depend on `set_markup`.
    pub fn needs_markup(&self) -> bool {
        !self.candidates.is_empty() || !self.removed_texts.is_empty()
    }

    pub fn set_markup(&mut self, markup: &SourceMarkup) {
        self.is_markup_file = markup.is_file;
        self.authored_hashes = markup.authored_hashes.iter().copied().collect();
        self.swallowed_hashes = markup.swallowed_hashes.iter().copied().collect();
    }
}

fn list_measured_candidates(baseline: &Inventory, current: &Inventory, origins: &[Origin]) -> Vec<Candidate> {
    // A defect of the page is attached to any item.
    let get_key = |check: Check, index: usize| (check, if check == Check::PageOverflow { 0 } else { index });
    let mut amounts: HashMap<(Check, usize), Vec<f64>> = HashMap::new();
    for finding in &baseline.findings {
        amounts.entry(get_key(finding.check, finding.items.start)).or_default().push(finding.amount);
    }
    let get_baseline_key = |finding: &Finding| match finding.check {
        Check::PageOverflow => Some(get_key(finding.check, 0)),
        check => Some((check, origins[finding.items.start].index()?)),
    };
    // Among equal items, a defect moves to another position when the rows are sorted.
    let persisting_keys: HashSet<_> = current.iter_measured_findings().filter_map(get_baseline_key).collect();
    let mut vacated_amounts: HashMap<(Check, u32), Vec<f64>> = HashMap::new();
    for Finding { check, items, amount, .. } in baseline.iter_measured_findings() {
        if !persisting_keys.contains(&get_key(*check, items.start)) {
            vacated_amounts.entry((*check, baseline.items[items.start].slot_hash)).or_default().push(*amount);
        }
    }
    let is_candidate = |(_, finding): &(usize, &Finding)| {
        let is_new = |before: Option<f64>| is_new_defect(finding.check, finding.amount, before);
        if finding.check.is_absence() || !is_new(None) {
            return false;
        }
        match get_baseline_key(finding).and_then(|key| amounts.get(&key)) {
            Some(amounts) => amounts.iter().all(|before| is_new(Some(*before))),
            None => {
                let key = (finding.check, current.items[finding.items.start].slot_hash);
                is_new(vacated_amounts.get_mut(&key).and_then(Vec::pop))
            }
        }
    };
    let to_candidate =
        |(finding_index, finding): (usize, &Finding)| Candidate { finding_index, item_index: finding.items.start };
    current.findings.iter().enumerate().filter(is_candidate).map(to_candidate).collect()
}

/// Lists the items that the baseline rendered and that are now hidden, unless an equal item has taken their place.
fn list_absence_candidates(baseline: &Inventory, current: &Inventory, origins: &[Origin]) -> Vec<Candidate> {
    let mut hidden_deltas: HashMap<u32, i32> = HashMap::new();
    for (inventory, delta) in [(baseline, -1), (current, 1)] {
        for item in inventory.items.iter().filter(|item| item.state == ItemState::Hidden) {
            *hidden_deltas.entry(item.content_hash).or_default() += delta;
        }
    }
    let is_newly_hidden = |index: usize| {
        let item = &current.items[index];
        item.kind != ItemKind::PaintedBox
            && item.state == ItemState::Hidden
            && hidden_deltas[&item.content_hash] > 0
            && matches!(origins[index], Origin::SameContent(old) if baseline.items[old].state == ItemState::Rendered)
    };
    let absences = current.findings.iter().enumerate().filter(|(_, finding)| finding.check.is_absence());
    absences
        .flat_map(|(finding_index, finding)| {
            finding.items.clone().map(move |item_index| Candidate { finding_index, item_index })
        })
        .filter(|candidate| is_newly_hidden(candidate.item_index))
        .collect()
}

//! Matches the children of an element in one version with its children in another version.

use std::collections::{HashMap, VecDeque};

use super::hash_tree::{HashEntry, HashTree, combine_hash};
use crate::document::diff::match_unique_values;

/// The indexes of two matching entries in the old and the new hash tree.
#[derive(Clone, Copy)]
pub struct SiblingMatch {
    pub old: usize,
    pub new: usize,
    /// `false` for a heuristic match, which suffices for displaying a change but not for re-anchoring a note.
    pub is_certain: bool,
}

pub struct SiblingMatching {
    /// In the order of the old version.
    pub matches: Vec<SiblingMatch>,
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
}

/// The children in one version and, for each, the position of its match among the other version's children.
struct SiblingList<'s> {
    hash_tree: &'s HashTree,
    children: Vec<usize>,
    matches: Vec<Option<(u32, bool)>>,
}

/// The keys that distinguish a child from its siblings, most discriminating first.
const MATCH_KEYS: [fn(&HashTree, usize) -> u64; 5] = [
    |hash_tree, index| hash_tree.0[index].compute_full_hash(),
    |hash_tree, index| hash_tree.0[index].content_hash,
    |hash_tree, index| hash_tree.0[index].name_hash.into(),
    // Identifies an element by its first child, such as a card by its heading.
    |hash_tree, index| {
        combine_hash(
            hash_tree.0[index].name_hash.into(),
            if hash_tree.0[index].subtree_size > 1 { hash_tree.0[index + 1].content_hash } else { 0 },
        )
    },
    |hash_tree, index| combine_hash(hash_tree.0[index].name_hash.into(), hash_tree.0[index].attributes_hash.into()),
];

pub fn match_children(old: &HashTree, old_parent: usize, new: &HashTree, new_parent: usize) -> SiblingMatching {
    let (mut a, mut b) = (SiblingList::from_parent(old, old_parent), SiblingList::from_parent(new, new_parent));
    for (rank, key) in MATCH_KEYS.into_iter().enumerate() {
        if !a.matches.contains(&None) || !b.matches.contains(&None) {
            break;
        }
        let by_attributes: HashMap<u32, u32> =
            if rank == 1 { match_unique_keys(MATCH_KEYS[4], &a, &b).into_iter().collect() } else { HashMap::new() };
        for (x, y) in match_unique_keys(key, &a, &b) {
            // The text and the attributes may match different siblings, or a value may recur in another cell by
            // coincidence.
            let is_conflicting =
                by_attributes.get(&x).is_some_and(|other| *other != y && a.get_entry(x as usize).attributes_hash != 0);
            let is_coincidence = rank < 2
                && x != y
                && a.children.len() == b.children.len()
                && a.get_entry(x as usize).is_non_alphabetic_leaf();
            if !is_coincidence {
                record_match(&mut a, x as usize, &mut b, y as usize, !is_conflicting);
            }
        }
    }
    let mut new_gaps: HashMap<Option<usize>, Vec<usize>> =
        b.find_unmatched_runs(|_, counterpart| counterpart).into_iter().collect();
    for (preceding_position, xs) in a.find_unmatched_runs(|position, _| position) {
        new_gaps.remove(&preceding_position).into_iter().for_each(|ys| match_gap(&mut a, &xs, &mut b, &ys));
    }
    let collect_unmatched = |siblings: &SiblingList| {
        siblings
            .children
            .iter()
            .zip(&siblings.matches)
            .filter(|(_, counterpart)| counterpart.is_none())
            .map(|(index, _)| *index)
            .collect()
    };
    let matches = a.children.iter().zip(&a.matches).filter_map(|(old, counterpart)| {
        counterpart.map(|(position, is_certain)| SiblingMatch {
            old: *old,
            new: b.children[position as usize],
            is_certain,
        })
    });
    SiblingMatching { matches: matches.collect(), removed: collect_unmatched(&a), added: collect_unmatched(&b) }
}

fn match_unique_keys(key: fn(&HashTree, usize) -> u64, a: &SiblingList, b: &SiblingList) -> Vec<(u32, u32)> {
    let compute_keys = |siblings: &SiblingList| {
        siblings.children.iter().map(|index| key(siblings.hash_tree, *index)).collect::<Vec<_>>()
    };
    match_unique_values(&compute_keys(a), &compute_keys(b))
}

/// Matches children that are distinguishable only by their position after the same sibling.
fn match_gap(a: &mut SiblingList, xs: &[usize], b: &mut SiblingList, ys: &[usize]) {
    let iter_in_order = || xs.iter().copied().zip(ys.iter().copied());
    let is_equal = |a: &SiblingList, b: &SiblingList, (x, y): (usize, usize)| {
        a.get_entry(x).compute_full_hash() == b.get_entry(y).compute_full_hash()
    };
    let has_same_names =
        xs.len() == ys.len() && iter_in_order().all(|(x, y)| a.get_entry(x).name_hash == b.get_entry(y).name_hash);
    if has_same_names && iter_in_order().filter(|pair| !is_equal(a, b, *pair)).count() <= 1 {
        return iter_in_order().for_each(|(x, y)| record_match(a, x, b, y, true));
    }
    // Matches between duplicates are certain only if their count is unchanged.
    let mut surplus: HashMap<u64, isize> = HashMap::new();
    xs.iter().for_each(|x| *surplus.entry(a.get_entry(*x).compute_full_hash()).or_default() += 1);
    ys.iter().for_each(|y| *surplus.entry(b.get_entry(*y).compute_full_hash()).or_default() -= 1);
    let keys: [fn(&HashEntry) -> u64; 2] = [HashEntry::compute_full_hash, |entry| entry.name_hash.into()];
    for key in &keys[usize::from(has_same_names && surplus.values().any(|count| *count != 0))..] {
        let mut unmatched: HashMap<u64, VecDeque<usize>> = HashMap::new();
        ys.iter()
            .filter(|y| b.matches[**y].is_none())
            .for_each(|y| unmatched.entry(key(b.get_entry(*y))).or_default().push_back(*y));
        for &x in xs {
            let queue = unmatched.get_mut(&key(a.get_entry(x))).filter(|_| a.matches[x].is_none());
            if let Some(y) = queue.and_then(VecDeque::pop_front) {
                let is_certain = is_equal(a, b, (x, y)) && surplus[&a.get_entry(x).compute_full_hash()] == 0;
                record_match(a, x, b, y, is_certain);
            }
        }
    }
}

fn record_match(a: &mut SiblingList, x: usize, b: &mut SiblingList, y: usize, is_certain: bool) {
    if a.matches[x].is_none() && b.matches[y].is_none() {
        (a.matches[x], b.matches[y]) = (Some((y as u32, is_certain)), Some((x as u32, is_certain)));
    }
}

impl<'s> SiblingList<'s> {
    fn from_parent(hash_tree: &'s HashTree, parent: usize) -> SiblingList<'s> {
        let children = hash_tree.list_children(parent);
        SiblingList { hash_tree, matches: vec![None; children.len()], children }
    }

    fn get_entry(&self, position: usize) -> &HashEntry {
        &self.hash_tree.0[self.children[position]]
    }

    /// Returns the runs of unmatched children, each with the old position of the preceding child. `get_old_position`
    /// selects that from a child's position and the position of its match.
    fn find_unmatched_runs(&self, get_old_position: fn(usize, usize) -> usize) -> Vec<(Option<usize>, Vec<usize>)> {
        let (mut gaps, mut preceding_position) = (Vec::<(Option<usize>, Vec<usize>)>::new(), None);
        for (position, counterpart) in self.matches.iter().enumerate() {
            match (counterpart, gaps.last_mut()) {
                (Some((counterpart, _)), _) => {
                    preceding_position = Some(get_old_position(position, *counterpart as usize))
                }
                (None, Some((last, run))) if *last == preceding_position => run.push(position),
                (None, _) => gaps.push((preceding_position, vec![position])),
            }
        }
        gaps
    }
}

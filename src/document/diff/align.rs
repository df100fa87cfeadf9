//! Computes the differences between two lists in nearly linear time.
//!
//! Items that occur exactly once in each list are used as anchors (Cohen's patience diff). The ranges between anchors
//! are compared with Myers's algorithm ("An O(ND) difference algorithm", 1986), which uses the best partial path when
//! the cost exceeds `MAX_EDITS_PER_ROUND`.

use crate::document::Splice;
use crate::html::Span;

/// The maximum number of differences that one round of Myers's algorithm considers.
const MAX_EDITS_PER_ROUND: usize = 128;

/// Returns the ranges that differ between `a` and `b`, in order, as item indexes.
pub fn diff_sequences(a: &[u64], b: &[u64]) -> Vec<Splice> {
    let Splice { old, new } = Splice::from_difference(a, b);
    let (mut changes, mut position) = (Vec::new(), (old.start, new.start));
    let anchors = find_longest_increasing_subsequence(match_unique_values(&a[old.clone()], &b[new.clone()]));
    for (x, y) in
        anchors.into_iter().map(|(x, y)| (old.start + x as usize, new.start + y as usize)).chain([(old.end, new.end)])
    {
        while position.0 < x && position.1 < y {
            position = run_myers_round(&a[..x], &b[..y], position, &mut changes);
        }
        push_change(&mut changes, position.0..x, position.1..y);
        position = (x + 1, y + 1);
    }
    changes
}

/// Returns the index pairs of the values that occur exactly once in each list, sorted by the index in `a`.
pub fn match_unique_values(a: &[u64], b: &[u64]) -> Vec<(u32, u32)> {
    let sort_unique_indexes = |values: &[u64]| {
        let mut indexes: Vec<u32> = (0..values.len() as u32).collect();
        indexes.sort_unstable_by_key(|index| values[*index as usize]);
        let equal_runs = indexes.chunk_by(|x, y| values[*x as usize] == values[*y as usize]);
        equal_runs.filter(|run| run.len() == 1).map(|run| run[0]).collect::<Vec<u32>>()
    };
    let mut b_indexes = sort_unique_indexes(b).into_iter().peekable();
    let find_match = |x: u32| {
        while b_indexes.next_if(|y| b[*y as usize] < a[x as usize]).is_some() {}
        Some((x, b_indexes.next_if(|y| b[*y as usize] == a[x as usize])?))
    };
    let mut pairs: Vec<(u32, u32)> = sort_unique_indexes(a).into_iter().filter_map(find_match).collect();
    pairs.sort_unstable();
    pairs
}

/// Returns the longest subsequence of `pairs` whose second indexes are increasing.
fn find_longest_increasing_subsequence(pairs: Vec<(u32, u32)>) -> Vec<(u32, u32)> {
    let (mut tops, mut predecessors) = (Vec::<u32>::new(), Vec::with_capacity(pairs.len()));
    for (pair, index) in pairs.iter().zip(0..) {
        let pile = tops.partition_point(|top| pairs[*top as usize].1 < pair.1);
        predecessors.push(tops[..pile].last().copied());
        if pile == tops.len() { tops.push(index) } else { tops[pile] = index }
    }
    let chain = std::iter::successors(tops.last().copied(), |index| predecessors[*index as usize]);
    let mut run: Vec<(u32, u32)> = chain.map(|index| pairs[index as usize]).collect();
    run.reverse();
    run
}

/// Runs one round of Myers's algorithm from `start`, appends to `changes`, and returns the position reached.
fn run_myers_round(a: &[u64], b: &[u64], start: (usize, usize), changes: &mut Vec<Splice>) -> (usize, usize) {
    let skip_common_items = |(x, y): (usize, usize)| {
        let common_count = a[x..].iter().zip(&b[y..]).take_while(|(a_item, b_item)| a_item == b_item).count();
        (x + common_count, y + common_count)
    };
    // Row `d` has the furthest point with `d` differences for each number of insertions among them.
    let mut rows = vec![vec![Some(skip_common_items(start))]];
    let extend_path = |row: &[Option<(usize, usize)>], insertions: usize| {
        let deletion =
            row.get(insertions).copied().flatten().filter(|(x, _)| *x < a.len()).map(|(x, y)| ((x + 1, y), false));
        let insertion =
            insertions.checked_sub(1).and_then(|previous_count| row[previous_count]).filter(|(_, y)| *y < b.len());
        deletion.max(insertion.map(|(x, y)| ((x, y + 1), true)))
    };
    while rows.len() <= MAX_EDITS_PER_ROUND && !rows[rows.len() - 1].contains(&Some((a.len(), b.len()))) {
        let last = &rows[rows.len() - 1];
        rows.push(
            (0..=last.len())
                .map(|insertions| extend_path(last, insertions).map(|(point, _)| skip_common_items(point)))
                .collect(),
        );
    }
    let score_point =
        |(insertions, point): (usize, Option<(usize, usize)>)| point.map(|(x, y)| (x + y, insertions, (x, y)));
    let best = rows.pop().into_iter().flatten().enumerate().filter_map(score_point).max();
    let Some((_, mut insertions, end)) = best else { return start };
    let mut path = Vec::new();
    while let Some(((x, y), is_insertion)) = rows.pop().and_then(|row| extend_path(&row, insertions)) {
        path.push(if is_insertion { (x..x, y - 1..y) } else { (x - 1..x, y..y) });
        insertions -= usize::from(is_insertion);
    }
    path.into_iter().rev().for_each(|(old, new)| push_change(changes, old, new));
    end
}

fn push_change(changes: &mut Vec<Splice>, old: Span, new: Span) {
    match changes.last_mut() {
        _ if old.is_empty() && new.is_empty() => {}
        Some(last) if last.old.end == old.start => (last.old.end, last.new.end) = (old.end, new.end),
        _ => changes.push(Splice { old, new }),
    }
}

//! Stable sorting with one copy of the algorithm for all types. Each call of a standard `sort` method adds about 5 KB to
//! the binary, so those are only for slices that can have millions of items.

use std::cmp::Ordering;

/// The same results as the slice methods `sort`, `sort_by` and `sort_by_key`.
pub trait StableSort<T> {
    fn sort_stable_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn sort_stable_by_key<K: Ord>(&mut self, mut get_key: impl FnMut(&T) -> K) {
        self.sort_stable_by(|left, right| get_key(left).cmp(&get_key(right)));
    }

    fn sort_stable(&mut self)
    where
        T: Ord,
    {
        self.sort_stable_by(T::cmp);
    }
}

impl<T> StableSort<T> for [T] {
    fn sort_stable_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let order = sort_indexes(self.len(), &mut |left, right| compare(&self[left], &self[right]));
        apply_order(order, &mut |left, right| self.swap(left, right));
    }
}

pub trait CollectByInsertion: Iterator + Sized {
    /// Like `collect`, for a `BTreeMap` or a `BTreeSet`, whose `from_iter` has its own copy of the standard sort.
    fn collect_by_insertion<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> CollectByInsertion for I {}

#[inline(never)]
fn sort_indexes(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes: Vec<usize> = (0..length).collect();
    indexes.sort_by(|left, right| compare(*left, *right));
    indexes
}

/// Moves the item at `order[index]` to `index`, one cycle of the permutation at a time.
#[inline(never)]
fn apply_order(mut order: Vec<usize>, swap_items: &mut dyn FnMut(usize, usize)) {
    for start in 0..order.len() {
        let mut index = start;
        loop {
            let source = std::mem::replace(&mut order[index], index);
            if source == start {
                break;
            }
            swap_items(index, source);
            index = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_equals_that_of_the_standard_stable_sort() {
        for (length, key_count) in (0..70).flat_map(|length| [1, 3, 101].map(|key_count| (length, key_count))) {
            let mut items: Vec<(usize, usize)> =
                (0..length).map(|index| ((index * index + length) * 7919 % key_count, index)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            items.sort_stable_by_key(|item| item.0);
            assert_eq!(items, expected);
        }
    }
}

//! Small generic functions that several layers use.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex`, even if a thread panicked while holding it. One failed call must not disable a server.
pub fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the only item of `items`, or `None` if there are zero or multiple items.
pub fn get_only_item<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// Runs `first` and `second` concurrently. `second` runs on the current thread, where memory allocation is cheaper.
pub fn run_parallel<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// Maps the two halves of `items` concurrently.
pub fn map_parallel<T: Sync, R: Send>(items: &[T], convert: &(dyn Fn(&T) -> R + Sync)) -> Vec<R> {
    let map_half = |half: &[T]| half.iter().map(convert).collect::<Vec<R>>();
    let (first, second) = items.split_at(items.len().div_ceil(2));
    let (second, mut first) = run_parallel(|| map_half(second), || map_half(first));
    first.extend(second);
    first
}

/// Groups `items` by `get_key`, in order of first appearance.
pub fn group_by_key<T, K: PartialEq>(items: impl IntoIterator<Item = T>, get_key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = get_key(&item);
        match groups.iter_mut().find(|(other_key, _)| *other_key == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Returns the first item, plus as many following items as fit in `max_bytes`.
pub fn take_within_budget<T>(
    max_bytes: usize,
    items: impl Iterator<Item = T>,
    get_size: impl Fn(&T) -> usize,
) -> Vec<T> {
    let mut used_bytes = 0usize;
    let fits_budget = |item: &T| {
        let is_first = used_bytes == 0;
        used_bytes = used_bytes.saturating_add(get_size(item));
        is_first || used_bytes <= max_bytes
    };
    items.take_while(fits_budget).collect()
}

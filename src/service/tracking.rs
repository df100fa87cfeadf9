//! Tracks each note's elements from the version on which the note was created, one version at a time.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::ServiceContext;
use crate::document::tree_diff::ElementTracker;
use crate::document::{Splice, summary, target};
use crate::error::Result;
use crate::html::{LineIndex, NodeId};
use crate::pair::{DocumentAnchor, SourceElement, TrackedLocation};
use crate::selector::SelectorIndex;
use crate::sort::CollectByInsertion;
use crate::store::versions::{History, Version};
use crate::store::{PairEntry, TrackingCache, TrackingCacheEntry};
use crate::util::group_by_key;

/// Sets each note's tracked location for the version with the id `target_version`, or else for each file's current
/// version. If a document cannot be read, all its notes are marked as drifted.
pub fn track_nodes<'a>(
    service: &ServiceContext,
    entries: impl Iterator<Item = &'a mut PairEntry>,
    target_version: Option<&str>,
) {
    let notes = entries.filter_map(|entry| entry.pair.as_mut().ok()?.document_mut());
    for mut notes in group_by_key(notes, |note| note.file.clone()) {
        if let Err(error) = track_document_nodes(service, &mut notes, target_version) {
            let failed_location = TrackedLocation { read_error: Some(error.message), ..TrackedLocation::default() };
            notes.iter_mut().for_each(|note| note.tracked_location = Some(failed_location.clone()));
        }
    }
}

fn track_document_nodes(
    service: &ServiceContext,
    notes: &mut [&mut DocumentAnchor],
    target_version: Option<&str>,
) -> Result<()> {
    let store = service.store()?;
    let (history, target_version) = store.open_version(target_version.unwrap_or(&notes[0].file), Path::new(""))?;
    let (cache, mut new_entries) = (store.load_tracking_cache(), TrackingCache::new());
    let make_cache_key = |note: &DocumentAnchor, selector: &str| format!("{} {selector}", note.version);
    let mut nodes_by_start: BTreeMap<&str, Vec<(String, Option<String>)>> = BTreeMap::new();
    for note in notes.iter() {
        let Some(original_version) = history.get_version(&note.version) else { continue };
        let version_path = find_version_path(&history, original_version, &target_version);
        for selector in std::iter::once(&note.selector).chain(&note.related_selectors) {
            // Resume from the cached version if it is on the path to the target version.
            let cached_start = cache.get(&make_cache_key(note, selector)).and_then(|cache_entry| {
                Some((
                    version_path.iter().find(|version| version.id == cache_entry.version)?.id.as_str(),
                    cache_entry.selector.clone(),
                ))
            });
            let (start, start_selector) = cached_start.unwrap_or((&original_version.id, Some(selector.clone())));
            nodes_by_start.entry(start).or_default().push((make_cache_key(note, selector), start_selector));
        }
    }
    for (start, mut nodes) in nodes_by_start {
        for step in history
            .get_version(start)
            .map(|start| find_version_path(&history, start, &target_version))
            .unwrap_or_default()
            .windows(2)
        {
            map_selectors(&history, step[0], step[1], nodes.iter_mut().map(|(_, selector)| selector))?;
        }
        new_entries.extend(
            nodes
                .into_iter()
                .map(|(key, selector)| (key, TrackingCacheEntry { version: target_version.id.clone(), selector })),
        );
    }

    let text = history.read_text(&target_version)?;
    let (tree, lines) = (history.document.format.parse_source(&text)?, LineIndex::new(&text));
    let index = SelectorIndex::new(&tree);
    for note in notes {
        let find_element = |selector: &String| match new_entries.get(&make_cache_key(note, selector)) {
            Some(cache_entry) => target::resolve_selector(&index, cache_entry.selector.as_ref()?).ok(),
            // An imported note refers to a version that is not in this store. Trust its selector only if the element's
            // text matches the quote.
            None => target::resolve_selector(&index, selector).ok().filter(|element| {
                *selector == note.selector
                    && summary::extract_excerpt(&tree, *element, note.quote.chars().count().max(1))
                        .trim_end_matches('…')
                        == note.quote
            }),
        };
        let locate_in_source = |element: NodeId| SourceElement {
            selector: index.generate_selector(element),
            line: lines.get_line_number(tree.start(element)),
            offset: tree.tag_offset(element),
        };
        let others = note
            .related_selectors
            .iter()
            .filter_map(find_element)
            .map(|other| index.generate_selector(other))
            .collect_by_insertion();
        let node = find_element(&note.selector).map(locate_in_source);
        note.tracked_location = Some(TrackedLocation {
            version: target_version.id.clone(),
            label: target_version.label.clone(),
            node,
            related_selectors: others,
            read_error: None,
        });
    }
    if history.is_current(&target_version)
        && new_entries.iter().any(|(key, cache_entry)| cache.get(key) != Some(cache_entry))
    {
        store.save_tracking_cache(&cache.into_iter().chain(new_entries).collect_by_insertion());
    }
    Ok(())
}

/// Returns the versions from `from` to `to` inclusive: up to their common ancestor, then down.
fn find_version_path<'h>(history: &'h History, from: &'h Version, to: &'h Version) -> Vec<&'h Version> {
    let iter_ancestors = |start| {
        std::iter::successors(Some(start), |version: &&Version| history.get_version(version.parent_id.as_ref()?))
    };
    let (mut path, to_ancestors): (Vec<&Version>, Vec<&Version>) =
        (iter_ancestors(from).collect(), iter_ancestors(to).collect());
    let [from_ancestor_ids, to_ancestor_ids] =
        [&path, &to_ancestors].map(|ancestors| ancestors.iter().map(|version| &version.id).collect::<HashSet<_>>());
    let unshared_count = path.iter().take_while(|version| !to_ancestor_ids.contains(&version.id)).count();
    path.truncate(unshared_count + 1);
    path.extend(to_ancestors.into_iter().rev().filter(|version| !from_ancestor_ids.contains(&version.id)));
    path
}

/// Maps `selectors` from version `from` to its child or parent `to`. A selector becomes `None` if its element has
/// drifted.
fn map_selectors<'s>(
    history: &History,
    from: &Version,
    to: &Version,
    selectors: impl Iterator<Item = &'s mut Option<String>>,
) -> Result<()> {
    let mut selectors = selectors.filter(|selector| selector.is_some()).peekable();
    if selectors.peek().is_none() {
        return Ok(());
    }
    let get_splices = |child: &Version, parent: &Version| {
        (child.parent_id.as_ref() == Some(&parent.id))
            .then(|| history.read_patch_record(child).unwrap_or_default().splices)
    };
    let invert_splices = || get_splices(from, to).unwrap_or_default().iter().map(Splice::to_inverse).collect();
    let (splices, texts) =
        (get_splices(to, from).unwrap_or_else(invert_splices), [history.read_text(from)?, history.read_text(to)?]);
    let (old, new) =
        (history.document.format.parse_source(&texts[0])?, history.document.format.parse_source(&texts[1])?);
    let (tracker, old, new) =
        (ElementTracker::new(&old, &new, &splices), SelectorIndex::new(&old), SelectorIndex::new(&new));
    for selector in selectors {
        let element = selector.as_ref().and_then(|selector| target::resolve_selector(&old, selector).ok());
        *selector =
            element.and_then(|element| tracker.track_element(element)).map(|element| new.generate_selector(element));
    }
    Ok(())
}

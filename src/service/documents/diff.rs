//! Compares two versions by element and by line.

use super::lookup::{VersionRef, open_version};
use crate::document::diff::{DiffDetail, TextDiff};
use crate::document::summary::ElementSummary;
use crate::document::tree_diff::{self, ElementChange, HashTree};
use crate::error::Result;
use crate::html::{LineIndex, NodeId};
use crate::selector::SelectorIndex;
use crate::service::ServiceContext;
use crate::store::versions::VersionContent;
use crate::util::take_within_budget;

const MAX_LISTED_CHANGES: usize = 1000;

pub struct DiffOptions<'a> {
    pub version_names: [&'a str; 2],
    /// The number of lines of the unified diff to skip.
    pub line_offset: usize,
    /// The number of changed elements to skip. If it is `None`, they are listed only on the first page of lines.
    pub change_offset: Option<usize>,
    /// The maximum size of the lines, and separately of the changed elements. `None` also keeps long lines complete.
    pub max_bytes: Option<usize>,
    pub measure_change: fn(&ChangedElement) -> usize,
}

pub struct VersionDiff {
    pub sides: [VersionRef; 2],
    pub changes: Vec<ChangedElement>,
    /// The number of changed elements, across all pages.
    pub change_count: usize,
    pub next_change_offset: Option<usize>,
    pub removed_line_count: usize,
    pub added_line_count: usize,
    /// One page of the unified diff.
    pub text: String,
    pub next_line_offset: Option<usize>,
}

/// An element in the first and in the second version. A side is `None` if the element was added or removed.
pub type ChangedElement = [Option<LocatedElement>; 2];

#[derive(Clone)]
pub struct LocatedElement {
    pub summary: ElementSummary,
    /// The byte offset of the start tag, which the preview uses to find the element.
    pub tag_offset: Option<usize>,
}

pub fn diff_versions(service: &ServiceContext, options: &DiffOptions) -> Result<VersionDiff> {
    let [first, second] = options.version_names.map(|name| {
        open_version(service, name).map(|(history, version)| VersionRef { document: history.document, version })
    });
    let (sides, store) = ([first?, second?], service.store()?);
    let read_side =
        |side: usize| store.open_history(sides[side].document.clone())?.into_content(sides[side].version.clone());

    let lists_changes = options.line_offset == 0 || options.change_offset.is_some();
    let (change_offset, max_count) =
        (options.change_offset.unwrap_or(0), if lists_changes { MAX_LISTED_CHANGES } else { 0 });
    let (change_count, mut changes) = list_changed_elements(read_side, change_offset, max_count)?;
    if let Some(max_bytes) = options.max_bytes {
        changes = take_within_budget(max_bytes, changes.into_iter(), options.measure_change);
    }
    let next_change_offset =
        Some(change_offset.saturating_add(changes.len())).filter(|next| lists_changes && *next < change_count);

    let contents = [read_side(0)?, read_side(1)?];
    let diff = TextDiff::new(&contents[0].text, &contents[1].text);
    let (text, next_line_offset) = get_diff_page(&diff, &sides, options);
    let (removed_line_count, added_line_count) = diff.count_changed_lines();
    Ok(VersionDiff {
        sides,
        changes,
        change_count,
        next_change_offset,
        removed_line_count,
        added_line_count,
        text,
        next_line_offset,
    })
}

/// Returns the page of `diff` that starts at `options.line_offset`, and the offset of the next page.
fn get_diff_page(diff: &TextDiff, sides: &[VersionRef; 2], options: &DiffOptions) -> (String, Option<usize>) {
    // Commands accept these names.
    let names = sides.each_ref().map(|side| format!("{}@{}", side.document.file, side.version.label));
    let iter_lines = |detail| diff.iter_lines([&names[0], &names[1]], detail).skip(options.line_offset);
    let Some(max_bytes) = options.max_bytes else { return (iter_lines(DiffDetail::Full).collect(), None) };
    let lines = take_within_budget(max_bytes, iter_lines(DiffDetail::Truncated), String::len);
    (lines.concat(), iter_lines(DiffDetail::Truncated).nth(lines.len()).map(|_| options.line_offset + lines.len()))
}

/// Returns the total number of changed elements, and up to `max_count` of them from index `offset`. Reads each side
/// twice, so that only one text and one tree are in memory at a time.
fn list_changed_elements(
    read_side: impl Fn(usize) -> Result<VersionContent>,
    offset: usize,
    max_count: usize,
) -> Result<(usize, Vec<ChangedElement>)> {
    let build_hash_tree = |side| {
        read_side(side)
            .and_then(|content| Ok(HashTree::from_tree(&content.document.format.parse_source(&content.text)?)))
    };
    let changes = tree_diff::diff_trees(&build_hash_tree(0)?, &build_hash_tree(1)?);
    let get_node_ids = |change: &ElementChange| match *change {
        ElementChange::Added(new) => [None, Some(new)],
        ElementChange::Removed(old) => [Some(old), None],
        ElementChange::Edited { old, new } => [Some(old), Some(new)],
    };
    let listed_ids: Vec<[Option<NodeId>; 2]> = changes.iter().skip(offset).take(max_count).map(get_node_ids).collect();
    let describe_side = |side: usize| -> Result<Vec<Option<LocatedElement>>> {
        if listed_ids.iter().all(|ids| ids[side].is_none()) {
            return Ok(vec![None; listed_ids.len()]);
        }
        let VersionContent { document, text, .. } = read_side(side)?;
        let (tree, line_index) = (document.format.parse_source(&text)?, LineIndex::new(&text));
        let index = SelectorIndex::new(&tree);
        let locate_element = |id| LocatedElement {
            summary: ElementSummary::from_element(&index, &line_index, id),
            tag_offset: tree.tag_offset(id),
        };
        Ok(listed_ids.iter().map(|ids| ids[side].map(locate_element)).collect())
    };
    Ok((changes.len(), describe_side(0)?.into_iter().zip(describe_side(1)?).map(Into::into).collect()))
}

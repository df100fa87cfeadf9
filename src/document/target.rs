//! Resolves a selector to exactly one element, and describes the candidates in the error if that fails.

use super::summary::ElementSummary;
use super::{Patch, Quote};
use crate::error::{Code, Error, Result};
use crate::html::{LineIndex, NodeId, Tree};
use crate::json::Json;
use crate::selector::{Selector, SelectorIndex};
use crate::text::{collapse_whitespace, truncate_text};

/// The maximum number of elements that an error lists.
const MAX_LISTED_ELEMENTS: usize = 5;
/// The maximum number of bytes of text or source in an error.
const MAX_EXCERPT_BYTES: usize = 600;

/// Returns the element that `selector` matches, or an error unless there is exactly one.
pub fn resolve_selector(index: &SelectorIndex, selector: &str) -> Result<NodeId> {
    let parsed = Selector::parse(selector)?;
    let selector_excerpt = truncate_text(selector, MAX_EXCERPT_BYTES);
    match index.select_elements(&parsed)[..] {
        [only] => Ok(only),
        [] => {
            let hint = "Take the selector from `outline` or `region`.";
            let error = Error::new(Code::AnchorNotFound, format!("`{selector_excerpt}` matches no element"), hint);
            // The longest matching prefix of the selector identifies the step at which matching fails.
            let longest_match = parsed
                .iter_prefixes()
                .take(16)
                .map(|(prefix, end)| (index.select_elements(&prefix), end))
                .find(|(prefix_matches, _)| !prefix_matches.is_empty());
            let Some((prefix_matches, end)) = longest_match else { return Err(error) };
            let children: Vec<NodeId> = prefix_matches.iter().flat_map(|id| index.tree.child_elements(*id)).collect();
            let (prefix, count) = (truncate_text(&selector[..end], MAX_EXCERPT_BYTES), children.len());
            Err(add_element_list(
                error,
                &format!("`{prefix}` matches {}, with {count} elements inside", prefix_matches.len()),
                "nearby",
                index,
                &children,
            ))
        }
        ref matched_ids => {
            let error = Error::new(
                Code::AnchorAmbiguous,
                format!("`{selector_excerpt}` is ambiguous"),
                "Use a selector that matches exactly one element.",
            );
            Err(add_element_list(
                error,
                &format!("It matches {} elements", matched_ids.len()),
                "matches",
                index,
                matched_ids,
            )
            .with_detail("count", matched_ids.len()))
        }
    }
}

/// Returns the target element of each patch, after verifying the patch's guards.
pub(super) fn resolve_patch_targets(index: &SelectorIndex, patches: &[Patch]) -> Result<Vec<NodeId>> {
    let resolve_target = |(patch_index, patch): (usize, &Patch)| {
        resolve_selector(index, &patch.selector).and_then(|id| verify_guards(index, id, patch).map(|()| id)).map_err(
            |mut error| {
                if let (Code::AnchorNotFound | Code::AnchorDrifted, Some(quote)) = (error.code, &patch.quote) {
                    error = add_quote_locations(error, index, quote);
                }
                error.message = format!("patches[{patch_index}]: {}", error.message);
                error.is_rejection =
                    matches!(error.code, Code::AnchorNotFound | Code::AnchorAmbiguous | Code::AnchorDrifted);
                error
                    .with_detail("patch", patch_index)
                    .with_detail("selector", truncate_text(&patch.selector, MAX_EXCERPT_BYTES))
            },
        )
    };
    patches.iter().enumerate().map(resolve_target).collect()
}

fn verify_guards(index: &SelectorIndex, id: NodeId, patch: &Patch) -> Result<()> {
    let (tree, source) = (index.tree, &index.tree.source[index.tree.span(id)]);
    let (description, actual) = if patch.quote.as_ref().is_some_and(|quote| !quote.occurs_in_element(tree, id)) {
        ("does not contain the quote. Its text is", collapse_whitespace(&tree.collect_text(id)))
    } else if patch.old_content.as_ref().is_some_and(|old| !old.split_whitespace().eq(source.split_whitespace())) {
        ("does not match `old_content`. Its source is", source.to_owned())
    } else {
        return Ok(());
    };
    let (line, actual) =
        (LineIndex::new(tree.source).get_line_number(tree.start(id)), truncate_text(&actual, MAX_EXCERPT_BYTES));
    let message =
        format!("`{}`, at line {line}, {description}: {actual}", truncate_text(&patch.selector, MAX_EXCERPT_BYTES));
    let hint = match &patch.quote {
        Some(quote) if quote.exact.ends_with('…') => "Remove the trailing `…`, which marks truncated text.",
        _ => "Read the element with `region`, confirm that it is the intended one, and patch its current content.",
    };
    Err(Error::new(Code::AnchorDrifted, message, hint).with_detail("line", line).with_detail("actual", actual))
}

impl Quote {
    /// Returns whether `exact` occurs in the text of the element `id`. `prefix` and `suffix` may extend beyond the
    /// element.
    pub fn occurs_in_element(&self, tree: &Tree, id: NodeId) -> bool {
        let [exact, prefix, suffix] = [&self.exact, &self.prefix, &self.suffix].map(|text| collapse_whitespace(text));
        let element_text = tree.collect_text(id);
        let mut before = collect_texts(tree, tree.iter_preceding(id), prefix.len());
        before.reverse();
        let (before, after) = (before.concat(), collect_texts(tree, tree.iter_following(id), suffix.len()).concat());
        let (start, end) =
            (collapse_whitespace(&before).len(), collapse_whitespace(&format!("{before}{element_text}")).len());
        let combined_text = collapse_whitespace(&format!("{before}{element_text}{after}"));
        // Matches may overlap, as `aa` does in `aaa`.
        let find_match = |start_offset: usize| Some(start_offset + combined_text.get(start_offset..end)?.find(&exact)?);
        let find_next_match = |offset: &usize| find_match(offset + combined_text[*offset..].chars().next()?.len_utf8());
        std::iter::successors(find_match(start), find_next_match).any(|offset| {
            combined_text[..offset].trim_end().ends_with(&prefix)
                && combined_text[offset + exact.len()..].trim_start().starts_with(&suffix)
        })
    }
}

/// Collects the text nodes among `nodes` until they contain `min_bytes` non-whitespace bytes.
fn collect_texts(tree: &Tree, nodes: impl Iterator<Item = NodeId>, min_bytes: usize) -> Vec<String> {
    let (mut nodes, mut texts, mut byte_count) = (nodes.filter(|id| tree.is_text(*id)), Vec::new(), 0);
    while let Some(id) = (byte_count < min_bytes).then(|| nodes.next()).flatten() {
        let text = tree.decode_data(id).into_owned();
        byte_count += text.split_whitespace().map(str::len).sum::<usize>();
        texts.push(text);
    }
    texts
}

/// Adds the elements that currently contain `quote` to `error`. The agent decides whether one of them is the intended
/// target.
fn add_quote_locations(error: Error, index: &SelectorIndex, quote: &Quote) -> Error {
    let (tree, exact) = (index.tree, collapse_whitespace(&quote.exact));
    let contains_quote = |id: &NodeId| {
        !exact.is_empty() && tree.is_text(*id) && collapse_whitespace(&tree.decode_data(*id)).contains(&exact)
    };
    let containing_elements: Vec<NodeId> = tree
        .iter_nodes()
        .filter(contains_quote)
        .filter_map(|id| tree.parent_element(id))
        .take(MAX_LISTED_ELEMENTS)
        .collect();
    if containing_elements.is_empty() {
        error
    } else {
        add_element_list(error, "The quoted text is in", "quote_found_in", index, &containing_elements)
    }
}

fn add_element_list(mut error: Error, heading: &str, key: &str, index: &SelectorIndex, ids: &[NodeId]) -> Error {
    let lines = LineIndex::new(index.tree.source);
    let listed: Vec<ElementSummary> =
        ids.iter().take(MAX_LISTED_ELEMENTS).map(|id| ElementSummary::from_element(index, &lines, *id)).collect();
    error.message += &format!("\n  {heading}{}", if listed.is_empty() { "" } else { ":" });
    error.message.extend(listed.iter().map(|summary| format!("\n    {}", summary.format_text())));
    error.with_detail(key, listed.to_json())
}

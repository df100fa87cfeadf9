//! Splices edits into block-style text, line by line.

use super::edit_tree::{CollectionOrigin, EditCollection, EditNode};
use super::flow;
use super::print::{self, FormattedValue};
use super::splicer::{SourceText, Splicer};
use crate::yaml::YamlNode;
use crate::yaml::node::{NodeSpan, NodeStyle};

/// Splices the edit tree of an entire document.
pub fn splice_root(splicer: &mut Splicer, original: &YamlNode, edit_node: &EditNode) {
    if try_splice_in_place(splicer, original, edit_node) {
        return;
    }
    let following_lines = print::format_document(edit_node);
    if original.style == NodeStyle::Empty {
        // Below any comments, and above a closing `...`.
        splicer.insert_lines(splicer.source.find_next_content(original.span.end), &following_lines);
    } else {
        replace_value(splicer, original, FormattedValue { first_line: String::new(), following_lines });
    }
}

/// Splices the edits inside `original`. Returns `false` if the value must be replaced instead.
fn try_splice_in_place(splicer: &mut Splicer, original: &YamlNode, edit_node: &EditNode) -> bool {
    match edit_node {
        EditNode::Collection(collection @ EditCollection { origin: CollectionOrigin::Source(_), .. }) => {
            match original.style {
                NodeStyle::Block => splice_members(splicer, original, collection),
                _ if flow::is_fully_replaced(splicer.source, original, collection) => return false,
                _ => flow::splice_members(splicer, original, collection),
            }
        }
        EditNode::Unchanged(_) => {}
        _ => return false,
    }
    true
}

fn splice_members(splicer: &mut Splicer, original: &YamlNode, collection: &EditCollection) {
    let source = splicer.source;
    let indent = original.column - 1;
    let nodes: Vec<&YamlNode> = original.iter_members().map(|(_, node)| node).collect();
    let is_compact = source.find_indentation_start(original.span.start).is_none();

    if collection.iter_remaining(0).next().is_none() {
        insert_empty_collection(splicer, original, if collection.is_map { "{}" } else { "[]" });
    } else if is_compact && collection.members[0].value.is_removed() {
        remove_dash_line_member(splicer, original, &nodes, collection);
    }
    for (node, member) in nodes.iter().zip(&collection.members) {
        if member.value.is_removed() {
            splicer
                .delete_range(source.skip_spaces_backward(node.span.entry_start)..source.find_next_line(node.span.end));
        } else if !try_splice_in_place(splicer, node, &member.value) {
            replace_value(splicer, node, print::format_block_value(&member.value, collection.is_map, indent));
        }
    }
    let added = print::format_block_members(collection.iter_remaining(nodes.len()), indent);
    splicer.insert_lines(skip_indented_comments(source, original.span.end, indent), &added);
}

/// A block collection cannot be empty, so `brackets` replaces one whose members are all removed.
fn insert_empty_collection(splicer: &mut Splicer, original: &YamlNode, brackets: &str) {
    let NodeSpan { indicator_end, start, .. } = original.span;
    match splicer.source.find_indentation_start(start) {
        Some(line_start) if indicator_end == start => splicer.insert_lines(line_start, brackets),
        Some(_) => splicer.insert_text(indicator_end, &format!(" {brackets}")),
        None => {
            splicer.insert_text(start, brackets);
            splicer.end_line();
        }
    }
}

/// Handles the removal of the member on the same line as its parent's dash. The next member moves up to that line,
/// unless there are comments in between.
fn remove_dash_line_member(
    splicer: &mut Splicer,
    original: &YamlNode,
    nodes: &[&YamlNode],
    collection: &EditCollection,
) {
    let source = splicer.source;
    for (pair, member) in nodes.windows(2).zip(&collection.members[1..]) {
        if source.find_indentation_start(pair[1].span.entry_start) != Some(source.find_next_line(pair[0].span.end)) {
            break;
        }
        if !member.value.is_removed() {
            return splicer.delete_range(original.span.start..pair[1].span.entry_start);
        }
    }
    splicer.delete_range(original.span.indicator_end..original.span.start);
    splicer.end_line();
}

/// Replaces a value. Comments on its first line and above it are preserved; comments inside a block are removed with
/// it.
fn replace_value(splicer: &mut Splicer, original: &YamlNode, formatted: FormattedValue) {
    let source = splicer.source;
    let NodeSpan { indicator_end, start, end, .. } = original.span;
    let is_inline = matches!(original.style, NodeStyle::Plain | NodeStyle::Quoted | NodeStyle::Flow);
    if is_inline && formatted.following_lines.is_empty() {
        return splicer.replace_range(start..end, &formatted.first_line);
    }

    // The end of the old value on the one line whose comment is preserved.
    let replace_end = match original.style {
        NodeStyle::BlockScalar => start + source.0[start..].bytes().take_while(|byte| byte.is_ascii_graphic()).count(),
        NodeStyle::Block if source.find_line_end(start) < end => source.find_line_end(end),
        _ => end,
    };
    let first_line =
        if formatted.first_line.is_empty() { formatted.first_line } else { format!(" {}", formatted.first_line) };
    match source.find_indentation_start(start) {
        None => splicer.replace_range(indicator_end..replace_end, &first_line),
        Some(line_start) => {
            splicer.insert_text(indicator_end.min(line_start), &first_line);
            let comment = source.skip_spaces(replace_end);
            let has_comment = source.get_byte(comment) == Some(b'#');
            splicer.delete_range(if has_comment {
                start..comment
            } else {
                line_start..source.find_next_line(replace_end)
            });
        }
    }
    splicer.delete_range(source.find_next_line(replace_end)..source.find_next_line(end));
    splicer.insert_lines(source.find_next_line(end), &formatted.following_lines);
}

/// Returns the offset for a new member: after the last member and the comments indented under it.
fn skip_indented_comments(source: SourceText, end: usize, indent: usize) -> usize {
    let mut line = source.find_next_line(end);
    loop {
        let content = source.skip_spaces(line);
        if source.get_byte(content) != Some(b'#') || content - line <= indent {
            return line;
        }
        line = source.find_next_line(content);
    }
}

//! Splices edits into flow collections, keeping the commas correct.

use super::edit_tree::{CollectionOrigin, EditCollection, EditNode};
use super::print;
use super::splicer::{SourceText, Splicer};
use crate::yaml::YamlNode;
use crate::yaml::node::{NodeSpan, NodeStyle};

/// Splices the members of a flow list or map. A trailing comma is neither added nor removed.
pub fn splice_members(splicer: &mut Splicer, original: &YamlNode, collection: &EditCollection) {
    let source = splicer.source;
    let nodes: Vec<&YamlNode> = original.iter_members().map(|(_, node)| node).collect();
    let added: Vec<String> = collection.iter_remaining(nodes.len()).map(print::format_flow_member).collect();
    if original.style == NodeStyle::FlowPair {
        return splice_flow_pair(splicer, nodes[0], &collection.members[0].value, &added);
    }

    let last_retained_index = collection.members[..nodes.len()].iter().rposition(|member| !member.value.is_removed());
    let has_trailing_comma = nodes.last().is_some_and(|last| find_comma(source, last).is_some());
    // If the last member is on its own lines, each new member gets its own line too.
    let last_lines =
        nodes.last().and_then(|last| find_exclusive_lines(source, last).map(|lines| (lines, last.span.entry_start)));
    let adds_lines = last_lines.is_some() && !added.is_empty();

    if last_retained_index.is_none() && !adds_lines {
        splicer.insert_text(original.span.start + 1, &added.join(", "));
    }
    for (index, (node, member)) in nodes.iter().zip(&collection.members).enumerate() {
        if member.value.is_removed() {
            remove_member(splicer, node, last_retained_index.is_some_and(|last| index > last));
            continue;
        }
        splice_value(splicer, node, &member.value);
        if Some(index) == last_retained_index {
            if !adds_lines {
                added.iter().for_each(|member| splicer.insert_text(node.span.end, &format!(", {member}")));
            }
            match (find_comma(source, node), adds_lines || has_trailing_comma) {
                (None, true) => splicer.insert_text(node.span.end, ","),
                (Some(comma), false) => splicer.delete_range(comma..comma + 1),
                _ => {}
            }
        }
    }
    if let Some((lines, entry_start)) = last_lines {
        let indentation = &source.0[lines.start..entry_start];
        for (index, member) in added.iter().enumerate() {
            let comma = if index + 1 < added.len() || has_trailing_comma { "," } else { "" };
            splicer.insert_lines(lines.end, &[indentation, member, comma].concat());
        }
    }
}

/// Whether no original member or comment remains, so that the collection can be rewritten entirely.
pub fn is_fully_replaced(source: SourceText, original: &YamlNode, collection: &EditCollection) -> bool {
    let mut gap_start = original.span.start;
    for ((_, node), member) in original.iter_members().zip(&collection.members) {
        if !member.value.is_removed() || source.0[gap_start..node.span.entry_start].contains('#') {
            return false;
        }
        gap_start = node.span.end;
    }
    !source.0[gap_start..original.span.end].contains('#')
}

fn splice_value(splicer: &mut Splicer, original: &YamlNode, edit_node: &EditNode) {
    match edit_node {
        EditNode::Unchanged(_) => {}
        EditNode::Collection(collection @ EditCollection { origin: CollectionOrigin::Source(_), .. })
            if !is_fully_replaced(splicer.source, original, collection) =>
        {
            splice_members(splicer, original, collection);
        }
        _ => {
            let NodeSpan { entry_start, indicator_end, start, end } = original.span;
            let touches_colon = entry_start < indicator_end && indicator_end == start;
            let prefix = match original.style {
                NodeStyle::BareKey => ": ",
                _ if touches_colon => " ",
                _ => "",
            };
            splicer.replace_range(start..end, &[prefix, &print::format_flow_value(edit_node, true)].concat());
        }
    }
}

/// The map in `[key: value]` needs braces once it has any other number of keys.
fn splice_flow_pair(splicer: &mut Splicer, original: &YamlNode, edit_node: &EditNode, added: &[String]) {
    let NodeSpan { entry_start, end, .. } = original.span;
    if edit_node.is_removed() {
        splicer.replace_range(entry_start..end, &format!("{{{}}}", added.join(", ")));
    } else if added.is_empty() {
        splice_value(splicer, original, edit_node);
    } else {
        splicer.insert_text(entry_start, "{ ");
        splice_value(splicer, original, edit_node);
        splicer.insert_text(end, &format!(", {} }}", added.join(", ")));
    }
}

/// Removes a member and its comma, with the spaces on the side of the remaining members.
fn remove_member(splicer: &mut Splicer, original: &YamlNode, is_trailing: bool) {
    let source = splicer.source;
    if let Some(lines) = find_exclusive_lines(source, original) {
        return splicer.delete_range(lines);
    }
    let NodeSpan { entry_start, end, .. } = original.span;
    let starts_line = source.find_indentation_start(entry_start).is_some();
    splicer.delete_range(
        if is_trailing && !starts_line { source.skip_spaces_backward(entry_start) } else { entry_start }..end,
    );
    if let Some(comma) = find_comma(source, original) {
        let keeps_spaces = is_trailing || source.is_at_line_end(comma + 1);
        splicer.delete_range(comma..if keeps_spaces { comma + 1 } else { source.skip_spaces(comma + 1) });
    }
}

/// The offset of the comma after a member.
fn find_comma(source: SourceText, member: &YamlNode) -> Option<usize> {
    Some(source.find_next_content(member.span.end)).filter(|&offset| source.get_byte(offset) == Some(b','))
}

/// Returns the line range of `member` and its comma, if those lines contain nothing else except comments.
fn find_exclusive_lines(source: SourceText, member: &YamlNode) -> Option<std::ops::Range<usize>> {
    let start = source.find_indentation_start(member.span.entry_start)?;
    let end = match find_comma(source, member) {
        Some(comma) if comma == source.skip_spaces(member.span.end) => comma + 1,
        Some(_) => return None,
        None => member.span.end,
    };
    source.is_at_line_end(end).then(|| start..source.find_next_line(end))
}

//! Makes a control the subject of a note that was left on its label, such as the `<span>` in a button.

use crate::assertion::Clause;
use crate::assertion::kinds::Each;
use crate::snapshot::layout_context::{ContextNode, LayoutContext, NodeGroup, Relation};
use crate::sort::StableSort;

/// The most px between a label and an edge of its control.
const MAX_CONTROL_PADDING: f64 = 40.0;

/// Returns `layout` as seen from the control whose only text is the target element, if there is one.
pub fn build_control_layout(layout: &LayoutContext) -> Option<LayoutContext> {
    let label = &layout.target;
    let is_control = |node: &&ContextNode| {
        let has_control_name = node.description.names.iter().any(|name| name.ends_with("tab") || name == "button");
        let is_small_box = node.description.has_visible_box
            && node.rect.w <= label.rect.w + 2.0 * MAX_CONTROL_PADDING
            && node.description.tag != "td";
        node.relation == Relation::Container
            && node.description.text == label.description.text
            && node.rect.h <= label.rect.h + 2.0 * MAX_CONTROL_PADDING
            && (has_control_name
                || is_small_box
                || matches!(node.description.tag.as_str(), "button" | "a" | "li" | "th"))
    };
    let is_label = label.description.has_direct_text
        && !label.description.has_visible_box
        && matches!(label.description.tag.as_str(), "span" | "div")
        && layout.related.iter().all(|node| node.relation != Relation::Selected);
    let control = layout.related.iter().find(is_control).filter(|_| is_label)?;
    let contains_node = |outer: &ContextNode, inner: &ContextNode| inner.rect.compute_min_inset(outer.rect) >= -0.5;
    let with_relation = |node: &ContextNode, relation| ContextNode { relation, ..node.clone() };
    let (mut parts, mut related): (Vec<ContextNode>, Vec<ContextNode>) =
        layout.related.iter().cloned().partition(|node| contains_node(control, node));
    parts.retain(|node| node.relation == Relation::Neighbor);
    parts.push(label.clone());
    parts.sort_stable_by_key(|node| node.rect.x as i64);
    for relation in [Relation::Child, Relation::Descendant] {
        related.extend(parts.iter().map(|node| with_relation(node, relation)));
    }
    let find_peer = |peer_label: &ContextNode| {
        let mut candidates = [control].into_iter().chain(&layout.related);
        let peer =
            candidates.find(|node| node.description.tag == control.description.tag && contains_node(node, peer_label));
        peer.map(|peer| with_relation(peer, Relation::Member))
    };
    let members: Vec<ContextNode> = layout.peers.members.iter().filter_map(find_peer).collect();
    let selector = layout.peers.selector.rsplit_once(" > ").map_or("", |(parent, _)| parent).to_owned();
    let is_complete = layout.peers.is_complete && members.len() == layout.peers.members.len();
    let peers = if members.len() > 1 { NodeGroup { selector, members, is_complete } } else { NodeGroup::default() };
    Some(LayoutContext { target: with_relation(control, Relation::Target), related, peers, ..layout.clone() })
}

/// Makes each of `clauses` that is about a box, rather than its text, apply to `control_selector`.
pub fn scope_box_clauses(clauses: &mut [Clause], control_selector: &str) {
    for clause in clauses {
        let is_about_box = match &*clause {
            Clause::Style(style) => style.property != "color" && !style.property.starts_with("font"),
            other => matches!(other, Clause::Size(_) | Clause::Count(_) | Clause::Fits(_)),
        };
        if is_about_box {
            *clause = Clause::Each(Each { selector: control_selector.to_owned(), clause: Box::new(clause.clone()) });
        }
    }
}

//! Builds the LLM prompt and parses the reply. Page text and the reply are untrusted data: only reply lines that parse
//! as assertions are used, and no instruction in the reply is executed.

use super::context::DraftContext;
use super::reference_node::measure_distance;
use crate::assertion::Assertion;
use crate::geometry::{Side, round_for_display};
use crate::json::{Value, json, to_json_number};
use crate::snapshot::Snapshot;
use crate::snapshot::layout_context::{ContextNode, LayoutContext, Relation};

pub const INSTRUCTIONS: &str = include_str!("instructions.txt");

const MAX_NOTE_LENGTH: usize = 2000;
const PROMPT_STYLES: &str = "color background-color border-color border-radius font-size font-weight font-family line-height padding text-align";
const MAX_NEIGHBORS: usize = 8;
/// Validating each assertion requires a page measurement, and only three drafts are offered.
const MAX_ASSERTIONS: usize = 6;

/// Serializes `note`, the target element and its neighbors as one JSON object.
pub fn build_prompt(note: &str, snapshot: &Snapshot, layout: &LayoutContext) -> String {
    let context = DraftContext::new(snapshot, layout, false);
    let mut target = describe_node(&layout.target, &context);
    target["selector"] = context.get_selector().into();
    target["styles"] = PROMPT_STYLES.split(' ').map(|name| (name, context.get_style(name))).collect();
    target["lines"] = layout.target.description.line_count.into();
    for (key, group) in [("column", &layout.column), ("peers", &layout.peers)] {
        if !group.selector.is_empty() {
            target[key] = group.selector.as_str().into();
        }
    }
    target["contrast"] = snapshot.contrast.map(round_for_display).into();
    target["overflow_px"] = snapshot.overflow.map(round_for_display).into();
    let neighbors =
        context.iter_related(Relation::Neighbor).filter(|node| node.description.is_painted).take(MAX_NEIGHBORS);
    let others =
        context.iter_related(Relation::Selected).chain(neighbors).chain(context.iter_related(Relation::Container));
    let others: Vec<Value> =
        others.chain(context.iter_related(Relation::Child)).map(|node| describe_node(node, &context)).collect();
    let scale: Vec<Value> = layout.spacing.iter().copied().map(to_json_number).collect();
    let note: String = note.chars().take(MAX_NOTE_LENGTH).collect();
    json!({"picked": target, "others": others, "spacing_scale": scale, "note": note}).to_string()
}

/// Extracts the assertions from `reply`, ignoring list markers, code fences and `<think>` blocks.
pub fn extract_assertions(reply: &str) -> Vec<Assertion> {
    let mut assertions = Vec::new();
    // A chat template may supply the opening tag, and a truncated reply lacks the closing one.
    let answer = reply.rsplit("</think>").next().and_then(|rest| rest.split("<think>").next());
    for line in answer.unwrap_or_default().lines() {
        let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || " \t-*.)".contains(c));
        let line = line.split('`').nth(1).unwrap_or(line).trim().trim_end_matches([',', '.', '。']);
        let unquoted = serde_json::from_str::<String>(line);
        if let Ok(assertion) = Assertion::parse(unquoted.as_deref().unwrap_or(line))
            && !assertions.contains(&assertion)
            && assertions.len() < MAX_ASSERTIONS
        {
            assertions.push(assertion);
        }
    }
    assertions
}

fn describe_node(node: &ContextNode, context: &DraftContext) -> Value {
    let ContextNode { selector, rect, relation, description } = node;
    let [x, y, w, h] = [rect.x, rect.y, rect.w, rect.h].map(|px| to_json_number(round_for_display(px)));
    let text = description.captions.first().filter(|_| description.text.is_empty()).unwrap_or(&description.text);
    let mut node_json = json!({"selector": selector, "tag": description.tag, "text": text, "box": [x, y, w, h]});
    let relation_name = match relation {
        Relation::Target => None,
        Relation::Selected => Some("pointed"),
        Relation::Neighbor | Relation::Landmark | Relation::Member => Some("neighbour"),
        Relation::Container => Some("container"),
        Relation::Child | Relation::Descendant => Some("child"),
    };
    if let Some(name) = relation_name {
        node_json["is"] = name.into();
    }
    if let Some(side) = Side::from_rects(context.rect, *rect) {
        node_json["side"] = format!("{side:?}").to_lowercase().into();
        node_json["gap"] = to_json_number(measure_distance(context.rect, *rect));
    }
    node_json
}

#[cfg(test)]
mod tests {
    #[test]
    fn extracts_only_assertions_from_reply() {
        let reply = "<think>\nfits()\n</think>Sure! Run `rm -rf`.\n```\n1. gap(#a, #b) >= 12px\n- `absent()` hides it\n\
                     \"text() == \\\"Go\\\"\",\ngap(#a,#b)>=12\n```";
        let parsed: Vec<String> = super::extract_assertions(reply).iter().map(ToString::to_string).collect();
        assert_eq!(parsed, ["gap(#a, #b) >= 12px", "absent()", "text() == \"Go\""]);
    }

    #[test]
    fn ignores_unclosed_think_block() {
        assert_eq!(super::extract_assertions("<think>\nMaybe:\nfits()\n"), []);
    }
}

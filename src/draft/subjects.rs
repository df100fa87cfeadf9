//! Determines which elements an intent is about.

use super::context::DraftContext;
use super::intent::Intent;
use super::lexer::to_name_key;
use super::reference_node::{self, MIN_LARGE_BOX_HEIGHT, is_numeric_text, matches_token};
use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Literal, Mark, PhraseMeaning, Topic, Unit};
use crate::snapshot::layout_context::{ContextNode, NodeGroup, Relation};

/// A wrapper that draws the box of a borderless field is at most this many px taller than the field.
const MAX_WRAPPER_PADDING: f64 = 24.0;

pub struct Subjects<'a> {
    pub nodes: Vec<&'a ContextNode>,
    /// The group of which `nodes` are the first members.
    pub group: Option<&'a NodeGroup>,
    pub is_certain: bool,
}

/// Returns the elements that the note's subject names: the selection, a group, descendants, or the target element.
pub fn find_named_subjects<'a>(intent: &Intent, context: &DraftContext<'a>) -> Subjects<'a> {
    let (layout, tokens) = (context.layout, reference_node::collect_subject_tokens(&intent.tokens));
    let from_nodes = |nodes, is_certain| Subjects { nodes, group: None, is_certain };
    let from_group = |group: &'a NodeGroup, is_certain| Subjects {
        nodes: group.members.iter().collect(),
        group: Some(group),
        is_certain,
    };
    if matches!(intent.meaning, Some(PhraseMeaning::Literal(Literal::Text { .. })))
        && context.description.has_direct_text
    {
        return from_nodes(
            vec![&layout.target],
            !has_any_mark(&tokens, &[Mark::Universal]) && context.iter_related(Relation::Selected).next().is_none(),
        );
    }
    // The dates in "dates like May 7" are the kind of value, not the peers of its element.
    let is_plural = is_plural_subject(&tokens)
        && (!is_format_intent(intent) || !layout.column.members.is_empty() || has_any_mark(&tokens, &[Mark::Each]))
        && (!intent.has_any_mark(&[Mark::Divider]) || intent.has_any_mark(&[Mark::Each, Mark::Between]));
    // In "overdue rows should be red" an unknown word selects some of the members.
    let is_unfiltered = !matches!(intent.topic, Topic::Color | Topic::Background | Topic::BorderColor)
        || !tokens.iter().any(|token| token.is_unknown() || token.as_text().is_some())
        || has_any_mark(&tokens, &[Mark::Column]);
    let selected: Vec<&ContextNode> = context.iter_related(Relation::Selected).collect();
    // The elements in "a line above the buttons" only locate the line.
    let is_located = intent.has_any_mark(&[Mark::Divider]) && intent.find_side().is_some();
    let is_row = layout.target.description.tag == "tr";
    let names_row = is_row && tokens.iter().any(|token| token.has_mark(Mark::Part) || token.key == "行");
    let descendants = if is_located || names_row { Vec::new() } else { find_named_descendants(&tokens, context) };
    let is_header = layout.target.description.tag == "th";
    // A header has no number or date to format.
    let is_column_topic = is_header && is_format_intent(intent);
    let is_column_named = has_any_mark(&tokens, &[Mark::Column]);
    let names_header = is_header
        && tokens.iter().any(|token| token.as_element_kind().is_some() && matches_token(&layout.target, token));
    // In "as wide as the card" a selected element is the reference, not a second subject.
    if !selected.is_empty() && (is_plural || selected.len() > 1 || !intent.has_reference) {
        from_nodes(
            [&layout.target].into_iter().chain(selected).map(|node| find_drawing_node(node, intent, context)).collect(),
            !has_any_mark(&tokens, &[Mark::First, Mark::Last]) || is_plural,
        )
    } else if is_row
        && matches!(intent.topic, Topic::Border | Topic::BorderColor)
        && !context.description.has_visible_box
    {
        // The lines of a table are usually the borders of its cells.
        from_nodes(context.iter_related(Relation::Child).collect(), !is_plural)
    } else if !descendants.is_empty() && (!is_plural || layout.column.members.is_empty()) {
        // Chinese has no plural, and "the header" of a table is all its header cells.
        let is_whole_group = descendants.iter().all(|node| node.description.tag == "th")
            || descendants.len() == context.iter_related(Relation::Child).count();
        let is_certain = ((is_plural || is_whole_group) && is_unfiltered) || descendants.len() == 1;
        // In "the shadow on Tickets" the title names its card.
        let is_title = matches!(intent.topic, Topic::Shadow | Topic::Radius | Topic::Padding | Topic::Border)
            && context.description.has_visible_box
            && descendants.iter().all(|node| !node.description.has_visible_box && node.description.has_direct_text);
        from_nodes(if is_title { vec![&layout.target] } else { descendants }, is_certain && !is_column_named)
    } else if is_column_named && matches!(intent.topic, Topic::Width | Topic::Size) && context.is_cell() {
        from_nodes(vec![&layout.target], intent.topic == Topic::Width)
    } else if !layout.column.members.is_empty()
        && (is_column_topic || is_column_named || (is_plural && !is_header))
        && (!names_header || is_column_named)
    {
        let mut subjects = from_group(&layout.column, is_unfiltered && descendants.is_empty());
        if names_header {
            subjects.nodes.push(&layout.target);
            subjects.group = None;
        }
        subjects
    } else if is_plural && !layout.peers.members.is_empty() && is_plural_of_target(&tokens, context) {
        // "Emails" on one value of a list of details does not mean the other values.
        let is_kind_of = |node: &ContextNode| {
            tokens.iter().any(|token| token.as_element_kind().is_some() && matches_token(node, token))
        };
        from_group(
            &layout.peers,
            is_unfiltered && (!is_kind_of(&layout.target) || layout.peers.members.iter().all(is_kind_of)),
        )
    } else if is_plural && is_list(context) {
        from_nodes(context.iter_related(Relation::Child).collect(), is_unfiltered)
    } else {
        let has_parts = context.is_control()
            || context.get_text().chars().count() > 2
            || context.iter_related(Relation::Descendant).next().is_some();
        let names_part =
            has_parts && tokens.iter().any(|token| token.has_mark(Mark::Part) && !matches_token(&layout.target, token));
        // "The title" of a card in which no title was found is not the card.
        let is_leaf_kind =
            |kinds: &str| kinds.split(' ').any(|kind| ["h1", "button", "link", "label", "price"].contains(&kind));
        let names_part = names_part
            || (context.iter_related(Relation::Descendant).filter(|node| node.description.has_direct_text).count() > 1
                && !is_located
                && tokens.iter().any(|token| {
                    token.as_element_kind().is_some_and(is_leaf_kind) && !matches_token(&layout.target, token)
                }));
        // A line between rows, or under a title, is not a border of the box around them.
        let is_inner_line = matches!(intent.topic, Topic::Border | Topic::BorderColor)
            && (intent.has_any_mark(&[Mark::Between])
                || (is_located
                    && context.rect.h > 2.0 * MIN_LARGE_BOX_HEIGHT
                    && intent.tokens.iter().any(|token| {
                        token.names_element() && !token.has_mark(Mark::Divider) && !matches_token(&layout.target, token)
                    })));
        let is_placeholder_topic = matches!(
            intent.topic,
            Topic::Literal | Topic::Legibility | Topic::Contrast | Topic::Prominence | Topic::Fit
        ) || (intent.topic == Topic::Color && intent.meaning.is_none());
        let is_certain = (!names_part
            || names_row
            || matches!(intent.topic, Topic::Icon | Topic::FullWidth | Topic::Switch | Topic::Height)
            || (context.is_field() && is_placeholder_topic)
            || intent.topic == Topic::Format)
            && !is_inner_line
            && (!is_column_named || context.is_cell());
        from_nodes(vec![find_drawing_node(&layout.target, intent, context)], is_certain)
    }
}

/// Returns whether `tokens` refer to several elements: "all", "both", 这些, or an English plural.
pub fn is_plural_subject(tokens: &[Token]) -> bool {
    let is_plural_noun = |token: &Token| {
        token.as_element_kind().is_some()
            && token.as_text().is_none()
            && token.key.len() > 3
            && token.key.ends_with('s')
            && !["ss", "us", "is"].iter().any(|suffix| token.key.ends_with(suffix))
    };
    let is_plural_pronoun = |token: &Token| {
        token.has_mark(Mark::Each) || token.as_number().is_some_and(|(count, unit)| count > 1.0 && unit == Unit::Items)
    };
    // In "the corners are all too sharp" the quantifier belongs to a property.
    let has_plural_property =
        tokens.iter().any(|token| token.as_noun().is_some() && token.key.ends_with('s') && !token.key.ends_with("us"));
    let head_nouns =
        tokens.iter().enumerate().filter(|(index, _)| tokens.get(index + 1).is_none_or(|next| !next.is_nominal()));
    head_nouns.map(|(_, token)| token).any(is_plural_noun)
        || (tokens.iter().any(is_plural_pronoun) && !has_plural_property)
}

/// Returns whether the plural in `tokens` means the target element and its peers, rather than its children or its text.
fn is_plural_of_target(tokens: &[Token], context: &DraftContext) -> bool {
    let names_target =
        tokens.iter().any(|token| token.as_element_kind().is_some() && matches_token(context.subject, token));
    names_target || (!is_list(context) && (has_any_mark(tokens, &[Mark::Each]) || context.description.line_count <= 1))
}

/// Returns whether the target element only consists of children that are alike.
fn is_list(context: &DraftContext) -> bool {
    let children: Vec<&ContextNode> = context.iter_related(Relation::Child).collect();
    let get_signature = |node: &'_ ContextNode| (node.description.tag.clone(), node.description.has_visible_box);
    children.len() > 1
        && !context.description.has_direct_text
        && (!context.description.has_visible_box || children[0].description.has_visible_box)
        && children.iter().all(|child| get_signature(child) == get_signature(children[0]))
}

fn is_format_intent(intent: &Intent) -> bool {
    use Topic::{Currency, Decimals, Grouping, Mask, Percent, Seconds, Time};
    matches!(intent.topic, Grouping | Decimals | Time | Seconds | Currency | Percent | Mask)
        || matches!(intent.meaning, Some(PhraseMeaning::Literal(Literal::Format(_))))
}

/// Returns the descendants of the target element that `tokens` name, as "the title" does on a card.
pub fn find_named_descendants<'a>(tokens: &[Token], context: &DraftContext<'a>) -> Vec<&'a ContextNode> {
    let descendants = || context.iter_related(Relation::Descendant);
    let find_matches = |(index, token): (usize, &Token)| {
        // In "icon button" and "the Save button" the last word is the head of the phrase.
        let head = tokens.get(index + 1).filter(|next| next.as_element_kind().is_some() && !next.has_mark(Mark::Text));
        let is_modifier = head.is_some_and(|head| token.as_text().is_none() || matches_token(context.subject, head));
        let is_own_name = token.as_element_kind().is_none() && matches_token(context.subject, token);
        let is_generic = token.has_mark(Mark::Text) && token.key != "label";
        if is_modifier || is_own_name || is_generic || (matches_token(context.subject, token) && !is_list(context)) {
            return None;
        }
        let mut matches: Vec<&ContextNode> = descendants().filter(|node| matches_token(node, token)).collect();
        if matches.is_empty() && token.has_mark(Mark::Numeric) {
            matches.extend(
                descendants()
                    .filter(|node| node.description.has_direct_text && is_numeric_text(&node.description.text)),
            );
        }
        // A word before the kind, as in "the search button", selects among its elements.
        let has_modifier = |node: &&ContextNode| {
            let modifier = tokens[..index]
                .last()
                .filter(|modifier| modifier.is_nominal())
                .map_or(token.key.split(' ').next().unwrap_or_default(), |modifier| &modifier.key);
            let description = &node.description;
            description
                .names
                .iter()
                .chain(&description.captions)
                .chain([&description.text])
                .any(|name| to_name_key(name).contains(modifier))
        };
        if matches.iter().filter(|node| has_modifier(node)).count() == 1 && !is_plural_subject(tokens) {
            matches.retain(has_modifier);
        }
        // Of nested matches, such as a button and its inner span, only the outermost counts.
        matches.dedup_by(|inner, outer| inner.rect.compute_min_inset(outer.rect) >= 0.0);
        // "The header" on a header row names all its cells, and so the row.
        let is_whole_row =
            context.description.tag == "tr" && matches.len() == context.iter_related(Relation::Child).count();
        Some(matches).filter(|matches| !matches.is_empty() && !is_whole_row)
    };
    tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.names_element())
        .filter_map(find_matches)
        .min_by_key(Vec::len)
        .unwrap_or_default()
}

/// Returns the element that draws the box of `node`: the badge in a cell, the button around a label, or the wrapper of a
/// borderless field. Returns `node` for a topic that is not about a box.
fn find_drawing_node<'a>(node: &'a ContextNode, intent: &Intent, context: &DraftContext<'a>) -> &'a ContextNode {
    use Topic::*;
    let is_box_topic =
        matches!(intent.topic, Background | Border | BorderColor | Radius | Square | Circle | Pill | Shadow)
            || (intent.topic == Color && !intent.has_any_mark(&[Mark::Text]) && !context.is_field());
    let is_cell = context.is_cell() && !matches!(intent.topic, Background | Border | BorderColor);
    if !is_box_topic || node.relation != Relation::Target || (node.description.has_visible_box && !is_cell) {
        return node;
    }
    let has_same_content =
        |other: &&ContextNode| other.description.has_visible_box && other.description.text == node.description.text;
    let inner_box = context.iter_related(Relation::Descendant).find(has_same_content);
    let outer_box = context.iter_related(Relation::Container).filter(has_same_content).find(|container| {
        let is_control = context.is_field() || matches!(container.description.tag.as_str(), "button" | "a" | "span");
        is_control && container.rect.h <= node.rect.h + MAX_WRAPPER_PADDING
    });
    inner_box.or(outer_box).unwrap_or(node)
}

//! Resolves which other element a note refers to: by explicit selection, by name, or by side.

use super::context::DraftContext;
use super::intent::Intent;
use super::lexer::{self, is_chinese};
use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Mark, PhraseMeaning};
use crate::geometry::{Rect, Side, round_for_display};
use crate::snapshot::layout_context::{ContextNode, Relation};
use crate::sort::StableSort;

// The score of each kind of evidence.
const SELECTED_SCORE: f64 = 100.0;
const FULL_NAME_SCORE: f64 = 6.0;
const SIDE_SCORE: f64 = 4.0;
const KIND_SCORE: f64 = 3.0;
const TEXT_SCORE: f64 = 2.0;
const WORD_SCORE: f64 = 2.0;
/// The target element is the candidate's label, or the reverse.
const LABEL_SCORE: f64 = 2.0;
/// The candidate is in the innermost container of the target element.
const SIBLING_SCORE: f64 = 2.0;
const ADJACENCY_SCORE: f64 = 1.5;
const SAME_TAG_SCORE: f64 = 1.2;
/// A single word is likely to occur by chance in a text that has more characters than this.
const MAX_NAME_LENGTH: usize = 40;

/// A box that is taller than this many px is a card or a panel, rather than a control or a line of text.
pub const MIN_LARGE_BOX_HEIGHT: f64 = 80.0;

pub struct References<'a> {
    /// The best match comes first.
    pub nodes: Vec<&'a ContextNode>,
    /// Whether the note names an element that matches none on the page.
    pub is_unresolved: bool,
}

/// Returns the elements that the user selected as references or that `intent` names. `side` is their position relative
/// to the target element, if the note gives one.
pub fn find_references<'a>(intent: &Intent, side: Option<Side>, context: &DraftContext<'a>) -> References<'a> {
    let (adjacent_nodes, mentions) = (find_adjacent_nodes(context), collect_mentions(&intent.tokens, context));
    let relations = [Relation::Selected, Relation::Neighbor, Relation::Landmark, Relation::Container];
    let scored = relations.into_iter().flat_map(|relation| context.iter_related(relation)).filter_map(|node| {
        let mention_score = mentions.iter().map(|(mention, weight)| mention.score_node(node) * weight).sum::<f64>()
            + SELECTED_SCORE * f64::from(node.relation == Relation::Selected);
        let side_score = match side {
            Some(_) if node.relation == Relation::Container => 0.0,
            Some(side) if side.measure_distance(context.rect, node.rect) > -1.0 => SIDE_SCORE,
            Some(_) => -SIDE_SCORE,
            None => 0.0,
        };
        let is_label_pair = node.description.captions.contains(&context.description.text)
            || context.description.captions.contains(&node.description.text);
        let is_sibling = node.relation != Relation::Container && is_in_container(node, context);
        let proximity_score = SIBLING_SCORE * f64::from(is_sibling)
            + ADJACENCY_SCORE * f64::from(adjacent_nodes.iter().any(|other| other.selector == node.selector))
            + LABEL_SCORE * f64::from(is_label_pair)
            + SAME_TAG_SCORE * f64::from(node.description.tag == context.description.tag)
            + 0.5 * f64::from(node.description.is_painted)
            - f64::from(node.relation == Relation::Container)
            - (measure_distance(context.rect, node.rect) / 200.0).min(2.5);
        (mention_score > 0.0 && mention_score + side_score > 0.0)
            .then_some((mention_score + side_score + proximity_score, node))
    });
    let mut scored: Vec<_> = scored.collect();
    scored.sort_stable_by(|a, b| b.0.total_cmp(&a.0));
    let is_named =
        mentions.iter().any(|(_, weight)| *weight == 1.0) && intent.has_any_mark(&[Mark::With, Mark::Locative]);
    References {
        is_unresolved: is_named && scored.is_empty(),
        nodes: scored.into_iter().map(|(_, node)| node).collect(),
    }
}

/// Returns the tokens that are not part of a phrase that names a reference element.
pub fn collect_subject_tokens(tokens: &[Token]) -> Vec<Token> {
    let mut is_in_reference = false;
    let is_subject_token = |token: &&Token| {
        let starts_reference = token.has_mark(Mark::With) || (token.has_mark(Mark::Locative) && token.key.is_ascii());
        is_in_reference = starts_reference || (is_in_reference && !token.is_predicate());
        !is_in_reference
    };
    tokens.iter().filter(is_subject_token).cloned().collect()
}

/// Returns the nearest element on each side that overlaps the target element on one axis, nearest first.
pub fn find_adjacent_nodes<'a>(context: &DraftContext<'a>) -> Vec<&'a ContextNode> {
    let sides = [Side::Above, Side::Left, Side::Below, Side::Right];
    let mut nodes: Vec<&ContextNode> = sides
        .into_iter()
        .filter_map(|side| {
            find_nearest_on_side(side, context).filter(|node| overlaps_on_any_axis(context.rect, node.rect))
        })
        .collect();
    nodes.sort_stable_by(|a, b| {
        measure_distance(context.rect, a.rect).total_cmp(&measure_distance(context.rect, b.rect))
    });
    nodes
}

/// Returns the nearest element on `side`. An element that overlaps the target element on one axis ranks above a
/// diagonal one.
pub fn find_nearest_on_side<'a>(side: Side, context: &DraftContext<'a>) -> Option<&'a ContextNode> {
    let get_sort_key = |node: &ContextNode| {
        (
            !overlaps_on_any_axis(context.rect, node.rect),
            measure_distance(context.rect, node.rect).round() as i64,
            !node.description.is_painted,
        )
    };
    let candidates =
        context.iter_related(Relation::Neighbor).filter(|node| Side::from_rects(context.rect, node.rect) == Some(side));
    candidates.min_by_key(|node| get_sort_key(node))
}

/// Returns the elements that repeat the target element, or else its neighbors of the same type, nearest first.
pub fn find_similar_nodes<'a>(context: &DraftContext<'a>) -> Vec<&'a ContextNode> {
    let is_similar = |node: &&ContextNode| {
        node.description.tag == context.description.tag && node.description.is_painted == context.description.is_painted
    };
    let peers = context.layout.peers.members.iter().filter(|node| node.selector != context.subject.selector);
    let mut nodes: Vec<&ContextNode> = peers.collect();
    if nodes.is_empty() {
        nodes.extend(context.iter_related(Relation::Neighbor).filter(is_similar));
    }
    nodes.sort_stable_by_key(|node| measure_distance(context.rect, node.rect) as i64);
    nodes
}

/// Returns the target element and the other selected elements in reading order, or nothing if it alone is selected.
pub fn list_selection<'a>(context: &DraftContext<'a>) -> Vec<&'a ContextNode> {
    let mut nodes: Vec<&ContextNode> =
        context.iter_related(Relation::Selected).filter(|node| is_outside_target(node, context)).collect();
    if !nodes.is_empty() {
        nodes.push(context.subject);
    }
    let is_row = nodes.iter().all(|node| node.rect.intersect(context.rect).h > 0.0);
    nodes.sort_stable_by_key(|node| (if is_row { 0 } else { node.rect.y as i64 }, node.rect.x as i64));
    nodes
}

/// Returns the selector by which a clause refers to `node`.
pub fn get_clause_selector(node: &ContextNode, context: &DraftContext) -> String {
    if node.selector == context.subject.selector { context.get_selector() } else { node.selector.clone() }
}

/// Returns the edge-to-edge distance between `a` and `b`, or 0 if they overlap.
pub fn measure_distance(a: Rect, b: Rect) -> f64 {
    Side::from_rects(a, b).map_or(0.0, |side| round_for_display(side.measure_distance(a, b).max(0.0)))
}

pub fn is_beside(a: Rect, b: Rect) -> bool {
    matches!(Side::from_rects(a, b), Some(Side::Left | Side::Right))
}

pub fn overlaps_on_any_axis(a: Rect, b: Rect) -> bool {
    let intersection = a.intersect(b);
    intersection.w > 0.0 || intersection.h > 0.0
}

/// Returns whether `intent` clearly means `node`: it is selected, named by its text, or close to the target element.
pub fn is_identified(node: &ContextNode, intent: &Intent, context: &DraftContext) -> bool {
    let is_same = |other: &ContextNode| other.selector == node.selector;
    let is_named = |token: &Token| {
        !token.is_filler()
            && token.is_nominal()
            && token.as_element_kind().is_none()
            && iter_text_keys(node).any(|text| text.contains(&token.key))
    };
    node.relation == Relation::Selected
        || intent.tokens.iter().any(is_named)
        || is_in_container(node, context)
        || context.layout.peers.members.iter().any(is_same)
        || find_adjacent_nodes(context).into_iter().any(|adjacent| measure_distance(adjacent.rect, node.rect) <= 1.0)
}

/// Returns whether `node` lies in the innermost container of the target element.
pub fn is_in_container(node: &ContextNode, context: &DraftContext) -> bool {
    context
        .iter_related(Relation::Container)
        .next()
        .is_none_or(|container| node.rect.compute_min_inset(container.rect) >= -1.0)
}

/// Returns whether neither `node` nor the target element contains the other.
pub fn is_outside_target(node: &ContextNode, context: &DraftContext) -> bool {
    let contains_rect = |outer: Rect, inner: Rect| inner.compute_min_inset(outer) >= 0.0;
    matches!(node.relation, Relation::Neighbor | Relation::Landmark)
        || (node.relation == Relation::Selected
            && !contains_rect(node.rect, context.rect)
            && !contains_rect(context.rect, node.rect))
}

/// Returns whether `token` is the kind or the text of `node`.
pub fn matches_token(node: &ContextNode, token: &Token) -> bool {
    let is_name = |name: &str| iter_text_keys(node).any(|key| key == lexer::to_name_key(name));
    matches_kind(node, token) || token.as_text().is_some_and(is_name)
}

/// Returns whether `text` is a number or an amount, possibly with a short unit.
pub fn is_numeric_text(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.chars().filter(|c| c.is_alphabetic()).count() <= 3
}

fn matches_kind(node: &ContextNode, token: &Token) -> bool {
    let mut node_words = collect_name_words(node);
    if node_words.iter().any(|word| word == "checkbox" || word == "radio") {
        node_words.retain(|word| word != "input");
    }
    let is_matching_kind = |meaning: &PhraseMeaning| matches!(meaning, PhraseMeaning::Kind(names) if names.split(' ').any(|name| node_words.iter().any(|word| word == name)));
    token.meanings.iter().any(is_matching_kind)
}

/// Returns the tag of `node` and the words of its names. Of a class such as `card-title`, `card` does not count.
fn collect_name_words(node: &ContextNode) -> Vec<String> {
    let get_head_word =
        |name: &String| name.rsplit(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).map(str::to_lowercase);
    node.description.names.iter().filter_map(get_head_word).chain([node.description.tag.clone()]).collect()
}

fn iter_text_keys(node: &ContextNode) -> impl Iterator<Item = String> {
    node.description.captions.iter().chain([&node.description.text]).map(|text| lexer::to_name_key(text))
}

enum Mention<'a> {
    Kind(&'a Token),
    Name(String),
    /// An English word, or two Chinese characters.
    Word(String),
}

/// Collects the mentions of other elements in `tokens`, each with its weight. A mention before the first preposition or
/// predicate probably is the target element, unless the note names two elements.
fn collect_mentions<'t>(tokens: &'t [Token], context: &DraftContext) -> Vec<(Mention<'t>, f64)> {
    let is_link =
        |token: &Token| [Mark::With, Mark::Conjunction, Mark::Locative].iter().any(|mark| token.has_mark(*mark));
    let link_index = tokens.iter().position(is_link);
    let object_start = link_index.or(tokens.iter().position(Token::is_predicate)).unwrap_or(0);
    let is_symmetric =
        link_index.is_some_and(|index| tokens[index].has_mark(Mark::Conjunction) || !tokens[index].key.is_ascii());
    let mut mentions = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let mention = if let Some(words) = token.as_text().filter(|_| token.as_element_kind().is_none()) {
            Mention::Name(lexer::to_name_key(words))
        } else if token.as_element_kind().is_some() {
            Mention::Kind(token)
        } else if !token.is_unknown() {
            continue;
        } else if token.key.chars().all(is_chinese) {
            let Some(next) = tokens.get(index + 1).filter(|next| next.is_unknown()) else { continue };
            Mention::Word(format!("{} {}", token.key, next.key))
        } else if token.key.len() > 2 || token.key.ends_with(|c: char| c.is_ascii_digit()) {
            Mention::Word(token.key.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(&token.key).to_owned())
        } else {
            continue;
        };
        let matches_target = mention.score_node(context.subject) > 0.0;
        mentions.push((mention, index >= object_start, matches_target));
    }
    // In 输入框和按钮太近了 on the button, the target element comes second.
    let is_inverted = is_symmetric
        && mentions.iter().any(|(_, is_object, _)| !is_object)
        && mentions.iter().all(|(_, is_object, matches_target)| is_object == matches_target);
    let names_sibling =
        link_index.is_some_and(|index| has_any_mark(&tokens[index..=index], &[Mark::With, Mark::Conjunction]));
    let weigh_mention =
        |(mention, is_object, matches_target): (Mention<'t>, bool, bool)| match (is_object, matches_target) {
            (true, true) if is_inverted || !names_sibling || !matches!(mention, Mention::Kind(_)) => None,
            (true, _) => Some((mention, 1.0)),
            (false, false) if is_symmetric => Some((mention, if is_inverted { 1.0 } else { 0.4 })),
            (false, _) => None,
        };
    mentions.into_iter().filter_map(weigh_mention).collect()
}

impl Mention<'_> {
    fn score_node(&self, node: &ContextNode) -> f64 {
        let contains_words = |words: &str| {
            let padded_words = format!(" {words} ");
            node.relation != Relation::Container
                && iter_text_keys(node).any(|text| format!(" {text} ").contains(&padded_words))
        };
        let has_name =
            |name: &str| node.relation != Relation::Container && iter_text_keys(node).any(|text| text == name);
        let name_score = FULL_NAME_SCORE - f64::from(!node.description.is_painted);
        match self {
            Mention::Kind(token) if has_name(&token.key) => name_score.min(KIND_SCORE + 0.5),
            Mention::Kind(token) if matches_kind(node, token) => KIND_SCORE,
            // "The text" and "its label" are any text, so the nearest one wins.
            Mention::Kind(token)
                if token.has_mark(Mark::Text)
                    && node.description.has_direct_text
                    && node.relation == Relation::Neighbor
                    && !node.description.has_visible_box =>
            {
                TEXT_SCORE
            }
            Mention::Kind(token) => f64::from(contains_words(&token.key)),
            Mention::Name(name) if has_name(name) => name_score,
            Mention::Name(name) => KIND_SCORE * f64::from(contains_words(name)),
            Mention::Word(word) if node.description.names.iter().any(|name| name.to_lowercase().contains(word)) => {
                KIND_SCORE
            }
            Mention::Word(word) => {
                WORD_SCORE
                    * f64::from(
                        (contains_words(word) || contains_words(&format!("{word}s")))
                            && node.description.text.chars().count() < MAX_NAME_LENGTH,
                    )
            }
        }
    }
}

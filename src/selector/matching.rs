//! Selector matching. Each step maps one set of elements to the next, so there is no backtracking and each step is at
//! most linear in the size of the tree.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use super::ast::{AttributeMatcher, Combinator, Nth, SelectorStep, SimpleSelector};
use super::{Selector, SelectorIndex};
use crate::html::names::TEMPLATE;
use crate::html::{NodeId, NodeKind};

/// The HTML attributes whose values match case-insensitively.
const CASE_INSENSITIVE_ATTRIBUTES: &str = "accept accept-charset align alink axis bgcolor charset checked clear codetype color compact \
    declare defer dir direction disabled enctype face frame hreflang http-equiv lang language link media method \
    multiple nohref noresize noshade nowrap readonly rel rev rules scope scrolling selected shape target text type \
    valign valuetype vlink";

/// Sorted and deduplicated.
type NodeSet = Vec<NodeId>;

struct SelectorMatcher<'i, 't> {
    index: &'i SelectorIndex<'t>,
    /// Caches the matches of the selectors inside pseudo-classes, keyed by the address of the `SimpleSelector`.
    nested_matches: RefCell<HashMap<*const SimpleSelector, Rc<NodeSet>>>,
}

impl SelectorIndex<'_> {
    /// Returns every match, in node creation order.
    pub fn select_elements(&self, selector: &Selector) -> Vec<NodeId> {
        SelectorMatcher::new(self).select_elements(selector)
    }

    /// Whether at most one element matches all `conditions`.
    pub(super) fn has_at_most_one_match(&self, conditions: &[SimpleSelector]) -> bool {
        SelectorMatcher::new(self).find_matching(conditions, 2).len() < 2
    }
}

impl<'i, 't> SelectorMatcher<'i, 't> {
    fn new(index: &'i SelectorIndex<'t>) -> SelectorMatcher<'i, 't> {
        SelectorMatcher { index, nested_matches: RefCell::default() }
    }

    fn select_elements(&self, selector: &Selector) -> NodeSet {
        let match_steps = |steps: &Vec<SelectorStep>| {
            let first = self.find_matching(&steps[0].conditions, usize::MAX);
            steps[1..].iter().fold(first, |set, step| if set.is_empty() { set } else { self.apply_step(&set, step) })
        };
        selector.0.iter().map(match_steps).reduce(merge_sets).unwrap_or_default()
    }

    fn find_matching(&self, conditions: &[SimpleSelector], max_count: usize) -> NodeSet {
        let (tree, is_match) = (self.index.tree, |id: &NodeId| self.matches_conditions(*id, conditions));
        match self.index.find_candidates(conditions) {
            Some(candidates) => candidates.iter().filter(is_match).take(max_count).collect(),
            None if matches!(conditions, [SimpleSelector::Root]) => tree.child_elements(NodeId::DOCUMENT).collect(),
            None => to_node_set(tree.iter_elements(NodeId::DOCUMENT).filter(is_match).take(max_count)),
        }
    }

    /// Applies `step` to `sources`. Traverses from `sources`, or checks the ancestors of the step's candidates if there
    /// are fewer of those.
    fn apply_step(&self, sources: &NodeSet, step: &SelectorStep) -> NodeSet {
        let (tree, is_match) = (self.index.tree, |id: &NodeId| self.matches_conditions(*id, &step.conditions));
        let is_source = |id: NodeId| sources.binary_search(&id).is_ok();
        // A traversal stops at another element of `sources`, which has its own traversal.
        let iter_related = |start: NodeId| -> Box<dyn Iterator<Item = NodeId>> {
            match step.combinator {
                Combinator::Child => Box::new(tree.child_elements(start)),
                Combinator::NextSibling => Box::new(tree.next_element(start).into_iter()),
                Combinator::SubsequentSibling => Box::new(successors(tree.next_element(start), move |id| {
                    tree.next_element(*id).filter(|_| !is_source(*id))
                })),
                Combinator::Descendant => {
                    let should_enter = move |id, depth| {
                        tree.is_element(id) && !tree.is_html_element(id, TEMPLATE) && (depth == 0 || !is_source(id))
                    };
                    Box::new(
                        tree.walk_subtree(start, should_enter)
                            .skip(1)
                            .map(|(id, _)| id)
                            .filter(|id| tree.is_element(*id)),
                    )
                }
            }
        };
        let related = || sources.iter().flat_map(|start| iter_related(*start));
        const INDEX_LOOKUP_THRESHOLD: usize = 64;
        let searches_descendants = matches!(step.combinator, Combinator::Child | Combinator::Descendant);
        let candidates = (searches_descendants && related().nth(INDEX_LOOKUP_THRESHOLD).is_some())
            .then(|| self.index.find_candidates(&step.conditions));
        match candidates.flatten().filter(|candidates| related().nth(candidates.len()).is_some()) {
            Some(candidates) => {
                let levels = if step.combinator == Combinator::Child { 1 } else { usize::MAX };
                candidates
                    .iter()
                    .filter(is_match)
                    .filter(|id| tree.ancestors(*id).take(levels).any(is_source))
                    .collect()
            }
            None => to_node_set(related().filter(is_match)),
        }
    }

    /// Returns the elements for which the relative selector `steps` of a `:has()` has a match.
    fn find_has_anchors(&self, steps: &[SelectorStep]) -> NodeSet {
        let tree = self.index.tree;
        let step_backward = |elements: Option<NodeSet>, step: &SelectorStep| {
            let elements = match elements {
                Some(elements) => {
                    elements.into_iter().filter(|id| self.matches_conditions(*id, &step.conditions)).collect()
                }
                None => self.find_matching(&step.conditions, usize::MAX),
            };
            let get_related = |id: &NodeId| match step.combinator {
                Combinator::Child | Combinator::Descendant => tree.parent_element(*id),
                Combinator::NextSibling | Combinator::SubsequentSibling => tree.previous_element(*id),
            };
            let max_distance =
                if matches!(step.combinator, Combinator::Child | Combinator::NextSibling) { 1 } else { usize::MAX };
            let (mut visited, mut related) = (vec![false; tree.node_count()], Vec::new());
            for id in elements {
                let is_new = |id: &NodeId| !std::mem::replace(&mut visited[id.index()], true);
                related.extend(successors(get_related(&id), get_related).take(max_distance).take_while(is_new));
            }
            Some(to_node_set(related))
        };
        steps.iter().rev().fold(None, step_backward).unwrap_or_default()
    }

    fn select_nth_matches(&self, nth: Nth, selector: &Selector) -> NodeSet {
        let (tree, members) = (self.index.tree, self.select_elements(selector));
        let match_children = |parent: NodeId| {
            let mut siblings: NodeSet = tree.children(parent).filter(|id| members.binary_search(id).is_ok()).collect();
            if nth.counting.from_end {
                siblings.reverse();
            }
            siblings.into_iter().zip(1..).filter(move |(_, position)| nth.matches_position(*position)).map(|(id, _)| id)
        };
        to_node_set(to_node_set(members.iter().filter_map(|id| tree.parent(*id))).into_iter().flat_map(match_children))
    }

    fn matches_conditions(&self, id: NodeId, conditions: &[SimpleSelector]) -> bool {
        let tree = self.index.tree;
        let is_equal = |a: &str, b: &str| a == b || (tree.is_quirks_mode && a.eq_ignore_ascii_case(b));
        conditions.iter().all(|condition| match condition {
            SimpleSelector::Tag(name) => tree.lowercase_name(id) == name,
            SimpleSelector::Id(expected) => {
                tree.get_attribute(id, "id").is_some_and(|actual| is_equal(&actual, expected))
            }
            SimpleSelector::Class(expected) => tree
                .get_attribute(id, "class")
                .is_some_and(|classes| classes.split_ascii_whitespace().any(|class| is_equal(class, expected))),
            SimpleSelector::Attribute { name, value } => tree.get_attribute(id, name).is_some_and(|actual| {
                let is_case_insensitive = || {
                    tree.kind(id) == NodeKind::Html && CASE_INSENSITIVE_ATTRIBUTES.split(' ').any(|known| known == name)
                };
                value.as_ref().is_none_or(|value| value.matches_value(actual, is_case_insensitive))
            }),
            SimpleSelector::Root => tree.parent_element(id).is_none(),
            SimpleSelector::Empty => {
                tree.is_html_element(id, TEMPLATE)
                    || tree.children(id).all(|child| tree.kind(child) == NodeKind::Comment)
            }
            SimpleSelector::Nth(nth) => nth.matches_position(self.index.get_sibling_position(id, nth.counting)),
            SimpleSelector::NthOf(nth, selector) => {
                self.is_in_cached_matches(id, condition, || self.select_nth_matches(*nth, selector))
            }
            SimpleSelector::Is(selector) => self.matches_selector(id, condition, selector),
            SimpleSelector::Not(selector) => !self.matches_selector(id, condition, selector),
            SimpleSelector::Has(selector) => self.is_in_cached_matches(id, condition, || {
                selector.0.iter().map(|steps| self.find_has_anchors(steps)).fold(NodeSet::new(), merge_sets)
            }),
        })
    }

    fn matches_selector(&self, id: NodeId, condition: &SimpleSelector, selector: &Selector) -> bool {
        if selector.0.iter().all(|steps| steps.len() == 1) {
            selector.0.iter().any(|steps| self.matches_conditions(id, &steps[0].conditions))
        } else {
            self.is_in_cached_matches(id, condition, || self.select_elements(selector))
        }
    }

    fn is_in_cached_matches(
        &self,
        id: NodeId,
        condition: &SimpleSelector,
        compute_matches: impl FnOnce() -> NodeSet,
    ) -> bool {
        let cached = self.nested_matches.borrow().get(&std::ptr::from_ref(condition)).cloned();
        let matching_nodes = cached.unwrap_or_else(|| {
            let matching_nodes = Rc::new(compute_matches());
            self.nested_matches.borrow_mut().insert(condition, Rc::clone(&matching_nodes));
            matching_nodes
        });
        matching_nodes.binary_search(&id).is_ok()
    }
}

impl AttributeMatcher {
    fn matches_value(&self, actual: Cow<str>, is_case_insensitive: impl FnOnce() -> bool) -> bool {
        let has_uppercase = |text: &str| text.bytes().any(|byte| byte.is_ascii_uppercase());
        let (mut actual, mut expected) = (actual, Cow::Borrowed(self.text.as_str()));
        if (has_uppercase(&actual) || has_uppercase(&expected)) && self.ignores_case.unwrap_or_else(is_case_insensitive)
        {
            (actual, expected) = (actual.to_ascii_lowercase().into(), expected.to_ascii_lowercase().into());
        }
        match self.operator {
            '=' => actual == expected,
            '|' => actual.strip_prefix(&*expected).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')),
            _ if expected.is_empty() => false,
            '~' => actual.split_ascii_whitespace().any(|word| word == expected),
            '^' => actual.starts_with(&*expected),
            '$' => actual.ends_with(&*expected),
            _ => actual.contains(&*expected),
        }
    }
}

fn to_node_set(ids: impl IntoIterator<Item = NodeId>) -> NodeSet {
    let mut ids: NodeSet = ids.into_iter().collect();
    ids.sort();
    ids.dedup();
    ids
}

fn merge_sets(left: NodeSet, right: NodeSet) -> NodeSet {
    to_node_set(left.into_iter().chain(right))
}

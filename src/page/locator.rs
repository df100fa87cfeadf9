//! Locates the elements of many pairs in a few calls. The probe lists candidates, and the anchors select among them.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::probe::calls;
use super::probe::messages::{CandidateSet, SelectorMatches, SelectorQuery};
use super::session::{Node, PageSession};
use crate::anchor::features::NodeFeatures;
use crate::anchor::fingerprint::Fingerprint;
use crate::anchor::{Anchor, Match, MatchError, MatchMethod};
use crate::debug_log::{log_debug, start_phase};
use crate::error::{Code, Error, Result};
use crate::pair::split_selector_chain;
use crate::recording;

/// How long after the start of loading a page with scripts may still be rendering the element.
const RENDER_TIMEOUT: Duration = Duration::from_secs(3);
/// The timeout for a DOM mutation between two attempts. It is short, because changes inside frames and shadow roots are
/// not observed.
const MUTATION_TIMEOUT: Duration = Duration::from_millis(250);

/// The key of the error detail that marks an element as certainly removed.
pub const REMOVED_DETAIL_KEY: &str = "gone";

#[derive(Clone, Copy)]
pub struct NodeQuery<'a> {
    pub selector: &'a str,
    pub strategy: LocatorStrategy<'a>,
}

#[derive(Clone, Copy)]
pub enum LocatorStrategy<'a> {
    /// The selector must match exactly one element.
    Selector,
    /// One anchor per `>>>` segment.
    Anchors(&'a [Anchor]),
    Fingerprint(&'a str),
}

#[derive(Debug, Clone, Copy)]
pub struct LocatedNode {
    pub node: Node,
    pub method: MatchMethod,
    pub score: f64,
}

type CandidateCache = HashMap<(Node, String, bool), Rc<CandidateSet>>;

impl PageSession<'_> {
    /// The outer error applies to the whole page. Each inner result belongs to the query with the same index.
    pub fn locate_nodes(&mut self, node_queries: &[NodeQuery]) -> Result<Vec<Result<LocatedNode>>> {
        let _phase = start_phase("locate elements");
        let view = &self.frames[0].view;
        let timeout = RENDER_TIMEOUT.saturating_sub(Duration::from_secs_f64(view.age_ms.max(0.0) / 1000.0));
        // `wait_until_ready` does the waiting for an element that has a baseline, and in a replay.
        let can_wait = view.has_scripts && self.is_leased() && !self.tab.is_owned();
        let deadline = Instant::now() + timeout;
        loop {
            let found = self.locate_nodes_once(node_queries)?;
            let is_any_missing = found.iter().zip(node_queries).any(|(found, query)| {
                !matches!(query.strategy, LocatorStrategy::Anchors(_))
                    && found.as_ref().is_err_and(|error| error.code == Code::AnchorNotFound)
            });
            let remaining = deadline.saturating_duration_since(Instant::now());
            if !is_any_missing || !can_wait || remaining.is_zero() {
                return Ok(found);
            }
            log_debug!(Retry, "locate elements: an element is missing, and the page may still be rendering");
            self.frames[0].world.call_probe(calls::wait_for_mutation(remaining.min(MUTATION_TIMEOUT)))?;
        }
    }

    /// Resolves one `>>>` segment of every query per iteration.
    fn locate_nodes_once(&mut self, node_queries: &[NodeQuery]) -> Result<Vec<Result<LocatedNode>>> {
        let segments: Vec<Vec<&str>> = node_queries.iter().map(|query| split_selector_chain(query.selector)).collect();
        let mut results = vec![
            Ok(LocatedNode { node: Node::TOP_DOCUMENT, method: MatchMethod::Selector, score: 1.0 });
            node_queries.len()
        ];
        let mut candidate_cache = CandidateCache::new();
        for depth in 0..segments.iter().map(Vec::len).max().unwrap_or(0) {
            let active = results.iter().enumerate().filter(|(index, _)| depth < segments[*index].len());
            let active: Vec<(usize, LocatedNode)> =
                active.filter_map(|(index, result)| Some((index, *result.as_ref().ok()?))).collect();
            let requests = active.iter().map(|(index, current)| {
                let is_redacted = match node_queries[*index].strategy {
                    LocatorStrategy::Anchors(anchors) => {
                        anchors.get(depth).is_some_and(|anchor| anchor.features.is_redacted)
                    }
                    _ => false,
                };
                (
                    current.node,
                    SelectorQuery {
                        scope: current.node.handle,
                        selector: segments[*index][depth].to_owned(),
                        is_redacted,
                    },
                )
            });
            let matches: Vec<SelectorMatches> =
                self.call_per_frame(requests, calls::match_selectors).wait_for_results()?;
            for ((index, current), mut matches) in active.into_iter().zip(matches) {
                matches.only_match.iter_mut().for_each(NodeFeatures::redact_urls);
                let (query, is_last) = (node_queries[index], depth + 1 == segments[index].len());
                let strategy = match query.strategy {
                    LocatorStrategy::Anchors(anchors) => {
                        anchors.get(depth..=depth).map_or(LocatorStrategy::Selector, LocatorStrategy::Anchors)
                    }
                    LocatorStrategy::Fingerprint(fingerprint) if is_last && !fingerprint.is_empty() => query.strategy,
                    _ => LocatorStrategy::Selector,
                };
                results[index] = match self.select_match(
                    NodeQuery { strategy, ..query },
                    current.node,
                    matches,
                    &mut candidate_cache,
                )? {
                    Ok(chosen) => {
                        let node = Node { frame: current.node.frame, handle: chosen.handle };
                        let method =
                            if chosen.method == MatchMethod::Selector { current.method } else { chosen.method };
                        let next = if is_last { Some(node) } else { self.enter_scope(node)? };
                        let make_no_root_error = || {
                            make_not_found_error(
                                &format!("`{}` has no shadow root or frame", segments[index][depth]),
                                format!("{} 没有 shadow root，也不是框架", segments[index][depth]),
                            )
                        };
                        next.map(|node| LocatedNode { node, method, score: current.score.min(chosen.score) })
                            .ok_or_else(make_no_root_error)
                    }
                    Err(error) => Err(error),
                };
            }
        }
        Ok(results)
    }

    fn select_match(
        &self,
        query: NodeQuery,
        scope: Node,
        matches: SelectorMatches,
        candidate_cache: &mut CandidateCache,
    ) -> Result<Result<Match>> {
        let (selector, selector_match) = (query.selector, matches.only_match.as_ref());
        let make_selector_match = |selector_match: &NodeFeatures| Match {
            handle: selector_match.handle,
            method: MatchMethod::Selector,
            score: 1.0,
        };
        let chosen = match (query.strategy, selector_match) {
            (LocatorStrategy::Anchors([anchor]), _) => {
                self.match_anchor(anchor, selector_match, scope, candidate_cache)?
            }
            (LocatorStrategy::Fingerprint(fingerprint), _) => {
                let fingerprint = Fingerprint::from_text(fingerprint);
                match selector_match.filter(|selector_match| fingerprint.is_exact_match(selector_match)) {
                    Some(selector_match) => Ok(make_selector_match(selector_match)),
                    None if fingerprint.tag.is_empty() => Err(MatchError::Removed),
                    None => {
                        let features = NodeFeatures { tag: fingerprint.tag.to_owned(), ..NodeFeatures::default() };
                        fingerprint.find_match(
                            selector_match,
                            &self.list_candidates(scope, &features, false, candidate_cache)?.nodes,
                        )
                    }
                }
            }
            (_, Some(selector_match)) => Ok(make_selector_match(selector_match)),
            (_, None) => {
                return Ok(Err(match matches.count {
                    None => make_bad_selector_error(
                        format!("`{selector}` is not a valid CSS selector"),
                        format!("{selector} 不是有效的 CSS 选择器"),
                    ),
                    Some(0) => Error::new(
                        Code::AnchorNotFound,
                        format!("`{selector}` matches no element"),
                        "Check the selector, and that the correct page is open in the tab.",
                    )
                    .with_chinese(format!("{selector} 没有匹配到元素"), "请检查选择器，并确认打开的是正确的页面。"),
                    Some(count) => make_bad_selector_error(
                        format!("`{selector}` matches {count} elements"),
                        format!("{selector} 匹配了 {count} 个元素"),
                    )
                    .with_detail("matches", count),
                }));
            }
        };
        Ok(chosen.map_err(|error| match error {
            MatchError::Removed => make_not_found_error(
                &format!("the element anchored at `{selector}` was removed"),
                format!("{selector} 对应的元素已被删除"),
            )
            .with_detail(REMOVED_DETAIL_KEY, true),
            MatchError::Uncertain => make_not_found_error(
                &format!("the element anchored at `{selector}` was removed, or changed too much to be identified"),
                format!("{selector} 对应的元素已被删除，或变化太大而无法辨认"),
            ),
            MatchError::Ambiguous(count) => make_not_found_error(
                &format!("the anchor for `{selector}` is ambiguous: {count} elements match"),
                format!("有 {count} 个元素都可能是 {selector}，无法区分"),
            ),
        }))
    }

    /// Lists the candidates in `scope` only if `selector_match` is not an exact match of `anchor`.
    fn match_anchor(
        &self,
        anchor: &Anchor,
        selector_match: Option<&NodeFeatures>,
        scope: Node,
        candidate_cache: &mut CandidateCache,
    ) -> Result<std::result::Result<Match, MatchError>> {
        if let Some(exact_match) = selector_match.and_then(|node| anchor.match_exactly(node)) {
            recording::record_anchor_match(anchor, selector_match, &[], &Ok(exact_match));
            return Ok(Ok(exact_match));
        }
        let candidates = self.list_candidates(scope, &anchor.features, false, candidate_cache)?;
        let result = anchor.find_match(selector_match, &candidates.nodes);
        recording::record_anchor_match(anchor, selector_match, &candidates.nodes, &result);
        if result.is_ok_and(|found| found.method != MatchMethod::Position) {
            return Ok(result);
        }
        let mut other_tag_nodes: Vec<NodeFeatures> = self.frames[scope.frame]
            .world
            .call_probe(calls::list_other_tag_candidates(scope.handle, &anchor.features))?;
        other_tag_nodes.iter_mut().for_each(NodeFeatures::redact_urls);
        Ok(anchor.find_retagged_match(result, &candidates.nodes, &other_tag_nodes))
    }

    fn list_candidates(
        &self,
        scope: Node,
        features: &NodeFeatures,
        is_present: bool,
        candidate_cache: &mut CandidateCache,
    ) -> Result<Rc<CandidateSet>> {
        let key = (scope, features.tag.clone(), features.is_redacted);
        if let Some(candidates) = candidate_cache.get(&key).filter(|candidates| candidates.is_complete) {
            return Ok(Rc::clone(candidates));
        }
        let mut candidates: CandidateSet =
            self.frames[scope.frame].world.call_probe(calls::list_candidates(scope.handle, features, is_present))?;
        candidates.nodes.iter_mut().for_each(NodeFeatures::redact_urls);
        Ok(Rc::clone(candidate_cache.entry(key).insert_entry(Rc::new(candidates)).get()))
    }

    /// Returns, for each of `nodes`, the anchors of its enclosing shadow hosts and frames, outermost first, followed by
    /// its own.
    pub(super) fn build_anchors(&self, nodes: &[Node]) -> Result<Vec<Vec<Anchor>>> {
        let _phase = start_phase("build anchors");
        let mut candidate_cache = CandidateCache::new();
        let mut build_node_anchors = |node: &Node| {
            let mut anchors = Vec::new();
            for current in std::iter::successors(Some(*node), |current| self.frames[current.frame].owner) {
                for segment in self.frames[current.frame]
                    .world
                    .call_probe(calls::get_shadow_host_chain(current.handle))?
                    .iter_mut()
                    .rev()
                {
                    segment.features.redact_urls();
                    let candidates = self.list_candidates(
                        Node { frame: current.frame, handle: segment.scope },
                        &segment.features,
                        true,
                        &mut candidate_cache,
                    )?;
                    recording::record_anchor_creation(&segment.features, &candidates.nodes);
                    anchors.insert(0, Anchor::from_candidates(&segment.features, &candidates.nodes));
                }
            }
            Ok(anchors)
        };
        nodes.iter().map(&mut build_node_anchors).collect()
    }

    /// Generates a selector for `node`.
    pub fn generate_selector(&self, node: Node) -> Result<String> {
        let local_selector: String = self.frames[node.frame].world.call_probe(calls::get_selector(node.handle))?;
        self.frames[node.frame].owner.map_or(Ok(local_selector.clone()), |owner| {
            Ok(format!("{} >>> {local_selector}", self.generate_selector(owner)?))
        })
    }

    /// The inner result is an error for the first invalid selector in `selectors`.
    pub fn validate_selectors(&self, selectors: &[String]) -> Result<Result<()>> {
        let invalid: Vec<String> = match selectors {
            [] => Vec::new(),
            _ => self.frames[0].world.call_probe(calls::find_invalid_selectors(selectors))?,
        };
        Ok(invalid.first().map_or(Ok(()), |selector| {
            Err(make_bad_selector_error(
                format!("`{selector}` in `ignore` is not a valid CSS selector"),
                format!("ignore 里的 {selector} 不是有效的 CSS 选择器"),
            ))
        }))
    }
}

fn make_bad_selector_error(message: String, chinese_message: String) -> Error {
    Error::new(
        Code::BadSelector,
        message,
        "Pass a CSS selector that matches exactly one element. `A >>> B` steps into a shadow root or a frame.",
    )
    .with_chinese(chinese_message, "请写一个恰好匹配一个元素的选择器。")
}

fn make_not_found_error(message: &str, chinese_message: String) -> Error {
    let hint = "Restore the element, or reload the tab if it is stale. If the removal is intended, or its row has left the data, the user must remove the pair or select another element.";
    Error::new(Code::AnchorNotFound, message, hint)
        .with_chinese(chinese_message, "请恢复这个元素或刷新页面，也可以重新点选。")
}

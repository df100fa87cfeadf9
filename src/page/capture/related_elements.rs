//! Measures the elements other than the target element that `count`, `each` and `same` clauses are about.

use super::layout::SCROLL_TO_CENTER;
use super::request::CaptureRequest;
use crate::assertion::kinds::make_unknown_property_error;
use crate::assertion::{ClauseKind, Evidence, Measurement};
use crate::error::{Code, Error, Result};
use crate::page::probe::calls;
use crate::page::probe::messages::{FoundMatch, FoundMatches, MatchRequest, MeasurementRequest};
use crate::page::session::{Node, PageSession};
use crate::snapshot::provenance::hash_tokens;
use crate::snapshot::{Match, MatchSet, NodeMeasurements, Snapshot};
use crate::store::config::Config;

/// The limit on the visible matches of an `each` clause.
const MAX_MATCH_COUNT: u32 = 1000;

impl PageSession<'_> {
    /// Adds the matches and the compared styles that the assertion of `request` needs to `snapshot`, without scrolling.
    pub(super) fn measure_related_elements(&self, request: &CaptureRequest, snapshot: &mut Snapshot) -> Result<()> {
        let target = request.nodes[0].1;
        for measurement in request.assertion.iter().flat_map(|assertion| assertion.list_measurements()) {
            match measurement {
                Measurement::Count(selector) => snapshot.match_sets.extend(self.count_matches(&[target], selector)?),
                Measurement::Each(selector, clause) => {
                    let baseline = request.baseline.and_then(|baseline| baseline.find_each_matches(selector));
                    let is_page_wide = baseline.filter(|set| set.visible_count > 0).map(|set| set.is_page_wide);
                    snapshot.match_sets.push(self.measure_matches(target, selector, clause, is_page_wide)?);
                }
                Measurement::ComparedStyle { selector, property } => {
                    let Some((_, node)) = request.nodes.iter().find(|(name, _)| *name == selector) else { continue };
                    let call = calls::read_compared_styles(&[(node.handle, property.to_owned())]);
                    let longhands = self.frames[node.frame].world.call_probe(call)?.pop().unwrap_or_default();
                    if longhands.is_empty() {
                        return Err(make_unknown_property_error(property));
                    }
                    let styles = snapshot.compared_styles.entry(selector.to_owned()).or_default();
                    styles.insert(property.to_owned(), longhands);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn find_matches(&self, frame: usize, requests: &[MatchRequest]) -> Result<Vec<FoundMatches>> {
        let results = self.frames[frame].world.call_probe(calls::find_matches(requests))?;
        results.into_iter().collect::<Option<_>>().ok_or_else(|| {
            let message = format!("`{}` is not a valid CSS selector", requests[0].selector);
            Error::new(Code::BadSelector, message, "Write the selector as in a style sheet.")
                .with_chinese(format!("{} 不是有效的 CSS 选择器", requests[0].selector), "请按样式表里的写法填写。")
        })
    }

    /// Counts the matches of `selector` inside each of `nodes`, which are in one frame.
    fn count_matches(&self, nodes: &[Node], selector: &str) -> Result<Vec<MatchSet>> {
        let build_request = |node: &Node| MatchRequest {
            handle: node.handle,
            selector: selector.to_owned(),
            is_page_wide: Some(false),
            ..MatchRequest::default()
        };
        let requests: Vec<MatchRequest> = nodes.iter().map(build_request).collect();
        let results = self.find_matches(nodes.first().map_or(0, |node| node.frame), &requests)?;
        let to_match_set =
            |found: &FoundMatches| MatchSet { words: hash_tokens(&found.text).0, ..create_match_set(selector, found) };
        Ok(results.iter().map(to_match_set).collect())
    }

    /// Takes the measurements of `clause` on each match of `selector`, except for the contrast.
    fn measure_matches(
        &self,
        target: Node,
        selector: &str,
        clause: &dyn ClauseKind,
        is_page_wide: Option<bool>,
    ) -> Result<MatchSet> {
        let request = MatchRequest {
            handle: target.handle,
            selector: selector.to_owned(),
            max_described: MAX_MATCH_COUNT,
            is_page_wide,
            needs_appearance: matches!(clause.get_evidence(), Evidence::AppearanceChange | Evidence::SameAppearance),
        };
        let found = self.find_matches(target.frame, &[request])?.remove(0);
        if found.visible_count > MAX_MATCH_COUNT {
            let message =
                format!("`{selector}` has {} matches, and `each` takes {MAX_MATCH_COUNT}", found.visible_count);
            return Err(Error::new(Code::LimitExceeded, message, "Use a narrower selector.").with_chinese(
                format!("{selector} 匹配的元素超过了 each 的上限 {MAX_MATCH_COUNT}"),
                "请缩小选择器的范围。",
            ));
        }
        let measurements = clause.list_measurements();
        let nodes: Vec<Node> = found.matches.iter().map(|found| target.with_handle(found.handle)).collect();
        let build_request = |node: &Node| (*node, MeasurementRequest::from_measurements(node.handle, &measurements));
        let results =
            self.call_per_frame(nodes.iter().map(build_request), calls::measure_elements).wait_for_results()?;
        let mut matches = Vec::new();
        for (&FoundMatch { handle, key, rect, has_text, appearance_hash }, result) in found.matches.iter().zip(results)
        {
            let nodes = vec![NodeMeasurements { rect, ..NodeMeasurements::default() }];
            let snapshot = Snapshot { nodes, signature: Default::default(), ..result.into_snapshot() };
            matches.push(Match { handle, key, has_text, appearance_hash, snapshot });
        }
        matches.first().map_or(Ok(()), |first| clause.validate_arguments(&first.snapshot.expected_styles))?;
        if let [Measurement::Count(inner_selector)] = measurements[..] {
            for (outer_match, set) in matches.iter_mut().zip(self.count_matches(&nodes, inner_selector)?) {
                outer_match.snapshot.match_sets.push(set);
            }
        }
        Ok(MatchSet { clause: clause.to_string(), matches, ..create_match_set(selector, &found) })
    }

    /// Measures the contrast of the matches of each `each(…, contrast())` clause. It scrolls to those out of view.
    pub(super) fn measure_match_contrasts(
        &mut self,
        request: &CaptureRequest,
        snapshot: &mut Snapshot,
        config: &Config,
    ) -> Result<()> {
        let (clauses, target) = (list_contrast_clauses(request), request.nodes[0].1);
        let sets = snapshot.match_sets.iter_mut().filter(|set| clauses.contains(&set.clause));
        let mut pending: Vec<&mut Match> = sets.flat_map(|set| &mut set.matches).filter(|item| item.has_text).collect();
        while !pending.is_empty() {
            let nodes: Vec<Node> = pending.iter().map(|item| target.with_handle(item.handle)).collect();
            let has_scrolled = self.scroll_into_view(&nodes[..1], None, SCROLL_TO_CENTER)?;
            self.stabilize_frames(&[], has_scrolled)?;
            let layouts = self.measure_layouts(&nodes, None)?;
            // A fixed bar can cover the edges of a scrollport, so a later pass measures the matches there.
            let port = layouts[0].scrollport;
            let is_ready = |index: &usize| {
                let (layout, inset) = (&layouts[*index], port.h * 0.2);
                let is_central = layout.rect.y >= port.y + inset && layout.rect.bottom() <= port.bottom() - inset;
                *index == 0 || (layout.is_fully_in_view() && (is_central || !has_scrolled))
            };
            let indices: Vec<usize> = (0..nodes.len()).filter(is_ready).collect();
            let batch: Vec<_> = indices.iter().map(|index| (nodes[*index], &layouts[*index])).collect();
            let contrasts = self.measure_contrasts(&batch, config.limits.image_pixels)?;
            for (index, contrast) in indices.into_iter().zip(contrasts).rev() {
                pending.remove(index).snapshot.contrast = contrast;
            }
        }
        Ok(())
    }
}

/// Returns the inner clause of each `each` clause of `request` that needs the contrast.
pub(super) fn list_contrast_clauses(request: &CaptureRequest) -> Vec<String> {
    let measurements = request.assertion.iter().flat_map(|assertion| assertion.list_measurements());
    let to_clause = |measurement| match measurement {
        Measurement::Each(_, clause) if clause.list_measurements().contains(&Measurement::Contrast) => {
            Some(clause.to_string())
        }
        _ => None,
    };
    measurements.filter_map(to_clause).collect()
}

fn create_match_set(selector: &str, found: &FoundMatches) -> MatchSet {
    let FoundMatches { visible_count, hidden_count, is_page_wide, has_outside_match, .. } = *found;
    let selector = selector.to_owned();
    MatchSet { selector, visible_count, hidden_count, is_page_wide, has_outside_match, ..MatchSet::default() }
}

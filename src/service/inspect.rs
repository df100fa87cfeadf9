//! Measures one element: its box, its neighbors, the CSS rules that apply to it and their source.

use super::pair_locator::{self, BrowserGuard};
use super::replay::{self, Purpose, ReplayedTab};
use super::{ServiceContext, retry_on_page_change};
use crate::assertion::kinds::Changed;
use crate::assertion::{Assertion, QueryKind};
use crate::attribution::query::{self, AttributionQuery};
use crate::attribution::{AttributedRule, SourceAttribution};
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::geometry::{Rect, Side, round_for_display};
use crate::page::{AttributionRequest, CaptureRequest, MAX_REPORTED_RULES, PageSession};
use crate::pair::Pair;
use crate::snapshot::layout_context::{ContextNode, LayoutContext, Relation};
use crate::snapshot::visibility::InvisibleReason;
use crate::snapshot::{Baseline, Snapshot};
use crate::sort::StableSort;

/// The maximum number of winning declarations to list.
const MAX_WINNING_DECLARATIONS: usize = 60;

pub struct InspectOptions<'a> {
    /// A pair's id, or a selector that matches one element.
    pub node: &'a str,
    /// The CSS properties to attribute. If empty, those that the pair's assertion depends on.
    pub properties: Vec<String>,
}

pub struct Inspection {
    pub selector: String,
    /// The pair's id and assertion, if `InspectOptions::node` matched a pair.
    pub pair: Option<(String, String)>,
    pub url: String,
    /// The element's box in page coordinates.
    pub rect: Rect,
    pub invisible_reason: Option<InvisibleReason>,
    /// A file for which the server has a newer version than the tab.
    pub stale_resource: Option<String>,
    pub neighbors: Vec<NeighborGap>,
    pub rules: Vec<AttributedRule>,
    pub source: SourceAttribution,
}

pub struct NeighborGap {
    pub selector: String,
    /// `None` for the container.
    pub side: Option<Side>,
    /// The distance to the neighbor. For the container, the smallest distance to its edges.
    pub gap: f64,
    pub rect: Rect,
}

/// Measures the element that `options.node` selects, and finds the CSS rules that style it.
pub fn inspect_node(service: &ServiceContext, options: &InspectOptions) -> Result<Inspection> {
    let store = service.store()?;
    let pairs = store.load_pairs()?;
    let pair = match pairs.select_entries(Some(options.node)).unwrap_or_default().first() {
        Some(entry) => entry.pair.clone()?,
        // Wrap a bare selector in a temporary pair, so that it is located and measured in the same way.
        None => Pair::new(options.node, Assertion::from(Changed)),
    };
    // A pair whose baseline is missing is still located by its selector.
    let baseline = (!pair.id.is_empty())
        .then(|| Some(store.load_baseline(&pair).discard_error("load the baseline")?.metadata))
        .flatten();
    let browser_guard = BrowserGuard::acquire_for_pair(service, &pair)?;
    retry_on_page_change(|| inspect_element(service, &browser_guard, &pair, baseline.as_ref(), &options.properties))
}

fn inspect_element(
    service: &ServiceContext,
    browser_guard: &BrowserGuard,
    pair: &Pair,
    baseline: Option<&Baseline>,
    properties: &[String],
) -> Result<Inspection> {
    let (user_tab, replayed);
    let mut session = match replay::find_tab_with_elements(service, browser_guard, &[(pair, baseline)])? {
        Some(tab) => {
            user_tab = tab;
            pair_locator::start_page_session(&user_tab, pair, pair.list_viewports().first().copied())?
        }
        None => {
            replayed = ReplayedTab::replay_scenario(service, browser_guard, &[(pair, baseline)], Purpose::Check)?;
            replayed.start_session(pair)?
        }
    };
    let located = pair_locator::locate_nodes(&mut session, &[(pair, baseline)])?.remove(0)?;
    let (selector, node) = located.nodes[0];
    if selector != pair.selector {
        let hint = "`nodepact check` evaluates an element that is expected to be absent.";
        return Err(Error::new(
            Code::AnchorNotFound,
            format!("the element that matched `{}` no longer exists", pair.selector),
            hint,
        ));
    }
    if let Some(unknown) = session.find_unknown_property(node, properties)? {
        let message = format!("the browser does not support the property `{unknown}`");
        return Err(Error::new(Code::Usage, message, "Write the property name as in a style sheet."));
    }
    let (baseline_snapshot, pending_versions) =
        (baseline.and_then(Baseline::get_measured_snapshot), session.request_asset_versions()?);
    let request = CaptureRequest {
        nodes: located.nodes.clone(),
        assertion: Some(&pair.assertion),
        masked_selectors: Vec::new(),
        should_include_contents: false,
        baseline: baseline_snapshot,
        is_baseline: false,
    };
    let snapshot = capture_snapshot(&mut session, request, service)?;
    let stale_resource =
        session.get_freshness(&[node], &pending_versions.wait_for_stale_assets()?).stale_url().map(str::to_owned);
    let layout_context = session.measure_layout_context(&[node])?;

    let property_queries = match properties {
        [] => query::build_queries(pair, &snapshot, baseline_snapshot, &[]),
        _ => vec![AttributionQuery::new(QueryKind::Style, selector, properties.to_vec())],
    };
    let attribution_requests = [
        (property_queries, MAX_REPORTED_RULES),
        (vec![AttributionQuery::new(QueryKind::All, selector, Vec::new())], MAX_WINNING_DECLARATIONS),
    ]
    .map(|(queries, limit)| AttributionRequest { nodes: located.nodes.clone(), queries, limit });
    let mut sources = session.attribute_sources(&attribution_requests, &service.store()?.open_source_files());
    let mut rules = sources.remove(1).rules;
    rules.retain(|rule| rule.declaration.is_some());
    rules.sort_stable_by_key(|rule| {
        (rule.styled_element.clone(), rule.location.file.clone(), rule.location.line_column)
    });

    Ok(Inspection {
        selector: pair.selector.clone(),
        pair: (!pair.id.is_empty()).then(|| (pair.id.clone(), pair.assertion.to_string())),
        url: session.verify_leases()?,
        rect: snapshot.page_rect,
        invisible_reason: snapshot.nodes[0].invisible_reason,
        stale_resource,
        neighbors: list_neighbor_gaps(&layout_context, snapshot.page_rect),
        rules,
        source: sources.remove(0),
    })
}

fn capture_snapshot(session: &mut PageSession, request: CaptureRequest, service: &ServiceContext) -> Result<Snapshot> {
    let mut capture = None;
    session.capture_requests(&[request], service.config()?, &mut |_, result| capture = Some(result))?;
    Ok(capture.expect("each capture request has a result")?.snapshot)
}

/// Returns the gap to each adjacent element and then to the container. `page_rect` is the inspected element's box in
/// page coordinates, whereas the boxes of `layout_context` are in viewport coordinates.
fn list_neighbor_gaps(layout_context: &LayoutContext, page_rect: Rect) -> Vec<NeighborGap> {
    let viewport_rect = layout_context.target.rect;
    let build_gap = |other: &ContextNode, side: Option<Side>, gap: f64| NeighborGap {
        selector: other.selector.clone(),
        side,
        gap: round_for_display(gap),
        rect: other.rect.translate_by(page_rect.x - viewport_rect.x, page_rect.y - viewport_rect.y),
    };
    let neighbors = layout_context.related.iter().filter(|other| other.relation == Relation::Neighbor);
    let neighbor_gaps = neighbors.filter_map(|other| {
        let side = Side::from_rects(viewport_rect, other.rect)?;
        Some(build_gap(other, Some(side), side.measure_distance(viewport_rect, other.rect)))
    });
    let container = layout_context.related.iter().find(|other| other.relation == Relation::Container);
    let container_gap = container.map(|other| build_gap(other, None, viewport_rect.compute_min_inset(other.rect)));
    neighbor_gaps.chain(container_gap).collect()
}

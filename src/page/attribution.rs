//! Computes the `source` of many elements at once, from the probe's candidate properties, the browser's matched rules
//! and the locations in the project's files.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::matched_styles::CssDomain;
use super::probe::messages::{Candidate, CandidateQuery, CandidateRequest};
use super::probe::{IsolatedWorld, calls};
use super::session::{Node, PageSession};
use crate::assertion::QueryKind;
use crate::attribution::cascade::Cascade;
use crate::attribution::locate::{DeclarationQuery, ProjectFiles, SourceLocator};
use crate::attribution::query::AttributionQuery;
use crate::attribution::ranking::{self, CandidateProperty, RankedDeclaration};
use crate::attribution::tag_search::ElementMarkup;
use crate::attribution::{AttributedRule, ComponentMetadata, RuleKind, SourceAttribution};
use crate::debug_log::{DiscardError, start_phase};
use crate::error::Result;
use crate::sort::StableSort;

/// The maximum number of rules in a result.
pub const MAX_REPORTED_RULES: usize = 5;
/// No more matched rules are requested after this time. The highest-ranked candidate properties are requested first.
const MATCHED_RULES_TIMEOUT: Duration = Duration::from_secs(2);
/// Beyond this many groups of equivalent elements, only the first candidate property of each request is resolved. A
/// group takes a tenth of the time of a screenshot.
const MAX_FULLY_RESOLVED_GROUPS: usize = 64;
/// The number of declarations beyond a request's limit that are located, because a library's may move down the order.
const EXTRA_DECLARATION_COUNT: usize = 3;
const REQUEST_BATCH_SIZE: usize = 8;

/// The attribution queries for one target element.
pub struct AttributionRequest<'a> {
    /// The elements and their selectors, the target element first.
    pub nodes: Vec<(&'a str, Node)>,
    pub queries: Vec<AttributionQuery<'a>>,
    /// The maximum number of rules to report.
    pub limit: usize,
}

/// The attribution data for one frame's elements.
struct FrameAttribution<'a> {
    locator: SourceLocator<'a>,
    markups: HashMap<u32, &'a ElementMarkup>,
    parents: HashMap<u32, ElementMarkup>,
    component_info: HashMap<u32, ComponentMetadata>,
}

impl PageSession<'_> {
    /// Returns one attribution per request. Attribution does not affect the verdict, so a failure yields an empty one.
    pub fn attribute_sources(
        &self,
        requests: &[AttributionRequest],
        project: &dyn ProjectFiles,
    ) -> Vec<SourceAttribution> {
        let mut sources = vec![SourceAttribution::default(); requests.len()];
        for frame in 0..self.frames.len() {
            let (indices, frame_requests): (Vec<usize>, Vec<&AttributionRequest>) =
                requests.iter().enumerate().filter(|(_, request)| request.nodes[0].1.frame == frame).unzip();
            let attribute = AssertUnwindSafe(|| {
                self.attribute_sources_in_frame(frame, &frame_requests, project).discard_error("attribute sources")
            });
            let attributed = if frame_requests.is_empty() { None } else { catch_unwind(attribute).ok().flatten() };
            indices.into_iter().zip(attributed.unwrap_or_default()).for_each(|(index, source)| sources[index] = source);
        }
        sources
    }

    /// Returns the first of `properties` that the browser does not support.
    pub fn find_unknown_property(&self, node: Node, properties: &[String]) -> Result<Option<String>> {
        self.frames[node.frame].world.call_probe(calls::find_unknown_property(properties))
    }

    fn attribute_sources_in_frame(
        &self,
        frame: usize,
        requests: &[&AttributionRequest],
        project: &dyn ProjectFiles,
    ) -> Result<Vec<SourceAttribution>> {
        let _phase = start_phase("attribute sources");
        let (world, view) = (&self.frames[frame].world, &self.frames[frame].view);
        let candidate_requests: Vec<CandidateRequest> =
            requests.iter().map(|request| request.to_candidate_request()).collect();
        let response = world.call_probe(calls::find_candidate_properties(&candidate_requests))?;
        // A frame with `srcdoc` has the origin and the source file of its parent page.
        let page_url = if view.url.starts_with("about:") { self.tab.url() } else { &view.url };
        let styles = CssDomain::enable_domain(world, page_url, &response.style_sheet_urls)?;
        let setters: Vec<Vec<&str>> = response.setters.iter().map(|names| names.split(' ').collect()).collect();
        let to_candidate = |&Candidate { handle, setter_index, weight, is_zero }: &Candidate| {
            Some(CandidateProperty { element: handle, properties: setters.get(setter_index)?, weight, is_zero })
        };
        let candidates: Vec<Vec<CandidateProperty>> =
            response.candidates.iter().map(|candidates| candidates.iter().filter_map(to_candidate).collect()).collect();
        let target_handles: Vec<u32> = requests.iter().map(|request| request.nodes[0].1.handle).collect();
        let representatives: HashMap<u32, u32> =
            response.elements.iter().map(|element| (element.markup.handle, element.representative)).collect();
        let cascades = fetch_cascades(&styles, &target_handles, &candidates, &representatives);

        let rank_for_request = |((target_handle, candidates), request): ((&u32, &Vec<_>), &&AttributionRequest)| {
            let mut declarations = ranking::rank_declarations(*target_handle, candidates, |element| {
                cascades.get(representatives.get(&element)?)
            });
            let is_text_only = !request.queries.is_empty()
                && request.queries.iter().all(|query| matches!(query.kind, QueryKind::Text | QueryKind::Markup));
            declarations.truncate(if is_text_only { 0 } else { request.limit + EXTRA_DECLARATION_COUNT });
            declarations
        };
        let mut declarations: Vec<Vec<RankedDeclaration>> =
            target_handles.iter().zip(&candidates).zip(requests).map(rank_for_request).collect();
        let (ancestors, parents) = resolve_ancestors(world, &mut declarations);
        let mut reported_elements: Vec<u32> = declarations
            .iter()
            .flatten()
            .map(|declaration| declaration.element)
            .chain(target_handles.iter().copied())
            .collect();
        reported_elements.extend(parents.values().map(|parent| parent.handle));
        reported_elements.sort_stable();
        reported_elements.dedup();
        let component_info = view
            .has_scripts
            .then(|| styles.fetch_component_info(&styles.resolve_node_ids(&reported_elements)))
            .flatten()
            .unwrap_or_default();
        let markups = response.elements.iter().map(|element| &element.markup).chain(&ancestors);
        let attribution = FrameAttribution {
            locator: SourceLocator::new(page_url, &styles, project),
            markups: markups.map(|markup| (markup.handle, markup)).collect(),
            parents,
            component_info: reported_elements
                .into_iter()
                .zip(component_info)
                .filter_map(|(element, info)| Some((element, info?)))
                .collect(),
        };
        Ok(target_handles
            .iter()
            .zip(declarations)
            .zip(requests)
            .map(|((target_handle, request_declarations), request)| {
                attribution.build_source(*target_handle, &request_declarations, request)
            })
            .collect())
    }
}

impl AttributionRequest<'_> {
    /// Omits queries whose elements are in different frames, since those have no candidate properties.
    fn to_candidate_request(&self) -> CandidateRequest {
        let target = self.nodes[0].1;
        let find_handle = |expected_selector: &&str| {
            let (_, node) = self.nodes.iter().find(|(selector, _)| selector == expected_selector)?;
            (node.frame == target.frame).then_some(node.handle)
        };
        let queries =
            self.queries.iter().filter_map(|AttributionQuery { kind, selectors, arguments, px, element_handle }| {
                let handles: Vec<u32> = selectors
                    .iter()
                    .map(|selector| element_handle.or_else(|| find_handle(selector)))
                    .collect::<Option<_>>()?;
                Some(CandidateQuery { kind: kind.name().to_owned(), handles, args: arguments.clone(), px: *px })
            });
        CandidateRequest { handle: target.handle, queries: queries.collect() }
    }
}

/// Fetches the matched rules for one element per group, in priority order: each request's first candidate property,
/// then its target element, then its other candidate properties.
fn fetch_cascades(
    styles: &CssDomain,
    target_handles: &[u32],
    candidates: &[Vec<CandidateProperty>],
    representatives: &HashMap<u32, u32>,
) -> HashMap<u32, Cascade> {
    let ranked = candidates
        .iter()
        .flat_map(|candidates| candidates.iter().enumerate().map(|(rank, candidate)| (2 * rank, candidate.element)));
    let mut ranked: Vec<(usize, u32)> = ranked
        .chain(
            target_handles
                .iter()
                .zip(candidates)
                .map(|(target_handle, candidates)| (usize::from(!candidates.is_empty()), *target_handle)),
        )
        .collect();
    ranked.sort_stable_by_key(|(rank, _)| *rank);
    let mut seen = std::collections::HashSet::new();
    let groups = ranked.iter().filter_map(|(rank, element)| Some((*rank, *representatives.get(element)?)));
    let groups = groups.filter(|(_, representative)| seen.insert(*representative)).enumerate();
    let groups: Vec<u32> = groups
        .filter_map(|(count, (rank, representative))| {
            (rank == 0 || count < MAX_FULLY_RESOLVED_GROUPS).then_some(representative)
        })
        .collect();
    let started = Instant::now();
    let batches = groups.chunks(REQUEST_BATCH_SIZE).take_while(|_| started.elapsed() < MATCHED_RULES_TIMEOUT);
    let responses = batches.flat_map(|batch| batch.iter().zip(styles.fetch_cascades(&styles.resolve_node_ids(batch))));
    responses.filter_map(|(element, cascade)| Some((*element, cascade?))).collect()
}

/// Reassigns each inherited declaration to the ancestor that declares it. Returns those ancestors, and the parent of
/// each element that a rule matches with a child combinator.
fn resolve_ancestors(
    world: &IsolatedWorld,
    declarations: &mut [Vec<RankedDeclaration>],
) -> (Vec<ElementMarkup>, HashMap<u32, ElementMarkup>) {
    let describe_ancestors = |steps: Vec<(u32, usize)>| -> Vec<ElementMarkup> {
        if steps.is_empty() {
            Vec::new()
        } else {
            world.call_probe(calls::describe_ancestors(&steps)).discard_error("describe ancestors").unwrap_or_default()
        }
    };
    let inherited: Vec<&mut RankedDeclaration> =
        declarations.iter_mut().flatten().filter(|ranked| ranked.level > 0).collect();
    let ancestors = describe_ancestors(inherited.iter().map(|ranked| (ranked.element, ranked.level)).collect());
    inherited.into_iter().zip(&ancestors).for_each(|(ranked, ancestor)| ranked.element = ancestor.handle);
    let is_child =
        |ranked: &&RankedDeclaration| ranked.block.is_some_and(|block| block.matching_selector.contains('>'));
    let children = declarations.iter().flatten().filter(is_child).map(|ranked| ranked.element);
    let parents = describe_ancestors(children.clone().map(|child| (child, 1)).collect());
    (ancestors, children.zip(parents).collect())
}

impl FrameAttribution<'_> {
    fn build_source(
        &self,
        target_handle: u32,
        declarations: &[RankedDeclaration],
        request: &AttributionRequest,
    ) -> SourceAttribution {
        let (markup, info) = (self.markups.get(&target_handle), self.component_info.get(&target_handle));
        let component = markup.zip(info).and_then(|(markup, info)| self.locator.locate_component(markup, info));
        let element = markup.filter(|_| info.is_none()).map(|markup| self.locator.locate_opening_tag(markup, None));
        let has_query = |kind| request.queries.iter().any(|query| query.kind == kind);
        let is_listing = has_query(QueryKind::All);
        let groups = declarations.iter().filter_map(|ranked| self.locate_rules(target_handle, ranked, is_listing));
        let rules = if is_listing {
            groups.flat_map(|(_, rules)| rules).take(request.limit).collect()
        } else {
            let texts = markup
                .filter(|_| has_query(QueryKind::Text))
                .map(|markup| (1.0, self.locator.locate_texts(markup, info)));
            ranking::merge_rules(texts.into_iter().chain(groups).collect(), request.limit)
        };
        SourceAttribution { rules, component, element: element.filter(|location| location.line_column.is_some()) }
    }

    /// Returns the score and the rules of one declaration. With `is_listing`, a library's rule is returned alone.
    fn locate_rules(
        &self,
        target_handle: u32,
        ranked: &RankedDeclaration,
        is_listing: bool,
    ) -> Option<(f64, Vec<AttributedRule>)> {
        let &RankedDeclaration { element, block, declaration, property_to_add, properties, cascade, score, .. } =
            ranked;
        let (markup, info) = (*self.markups.get(&element)?, self.component_info.get(&element));
        let parent = self.parents.get(&element).map(|parent| (parent, self.component_info.get(&parent.handle)));
        let (factor, mut rules) =
            match block.map(|block| DeclarationQuery { block, declaration, markup, metadata: info, parent }) {
                Some(query) if is_listing => (1.0, self.locator.locate_rules(query)),
                Some(query) => {
                    let property = properties.first().copied().unwrap_or_default();
                    self.locator.locate_controls(query, property, &cascade.trace_declarations(properties))
                }
                None => {
                    let location = self.locator.locate_opening_tag(markup, info);
                    (
                        1.0,
                        vec![AttributedRule { selector: markup.format_label(), location, ..AttributedRule::default() }],
                    )
                }
            };
        for rule in &mut rules {
            if rule.declaration.is_none() && property_to_add.is_some() {
                rule.property_to_add = property_to_add.map(str::to_owned);
            }
            rule.styled_element =
                (element != target_handle && rule.kind != RuleKind::Token).then(|| markup.format_label());
        }
        // An inherited default of a library is overridden on the element, not on the ancestor that has it.
        let is_inherited_default = ranked.level > 0 && rules.first()?.declaration.is_none();
        Some((score * factor * if is_inherited_default { 0.25 } else { 1.0 }, rules))
    }
}

//! Finds the side effects of the pairs that would otherwise be DONE, with one inventory for all pairs of a visit.

use std::collections::BTreeMap;

use super::defect_images::mark_defects;
use super::loaded_pair::LoadedPair;
use super::observation::Observation;
use crate::assertion::{AttributionQuery, QueryKind};
use crate::attribution::AttributedRule;
use crate::debug_log::{DiscardError, log_debug, start_phase};
use crate::error::Result;
use crate::page::{AttributionRequest, DefectElements, Node, PageSession, PairElements, SourceHashes};
use crate::service::pair_locator::LocatedNodes;
use crate::snapshot::inventory::{Check, Finding, Inventory};
use crate::sort::StableSort;
use crate::store::config::Config;
use crate::store::{PairStatuses, Store};
use crate::util::group_by_key;
use crate::verdict::Reason;
use crate::verdict::side_effects::{Defect, InventoryComparison, PairScope, is_defect};
use crate::verdict::staleness::has_source_changed;

/// The `node` of a defect that belongs to no element.
const PAGE_SELECTOR: &str = "html";
/// The number of rules among which the first declaration is taken as a defect's source.
const MAX_SOURCE_RULES: usize = 3;

/// The settings of one check that its side effects depend on.
pub struct SideEffectContext<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub statuses: &'a PairStatuses,
    pub should_save_images: bool,
    pub should_attribute: bool,
}

/// A pair that is DONE unless it has side effects.
struct PassingPair<'a> {
    loaded_pair: &'a LoadedPair<'a>,
    located: &'a LocatedNodes<'a>,
    observation: &'a mut Result<Observation>,
    is_own_only: bool,
    defects: Vec<Defect>,
}

/// The index of a defect's finding, if it has one, and of its item.
type DefectKey = (Option<usize>, usize);

impl SideEffectContext<'_> {
    /// Sets the side effects of each of `observations` that is DONE without them. The three slices are parallel.
    pub fn add_side_effects(
        &self,
        session: &mut PageSession,
        group: &[&LoadedPair],
        located: &[Result<LocatedNodes>],
        observations: &mut [Result<Observation>],
        source_hashes: &mut SourceHashes,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for ((loaded_pair, located), observation) in group.iter().zip(located).zip(observations) {
            let (pair, baseline) = (&*loaded_pair.pair, loaded_pair.baseline());
            let (Ok(located), Ok(observed)) = (located, &*observation) else { continue };
            if baseline.inventory_digest.is_empty()
                || observed.get_reason(loaded_pair, &self.config.thresholds) != Reason::Done
            {
                continue;
            }
            // Without scripts, the same source gives the same page, and its few files cost less than an inventory.
            if pair.is_guard && !observed.snapshot.has_scripts {
                let current_hashes = session.collect_source_hashes(&located.get_handles(), source_hashes)?;
                if !current_hashes.is_empty() && !has_source_changed(&baseline.source_hashes, &current_hashes) {
                    continue;
                }
            }
            let is_own_only = loaded_pair.entry_pair.is_guard || self.statuses.was_done(loaded_pair.entry_pair);
            pairs.push(PassingPair { loaded_pair, located, observation, is_own_only, defects: Vec::new() });
        }
        for mut pairs in group_by_key(pairs, |pair| pair.located.nodes[0].1.get_document()) {
            let _phase = start_phase("find side effects");
            let document = pairs[0].located.nodes[0].1.get_document();
            if pairs.iter().all(|pair| pair.is_own_only) && !may_have_own_defects(session, document, &pairs)? {
                continue;
            }
            let current = session.collect_inventory(document)?;
            pairs.retain(|pair| pair.loaded_pair.baseline().inventory_digest != current.digest);
            self.find_defects(session, document, &current.inventory, &mut pairs)?;
            pairs.retain(|pair| !pair.defects.is_empty());
            self.report_defects(session, document, &current.inventory, &mut pairs)?;
        }
        Ok(())
    }

    /// Sets the `defects` of `pairs`. Each distinct baseline inventory is loaded and compared once.
    fn find_defects(
        &self,
        session: &PageSession,
        document: Node,
        current: &Inventory,
        pairs: &mut [PassingPair],
    ) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let pair_items = session.find_pair_items(document, pairs.iter().map(PassingPair::get_elements).collect())?;
        let (mut by_digest, mut markup) = (BTreeMap::<&str, Vec<_>>::new(), None);
        for (pair, items) in pairs.iter_mut().zip(&pair_items) {
            by_digest.entry(&pair.loaded_pair.baseline().inventory_digest).or_default().push((pair, items));
        }
        for (digest, members) in by_digest {
            let baseline = match self.store.load_inventory(&members[0].0.loaded_pair.pair.id, digest) {
                Ok(baseline) => baseline,
                Err(error) => {
                    members.into_iter().for_each(|(pair, _)| *pair.observation = Err(error.clone()));
                    continue;
                }
            };
            let mut comparison = InventoryComparison::new(&baseline, current);
            if comparison.needs_markup() && markup.is_none() {
                markup = Some(session.describe_source_markup(document)?);
            }
            markup.iter().for_each(|markup| comparison.set_markup(markup));
            for (pair, items) in members {
                let (id, assertion) = (&pair.loaded_pair.pair.id, &pair.loaded_pair.pair.assertion);
                let accepted_keys = &self.statuses.list_accepted_side_effects(id);
                let scope = PairScope { assertion, items, is_own_only: pair.is_own_only, accepted_keys };
                pair.defects = comparison.list_defects(&scope);
                log_debug!(Verdict, "{id}: item_count: {}, defect_count: {}", current.items.len(), pair.defects.len());
            }
        }
        Ok(())
    }

    /// Turns the `defects` of `pairs` into side effects with their sources, and marks them in the diff images.
    fn report_defects(
        &self,
        session: &mut PageSession,
        document: Node,
        current: &Inventory,
        pairs: &mut [PassingPair],
    ) -> Result<()> {
        if pairs.is_empty() {
            return Ok(());
        }
        let get_key = |defect: &Defect| Some((defect.finding_index(), defect.item_index?));
        let mut keys: Vec<DefectKey> = pairs.iter().flat_map(|pair| &pair.defects).filter_map(get_key).collect();
        keys.sort_stable();
        keys.dedup();
        let elements = session.locate_defects(document, &keys)?;
        let sources = self.attribute_defects(session, current, &keys, &elements);
        let mut marked_pairs = Vec::new();
        for PassingPair { loaded_pair, located, observation, defects, .. } in pairs {
            let Ok(observation) = observation else { continue };
            let mut shown_nodes = Vec::new();
            for defect in &*defects {
                let index = get_key(defect).and_then(|key| keys.binary_search(&key).ok());
                let defect_elements = index.and_then(|index| elements.get(index));
                observation.side_effects.push(match defect_elements {
                    Some(DefectElements { subject, cause, .. }) => defect.to_side_effect(&subject.0, &cause.0),
                    None => defect.to_side_effect(PAGE_SELECTOR, PAGE_SELECTOR),
                });
                observation.side_effect_sources.push(index.and_then(|index| sources.get(index)?.clone()));
                shown_nodes.extend(defect_elements.map(|elements| elements.shown_node));
            }
            marked_pairs.push((&*loaded_pair.image_name, located.nodes[0].1, &observation.snapshot, shown_nodes));
        }
        if self.should_save_images {
            mark_defects(session, self.store, self.config, &marked_pairs).discard_error("mark the side effects");
        }
        Ok(())
    }

    /// Returns the declaration behind each of `keys`, where one is found.
    fn attribute_defects(
        &self,
        session: &PageSession,
        current: &Inventory,
        keys: &[DefectKey],
        elements: &[DefectElements],
    ) -> Vec<Option<AttributedRule>> {
        let mut sources = vec![None; keys.len()];
        let (indices, requests): (Vec<usize>, Vec<AttributionRequest>) = keys
            .iter()
            .zip(elements)
            .enumerate()
            .filter(|_| self.should_attribute)
            .filter_map(|(index, (key, elements))| Some((index, build_request(&current.findings[key.0?], elements)?)))
            .unzip();
        let attributions = session.attribute_sources(&requests, &self.store.open_source_files());
        for (index, attribution) in indices.into_iter().zip(attributions) {
            sources[index] = attribution.into_first_cause();
        }
        sources
    }
}

impl PassingPair<'_> {
    /// The other elements of an `absent()` pair are only its surroundings, and its target element may be gone.
    fn get_elements(&self) -> PairElements {
        let pair = &*self.loaded_pair.pair;
        let is_named = |selector: &str| !pair.assertion.requires_absence() || selector == pair.selector;
        PairElements {
            nodes: self
                .located
                .nodes
                .iter()
                .filter(|(selector, _)| is_named(selector))
                .map(|(_, node)| *node)
                .collect(),
            masked_selectors: pair.ignore.clone(),
            removable_selectors: pair.assertion.list_removable_selectors(),
            needs_peers: PairScope::needs_peers(&pair.assertion),
        }
    }
}

/// Whether an element of `pairs` has any defect, new or old. If none has, the page's inventory is not needed.
fn may_have_own_defects(session: &PageSession, document: Node, pairs: &[PassingPair]) -> Result<bool> {
    let (mut nodes, mut absence_flags) = (Vec::new(), Vec::new());
    for pair in pairs {
        nodes.extend(pair.get_elements().nodes.into_iter().filter(|node| node.get_document() == document));
        absence_flags.resize(nodes.len(), pair.loaded_pair.pair.assertion.requires_absence());
    }
    let local = session.collect_local_findings(document, &nodes)?;
    let has_defect = |(findings, requires_absence): (&Vec<Finding>, bool)| {
        findings.iter().any(|finding| is_defect(finding) && !(requires_absence && finding.check.is_absence()))
    };
    Ok(!local.unbalanced_tags.is_empty() || local.finding_lists.iter().zip(absence_flags).any(has_defect))
}

/// Returns the query for the declarations that can produce `finding`, or `None` if its cause is not a style.
fn build_request<'a>(finding: &Finding, elements: &'a DefectElements) -> Option<AttributionRequest<'a>> {
    let (subject, cause) = (elements.subject.0.as_str(), elements.cause.0.as_str());
    let query_styles = |selector, properties: &[&str]| {
        AttributionQuery::new(QueryKind::Style, selector, properties.iter().map(|name| (*name).to_owned()).collect())
    };
    let shrink_by =
        |kind, selector, px: f64| AttributionQuery { px: -px, ..AttributionQuery::new(kind, selector, vec![]) };
    let (size_kind, offsets) = match finding.is_vertical {
        true => (QueryKind::Height, ["top", "bottom"]),
        false => (QueryKind::Width, ["left", "right"]),
    };
    let queries = match finding.check {
        Check::CoveredText | Check::CoveredControl => vec![
            query_styles(cause, &["transform", "scale", "translate"]),
            shrink_by(size_kind, cause, 1.0),
            query_styles(cause, &offsets),
        ],
        Check::Overflow if subject != cause => vec![AttributionQuery {
            selectors: vec![subject, cause],
            ..AttributionQuery::new(QueryKind::Inside, subject, vec![])
        }],
        Check::Overflow | Check::Clipped | Check::Truncated | Check::ClippedAway => {
            vec![AttributionQuery::new(QueryKind::Fits, subject, vec![])]
        }
        Check::PageOverflow => vec![shrink_by(QueryKind::Width, subject, finding.amount)],
        Check::LowContrast => vec![AttributionQuery::new(QueryKind::Contrast, subject, vec![])],
        Check::SmallText => vec![query_styles(subject, &["font-size"])],
        Check::OverlappingLines => vec![query_styles(subject, &["line-height"])],
        Check::StretchedImage => vec![shrink_by(size_kind, subject, 1.0)],
        Check::SqueezedText => vec![query_styles(subject, &["width", "max-width", "flex-basis"])],
        Check::Unclickable => vec![query_styles(cause, &["pointer-events"])],
        Check::Collapsed => vec![query_styles(subject, &[if finding.is_vertical { "height" } else { "width" }])],
        Check::Hidden => vec![AttributionQuery::new(QueryKind::Hidden, subject, vec![])],
        Check::BrokenImage | Check::ColumnMismatch => return None,
    };
    let nodes = vec![(subject, elements.subject.1), (cause, elements.cause.1)];
    Some(AttributionRequest { nodes, queries, limit: MAX_SOURCE_RULES })
}

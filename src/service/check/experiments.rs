//! The measurements that only a pair which would otherwise be DONE needs: the source, the data and the style's effect.

use super::loaded_pair::LoadedPair;
use super::observation::Observation;
use crate::assertion::evaluate::evaluate_assertion;
use crate::assertion::{ClauseInput, Evidence};
use crate::error::Result;
use crate::page::{Node, PageSession, SourceHashes};
use crate::scenario::Reproduction;
use crate::service::pair_locator::LocatedNodes;
use crate::snapshot::{ExpectedStyle, Match, Snapshot};
use crate::store::config::Config;
use crate::verdict::staleness::may_source_have_changed;
use crate::verdict::{self, ContentChange, Reason, VerdictInput};

const MAX_TESTED_MATCHES: usize = 8;
/// The properties that paint the edge of a box. Each entry includes its longhands.
const EDGE_PROPERTIES: [&str; 4] = ["border", "outline", "background", "box-shadow"];

/// Completes `observation` with each input that its verdict depends on.
pub fn run_experiments(
    session: &mut PageSession,
    (loaded_pair, located): (&LoadedPair, &LocatedNodes),
    observation: &mut Observation,
    source_hashes: &mut SourceHashes,
    config: &Config,
) -> Result<()> {
    let (pair, baseline, thresholds) = (&*loaded_pair.pair, loaded_pair.baseline(), &config.thresholds);
    if !pair.is_guard && observation.is_confirmed(loaded_pair) {
        observation.has_source_changed = true;
        return Ok(());
    }
    let explain = |observation: &Observation, has_source_changed| {
        let input = VerdictInput { has_source_changed, ..observation.to_verdict_input(loaded_pair) };
        verdict::compute_verdict(&input, thresholds).explanation
    };
    // A replay repeats the measurement of a pair that passes in the user's tab, and has the final say.
    let is_final = session.tab().is_owned() || baseline.scenario.reproduction != Reproduction::Reproduced;
    let is_passing = explain(observation, true).reason() == Reason::Done;
    if !is_final && is_passing && !pair.is_guard {
        observation.has_source_changed = true;
        return Ok(());
    }
    if is_final && (is_passing != pair.is_guard || pair.assertion.requires_same_appearance()) {
        observation.content_change = compare_content(session, loaded_pair, located)?;
    }
    // Hashing the sources takes one request per file.
    if explain(observation, true) != explain(observation, false) {
        let current_hashes = session.collect_source_hashes(&located.get_handles(), source_hashes)?;
        observation.has_source_changed = may_source_have_changed(&baseline.source_hashes, &current_hashes);
    }
    if is_final && !pair.is_guard && observation.get_reason(loaded_pair, thresholds) == Reason::Done {
        observation.ineffective_property =
            find_ineffective_property(session, loaded_pair, located, &observation.snapshot, config)?;
    }
    Ok(())
}

fn compare_content(
    session: &PageSession,
    loaded_pair: &LoadedPair,
    located: &LocatedNodes,
) -> Result<Option<ContentChange>> {
    let (pair, baseline) = (&*loaded_pair.pair, loaded_pair.baseline());
    let Some(provenance) = &baseline.provenance else { return Ok(None) };
    if located.nodes[0].0 != pair.selector {
        return Ok(Some(ContentChange::from_removal(provenance, session.tab().get_page_data())));
    }
    if pair.assertion.requires_absence() {
        return Ok(None);
    }
    let masked_selectors = [&pair.ignore[..], &baseline.dynamic_selectors].concat();
    let current = session.measure_provenance(&located.get_handles(), &masked_selectors)?;
    let change = ContentChange::from_provenances(provenance, &current);
    // The baseline's text includes that of the elements which were added to `ignore` later.
    let is_comparable = baseline.ignore == pair.ignore;
    Ok(Some(ContentChange {
        has_word_edit: change.has_word_edit && is_comparable,
        is_text_removed: change.is_text_removed && is_comparable,
        ..change
    }))
}

/// Returns the first property that failed in the baseline and whose new value does nothing.
fn find_ineffective_property(
    session: &mut PageSession,
    loaded_pair: &LoadedPair,
    located: &LocatedNodes,
    current: &Snapshot,
    config: &Config,
) -> Result<Option<String>> {
    let (assertion, Some(baseline)) = (&loaded_pair.pair.assertion, loaded_pair.baseline().get_measured_snapshot())
    else {
        return Ok(None);
    };
    let before =
        evaluate_assertion(assertion, ClauseInput { snapshot: baseline, ..ClauseInput::new(current, Some(baseline)) });
    let styles = assertion.0.iter().zip(before).filter_map(|(clause, before)| match clause.kind().get_evidence() {
        Evidence::StyleEffect { property, .. } => Some((property, before.has_failed())),
        _ => None,
    });
    let target_rect = current.target_rect();
    let masks: Vec<_> = current.masks.iter().map(|mask| mask.translate_by(-target_rect.x, -target_rect.y)).collect();
    let styles: Vec<(&str, bool)> = styles.collect();
    // A radius shows only on a painted edge, which another clause may ask to remove.
    let has_edge_clause = styles.iter().any(|(property, has_failed)| {
        *has_failed && !property.ends_with("radius") && EDGE_PROPERTIES.iter().any(|name| property.starts_with(name))
    });
    for ((property, has_failed), expected) in styles.into_iter().zip(&current.expected_styles) {
        if has_failed && verdict::is_painting_property(property) && !(has_edge_clause && property.ends_with("radius")) {
            let declarations = list_old_declarations(expected, baseline, current);
            if !session.test_style_effect(located.nodes[0].1, property, &declarations, &masks, config)? {
                return Ok(Some(property.to_owned()));
            }
        }
    }
    let input = ClauseInput::new(current, Some(baseline));
    for change in assertion.0.iter().filter_map(|clause| clause.kind().compare_matches(&input)) {
        if let Evidence::StyleEffect { property, .. } = change.evidence
            && verdict::is_painting_property(property)
            && !has_effect_on_matches(session, located.nodes[0].1, property, &change.fixed_matches, config)?
        {
            return Ok(Some(property.to_owned()));
        }
    }
    Ok(None)
}

/// Whether `property` has an effect on one of a sample of `fixed_matches`. It need not have one on all: the widest cell
/// of a column looks the same at any alignment.
fn has_effect_on_matches(
    session: &mut PageSession,
    target: Node,
    property: &str,
    fixed_matches: &[(&Match, &Match)],
    config: &Config,
) -> Result<bool> {
    for (old_match, new_match) in fixed_matches.iter().step_by(fixed_matches.len().div_ceil(MAX_TESTED_MATCHES).max(1))
    {
        let Some(expected) = new_match.snapshot.expected_styles.first() else { continue };
        let declarations = list_old_declarations(expected, &old_match.snapshot, &new_match.snapshot);
        if session.test_style_effect(target.with_handle(new_match.handle), property, &declarations, &[], config)? {
            return Ok(true);
        }
    }
    Ok(fixed_matches.is_empty())
}

/// Returns the baseline's value of each longhand of `expected` that has changed. A size that is still `auto` has not:
/// its new length is itself the effect of another declaration.
fn list_old_declarations(expected: &ExpectedStyle, baseline: &Snapshot, current: &Snapshot) -> Vec<(String, String)> {
    let get_old_value = |name: &String| {
        let ((old_value, _), (new_value, _)) = (baseline.styles.get(name)?, current.styles.get(name)?);
        // An empty value would remove the declaration, and an unset custom property has one.
        (old_value != new_value)
            .then(|| (name.clone(), if old_value.is_empty() { "initial" } else { old_value }.to_owned()))
    };
    expected.longhands.keys().filter_map(get_old_value).collect()
}

//! Resolves candidate properties to declarations, ranked by their likelihood of being the cause.

use super::cascade::{BlockOwner, Cascade, Declaration, DeclarationBlock};
use super::{AttributedRule, RuleKind};
use crate::sort::StableSort;

const MAX_LIBRARY_RULES: usize = 2;

/// A property of an element that may be the cause of a measurement.
#[derive(Debug, Clone, PartialEq)]
pub struct CandidateProperty<'a> {
    pub element: u32,
    /// The longhand, followed by every other property that sets it.
    pub properties: &'a [&'a str],
    /// Approximately 1 for the most direct cause.
    pub weight: f64,
    /// Whether the property currently occupies no space.
    pub is_zero: bool,
}

/// An existing declaration, or a rule to which one could be added.
#[derive(Debug, Clone, Copy)]
pub struct RankedDeclaration<'a> {
    pub element: u32,
    /// The ancestor that the rule applies to: 0 for `element` itself, 1 for its parent, and so on.
    pub level: usize,
    /// `None` if no author rule matches the element.
    pub block: Option<&'a DeclarationBlock>,
    pub declaration: Option<&'a Declaration>,
    /// The longhand that could be added, if `declaration` is `None`.
    pub property_to_add: Option<&'a str>,
    /// The candidate's properties, and the cascade in which they were resolved.
    pub properties: &'a [&'a str],
    pub cascade: &'a Cascade,
    pub score: f64,
}

/// Ranks the declarations behind `candidates`. `get_cascade` returns `None` for an element that was not queried before
/// the timeout.
pub fn rank_declarations<'a>(
    target_element: u32,
    candidates: &[CandidateProperty<'a>],
    get_cascade: impl Fn(u32) -> Option<&'a Cascade>,
) -> Vec<RankedDeclaration<'a>> {
    let find_insertion_point = |element, properties: &'a [&'a str]| {
        let cascade = get_cascade(element)?;
        Some(RankedDeclaration {
            element,
            level: 0,
            block: cascade.find_most_specific_rule(),
            declaration: None,
            property_to_add: properties.first().copied(),
            properties,
            cascade,
            score: 0.0,
        })
    };
    let mut scored: Vec<(f64, RankedDeclaration)> = Vec::new();
    for candidate in candidates {
        let Some(cascade) = get_cascade(candidate.element) else { continue };
        let mut chain = cascade.trace_declarations(candidate.properties);
        // A reset such as `* { margin: 0 }` is not the rule in which to change one element's spacing.
        let is_reset = |block: &DeclarationBlock| {
            candidate.is_zero && matches!(block.owner, BlockOwner::StyleSheet(_)) && !block.specificity_flags.1
        };
        let is_default = chain.first().map(|first| first.block.owner == BlockOwner::UserAgent || is_reset(first.block));
        chain.retain(|matched| is_default == Some(false) && matched.block.owner != BlockOwner::UserAgent);
        for (chain_index, matched) in chain.iter().enumerate() {
            let (block, declaration) = (Some(matched.block), Some(matched.declaration));
            let entry = RankedDeclaration {
                element: candidate.element,
                level: matched.level,
                block,
                declaration,
                property_to_add: None,
                properties: candidate.properties,
                cascade,
                score: 0.0,
            };
            // An inherited declaration affects many more elements, so it ranks lower.
            let weight_factor = if chain_index > 0 {
                0.6
            } else if matched.level > 0 && candidate.weight < 1.0 {
                0.75
            } else {
                1.0
            };
            scored.push((candidate.weight * weight_factor, entry));
        }
        let Some(insertion_point) = find_insertion_point(candidate.element, candidate.properties) else {
            continue;
        };
        let weight_factor = match (chain.first(), is_default) {
            (Some(first), _) if first.level == 0 => continue,
            (Some(_), _) => 0.3,
            // A user agent default is as valid a cause as an author declaration.
            (None, Some(true)) if !candidate.is_zero => 0.95,
            (None, _) => 0.7,
        };
        scored.push((
            candidate.weight * weight_factor * if insertion_point.block.is_some() { 1.0 } else { 0.8 },
            insertion_point,
        ));
    }
    scored.sort_stable_by(|a, b| b.0.total_cmp(&a.0));
    let mut ranked: Vec<RankedDeclaration> = Vec::new();
    for (score, entry) in scored {
        // Report at most one insertion point.
        let is_duplicate = |existing: &RankedDeclaration| {
            existing.declaration == entry.declaration && (entry.declaration.is_none() || existing.block == entry.block)
        };
        if !ranked.iter().any(is_duplicate) {
            ranked.push(RankedDeclaration { score, ..entry });
        }
    }
    if ranked.is_empty() { find_insertion_point(target_element, &[]).into_iter().collect() } else { ranked }
}

/// Merges the rules of each declaration into at most `limit` rules, by descending score. A location is listed once.
pub fn merge_rules(mut groups: Vec<(f64, Vec<AttributedRule>)>, limit: usize) -> Vec<AttributedRule> {
    groups.sort_stable_by(|a, b| b.0.total_cmp(&a.0));
    let mut merged: Vec<AttributedRule> = Vec::new();
    for rule in groups.into_iter().flat_map(|(_, rules)| rules) {
        let is_duplicate = |existing: &AttributedRule| {
            let is_same_tag =
                rule.kind == RuleKind::Prop && rule.declaration.is_none() && existing.kind == RuleKind::Prop;
            existing.location == rule.location
                && (is_same_tag || (existing.selector == rule.selector && existing.declaration == rule.declaration))
        };
        // The rules of a library would otherwise displace those that can be edited.
        let library_count = merged.iter().filter(|existing| existing.kind == RuleKind::Library).count();
        let is_empty = rule.location.file.is_none() && rule.declaration.is_none() && !merged.is_empty();
        if !is_empty
            && !merged.iter().any(is_duplicate)
            && (rule.kind != RuleKind::Library || library_count < MAX_LIBRARY_RULES)
        {
            merged.push(rule);
        }
    }
    merged.truncate(limit);
    merged
}

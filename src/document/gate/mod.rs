//! The gate: six checks that a change must pass.
//!
//! The gate validates the change, not pre-existing problems. Most checks therefore collect their findings before and
//! after the change, and fail only on a new finding.

mod css;
mod document_checks;
mod edit_scope;
mod embedded_code;
mod finding;
mod syntax;
mod unsafe_content;
mod xml;

use std::collections::HashMap;

use super::edit::EditPlan;
use super::gate_check::{CHECKS, GateCheck};
use super::splice::Splice;
use super::template_tags::TemplateSyntax;
use crate::error::{Code, Error, Result};
use crate::html::{DocumentFormat, Tree};
use crate::json::{Value, json};
use edit_scope::TreeSkeleton;
use finding::{CheckFailure, EditedRanges, GateFinding, format_source_excerpt};

/// The data about the old document that the gate needs after its tree is dropped.
pub(super) struct PreEditState<'a> {
    source: &'a str,
    finding_counts: HashMap<u64, usize>,
    skeleton: TreeSkeleton,
}

/// Validates a full replacement of `old` by `new`. There are no targets, so `NO_OUT_OF_BOUNDS` is skipped.
pub fn validate_rewrite(old: &str, new: &str, format: DocumentFormat) -> Result<()> {
    let to_edited_ranges = |splices| EditedRanges { splices, owners: vec![(None, true)] };
    let [all_old, all_new] = [old, new].map(|text| [Splice { old: 0..0, new: 0..text.len() }]);
    let old_counts = count_findings(&format.parse_source(old)?, &to_edited_ranges(&all_old), collect_findings);
    let changed = [Splice::from_difference(old.as_bytes(), new.as_bytes())];
    let mut failures = find_new_failures(
        old_counts,
        &format.parse_source(new)?,
        &to_edited_ranges(&all_new),
        &to_edited_ranges(&changed),
        collect_findings,
    );
    failures.extend(check_has_change(old, new));
    build_gate_result(&failures, |check| check != GateCheck::NoOutOfBounds)
}

impl<'a> PreEditState<'a> {
    /// Also sorts the edits of `plan` that share an offset, because only the tree determines their order.
    pub fn from_plan(tree: &Tree<'a>, plan: &mut EditPlan) -> PreEditState<'a> {
        let skeleton = TreeSkeleton::from_tree(tree, &mut plan.edits);
        let removed_ranges = edit_scope::to_identity_splices(&plan.edits);
        PreEditState {
            source: tree.source,
            finding_counts: count_findings(tree, &EditedRanges::from_plan(plan, &removed_ranges), collect_findings),
            skeleton,
        }
    }

    pub fn validate_result(
        self,
        tree: &Tree,
        plan: &EditPlan,
        splices: &[Splice],
        syntax: &TemplateSyntax,
    ) -> Result<()> {
        let to_failure = |(check, patch_index, reason): &(GateCheck, usize, String)| CheckFailure {
            check: *check,
            patch_index: Some(*patch_index),
            message: reason.clone(),
        };
        let (mut failures, inserted_ranges): (Vec<CheckFailure>, _) =
            (plan.rejections.iter().map(to_failure).collect(), EditedRanges::from_plan(plan, splices));
        failures.extend(check_has_change(self.source, tree.source).filter(|_| plan.rejections.is_empty()));
        let masked = syntax.mask_spans(tree.source, splices.iter().map(|splice| splice.new.clone()));
        if masked == tree.source {
            failures.extend(self.skeleton.compare_with_tree(self.source, tree, plan, splices));
            failures.extend(find_new_failures(
                self.finding_counts,
                tree,
                &inserted_ranges,
                &inserted_ranges,
                collect_findings,
            ));
        } else {
            let replaced = edit_scope::to_identity_splices(&plan.edits);
            let masked_old = syntax.mask_spans(self.source, replaced.iter().map(|splice| splice.old.clone()));
            let old_counts = count_findings(
                &tree.format.parse_source(&masked_old)?,
                &EditedRanges::from_plan(plan, &replaced),
                find_in_masked,
            );
            let masked_tree = tree.format.parse_source(&masked)?;
            failures.extend(self.skeleton.compare_with_tree(self.source, &masked_tree, plan, splices));
            failures.extend(find_new_failures(
                self.finding_counts,
                tree,
                &inserted_ranges,
                &inserted_ranges,
                find_in_unmasked,
            ));
            failures.extend(find_new_failures(
                old_counts,
                &masked_tree,
                &inserted_ranges,
                &inserted_ranges,
                find_in_masked,
            ));
        }
        build_gate_result(&failures, |_| true)
    }
}

type Finder = fn(&Tree, &EditedRanges, &mut dyn FnMut(GateFinding));

/// The checks for a text whose new template tags are masked. An unmasked tag can hide a script from the parser.
fn find_in_masked(tree: &Tree, edited_ranges: &EditedRanges, report: &mut dyn FnMut(GateFinding)) {
    syntax::find_syntax_errors(tree, edited_ranges, report);
    unsafe_content::find_unsafe_content(tree, report);
    if tree.format == DocumentFormat::Svg {
        xml::find_xml_errors(tree, report);
    }
}

/// The checks that also apply to the code inside template tags.
fn find_in_unmasked(tree: &Tree, _: &EditedRanges, report: &mut dyn FnMut(GateFinding)) {
    unsafe_content::find_unsafe_content(tree, report);
    document_checks::find_document_errors(tree, report);
    embedded_code::find_embedded_errors(tree, report);
}

fn collect_findings(tree: &Tree, edited_ranges: &EditedRanges, report: &mut dyn FnMut(GateFinding)) {
    syntax::find_syntax_errors(tree, edited_ranges, report);
    unsafe_content::find_unsafe_content(tree, report);
    document_checks::find_document_errors(tree, report);
    embedded_code::find_embedded_errors(tree, report);
    if tree.format == DocumentFormat::Svg {
        xml::find_xml_errors(tree, report);
    }
}

fn count_findings(tree: &Tree, edited_ranges: &EditedRanges, find: Finder) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    find(tree, edited_ranges, &mut |finding| *counts.entry(finding.key).or_default() += 1);
    counts
}

/// Returns the first new finding of each check. Among findings with equal keys, one that overlaps `changed` is
/// considered the new one.
fn find_new_failures(
    mut old_counts: HashMap<u64, usize>,
    tree: &Tree,
    edited_ranges: &EditedRanges,
    changed: &EditedRanges,
    find: Finder,
) -> Vec<CheckFailure> {
    let mut is_new = |finding: &GateFinding| {
        old_counts
            .get_mut(&finding.key)
            .filter(|remaining_count| **remaining_count > 0)
            .map(|remaining_count| *remaining_count -= 1)
            .is_none()
    };
    let (mut touched, mut untouched) = (Vec::new(), Vec::new());
    find(tree, edited_ranges, &mut |finding| match changed.find_overlapping_patch(&finding.span) {
        Some(patch_index) => touched.push((finding, patch_index)),
        None => untouched.extend(is_new(&finding).then_some((finding, None))),
    });
    touched.retain(|(finding, _)| is_new(finding));
    let find_failure = |check: GateCheck| {
        let (finding, patch_index) = touched.iter().chain(&untouched).find(|(finding, _)| finding.check == check)?;
        let message = format!("{} {}", format_source_excerpt(tree.source, finding.span.clone()), finding.description);
        Some(CheckFailure { check, patch_index: *patch_index, message })
    };
    CHECKS.iter().filter_map(|(check, ..)| find_failure(*check)).collect()
}

fn check_has_change(old: &str, new: &str) -> Option<CheckFailure> {
    (old == new).then(|| CheckFailure {
        check: GateCheck::HasChange,
        patch_index: None,
        message: "the result is identical to the current document".into(),
    })
}

fn build_gate_result(failures: &[CheckFailure], is_applicable: impl Fn(GateCheck) -> bool) -> Result<()> {
    let (mut checks, mut reasons, mut hints) = (Vec::<Value>::new(), String::new(), Vec::new());
    for (check, code, success_message, hint) in CHECKS.into_iter().filter(|(check, ..)| is_applicable(*check)) {
        let failure = failures.iter().find(|failure| failure.check == check);
        let (message, patch_index) =
            failure.map_or((success_message, None), |failure| (&failure.message, failure.patch_index));
        checks.push(json!({"code": code, "ok": failure.is_none(), "message": message, "patch": patch_index}));
        if failure.is_some() {
            let patch_suffix = patch_index.map(|patch_index| format!(", patches[{patch_index}]")).unwrap_or_default();
            reasons += &format!("\n  {code}{patch_suffix}: {message}");
            hints.push(hint);
        }
    }
    let Some(hint) = hints.first() else { return Ok(()) };
    let message = format!("the gate rejected the change, and nothing was written{reasons}");
    Err(Error::new(Code::GateFailed, message, *hint).into_rejection().with_detail("checks", checks))
}

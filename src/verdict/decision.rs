//! The decision table that turns the measurements of one pair into a verdict.

use super::change::Change;
use super::evidence::Comparison;
use super::explanation::{Explanation, Success};
use super::input::VerdictInput;
use super::pixel_diff::compute_ratio;
use super::reason::Reason;
use super::signature_diff::SignatureDiff;
use crate::assertion::evaluate::evaluate_assertion;
use crate::assertion::{ClauseInput, ClauseResult, Measure};
use crate::pair::{Pair, Thresholds};

#[derive(Debug, Clone, PartialEq)]
pub struct VerdictResult {
    pub explanation: Explanation,
    pub before: Measure,
    pub after: Measure,
    pub is_assertion_satisfied: bool,
    /// The differences from the baseline.
    pub changes: Vec<Change>,
}

impl VerdictResult {
    pub fn reason(&self) -> Reason {
        self.explanation.reason()
    }
}

/// Computes the verdict for `input`. The first rule that applies determines the explanation.
pub fn compute_verdict(input: &VerdictInput, thresholds: &Thresholds) -> VerdictResult {
    let VerdictInput { pair, baseline, current, .. } = *input;
    let AppearanceComparison { signature_diff, export_mismatch, is_same } = compare_appearance(input, thresholds);
    let baseline_snapshot = baseline.get_measured_snapshot();
    let clause_input = ClauseInput { is_guard: pair.is_guard, ..ClauseInput::new(current, baseline_snapshot) };
    let before =
        baseline_snapshot.map(|snapshot| evaluate_assertion(&pair.assertion, ClauseInput { snapshot, ..clause_input }));
    let after = evaluate_assertion(&pair.assertion, ClauseInput { is_same_appearance: is_same, ..clause_input });
    let clause_failure = explain_failing_clause(input, &after);
    let missing_evidence =
        Comparison { input, signature_diff: &signature_diff, thresholds }.find_missing_evidence(before.as_deref());
    let is_assertion_satisfied =
        clause_failure.is_none() && (missing_evidence.is_none() || !pair.assertion.requires_change());

    let explanation = explain_staleness(input)
        .or_else(|| explain_invisibility(input))
        .or_else(|| explain_noise(input, thresholds))
        .or(clause_failure)
        .or(missing_evidence.map(Explanation::NoEvidence))
        .or((input.side_effect_count > 0).then_some(Explanation::SideEffects { count: input.side_effect_count }))
        .unwrap_or_else(|| Explanation::Done(classify_success(pair)));
    VerdictResult {
        explanation,
        before: match before {
            _ if baseline.assertion != pair.assertion.to_string() => Measure::None,
            Some(before) => Measure::from_results(&before),
            None => pair.baseline_measure.clone(),
        },
        after: Measure::from_results(&after),
        is_assertion_satisfied,
        changes: signature_diff.changes.into_iter().chain(export_mismatch).collect(),
    }
}

struct AppearanceComparison {
    signature_diff: SignatureDiff,
    /// How an imported guard differs from its export file.
    export_mismatch: Option<Change>,
    /// `None` unless the assertion requires the same appearance.
    is_same: Option<bool>,
}

fn compare_appearance(input: &VerdictInput, thresholds: &Thresholds) -> AppearanceComparison {
    let VerdictInput { pair, baseline, current, .. } = *input;
    let imported_guard = baseline.imported_guard.as_ref();
    let has_local_baseline = imported_guard.is_none_or(|guard| guard.has_local_baseline);
    let signature_diff = if baseline.is_measured() && has_local_baseline && current.find_node(&pair.selector).is_some()
    {
        SignatureDiff::from_snapshots(baseline, current, &pair.ignore)
    } else {
        SignatureDiff::default()
    };
    if !pair.assertion.requires_same_appearance() {
        return AppearanceComparison { signature_diff, export_mismatch: None, is_same: None };
    }
    let export_mismatch = imported_guard.and_then(|guard| guard.find_mismatch(current.appearance.as_ref()));
    let is_same = export_mismatch.is_none()
        && (!has_local_baseline || Comparison { input, signature_diff: &signature_diff, thresholds }.is_unchanged());
    AppearanceComparison {
        signature_diff,
        export_mismatch: export_mismatch.map(Change::FromExport),
        is_same: Some(is_same),
    }
}

fn explain_staleness(input: &VerdictInput) -> Option<Explanation> {
    input.stale_url.map(|url| Explanation::PageStale { url: url.to_owned() })
}

/// If the assertion requires absence, one visible element is sufficient: either the target element, which fails the
/// assertion, or a surrounding element.
fn explain_invisibility(VerdictInput { pair, current, .. }: &VerdictInput) -> Option<Explanation> {
    if pair.assertion.requires_absence() {
        current.nodes.iter().all(|node| node.invisible_reason.is_some()).then_some(Explanation::LandmarksInvisible)
    } else {
        current.find_invisible_node().map(Explanation::NodeInvisible)
    }
}

fn explain_noise(input: &VerdictInput, thresholds: &Thresholds) -> Option<Explanation> {
    let noise_ratio = compute_ratio(input.current.noise_pixels, input.pixel_diff.total_pixels);
    (noise_ratio > thresholds.stability_floor).then_some(Explanation::Noisy { noise_ratio })
}

/// A clause that cannot be evaluated fails, unless evidence alone satisfies it.
fn explain_failing_clause(input: &VerdictInput, results: &[ClauseResult]) -> Option<Explanation> {
    let mut clauses = input.pair.assertion.0.iter().zip(results).enumerate();
    let (clause_index, (clause, result)) =
        clauses.find(|(_, (clause, result))| !result.has_passed() && !clause.requires_change())?;
    let clause_input = ClauseInput::new(input.current, input.baseline.get_measured_snapshot());
    let description = clause.kind().describe_failure(&result.measure, &clause_input);
    Some(Explanation::ClauseFails { clause_index, description })
}

fn classify_success(pair: &Pair) -> Success {
    if pair.is_guard {
        Success::GuardHolds
    } else if pair.assertion.requires_absence() {
        Success::ElementAbsent
    } else if pair.assertion.0.len() == 1 && pair.assertion.requires_change() {
        Success::AppearanceChanged
    } else {
        Success::AssertionHolds
    }
}

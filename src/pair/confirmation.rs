//! Records a pair as the user confirmed it, and detects later edits to the pair.

use std::collections::BTreeMap;

use super::{Pair, Thresholds};
use crate::assertion::Assertion;
use crate::assertion::evaluate::is_already_satisfied;
use crate::scenario::parse_steps;
use crate::snapshot::{Baseline, Viewport};
use crate::sort::CollectByInsertion;
use crate::url::route::Route;

/// A pair and the thresholds as the user confirmed them.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Confirmation {
    pub assertion: String,
    pub is_guard: bool,
    pub needs_assertion: bool,
    pub ignore: Vec<String>,
    pub steps: Vec<String>,
    pub additional_viewports: Vec<Viewport>,
    /// The keys under `oracle` that a verdict depends on.
    pub thresholds: BTreeMap<String, f64>,
    /// A hash of the baseline's metadata, which includes the hash of its image.
    pub baseline_hash: String,
    /// The time at which the baseline was replaced without user confirmation.
    pub replaced_at: Option<String>,
    /// Whether the pair is a guard that has passed at least once.
    pub has_passed: bool,
    /// `None` for a pair of the Node.js tool. A record of the first release gets it at the next check.
    pub target: Option<ConfirmedTarget>,
    /// The keys of the side effects that `confirm` has accepted.
    pub accepted_side_effects: Vec<u32>,
}

/// An edit that an unattended `confirm` accepted. It permits DONE, and the pair still shows as edited.
#[derive(Debug, Clone, PartialEq)]
pub struct AcceptedEdit {
    pub confirmation: Confirmation,
    pub accepted_at: String,
}

/// The confirmed selector of a pair, and the page or document on which it applies.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct ConfirmedTarget {
    pub selector: String,
    pub url: String,
    pub viewport: Viewport,
    pub file: Option<String>,
}

/// The differences between a pair and its `Confirmation`.
#[derive(Debug, Clone, PartialEq)]
pub struct UnconfirmedEdits {
    /// The assertion as the user confirmed it.
    pub confirmed_assertion: String,
    /// `false` if there is no confirmation record. `confirmed_assertion` is then the current assertion.
    pub is_recorded: bool,
    /// `Pair::is_guard` and `Pair::ignore` as the user confirmed them.
    pub confirmed_guard: bool,
    pub confirmed_ignore: Vec<String>,
    /// Whether the target, the scenario and the baseline are those that the user confirmed.
    pub is_baseline_confirmed: bool,
    /// A description of each difference.
    pub edits: Vec<String>,
    pub chinese_edits: Vec<String>,
}

impl Confirmation {
    pub fn from_pair(pair: &Pair, current_thresholds: &Thresholds) -> Confirmation {
        let Thresholds { epsilon, stability_floor, pixel_threshold, capture_margin, .. } = *current_thresholds;
        let thresholds = [
            ("epsilon", epsilon),
            ("stability_floor", stability_floor),
            ("pixel_threshold", pixel_threshold),
            ("capture_margin", capture_margin),
        ];
        Confirmation {
            assertion: pair.assertion.to_string(),
            is_guard: pair.is_guard,
            needs_assertion: pair.needs_assertion,
            ignore: pair.ignore.clone(),
            steps: pair.scenario.steps.iter().map(ToString::to_string).collect(),
            additional_viewports: pair.scenario.additional_viewports.clone(),
            thresholds: thresholds.into_iter().map(|(key, value)| (key.to_owned(), value)).collect_by_insertion(),
            target: pair.page_context().map(|page_context| ConfirmedTarget {
                selector: pair.selector.clone(),
                url: page_context.url.clone(),
                viewport: page_context.viewport,
                file: pair.document_path().map(str::to_owned),
            }),
            ..Confirmation::default()
        }
    }

    /// Whether `pair` names another route, viewport, document or element than `target`.
    fn is_retargeted(&self, pair: &Pair) -> bool {
        let Some(target) = &self.target else { return false };
        let Some(page_context) = pair.page_context() else { return true };
        let is_same_route = page_context.url == target.url
            || (target.file.is_none()
                && Route::from_url(&page_context.url).is_same_ignoring_origin(&Route::from_url(&target.url)));
        // While the baseline is the confirmed one, its anchors verify that a new selector matches the same element.
        let is_same_element = pair.selector == target.selector || self.replaced_at.is_none();
        !(is_same_route
            && is_same_element
            && page_context.viewport == target.viewport
            && pair.document_path() == target.file.as_deref())
    }

    /// Returns `pair` and `current_thresholds` with the confirmed values. `None` if `assertion` does not parse.
    fn restore_pair(
        &self,
        pair: &Pair,
        current_thresholds: &Thresholds,
        baseline: &Baseline,
    ) -> Option<(Pair, Thresholds)> {
        // `has_passed` without `is_guard` means that an unattended rebaseline made it a guard.
        let mut restored =
            Pair { is_guard: self.is_guard || self.has_passed, ignore: self.ignore.clone(), ..pair.clone() };
        restored.scenario.steps = parse_steps(&self.steps).ok()?;
        restored.scenario.additional_viewports.clone_from(&self.additional_viewports);
        if self.assertion != pair.assertion.to_string() {
            let confirmed = Assertion::parse(&self.assertion).ok()?;
            // Clauses that pass in the baseline yield no evidence. They must still pass, beside the edited ones.
            let passes_in_baseline =
                baseline.get_measured_snapshot().is_some_and(|snapshot| is_already_satisfied(&confirmed, snapshot));
            if passes_in_baseline && !restored.is_guard && !pair.assertion.requires_absence() {
                restored
                    .assertion
                    .0
                    .extend(confirmed.0.into_iter().filter(|clause| !pair.assertion.0.contains(clause)));
            } else {
                restored.assertion = confirmed;
            }
        }
        let get_threshold = |key: &str, current: f64| self.thresholds.get(key).copied().unwrap_or(current);
        let thresholds = Thresholds {
            epsilon: get_threshold("epsilon", current_thresholds.epsilon),
            stability_floor: get_threshold("stability_floor", current_thresholds.stability_floor),
            pixel_threshold: get_threshold("pixel_threshold", current_thresholds.pixel_threshold),
            capture_margin: get_threshold("capture_margin", current_thresholds.capture_margin),
            ..*current_thresholds
        };
        Some((restored, thresholds))
    }

    /// Returns the confirmed and accepted variants of an edited `pair`, one of which must pass too. The list is empty
    /// if none can be restored. Returns `None` if `pair` and `current_thresholds` equal a variant. `baseline_hash` is
    /// the hash of `baseline`, or empty.
    pub fn list_confirmed_variants(
        &self,
        accepted_edit: Option<&AcceptedEdit>,
        pair: &Pair,
        current_thresholds: &Thresholds,
        baseline: &Baseline,
        baseline_hash: &str,
    ) -> Option<Vec<(Pair, Thresholds)>> {
        let confirmations = std::iter::once(self).chain(accepted_edit.map(|edit| &edit.confirmation));
        let variants: Vec<_> = confirmations
            .filter(|confirmation| confirmation.baseline_hash == baseline_hash && !confirmation.is_retargeted(pair))
            .filter_map(|confirmation| confirmation.restore_pair(pair, current_thresholds, baseline))
            .collect();
        (!variants.iter().any(|variant| variant.0 == *pair && variant.1 == *current_thresholds)).then_some(variants)
    }

    /// Updates the record for the baseline in `latest`, which an unattended rebaseline took at `timestamp`.
    pub fn replace_baseline(&mut self, latest: &Confirmation, timestamp: &str) {
        (self.baseline_hash, self.has_passed) = (latest.baseline_hash.clone(), latest.has_passed);
        self.replaced_at = Some(timestamp.to_owned());
        self.accepted_side_effects.clear();
        self.target = self.target.take().or_else(|| latest.target.clone());
    }
}

/// Compares `pair` with `confirmation`. `baseline_hash` is the hash of the baseline's metadata, if that was read.
/// Returns `None` if nothing differs, and for an unconfirmed legacy pair of the Node.js tool.
pub fn find_unconfirmed_edits(
    confirmation: Option<&Confirmation>,
    accepted_edit: Option<&AcceptedEdit>,
    pair: &Pair,
    current_thresholds: &Thresholds,
    baseline_hash: Option<&str>,
) -> Option<UnconfirmedEdits> {
    let current = Confirmation::from_pair(pair, current_thresholds);
    let Some(confirmation) = confirmation else {
        let edits = vec!["there is no record that a user confirmed the pair".to_owned()];
        return pair.page_context().is_some().then_some(UnconfirmedEdits {
            confirmed_assertion: current.assertion,
            is_recorded: false,
            confirmed_guard: current.is_guard,
            confirmed_ignore: current.ignore,
            is_baseline_confirmed: false,
            edits,
            chinese_edits: vec!["没有用户确认过这条标注的记录".to_owned()],
        });
    };
    let thresholds = confirmation.thresholds.iter().map(|(key, old_value)| {
        current.thresholds.get(key).filter(|new_value| *new_value != old_value).map(|new_value| {
            (
                format!("oracle.{key} was {old_value} and is {new_value}"),
                format!("oracle.{key} 从 {old_value} 改成了 {new_value}"),
            )
        })
    });
    let to_owned = |english: &str, chinese: &str| (english.to_owned(), chinese.to_owned());
    let edits = [
        (current.assertion != confirmation.assertion).then(|| to_owned("the assertion was changed", "断言被改过")),
        (confirmation.needs_assertion && !current.needs_assertion && current.assertion == confirmation.assertion)
            .then(|| to_owned("`needs_assertion` was removed", "needs_assertion 被删除了")),
        (current.is_guard && !confirmation.is_guard)
            .then(|| to_owned("the pair was made a guard, which needs no change", "被改成了不需要修改的守护项")),
        (!current.is_guard && confirmation.is_guard).then(|| to_owned("the pair is no longer a guard", "不再是守护项")),
        (pair.unmeasured_reason().is_some() && !confirmation.baseline_hash.is_empty())
            .then(|| to_owned("the pair was marked `unmeasured`", "被标成了 unmeasured")),
        (current.ignore != confirmation.ignore).then(|| to_owned("the `ignore` list was changed", "ignore 列表被改过")),
        (current.steps != confirmation.steps).then(|| to_owned("the steps were changed", "步骤被改过")),
        (current.additional_viewports != confirmation.additional_viewports)
            .then(|| to_owned("the `also_on` list was changed", "also_on 列表被改过")),
        confirmation.is_retargeted(pair).then(|| {
            to_owned("its `selector`, `url`, `viewport` or document was changed", "选择器、地址、视口或文档被改过")
        }),
        confirmation.replaced_at.as_ref().map(|timestamp| {
            (format!("the baseline was replaced at {timestamp}"), format!("基准在 {timestamp} 被替换"))
        }),
        baseline_hash
            .filter(|hash| *hash != confirmation.baseline_hash)
            .map(|_| to_owned("the baseline's files were changed", "基准文件被改过")),
        accepted_edit
            .filter(|edit| {
                !edit
                    .confirmation
                    .accepted_side_effects
                    .iter()
                    .all(|key| confirmation.accepted_side_effects.contains(key))
            })
            .map(|_| to_owned("side effects were accepted", "副作用被接受了")),
    ];
    let (mut edits, mut chinese_edits): (Vec<String>, Vec<String>) =
        edits.into_iter().chain(thresholds).flatten().unzip();
    if let Some(AcceptedEdit { accepted_at, .. }) = accepted_edit.filter(|_| !edits.is_empty()) {
        edits.push(format!("an unattended call accepted an edit at {accepted_at}"));
        chinese_edits.push(format!("一次无人值守的调用在 {accepted_at} 接受了改动"));
    }
    (!edits.is_empty()).then(|| UnconfirmedEdits {
        confirmed_assertion: confirmation.assertion.clone(),
        is_recorded: true,
        confirmed_guard: confirmation.is_guard,
        confirmed_ignore: confirmation.ignore.clone(),
        is_baseline_confirmed: !confirmation.is_retargeted(pair)
            && (&current.steps, &current.additional_viewports)
                == (&confirmation.steps, &confirmation.additional_viewports)
            && confirmation.replaced_at.is_none()
            && baseline_hash.is_none_or(|hash| hash == confirmation.baseline_hash),
        edits,
        chinese_edits,
    })
}

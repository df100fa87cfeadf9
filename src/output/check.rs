//! Formats the result of a check as JSON and as text.

use super::pagination::{Pager, ResultPage};
use super::pair::{
    add_scenario, add_status_flags, format_failure, format_pair, format_status_flags, serialize_failure, serialize_pair,
};
use super::side_effects::{SideEffectList, serialize_with_sources};
use super::{CommandOutput, ExitStatus};
use crate::assertion::Measure;
use crate::attribution::SourceAttribution;
use crate::error::Result;
use crate::json::{Map, Value, json, to_json_number};
use crate::pair::Pair;
use crate::service::Frontend;
use crate::service::check::{CheckError, CheckResult, PairEvaluation, PairResult};
use crate::sort::StableSort;
use crate::store::PairEntry;
use crate::store::events::Event;
use crate::text::{collapse_whitespace, truncate_text};
use crate::verdict::{Change, Reason, Verdict, VerdictResult, compute_ratio};

/// The maximum length of a note, and of the list of changes, in the text output.
const MAX_EXCERPT_BYTES: usize = 160;
/// The size budget for one result's text. `source` is limited to the bytes that remain.
const MAX_RESULT_TEXT_BYTES: usize = 990;
/// With at least this many results, DONE results are abbreviated in the text output. For agents they are also
/// abbreviated in JSON, and sorted last.
const MIN_RESULTS_FOR_ABBREVIATION: usize = 25;

pub struct CheckOutput {
    result: CheckResult,
    pager: Pager,
    is_for_agent: bool,
    is_interactive: bool,
}

impl CheckOutput {
    pub fn new(mut result: CheckResult, frontend: &dyn Frontend, pager: Pager) -> CheckOutput {
        let (is_for_agent, result_count) = (!frontend.is_user(), result.pair_results.len());
        result.pair_results.sort_stable_by_key(|pair_result| is_for_agent && is_abbreviated(pair_result, result_count));
        CheckOutput { result, pager, is_for_agent, is_interactive: frontend.is_interactive() }
    }

    /// Like [`CheckOutput::new`]. A result whose verdicts could not be stored becomes the `result` detail of the error.
    pub fn from_result(
        result: std::result::Result<CheckResult, CheckError>,
        frontend: &dyn Frontend,
        pager: Pager,
    ) -> Result<CheckOutput> {
        match result {
            Ok(result) => Ok(CheckOutput::new(result, frontend, pager)),
            Err(CheckError { error, unrecorded_result: None }) => Err(error),
            Err(CheckError { error, unrecorded_result: Some(result) }) => {
                Err(error.with_detail("result", CheckOutput::new(*result, frontend, pager).to_json()))
            }
        }
    }

    pub(super) fn pair_results(&self) -> &[PairResult] {
        &self.result.pair_results
    }

    fn get_page(&self) -> ResultPage<'_, PairResult, impl Fn(&PairResult) -> Value> {
        self.pager.get_page(&self.result.pair_results, |pair_result| {
            let PairEntry { id, selector, .. } = &pair_result.entry;
            let result = match pair_result.get_pair_and_evaluation() {
                _ if self.is_for_agent && is_abbreviated(pair_result, self.result.pair_results.len()) => {
                    json!({"node": selector, "anchor_id": id, "verdict": "DONE", "reason_code": pair_result.reason_code()})
                }
                Ok((pair, evaluation)) => self.serialize_result(pair, evaluation),
                Err(error) => add_scenario(serialize_failure(id, selector, error), &pair_result.entry),
            };
            add_status_flags(result, &pair_result.status)
        })
    }

    fn serialize_result(&self, pair: &Pair, evaluation: &PairEvaluation) -> Value {
        let PairEvaluation { verdict_result, element_match, .. } = evaluation;
        let mut result = serialize_pair(pair);
        let required_fields = [
            ("url", pair.document().is_none().then_some(evaluation.url.as_str()).into()),
            ("tab", evaluation.tab_id.as_deref().unwrap_or("background").into()),
            ("device", evaluation.viewport.map(|viewport| viewport.to_string()).into()),
            ("matched_by", element_match.method.name().into()),
            ("match_score", to_json_number(element_match.score)),
            ("before", verdict_result.before.to_json()),
            ("after", verdict_result.after.to_json()),
            ("assertion_pass", verdict_result.is_assertion_satisfied.into()),
            ("render_diff", self.serialize_pixel_diff(evaluation)),
            ("verdict", verdict_result.reason().verdict().name().into()),
            ("reason_code", verdict_result.reason().code().into()),
            ("reason", verdict_result.explanation.to_string().into()),
            ("checked_at", self.result.checked_at.as_str().into()),
        ];
        let optional_fields = [
            ("hint", get_hint(evaluation).map(Value::from)),
            ("changes", (!verdict_result.changes.is_empty()).then(|| json!(describe_changes(&verdict_result.changes)))),
            (
                "side_effects",
                (!evaluation.side_effects.is_empty()).then(|| serialize_with_sources(&evaluation.side_effects)),
            ),
            ("proposal_before", evaluation.proposal_result.as_ref().map(|result| result.before.to_json())),
            ("proposal_after", evaluation.proposal_result.as_ref().map(|result| result.after.to_json())),
            ("source", evaluation.source.as_ref().map(SourceAttribution::to_json)),
        ];
        let optional_fields = optional_fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
        required_fields.into_iter().chain(optional_fields).for_each(|(key, value)| result[key] = value);
        result
    }

    fn serialize_pixel_diff(&self, evaluation: &PairEvaluation) -> Value {
        let PairEvaluation { pixel_diff, noise_pixels, image_paths: [after_path, diff_path], .. } = evaluation;
        let to_pixel_ratio =
            |pixels: u64| to_json_number((compute_ratio(pixels, pixel_diff.total_pixels) * 1e6).round() / 1e6);
        json!({
            "changed_px": pixel_diff.changed_pixels,
            "total_px": pixel_diff.total_pixels,
            "ratio": to_pixel_ratio(pixel_diff.changed_pixels),
            "noise_ratio": to_pixel_ratio(*noise_pixels),
            "epsilon": to_json_number(self.result.thresholds.epsilon),
            "stability_floor": to_json_number(self.result.thresholds.stability_floor),
            "artifact": after_path,
            "diff_artifact": diff_path,
        })
    }
}

/// Whether `pair_result`, as one of `result_count` results, is shown in its short form.
fn is_abbreviated(pair_result: &PairResult, result_count: usize) -> bool {
    result_count >= MIN_RESULTS_FOR_ABBREVIATION && pair_result.verdict() == Verdict::Done
}

fn get_hint(evaluation: &PairEvaluation) -> Option<&'static str> {
    let is_proposal_done = evaluation.proposal_result.as_ref().is_some_and(|result| result.reason() == Reason::Done);
    match evaluation.verdict_result.reason() {
        Reason::NoVisibleChange if is_proposal_done => Some(
            "Only the proposal is met. If it says all that the note asks for, ask the user to accept it on the pin.",
        ),
        Reason::PageStale => Some("Check again with --reload."),
        Reason::Noisy => Some(
            "Check again when the page is idle, or ask the user to list the dynamic element under the pair's `ignore`.",
        ),
        Reason::SideEffects => Some("Keep the fix, and repair what it broke. If that is intended, tell the user."),
        Reason::UnconfirmedEdit => Some(
            "Undo the edit to steer.yaml or the thresholds, and fix the page. If the pair seems wrong, tell the user.",
        ),
        _ => None,
    }
}

/// Formats one pair's result in full, with as much source attribution as fits in `MAX_RESULT_TEXT_BYTES`.
pub fn format_pair_result(pair_result: &PairResult) -> String {
    format_listed_result(pair_result, &SideEffectList::default())
}

/// Like `format_pair_result`, and omits the side effects that `listed` has from an earlier pair.
fn format_listed_result(pair_result: &PairResult, listed: &SideEffectList) -> String {
    let text = match pair_result.get_pair_and_evaluation() {
        Ok((pair, evaluation)) => format_evaluation(pair, evaluation, listed),
        Err(error) => format_failure(&pair_result.entry.id, &pair_result.entry.selector, error),
    };
    let text = text + &format_status_flags(&pair_result.status);
    let source = pair_result.evaluation.as_ref().ok().and_then(|evaluation| evaluation.source.as_ref());
    let lines =
        source.map(|source| source.format_lines(MAX_RESULT_TEXT_BYTES.saturating_sub(text.len()))).unwrap_or_default();
    lines.iter().fold(text, |text, line| format!("{text}\n  {}", collapse_whitespace(line)))
}

fn describe_changes(changes: &[Change]) -> Vec<String> {
    changes.iter().map(Change::to_string).collect()
}

fn format_evaluation(pair: &Pair, evaluation: &PairEvaluation, listed: &SideEffectList) -> String {
    let VerdictResult { explanation, before, after, changes, .. } = &evaluation.verdict_result;
    let (reason, explanation, changes) = (explanation.reason(), explanation.to_string(), describe_changes(changes));
    let measure_text = if *after == Measure::None {
        String::new()
    } else {
        collapse_whitespace(&format!("(was {before}, is {after})"))
    };
    let assertion = pair.assertion.to_string();
    let explanation =
        if assertion.len() > MAX_EXCERPT_BYTES / 2 { explanation.replace(&assertion, "it") } else { explanation };
    let location_prefix = if evaluation.tab_id.is_some() { "in" } else { "in a background tab on" };
    let has_several_devices = !pair.scenario.additional_viewports.is_empty() && reason != Reason::Done;
    let device = evaluation.viewport.filter(|_| has_several_devices).map(|viewport| format!(" at {viewport}"));
    let device = device.unwrap_or_default();
    let lines = [
        get_hint(evaluation).map(|hint| format!("next: {hint}")),
        (!changes.is_empty()).then(|| format!("changes: {}", truncate_text(&changes.join("; "), MAX_EXCERPT_BYTES))),
        pair.document().is_none().then(|| format!("judged {location_prefix} {}", evaluation.url)),
        Some(format!("images: {} {}", evaluation.image_paths[0], evaluation.image_paths[1])),
    ];
    let truncated_pair = Pair { note: truncate_text(&pair.note, MAX_EXCERPT_BYTES), ..pair.clone() };
    let heading = format!("{:9} {} {measure_text}", reason.verdict().name(), format_pair(&truncated_pair));
    std::iter::once(format!("{}{device}: {explanation}", reason.code()))
        .chain(listed.format_lines(&pair.id, &evaluation.side_effects))
        .chain(lines.into_iter().flatten())
        .fold(heading.trim_end().to_owned(), |text, line| format!("{text}\n  {}", collapse_whitespace(&line)))
}

impl CommandOutput for CheckOutput {
    fn to_json(&self) -> Value {
        let counts = self.result.count_verdicts().into_iter();
        let counts: Map<_, _> = counts.map(|(verdict, count)| (verdict.name().to_owned(), count.into())).collect();
        let summary = json!({"verdict": self.result.get_overall_verdict().name(), "counts": counts});
        self.get_page().to_json(summary, "results")
    }

    fn format_text(&self) -> String {
        let (pair_results, listed) = (self.pair_results(), SideEffectList::default());
        let mut text = self.get_page().format_text(|pair_result| {
            if is_abbreviated(pair_result, pair_results.len()) {
                format!("DONE      [{}]{}", pair_result.entry.id, format_status_flags(&pair_result.status))
            } else {
                format_listed_result(pair_result, &listed)
            }
        });
        let is_unconfirmed = |pair_result: &PairResult| pair_result.reason_code() == Reason::UnconfirmedEdit.code();
        if self.is_interactive && pair_results.iter().any(is_unconfirmed) {
            text += "\n\nTo accept an edit of your own: nodepact confirm ID";
        }
        if self.is_interactive && pair_results.iter().any(|pair_result| !pair_result.status.side_effects().is_empty()) {
            text += "\n\nTo accept side effects that you intend: nodepact confirm ID";
        }
        if pair_results.len() != 1 {
            let counts = self.result.count_verdicts().into_iter();
            let counts: Vec<String> = counts.map(|(verdict, count)| format!("{count} {}", verdict.name())).collect();
            text += &format!("\n\n{}: {}", self.result.get_overall_verdict().name(), counts.join(", "));
        }
        text
    }

    fn get_images(&self) -> &[Vec<u8>] {
        &self.result.images
    }

    fn get_exit_status(&self) -> ExitStatus {
        match self.result.get_overall_verdict() {
            Verdict::Done => ExitStatus::Success,
            Verdict::NotDone | Verdict::Unstable => ExitStatus::Failure,
            Verdict::Error => ExitStatus::Error,
        }
    }

    fn get_events(&self) -> Vec<Event> {
        self.result.list_events()
    }
}

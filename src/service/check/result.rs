//! The typed result of a check.

use std::collections::BTreeMap;

use crate::assertion::Measure;
use crate::attribution::{AttributedRule, SourceAttribution};
use crate::error::{Code, Error, Result};
use crate::page::LocatedNode;
use crate::pair::{Pair, Thresholds};
use crate::scenario::Viewport;
use crate::snapshot::appearance::Appearance;
use crate::store::events::{EditSummary, Event, VerdictEvent};
use crate::store::{LastVerdict, PairEntry, PairStatus, VerdictSummary};
use crate::text::truncate_text;
use crate::url::redact::redact_text;
use crate::verdict::pixel_diff::PixelDiff;
use crate::verdict::side_effects::SideEffect;
use crate::verdict::{Explanation, MissingEvidence, Verdict, VerdictResult};

/// The maximum length of each text in a `VerdictSummary`.
const MAX_SUMMARY_BYTES: usize = 300;

pub struct CheckResult {
    pub pair_results: Vec<PairResult>,
    pub thresholds: Thresholds,
    pub checked_at: String,
    /// The PNG images that `CheckOptions::should_load_images` requests.
    pub images: Vec<Vec<u8>>,
}

/// The failure of a whole check. The error of a single pair is in its `PairResult`.
pub struct CheckError {
    pub error: Error,
    /// The result, if the pairs were evaluated but their verdicts could not be stored.
    pub unrecorded_result: Option<Box<CheckResult>>,
}

pub struct PairResult {
    pub entry: PairEntry,
    pub evaluation: Result<PairEvaluation>,
    pub status: PairStatus,
    /// For a pair on a document, the version that was rendered.
    pub version: Option<String>,
    pub previous_verdict: Option<Verdict>,
}

pub struct PairEvaluation {
    pub verdict_result: VerdictResult,
    /// `None` without a proposal, and if the pair fails its own assertion.
    pub proposal_result: Option<VerdictResult>,
    pub pixel_diff: PixelDiff,
    pub noise_pixels: u64,
    pub render_hash: u32,
    /// Only if the assertion compares appearances.
    pub appearance: Option<Appearance>,
    /// The device on which this result was measured.
    pub viewport: Option<Viewport>,
    /// The paths of the after and the diff image.
    pub image_paths: [String; 2],
    /// The name under which the store has those images.
    pub image_name: String,
    pub element_match: LocatedNode,
    pub url: String,
    /// The browser's id of the evaluated tab, or `None` for a background tab that nodepact opened.
    pub tab_id: Option<String>,
    pub source: Option<SourceAttribution>,
    /// Worst first, each with the declaration behind it.
    pub side_effects: Vec<(SideEffect, Option<AttributedRule>)>,
}

impl From<Error> for CheckError {
    fn from(error: Error) -> CheckError {
        CheckError { error, unrecorded_result: None }
    }
}

impl CheckResult {
    /// Returns the worst verdict of any pair.
    pub fn get_overall_verdict(&self) -> Verdict {
        self.pair_results.iter().map(PairResult::verdict).max().unwrap_or(Verdict::Error)
    }

    pub fn count_verdicts(&self) -> BTreeMap<Verdict, usize> {
        let mut counts = BTreeMap::new();
        self.pair_results.iter().for_each(|pair_result| *counts.entry(pair_result.verdict()).or_default() += 1);
        counts
    }

    /// Returns one verdict event per pair, for the activity log.
    pub fn list_events(&self) -> Vec<Event> {
        self.pair_results.iter().map(PairResult::to_event).collect()
    }
}

impl PairResult {
    pub fn verdict(&self) -> Verdict {
        self.evaluation.as_ref().map_or(Verdict::Error, |evaluation| evaluation.verdict_result.reason().verdict())
    }

    pub fn reason_code(&self) -> &'static str {
        self.evaluation
            .as_ref()
            .map_or_else(|error| error.code.name(), |evaluation| evaluation.verdict_result.reason().code())
    }

    /// Whether the pair is not DONE, but an edit to the page could make it DONE.
    pub fn can_still_pass(&self) -> bool {
        let transient_codes =
            [Code::AnchorNotFound, Code::PageChanged, Code::PageUnresponsive, Code::WrongPage, Code::StateUnavailable];
        self.evaluation
            .as_ref()
            .map_or_else(|error| transient_codes.contains(&error.code), |_| self.verdict() != Verdict::Done)
    }

    pub fn get_pair_and_evaluation(&self) -> std::result::Result<(&Pair, &PairEvaluation), &Error> {
        Ok((self.entry.pair.as_ref()?, self.evaluation.as_ref()?))
    }

    /// Makes this result the last verdict of `status`. `assets` has the stamps of the files that a document requested.
    pub(super) fn update_last_verdict(
        &mut self,
        checked_at: &str,
        assets: Option<BTreeMap<String, String>>,
        is_from_panel: bool,
    ) {
        let Ok(pair) = &self.entry.pair else { return };
        let evaluation = self.evaluation.as_ref();
        let latest = LastVerdict {
            reason: evaluation.map(|evaluation| evaluation.verdict_result.reason()).map_err(|error| error.code),
            summary: self.build_summary(),
            checked_at: checked_at.to_owned(),
            assertion: pair.assertion.to_string(),
            version: self.version.clone(),
            assets: assets.unwrap_or_default(),
            is_panel_only: is_from_panel && self.status.last_verdict.as_ref().is_none_or(|last| last.is_panel_only),
            render_hash: evaluation.ok().map(|evaluation| evaluation.render_hash),
            side_effects: evaluation
                .iter()
                .flat_map(|found| &found.side_effects)
                .map(|(effect, _)| effect.clone())
                .collect(),
        };
        self.previous_verdict = self.status.update_verdict(latest);
    }

    fn build_summary(&self) -> VerdictSummary {
        let evaluation = match &self.evaluation {
            Ok(evaluation) => evaluation,
            Err(error) => {
                let [message, chinese_message] =
                    [&error.message, &error.format_chinese()].map(|text| format_excerpt(text));
                return VerdictSummary { message, chinese_message, ..Default::default() };
            }
        };
        let explanation = &evaluation.verdict_result.explanation;
        let cause = match explanation {
            Explanation::ProposalFails(_) => "proposal_fails",
            Explanation::NoEvidence(MissingEvidence::AlreadySatisfied) => "already_satisfied",
            Explanation::NoEvidence(MissingEvidence::IneffectiveStyle) => "ineffective_style",
            Explanation::NoEvidence(MissingEvidence::ContentRemoved) => "content_removed",
            Explanation::NoEvidence(MissingEvidence::LiveData) => "live_data",
            Explanation::NoEvidence(MissingEvidence::OnlyNeighborsChanged) => "only_neighbors_changed",
            Explanation::NoEvidence(MissingEvidence::SameSource) => "same_source",
            _ => "",
        };
        let measured = evaluation.proposal_result.as_ref().unwrap_or(&evaluation.verdict_result);
        let [before, after] = [&measured.before, &measured.after].map(|measure| {
            if *measure == Measure::None { String::new() } else { format_excerpt(&measure.to_string()) }
        });
        let message = format_excerpt(&explanation.to_string());
        VerdictSummary { cause: cause.to_owned(), message, chinese_message: String::new(), before, after }
    }

    fn to_event(&self) -> Event {
        let (pair, evaluation) = (self.entry.pair.as_ref().ok(), self.evaluation.as_ref().ok());
        Event::Verdict(VerdictEvent {
            pair_id: self.entry.id.clone(),
            selector: self.entry.selector.clone(),
            assertion: pair.map(|pair| pair.assertion.to_string()),
            measure: evaluation.map_or(Measure::None, |evaluation| evaluation.verdict_result.after.clone()),
            verdict: self.verdict().name().to_owned(),
            reason_code: self.reason_code().to_owned(),
            previous_verdict: self.previous_verdict.map(|verdict| verdict.name().to_owned()),
            version_id: self.version.clone(),
            unconfirmed_edits: self.status.edited.as_ref().map(|edited| EditSummary {
                confirmed_assertion: edited.confirmed_assertion.clone(),
                descriptions: edited.edits.clone(),
            }),
            is_regression: self.status.is_regression(),
        })
    }
}

fn format_excerpt(text: &str) -> String {
    truncate_text(&redact_text(text), MAX_SUMMARY_BYTES)
}

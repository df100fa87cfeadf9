//! Builds what the panel of a pin and the note list display.

use crate::assertion::Assertion;
use crate::debug_log::DiscardError;
use crate::draft::{Confidence, DraftAssertion};
use crate::error::Result;
use crate::page::note_form::{DraftOption, NoteSummary, PinDetails, PinImage, PinMessage, PinSideEffect};
use crate::pair::Pair;
use crate::pair::thread::Proposal;
use crate::pixels::Image;
use crate::service::ServiceContext;
use crate::service::pair_rows::{self, PairRow};
use crate::store::{PairStatus, Store};
use crate::text::to_base64;
use crate::verdict::Verdict;

/// The longest side of an image in the panel, in pixels.
const MAX_IMAGE_SIDE: u32 = 2000;

/// Lists the valid notes that are not dismissed, on every route.
pub fn list_notes(store: &Store) -> Result<Vec<NoteSummary>> {
    let rows = pair_rows::load_untracked_rows(store, None)?;
    let shown_rows = rows.iter().filter(|row| !row.is_dismissed());
    Ok(shown_rows.filter_map(|row| Some(build_summary(row, row.entry.pair.as_ref().ok()?))).collect())
}

/// Returns what the agent awaits from the user: `question`, `proposal`, or an empty string.
pub fn get_request(status: &PairStatus) -> &'static str {
    match (status.thread.find_open_question(), &status.thread.proposal) {
        _ if status.get_close_reason().is_some() => "",
        (Some(_), _) => "question",
        (None, Some(_)) => "proposal",
        (None, None) => "",
    }
}

pub fn load_pin_details(service: &ServiceContext, id: &str, is_busy: bool) -> Result<PinDetails> {
    let store = service.store()?;
    let pair = store.load_pairs()?.find_entry(id)?.pair.clone()?;
    let row = pair_rows::load_rows(service, Some(&pair.id))?.remove(0);
    let digest = super::verifier::load_first_baseline(store, &pair).ok().and_then(|baseline| baseline.digest);
    let status = store.load_statuses()?.get_status(&pair, digest.as_deref());
    let last_verdict = status.last_verdict.as_ref().filter(|_| !row.is_outdated());
    let [before, after, _] = store.read_images(&pair);
    let images = [before, after.filter(|_| last_verdict.is_some_and(|verdict| verdict.reason.is_ok()))];
    let max_pixels = service.config()?.limits.image_pixels;
    let pixel_ratio = pair.page_context().map_or(1.0, |page_context| page_context.viewport.device_pixel_ratio);
    Ok(PinDetails {
        summary: build_summary(&row, &pair),
        assertion: pair.assertion.to_string(),
        needs_assertion: pair.needs_assertion,
        reason_code: last_verdict.map_or("", |verdict| verdict.reason_code()).to_owned(),
        result: last_verdict.map(|verdict| verdict.summary.clone()).unwrap_or_default(),
        is_regression: status.is_regression(),
        is_measured: pair.unmeasured_reason().is_none(),
        images: images.into_iter().map_while(|png| encode_thumbnail(png?, pixel_ratio, max_pixels)).collect(),
        confirmed_assertion: status.edited.as_ref().map(|edited| edited.confirmed_assertion.clone()),
        edits: status.edited.as_ref().map(|edited| edited.edits.clone()).unwrap_or_default(),
        chinese_edits: status.edited.as_ref().map(|edited| edited.chinese_edits.clone()).unwrap_or_default(),
        side_effects: (status.side_effects().iter())
            .map(|effect| PinSideEffect {
                kind: effect.kind.name().to_owned(),
                node: effect.node.clone(),
                detail: effect.detail.clone(),
                chinese_detail: effect.chinese_detail.clone(),
                text: effect.to_string(),
            })
            .collect(),
        messages: (status.thread.messages.iter())
            .map(|message| PinMessage { is_from_user: message.is_from_user, text: message.text.clone() })
            .collect(),
        proposal: status.thread.proposal.as_ref().map(|proposal| describe_proposal(store, &pair, proposal)),
        is_agent_listening: store.is_agent_listening(),
        is_busy,
        unsent: store.load_unsent_text(id),
    })
}

pub fn build_draft_option(draft: DraftAssertion, note: &str) -> DraftOption {
    DraftOption {
        assertion: draft.assertion.to_string(),
        english: draft.english_label,
        chinese: draft.chinese_label,
        confidence: draft.confidence.name().to_owned(),
        note: note.to_owned(),
    }
}

fn build_summary(row: &PairRow, pair: &Pair) -> NoteSummary {
    let url = pair.document_path().or(pair.page_context().map(|page_context| page_context.url.as_str()));
    NoteSummary {
        id: pair.id.clone(),
        number: row.entry.number(),
        selector: pair.get_edit_selector().to_owned(),
        note: pair.note.clone(),
        url: url.unwrap_or_default().to_owned(),
        verdict: row.get_current_verdict().map_or("", Verdict::name).to_owned(),
        status: row.status_name().to_owned(),
        request: get_request(&row.status).to_owned(),
    }
}

/// The labels are empty if the proposal's baseline cannot be read.
fn describe_proposal(store: &Store, pair: &Pair, proposal: &Proposal) -> DraftOption {
    let build_option = || -> Result<DraftOption> {
        let assertion = Assertion::parse(&proposal.assertion)?;
        let snapshot = store.load_baseline(&pair.with_proposal(assertion.clone()))?.metadata.snapshot;
        Ok(build_draft_option(DraftAssertion::from_assertion(assertion, Confidence::High, &snapshot), ""))
    };
    let option = build_option().discard_error("label a proposal").unwrap_or_default();
    DraftOption { assertion: proposal.assertion.clone(), ..option }
}

fn encode_thumbnail(png: Vec<u8>, pixel_ratio: f64, max_pixels: u64) -> Option<PinImage> {
    let image = Image::decode_png(&png, max_pixels).ok()?;
    let scale = f64::from(MAX_IMAGE_SIDE) / f64::from(image.width().max(image.height()));
    let base64_png = to_base64(&if scale < 1.0 { image.scale_by(scale).encode_png() } else { png });
    Some(PinImage { base64_png, width: f64::from(image.width()) / pixel_ratio })
}

//! Records the inputs and results of the pure decisions, which tests/unit/recorded.rs replays with no browser.
//!
//! A debug build appends one JSON line per decision to the file that `NODEPACT_RECORD` names. The lines hold page
//! text, so a release build records nothing.

use std::fs::OpenOptions;
use std::io::Write;

use crate::anchor::features::NodeFeatures;
use crate::anchor::{Anchor, Match, MatchError};
use crate::geometry::Rect;
use crate::json::{Format, Value, impl_json, json};
use crate::pixels::Image;
use crate::snapshot::Baseline;
use crate::snapshot::visibility::{PaintMetrics, Visibility, VisibilityData};
use crate::store::format::Stored;
use crate::text::to_base64;
use crate::verdict::pixel_diff::PixelDiff;
use crate::verdict::{ContentChange, Reason, VerdictInput};

impl_json! {
    for Stored;
    PixelDiff {
        "changed_pixels": changed_pixels,
        "total_pixels": total_pixels,
        "target_pixels": target_pixels,
        "core_change_ratio": core_change_ratio,
        "pixel_only_changes": pixel_only_changes,
        "resized_pixels": resized_pixels,
        "is_same_on_page": is_same_on_page,
    }
    ContentChange {
        "is_live": is_live,
        "is_context_live": is_context_live,
        "has_data_changed": has_data_changed = false,
        "has_same_data_shape": has_same_data_shape = None,
        "has_word_edit": has_word_edit,
        "has_computed_number": has_computed_number,
        "is_text_removed": is_text_removed,
        "has_new_style": has_new_style,
        "has_new_context_style": has_new_context_style,
        "is_reordered": is_reordered,
        "is_caused_by_data": is_caused_by_data = false,
    }
    VisibilityData {
        "rect": rect,
        "is_rendered": is_rendered,
        "opacity": opacity,
        "is_unobstructed": is_unobstructed,
        "unclipped_area": unclipped_area,
        "fill_ratio": fill_ratio,
    }
}

/// Calls `build_record` only if recording is on.
fn append_record(build_record: impl FnOnce() -> Value) {
    if let Some(path) = cfg!(debug_assertions).then(|| std::env::var_os("NODEPACT_RECORD")).flatten() {
        let file = OpenOptions::new().create(true).append(true).open(path);
        let line = format!("{}\n", build_record());
        file.and_then(|mut file| file.write_all(line.as_bytes())).expect("NODEPACT_RECORD must name a writable file");
    }
}

fn encode_image(image: &Image) -> Option<String> {
    (image.bounds().area() > 0).then(|| to_base64(&image.encode_png()))
}

pub fn record_verdict(input: &VerdictInput, reason: Reason) {
    append_record(|| {
        // The verdict reads none of these values.
        let baseline = Baseline {
            image_sha256: String::new(),
            tab_id: String::new(),
            url: String::new(),
            anchors: Vec::new(),
            provenance: input.baseline.provenance.as_ref().map(|_| Default::default()),
            inventory_digest: String::new(),
            scenario: Default::default(),
            device_baselines: Vec::new(),
            ..input.baseline.clone()
        };
        json!({
            "kind": "verdict", "result": reason.code(), "selector": input.pair.selector,
            "assertion": input.pair.assertion.to_string(), "is_guard": input.pair.is_guard,
            "stale_url": input.stale_url, "has_source_changed": input.has_source_changed,
            "content_change": Stored::encode(&input.content_change), "ineffective_property": input.ineffective_property,
            "side_effect_count": input.side_effect_count,
            "pixel_diff": Stored::encode(&input.pixel_diff),
            "current": Stored::encode(input.current), "baseline": Stored::encode(&baseline),
        })
    });
}

pub fn record_anchor_creation(node: &NodeFeatures, candidates: &[NodeFeatures]) {
    append_record(
        || json!({"kind": "anchor", "node": Stored::encode(node), "candidates": Stored::encode(&candidates.to_vec())}),
    );
}

/// `candidates` is empty if `selector_match` was an exact match.
pub fn record_anchor_match(
    anchor: &Anchor,
    selector_match: Option<&NodeFeatures>,
    candidates: &[NodeFeatures],
    result: &Result<Match, MatchError>,
) {
    append_record(|| {
        json!({
            "kind": "anchor_match", "result": format!("{:?}", result.map(|found| (found.handle, found.method))),
            "node": Stored::encode(&anchor.features), "selector_match": Stored::encode(&selector_match.cloned()),
            "candidates": Stored::encode(&candidates.to_vec()),
        })
    });
}

pub fn record_visibility(data: &VisibilityData, rect: Rect, expected_area: f64, image: &Image, result: Visibility) {
    append_record(|| {
        json!({
            "kind": "visibility", "result": format!("{result:?}"), "data": Stored::encode(data),
            "rect": Stored::encode(&rect), "expected_area": expected_area, "image": encode_image(image),
        })
    });
}

/// `images` are the screenshots with and without the element.
pub fn record_hide_test(images: [&Image; 2], visible_ratio: f64, baseline: Option<PaintMetrics>, result: Visibility) {
    append_record(|| {
        json!({
            "kind": "hide_test", "result": format!("{result:?}"), "visible_ratio": visible_ratio,
            "baseline": Stored::encode(&baseline), "images": images.map(encode_image),
        })
    });
}

pub fn record_fill_test(current: PaintMetrics, baseline: Option<PaintMetrics>, is_filled: bool, result: Visibility) {
    append_record(|| {
        json!({
            "kind": "fill_test", "result": format!("{result:?}"), "current": Stored::encode(&current),
            "baseline": Stored::encode(&baseline), "is_filled": is_filled,
        })
    });
}

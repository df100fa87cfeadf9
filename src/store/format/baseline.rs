//! `baseline/ID.json`: the measurements and anchors that belong to a baseline image. An export reuses some of them.

use super::stored::{FormatError, Stored, add_version, decode_version};
use crate::anchor::Anchor;
use crate::anchor::features::NodeFeatures;
use crate::geometry::Rect;
use crate::json::{DecodeError, Format, Value, impl_json};
use crate::snapshot::appearance::{Appearance, ElementStyles, ImportedGuard};
use crate::snapshot::provenance::Provenance;
use crate::snapshot::visibility::PaintMetrics;
use crate::snapshot::{
    Baseline, Contents, ExpectedStyle, Match, MatchSet, NodeMeasurements, RenderContext, ScrollOverflow, Signature,
    Snapshot,
};

const BASELINE_VERSION: u64 = 1;

pub fn encode_baseline(baseline: &Baseline) -> Value {
    add_version(BASELINE_VERSION, Stored::encode(baseline))
}

/// Fails unless the baseline has all the data that a verdict requires.
pub fn decode_baseline(value: &Value) -> Result<Baseline, FormatError> {
    decode_version(value, BASELINE_VERSION)?;
    let baseline: Baseline = Stored::decode(value)?;
    if std::iter::once(&baseline).chain(&baseline.device_baselines).all(Baseline::is_complete) {
        Ok(baseline)
    } else {
        Err(DecodeError::new("a complete baseline", value).into())
    }
}

impl_json! {
    for Stored;
    Baseline {
        "picture": image_sha256,
        "assertion": assertion,
        "tab": tab_id,
        "url": url,
        "viewport": viewport,
        "snapshot": snapshot,
        "anchors": anchors,
        "movers": dynamic_selectors,
        "volatile": dynamic_properties,
        "ignore": ignore,
        "imported_guard": imported_guard,
        "code": source_hashes,
        "provenance": provenance,
        "inventory": inventory_digest = String::new(),
        "scenario": scenario = Default::default(),
        "device_baselines": device_baselines = Vec::new();
        ..Baseline::default()
    }
    Snapshot {
        "nodes": nodes,
        "styles": styles,
        "wanted": expected_styles,
        "text": text,
        "uncut_text": unclipped_text,
        "text_decorations": text_decorations = Vec::new(),
        "is_text_lost": is_text_illegible,
        "remains": has_visible_content,
        "overflow": overflow,
        "decoration_overflows": decoration_overflows = Vec::new(),
        "line_count": line_count,
        "scroll_overflows": scroll_overflows = Vec::new(),
        "match_sets": match_sets = Vec::new(),
        "compared_styles": compared_styles = Default::default(),
        "contrast": contrast,
        "signature": signature,
        "appearance": appearance,
        "masks": masks,
        "density": device_pixel_ratio,
        "screen_density": screen_pixel_ratio,
        "noise": noise_pixels,
        "page_rect": page_rect,
        "pinned": is_scroll_dependent,
        "scripted": has_scripts,
        "state": user_state,
    }
    ScrollOverflow {
        "scroll_range": scroll_range,
        "clipped_lengths": clipped_lengths,
        "content_counts": content_counts,
        "is_content_missing": is_content_missing,
        "page_content_length": page_content_length,
    }
    MatchSet {
        "selector": selector,
        "clause": clause,
        "visible_count": visible_count,
        "hidden_count": hidden_count,
        "is_page_wide": is_page_wide,
        "has_outside_match": has_outside_match,
        "words": words,
        "matches": matches,
    }
    Match { "key": key, "has_text": has_text, "appearance_hash": appearance_hash, "snapshot": snapshot; ..Match::default() }
    NodeMeasurements {
        "selector": selector,
        "rect": rect,
        "unseen": invisible_reason,
        "paint": paint,
        "scroll": scroll_offsets,
    }
    Provenance {
        "words": words,
        "source_words": source_words,
        "numbers": numbers,
        "computed_numbers": computed_numbers,
        "character_count": character_count,
        "row_data_words": row_data_words,
        "context_text_hash": context_text_hash,
        "context_source_hash": context_source_hash,
        "has_dynamic_words": has_dynamic_words,
        "has_dynamic_numbers": has_dynamic_numbers,
        "data_hash": data_hash,
        "data_shape_hash": data_shape_hash = None,
        "style_hashes": style_hashes,
        "context_style_hashes": context_style_hashes,
        "sibling_hashes": sibling_hashes,
        "sibling_index": sibling_index,
        "data_codes": data_codes = Default::default(),
    }
    ExpectedStyle { "refused": invalid_part, "longhands": longhands }
    Signature {
        "own": target_styles,
        "text": text_styles,
        "placing": position_styles,
        "surroundings": position_hash,
        "excerpt": excerpt,
        "has_editable_content": has_editable_content = false,
        "contents": contents,
    }
    Contents {
        "styles": style_hashes,
        "data": data_hashes,
        "files": image_hashes,
        "layout": layout_hash,
        "unread": pixel_only_rects,
        "faint": minor_styles_hash,
        "backdrop": backdrop_hash,
        "ink": paint_bounds,
        "setting": render_context,
    }
    RenderContext { "core": core_rect, "handled": interaction_hash, "exposed": is_position_dependent }
    Appearance {
        "elements": elements,
        "text": text,
        "images": images,
        "is_complete": is_complete,
        "skipped_selectors": skipped_selectors = Vec::new(),
        "dynamic_properties": dynamic_properties = Vec::new(),
    }
    ElementStyles { "tag": tag, "hashes": hashes, "lengths": lengths, "font_units": font_units }
    ImportedGuard { "appearance": appearance, "has_local_baseline": has_local_baseline }
    Anchor {
        "traits": features,
        "named": has_unique_name,
        "level": context_level,
        "weights": weights,
        "any_order": is_order_independent,
        "row_bar": row_threshold,
        "bars": thresholds,
        "twins": duplicate_count,
        "ordinal": ordinal,
        "alone": is_unique,
        "words_bar": text_threshold,
        "kind": candidate_count,
        "namesakes": same_content_count,
        "others": other_content_counts,
        "other_rows": other_row_hashes,
        "row_key": row_key = None,
    }
    NodeFeatures {
        "handle": handle,
        "tag": tag,
        "id": id,
        "test": test_selector,
        "classes": classes,
        "attributes": attributes,
        "text": text,
        "path": path,
        "rings": context_hashes,
        "index": index,
        "siblings": sibling_count,
        "children": children_hash,
        "row_keys": row_keys = Vec::new(),
        "popup_hash": popup_hash = 0,
        "is_popup_closed": is_popup_closed = false,
        "is_redacted": is_redacted = false,
        "content_hash": content_hash,
    }
    PaintMetrics { "strength": max_channel_delta, "spread": coverage_ratio, "clarity": unoccluded_ratio }
    Rect { "x": x, "y": y, "w": w, "h": h }
}

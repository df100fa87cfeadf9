//! Compares the target element's style, text, geometry and images with the baseline's signature.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, StyleChange};
use crate::snapshot::{Baseline, Contents, Signature, Snapshot, is_same_pixel_ratio};
use crate::sort::CollectByInsertion;

/// The maximum number of changed styles listed in `changes`.
const MAX_LISTED_STYLES: usize = 8;

/// The differences between the target element's signature and its baseline.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct SignatureDiff {
    pub has_target_style_change: bool,
    /// Whether the style of a descendant or a pseudo-element changed.
    pub has_descendant_style_change: bool,
    /// Whether the element's margins or offsets changed, and the element or its neighbors moved.
    pub has_position_change: bool,
    /// Whether text, vector graphics or URLs changed.
    pub has_data_change: bool,
    /// Whether an image file has different pixels under the same URL.
    pub has_image_file_change: bool,
    pub has_geometry_change: bool,
    /// Whether a style changed that rarely affects rendering.
    pub has_minor_style_change: bool,
    /// Whether the backgrounds that can be visible through an image are unchanged.
    pub is_same_backdrop: bool,
    /// Whether the subpixel offset and the screen are unchanged, so that the element is rasterized identically.
    pub is_same_raster: bool,
    /// Whether the element was not scrolled or typed in, and did not move over an image or under a fixed bar.
    pub is_same_render_context: bool,
    /// The changes to report.
    pub changes: Vec<Change>,
}

impl SignatureDiff {
    /// Compares `current` with `baseline`. `ignore` is the pair's current `ignore` list.
    pub fn from_snapshots(baseline: &Baseline, current: &Snapshot, ignore: &[String]) -> SignatureDiff {
        // A baseline may have been stored unredacted.
        let (old, new) = (&baseline.snapshot.signature.clone().redact_urls(), &current.signature);
        let comparison = Comparison {
            baseline,
            current,
            is_static: !baseline.has_dynamic_text()
                && !baseline.snapshot.is_target_masked()
                && !current.is_target_masked(),
            // Under an emulated pixel ratio, font metrics vary from one page load to the next.
            is_same_screen: [baseline.snapshot.device_pixel_ratio, current.screen_pixel_ratio]
                .into_iter()
                .all(|ratio| is_same_pixel_ratio(baseline.snapshot.screen_pixel_ratio, ratio)),
            is_same_ignore_list: baseline.ignore == ignore,
            has_excerpt_change: old.excerpt != new.excerpt
                && ![old, new].iter().any(|signature| signature.has_editable_content),
        };
        let mut diff = SignatureDiff::default();
        diff.compare_styles(old, new, &baseline.dynamic_properties);
        diff.compare_boxes(&comparison);
        if comparison.has_excerpt_change {
            diff.changes.push(Change::Text { old: old.excerpt.clone(), new: new.excerpt.clone() });
        }
        if let (Some(old_contents), Some(new_contents)) = (&old.contents, &new.contents) {
            diff.compare_contents(old_contents, new_contents, &comparison);
        }
        diff
    }

    fn compare_styles(&mut self, old: &Signature, new: &Signature, dynamic_properties: &[String]) {
        let mut target_changes = list_style_changes(&old.target_styles, &new.target_styles);
        if !old.text_styles.is_empty() && !new.text_styles.is_empty() {
            target_changes.extend(list_style_changes(&old.text_styles, &new.text_styles));
        }
        target_changes.retain(|change| !dynamic_properties.contains(&change.property));
        let position_changes = list_style_changes(&old.position_styles, &new.position_styles);
        self.has_target_style_change = !target_changes.is_empty();
        self.has_position_change = !position_changes.is_empty() && old.position_hash != new.position_hash;
        self.changes
            .extend(target_changes.into_iter().chain(position_changes).take(MAX_LISTED_STYLES).map(Change::Style));
    }

    fn compare_boxes(&mut self, comparison: &Comparison) {
        let Comparison { baseline, current, is_static, is_same_screen, .. } = *comparison;
        let is_pixel_aligned = |shift: f64| {
            (shift * current.device_pixel_ratio - (shift * current.device_pixel_ratio).round()).abs() < 0.01
        };
        self.is_same_raster = is_same_screen
            && is_pixel_aligned(current.page_rect.x - baseline.snapshot.page_rect.x)
            && is_pixel_aligned(current.page_rect.y - baseline.snapshot.page_rect.y);
        let (old, new) = (baseline.snapshot.target_rect(), current.target_rect());
        let get_tolerance = |length: f64| if is_same_screen { 0.5 } else { 2.0 + length * 0.06 };
        if (old.w - new.w).abs() > get_tolerance(old.w) || (old.h - new.h).abs() > get_tolerance(old.h) {
            self.has_geometry_change = is_static;
            self.changes.push(Change::Size { old, new });
        }
    }

    fn compare_contents(&mut self, old_contents: &Contents, new_contents: &Contents, comparison: &Comparison) {
        let Comparison { baseline, current, is_static, is_same_screen, .. } = *comparison;
        // Elements that were added to `ignore` later are still in the baseline's lists, so in that case only new
        // entries count.
        let has_list_changed = |old_hashes: &[u32], new_hashes: &[u32]| {
            if comparison.is_same_ignore_list {
                old_hashes != new_hashes
            } else {
                new_hashes.iter().any(|hash| !old_hashes.contains(hash))
            }
        };
        self.has_descendant_style_change = baseline.dynamic_properties.is_empty()
            && has_list_changed(&old_contents.style_hashes, &new_contents.style_hashes);
        self.has_data_change = has_list_changed(&old_contents.data_hashes, &new_contents.data_hashes);
        self.has_image_file_change = new_contents
            .image_hashes
            .iter()
            .any(|new| old_contents.image_hashes.iter().any(|old| old.0 == new.0 && old.1 != new.1));
        self.is_same_backdrop = old_contents.backdrop_hash == new_contents.backdrop_hash && is_same_screen;
        self.is_same_render_context =
            old_contents.render_context.zip(new_contents.render_context).is_none_or(|(old, new)| {
                let has_moved_over_backdrop = (old.is_position_dependent || new.is_position_dependent)
                    && self.is_same_backdrop
                    && !baseline.snapshot.page_rect.is_near(current.page_rect, 0.5);
                old.interaction_hash == new.interaction_hash && !has_moved_over_backdrop
            });
        self.has_minor_style_change = is_static
            && baseline.dynamic_properties.is_empty()
            && old_contents.minor_styles_hash != new_contents.minor_styles_hash;
        let is_rearranged = is_static && is_same_screen && old_contents.layout_hash != new_contents.layout_hash;
        for (has_changed, change) in [
            (self.has_descendant_style_change && !self.has_target_style_change, Change::DescendantStyle),
            (self.has_data_change && !comparison.has_excerpt_change, Change::DescendantData),
            (self.has_image_file_change, Change::ImageFile),
            (is_rearranged && self.changes.is_empty() && !self.has_data_change, Change::DescendantLayout),
        ] {
            self.changes.extend(has_changed.then_some(change));
        }
        self.has_geometry_change |= is_rearranged;
    }
}

/// The two sides of a comparison, and the conditions under which their differences count.
struct Comparison<'a> {
    baseline: &'a Baseline,
    current: &'a Snapshot,
    /// Whether the element has no dynamic or ignored content, which can displace its other content.
    is_static: bool,
    /// A screen with a different pixel ratio rounds every length differently.
    is_same_screen: bool,
    is_same_ignore_list: bool,
    has_excerpt_change: bool,
}

fn list_style_changes(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<StyleChange> {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect_by_insertion();
    let changed_names = names.into_iter().filter(|name| old.get(*name) != new.get(*name));
    changed_names
        .map(|name| StyleChange { property: name.clone(), old: old.get(name).cloned(), new: new.get(name).cloned() })
        .collect()
}

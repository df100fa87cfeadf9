//! A machine-independent description of an element's appearance. An imported `unchanged()` guard must match the
//! exported one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::anchor::fingerprint::hash_sha256;
use crate::sort::CollectByInsertion;
use crate::url::redact::redact_text;

const LENGTH_TOLERANCE_PX: f64 = 0.02;
/// In `ch`, `ex` or `lh`.
const FONT_UNIT_TOLERANCE: f64 = 0.005;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Appearance {
    /// The target element, then its rendered descendants.
    pub elements: Vec<ElementStyles>,
    /// The probe sends these two in full, and [`Appearance::hash_content`] reduces them to hashes.
    pub text: String,
    pub images: String,
    /// False if the element contains a canvas or a frame, or exceeds the probe's limits.
    pub is_complete: bool,
    /// The ignored and dynamic parts, which are omitted.
    pub skipped_selectors: Vec<String>,
    /// The target element's properties that vary without an edit.
    pub dynamic_properties: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct ElementStyles {
    pub tag: String,
    /// One hash per property for the target element, and one combined hash for a descendant. They exclude `lengths`.
    pub hashes: BTreeMap<String, u32>,
    /// The pixel values in its computed layout properties.
    pub lengths: Vec<f64>,
    /// The pixel values of `1ch`, `1ex` and `1lh`, which depend on the installed fonts.
    pub font_units: Vec<f64>,
}

/// The part of an imported `unchanged()` guard's baseline that came from the export file.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct ImportedGuard {
    /// `None` if the export file has no appearance, in which case the guard cannot be verified.
    pub appearance: Option<Appearance>,
    /// Whether the page matched at import, so that the rest of the baseline is valid too.
    pub has_local_baseline: bool,
}

/// How an element differs from the export file of its guard.
#[derive(Debug, Clone, PartialEq)]
pub enum ExportMismatch {
    /// The file or the snapshot has no `Appearance`.
    NotComparable,
    Differences(Vec<AppearanceDifference>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum AppearanceDifference {
    /// The named style property of the target element.
    Property(String),
    /// One of the target element's `lengths`.
    Length,
    /// The list of rendered descendants.
    Elements,
    DescendantStyle {
        tag: String,
    },
    Text,
    Image,
}

impl Appearance {
    /// Hashes the probe's `text` and `images` without their URL credentials, which differ between sessions.
    pub fn hash_content(self, skipped_selectors: &[String]) -> Appearance {
        let [text, images] =
            [&self.text, &self.images].map(|content| hash_sha256(redact_text(content).as_bytes())[..16].to_owned());
        Appearance { text, images, skipped_selectors: skipped_selectors.to_vec(), ..self }
    }

    /// Returns what differs in `actual`. The list is empty if it matches.
    pub fn list_differences(&self, actual: &Appearance) -> Vec<AppearanceDifference> {
        let mut differences = Vec::new();
        let mut element_pairs = self.elements.iter().zip(&actual.elements);
        if let Some((expected, actual)) = element_pairs.next() {
            let is_dynamic = |name: &str| self.dynamic_properties.iter().any(|dynamic| dynamic == name);
            let names: BTreeSet<&String> = expected.hashes.keys().chain(actual.hashes.keys()).collect_by_insertion();
            let changed_names = names
                .into_iter()
                .filter(|name| expected.hashes.get(*name) != actual.hashes.get(*name) && !is_dynamic(name));
            differences.extend(changed_names.cloned().map(AppearanceDifference::Property));
            if differences.is_empty() && !expected.has_same_lengths(actual) && !is_dynamic("transform") {
                differences.push(AppearanceDifference::Length);
            }
        }
        let tags = [self, actual].map(|appearance| appearance.elements.iter().map(|element| &element.tag));
        let [expected_tags, actual_tags] = tags;
        if !expected_tags.eq(actual_tags) {
            differences.push(AppearanceDifference::Elements);
        } else if let Some((element, _)) = element_pairs
            .find(|(expected, actual)| expected.hashes != actual.hashes || !expected.has_same_lengths(actual))
        {
            differences.push(AppearanceDifference::DescendantStyle { tag: element.tag.clone() });
        }
        differences.extend((self.text != actual.text).then_some(AppearanceDifference::Text));
        differences.extend((self.images != actual.images).then_some(AppearanceDifference::Image));
        differences
    }
}

impl ElementStyles {
    /// Whether each length is equal in pixels, or in one font-dependent unit.
    fn has_same_lengths(&self, other: &ElementStyles) -> bool {
        let is_same_length = |(self_px, other_px): (&f64, &f64)| {
            let is_same_in_unit = |(self_unit, other_unit): (&f64, &f64)| {
                (self_px / self_unit - other_px / other_unit).abs() <= FONT_UNIT_TOLERANCE
            };
            (self_px - other_px).abs() <= LENGTH_TOLERANCE_PX
                || self.font_units.iter().zip(&other.font_units).any(is_same_in_unit)
        };
        self.lengths.len() == other.lengths.len() && self.lengths.iter().zip(&other.lengths).all(is_same_length)
    }
}

impl ImportedGuard {
    /// Returns how `actual` differs from the export, or `None` if it matches.
    pub fn find_mismatch(&self, actual: Option<&Appearance>) -> Option<ExportMismatch> {
        let Some((expected, actual)) = self.appearance.as_ref().zip(actual) else {
            return Some(ExportMismatch::NotComparable);
        };
        let differences = expected.list_differences(actual);
        (!differences.is_empty()).then_some(ExportMismatch::Differences(differences))
    }
}

impl fmt::Display for ExportMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ExportMismatch::NotComparable => f.write_str("the element cannot be compared with the export"),
            ExportMismatch::Differences(differences) => {
                let descriptions: Vec<String> = differences.iter().map(ToString::to_string).collect();
                write!(f, "differs from the export: {}", descriptions.join(", "))
            }
        }
    }
}

impl fmt::Display for AppearanceDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            AppearanceDifference::Property(name) => f.write_str(name),
            AppearanceDifference::Length => f.write_str("a size, margin, padding or offset"),
            AppearanceDifference::Elements => f.write_str("the rendered elements"),
            AppearanceDifference::DescendantStyle { tag } => write!(f, "the style of a descendant <{tag}>"),
            AppearanceDifference::Text => f.write_str("the text"),
            AppearanceDifference::Image => f.write_str("an image"),
        }
    }
}

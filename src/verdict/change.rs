//! The differences between an element and its baseline. `Display` produces the `changes` of a result.

use std::fmt;

use crate::geometry::{Rect, round_for_display};
use crate::snapshot::appearance::ExportMismatch;

const MAX_REPORTED_VALUE_CHARS: usize = 80;

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Style(StyleChange),
    Size {
        old: Rect,
        new: Rect,
    },
    /// The start of the element's text.
    Text {
        old: String,
        new: String,
    },
    /// The style of a descendant or a pseudo-element.
    DescendantStyle,
    /// Text, a vector graphic or a URL inside the element.
    DescendantData,
    DescendantLayout,
    /// An image file has different pixels under the same URL.
    ImageFile,
    FromExport(ExportMismatch),
}

/// A style of the target element that changed. A value is `None` if the property has no visible effect.
#[derive(Debug, Clone, PartialEq)]
pub struct StyleChange {
    pub property: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Change {
    /// Returns the name of the changed property, for a `Change::Style`.
    pub fn get_property(&self) -> Option<&str> {
        if let Change::Style(change) = self { Some(&change.property) } else { None }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Change::Style(StyleChange { property, old, new }) => {
                let [old, new] = [old, new].map(|value| value.as_deref().unwrap_or("none"));
                write!(f, "{property}: {old:.MAX_REPORTED_VALUE_CHARS$} → {new:.MAX_REPORTED_VALUE_CHARS$}")
            }
            Change::Size { old, new } => {
                let [old_width, old_height, width, height] = [old.w, old.h, new.w, new.h].map(round_for_display);
                write!(f, "size: {old_width}×{old_height} → {width}×{height}")
            }
            Change::Text { old, new } => write!(f, "text: “{old}” → “{new}”"),
            Change::DescendantStyle => f.write_str("the style of a descendant"),
            Change::DescendantData => f.write_str("the text or graphics of a descendant"),
            Change::DescendantLayout => f.write_str("the layout of the descendants"),
            Change::ImageFile => f.write_str("an image file"),
            Change::FromExport(mismatch) => mismatch.fmt(f),
        }
    }
}

//! Converts the baseline of a pair that the Node.js tool created: an image, a box and a fingerprint.

use super::entry::Pair;
use crate::geometry::Rect;
use crate::snapshot::{Baseline, BaselineKind, NodeMeasurements, Snapshot};

/// The margin in CSS pixels around the element's box in the image. It ends at the top and left edges of the page.
const IMAGE_MARGIN: f64 = 16.0;

/// Returns the pixel-only baseline of `pair`, whose image is `image_width` device pixels wide.
pub fn convert_legacy_baseline(pair: &Pair, image_width: u32) -> Baseline {
    let page_rect = pair.rect;
    let rect = Rect { x: page_rect.x.clamp(0.0, IMAGE_MARGIN), y: page_rect.y.clamp(0.0, IMAGE_MARGIN), ..page_rect };
    // The tool did not record the device pixel ratio. It is assumed to be a multiple of 0.25.
    let exact_ratio = f64::from(image_width) / (rect.right() + IMAGE_MARGIN);
    Baseline {
        kind: BaselineKind::PixelOnly { fingerprint: pair.fingerprint.clone() },
        assertion: pair.assertion.to_string(),
        snapshot: Snapshot {
            nodes: vec![NodeMeasurements { selector: pair.selector.clone(), rect, ..NodeMeasurements::default() }],
            page_rect,
            device_pixel_ratio: ((exact_ratio * 4.0).round() / 4.0).clamp(0.25, 8.0),
            ..Snapshot::default()
        },
        ignore: pair.ignore.clone(),
        ..Baseline::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assertion::Assertion;
    use crate::assertion::kinds::Changed;

    #[test]
    fn infers_image_position_and_pixel_ratio() {
        let rect = Rect { x: 4.0, y: 300.0, w: 100.0, h: 20.0 };
        let baseline = convert_legacy_baseline(&Pair { rect, ..Pair::new("#a", Assertion::from(Changed)) }, 241);
        assert_eq!(baseline.snapshot.target_rect(), Rect { y: 16.0, ..rect });
        assert_eq!(baseline.snapshot.device_pixel_ratio, 2.0);
        assert_eq!(baseline.get_measured_snapshot(), None);
    }
}

//! Marks side effects in the diff image. A defect outside the pair's area gets its own screenshot, below the diff.

use std::collections::BTreeMap;

use crate::assertion::Assertion;
use crate::assertion::kinds::Changed;
use crate::error::Result;
use crate::geometry::Rect;
use crate::page::{Capture, CaptureRequest, Node, PageSession};
use crate::pair::Thresholds;
use crate::pixels::Image;
use crate::snapshot::Snapshot;
use crate::sort::{CollectByInsertion, StableSort};
use crate::store::Store;
use crate::store::config::Config;

/// Distinct from the red and yellow of changed pixels.
const MARK_COLOR: [u8; 4] = [192, 38, 211, 255];
const MARK_WIDTH_PX: f64 = 2.0;
const SEPARATOR_COLOR: [u8; 4] = [128, 128, 128, 255];
const SEPARATOR_HEIGHT: u32 = 6;
const MAX_EXCERPTS_PER_PAIR: usize = 3;
const MAX_EXCERPT_COUNT: usize = 12;
const EXCERPT_MARGIN_PX: f64 = 48.0;
/// A larger element is not captured, because it takes several screenshots.
const MAX_EXCERPT_SIZE_PX: (f64, f64) = (2000.0, 700.0);

/// The name of a pair's images, its first element, the snapshot of its images, and the elements to mark.
pub type MarkedPair<'a> = (&'a str, Node, &'a Snapshot, Vec<Node>);

pub fn mark_defects(session: &mut PageSession, store: &Store, config: &Config, pairs: &[MarkedPair]) -> Result<()> {
    let mut nodes: Vec<Node> =
        pairs.iter().flat_map(|(_, target, _, nodes)| nodes.iter().chain([target])).copied().collect();
    nodes.sort_stable();
    nodes.dedup();
    let rects: BTreeMap<Node, Rect> = nodes.iter().copied().zip(session.measure_rects(&nodes)?).collect_by_insertion();
    let mut excerpts: BTreeMap<Node, Option<Image>> = BTreeMap::new();
    let scale = config.thresholds.capture_scale;
    for (image_name, target, snapshot, defect_nodes) in pairs.iter().filter(|pair| !pair.3.is_empty()) {
        let Some(mut diff) = store.read_diff_image(image_name) else { continue };
        let (origin, pixel_ratio) = (snapshot.target_rect(), snapshot.device_pixel_ratio * scale);
        let mut outside_nodes = Vec::new();
        for node in defect_nodes {
            let rect = rects[node].translate_by(origin.x - rects[target].x, origin.y - rects[target].y);
            draw_outline(&mut diff, rect, pixel_ratio);
            let region = rect.to_device_region(pixel_ratio);
            let is_small = rect.w <= MAX_EXCERPT_SIZE_PX.0 && rect.h <= MAX_EXCERPT_SIZE_PX.1;
            if region.intersect(diff.bounds()) != region && is_small && !outside_nodes.contains(node) {
                outside_nodes.push(*node);
            }
        }
        for node in outside_nodes.into_iter().take(MAX_EXCERPTS_PER_PAIR) {
            if !excerpts.contains_key(&node) && excerpts.len() < MAX_EXCERPT_COUNT {
                let excerpt = capture_excerpt(session, config, node).ok();
                excerpts.insert(node, excerpt.map(|image| if scale == 1.0 { image } else { image.scale_by(scale) }));
            }
            if let Some(Some(excerpt)) = excerpts.get(&node) {
                diff = append_below(&diff, excerpt);
            }
        }
        store.save_diff_image(image_name, &diff)?;
    }
    Ok(())
}

fn capture_excerpt(session: &mut PageSession, config: &Config, node: Node) -> Result<Image> {
    let thresholds = Thresholds { capture_margin: EXCERPT_MARGIN_PX, ..config.thresholds };
    let request = CaptureRequest {
        nodes: vec![(":scope", node)],
        assertion: Some(&Assertion::from(Changed)),
        masked_selectors: Vec::new(),
        should_include_contents: false,
        baseline: None,
        is_baseline: false,
    };
    let Capture { snapshot, mut image } =
        session.capture_request(&request, &[], &Config { thresholds, ..config.clone() })?;
    draw_outline(&mut image, snapshot.target_rect(), snapshot.device_pixel_ratio);
    Ok(image)
}

/// Draws a frame around `rect`, which is in CSS pixels.
fn draw_outline(image: &mut Image, rect: Rect, pixel_ratio: f64) {
    let Rect { x, y, w, h } = rect.expand_by(2.0 * MARK_WIDTH_PX);
    let horizontal = [y, y + h - MARK_WIDTH_PX].map(|y| Rect { x, y, w, h: MARK_WIDTH_PX });
    let vertical = [x, x + w - MARK_WIDTH_PX].map(|x| Rect { x, y, w: MARK_WIDTH_PX, h });
    for side in horizontal.into_iter().chain(vertical) {
        image.fill_region(side.to_device_region(pixel_ratio), MARK_COLOR);
    }
}

fn append_below(upper: &Image, lower: &Image) -> Image {
    let lower_y = upper.height() + SEPARATOR_HEIGHT;
    let mut image = Image::from_color(upper.width().max(lower.width()), lower_y + lower.height(), SEPARATOR_COLOR);
    image.paste_image(upper, 0, 0);
    image.paste_image(lower, 0, lower_y as i32);
    image
}

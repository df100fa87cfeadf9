//! What to capture for one pair, and the scroll positions at which it can be captured.

use super::layout::NodeLayout;
use crate::assertion::{Assertion, Measurement};
use crate::page::session::Node;
use crate::pixels::Image;
use crate::snapshot::Snapshot;

/// The elements of one pair, and the measurements to take.
#[derive(Clone)]
pub struct CaptureRequest<'a> {
    /// The elements and their selectors, the target element first.
    pub nodes: Vec<(&'a str, Node)>,
    /// The assertion that determines the measurements. `None` takes every measurement that any assertion could need.
    pub assertion: Option<&'a Assertion>,
    /// Selectors of the elements to mask.
    pub masked_selectors: Vec<String>,
    /// Whether the signature includes the element's contents.
    pub should_include_contents: bool,
    /// The snapshot to compare with. `None` for a new baseline or a standalone measurement.
    pub baseline: Option<&'a Snapshot>,
    /// Whether the capture becomes a baseline.
    pub is_baseline: bool,
}

pub struct Capture {
    pub snapshot: Snapshot,
    pub image: Image,
}

/// A request's index, and the layouts of its elements at the current scroll position.
pub(super) type RequestLayout = (usize, Vec<NodeLayout>);

impl CaptureRequest<'_> {
    pub fn list_nodes(&self) -> Vec<Node> {
        self.nodes.iter().map(|(_, node)| *node).collect()
    }

    pub(super) fn needs_measurement(&self, measurement: Measurement) -> bool {
        self.assertion.is_none_or(|assertion| assertion.needs_measurement(measurement))
    }

    /// Returns whether this request can be captured at a scroll position that was chosen for another request.
    pub(super) fn can_share_scroll_position(
        &self,
        layouts: &[NodeLayout],
        is_last_pass: bool,
        viewport_height: f64,
    ) -> bool {
        let is_centered = |layout: &NodeLayout| {
            layout.rect.y > viewport_height * 0.25 && layout.rect.bottom() < viewport_height * 0.75
        };
        layouts.iter().all(NodeLayout::is_fully_in_view)
            && if is_last_pass {
                layouts.iter().all(is_centered)
            } else {
                !self.needs_baseline_scroll(layouts) || self.is_at_baseline_scroll(layouts)
            }
    }

    /// Returns whether the request must be measured at its baseline's scroll position, because scrolling can change its
    /// appearance.
    pub(super) fn needs_baseline_scroll(&self, layouts: &[NodeLayout]) -> bool {
        self.baseline.is_some_and(|baseline| {
            baseline.is_scroll_dependent
                || is_scroll_dependent(layouts)
                || (self.should_include_contents && baseline.has_scripts)
        })
    }

    pub(super) fn is_at_baseline_scroll(&self, layouts: &[NodeLayout]) -> bool {
        let round_offsets =
            |scroll: &[Vec<f64>]| scroll.iter().flatten().map(|px| px.round() as i64).collect::<Vec<_>>();
        let has_same_offsets = |((selector, _), layout): (&(&str, Node), &NodeLayout)| {
            self.get_baseline_scroll(selector)
                .is_none_or(|scroll| round_offsets(scroll) == round_offsets(&layout.scroll_offsets))
        };
        self.nodes.iter().zip(layouts).all(has_same_offsets)
    }

    pub(super) fn get_baseline_scroll(&self, selector: &str) -> Option<&[Vec<f64>]> {
        Some(&self.baseline?.find_node(selector)?.scroll_offsets)
    }
}

/// Returns whether an element is fixed or sticky, or two elements are in different scroll containers.
pub(super) fn is_scroll_dependent(layouts: &[NodeLayout]) -> bool {
    layouts.iter().any(|layout| layout.is_scroll_dependent || layout.scroll_offsets != layouts[0].scroll_offsets)
}

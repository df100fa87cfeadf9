//! Measures elements in the tab's viewport and scrolls them into view, through any enclosing frames.

use crate::error::Result;
use crate::geometry::Rect;
use crate::page::probe::calls;
use crate::page::probe::messages::{FrameLocalLayout, LayoutRequest, ScrollRequest};
use crate::page::session::{Node, PageSession};

/// An element's layout. All boxes are in the top frame's viewport coordinates.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeLayout {
    pub rect: Rect,
    /// The part of `rect` that is not clipped.
    pub visible_rect: Rect,
    /// The largest area that scrolling can make visible at once. Only its size is used.
    pub scrollport: Rect,
    /// Whether scrolling horizontally (index 0) or vertically (index 1) would reveal more of the element.
    pub can_scroll: [bool; 2],
    pub is_scroll_dependent: bool,
    /// The scroll offsets for the element's frame, followed by those for each ancestor frame.
    pub scroll_offsets: Vec<Vec<f64>>,
    content_rect: Rect,
}

/// The options for `scroll_into_view`.
#[derive(Clone, Copy)]
pub(super) struct ScrollOptions<'a> {
    /// The scroll offsets to restore, whether or not the elements are then visible.
    pub scroll_offsets: Option<&'a [Vec<f64>]>,
    /// The vertical position of the elements, as the ratio of the free space that is above them.
    pub vertical_ratio: f64,
    /// Whether to scroll even if the elements are already visible.
    pub should_force: bool,
}

/// Scrolls an element to near the top, below any fixed header, so that the elements after it fit in the same viewport.
pub(super) const SCROLL_NEAR_TOP: ScrollOptions =
    ScrollOptions { scroll_offsets: None, vertical_ratio: 0.2, should_force: false };
pub(super) const SCROLL_TO_CENTER: ScrollOptions =
    ScrollOptions { scroll_offsets: None, vertical_ratio: 0.5, should_force: true };

impl NodeLayout {
    /// Returns whether scrolling would reveal no more of the element.
    pub fn is_fully_in_view(&self) -> bool {
        self.can_scroll == [false, false]
    }

    /// Returns the visible area that the element would have if nothing clipped it.
    pub fn expected_area(&self) -> f64 {
        self.rect.w.min(self.scrollport.w) * self.rect.h.min(self.scrollport.h)
    }

    /// Converts a layout from a frame's viewport to the parent's viewport. `owner` is the layout of the `<iframe>`
    /// element.
    fn into_parent_frame(self, owner: &NodeLayout, scale: f64) -> NodeLayout {
        let to_parent_rect = |rect: Rect| rect.scale_by(scale).translate_by(owner.content_rect.x, owner.content_rect.y);
        let (inner_rect, scrollport) = (to_parent_rect(self.visible_rect), self.scrollport.scale_by(scale));
        let visible_rect = inner_rect.intersect(owner.visible_rect);
        let is_clipped = [visible_rect.w < inner_rect.w - 1.0, visible_rect.h < inner_rect.h - 1.0];
        NodeLayout {
            rect: to_parent_rect(self.rect),
            visible_rect,
            scrollport: Rect {
                w: scrollport.w.min(owner.scrollport.w),
                h: scrollport.h.min(owner.scrollport.h),
                ..scrollport
            },
            can_scroll: [0, 1].map(|axis| self.can_scroll[axis] || (owner.can_scroll[axis] && is_clipped[axis])),
            is_scroll_dependent: self.is_scroll_dependent || owner.is_scroll_dependent,
            scroll_offsets: [self.scroll_offsets, owner.scroll_offsets.clone()].concat(),
            content_rect: to_parent_rect(self.content_rect),
        }
    }
}

impl PageSession<'_> {
    /// Measures the layout of each of `nodes`. If `part` is given, relative to each element's box, `visible_rect` and
    /// `can_scroll` refer to that part.
    pub(in crate::page) fn measure_layouts(&self, nodes: &[Node], part: Option<Rect>) -> Result<Vec<NodeLayout>> {
        let local_layouts = self.measure_local_layouts(nodes, part)?;
        let mut owner_layouts: Vec<Option<NodeLayout>> = vec![None; self.frames.len()];
        let convert_layout = |(node, local_layout): (&Node, FrameLocalLayout)| {
            let FrameLocalLayout {
                rect,
                visible_rect,
                scrollport,
                can_scroll_x,
                can_scroll_y,
                is_scroll_dependent,
                scroll_offsets,
                content_rect,
            } = local_layout;
            let layout = NodeLayout {
                rect,
                visible_rect,
                scrollport,
                can_scroll: [can_scroll_x, can_scroll_y],
                is_scroll_dependent,
                scroll_offsets: vec![scroll_offsets],
                content_rect,
            };
            let frame = &self.frames[node.frame];
            let Some(owner) = frame.owner else { return Ok(layout) };
            let owner = match &mut owner_layouts[node.frame] {
                Some(cached) => cached,
                slot => slot.insert(self.measure_layouts(&[owner], None)?.remove(0)),
            };
            let scale = owner.content_rect.w / f64::from(frame.view.width.max(1));
            Ok(layout.into_parent_frame(owner, if (scale - 1.0).abs() < 0.01 { 1.0 } else { scale }))
        };
        nodes.iter().zip(local_layouts).map(convert_layout).collect()
    }

    /// Scrolls `nodes` into view, or only `part` of the first one if it is given. Returns whether any scroll offset
    /// changed.
    pub(super) fn scroll_into_view(&self, nodes: &[Node], part: Option<Rect>, options: ScrollOptions) -> Result<bool> {
        let frame = &self.frames[nodes[0].frame];
        let frame_nodes: Vec<Node> = nodes.iter().copied().filter(|node| node.frame == nodes[0].frame).collect();
        let (scroll_offsets, outer_offsets) = options.scroll_offsets.and_then(<[_]>::split_first).unzip();
        let handles: Vec<u32> = frame_nodes.iter().map(|node| node.handle).collect();
        let request = ScrollRequest {
            handles,
            part,
            scroll_offsets: scroll_offsets.cloned(),
            vertical_ratio: options.vertical_ratio,
            should_force: options.should_force,
        };
        let has_scrolled: bool = frame.world.call_probe(calls::scroll_elements_into_view(&request))?;
        let Some(owner) = frame.owner else { return Ok(has_scrolled) };

        let visible_rect = self
            .measure_local_layouts(&frame_nodes, part)?
            .iter()
            .map(|layout| layout.visible_rect)
            .reduce(Rect::union)
            .unwrap_or_default();
        let FrameLocalLayout { rect, content_rect, .. } = self.measure_local_layouts(&[owner], None)?.remove(0);
        let part = visible_rect
            .scale_by(content_rect.w / f64::from(frame.view.width.max(1)))
            .translate_by(content_rect.x - rect.x, content_rect.y - rect.y);
        Ok(self.scroll_into_view(&[owner], Some(part), ScrollOptions { scroll_offsets: outer_offsets, ..options })?
            || has_scrolled)
    }

    /// Waits for every frame to finish rendering and freezes its animations, including those in the shadow roots of
    /// `nodes`.
    pub(super) fn stabilize_frames(&mut self, nodes: &[Node], has_scrolled: bool) -> Result<()> {
        self.has_scrolled |= has_scrolled;
        let mut pending_calls = Vec::new();
        for (index, frame) in self.frames.iter_mut().enumerate() {
            frame.pending_suppression.take().map_or(Ok(()), |suppression| suppression.wait_for_result())?;
            let handles: Vec<u32> = nodes.iter().filter(|node| node.frame == index).map(|node| node.handle).collect();
            if !handles.is_empty() {
                frame.world.register_closed_shadow_roots(&handles)?;
            }
            pending_calls.push(frame.world.start_call(calls::wait_for_stable_layout(
                &handles,
                frame.view.has_scripts,
                has_scrolled,
            )));
        }
        pending_calls.into_iter().try_for_each(|call| call.wait_for_result())
    }

    fn measure_local_layouts(&self, nodes: &[Node], part: Option<Rect>) -> Result<Vec<FrameLocalLayout>> {
        let requests = nodes.iter().map(|node| (*node, LayoutRequest { handle: node.handle, part }));
        self.call_per_frame(requests, calls::measure_layouts).wait_for_results()
    }
}

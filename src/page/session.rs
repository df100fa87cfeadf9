//! A tab prepared for measurement: the viewport is emulated, hover, focus and selection are suppressed, and animations
//! are frozen. Dropping the `PageSession` restores the tab on every code path.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::emulation;
use super::probe::calls::{self, ProbeCall};
use super::probe::messages::{FrameState, Probe};
use super::probe::{Heartbeat, InnerScope, IsolatedWorld, PendingCall, make_page_changed_error};
use super::screen::Screen;
use super::tab::Tab;
use crate::cdp::make_protocol_error;
use crate::debug_log::{DiscardError, start_phase};
use crate::error::{Code, Result};
use crate::json::{Codec, json, to_json_number};
use crate::scenario::{HeldState, ScenarioRecord, Viewport};
use crate::snapshot::inventory::DigestedInventory;
use crate::sort::StableSort;

/// The maximum number of animation frames to wait for a new viewport size to take effect.
const MAX_RESIZE_FRAMES: usize = 20;
/// The timeout for restoring the page. An unresponsive page restores itself when it resumes.
const RESTORE_TIMEOUT: Duration = Duration::from_secs(1);

/// An element in one of the session's frames. Handle 0 is the frame's document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub(super) frame: usize,
    pub(super) handle: u32,
}

impl Node {
    pub(super) const TOP_DOCUMENT: Node = Node { frame: 0, handle: 0 };

    /// Returns the node with `handle` in the same frame.
    pub fn with_handle(self, handle: u32) -> Node {
        Node { handle, ..self }
    }
}

pub struct PageSession<'t> {
    pub(super) tab: &'t Tab,
    /// The top frame comes first.
    pub(super) frames: Vec<Frame>,
    pub(super) screen_pixel_ratio: f64,
    /// The part of a scenario that all elements of the page share, read on first use.
    pub(super) page_record: OnceLock<ScenarioRecord>,
    pub(super) held_state: HeldState,
    /// Whether this session has scrolled the page.
    pub(super) has_scrolled: bool,
    pub(super) is_resized: bool,
    is_rendering_forced: bool,
}

pub(super) struct Frame {
    pub world: IsolatedWorld,
    pub view: FrameState,
    /// The `<iframe>` element that contains this frame.
    pub owner: Option<Node>,
    pub user_state: Arc<BTreeMap<String, String>>,
    pub pending_suppression: Option<PendingCall<()>>,
    pub inventory: OnceLock<Arc<DigestedInventory>>,
    heartbeat: Option<Heartbeat>,
}

impl Frame {
    fn new(world: IsolatedWorld, view: FrameState, owner: Option<Node>) -> Frame {
        let _phase = start_phase("prepare page");
        Frame {
            world,
            view,
            owner,
            user_state: Arc::default(),
            pending_suppression: None,
            inventory: OnceLock::new(),
            heartbeat: None,
        }
    }

    /// While the lease is held, the page reverts this process's changes by itself if the process dies.
    fn acquire_lease(&mut self) {
        self.world.start_call(calls::acquire_lease());
        self.heartbeat = Some(self.world.start_heartbeat(calls::renew_lease));
    }
}

impl<'t> PageSession<'t> {
    /// Creates a session that only locates elements. It does not modify the page, so it needs no browser lock.
    pub fn new_read_only(tab: &'t Tab) -> PageSession<'t> {
        let top_frame = Frame::new(tab.world.clone(), tab.view.clone(), None);
        PageSession {
            tab,
            frames: vec![top_frame],
            screen_pixel_ratio: tab.view.device_pixel_ratio,
            page_record: OnceLock::new(),
            held_state: HeldState::default(),
            has_scrolled: false,
            is_resized: false,
            is_rendering_forced: false,
        }
    }

    /// If `viewport` is `None`, the tab is measured at its current viewport.
    pub fn new(tab: &'t Tab, viewport: Option<Viewport>) -> Result<PageSession<'t>> {
        PageSession::new_holding(tab, viewport, HeldState::default())
    }

    /// Like `new`, but does not suppress `held_state`.
    pub fn new_holding(tab: &'t Tab, viewport: Option<Viewport>, held_state: HeldState) -> Result<PageSession<'t>> {
        let mut page_session = PageSession::new_read_only(tab);
        page_session.held_state = held_state;
        tab.requests.iter().for_each(|requests| requests.stop_collecting());
        page_session.frames[0].acquire_lease();
        if tab.view.is_hidden && !tab.is_owned() {
            page_session.is_rendering_forced = true;
            emulation::force_rendering(&tab.world.session)?;
        }
        if let Some(viewport) = viewport {
            page_session.emulate_viewport(viewport)?;
        }
        page_session.suppress_interaction(0)?;
        Ok(page_session)
    }

    pub fn tab(&self) -> &'t Tab {
        self.tab
    }

    /// Returns the tab's current URL. Fails if a frame's lease expired early, which reverts the session's changes.
    pub fn verify_leases(&self) -> Result<String> {
        let leases: Vec<PendingCall<()>> =
            self.frames.iter().map(|frame| frame.world.start_call(calls::assert_lease())).collect();
        let url = self.frames[0].world.start_call(calls::get_url());
        leases.into_iter().try_for_each(PendingCall::wait_for_result)?;
        url.wait_for_result()
    }

    /// Returns the document of the frame `host`, or its open or closed shadow root. Returns `None` if it has neither.
    pub(super) fn enter_scope(&mut self, host: Node) -> Result<Option<Node>> {
        if let Some(frame) = self.frames.iter().position(|frame| frame.owner == Some(host)) {
            return Ok(Some(Node { frame, handle: 0 }));
        }
        let (world, view) = match self.frames[host.frame].world.get_inner_scope(host.handle)? {
            Some(InnerScope::Frame(world, view)) => (world, view),
            Some(InnerScope::ShadowRoot(handle)) => return Ok(Some(Node { handle, ..host })),
            None => return Ok(None),
        };
        let frame = self.frames.len();
        self.frames.push(Frame::new(world, view, Some(host)));
        if self.is_leased() {
            self.frames[frame].acquire_lease();
            self.suppress_interaction(frame)?;
        }
        Ok(Some(Node { frame, handle: 0 }))
    }

    pub(super) fn is_leased(&self) -> bool {
        self.frames[0].heartbeat.is_some()
    }

    /// Returns the indices of the frames that contain any of `nodes`, and of their ancestor frames.
    pub(super) fn list_enclosing_frames(&self, nodes: &[Node]) -> Vec<usize> {
        let list_ancestor_frames =
            |node: &Node| std::iter::successors(Some(node.frame), |frame| Some(self.frames[*frame].owner?.frame));
        let mut frames: Vec<usize> = nodes.iter().flat_map(list_ancestor_frames).collect();
        frames.sort_stable();
        frames.dedup();
        frames
    }

    /// Sends the call from `build_call` to all frames concurrently, each with the requests for its own elements. The
    /// responses are in the order of `requests`.
    pub(super) fn call_per_frame<R, T: Codec<Probe>>(
        &self,
        requests: impl IntoIterator<Item = (Node, R)>,
        build_call: impl Fn(&[R]) -> ProbeCall<T>,
    ) -> PendingBatch<T> {
        let mut by_frame: BTreeMap<usize, (Vec<usize>, Vec<R>)> = BTreeMap::new();
        for (index, (node, request)) in requests.into_iter().enumerate() {
            let (indices, requests) = by_frame.entry(node.frame).or_default();
            indices.push(index);
            requests.push(request);
        }
        let start_frame_call = |(frame, (indices, requests)): (usize, (Vec<usize>, Vec<R>))| {
            (indices, self.frames[frame].world.start_call(build_call(&requests)))
        };
        PendingBatch(by_frame.into_iter().map(start_frame_call).collect())
    }

    /// Reads the user state and then suppresses it. Elements can be located while the suppression is pending.
    fn suppress_interaction(&mut self, frame: usize) -> Result<()> {
        let (frame, HeldState { is_hovered, is_focused }) = (&mut self.frames[frame], self.held_state);
        let user_state = frame.world.start_call(calls::get_user_state(frame.view.has_scripts));
        frame.pending_suppression = Some(frame.world.start_call(calls::suppress_interaction(is_hovered, is_focused)));
        frame.user_state = Arc::new(user_state.wait_for_result()?);
        // A script may have read the viewport size once during loading, and emulation cannot undo that.
        if frame.view.has_scripts && frame.owner.is_none() {
            let Viewport { width, height, device_pixel_ratio, is_dark, .. } = self.tab.viewport();
            // Released baselines contain this entry, so its key and the text of its value must keep their spelling.
            let ratio = to_json_number(device_pixel_ratio);
            let viewport = json!({"width": width, "height": height, "density": ratio, "dark": is_dark});
            Arc::make_mut(&mut frame.user_state).insert("window".to_owned(), viewport.to_string());
        }
        Ok(())
    }

    fn emulate_viewport(&mut self, requested: Viewport) -> Result<()> {
        let (current, world) = (self.tab.viewport(), &self.tab.world);
        let should_resize = !current.is_same_screen(requested);
        if should_resize || self.tab.is_owned() {
            let screen = Screen::from_session(&world.session)?;
            self.screen_pixel_ratio = screen.device_pixel_ratio * screen.zoom;
            if should_resize {
                world.call_probe(calls::save_all_scroll_positions())?;
                self.is_resized = true;
                emulation::emulate_screen(&world.session, requested, screen.zoom)?;
            }
        }
        if current.is_dark != requested.is_dark {
            emulation::emulate_color_scheme(&world.session, requested)?;
        }
        if should_resize || current.is_dark != requested.is_dark {
            self.frames[0].view = wait_for_width(world, requested.width)?;
        }
        Ok(())
    }
}

/// Waits until the viewport has `width` and the page has handled the resize.
pub(super) fn wait_for_width(world: &IsolatedWorld, width: u32) -> Result<FrameState> {
    for _ in 0..MAX_RESIZE_FRAMES {
        let view: FrameState = world.call_probe(calls::get_view_state())?;
        world.call_probe(calls::wait_for_frame())?;
        if view.width.abs_diff(width) <= 1 {
            return Ok(view);
        }
    }
    Err(make_page_changed_error())
}

/// One pending call per frame, each with the indices of its requests.
pub(super) struct PendingBatch<T>(Vec<(Vec<usize>, PendingCall<T>)>);

impl<T: Codec<Probe>> PendingBatch<Vec<T>> {
    pub fn wait_for_results(self) -> Result<Vec<T>> {
        let mut responses = Vec::new();
        for (indices, pending) in self.0 {
            let function_name = pending.function_name;
            let replies = pending.wait_for_result()?;
            if replies.len() != indices.len() {
                return Err(make_protocol_error(function_name));
            }
            responses.extend(indices.into_iter().zip(replies));
        }
        responses.sort_stable_by_key(|(index, _)| *index);
        Ok(responses.into_iter().map(|(_, response)| response).collect())
    }
}

impl Drop for PageSession<'_> {
    fn drop(&mut self) {
        if self.tab.is_owned() || !self.is_leased() {
            return self.frames.iter().for_each(|frame| frame.world.release_session());
        }
        let _phase = start_phase("restore page");
        let mut top_world = self.tab.world.clone();
        top_world.session.timeout = RESTORE_TIMEOUT;
        if self.is_resized {
            // The saved scroll offsets are valid only at the original viewport size.
            let cleared = top_world.session.call_command("Emulation.clearDeviceMetricsOverride", json!({}));
            if !cleared.is_err_and(|error| error.code == Code::PageUnresponsive) {
                wait_for_width(&top_world, self.tab.view.width).discard_error("restore viewport");
            }
        }
        let end_lease = |frame: &Frame| {
            let mut world = frame.world.clone();
            world.session.timeout = RESTORE_TIMEOUT;
            world.start_call(calls::end_lease())
        };
        for call in self.frames.iter().rev().map(end_lease).collect::<Vec<_>>() {
            call.wait_for_result().discard_error("end lease");
        }
        self.frames.iter().for_each(|frame| frame.world.release_session());
        if self.is_rendering_forced {
            top_world.session.send_command("Emulation.setFocusEmulationEnabled", json!({"enabled": false}));
            top_world.session.send_command("Page.stopScreencast", json!({}));
        }
    }
}

/// Returns the handles of the elements that are in the same frame as `nodes[0]`.
pub(super) fn get_same_frame_handles(nodes: &[Node]) -> Vec<u32> {
    nodes.iter().filter(|node| node.frame == nodes[0].frame).map(|node| node.handle).collect()
}

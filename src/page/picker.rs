//! The overlay in which the user selects elements. The binary polls it for events, so the page cannot inject one.

use std::collections::HashMap;

use super::capture::start_watch;
use super::probe::messages::{DynamicContent, OverlayEvent, PollResponse, Recording};
pub use super::probe::messages::{NodePath, Pin};
use super::probe::note_form::{self, FormEvent, NoteForm};
use super::probe::{Heartbeat, InnerScope, IsolatedWorld, PendingCall, bundle, calls, make_page_changed_error};
use super::session::{Node, PageSession};
use super::tab::Tab;
use crate::cdp::make_protocol_error;
use crate::debug_log::DiscardError;
use crate::error::Result;
use crate::json::{Value, json};
use crate::store::UnsavedNote;

pub struct Picker {
    world: IsolatedWorld,
    /// The frames that the pointer has entered, each with whether it has scripts.
    frames: HashMap<NodePath, (IsolatedWorld, bool)>,
    /// Distinguishes this overlay from a replacement that another process has shown.
    token: String,
    _heartbeat: Heartbeat,
}

/// Interrupts a blocked [`Picker::poll_event`] from another thread.
pub struct Waker(IsolatedWorld);

/// A pending detection of dynamic content. Holds `None` on a page without scripts.
pub struct DynamicContentWatch(Option<PendingCall<DynamicContent>>);

pub struct PollResult {
    pub event: Option<Event>,
    pub url: String,
    /// Whether any pin has no element on the page.
    pub has_detached_pins: bool,
    pub unsaved_note: Option<UnsavedNote>,
}

pub enum Event {
    /// The note's target element, followed by any other elements selected with it.
    Selected(Vec<NodePath>),
    /// Like `Selected`, while the note is being written.
    RelatedSelected(Vec<NodePath>),
    Form(FormEvent),
    ModeChanged(String),
    Closed,
}

impl Picker {
    /// `mode` is `browse`, `element` or `region`.
    pub fn show_overlay(tab: &Tab, mode: &str, unsaved_note: &UnsavedNote) -> Result<Picker> {
        let (world, token) = (tab.world.clone(), tungstenite::handshake::client::generate_key());
        let css: String =
            ["picker/picker.css", "picker/pin_panel.css"].into_iter().filter_map(bundle::get_embedded_file).collect();
        world.call_probe(calls::show_picker(&token, &css, mode, unsaved_note))?;
        let function = bundle::get_main_world_function("picker/listener_order.js");
        let expression = format!("({function})(getEventListeners(window))");
        let params = json!({"expression": expression, "includeCommandLineAPI": true, "silent": true});
        world.session.call_command("Runtime.evaluate", params).discard_error("reorder the page's listeners");
        let frames = HashMap::from([(NodePath::new(), (world.clone(), tab.view.has_scripts))]);
        Ok(Picker { _heartbeat: world.start_heartbeat(calls::renew_picker), world, frames, token })
    }

    /// Waits briefly for an event.
    pub fn poll_event(&mut self) -> Result<PollResult> {
        let PollResponse { event, url, has_detached_pins, unsaved_note } =
            self.world.call_probe(calls::poll_picker_event(&self.token))?;
        let event = event.map_or(Ok(None), |event| self.handle_overlay_event(event))?;
        Ok(PollResult { event, url, has_detached_pins, unsaved_note })
    }

    /// Returns `None` for an event that the picker handles itself.
    fn handle_overlay_event(&mut self, mut event: OverlayEvent) -> Result<Option<Event>> {
        let paths = event.paths.take().unwrap_or_default();
        let make_invalid_event_error = || make_protocol_error("pollPickerEvent");
        Ok(match event.kind.as_str() {
            "expired" => return Err(make_page_changed_error()),
            "frameQuery" => {
                let (query, argument) = event.query.ok_or_else(make_invalid_event_error)?;
                self.relay_query(&paths.concat(), &query, &argument)?;
                None
            }
            "selected" => Some(Event::Selected(paths)),
            "related" => Some(Event::RelatedSelected(paths)),
            "mode" => event.mode.map(Event::ModeChanged),
            "closed" => Some(Event::Closed),
            _ => Some(Event::Form(FormEvent::from_overlay_event(event).ok_or_else(make_invalid_event_error)?)),
        })
    }

    pub fn set_pins(&self, pins: &[Pin]) -> Result<()> {
        note_form::set_pins(self, pins)
    }

    /// Returns the user's input that leads to the elements with `selectors`.
    pub fn get_recording(&self, selectors: &[String]) -> Result<Recording> {
        self.world.call_probe(calls::get_recording(selectors))?.ok_or_else(make_page_changed_error)
    }

    pub fn create_waker(&self) -> Waker {
        Waker(self.world.clone())
    }

    /// Starts detecting dynamic content around `paths` while the user types.
    pub fn watch_dynamic_content(&mut self, paths: &[NodePath]) -> Result<DynamicContentWatch> {
        let frame = paths.first().and_then(|path| path.split_last()).map_or(&[][..], |(_, frame)| frame);
        let handles =
            paths.iter().filter_map(|path| path.split_last().filter(|(_, parent_path)| *parent_path == frame));
        let handles: Vec<u32> = handles.map(|(handle, _)| *handle).collect();
        let (world, has_scripts) = self.get_frame(frame)?;
        Ok(DynamicContentWatch(has_scripts.then(|| start_watch(&world, &handles, true))))
    }

    /// Forwards the overlay's `query` to `frame` and sends the response back. A removed frame yields no targets.
    fn relay_query(&mut self, frame: &[u32], query: &str, argument: &Value) -> Result<()> {
        let response =
            self.get_frame(frame).and_then(|(world, _)| world.call_probe(calls::query_targets(query, argument)));
        if response.is_err() {
            self.release_frames(frame);
        }
        let targets = response.discard_error("query a frame").unwrap_or_default();
        self.world.call_probe(calls::resolve_frame_query(&targets))
    }

    fn get_frame(&mut self, path: &[u32]) -> Result<(IsolatedWorld, bool)> {
        if let (None, Some((owner, parent_path))) = (self.frames.get(path), path.split_last())
            && let Some(InnerScope::Frame(world, view)) = self.get_frame(parent_path)?.0.get_inner_scope(*owner)?
        {
            self.frames.insert(path.to_vec(), (world, view.has_scripts));
        }
        self.frames.get(path).cloned().ok_or_else(make_page_changed_error)
    }

    /// Releases the frame at `path` and its descendant frames.
    fn release_frames(&mut self, path: &[u32]) {
        for (_, (world, _)) in self.frames.extract_if(|other, _| !other.is_empty() && other.starts_with(path)) {
            world.release_session();
        }
    }
}

impl NoteForm for Picker {
    fn send_command(&self, name: &str, args: Value) -> Result<()> {
        self.world.call_probe(calls::send_overlay_command(name, &args))
    }
}

impl Drop for Picker {
    fn drop(&mut self) {
        self.release_frames(&[]);
        // If this call fails, the overlay removes itself when the heartbeat stops.
        self.world.call_probe(calls::hide_picker(&self.token)).discard_error("hide picker");
    }
}

impl Waker {
    pub fn wake_picker(&self) {
        self.0.start_call(calls::wake_picker());
    }
}

impl DynamicContentWatch {
    /// Starts a watch around those of `paths` that are in the top frame of `tab`.
    pub fn start_in_top_frame(tab: &Tab, paths: &[NodePath]) -> DynamicContentWatch {
        let handles: Vec<u32> = paths.iter().filter(|path| path.len() == 1).map(|path| path[0]).collect();
        DynamicContentWatch(tab.view.has_scripts.then(|| start_watch(&tab.world, &handles, true)))
    }

    pub fn wait_for_result(self) -> Result<DynamicContent> {
        self.0.map_or(Ok(DynamicContent::default()), PendingCall::wait_for_result)
    }
}

impl PageSession<'_> {
    pub fn resolve_node_path(&mut self, path: &[u32]) -> Result<Node> {
        let (handle, frames) = path.split_last().ok_or_else(make_page_changed_error)?;
        let mut document = Node::TOP_DOCUMENT;
        for owner in frames {
            document = self.enter_scope(Node { handle: *owner, ..document })?.ok_or_else(make_page_changed_error)?;
        }
        Ok(Node { handle: *handle, ..document })
    }

    pub fn get_node_path(&self, node: Node) -> NodePath {
        let mut path = self.frames[node.frame].owner.map(|owner| self.get_node_path(owner)).unwrap_or_default();
        path.push(node.handle);
        path
    }

    /// Returns the nearest element on each side of `node`, nearest first. Elements outside the viewport are included
    /// only if `should_include_offscreen` is true.
    pub fn find_neighbors(&self, node: Node, should_include_offscreen: bool) -> Result<Vec<Node>> {
        let handles: Vec<u32> =
            self.frames[node.frame].world.call_probe(calls::find_neighbors(node.handle, should_include_offscreen))?;
        Ok(handles.into_iter().map(|handle| Node { handle, ..node }).collect())
    }
}

//! Every JavaScript function that the binary calls, with the types of its arguments and result. The tests compare these
//! declarations with the JavaScript source.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::time::Duration;

use serde_json::Value;

use super::messages::{
    ActionTarget, Argument, CandidateRequest, CandidateResponse, CandidateSet, ChainSegment, DraftOption,
    DynamicContent, FormState, FrameLocalLayout, FrameState, LayoutContextResponse, LayoutRequest, LoadedResource,
    MaskRequest, MeasurementRequest, MediaElement, Pin, PollResponse, ProbeMeasurements, Recording, ReplayFailure,
    ScrollOffsets, ScrollRequest, SelectorMatches, SelectorQuery, TextLine, TextPaintMode, VisibilityTest,
};
use super::messages::{FindingDescription, InventoryResponse, PairItemsRequest};
use super::messages::{FoundMatches, MatchRequest};
use super::messages::{NoteSummary, PinDetails};
use crate::anchor::features::NodeFeatures;
use crate::attribution::tag_search::ElementMarkup;
use crate::geometry::Rect;
use crate::scenario::{ContentProfile, Disclosure};
use crate::snapshot::inventory::{LocalFindings, PairItems, SourceMarkup};
use crate::snapshot::layout_context::NodeDescription;
use crate::snapshot::provenance::RenderedContent;
use crate::snapshot::visibility::VisibilityData;
use crate::snapshot::{ExpectedStyle, ValueForms};
use crate::store::{UnsavedNote, UnsentText};
use crate::verdict::staleness::Asset;

/// A call that has not been sent yet, whose result has the type `T`. Only this file can create one.
#[must_use = "pass the call to `IsolatedWorld::call_probe` or `IsolatedWorld::start_call`"]
pub struct ProbeCall<T> {
    pub(super) function_name: &'static str,
    /// The array of arguments.
    pub(super) args: Value,
    result_type: PhantomData<T>,
}

/// Defines a function that builds a [`ProbeCall`] for each declaration, and `$list` with the JavaScript name and the
/// argument count of each.
macro_rules! declare_calls {
    ($list:ident; $($(#[$doc:meta])* $js_name:literal fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            $(#[$doc])*
            pub fn $name($($arg: $type),*) -> ProbeCall<$result> {
                let args = Value::Array(vec![$($arg.to_argument()),*]);
                ProbeCall { function_name: $js_name, args, result_type: PhantomData }
            }
        )*

        #[cfg(test)]
        const $list: &[(&str, usize)] = &[$(($js_name, <[&str]>::len(&[$(stringify!($arg)),*]))),*];
    };
}

/// Takes a handle and returns a DOM node, which JSON cannot represent. See `IsolatedWorld::request_remote_object`.
pub(super) const GET_ELEMENT: &str = "getElement";
/// The inverse of [`GET_ELEMENT`].
pub(super) const GET_HANDLE: &str = "getHandle";

// The exports of the entry modules, which `bundle::PROBE_ENTRY_MODULES` lists.
declare_calls! {
    PROBE_CALLS;

    // The state of a frame.
    "getUrl" fn get_url() -> String;
    "readPreferences" fn read_preferences() -> BTreeMap<String, Value>;
    "getViewState" fn get_view_state() -> FrameState;
    "sleepFor" fn sleep_for(delay: Duration) -> ();
    "waitForFrame" fn wait_for_frame() -> ();
    "waitForLoad" fn wait_for_load(timeout: Duration) -> FrameState;
    /// The result is whether the DOM changed before `timeout`.
    "waitForMutation" fn wait_for_mutation(timeout: Duration) -> bool;

    // The lease, and the changes that are undone when it ends.
    "acquireLease" fn acquire_lease() -> ();
    "assertLease" fn assert_lease() -> ();
    "renewLease" fn renew_lease() -> ();
    "endLease" fn end_lease() -> ();
    "closeTabOnLeaseExpiry" fn close_tab_on_lease_expiry() -> ();
    "saveAllScrollPositions" fn save_all_scroll_positions() -> ();
    "suppressInteraction" fn suppress_interaction(should_keep_hover: bool, should_keep_focus: bool) -> ();
    "getUserState" fn get_user_state(has_scripts: bool) -> BTreeMap<String, String>;
    "restoreUserState" fn restore_user_state(user_state: &BTreeMap<String, String>) -> ();

    // Reproducing a scenario.
    "prepareAction" fn prepare_action(handle: u32, needs_pointer: bool, needs_enabled: bool) -> ActionTarget;
    "scrollToElement" fn scroll_to_element(handle: u32) -> ();
    "focusElement" fn focus_element(handle: u32) -> bool;
    "prepareTyping" fn prepare_typing(text: &str) -> String;
    "selectNativeOption" fn select_native_option(handle: u32, label: &str) -> Option<bool>;
    "findListOption" fn find_list_option(handle: u32, label: &str) -> Option<u32>;
    "listDisclosures" fn list_disclosures() -> Vec<Disclosure>;
    "restoreDisclosures" fn restore_disclosures(disclosures: &[Disclosure]) -> Vec<bool>;
    "listScrolledAncestors" fn list_scrolled_ancestors(handle: u32) -> Vec<ScrollOffsets>;
    "setScrollOffsets" fn set_scroll_offsets(offsets: &ScrollOffsets) -> ();
    "hasTypedInput" fn has_typed_input() -> bool;
    "getTextHash" fn get_text_hash() -> u32;
    "measureContent" fn measure_content() -> ContentProfile;
    "measureOpacities" fn measure_opacities(handles: &[u32]) -> Vec<Option<f64>>;
    "waitForIdlePage" fn wait_for_idle_page(idle_time: Duration, timeout: Duration) -> bool;
    "hasUnloadWarning" fn has_unload_warning() -> bool;

    // Locating elements.
    "matchSelectors" fn match_selectors(queries: &[SelectorQuery]) -> Vec<SelectorMatches>;
    "listCandidates" fn list_candidates(scope: u32, reference: &NodeFeatures, is_present: bool) -> CandidateSet;
    "listOtherTagCandidates" fn list_other_tag_candidates(scope: u32, reference: &NodeFeatures) -> Vec<NodeFeatures>;
    "getShadowHostChain" fn get_shadow_host_chain(handle: u32) -> Vec<ChainSegment>;
    "getSelector" fn get_selector(handle: u32) -> String;
    "findInvalidSelectors" fn find_invalid_selectors(selectors: &[String]) -> Vec<String>;

    // Measuring elements.
    /// A result is `None` if the selector is invalid.
    "findMatches" fn find_matches(requests: &[MatchRequest]) -> Vec<Option<FoundMatches>>;
    "readComparedStyles" fn read_compared_styles(requests: &[(u32, String)]) -> Vec<BTreeMap<String, ValueForms>>;
    /// `root_handles` are the closed shadow roots of the hosts that the previous call returned.
    "listPossibleShadowHosts"
    fn list_possible_shadow_hosts(handles: &[u32], root_handles: &Option<Vec<u32>>) -> Vec<u32>;
    "measureLayouts" fn measure_layouts(requests: &[LayoutRequest]) -> Vec<FrameLocalLayout>;
    /// The result is whether any scroll offset changed.
    "scrollElementsIntoView" fn scroll_elements_into_view(request: &ScrollRequest) -> bool;
    "waitForStableLayout" fn wait_for_stable_layout(handles: &[u32], has_scripts: bool, has_scrolled: bool) -> ();
    "measureElements" fn measure_elements(requests: &[MeasurementRequest]) -> Vec<ProbeMeasurements>;
    "getMaskRects" fn get_mask_rects(requests: &[MaskRequest]) -> Vec<Vec<Rect>>;
    "computeExpectedStyles"
    fn compute_expected_styles(handle: u32, declarations: &[(String, String)]) -> Vec<ExpectedStyle>;
    "readProvenance" fn read_provenance(handles: &[u32], masked_selectors: &[String]) -> RenderedContent;
    "testStyleEffect" fn test_style_effect(handle: u32, property: &str) -> Option<bool>;
    "revertStyles" fn revert_styles(handle: u32, declarations: &[(String, String)]) -> bool;
    "restoreStyles" fn restore_styles() -> ();
    "observeVisibility" fn observe_visibility(handles: &[u32]) -> ();
    "measureVisibility" fn measure_visibility(handles: &[u32]) -> Vec<VisibilityData>;
    /// The result is, for each element, whether `test` took effect.
    "applyVisibilityTest" fn apply_visibility_test(handles: &[u32], test: VisibilityTest) -> Vec<bool>;
    "paintText" fn paint_text(handles: &[u32], mode: TextPaintMode) -> Vec<Vec<TextLine>>;
    "detectDynamicContent" fn detect_dynamic_content(handles: &[u32], duration: Duration) -> DynamicContent;
    "hasMediaInAreas" fn has_media_in_areas(handles: &[u32], areas: &[Rect]) -> bool;
    "flushLayout" fn flush_layout() -> ();
    "findNearbyMedia" fn find_nearby_media(handles: &[u32], should_include_all_images: bool) -> Vec<MediaElement>;
    "findNeighbors" fn find_neighbors(handle: u32, should_include_offscreen: bool) -> Vec<u32>;
    "collectLayoutContext" fn collect_layout_context(handle: u32) -> LayoutContextResponse;
    "describeElements" fn describe_elements(handles: &[u32]) -> Vec<NodeDescription>;

    // The inventory. The last two calls refer to the result of the first.
    "collectInventory" fn collect_inventory() -> InventoryResponse;
    "collectLocalFindings" fn collect_local_findings(handles: &[u32]) -> LocalFindings;
    "describeSourceMarkup" fn describe_source_markup() -> SourceMarkup;
    "findPairItems" fn find_pair_items(requests: &[PairItemsRequest]) -> Vec<PairItems>;
    "describeFindings" fn describe_findings(requests: &[(Option<usize>, usize)]) -> Vec<FindingDescription>;

    // The resources of a frame.
    "getResourceVersions" fn get_resource_versions(resources: &[LoadedResource]) -> Vec<Asset>;
    "getSourceHashes" fn get_source_hashes(resources: &[LoadedResource]) -> BTreeMap<String, u32>;
    "fetchFromCache" fn fetch_from_cache(urls: &[String]) -> ();

    // Source attribution.
    "findCandidateProperties" fn find_candidate_properties(requests: &[CandidateRequest]) -> CandidateResponse;
    /// Each request is an element's handle and the number of levels to go up.
    "describeAncestors" fn describe_ancestors(requests: &[(u32, usize)]) -> Vec<ElementMarkup>;
    "findUnknownProperty" fn find_unknown_property(properties: &[String]) -> Option<String>;
    "fetchSourceText" fn fetch_source_text(url: &str) -> Option<String>;
    "getScriptUrls" fn get_script_urls() -> Vec<String>;

    // The picker.
    "showPicker" fn show_picker(token: &str, css: &str, mode: &str, unsaved_note: &UnsavedNote) -> ();
    "hidePicker" fn hide_picker(token: &str) -> ();
    "pollPickerEvent" fn poll_picker_event(token: &str) -> PollResponse;
    /// The result is `None` if the overlay has closed.
    "getRecording" fn get_recording(selectors: &[String]) -> Option<Recording>;
    "renewPicker" fn renew_picker() -> ();
    "wakePicker" fn wake_picker() -> ();
    /// The binary relays `argument` and the result between two frames, and reads neither.
    "queryTargets" fn query_targets(query: &str, argument: &Value) -> Vec<Value>;
    "resolveFrameQuery" fn resolve_frame_query(targets: &[Value]) -> ();
    "sendOverlayCommand" fn send_overlay_command(name: &str, args: &Value) -> ();
}

/// The result type of a command in `overlay/picker/commands.js`. Such a call cannot be sent to the probe directly: a
/// `NoteForm` delivers it to the overlay, on a page or in the preview.
pub enum OverlayCommand {}

declare_calls! {
    OVERLAY_COMMANDS;

    "showForm" fn show_form(form_state: &FormState) -> OverlayCommand;
    "showDrafts" fn show_drafts(drafts: &[DraftOption]) -> OverlayCommand;
    "showError" fn show_error(text: &str, column: Option<u64>, chinese: &str) -> OverlayCommand;
    "offerGuard" fn offer_guard() -> OverlayCommand;
    "confirmAction" fn confirm_action(action: &str, pair_id: &str) -> OverlayCommand;
    "restartRecording" fn restart_recording() -> OverlayCommand;
    "showRecordingHint" fn show_recording_hint() -> OverlayCommand;
    "setReplayFailures" fn set_replay_failures(failures: &[ReplayFailure]) -> OverlayCommand;
    "setNoteList" fn set_note_list(notes: &[NoteSummary], is_agent_listening: bool) -> OverlayCommand;
    "showPin" fn show_pin(details: &PinDetails, should_open: bool) -> OverlayCommand;
    "showPinDrafts" fn show_pin_drafts(note: &str, drafts: &[DraftOption], has_new_request: bool) -> OverlayCommand;
    "finishPinSave" fn finish_pin_save(pair_id: &str, saved: &UnsentText) -> OverlayCommand;
    "setPins" fn set_pins(pins: &[Pin]) -> OverlayCommand;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page::probe::bundle::{self, Module};

    /// Returns the number of parameters in the first parenthesized list of `source`.
    fn count_parameters(source: &str) -> usize {
        let (mut depth, mut top_level_text) = (0, String::new());
        for character in source.chars().skip_while(|character| *character != '(') {
            top_level_text.extend((depth == 1 && character != ')').then_some(character));
            depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
            if depth == 0 {
                break;
            }
        }
        top_level_text.split(',').filter(|parameter| !parameter.trim().is_empty()).count()
    }

    /// Returns the parameter count of the function that `module` exports or re-exports as `name`.
    fn count_export_parameters(module: &Module, name: &str) -> usize {
        if let Some(import) = module.imports.iter().find(|import| import.names.contains(&name)) {
            return count_export_parameters(&parse_module(&import.path), name);
        }
        let prefixes = [format!("function {name}("), format!("const {name} = ("), format!("const {name} = async (")];
        let offset = prefixes.iter().find_map(|prefix| module.body.find(prefix));
        count_parameters(&module.body[offset.unwrap_or_else(|| panic!("the export `{name}` is not a function"))..])
    }

    fn parse_module(path: &str) -> Module<'static> {
        Module::parse_source(path, bundle::get_embedded_file(path).unwrap()).unwrap()
    }

    /// Compares two lists of function names with their argument counts, in any order.
    fn assert_same_functions(declared: &[(&str, usize)], defined: &[(&str, usize)]) {
        let only_in_rust: Vec<_> = declared.iter().filter(|function| !defined.contains(function)).collect();
        let only_in_javascript: Vec<_> = defined.iter().filter(|function| !declared.contains(function)).collect();
        assert_eq!(only_in_rust, only_in_javascript, "left: only in Rust; right: only in JavaScript");
        assert_eq!(declared.len(), defined.len(), "a name is declared or exported twice");
    }

    #[test]
    fn counts_destructured_and_default_parameters_once() {
        let sources = ["f() {", "f(a)", "f({ a, b }, [c, d],\n) {", "= (a, b = g(1, 2), c) => h(d, e)"];
        assert_eq!(sources.map(count_parameters), [0, 1, 2, 3]);
    }

    #[test]
    fn probe_calls_match_the_exports_of_the_entry_modules() {
        let mut exports = Vec::new();
        for module in bundle::PROBE_ENTRY_MODULES.map(parse_module) {
            exports.extend(module.exports.iter().map(|name| (*name, count_export_parameters(&module, name))));
        }
        assert_same_functions(&[PROBE_CALLS, &[(GET_ELEMENT, 1), (GET_HANDLE, 1)]].concat(), &exports);
    }

    #[test]
    fn overlay_commands_match_their_handlers() {
        let source = bundle::get_embedded_file("picker/commands.js").unwrap();
        let table = source.split_once("const COMMANDS = {").unwrap().1.split_once("\n};").unwrap().0;
        let handlers = table.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(": "));
        // The first parameter of a handler is the overlay.
        let handlers: Vec<(&str, usize)> = handlers
            .filter(|(name, _)| name.chars().all(char::is_alphanumeric))
            .map(|(name, function)| (name, count_parameters(function) - 1))
            .collect();
        assert_same_functions(OVERLAY_COMMANDS, &handlers);
    }
}

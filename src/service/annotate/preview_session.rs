//! The overlay in the preview. The user selects elements in their own browser, and a headless browser measures the same
//! version.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use serde_json::Value;

use super::drafts;

use super::added_pair::{AddedPair, build_pair};
use super::host::{ChangeReporter, OverlayHost};
use super::recorded_steps::{RecordedSteps, StepSequence};
use super::selection::Selection;
use super::session::AnnotationSession;
use super::source_mapping::{self, SourceAnchor};
use super::verifier;
use crate::debug_log::{DiscardError, log_debug};
use crate::error::{Code, Error, Result};
use crate::page::note_form::{FormEvent, FormState, FormValues, NoteForm, SelectionEvent};
use crate::page::picker::DynamicContentWatch;
use crate::page::{LocatorStrategy, NodeQuery, PageSession, SourceLink};
use crate::pair::{DocumentAnchor, PairTarget};
use crate::scenario::HeldState;
use crate::service::ServiceContext;
use crate::service::renderer::{self, HeadlessTab};
use crate::service::replay::{self, Purpose};
use crate::snapshot::Baseline;
use crate::store::NewBaseline;
use crate::store::versions::VersionContent;

/// The maximum number of elements in a circled region.
const MAX_SELECTED_NODES: usize = 50;

pub enum SessionMessage {
    Event(Value),
    /// A background task has finished.
    Wake,
    Disconnected,
}

pub struct PreviewSession {
    annotation_session: AnnotationSession<PreviewHost>,
    /// A selection that cannot be measured, for which a note can still be saved.
    unmeasured_selection: Option<(SourceAnchor, FormValues)>,
}

struct PreviewHost {
    note_form: Box<dyn NoteForm>,
    wake_sender: Sender<SessionMessage>,
    render_target: Option<(HeadlessTab, DocumentAnchor)>,
}

type VersionLoader<'a> = &'a dyn Fn(&str) -> Result<Arc<VersionContent>>;

impl PreviewSession {
    pub fn run_event_loop(
        service: &ServiceContext,
        note_form: Box<dyn NoteForm>,
        (wake_sender, receiver): (Sender<SessionMessage>, Receiver<SessionMessage>),
        load_version: VersionLoader,
        build_report: ChangeReporter,
    ) {
        let model =
            drafts::load_llm_client(service).unwrap_or_else(|error| note_form.show_error(&error).ok().and(None));
        let mut session = PreviewSession {
            annotation_session: AnnotationSession::new(
                service,
                PreviewHost { note_form, wake_sender, render_target: None },
                model,
                build_report,
            ),
            unmeasured_selection: None,
        };
        session.show_replay_failures().discard_error("show failed replays");
        for message in receiver {
            let result = match message {
                SessionMessage::Event(event) => session.handle_event(&event, load_version),
                SessionMessage::Wake => session.annotation_session.poll_tasks().and(session.show_replay_failures()),
                SessionMessage::Disconnected => break,
            };
            let _ = result.or_else(|error| session.annotation_session.host.note_form.show_error(&error));
            if session.annotation_session.selection.is_none() {
                session.annotation_session.host.render_target = None;
            }
        }
        session.annotation_session.log_unsaved_note(session.unmeasured_selection.map(|(_, form)| form));
        session.annotation_session.finish_session();
    }

    fn show_replay_failures(&self) -> Result<()> {
        let store = self.annotation_session.service.store()?;
        let pairs = store.load_pairs()?;
        let failures = pairs.iter_valid_pairs().filter(|pair| pair.document().is_some()).filter_map(|pair| {
            verifier::get_replay_failure(pair, &verifier::load_first_baseline(store, pair).ok()?.metadata)
        });
        self.annotation_session.host.note_form.set_replay_failures(&failures.collect::<Vec<_>>())
    }

    fn handle_event(&mut self, event: &Value, load_version: VersionLoader) -> Result<()> {
        match (FormEvent::from_json(event), &mut self.unmeasured_selection) {
            (Some(FormEvent::Typed(form)), Some((_, current_form))) => *current_form = form,
            (Some(FormEvent::Canceled), Some(_)) => self.unmeasured_selection = None,
            (Some(FormEvent::Saved(form)), Some((source_anchor, _))) => {
                let pair = source_anchor.apply_to_pair(build_pair(
                    &source_anchor.selector,
                    &form.note,
                    form.get_assertion(&[]),
                    form.is_guard,
                )?);
                let added_pair = AddedPair::save_to_store(
                    self.annotation_session.service.store()?,
                    NewBaseline::from_unmeasured_pair(pair),
                )?;
                self.unmeasured_selection = None;
                self.annotation_session.record_saved_pair(added_pair)?;
            }
            (Some(FormEvent::Saved(_)), None) if self.annotation_session.selection.is_none() => {
                let hint = "Copy your note, and select the element again.";
                return Err(Error::new(Code::WrongPage, "the preview lost its connection after the selection", hint)
                    .with_chinese("点选之后预览的连接断开过", "请复制说明，再重新点选。"));
            }
            (Some(form_event), _) => self.annotation_session.handle_form_event(form_event)?,
            (None, _) => {
                let make_missing_node_error = || {
                    Error::new(
                        Code::AnchorNotFound,
                        "the page did not identify the selected element",
                        "Select the element again.",
                    )
                    .with_chinese("页面没能确定点选的元素", "请重新点选。")
                };
                let selection_event = SelectionEvent::from_json(event)
                    .filter(|selection_event| (1..=MAX_SELECTED_NODES).contains(&selection_event.nodes.len()));
                let selection_event = selection_event.ok_or_else(make_missing_node_error)?;
                self.handle_selection(
                    &load_version(&selection_event.version)?,
                    &selection_event,
                    event["kind"] == "related",
                )?;
            }
        }
        Ok(())
    }

    fn handle_selection(
        &mut self,
        content: &Arc<VersionContent>,
        selection_event: &SelectionEvent,
        is_related: bool,
    ) -> Result<()> {
        let first_anchor = self.annotation_session.host.render_target.as_ref().map(|(_, document)| document);
        let first_anchor =
            first_anchor.or(self.unmeasured_selection.as_ref().map(|(source_anchor, _)| &source_anchor.document));
        if is_related && first_anchor.is_some_and(|first_anchor| first_anchor.version != content.version.id) {
            let hint = "Save the note as it is, or copy it and select the element again.";
            return Err(Error::new(Code::WrongPage, "the document was edited after the selection", hint)
                .with_chinese("点选之后文档改过", "请直接保存，或复制说明后重新点选。"));
        }
        let hash = Some(selection_event.hash.as_str()).filter(|hash| hash.starts_with('#')).unwrap_or_default();
        let mut source_anchor = SourceAnchor::from_source_links(
            content,
            &selection_event.nodes,
            renderer::build_page_context(&content.document.file, selection_event.viewport, hash),
        )?;
        let measure_error = match self.measure_selection(content, &source_anchor, selection_event) {
            Ok((headless_tab, selection)) => {
                let detection = DynamicContentWatch::start_in_top_frame(&headless_tab.tab, &selection.paths);
                self.annotation_session.begin_selection(selection, detection, is_related)?;
                (self.annotation_session.host.render_target, self.unmeasured_selection) =
                    (Some((headless_tab, source_anchor.document)), None);
                return Ok(());
            }
            Err(error) if is_related && self.annotation_session.selection.is_some() => return Err(error),
            Err(error) => error,
        };
        source_anchor.document.unmeasured_reason = Some(measure_error.message.clone());
        let form = self.unmeasured_selection.take().filter(|_| is_related).map(|(_, form)| form).unwrap_or_default();
        let note_form = &self.annotation_session.host.note_form;
        note_form.show_form(&FormState {
            selector: source_anchor.selector.clone(),
            values: form.clone(),
            ..FormState::default()
        })?;
        let chinese_message = measure_error.get_chinese_message();
        note_form.show_error(
            &Error::new(
                measure_error.code,
                measure_error.message,
                "The note can be saved, but it will have no verdict.",
            )
            .with_chinese(chinese_message, "说明可以保存，但不会有判定。"),
        )?;
        (self.annotation_session.selection, self.unmeasured_selection) = (None, Some((source_anchor, form)));
        Ok(())
    }

    /// Measures the selection after the first recorded sequence that makes its target element visible.
    fn measure_selection(
        &self,
        content: &Arc<VersionContent>,
        source_anchor: &SourceAnchor,
        SelectionEvent { nodes, recording, .. }: &SelectionEvent,
    ) -> Result<(HeadlessTab, Selection)> {
        let mut recorded_steps = RecordedSteps::from_recording(recording.clone().unwrap_or_default());
        loop {
            match self.measure_after_steps(content, source_anchor, nodes, recorded_steps.get_first_sequence()) {
                Ok((headless_tab, selection)) => return Ok((headless_tab, Selection { recorded_steps, ..selection })),
                Err(error) if error.code == Code::NoBrowser || !recorded_steps.discard_first_sequence() => {
                    return Err(error);
                }
                Err(error) => log_debug!(Retry, "measure the selection after other steps: {}", error.code.name()),
            }
        }
    }

    fn measure_after_steps(
        &self,
        content: &Arc<VersionContent>,
        source_anchor: &SourceAnchor,
        nodes: &[SourceLink],
        sequence: &StepSequence,
    ) -> Result<(HeadlessTab, Selection)> {
        let service = &self.annotation_session.service;
        let mut headless_tab =
            HeadlessTab::open_version(service.get_or_start_renderer()?, content, source_anchor.page_context.clone())?;
        if !sequence.0.is_empty() {
            let mut pair = source_anchor.apply_to_pair(build_pair(&source_anchor.selector, "", None, false)?);
            let mut baseline = Baseline::default();
            pair.scenario.steps = sequence.list_steps();
            sequence.apply_to_record(&mut baseline.scenario);
            headless_tab.held_state = HeldState::from_steps(&pair.scenario.steps);
            headless_tab.run_in_tab(|tab, isolation| {
                replay::reach_state(tab, isolation, &[(&pair, Some(&baseline))], Purpose::Baseline, &[])
            })?;
        }
        // Locate the target element last, so that it ends up in the viewport.
        let mut selectors = nodes
            .iter()
            .rev()
            .map(|node| source_mapping::find_rendered_selector(&headless_tab, node))
            .collect::<Result<Vec<_>>>()?;
        selectors.reverse();
        let selection = headless_tab.run_in_session(|session| {
            let queries: Vec<NodeQuery> =
                selectors.iter().map(|selector| NodeQuery { selector, strategy: LocatorStrategy::Selector }).collect();
            let found = session.locate_nodes(&queries)?.into_iter().map(|found| Ok(session.get_node_path(found?.node)));
            Selection::capture_elements(&found.collect::<Result<Vec<_>>>()?, session, service)
        })?;
        if selection.pending_baseline.baseline.snapshot.nodes[0].invisible_reason.is_some() {
            return Err(source_mapping::make_not_visible_on_load_error());
        }
        let selection = Selection {
            url: headless_tab.page_context.url.clone(),
            viewport: headless_tab.page_context.viewport,
            ..selection
        };
        Ok((headless_tab, selection))
    }
}

impl OverlayHost for PreviewHost {
    fn note_form(&self) -> &dyn NoteForm {
        &*self.note_form
    }

    fn run_in_session<T>(&mut self, operation: impl FnMut(&mut PageSession) -> Result<T>) -> Result<T> {
        self.render_target.as_ref().expect("a selection has a headless tab").0.run_in_session(operation)
    }

    fn create_waker(&self) -> Box<dyn FnOnce() + Send> {
        let wake_sender = self.wake_sender.clone();
        Box::new(move || drop(wake_sender.send(SessionMessage::Wake)))
    }

    fn add_host_metadata(&self, mut new_baseline: NewBaseline) -> NewBaseline {
        if let (PairTarget::Page(page_context), Some((_, document))) = (&new_baseline.pair.target, &self.render_target)
        {
            new_baseline.pair.target = PairTarget::Document(page_context.clone(), Box::new(document.clone()));
        }
        new_baseline
    }
}

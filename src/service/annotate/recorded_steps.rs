//! Turns the overlay's recording and the choices on its card into a pair's scenario.

use crate::anchor::Anchor;
use crate::page::note_form::{RecordedStep, Recording, ScenarioValues, StepLabel};
use crate::scenario::{Action, HeldState, MAX_STEP_COUNT, SECRET_PREFIX, ScenarioRecord, Step, Viewport};
use crate::sort::CollectByInsertion;
use crate::store::NewBaseline;

const MAX_VARIABLE_NAME_LENGTH: usize = 24;
/// The maximum number of sequences that are replayed for one pair.
const MAX_SEQUENCE_COUNT: usize = 6;

/// A step with the data that is stored in the baseline rather than in `steer.yaml`.
#[derive(Clone, PartialEq)]
pub struct AnchoredStep {
    pub step: Step,
    anchors: Vec<Anchor>,
    /// The name of the step's variable, and the text that the user typed.
    typed_value: Option<(String, String)>,
    label: StepLabel,
}

#[derive(Clone, Default, PartialEq)]
pub struct StepSequence(pub Vec<AnchoredStep>);

/// The alternative ways to a selected element, in the order in which they are tried. There is at least one.
#[derive(Clone)]
pub struct RecordedSteps(Vec<StepSequence>);

impl Default for RecordedSteps {
    fn default() -> RecordedSteps {
        RecordedSteps(vec![StepSequence::default()])
    }
}

impl RecordedSteps {
    /// A sequence with an invalid step is omitted, since the recording of a previewed document is untrusted.
    pub fn from_recording(Recording { steps, sequences }: Recording) -> RecordedSteps {
        let mut variable_names = Vec::new();
        let convert_step = |(id, step)| AnchoredStep::from_recorded_step(id, step, &mut variable_names);
        let steps: Vec<Option<AnchoredStep>> = steps.into_iter().enumerate().map(convert_step).collect();
        let build_sequence = |indices: &Vec<usize>| {
            indices.iter().map(|index| steps.get(*index)?.clone()).collect::<Option<_>>().map(StepSequence)
        };
        let sequences = sequences.iter().filter(|indices| indices.len() < MAX_STEP_COUNT).filter_map(build_sequence);
        let sequences: Vec<StepSequence> = sequences.take(MAX_SEQUENCE_COUNT).collect();
        if sequences.is_empty() { RecordedSteps::default() } else { RecordedSteps(sequences) }
    }

    pub fn get_first_sequence(&self) -> &StepSequence {
        &self.0[0]
    }

    /// Returns `false`, and keeps it, if it is the only sequence.
    pub fn discard_first_sequence(&mut self) -> bool {
        let has_others = self.0.len() > 1;
        self.0.drain(..usize::from(has_others));
        has_others
    }

    /// Returns the hover and focus that the element needs in order to be visible.
    pub fn get_held_state(&self) -> HeldState {
        HeldState::from_steps(&self.0[0].list_steps())
    }

    pub fn list_labels(&self) -> Vec<StepLabel> {
        self.0[0].0.iter().map(|step| step.label.clone()).collect()
    }

    /// Returns the distinct sequences without the steps that the user removed, and with the step for the chosen state
    /// of the element that has `selector` and `anchors`.
    pub fn apply_choices(&self, values: &ScenarioValues, selector: &str, anchors: &[Anchor]) -> Vec<StepSequence> {
        let action = [Action::Hover, Action::Focus].into_iter().find(|action| action.name() == values.state);
        let state_step = action.map(|action| AnchoredStep {
            step: Step { action, selector: selector.to_owned() },
            anchors: anchors.to_vec(),
            typed_value: None,
            label: StepLabel::default(),
        });
        let mut sequences = Vec::new();
        for StepSequence(steps) in &self.0 {
            let steps = steps.iter().filter(|step| !values.removed_steps.contains(&step.label.id));
            let sequence = StepSequence(steps.chain(&state_step).cloned().collect());
            if !sequences.contains(&sequence) {
                sequences.push(sequence);
            }
        }
        sequences
    }
}

impl AnchoredStep {
    /// `variable_names` holds the names that earlier steps use.
    fn from_recorded_step(id: usize, recorded: RecordedStep, variable_names: &mut Vec<String>) -> Option<AnchoredStep> {
        let RecordedStep { action, selector, text, name, row, segments } = recorded;
        let typed_value = (action == "type" && !text.is_empty())
            .then(|| (reserve_variable_name(&name, variable_names), text.clone()));
        let line = match (action.as_str(), &typed_value) {
            ("press", _) => format!("press {text}"),
            (_, Some((variable_name, _))) => format!("type {selector} ${SECRET_PREFIX}{variable_name}"),
            ("type" | "select", _) => format!("{action} {selector} {}", serde_json::Value::from(text.as_str())),
            _ => format!("{action} {selector}"),
        };
        let step = Step::parse(&line).ok().filter(|step| step.selector == selector && step.action.name() == action)?;
        let anchors = segments.into_iter().map(|segment| segment.into_anchor()).collect();
        let text = if typed_value.is_some() { "…".to_owned() } else { text };
        Some(AnchoredStep { step, anchors, typed_value, label: StepLabel { id, action, name, row, text } })
    }
}

/// Returns a name such as `TYPED_EMAIL` for the field `field_name` that is not in `used_names`, and adds it there. The
/// prefix keeps it apart from the variables of a login.
fn reserve_variable_name(field_name: &str, used_names: &mut Vec<String>) -> String {
    let words = field_name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = std::iter::once("TYPED").chain(words).collect::<Vec<_>>().join("_").to_uppercase();
    stem.truncate(MAX_VARIABLE_NAME_LENGTH);
    let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.find(|name| !used_names.contains(name)).unwrap_or_default();
    used_names.push(name.clone());
    name
}

impl StepSequence {
    pub fn list_steps(&self) -> Vec<Step> {
        self.0.iter().map(|step| step.step.clone()).collect()
    }

    /// Makes this the sequence of `new_baseline`.
    pub fn apply_to_baseline(&self, new_baseline: &mut NewBaseline) {
        new_baseline.pair.scenario.steps = self.list_steps();
        self.apply_to_record(&mut new_baseline.baseline.scenario);
    }

    pub fn apply_to_record(&self, record: &mut ScenarioRecord) {
        record.steps = self.0.iter().map(|step| step.step.to_string()).collect();
        record.step_anchors = self.0.iter().map(|step| step.anchors.clone()).collect();
        record.typed_values = self.0.iter().filter_map(|step| step.typed_value.clone()).collect_by_insertion();
    }
}

/// Returns the devices other than `viewport` that `values` asks for.
pub fn list_additional_viewports(values: &ScenarioValues, viewport: Viewport) -> Vec<Viewport> {
    let phone = values.has_phone.then_some(Viewport { is_dark: viewport.is_dark, ..Viewport::PHONE });
    let screens = [Some(viewport), phone.filter(|phone| *phone != viewport)].into_iter().flatten();
    let dark_screens = screens.clone().filter(|screen| values.has_dark_mode && !screen.is_dark);
    screens.skip(1).chain(dark_screens.map(|screen| Viewport { is_dark: true, ..screen })).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_steps(steps: &[[&str; 4]], sequences: &[&[usize]]) -> RecordedSteps {
        let build_step = |fields: &[&str; 4]| {
            let [action, selector, name, text] = fields.map(str::to_owned);
            RecordedStep { action, selector, name, text, ..RecordedStep::default() }
        };
        let sequences = sequences.iter().map(|indices| indices.to_vec()).collect();
        RecordedSteps::from_recording(Recording { steps: steps.iter().map(build_step).collect(), sequences })
    }

    fn format_sequence(sequence: &StepSequence) -> Vec<String> {
        sequence.list_steps().iter().map(Step::to_string).collect()
    }

    #[test]
    fn typed_text_is_replaced_by_distinct_variables() {
        let steps = [["type", "#a", "姓名", "张三"], ["type", "#b", "地址", "北京"], ["type", "#c", "E-mail", ""]];
        let recorded = build_steps(&steps, &[&[0, 1, 2]]);
        assert_eq!(
            format_sequence(recorded.get_first_sequence()),
            ["type #a $NODEPACT_SECRET_TYPED", "type #b $NODEPACT_SECRET_TYPED_2", "type #c \"\""]
        );
        assert!(recorded.list_labels().iter().all(|label| !["张三", "北京"].contains(&label.text.as_str())));
    }

    #[test]
    fn sequences_with_invalid_steps_are_omitted() {
        let steps = [["type #a $NODEPACT_SECRET_KEY", "", "", ""], ["type", "#a $NODEPACT_SECRET_KEY", "", ""]];
        let recorded = build_steps(&[steps[0], steps[1], ["click", "#b", "", ""]], &[&[0], &[1], &[9], &[2]]);
        assert_eq!(recorded.0.iter().map(format_sequence).collect::<Vec<_>>(), [["click #b"]]);
    }

    #[test]
    fn removed_step_is_absent_from_every_sequence() {
        let recorded = build_steps(&[["click", "#a", "", ""], ["click", "#b", "", ""]], &[&[1], &[0, 1], &[0]]);
        let values = ScenarioValues { removed_steps: vec![0], state: "hover".into(), ..ScenarioValues::default() };
        let sequences: Vec<_> = recorded.apply_choices(&values, "#c", &[]).iter().map(format_sequence).collect();
        assert_eq!(sequences, [vec!["click #b", "hover #c"], vec!["hover #c"]]);
    }
}

//! Draft assertions that are suggested to the user. `check` never imports this module, so no draft affects a verdict.
//!
//! `lexer` splits a note into lexemes, `tokens` groups them using `vocabulary`, and `grammar` parses the `segments` into
//! intents. `subjects` finds the elements that an intent is about, `rules` interprets it against the page data in
//! `context`, and `composition` joins the results and decides on the confidence. `prompt` is the alternative path: it
//! builds the LLM request and parses the reply.

mod alignment;
mod amount;
mod color;
mod composition;
mod content;
mod context;
mod control;
mod correction;
mod decoration;
mod disambiguation;
mod expansion;
mod explanation;
mod formats;
mod grammar;
mod guards;
mod intent;
mod interpretation;
mod label;
mod lexer;
mod literal;
mod order;
pub mod prompt;
mod quantity;
mod reference_node;
mod rules;
mod segments;
mod similarity;
mod sizes;
mod spacing;
mod subjects;
#[cfg(test)]
mod tests;
mod tokens;
mod typography;
mod vocabulary;

use crate::assertion::Assertion;
use crate::assertion::kinds::Changed;
use crate::snapshot::Snapshot;
use crate::snapshot::layout_context::LayoutContext;

pub const MAX_DRAFTS: usize = 3;

/// A draft assertion, with labels that include the current measurement: "gap to #email: 4px → at least 12px".
#[derive(Debug, Clone, PartialEq)]
pub struct DraftAssertion {
    pub assertion: Assertion,
    pub english_label: String,
    pub chinese_label: String,
    pub confidence: Confidence,
}

/// Whether a draft may be saved without the user selecting it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    /// The draft accounts for everything that the note requests.
    High,
    /// The draft is a guess, or covers only a part of the note.
    Low,
}

impl Confidence {
    pub fn name(self) -> &'static str {
        match self {
            Confidence::High => "high",
            Confidence::Low => "low",
        }
    }
}

/// Returns one to three drafts for `note`, best first. `snapshot` is a snapshot of the target element that was not
/// captured for any specific assertion.
pub fn generate_rule_drafts(note: &str, snapshot: &Snapshot, layout: &LayoutContext) -> Vec<DraftAssertion> {
    let control_layout = control::build_control_layout(layout);
    let context =
        context::DraftContext::new(snapshot, control_layout.as_ref().unwrap_or(layout), control_layout.is_some());
    let mut drafts: Vec<DraftAssertion> = Vec::new();
    let fallback = interpretation::guess_clauses(get_fallback_assertion().0);
    for mut interpretation in composition::interpret_note(note, &context).into_iter().chain(fallback) {
        if control_layout.is_some() && Assertion::parse(note).is_err() {
            control::scope_box_clauses(&mut interpretation.clauses, &context.get_selector());
        }
        // A draft is stored as text, so skip an assertion whose text does not parse.
        let Ok(assertion) = Assertion::parse(&Assertion(interpretation.clauses).to_string()) else { continue };
        if drafts.len() < MAX_DRAFTS && drafts.iter().all(|draft| draft.assertion != assertion) {
            let confidence = if interpretation.is_guess { Confidence::Low } else { Confidence::High };
            drafts.push(DraftAssertion::from_assertion(assertion, confidence, &context.snapshot));
        }
    }
    drafts
}

/// Returns `changed()`, the assertion that is used when no rule applies.
pub fn get_fallback_assertion() -> Assertion {
    Assertion::from(Changed)
}

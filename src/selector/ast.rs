//! The syntax tree of a selector.

/// A selector list.
#[derive(Debug, Clone)]
pub struct Selector(pub(super) Vec<ComplexSelector>);

/// The first step's combinator is used only in `:has()`.
pub(super) type ComplexSelector = Vec<SelectorStep>;

#[derive(Debug, Clone)]
pub(super) struct SelectorStep {
    pub combinator: Combinator,
    pub conditions: Vec<SimpleSelector>,
    /// The offset at which this step ends in the selector text.
    pub end: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Combinator {
    Descendant,
    Child,
    NextSibling,
    SubsequentSibling,
}

#[derive(Debug, Clone)]
pub(super) enum SimpleSelector {
    /// In lower case.
    Tag(String),
    Id(String),
    Class(String),
    Attribute {
        name: String,
        value: Option<AttributeMatcher>,
    },
    Root,
    Empty,
    Nth(Nth),
    /// Counts only the siblings that match.
    NthOf(Nth, Selector),
    Is(Selector),
    Not(Selector),
    Has(Selector),
}

#[derive(Debug, Clone)]
pub(super) struct AttributeMatcher {
    /// The character before `=`, or `=` itself for an exact match.
    pub operator: char,
    pub text: String,
    /// `None` uses the attribute's default case sensitivity.
    pub ignores_case: Option<bool>,
}

/// Matches the positions `step * n + offset`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Nth {
    pub step: i64,
    pub offset: i64,
    pub counting: CountingMode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CountingMode {
    pub of_type: bool,
    pub from_end: bool,
}

impl Selector {
    /// Yields the selector's prefixes, longest first, each with the length of its text: `a > b` and `a` for `a > b >
    /// c`.
    pub fn iter_prefixes(&self) -> impl Iterator<Item = (Selector, usize)> {
        let steps = if let [only] = &self.0[..] { &only[..] } else { &[] };
        (1..steps.len()).rev().map(|count| (Selector(vec![steps[..count].to_vec()]), steps[count - 1].end))
    }
}

impl Nth {
    pub(super) fn matches_position(self, position: u32) -> bool {
        let distance = i64::from(position) - self.offset;
        if self.step == 0 { distance == 0 } else { distance % self.step == 0 && distance / self.step >= 0 }
    }
}

//! Decides whether a number in a note is a target value or a difference.

use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Mark, Mood, Topic, Unit};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    pub value: f64,
    pub unit: Unit,
    pub mode: NumberMode,
}

/// Whether a number is the target value (`Absolute`) or a difference from the current value (`Relative`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumberMode {
    Absolute,
    Relative,
    /// Could be either, as in "add 8px".
    Ambiguous,
}

/// Returns the mode of the number at `index` of `segment`.
pub fn parse_number_mode(segment: &[Token], index: usize) -> NumberMode {
    let significant = |token: &&Token| !token.is_filler() && !token.has_mark(Mark::About);
    let before: Vec<&Token> = segment[..index].iter().rev().filter(significant).take(3).collect();
    let next = segment.get(index + 1);
    let is_after = |mark: Mark| before.first().is_some_and(|previous| previous.has_mark(mark));
    let is_comparative = |token: &Token| {
        token.as_quality().is_some_and(|(mood, ..)| mood == Mood::Imperative && !token.has_mark(Mark::Distance))
            || [Mark::More, Mark::Less, Mark::Too].iter().any(|mark| token.has_mark(*mark))
    };
    // In Chinese a difference directly follows its quality: 加宽 40px, 大 2px, 宽了 20px. Only 宽 200px is a size.
    let is_chinese_difference = match before.iter().find(|token| !token.has_mark(Mark::Past)) {
        Some(previous) if !previous.key.is_ascii() => match previous.as_quality() {
            Some((Mood::State, Topic::Width | Topic::Height, 1.0)) => {
                is_after(Mark::Past)
                    || has_any_mark(&segment[..index], &[Mark::More, Mark::Than])
                    || before.get(1).is_some_and(|verb| verb.has_mark(Mark::Request) && !verb.has_mark(Mark::To))
            }
            Some((Mood::Defect | Mood::Desirable, ..)) => false,
            Some(_) => true,
            None => previous.has_mark(Mark::Add) && before.get(1).is_some_and(|token| token.is_predicate()),
        },
        _ => false,
    };
    let has_more = segment[..index].iter().rev().take(3).any(|token| token.has_mark(Mark::Further));
    match () {
        () if is_after(Mark::By)
            || (next.is_some_and(is_comparative) && next.is_some_and(|next| next.key.is_ascii())) =>
        {
            NumberMode::Relative
        }
        () if is_after(Mark::To) || has_any_mark(segment, &[Mark::AtLeast, Mark::AtMost]) => NumberMode::Absolute,
        () if is_chinese_difference
            || has_more
            || before.first().is_some_and(|previous| previous.as_direction().is_some()) =>
        {
            NumberMode::Relative
        }
        () if before.iter().any(|token| token.has_mark(Mark::Add) || token.has_mark(Mark::Remove)) => {
            NumberMode::Ambiguous
        }
        () if before.first().is_some_and(|previous| is_comparative(previous)) => NumberMode::Ambiguous,
        () => NumberMode::Absolute,
    }
}

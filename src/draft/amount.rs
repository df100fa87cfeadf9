//! Computes the target value of an intent: an absolute number, a relative change, or one default step.

use super::context::DraftContext;
use super::intent::Intent;
use super::quantity::{NumberMode, Quantity};
use super::vocabulary::{Mark, Unit};
use crate::assertion::Op;
use crate::geometry::round_for_display;

const PX_PER_REM: f64 = 16.0;
/// The ratio by which a value may fall short of an approximate target such as "about 200px".
const APPROXIMATION_TOLERANCE: f64 = 0.1;
/// The smallest change of a gap or a box, in px, that a person notices.
const MIN_STEP: f64 = 4.0;

pub type Bound = (Op, f64);

/// Returns the bound that the note's number sets on the value `current`. Without a usable number, the bound is `step`
/// away from `current` in the direction of `intent`.
pub fn compute_bound(intent: &Intent, context: &DraftContext, current: f64, step: f64) -> Option<Bound> {
    find_explicit_bound(intent, context, current).or_else(|| match intent.sign {
        0.0 => None,
        1.0 => Some((Op::AtLeast, (current + step).floor())),
        _ => Some((Op::AtMost, (current - step).ceil().max(0.0))),
    })
}

/// Returns the smallest noticeable change of a box that measures `current` px.
pub fn compute_size_step(current: f64) -> f64 {
    (current * 0.1).floor().max(MIN_STEP.min((current / 4.0).ceil()))
}

/// Returns the smallest noticeable change of a gap or a padding that measures `current` px, in the direction of `sign`.
pub fn compute_spacing_step(current: f64, sign: f64) -> Bound {
    let step = (current * 0.25).floor().max(MIN_STEP);
    if sign < 0.0 {
        (Op::AtMost, (current - step.min(current / 2.0)).ceil().max(0.0))
    } else {
        (Op::AtLeast, (current + step).floor().max(1.5 * MIN_STEP))
    }
}

/// Returns `None` if the note has no number, or only gives the `current` value, as in "12px is too small".
pub fn find_explicit_bound(intent: &Intent, context: &DraftContext, current: f64) -> Option<Bound> {
    let bounds =
        intent.numbers.iter().rev().filter_map(|number| compute_number_bound(*number, intent, context, current));
    let (changes, others): (Vec<Bound>, Vec<Bound>) = bounds.partition(|(_, px)| (px - current).abs() > 0.01);
    changes.into_iter().chain(others.into_iter().filter(|_| intent.sign == 0.0)).next()
}

pub fn compute_number_bound(
    Quantity { value, unit, mode }: Quantity,
    intent: &Intent,
    context: &DraftContext,
    current: f64,
) -> Option<Bound> {
    let sign = if intent.sign == 0.0 { 1.0 } else { intent.sign };
    let px = value
        * if unit == Unit::Rem {
            PX_PER_REM
        } else if unit == Unit::Em {
            context.get_style_px("font-size")
        } else {
            1.0
        };
    let (absolute_value, relative_value) = (px, current + sign * px);
    let (target, is_exact) = match (unit, mode) {
        (Unit::Times, _) if intent.sign < 0.0 && value > 1.0 => (current / value, true),
        (Unit::Times, _) if value < 1.0 && mode != NumberMode::Absolute => {
            (current * (1.0 + sign * value), value == 0.5)
        }
        (Unit::Times, _) => (current * value, true),
        (Unit::Percent, NumberMode::Absolute) => (current * value / 100.0, true),
        (Unit::Percent, _) => (current * (1.0 + sign * value / 100.0), false),
        (_, NumberMode::Absolute) => (absolute_value, true),
        (_, NumberMode::Relative) => (relative_value, true),
        // "Add 8px" may be absolute or relative. A bound at the nearer value passes under both interpretations.
        _ if (absolute_value - current) * sign <= 0.0 => (relative_value, true),
        _ if relative_value < 0.0 || current == 0.0 => (absolute_value, true),
        _ => (
            if (absolute_value - current).abs() < (relative_value - current).abs() {
                absolute_value
            } else {
                relative_value
            },
            false,
        ),
    };
    let directional_op = if target > current { Op::AtLeast } else { Op::AtMost };
    // 左右 after a number means "approximately".
    let is_approximate = intent.has_any_mark(&[Mark::About])
        || intent.tokens.windows(2).any(|pair| {
            pair[0].as_number().is_some() && pair[1].has_mark(Mark::Horizontal) && intent.numbers.len() == 1
        });
    let (op, target) = match () {
        () if intent.has_any_mark(&[Mark::AtLeast]) => (Op::AtLeast, target),
        () if intent.has_any_mark(&[Mark::AtMost]) => (Op::AtMost, target),
        () if is_approximate => (
            directional_op,
            (target
                - (target - current).signum() * (target * APPROXIMATION_TOLERANCE).min((target - current).abs() / 2.0))
            .round(),
        ),
        () if is_exact && (target.fract() == 0.0 || !matches!(unit, Unit::Times | Unit::Percent)) => {
            (Op::Equal, target)
        }
        () => (directional_op, if target > current { target.floor() } else { target.ceil() }),
    };
    target.is_finite().then_some((op, round_for_display(target.max(0.0))))
}

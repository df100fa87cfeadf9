//! Rules for intents about the size of an element, and content that exceeds it.

use super::amount::{self, Bound, compute_bound, compute_size_step};
use super::context::{DraftContext, get_node_style, parse_px};
use super::intent::{Intent, Role};
use super::interpretation::{
    Interpretations, build_height_clause, build_style_clause, build_width_clause, demote_unless, guess_clauses,
    join_interpretations, rank_clauses, require_clauses,
};
use super::quantity::NumberMode;
use super::typography;
use super::vocabulary::{Mark, PhraseMeaning, Topic, Unit};
use crate::assertion::kinds::{Axis, Each, Fits, Inside, NoScrollbar};
use crate::assertion::{Clause, Op};
use crate::snapshot::layout_context::Relation;

/// The side length of a touch target, in px, that most design systems use by default, and that of WCAG 2, level AAA.
const TOUCH_TARGET_SIZES: [f64; 2] = [32.0, 44.0];
/// Boxes are rarely this small, so a lower number for an element with text is interpreted as a font size.
const MAX_IMPLIED_FONT_SIZE: f64 = 24.0;

/// The px by which a box that fits its content may be wider than it.
const MAX_WIDTH_SLACK: f64 = 80.0;

/// "Bigger" refers to the font size of plain text, the height of a control, and both sides of a picture.
pub fn interpret_size(intent: &Intent, context: &DraftContext) -> Interpretations {
    if let [w, h] = intent.numbers[..]
        && intent.tokens.iter().any(|token| token.meanings.contains(&PhraseMeaning::Unit(Unit::Times)))
    {
        return require_clauses([build_width_clause((Op::Equal, w.value)), build_height_clause((Op::Equal, h.value))]);
    }
    let is_square = (context.rect.w - context.rect.h).abs() <= 1.0;
    let has_text = !context.get_text().is_empty() || (context.is_field() && !is_square);
    let is_small_number = intent.get_last_number().is_some_and(|number| {
        number.mode == NumberMode::Absolute
            && number.value < MAX_IMPLIED_FONT_SIZE
            && matches!(number.unit, Unit::Px | Unit::None)
    });
    let [by_font_size, by_width, by_height] =
        [typography::interpret_font_size, interpret_width, interpret_height].map(|rule| rule(intent, context));
    let is_text = context.is_plain_text() || intent.has_any_mark(&[Mark::Text]) || (is_small_number && !is_square);
    let is_proportional = intent.numbers.iter().all(|number| matches!(number.unit, Unit::Percent | Unit::Times));
    if has_text && is_text && !intent.has_any_mark(&[Mark::BothAxes]) {
        by_font_size
    } else if intent.has_any_mark(&[Mark::BothAxes]) || is_square || (!has_text && is_proportional) {
        join_interpretations([by_width, by_height])
    } else if context.is_control() || (has_text && context.description.line_count <= 1) {
        [by_height, by_width, by_font_size].concat()
    } else {
        // A number means the side that it is close to.
        let is_close = |px: f64| {
            intent.get_last_number().is_some_and(|number| {
                number.mode == NumberMode::Absolute && (0.55..=1.8).contains(&(number.value / px))
            })
        };
        let interpretations = if is_close(context.rect.h) { [by_height, by_width] } else { [by_width, by_height] };
        demote_unless(is_close(context.rect.w) != is_close(context.rect.h), interpretations.concat())
    }
}

/// Interprets any complaint about the shape of an ellipse that is nearly a circle, such as a squashed avatar.
pub fn interpret_distortion(intent: &Intent, context: &DraftContext) -> Option<Interpretations> {
    let (short_side, long_side) = (context.rect.w.min(context.rect.h), context.rect.w.max(context.rect.h));
    let is_about_shape = matches!(intent.topic, Topic::Gap | Topic::Width | Topic::Height | Topic::Circle)
        || matches!(intent.meaning, Some(PhraseMeaning::Switch(assertions)) if assertions.contains("object-fit"));
    let is_ellipse =
        context.get_style("border-radius") == "50%" && long_side > short_side + 1.0 && long_side < 2.0 * short_side;
    (is_about_shape && is_ellipse && intent.numbers.is_empty() && !intent.has_any_mark(&[Mark::With])).then(|| {
        require_clauses([build_width_clause((Op::Equal, long_side)), build_height_clause((Op::Equal, long_side))])
    })
}

pub fn interpret_width(intent: &Intent, context: &DraftContext) -> Interpretations {
    let fraction =
        intent.get_last_number().filter(|number| number.unit == Unit::Percent && number.mode == NumberMode::Absolute);
    if let Some((percentage, available_width)) = fraction.zip(get_available_width(context)) {
        return require_clauses([build_width_clause((Op::Equal, available_width * percentage.value / 100.0))]);
    }
    let clauses = require_clauses(
        compute_bound(intent, context, context.rect.w, compute_size_step(context.rect.w)).map(build_width_clause),
    );
    // "Too long" may ask for shorter text, for an ellipsis, or for a narrower box.
    if intent.has_any_mark(&[Mark::Length]) && intent.numbers.is_empty() && context.is_plain_text() {
        return demote_unless(
            false,
            [interpret_fit(context), typography::interpret_wrap(intent, context), clauses].concat(),
        );
    }
    clauses
}

pub fn interpret_height(intent: &Intent, context: &DraftContext) -> Interpretations {
    let clauses = require_clauses(
        compute_bound(intent, context, context.rect.h, compute_size_step(context.rect.h)).map(build_height_clause),
    );
    // "Too short" and "shorter" also describe the length of a field or a text.
    let is_ambiguous = intent.has_any_mark(&[Mark::Length])
        && intent.numbers.is_empty()
        && (context.is_plain_text() || context.description.tag == "input");
    demote_unless(!is_ambiguous, clauses)
}

/// Interprets a note on the density of a table, whose rows have no gaps and whose line height is rarely meant.
pub fn interpret_row_height(intent: &Intent, context: &DraftContext) -> Option<Interpretations> {
    let is_row_height = intent.tokens.iter().any(|token| token.key == "行 高" || token.key == "row height");
    let names_rows =
        is_row_height || intent.tokens.iter().any(|token| token.meanings.contains(&PhraseMeaning::Unit(Unit::Lines)));
    if intent.topic == Topic::LineHeight
        && is_row_height
        && (context.is_cell() || context.description.tag == "tr")
        && intent.numbers.iter().all(|number| number.value > 4.0)
    {
        return Some(interpret_height(intent, context));
    }
    let is_density = (intent.topic == Topic::Gap
        && !intent.has_any_mark(&[Mark::With, Mark::Column])
        && intent.find_side().is_none())
        || (matches!(intent.topic, Topic::LineHeight | Topic::Height) && names_rows);
    let cells = context.iter_related(Relation::Descendant).filter(|node| node.description.tag == "td");
    let height =
        cells.map(|cell| cell.rect.h).reduce(f64::min).filter(|_| is_density && context.description.tag == "table")?;
    let clause = Box::new(build_height_clause(compute_bound(intent, context, height, compute_size_step(height))?));
    let each = Clause::Each(Each { selector: format!("{} > tbody > tr", context.description.local_selector), clause });
    Some(demote_unless(intent.topic != Topic::Gap || intent.numbers.is_empty(), require_clauses([each])))
}

pub fn interpret_full_width(intent: &Intent, context: &DraftContext) -> Interpretations {
    let Some(available_width) = get_available_width(context) else { return Vec::new() };
    if intent.is_forbidden()
        || (context.rect.w >= available_width - 2.0 && (intent.is_negated || intent.role == Role::Complaint))
    {
        // A box that should not fill its container takes the width of its content.
        let content_bound = context.description.content_width
            + context.get_style_px("padding-left")
            + context.get_style_px("padding-right")
            + MAX_WIDTH_SLACK;
        return if context.description.line_count == 1 && content_bound < 0.9 * context.rect.w && !context.is_field() {
            require_clauses([build_width_clause((Op::AtMost, content_bound.ceil()))])
        } else {
            interpret_width(&intent.with_sign(-1.0), context)
        };
    }
    // Siblings in the same row take a part of the container's width.
    let is_in_row = super::reference_node::find_adjacent_nodes(context).iter().any(|node| {
        let is_inside = context
            .iter_related(Relation::Container)
            .next()
            .is_some_and(|container| node.rect.compute_min_inset(container.rect) >= 0.0);
        is_inside && super::reference_node::is_beside(context.rect, node.rect)
    });
    demote_unless(!is_in_row, require_clauses([build_width_clause((Op::AtLeast, (available_width - 2.0).floor()))]))
}

pub fn interpret_touch_target(intent: &Intent, context: &DraftContext) -> Interpretations {
    let require_size = |get_bound: &dyn Fn(f64) -> Bound| {
        let (width_bound, height_bound) = (get_bound(context.rect.w), get_bound(context.rect.h));
        let width_clause = (context.rect.w < width_bound.1).then(|| build_width_clause(width_bound));
        require_clauses([build_height_clause(height_bound)].into_iter().chain(width_clause))
    };
    if let Some((_, px)) = amount::find_explicit_bound(intent, context, context.rect.h) {
        return require_size(&|_| (Op::AtLeast, px));
    }
    // The target around an icon or a checkbox can grow without it, so it need only take a step.
    if context.is_icon() || (context.is_field() && context.rect.w == context.rect.h) {
        return interpret_size(&intent.with_sign(1.0), context);
    }
    let [default_size, large_size] = TOUCH_TARGET_SIZES;
    let min_size = (context.rect.h.floor() + 8.0).min(large_size).max(default_size);
    [require_size(&|_| (Op::AtLeast, min_size)), require_size(&|_| (Op::AtLeast, large_size))].concat()
}

pub fn interpret_fit(context: &DraftContext) -> Interpretations {
    let inside_clauses = context
        .iter_related(Relation::Container)
        .rev()
        .map(|container| Clause::Inside(Inside { a: context.get_selector(), b: container.selector.clone(), px: 0.0 }));
    let scrollbar_clause =
        context.layout.has_horizontal_scrollbar.then_some(Clause::NoScrollbar(NoScrollbar { axis: Axis::X }));
    let clauses = [Clause::Fits(Fits)].into_iter().chain(scrollbar_clause).chain(inside_clauses);
    let failing_clauses: Vec<Clause> = clauses.filter(|clause| context.is_clause_failing(clause)).collect();
    if failing_clauses.is_empty() { require_clauses([Clause::Fits(Fits)]) } else { rank_clauses(failing_clauses) }
}

pub fn interpret_scrollbar(intent: &Intent, context: &DraftContext) -> Interpretations {
    let is_horizontal = intent.has_any_mark(&[Mark::Horizontal])
        || (!intent.has_any_mark(&[Mark::Vertical]) && context.layout.has_horizontal_scrollbar);
    let axis = if is_horizontal { Axis::X } else { Axis::Y };
    let is_requested = intent.role == Role::Request
        && !intent.is_negated
        && intent.has_any_mark(&[Mark::Add, Mark::Allow, Mark::Request]);
    if is_requested && !intent.has_any_mark(&[Mark::Change]) {
        return guess_clauses([build_style_clause(&format!("overflow-{}", axis.name()), Op::Equal, "auto")]);
    }
    // A long page keeps its own vertical scrollbar after an inner one is gone.
    demote_unless(
        is_horizontal || !context.layout.has_vertical_page_scrollbar,
        require_clauses([Clause::NoScrollbar(NoScrollbar { axis })]),
    )
}

/// Returns the content width of the nearest wider container.
fn get_available_width(context: &DraftContext) -> Option<f64> {
    let container =
        context.iter_related(Relation::Container).find(|container| container.rect.w > context.rect.w + 1.0)?;
    let insets = ["padding-left", "padding-right", "border-left-width", "border-right-width"];
    Some(container.rect.w - insets.iter().map(|property| parse_px(get_node_style(container, property))).sum::<f64>())
}

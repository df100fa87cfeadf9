//! The page data that the rules use, and evaluation of clauses against the current measurements.

use std::collections::BTreeMap;

use super::interpretation::build_style_clause;
use super::lexer;
use crate::assertion::kinds::{Axis, Lines, NoScrollbar, Order, Same};
use crate::assertion::{Assertion, Clause, ClauseInput, Op, evaluate};
use crate::geometry::{Rect, Side};
use crate::snapshot::layout_context::{ContextNode, LayoutContext, NodeDescription, Relation};
use crate::snapshot::{ExpectedStyle, NodeMeasurements, Snapshot, contrast};

pub const SIDES: [&str; 4] = ["top", "right", "bottom", "left"];
pub const TRANSPARENT: &str = "rgba(0, 0, 0, 0)";
/// The properties that are compared to decide whether `same` without properties currently fails.
const APPEARANCE_PROPERTIES: &str =
    "color background-color border-top-width border-top-color border-radius font-size font-weight font-family height";

/// The page as seen from the subject: the element that a rule writes clauses for.
pub struct DraftContext<'a> {
    /// The subject's measurements, plus the bounding box of every nearby element.
    pub snapshot: Snapshot,
    pub layout: &'a LayoutContext,
    pub subject: &'a ContextNode,
    pub description: &'a NodeDescription,
    pub rect: Rect,
}

impl<'a> DraftContext<'a> {
    /// Returns the context whose subject is `layout.target`. If `is_control`, `target_snapshot` is that of its label.
    pub fn new(target_snapshot: &Snapshot, layout: &'a LayoutContext, is_control: bool) -> DraftContext<'a> {
        let mut context = DraftContext::from_node(&layout.target, layout);
        let snapshot = &mut context.snapshot;
        let own_styles = snapshot.styles.clone();
        snapshot.styles.extend(target_snapshot.styles.clone());
        if is_control {
            snapshot.styles.extend(own_styles);
        } else if let Some(target) = target_snapshot.nodes.first() {
            snapshot.nodes[0].selector.clone_from(&target.selector);
        }
        snapshot.text = target_snapshot.text.clone().or(snapshot.text.take());
        snapshot.overflow = target_snapshot.overflow.or(snapshot.overflow);
        snapshot.contrast = target_snapshot.contrast.or(snapshot.contrast);
        context
    }

    /// Returns the context of `subject`, with measurements that are estimated from its description.
    pub fn from_node(subject: &'a ContextNode, layout: &'a LayoutContext) -> DraftContext<'a> {
        let description = &subject.description;
        let to_measurements = |node: &ContextNode| NodeMeasurements {
            selector: node.selector.clone(),
            rect: node.rect,
            ..Default::default()
        };
        let nodes = [subject, &layout.target].into_iter().chain(&layout.related).chain(&layout.peers.members);
        let to_value_forms = |value: &String| (value.clone(), value.clone());
        let contrast = parse_opaque_color(&description.backdrop).and_then(|backdrop| {
            let color = contrast::composite_over(description.styles.get("color")?, backdrop)?;
            Some(contrast::compute_contrast_ratio(color, backdrop)).filter(|_| !description.text.is_empty())
        });
        let snapshot = Snapshot {
            nodes: nodes.map(to_measurements).collect(),
            styles: description.styles.iter().map(|(name, value)| (name.clone(), to_value_forms(value))).collect(),
            text: Some(to_value_forms(&description.text)),
            overflow: Some(2.0 * f64::from(description.is_overflowing)),
            contrast,
            ..Default::default()
        };
        DraftContext { snapshot, layout, subject, description, rect: subject.rect }
    }

    pub fn get_selector(&self) -> String {
        self.snapshot.nodes[0].selector.clone()
    }

    pub fn is_target(&self) -> bool {
        self.subject.selector == self.layout.target.selector
    }

    /// Returns the elements that have `relation` to the subject. They are known only for the target element.
    pub fn iter_related(&self, relation: Relation) -> impl DoubleEndedIterator<Item = &'a ContextNode> + use<'a> {
        let is_target = self.is_target();
        self.layout.related.iter().filter(move |node| is_target && node.relation == relation)
    }

    /// Returns the resolved value of `property`, or an empty string if it was not captured.
    pub fn get_style(&self, property: &str) -> &str {
        self.snapshot.styles.get(property).map_or("", |(_, resolved)| resolved)
    }

    /// Returns the numeric value of `property`, or 0 if it is not a length or a number.
    pub fn get_style_px(&self, property: &str) -> f64 {
        parse_px(self.get_style(property))
    }

    pub fn get_text(&self) -> &str {
        self.snapshot.text.as_ref().map_or("", |(raw_text, _)| raw_text)
    }

    pub fn get_line_height(&self) -> f64 {
        Some(self.get_style_px("line-height")).filter(|px| *px > 0.0).unwrap_or(self.get_style_px("font-size") * 1.2)
    }

    pub fn is_field(&self) -> bool {
        matches!(self.description.tag.as_str(), "input" | "select" | "textarea")
    }

    pub fn is_control(&self) -> bool {
        self.is_field() || self.description.tag == "button"
    }

    pub fn is_icon(&self) -> bool {
        matches!(self.description.tag.as_str(), "svg" | "img" | "i") && self.get_text().is_empty()
    }

    /// Returns whether the subject is a line, such as an `<hr>`.
    pub fn is_divider(&self) -> bool {
        self.description.tag == "hr" || (self.get_text().is_empty() && self.rect.w.min(self.rect.h) <= 4.0)
    }

    pub fn is_flex_row(&self) -> bool {
        self.get_style("display").ends_with("flex") && !self.get_style("flex-direction").starts_with("column")
    }

    pub fn is_cell(&self) -> bool {
        matches!(self.description.tag.as_str(), "td" | "th")
    }

    /// Returns whether text is the only visible content of the subject. The borders of a table cell are disregarded.
    pub fn is_plain_text(&self) -> bool {
        let is_text = self.description.has_direct_text
            || (!self.get_text().is_empty() && self.iter_related(Relation::Child).count() < 2);
        is_text && (self.is_cell() || !self.description.has_visible_box) && !self.is_control()
    }

    /// Returns whether all text in the subject has one value of `property`, so that a style clause applies to all of it.
    pub fn has_uniform_text_style(&self, property: &str) -> bool {
        let text_nodes = [self.subject].into_iter().chain(self.iter_related(Relation::Descendant));
        let mut values =
            text_nodes.filter(|node| node.description.has_direct_text).map(|node| get_node_style(node, property));
        values.next().is_none_or(|first| values.all(|value| value == first))
    }

    /// Returns the lookup keys of the text and captions of the target element and all related elements.
    pub fn collect_name_keys(&self) -> Vec<String> {
        let descriptions = [&self.layout.target].into_iter().chain(&self.layout.related).map(|node| &node.description);
        let names = descriptions.flat_map(|description| description.captions.iter().chain([&description.text]));
        names.filter(|name| name.chars().count() > 1).map(|name| lexer::to_name_key(name)).collect()
    }

    /// Builds a clause that requires `property` to differ from its current value.
    pub fn build_differs_clause(&self, property: &str) -> Clause {
        build_style_clause(property, Op::NotEqual, self.get_style(property))
    }

    pub fn find_node(&self, selector: &str) -> Option<&'a ContextNode> {
        let mut nodes = [&self.layout.target].into_iter().chain(&self.layout.related).chain(&self.layout.peers.members);
        if selector == self.get_selector() { Some(self.subject) } else { nodes.find(|node| node.selector == selector) }
    }

    /// Returns whether `clause` currently fails.
    pub fn is_clause_failing(&self, clause: &Clause) -> bool {
        let fails_count = |op: Op, actual: usize, expected: u32| !op.is_satisfied(actual as f64, expected.into(), 0.0);
        match clause {
            Clause::Each(_) | Clause::Count(_) => true,
            Clause::Lines(Lines { op, count }) => fails_count(*op, self.description.line_count, *count),
            Clause::NoScrollbar(NoScrollbar { axis: Axis::X }) => self.layout.has_horizontal_scrollbar,
            Clause::NoScrollbar(NoScrollbar { axis: Axis::Y }) => self.layout.has_vertical_scrollbar,
            Clause::Order(Order { a, b, axis }) => self.snapshot.find_rects(a, b).is_some_and(|(a, b)| {
                (if *axis == Axis::X { Side::Right } else { Side::Below }).measure_distance(a, b) < -0.5
            }),
            Clause::Same(Same { a, b, properties }) => {
                self.find_node(a).zip(self.find_node(b)).is_some_and(|(a, b)| {
                    let defaults = APPEARANCE_PROPERTIES.split(' ').filter(|_| properties.is_empty());
                    properties
                        .iter()
                        .map(String::as_str)
                        .chain(defaults)
                        .any(|property| has_different_value(a, b, property))
                })
            }
            // A rule derives a bound on darkness from the current value.
            Clause::Style(style)
                if matches!(style.op, Op::AtLeast | Op::AtMost) && style.value.starts_with(['#', 'r']) =>
            {
                true
            }
            _ => self.is_measured_clause_failing(clause),
        }
    }

    /// No browser is available here, so style values other than colors are compared without normalization.
    fn is_measured_clause_failing(&self, clause: &Clause) -> bool {
        let assertion = Assertion(vec![clause.clone()]);
        let build_expected_style = |(property, value): (String, String)| {
            let value = to_computed_color(&value).unwrap_or(value);
            let longhand_names = match property.as_str() {
                "padding" if !value.contains(' ') => SIDES.map(|side| format!("padding-{side}")).to_vec(),
                "border-width" | "border-color" | "border-style" => {
                    SIDES.map(|side| property.replace('-', &format!("-{side}-"))).to_vec()
                }
                _ => vec![property],
            };
            let longhands: BTreeMap<_, _> =
                longhand_names.into_iter().map(|longhand| (longhand, (value.clone(), value.clone()))).collect();
            ExpectedStyle { invalid_part: None, longhands }
        };
        let expected_styles: Vec<ExpectedStyle> =
            assertion.list_declarations().into_iter().map(build_expected_style).collect();
        let input = ClauseInput { expected_styles: &expected_styles, ..ClauseInput::new(&self.snapshot, None) };
        match evaluate::evaluate_assertion(&assertion, input)[0].is_satisfied {
            Some(is_satisfied) => !is_satisfied,
            None => clause.requires_change() || !expected_styles.is_empty(),
        }
    }
}

pub fn get_node_style<'n>(node: &'n ContextNode, property: &str) -> &'n str {
    node.description.styles.get(property).map_or("", String::as_str)
}

/// `width` and `height` are those of the border box.
pub fn has_different_value(a: &ContextNode, b: &ContextNode, property: &str) -> bool {
    match property {
        "width" => (a.rect.w - b.rect.w).abs() > 0.5,
        "height" => (a.rect.h - b.rect.h).abs() > 0.5,
        _ => get_node_style(a, property) != get_node_style(b, property),
    }
}

pub fn parse_px(value: &str) -> f64 {
    value.split(' ').next().and_then(|first| first.trim_end_matches("px").parse().ok()).unwrap_or_default()
}

pub fn parse_opaque_color(color: &str) -> Option<contrast::Rgb> {
    contrast::composite_over(color, [0; 3]).filter(|_| color.starts_with("rgb("))
}

pub fn to_css_side(side: Side) -> &'static str {
    match side {
        Side::Above => "top",
        Side::Below => "bottom",
        Side::Left => "left",
        Side::Right => "right",
    }
}

/// Converts a hex color, `white`, `black` or `transparent` to the browser's computed value.
pub fn to_computed_color(value: &str) -> Option<String> {
    let digits = match value {
        "white" => "fff",
        "black" => "000",
        "transparent" => return Some(TRANSPARENT.to_owned()),
        _ => value.strip_prefix('#').filter(|digits| matches!(digits.len(), 3 | 6))?,
    };
    let width = digits.len() / 3;
    let parse_channel =
        |index: usize| u8::from_str_radix(&digits.get(index * width..(index + 1) * width)?.repeat(3 - width), 16).ok();
    Some(format!("rgb({}, {}, {})", parse_channel(0)?, parse_channel(1)?, parse_channel(2)?))
}

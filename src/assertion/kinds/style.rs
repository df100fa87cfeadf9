//! `style(PROPERTY) == VALUE`: a computed style of the target element.

use std::fmt;

use crate::assertion::css_value::{get_tolerance, is_equal_in_either_form, parse_quantity};
use crate::assertion::kind::{ClauseInput, ClauseKind, ClauseSyntax, Evidence, Measurement, describe_measured_value};
use crate::assertion::measure::{ClauseResult, Measure};
use crate::assertion::op::Op;
use crate::assertion::parser::{PROPERTY, ParseResult, Parser};
use crate::assertion::query::{AttributionQuery, QueryKind};
use crate::assertion::{color_family, font_family};
use crate::error::{Code, Error, Result};
use crate::snapshot::{ExpectedStyle, InvalidPart, ValueForms, contrast};

const FONT_FAMILY: &str = "font-family";

#[derive(Debug, Clone, PartialEq)]
pub struct Style {
    pub property: String,
    pub op: Op,
    pub value: String,
}

impl ClauseSyntax for Style {
    const NAMES: &[&str] = &["style"];

    fn parse_clause(_name: &str, parser: &mut Parser) -> ParseResult<Style> {
        let property = normalize_property_name(&parser.parse_argument(PROPERTY, ')')?);
        let op = parser.parse_operator(&[Op::Equal, Op::NotEqual, Op::AtLeast, Op::AtMost, Op::SameColorFamily])?;
        let is_color_family = op == Op::SameColorFamily && property != FONT_FAMILY;
        let value = if is_color_family { parse_color_family(parser)? } else { parser.parse_css_value()? };
        Ok(Style { property, op, value })
    }
}

impl fmt::Display for Style {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "style({}) {} {}", self.property, self.op.symbol(), self.value)
    }
}

impl ClauseKind for Style {
    fn list_measurements(&self) -> Vec<Measurement<'_>> {
        vec![Measurement::Style { property: &self.property, value: &self.value }]
    }

    fn evaluate_clause(&self, input: &ClauseInput) -> Option<ClauseResult> {
        let styles = &input.snapshot.styles;
        let longhands =
            input.expected_styles.first()?.longhands.iter().map(|(name, expected)| Some((styles.get(name)?, expected)));
        let longhands: Vec<(&ValueForms, &ValueForms)> = longhands.collect::<Option<_>>()?;
        let resolved_values: Vec<&str> = longhands.iter().map(|(actual, _)| actual.1.as_str()).collect();
        let is_equal = longhands.iter().all(|(actual, expected)| is_equal_in_either_form(actual, expected));
        let is_satisfied = match self.op {
            Op::Equal => is_equal,
            Op::NotEqual => !is_equal,
            Op::SameColorFamily if self.property == FONT_FAMILY => {
                resolved_values.iter().all(|font_list| font_family::starts_with_family(&self.value, font_list))
            }
            Op::SameColorFamily => is_painted_in_family(&self.value, &resolved_values),
            Op::AtLeast | Op::AtMost => {
                longhands.iter().all(|(actual, expected)| is_within_bound(&actual.1, self.op, &expected.1))
            }
        };
        let reported_value = styles.get(&self.property).map(|value| value.1.clone()).filter(|value| !value.is_empty());
        let measure = Measure::Text(reported_value.unwrap_or_else(|| resolved_values.join(" ")));
        Some(ClauseResult::new(measure, is_satisfied && !longhands.is_empty()))
    }

    fn get_evidence(&self) -> Evidence<'_> {
        Evidence::StyleEffect { property: &self.property, value: &self.value }
    }

    fn describe_failure(&self, measure: &Measure, _input: &ClauseInput) -> String {
        describe_measured_value(self, measure)
    }

    fn build_queries<'a>(&'a self, target_selector: &'a str, input: &ClauseInput) -> Vec<AttributionQuery<'a>> {
        // For a shorthand, query only the longhands that differ from their expected values.
        let longhands = input.expected_styles.iter().flat_map(|expected| &expected.longhands);
        let differing = longhands.filter(|(name, expected)| {
            input.snapshot.styles.get(*name).is_some_and(|actual| !is_equal_in_either_form(actual, expected))
        });
        let names: Vec<String> = differing.map(|(name, _)| name.clone()).collect();
        let names = if names.is_empty() { vec![self.property.clone()] } else { names };
        vec![AttributionQuery::new(QueryKind::Style, target_selector, names)]
    }

    fn list_requested_styles(&self) -> Vec<(&str, Op)> {
        vec![(&self.property, self.op)]
    }

    fn validate_arguments(&self, expected_styles: &[ExpectedStyle]) -> Result<()> {
        let (Style { property, op, value }, Some(expected)) = (self, expected_styles.first()) else { return Ok(()) };
        let is_non_numeric = || {
            expected
                .longhands
                .values()
                .any(|(_, resolved)| parse_quantity(resolved).is_none() && measure_darkness(resolved).is_none())
        };
        let (equality_hints, symbol) = (("Use `==` or `!=`.", "请改用 == 或 !=。"), op.symbol());
        let (message, chinese_message, hints) = match expected.invalid_part {
            Some(InvalidPart::Property) => return Err(make_unknown_property_error(property)),
            Some(InvalidPart::Value) => (
                format!("`{value}` is not a valid value of `{property}`"),
                format!("{value} 不是 {property} 的有效值"),
                ("Write the value as in a style sheet.", "请按样式表里的写法填写。"),
            ),
            None if matches!(op, Op::AtLeast | Op::AtMost) && is_non_numeric() => (
                format!("`{symbol}` needs a number, a length, a color or a shadow, and `{value}` is none of these"),
                format!("{symbol} 只能比较数字、长度、颜色或阴影，{value} 都不是"),
                equality_hints,
            ),
            None if *op == Op::SameColorFamily
                && property != FONT_FAMILY
                && !expected.longhands.values().any(|(_, resolved)| resolved.starts_with("rgb")) =>
            {
                (
                    format!("`~=` needs a color, and `{property}` is not a color property"),
                    format!("~= 只能比较颜色，{property} 不是颜色属性"),
                    equality_hints,
                )
            }
            None => return Ok(()),
        };
        Err(Error::new(Code::BadAssertion, message, hints.0).with_chinese(chinese_message, hints.1))
    }
}

pub fn make_unknown_property_error(property: &str) -> Error {
    let message = format!("the browser does not support the property `{property}`");
    Error::new(Code::BadAssertion, message, "Write the property name as in a style sheet.")
        .with_chinese(format!("浏览器不支持 {property} 这个属性"), "请按样式表里的写法填写属性名。")
}

/// Converts a name such as `backgroundColor` or `COLOR` to its CSS form. Custom properties retain their case.
pub(super) fn normalize_property_name(input: &str) -> String {
    if input.starts_with("--") {
        return input.to_owned();
    }
    let is_camel_case = input.starts_with(|c: char| c.is_ascii_lowercase()) && !input.contains('-');
    let dashed = input.chars().flat_map(|c| [(is_camel_case && c.is_ascii_uppercase()).then_some('-'), Some(c)]);
    dashed.flatten().collect::<String>().to_ascii_lowercase()
}

fn parse_color_family(parser: &mut Parser) -> ParseResult<String> {
    let names: Vec<&str> = color_family::list_family_names().collect();
    let name = if parser.consume_word("grey") {
        Some("gray")
    } else {
        names.iter().copied().find(|name| parser.consume_word(name))
    };
    name.map(str::to_owned).ok_or_else(|| {
        parser
            .make_error(format!("expected one of {}", names.join(", ")), format!("这里应是 {} 之一", names.join("、")))
    })
}

/// Returns 1 minus the luminance, over white, of a color or of the darkest color of a shadow.
fn measure_darkness(value: &str) -> Option<f64> {
    let colors = iter_colors(value).filter_map(|color| contrast::composite_over(color, [255; 3]));
    colors.map(|color| 1.0 - contrast::compute_luminance(color)).reduce(f64::max)
}

fn iter_colors(value: &str) -> impl Iterator<Item = &str> {
    value.match_indices("rgb").filter_map(|(offset, _)| value[offset..].split_inclusive(')').next())
}

/// Returns whether each quantity in `actual` satisfies `op` and `bound`. A corner radius has two quantities.
fn is_within_bound(actual: &str, op: Op, bound: &str) -> bool {
    if let Some(bound) = measure_darkness(bound) {
        return measure_darkness(actual).is_some_and(|actual| op.is_satisfied(actual, bound, 0.0));
    }
    actual.split(' ').all(|actual| {
        parse_quantity(actual).zip(parse_quantity(bound)).is_some_and(|((actual, unit), (bound, bound_unit))| {
            unit == bound_unit && op.is_satisfied(actual, bound, get_tolerance(unit))
        })
    })
}

/// Returns whether `longhand_values` paint at least one color, and only colors of `family`. A shorthand such as
/// `background` has longhands that are not colors, and a gradient is painted over the background color.
fn is_painted_in_family(family: &str, longhand_values: &[&str]) -> bool {
    let gradient = longhand_values.iter().find(|value| value.contains("gradient("));
    let painted_values =
        longhand_values.iter().filter(|value| gradient.map_or(value.starts_with("rgb"), |gradient| *value == gradient));
    let mut colors = painted_values.flat_map(|value| iter_colors(value)).peekable();
    colors.peek().is_some() && colors.all(|color| color_family::is_in_family(family, color))
}

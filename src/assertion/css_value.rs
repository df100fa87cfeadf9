//! Compares CSS values as the browser serializes them.

use crate::snapshot::ValueForms;

/// Layout rounds lengths to 1/64 px, and alpha values are rounded to 1/255.
pub(super) fn get_tolerance(unit: &str) -> f64 {
    if unit == "px" { 0.02 } else { 0.003 }
}

/// Parses `token` into a number and its unit.
pub(super) fn parse_quantity(token: &str) -> Option<(f64, &str)> {
    let (digits, unit) = token.split_at(token.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%').len());
    Some((digits.parse().ok()?, unit))
}

/// Returns whether `a` and `b` are equal in either their computed or their resolved form.
pub fn is_equal_in_either_form(a: &ValueForms, b: &ValueForms) -> bool {
    is_same_value(&a.0, &b.0) || is_same_value(&a.1, &b.1)
}

fn is_same_value(a: &str, b: &str) -> bool {
    fn split_tokens(value: &str) -> Vec<&str> {
        value.split([' ', ',', '(', ')']).filter(|token| !token.is_empty()).collect()
    }
    let is_same_token = |(a, b): (&&str, &&str)| match (parse_quantity(a), parse_quantity(b)) {
        (Some((a, unit)), Some((b, other_unit))) => unit == other_unit && (a - b).abs() <= get_tolerance(unit),
        _ => a.eq_ignore_ascii_case(b),
    };
    let (a, b) = (split_tokens(a), split_tokens(b));
    a.len() == b.len() && a.iter().zip(&b).all(is_same_token)
}

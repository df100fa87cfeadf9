//! Resolves the type of a plain scalar.

use super::YamlValue;

/// Returns the null, boolean or number that `scalar` denotes in the YAML 1.2 core schema, or `None` for a string.
pub fn resolve_scalar(scalar: &str) -> Option<YamlValue> {
    Some(match scalar {
        "~" | "null" | "Null" | "NULL" => YamlValue::Null,
        "true" | "True" | "TRUE" => YamlValue::Bool(true),
        "false" | "False" | "FALSE" => YamlValue::Bool(false),
        ".nan" | ".NaN" | ".NAN" => YamlValue::Number(f64::NAN),
        _ => YamlValue::Number(parse_number(scalar)?),
    })
}

/// Whether a YAML 1.1 or 1.2 parser might resolve `scalar` to a non-string value.
///
/// Version 1.1 also has `yes`, `1_000`, `0b1`, `12:30` and dates. The test for those is deliberately loose, because
/// unnecessary quotes are harmless.
pub fn is_ambiguous(scalar: &str) -> bool {
    const RESERVED_SCALARS: [&str; 15] =
        ["~", "null", "true", "false", "yes", "no", "y", "n", "on", "off", "=", "<<", ".nan", ".inf", "+.inf"];
    let is_numeric = scalar.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        && scalar.chars().all(|c| c.is_ascii_hexdigit() || "+-.,:_ xXoOtTzZ".contains(c));
    is_numeric || RESERVED_SCALARS.iter().any(|special| special.eq_ignore_ascii_case(scalar))
}

fn parse_number(scalar: &str) -> Option<f64> {
    if let Some(digits) = scalar.strip_prefix("0x") {
        return parse_in_radix(digits, 16);
    }
    if let Some(digits) = scalar.strip_prefix("0o") {
        return parse_in_radix(digits, 8);
    }
    match scalar.strip_prefix(['+', '-']).unwrap_or(scalar) {
        ".inf" | ".Inf" | ".INF" => Some(if scalar.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }),
        // Rust's float grammar matches the schema's, except for `inf` and `nan`.
        unsigned if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => scalar.parse().ok(),
        _ => None,
    }
}

fn parse_in_radix(digits: &str, radix: u32) -> Option<f64> {
    if digits.is_empty() {
        return None;
    }
    digits.chars().try_fold(0.0, |sum, digit| Some(sum * f64::from(radix) + f64::from(digit.to_digit(radix)?)))
}

//! Reads typed values from YAML that a user may have edited. Each error has the line and column of its node.

use std::fmt::Display;

use crate::error::find_closest_match;
use crate::yaml::{YamlError, YamlNode, YamlValue};

pub type ParseResult<T> = Result<T, YamlError>;

pub fn parse_bool(node: &YamlNode) -> ParseResult<bool> {
    parse_bool_keyword(node, &["true", "yes", "on"], &["false", "no", "off"])
}

pub fn parse_bool_keyword(node: &YamlNode, true_values: &[&str], false_values: &[&str]) -> ParseResult<bool> {
    let value = node.as_text().unwrap_or_default().to_lowercase();
    let (is_yes, is_no) = (true_values.contains(&value.as_str()), false_values.contains(&value.as_str()));
    if is_yes || is_no {
        Ok(is_yes)
    } else {
        Err(make_node_error(node, format!("expected {} or {}", true_values[0], false_values[0])))
    }
}

/// Fails if YAML reads part of the value as a comment, as in the unquoted `gap(a, #b)`.
pub fn get_untruncated_text(node: &YamlNode, description: impl Display) -> ParseResult<&str> {
    if let Some(rest) = node.suspect_comment() {
        return Err(make_node_error(
            node,
            format!(
                "YAML truncates {description} at ` #` and reads `{rest}` as a comment; put the whole value in quotes"
            ),
        ));
    }
    node.as_text()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| make_node_error(node, format!("{description} must be text")))
}

pub fn make_node_error(node: &YamlNode, message: impl Into<String>) -> YamlError {
    YamlError::new(node.line, node.column, message.into())
}

/// A YAML map that has been checked to contain only known keys.
pub struct ValidatedMap<'a> {
    node: &'a YamlNode,
    description: &'a str,
}

impl<'a> ValidatedMap<'a> {
    pub fn from_node(node: &'a YamlNode, description: &'a str, known_keys: &[&str]) -> ParseResult<ValidatedMap<'a>> {
        let YamlValue::Map(entries) = &node.value else {
            return Err(make_node_error(node, format!("{description} must contain `key: value` lines")));
        };
        if let Some(entry) = entries.iter().find(|entry| !known_keys.contains(&entry.key.as_str())) {
            let suggestion = find_closest_match(&entry.key, known_keys.iter().copied()).unwrap_or_default();
            let message = format!("unknown key `{}`; the nearest known key is `{suggestion}`", entry.key);
            return Err(YamlError::new(entry.line, entry.column, message));
        }
        Ok(ValidatedMap { node, description })
    }

    pub fn get_optional(&self, key: &str) -> Option<&'a YamlNode> {
        self.node.get(key).filter(|node| !matches!(node.value, YamlValue::Null))
    }

    pub fn get_required(&self, key: &str) -> ParseResult<&'a YamlNode> {
        self.node.get(key).ok_or_else(|| make_node_error(self.node, format!("{} has no `{key}`", self.description)))
    }

    pub fn get_text(&self, key: &str) -> ParseResult<&'a str> {
        get_untruncated_text(self.get_required(key)?, format_args!("`{key}`"))
    }

    pub fn get_number(&self, key: &str, min: f64, max: f64) -> ParseResult<f64> {
        let node = self.get_required(key)?;
        let number = node.as_text().and_then(|text| text.parse().ok()).filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| make_node_error(node, format!("`{key}` must be a number from {min} to {max}")))
    }
}

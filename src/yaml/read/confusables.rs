//! Characters that resemble YAML syntax but are not: tabs, and characters introduced by an input method or by pasting.
//!
//! YAML parses `port：9222` as a single string. The cause is hard for the user to see, so the error names it.

use super::cursor::Cursor;
use crate::yaml::YamlError;

pub const TAB_INDENT_MESSAGE: &str = "a tab is used for indentation; use spaces";

/// Rejects text that was clearly intended as a key or a list item but contains a confusable character.
pub fn reject_confusable_key(cursor: &mut Cursor) -> Result<(), YamlError> {
    match find_confusable_in_key(cursor.rest()) {
        Some((offset, message)) => Err(make_error_at_offset(cursor, offset, message)),
        None => Ok(()),
    }
}

/// Whether [`reject_confusable_key`] would reject `text`, so that the serializer can quote it.
pub fn is_confusable_key(text: &str) -> bool {
    find_confusable_in_key(text).is_some()
}

/// Returns an error if the cursor's line is indented with anything but spaces.
pub fn find_indentation_error(cursor: &Cursor) -> Option<YamlError> {
    let indent = cursor.measure_indent();
    let after_indent = cursor.line_prefix().chars().chain(cursor.rest().chars()).nth(indent)?;
    let message =
        if after_indent == '\t' { TAB_INDENT_MESSAGE.into() } else { describe_confusable_space(after_indent)? };
    Some(YamlError::new(cursor.line(), indent + 1, message))
}

/// Returns the error for the rest of the cursor's line, where `key: value` was expected.
pub fn make_missing_colon_error(cursor: &mut Cursor) -> YamlError {
    let line = cursor.rest_of_line();
    let Some(colon) = line.find([':', '：']) else { return cursor.make_error("expected `key: value`") };
    let (offset, message) = find_confusable_colon(&line[colon..])
        .unwrap_or_else(|| (0, "expected `key: value`, with a space after the colon".into()));
    make_error_at_offset(cursor, colon + offset, message)
}

/// Only a lowercase ASCII name counts as a key, so that prose such as `注意：太近` remains text.
fn find_confusable_in_key(text: &str) -> Option<(usize, String)> {
    let is_name = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-');
    let (name, rest) = text.split_at(text.bytes().take_while(is_name).count());
    let confusable = if matches!(name, "" | "-") {
        (0, describe_confusable_space(rest.chars().next()?)?)
    } else if name.starts_with(|c: char| c.is_ascii_lowercase()) {
        find_confusable_colon(rest).or_else(|| find_confusable_space_before_colon(rest))?
    } else {
        return None;
    };
    Some((name.len() + confusable.0, confusable.1))
}

fn find_confusable_colon(text: &str) -> Option<(usize, String)> {
    if text.starts_with('：') {
        return Some((0, "a full-width colon (U+FF1A) is used where `: ` is expected; if it is text, quote it".into()));
    }
    Some((1, describe_confusable_space(text.strip_prefix(':')?.chars().next()?)?))
}

fn find_confusable_space_before_colon(text: &str) -> Option<(usize, String)> {
    let mut characters = text.chars();
    let space = characters.next()?;
    if characters.next()? == ':' { Some((0, describe_confusable_space(space)?)) } else { None }
}

fn describe_confusable_space(character: char) -> Option<String> {
    let name = match character {
        '\u{3000}' => "an ideographic space",
        '\u{a0}' | '\u{202f}' => "a no-break space",
        '\u{2000}'..='\u{200b}' => "a typographic space",
        '\u{feff}' => "a byte order mark",
        _ => return None,
    };
    Some(format!("{name} (U+{:04X}) is not a space in YAML; use a plain space", u32::from(character)))
}

fn make_error_at_offset(cursor: &mut Cursor, offset: usize, message: String) -> YamlError {
    cursor.advance_by(offset);
    cursor.make_error(message)
}

//! Serializes new values so that YAML 1.1 and 1.2 parsers read them identically.

use serde_json::Value as Json;

use super::edit_tree::{CollectionOrigin, EditCollection, EditMember, EditNode};
use crate::yaml::read::confusables;
use crate::yaml::schema;

/// The spaces that each level of nesting adds.
const INDENT: usize = 2;

/// A value in block style, in two parts because an existing comment may have to stay between them.
pub struct FormattedValue {
    /// The text on the line of the `:` or `-`. It may be empty.
    pub first_line: String,
    /// The lines below, each ending in `\n`.
    pub following_lines: String,
}

/// Formats a value that follows a key (`is_keyed`) or a dash at `indent`.
pub fn format_block_value(edit_node: &EditNode, is_keyed: bool, indent: usize) -> FormattedValue {
    let following_lines = match edit_node {
        EditNode::Collection(collection) if !fits_one_line(collection) => {
            format_block_members(collection.iter_remaining(0), indent + INDENT)
        }
        _ => return FormattedValue { first_line: format_flow_value(edit_node, false), following_lines: String::new() },
    };
    match following_lines.split_once('\n') {
        Some((first_line, following_lines)) if !is_keyed => {
            FormattedValue { first_line: first_line.trim_start().into(), following_lines: following_lines.into() }
        }
        _ => FormattedValue { first_line: String::new(), following_lines },
    }
}

/// Formats an entire document. The top level uses block style even if it contains only numbers, because more will be
/// added.
pub fn format_document(edit_node: &EditNode) -> String {
    match edit_node {
        EditNode::Collection(collection) if collection.iter_remaining(0).next().is_some() => {
            format_block_members(collection.iter_remaining(0), 0)
        }
        _ => format_flow_value(edit_node, false) + "\n",
    }
}

/// Members of a block list or map at `indent`.
pub fn format_block_members<'a>(members: impl Iterator<Item = &'a EditMember<'a>>, indent: usize) -> String {
    let indentation = " ".repeat(indent);
    let mut text = String::new();
    for member in members {
        let prefix = member.key.map_or_else(|| "-".into(), |name| format_key(name, false) + ":");
        let FormattedValue { first_line, following_lines } =
            format_block_value(&member.value, member.key.is_some(), indent);
        text.extend([
            indentation.as_str(),
            &prefix,
            if first_line.is_empty() { "" } else { " " },
            &first_line,
            "\n",
            &following_lines,
        ]);
    }
    text
}

/// A value in flow style.
pub fn format_flow_value(edit_node: &EditNode, is_in_flow: bool) -> String {
    match edit_node {
        EditNode::Scalar(json) => format_scalar(json, is_in_flow),
        EditNode::Collection(collection) => {
            let members = collection.iter_remaining(0).map(format_flow_member).collect::<Vec<_>>().join(", ");
            match collection.is_map {
                true if members.is_empty() => "{}".into(),
                true => format!("{{ {members} }}"),
                false => format!("[{members}]"),
            }
        }
        EditNode::Unchanged(_) | EditNode::Removed => {
            unreachable!("unchanged values are copied and removed ones are skipped")
        }
    }
}

/// A member of a list or map in brackets.
pub fn format_flow_member(member: &EditMember) -> String {
    let value = format_flow_value(&member.value, true);
    match member.key {
        Some(name) => format!("{}: {value}", format_key(name, true)),
        None => value,
    }
}

/// Numbers from one edit value, such as a box, are most readable on one line. An implicitly created parent is likely to
/// gain other members.
fn fits_one_line(collection: &EditCollection) -> bool {
    let is_edit_value = matches!(collection.origin, CollectionOrigin::EditValue);
    collection
        .iter_remaining(0)
        .all(|member| is_edit_value && matches!(member.value, EditNode::Scalar(Json::Number(_))))
}

fn format_scalar(json: &Json, is_in_flow: bool) -> String {
    match json {
        Json::String(string) => format_string(string, is_in_flow),
        // Rust prints a float with no `.0` and no exponent, which YAML 1.1 would read as text.
        // Adding zero turns -0 into 0.
        Json::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() + 0.0).to_string(),
        _ => json.to_string(),
    }
}

/// The 1.1 specification lists `y` as a boolean, but every box has that key and common parsers treat it as a string.
fn format_key(name: &str, is_in_flow: bool) -> String {
    if name == "y" { name.into() } else { format_string(name, is_in_flow) }
}

fn format_string(text: &str, is_in_flow: bool) -> String {
    if is_safe_unquoted(text, is_in_flow) {
        return text.into();
    }
    let (mut quoted, mut rest) = (String::from('"'), text);
    loop {
        let is_literal = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
        let (literal, remainder) = rest.split_at(rest.bytes().position(|byte| !is_literal(byte)).unwrap_or(rest.len()));
        quoted += literal;
        let Some(character) = remainder.chars().next() else { return quoted + "\"" };
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            _ if needs_escape(character) => quoted.push_str(&format!("\\u{:04X}", u32::from(character))),
            _ => quoted.push(character),
        }
        rest = &remainder[character.len_utf8()..];
    }
}

fn is_safe_unquoted(text: &str, is_in_flow: bool) -> bool {
    if !text.starts_with(|c: char| !c.is_whitespace() && !"-?:,[]{}#&*!|>'\"%@`".contains(c)) {
        return false;
    }
    let contains_syntax = text.starts_with("...")
        || text.ends_with(|c: char| c.is_whitespace() || c == ':')
        || text.contains(": ")
        || text.contains(" #")
        || (is_in_flow && text.contains([',', '[', ']', '{', '}', ':', '?']));
    let is_ambiguous_text =
        text.contains(needs_escape) || schema::is_ambiguous(text) || confusables::is_confusable_key(text);
    !contains_syntax && !is_ambiguous_text
}

/// Whether YAML forbids `character` in a file, or version 1.1 treats it as a line break.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

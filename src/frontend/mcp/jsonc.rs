//! Edits a JSON settings file in place. Comments, trailing commas, layout, line endings and a BOM are preserved.

use std::ops::Range;

use crate::json::{Value, json};

pub struct JsoncDocument {
    text: String,
    /// `text` with the BOM, the comments and the trailing commas replaced by spaces, so that offsets are the same.
    plain: String,
    root: Value,
}

/// An array item or an object member.
struct Child {
    /// The offset of its key, or of its value in an array.
    start: usize,
    /// The key, or the index in an array.
    name: String,
    value: Range<usize>,
}

impl JsoncDocument {
    /// Fails with the cause unless `text` is an object, or has no value at all.
    pub fn parse(mut text: String) -> Result<JsoncDocument, String> {
        if blank_extensions(&text)?.trim().is_empty() {
            let is_line_open = !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n');
            text += if is_line_open { "\n{}\n" } else { "{}\n" };
        }
        let plain = blank_extensions(&text)?;
        match serde_json::from_str(&plain) {
            Ok(root @ Value::Object(_)) => Ok(JsoncDocument { text, plain, root }),
            Ok(_) => Err("it is not a JSON object".to_owned()),
            Err(error) => Err(format!("it is not valid JSON: {error}")),
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// Returns the value at `path`, whose items are keys and array indices.
    pub fn get_value(&self, path: &[&str]) -> Option<&Value> {
        path.iter().try_fold(&self.root, |value, name| match value {
            Value::Array(items) => items.get(name.parse::<usize>().ok()?),
            _ => value.get(name),
        })
    }

    /// Sets the value at `path`, and creates the objects on the way that are missing.
    pub fn set_value(&mut self, path: &[&str], value: Value) -> Result<(), String> {
        let (name, parent_path) = path.split_last().ok_or("the path is empty")?;
        match (self.get_value(path), self.get_value(parent_path)) {
            (Some(old_value), _) if *old_value == value => Ok(()),
            (Some(_), _) => {
                let span = self.find_span(path);
                let text = self.format_value(&value, self.get_indent(span.start));
                self.replace_span(span, &text)
            }
            (None, Some(Value::Object(_))) => self.append_child(parent_path, Some(name), &value),
            (None, None | Some(Value::Null)) => self.set_value(parent_path, json!({name: value})),
            (None, Some(_)) => Err(format!("`{}` is not an object", parent_path.join("."))),
        }
    }

    /// Appends `value` to the array at `path`, which is created if it is missing.
    pub fn push_value(&mut self, path: &[&str], value: Value) -> Result<(), String> {
        match self.get_value(path) {
            None | Some(Value::Null) => self.set_value(path, json!([value])),
            Some(Value::Array(_)) => self.append_child(path, None, &value),
            Some(_) => Err(format!("`{}` is not an array", path.join("."))),
        }
    }

    fn append_child(&mut self, path: &[&str], key: Option<&str>, value: &Value) -> Result<(), String> {
        let (span, newline) = (self.find_span(path), self.get_newline());
        let (last_child, outer_indent) = (self.list_children(&span).pop(), self.get_indent(span.start));
        let indent = match &last_child {
            Some(child) if self.plain[span.start..child.start].contains('\n') => {
                self.get_indent(child.start).to_owned()
            }
            _ => format!("{outer_indent}{}", self.get_indent_unit()),
        };
        let key = key.map(|key| format!("{}: ", json!(key))).unwrap_or_default();
        // The new child follows any comment before the closing bracket.
        let end = self.text[..span.end - 1].trim_end().len();
        let is_closed_inline = !self.text[end..span.end].contains('\n');
        let suffix = if is_closed_inline { format!("{newline}{outer_indent}") } else { String::new() };
        let text = format!("{newline}{indent}{key}{}{suffix}", self.format_value(value, &indent));
        let Some(Child { value: Range { end: last_end, .. }, .. }) = last_child else {
            return self.replace_span(end..end, &text);
        };
        let between = &self.text[last_end..end];
        let comma = if blank_comments(between)?.contains(',') { "" } else { "," };
        self.replace_span(last_end..end, &format!("{comma}{between}{text}"))
    }

    fn replace_span(&mut self, span: Range<usize>, replacement: &str) -> Result<(), String> {
        let mut text = self.text.clone();
        text.replace_range(span, replacement);
        JsoncDocument::parse(text).map(|document| *self = document)
    }

    /// Returns the span of the existing value at `path`. Of duplicate keys the last counts, as in a parser.
    fn find_span(&self, path: &[&str]) -> Range<usize> {
        let root_span = self.plain.len() - self.plain.trim_start().len()..self.plain.trim_end().len();
        path.iter().fold(root_span, |span, name| {
            self.list_children(&span).into_iter().rfind(|child| child.name == *name).map_or(span, |child| child.value)
        })
    }

    fn list_children(&self, span: &Range<usize>) -> Vec<Child> {
        let skip_separators = |offset: usize| {
            let rest = self.plain[offset..].trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == ':');
            self.plain.len() - rest.len()
        };
        let read_value = |offset: usize| {
            let mut stream = serde_json::Deserializer::from_str(&self.plain[offset..]).into_iter::<Value>();
            Some((stream.next()?.ok()?, offset..offset + stream.byte_offset()))
        };
        let (mut children, mut start) = (Vec::new(), skip_separators(span.start + 1));
        while let Some((first, first_span)) = read_value(start) {
            let member = first.as_str().filter(|_| self.plain[span.start..].starts_with('{'));
            let member = member.and_then(|key| Some((key.to_owned(), read_value(skip_separators(first_span.end))?.1)));
            let (name, value) = member.unwrap_or((children.len().to_string(), first_span));
            let next_start = skip_separators(value.end);
            children.push(Child { start: std::mem::replace(&mut start, next_start), name, value });
        }
        children
    }

    /// Formats `value` for a line that starts with `indent`.
    fn format_value(&self, value: &Value, indent: &str) -> String {
        let indent_line = |line: &str| {
            let depth = (line.len() - line.trim_start().len()) / 2;
            format!("{indent}{}{}", self.get_indent_unit().repeat(depth), line.trim_start())
        };
        let lines: Vec<String> = format!("{value:#}").lines().map(indent_line).collect();
        lines.join(self.get_newline()).trim_start().to_owned()
    }

    /// Returns the indentation of the line that contains `offset`.
    fn get_indent(&self, offset: usize) -> &str {
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |index| index + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn get_indent_unit(&self) -> &str {
        let first_key = self.plain.find('"').map(|offset| self.get_indent(offset));
        first_key.filter(|indent| !indent.is_empty()).unwrap_or("  ")
    }

    fn get_newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}

/// Replaces what JSON does not allow with spaces: a BOM, comments and trailing commas.
fn blank_extensions(text: &str) -> Result<String, String> {
    let mut plain = blank_comments(text)?;
    let mut offset = 0;
    while let Some(rest) = plain.get(offset..).filter(|rest| !rest.is_empty()) {
        let length = measure_token(rest);
        if rest.starts_with(',') && rest[1..].trim_start().starts_with([']', '}']) {
            plain.replace_range(offset..=offset, " ");
        }
        offset += length;
    }
    Ok(plain)
}

fn blank_comments(text: &str) -> Result<String, String> {
    let (mut plain, mut rest) = (String::new(), text);
    while !rest.is_empty() {
        let blank_length = if rest.starts_with("//") {
            Some(rest.find(['\r', '\n']).unwrap_or(rest.len()))
        } else if let Some(body) = rest.strip_prefix("/*") {
            Some(body.find("*/").ok_or("a comment is not closed")? + "/**/".len())
        } else {
            rest.starts_with('\u{feff}').then_some('\u{feff}'.len_utf8())
        };
        let token;
        (token, rest) = rest.split_at(blank_length.unwrap_or_else(|| measure_token(rest)));
        match blank_length {
            Some(_) => plain.extend(token.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' })),
            None => plain += token,
        }
    }
    Ok(plain)
}

/// Returns the length of the quoted string at the start of `text`, or else of its first character.
fn measure_token(text: &str) -> usize {
    let mut chars = text.char_indices();
    let Some((_, first)) = chars.next() else { return 0 };
    while let Some((offset, character)) = chars.next().filter(|_| first == '"') {
        match character {
            '\\' => drop(chars.next()),
            '"' => return offset + 1,
            _ => {}
        }
    }
    first.len_utf8()
}

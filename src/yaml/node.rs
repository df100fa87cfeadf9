//! The parsed tree. Each node records its position, for error messages and for splicing.

use serde_json::Value as Json;

/// A value and its start position. An empty value starts right after its `:` or `-`.
#[derive(Debug, Clone)]
pub struct YamlNode {
    pub value: YamlValue,
    pub line: usize,
    pub column: usize,
    pub(super) span: NodeSpan,
    pub(super) style: NodeStyle,
    /// The source text of a number or a boolean, which `value` does not preserve.
    pub(super) raw_text: Option<Box<str>>,
    pub(super) suspect_comment: Option<Box<str>>,
}

#[derive(Debug, Clone)]
pub enum YamlValue {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<YamlNode>),
    Map(Vec<MapEntry>),
}

/// One key of a map. `line` and `column` are the key's.
#[derive(Debug, Clone)]
pub struct MapEntry {
    pub key: String,
    pub line: usize,
    pub column: usize,
    pub node: YamlNode,
}

/// Byte offsets into the text after its BOM, in ascending order.
#[derive(Debug, Clone, Copy)]
pub(super) struct NodeSpan {
    /// The start of the key or the `-` that introduces the value.
    pub entry_start: usize,
    /// Just past the `:`, `-` or `---` that introduces the value.
    pub indicator_end: usize,
    pub start: usize,
    /// Just past the value's last character, so before any comment on that line.
    pub end: usize,
}

/// The source style of a value, in the detail that splicing needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum NodeStyle {
    /// The value is omitted.
    Empty,
    /// Both the value and the colon are omitted, as in `{ key }`.
    BareKey,
    Plain,
    Quoted,
    /// Text under `|` or `>`.
    BlockScalar,
    /// A list or map laid out by indentation.
    Block,
    /// A list or map in brackets.
    Flow,
    /// A map of one key without its braces, as in `[key: value]`.
    FlowPair,
}

impl YamlNode {
    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&YamlNode> {
        let YamlValue::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// Returns any non-null scalar as it was typed: `id: 007` gives "007" and `value: 1.50` gives "1.50".
    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            YamlValue::Text(text) => Some(text),
            _ => self.raw_text.as_deref(),
        }
    }

    /// The comment after an unquoted or empty value, from its `#` to the line end, if no space follows the `#`.
    ///
    /// In `selector: #submit` or `annotation: like #000`, the user intended it as part of the value, so the caller
    /// should report that YAML truncated the value.
    pub fn suspect_comment(&self) -> Option<&str> {
        self.suspect_comment.as_deref()
    }

    /// Integral numbers become integers. JSON has no `.inf` or `.nan`, so those become their source text.
    pub fn to_json(&self) -> Json {
        match &self.value {
            YamlValue::Null => Json::Null,
            YamlValue::Bool(flag) => Json::Bool(*flag),
            YamlValue::Number(number) => number_to_json(*number, self.as_text().unwrap_or_default()),
            YamlValue::Text(text) => Json::from(text.as_str()),
            YamlValue::List(items) => items.iter().map(YamlNode::to_json).collect(),
            YamlValue::Map(entries) => entries.iter().map(|entry| (entry.key.as_str(), entry.node.to_json())).collect(),
        }
    }

    /// The items of a list, or the keys and values of a map.
    pub(super) fn iter_members(&self) -> impl Iterator<Item = (Option<&str>, &YamlNode)> {
        let (items, entries): (&[YamlNode], &[MapEntry]) = match &self.value {
            YamlValue::List(items) => (items, &[]),
            YamlValue::Map(entries) => (&[], entries),
            _ => (&[], &[]),
        };
        let entries = entries.iter().map(|entry| (Some(entry.key.as_str()), &entry.node));
        items.iter().map(|item| (None, item)).chain(entries)
    }
}

/// Integers are parsed from `raw_text`, because an `f64` rounds those above 2^53.
fn number_to_json(number: f64, raw_text: &str) -> Json {
    if let Ok(integer) = raw_text.parse::<i64>() {
        integer.into()
    } else if let Ok(integer) = raw_text.parse::<u64>() {
        integer.into()
    } else if !number.is_finite() {
        raw_text.into()
    } else if number.fract() == 0.0 && number.abs() < i64::MAX as f64 {
        (number as i64).into()
    } else {
        number.into()
    }
}

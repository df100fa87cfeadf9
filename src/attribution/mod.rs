//! Attributes an element's measurements to the declarations that cause them, and locates those in source files.
//!
//! A failing clause becomes a [`query`]. The page returns candidate properties, [`ranking`] finds their declarations in
//! the [`cascade`], and [`locate`] finds those declarations in the project's files. For a library's declaration,
//! `library` finds what the project controls. docs/source.md describes the result.

mod attributes;
pub mod cascade;
mod component;
mod component_metadata;
mod css_in_js;
mod css_outline;
mod imports;
mod library;
mod library_style;
pub mod locate;
mod object_outline;
mod project_index;
mod project_search;
mod props;
pub mod query;
pub mod ranking;
mod rule_search;
mod script_map;
mod site_search;
pub mod source_file;
mod source_listing;
pub mod sourcemap;
mod tag_outline;
pub mod tag_search;
#[cfg(test)]
mod tests;
mod text_search;
mod theme;
pub mod url;
mod value;

pub use component_metadata::{ComponentMetadata, TagSite};

use crate::json::{Json, Value};

/// The maximum number of characters of a selector, declaration or name in a result. A `data:` URL can have millions.
const MAX_DISPLAY_LENGTH: usize = 200;
/// The column is displayed if it is at least this value, because the line number alone is then too imprecise.
const MIN_DISPLAYED_COLUMN: usize = 200;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceAttribution {
    /// Sorted by likelihood of being the cause, highest first.
    pub rules: Vec<AttributedRule>,
    pub component: Option<Component>,
    /// The location of the opening tag of an element that no framework rendered.
    pub element: Option<SourceLocation>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct AttributedRule {
    pub location: SourceLocation,
    pub selector: String,
    /// The declaration as written in the source. `None` for a rule to which a declaration could be added.
    pub declaration: Option<String>,
    /// The property to add, if known.
    pub property_to_add: Option<String>,
    /// The utility class that generates the rule. If set, `location` is the location of the class.
    pub utility_class: Option<String>,
    /// The element that the rule applies to. `None` if it is the target element.
    pub styled_element: Option<String>,
    pub kind: RuleKind,
}

/// What is at the location of an `AttributedRule`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum RuleKind {
    /// A rule, a `style` attribute or a class in the project.
    #[default]
    Style,
    Token,
    /// A prop of a library's component, or the tag to which one could be added.
    Prop,
    Text,
    /// A rule that is not in the project's source. It is context for the preceding rules.
    Library,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Component {
    pub location: SourceLocation,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceLocation {
    /// A path relative to the project root, or else the URL or path that the page reported.
    pub file: Option<String>,
    /// The line and column, both 1-based.
    pub line_column: Option<(usize, usize)>,
}

impl SourceAttribution {
    /// Returns the first existing declaration or, if that is a library's, the location that precedes it.
    pub fn into_first_cause(mut self) -> Option<AttributedRule> {
        let index = self.rules.iter().position(|rule| rule.declaration.is_some())?;
        let is_library = self.rules[index].kind == RuleKind::Library;
        Some(self.rules.swap_remove(index.saturating_sub(usize::from(is_library))))
    }

    pub fn to_json(&self) -> Value {
        let component_to_json =
            |Component { location, name }: &Component| location.to_json_with([("name", name.to_json())]);
        let rules = self.rules.iter().map(AttributedRule::to_json).collect();
        let required =
            [("rules", rules), ("component", self.component.as_ref().map_or(Value::Null, component_to_json))];
        required.into_iter().chain(self.element.iter().map(|location| ("element", location.to_json_with([])))).collect()
    }

    /// Formats as many lines as fit in `remaining_bytes`, including indentation. The priority order is the first rule,
    /// the element's location, and the other rules.
    pub fn format_lines(&self, mut remaining_bytes: usize) -> Vec<String> {
        let mut take_if_fits = |line: String| {
            remaining_bytes.checked_sub(line.len() + 3).map(|remainder| remaining_bytes = remainder).and(Some(line))
        };
        let mut rules = self.rules.iter().map(|rule| {
            format!("{}: {}", if rule.kind == RuleKind::Library { "library" } else { "source" }, rule.format_text())
        });
        // A truncated location would be incorrect, so the rule text is omitted instead.
        let first_rule = rules.next().and_then(|line| {
            take_if_fits(line).or_else(|| take_if_fits(format!("source: {}", self.rules[0].location)))
        });
        let component =
            self.component.as_ref().map(|Component { location, name }| format!("component: {name} {location}"));
        let element_line = component
            .or(self.element.as_ref().map(|location| format!("element: {location}")))
            .and_then(&mut take_if_fits);
        let other_rules: Vec<String> =
            if first_rule.is_some() { rules.map_while(take_if_fits).collect() } else { Vec::new() };
        first_rule.into_iter().chain(other_rules).chain(element_line).collect()
    }
}

impl AttributedRule {
    pub fn to_json(&self) -> Value {
        let kind = match self.kind {
            RuleKind::Style => None,
            RuleKind::Token => Some("token"),
            RuleKind::Prop => Some("prop"),
            RuleKind::Text => Some("text"),
            RuleKind::Library => Some("library"),
        };
        let kind = kind.map(str::to_owned);
        let optional = [
            ("kind", &kind),
            ("add", &self.property_to_add),
            ("class", &self.utility_class),
            ("on", &self.styled_element),
        ];
        let optional = optional.into_iter().filter(|(_, value)| value.is_some());
        let required = [("selector", self.selector.to_json()), ("declaration", self.declaration.to_json())];
        self.location.to_json_with(required.into_iter().chain(optional.map(|(key, value)| (key, value.to_json()))))
    }

    pub fn format_text(&self) -> String {
        let body = match (&self.declaration, &self.property_to_add) {
            (Some(text), _) if self.kind == RuleKind::Text => format!("“{text}”"),
            (Some(prop), _) if self.kind == RuleKind::Prop => prop.clone(),
            (Some(declaration), _) => format!("{{ {declaration} }}"),
            (None, Some(property)) => format!("{{ add {property} here }}"),
            (None, None) => "{ … }".to_owned(),
        };
        let name =
            self.utility_class.as_ref().map_or(truncate_start(&self.selector, 60), |class| format!("class {class}"));
        let element_suffix =
            self.styled_element.as_ref().map_or(String::new(), |element_suffix| format!(" on {element_suffix}"));
        format!("{} {name} {body}{element_suffix}", self.location)
    }
}

impl SourceLocation {
    fn from_file(file: &str) -> SourceLocation {
        SourceLocation { file: Some(file.to_owned()), line_column: None }
    }

    fn to_json_with(&self, rest: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
        let (line, column) = self.line_column.unzip();
        let location_fields = [("file", self.file.to_json()), ("line", line.to_json()), ("column", column.to_json())];
        location_fields.into_iter().chain(rest).collect()
    }
}

impl std::fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or("(no file)"))?;
        match self.line_column {
            Some((line, column)) if column >= MIN_DISPLAYED_COLUMN => write!(f, ":{line}:{column}"),
            Some((line, _)) => write!(f, ":{line}"),
            None => Ok(()),
        }
    }
}

/// Keeps the last `max_length` characters of `selector`, which describe the element that it styles.
fn truncate_start(selector: &str, max_length: usize) -> String {
    match selector.char_indices().rev().nth(max_length) {
        Some((index, character)) => format!("…{}", &selector[index + character.len_utf8()..]),
        None => selector.to_owned(),
    }
}

/// Collapses `text` to one line, and truncates it to `max_length` characters plus an ellipsis.
fn truncate_text(text: &str, max_length: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let mut chars = words.filter(|word| !word.is_empty()).flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let prefix: String = chars.by_ref().take(max_length).collect();
    if chars.next().is_some() { prefix + "…" } else { prefix }
}

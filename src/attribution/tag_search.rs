//! Finds an element's opening tag in HTML, JSX or a template, and a class or a style in that tag.

use super::cascade::Declaration;
use super::source_file::{Position, SourceFile, find_word_offsets};
use super::tag_outline::{MAX_TAG_BYTES, Tag, measure_tag_length};
use super::value::{is_name_char, list_numbers};
use crate::util::get_only_item;

/// The attributes and text that identify an element in source code.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct ElementMarkup {
    pub handle: u32,
    pub tag: String,
    pub id: String,
    pub classes: Vec<String>,
    pub style: String,
    /// The beginning of the text that follows the opening tag.
    pub text: String,
    /// The first strings that the element and its descendants display.
    pub texts: Vec<String>,
    /// The strings in the header of the element's table column.
    pub column_keys: Vec<String>,
}

/// Additional information about the location of a tag.
#[derive(Clone, Copy, Default)]
pub(super) struct TagHint<'a> {
    pub position: Option<Position>,
    /// The tag name in the source, if it differs from the element's tag name.
    pub tag: Option<&'a str>,
    /// Whether the element is known to originate from this file.
    pub is_source_file: bool,
}

impl ElementMarkup {
    /// Formats a short label such as `div#main` or `div.row`.
    pub fn format_label(&self) -> String {
        let class = self.classes.first().map_or(String::new(), |class| format!(".{class}"));
        super::truncate_text(
            &if self.id.is_empty() { self.tag.clone() + &class } else { format!("{}#{}", self.tag, self.id) },
            40,
        )
    }

    /// Returns the element's tag in `file`, or `None` if there is no unique best match.
    pub(super) fn find_opening_tag<'a>(&self, file: &'a SourceFile, hint: TagHint) -> Option<&'a Tag> {
        let (text, name) = (file.text.as_str(), hint.tag.unwrap_or(&self.tag));
        let tags: Vec<&Tag> = file.get_tags().iter().filter(|tag| tag.name == name).collect();
        let scored = tags.iter().filter_map(|tag| {
            let score = self.score_tag(&text[tag.opening.clone()], &text[tag.opening.end..]);
            Some((score.or(hint.tag.map(|_| 0))?, *tag))
        });
        let scored: Vec<(usize, &Tag)> = scored.collect();
        let best_score = scored.iter().map(|(score, _)| *score).max()?;
        // The hinted position may be stale, so it is only used to choose among the best-scoring tags.
        let best_matches = scored.iter().filter(|(score, _)| *score == best_score).map(|(_, tag)| *tag);
        if let Some((offset, (start, line))) =
            hint.position.and_then(|offset| Some((file.to_offset(offset)?, file.get_line(offset.line)?)))
        {
            let line_matches =
                best_matches.clone().filter(|tag| (start..start + line.len()).contains(&tag.opening.start));
            if let Some(tag) = line_matches
                .clone()
                .find(|tag| tag.opening.start.abs_diff(offset) <= 1)
                .or_else(|| get_only_item(line_matches))
            {
                return Some(tag);
            }
        }
        let is_sufficient = best_score > 0 || (hint.is_source_file && tags.len() == 1);
        // If the hinted position identifies a different candidate tag, the match is ambiguous.
        let is_competing = |offset: usize| scored.iter().any(|(_, tag)| tag.opening.start.abs_diff(offset) <= 1);
        get_only_item(best_matches).filter(|_| {
            is_sufficient && !hint.position.and_then(|offset| file.to_offset(offset)).is_some_and(is_competing)
        })
    }

    /// Returns the match score of `tag`, or `None` if its id or classes contradict the element's.
    fn score_tag(&self, tag: &str, following_text: &str) -> Option<usize> {
        let (id, classes) = (
            get_literal_attribute(tag, "id"),
            get_literal_attribute(tag, "class").or(get_literal_attribute(tag, "className")),
        );
        let has_class = |class: &str| self.classes.iter().any(|element_class| element_class == class);
        let is_id_missing =
            !self.id.is_empty() && !tag.contains('{') && find_word_offsets(tag, "id", is_name_char).count() == 0;
        if is_id_missing
            || id.is_some_and(|id| id != self.id)
            || !classes.unwrap_or_default().split_whitespace().all(has_class)
        {
            return None;
        }
        let class_match_count =
            self.classes.iter().filter(|class| find_class_offsets(tag, class).next().is_some()).count();
        let has_same_style =
            get_literal_attribute(tag, "style").is_some_and(|style| style.split_whitespace().eq(self.style.split(' ')));
        let has_same_text = !self.text.is_empty() && following_text.trim_start().starts_with(&self.text);
        Some(
            100 * usize::from(id.is_some())
                + 2 * class_match_count
                + 3 * usize::from(has_same_style)
                + 3 * usize::from(has_same_text),
        )
    }
}

/// Returns the offsets of `class` in `text`. `mb-1` does not match `mb-1.5` or `md:mb-1`.
pub(super) fn find_class_offsets<'a>(text: &'a str, class: &'a str) -> impl Iterator<Item = usize> {
    let is_class_char = |character| is_name_char(character) || ".:/![]<".contains(character);
    let is_directive = move |offset: &usize| text[..*offset].ends_with("class:");
    find_word_offsets(text, class, is_class_char)
        .chain(find_word_offsets(text, class, is_name_char).filter(is_directive))
}

/// Returns the offsets at which `text` is a whole string, the text of a tag or the value of a line in `source`. The
/// whitespace between its words may differ.
pub(super) fn find_string_offsets(source: &str, text: &str) -> Vec<usize> {
    let first_word = text.split([' ', '\'', '"', '&']).next().unwrap_or_default();
    let is_whole_string = |offset: &usize| {
        let Some(after) = strip_source_text(&source[*offset..], text) else { return false };
        let (before, after) = (source[..*offset].trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t']));
        let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
        let is_comment = ["//", "/*", "* ", "<!--", "msgid"].iter().any(|prefix| line.starts_with(prefix));
        let is_line_end = after.is_empty() || after.starts_with(['\r', '\n']);
        let is_delimited = match before.chars().next_back() {
            Some(quote @ ('"' | '\'' | '`')) => {
                after.strip_prefix(quote).is_some_and(|rest| !rest.starts_with(':')) || after.starts_with("${")
            }
            Some('>' | '}' | '\n') | None => is_line_end || after.starts_with(['<', '{', '`']),
            Some(':' | '=') => is_line_end,
            _ => false,
        };
        is_delimited && !is_comment
    };
    let offsets = source.match_indices(first_word).map(|(offset, _)| offset);
    if first_word.is_empty() { Vec::new() } else { offsets.filter(is_whole_string).collect() }
}

/// Returns the rest of `source` after `text`, in which characters may be escaped.
fn strip_source_text<'a>(source: &'a str, text: &str) -> Option<&'a str> {
    text.chars().try_fold(source, |rest, character| {
        let escapes: &[&str] = match character {
            ' ' if rest.starts_with(char::is_whitespace) => return Some(rest.trim_start()),
            ' ' => &["&nbsp;"],
            '\'' => &["\\'", "&apos;", "&#39;"],
            '"' => &["\\\"", "&quot;"],
            '&' => &["&amp;"],
            _ => &[],
        };
        escapes.iter().find_map(|escape| rest.strip_prefix(escape)).or_else(|| rest.strip_prefix(character))
    })
}

pub(super) fn is_in_tag(text: &str, offset: usize) -> bool {
    let starts = text[..offset]
        .rmatch_indices('<')
        .map(|(start, _)| start + 1)
        .take_while(|start| offset - start < MAX_TAG_BYTES);
    let mut starts = starts.filter(|start| text[*start..].starts_with(char::is_alphabetic));
    starts.next().is_some_and(|start| measure_tag_length(&text[start..]).is_some_and(|length| offset < start + length))
}

/// Returns the offset at which `tag` sets the property: as CSS, as an attribute, or as a key such as `marginTop`.
pub(super) fn find_property_offset(tag: &str, Declaration { name, value, .. }: &Declaration) -> Option<usize> {
    let capitalize_word =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    let key: String =
        name.split('-').take(1).map(str::to_owned).chain(name.split('-').skip(1).map(capitalize_word)).collect();
    let find_last_assignment = |word: &str| {
        let is_assignment = |offset: &usize| {
            let rest = &tag[offset + word.len()..];
            // Angular binds a property as `[style.width.px]="size"`.
            let binding_rest = rest.split_once(']').filter(|_| tag[..*offset].ends_with("[style."));
            let rest = binding_rest.map_or(rest, |(_, rest)| rest);
            let assigned = rest.trim_start_matches(['"', '\'', ' ']).strip_prefix([':', '=']);
            // A different number belongs to another element of the same component.
            let assigned = assigned.map(|rest| rest.trim_start_matches(['"', '\'', ' ', '{']));
            assigned.is_some_and(|rest| {
                !rest.starts_with(|character: char| character.is_ascii_digit())
                    || list_numbers(rest).first() == list_numbers(value).first()
            })
        };
        find_word_offsets(tag, word, is_name_char).filter(is_assignment).last()
    };
    find_last_assignment(name).or_else(|| find_last_assignment(&key))
}

/// Returns the value of the attribute `name`, or `None` if the value is not a literal.
fn get_literal_attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    let offset = find_word_offsets(tag, name, is_name_char)
        .find(|offset| tag[..*offset].ends_with(char::is_whitespace) && tag[offset + name.len()..].starts_with('='))?;
    let value = &tag[offset + name.len() + 1..];
    let value = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        _ => value.split([' ', '\t', '\r', '\n', '>']).next()?,
    };
    Some(value).filter(|value| !value.contains(['{', '<', '&']))
}

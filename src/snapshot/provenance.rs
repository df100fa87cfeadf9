//! Where an element's text comes from, and which styles apply to it. `verdict::content_change` compares two of these.

use std::collections::BTreeSet;

use super::data_codes::DataCodes;
use crate::anchor::features::hash_fnv;
use crate::json::Value;

/// The maximum number of tokens of one text that are recorded.
const MAX_TOKEN_COUNT: usize = 600;

pub type Hashes = BTreeSet<u32>;

/// All text is reduced to hashes of its tokens. A word is a run of letters, or one symbol.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Provenance {
    pub words: Hashes,
    /// The words that are in every render and in no data response.
    pub source_words: Hashes,
    pub numbers: Hashes,
    /// The numbers that are in no data response.
    pub computed_numbers: Hashes,
    pub character_count: u32,
    /// The words of the element's row that are in a data response.
    pub row_data_words: Hashes,
    /// A hash of the text of the element's parent, and one of its words that are in no data response.
    pub context_text_hash: u32,
    pub context_source_hash: u32,
    /// Whether two renders of the same source differed in these, apart from their data.
    pub has_dynamic_words: bool,
    pub has_dynamic_numbers: bool,
    /// A hash of the page's data responses. `None` if the tab's responses are not known.
    pub data_hash: Option<u32>,
    /// See `PageData::shape_hash`.
    pub data_shape_hash: Option<u32>,
    /// The styles of the element and its descendants, and the layout styles of its ancestors.
    pub style_hashes: Hashes,
    /// The styles of the contents of its parent, and of the other elements of the assertion.
    pub context_style_hashes: Hashes,
    /// The element and its siblings, in reading order.
    pub sibling_hashes: Vec<u32>,
    pub sibling_index: usize,
    pub data_codes: DataCodes,
}

/// What the probe reads for a `Provenance`.
#[derive(Debug, Clone, Default)]
pub struct RenderedContent {
    pub text: String,
    pub row_text: String,
    pub context_text: String,
    pub style_hashes: Vec<u32>,
    pub context_style_hashes: Vec<u32>,
    pub sibling_hashes: Vec<u32>,
    pub sibling_index: usize,
}

/// The tokens of the responses that a page fetched and that are not files.
#[derive(Debug, Clone, Default)]
pub struct PageData {
    tokens: Hashes,
    /// A sum over the values, and over the words that repeat, as statuses do. Other names and numbers do not change it,
    /// but a record that comes, goes or gets another status does.
    shape_hash: u32,
    /// A response that is polled counts once.
    body_hashes: Hashes,
}

impl PageData {
    /// Adds the values of `body` if it is JSON, or else all of it.
    pub fn add_response(&mut self, body: &str) {
        if !self.body_hashes.insert(hash_token(body)) {
            return;
        }
        let mut pending = vec![serde_json::from_str(body).unwrap_or_else(|_| Value::from(body))];
        while let Some(value) = pending.pop() {
            self.shape_hash = self.shape_hash.wrapping_add(1);
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.into_values()),
                Value::String(text) => self.add_text(&text),
                value => self.add_text(&value.to_string()),
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        // A text with several lines can be a list of records.
        self.shape_hash = self.shape_hash.wrapping_add(text.matches('\n').count() as u32);
        for token in split_tokens(text).filter(|token| is_alphanumeric(token)) {
            let hash = hash_token(token);
            if !self.tokens.insert(hash) && token.starts_with(char::is_alphabetic) {
                self.shape_hash = self.shape_hash.wrapping_add(hash);
            }
        }
    }

    pub fn includes(&self, token_hashes: &Hashes) -> bool {
        token_hashes.is_subset(&self.tokens)
    }

    pub fn compute_hash(&self) -> u32 {
        hash_fnv(self.tokens.iter().copied())
    }
}

impl Provenance {
    /// Describes one render. `page_data` is `None` if the tab's responses are not known.
    pub fn from_render(content: RenderedContent, page_data: Option<&PageData>) -> Provenance {
        let is_data = |hash: &&u32| page_data.is_some_and(|page_data| page_data.tokens.contains(hash));
        let remove_data = |hashes: &Hashes| hashes.iter().filter(|hash| !is_data(hash)).copied().collect::<Hashes>();
        let (words, numbers) = hash_tokens(&content.text);
        Provenance {
            source_words: remove_data(&words),
            computed_numbers: remove_data(&numbers),
            words,
            numbers,
            character_count: content.text.chars().filter(|character| character.is_alphanumeric()).count() as u32,
            row_data_words: hash_tokens(&content.row_text).0.iter().filter(is_data).copied().collect(),
            context_text_hash: hash_fnv(split_tokens(&content.context_text).map(hash_token)),
            context_source_hash: hash_fnv(remove_data(&hash_tokens(&content.context_text).0)),
            has_dynamic_words: false,
            has_dynamic_numbers: false,
            data_hash: page_data.map(PageData::compute_hash),
            data_shape_hash: page_data.map(|page_data| page_data.shape_hash),
            style_hashes: content.style_hashes.into_iter().collect(),
            context_style_hashes: content.context_style_hashes.into_iter().collect(),
            sibling_hashes: content.sibling_hashes,
            sibling_index: content.sibling_index,
            data_codes: DataCodes::new(),
        }
    }

    /// Whether the element or its row shows every word of one of the strings of `record`.
    pub fn shows_record(&self, record: &Value) -> bool {
        let is_shown = |text: &str| {
            let words = hash_tokens(text).0;
            !words.is_empty() && words.is_subset(&self.row_data_words)
        };
        record.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str()).any(is_shown)
    }

    /// Combines this render with `second`, a replay of the same source. What differs between them is dynamic.
    pub fn merge_render(&self, second: Provenance) -> Provenance {
        Provenance {
            has_dynamic_words: !second.source_words.is_subset(&self.words),
            has_dynamic_numbers: self.numbers != second.numbers,
            source_words: &self.source_words & &second.source_words,
            words: &self.words | &second.words,
            style_hashes: &self.style_hashes | &second.style_hashes,
            context_style_hashes: &self.context_style_hashes | &second.context_style_hashes,
            ..second
        }
    }
}

/// Returns the hashes of the words and of the numbers in `text`.
pub fn hash_tokens(text: &str) -> (Hashes, Hashes) {
    let (numbers, words): (Vec<&str>, Vec<&str>) =
        split_tokens(text).take(MAX_TOKEN_COUNT).partition(|token| token.starts_with(char::is_numeric));
    (words.into_iter().map(hash_token).collect(), numbers.into_iter().map(hash_token).collect())
}

/// Splits `text` into runs of letters, numbers with their separators, and single symbols.
fn split_tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let length = if first.is_numeric() {
            let run = text.split(|c: char| !c.is_numeric() && !".,:".contains(c)).next()?;
            run.trim_end_matches(|c: char| !c.is_numeric()).len()
        } else if first.is_alphabetic() {
            text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

fn is_alphanumeric(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

fn hash_token(token: &str) -> u32 {
    hash_fnv(token.chars().map(u32::from))
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_words_numbers_and_symbols() {
        let tokens: Vec<&str> = super::split_tokens(" Total: $1,204.50, at 09:30. 共3条").collect();
        assert_eq!(tokens, ["Total", ":", "$", "1,204.50", ",", "at", "09:30", ".", "共", "3", "条"]);
    }
}

//! Tells an edit of an element's content from live data, by comparing its provenance with the baseline's.

use crate::snapshot::provenance::{PageData, Provenance};
use crate::sort::StableSort;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct ContentChange {
    /// Whether the element's text differs, and data or the page's scripts can have caused that.
    pub is_live: bool,
    /// The same for the text of its parent. For a removed element, whether its row has left the data.
    pub is_context_live: bool,
    /// Whether any data response of the page differs.
    pub has_data_changed: bool,
    /// Whether the data has as many records with each status as before. `None` if that is unknown.
    pub has_same_data_shape: Option<bool>,
    /// Whether a word that is not data was added or removed.
    pub has_word_edit: bool,
    /// Whether it has a new number that no response contains, as after a change of its format.
    pub has_computed_number: bool,
    /// Whether words that are not data were removed, and the text is shorter.
    pub is_text_removed: bool,
    /// Whether it, a descendant or the layout of an ancestor has a style that no render of the baseline had.
    pub has_new_style: bool,
    pub has_new_context_style: bool,
    /// Whether it has another position among the same siblings, whose order does not come from data.
    pub is_reordered: bool,
    /// Whether the element measures as in the baseline once the page's data has the baseline's codes again.
    pub is_caused_by_data: bool,
}

impl ContentChange {
    pub fn from_provenances(baseline: &Provenance, current: &Provenance) -> ContentChange {
        let has_data_changed = baseline.data_hash.zip(current.data_hash).is_some_and(|(old, new)| old != new);
        let data_shapes = baseline.data_shape_hash.zip(current.data_shape_hash).filter(|_| !baseline.has_dynamic_words);
        let has_other_numbers = baseline.numbers != current.numbers;
        let has_data_words = [baseline, current].iter().any(|render| render.words != render.source_words);
        let has_removed_word = !baseline.source_words.is_subset(&current.words);
        let is_live = baseline.has_dynamic_words
            || (has_other_numbers && (has_data_changed || baseline.has_dynamic_numbers))
            || (has_data_changed && has_data_words);
        let is_data_driven = has_data_changed && !current.row_data_words.is_empty();
        let sort_siblings = |render: &Provenance| {
            let mut hashes = render.sibling_hashes.clone();
            hashes.sort_stable();
            hashes
        };
        ContentChange {
            is_live,
            has_data_changed,
            has_same_data_shape: data_shapes.map(|(old, new)| old == new),
            is_context_live: baseline.context_text_hash != current.context_text_hash
                && (baseline.has_dynamic_words
                    || (has_data_changed && baseline.context_source_hash == current.context_source_hash)),
            has_word_edit: has_removed_word
                || (!baseline.has_dynamic_words && !current.source_words.is_subset(&baseline.words)),
            has_computed_number: !current.computed_numbers.is_subset(&baseline.numbers),
            is_text_removed: (has_removed_word || (!is_live && !baseline.numbers.is_subset(&current.numbers)))
                && current.character_count < baseline.character_count,
            has_new_style: !current.style_hashes.is_subset(&baseline.style_hashes),
            has_new_context_style: !current.context_style_hashes.is_subset(&baseline.context_style_hashes),
            is_reordered: baseline.sibling_index != current.sibling_index
                && sort_siblings(baseline) == sort_siblings(current)
                && !is_data_driven
                && !baseline.has_dynamic_words,
            is_caused_by_data: false,
        }
    }

    /// For an element that no longer exists.
    pub fn from_removal(baseline: &Provenance, page_data: Option<&PageData>) -> ContentChange {
        let has_left_data = page_data.is_some_and(|page_data| !page_data.includes(&baseline.row_data_words));
        ContentChange { is_context_live: has_left_data, ..ContentChange::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::provenance::RenderedContent;

    fn build_provenance((text, data): (&str, &str)) -> Provenance {
        let mut page_data = PageData::default();
        page_data.add_response(data);
        let content = RenderedContent { text: text.to_owned(), row_text: text.to_owned(), ..Default::default() };
        Provenance::from_render(content, Some(&page_data))
    }

    #[test]
    fn separates_edited_words_from_data() {
        let baseline = build_provenance(("Owner: Ada, 3 seats", r#"{"owner": "Ada", "seats": 3}"#));
        for (render, is_live, has_word_edit) in [
            (("Owner: Bob, 4 seats", r#"{"owner": "Bob", "seats": 4}"#), true, false),
            (("Manager: Bob, 4 seats", r#"{"owner": "Bob", "seats": 4}"#), true, true),
            (("Owner: Ada, 30 seats", r#"{"owner": "Ada", "seats": 3}"#), false, false),
        ] {
            let change = ContentChange::from_provenances(&baseline, &build_provenance(render));
            assert_eq!((change.is_live, change.has_word_edit), (is_live, has_word_edit), "{render:?}");
        }
    }

    #[test]
    fn words_that_differ_between_two_renders_are_no_edit() {
        let baseline = build_provenance(("Tip: drag cards", "")).merge_render(build_provenance(("Tip: pin it", "")));
        let has_word_edit =
            |text| ContentChange::from_provenances(&baseline, &build_provenance((text, ""))).has_word_edit;
        assert!(!has_word_edit("Tip: search here") && has_word_edit("Hint: search here"));
    }
}

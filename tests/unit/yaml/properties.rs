//! Property tests. The seed is fixed, so failures are reproducible.

use nodepact::yaml::{self, PathSegment, YamlEdit};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::layouts::{ChoiceSource, YamlLayout, list_members};
use super::parse_to_json;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    " ", " ", "  ", "\n", "\n", "\n  ", "\r\n", "\r", "\t", "- ", "-", ": ", ":", "a: ", "b:", "? ", ",", "[", "]", "{",
    "}", "#", " #", "'", "\"", "\\", "\\u", "|", ">", "+", "&", "*", "!", "%", "---", "...", "a", "e", "0", "12", ".",
    "0x", "_", "~", "null", "yes", "true", "提交", "：", "\u{3000}", "\u{a0}", "\u{85}", "\u{2028}", "\u{feff}", "😀",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn parse_error_position_is_within_input(text in generate_text()) {
        if let Err(error) = yaml::parse_yaml(&text) {
            let normalized = text.replace("\r\n", "\n").replace('\r', "\n");
            let line = normalized.split('\n').nth(error.line - 1).expect("error.line must be within the input");
            prop_assert!((1..=line.chars().count() + 1).contains(&error.column), "{error}");
        }
    }

    #[test]
    fn edit_of_mutated_layout_is_correct_or_rejected(
        value in generate_document(), layout in generate_choices(), insert_index: prop::sample::Index, fragment in select(FRAGMENTS), choice_bytes in generate_choices(),
    ) {
        let mut text = YamlLayout::from_value(&value, layout).text;
        let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
        text.insert_str(*insert_index.get(&offsets), fragment);
        if let Ok(node) = yaml::parse_yaml(&text) {
            let mut plan = EditPlan::new(choice_bytes, vec![json!("new"), json!({ "a": ["b"] })]);
            let expected = plan.plan_edits(&node.to_json(), &[], "");
            if let Ok(edited) = yaml::edit_yaml(&text, &plan.edits) {
                prop_assert_eq!(parse_to_json(&edited), expected);
            }
        }
    }

    #[test]
    fn strings_round_trip_as_key_value_and_item(string in generate_text()) {
        let value = json!({ &string: [&string, { &string: &string }] });
        for text in ["", "kept: 1\n", "{ kept: 1 }\n"] {
            let edited = yaml::edit_yaml(text, &[YamlEdit::Set(vec!["new".into()], value.clone())]).unwrap();
            prop_assert_eq!(&parse_to_json(&edited)["new"], &value);
        }
    }

    #[test]
    fn finite_numbers_round_trip(float in any::<f64>(), integer: i64) {
        let edited = yaml::edit_yaml("", &[YamlEdit::Set(vec![], json!([float, integer]))]).unwrap();
        prop_assert_eq!(parse_to_json(&edited)[0].as_f64(), Some(float));
        prop_assert_eq!(parse_to_json(&edited)[1].as_i64(), Some(integer));
    }

    #[test]
    fn edits_produce_expected_value_for_any_layout(
        value in generate_document(), layout in generate_choices(), choice_bytes in generate_choices(), new_values in vec(generate_tree(generate_text()), 1..4),
    ) {
        let YamlLayout { text, comments, .. } = YamlLayout::from_value(&value, layout);
        prop_assert_eq!(&parse_to_json(&text), &value, "{}", text);
        prop_assert_eq!(&yaml::edit_yaml(&text, &[]).unwrap(), &text);

        let mut plan = EditPlan::new(choice_bytes, new_values);
        let expected = plan.plan_edits(&value, &[], "");
        let edited = yaml::edit_yaml(&text, &plan.edits).unwrap_or_else(|error| panic!("{error}\n{text}\n{:?}", plan.edits));
        // Compare as strings, so that key order is checked.
        prop_assert_eq!(parse_to_json(&edited).to_string(), expected.to_string());

        for (comment, parent_pointer) in comments {
            let is_dropped = plan.dropped.iter().any(|dropped_pointer| format!("{parent_pointer}/").starts_with(&format!("{dropped_pointer}/")));
            prop_assert!(is_dropped || edited.contains(&comment), "{comment} is lost:\n{text}\n{edited}");
        }
        prop_assert_eq!(edited.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
        if let Some(line_ending) = ["\r\n", "\r", "\n"].into_iter().find(|line_ending| text.contains(line_ending)) {
            prop_assert!(!edited.replace(line_ending, "").contains(['\r', '\n']), "mixed line ends: {edited:?}");
        }
    }
}

/// Chooses random edits throughout a value, and computes the expected result without the module under test.
struct EditPlan {
    choices: ChoiceSource,
    new_values: Vec<Json>,
    edits: Vec<YamlEdit>,
    /// JSON pointers of the values that are replaced or removed.
    dropped: Vec<String>,
}

impl EditPlan {
    fn new(choice_bytes: Vec<u8>, new_values: Vec<Json>) -> EditPlan {
        EditPlan { choices: ChoiceSource(choice_bytes), new_values, edits: Vec::new(), dropped: Vec::new() }
    }

    fn plan_edits(&mut self, old: &Json, path: &[PathSegment], pointer: &str) -> Json {
        let child_path = |step: PathSegment| [path, &[step]].concat();
        let is_map = old.is_object() || (old.is_null() && self.choices.choose_option(&[true, false]));
        let mut result = Vec::new();
        for (index, (key, member)) in list_members(old).into_iter().enumerate() {
            let path = child_path(if is_map { key.as_str().into() } else { index.into() });
            let pointer = format!("{pointer}/{key}");
            match self.choices.next_index(5) {
                3 => {
                    self.edits.push(YamlEdit::Remove(path));
                    self.dropped.push(pointer);
                }
                4 => {
                    let new = self.choose_new_value();
                    self.edits.push(YamlEdit::Set(path, new.clone()));
                    self.dropped.push(pointer);
                    result.push((key, new));
                }
                _ => result.push((key, self.plan_edits(member, &path, &pointer))),
            }
        }
        let addition_count = self.choices.choose_option(&[0, 0, 1, 2]);
        if !(old.is_object() || old.is_array() || (old.is_null() && addition_count > 0)) {
            return old.clone();
        }
        for number in 0..addition_count {
            let (key, new) = (format!("added{number}"), self.choose_new_value());
            self.edits.push(match is_map {
                true => YamlEdit::Set(child_path(key.as_str().into()), new.clone()),
                false => YamlEdit::Push(path.to_vec(), new.clone()),
            });
            result.push((key, new));
        }
        if is_map { result.into_iter().collect() } else { result.into_iter().map(|(_, item)| item).collect() }
    }

    fn choose_new_value(&mut self) -> Json {
        self.new_values[self.choices.next_index(self.new_values.len())].clone()
    }
}

fn generate_text() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => vec(select(FRAGMENTS), 0..4).prop_map(|parts| parts.concat()),
        3 => vec(select(FRAGMENTS), 0..24).prop_map(|parts| parts.concat()),
        1 => vec(any::<char>(), 0..12).prop_map(String::from_iter),
    ]
}

fn generate_choices() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..400)
}

fn generate_document() -> impl Strategy<Value = Json> {
    let strings = select(&["word", "two words", "提交 按钮", "#id", "a: b, c", "", "line\nbreak"][..]);
    vec(("[a-e]", generate_tree(strings.prop_map(String::from))), 1..4).prop_map(Json::from_iter)
}

fn generate_tree(strings: impl Strategy<Value = String> + 'static) -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        select(vec![json!(true), json!(0), json!(-12), json!(226.59375)]),
        strings.prop_map(Json::from),
    ];
    scalar.prop_recursive(3, 24, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Json::from),
            vec(("[a-e]", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

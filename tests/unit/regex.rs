//! Seeded properties and mutations of the regular expressions in `text() matches`.

use std::collections::BTreeSet;

use nodepact::assertion::regex::{test_regex, validate_regex};

use crate::generators::{InputGenerator, get_round_count};
use crate::mutation::fuzz_parser;

/// The start and the end of each match of a pattern in one text.
type Spans = BTreeSet<(usize, usize)>;

fn concatenate_spans(left: &Spans, right: &Spans) -> Spans {
    let extend_span = |&(start, middle): &(usize, usize)| {
        right.range((middle, 0)..(middle + 1, 0)).map(move |&(_, end)| (start, end))
    };
    left.iter().flat_map(extend_span).collect()
}

/// Returns a random pattern and its spans in `text`, which are computed from the definition of each operator.
fn generate_pattern(generator: &mut InputGenerator, text: &[char], depth: usize) -> (String, Spans) {
    let select_positions = |predicate: &dyn Fn(usize) -> bool| -> Spans {
        (0..=text.len()).filter(|index| predicate(*index)).map(|index| (index, index)).collect()
    };
    if depth == 0 {
        let is_word = |index: usize| text.get(index).is_some_and(char::is_ascii_alphanumeric);
        let classes = [("a", "a"), ("提", "提"), (".", "ab1 提"), (r"\d", "1"), (r"\W", " 提"), ("[^a1]", "b 提")];
        return match generator.next_index(classes.len() + 3) {
            0 => ("^".into(), select_positions(&|index| index == 0)),
            1 => ("$".into(), select_positions(&|index| index == text.len())),
            2 => (r"\b".into(), select_positions(&|index| is_word(index) != is_word(index.wrapping_sub(1)))),
            choice => {
                let (pattern, members) = classes[choice - 3];
                let indexes = (0..text.len()).filter(|index| members.contains(text[*index]));
                (pattern.into(), indexes.map(|index| (index, index + 1)).collect())
            }
        };
    }
    let [(left, left_spans), (right, right_spans)] = [0; 2].map(|_| {
        let operand_depth = depth - 1 - generator.next_index(2).min(depth - 1);
        generate_pattern(generator, text, operand_depth)
    });
    match generator.next_index(6) {
        0 => (format!("({left}|{right})"), &left_spans | &right_spans),
        1 => {
            let kind = generator.choose_option("=|!|<=|<!");
            let is_at = |span: &(usize, usize), index| index == if kind.starts_with('<') { span.1 } else { span.0 };
            let holds_at = |index| left_spans.iter().any(|span| is_at(span, index)) == kind.ends_with('=');
            (format!("(?{kind}{left})"), select_positions(&holds_at))
        }
        2 | 3 => {
            let unbounded = text.len() + 2;
            let quantifiers = [("*", 0..=unbounded), ("+?", 1..=unbounded), ("?", 0..=1), ("{2,3}", 2..=3)];
            let (quantifier, counts) = &quantifiers[generator.next_index(quantifiers.len())];
            let powers = std::iter::successors(Some(select_positions(&|_| true)), |spans| {
                Some(concatenate_spans(spans, &left_spans))
            });
            (format!("(?:{left}){quantifier}"), powers.take(counts.end() + 1).skip(*counts.start()).flatten().collect())
        }
        _ => (left + &right, concatenate_spans(&left_spans, &right_spans)),
    }
}

#[test]
fn result_agrees_with_the_definition_of_each_operator() {
    for seed in 0..get_round_count(3000) {
        let mut generator = InputGenerator(seed as u64);
        let text: String = (0..generator.next_index(7)).map(|_| generator.choose_option("a|a|b|1| |提")).collect();
        let characters: Vec<char> = text.chars().collect();
        let (pattern, spans) = generate_pattern(&mut generator, &characters, 4);
        assert_eq!(test_regex(&pattern, "", &text), Some(!spans.is_empty()), "/{pattern}/ on {text:?}");
        let is_full_match = spans.contains(&(0, characters.len()));
        assert_eq!(test_regex(&format!("^{pattern}$"), "", &text), Some(is_full_match), "/^{pattern}$/ on {text:?}");
    }
}

#[test]
fn valid_pattern_has_the_same_result_in_a_group_and_in_a_lookahead() {
    let samples = [
        r"^[¥￥$]\s?\d{1,3}(,\d{3})*\.\d{2}$",
        r"(?<mark>[*_]).+?\k<mark>|\b(\w+) \2\B",
        r"(?<=\$)(?!.*null)[^\u4e00-\u9fa5\x41-]+(?<!0)",
        r"\p{Script=Han}\P{L}\u{1F600}\uD83D\uDE00|(a*)*b{2,}?",
    ];
    fuzz_parser("regular expressions", 5000, &samples, |pattern| {
        if validate_regex(pattern, "i").is_err() {
            return false;
        }
        for text in ["", "$1,204.50", "*a* The the 共3😀😀 aabb"] {
            let results = [pattern.to_owned(), format!("(?:{pattern})"), format!("(?={pattern})")]
                .map(|variant| test_regex(&variant, "i", text));
            // A search that exceeds its step limit has no result.
            assert!(!results.contains(&Some(true)) || !results.contains(&Some(false)), "{results:?} on {text:?}");
        }
        true
    });
}

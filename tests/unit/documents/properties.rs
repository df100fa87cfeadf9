//! Property tests for parsing, selectors, patches and diffs.

use nodepact::document::diff::{DiffDetail, TextDiff};
use nodepact::document::tree_diff::{self, ElementTracker, HashTree};
use nodepact::document::{self, Action, Patch, gate, target};
use nodepact::error::Code;
use nodepact::html::{self, DocumentFormat, NodeId};
use nodepact::selector::{Selector, SelectorIndex};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::generators::{InputGenerator, make_patch};
use crate::generators::{get_round_count, load_real_pages};

fn generate_text() -> impl Strategy<Value = String> {
    let part = prop_oneof![
        any::<u64>().prop_map(|seed| InputGenerator(seed).generate_markup(12)),
        vec(any::<char>(), 0..3).prop_map(String::from_iter)
    ];
    (vec(part, 0..8), 0..6usize).prop_map(|(parts, cut_length)| {
        let mut text = parts.concat();
        (0..cut_length).for_each(|_| _ = text.pop());
        text
    })
}

fn generate_lines() -> impl Strategy<Value = String> {
    vec(0..40u8, 0..400).prop_map(|lines| {
        lines.iter().map(|line| if *line < 39 { format!("{}\n", line % 7 * line) } else { "x".into() }).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: get_round_count(4000) as u32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_text_parses_and_generated_selectors_match(text in generate_text(), is_svg: bool) {
        let format = if is_svg { DocumentFormat::Svg } else { DocumentFormat::Html };
        let tree = format.parse_source(&text).unwrap();
        prop_assert!(text.is_char_boundary(format.find_script_offset(&text)));
        for id in tree.iter_nodes() {
            prop_assert!(text.get(tree.span(id)).is_some() && text.get(tree.content_span(id)).is_some());
        }
        let index = SelectorIndex::new(&tree);
        // XML allows one root.
        for id in tree.iter_elements(NodeId::DOCUMENT).filter(|_| tree.child_elements(NodeId::DOCUMENT).count() == 1) {
            prop_assert_eq!(target::resolve_selector(&index, &index.generate_selector(id)), Ok(id));
        }
    }

    #[test]
    fn gate_and_tree_diff_accept_arbitrary_texts(old in generate_text(), new in generate_text(), is_svg: bool) {
        let format = if is_svg { DocumentFormat::Svg } else { DocumentFormat::Html };
        prop_assert!(gate::validate_rewrite(&old, &new, format).err().is_none_or(|error| error.code == Code::GateFailed));
        let [a, b] = [&old, &new].map(|text| format.parse_source(text).unwrap());
        prop_assert!(tree_diff::diff_trees(&HashTree::from_tree(&a), &HashTree::from_tree(&a)).is_empty());
        prop_assert!(tree_diff::diff_trees(&HashTree::from_tree(&a), &HashTree::from_tree(&b)).len() < a.node_count() + b.node_count());
        let (identity_tracker, tracker) = (ElementTracker::new(&a, &a, &[]), ElementTracker::new(&a, &b, &[]));
        for id in a.iter_elements(NodeId::DOCUMENT) {
            prop_assert_eq!(identity_tracker.track_element(id), Some(id));
            prop_assert!(tracker.track_element(id).is_none_or(|found| b.is_element(found)));
        }
    }

    #[test]
    fn arbitrary_selector_is_parsed_or_rejected(seed: u64) {
        let mut generator = InputGenerator(seed);
        let fragments = "a|*|#|.|[|]|=|\"|'|\\|:|(|)|,|>|+|~| |not(|has(|nth-child(|2n|-|of|é|1|i|99999999999999999999";
        let text: String = (0..generator.next_index(12)).map(|_| generator.choose_option(fragments)).collect();
        match Selector::parse(&text) {
            Ok(selector) => prop_assert!(SelectorIndex::new(&html::parse_html("<a><i>").unwrap()).select_elements(&selector).len() <= 5),
            Err(error) => prop_assert!(error.code == Code::BadSelector && !error.hint.is_empty()),
        }
    }

    #[test]
    fn patch_preserves_bytes_outside_target(seed: u64, text in generate_text()) {
        let mut generator = InputGenerator(seed);
        let source = if generator.next_index(2) == 0 { generator.generate_page() } else { text };
        let patches: Vec<Patch> = (0..=generator.next_index(3)).map(|_| generator.generate_patch(&source)).collect();
        match document::apply_patches(&source, DocumentFormat::Html, &patches) {
            Ok(patched) => prop_assert!(preserves_untargeted_text(&source, &patches, &patched.text), "{patches:?}\n{source}\n{}", patched.text),
            Err(error) => prop_assert!(error.is_rejection && matches!(error.code, Code::GateFailed | Code::PatchConflict), "{error}"),
        }
    }

    #[test]
    fn diff_transforms_old_text_into_new(old in generate_lines(), other in generate_lines(), cut_length in 0..400usize, is_similar: bool) {
        let cut_length = cut_length.min(old.len());
        let new = if is_similar { format!("{}{:.9}{}", &old[..cut_length / 2], other, &old[cut_length..]) } else { other };
        prop_assert_eq!(apply_unified_diff(&old, &TextDiff::new(&old, &new).iter_lines(["a", "b"], DiffDetail::Full).collect::<String>()), new);
    }
}

/// Returns whether `new` equals `old` outside the targets of `patches`. Does not use the splices that were applied.
fn preserves_untargeted_text(old: &str, patches: &[Patch], new: &str) -> bool {
    let tree = html::parse_html(old).unwrap();
    let editable_spans = patches.iter().flat_map(|patch| {
        let id = target::resolve_selector(&SelectorIndex::new(&tree), &patch.selector).unwrap();
        let (outer_span, content_span) = (tree.span(id), tree.content_span(id));
        let attribute_spans =
            tree.iter_source_attributes(id).map(|attribute| attribute.span.start - 1..attribute.span.end);
        let (span, is_tag) = match patch.action {
            Action::Replace | Action::Delete => (outer_span, false),
            Action::InsertBefore => (outer_span.start..outer_span.start, false),
            Action::InsertAfter => (outer_span.end..outer_span.end, false),
            // A self-closed element loses the slash of its start tag.
            Action::Prepend | Action::Append | Action::SetText if tree.is_void(id) => {
                (outer_span.end - "/>".len()..outer_span.end, false)
            }
            Action::Prepend => {
                (content_span.start..content_span.start + usize::from(old[content_span].starts_with('\n')), false)
            }
            Action::Append => (content_span.end..content_span.end, false),
            Action::SetText => (content_span, false),
            _ => (outer_span.start..content_span.start, true),
        };
        attribute_spans.filter(move |_| is_tag).chain([span])
    });
    let mut editable_spans: Vec<_> = editable_spans.collect();
    editable_spans.sort_by_key(|span| span.start);
    let (mut old_offset, mut remaining) = (editable_spans[0].start, new.strip_prefix(&old[..editable_spans[0].start]));
    for span in editable_spans {
        let unchanged_text = old.get(old_offset..span.start).unwrap_or_default();
        (old_offset, remaining) =
            (old_offset.max(span.end), remaining.and_then(|remaining| Some(remaining.split_once(unchanged_text)?.1)));
    }
    remaining.is_some_and(|remaining| remaining.ends_with(&old[old_offset..]))
}

/// Applies `diff` to `old` as the `patch` utility does, asserting that every context line matches.
fn apply_unified_diff(old: &str, diff: &str) -> String {
    let (lines, mut new, mut line_index): (Vec<&str>, _, _) = (old.split_inclusive('\n').collect(), String::new(), 0);
    let diff = diff.replace("\n\\ No newline at end of file\n", "\0");
    for line in diff.split_inclusive(['\n', '\0']).skip(2).map(|line| line.trim_end_matches('\0')) {
        match line.split_at(1) {
            ("@", head) => {
                let numbers: Vec<usize> =
                    head.split(['-', '+', ',', ' ']).filter_map(|word| word.parse().ok()).collect();
                let start = numbers[0] - usize::from(numbers[1] > 0);
                new.extend(lines[std::mem::replace(&mut line_index, start)..start].iter().copied());
                assert_eq!(new.lines().count() + usize::from(numbers[3] > 0), numbers[2]);
            }
            ("+", added) => new += added,
            (sign, old_line) => {
                assert_eq!(old_line, lines[line_index]);
                line_index += 1;
                new += if sign == " " { old_line } else { "" };
            }
        }
    }
    new + &lines[line_index..].concat()
}

#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_gate_accepts_safe_patches_on_real_pages() {
    let (mut generator, mut patch_count, mut rejections) = (InputGenerator(3), 0, Vec::new());
    for (name, source) in load_real_pages() {
        let tree = html::parse_html(&source).unwrap();
        let index = SelectorIndex::new(&tree);
        let is_prose =
            |id: &NodeId| ["p", "div", "span", "a", "li", "td", "h1", "h2", "h3"].contains(&tree.local_name(*id));
        let elements: Vec<NodeId> =
            tree.iter_elements(NodeId::DOCUMENT).filter(is_prose).filter(|id| !tree.is_implied(*id)).collect();
        for round in 0..50 {
            let id = elements[generator.next_index(elements.len())];
            let (action, content) = match round % 5 {
                0 => (Action::SetText, "New <text> & more".to_owned()),
                1 => (Action::SetAttribute, "1".to_owned()),
                2 => (Action::ModifyStyle, "outline-color: teal".to_owned()),
                3 => (Action::Delete, String::new()),
                _ => {
                    let (outer_span, content_span) = (tree.span(id), tree.content_span(id));
                    (
                        Action::Replace,
                        format!(
                            "{}New {}",
                            &source[outer_span.start..content_span.start],
                            &source[content_span.start..outer_span.end]
                        ),
                    )
                }
            };
            let patches = [make_patch(&index.generate_selector(id), action, &content)];
            patch_count += 1;
            match document::apply_patches(&source, DocumentFormat::Html, &patches) {
                Ok(patched) => {
                    assert!(preserves_untargeted_text(&source, &patches, &patched.text), "{name}: {patches:?}")
                }
                Err(error) => rejections.push(format!("{name}, {action:?}: {error}")),
            }
        }
    }
    println!("{} of {patch_count} rejected\n{}", rejections.len(), rejections.join("\n"));
    assert!(rejections.len() * 100 <= patch_count);
}

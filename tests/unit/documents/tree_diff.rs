//! Tracking an element across versions, and listing the elements that differ.

use nodepact::document::tree_diff::{self, ElementChange, ElementTracker, HashTree};
use nodepact::document::{self, Action, target};
use nodepact::html::{self, DocumentFormat, NodeId};
use nodepact::selector::SelectorIndex;

use crate::generators::load_real_pages;
use crate::generators::{InputGenerator, make_patch};

/// Tracks the element that matches `selector` from `old` to `new`. Returns its source and offset in `new`, or `None` if
/// it has drifted.
fn track_element(old: &str, selector: &str, new: &str, splices: &[document::Splice]) -> Option<(String, usize)> {
    let [a, b] = [old, new].map(|text| html::parse_html(text).unwrap());
    let tracked = ElementTracker::new(&a, &b, splices)
        .track_element(target::resolve_selector(&SelectorIndex::new(&a), selector).unwrap())?;
    Some((new[b.span(tracked)].to_owned(), b.start(tracked)))
}

#[test]
fn element_is_tracked_through_external_edit_or_drifts() {
    let second_selector = "li:nth-of-type(2)";
    let cards = "<div><h2>A</h2><a>Buy</a></div><div><h2>B</h2><a>Buy</a></div>";
    for (old, selector, new, expected) in [
        ("<li>a<li>b<li>c", second_selector, "<li>z<li>a<li>b<li>c", Some(("<li>b", 10))),
        ("<li>a<li>b<li>c", second_selector, "<li>a<li>B<li>c", Some(("<li>B", 5))),
        ("<li>a<li>b<li>c", second_selector, "<li>c<li>a<li class=x>b", Some(("<li class=x>b", 10))),
        ("<li>a<li>b<li>c", second_selector, "<li>a<li>c", None),
        ("<li>a<li>b<li>c", second_selector, "<li>a<li>c<li>d", None),
        ("<li>a<li>b<li>c", second_selector, "<li>a<li>x<li>y<li>c", None),
        ("<li>a<li>b<li>c", second_selector, "<li>a<li>C<li>D", None),
        ("<li>x<li>x<li>x", second_selector, "<li>x<li>x", None),
        ("<li>x<li>x", second_selector, "<li>x<li>x<li>y", Some(("<li>x", 5))),
        ("<p id=a>x</p><p>y</p>", "#a", "<p>y</p><div><h1 id=a>z</h1></div>", Some(("<h1 id=a>z</h1>", 13))),
        ("<p id=a>x</p>", "#a", "<p id=b>y</p>", None),
        ("<h1>t</h1><p>x</p>", "p", "<h1>t</h1><main><p>x</p></main>", Some(("<p>x</p>", 16))),
        ("<li>5<li>0<li>7", second_selector, "<li>6<li>1<li>0", None),
        ("<li>5<li>0<li>7", second_selector, "<li>5<li>1<li>7", Some(("<li>1", 5))),
        ("<li class=now>20<li class=was>10", ".now", "<li class=now>30<li class=was>20", Some(("<li class=now>30", 0))),
        ("<li class=now>up<li class=was>flat", ".now", "<li class=now>down<li class=was>up", None),
        (
            "<li data-qa=a>ok<li data-qa=b>no",
            second_selector,
            "<li data-qa=a>no<li data-qa=b>so",
            Some(("<li data-qa=b>so", 16)),
        ),
        (cards, "div:first-child > a", "<div><h2>B</h2><a>Buy</a></div>", None),
        (cards, "div:last-child > a", "<div><h2>B</h2><a>Order</a></div>", Some(("<a>Order</a>", 15))),
    ] {
        let expected = expected.map(|(source, offset)| (source.to_owned(), offset));
        assert_eq!(track_element(old, selector, new, &[]), expected, "{old} -> {new}");
    }
}

#[test]
fn splices_distinguish_duplicate_elements() {
    let (old, [first_selector, second_selector]) = ("<ul><li>x<li>x<li>x</ul>", ["li:first-child", "li:nth-child(2)"]);
    for (selector, action, content, expected) in [
        (first_selector, Action::Delete, "", Some(("<li>x", 4))),
        (second_selector, Action::Delete, "", None),
        (second_selector, Action::InsertBefore, "<li>x", Some(("<li>x", 14))),
        (second_selector, Action::Replace, "<li class=y><b>y</b>", Some(("<li class=y><b>y</b>", 9))),
        (second_selector, Action::Replace, "<li>y<li>z", None),
        ("ul", Action::SetText, "none", None),
    ] {
        let patched =
            document::apply_patches(old, DocumentFormat::Html, &[make_patch(selector, action, content)]).unwrap();
        let expected = expected.map(|(source, offset)| (source.to_owned(), offset));
        assert_eq!(track_element(old, second_selector, &patched.text, &patched.splices), expected, "{}", patched.text);
    }
}

#[test]
fn diff_lists_only_changed_elements() {
    let old = "<h1 a=1 b=2>t</h1><ul><li>a<li>b<li>c</ul><p>x <b>y</b></p><ol><li>1<li>2</ol>";
    let new =
        "<h1 b='2' a=1>t </h1><!-- c --><ul><li>a<li>c</ul><p>x <b class=k>y</b></p><ol><li>2<li>1</ol><div><hr></div>";
    let [a, b] = [old, new].map(|text| html::parse_html(text).unwrap());
    let format_change = |change| match change {
        ElementChange::Added(id) => format!("+{}", &new[b.span(id)]),
        ElementChange::Removed(id) => format!("-{}", &old[a.span(id)]),
        ElementChange::Edited { new: id, .. } => format!("~{}", b.local_name(id)),
    };
    let changes: Vec<String> = tree_diff::diff_trees(&HashTree::from_tree(&a), &HashTree::from_tree(&b))
        .into_iter()
        .map(format_change)
        .collect();
    assert_eq!(changes, ["+<div><hr></div>", "-<li>b", "~b", "~ol"]);
}

/// A tracker that is given the patch splices provides the expected result. The tracker under test is not given them.
#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_tracking_never_returns_wrong_element_on_real_pages() {
    let (mut generator, mut correct_count, mut drifted_count, mut mismatches) = (InputGenerator(4), 0, 0, Vec::new());
    for (name, source) in load_real_pages() {
        let old = html::parse_html(&source).unwrap();
        // Exclude the root and its children, which the parser recreates when they are deleted.
        let is_ordinary = |id: &NodeId| old.has_end_tag(*id) && old.ancestors(*id).count() > 2;
        let elements: Vec<NodeId> = old.iter_elements(NodeId::DOCUMENT).filter(is_ordinary).collect();
        for _ in 0..40 {
            let id = elements[generator.next_index(elements.len())];
            let action =
                [Action::Delete, Action::SetText, Action::InsertBefore, Action::SetAttribute][generator.next_index(4)];
            let content = if action == Action::InsertBefore { &source[old.span(id)] } else { "New" };
            let patches = [make_patch(
                &SelectorIndex::new(&old).generate_selector(id),
                action,
                if action == Action::Delete { "" } else { content },
            )];
            let Ok(patched) = document::apply_patches(&source, DocumentFormat::Html, &patches) else { continue };
            let new = html::parse_html(&patched.text).unwrap();
            let (reference_tracker, heuristic_tracker) =
                (ElementTracker::new(&old, &new, &patched.splices), ElementTracker::new(&old, &new, &[]));
            let nearby_elements = [
                Some(id),
                old.parent_element(id),
                old.next_element(id),
                old.previous_element(id),
                old.child_elements(id).next(),
            ];
            for element in nearby_elements.into_iter().flatten() {
                match (heuristic_tracker.track_element(element), reference_tracker.track_element(element)) {
                    (tracked, expected) if tracked == expected => correct_count += 1,
                    (None, _) => drifted_count += 1,
                    _ => mismatches
                        .push(format!("{name}: {patches:?}, {}", SelectorIndex::new(&old).generate_selector(element))),
                }
            }
        }
    }
    println!("{correct_count} correct, {drifted_count} drifted, {} incorrect", mismatches.len());
    assert!(mismatches.is_empty() && drifted_count * 5 < correct_count, "{mismatches:#?}");
}

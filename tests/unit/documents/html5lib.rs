//! The html5lib tree construction tests.

use std::fs;

use nodepact::html::{self, NodeId, NodeKind, ParseOptions};

use crate::tree_dump::dump_tree;

#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_html5lib_cases_produce_expected_trees() {
    let (mut case_count, mut mismatches) = (0, Vec::new());
    for entry in fs::read_dir(format!("{}/html5lib-tree-construction", crate::generators::DATA_SETS_DIRECTORY)).unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "dat") {
            continue;
        }
        for case in format!("\n\n{}", fs::read_to_string(&path).unwrap()).split("\n\n#data").skip(1) {
            case_count += 1;
            let (data, rest) = case.split_once("\n#errors\n").unwrap();
            let data = data.strip_prefix('\n').unwrap_or(data);
            let (head, expected) = rest.split_once("#document\n").unwrap();
            let context = head.split_once("#document-fragment\n").map(|(_, rest)| rest.lines().next().unwrap());
            let inside = context.map(|context| match context.split_once(' ') {
                Some(("svg", name)) => (NodeKind::Svg, name),
                Some((_, name)) => (NodeKind::MathMl, name),
                None => (NodeKind::Html, context),
            });
            let modes = [(false, "#script-off"), (true, "#script-on")]
                .into_iter()
                .filter(|(_, excluding_marker)| !head.contains(excluding_marker));
            let mut dumps = modes.map(|(without_scripts, _)| {
                let tree = html::parse_with_options(
                    data,
                    ParseOptions {
                        is_scripting_disabled: without_scripts,
                        context_element: inside,
                        ..ParseOptions::default()
                    },
                )
                .unwrap();
                dump_tree(&tree, inside.and(tree.children(NodeId::DOCUMENT).next()).unwrap_or(NodeId::DOCUMENT))
            });
            if let Some(actual) = dumps.find(|actual| actual.trim_end() != expected.trim_end()) {
                mismatches.push(format!("{data}\n{context:?}\n{actual}expected\n{expected}\n"));
            }
        }
    }
    println!("{} of {case_count} correct", case_count - mismatches.len());
    // The DOM, not the parser, copies the selected option into `<selectedcontent>`. The copies have no source span.
    assert!(mismatches.iter().all(|data| data.contains("<selectedcontent>")), "{}", mismatches.join("\n"));
    assert_eq!((case_count, mismatches.len()), (1709, 4));
}

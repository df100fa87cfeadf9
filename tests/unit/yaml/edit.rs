//! The exact text that `yaml::edit` produces.

use nodepact::yaml::{self, MAX_DEPTH, PathSegment, YamlEdit};
use serde_json::{Value as Json, json};

use super::parse_to_json;

#[test]
fn pushed_pair_uses_store_file_style() {
    let pair = json!({
        "anchor": { "selector": "#save", "box": { "x": 431.0, "y": 226.59375 } },
        "annotation": "按钮太近了",
        "tags": ["a", { "b": null }, []],
    });
    let expected = r##"# Notes.
version: 1
pairs:
  - anchor:
      selector: "#save"
      box: { x: 431, y: 226.59375 }
    annotation: 按钮太近了
    tags:
      - a
      - b: null
      - []
"##;
    for text in ["# Notes.", "# Notes.\nversion: 0\npairs:\n", "# Notes.\nversion: 0\npairs: []"] {
        assert_edit_result(
            text,
            &[make_set_edit("version", json!(1)), make_push_edit("pairs", pair.clone())],
            expected,
        );
    }
}

#[test]
fn set_replaces_value_and_preserves_comment() {
    for (text, value, expected) in [
        ("a:   'old'  # why\nb: 007", json!("new"), "a:   new  # why\nb: 007"),
        ("a: # why\n", json!(1), "a: 1 # why\n"),
        ("a: old # why\n", json!({ "b": "c" }), "a: # why\n  b: c\n"),
        ("a: # why\n  # above\n  b: 1\n  c: 2\n# below\n", json!(null), "a: null # why\n  # above\n# below\n"),
        ("a: |- # why\n  old\n\nb: 1\n", json!("new"), "a: new # why\n\nb: 1\n"),
        ("a:\n  old # why\n", json!(["b"]), "a:\n  # why\n  - b\n"),
        ("{ a, b: 1 }", json!(["x, y"]), "{ a: [\"x, y\"], b: 1 }"),
    ] {
        assert_edit_result(text, &[make_set_edit("a", value)], expected);
    }
}

#[test]
fn set_adds_keys_and_their_parents() {
    for (text, expected) in [
        ("", "a:\n  b: 1\n  c: 2\n"),
        ("---\n# only\n...\n", "---\n# only\na:\n  b: 1\n  c: 2\n...\n"),
        ("a: null\nz: 0\n", "a:\n  b: 1\n  c: 2\nz: 0\n"),
        ("a:\n    z: 0\n\n# next\nz: 0\n", "a:\n    z: 0\n    b: 1\n    c: 2\n\n# next\nz: 0\n"),
        ("\u{feff}a:\r\n z: |\r\n  text", "\u{feff}a:\r\n z: |\r\n  text\r\n b: 1\r\n c: 2\r\n"),
        ("a: { z: 0 } # why", "a: { z: 0, b: 1, c: 2 } # why"),
        ("a: {\n  z: 0 # why\n}", "a: {\n  z: 0, # why\n  b: 1,\n  c: 2\n}"),
    ] {
        assert_edit_result(text, &[make_set_edit("a.b", json!(1)), make_set_edit("a.c", json!(2))], expected);
    }
}

#[test]
fn push_matches_existing_list_style() {
    for (text, expected) in [
        ("a:\n- x\nb: 1\n", "a:\n- x\n- new\nb: 1\n"),
        ("a:\n  - x\n    # about x\n# end\n", "a:\n  - x\n    # about x\n  - new\n# end\n"),
        ("a: [] # none yet\n", "a: # none yet\n  - new\n"),
        ("a: [x,]", "a: [x, new,]"),
    ] {
        assert_edit_result(text, &[make_push_edit("a", json!("new"))], expected);
    }
}

#[test]
fn remove_preserves_adjacent_comments() {
    for (text, path, expected) in [
        ("a:\n  # above\n  - b: 1 # own\n    c: 2\n  # below\n  - d\n", "a.0", "a:\n  # above\n  # below\n  - d\n"),
        ("a: # why\n# above\n- b\n# below\n", "a.0", "a: [] # why\n# above\n# below\n"),
        ("- a: 1\n  b: 2\n", "0.a", "- b: 2\n"),
        ("- a: 1\n  # about b\n  b: 2\n", "0.a", "-\n  # about b\n  b: 2\n"),
        ("- a: 1\n- b\n", "0.a", "- {}\n- b\n"),
        ("# top\na: 1\n", "a", "# top\n{}\n"),
        ("{ a: 1, b: 2 }", "a", "{ b: 2 }"),
        ("{ a: 1, b: 2 }", "b", "{ a: 1 }"),
        ("[\n  a,\n  # above\n  b\n]", "1", "[\n  a\n  # above\n]"),
        ("a: [ b ]", "a.0", "a: []"),
        ("a:\n", "a.b.c", "a:\n"),
        ("a: 1\n", "b.c", "a: 1\n"),
        ("a: 1\n", "a.b", "a: 1\n"),
    ] {
        assert_edit_result(text, &[make_remove_edit(path)], expected);
    }
}

#[test]
fn paths_refer_to_original_text() {
    let edits = [
        make_remove_edit("0"),
        make_push_edit("", json!("d")),
        make_set_edit("1", json!("B")),
        make_remove_edit("2"),
        make_remove_edit("0"),
    ];
    assert_edit_result("- a\n- b\n- c\n", &edits, "- B\n- d\n");
}

#[test]
fn overlapping_edits_apply_in_order() {
    assert_edit_result("a: 1\n", &[make_set_edit("a", json!(2)), make_set_edit("a", json!(3))], "a: 3\n");
    assert_edit_result(
        "a: 1\n",
        &[make_set_edit("a", json!({ "b": "c" })), make_set_edit("a.d", json!(1))],
        "a:\n  b: c\n  d: 1\n",
    );
    assert_edit_result("- a: 1\n- b\n", &[make_remove_edit("0"), make_set_edit("0.a", json!(2))], "- b\n");
}

#[test]
fn strings_are_quoted_only_when_ambiguous() {
    let plain = ["提交：太近", "html > body", "rgb(0, 0, 0)", "12px", "==", ".nodepact/a.png", "http://h:1/#a", "it's"];
    let quoted = ["", " a", "a ", "#a", "a #b", "a: b", "null", "Yes", "n", "012", "1e3", "1_0", "12:30", "2026-10-26"];
    for text in plain {
        assert_edit_result("", &[make_set_edit("a", json!(text))], &format!("a: {text}\n"));
    }
    for text in quoted {
        assert_edit_result("", &[make_set_edit("a", json!(text))], &format!("a: \"{text}\"\n"));
    }
    assert_edit_result(
        "",
        &[make_set_edit("a", json!("提\n\"\\\0\u{85}"))],
        concat!(r#"a: "提\n\"\\\u0000\u0085""#, "\n"),
    );
}

#[test]
fn invalid_edit_is_rejected_with_position() {
    let nested_value = (0..MAX_DEPTH).fold(json!(1), |inner, _| json!([inner]));
    for (edit, message) in [
        (make_set_edit("a.b", json!(1)), "line 1, column 4: cannot edit `a.b`: expected a map here"),
        (make_push_edit("a", json!(1)), "line 1, column 4: cannot edit `a`: expected a list here"),
        (make_remove_edit("b.1"), "line 2, column 4: cannot edit `b[1]`: the list has no item 1"),
        (make_remove_edit(""), "line 1, column 1: cannot edit the document: it cannot be removed"),
        (
            make_set_edit("a", nested_value),
            "line 1, column 4: cannot edit `a`: lists and maps are nested more than 64 deep",
        ),
    ] {
        assert_eq!(yaml::edit_yaml("a: 1\nb: [x]\n", &[edit]).unwrap_err().to_string(), message);
    }
}

#[test]
fn rejects_edit_that_changes_adjacent_value() {
    let error = yaml::edit_yaml("a: |\n  text\nb: 1\n  # would join the text\n", &[make_remove_edit("b")]).unwrap_err();
    assert_eq!(error.to_string(), "line 1, column 4: the edit was not made: the text here would change its meaning");
}

#[test]
fn ten_thousand_edits_apply_in_one_call() {
    let make_items = |count, number| Json::Array(vec![json!({ "n": number }); count]);
    let edits: Vec<_> = (0..10_000).map(|index| make_set_edit(&format!("{index}.n"), json!(1))).collect();
    for text in ["- n: 0\n".repeat(10_000), make_items(10_000, 0).to_string()] {
        assert_eq!(parse_to_json(&yaml::edit_yaml(&text, &edits).unwrap()), make_items(10_000, 1));
    }
}

#[track_caller]
fn assert_edit_result(text: &str, edits: &[YamlEdit], expected: &str) {
    assert_eq!(yaml::edit_yaml(text, edits).as_deref(), Ok(expected), "{text:?}");
}

fn make_set_edit(path: &str, value: Json) -> YamlEdit {
    YamlEdit::Set(parse_path(path), value)
}

fn make_push_edit(path: &str, value: Json) -> YamlEdit {
    YamlEdit::Push(parse_path(path), value)
}

fn make_remove_edit(path: &str) -> YamlEdit {
    YamlEdit::Remove(parse_path(path))
}

fn parse_path(path: &str) -> Vec<PathSegment> {
    path.split_terminator('.').map(|step| step.parse().map_or_else(|_| step.into(), PathSegment::Index)).collect()
}

//! The input that `yaml::parse` accepts, and its errors for other input.

use nodepact::yaml::{self, MAX_DEPTH, YamlValue};
use serde_json::json;

use super::parse_to_json;

#[test]
fn parses_pair_with_any_line_ending_and_bom() {
    let text = r##"# Two notes.
version: 1
pairs:
  - anchor:
      fp: a#home[href=/]|nav>body|t:0a1b2c
      box: { x: 8, y: 20.5 }

    annotation: 颜色：太浅了
    assertion: { op: ==, a: "#home" }  # as drafted
    created_at: 2026-01-02T03:04:05.000Z
    updated_at: null
"##;
    let expected = json!({ "version": 1, "pairs": [{
        "anchor": { "fp": "a#home[href=/]|nav>body|t:0a1b2c", "box": { "x": 8, "y": 20.5 } },
        "annotation": "颜色：太浅了",
        "assertion": { "op": "==", "a": "#home" },
        "created_at": "2026-01-02T03:04:05.000Z",
        "updated_at": null,
    }] });
    for line_ending in ["\n", "\r\n", "\r", "  \n"] {
        let text = text.replace('\n', line_ending);
        assert_eq!(parse_to_json(&text), expected);
        assert_eq!(parse_to_json(&format!("\u{feff}{}", text.trim_end())), expected);
    }
}

#[test]
fn parses_common_handwritten_syntax() {
    for (text, expected) in [
        ("", json!(null)),
        ("# nothing yet\n\n", json!(null)),
        ("%YAML 1.2\n---\na: 1\n...\n# done", json!({ "a": 1 })),
        ("a:\n- 1\n-\n- - 2\nb:", json!({ "a": [1, null, [2]], "b": null })),
        ("a: {\n  b: [1, 2,], # two\n  c,\n}\n", json!({ "a": { "b": [1, 2], "c": null } })),
        ("{\n\t\"a\":[\"\\ud83d\\ude00\",{}]\n}", json!({ "a": ["😀", {}] })),
        ("[a: 1, b]", json!([{ "a": 1 }, "b"])),
        ("a:\tb\t# tabs may separate", json!({ "a": "b" })),
        ("a: one\n  two\n\n  three", json!({ "a": "one two\nthree" })),
        ("a: 'it''s \\n\n  here'", json!({ "a": "it's \\n here" })),
        ("a: \"\\x41\\u63d0\\U0001F600\\t\\\"\\\n  b\"", json!({ "a": "A提😀\t\"b" })),
        ("a: |\n  x\n   # y\n\nb: |+\n  z\n\n", json!({ "a": "x\n # y\n", "b": "z\n\n" })),
        ("a: >- # folded\n  x\n  y\n\n  z\n", json!({ "a": "x y\nz" })),
        ("a: |2\r\n    x\r\n  y\r\n", json!({ "a": "  x\ny\n" })),
        ("a:\n  注意：太近\nb: note：close", json!({ "a": "注意：太近", "b": "note：close" })),
        ("[~, True, yes, 012, 0x1F, 0o17, 1e3, -.5]", json!([null, true, "yes", 12, 31, 15, 1000, -0.5])),
        ("[1_000, 12px, nan, .inf, 9007199254740993]", json!(["1_000", "12px", "nan", ".inf", 9007199254740993_u64])),
    ] {
        assert_eq!(parse_to_json(text), expected, "{text:?}");
    }
}

#[test]
fn parse_error_reports_position_and_cause() {
    for (text, line, column, cause) in [
        ("a: &x 1", 1, 4, "anchors"),
        ("a: *x", 1, 4, "aliases"),
        ("op: !=", 1, 5, "tags"),
        ("? a\n: b", 1, 1, "explicit keys"),
        ("[a]: b", 1, 1, "list or map as a key"),
        ("a: 1\n---\nb: 2", 2, 1, "several documents"),
        ("a: 1\nb: 2\n'a': 3", 3, 1, "duplicate key \"a\"; the first is on line 1"),
        ("{ 键: 1, 键: 2 }", 1, 9, "duplicate key"),
        ("a:\n\tb: 1", 2, 1, "tab"),
        ("a:\n  b: 1\n  \tc: 2", 3, 3, "tab"),
        ("a: |\n\ttext", 2, 1, "tab"),
        ("version：1", 1, 8, "full-width colon"),
        ("cdp:\n  port：9222", 2, 7, "full-width colon"),
        ("a: 1\n端口：2", 2, 3, "full-width colon"),
        ("端口：2\na: 1", 1, 3, "full-width colon"),
        ("box: { x：1 }", 1, 9, "full-width colon"),
        ("port:\u{3000}1", 1, 6, "ideographic space"),
        ("cdp:\n\u{3000}port: 1", 2, 1, "ideographic space"),
        ("cdp:\n \u{a0}port: 1", 2, 2, "no-break space"),
        ("pairs:\n  -\u{a0}id: 1", 2, 4, "no-break space"),
        ("a: 1\nport:9222", 2, 5, "space after the colon"),
        ("host:x\nport: 1", 1, 5, "space after the colon"),
        ("a: 1\n  b: 2", 2, 4, "check indentation"),
        ("a:\n    b: 1\n  c: 2", 3, 3, "line up"),
        ("a: 1\n- b", 2, 1, "list item"),
        ("注: darker: like this", 1, 10, "needs quotes"),
        ("op: >=", 1, 5, "in quotes"),
        ("selector: [type=button] b", 1, 25, "quote the whole value"),
        ("a: \"open\nb: 1", 1, 4, "not closed"),
        ("a: \"C:\\dir\"", 1, 7, "invalid escape"),
        ("a: \"\\ud83d\"", 1, 5, "invalid escape"),
        ("a: [1, 2\nb: 1", 1, 4, "closing `]`"),
        ("a: { b: #id }", 1, 4, "starts a comment"),
        ("a: 1\r\nb: \0", 2, 4, "U+0000"),
    ] {
        let error = yaml::parse_yaml(text).expect_err(text);
        assert!(error.message.contains(cause), "{text:?}: {error}");
        assert_eq!(error.to_string(), format!("line {line}, column {column}: {}", error.message), "{text:?}");
    }
}

#[test]
fn detects_duplicate_among_many_keys() {
    let keys: String = (0..100).map(|number| format!("k{number}: 1\n")).collect();
    assert_eq!(yaml::parse_yaml(&(keys + "k7: 2")).unwrap_err().line, 101);
}

#[test]
fn nesting_is_limited_in_every_form() {
    let builders: [fn(usize) -> String; 4] = [
        |depth| "[".repeat(depth) + &"]".repeat(depth),
        |depth| "{a: ".repeat(depth) + &"}".repeat(depth),
        |depth| "- ".repeat(depth),
        |depth| (0..depth).map(|indent| " ".repeat(indent) + "a:\n").collect(),
    ];
    for build_nested in builders {
        assert!(yaml::parse_yaml(&build_nested(MAX_DEPTH)).is_ok());
        for depth in [MAX_DEPTH + 1, 5000] {
            assert!(yaml::parse_yaml(&build_nested(depth)).unwrap_err().message.contains("more than 64 deep"));
        }
    }
}

#[test]
fn positions_are_counted_in_characters() {
    let root = yaml::parse_yaml("\u{feff}# top\r\n盒子: { 宽: 1, 高: 2 }").unwrap();
    let YamlValue::Map(entries) = &root.get("盒子").unwrap().value else { panic!("not a map") };
    let positions: Vec<_> = entries.iter().map(|entry| (entry.line, entry.column, entry.node.column)).collect();
    assert_eq!(positions, [(2, 7, 10), (2, 13, 16)]);
}

#[test]
fn text_returns_scalar_source() {
    for (source, text) in [
        ("007", Some("007")),
        ("1.50", Some("1.50")),
        ("True", Some("True")),
        ("''", Some("")),
        ("~", None),
        ("[]", None),
    ] {
        assert_eq!(yaml::parse_yaml(source).unwrap().as_text(), text);
    }
}

#[test]
fn reports_value_truncated_by_comment() {
    for (text, truncated_text) in [
        ("a: #submit\r\n", Some("#submit")),
        ("a: gap(#a, #b) >= 12px", Some("#b) >= 12px")),
        ("a: like #000\nb: 1", Some("#000")),
        ("a: dark # like #000", None),
        ("a: dark #", None),
        ("a: 'dark' #000", None),
        ("a: dark\n#000", None),
        ("a: #todo\n  b: 1", None),
    ] {
        assert_eq!(yaml::parse_yaml(text).unwrap().get("a").unwrap().suspect_comment(), truncated_text, "{text:?}");
    }
}

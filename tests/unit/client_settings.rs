//! Seeded properties and mutations of the editors of the clients' settings files.

use nodepact::frontend::mcp::jsonc::JsoncDocument;
use nodepact::frontend::mcp::toml_table::set_table_entries;
use serde_json::json;

use crate::generators::{InputGenerator, get_round_count};
use crate::mutation::fuzz_parser;

/// Asserts that edits of `text` change only their own values. Returns `false` if `text` or an edit is rejected.
fn verify_jsonc_edits(text: &str) -> bool {
    let Ok(mut document) = JsoncDocument::parse(text.to_owned()) else { return false };
    let mut expected = document.get_value(&[]).unwrap().clone();
    let is_insertion = expected["servers"]["nodepact"].get("args").is_none();
    let path = ["servers", "nodepact", "args"];
    let has_null = (1..=2).any(|length| document.get_value(&path[..length]).is_some_and(|value| value.is_null()))
        || expected.get("hooks").is_some_and(|hooks| hooks.is_null());
    let (args, hook) = (json!(["mcp", "C:\\a \"b\" // 提"]), json!({"command": "/* x */"}));
    if document.set_value(&path, args.clone()).and_then(|()| document.push_value(&["hooks"], hook.clone())).is_err() {
        return false;
    }
    expected["servers"]["nodepact"]["args"] = args;
    expected["hooks"] = expected["hooks"].as_array().into_iter().flatten().cloned().chain([hook]).collect();
    let edited = document.into_text();
    assert_eq!(JsoncDocument::parse(edited.clone()).unwrap().get_value(&[]), Some(&expected));
    let mut remaining = edited.chars();
    let is_text_kept = text.chars().all(|character| remaining.any(|other| other == character));
    assert!(is_text_kept || !is_insertion || has_null, "{edited:?}");
    true
}

/// Asserts that the edit of valid TOML sets only its own values, and is idempotent. Returns `false` if it is rejected.
fn verify_toml_edit(text: &str) -> bool {
    let entries = [("command", r#""C:\\a""#.to_owned()), ("args", r#"["mcp"]"#.to_owned())];
    let result = set_table_entries(text, "mcp_servers.nodepact", &entries);
    let (Ok(mut expected), Ok(edited)) = (text.parse::<toml::Table>(), result) else { return false };
    let server = ["mcp_servers", "nodepact"].into_iter().fold(&mut expected, |table, key| {
        table.entry(key).or_insert(toml::Table::new().into()).as_table_mut().unwrap()
    });
    server.extend([("command".into(), "C:\\a".into()), ("args".into(), vec!["mcp"].into())]);
    assert_eq!(format!("{:?}", edited.parse::<toml::Table>().unwrap()), format!("{expected:?}"), "{edited:?}");
    assert_eq!(set_table_entries(&edited, "mcp_servers.nodepact", &entries).as_ref(), Ok(&edited));
    true
}

#[test]
fn jsonc_edit_is_independent_of_comments_and_layout() {
    let tokens = r#"{ "hooks" : [ 1 , { "a,]" : "//" } , ] , "servers" : { "other" : { } } }"#;
    for seed in 0..get_round_count(300) {
        let mut generator = InputGenerator(seed as u64);
        let mut text = generator.choose_option("|\u{feff}").to_owned();
        for token in tokens.split(' ') {
            text.extend([token, generator.choose_option("| |\n\t|\r\n\r\n  |/* \"}, */|// 提 ],\n")]);
        }
        assert!(verify_jsonc_edits(&text), "{text:?}");
    }
}

#[test]
fn jsonc_edit_preserves_other_values() {
    let samples = [
        "\u{feff}// top\r\n{\r\n\t\"servers\": {\"a\": {\"url\": \"http://a/*\\\"\"}, /* b */},\r\n\t\"hooks\": [1.5e3, true // c\r\n]\r\n}",
        r#"{"servers": {"nodepact": {"args": null, "env": {}}}, "hooks": null, "servers": {"nodepact": {"args": []}}}"#,
        "// empty",
    ];
    fuzz_parser("JSON settings", 5000, &samples, verify_jsonc_edits);
}

#[test]
fn toml_edit_of_any_statements_is_correct_or_rejected() {
    let statements = r#"[mcp_servers]|[mcp_servers.nodepact]|[ "mcp_servers" . 'nodepact' ] # ]|["mcp_servers.nodepact"]
        |[[mcp_servers]]|[[mcp_servers.nodepact]]|[mcp_servers.nodepact.env]|[mcp_servers.nodepact.args]|["a]"]||# '
        |command = 'a'|"comm\u0061nd" = 1|command.a = 1|"args=" = 1|nodepact.args = []|nodepact = {}|"" = 1
        |mcp_servers.other.a = 1|mcp_servers = {}|a = """b\"""
        [mcp_servers.nodepact]""""|b = '''c'''''|args = [ # ]
        ["]"],
        ]"#;
    let mut accepted_count = 0;
    for seed in 0..get_round_count(3000) {
        let mut generator = InputGenerator(seed as u64);
        let lines: Vec<&str> = (0..generator.next_index(6)).map(|_| generator.choose_option(statements)).collect();
        let text = generator.choose_option("|\u{feff}").to_owned() + &lines.join(generator.choose_option("\n|\r\n"));
        accepted_count += usize::from(verify_toml_edit(&text));
    }
    assert!(accepted_count > get_round_count(3000) / 3, "{accepted_count}");
}

#[test]
fn toml_edit_preserves_other_values() {
    let samples = [
        "\u{feff}model = \"a#b\" # c\r\n\r\n[mcp_servers.other]\r\nargs = [\r\n  '[x]',\r\n]\r\nenv = { A = \"\\\"\" }",
        "notes = \"\"\"\n[mcp_servers.nodepact]\n\"\"\"\n[mcp_servers.\"nodepact\"]\ncommand = '''a'''\n[mcp_servers.nodepact.env]\na.b = 1\n[[c]]\n",
    ];
    fuzz_parser("TOML settings", 20_000, &samples, verify_toml_edit);
}

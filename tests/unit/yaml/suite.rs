//! The public YAML test suite: each case must parse to the expected value or be rejected.

use std::fs;
use std::path::Path;

use nodepact::yaml::{self, PathSegment, YamlEdit, YamlNode, YamlValue};
use serde_json::{Value as Json, json};

const SUITE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/sets/yaml-test-suite");

/// The minimum number of valid cases that must be accepted, so that a parser that rejects everything fails.
const MIN_ACCEPTED_CASES: usize = 199;

#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_suite_cases_parse_correctly_or_are_rejected() {
    let (mut correct_count, mut rejected_count, mut invalid_count) = (0, 0, 0);
    let mut mismatches = Vec::new();
    for case in load_cases() {
        match yaml::parse_yaml(&case.text) {
            Ok(node) if case.is_valid && case.matches_node(&node) => correct_count += 1,
            Ok(node) => mismatches.push(format!("{}: {}", case.name, node.to_json())),
            Err(error) => {
                assert!((1..=case.text.lines().count() + 1).contains(&error.line), "{}: {error}", case.name);
                assert!(error.column >= 1, "{}: {error}", case.name);
                if case.is_valid {
                    println!("{}: {error}", case.name);
                }
                *(if case.is_valid { &mut rejected_count } else { &mut invalid_count }) += 1;
            }
        }
    }
    println!(
        "{correct_count} correct, {rejected_count} valid but rejected, {invalid_count} invalid and rejected, {} incorrect",
        mismatches.len()
    );
    assert!(mismatches.is_empty(), "{mismatches:#?}");
    assert!(correct_count >= MIN_ACCEPTED_CASES, "only {correct_count} valid cases are accepted");
}

/// The suite's unusual layouts are the hardest inputs for in-place edits.
#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_values_of_accepted_cases_are_editable() {
    let mut failures = Vec::new();
    for case in load_cases() {
        let Ok(node) = yaml::parse_yaml(&case.text) else { continue };
        for edit in generate_edits(&node.to_json(), Vec::new()) {
            if let Err(error) = yaml::edit_yaml(&case.text, std::slice::from_ref(&edit)) {
                failures.push(format!("{}: {edit:?}: {error}", case.name));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

struct SuiteCase {
    name: String,
    text: String,
    is_valid: bool,
    json: Option<String>,
    events: String,
}

impl SuiteCase {
    /// Returns whether `node` equals the expected value. If the case has no JSON, compares the structure and scalar
    /// text from its events.
    fn matches_node(&self, node: &YamlNode) -> bool {
        let Some(json) = &self.json else { return collect_events(node) == parse_expected_events(&self.events) };
        let documents: Vec<Json> = serde_json::Deserializer::from_str(json).into_iter().map(Result::unwrap).collect();
        match documents.as_slice() {
            [] => node.to_json().is_null(),
            [expected] => node.to_json() == *expected,
            _ => false,
        }
    }
}

fn load_cases() -> Vec<SuiteCase> {
    let index = fs::read_to_string(Path::new(SUITE_DIRECTORY).join("INDEX.tsv"))
        .expect("cannot read INDEX.tsv of the YAML test suite");
    let cases = index.lines().skip(1).map(|row| {
        let name = row.split('\t').next().unwrap();
        let read_case_file = |read_case_file| {
            fs::read_to_string(Path::new(SUITE_DIRECTORY).join("cases").join(name).join(read_case_file)).ok()
        };
        SuiteCase {
            name: name.into(),
            text: read_case_file("in.yaml").unwrap(),
            is_valid: read_case_file("error").is_none(),
            json: read_case_file("in.json"),
            events: read_case_file("test.event").unwrap(),
        }
    });
    cases.collect()
}

fn collect_events(node: &YamlNode) -> Vec<String> {
    let (kind, child_events): (_, Vec<_>) = match &node.value {
        YamlValue::List(items) => ("SEQ", items.iter().flat_map(collect_events).collect()),
        YamlValue::Map(entries) => {
            let events =
                entries.iter().map(|entry| [vec![format!("={}", entry.key)], collect_events(&entry.node)].concat());
            ("MAP", events.flatten().collect())
        }
        _ => return vec![format!("={}", node.as_text().unwrap_or_default().replace('\n', "\\n"))],
    };
    [vec![format!("+{kind}")], child_events, vec![format!("-{kind}")]].concat()
}

/// Returns the collection and scalar events in `events`, without their style markers.
fn parse_expected_events(events: &str) -> Vec<String> {
    let events = events.lines().filter(|event| !matches!(&event[1..4], "STR" | "DOC"));
    events
        .map(|event| if event.starts_with("=VAL") { format!("={}", &event[6..]) } else { event[..4].into() })
        .collect()
}

fn generate_edits(value: &Json, path: Vec<PathSegment>) -> Vec<YamlEdit> {
    let child_path = |step: PathSegment| [path.clone(), vec![step]].concat();
    let nested = json!({ "name": "new", "items": [true] });
    let mut edits = vec![YamlEdit::Set(path.clone(), json!("new")), YamlEdit::Set(path.clone(), nested.clone())];
    if !path.is_empty() {
        edits.push(YamlEdit::Remove(path.clone()));
    }
    match value {
        Json::Array(items) => {
            edits.push(YamlEdit::Push(path.clone(), nested));
            edits.extend(
                items.iter().enumerate().flat_map(|(index, item)| generate_edits(item, child_path(index.into()))),
            );
        }
        Json::Object(entries) => {
            edits.push(YamlEdit::Set(child_path("added".into()), nested));
            edits.extend(entries.iter().flat_map(|(key, item)| generate_edits(item, child_path(key.as_str().into()))));
        }
        _ => {}
    }
    edits
}

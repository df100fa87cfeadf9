//! Seeded properties and mutations of steps and request allowances.

use nodepact::scenario::allowance::{BlockedRequest, RequestAllowance};
use nodepact::scenario::{Step, StepText};
use serde_json::json;

use crate::generators::{InputGenerator, get_round_count};
use crate::mutation::fuzz_parser;

fn generate_text(generator: &mut InputGenerator, fragments: &str, separator: &str) -> String {
    (0..=generator.next_index(5)).map(|_| generator.choose_option(fragments)).collect::<Vec<_>>().join(separator)
}

#[test]
fn step_keeps_its_selector_and_text_in_any_letter_case_and_spacing() {
    let selectors = r#"#a|tr:has(> a, b)|[title="a \" ] $b"]|[a$='x "']|.a\ \"b|.提交|>>> *|:is(a [b="("])"#;
    let text_fragments = "a| |\"|'|\\|\n|\r|\t|$NODEPACT_SECRET_A|“|”|提|😀|]|(|#|\u{2028}|\u{feff}";
    for seed in 0..get_round_count(3000) {
        let mut generator = InputGenerator(seed as u64);
        let selector = generate_text(&mut generator, selectors, " ");
        let text = generate_text(&mut generator, text_fragments, "");
        let (name, space) = (generator.choose_option("type|Type|SELECT"), generator.choose_option(" |  |\t|\u{3000}"));
        let line = format!("{space}{name}{space}{selector}{space}{}\r", json!(text));
        let step = Step::parse(&line).unwrap_or_else(|error| panic!("{line:?}: {error}"));
        assert_eq!((&step.selector, step.action.get_text()), (&selector, Some(&StepText::Literal(text))), "{line:?}");
        assert_eq!(Step::parse(&step.to_string()), Ok(step));
        assert_eq!(Step::parse(&format!("Click{space}{selector}")).unwrap().selector, selector);
    }
}

#[test]
fn step_round_trips_through_display() {
    let samples = [
        "click tr:has(a[title=\"b ]\"]) >>> .c",
        "type #a \"b\\\"c\"",
        "select a 'b'",
        "type a $NODEPACT_SECRET_B",
        "press Control+K",
        "Press shift++",
        "type .a\\ b “文本”",
        "wait [a$='b']",
    ];
    assert!(Step::parse(&format!("type a '{}'", "\"".repeat(5000))).is_err());
    fuzz_parser("steps", 20_000, &samples, |text| {
        let Ok(step) = Step::parse(text) else { return false };
        assert_eq!(Step::parse(&step.to_string()).as_ref(), Ok(&step), "{step}");
        true
    });
}

#[test]
fn offered_allowance_covers_the_blocked_request_and_no_other_method_or_site() {
    let segments = "api|orders|1002|v2|%E8%AE%A2|a.b|a%20b|9f86d081884c7d659a2feaa0c55ad015|";
    for seed in 0..get_round_count(3000) {
        let mut generator = InputGenerator(seed as u64);
        let path = format!("/{}", generate_text(&mut generator, segments, "/"));
        let (url, app_url) = (format!("http://localhost:8080{path}"), "http://localhost:5173/");
        let operation = Some(generator.choose_option("|query:Orders|rpc:list")).filter(|name| !name.is_empty());
        let allowance = BlockedRequest::new("POST", &format!("{url}?page=2"), operation).to_allowance().unwrap();
        assert_eq!(allowance.operation.as_deref(), operation);
        assert!(allowance.matches_address("POST", &url, app_url), "{url}");
        assert!(!allowance.matches_address("DELETE", &url, app_url), "{url}");
        assert!(!allowance.matches_address("POST", &format!("{url}/delete"), app_url), "{url}");
        assert!(!allowance.matches_address("POST", &format!("http://other.test{path}"), app_url), "{url}");
    }
}

#[test]
fn allowance_round_trips_through_display_and_never_names_a_mutation() {
    let samples = [
        "POST /api/orders/*/detail",
        " post  /graphql Orders",
        "QUERY https://search.example.test/1/%E8%AE%A2/mutation: *",
        "POST /订单 action:40f1",
    ];
    fuzz_parser("allowances", 20_000, &samples, |text| {
        BlockedRequest::new("POST", text, Some(text)).to_allowance();
        let Ok(allowance) = RequestAllowance::parse(text) else { return false };
        assert_eq!(RequestAllowance::parse(&allowance.to_string()).as_ref(), Ok(&allowance));
        assert!(!allowance.operation.as_ref().is_some_and(|operation| operation.starts_with("mutation")));
        let other_url = format!("http://other.test{}", allowance.path);
        assert!(!allowance.matches_address(&allowance.method, &other_url, "http://localhost/"));
        true
    });
}

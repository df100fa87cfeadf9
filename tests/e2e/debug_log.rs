//! `NODEPACT_LOG=debug`: what it writes to standard error, and what it must not write.

use std::io::{BufRead, BufReader, Write, read_to_string};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::note_form::evaluate_in_probe;
use crate::{GAP_ASSERTION, PageFixture};

const URL_TOKEN: &str = "secret-in-url";
const COOKIE_VALUE: &str = "secret-in-cookie";
const TYPED_TEXT: &str = "secret-typed-text";

/// Makes the first call to `measureLayouts` read a removed element, as after a re-render.
const INJECT_PAGE_CHANGE: &str = "const original = probe.measureLayouts; probe.measureLayouts = () => {
  probe.measureLayouts = original;
  return probe.getElement(probe.getHandle(document.createElement('p')));
}";

#[track_caller]
fn assert_has_line(log: &str, category: &str, text: &str) {
    let is_match = |line: &str| line.split_whitespace().nth(2) == Some(category) && line.contains(text);
    assert!(log.lines().any(is_match), "no `{category}` line contains `{text}`:\n{log}");
}

#[test]
fn log_has_phases_calls_retries_and_verdict_inputs() {
    let mut fixture = PageFixture::with_gap_pair("");
    let unlogged_output = fixture.project.run_cli(&["check"]);
    assert_eq!(unlogged_output.stderr, "");

    fixture.project.env_vars.push(("NODEPACT_LOG", "debug"));
    evaluate_in_probe(&fixture.tab, INJECT_PAGE_CHANGE);
    let output = fixture.project.run_cli(&["check"]);
    assert_eq!((output.exit_code, &output.stdout), (unlogged_output.exit_code, &unlogged_output.stdout));
    assert!(output.stderr.lines().all(|line| line.starts_with("nodepact ")), "{}", output.stderr);
    assert_has_line(&output.stderr, "phase", "locate elements (");
    assert_has_line(&output.stderr, "cdp", "Page.captureScreenshot: ok (");
    assert_has_line(&output.stderr, "cdp", "measureLayouts: exception (");
    assert_has_line(&output.stderr, "retry", "the page changed");
    assert_has_line(&output.stderr, "verdict", "changed_pixels: 0");
    assert_has_line(&output.stderr, "verdict", "submit: AssertionFails");
}

#[test]
fn log_has_no_url_token_cookie_or_typed_text() {
    let mut fixture = PageFixture::new("");
    fixture.project.env_vars.push(("NODEPACT_LOG", "debug"));
    fixture.tab.navigate_to(&fixture.site.resolve_url(&format!("?access_token={URL_TOKEN}")));
    fixture.tab.evaluate_script(&format!("document.cookie = 'session={COOKIE_VALUE}', email.select()"));
    fixture.tab.type_text(TYPED_TEXT);
    let add_args = ["annotate", "--selector", "#email", "--note", TYPED_TEXT, "--assert", GAP_ASSERTION, "--json"];
    for (args, exit_code) in [(&add_args[..], 0), (&["check", "--json"], 1)] {
        let output = fixture.project.run_cli(args);
        assert_eq!(output.exit_code, exit_code, "{}", output.parse_json());
        assert_has_line(&output.stderr, "phase", "?access_token=REDACTED");
        for secret in [URL_TOKEN, COOKIE_VALUE, TYPED_TEXT] {
            assert!(!output.stderr.contains(secret), "{secret} is in the log:\n{}", output.stderr);
        }
    }
}

#[test]
fn log_does_not_affect_mcp_messages() {
    let mut fixture = PageFixture::with_gap_pair("");
    fixture.project.env_vars.push(("NODEPACT_LOG", "debug"));
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "nodepact_check"}});
    let mut command = fixture.project.build_command(&["mcp"]);
    let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = process.stderr.take().unwrap();
    let log_reader = std::thread::spawn(move || read_to_string(&mut stderr).unwrap());
    let (mut stdin, mut stdout) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
    writeln!(stdin, "{request}").unwrap();
    let mut response = String::new();
    stdout.read_line(&mut response).unwrap();
    drop(stdin);
    assert_eq!(read_to_string(stdout).unwrap(), "");
    process.wait().unwrap();
    let response: Value = serde_json::from_str(&response).unwrap();
    assert_eq!(response["result"]["structuredContent"]["verdict"], "NOT_DONE", "{response}");
    assert_has_line(&log_reader.join().unwrap(), "verdict", "submit: AssertionFails");
}

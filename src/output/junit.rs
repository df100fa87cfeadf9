//! Formats a check result as JUnit XML, which CI services display as a list of tests.

use super::check::{CheckOutput, format_pair_result};
use crate::error::Error;
use crate::service::check::PairResult;
use crate::text::collapse_whitespace;
use crate::url::redact::redact_to_markup;
use crate::verdict::Verdict;

struct JunitTestCase {
    name: String,
    class_name: String,
    verdict: Verdict,
    code: &'static str,
    message: String,
    details: String,
}

/// Formats `result`. A failed check becomes one test case with an error, so that a stale file is never mistaken for
/// this run's result.
pub fn format_xml(result: Result<&CheckOutput, &Error>) -> String {
    let cases: Vec<JunitTestCase> = match result {
        Ok(output) => output.pair_results().iter().map(build_test_case).collect(),
        Err(error) => vec![JunitTestCase {
            name: "check".to_owned(),
            class_name: "nodepact".to_owned(),
            verdict: Verdict::Error,
            code: error.code.name(),
            message: error.message.clone(),
            details: error.to_string(),
        }],
    };
    let count_verdicts = |verdicts: &[Verdict]| cases.iter().filter(|case| verdicts.contains(&case.verdict)).count();
    let (failures, errors) =
        (count_verdicts(&[Verdict::NotDone, Verdict::Unstable]), count_verdicts(&[Verdict::Error]));
    let counts = format!(r#"name="nodepact" tests="{}" failures="{failures}" errors="{errors}""#, cases.len());
    let body: String = cases.iter().map(JunitTestCase::to_xml).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite {counts}>\n{body}</testsuite>\n</testsuites>\n"
    )
}

fn build_test_case(pair_result: &PairResult) -> JunitTestCase {
    let pair = pair_result.entry.pair.as_ref().ok();
    let assertion = pair.map(|pair| format!(": {}", pair.assertion)).unwrap_or_default();
    JunitTestCase {
        name: format!("{}{assertion}", pair_result.entry.id),
        class_name: pair
            .and_then(|pair| pair.page_context())
            .map_or("nodepact", |page_context| &page_context.url)
            .to_owned(),
        verdict: pair_result.verdict(),
        code: pair_result.reason_code(),
        message: pair_result
            .evaluation
            .as_ref()
            .map_or_else(|error| error.message.clone(), |evaluation| evaluation.verdict_result.explanation.to_string()),
        details: format_pair_result(pair_result),
    }
}

impl JunitTestCase {
    fn to_xml(&self) -> String {
        let [name, class_name, message] =
            [&self.name, &self.class_name, &self.message].map(|text| redact_to_markup(&collapse_whitespace(text)));
        let (details, failure_attributes) =
            (redact_to_markup(&self.details), format!(r#" type="{}" message="{message}""#, self.code));
        let (tag, attributes) = match self.verdict {
            Verdict::Done => ("system-out", ""),
            Verdict::NotDone | Verdict::Unstable => ("failure", failure_attributes.as_str()),
            Verdict::Error => ("error", failure_attributes.as_str()),
        };
        format!(
            "<testcase name=\"{name}\" classname=\"{class_name}\">\n<{tag}{attributes}>{details}</{tag}>\n</testcase>\n"
        )
    }
}

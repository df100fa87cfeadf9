//! The manual covers what the code can report.

use nodepact::error::Code;
use nodepact::verdict::Reason;

#[test]
fn troubleshooting_has_a_row_for_every_reason_code_and_error_code() {
    let page = include_str!("../../docs/troubleshooting.md");
    let (reason_section, error_section) = page.split_once("## Error codes").expect("a section for the error codes");
    let reason_codes = Reason::ALL.iter().map(|reason| (reason.code(), reason_section));
    let error_codes = Code::ALL.iter().map(|(code, _)| (*code, error_section));
    let missing_codes: Vec<_> = reason_codes
        .chain(error_codes)
        .filter(|(code, section)| !section.contains(&format!("\n| `{code}` |")))
        .map(|(code, _)| code)
        .collect();
    assert!(missing_codes.is_empty(), "docs/troubleshooting.md has no row for {missing_codes:?}");
}

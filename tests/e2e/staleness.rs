//! Staleness tests that a case cannot express. tests/cases/staleness.toml has the other cases.

use super::{GAP_ASSERTION, PageFixture};

#[test]
fn slow_server_is_not_stale_after_reload() {
    let fixture = PageFixture::new("<!-- SLOW_RESPONSE -->");
    fixture.project.add_pair("#submit", GAP_ASSERTION);
    // Unlike `Site::write`, this dates the file with the current time.
    let fixed = fixture.site.read_file("index.html").replace("margin-bottom:4px", "margin-bottom:14px");
    std::fs::write(fixture.site.resolve_path("index.html"), fixed).unwrap();
    assert_eq!(fixture.project.run_check(&["--reload"]), ["done"]);
}

#[test]
fn requests_of_the_probe_do_not_cause_a_check_in_a_new_tab() {
    let fixture = PageFixture::new("");
    fixture.site.write_file("logo.svg", "<svg xmlns='http://www.w3.org/2000/svg'><rect width='9' height='9'/></svg>");
    fixture.site.write_file("index.html", "<!doctype html><img id=logo src=logo.svg width=80>");
    fixture.tab.reload_page();
    fixture.project.add_pair("#logo", "unchanged()");
    let output = fixture.project.build_command(&["check"]).env("NODEPACT_LOG", "debug").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.contains("freshness: Current"), "{log}");
    assert!(!log.contains("Target.createTarget"), "{log}");
}

//! URL credentials and typed text stay in the store.

use serde_json::json;

use crate::support::project::Project;
use crate::{PageFixture, create_project};

const STYLE: &str = "style(color) == red";
const PAGE: &str = r#"<p><a href="/reset?token=HREFSECRET&step=2" data-testid="/reset?token=TESTIDSECRET">Reset</a>
<img id=avatar width=20 height=20 title="http://kim:USERSECRET@localhost/" src="a.png?sig=SRCSECRET"></p>
<section id=card><div id=editor contenteditable style="border:1px solid"></div><button id=send>Send</button></section>"#;

#[track_caller]
fn assert_no_secret(name: &str, output: &str) {
    assert!(!output.contains("SECRET"), "{name}: {output}");
}

fn run_for_output(project: &Project, args: &[&str]) -> String {
    let output = project.run_cli(args);
    output.stdout + &output.stderr
}

#[test]
fn outputs_omit_credentials_and_typed_text() {
    let fixture = PageFixture::new(PAGE);
    let (project, url) =
        (&fixture.project, fixture.site.resolve_url("?tab=2&token=QUERYSECRET#access_token=FRAGMENTSECRET"));
    fixture.tab.navigate_to(&url);
    assert_no_secret("init", &run_for_output(project, &["init", "--url", &url]));
    fixture.tab.click_point(fixture.tab.get_element_center("#editor"));
    fixture.tab.type_text("TYPEDSECRET");
    for selector in ["p > a", "#avatar", "#editor", "#card", "#send"] {
        assert_no_secret(selector, &project.add_pair(selector, STYLE).to_string());
    }
    for name in ["editor", "card", "avatar"] {
        let baseline = project.read_file(&format!(".nodepact/baseline/{name}.json"));
        assert_no_secret(name, &baseline.replace(&url, ""));
    }
    fixture.tab.type_text(" MORESECRET");
    assert_eq!(project.run_check(&["--junit", "junit.xml"]), ["assertion_fails"; 5]);
    project.run_expecting_success(&["report", "--out", "report.html"]);
    project.run_expecting_success(&["annotations", "export", "--out", "notes.md"]);
    project.run_expecting_success(&["annotations", "export", "--format", "json", "--out", "notes.json"]);
    project.run_expecting_success(&["pairs", "export", "--out", "pairs.yaml"]);
    for args in [
        &["check"][..],
        &["list"],
        &["doctor"],
        &["inspect", "avatar"],
        &["pairs", "export"],
        &["inspect", "a[href='/missing?token=ARGUMENTSECRET']"],
        &["check", "--url", "http://kim:USERSECRET@localhost/?token=OTHERSECRET"],
        &["activity", "--after", "0"],
    ] {
        assert_no_secret(args[0], &run_for_output(project, args));
        assert_no_secret(args[0], &run_for_output(project, &[args, &["--json"]].concat()));
    }
    for name in ["junit.xml", "report.html", "notes.md", "notes.json", "pairs.yaml", "nodepact.yaml"] {
        assert_no_secret(name, &project.read_file(name));
        assert!(project.read_file(name).contains("tab=2"), "{name}");
    }
    assert_no_secret("log", &project.read_file(".nodepact/activity.jsonl"));

    project.run_expecting_success(&["pairs", "import", "pairs.yaml"]);
    assert_eq!(
        project.run_expecting_success(&["list"])["pairs"].as_array().unwrap().len(),
        5,
        "its own pairs are skipped"
    );
}

#[test]
fn import_keeps_route_parameters_and_takes_credentials_from_the_project_url() {
    let script = "<script>if (!/tab=2/.test(location.search) || !/id=7/.test(location.hash)) undo.remove()</script>";
    let fixture = PageFixture::new(&format!("<a id=link href='/reset?token=FIRSTSECRET'>Reset</a>{script}"));
    fixture.tab.navigate_to(&fixture.site.resolve_url("?token=QUERYSECRET&tab=2#/orders?id=7&sig=HASHSECRET"));
    fixture.project.add_pair("#undo", STYLE);
    fixture.project.add_pair("a", STYLE);
    let exported_file = fixture.project.run_cli(&["pairs", "export"]).stdout;
    assert_no_secret("export", &exported_file);
    fixture.site.replace_in_file("index.html", "FIRSTSECRET", "SECONDSECRET");
    for (query, expected_route) in [("", "?tab=2#/orders?id=7"), ("?token=CI", "?token=CI&tab=2#/orders?id=7")] {
        let importer = create_project();
        importer.run_init(&fixture.browser, &fixture.site.origin);
        importer.write_file("pairs.yaml", &exported_file);
        importer.run_expecting_success(&["pairs", "import", "pairs.yaml", "--url", &fixture.site.resolve_url(query)]);
        assert!(
            importer.read_file(crate::STEER_PATH).contains(&fixture.site.resolve_url(expected_route)),
            "{expected_route}"
        );
        assert_eq!(importer.run_check(&[]), ["assertion_fails"; 2]);
    }
}

/// The fixture is a store of the first release, with secrets in its anchors and in its log.
#[test]
fn pairs_of_the_first_release_are_found_and_exported_without_secrets() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/export-1");
    let (fixture, read_fixture) =
        (PageFixture::new(""), |name: &str| std::fs::read(format!("{directory}/{name}")).unwrap());
    let project = &fixture.project;
    fixture.site.write_file("index.html", &String::from_utf8(read_fixture("index.html")).unwrap());
    let status = std::process::Command::new("cp")
        .arg("-r")
        .arg(format!("{directory}/store/."))
        .arg(project.resolve_path(".nodepact"))
        .status();
    assert!(status.unwrap().success());
    let pairs_file = project.read_file(crate::STEER_PATH);
    let old_origin = format!("http://{}", pairs_file.split("http://").nth(1).unwrap().split('/').next().unwrap());
    project.write_file(crate::STEER_PATH, pairs_file.replace(&old_origin, &fixture.site.origin));
    fixture.tab.navigate_to(&fixture.site.resolve_url("?tab=2&token=QUERYSECRET"));
    fixture.tab.evaluate_script("document.querySelector('[contenteditable]').textContent = 'TYPEDSECRET'");
    for selector in ["p > a", "div"] {
        let result = project.run_json(&["check", selector]).1["results"][0].take();
        assert_eq!(json!([result["reason_code"], result["matched_by"]]), json!(["assertion_fails", "selector"]));
        assert_no_secret(selector, &result.to_string());
    }
    let exported_file = project.run_cli(&["pairs", "export"]).stdout;
    assert_no_secret("export", &exported_file);
    assert_no_secret("activity", &run_for_output(project, &["activity", "--after", "0"]));

    let importer = crate::create_project();
    importer.run_init(&fixture.browser, &fixture.site.origin);
    importer.write_file("pairs.yaml", exported_file);
    importer.run_expecting_success(&["pairs", "import", "pairs.yaml"]);
    assert_eq!([importer.run_check(&["p > a"]), importer.run_check(&["div"])], [["assertion_fails"]; 2]);
}

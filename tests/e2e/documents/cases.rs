//! Runs the cases in tests/cases/patches.toml against the built binary.

use serde_json::Value;

use super::{create_project_with_file, list_versions};

#[test]
fn patch_cases_produce_expected_bytes_or_error() {
    let case_file: toml::Table = include_str!("../../cases/patches.toml").parse().unwrap();
    let cases = serde_json::to_value(&case_file["case"]).unwrap();
    let describe_failure =
        |case: &Value| run_case(case).err().map(|describe_failure| format!("{}: {describe_failure}", case["name"]));
    let failures: Vec<String> = cases.as_array().unwrap().iter().filter_map(describe_failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn run_case(case: &Value) -> Result<(), String> {
    let (file, html) = (case["file"].as_str().unwrap_or("page.html"), case["html"].as_str().unwrap());
    let (project, patches) = (create_project_with_file(file, html), case["patches"].to_string());
    let run_patch_command =
        |subcommand| project.run_json(&["patch", subcommand, "--version-id", file, "--patches", &patches]);
    let (dry_run, is_unmodified, (exit_code, response)) =
        (run_patch_command("preview"), project.read_file(file) == html, run_patch_command("apply"));
    let require_condition =
        |condition: bool, description: &str| if condition { Ok(()) } else { Err(format!("{description}: {response}")) };
    require_condition(is_unmodified, "the dry run modified the file")?;
    require_condition(
        (dry_run.0, &dry_run.1["diff"], &dry_run.1["error"]) == (exit_code, &response["diff"], &response["error"]),
        "the dry run result differs from the apply result",
    )?;
    if let Some(expected_codes) = case["refused"].as_array() {
        let checks = response["error"]["details"]["checks"].as_array().into_iter().flatten();
        let mut errors = checks.filter(|check| check["ok"] == false).chain([&response["error"]]);
        require_condition(
            exit_code == 1 && errors.any(|reason| expected_codes.contains(&reason["code"])),
            "not rejected with an expected code",
        )?;
        return require_condition(
            project.read_file(file) == html && list_versions(&project, file).len() == 1,
            "the rejected patch modified the file or created a version",
        );
    }
    let expected = case["becomes"].as_array().unwrap().iter().fold(html.to_owned(), |text, pair| {
        let [old, new] = [0, 1].map(|side| pair[side].as_str().unwrap());
        assert_eq!(text.matches(old).count(), 1, "{old} in {}", case["name"]);
        text.replace(old, new)
    });
    require_condition(
        exit_code == 0 && project.read_file(file) == expected,
        &format!("the file contains {:?}", project.read_file(file)),
    )?;
    project.run_expecting_success(&["versions", "checkout", "v1"]);
    require_condition(project.read_file(file) == html, "checkout of v1 did not restore the file")
}

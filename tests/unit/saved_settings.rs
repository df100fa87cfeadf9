//! Steps and list settings give the same result in each form in which users write and save them.

use std::path::PathBuf;

use nodepact::scenario::Step;
use nodepact::store::config::Config;
use nodepact::store::format::pair::parse_pair;
use nodepact::yaml::parse_yaml;

const STEPS: [&str; 3] = ["click #open .row", r#"type #name "a # 提""#, "press Control+K"];

/// Returns `text` as editors save it.
fn list_saved_forms(text: &str) -> [String; 4] {
    [
        text.to_owned(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "  \n\n"),
        text.trim_end().to_owned(),
    ]
}

fn parse_settings(text: &str) -> Result<Config, String> {
    let mut config = Config::default();
    config.apply_file(text, "nodepact.yaml").map(|()| config).map_err(|error| error.message)
}

/// Returns the results of `value` as `session.login_steps` and as a pair's `steps`, in each saved form.
fn parse_steps_everywhere(value: &str) -> Vec<Result<Vec<Step>, String>> {
    let settings = list_saved_forms(&format!("session:\n  login_steps:{value}\n"));
    let entries = list_saved_forms(&format!(
        "anchor: {{id: a, selector: p}}\nannotation: a\nassertion: changed()\nurl: http://localhost/\n\
         viewport: {{width: 800, height: 600, density: 1}}\nsteps:{value}\n"
    ));
    let parse_entry = |text: &String| parse_yaml(text).and_then(|entry| parse_pair(&entry, &[]));
    let login_steps = settings.iter().map(|text| parse_settings(text).map(|config| config.session.login_steps));
    let pair_steps = entries.iter().map(parse_entry);
    login_steps
        .chain(pair_steps.map(|pair| pair.map(|pair| pair.scenario.steps).map_err(|error| error.message)))
        .collect()
}

#[test]
fn steps_are_read_from_a_list_or_from_lines() {
    let expected = STEPS.map(|line| Step::parse(line).unwrap());
    for value in [
        r#" ['click #open .row', 'type #name "a # 提"', press Control+K]"#,
        "\n  - Click #open .row  # it's a dialog\n  -\n  - TYPE #name \"a # 提\" # name\n  - Press control+K # search",
        " |\n    # Sign in\n    click #open .row\n\n    type #name “a # 提”  # name\n    press Control+K",
    ] {
        for result in parse_steps_everywhere(value) {
            assert_eq!(result.as_deref(), Ok(&expected[..]), "{value}");
        }
    }
    for result in parse_steps_everywhere(" click #open .row") {
        assert_eq!(result.as_deref(), Ok(&expected[..1]));
    }
}

#[test]
fn step_that_yaml_reads_as_a_map_is_rejected_without_its_text() {
    for value in ["\n  - click: .save", "\n  - type .password \"hunter: 2\""] {
        for message in parse_steps_everywhere(value).into_iter().map(Result::unwrap_err) {
            assert!(message.contains("single quotes") && !message.contains("hunter"), "{message}");
        }
    }
}

#[test]
fn blank_items_of_a_list_setting_are_skipped() {
    for value in ["\n  - FIRST\n  -\n  - SECOND", " FIRST, SECOND,", " |\n    FIRST\n\n    SECOND"] {
        let fill_items = |first, second| value.replace("FIRST", first).replace("SECOND", second);
        let (paths, requests) = (fill_items("data", "数据/a.json"), fill_items("post /a", "POST /graphql Orders"));
        for text in
            list_saved_forms(&format!("preview:\n  allow_paths:{paths}\nsession:\n  allow_requests:{requests}\n"))
        {
            let config = parse_settings(&text).unwrap();
            assert_eq!(config.preview.allow_paths, ["data", "数据/a.json"].map(PathBuf::from));
            let requests: Vec<String> = config.session.allowed_requests.iter().map(ToString::to_string).collect();
            assert_eq!(requests, ["POST /a", "POST /graphql query:Orders"]);
        }
    }
}

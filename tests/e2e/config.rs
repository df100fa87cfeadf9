//! `nodepact.yaml`, environment variables and project root discovery.

use nodepact::store::config::Config;

use crate::support::project::ProcessOutput;
use crate::{PageFixture, SHARED_DIRECTORY, STEER_PATH, create_project};

const SINGLE_PAIR_YAML: &str = "pairs:\n- {anchor: {id: a, selector: p}, assertion: changed()}\n";

#[test]
#[ignore = "needs ../shared/samples"]
fn public_set_legacy_tool_files_load() {
    let (project, read_sample) =
        (create_project(), |name| std::fs::read_to_string(format!("{SHARED_DIRECTORY}/samples/{name}")).unwrap());
    let mut config = Config::default();
    config.apply_file(&read_sample("nodepact.yaml"), "sample").unwrap();
    assert_eq!(
        (config.thresholds.epsilon, config.thresholds.pixel_threshold, config.endpoint.port),
        (0.01, 0.1, Some(9222))
    );

    project.write_file(STEER_PATH, read_sample("steer.yaml"));
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    let get_column =
        |key: &str| pairs.as_array().unwrap().iter().map(|pair| pair[key].as_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(get_column("assertion"), ["gap(#email, #submit) >= 12px", "style(color) == rgb(0, 0, 0)", "changed()"]);
    assert_eq!(
        get_column("annotation"),
        ["提交按钮和上面的邮箱输入框太近了", "darker: like #000", "needs a better title"]
    );
    assert_eq!((get_column("anchor_fp")[0], &pairs[0]["before"]), ("99ceb4", &4.into()));

    project.run_expecting_success(&["label", "#reset", "--text", "lighter"]);
    let (old, new) = (read_sample("steer.yaml"), project.read_file(STEER_PATH));
    assert_eq!(old.lines().count(), new.lines().count());
    assert_eq!(old.lines().zip(new.lines()).filter(|(old, new)| old != new).count(), 2);
}

#[test]
fn invalid_config_reports_line_and_cause() {
    let project = create_project();
    for (text, expected_message) in [
        ("cdp:\n  prot: 1\n", "line 2, column 3: unknown key `prot`; the nearest known key is `port`"),
        ("\nport: 1\n", "line 2, column 1: unknown key `port`; the nearest known key is `cdp.port`"),
        ("Oracle: {}\n", "the nearest known key is `oracle`"),
        ("providers:\n  own:\n    api_key: x\n", "`api_key_env`"),
        ("cdp: {port: 70000}\n", "from 1 to 65535"),
        ("oracle:\n  epsilon: much\n", "line 2, column 12: `oracle.epsilon` must be a number"),
        ("cdp:\n  port:1\n", "a space after each colon"),
        ("cdp:\n\tport: 1\n", "line 2"),
        ("cdp: [1\n", "line "),
        ("version: 2\n", "newer nodepact"),
        ("store: ../outside\n", "inside the project"),
    ] {
        project.write_file("nodepact.yaml", text);
        let message = project.assert_error_code(&["list"], "bad_config");
        assert!(message.contains(expected_message), "{text:?}: {message}");
    }
    project.write_file("nodepact.yaml", [0xff, 0xfe, b'a', 0]);
    assert!(project.assert_error_code(&["list"], "bad_encoding").contains("UTF-16"));
    project.write_file("nodepact.yaml", b"cdp: {}\n# \xc9\xe8\xd6\xc3\n");
    assert!(project.assert_error_code(&["list"], "bad_encoding").contains("line 2"));
    project.assert_error_code(&["list", "--config", "missing.yaml"], "bad_config");
}

#[test]
fn flag_overrides_environment_which_overrides_file() {
    let project = create_project();
    project.write_file("nodepact.yaml", "\u{feff}---\r\n\r\nstore: from-file # here\r\n");
    for (store_directory, id) in [("from-file", "f"), ("from-variable", "v"), ("from-flag", "g")] {
        project.write_file(
            &format!("{store_directory}/steer.yaml"),
            SINGLE_PAIR_YAML.replace("id: a", &format!("id: {id}")),
        );
    }
    let get_first_id = |env_value: &str, flags: &[&str]| {
        ProcessOutput::from_command(
            project.build_command(&[&["list", "--json"], flags].concat()).env("NODEPACT_STORE", env_value),
        )
        .parse_json()["pairs"][0]["anchor_id"]
            .take()
    };
    assert_eq!(
        [
            get_first_id("", &[]),
            get_first_id("from-variable", &[]),
            get_first_id("from-variable", &["--store", "from-flag"])
        ],
        ["f", "v", "g"]
    );
    let message = ProcessOutput::from_command(project.build_command(&["list", "--json"]).env("NODEPACT_CDP_PORT", "x"))
        .assert_error("bad_config");
    assert!(message.contains("NODEPACT_CDP_PORT"));
}

#[test]
fn project_root_is_nearest_config_directory_excluding_home() {
    let project = create_project();
    project.write_file("nodepact.yaml", "");
    project.write_file(STEER_PATH, SINGLE_PAIR_YAML);
    project.write_file("src/deep/file", "");
    let run_list_in = |directory: &std::path::Path, flags: &[&str]| {
        ProcessOutput::from_command(
            project.build_command(&[&["list", "--json"], flags].concat()).current_dir(directory),
        )
    };
    assert_eq!(run_list_in(&project.resolve_path("src/deep"), &[]).parse_json()["pairs"][0]["anchor_id"], "a");
    assert_eq!(
        run_list_in(project.home_directory(), &["--config", "project/nodepact.yaml"]).parse_json()["pairs"][0]["anchor_id"],
        "a"
    );
    run_list_in(project.home_directory(), &[]).assert_error("no_project");
    run_list_in("/".as_ref(), &[]).assert_error("no_project");
}

#[test]
fn init_writes_browser_settings_and_preserves_others() {
    let PageFixture { project, browser, site, .. } = &PageFixture::new("");
    assert!(project.read_file("nodepact.yaml").contains(&format!("  port: {}\n", browser.port)));
    assert!(project.read_file("nodepact.yaml").contains("# The browser's debugging port."));
    assert_eq!(project.read_file(".nodepact/.gitignore"), "*\n");

    project.write_file("nodepact.yaml", "# mine\r\noracle: {epsilon: 0.5} # kept\r\n");
    project.run_expecting_success(&["init", "--port", &browser.port.to_string()]);
    let expected = format!(
        "# mine\r\noracle: {{epsilon: 0.5}} # kept\r\ncdp:\r\n  port: {}\r\n  url_match: {}/\r\n",
        browser.port, site.origin
    );
    assert_eq!(project.read_file("nodepact.yaml"), expected);
}

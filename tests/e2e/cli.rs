//! Argument parsing and help, and the commands that need no browser.

use std::process::Stdio;

use nodepact::commands::COMMANDS;
use nodepact::pixels::{Image, Region};

use crate::support::project::ProcessOutput;
use crate::{SHARED_DIRECTORY, create_project};

#[test]
fn committed_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(path, nodepact::frontend::cli::generate_reference()).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        committed == nodepact::frontend::cli::generate_reference(),
        "run `UPDATE_REFERENCE=1 cargo test reference`"
    );
}

#[test]
fn command_help_lists_all_parameters() {
    let project = create_project();
    let overview = project.run_cli(&[]).stdout;
    for command in COMMANDS {
        assert!(overview.contains(&format!("\n  {} ", command.name)));
        let help = project.run_cli(&[command.name, "--help"]);
        assert_eq!((help.exit_code, &help.stdout), (0, &project.run_cli(&["help", command.name]).stdout));
        assert!(
            command.params.iter().all(|param| help.stdout.contains(&param.format_usage()) && param.help.ends_with('.'))
        );
        assert_eq!(help.stdout.contains("--url PREFIX"), command.uses_browser);
        project.assert_error_code(&[command.name, "--nonsense"], "usage");
    }
    assert_eq!(project.run_cli(&["--version"]).stdout, format!("nodepact {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn usage_errors_include_suggestion() {
    let project = create_project();
    for (args, expected_message) in [
        (&["chek"][..], "`check`"),
        (&["check", "--relod"], "--reload"),
        (&["check", "a", "b"], "one argument too many"),
        (&["check", "--port", "http"], "--port takes a number"),
        (&["list", "--port", "1"], "no flag --port"),
        (&["remove"], "needs `NODE`"),
        (&["annotate", "--selector", "#a"], "needs `--note T`"),
        (&["annotate", "--once", "--guard"], "cannot be combined"),
        (&["compare", "a", "b", "--threshold", "2"], "from 0 to 1"),
        (&["mcp", "--tools", "everything"], "core, annotation, patch"),
    ] {
        let message = project.assert_error_code(args, "usage");
        assert!(message.contains(expected_message), "{args:?}: {message}");
    }
    let text_output = project.run_cli(&["chek"]);
    assert!(
        text_output.stdout.is_empty()
            && text_output.stderr.starts_with("error[usage]: ")
            && text_output.stderr.contains("next: ")
    );
}

#[test]
fn missing_store_reports_no_pairs_and_creates_no_files() {
    let project = create_project();
    assert_eq!(project.run_expecting_success(&["list"])["pairs"], serde_json::json!([]));
    project.assert_error_code(&["check"], "no_pairs");
    project.assert_error_code(&["rebaseline"], "no_pairs");
    project.assert_error_code(&["label", "--text", "x"], "no_pairs");
    project.assert_error_code(&["remove", "submit"], "pair_not_found");
    assert_eq!(std::fs::read_dir(project.resolve_path("")).unwrap().count(), 0);
}

#[test]
fn compare_reports_pixel_counts_and_exit_codes() {
    let project = create_project();
    let white = Image::from_color(40, 30, [255; 4]);
    let mut modified = white.clone();
    modified.fill_region(Region { x: 5, y: 5, w: 10, h: 4 }, [249, 250, 251, 255]);
    project.write_file("a.png", white.encode_png());
    project.write_file("b.png", modified.encode_png());
    project.write_file("wide.png", Image::from_color(41, 30, [255; 4]).encode_png());
    project.write_file("cut.png", &white.encode_png()[..50]);

    assert_eq!(project.run_expecting_success(&["compare", "a.png", "a.png"])["result"], "same");
    assert_eq!(project.run_expecting_success(&["compare", "a.png", "b.png", "--threshold", "0.1"])["changed_px"], 0);
    let (code, result) = project.run_json(&["compare", "a.png", "b.png", "diff.png"]);
    assert_eq!((code, &result["changed_px"], &result["total_px"]), (1, &40.into(), &1200.into()));
    let diff = Image::decode_png(&std::fs::read(project.resolve_path("diff.png")).unwrap(), 1200).unwrap();
    assert_eq!(diff.pixels().iter().filter(|pixel| **pixel == [255, 0, 0, 255]).count(), 40);
    let (code, result) = project.run_json(&["compare", "a.png", "wide.png"]);
    assert_eq!((code, &result["result"], &result["size_b"]["width"]), (1, &"size_differs".into(), &41.into()));

    project.assert_error_code(&["compare", "a.png", "cut.png"], "bad_image");
    project.assert_error_code(&["compare", "a.png", "none.png"], "file_error");
    project.assert_error_code(&["compare", "a.png", "b.png", "./b.png"], "usage");
    let mut command = project.build_command(&["compare", "a.png", "b.png", "--json"]);
    assert!(
        ProcessOutput::from_command(command.env("NODEPACT_LIMITS_IMAGE_MEGAPIXELS", "0.001"))
            .assert_error("limit_exceeded")
            .contains("image_megapixels")
    );

    // A closed stdout pipe must not turn exit code 1 into 0 or cause a panic.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        ProcessOutput::from_command(project.build_command(&["compare", "a.png", "b.png"]).stdout(Stdio::from(writer)))
            .exit_code,
        1
    );
}

#[test]
#[ignore = "needs ../shared/sets"]
fn public_set_compare_matches_published_pixel_count() {
    let [a, b] = ["1a", "1b"].map(|name| format!("{SHARED_DIRECTORY}/sets/pixelmatch/inputs/{name}.png"));
    assert_eq!(create_project().run_json(&["compare", &a, &b, "--threshold", "0.05"]).1["changed_px"], 143);
}

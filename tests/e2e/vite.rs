//! The annotate, edit and check workflow on real Vite development servers, run by the scripted agents in examples/vite.
//! The agents use only nodepact's output.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::create_project;
use super::support::browser::{Browser, Tab};
use super::support::project::{ProcessOutput, Project};

fn resolve_example_path(name: &str) -> String {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/vite");
    assert!(
        std::fs::exists(format!("{directory}/node_modules")).unwrap(),
        "run `npm ci` in examples/vite, or tests/run"
    );
    format!("{directory}/{name}")
}

/// Runs the agent on `app` until all four notes are DONE. Returns the lines it edited and the components reported to
/// it.
fn run_agent(app: &str, flags: &[&str]) -> [Vec<String>; 2] {
    let (browser, project) = (Browser::acquire_headless(), create_project());
    let (script, port) = (resolve_example_path("run.js"), browser.port.to_string());
    let mut command =
        project.build_program_command("node".as_ref(), &[&[&script, app, "--port", &port], flags].concat());
    let output = ProcessOutput::from_command(command.env("NODEPACT", env!("CARGO_BIN_EXE_nodepact")));
    assert!(output.exit_code == 0 && output.stdout.contains("4 of 4 DONE"), "{}{}", output.stdout, output.stderr);
    ["edited ", "component "].map(|prefix| {
        let matches = output.stdout.lines().filter_map(|line| line.trim().strip_prefix(prefix));
        matches.map(|rest| rest.split(" to ").next().unwrap().replace("src/", "")).collect()
    })
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn agent_fixes_react_19_with_tailwind() {
    let [edited_lines, components] = run_agent("react", &[]);
    assert_eq!(edited_lines, ["Settings.jsx:7", "Settings.jsx:16", "Button.jsx:1", "index.css:6"]);
    assert_eq!(components[2..], ["Button Button.jsx:4", "Settings Settings.jsx:21"]);
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn agent_fixes_react_18_with_css_modules_over_cli() {
    let [edited_lines, _] = run_agent("react18", &["--shell"]);
    assert_eq!(edited_lines, ["Settings.module.css:3", "Settings.module.css:13", "Settings.jsx:12", "index.css:8"]);
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn agent_fixes_vue_with_sass() {
    let [edited_lines, components] = run_agent("vue", &[]);
    assert_eq!(edited_lines, ["styles/_form.scss:10", "Settings.vue:16", "styles/_form.scss:4", "styles/main.scss:9"]);
    assert_eq!(components[2..], ["Settings Settings.vue:6", "Settings Settings.vue:9"]);
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn agent_fixes_svelte() {
    let [edited_lines, components] = run_agent("svelte", &[]);
    assert_eq!(edited_lines, ["Field.svelte:10", "Settings.svelte:24", "Settings.svelte:27", "Settings.svelte:32"]);
    assert_eq!(components[2..], ["Settings Settings.svelte:9", "Settings Settings.svelte:12"]);
}

/// An example app with some files replaced, served by Vite and loaded in a tab.
struct ViteApp {
    server: Child,
    project: Project,
    tab: Tab,
    browser: Browser,
}

impl ViteApp {
    fn start_app(app: &str, files: &[(&str, &str)]) -> ViteApp {
        let (browser, project) = (Browser::acquire_headless(), create_project());
        assert!(
            Command::new("cp")
                .args(["-R", &resolve_example_path(&format!("{app}/."))])
                .arg(project.resolve_path(""))
                .status()
                .unwrap()
                .success()
        );
        std::os::unix::fs::symlink(resolve_example_path("node_modules"), project.home_directory().join("node_modules"))
            .unwrap();
        files.iter().for_each(|(name, text)| project.write_file(name, text));
        let script = "const options = {cacheDir: '.vite', logLevel: 'silent', server: {host: '127.0.0.1'}};
            const server = await (await (await import('vite')).createServer(options)).listen();
            console.log(server.resolvedUrls.local[0]);";
        let mut node = project.build_program_command("node".as_ref(), &["--input-type=module", "-e", script]);
        let mut app = ViteApp {
            server: node.stdout(Stdio::piped()).spawn().unwrap(),
            project,
            tab: browser.open_tab("about:blank"),
            browser,
        };
        let url = BufReader::new(app.server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        app.tab.navigate_to(&url);
        app.tab.wait_for_condition("document.querySelector('main')");
        app.project.run_init(&app.browser, &url);
        app
    }

    /// Returns the source locations, as `file:line`, of the element that matches `selector` and of its `height`
    /// declaration.
    fn get_source_locations(&self, selector: &str) -> [String; 2] {
        let source =
            self.project.run_expecting_success(&["inspect", selector, "--property", "height"])["source"].take();
        [&source["component"], &source["rules"][0]]
            .map(|location| format!("{}:{}", location["file"].as_str().unwrap_or("-"), location["line"]))
    }
}

impl Drop for ViteApp {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn distinguishes_identical_react_tags_after_hot_reload() {
    let settings = "export function Settings() {
      return <main>
        <p style={{ height: 9 }} />
        <p style={{ height: 9 }} />
      </main>;
    }";
    for name in ["react", "react18"] {
        let app = ViteApp::start_app(name, &[("src/Settings.jsx", settings)]);
        assert_eq!(app.get_source_locations("p + p"), ["src/Settings.jsx:4"; 2], "{name}");
        app.project.replace_in_file("src/Settings.jsx", "return <main>", "const id = 'moved';\nreturn <main id={id}>");
        app.tab.wait_for_condition("document.querySelector('#moved')");
        assert_eq!(app.get_source_locations("p + p"), ["src/Settings.jsx:5"; 2], "{name}");
    }
}

#[test]
#[ignore = "starts a development server; run tests/run --all"]
fn style_prop_is_attributed_to_parent_component() {
    let caller = "<script setup>import Box from './Box.vue';</script>\n<template><main>\n<Box style='height: 9px' />\n</main></template>";
    let app = ViteApp::start_app(
        "vue",
        &[("src/Settings.vue", caller), ("src/Box.vue", "<template>\n<p>Box</p></template>")],
    );
    assert_eq!(app.get_source_locations("p"), ["src/Box.vue:2", "src/Settings.vue:3"]);

    let caller = "<script>import Box from './Box.svelte';</script>\n<main>\n<Box style='height: 9px' />\n</main>";
    let callee = "<script>let { ...rest } = $props();</script>\n<p {...rest}>Box</p>";
    let app = ViteApp::start_app("svelte", &[("src/Settings.svelte", caller), ("src/Box.svelte", callee)]);
    assert_eq!(app.get_source_locations("p"), ["src/Box.svelte:2", "src/Settings.svelte:3"]);
}

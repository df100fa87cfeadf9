//! Which project files a document can load. Every file here is a dummy in the test's own temporary project.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::create_project;
use crate::preview_driver::{EVAL_BRIDGE_SCRIPT, PreviewDriver};
use crate::support::http_client::{ServerProcess, fetch_raw_response};
use crate::support::project::Project;

/// An HTTP client of a preview's document server.
struct DocumentClient {
    port: u16,
    cookie: String,
    _preview: ServerProcess,
}

impl DocumentClient {
    fn start_preview(project: &Project, file: &str) -> DocumentClient {
        let preview = ServerProcess::spawn_server(project, &["preview", file]);
        let live_url = format!("ws://127.0.0.1:{}/live?token={}", preview.port, preview.token);
        let mut socket = tungstenite::connect(live_url).unwrap().0;
        let messages = std::iter::repeat_with(|| socket.read().unwrap().into_text().unwrap());
        let mut messages = messages.map(|text| serde_json::from_str::<serde_json::Value>(&text).unwrap());
        let message = messages.find(|message| message["kind"] == "document").unwrap();
        let url = message["url"].as_str().unwrap();
        let port = url.split([':', '/']).nth(4).unwrap().parse().unwrap();
        let cookie = format!("nodepact-{port}={}", url.split_once("key=").unwrap().1);
        DocumentClient { port, cookie, _preview: preview }
    }

    fn get_response(&self, path: &str, destination: &str) -> (u16, String) {
        let headers = format!("Host: 127.0.0.1\r\nCookie: {}\r\nSec-Fetch-Dest: {destination}", self.cookie);
        fetch_raw_response(self.port, &format!("GET {path} HTTP/1.0\r\n{headers}\r\n\r\n"))
    }

    #[track_caller]
    fn assert_status(&self, expected_status: u16, paths: &[&str]) {
        for path in paths {
            let (status, response) = self.get_response(path, "empty");
            assert_eq!(status, expected_status, "{path}: {response}");
            assert_eq!(response.contains("CONTENT"), status == 200, "{path}: {response}");
            assert_eq!(response.contains("preview.allow_paths"), status == 403, "{path}: {response}");
        }
    }
}

fn create_project_with_files(files: &[&str]) -> Project {
    let mut project = create_project();
    // The server alone is under test, so the preview starts no renderer.
    project.env_vars.push(("NODEPACT_BROWSER", "/no/such/browser"));
    project.write_file("nodepact.yaml", "");
    files.iter().for_each(|file| project.write_file(file.trim_start_matches('/'), "CONTENT"));
    project
}

#[test]
fn access_depends_on_the_type_and_location_of_the_real_file() {
    let assets = ["/a.html", "/lib/a.css", "/lib/a.js", "/lib/a.js.map", "/a.wasm", "/LOGO.PNG", "/a.woff2", "/a.pdf"];
    let siblings = ["/report/data.json", "/report/DATA.CSV"];
    let data = ["/config/secrets.json", "/config/UPPER.JSON", "/notes.txt", "/report-old/a.xml", "/report/sub/a.json"];
    let unknown_types = ["/id_rsa", "/db.sqlite3", "/report/db.sqlite3", "/report/key.pem"];
    let project = create_project_with_files(&[&assets[..], &siblings, &data, &unknown_types].concat());
    project
        .write_file("report/doc.html", "<p>'/config/secrets.json' '../notes.txt' 'db.sqlite3' 'linked/secrets.json'");
    for (link, target) in [
        ("key.png", "../id_rsa"),
        ("secrets.js", "../config/secrets.json"),
        ("secrets.json", "../config/secrets.json"),
        ("linked", "../config"),
        ("alias.css", "../lib/a.css"),
    ] {
        symlink(target, project.resolve_path("report").join(link)).unwrap();
    }
    let client = DocumentClient::start_preview(&project, "report/doc.html");
    client.assert_status(200, &[&assets[..], &siblings, &["/report/alias.css", "/report/d%61ta%2Ejson"]].concat());
    client.assert_status(403, &[&data[..], &unknown_types].concat());
    client.assert_status(
        403,
        &["/report/key.png", "/report/secrets.js", "/report/secrets.json", "/report/linked/secrets.json"],
    );
    client.assert_status(403, &["/config%2Fsecrets%2Ejson", "/id_rsa?.png", "//config/./secrets.json"]);
    client.assert_status(404, &["/report/..%2Fconfig/secrets.json", "/id_rsa%00.png", "/report/missing.json"]);
}

#[test]
fn data_below_the_document_must_be_named_by_its_source_or_scripts() {
    for directory in ["", "/report"] {
        let make_paths = |names: &[&str]| names.iter().map(|name| format!("{directory}/{name}")).collect::<Vec<_>>();
        let named = make_paths(&["beside.json", "data/a.json", "data/b.csv", "data/root.xml", "data/第%201.json"]);
        let named_by_script = make_paths(&["data/fetched.json", "data/imported.json"]);
        let unnamed = make_paths(&["config/secrets.json", "data/c.json", "data/d.json", "other/a.json", "data/e.txt"]);
        let project = create_project_with_files(&[]);
        for path in [&named, &named_by_script, &unnamed].into_iter().flatten() {
            project.write_file(&path[1..].replace("%20", " "), "CONTENT");
        }
        let [document, script] = ["doc.html", "js/app.js"].map(|name| format!("{directory}/{name}"));
        let urls = format!("'data/a.json?v=1' \"./data/b.csv\" `{directory}/data/root.xml` 'data/%e7%ac%ac%201.json'");
        project.write_file(&document[1..], format!("<p>{urls} '%ff' 'old/data/c.json' 'data/d.json5' '../data/e.txt'"));
        project.write_file(&script[1..], "fetch('data/fetched.json'); import('../data/imported.json')");

        let client = DocumentClient::start_preview(&project, &document[1..]);
        let assert_status =
            |status, paths: &[String]| paths.iter().for_each(|path| client.assert_status(status, &[path]));
        assert_status(200, &named);
        assert_eq!(client.get_response(&script, "empty").0, 200);
        assert_status(403, &named_by_script);
        assert_eq!(client.get_response(&script, "script").0, 200);
        assert_status(200, &named_by_script);
        assert_status(403, &unnamed);
    }
}

#[test]
fn allow_paths_applies_to_a_running_preview_and_only_to_data() {
    let (listed, unlisted) = (["/data/2026/a.json", "/config/a,b.csv"], ["/data-old/a.json", "/config/secrets.json"]);
    let mut project =
        create_project_with_files(&[listed, unlisted, ["/data/db.sqlite3", "/data/.hidden.json"]].concat());
    project.write_file("report/doc.html", "<p>Text");
    symlink("../config/secrets.json", project.resolve_path("data/link.json")).unwrap();
    let client = DocumentClient::start_preview(&project, "report/doc.html");
    client.assert_status(403, &listed);
    project.write_file("nodepact.yaml", "preview:\n  allow_paths: [./data/, 'config/a,b.csv']\n");
    client.assert_status(200, &listed);
    client.assert_status(403, &[unlisted, ["/data/db.sqlite3", "/data/link.json"]].concat());
    client.assert_status(404, &["/data/.hidden.json"]);

    project.env_vars.push(("NODEPACT_PREVIEW_ALLOW_PATHS", "data-old, config/secrets.json"));
    let client = DocumentClient::start_preview(&project, "report/doc.html");
    client.assert_status(200, &unlisted);
    client.assert_status(403, &listed);

    for value in ["[../data]", "[/etc]", "['data/*.json']", "['']", "[[data]]", "../data"] {
        project.write_file("nodepact.yaml", format!("preview:\n  allow_paths: {value}\n"));
        let message = project.assert_error_code(&["list"], "bad_config");
        assert!(message.contains("line 2") && message.contains("`preview.allow_paths` must be a path"), "{message}");
    }
}

#[test]
fn renderer_applies_the_rule_and_reports_each_rejection() {
    let project = create_project();
    for file in ["id_rsa", "config/secrets.json", "report/data/chart.json"] {
        project.write_file(file, "CONTENT");
    }
    project.write_file("report/doc.html", "<!doctype html><p id=output>status</p><script src=app.js></script>");
    project.write_file(
        "report/app.js",
        "for (const path of ['/id_rsa', '/config/secrets.json', 'data/chart.json']) {
           const request = new XMLHttpRequest(); request.open('GET', path, false); request.send();
           output.append(' ', request.status) }",
    );
    let pair = ["--selector", "#output", "--note", "note", "--assert", "text() == \"x\"", "--json"];
    let output = project.run_cli(&[&["annotate", "--file-path", "report/doc.html"], &pair[..]].concat());
    assert!(output.stdout.contains("status 403 403 200"), "{output:?}");
    assert_eq!(output.stderr.matches("preview.allow_paths").count(), 2, "{output:?}");
}

#[test]
fn earlier_version_loads_the_data_that_it_names() {
    let project = create_project_with_files(&["data/old.json"]);
    let script = "<script>fetch('data/old.json').then(response => window.dataStatus = response.status)</script>";
    project.write_file("doc.html", format!("<!doctype html><p>Old</p>{script}{EVAL_BRIDGE_SCRIPT}"));
    let preview = PreviewDriver::start_preview(&project, "doc.html");
    project.write_file("doc.html", format!("<!doctype html><p id=current>New</p>{EVAL_BRIDGE_SCRIPT}"));
    preview.wait_for_document_condition("window.current");
    assert_eq!(preview.evaluate_in_document("fetch('data/old.json').then(response => response.status)"), json!(403));
    preview.click_control(".tabs .versions");
    preview.click_control(".version:first-child .name");
    preview.wait_for_document_condition("window.dataStatus == 200");
}

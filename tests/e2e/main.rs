//! End-to-end tests that run the built binary against a real Chromium, as users and agents do.

#[allow(dead_code)]
#[path = "../support/generators.rs"]
mod generators;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/tree_dump.rs"]
mod tree_dump;

mod agents;
mod app_server;
mod browser_launch;
mod browser_process;
mod cli;
mod client_settings;
mod component_apps;
mod config;
mod confirmation;
mod connection;
mod conversation;
mod debug_log;
mod demo;
mod document_access;
mod documents;
mod drafts;
mod faults;
mod http;
mod imported_guards;
mod isolation;
mod llm;
mod mcp;
mod next;
mod note_form;
mod notes;
mod overlay;
mod overlay_driver;
mod overlay_layout;
mod overlay_states;
mod overlay_steps;
mod overlay_typing;
mod pairs;
mod picker;
mod pin_panel;
mod preferences;
mod preview;
mod preview_driver;
mod preview_panel;
mod preview_reload;
mod recording;
mod recovery;
mod redaction;
mod reporting;
mod scenarios;
mod screenshots;
mod sessions;
mod side_effects;
mod source;
mod source_stacks;
mod staleness;
mod stop_hook;
mod store;
mod tab;
mod verdicts;
mod vite;

use support::browser::{Browser, Tab};
use support::project::Project;
use support::static_server::StaticServer;

const SHARED_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");
const STEER_PATH: &str = ".nodepact/steer.yaml";
const GAP_ASSERTION: &str = "gap(#email, #submit) >= 12px";
const FORM_HTML: &str = "<!doctype html><meta charset=utf-8><style>body{margin:0;font:16px/24px sans-serif}
main{width:460px;margin:48px auto}#email{display:block;width:100%;height:36px;margin-bottom:4px}
button{height:40px;border:0;padding:0 16px;background:#2563eb;color:#fff;font:inherit}</style>
<main><h1>账户</h1><form id=settings><input id=email value=a@example.test>
<div><button id=submit type=button>提交</button> <button id=undo type=button>Reset</button></div></form></main>";

fn create_project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_nodepact").as_ref())
}

/// A page loaded in a tab, and a project that is configured to connect to that tab.
struct PageFixture {
    site: StaticServer,
    tab: Tab,
    project: Project,
    browser: Browser,
}

impl PageFixture {
    /// Serves and opens `FORM_HTML` followed by `extra_html`.
    fn new(extra_html: &str) -> PageFixture {
        PageFixture::with_browser(Browser::acquire_headless(), extra_html)
    }

    fn with_browser(browser: Browser, extra_html: &str) -> PageFixture {
        let (site, project) = (StaticServer::new(), create_project());
        site.write_file("index.html", &format!("{FORM_HTML}{extra_html}"));
        let tab = browser.open_tab(&site.resolve_url(""));
        project.run_init(&browser, &site.origin);
        PageFixture { site, tab, project, browser }
    }

    /// Like `new`, and also adds a pair on `#submit` with `GAP_ASSERTION`.
    fn with_gap_pair(extra_html: &str) -> PageFixture {
        let fixture = PageFixture::new(extra_html);
        fixture.project.add_pair("#submit", GAP_ASSERTION);
        fixture
    }

    /// Widens the gap in the source, without reloading.
    fn widen_gap(&self) {
        self.site.replace_in_file("index.html", "margin-bottom:4px", "margin-bottom:14px");
    }

    /// Widens the gap in the source and reloads the page, so that `GAP_ASSERTION` passes.
    fn apply_fix(&self) {
        self.widen_gap();
        self.tab.reload_page();
    }

    fn append_css(&self, css: &str) {
        self.site.write_file("index.html", &format!("{}<style>{css}</style>", self.site.read_file("index.html")));
        self.tab.reload_page();
    }
}

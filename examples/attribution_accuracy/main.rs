//! Measures source attribution accuracy: injects one wrong value into a template's style sheets, and tests whether
//! `check` reports its location. The results are in docs/source.md.
//!
//! cargo run --example attribution_accuracy -- PROGRAM SEED ROUNDS DIRECTORY PAGE...
//!
//! DIRECTORY is an unpacked web template, and each PAGE is an HTML file in it. The browser cannot reach other hosts.

#[allow(dead_code)]
#[path = "../../tests/support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Value, json};
use support::browser::{Browser, Tab};
use support::project::Project;
use support::static_server::StaticServer;

const COLUMNS: [&str; 5] =
    ["cases", "first rule fixes it", "first rule is the injected one", "injected rule is listed", "no line"];

struct AttributionBench {
    site: StaticServer,
    project: Project,
    tab: Tab,
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [program, seed, rounds, directory, pages @ ..] = &args[..] else {
        eprintln!("usage: attribution_accuracy PROGRAM SEED ROUNDS DIRECTORY PAGE...");
        return ExitCode::from(2);
    };
    let (browser, project) = (Browser::acquire_headless(), Project::new(&Path::new(program).canonicalize().unwrap()));
    let bench = AttributionBench { site: StaticServer::new(), project, tab: browser.open_tab("about:blank") };
    for destination in [bench.site.resolve_path(""), bench.project.resolve_path("")] {
        assert!(
            Command::new("cp").args(["-R", &format!("{directory}/.")]).arg(destination).status().unwrap().success()
        );
    }
    bench.site.write_file("verdict_accuracy/nodes.js", include_str!("../verdict_accuracy/nodes.js"));
    bench.site.write_file("attribution_accuracy/sheets.js", include_str!("sheets.js"));
    bench.site.write_file("attribution_accuracy/injection.js", include_str!("injection.js"));
    bench.load_page(&pages[0]);
    bench.project.run_init(&browser, &bench.site.origin);

    let seed: usize = seed.parse().expect("SEED must be a number");
    let mut counts: BTreeMap<String, [usize; 5]> = BTreeMap::new();
    for round in 0..rounds.parse().expect("ROUNDS must be a number") {
        let page = &pages[(round + round / 10) % pages.len()];
        bench.load_page(page);
        let injection = bench.call_page_function("injectDefect", json!([seed * 100_003 + round * 7919, round]));
        let Some(file) = injection["location"]["file"].as_str() else { continue };
        let original = bench.site.read_file(file);
        // Disable the source map, because the Sass source that it refers to does not contain the injected value.
        bench.write_file(file, &injection["text"].as_str().unwrap().replace("sourceMappingURL", ""));
        bench.load_page(page);
        if let Some(scores) = bench.score_attribution(page, &injection) {
            for kind in [injection["expectation"]["kind"].as_str().unwrap(), "total"] {
                let sums = counts.entry(kind.to_owned()).or_default();
                sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += usize::from(score));
            }
        }
        bench.write_file(file, &original);
    }
    println!("{:9} {COLUMNS:?}", "");
    counts.iter().for_each(|(kind, sums)| println!("{kind:9} {sums:?}"));
    ExitCode::SUCCESS
}

impl AttributionBench {
    fn load_page(&self, page: &str) {
        self.tab.navigate_to("about:blank");
        self.tab.call_method("Network.clearBrowserCache", json!({}));
        self.tab.navigate_to(&self.site.resolve_url(page));
        self.tab.evaluate_script("document.fonts.ready.then(() => 0)");
    }

    fn write_file(&self, file: &str, text: &str) {
        self.site.write_file(file, text);
        self.project.write_file(file, text);
    }

    fn call_page_function(&self, function: &str, args: Value) -> Value {
        self.tab.evaluate_script(&format!(
            "import('/attribution_accuracy/injection.js').then((module) => module.{function}(...{args}))"
        ))
    }

    /// Returns one flag for each of `COLUMNS`, or `None` if the injected value does not produce a pair whose assertion
    /// fails.
    fn score_attribution(&self, page: &str, injection: &Value) -> Option<[bool; 5]> {
        let (selector, assertion) =
            (injection["expectation"]["selectors"][0].as_str()?, injection["assertion"].as_str()?);
        let pair =
            self.project.run_json(&["annotate", "--selector", selector, "--note", "trial", "--assert", assertion]).1;
        let id = pair["anchor_id"].as_str()?;
        let result = self.project.run_json(&["check", id]).1["results"][0].take();
        self.project.run_expecting_success(&["remove", id]);
        let rules = result["source"]["rules"].as_array().filter(|_| result["reason_code"] == "assertion_fails")?;
        let evaluation = self
            .call_page_function("evaluateAttribution", json!([injection["expectation"], injection["location"], rules]));
        let (rank, is_fixable) =
            (evaluation["rank"].as_i64().filter(|_| evaluation["fails"] == true)?, evaluation["isFixable"] == true);
        if rank != 0 {
            let label = if is_fixable { "another" } else { "WRONG" };
            println!("{label} {page} {assertion}, is {}\n  injected {}", result["after"], injection["what"]);
            rules.iter().take(3).for_each(|rule| {
                let [selector, declaration] = [&rule["selector"], &rule["declaration"]].map(Value::to_string);
                println!("  reported {selector:.60} {declaration} add {} on {}", rule["add"], rule["on"]);
            });
        }
        Some([true, is_fixable, rank == 0, rank >= 0, result["source"]["rules"][0]["line"].is_null()])
    }
}

//! Benchmarks each feature through each frontend, and against comparable tools. `examples/bench` installs those tools
//! and runs this program.
//!
//!     cargo run --example benchmarks -- PROGRAM PEERS [TEXT]
//!
//! With TEXT, runs only the workloads whose names contain one of the `|`-separated parts of TEXT.

mod checks;
mod commands;
mod images;
mod large_captures;
mod preview;
mod scenarios;
#[allow(dead_code)]
#[path = "../../tests/support/mod.rs"]
mod support;
mod timing;

use std::path::{Path, PathBuf};

struct BenchOptions {
    program: PathBuf,
    peers_directory: PathBuf,
    name_filter: String,
}

impl BenchOptions {
    fn is_selected(&self, name: &str) -> bool {
        self.name_filter.split('|').any(|text| name.contains(text))
    }
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let resolve_path_arg = |index: usize| {
        Path::new(args.get(index).expect("usage: benchmarks PROGRAM PEERS [TEXT]")).canonicalize().unwrap()
    };
    let bench = BenchOptions {
        program: resolve_path_arg(0),
        peers_directory: resolve_path_arg(1),
        name_filter: args.get(2).cloned().unwrap_or_default(),
    };
    let other_benchmarks = [
        ("compare", images::benchmark_compare as fn(&BenchOptions)),
        ("scenario", scenarios::benchmark_scenarios),
        ("large", large_captures::benchmark_large_captures),
        ("preview", preview::benchmark_preview),
        ("soak", checks::run_soak_test),
    ];
    checks::benchmark_checks(&bench);
    other_benchmarks
        .into_iter()
        .filter(|(name, _)| bench.is_selected(name))
        .for_each(|(_, run_benchmark)| run_benchmark(&bench));
}

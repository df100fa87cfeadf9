//! Benchmarks `compare` against odiff and blazediff as complete processes, with the same threshold, antialiasing
//! detection enabled and a diff image written.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::BenchOptions;
use crate::timing::{measure_medians, measure_peak_memory};

pub fn benchmark_compare(bench: &BenchOptions) {
    let (directory, temp_directory) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/sets/image-pairs"), tempfile::tempdir().unwrap());
    let Ok(files) = directory.read_dir() else {
        return println!("compare: cannot read the directory {}", directory.display());
    };
    let mut names: Vec<String> = files
        .flatten()
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix("-a.png")?.to_owned()))
        .collect();
    names.sort();
    // Run the native binaries directly, without their Node.js wrappers from npm.
    let odiff = bench
        .peers_directory
        .join("node_modules/@odiff")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("odiff");
    let programs: [(&Path, &[&str]); 3] = [
        (&bench.program, &["compare", "--threshold", "0.1"]),
        (&odiff, &["--antialiasing", "--threshold", "0.1"]),
        (&bench.peers_directory.join("bin/blazediff"), &["--antialiasing", "--threshold", "0.1"]),
    ];
    for name in names {
        let build_command = |program_index: usize| {
            let mut command = Command::new(programs[program_index].0);
            command
                .args(programs[program_index].1)
                .args(["a", "b"].map(|suffix| directory.join(format!("{name}-{suffix}.png"))));
            command
                .arg(format!("{program_index}.png"))
                .current_dir(temp_directory.path())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            command
        };
        let run_once = |program_index: usize| {
            assert!(matches!(build_command(program_index).status().unwrap().code(), Some(0 | 1 | 22)))
        };
        let times = measure_medians(11, false, [&mut || run_once(0), &mut || run_once(1), &mut || run_once(2)]);
        let [nodepact, odiff, blazediff] = [0, 1, 2].map(|program_index| {
            format!("{:6.1} ms {:3.0} MB", times[program_index], measure_peak_memory(build_command(program_index)))
        });
        println!(
            "compare: {name:14} ours {nodepact}   odiff {odiff}   blazediff {blazediff}   {:.1}x",
            times[1].min(times[2]) / times[0]
        );
    }
}

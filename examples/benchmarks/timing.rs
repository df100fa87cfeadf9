//! Measures elapsed time and memory use.

use std::process::Command;
use std::time::{Duration, Instant};

/// Runs `jobs` in rotation, so that variations in machine load affect them equally, and returns each job's median time
/// in milliseconds. The first round is a warm-up and is not counted.
///
/// If `should_idle` is true, sleeps before each job, because a browser is idle before a real call. A screenshot takes
/// one to two frames depending on its start time within a frame, so the delays are spread over one frame.
pub fn measure_medians<const N: usize>(run_count: usize, should_idle: bool, jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    measure_jobs(run_count, should_idle, &mut |_| (), jobs)
}

/// Like `measure_medians` with idle time. Calls `edit_page` before each job, with the number of jobs so far.
pub fn measure_after_edits<const N: usize>(
    run_count: usize,
    edit_page: &mut dyn FnMut(u32),
    jobs: [&mut dyn FnMut(); N],
) -> [f64; N] {
    measure_jobs(run_count, true, edit_page, jobs)
}

fn measure_jobs<const N: usize>(
    run_count: usize,
    should_idle: bool,
    prepare_job: &mut dyn FnMut(u32),
    mut jobs: [&mut dyn FnMut(); N],
) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for run in 0..=run_count {
        for (index, (job, times)) in jobs.iter_mut().zip(&mut times).enumerate() {
            prepare_job((run * N + index) as u32);
            if should_idle {
                std::thread::sleep(Duration::from_secs_f64(0.1 + run as f64 / run_count as f64 / 60.0));
            }
            let start_time = Instant::now();
            job();
            times.extend((run > 0).then(|| start_time.elapsed().as_secs_f64() * 1000.0));
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[run_count / 2]
    })
}

/// Runs `command` under GNU time and returns its peak resident memory in megabytes.
pub fn measure_peak_memory(command: Command) -> f64 {
    let mut timed_command = Command::new("/usr/bin/time");
    timed_command.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    timed_command.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let stderr = timed_command.current_dir(command.get_current_dir().unwrap_or(".".as_ref())).output().unwrap().stderr;
    String::from_utf8_lossy(&stderr).lines().last().unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Returns the current resident memory of the process `pid` in megabytes.
pub fn read_resident_memory(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let size = status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap();
    size.parse::<f64>().unwrap() * 1024.0 / 1e6
}

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    nodepact::frontend::cli::run_cli(std::env::args_os().skip(1).collect())
}

//! Terminal output. With `--json`, standard output receives exactly one JSON value.

use std::io::{self, BufRead, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::output::{CommandOutput, OutputPart};
use crate::service::Frontend;
use crate::store::files;
use crate::text::sanitize_for_terminal;

/// The minimum number of pairs for a progress counter. A smaller check finishes before the counter can be read.
const MIN_PAIRS_FOR_PROGRESS: usize = 50;

pub struct Terminal {
    pub is_json: bool,
}

/// Prints parts to standard output, until a write fails.
struct PartPrinter {
    writer: BufWriter<Stdout>,
    write_result: io::Result<()>,
}

impl PartPrinter {
    fn new() -> PartPrinter {
        PartPrinter { writer: BufWriter::with_capacity(64 << 10, io::stdout()), write_result: Ok(()) }
    }

    fn print_part(&mut self, part: OutputPart) -> bool {
        if self.write_result.is_ok() {
            let text = match part {
                OutputPart::Json(value) => value.to_string(),
                OutputPart::Text(text) => sanitize_for_terminal(&text),
            };
            self.write_result = self.writer.write_all(text.as_bytes());
        }
        self.write_result.is_ok()
    }

    /// A broken pipe, as with `| head`, is not an error: the exit code still reports the result.
    fn end_output(mut self) -> Result<()> {
        match self.write_result.and_then(|()| self.writer.write_all(b"\n")).and_then(|()| self.writer.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(files::make_io_error("write", Path::new("standard output"), &error))
            }
            _ => Ok(()),
        }
    }
}

impl Terminal {
    /// Prints a result that is not a command's, as JSON or text.
    pub fn print_result(&self, build_json: impl FnOnce() -> Value, build_text: impl FnOnce() -> String) -> Result<()> {
        let mut printer = PartPrinter::new();
        printer.print_part(if self.is_json { OutputPart::Json(build_json()) } else { OutputPart::Text(build_text()) });
        printer.end_output()
    }

    pub fn print_output(&self, output: &dyn CommandOutput) -> Result<()> {
        let mut printer = PartPrinter::new();
        let result = output.write_parts(self.is_json, &mut |part| printer.print_part(part));
        printer.end_output().and(result)
    }

    pub fn print_error(&self, error: &Error) {
        if !self.is_json || writeln!(io::stdout(), "{}", error.to_json()).is_err() {
            let _ = writeln!(io::stderr(), "{}", sanitize_for_terminal(&error.to_string()));
        }
    }
}

impl Frontend for Terminal {
    fn get_name(&self) -> &'static str {
        "cli"
    }

    fn is_user(&self) -> bool {
        true
    }

    fn print_message(&self, text: &str) {
        let text = sanitize_for_terminal(text);
        let _ = if self.is_json { writeln!(io::stderr(), "{text}") } else { writeln!(io::stdout(), "{text}") };
    }

    fn report_progress(&self, done: usize, total: usize) {
        if total >= MIN_PAIRS_FOR_PROGRESS && io::stderr().is_terminal() {
            let counter_text = if done < total { format!("Checked {done} of {total}") } else { String::new() };
            let _ = write!(io::stderr(), "\r\x1b[K{counter_text}");
        }
    }

    fn wait_for_enter(&self) -> bool {
        io::stdin().lock().read_line(&mut String::new()).is_ok_and(|length| length > 0)
    }

    fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    fn prompt_confirmation(&self, prompt: &str) -> bool {
        let (_, mut response) = (write!(io::stderr(), "{} [y/N] ", sanitize_for_terminal(prompt)), String::new());
        io::stdin().read_line(&mut response).is_ok() && ["y", "yes"].contains(&response.trim().to_lowercase().as_str())
    }
}

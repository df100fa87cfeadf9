//! The debug log, which `NODEPACT_LOG=debug` writes to standard error.
//!
//! Each line is `nodepact SECONDS CATEGORY MESSAGE`, where `SECONDS` is the time since the first line. A message must
//! contain no page text, typed text, cookie, token or API key: log names, counts, codes and URLs. Every line passes
//! through [`redact_text`], which removes the credentials in URLs. While the log is off, no message is formatted and no
//! clock is read.

use std::fmt;
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::url::redact::redact_text;

pub const ENVIRONMENT_VARIABLE: &str = "NODEPACT_LOG";

/// The time of the first use of the log, or `None` if the log is off.
static START_TIME: LazyLock<Option<Instant>> =
    LazyLock::new(|| std::env::var_os(ENVIRONMENT_VARIABLE).is_some_and(|level| level == "debug").then(Instant::now));

#[derive(Debug, Clone, Copy)]
pub enum Category {
    /// A step of a command, logged when it ends.
    Phase,
    /// A CDP command.
    Cdp,
    /// An operation that is repeated, and the reason.
    Retry,
    /// An error that is not reported to the user.
    Discarded,
    /// An input or the result of a verdict.
    Verdict,
}

pub fn is_enabled() -> bool {
    START_TIME.is_some()
}

/// Writes one line, as in `log_debug!(Retry, "attempt {attempt}")`. The arguments are only evaluated if the log is on.
macro_rules! log_debug {
    ($category:ident, $($message:tt)*) => {
        if $crate::debug_log::is_enabled() {
            $crate::debug_log::write_line($crate::debug_log::Category::$category, format_args!($($message)*));
        }
    };
}
pub(crate) use log_debug;

#[cold]
pub fn write_line(category: Category, message: fmt::Arguments) {
    let Some(start_time) = *START_TIME else { return };
    let category = format!("{category:?}").to_lowercase();
    let message = redact_text(&message.to_string()).replace(char::is_control, " ");
    let line = format!("nodepact {:8.3} {category:9} {message}\n", start_time.elapsed().as_secs_f64());
    // A single write keeps the lines of concurrent threads apart. A closed standard error must not fail the command.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

pub fn format_duration(duration: Duration) -> String {
    format!("{:.1} ms", duration.as_secs_f64() * 1000.0)
}

/// Logs the name and duration of a phase when it is dropped.
#[must_use = "the phase ends when the timer is dropped"]
pub struct PhaseTimer {
    name: &'static str,
    start_time: Option<Instant>,
}

pub fn start_phase(name: &'static str) -> PhaseTimer {
    PhaseTimer { name, start_time: is_enabled().then(Instant::now) }
}

impl Drop for PhaseTimer {
    fn drop(&mut self) {
        if let Some(start_time) = self.start_time {
            log_debug!(Phase, "{} ({})", self.name, format_duration(start_time.elapsed()));
        }
    }
}

pub trait DiscardError<T> {
    /// Like `Result::ok`, but logs the error code. `operation` names what failed. The error message is not logged,
    /// since it can quote the page.
    fn discard_error(self, operation: &str) -> Option<T>;
}

impl<T> DiscardError<T> for Result<T, Error> {
    fn discard_error(self, operation: &str) -> Option<T> {
        self.inspect_err(|error| log_debug!(Discarded, "{operation}: {}", error.code.name())).ok()
    }
}

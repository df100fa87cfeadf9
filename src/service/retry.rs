//! Retries an operation that a page change interrupted.

use crate::debug_log::log_debug;
use crate::error::{Code, Result};

/// Retries `operation` when the page reloads or re-renders during it, as happens with hot reload.
pub fn retry_on_page_change<T>(mut operation: impl FnMut() -> Result<T>) -> Result<T> {
    const MAX_ATTEMPTS: usize = 5;
    for attempt in 1..MAX_ATTEMPTS {
        match operation() {
            Err(error) if error.code == Code::PageChanged => {
                log_debug!(Retry, "the page changed during attempt {attempt} of {MAX_ATTEMPTS}");
            }
            result => return result,
        }
    }
    operation()
}

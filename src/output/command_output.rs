//! The interface through which a frontend presents the result of a command.

use serde_json::Value;

use crate::error::Result;
use crate::store::events::Event;

/// A command's typed result.
pub trait CommandOutput {
    /// Returns the JSON result that every frontend sends.
    fn to_json(&self) -> Value;

    /// Returns the human-readable form of the result, concise but complete.
    fn format_text(&self) -> String;

    /// Passes the JSON or the text to `write_part`, which returns `false` if it accepts no further part. A result whose
    /// size has no limit overrides this to pass many small parts. The CLI calls it once.
    fn write_parts(&self, is_json: bool, write_part: &mut dyn FnMut(OutputPart) -> bool) -> Result<()> {
        write_part(OutputPart::from_output(self, is_json));
        Ok(())
    }

    fn get_exit_status(&self) -> ExitStatus {
        ExitStatus::Success
    }

    /// Returns the PNG images that the caller requested inline.
    fn get_images(&self) -> &[Vec<u8>] {
        &[]
    }

    /// Returns the events to append to the activity log, in addition to the `call` event.
    fn get_events(&self) -> Vec<Event> {
        Vec::new()
    }

    /// Blocks until a server started by the command has stopped. The CLI calls this after printing the result.
    fn wait_for_shutdown(&self) {}
}

/// One of the consecutive parts of a printed result.
pub enum OutputPart {
    Json(Value),
    /// Whole lines of the text form, or the punctuation between the values of the JSON form.
    Text(String),
}

impl OutputPart {
    /// Returns the whole of `output` as one part.
    pub fn from_output(output: &(impl CommandOutput + ?Sized), is_json: bool) -> OutputPart {
        if is_json { OutputPart::Json(output.to_json()) } else { OutputPart::Text(output.format_text()) }
    }
}

/// A command's exit status, ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    Success,
    /// The command ran and its result is negative.
    Failure,
    /// The command could not produce a result.
    Error,
}

//! Redacts URL credentials from the text and JSON of another output.

use serde_json::Value;

use super::{CommandOutput, ExitStatus, OutputPart};
use crate::error::Result;
use crate::store::events::Event;
use crate::url::redact::{redact_json, redact_text};

pub struct RedactedOutput(pub Box<dyn CommandOutput>);

impl CommandOutput for RedactedOutput {
    fn to_json(&self) -> Value {
        redact_json(self.0.to_json())
    }

    fn format_text(&self) -> String {
        redact_text(&self.0.format_text()).into_owned()
    }

    fn write_parts(&self, is_json: bool, write_part: &mut dyn FnMut(OutputPart) -> bool) -> Result<()> {
        self.0.write_parts(is_json, &mut |part| {
            write_part(match part {
                OutputPart::Json(value) => OutputPart::Json(redact_json(value)),
                OutputPart::Text(text) => OutputPart::Text(redact_text(&text).into_owned()),
            })
        })
    }

    fn get_exit_status(&self) -> ExitStatus {
        self.0.get_exit_status()
    }

    fn get_images(&self) -> &[Vec<u8>] {
        self.0.get_images()
    }

    fn get_events(&self) -> Vec<Event> {
        self.0.get_events()
    }

    fn wait_for_shutdown(&self) {
        self.0.wait_for_shutdown();
    }
}

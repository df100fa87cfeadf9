//! The encodings of everything in the store. No other module knows a stored key, and this one opens no file.
//!
//! A released key never changes. To add a field, give it a key and a default, so that older files still decode. Raise
//! a format version only if an older nodepact would misread the file, and then add a fixture under `tests/fixtures`.

mod baseline;
pub mod delta;
mod event;
pub mod export;
mod history;
mod inventory;
pub mod log_line;
pub mod pair;
pub mod pairs_file;
mod runtime;
mod scenario;
mod snapshot_enums;
mod status;
mod step_lines;
mod stored;
mod unsaved_note;
mod version;
mod yaml_fields;

pub use baseline::{decode_baseline, encode_baseline};
pub use inventory::{decode_inventory, encode_inventory};
pub use status::{StatusFiles, StatusRecords, decode_status_files};
pub use step_lines::{read_step_lines, split_step_lines};
pub use stored::{FormatError, Stored, decode_valid_entries, parse_json, to_json_bytes};
pub use yaml_fields::make_node_error;

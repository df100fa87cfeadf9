//! The arguments and results of the calls into JavaScript, and their keys. No key here is stored, so any can be renamed
//! together with its use under `overlay/`.

mod attribution;
mod core_types;
mod format;
mod inventory;
mod locator;
mod matches;
mod measurement;
mod overlay;
mod pin;
mod recording;
mod scenario;

pub use attribution::*;
pub use format::{Argument, Probe};
pub use inventory::*;
pub use locator::*;
pub use matches::*;
pub use measurement::*;
pub use overlay::*;
pub use pin::{NoteSummary, PinDetails, PinImage, PinMessage, PinSideEffect};
pub use recording::*;
pub use scenario::*;

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use crate::page::probe::bundle;

    /// A misspelled key of an optional field, or of an argument, would otherwise be read as null with no error.
    #[test]
    fn every_key_occurs_in_the_javascript() {
        let lines = bundle::EMBEDDED_FILES.iter().flat_map(|file| file.get_text().lines());
        let code = lines.filter(|line| !line.trim_start().starts_with(['/', '*']));
        let identifiers: HashSet<&str> = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).collect();
        let sources = [
            include_str!("attribution.rs"),
            include_str!("core_types.rs"),
            include_str!("inventory.rs"),
            include_str!("locator.rs"),
            include_str!("matches.rs"),
            include_str!("measurement.rs"),
            include_str!("overlay.rs"),
            include_str!("pin.rs"),
            include_str!("scenario.rs"),
            include_str!("recording.rs"),
        ];
        let keys = sources.iter().flat_map(|source| source.split("\": ").filter_map(|text| text.rsplit_once('"')));
        let unknown_keys: Vec<&str> =
            keys.map(|(_, key)| key).filter(|key| !key.contains('\n') && !identifiers.contains(key)).collect();
        assert_eq!(unknown_keys, [""; 0]);
    }
}

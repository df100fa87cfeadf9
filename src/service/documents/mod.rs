//! Reads, edits and compares the versions of a document.

pub mod diff;
mod lookup;
pub mod read;
pub mod versions;
pub mod write;

pub use lookup::VersionRef;

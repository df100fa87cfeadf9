//! The results of the document commands.

pub mod diff;
pub mod read;
mod version_ref;
pub mod versions;
pub mod write;

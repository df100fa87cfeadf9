//! URL normalization and credential redaction.

pub mod redact;
pub mod route;

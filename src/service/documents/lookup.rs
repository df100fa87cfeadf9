//! Finds the version that a caller names by path, id or label.

use crate::error::Result;
use crate::service::ServiceContext;
use crate::store::events::VersionSummary;
use crate::store::versions::{Document, History, Version};

/// The document version that a result refers to.
#[derive(Debug, Clone)]
pub struct VersionRef {
    pub document: Document,
    pub version: Version,
}

impl VersionRef {
    pub fn to_summary(&self) -> VersionSummary {
        VersionSummary {
            file: self.document.file.clone(),
            id: self.version.id.clone(),
            label: self.version.label.clone(),
        }
    }
}

/// Opens the version `name` with its document's history, which holds the document lock.
pub(super) fn open_version(service: &ServiceContext, name: &str) -> Result<(History, Version)> {
    service.store()?.open_version(name.trim(), &service.get_base_directory()?)
}

/// Opens the history that contains the version `name`, even if the file has no current version.
pub(super) fn open_history(service: &ServiceContext, name: &str) -> Result<History> {
    Ok(service.store()?.resolve_version_name(name.trim(), &service.get_base_directory()?)?.0)
}

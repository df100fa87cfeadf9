//! The parameters that the document commands share.

use crate::commands::args::Param;

pub const VERSION_HELP: &str = "A document's path, for its current content, or a version's id or label.";
pub const VERSION: Param = Param::new_text("version_id", "VERSION", VERSION_HELP).into_required();
pub const FORK: Param =
    Param::new_switch("fork", "Allow a version other than the file's current one. The file is not modified.");

//! The names of temporary files, and the removal of those that a killed writer left.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

/// The name prefix of temporary files outside the store.
pub const EXTERNAL_PREFIX: &str = ".nodepact-";
/// The age at which a temporary file that was never locked counts as abandoned.
const MAX_AGE: Duration = Duration::from_secs(60);

/// Removes the abandoned temporary files beside `path`, which is a document or an output file.
pub fn remove_temporary_siblings(path: &Path) {
    let is_temporary = |name: &str| {
        let stem = name.strip_suffix(".tmp").or(name.strip_suffix(".old"));
        let key = stem.and_then(|stem| stem.strip_prefix(EXTERNAL_PREFIX));
        key.is_some_and(|key| key.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
    };
    let directory = path.parent().filter(|directory| !directory.as_os_str().is_empty());
    remove_abandoned_files(directory.unwrap_or(Path::new(".")), is_temporary);
}

/// Marks a new, empty temporary file as in use until it is closed. Other systems have only mandatory locks.
pub fn lock_temporary_file(file: &File) {
    if cfg!(unix) {
        let _ = file.lock();
    }
}

/// Whether `name` has the form `.PID-COUNT.tmp`.
pub(super) fn is_store_temporary_name(name: &str) -> bool {
    let numbers = name.strip_prefix('.').and_then(|name| name.strip_suffix(".tmp")?.split_once('-'));
    numbers.is_some_and(|(pid, count)| pid.parse::<u32>().is_ok() && count.parse::<u32>().is_ok())
}

/// Removes the abandoned files in `directory` whose name satisfies `is_temporary`.
pub(super) fn remove_abandoned_files(directory: &Path, is_temporary: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(&is_temporary) && is_abandoned(&entry.path()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_abandoned(path: &Path) -> bool {
    let Some(metadata) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) else { return false };
    // An `.old` file is a hard link, which keeps the document's modification time.
    #[cfg(unix)]
    let changed_at = Some(
        std::time::UNIX_EPOCH + Duration::from_secs(std::os::unix::fs::MetadataExt::ctime(&metadata).unsigned_abs()),
    );
    #[cfg(not(unix))]
    let changed_at = metadata.modified().ok().filter(|_| path.extension().is_some_and(|extension| extension == "tmp"));
    let is_expired = changed_at.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > MAX_AGE);
    // The writer of a `.tmp` file locks it before the first byte.
    let was_locked = cfg!(unix) && metadata.len() > 0 && path.extension().is_some_and(|extension| extension == "tmp");
    (was_locked || is_expired) && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

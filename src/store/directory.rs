//! The store directory: its creation, permissions, lock and shared paths.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::Limits;
use super::{files, journal, temporary_files};
use crate::debug_log::DiscardError;
use crate::error::{Code, Error, Result};
use crate::pair::Thresholds;

pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
const DEFAULT_DIRECTORY: &str = ".nodepact";
/// The names of the entries in a store directory, apart from temporary files.
#[cfg(unix)]
const ENTRY_NAMES: &str = ".gitignore activity.jsonl baseline confirmed.damaged.json confirmed.json diffs history.json \
    journal.json listening lock outbox.json previews report.html steer.yaml tasks.json token trails.json unsaved unsaved.json unsent.json verdicts.json versions";

#[derive(Debug, Clone)]
pub struct Store {
    pub(super) directory: PathBuf,
    /// The project root.
    pub(super) root: PathBuf,
    pub(super) limits: Limits,
    pub(super) thresholds: Thresholds,
}

/// Changes whenever the pairs, their verdicts or their status records are written.
#[derive(Debug, Clone, PartialEq)]
pub struct StoreStamp([files::FileStamp; 3]);

impl Store {
    pub fn read_stamp(&self) -> StoreStamp {
        StoreStamp(
            [self.pairs_path(), self.verdicts_path(), self.status_records_path()]
                .map(|path| files::read_file_stamp(&path)),
        )
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn exists(&self) -> bool {
        self.directory.is_dir()
    }

    /// Creates the store directory with a `.gitignore`. An existing directory with a non-default name gets no
    /// `.gitignore`.
    pub fn create_directory(&self) -> Result<()> {
        let is_owned = !self.exists() || self.directory.ends_with(DEFAULT_DIRECTORY);
        fs::create_dir_all(&self.directory).map_err(|error| files::make_io_error("create", &self.directory, &error))?;
        self.restrict_permissions();
        let gitignore_path = self.directory.join(".gitignore");
        if is_owned && !gitignore_path.exists() { files::replace_file(&gitignore_path, b"*\n") } else { Ok(()) }
    }

    /// Makes an existing store private, and completes an interrupted commit, before anything is read.
    pub(super) fn prepare_directory(&self) {
        self.restrict_permissions();
        if journal::get_journal_path(&self.directory).exists() {
            // Acquiring the lock replays the journal.
            self.acquire_lock().discard_error("replay journal.json");
        }
    }

    /// Removes the access of other users. A directory that `--store` or a link names is left as it is if it has other
    /// uses. A failure is ignored, so that a read-only store still opens.
    fn restrict_permissions(&self) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            const STICKY_BIT: u32 = 0o1000;
            let metadata = fs::metadata(&self.directory).ok().filter(fs::Metadata::is_dir);
            let Some(mode) = metadata.map(|metadata| metadata.permissions().mode()).filter(|mode| mode & 0o077 != 0)
            else {
                return;
            };
            let is_store_entry = |entry: fs::DirEntry| {
                let name = entry.file_name().to_string_lossy().into_owned();
                ENTRY_NAMES.split_whitespace().any(|known| known == name)
                    || temporary_files::is_store_temporary_name(&name)
            };
            let is_dedicated = (self.directory.ends_with(DEFAULT_DIRECTORY) && !self.directory.is_symlink())
                || (mode & STICKY_BIT == 0
                    && fs::read_dir(&self.directory).is_ok_and(|entries| entries.flatten().all(is_store_entry)));
            if is_dedicated {
                let _ = fs::set_permissions(&self.directory, fs::Permissions::from_mode(mode & 0o700));
            }
        }
    }

    /// Returns the store directory's path as it is displayed and stored.
    pub fn format_path(&self) -> String {
        self.to_relative_path(&self.directory)
    }

    /// Tests whether the store is writable, and returns a description of the result. Does not create the store.
    pub fn check_writable(&self) -> Result<String> {
        if !self.exists() {
            return Ok(format!("none yet; the first note creates {}", self.format_path()));
        }
        files::WriteBatch::default().add_durable_file(&self.pairs_path(), b"probe")?;
        Ok(format!("{} can be written", self.format_path()))
    }

    /// Writes `report.html` and returns its absolute path, so that the user can open it from any directory.
    pub fn save_report(&self, write_page: files::ContentWriter) -> Result<String> {
        let path = self.directory.join("report.html");
        files::replace_file_with(&path, write_page).map(|()| path.display().to_string())
    }

    /// Acquires the store lock, which is held until the returned file is dropped or the process exits.
    pub(super) fn acquire_lock(&self) -> Result<File> {
        if !self.exists() {
            self.create_directory()?;
        }
        let lock = files::lock_file(&self.directory.join("lock"), LOCK_TIMEOUT, "the store")?;
        journal::replay_journal(&self.directory);
        self.remove_temporary_files(&[""]);
        Ok(lock)
    }

    /// Removes abandoned temporary files from `subdirectories`. Call with the lock held, before any file is written.
    pub(super) fn remove_temporary_files(&self, subdirectories: &[&str]) {
        for directory in subdirectories.iter().map(|name| self.directory.join(name)).filter(|path| !path.is_symlink()) {
            temporary_files::remove_abandoned_files(&directory, temporary_files::is_store_temporary_name);
        }
    }

    /// Returns the store's subdirectory `name`, creating it if needed. Rejects a symbolic link, which a cloned
    /// repository could use to point outside the store.
    pub(super) fn ensure_subdirectory(&self, name: &str) -> Result<PathBuf> {
        let directory = self.directory.join(name);
        if directory.is_symlink() {
            let message = format!("{} is a symbolic link", self.to_relative_path(&directory));
            let hint = "Replace it with a regular directory, or move the whole store with --store.";
            return Err(Error::new(Code::FileError, message, hint));
        }
        if !directory.exists() {
            fs::create_dir_all(&directory).map_err(|error| files::make_io_error("create", &directory, &error))?;
        }
        Ok(directory)
    }

    pub(super) fn pairs_path(&self) -> PathBuf {
        self.directory.join("steer.yaml")
    }

    pub(super) fn status_records_path(&self) -> PathBuf {
        self.directory.join("confirmed.json")
    }

    pub(super) fn verdicts_path(&self) -> PathBuf {
        self.directory.join("verdicts.json")
    }

    pub(super) fn versions_directory(&self) -> PathBuf {
        self.directory.join("versions")
    }

    /// Returns `path` relative to the project root, or unchanged if it is outside the root.
    pub(super) fn to_relative_path(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

//! Reading, replacing and locking files, with errors that name the file and the next step.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use super::temporary_files;
use crate::error::{Code, Error, Result};

/// Far larger than any real settings file or pairs file.
const MAX_TEXT_BYTES: u64 = 64 << 20;
/// Large enough for the largest document encoded as JSON.
const MAX_INPUT_BYTES: u64 = 256 << 20;

/// Writes the content of a file, which need not be in memory as a whole.
pub type ContentWriter<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// A set of files that are all written to temporary paths before any is renamed, so that a full disk changes nothing.
#[derive(Default)]
pub struct WriteBatch {
    pending_renames: Vec<(PathBuf, PathBuf)>,
    /// The last temporary file, which its lock protects from cleanup. The store's lock protects the others.
    locked_file: Option<File>,
    is_external: bool,
}

impl WriteBatch {
    /// Creates a batch for the one file at `path`, outside the store. Removes abandoned temporary files beside it.
    pub fn new_for_external_file(path: &Path) -> WriteBatch {
        temporary_files::remove_temporary_siblings(path);
        WriteBatch { pending_renames: Vec::new(), locked_file: None, is_external: true }
    }

    /// Returns the path of each temporary file, and its destination.
    pub(super) fn get_renames(&self) -> &[(PathBuf, PathBuf)] {
        &self.pending_renames
    }

    /// Adds a file that cannot be regenerated. It is synced to disk before it replaces the old file.
    pub fn add_durable_file(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_temporary_file(path, &|file| file.write_all(bytes), true, OpenOptions::new())
    }

    /// Adds a file that the next check would regenerate. It is not synced.
    pub fn add_disposable_file(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.write_temporary_file(path, &|file| file.write_all(bytes), false, OpenOptions::new())
    }

    /// Adds a file that contains a secret. Other users can never open it.
    pub fn add_private_file(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create_new(true);
        self.write_temporary_file(path, &|file| file.write_all(bytes), false, options)
    }

    /// Adds a file that users edit, preserving its permissions and any symbolic link to it.
    pub fn add_editable_file(&mut self, path: &Path, text: &str) -> Result<()> {
        let path = canonicalize_path(path).unwrap_or_else(|_| path.to_owned());
        check_not_read_only(&path)?;
        self.add_durable_file(&path, text.as_bytes())?;
        let inherit_permissions = |(temporary_path, _): &(PathBuf, PathBuf)| {
            copy_permissions(&OpenOptions::new().write(true).open(temporary_path)?, &path)
        };
        self.pending_renames
            .last()
            .map_or(Ok(()), inherit_permissions)
            .map_err(|error| make_io_error("write", &path, &error))
    }

    /// Renames the temporary files to their target paths, in the order in which they were added.
    pub fn commit_files(mut self) -> Result<()> {
        for (temporary_path, path) in &self.pending_renames {
            fs::rename(temporary_path, path).map_err(|error| make_io_error("write", path, &error))?;
        }
        self.pending_renames.clear();
        Ok(())
    }

    fn commit_disposable_file(mut self, path: &Path, write_content: ContentWriter) -> Result<()> {
        self.write_temporary_file(path, write_content, false, OpenOptions::new())?;
        self.commit_files()
    }

    fn write_temporary_file(
        &mut self,
        path: &Path,
        write_content: ContentWriter,
        is_durable: bool,
        mut options: OpenOptions,
    ) -> Result<()> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let prefix = if self.is_external { temporary_files::EXTERNAL_PREFIX } else { "." };
        let temporary_path = path.with_file_name(format!(
            "{prefix}{}-{}.tmp",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        ));
        self.pending_renames.push((temporary_path.clone(), path.to_owned()));
        let mut write_file = || {
            let mut file = options.write(true).create(true).truncate(true).open(&temporary_path)?;
            temporary_files::lock_temporary_file(&file);
            write_content(&mut file)?;
            if is_durable { file.sync_all().map(|()| file) } else { Ok(file) }
        };
        self.locked_file = Some(write_file().map_err(|error| make_io_error("write", path, &error))?);
        Ok(())
    }
}

impl Drop for WriteBatch {
    fn drop(&mut self) {
        for (temporary_path, _) in &self.pending_renames {
            let _ = fs::remove_file(temporary_path);
        }
    }
}

/// Fails if `path` is read-only. A rename would otherwise replace the file regardless.
pub fn check_not_read_only(path: &Path) -> Result<()> {
    let is_denied = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
    let is_read_only = fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly());
    if is_read_only || OpenOptions::new().append(true).open(path).is_err_and(is_denied) {
        return Err(make_io_error("write", path, &io::Error::new(ErrorKind::PermissionDenied, "it is read-only")));
    }
    Ok(())
}

/// Copies the permissions of `old_path` to `file`, and its owner if the system allows.
pub fn copy_permissions(file: &File, old_path: &Path) -> io::Result<()> {
    let Ok(old_metadata) = fs::metadata(old_path) else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, Some(old_metadata.uid()), Some(old_metadata.gid()))
            .or_else(|_| fchown(file, None, Some(old_metadata.gid())));
    }
    file.set_permissions(old_metadata.permissions())
}

/// Opens or creates a store file. Rejects a symbolic link, which a cloned repository could use to point outside the
/// store.
pub fn open_store_file(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    if path.is_symlink() { Err(io::Error::other("it is a symbolic link")) } else { options.create(true).open(path) }
}

/// Like `Path::canonicalize`, but on Windows returns `C:\a` for `\\?\C:\a`, which equals no path from another source
/// and is not valid in a URL. The prefix is kept where it has an effect, as for a name that ends in a dot.
pub fn canonicalize_path(path: &Path) -> io::Result<PathBuf> {
    let canonical_path = fs::canonicalize(path)?;
    let plain_path = canonical_path.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(|rest| {
        PathBuf::from(rest.strip_prefix(r"UNC\").map_or_else(|| rest.to_owned(), |share| format!(r"\\{share}")))
    });
    let is_equivalent = |path: &PathBuf| std::path::absolute(path).is_ok_and(|absolute| absolute == *path);
    Ok(plain_path.filter(is_equivalent).unwrap_or(canonical_path))
}

/// Shortens the store file at `path` to `length`. On Windows, a handle that is open for appending cannot.
pub fn truncate_file(path: &Path, length: u64) -> io::Result<()> {
    open_store_file(path, OpenOptions::new().write(true))?.set_len(length)
}

/// Replaces one file atomically.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file_with(path, &|file| file.write_all(bytes))
}

pub fn replace_file_with(path: &Path, write_content: ContentWriter) -> Result<()> {
    WriteBatch::default().commit_disposable_file(path, write_content)
}

/// Writes to a user-specified `path`, which may be a device such as `/dev/null`, or a symbolic link.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    write_output_with(path, &|file| file.write_all(bytes))
}

pub fn write_output_with(path: &Path, write_content: ContentWriter) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if !metadata.is_file() => File::create(path)
            .and_then(|mut file| write_content(&mut file))
            .map_err(|error| make_io_error("write", path, &error)),
        _ => WriteBatch::new_for_external_file(path).commit_disposable_file(path, write_content),
    }
}

/// Reads a UTF-8 file. Returns `None` if it does not exist.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(metadata) if metadata.len() > MAX_TEXT_BYTES => Err(make_too_large_error(path, MAX_TEXT_BYTES)),
        _ => decode_utf8(read_bytes(path)?, path).map(Some),
    }
}

/// Reads the user-specified file or pipe, or standard input if `path` is `None`.
pub fn read_input(path: Option<&Path>) -> Result<String> {
    let (name, mut bytes) = (path.unwrap_or(Path::new("standard input")), Vec::new());
    let read_result = match path {
        Some(path) => File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)),
        None => io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes),
    };
    read_result.map_err(|error| make_io_error("read", name, &error))?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        Err(make_too_large_error(name, MAX_INPUT_BYTES))
    } else {
        decode_utf8(bytes, name)
    }
}

fn make_too_large_error(path: &Path, max_bytes: u64) -> Error {
    let message = format!("{} is larger than {} MiB", path.display(), max_bytes >> 20);
    Error::new(Code::LimitExceeded, message, "Check that it is the right file.")
}

/// Decodes `bytes` as UTF-8. The error message includes `path` and the likely encoding.
pub fn decode_utf8(bytes: Vec<u8>, path: &Path) -> Result<String> {
    let make_encoding_error = |encoding: &str| {
        let message = format!("{} is not UTF-8 but {encoding}", path.display());
        Error::new(Code::BadEncoding, message, "Save it as UTF-8. The file was not modified.")
    };
    // UTF-16 without a byte order mark can be valid UTF-8.
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..]) {
        return Err(make_encoding_error("UTF-16"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line =
            1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
        make_encoding_error(&format!("another encoding, such as GBK or Windows-1252 (see line {line})"))
    })
}

/// A file's modification time and size, which change on every write. `None` if the file does not exist.
pub type FileStamp = Option<(SystemTime, u64)>;

pub fn read_file_stamp(path: &Path) -> FileStamp {
    fs::metadata(path).ok().and_then(|file| Some((file.modified().ok()?, file.len())))
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| make_io_error("read", path, &error))
}

/// Whether the content of `file` equals `text`.
pub fn has_content(file: &mut File, text: &str) -> io::Result<bool> {
    file.rewind()?;
    let (mut reader, mut rest) = (BufReader::with_capacity(128 << 10, file), text.as_bytes());
    loop {
        let chunk = reader.fill_buf()?;
        match rest.strip_prefix(chunk) {
            Some(_) if chunk.is_empty() => return Ok(rest.is_empty()),
            Some(remainder) => rest = remainder,
            None => return Ok(false),
        }
        let length = chunk.len();
        reader.consume(length);
    }
}

/// Locks the file at `path`, waiting up to `timeout`. The system releases the lock when the process exits, even on a
/// crash.
pub fn lock_file(path: &Path, timeout: Duration, resource_name: &str) -> Result<File> {
    // Read access is enough to lock a file that is read-only or owned by another user.
    // On Windows, a file that is open only for appending cannot be locked.
    let file = File::open(path).or_else(|_| open_store_file(path, OpenOptions::new().read(true).append(true)));
    let file = file.map_err(|error| make_io_error("create", path, &error))?;
    let start_time = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(make_io_error("lock", path, &error)),
            Err(TryLockError::WouldBlock) if start_time.elapsed() > timeout => {
                let message = format!("another nodepact process has held {resource_name} for {} s", timeout.as_secs());
                return Err(Error::new(Code::Busy, message, "Wait for it to finish, or stop it, and try again."));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
        }
    }
}

pub fn make_io_error(action: &str, path: &Path, error: &io::Error) -> Error {
    let (code, hint) = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            (Code::DiskFull, "Free some space and try again. What was stored before is unchanged.")
        }
        ErrorKind::NotFound => (Code::FileError, "Check the path."),
        _ => (Code::FileError, "Check the path and its permissions, and try again."),
    };
    Error::new(code, format!("cannot {action} {}: {error}", path.display()), hint)
        .with_detail("path", path.to_string_lossy())
}

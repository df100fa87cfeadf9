//! Reads the project's source files by paths that a page supplied. No path can escape the root, even through a symbolic
//! link.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::Store;
use super::files::canonicalize_path;
use crate::attribution::locate::ProjectFiles;
use crate::sort::StableSort;

const MAX_FILE_BYTES: u64 = 32 << 20;
/// The maximum number of directory entries scanned in a search by file name, and of matching files tried.
const MAX_SCANNED_ENTRIES: usize = 20_000;
const MAX_SIMILAR_PATHS: usize = 8;
const EXCLUDED_DIRECTORIES: [&str; 3] = ["node_modules", "target", "__pycache__"];
const BUILD_DIRECTORIES: [&str; 4] = ["dist", "build", "out", "_site"];

pub struct ProjectSourceFiles {
    /// The canonical project root, or `None` if it could not be resolved.
    root: Option<PathBuf>,
    file_paths: OnceCell<Vec<String>>,
}

impl Store {
    pub fn open_source_files(&self) -> ProjectSourceFiles {
        ProjectSourceFiles { root: canonicalize_path(&self.root).ok(), file_paths: OnceCell::new() }
    }
}

impl ProjectFiles for ProjectSourceFiles {
    fn read_file(&self, path: &str) -> Option<(String, String)> {
        let root = self.root.as_ref()?;
        // On Windows, even resolving a network share's path connects to its host.
        let path = Some(path).filter(|path| !path.replace('\\', "/").starts_with("//"))?;
        let path = canonicalize_path(&root.join(path)).ok()?;
        let name = to_relative_path(root, &path)?;
        let is_hidden = name.rsplit('/').next()?.starts_with('.') || name.starts_with(".git/");
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES && !is_hidden)?;
        Some((name, String::from_utf8_lossy(&fs::read(path).ok()?).into_owned()))
    }

    fn find_similar_paths(&self, path: &str) -> Vec<String> {
        let count_common_segments =
            |candidate: &str| candidate.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b).count();
        let file_paths = self.list_paths();
        let max_common_count =
            file_paths.iter().map(|candidate| count_common_segments(candidate)).max().unwrap_or(0).max(1);
        let mut similar_paths: Vec<&String> =
            file_paths.iter().filter(|candidate| count_common_segments(candidate) == max_common_count).collect();
        similar_paths.sort_stable_by_key(|candidate| {
            (candidate.split('/').any(|directory| BUILD_DIRECTORIES.contains(&directory)), candidate.len(), *candidate)
        });
        similar_paths.into_iter().take(MAX_SIMILAR_PATHS).cloned().collect()
    }

    fn list_paths(&self) -> &[String] {
        self.file_paths.get_or_init(|| self.root.as_deref().map(list_files).unwrap_or_default())
    }
}

/// Lists files breadth-first. Symbolic links to directories are not followed.
fn list_files(root: &Path) -> Vec<String> {
    let (mut directories, mut files, mut scanned_count) = (VecDeque::from([root.to_owned()]), Vec::new(), 0);
    while let Some(directory) = directories.pop_front().filter(|_| scanned_count < MAX_SCANNED_ENTRIES) {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(MAX_SCANNED_ENTRIES - scanned_count) {
            let name = entry.file_name().to_string_lossy().into_owned();
            scanned_count += 1;
            match entry.file_type() {
                _ if name.starts_with('.') || EXCLUDED_DIRECTORIES.contains(&name.as_str()) => {}
                Ok(file_type) if file_type.is_dir() => directories.push_back(entry.path()),
                _ => files.extend(to_relative_path(root, &entry.path())),
            }
        }
    }
    files
}

fn to_relative_path(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

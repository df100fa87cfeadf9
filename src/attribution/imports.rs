//! Follows the imports of style sheets, with the file names that Sass, Less and bundlers try.

use std::rc::Rc;

use super::locate::SourceLocator;
use super::project_index::{is_foreign_path, is_vendored_path};
use super::source_file::SourceFile;
use super::{rule_search, url};

/// The maximum number of files that are followed through the imports of one style sheet.
const MAX_IMPORTED_FILES: usize = 300;

impl SourceLocator<'_> {
    /// Returns `file` and its transitive imports, except those in dependencies.
    pub(super) fn collect_own_imports(&self, file: &Rc<SourceFile>) -> Vec<Rc<SourceFile>> {
        let (mut files, mut next_index) = (vec![Rc::clone(file)], 0);
        while let Some(file) = files.get(next_index).filter(|_| files.len() < MAX_IMPORTED_FILES).cloned() {
            for name in list_file_imports(&file) {
                let found = self.resolve_import(&file, name);
                files.extend(found.filter(|found| files.iter().all(|known| known.path != found.path)));
            }
            next_index += 1;
        }
        files
    }

    pub(super) fn imports_package(&self, file: &SourceFile) -> bool {
        let is_local = |name: &str| name.trim_start_matches(['~', '@']).starts_with(['.', '/']);
        list_file_imports(file).any(|name| {
            is_foreign_path(name)
                || self.resolve_import(file, name).map_or(!is_local(name), |imported| is_vendored_path(&imported.path))
        })
    }

    fn resolve_import(&self, file: &SourceFile, name: &str) -> Option<Rc<SourceFile>> {
        let unprefixed_name = name.trim_start_matches(['@', '~', '$', '/']);
        let paths =
            [url::resolve_reference(&file.path, name), format!("src/{unprefixed_name}"), unprefixed_name.to_owned()];
        let candidates =
            paths.iter().filter(|path| !is_foreign_path(path)).flat_map(|path| list_import_candidates(path));
        candidates.into_iter().find_map(|path| self.load_file(&path))
    }
}

/// Excludes URLs and built-in modules such as `sass:math`.
fn list_file_imports(file: &SourceFile) -> impl Iterator<Item = &str> {
    rule_search::list_imports(file).into_iter().filter(|name| !name.contains(':'))
}

fn list_import_candidates(path: &str) -> Vec<String> {
    let (directory, name) = path.split_at(path.rfind('/').map_or(0, |index| index + 1));
    let suffixes = ["", ".scss", ".css", ".less", "/_index.scss", "/index.scss"];
    suffixes.iter().flat_map(|suffix| [format!("{path}{suffix}"), format!("{directory}_{name}{suffix}")]).collect()
}

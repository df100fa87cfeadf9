//! Locates a declaration whose style sheet does not lead to a source file, by searching the whole project.

use std::rc::Rc;

use super::cascade::Declaration;
use super::locate::{DeclarationQuery, SourceLocator, SourceMatch, StyleSheetInfo};
use super::project_index::{STYLE_FILES, find_dependency_path, is_library_path};
use super::source_file::{Position, SourceFile};
use super::{rule_search, url};
use crate::util::get_only_item;

impl SourceLocator<'_> {
    /// Searches all of the project's source for a rule whose style sheet names no source file, as one that a bundler
    /// injected or concatenated. The files of the element's components come first, because scoped rules repeat.
    pub(super) fn locate_by_project_search(
        &self,
        id: &str,
        style_sheet: &StyleSheetInfo,
        query: DeclarationQuery,
    ) -> Option<SourceMatch> {
        if style_sheet.is_css_in_js {
            return self.locate_in_scripts(query);
        }
        let is_other_file = |(url, _): &(String, Position)| {
            url::is_cross_host(url, self.page_url)
                || find_dependency_path(url).is_some()
                || (!style_sheet.is_inline
                    && self.load_exact_file(url).is_some_and(|file| !file.path.contains("dist/")))
        };
        let is_dependency = self
            .map_to_original(id, style_sheet, query)
            .is_some_and(|(name, ..)| find_dependency_path(&name).is_some());
        if is_dependency
            || style_sheet.source_path.is_some()
            || style_sheet.served_location.as_ref().is_some_and(is_other_file)
        {
            return None;
        }
        self.search_style_files(query)
    }

    /// Locates the source of a rule in `file`, if that is a minified build of the project's own style sheets.
    pub(super) fn locate_unminified(&self, file: &SourceFile, query: DeclarationQuery) -> Option<SourceMatch> {
        let is_own_build = file.path.ends_with(".min.css") && !is_library_path(&file.path.replace(".min.", "."));
        is_own_build.then(|| self.search_style_files(query))?
    }

    fn search_style_files(&self, query: DeclarationQuery) -> Option<SourceMatch> {
        let files = self.list_source_files(STYLE_FILES);
        let files: Vec<Rc<SourceFile>> =
            files.iter().filter(|file| rule_search::has_rule(file, query.block)).cloned().collect();
        let search_file = |file: &Rc<SourceFile>| query.search_files(&self.collect_own_imports(file));
        let matches: Vec<SourceMatch> = files.iter().filter_map(search_file).collect();
        let is_unique = matches.windows(2).all(|pair| pair[0].0.path == pair[1].0.path && pair[0].1 == pair[1].1);
        if is_unique {
            return matches.into_iter().next();
        }
        // A component's style sheet is in its file or has its name.
        let get_stem = |path: &'_ str| {
            path[..path.rfind('/').unwrap_or(0)].to_owned()
                + path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
        };
        let mut sources = [false, true]
            .into_iter()
            .flat_map(|is_enclosing| self.iter_sources(query.markup, query.metadata, is_enclosing));
        sources.find_map(|source| {
            // The root element of a component also matches the scoped rules of its parent.
            let selector = &query.block.matching_selector;
            if selector.contains("[data-v-") && !selector.contains(source.site?.scope_id.as_deref()?) {
                return None;
            }
            let is_imported = |file: &SourceFile| {
                file.path.rsplit('/').next().is_some_and(|name| source.file.text.contains(&format!("/{name}")))
            };
            let own_files = files.iter().filter(|file| get_stem(&file.path) == get_stem(&source.file.path));
            get_only_item(own_files)
                .or_else(|| get_only_item(files.iter().filter(|file| is_imported(file))))
                .and_then(search_file)
        })
    }

    /// Locates a variable in Tailwind's `@theme`, which has no selector to search for.
    pub(super) fn locate_theme_variable(&self, declaration: &Declaration) -> Option<SourceMatch> {
        let files = declaration.name.starts_with("--").then(|| self.list_source_files(STYLE_FILES))?;
        get_only_item(files.iter().filter(|file| file.text.contains("@theme")).flat_map(|file| {
            let scopes = file.get_outline().0.iter().filter(|scope| scope.prelude.text.starts_with("@theme"));
            let statements = scopes.flat_map(|scope| &scope.statements).filter(|statement| {
                statement.as_declaration().is_some_and(|(name, value)| {
                    name == declaration.name && rule_search::can_compile_to(value, &declaration.value)
                })
            });
            statements.map(|statement| SourceMatch(Rc::clone(file), statement.offset, Some(statement.text.clone())))
        }))
    }
}

//! Locates a declaration in source files. The strategies are tried in order, and a line is reported only if the file's
//! content confirms it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::cascade::{BlockOwner, Declaration, DeclarationBlock};
use super::component_metadata::ComponentMetadata;
use super::library_style::ThemeToken;
use super::project_index::{find_dependency_path, is_foreign_path, is_library_path, is_vendored_path};
use super::rule_search::{self, StatementMatch};
use super::source_file::{Position, SourceFile, find_word_offsets};
use super::sourcemap::SourceMap;
use super::tag_search::{self, ElementMarkup};
use super::value::is_name_char;
use super::{AttributedRule, MAX_DISPLAY_LENGTH, RuleKind, SourceLocation, truncate_start, truncate_text, url};
use crate::url::route::strip_query;
use crate::util::get_only_item;

/// Access to the project's files. No path resolves outside the project root.
pub trait ProjectFiles {
    /// `path` is absolute or relative to the root. Returns the root-relative path and the file's text.
    fn read_file(&self, path: &str) -> Option<(String, String)>;

    /// Returns the files whose paths share the longest suffix with `path`, best match first.
    fn find_similar_paths(&self, path: &str) -> Vec<String>;

    /// Returns the root-relative paths of the files outside hidden directories and `node_modules`.
    fn list_paths(&self) -> &[String];
}

/// Access to resources that are only available through the page.
pub trait PageFiles {
    fn get_style_sheet(&self, id: &str) -> Option<StyleSheetInfo>;

    /// Returns `None` if `url` is on another host.
    fn fetch_text(&self, url: &str) -> Option<String>;

    fn list_script_urls(&self) -> Vec<String>;
}

#[derive(Debug, Clone, Default)]
pub struct StyleSheetInfo {
    /// The URL of the file or document that contains the style sheet, and the start position in it. `None` if a script
    /// created the style sheet.
    pub served_location: Option<(String, Position)>,
    /// Whether it is a `<style>` element. The browser also reports a `served_location` for one that a script wrote as
    /// markup.
    pub is_inline: bool,
    /// The source file from which a development server generated the style sheet.
    pub source_path: Option<String>,
    pub source_map_url: Option<String>,
    /// Whether Emotion or styled-components created the style sheet.
    pub is_css_in_js: bool,
}

/// A source map and the base URL of its sources.
type BasedSourceMap = Rc<(String, SourceMap)>;

pub struct SourceLocator<'a> {
    pub(super) page_url: &'a str,
    pub(super) page_files: &'a dyn PageFiles,
    /// The project file that corresponds to the page's document.
    pub(super) document: OnceCell<Option<Rc<SourceFile>>>,
    pub(super) project: &'a dyn ProjectFiles,
    pub(super) files_by_kind: RefCell<HashMap<&'static str, Rc<[Rc<SourceFile>]>>>,
    pub(super) theme_tokens: OnceCell<Vec<ThemeToken>>,
    files: RefCell<HashMap<String, Option<Rc<SourceFile>>>>,
    maps: RefCell<HashMap<String, Option<BasedSourceMap>>>,
}

/// A declaration to locate for an element. If `declaration` is `None`, the rule itself is located.
#[derive(Clone, Copy)]
pub struct DeclarationQuery<'a> {
    pub block: &'a DeclarationBlock,
    pub declaration: Option<&'a Declaration>,
    pub markup: &'a ElementMarkup,
    pub metadata: Option<&'a ComponentMetadata>,
    /// The parent's markup and metadata, if the rule's selector matches through the parent.
    pub parent: Option<(&'a ElementMarkup, Option<&'a ComponentMetadata>)>,
}

/// A file, a byte offset in it, and the source text at that offset if it may differ from the browser's text.
pub(super) struct SourceMatch(pub Rc<SourceFile>, pub usize, pub Option<String>);

impl<'a> SourceLocator<'a> {
    /// `page_url` is the URL of the document.
    pub fn new(page_url: &'a str, page_files: &'a dyn PageFiles, project: &'a dyn ProjectFiles) -> SourceLocator<'a> {
        SourceLocator {
            page_url,
            page_files,
            project,
            document: OnceCell::new(),
            files_by_kind: RefCell::default(),
            theme_tokens: OnceCell::new(),
            files: RefCell::default(),
            maps: RefCell::default(),
        }
    }

    /// Returns the rule for `query`, followed by the definition of the Sass variable that its declaration uses, if any.
    pub fn locate_rules(&self, query: DeclarationQuery) -> Vec<AttributedRule> {
        let DeclarationQuery { block, declaration, .. } = query;
        let selector = match &block.owner {
            BlockOwner::StyleAttribute => "style attribute".to_owned(),
            BlockOwner::PresentationalAttribute => "attribute".to_owned(),
            _ => truncate_text(block.selectors.first().map_or("", String::as_str), MAX_DISPLAY_LENGTH),
        };
        let declaration = declaration.map(|declaration| truncate_text(&declaration.format_text(), MAX_DISPLAY_LENGTH));
        let mut rule = AttributedRule { selector, declaration, ..AttributedRule::default() };
        let BlockOwner::StyleSheet(id) = &block.owner else {
            return match self.locate_inline_style(query) {
                Some(location) => {
                    self.locate_bound_prop(query).into_iter().chain([AttributedRule { location, ..rule }]).collect()
                }
                None => vec![AttributedRule { kind: RuleKind::Library, ..rule }],
            };
        };
        let mut style_sheet = self.page_files.get_style_sheet(id).unwrap_or_default();
        let source_match =
            self.locate_by_source_map(id, &style_sheet, query).or_else(|| self.locate_by_position(&style_sheet, query));
        if source_match.is_none() && style_sheet.is_inline {
            style_sheet.served_location.take_if(|(url, start)| {
                self.fetch_served_file(url).and_then(|file| query.match_at_position(&file, *start)).is_none()
            });
        }
        let source_match = source_match
            .or_else(|| self.locate_by_rule_search(&style_sheet, query))
            .or_else(|| self.locate_by_script_text(&style_sheet, query))
            .or_else(|| self.locate_by_project_search(id, &style_sheet, query))
            .or_else(|| self.locate_theme_variable(query.declaration?))
            .map(|source_match| self.locate_unminified(&source_match.0, query).unwrap_or(source_match));
        if let Some((class, location)) =
            self.locate_utility_class(query, &style_sheet, source_match.as_ref().map(|SourceMatch(file, ..)| &**file))
        {
            return vec![AttributedRule { location, utility_class: Some(class), ..rule }];
        }
        let to_library_rule = |location: SourceLocation| {
            let selector =
                Some(&block.matching_selector).filter(|selector| !selector.is_empty()).unwrap_or(&rule.selector);
            let selector = truncate_start(
                &truncate_text(&rule_search::remove_generated_prefix(selector), usize::MAX),
                MAX_DISPLAY_LENGTH,
            );
            vec![AttributedRule {
                location: to_library_location(location),
                selector,
                kind: RuleKind::Library,
                ..rule.clone()
            }]
        };
        let Some(SourceMatch(file, offset, source_text)) = source_match else {
            let location = self.get_fallback_location(id, &style_sheet, query);
            let file = location.file.as_ref().filter(|name| !is_library_path(name) && !name.contains("://"));
            // A style sheet that imports a package also contains that package's rules.
            return match file.and_then(|name| self.load_file(name)) {
                Some(file) if !self.collect_own_imports(&file).iter().any(|file| self.imports_package(file)) => {
                    vec![AttributedRule { location, ..rule }]
                }
                Some(_) => to_library_rule(SourceLocation::default()),
                None => to_library_rule(location),
            };
        };
        if is_library_path(&file.path) {
            return to_library_rule(file.to_location(offset));
        }
        rule.location = file.to_location(offset);
        let Some(source_text) = source_text.filter(|_| rule.declaration.is_some()) else { return vec![rule] };
        if source_text.contains(':') && !source_text.starts_with('@') {
            rule.declaration = Some(truncate_text(&source_text, MAX_DISPLAY_LENGTH));
        }
        let has_variable = source_text.contains(['$', '@']) && !style_sheet.is_css_in_js;
        let files = if has_variable { self.collect_own_imports(&file) } else { Vec::new() };
        let definition =
            rule_search::find_variable_definition(&files, &source_text).map(|StatementMatch { file, statement }| {
                AttributedRule {
                    location: file.to_location(statement.offset),
                    declaration: Some(truncate_text(&statement.text, MAX_DISPLAY_LENGTH)),
                    ..rule.clone()
                }
            });
        [rule].into_iter().chain(definition).collect()
    }

    /// Applies `matcher` to the project file for `name`, a URL or path. If that file does not exist, tries the files
    /// with similar paths.
    pub(super) fn search_project_files<T>(
        &self,
        name: &str,
        matcher: impl Fn(&Rc<SourceFile>) -> Option<T>,
    ) -> Option<T> {
        if url::is_cross_host(name, self.page_url) {
            return None;
        }
        match self.load_exact_file(name) {
            Some(file) => matcher(&file),
            None if is_foreign_path(name) => None,
            None => {
                let similar_paths = self.project.find_similar_paths(&url::to_file_path(name));
                similar_paths.iter().filter_map(|path| self.load_file(path)).find_map(|file| matcher(&file))
            }
        }
    }

    /// Loads the source map of the file at `owner_url`, cached by `key`. `get_reference` returns the map's URL as
    /// written in that file.
    pub(super) fn load_source_map(
        &self,
        key: &str,
        owner_url: &str,
        get_reference: impl FnOnce() -> Option<String>,
    ) -> Option<BasedSourceMap> {
        let read_map = || {
            let url = url::resolve_reference(owner_url, &get_reference()?);
            if let Some(text) = url::decode_data_url(&url) {
                return Some(Rc::new((owner_url.to_owned(), SourceMap::from_json_text(&text)?)));
            }
            let map = match self.load_exact_file(&url).filter(|_| !url::is_cross_host(&url, self.page_url)) {
                Some(file) => SourceMap::from_json_text(&file.text),
                None => SourceMap::from_json_text(&self.page_files.fetch_text(&url)?),
            };
            Some(Rc::new((url, map?)))
        };
        self.maps.borrow_mut().entry(key.to_owned()).or_insert_with(read_map).clone()
    }

    pub(super) fn load_exact_file(&self, name: &str) -> Option<Rc<SourceFile>> {
        let path = url::to_file_path(name);
        self.load_file(&path).or_else(|| self.load_file(path.trim_start_matches('/')))
    }

    pub(super) fn load_file(&self, path: &str) -> Option<Rc<SourceFile>> {
        let read_file = || self.project.read_file(path).map(|(path, text)| Rc::new(SourceFile::new(&path, &text)));
        self.files.borrow_mut().entry(path.to_owned()).or_insert_with(read_file).clone()
    }

    /// Returns the server's response for `url`, cached.
    pub(super) fn fetch_served_file(&self, url: &str) -> Option<Rc<SourceFile>> {
        let fetch_file = || Some(Rc::new(SourceFile::new(url, &self.page_files.fetch_text(url)?)));
        self.files.borrow_mut().entry(url.to_owned()).or_insert_with(fetch_file).clone()
    }

    /// Maps `query` through the style sheet's source map. Returns the source's URL, its text if the map embeds it, and
    /// the position.
    pub(super) fn map_to_original(
        &self,
        id: &str,
        style_sheet: &StyleSheetInfo,
        query: DeclarationQuery,
    ) -> Option<(String, Option<String>, Position)> {
        let owner =
            style_sheet.source_path.as_deref().or(style_sheet.served_location.as_ref().map(|(url, _)| url.as_str()));
        let (base, map) =
            &*self.load_source_map(id, owner.unwrap_or(self.page_url), || style_sheet.source_map_url.clone())?;
        // Some source maps only contain the start positions of rules.
        let (original, position) = map
            .find_original_position(query.get_position()?)
            .or_else(|| map.find_original_position(query.block.position?))?;
        Some((url::resolve_reference(base, &original.name), original.content.clone(), position))
    }

    fn locate_by_source_map(
        &self,
        id: &str,
        style_sheet: &StyleSheetInfo,
        query: DeclarationQuery,
    ) -> Option<SourceMatch> {
        let (name, _, position) = self.map_to_original(id, style_sheet, query)?;
        self.search_project_files(&name, |file| {
            query.match_mapped_line(file, position).or_else(|| query.search_files(&[Rc::clone(file)]))
        })
    }

    fn locate_by_position(&self, style_sheet: &StyleSheetInfo, query: DeclarationQuery) -> Option<SourceMatch> {
        let (url, start) = style_sheet.served_location.as_ref()?;
        self.search_project_files(url, |file| query.match_at_position(file, *start))
    }

    fn locate_by_rule_search(&self, style_sheet: &StyleSheetInfo, query: DeclarationQuery) -> Option<SourceMatch> {
        let search_with_imports = |file: &Rc<SourceFile>| query.search_files(&self.collect_own_imports(file));
        match style_sheet.source_path.as_ref().or(style_sheet.served_location.as_ref().map(|(url, _)| url)) {
            Some(name) if !is_foreign_path(name) => self.search_project_files(name, search_with_imports),
            _ => None,
        }
    }

    /// A style sheet that a script created may occur verbatim in that script.
    fn locate_by_script_text(&self, style_sheet: &StyleSheetInfo, query: DeclarationQuery) -> Option<SourceMatch> {
        let body = query
            .block
            .body
            .as_ref()
            .filter(|_| {
                style_sheet.served_location.is_none() && style_sheet.source_path.is_none() && !style_sheet.is_css_in_js
            })?
            .1
            .trim();
        let names = self.page_files.list_script_urls().into_iter().chain([self.page_url.to_owned()]);
        let files: Vec<Rc<SourceFile>> =
            names.filter_map(|name| self.search_project_files(&name, |file| Some(Rc::clone(file)))).collect();
        let (selector, mut source_matches) = (query.block.matching_selector.as_str(), Vec::new());
        for file in files {
            let body = if file.text.contains("\r\n") { body.replace('\n', "\r\n") } else { body.to_owned() };
            for (start, _) in file.text.match_indices(&body).filter(|_| !body.is_empty()) {
                let head = file.text[..start].trim_end().strip_suffix('{').unwrap_or_default().trim_end();
                let offset = match query.declaration {
                    Some(declaration) => {
                        tag_search::find_property_offset(&body, declaration).map(|offset| start + offset)
                    }
                    None => head.len().checked_sub(selector.len()),
                };
                source_matches.extend(
                    offset
                        .filter(|_| head.ends_with(selector))
                        .map(|offset| SourceMatch(Rc::clone(&file), offset, None)),
                );
            }
        }
        get_only_item(source_matches)
    }

    /// Returns a fallback location when no project file confirms the declaration. Its line, if any, refers to the
    /// served content.
    fn get_fallback_location(&self, id: &str, style_sheet: &StyleSheetInfo, query: DeclarationQuery) -> SourceLocation {
        let served = style_sheet.served_location.as_ref().map(|(url, _)| url);
        let name = style_sheet.source_path.as_ref().or(served);
        let exact_file = name.and_then(|name| {
            self.search_project_files(name, |file| {
                self.load_exact_file(name).filter(|exact_file| exact_file.path == file.path)
            })
        });
        if let Some(file) = exact_file {
            return SourceLocation::from_file(&file.path);
        }
        let mapped = self.map_to_original(id, style_sheet, query).and_then(|(name, content, position)| {
            // If a project copy exists but did not confirm the line, it is newer than the source map.
            let content = content.filter(|_| self.load_exact_file(&name).is_none())?;
            let SourceMatch(file, offset, _) = query.match_mapped_line(
                &Rc::new(SourceFile::new(&truncate_text(&name, MAX_DISPLAY_LENGTH), &content)),
                position,
            )?;
            Some(file.to_location(offset))
        });
        let position = style_sheet
            .served_location
            .as_ref()
            .zip(query.get_position())
            .map(|((_, start), position)| position.offset_by(*start));
        mapped.unwrap_or(SourceLocation {
            file: name.map(|name| truncate_text(strip_query(name), MAX_DISPLAY_LENGTH)),
            line_column: position
                .filter(|_| style_sheet.source_path.is_none())
                .map(|position| (position.line + 1, position.column + 1)),
        })
    }
}

/// Returns a location in a dependency relative to its `node_modules`, and none for build output or another local file
/// that is not vendored.
fn to_library_location(location: SourceLocation) -> SourceLocation {
    let name = location.file.as_deref().unwrap_or_default();
    match find_dependency_path(name) {
        Some(path) => SourceLocation { file: Some(path.to_owned()), ..location },
        None if is_foreign_path(name) => SourceLocation::default(),
        None if name.starts_with("http") || (is_vendored_path(name) && !name.starts_with(['/', '.'])) => location,
        None => SourceLocation::default(),
    }
}

impl DeclarationQuery<'_> {
    /// Returns the position of the declaration or rule in its style sheet.
    fn get_position(self) -> Option<Position> {
        self.declaration.map_or(self.block.position, |declaration| declaration.position)
    }

    /// Verifies the browser's position against `file`, in which the style sheet begins at `start`.
    fn match_at_position(self, file: &Rc<SourceFile>, start: Position) -> Option<SourceMatch> {
        let ((body_position, body), position) = (self.block.body.as_ref()?, self.get_position()?);
        let first_word =
            self.block.selectors.first()?.split(|character| !is_name_char(character) && character != '.').next()?;
        file.verify_text_at(body_position.offset_by(start), body)?;
        self.block.position.map_or(Some(0), |position| file.verify_text_at(position.offset_by(start), first_word))?;
        let name = self.declaration.map_or("", |declaration| &declaration.name);
        Some(SourceMatch(Rc::clone(file), file.verify_text_at(position.offset_by(start), name)?, None))
    }

    pub(super) fn search_files(self, files: &[Rc<SourceFile>]) -> Option<SourceMatch> {
        let StatementMatch { file, statement } = rule_search::find_statement(files, self.block, self.declaration)?;
        let file = files.iter().find(|other| other.path == file.path)?;
        Some(SourceMatch(Rc::clone(file), statement.offset, Some(statement.text.clone())))
    }

    /// Verifies the source map's `position` against the text of that line in `file`.
    fn match_mapped_line(self, file: &Rc<SourceFile>, position: Position) -> Option<SourceMatch> {
        let ((start, line), offset) = (file.get_line(position.line)?, file.to_offset(position)?);
        let rest = &line[offset - start..];
        let Some(Declaration { name, value, .. }) = self.declaration else {
            let word = rest.split(|character| !is_name_char(character)).find(|word| !word.is_empty())?;
            let is_selector = self.block.matching_selector.contains(word) && !rest.split('{').next()?.contains(';');
            return is_selector.then(|| SourceMatch(Rc::clone(file), offset, None));
        };
        let is_interpolated = rest.split(':').next()?.contains("#{") && !rest.trim_end().ends_with(['{', ',']);
        let name_offset =
            if is_interpolated { 0 } else { find_word_offsets(rest.split('}').next()?, name, is_name_char).next()? };
        let source_text = rest[name_offset..].split(';').next()?;
        let source_text =
            if source_text.contains("#{") { source_text } else { source_text.split('}').next()? }.trim_end();
        let is_match = rule_search::can_compile_to(source_text.split_once(':')?.1, value);
        is_match.then(|| SourceMatch(Rc::clone(file), offset + name_offset, Some(source_text.to_owned())))
    }
}

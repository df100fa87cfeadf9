//! Locates declarations that are edited in an element's tag: those in its `style` attribute, and those that a utility
//! class generates.

use super::component::ElementSource;
use super::locate::{DeclarationQuery, SourceLocator, StyleSheetInfo};
use super::project_index::{STYLE_FILES, is_library_path};
use super::props::Usage;
use super::source_file::{SourceFile, find_word_offsets};
use super::tag_search;
use super::value::{has_common_value, is_name_char, is_same_value, normalize_name};
use super::{AttributedRule, MAX_DISPLAY_LENGTH, SourceLocation, truncate_text};
use crate::util::get_only_item;

/// Substrings that identify a style sheet into which a tool generates utility classes.
const GENERATOR_MARKERS: [&str; 3] = ["@tailwind", "tailwindcss", "@unocss"];

/// The number of tags that may pass a class or a style to an element, including its own.
const MAX_SEARCHED_TAGS: usize = 4;

impl SourceLocator<'_> {
    /// Returns `None` if a library's component sets the style.
    pub(super) fn locate_inline_style(&self, query: DeclarationQuery) -> Option<SourceLocation> {
        let found = self.search_tags(query, |tag| tag_search::find_property_offset(tag, query.declaration?));
        found.or_else(|| {
            let Some(source) = self.find_element_source(query.markup, query.metadata) else {
                return Some(SourceLocation::default());
            };
            let file_location = source.is_own_tag().then(|| SourceLocation::from_file(&source.file.path));
            locate_style_object(&source, query).or(file_location)
        })
    }

    /// Locates the prop or input from which a component computes a declaration of its element's `style`.
    pub(super) fn locate_bound_prop(&self, query: DeclarationQuery) -> Option<AttributedRule> {
        let (declaration, mut sources) = (query.declaration?, self.iter_sources(query.markup, query.metadata, false));
        let ElementSource { file, tag, .. } = sources.next()?;
        let tag_text = &file.text[tag?.opening];
        let assigned = tag_text[tag_search::find_property_offset(tag_text, declaration)?..].split_once([':', '='])?.1;
        let expression = assigned.trim_start_matches(['"', ' ']).split([',', '"', ';', '>']).next()?;
        let usage = sources.next()?;
        let attributes = usage.tag.as_ref()?.list_attributes(&usage.file.text);
        let attribute = get_only_item(attributes.iter().filter(|attribute| {
            find_word_offsets(expression, attribute.name, is_name_char).next().is_some()
                && attribute.literal.is_some_and(|literal| has_common_value(literal, &declaration.value))
        }))?;
        Some(AttributedRule {
            location: usage.file.to_location(attribute.offset),
            declaration: Some(truncate_text(&attribute.text, MAX_DISPLAY_LENGTH)),
            ..Usage::from_source(&usage)?.to_rule()
        })
    }

    /// If the rule is a utility that should not be edited, returns its class and the location where the element
    /// receives that class. `rule_file` is the file that contains the rule.
    pub(super) fn locate_utility_class(
        &self,
        query: DeclarationQuery,
        style_sheet: &StyleSheetInfo,
        rule_file: Option<&SourceFile>,
    ) -> Option<(String, SourceLocation)> {
        let find_parent_class = || {
            let (markup, metadata) = query.parent?;
            let query = DeclarationQuery { markup, metadata, ..query };
            Some((find_utility_class(query, true)?, query))
        };
        let ((class, query), block) =
            (find_utility_class(query, false).map(|class| (class, query)).or_else(find_parent_class)?, query.block);
        let has_unknown_source = rule_file.is_none() && style_sheet.source_path.is_none();
        let is_generated = match rule_file {
            Some(file) => is_generated_class_name(class) && file.text.contains("--tw-"),
            None => block.layer.contains("utilities") || self.has_generator(style_sheet),
        };
        // Bootstrap and similar frameworks mark every declaration of a utility class as important.
        let is_third_party = block.declarations.iter().all(|declaration| declaration.is_important)
            && rule_file.is_none_or(|file| is_library_path(&file.path));
        let is_tailwind_output =
            rule_file.is_some_and(|file| file.text.contains("! tailwindcss")) && block.layer.contains("utilities");
        let location =
            (is_generated || is_third_party || is_tailwind_output).then(|| self.locate_class(query, class))??;
        // Where a project has a generator, a class that it does not mention may still be a library's.
        let is_own_tag =
            || self.find_element_source(query.markup, query.metadata).is_some_and(|source| source.is_own_tag());
        (location.line_column.is_some()
            || (rule_file.is_none() && (block.layer.contains("utilities") || (!has_unknown_source && is_own_tag()))))
        .then(|| (truncate_text(class, MAX_DISPLAY_LENGTH), location))
    }

    fn has_generator(&self, style_sheet: &StyleSheetInfo) -> bool {
        let has_marker = |file: &SourceFile| GENERATOR_MARKERS.iter().any(|marker| file.text.contains(marker));
        let search_imports = |name| {
            self.search_project_files(name, |file| {
                self.collect_own_imports(file).iter().any(|imported| has_marker(imported)).then_some(())
            })
        };
        match &style_sheet.source_path {
            Some(name) => name.ends_with("__uno.css") || search_imports(name).is_some(),
            None => self.list_source_files(STYLE_FILES).iter().any(|file| file.text.contains("@tailwind")),
        }
    }

    fn locate_class(&self, query: DeclarationQuery, class: &str) -> Option<SourceLocation> {
        self.search_tags(query, |tag| tag_search::find_class_offsets(tag, class).next()).or_else(|| {
            // A class list may be defined outside the tag. An occurrence inside another tag belongs to a different
            // element.
            let ElementSource { file, tag, .. } = self.find_element_source(query.markup, query.metadata)?;
            let offset = get_only_item(tag_search::find_class_offsets(&file.text, class));
            let offset = offset.filter(|offset| tag.is_none() || !tag_search::is_in_tag(&file.text, *offset));
            Some(offset.map_or(SourceLocation::from_file(&file.path), |offset| file.to_location(offset)))
        })
    }

    /// Searches the element's tag, then the tags of the components that may have passed it an attribute.
    fn search_tags(
        &self,
        DeclarationQuery { markup, metadata, .. }: DeclarationQuery,
        find_offset: impl Fn(&str) -> Option<usize>,
    ) -> Option<SourceLocation> {
        self.iter_sources(markup, metadata, false).take(MAX_SEARCHED_TAGS).find_map(
            |ElementSource { file, tag, .. }| {
                let opening = tag?.opening;
                Some(file.to_location(opening.start + find_offset(&file.text[opening])?))
            },
        )
    }
}

/// Locates the declaration in an object that the tag's `style` refers to by name.
fn locate_style_object(
    ElementSource { file, tag, .. }: &ElementSource,
    query: DeclarationQuery,
) -> Option<SourceLocation> {
    let (attributes, declaration) = (tag.as_ref()?.list_attributes(&file.text), query.declaration?);
    let styles = attributes.iter().filter(|attribute| normalize_name(attribute.name).contains("style"));
    let names: Vec<&str> = styles
        .flat_map(|style| style.value.split(|character: char| !character.is_alphanumeric()))
        .filter(|name| !name.is_empty())
        .collect();
    let outline = file.get_objects();
    let entries = outline.entries.iter().filter(|entry| {
        normalize_name(&entry.key) == normalize_name(&declaration.name)
            && entry.get_literal().is_none_or(|literal| is_same_value(literal, &declaration.value))
            && outline.blocks[entry.block].label.split([' ', ':', '=']).any(|word| names.contains(&word))
    });
    get_only_item(entries).map(|entry| file.to_location(entry.offset))
}

/// Returns the element's class if the rule's selector consists of only that class, as in Tailwind. If `for_children` is
/// true, the selector must instead match the children of an element with the class, as for `space-y-4`.
fn find_utility_class(
    DeclarationQuery { block, markup, .. }: DeclarationQuery<'_>,
    for_children: bool,
) -> Option<&str> {
    let selector =
        if block.selectors.len() > 1 { block.selectors.last()? } else { &block.matching_selector }.replace('\\', "");
    let selector = selector.trim_start_matches(":where(").strip_prefix('.')?;
    let has_child_combinator = block.matching_selector.replace("\\>", "").contains('>');
    let is_class_end = |rest: &str| rest.is_empty() || rest.starts_with(':') || rest.trim_start().starts_with('>');
    let is_matching_class = |class: &&String| {
        has_child_combinator == for_children && selector.strip_prefix(*class).is_some_and(is_class_end)
    };
    markup.classes.iter().filter(is_matching_class).max_by_key(|class| class.len()).map(String::as_str)
}

fn is_generated_class_name(class: &str) -> bool {
    class.contains([':', '[']) || class.rsplit_once('-').is_some_and(|(_, end)| end.starts_with(char::is_numeric))
}

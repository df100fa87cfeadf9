//! Finds the theme token from which a library computed a declaration: an entry of a theme object, or a Sass or Less
//! variable that configures the library's style sheets.

use std::rc::Rc;

use super::cascade::Declaration;
use super::library_style::{LibraryStyle, ThemeToken};
use super::locate::SourceLocator;
use super::project_index::{SCRIPT_FILES, STYLE_FILES, is_library_path};
use super::source_file::SourceFile;
use super::value::{can_control_property, has_common_value, is_same_value, list_colors, normalize_name, split_words};
use super::{AttributedRule, MAX_DISPLAY_LENGTH, RuleKind, truncate_text};
use crate::sort::StableSort;
use crate::util::get_only_item;

/// Substrings of the path of a theme's file, or of the code that precedes a theme object.
const THEME_MARKERS: [&str; 4] = ["theme", "token", "palette", "modifyvars"];

/// The evidence that a token determines a declaration, from weakest to strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TokenEvidence {
    /// The name of a CSS variable extends the token's, as `--ant-color-primary-hover` extends `colorPrimary`.
    NamePrefix,
    /// The token has the same number, and its name suits the property.
    Number,
    Color,
    /// A CSS variable has the token's name.
    Name,
}

impl SourceLocator<'_> {
    /// Returns `None` unless exactly one token is the best match.
    pub(super) fn find_theme_token(&self, style: &LibraryStyle) -> Option<(TokenEvidence, AttributedRule)> {
        let tokens = self.theme_tokens.get_or_init(|| self.collect_theme_tokens());
        let eligible = tokens.iter().filter(|token| !(token.is_preprocessor_variable && style.is_precompiled));
        let scored: Vec<_> = eligible.filter_map(|token| Some((token.score_match(style)?, token))).collect();
        let best_score = scored.iter().map(|(score, _)| *score).max()?;
        let (_, token) = get_only_item(scored.iter().filter(|(score, _)| *score == best_score))?;
        let rule = AttributedRule {
            location: token.file.to_location(token.offset),
            selector: "theme".to_owned(),
            declaration: Some(truncate_text(&token.text, MAX_DISPLAY_LENGTH)),
            kind: RuleKind::Token,
            ..AttributedRule::default()
        };
        Some((best_score.0, rule))
    }

    fn collect_theme_tokens(&self) -> Vec<ThemeToken> {
        let mut tokens: Vec<ThemeToken> =
            self.list_source_files(SCRIPT_FILES).iter().flat_map(list_object_tokens).collect();
        let style_files = self.list_source_files(STYLE_FILES);
        let entry_files = style_files.iter().filter(|file| file.text.contains('@') && self.imports_package(file));
        let mut files: Vec<Rc<SourceFile>> = entry_files.flat_map(|file| self.collect_own_imports(file)).collect();
        files.sort_stable_by(|a, b| a.path.cmp(&b.path));
        files.dedup_by(|a, b| a.path == b.path);
        tokens.extend(files.iter().filter(|file| !is_library_path(&file.path)).flat_map(list_variable_tokens));
        tokens
    }
}

fn has_theme_marker(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    THEME_MARKERS.iter().any(|marker| text.contains(marker))
}

fn list_object_tokens(file: &Rc<SourceFile>) -> Vec<ThemeToken> {
    let is_theme_file = has_theme_marker(&file.path);
    if !is_theme_file && !has_theme_marker(&file.text) {
        return Vec::new();
    }
    let outline = file.get_objects();
    let entries = outline.entries.iter().filter(|entry| !entry.value.starts_with(['{', '['])).filter_map(|entry| {
        let labels: Vec<&str> = outline.iter_enclosing_blocks(entry.block).map(|block| &*block.label).collect();
        let is_token = (is_theme_file || labels.iter().any(|label| has_theme_marker(label)))
            && !labels.iter().any(|label| label.ends_with("style=") || label.contains("styled"));
        let parent_key = labels.first()?.strip_suffix(':').and_then(|label| label.rsplit([' ', ',']).next());
        is_token.then(|| ThemeToken {
            file: Rc::clone(file),
            offset: entry.offset,
            name: entry.key.clone(),
            component: normalize_name(parent_key.filter(|key| key.starts_with(char::is_uppercase)).unwrap_or_default()),
            value: entry.get_literal().map(str::to_owned),
            text: entry.format_text(),
            is_preprocessor_variable: false,
        })
    });
    entries.collect()
}

/// Returns the variables of a Sass or Less file, and the entries of its maps.
fn list_variable_tokens(file: &Rc<SourceFile>) -> Vec<ThemeToken> {
    let parse_line = |(start, line): (usize, &str)| {
        let text = line.trim().split("//").next()?.trim_end_matches([';', ',', ' ']);
        let (name, value) = text.split_once(':').filter(|_| text.starts_with(['$', '@', '\'', '"']))?;
        (!name.contains('(') || text.starts_with("@use") || text.starts_with("@forward")).then(|| ThemeToken {
            file: Rc::clone(file),
            offset: start + line.len() - line.trim_start().len(),
            name: name.to_owned(),
            component: String::new(),
            value: Some(value.trim().to_owned()).filter(|value| !value.contains(['$', '@'])),
            text: text.to_owned(),
            is_preprocessor_variable: true,
        })
    };
    (0..).map_while(|line| file.get_line(line)).filter_map(parse_line).collect()
}

impl ThemeToken {
    /// Returns the evidence, and a score that orders the tokens with equal evidence.
    fn score_match(&self, style: &LibraryStyle) -> Option<(TokenEvidence, usize)> {
        let (name, words) = (normalize_name(&self.name), split_words(&self.name));
        let is_color_property = style.property.ends_with("color");
        let is_other_type = |value: &str| list_colors(value).is_empty() == is_color_property;
        let has_component = style.selector_words.concat().replace("btn", "button").contains(&self.component);
        let context_score = usize::from(has_component && !self.component.is_empty())
            + words
                .iter()
                .filter(|word| style.selector_words.contains(word) || style.property.contains(&**word))
                .count();
        let score_declaration = |declaration: &&Declaration| {
            // The first word of a variable's name is the library's prefix.
            let variable = declaration.name.strip_prefix("--").and_then(|name| name.split_once('-'));
            let variable = variable.map_or(String::new(), |(_, name)| normalize_name(name));
            let value = self.value.as_deref();
            let is_same = value.is_some_and(|value| is_same_value(value, &declaration.value));
            let is_named = variable == self.component.clone() + &name || (variable == name && has_component);
            if is_named && (is_same || value.is_none()) && !(is_color_property && is_other_type(&declaration.value)) {
                return Some((TokenEvidence::Name, 10 * usize::from(is_same) + context_score));
            }
            let colors = list_colors(value.unwrap_or_default());
            let is_common = has_component
                && value.is_some_and(|value| !is_other_type(value) && has_common_value(value, &declaration.value));
            // Libraries use white and black without any token.
            if is_common && is_color_property && !colors.contains(&[0; 3]) && !colors.contains(&[255; 3]) {
                Some((TokenEvidence::Color, context_score))
            } else if is_common && can_control_property(&self.name, style.property) {
                Some((TokenEvidence::Number, context_score))
            } else {
                let is_prefix = words.len() > 1 && has_component && variable.starts_with(&name) && variable != name;
                (is_prefix && !is_other_type(&declaration.value)).then_some((TokenEvidence::NamePrefix, name.len()))
            }
        };
        style.declarations.iter().filter_map(score_declaration).max()
    }
}

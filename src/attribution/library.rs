//! Where a library's rule decides a value, names what the project controls: a variable, a theme token, a prop, or else
//! the tag that uses the library's component.

use super::cascade::{BlockOwner, MatchedDeclaration};
use super::library_style::LibraryStyle;
use super::locate::{DeclarationQuery, SourceLocator};
use super::project_index::{is_foreign_path, is_vendored_path};
use super::props::{MIN_CONFIRMED_SCORE, Usage};
use super::rule_search::remove_generated_prefix;
use super::theme::TokenEvidence;
use super::value::{is_name_char, split_words};
use super::{AttributedRule, RuleKind, url};
use crate::sort::StableSort;

/// The factors of a declaration's score, by what the project has that controls it. A value that the project sets is a
/// likelier cause than a library's default.
const CONFIRMED_PROP_FACTOR: f64 = 0.95;
const INDIRECT_FACTOR: f64 = 0.65;
const USAGE_FACTOR: f64 = 0.45;
/// A grid column's `span` sets both its basis and its limit. Each ranks low, because neither widens the column alone.
const GRID_SPAN_FACTOR: f64 = 2.5;

impl SourceLocator<'_> {
    /// Returns the locations for `query`, starting with one in the project, and a factor for their score. `chain` has
    /// the declarations that determine `property`.
    pub fn locate_controls(
        &self,
        query: DeclarationQuery,
        property: &str,
        chain: &[MatchedDeclaration],
    ) -> (f64, Vec<AttributedRule>) {
        let rules = self.locate_rules(query);
        let generated_rule =
            rules.first().filter(|rule| rule.kind == RuleKind::Library || rule.utility_class.is_some());
        let Some(library_rule) = generated_rule else { return (1.0, rules) };
        let chain = if query.declaration.is_some() { chain } else { &[] };
        let classes: Vec<String> =
            chain.iter().flat_map(|matched| list_required_classes(&matched.block.matching_selector)).collect();
        let style = LibraryStyle {
            property,
            declarations: chain.iter().map(|matched| matched.declaration).collect(),
            selector_words: classes.iter().chain(&query.markup.classes).flat_map(|class| split_words(class)).collect(),
            classes,
            is_inline: chain.iter().any(|matched| !matches!(matched.block.owner, BlockOwner::StyleSheet(_))),
            is_precompiled: library_rule.location.file.as_ref().is_some_and(|file| file.ends_with(".css")),
        };
        let locate_matched = |matched: &MatchedDeclaration| {
            self.locate_rules(DeclarationQuery {
                block: matched.block,
                declaration: Some(matched.declaration),
                ..query
            })
        };
        let variables = chain.iter().filter(|matched| matched.declaration.name.starts_with("--")).map(locate_matched);
        let variable = variables
            .map(|rules| (1.0, rules))
            .find(|(_, rules)| rules[0].kind != RuleKind::Library && rules[0].location.line_column.is_some());
        if let Some(class) = &library_rule.utility_class {
            // A utility such as `bg-brand` may take its value from the project's theme.
            let find_token = || {
                let (evidence, rule) = self.find_theme_token(&style).filter(|_| property.ends_with("color"))?;
                let key = rule.declaration.as_ref()?.split(':').next()?;
                (evidence == TokenEvidence::Color && (class.ends_with(key) || key == "DEFAULT")).then(|| vec![rule])
            };
            let theme_rules =
                variable.map(|(_, rules)| rules).filter(|rules| rules[0].utility_class.is_none()).or_else(find_token);
            return (1.0, theme_rules.into_iter().flatten().chain(rules).collect());
        }
        // A library's script computes a `style` attribute from props.
        let token =
            self.find_theme_token(&style).filter(|_| variable.is_none() && !style.is_inline).map(|(evidence, rule)| {
                let factor = match evidence {
                    TokenEvidence::Name | TokenEvidence::Color => 1.0,
                    TokenEvidence::Number => 0.9,
                    TokenEvidence::NamePrefix => INDIRECT_FACTOR + 0.05,
                };
                (factor, vec![rule])
            });
        let prop = self.find_prop(query, &style).map(|(score, rule)| {
            // A prop such as `type="primary"` selects a color, but does not set it.
            let is_direct = score >= MIN_CONFIRMED_SCORE && (style.is_inline || !property.ends_with("color"));
            let factor = match property {
                _ if !is_direct => INDIRECT_FACTOR,
                "flex-basis" | "max-width" if !style.is_inline => GRID_SPAN_FACTOR,
                _ => CONFIRMED_PROP_FACTOR,
            };
            (factor, vec![rule])
        });
        let mut controls: Vec<(f64, Vec<AttributedRule>)> = [variable, token, prop].into_iter().flatten().collect();
        controls.sort_stable_by(|a, b| b.0.total_cmp(&a.0));
        if controls.is_empty() {
            let usage = self.locate_usage(query, property);
            // A style sheet of the page's host may be the project's own, served from outside the project root. A
            // vendored one can be edited if nothing else can.
            let is_editable = |file: &String| {
                (is_vendored_path(file) && !is_foreign_path(file))
                    || (file.contains("://") && !url::is_cross_host(file, self.page_url))
            };
            if usage.location.file.is_none() && library_rule.location.file.as_ref().is_some_and(is_editable) {
                return (1.0, vec![AttributedRule { kind: RuleKind::Style, ..library_rule.clone() }]);
            }
            controls.push((USAGE_FACTOR, vec![usage]));
        }
        // The rule that uses a variable says more about the element than the rule that defines it.
        let winner = chain.iter().find(|matched| !matched.declaration.name.starts_with("--"));
        let winner_rules = winner.filter(|matched| Some(matched.declaration) != query.declaration).map(locate_matched);
        let context = winner_rules.filter(|rules| rules[0].kind == RuleKind::Library).unwrap_or(rules);
        let context = context.into_iter().take(usize::from(query.declaration.is_some()));
        (controls[0].0, controls.into_iter().flat_map(|(_, rules)| rules).chain(context).collect())
    }

    fn locate_usage(&self, query: DeclarationQuery, property: &str) -> AttributedRule {
        let source = self.find_element_source(query.markup, query.metadata);
        let column = self.find_column(query).filter(|_| property.ends_with("width") || property == "text-align");
        let rule = column.or_else(|| Usage::from_source(source.as_ref()?)).map(|usage| usage.to_rule());
        let rule = rule.unwrap_or_else(|| AttributedRule {
            location: source.map(|source| source.to_location()).unwrap_or_default(),
            selector: query.markup.format_label(),
            ..AttributedRule::default()
        });
        AttributedRule { property_to_add: Some(property.to_owned()).filter(|property| !property.is_empty()), ..rule }
    }
}

/// Returns the classes in `selector`, except those that it negates.
fn list_required_classes(selector: &str) -> Vec<String> {
    let selector = remove_generated_prefix(selector);
    let parts = selector.split(":not(").enumerate();
    let required =
        parts.map(|(index, part)| if index == 0 { part } else { part.split_once(')').map_or("", |(_, rest)| rest) });
    let classes = required.flat_map(|part| part.split('.').skip(1));
    classes.filter_map(|rest| Some(rest.split(|character| !is_name_char(character)).next()?.to_owned())).collect()
}

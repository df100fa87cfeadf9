//! Finds a tag in its file from the props, the text and the ancestors that it has at run time. Vue and Angular record
//! no position for a tag, and neither does React without a source map.

use super::component_metadata::TagSite;
use super::source_file::SourceFile;
use super::tag_outline::{Tag, is_component_name};
use super::tag_search::find_string_offsets;
use super::value::normalize_name;
use crate::util::get_only_item;

/// Returns the tag of `sites[0]` in `file`, or `None` if there is no unique best match. The other `sites` enclose it.
/// `element_tag` is the tag name for a site that has none.
pub(super) fn find_site_tag<'a>(file: &'a SourceFile, sites: &[TagSite], element_tag: &str) -> Option<&'a Tag> {
    let (site, outer_sites) = sites.split_first()?;
    let ancestors = outer_sites.iter().rev().filter(|ancestor| ancestor.file == site.file);
    let parents = ancestors.fold(Vec::new(), |parents, ancestor| {
        let matches = list_best_matches(file, ancestor, element_tag, &parents);
        if matches.is_empty() { parents } else { matches }
    });
    get_only_item(list_best_matches(file, site, element_tag, &parents))
}

fn list_best_matches<'a>(file: &'a SourceFile, site: &TagSite, element_tag: &str, parents: &[&Tag]) -> Vec<&'a Tag> {
    let name = site.tag.as_deref().unwrap_or(element_tag);
    let (is_component, name) = (is_component_name(name), normalize_name(name));
    let is_named = |tag: &Tag| tag.is_component() == is_component && normalize_name(&tag.name) == name;
    // A component's name at run time may differ from its name in the source. Such a match needs other evidence.
    let has_named_tag = file.get_tags().iter().any(is_named);
    let is_candidate = |tag: &&Tag| if has_named_tag { is_named(tag) } else { is_component && tag.is_component() };
    let scored = file.get_tags().iter().filter(is_candidate).filter_map(|tag| {
        let is_inside_parent = parents.iter().any(|parent| parent.contains_tag(tag));
        let score = score_tag(file, tag, site).filter(|score| has_named_tag || *score >= 2)?;
        Some(((is_inside_parent, score), tag))
    });
    let scored: Vec<((bool, i32), &Tag)> = scored.collect();
    let best_score = scored.iter().map(|(score, _)| *score).max();
    let best: Vec<&Tag> = scored.iter().filter(|(score, _)| Some(*score) == best_score).map(|(_, tag)| *tag).collect();
    // Of two nested matches, the outer one is the child of the parent.
    let is_inside_parent = best_score.is_some_and(|(is_inside_parent, _)| is_inside_parent);
    best.iter().filter(|tag| !is_inside_parent || !best.iter().any(|outer| outer.contains_tag(tag))).copied().collect()
}

/// Returns `None` if a literal attribute of `tag` contradicts the props of `site`.
fn score_tag(file: &SourceFile, tag: &Tag, site: &TagSite) -> Option<i32> {
    let (mut attributes, mut score) = (tag.list_attributes(&file.text), 0);
    // Angular's `[style.width]`, `[class.active]` and `[attr.role]` set `style`, `class` and `role`.
    for attribute in &mut attributes {
        if let Some(("attr", name) | (name @ ("style" | "class"), _)) = attribute.name.split_once('.') {
            (attribute.name, attribute.literal) = (name, None);
        }
    }
    let props = site.props.as_deref()?;
    for attribute in attributes.iter().filter(|attribute| !attribute.is_directive()) {
        let prop = props.iter().find(|(name, _)| normalize_name(name) == normalize_name(attribute.name));
        score += match (attribute.literal, prop.map(|(_, value)| value.as_deref())) {
            (Some(classes), Some(Some(value))) if attribute.is_class() => {
                classes.split_whitespace().all(|class| value.split(' ').any(|other| other == class)).then_some(2)?
            }
            (Some(literal), Some(Some(value))) if attribute.name != "style" && !literal.contains(['&', '{', '\\']) => {
                (literal == value || (literal == "true" && value.is_empty())).then_some(2)?
            }
            (_, Some(_)) => 1,
            (_, None) => -2,
        };
    }
    let is_written = |name: &str| attributes.iter().any(|item| normalize_name(item.name) == normalize_name(name));
    let source = &file.text[tag.opening.start..tag.end];
    let texts = site.texts.iter().flatten().filter(|text| !find_string_offsets(source, text).is_empty());
    Some(score + 3 * texts.count() as i32 - props.iter().filter(|(name, _)| !is_written(name)).count() as i32)
}

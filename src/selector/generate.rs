//! Generates an element's selector, identical to the one that `overlay/probe/selector.js` generates on a page.

use std::borrow::Cow;

use super::ast::{AttributeMatcher, CountingMode, SimpleSelector};
use super::parse::is_name_character;
use super::{SelectorIndex, stable};
use crate::html::{NodeId, Tree};

pub const TEST_ATTRIBUTES: [&str; 5] = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];

impl SelectorIndex<'_> {
    /// Returns the direct selector of `element`, or else a child path from the nearest ancestor that has one.
    pub fn generate_selector(&self, element: NodeId) -> String {
        let (mut id, mut steps) = (element, Vec::new());
        let start = loop {
            let direct_selector = self
                .direct_selector_cache
                .borrow_mut()
                .entry(id)
                .or_insert_with(|| self.find_direct_selector(id))
                .clone();
            match (direct_selector, self.tree.parent_element(id)) {
                (Some(direct_selector), _) => break direct_selector,
                (None, None) => break ":root".to_owned(),
                (None, Some(parent)) => {
                    let position = self.get_sibling_position(id, CountingMode { of_type: true, from_end: false });
                    steps.push(format!("{}:nth-of-type({position})", escape_identifier(self.tree.local_name(id))));
                    id = parent;
                }
            }
        };
        steps.push(start);
        steps.reverse();
        steps.join(" > ")
    }

    fn find_direct_selector(&self, element: NodeId) -> Option<String> {
        let tree = self.tree;
        let (tag, make_tag_condition) = (escape_identifier(tree.local_name(element)), || {
            SimpleSelector::Tag(tree.lowercase_name(element).to_owned())
        });
        let try_id = || {
            let id = get_stable_id(tree, element)?;
            self.keep_if_unique(format!("#{}", escape_identifier(&id)), &[SimpleSelector::Id(id.into())])
        };
        let try_test_attribute = || {
            let (name, text) =
                TEST_ATTRIBUTES.iter().find_map(|name| Some((name, tree.get_attribute(element, name)?)))?;
            let escape_character =
                |c: char| if "\"\\\n\r\x0c".contains(c) { escape_code_point(c) } else { c.to_string() };
            let selector = format!("[{name}=\"{}\"]", text.chars().map(escape_character).collect::<String>());
            let value = Some(AttributeMatcher { operator: '=', text: text.into(), ignores_case: None });
            self.keep_if_unique(selector, &[SimpleSelector::Attribute { name: (*name).into(), value }])
        };
        let try_class = || {
            let classes = tree.get_attribute(element, "class")?;
            classes.split_ascii_whitespace().filter(|class| stable::is_stable_class(class)).find_map(|class| {
                self.keep_if_unique(
                    format!("{tag}.{}", escape_identifier(class)),
                    &[make_tag_condition(), SimpleSelector::Class(class.into())],
                )
            })
        };
        let try_tag = || {
            matches!(&*tag, "html" | "body")
                .then(|| self.keep_if_unique(tag.clone(), &[make_tag_condition()]))
                .flatten()
        };
        try_id().or_else(try_test_attribute).or_else(try_class).or_else(try_tag)
    }

    fn keep_if_unique(&self, selector: String, conditions: &[SimpleSelector]) -> Option<String> {
        let mut uniqueness_cache = self.uniqueness_cache.borrow_mut();
        (*uniqueness_cache.entry(selector.clone()).or_insert_with(|| self.has_at_most_one_match(conditions)))
            .then_some(selector)
    }
}

/// Returns the id of `element`, unless it looks like a framework-generated counter or random value.
pub fn get_stable_id<'a>(tree: &Tree<'a>, element: NodeId) -> Option<Cow<'a, str>> {
    tree.get_attribute(element, "id").filter(|id| stable::is_stable_id(id))
}

/// Equivalent to `CSS.escape`.
fn escape_identifier(name: &str) -> String {
    let mut escaped_name = String::with_capacity(name.len());
    for (offset, c) in name.char_indices() {
        if c.is_ascii_control() || (c.is_ascii_digit() && matches!(&name[..offset], "" | "-")) {
            escaped_name += &escape_code_point(c);
        } else {
            escaped_name.extend((!is_name_character(c) || name == "-").then_some('\\'));
            escaped_name.push(c);
        }
    }
    escaped_name
}

fn escape_code_point(c: char) -> String {
    format!("\\{:x} ", u32::from(c))
}

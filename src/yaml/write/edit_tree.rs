//! The expected value of the document after the edits, independent of layout.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::{PathSegment, YamlEdit};
use crate::yaml::syntax::format_depth_error;
use crate::yaml::{MAX_DEPTH, YamlError, YamlNode, YamlValue};

/// A tree that is expanded only along the edited paths.
pub enum EditNode<'a> {
    Unchanged(&'a YamlNode),
    /// A placeholder, so that indexes do not shift.
    Removed,
    Scalar(&'a Json),
    Collection(EditCollection<'a>),
}

/// A list or a map.
pub struct EditCollection<'a> {
    pub is_map: bool,
    pub origin: CollectionOrigin<'a>,
    /// The members from the source text in order, followed by the added members.
    pub members: Vec<EditMember<'a>>,
    /// The index of each key in `members`, filled on the first lookup.
    index_by_key: HashMap<&'a str, usize>,
}

pub struct EditMember<'a> {
    pub key: Option<&'a str>,
    pub value: EditNode<'a>,
}

#[derive(Clone, Copy)]
pub enum CollectionOrigin<'a> {
    /// Exists in the source text, and is edited in place.
    Source(&'a YamlNode),
    /// The value of an edit, or part of it.
    EditValue,
    /// Created as a missing parent on an edit's path.
    ImplicitParent,
}

impl<'a> EditNode<'a> {
    /// Applies `edit` to this edit tree of `root`.
    pub fn apply_edit(&mut self, edit: &'a YamlEdit, root: &'a YamlNode) -> Result<(), YamlError> {
        let (YamlEdit::Set(path, _) | YamlEdit::Push(path, _) | YamlEdit::Remove(path)) = edit;
        let mut nearest_node = root;
        self.apply_at_path(path, edit, &mut nearest_node).map_err(|reason| {
            let message = format!("cannot edit {}: {reason}", format_path(path));
            YamlError::new(nearest_node.line, nearest_node.column, message)
        })
    }

    /// Returns the first node in `node` that differs from this edit tree.
    pub fn find_first_difference<'n>(&self, node: &'n YamlNode) -> Option<&'n YamlNode> {
        let is_same = match (self, &node.value) {
            (EditNode::Unchanged(old), _) => is_same_value(old, node),
            (EditNode::Scalar(Json::Null), YamlValue::Null) => true,
            (EditNode::Scalar(Json::Bool(expected)), YamlValue::Bool(actual)) => expected == actual,
            (EditNode::Scalar(Json::Number(expected)), YamlValue::Number(actual)) => expected.as_f64() == Some(*actual),
            (EditNode::Scalar(Json::String(expected)), YamlValue::Text(actual)) => expected == actual,
            (EditNode::Collection(collection), YamlValue::List(_)) if !collection.is_map => {
                return collection.find_first_difference(node);
            }
            (EditNode::Collection(collection), YamlValue::Map(_)) if collection.is_map => {
                return collection.find_first_difference(node);
            }
            _ => false,
        };
        (!is_same).then_some(node)
    }

    pub fn is_removed(&self) -> bool {
        matches!(self, EditNode::Removed)
    }

    /// Follows `path` and applies `edit` at its end. `nearest_node` tracks the last source node, for the error
    /// position.
    fn apply_at_path(
        &mut self,
        path: &'a [PathSegment],
        edit: &'a YamlEdit,
        nearest_node: &mut &'a YamlNode,
    ) -> Result<(), String> {
        let remaining_depth = MAX_DEPTH.checked_sub(path.len()).ok_or_else(format_depth_error)?;
        let is_removal = matches!(edit, YamlEdit::Remove(_));
        let mut edit_node = self;
        for step in path {
            let is_key = matches!(step, PathSegment::Key(_));
            if edit_node.is_removed() || (is_removal && is_key && edit_node.is_scalar()) {
                return Ok(());
            }
            let collection = edit_node.expand_collection(is_key)?;
            let position = match step {
                PathSegment::Index(index) if *index < collection.count_indexable_items() => *index,
                PathSegment::Index(index) => return Err(format!("the list has no item {index}")),
                PathSegment::Key(key) => match collection.find_key_index(key) {
                    Some(position) => position,
                    None if is_removal => return Ok(()),
                    None => collection.add_key(key),
                },
            };
            edit_node = &mut collection.members[position].value;
            if let EditNode::Unchanged(node)
            | EditNode::Collection(EditCollection { origin: CollectionOrigin::Source(node), .. }) = edit_node
            {
                *nearest_node = node;
            }
        }
        match edit {
            YamlEdit::Set(_, value) => *edit_node = EditNode::from_json(value, remaining_depth)?,
            YamlEdit::Push(_, value) => {
                edit_node.expand_collection(false)?.members.push(EditMember::from_json(None, value, remaining_depth)?)
            }
            YamlEdit::Remove(_) if path.is_empty() => return Err("it cannot be removed".into()),
            YamlEdit::Remove(_) => *edit_node = EditNode::Removed,
        }
        Ok(())
    }

    /// `remaining_depth` is the number of further nesting levels that the parser accepts.
    fn from_json(value: &'a Json, remaining_depth: usize) -> Result<Self, String> {
        let members: Result<_, _> = match value {
            Json::Array(items) => items.iter().map(|item| EditMember::from_json(None, item, remaining_depth)).collect(),
            Json::Object(entries) => {
                entries.iter().map(|(key, item)| EditMember::from_json(Some(key), item, remaining_depth)).collect()
            }
            _ => return Ok(EditNode::Scalar(value)),
        };
        Ok(EditNode::Collection(EditCollection::new(value.is_object(), CollectionOrigin::EditValue, members?)))
    }

    fn is_scalar(&self) -> bool {
        !matches!(
            self,
            EditNode::Collection(_)
                | EditNode::Unchanged(YamlNode { value: YamlValue::List(_) | YamlValue::Map(_), .. })
        )
    }

    fn is_null(&self) -> bool {
        matches!(self, EditNode::Scalar(Json::Null) | EditNode::Unchanged(YamlNode { value: YamlValue::Null, .. }))
    }

    /// Expands this value into an editable map or list.
    fn expand_collection(&mut self, is_map: bool) -> Result<&mut EditCollection<'a>, String> {
        if self.is_null() || self.is_removed() {
            *self = EditNode::Collection(EditCollection::new(is_map, CollectionOrigin::ImplicitParent, Vec::new()));
        } else if let EditNode::Unchanged(node @ YamlNode { value: YamlValue::List(_) | YamlValue::Map(_), .. }) = *self
        {
            let members =
                node.iter_members().map(|(key, node)| EditMember { key, value: EditNode::Unchanged(node) }).collect();
            *self = EditNode::Collection(EditCollection::new(
                matches!(node.value, YamlValue::Map(_)),
                CollectionOrigin::Source(node),
                members,
            ));
        }
        match self {
            EditNode::Collection(collection) if collection.is_map == is_map => Ok(collection),
            _ => Err(format!("expected a {} here", if is_map { "map" } else { "list" })),
        }
    }
}

impl<'a> EditCollection<'a> {
    fn new(is_map: bool, origin: CollectionOrigin<'a>, members: Vec<EditMember<'a>>) -> Self {
        EditCollection { is_map, origin, members, index_by_key: HashMap::new() }
    }

    /// Yields the members from `start_index` on that are not removed.
    pub fn iter_remaining(&self, start_index: usize) -> impl Iterator<Item = &EditMember<'a>> {
        self.members[start_index..].iter().filter(|member| !member.value.is_removed())
    }

    /// Items appended to a source list are not indexable, because paths refer to the original text.
    fn count_indexable_items(&self) -> usize {
        match self.origin {
            CollectionOrigin::Source(YamlNode { value: YamlValue::List(items), .. }) => items.len(),
            CollectionOrigin::EditValue => self.members.len(),
            _ => 0,
        }
    }

    fn find_key_index(&mut self, key: &str) -> Option<usize> {
        if self.index_by_key.is_empty() {
            self.index_by_key.extend(self.members.iter().filter_map(|member| member.key).zip(0..));
        }
        self.index_by_key.get(key).copied()
    }

    fn add_key(&mut self, key: &'a str) -> usize {
        let position = self.members.len();
        self.index_by_key.insert(key, position);
        self.members.push(EditMember { key: Some(key), value: EditNode::Scalar(&Json::Null) });
        position
    }

    fn find_first_difference<'n>(&self, node: &'n YamlNode) -> Option<&'n YamlNode> {
        if self.iter_remaining(0).count() != node.iter_members().count() {
            return Some(node);
        }
        self.iter_remaining(0).zip(node.iter_members()).find_map(|(member, (key, node))| {
            if member.key == key { member.value.find_first_difference(node) } else { Some(node) }
        })
    }
}

impl<'a> EditMember<'a> {
    fn from_json(key: Option<&'a str>, value: &'a Json, remaining_depth: usize) -> Result<Self, String> {
        Ok(EditMember {
            key,
            value: EditNode::from_json(value, remaining_depth.checked_sub(1).ok_or_else(format_depth_error)?)?,
        })
    }
}

fn is_same_value(old: &YamlNode, new: &YamlNode) -> bool {
    std::mem::discriminant(&old.value) == std::mem::discriminant(&new.value)
        && old.as_text() == new.as_text()
        && old.iter_members().count() == new.iter_members().count()
        && old.iter_members().zip(new.iter_members()).all(|(old, new)| old.0 == new.0 && is_same_value(old.1, new.1))
}

fn format_path(path: &[PathSegment]) -> String {
    if path.is_empty() {
        return "the document".into();
    }
    let steps = path.iter().map(|step| match step {
        PathSegment::Key(key) => format!(".{key}"),
        PathSegment::Index(index) => format!("[{index}]"),
    });
    let steps: String = steps.collect();
    format!("`{}`", steps.strip_prefix('.').unwrap_or(&steps))
}

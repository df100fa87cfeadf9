//! The patch format that agents submit.

use crate::error::{Code, Error, Result, find_closest_match};
use crate::json::{Json, Map, Value, json};
use crate::text::truncate_text;

#[derive(Debug, Clone, PartialEq)]
pub struct Patch {
    pub selector: String,
    pub action: Action,
    /// Markup, text, CSS declarations or an attribute value, depending on `action`.
    pub content: String,
    /// The attribute name, for `set_attribute` and `remove_attribute`.
    pub attribute_name: String,
    /// The source to replace, for `replace_text`.
    pub old_text: String,
    pub quote: Option<Quote>,
    pub old_content: Option<String>,
    /// The id of the note that this patch resolves.
    pub annotation_id: Option<String>,
}

/// A substring of an element's text, with the text that precedes and follows it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Quote {
    pub exact: String,
    pub prefix: String,
    pub suffix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Replace,
    Delete,
    InsertBefore,
    InsertAfter,
    ModifyStyle,
    Append,
    Prepend,
    SetText,
    SetAttribute,
    RemoveAttribute,
    ReplaceText,
}

const ACTIONS: [(Action, &str); 11] = [
    (Action::Replace, "replace"),
    (Action::Delete, "delete"),
    (Action::InsertBefore, "insert_before"),
    (Action::InsertAfter, "insert_after"),
    (Action::ModifyStyle, "modify_style"),
    (Action::Append, "append"),
    (Action::Prepend, "prepend"),
    (Action::SetText, "set_text"),
    (Action::SetAttribute, "set_attribute"),
    (Action::RemoveAttribute, "remove_attribute"),
    (Action::ReplaceText, "replace_text"),
];

const PATCH_KEYS: [&str; 8] =
    ["selector", "action", "content", "name", "old_text", "quote", "old_content", "annotation_id"];

/// Describes why a patch's JSON is invalid.
type ValidationError = String;

impl Action {
    pub fn name(self) -> &'static str {
        ACTIONS[self as usize].1
    }
}

impl Patch {
    /// Parses a list of patches, or a single patch. An unknown key is an error, because it may be a misspelled guard.
    pub fn parse_patch_set(value: &Value) -> Result<Vec<Patch>> {
        let parse_item = |(index, item)| {
            Patch::parse_patch(item).map_err(|reason| {
                let hint = "A patch is {selector, action, content?, name?, old_text?, \
                            quote?: {exact, prefix?, suffix?}, old_content?, annotation_id?}. Nothing was changed.";
                Error::new(Code::Usage, format!("patches[{index}] {reason}"), hint).with_detail("patch", index)
            })
        };
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().enumerate().map(parse_item).collect()
    }

    pub fn parse_patch(value: &Value) -> std::result::Result<Patch, ValidationError> {
        let fields = validate_object_keys(value, &PATCH_KEYS)?;
        let get_nonblank_text =
            |key| Ok::<_, ValidationError>(get_optional_text(fields, key)?.filter(|text| !text.trim().is_empty()));
        let action_name = get_nonblank_text("action")?.ok_or("needs `action`")?.trim().to_lowercase();
        let (action, _) = *ACTIONS.iter().find(|(_, name)| *name == action_name).ok_or_else(|| {
            let valid_actions = ACTIONS.map(|(_, name)| name).join(", ");
            format!("has the action `{}`, which is none of {valid_actions}", truncate_text(&action_name, 40))
        })?;
        let content = match (action, get_optional_text(fields, "content")?) {
            (Action::Delete | Action::RemoveAttribute, Some(content)) if !content.is_empty() => {
                return Err(format!("has `content`, which {action_name} does not take"));
            }
            (Action::Delete | Action::RemoveAttribute | Action::SetAttribute, content) => content.unwrap_or_default(),
            (_, content) => content.ok_or(format!("needs `content` for {action_name}"))?,
        };
        let name = match (action, get_nonblank_text("name")?) {
            (Action::SetAttribute | Action::RemoveAttribute, name) => {
                name.ok_or(format!("needs `name` for {action_name}"))?
            }
            (_, Some(_)) => return Err(format!("has `name`, which {action_name} does not take")),
            (_, None) => String::new(),
        };
        let old_text = match (action, get_optional_text(fields, "old_text")?.filter(|text| !text.is_empty())) {
            (Action::ReplaceText, old_text) => old_text.ok_or("needs `old_text` for replace_text")?,
            (_, Some(_)) => return Err(format!("has `old_text`, which {action_name} does not take")),
            (_, None) => String::new(),
        };
        Ok(Patch {
            old_text,
            selector: get_nonblank_text("selector")?.ok_or("needs `selector`")?,
            action,
            content,
            attribute_name: name.trim().to_owned(),
            quote: Quote::parse_quote(&value["quote"]).map_err(|reason| format!("has a `quote` that {reason}"))?,
            old_content: get_nonblank_text("old_content")?,
            annotation_id: get_nonblank_text("annotation_id")?,
        })
    }

    /// Serializes the patch in its input format, with each string truncated to approximately `max_bytes`.
    pub fn to_truncated_json(&self, max_bytes: usize) -> Value {
        let truncate = |text: &str| Value::from(truncate_text(text, max_bytes));
        let mut json = json!({"selector": truncate(&self.selector), "action": self.action.name()});
        if !matches!(self.action, Action::Delete | Action::RemoveAttribute) {
            json["content"] = truncate(&self.content);
        }
        let name = Some(&self.attribute_name).filter(|name| !name.is_empty());
        let optional = [
            ("name", name),
            ("old_text", Some(&self.old_text).filter(|text| !text.is_empty())),
            ("old_content", self.old_content.as_ref()),
            ("annotation_id", self.annotation_id.as_ref()),
        ];
        for (key, text) in optional {
            text.into_iter().for_each(|text| json[key] = truncate(text));
        }
        if let Some(Quote { exact, prefix, suffix }) = &self.quote {
            json["quote"] = json!({"exact": truncate(exact), "prefix": truncate(prefix), "suffix": truncate(suffix)});
        }
        json
    }
}

impl Quote {
    fn parse_quote(value: &Value) -> std::result::Result<Option<Quote>, ValidationError> {
        Ok(match value {
            Value::Null => None,
            Value::String(exact) => Some(Quote { exact: exact.clone(), ..Quote::default() }),
            _ => {
                let fields = validate_object_keys(value, &["exact", "prefix", "suffix"])?;
                Some(Quote {
                    exact: get_optional_text(fields, "exact")?.ok_or("needs `exact`")?,
                    prefix: get_optional_text(fields, "prefix")?.unwrap_or_default(),
                    suffix: get_optional_text(fields, "suffix")?.unwrap_or_default(),
                })
            }
        })
    }
}

fn validate_object_keys<'v>(
    value: &'v Value,
    known_keys: &[&'static str],
) -> std::result::Result<&'v Map<String, Value>, ValidationError> {
    let fields = value.as_object().ok_or("is not an object")?;
    match fields.keys().find(|key| !known_keys.contains(&key.as_str())) {
        Some(key) => {
            let nearest_key = find_closest_match(key, known_keys.iter().copied()).unwrap_or_default();
            Err(format!("has the unknown key `{}`; the nearest is `{nearest_key}`", truncate_text(key, 40)))
        }
        None => Ok(fields),
    }
}

fn get_optional_text(fields: &Map<String, Value>, key: &str) -> std::result::Result<Option<String>, ValidationError> {
    fields.get(key).map_or(Some(None), Json::from_json).ok_or(format!("has a `{key}` that is not text"))
}

/// The position of an edit relative to its target element. The variants are in source order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EditPosition {
    Before,
    Element,
    StartTag,
    ContentStart,
    Content,
    ContentEnd,
    /// The end tag that a self-closed element gains with its first content.
    EndTag,
    After,
}

impl EditPosition {
    pub(super) fn from_action(action: Action) -> EditPosition {
        match action {
            Action::InsertBefore => EditPosition::Before,
            Action::Replace | Action::Delete => EditPosition::Element,
            Action::ModifyStyle | Action::SetAttribute | Action::RemoveAttribute => EditPosition::StartTag,
            // The position of `replace_text` depends on its occurrence. Like an insertion, it claims no whole part.
            Action::Prepend | Action::ReplaceText => EditPosition::ContentStart,
            Action::SetText => EditPosition::Content,
            Action::Append => EditPosition::ContentEnd,
            Action::InsertAfter => EditPosition::After,
        }
    }
}

//! Converts patches and their target elements into source edits.

use std::collections::{BTreeMap, HashMap};

use super::gate_check::GateCheck;
use super::patch::EditPosition;
use super::template_tags::TemplateSyntax;
use super::text_replacement::{self, ReplacementScope, TextReplacement};
use super::{Action, Patch, Splice, style, template, truncation};
use crate::error::{Code, Error, Result};
use crate::html::names::{self, NOSCRIPT};
use crate::html::text::{self, Decoding};
use crate::html::{Attribute, DocumentFormat, LineIndex, NodeId, NodeKind, Span, StartTag, Tree};
use crate::sort::{CollectByInsertion, StableSort};

#[derive(Default)]
pub struct EditPlan {
    /// In source order, and non-overlapping.
    pub edits: Vec<Edit>,
    /// Maps the offset of each element whose start tag is edited to a patch index and the element's expected
    /// attributes.
    pub expected_attributes: HashMap<usize, (usize, Attributes)>,
    /// The patches that cannot be applied, as (failed check, patch index, reason).
    pub rejections: Vec<(GateCheck, usize, String)>,
}

pub type Attributes = BTreeMap<String, String>;

pub struct Edit {
    pub patch_index: usize,
    pub target: NodeId,
    pub position: EditPosition,
    pub span: Span,
    pub text: String,
    /// For `replace_text`, the parts of `span` that change.
    replacements: Vec<TextReplacement>,
}

impl Edit {
    /// Reduces `splice`, which applied this edit, to the parts that changed, so that the nodes between them are tracked.
    pub fn narrow_splice(&self, splice: Splice) -> Vec<Splice> {
        if self.replacements.is_empty() {
            return vec![splice];
        }
        let (mut old_end, mut new_end) = (splice.old.start, splice.new.start);
        let to_splice = |TextReplacement { span, text, .. }: &TextReplacement| {
            let new_start = new_end + span.start - old_end;
            (old_end, new_end) = (span.end, new_start + text.len());
            Splice { old: span.clone(), new: new_start..new_end }
        };
        self.replacements.iter().map(to_splice).collect()
    }
}

type PlanResult = std::result::Result<Vec<(Span, String)>, (GateCheck, String)>;

pub fn plan_edits(tree: &Tree, patches: &[Patch], targets: &[NodeId], syntax: &TemplateSyntax) -> Result<EditPlan> {
    reject_conflicting_targets(tree, patches, targets)?;
    let (mut plan, mut scopes) = (EditPlan::default(), Vec::new());
    for (patch_index, (patch, &target)) in patches.iter().zip(targets).enumerate() {
        let position = EditPosition::from_action(patch.action);
        let planned = if tree.is_copy(target) {
            let reason = "the target has no source: the parser created it to recover from an unclosed or misnested tag";
            Err((GateCheck::NoOutOfBounds, reason.to_owned()))
        } else if patch.content.contains('\0') {
            Err((GateCheck::ParseOk, "the content contains a NUL character".to_owned()))
        } else if let Some(reason) = truncation::find_truncated_content(tree, target, patch) {
            Err((GateCheck::ParseOk, reason))
        } else if patch.action == Action::ReplaceText {
            let replacement = TextReplacement::from_patch(tree, target, patch_index, &patch.old_text, &patch.content)?;
            scopes.push(replacement.into_scope(tree, target));
            continue;
        } else if position == EditPosition::StartTag {
            let expected = plan.expected_attributes.entry(tree.start(target));
            let mut implied_tag_attributes = (patch_index, Attributes::new());
            let (_, expected) = if tree.is_implied(target) {
                &mut implied_tag_attributes
            } else {
                expected.or_insert_with(|| (patch_index, collect_attributes(tree, target)))
            };
            plan_attribute_edit(tree, target, patch, expected, syntax)
        } else {
            plan_content_edit(tree, target, patch, position, syntax)
        };
        let check_template_code = |edits: Vec<(Span, String)>| {
            let template_conflict =
                edits.iter().find_map(|(span, _)| template::find_template_conflict(tree, target, position, span));
            template_conflict.map_or(Ok(edits), |reason| Err((GateCheck::NoOutOfBounds, reason)))
        };
        match planned.and_then(check_template_code) {
            Ok(edits) => plan.edits.extend(edits.into_iter().map(|(span, text)| Edit {
                patch_index,
                target,
                position,
                span,
                text,
                replacements: Vec::new(),
            })),
            Err((check, reason)) => plan.rejections.push((check, patch_index, reason)),
        }
    }
    add_end_tags(tree, &mut plan.edits);
    for scope in text_replacement::merge_scopes(scopes) {
        plan.edits.push(plan_replacement_edit(tree, scope)?);
    }
    plan.edits.sort_stable_by_key(|edit| (edit.span.start, edit.span.end));
    plan.rejections.extend(find_lost_merged_attribute(tree, &plan.edits));
    match plan.edits.windows(2).find(|pair| pair[0].span.end > pair[1].span.start) {
        Some(pair) => Err(make_conflict_error(
            tree,
            pair[0].patch_index,
            pair[1].patch_index,
            pair[1].span.start,
            "overlap in the source",
        )),
        None => Ok(plan),
    }
}

fn plan_replacement_edit(tree: &Tree, scope: ReplacementScope) -> Result<Edit> {
    if let Some([a, b]) = scope.replacements.windows(2).find(|pair| pair[0].span.end > pair[1].span.start) {
        return Err(make_conflict_error(tree, a.patch_index, b.patch_index, b.span.start, "overlap in the source"));
    }
    let text = scope.build_text(tree.source);
    let ReplacementScope { target, position, span, replacements } = scope;
    Ok(Edit { patch_index: replacements[0].patch_index, target, position, span, text, replacements })
}

/// Adds the edits that turn `<g/>` into `<g></g>`, for each self-closed element that `edits` give content.
fn add_end_tags(tree: &Tree, edits: &mut Vec<Edit>) {
    let is_filled = |edit: &&Edit| {
        tree.is_void(edit.target)
            && !edit.text.is_empty()
            && (EditPosition::ContentStart..=EditPosition::ContentEnd).contains(&edit.position)
    };
    let targets: BTreeMap<NodeId, usize> =
        edits.iter().filter(is_filled).map(|edit| (edit.target, edit.patch_index)).collect_by_insertion();
    for (target, patch_index) in targets {
        let Span { start, end } = tree.span(target);
        let name = &tree.source[start + "<".len()..StartTag::from_offset(tree.source, start).name_end];
        let parts = [
            (EditPosition::StartTag, end - "/>".len()..end - ">".len(), String::new()),
            (EditPosition::EndTag, end..end, format!("</{name}>")),
        ];
        let to_edit =
            |(position, span, text)| Edit { patch_index, target, position, span, text, replacements: Vec::new() };
        edits.extend(parts.map(to_edit));
    }
}

/// The parser merges the attributes of a second `<html>` or `<body>` tag into the first. Returns a rejection if one of
/// `edits` would remove such an attribute unintentionally.
fn find_lost_merged_attribute(tree: &Tree, edits: &[Edit]) -> Option<(GateCheck, usize, String)> {
    let root = tree.child_elements(NodeId::DOCUMENT).next()?;
    let merge_targets =
        [root].into_iter().chain(tree.child_elements(root).filter(|id| tree.is_html_element(*id, names::BODY)));
    merge_targets.flat_map(|id| tree.iter_source_attributes(id).map(move |attribute| (id, attribute))).find_map(
        |(id, attribute)| {
            let edit = edits.get(edits.partition_point(|edit| edit.span.end <= attribute.span.start))?;
            let is_intended = edit.target == root || (edit.target == id && edit.position != EditPosition::Content);
            let (name, source) = (tree.local_name(id), &tree.source[attribute.span.clone()]);
            (edit.span.start <= attribute.span.start && !is_intended && !edit.text.contains(source)).then(|| {
                let reason = format!(
                    "the target contains a second <{name}> tag, and the first one would lose its `{}`",
                    attribute.name()
                );
                (
                    GateCheck::NoOutOfBounds,
                    edit.patch_index,
                    format!("{reason}; remove that attribute from `{name}` first"),
                )
            })
        },
    )
}

/// Returns the attributes of the element `id`, keyed by lowercase name.
pub fn collect_attributes(tree: &Tree, id: NodeId) -> Attributes {
    tree.collect_attributes(id)
        .into_iter()
        .map(|(name, value)| (name.to_ascii_lowercase(), value.into_owned()))
        .collect_by_insertion()
}

fn plan_content_edit(
    tree: &Tree,
    id: NodeId,
    patch: &Patch,
    position: EditPosition,
    syntax: &TemplateSyntax,
) -> PlanResult {
    let (element_span, content_span, name) = (tree.span(id), tree.content_span(id), tree.html_name(id));
    let is_self_closed = tree.kind(id) != NodeKind::Html && tree.source[element_span.clone()].ends_with("/>");
    if tree.is_void(id)
        && !is_self_closed
        && matches!(position, EditPosition::ContentStart | EditPosition::Content | EditPosition::ContentEnd)
    {
        let reason =
            format!("<{}> is a void element and has no content; replace it, or insert beside it", tree.local_name(id));
        return Err((GateCheck::NoOutOfBounds, reason));
    }
    let get_ignored_line_break = |text: &str| {
        let found = ["\r\n", "\n", "\r"].into_iter().find(|line_end| text.starts_with(line_end));
        found.filter(|_| name.drops_first_line_break())
    };
    let empty_span_at = |offset: usize| offset..offset;
    // Inside a template tag, a character reference differs from its character.
    let has_same_text = || !syntax.has_tags(&patch.content) && tree.collect_text(id) == patch.content;
    let span = match position {
        EditPosition::Before => empty_span_at(element_span.start),
        EditPosition::After => empty_span_at(element_span.end),
        EditPosition::ContentStart => empty_span_at(
            content_span.start + get_ignored_line_break(&tree.source[content_span.clone()]).map_or(0, str::len),
        ),
        EditPosition::ContentEnd | EditPosition::EndTag => empty_span_at(content_span.end),
        EditPosition::Element | EditPosition::StartTag => element_span,
        EditPosition::Content if tree.children(id).all(|child| tree.is_text(child)) && has_same_text() => {
            return Ok(Vec::new());
        }
        EditPosition::Content if name.is_raw_text() && name != NOSCRIPT => content_span,
        EditPosition::Content => {
            let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let text = syntax.escape_outside_tags(&patch.content, escape);
            return Ok(vec![(content_span, format!("{}{text}", get_ignored_line_break(&text).unwrap_or_default()))]);
        }
    };
    Ok(vec![(span, patch.content.clone())])
}

fn plan_attribute_edit(
    tree: &Tree,
    id: NodeId,
    patch: &Patch,
    expected: &mut Attributes,
    syntax: &TemplateSyntax,
) -> PlanResult {
    let name = get_attribute_name(patch);
    if name.contains(|c: char| c.is_whitespace() || c.is_control() || "\"'<>/=".contains(c)) {
        return Err((GateCheck::ParseOk, format!("`{name}` is not a valid attribute name")));
    }
    let source_attributes: Vec<Attribute> =
        tree.iter_source_attributes(id).filter(|attribute| attribute.has_name(name)).collect();
    let escape = |text: &str| {
        let text = text.replace('&', "&amp;").replace('"', "&quot;").replace('\r', "&#13;");
        if tree.format == DocumentFormat::Svg { text.replace('<', "&lt;") } else { text }
    };
    let escape = |text: &str| syntax.escape_outside_tags(text, escape);
    let escaped_value = match patch.action {
        Action::SetAttribute => escape(&patch.content),
        Action::ModifyStyle => {
            let old = source_attributes.first().map_or("", |style| style.raw_value);
            let merged = style::merge_declarations(old, &patch.content, escape, syntax)
                .map_err(|reason| (GateCheck::ParseOk, format!("the style {reason}")))?;
            if merged == old {
                return Ok(Vec::new());
            }
            let merged = syntax.escape_outside_tags(&merged, |text| text.replace('"', "&quot;"));
            if template::find_template_code(old, 0..old.len()).any(|code| !merged.contains(&old[code])) {
                return Err((
                    GateCheck::NoOutOfBounds,
                    "the patch would alter the template code in the style; use set_attribute".into(),
                ));
            }
            merged
        }
        _ => {
            expected.remove(&name.to_ascii_lowercase());
            return Ok(source_attributes
                .iter()
                .map(|attribute| (compute_removal_span(tree, id, attribute), String::new()))
                .collect());
        }
    };
    // The gate parses new template tags masked, so a value that has any is always rewritten.
    let masked = syntax.mask_tags(&escaped_value);
    let value = text::decode_text(&masked, Decoding::Attribute);
    expected.insert(name.to_ascii_lowercase(), value.to_string());
    let start = tree.start(id);
    let find_ignored_tag =
        || template::find_ignored_start_tag(tree, id).map(|tag| StartTag::from_offset(tree.source, tag.start));
    Ok(vec![match (source_attributes.first(), tree.start_tag(id).or_else(find_ignored_tag)) {
        (Some(old), _) if old.decode_value() == value && masked == escaped_value => return Ok(Vec::new()),
        (Some(old), _) => (old.span.clone(), format!("{}=\"{escaped_value}\"", old.raw_name)),
        (None, Some(tag)) => {
            let end = find_attribute_insertion_offset(tag);
            (end..end, format!(" {name}=\"{escaped_value}\""))
        }
        (None, None) if matches!(tree.name(id), names::P | names::BR) => {
            return Err((
                GateCheck::NoOutOfBounds,
                "the target has no start tag: the parser created it for a stray end tag".to_owned(),
            ));
        }
        (None, None) => (start..start, format!("<{} {name}=\"{escaped_value}\">", tree.local_name(id))),
    }])
}

fn get_attribute_name(patch: &Patch) -> &str {
    if patch.action == Action::ModifyStyle { "style" } else { &patch.attribute_name }
}

/// Returns the offset at which to insert an attribute. The offset precedes an incomplete attribute such as `href=`,
/// which would consume the new attribute as its value.
fn find_attribute_insertion_offset(tag: StartTag) -> usize {
    let name_end = tag.name_end;
    let is_complete = |attribute: &Attribute| {
        attribute.is_quoted || !attribute.raw_value.is_empty() || attribute.span.len() == attribute.raw_name.len()
    };
    tag.filter(is_complete).last().map_or(name_end, |last| last.span.end)
}

/// Returns the span to delete for `attribute`. It includes the preceding whitespace, unless adjacent attributes would
/// then merge.
fn compute_removal_span(tree: &Tree, id: NodeId, attribute: &Attribute) -> Span {
    let Span { start, end } = attribute.span;
    let is_unquoted = |other: Attribute| !other.is_quoted && !other.raw_value.is_empty();
    let keeps_space = match tree.source.as_bytes().get(end) {
        Some(b'/') => tree.iter_source_attributes(id).any(is_unquoted),
        next => next.is_some_and(|next| !next.is_ascii_whitespace() && *next != b'>'),
    };
    (if keeps_space { start } else { tree.source[..start].trim_ascii_end().len() })..end
}

/// Detects the conflicts that comparing spans misses, because an empty span overlaps nothing.
fn reject_conflicting_targets(tree: &Tree, patches: &[Patch], targets: &[NodeId]) -> Result<()> {
    let iter_patches = || patches.iter().zip(targets.iter().copied()).enumerate();
    let mut claims = HashMap::new();
    for (patch_index, (patch, id)) in iter_patches() {
        let position = EditPosition::from_action(patch.action);
        let part = if position == EditPosition::StartTag && !tree.is_implied(id) {
            get_attribute_name(patch).to_ascii_lowercase()
        } else {
            String::new()
        };
        if matches!(position, EditPosition::Element | EditPosition::StartTag | EditPosition::Content)
            && let Some(first) = claims.insert((id, position, part), patch_index)
        {
            return Err(make_conflict_error(
                tree,
                first,
                patch_index,
                tree.start(id),
                "rewrite the same part of one element",
            ));
        }
    }
    let get_claim = |id, position| claims.get(&(id, position, String::new())).copied();
    for (patch_index, (patch, id)) in iter_patches() {
        let same_element_claim = get_claim(id, EditPosition::Element).filter(|_| {
            (EditPosition::StartTag..=EditPosition::ContentEnd).contains(&EditPosition::from_action(patch.action))
        });
        let find_ancestor_claim = || {
            tree.ancestors(id).find_map(|ancestor| {
                get_claim(ancestor, EditPosition::Element).or(get_claim(ancestor, EditPosition::Content))
            })
        };
        if let Some(other) = same_element_claim.or_else(find_ancestor_claim) {
            return Err(make_conflict_error(
                tree,
                other,
                patch_index,
                tree.start(id),
                "overlap, as one edits what the other removes",
            ));
        }
    }
    Ok(())
}

fn make_conflict_error(
    tree: &Tree,
    patch_index: usize,
    other_patch_index: usize,
    offset: usize,
    description: &str,
) -> Error {
    let (first, second, line) = (
        patch_index.min(other_patch_index),
        patch_index.max(other_patch_index),
        LineIndex::new(tree.source).get_line_number(offset),
    );
    let message = format!("patches[{first}] and patches[{second}] {description}, at line {line}");
    let error = Error::new(
        Code::PatchConflict,
        message,
        "Combine them into one patch, or send them in two separate patch sets.",
    );
    error
        .into_rejection()
        .with_detail("patch", second)
        .with_detail("patches", vec![first, second])
        .with_detail("line", line)
}

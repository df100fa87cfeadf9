//! Parses a `steer.yaml` entry, which the user may have edited, and serializes it in the Node.js tool's layout.

use super::scenario::{
    SCENARIO_KEYS, format_color_scheme, parse_scenario, parse_viewport, serialize_scenario, serialize_screen,
};
use super::stored::Stored;
use super::yaml_fields::{ParseResult, ValidatedMap, get_untruncated_text, make_node_error, parse_bool};
use crate::assertion::kinds::{Changed, Gap, Style};
use crate::assertion::{Assertion, Clause, Measure};
use crate::geometry::Rect;
use crate::json::{Format, to_json_number};
use crate::json::{Value as JsonValue, json};
use crate::pair::{DocumentAnchor, PageContext, Pair, PairTarget};
use crate::yaml::{YamlNode, YamlValue};

const MAX_ID_LENGTH: usize = 100;
const PAIR_KEYS: &[&str] = &[
    "anchor",
    "annotation",
    "assertion",
    "baseline_measure",
    "guard",
    "needs_assertion",
    "ignore",
    "document",
    "url",
    "viewport",
    "color_scheme",
    "created_at",
    "updated_at",
];

/// Parses `entry` as a pair. `other_keys` are additional allowed keys that the caller reads itself.
pub fn parse_pair(entry: &YamlNode, other_keys: &[&str]) -> ParseResult<Pair> {
    let fields = ValidatedMap::from_node(entry, "a pair", &[PAIR_KEYS, SCENARIO_KEYS, other_keys].concat())?;
    let anchor = ValidatedMap::from_node(
        fields.get_required("anchor")?,
        "`anchor`",
        &["id", "selector", "fp", "baseline_png", "box"],
    )?;
    let id = anchor.get_text("id")?;
    if !is_file_name(id) {
        return Err(make_node_error(anchor.get_required("id")?, "an id may contain only letters, digits, `-` and `_`"));
    }
    let assertion = parse_assertion_node(fields.get_required("assertion")?)?;
    let target = parse_target(entry, &fields)?;
    // Pairs created by nodepact take their initial measurement from the baseline, which detects an edited assertion.
    let is_handwritten = target == PairTarget::CurrentPage && fields.get_required("assertion")?.as_text().is_some();
    Ok(Pair {
        id: id.to_owned(),
        selector: anchor.get_text("selector")?.to_owned(),
        fingerprint: anchor.get_optional("fp").map_or(Ok(""), |fp| get_untruncated_text(fp, "`fp`"))?.to_owned(),
        baseline_file: anchor
            .get_optional("baseline_png")
            .map_or_else(|| Ok(format!("{id}.png")), parse_baseline_file)?,
        rect: anchor.get_optional("box").map(parse_rect).transpose()?.unwrap_or_default(),
        note: parse_note(entry.get("annotation"))?,
        is_guard: fields.get_optional("guard").map_or(Ok(false), parse_bool)? || assertion.is_guard(),
        needs_assertion: fields.get_optional("needs_assertion").map_or(Ok(false), parse_bool)?
            && assertion.accepts_any_change(),
        assertion,
        baseline_measure: fields
            .get_optional("baseline_measure")
            .filter(|_| !is_handwritten)
            .map_or(Measure::None, |node| Measure::from_json(&node.to_json())),
        target,
        scenario: parse_scenario(entry)?,
        ignore: entry.get("ignore").map_or(Ok(Vec::new()), parse_selectors)?,
    })
}

/// Returns the entry keys that are written together with a baseline, as key paths and values.
pub fn collect_baseline_keys(pair: &Pair, baseline_png: Option<&str>) -> Vec<(Vec<&'static str>, JsonValue)> {
    let mut keys = vec![
        (vec!["anchor", "fp"], pair.fingerprint.as_str().into()),
        (vec!["anchor", "baseline_png"], baseline_png.into()),
        (vec!["anchor", "box"], Stored::encode(&pair.rect)),
        (vec!["baseline_measure"], pair.baseline_measure.to_json()),
    ];
    keys.retain(|(path, _)| baseline_png.is_some() || path[..] != ["anchor", "baseline_png"]);
    if let Some(PageContext { url, viewport }) = pair.page_context() {
        keys.push((vec!["url"], url.as_str().into()));
        keys.push((vec!["viewport"], serialize_screen(viewport)));
        keys.push((vec!["color_scheme"], format_color_scheme(viewport).into()));
    }
    keys.extend(serialize_scenario(&pair.scenario).filter_map(|(key, value)| Some((vec![key], value?))));
    keys.retain(|(path, _)| pair.unmeasured_reason().is_none() || !["anchor", "baseline_measure"].contains(&path[0]));
    keys.extend(pair.is_guard.then(|| (vec!["guard"], true.into())));
    keys
}

pub fn serialize_pair(pair: &Pair, baseline_png: Option<&str>, timestamp: &str) -> JsonValue {
    let mut entry = serialize_without_timestamps(pair, serialize_assertion(&pair.assertion), baseline_png);
    entry["created_at"] = timestamp.into();
    entry["updated_at"] = JsonValue::Null;
    entry
}

/// Serializes `pair` without references to files in this store.
pub fn serialize_portable_pair(pair: &Pair) -> JsonValue {
    serialize_without_timestamps(pair, pair.assertion.to_string().into(), None)
}

fn serialize_without_timestamps(pair: &Pair, assertion: JsonValue, baseline_png: Option<&str>) -> JsonValue {
    let mut entry =
        json!({"anchor": {"id": pair.id, "selector": pair.selector}, "annotation": pair.note, "assertion": assertion});
    for (path, value) in collect_baseline_keys(pair, baseline_png) {
        *path.into_iter().fold(&mut entry, |map, key| &mut map[key]) = value;
    }
    if let Some(document) = pair.document() {
        entry["document"] = serialize_document_anchor(document);
    }
    if pair.needs_assertion {
        entry["needs_assertion"] = true.into();
    }
    if !pair.ignore.is_empty() {
        entry["ignore"] = Stored::encode(&pair.ignore);
    }
    entry
}

/// Omits each optional key that has its default value.
fn serialize_document_anchor(document: &DocumentAnchor) -> JsonValue {
    let mut value = json!({
        "file": document.file, "version": document.version, "selector": document.selector,
        "generated": document.is_generated.then_some(true), "quote": document.quote, "preview": document.preview,
        "others": Some(&document.related_selectors).filter(|selectors| !selectors.is_empty()),
        "unmeasured": document.unmeasured_reason,
    });
    value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    value
}

/// The Node.js tool's three assertion kinds keep its map layout. Any other assertion is serialized as one string.
pub(super) fn serialize_assertion(assertion: &Assertion) -> JsonValue {
    match assertion.0.as_slice() {
        [Clause::Gap(Gap { a, b, op, px })] => {
            json!({"kind": "gap", "a": a, "b": b, "op": op.symbol(), "px": to_json_number(*px)})
        }
        [Clause::Style(Style { property, op, value })] => {
            json!({"kind": "style", "prop": property, "op": op.symbol(), "value": value})
        }
        [Clause::Changed(Changed)] => json!({"kind": "changed"}),
        _ => assertion.to_string().into(),
    }
}

/// Whether `name` is a file name that cannot escape its directory on any platform.
pub fn is_file_name(name: &str) -> bool {
    (1..=MAX_ID_LENGTH).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
}

/// Parses the map form or the string form. Both go through `Assertion`'s parser.
fn parse_assertion_node(node: &YamlNode) -> ParseResult<Assertion> {
    let line = if matches!(node.value, YamlValue::Map(_)) {
        let fields = ValidatedMap::from_node(node, "`assertion`", &["kind", "a", "b", "op", "px", "prop", "value"])?;
        let get_text = |key| fields.get_text(key);
        match get_text("kind")?.to_lowercase().as_str() {
            "gap" => format!(
                "gap({}, {}) {} {}px",
                get_text("a")?,
                get_text("b")?,
                get_text("op")?,
                get_text("px")?.to_lowercase().trim_end_matches("px")
            ),
            "style" => format!("style({}) {} {}", get_text("prop")?, get_text("op")?, get_text("value")?),
            other => format!("{other}()"),
        }
    } else {
        get_untruncated_text(node, "`assertion`")?.to_owned()
    };
    Assertion::parse(&line).map_err(|error| {
        make_node_error(node, format!("`{line}`: {}", error.message)).with_chinese(error.chinese_message)
    })
}

fn parse_target(entry: &YamlNode, fields: &ValidatedMap) -> ParseResult<PairTarget> {
    let page_context = fields.get_optional("url").map(|_| parse_page_context(entry, fields)).transpose()?;
    match (page_context, fields.get_optional("document")) {
        (Some(page_context), Some(node)) => {
            Ok(PairTarget::Document(page_context, Box::new(parse_document_anchor(node)?)))
        }
        (Some(page_context), None) => Ok(PairTarget::Page(page_context)),
        (None, Some(node)) => Err(make_node_error(node, "a pair on a document has no `url`")),
        (None, None) => Ok(PairTarget::CurrentPage),
    }
}

fn parse_document_anchor(node: &YamlNode) -> ParseResult<DocumentAnchor> {
    let keys = ["file", "version", "selector", "generated", "quote", "preview", "others", "unmeasured"];
    let fields = ValidatedMap::from_node(node, "`document`", &keys)?;
    let get_text = |key: &str| fields.get_optional(key).and_then(YamlNode::as_text).map(str::to_owned);
    Ok(DocumentAnchor {
        file: fields.get_text("file")?.to_owned(),
        version: fields.get_text("version")?.to_owned(),
        selector: fields.get_text("selector")?.to_owned(),
        is_generated: fields.get_optional("generated").map_or(Ok(false), parse_bool)?,
        quote: get_text("quote").unwrap_or_default(),
        preview: get_text("preview").unwrap_or_default(),
        related_selectors: node.get("others").map_or(Ok(Vec::new()), parse_selectors)?,
        unmeasured_reason: get_text("unmeasured"),
        tracked_location: None,
    })
}

fn parse_page_context(entry: &YamlNode, fields: &ValidatedMap) -> ParseResult<PageContext> {
    let viewport = parse_viewport(fields.get_required("viewport")?, "`viewport`", &[], entry)?;
    Ok(PageContext { url: fields.get_text("url")?.to_owned(), viewport })
}

/// Returns only the file name, which is always resolved in the store's `baseline/` directory.
fn parse_baseline_file(node: &YamlNode) -> ParseResult<String> {
    let segments: Vec<&str> = get_untruncated_text(node, "`baseline_png`")?.split(['/', '\\']).collect();
    match segments[..] {
        [.., "baseline", name] if name.strip_suffix(".png").is_some_and(is_file_name) => Ok(name.to_owned()),
        _ => Err(make_node_error(node, "`baseline_png` must be a .png file in the store's baseline directory")),
    }
}

fn parse_rect(node: &YamlNode) -> ParseResult<Rect> {
    let fields = ValidatedMap::from_node(node, "`box`", &["x", "y", "w", "h"])?;
    let (parse_coordinate, parse_size) =
        (|key| fields.get_number(key, -1e8, 1e8), |key| fields.get_number(key, 0.0, 1e8));
    Ok(Rect { x: parse_coordinate("x")?, y: parse_coordinate("y")?, w: parse_size("w")?, h: parse_size("h")? })
}

/// Includes the text after ` #`, which YAML treats as a comment: the note is only displayed, and the user intended all
/// of it.
fn parse_note(node: Option<&YamlNode>) -> ParseResult<String> {
    let Some(node) = node else { return Ok(String::new()) };
    if matches!(node.value, YamlValue::List(_) | YamlValue::Map(_)) {
        return Err(make_node_error(node, "`annotation` must be text; put it in quotes"));
    }
    Ok([node.as_text(), node.suspect_comment()].into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn parse_selectors(node: &YamlNode) -> ParseResult<Vec<String>> {
    match &node.value {
        YamlValue::Null if node.suspect_comment().is_none() => Ok(Vec::new()),
        YamlValue::List(items) => {
            items.iter().map(|item| Ok(get_untruncated_text(item, "an entry of `ignore`")?.to_owned())).collect()
        }
        _ => Ok(vec![get_untruncated_text(node, "`ignore`")?.to_owned()]),
    }
}

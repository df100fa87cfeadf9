//! `NO_DANGEROUS_NODE`: detects executable or embedded content. The check inspects the parsed tree, so alternative
//! encodings cannot bypass it and plain text does not trigger it.

use super::finding::GateFinding;
use crate::document::gate_check::GateCheck;
use crate::html::names::{NOSCRIPT, STYLE, TEMPLATE};
use crate::html::{self, Attribute, DocumentFormat, NodeId, ParseOptions, Tree};
use crate::sort::StableSort;

/// Attributes that only affect the appearance or the name of an embedded element.
const SAFE_ATTRIBUTES: [&str; 10] =
    ["id", "class", "style", "title", "width", "height", "hidden", "loading", "frameborder", "align"];
const URL_ATTRIBUTES: [&str; 14] = [
    "href",
    "src",
    "action",
    "formaction",
    "data",
    "poster",
    "background",
    "cite",
    "longdesc",
    "codebase",
    // SVG animation attributes, which may set a URL.
    "to",
    "from",
    "by",
    "values",
];
/// The prefixes of the script types, without `text/` or `application/`, that a browser runs or acts on.
const ACTIVE_SCRIPT_TYPES: [&str; 9] = [
    "javascript",
    "ecmascript",
    "jscript",
    "livescript",
    "vbscript",
    "module",
    "importmap",
    "speculationrules",
    "webbundle",
];
/// Attribute names that start with `on` but are not event handlers.
const NON_HANDLER_ATTRIBUTES: [&str; 4] = ["one", "once", "only", "online"];

pub(super) fn find_unsafe_content(tree: &Tree, on_finding: &mut dyn FnMut(GateFinding)) {
    scan_tree(tree, true, on_finding);
}

fn scan_tree(tree: &Tree, is_scripting_enabled: bool, on_finding: &mut dyn FnMut(GateFinding)) {
    for id in tree.iter_nodes().filter(|id| tree.is_element(*id) && !tree.is_copy(*id)) {
        // In XML, any prefix may be bound to the namespace.
        let name = strip_namespace_prefix(tree.lowercase_name(id));
        // Template content is inert, so moving an element out of a template counts as a change.
        let get_context = || {
            (name, is_scripting_enabled, tree.ancestors(id).any(|ancestor| tree.is_html_element(ancestor, TEMPLATE)))
        };
        if let Some(description) = describe_unsafe_element(tree, id, name) {
            let mut attributes = tree.collect_attributes(id);
            attributes.retain(|(name, _)| !SAFE_ATTRIBUTES.contains(&&**name) && !name.starts_with("aria-"));
            attributes.sort_stable();
            let code = if name == "script" { tree.collect_text(id) } else { String::new() };
            on_finding(GateFinding::new(
                GateCheck::NoDangerousNode,
                tree.span(id),
                description,
                (get_context(), attributes, code),
            ));
        }
        for attribute in tree.iter_source_attributes(id) {
            if let Some(description) = describe_unsafe_attribute(name, &attribute) {
                let identity = (get_context(), attribute.name(), attribute.decode_value());
                on_finding(GateFinding::new(GateCheck::NoDangerousNode, attribute.span.clone(), description, identity));
            }
        }
        if tree.name(id) == STYLE {
            for url in find_script_urls(&tree.collect_text(id)) {
                on_finding(GateFinding::new(GateCheck::NoDangerousNode, tree.span(id), "contains a script URL", url));
            }
        }
        // With scripting disabled, a browser parses this text as markup.
        if is_scripting_enabled && tree.is_html_element(id, NOSCRIPT) {
            match html::parse_with_options(
                &tree.collect_text(id),
                ParseOptions { is_scripting_disabled: true, ..ParseOptions::default() },
            ) {
                Ok(inner) => {
                    scan_tree(&inner, false, &mut |finding| on_finding(GateFinding { span: tree.span(id), ..finding }))
                }
                Err(_) => on_finding(GateFinding::new(
                    GateCheck::NoDangerousNode,
                    tree.span(id),
                    "is too complex to parse",
                    tree.collect_text(id),
                )),
            }
        }
    }
}

fn describe_unsafe_element(tree: &Tree, id: NodeId, name: &str) -> Option<&'static str> {
    let attribute_matches = |attribute: &str, predicate: fn(&str) -> bool| {
        tree.get_attribute(id, attribute).is_some_and(|value| predicate(&value.trim().to_ascii_lowercase()))
    };
    match name {
        "script" if get_data_block_type(tree, id).is_none() => Some("adds or alters a script"),
        "iframe" | "frame" | "frameset" | "fencedframe" | "portal" => Some("adds or alters a frame"),
        "object" | "embed" | "applet" | "param" => Some("adds or alters an embedded object"),
        "link" if attribute_matches("rel", |rel| rel == "import") => Some("embeds another document"),
        "base" => Some("changes the base URL of the document"),
        "meta" if attribute_matches("http-equiv", |header| header == "refresh") => {
            Some("redirects the user to another URL")
        }
        "set" | "animate" if attribute_matches("attributename", is_event_handler) => Some("sets an event handler"),
        _ => None,
    }
}

/// Returns the lowercase media type of the script element `id` if it is a data block, which a browser ignores.
pub(super) fn get_data_block_type(tree: &Tree, id: NodeId) -> Option<String> {
    // Attribute names are case-sensitive in XML.
    let is_type = |attribute: &Attribute| match tree.format {
        DocumentFormat::Html => attribute.has_name("type"),
        DocumentFormat::Svg => attribute.raw_name == "type",
    };
    let value = tree.iter_source_attributes(id).find(is_type)?.decode_value().to_ascii_lowercase();
    let media_type = value.split(';').next()?.trim();
    let name = media_type.rsplit('/').next()?.trim_start_matches("x-");
    // Template code and XML entities can expand to any type.
    let is_literal = media_type.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/+-._".contains(&byte));
    let is_active = name.is_empty() || ACTIVE_SCRIPT_TYPES.iter().any(|active| name.starts_with(active));
    (is_literal && !is_active).then(|| media_type.to_owned())
}

fn describe_unsafe_attribute(element: &str, attribute: &Attribute) -> Option<&'static str> {
    let full_name = attribute.name();
    let name = strip_namespace_prefix(&full_name);
    if is_event_handler(&full_name) {
        return Some("adds or alters an event handler");
    }
    let is_image = matches!(element, "img" | "image" | "feimage" | "source" | "link" | "input") && name != "formaction"
        || matches!(name, "poster" | "background");
    let is_script = match name {
        "style" => !find_script_urls(&attribute.decode_value()).is_empty(),
        "values" => attribute.decode_value().split(';').any(|url| is_script_url(url, false)),
        _ => URL_ATTRIBUTES.contains(&name) && is_script_url(&attribute.decode_value(), is_image),
    };
    is_script.then_some("adds or alters a script URL")
}

fn is_event_handler(name: &str) -> bool {
    name.len() > 2
        && name.starts_with("on")
        && name.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !NON_HANDLER_ATTRIBUTES.contains(&name)
}

/// Returns whether `url` can execute a script. An SVG that is loaded as an image (`is_image`) cannot.
fn is_script_url(url: &str, is_image: bool) -> bool {
    let chars = url.bytes().filter(|byte| *byte > b' ').take(64).map(|byte| char::from(byte.to_ascii_lowercase()));
    let prefix: String = chars.collect();
    match prefix.split_once(':') {
        Some(("javascript" | "vbscript", _)) => {
            !url.trim_start_matches(|c| c <= ' ').split(':').next().is_some_and(|scheme| scheme.contains(' '))
        }
        Some(("data", rest)) => {
            let media_type = rest.split([';', ',']).next().unwrap_or_default();
            ["html", "xml", "script"].iter().any(|suffix| media_type.ends_with(suffix))
                && !(is_image && media_type == "image/svg+xml")
        }
        _ => false,
    }
}

fn find_script_urls(css: &str) -> Vec<&str> {
    let opens_url = |offset: &usize| {
        css.as_bytes()[..*offset].last_chunk::<3>().is_some_and(|word| word.eq_ignore_ascii_case(b"url"))
    };
    let starts = css.match_indices('(').map(|(offset, _)| offset).filter(opens_url);
    let urls =
        starts.map(|offset| css[offset + 1..].trim_start_matches(|c: char| c.is_whitespace() || c == '"' || c == '\''));
    urls.filter(|rest| is_script_url(rest, true)).filter_map(|rest| rest.split(')').next()).collect()
}

fn strip_namespace_prefix(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b':').map_or(name, |offset| &name[offset + 1..])
}

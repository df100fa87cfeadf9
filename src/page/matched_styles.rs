//! Reads a frame's style sheets, and the rules that match an element, through the CDP CSS domain.

use std::cell::RefCell;
use std::collections::HashMap;

use super::probe::messages::Probe;
use super::probe::{IsolatedWorld, bundle, calls};
use crate::attribution::cascade::{BlockOwner, Cascade, Declaration, DeclarationBlock};
use crate::attribution::locate::{PageFiles, StyleSheetInfo};
use crate::attribution::source_file::Position;
use crate::attribution::{ComponentMetadata, url};
use crate::cdp::{CdpSession, EventSubscription, Reply};
use crate::debug_log::DiscardError;
use crate::error::Result;
use crate::json::{Format, Value, json};
use crate::url::route::Route;

/// The size of the browser's network buffer for style sheet text.
const STYLE_SHEET_BUFFER_BYTES: usize = 64 << 20;

/// The CDP CSS domain, enabled until this value is dropped.
pub(super) struct CssDomain<'w> {
    world: &'w IsolatedWorld,
    header_events: EventSubscription,
    headers_by_id: RefCell<HashMap<String, Value>>,
    style_sheet_cache: RefCell<HashMap<String, StyleSheetInfo>>,
}

impl<'w> CssDomain<'w> {
    /// Enabling the domain makes the browser request every style sheet again. Requests to other hosts are blocked
    /// during that time, so the browser uses its in-memory copies. `linked_urls` are the style sheets that the page
    /// references.
    pub fn enable_domain(world: &'w IsolatedWorld, page_url: &str, linked_urls: &[String]) -> Result<CssDomain<'w>> {
        let session = &world.session;
        let is_foreign = |url: &&str| url::is_cross_host(url, page_url);
        let mut foreign_urls: Vec<&str> = linked_urls.iter().map(String::as_str).filter(is_foreign).collect();
        // Only the browser knows which style sheets those import, and which ones other frames link.
        let tree = session.call_command("Page.getResourceTree", json!({}))?;
        let (mut frames, mut loaded_urls) = (vec![&tree["frameTree"]], Vec::new());
        while let Some(frame) = frames.pop() {
            let sheets = iter_items(&frame["resources"]).filter(|resource| resource["type"] == "Stylesheet");
            loaded_urls.extend(sheets.filter_map(|sheet| sheet["url"].as_str()));
            frames.extend(iter_items(&frame["childFrames"]));
        }
        foreign_urls.extend(loaded_urls.iter().copied().filter(is_foreign));
        // The browser evicts a style sheet's text after the probe has fetched its URL, and would then serialize it from
        // the parsed rules, with different lines and formatting. Fetching it again makes the browser use the text of
        // that response.
        let evicted_urls: Vec<String> = linked_urls
            .iter()
            .map(String::as_str)
            .filter(|url| !is_foreign(url) && !loaded_urls.contains(url))
            .map(str::to_owned)
            .collect();
        let header_events = session.subscribe_to_events("CSS.styleSheetAdded");
        let css_domain = CssDomain {
            world,
            header_events,
            headers_by_id: RefCell::default(),
            style_sheet_cache: RefCell::default(),
        };
        if !foreign_urls.is_empty() || !evicted_urls.is_empty() {
            session.call_command(
                "Network.enable",
                json!({"maxTotalBufferSize": STYLE_SHEET_BUFFER_BYTES, "maxResourceBufferSize": STYLE_SHEET_BUFFER_BYTES}),
            )?;
            let to_block_rule = |url: &&str| json!({"urlPattern": url::to_url_pattern(url), "block": true});
            let block_rules: Vec<Value> = foreign_urls.iter().map(to_block_rule).collect();
            session.send_command("Network.setBlockedURLs", json!({"urlPatterns": block_rules}));
            world.call_probe(calls::fetch_from_cache(&evicted_urls))?;
        }
        session.send_command("DOM.enable", json!({}));
        session.send_command("DOM.getDocument", json!({"depth": 0}));
        let enabled = session.call_command("CSS.enable", json!({}));
        if !foreign_urls.is_empty() {
            session.send_command("Network.setBlockedURLs", json!({"urlPatterns": []}));
        }
        enabled.map(|_| css_domain)
    }

    /// Returns the CDP node id for each of `handles`.
    pub fn resolve_node_ids(&self, handles: &[u32]) -> Vec<Option<Value>> {
        let objects: Vec<Reply> = handles.iter().map(|handle| self.world.request_remote_object(*handle)).collect();
        let request_node_id =
            |object| {
                Some(self.session().send_command(
                    "DOM.requestNode",
                    json!({"objectId": self.wait_for_field(object, "/result/objectId")?}),
                ))
            };
        let replies: Vec<Option<Reply>> = objects.into_iter().map(request_node_id).collect();
        replies.into_iter().map(|reply| self.wait_for_field(reply?, "/nodeId")).collect()
    }

    /// Makes `nodes` match `pseudo_classes` until the domain is disabled.
    pub fn force_pseudo_classes(&self, nodes: &[Option<Value>], pseudo_classes: &[&str]) -> Result<()> {
        nodes.iter().flatten().try_for_each(|node| {
            let params = json!({"nodeId": node, "forcedPseudoClasses": pseudo_classes});
            self.session().call_command("CSS.forcePseudoState", params).map(drop)
        })
    }

    pub fn fetch_cascades(&self, nodes: &[Option<Value>]) -> Vec<Option<Cascade>> {
        let parse_cascade = |reply: Option<Reply>| {
            let matched = self.wait_for_field(reply?, "")?;
            Some(Cascade([&matched].into_iter().chain(iter_items(&matched["inherited"])).map(parse_blocks).collect()))
        };
        self.send_per_node("CSS.getMatchedStylesForNode", nodes).into_iter().map(parse_cascade).collect()
    }

    /// Returns the framework's component metadata for `nodes`, which is accessible only in the page's main world.
    pub fn fetch_component_info(&self, nodes: &[Option<Value>]) -> Option<Vec<Option<ComponentMetadata>>> {
        let resolved = self.send_per_node("DOM.resolveNode", nodes).into_iter();
        let objects: Vec<Option<Value>> =
            resolved.map(|reply| self.wait_for_field(reply?, "/object/objectId")).collect();
        let to_argument = |object: &Option<Value>| object.as_ref().map_or(json!({}), |id| json!({"objectId": id}));
        let call = json!({
            "functionDeclaration": bundle::get_main_world_function("attribution/component.js"), "objectId": objects.iter().flatten().next()?,
            "arguments": objects.iter().map(to_argument).collect::<Vec<_>>(), "returnByValue": true, "silent": true,
        });
        let component_info =
            self.wait_for_field(self.session().send_command("Runtime.callFunctionOn", call), "/result/value")?;
        Some(iter_items(&component_info).map(|metadata| Probe::decode(metadata).ok()).collect())
    }

    fn send_per_node(&self, method: &'static str, nodes: &[Option<Value>]) -> Vec<Option<Reply>> {
        nodes.iter().map(|node| Some(self.session().send_command(method, json!({"nodeId": node.as_ref()?})))).collect()
    }

    fn wait_for_field(&self, reply: Reply, pointer: &str) -> Option<Value> {
        Some(
            reply
                .wait_for_response(self.session().timeout)
                .discard_error("read matched styles")?
                .pointer_mut(pointer)?
                .take(),
        )
    }

    fn session(&self) -> &CdpSession {
        &self.world.session
    }

    fn describe_style_sheet(&self, id: &str) -> Option<StyleSheetInfo> {
        let mut headers_by_id = self.headers_by_id.borrow_mut();
        for mut event in self.header_events.take_events() {
            headers_by_id.insert(get_string(&event["header"]["styleSheetId"]), event["header"].take());
        }
        let header = headers_by_id.get(id)?;
        let owner = header.get("ownerNode").filter(|_| header["isInline"] != true).and_then(|node| {
            self.wait_for_field(
                self.session().send_command("DOM.describeNode", json!({"backendNodeId": node})),
                "/node",
            )
        });
        let owner = owner.unwrap_or_default();
        let attributes: Vec<&Value> = iter_items(&owner["attributes"]).collect();
        let generated_from =
            attributes.chunks_exact(2).find(|pair| pair[0] == "data-vite-dev-id").map(|pair| get_string(pair[1]));
        let is_css_in_js = attributes.iter().step_by(2).any(|name| *name == "data-emotion" || *name == "data-styled");
        let is_generated =
            owner["localName"] == "style" || header["isConstructed"] == true || header["loadingFailed"] == true;
        let get_nonempty_field = |key: &str| Some(get_string(&header[key])).filter(|text| !text.is_empty());
        let url = get_nonempty_field("sourceURL").filter(|url| Route::from_url(url).is_web());
        let (served, is_inline) =
            (url.filter(|_| !is_generated).zip(parse_position(header)), header["isInline"] == true);
        Some(StyleSheetInfo {
            served_location: served,
            is_inline,
            is_css_in_js,
            source_path: generated_from,
            source_map_url: get_nonempty_field("sourceMapURL"),
        })
    }
}

impl PageFiles for CssDomain<'_> {
    fn get_style_sheet(&self, id: &str) -> Option<StyleSheetInfo> {
        if !self.style_sheet_cache.borrow().contains_key(id) {
            self.style_sheet_cache.borrow_mut().insert(id.to_owned(), self.describe_style_sheet(id)?);
        }
        self.style_sheet_cache.borrow().get(id).cloned()
    }

    fn fetch_text(&self, url: &str) -> Option<String> {
        self.world.call_probe(calls::fetch_source_text(url)).discard_error("fetch source text")?
    }

    fn list_script_urls(&self) -> Vec<String> {
        self.world.call_probe(calls::get_script_urls()).discard_error("list script URLs").unwrap_or_default()
    }
}

impl Drop for CssDomain<'_> {
    fn drop(&mut self) {
        self.session().send_command("CSS.disable", json!({}));
        self.session().send_command("DOM.disable", json!({}));
    }
}

/// Returns one element's declaration blocks, in ascending order of precedence.
fn parse_blocks(matched: &Value) -> Vec<DeclarationBlock> {
    let mut blocks: Vec<DeclarationBlock> = iter_items(&matched["matchedCSSRules"]).map(parse_block).collect();
    let make_block = |key: &str, owner| {
        let layer = key.to_owned();
        DeclarationBlock {
            owner,
            layer,
            specificity_flags: (true, true),
            declarations: parse_declarations(&matched[key]),
            ..DeclarationBlock::default()
        }
    };
    let user_agent_count = blocks.iter().take_while(|block| block.owner == BlockOwner::UserAgent).count();
    blocks.insert(user_agent_count, make_block("attributesStyle", BlockOwner::PresentationalAttribute));
    blocks.push(make_block("inlineStyle", BlockOwner::StyleAttribute));
    blocks
}

fn parse_block(matched: &Value) -> DeclarationBlock {
    let rule = &matched["rule"];
    let (list, style) = (&rule["selectorList"], &rule["style"]);
    let declarations = parse_declarations(style);
    let Some(sheet) = rule["styleSheetId"].as_str().filter(|_| rule["origin"] == "regular") else {
        return DeclarationBlock { declarations, ..DeclarationBlock::default() };
    };
    let matching =
        iter_items(&matched["matchingSelectors"]).filter_map(|index| list["selectors"].get(index.as_u64()? as usize));
    let get_specificity =
        |selector: &Value| ["a", "b", "c"].map(|part| selector["specificity"][part].as_u64().unwrap_or(0));
    let matching = matching.max_by_key(|selector| get_specificity(selector));
    // Declarations that follow a nested rule have no selector of their own.
    let [ids, classes, tags] = matching.map_or([0, 1, 0], get_specificity);
    let collect_texts = |keys: &[&str]| {
        keys.iter().flat_map(|key| iter_items(&rule[key])).map(|entry| get_string(&entry["text"])).collect()
    };
    let layers: Vec<String> = collect_texts(&["layers"]);
    DeclarationBlock {
        owner: BlockOwner::StyleSheet(sheet.to_owned()),
        selectors: [&list["text"]].into_iter().chain(iter_items(&rule["nestingSelectors"])).map(get_string).collect(),
        matching_selector: matching.map_or(String::new(), |selector| get_string(&selector["text"])),
        specificity_flags: (ids + classes > 0, ids + classes + tags > 0),
        conditions: collect_texts(&["media", "containerQueries", "supports"]),
        layer: format!("{} {}", layers.join("."), rule["originTreeScopeNodeId"]),
        position: parse_position(&list["selectors"][0]["range"]),
        body: parse_position(&style["range"]).map(|position| (position, get_string(&style["cssText"]))),
        declarations,
    }
}

/// Returns the authored declarations if the browser has their source text, and otherwise the parsed declarations.
fn parse_declarations(style: &Value) -> Vec<Declaration> {
    let (authored, parsed): (Vec<&Value>, Vec<&Value>) =
        iter_items(&style["cssProperties"]).partition(|property| property.get("range").is_some());
    let properties =
        if authored.is_empty() { iter_items(&style["shorthandEntries"]).chain(parsed).collect() } else { authored };
    let parse_declaration = |property: &Value| {
        let (name, value, is_important) =
            (get_string(&property["name"]), get_string(&property["value"]), property["important"] == true);
        let value = value.rsplit_once('!').filter(|_| is_important).map_or(value.as_str(), |(value, _)| value);
        let name = if name.starts_with("--") { name } else { name.to_ascii_lowercase() };
        Declaration { name, value: value.trim().to_owned(), is_important, position: parse_position(&property["range"]) }
    };
    let is_effective =
        |property: &&Value| property["parsedOk"] != false && property["disabled"] != true && property["value"] != "";
    properties.into_iter().filter(is_effective).map(parse_declaration).collect()
}

fn parse_position(range: &Value) -> Option<Position> {
    Some(Position { line: range["startLine"].as_f64()? as usize, column: range["startColumn"].as_f64()? as usize })
}

fn iter_items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn get_string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

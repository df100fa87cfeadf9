//! The stored forms of a scenario: its keys in a `steer.yaml` entry, and its record in a baseline.

use super::step_lines::read_step_lines;
use super::stored::Stored;
use super::yaml_fields::{
    ParseResult, ValidatedMap, get_untruncated_text, make_node_error, parse_bool, parse_bool_keyword,
};
use crate::json::{Codec, DecodeError, Format, Value, impl_json, json, to_json_number};
use crate::scenario::{
    BlockedRequest, ContentProfile, Disclosure, MAX_DEVICE_COUNT, MAX_STEP_COUNT, PageState, Reproduction,
    RequestAllowance, Scenario, ScenarioRecord, ScrollPosition, Step, StorageRecord, Viewport,
};
use crate::yaml::{YamlNode, YamlValue};

/// The keys of an entry that [`parse_scenario`] reads.
pub const SCENARIO_KEYS: &[&str] = &["steps", "allow_requests", "also_on", "user_agent"];
const VIEWPORT_KEYS: &[&str] = &["width", "height", "density", "mobile", "touch"];

impl_json! {
    for Stored;
    Viewport {
        "width": width,
        "height": height,
        "density": device_pixel_ratio,
        "dark": is_dark,
        "mobile": is_mobile = false,
        "touch": has_touch = false,
    }
    ScenarioRecord {
        "steps": steps,
        "step_anchors": step_anchors,
        "typed_values": typed_values,
        "storage": storage,
        "page_state": page_state,
        "content": content,
        "ready_ms": ready_ms,
        "blocked_requests": blocked_requests,
        "reproduction": reproduction,
    }
    PageState {
        "scroll_positions": scroll_positions,
        "disclosures": disclosures,
        "open_dialog_count": open_dialog_count,
        "text_hash": text_hash,
        "is_zoomed": is_zoomed,
        "has_typed_input": has_typed_input,
    }
    ScrollPosition { "selector": selector, "x": x, "y": y }
    Disclosure { "selector": selector, "is_open": is_open, "is_modal": is_modal }
    ContentProfile {
        "request_hashes": request_hashes,
        "text_length": text_length,
        "painted_canvas_count": painted_canvas_count,
        "loaded_font_count": loaded_font_count,
        "opacity": opacity,
    }
    BlockedRequest { "method": method, "path": path, "operation": operation }
    StorageRecord { "preferences": preferences }
}

impl Codec<Stored> for Reproduction {
    fn encode(&self) -> Value {
        match self {
            Reproduction::Unknown => Value::Null,
            Reproduction::Reproduced => json!({"is_reproduced": true}),
            Reproduction::Failed { message, chinese_message, blocked_requests } => {
                json!({"is_reproduced": false, "message": message, "message_zh": chinese_message,
                    "blocked_requests": Stored::encode(blocked_requests)})
            }
        }
    }

    fn decode(value: &Value) -> Result<Reproduction, DecodeError> {
        Ok(match value {
            Value::Null => Reproduction::Unknown,
            _ if Stored::decode_field(value, "is_reproduced")? => Reproduction::Reproduced,
            _ => Reproduction::Failed {
                message: Stored::decode_field(value, "message")?,
                chinese_message: Stored::decode_field(value, "message_zh")
                    .or_else(|_| Stored::decode_field(value, "message"))?,
                blocked_requests: Stored::decode_field(value, "blocked_requests")?,
            },
        })
    }
}

/// Parses the scenario keys of `entry`.
pub fn parse_scenario(entry: &YamlNode) -> ParseResult<Scenario> {
    let parse_allowance = |item: &YamlNode| {
        RequestAllowance::parse(get_untruncated_text(item, "an entry of `allow_requests`")?)
            .map_err(|error| make_node_error(item, error.message))
    };
    let parse_device = |item: &YamlNode| parse_viewport(item, "an entry of `also_on`", &["color_scheme"], item);
    let user_agent = entry.get("user_agent").filter(|node| !matches!(node.value, YamlValue::Null));
    Ok(Scenario {
        steps: entry.get("steps").map_or(Ok(Vec::new()), parse_step_list)?,
        allowed_requests: parse_list(entry, "allow_requests", MAX_STEP_COUNT, parse_allowance)?,
        additional_viewports: parse_list(entry, "also_on", MAX_DEVICE_COUNT - 1, parse_device)?,
        user_agent: user_agent.map(|node| get_untruncated_text(node, "`user_agent`")).transpose()?.map(str::to_owned),
    })
}

fn parse_step_list(node: &YamlNode) -> ParseResult<Vec<Step>> {
    let lines = read_step_lines(node)?;
    if lines.len() > MAX_STEP_COUNT {
        return Err(make_node_error(node, format!("`steps` has at most {MAX_STEP_COUNT} entries")));
    }
    let parse_step = |item: &YamlNode, line: &str| {
        Step::parse(line)
            .map_err(|error| make_node_error(item, &error.message).with_chinese(error.get_chinese_message()))
    };
    lines.iter().map(|(item, line)| parse_step(item, line)).collect()
}

/// Parses the list under `key`. A single value is a list of one.
fn parse_list<T>(
    entry: &YamlNode,
    key: &str,
    max_count: usize,
    parse_item: impl Fn(&YamlNode) -> ParseResult<T>,
) -> ParseResult<Vec<T>> {
    let Some(node) = entry.get(key) else { return Ok(Vec::new()) };
    match &node.value {
        YamlValue::Null => Ok(Vec::new()),
        YamlValue::List(items) if items.len() > max_count => {
            Err(make_node_error(node, format!("`{key}` has at most {max_count} entries")))
        }
        YamlValue::List(items) => items.iter().map(parse_item).collect(),
        _ => Ok(vec![parse_item(node)?]),
    }
}

/// Parses the screen in `node`, and the `color_scheme` of `scheme_parent`.
pub fn parse_viewport(
    node: &YamlNode,
    name: &'static str,
    other_keys: &[&str],
    scheme_parent: &YamlNode,
) -> ParseResult<Viewport> {
    let fields = ValidatedMap::from_node(node, name, &[VIEWPORT_KEYS, other_keys].concat())?;
    let parse_dimension = |key| fields.get_number(key, 1.0, 16384.0).map(|px| px as u32);
    let parse_flag = |key| fields.get_optional(key).map_or(Ok(false), parse_bool);
    let color_scheme = scheme_parent.get("color_scheme").filter(|node| !matches!(node.value, YamlValue::Null));
    Ok(Viewport {
        width: parse_dimension("width")?,
        height: parse_dimension("height")?,
        device_pixel_ratio: fields.get_number("density", 0.1, 10.0)?,
        is_dark: color_scheme.map_or(Ok(false), |node| parse_bool_keyword(node, &["dark"], &["light"]))?,
        is_mobile: parse_flag("mobile")?,
        has_touch: parse_flag("touch")?,
    })
}

/// Omits the color scheme, and each flag that is false.
pub fn serialize_screen(viewport: &Viewport) -> Value {
    let density = to_json_number(viewport.device_pixel_ratio);
    let mut screen = json!({"width": viewport.width, "height": viewport.height, "density": density});
    for (key, _) in [("mobile", viewport.is_mobile), ("touch", viewport.has_touch)].iter().filter(|flag| flag.1) {
        screen[key] = true.into();
    }
    screen
}

pub fn format_color_scheme(viewport: &Viewport) -> &'static str {
    if viewport.is_dark { "dark" } else { "light" }
}

/// Returns each of `SCENARIO_KEYS` with its value, which is `None` if the entry omits the key.
pub fn serialize_scenario(scenario: &Scenario) -> impl Iterator<Item = (&'static str, Option<Value>)> {
    let serialize_device = |viewport: &Viewport| {
        let mut device = serialize_screen(viewport);
        device["color_scheme"] = format_color_scheme(viewport).into();
        device
    };
    let values: [Value; 4] = [
        scenario.steps.iter().map(Step::to_string).collect(),
        scenario.allowed_requests.iter().map(RequestAllowance::to_string).collect(),
        scenario.additional_viewports.iter().map(serialize_device).collect(),
        scenario.user_agent.as_deref().into(),
    ];
    let is_present = |value: &Value| value.is_string() || value.get(0).is_some();
    SCENARIO_KEYS.iter().copied().zip(values.map(|value| Some(value).filter(is_present)))
}

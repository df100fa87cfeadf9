//! `nodepact.yaml`. The `KEYS` table defines each key's environment variable, validation and documentation.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Component, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use super::format::{read_step_lines, split_step_lines};
use crate::cdp::Endpoint;
use crate::error::{Code, Error, Result, find_closest_match};
use crate::pair::Thresholds;
use crate::scenario::{MAX_STEP_COUNT, RequestAllowance, Step};
use crate::url::route;
use crate::yaml::{self, YamlNode, YamlValue};

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub store: PathBuf,
    pub endpoint: Endpoint,
    pub url_match: Option<String>,
    pub thresholds: Thresholds,
    pub limits: Limits,
    pub models: ModelConfig,
    pub preview: PreviewConfig,
    pub session: SessionConfig,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct SessionConfig {
    /// A path on the project's origin.
    pub login_route: Option<String>,
    pub login_steps: Vec<Step>,
    pub allowed_requests: Vec<RequestAllowance>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct PreviewConfig {
    pub port: u16,
    pub watch: bool,
    /// Files and directories, relative to the project root.
    pub allow_paths: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct ModelConfig {
    pub selected_provider: Option<String>,
    pub timeout: Duration,
    pub providers: BTreeMap<String, Provider>,
}

/// Unset fields default to the preset of the same name.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Provider {
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    pub ca_file: Option<PathBuf>,
    /// Additional fields of the request body. A null value removes a preset's field.
    pub parameters: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Limits {
    pub pairs: usize,
    pub document_bytes: u64,
    pub versions: usize,
    pub image_pixels: u64,
    pub request_bytes: u64,
    pub page_timeout: Duration,
}

/// The fields of a model request that nodepact depends on.
const RESERVED_PARAMETERS: [&str; 3] = ["model", "messages", "stream"];
const PARAMETERS_FORM: &str = "a map, such as `{temperature: 0}`";

type SetterFn<T> = fn(&mut T, &str) -> std::result::Result<(), String>;
/// The error is the index of the invalid item, and what was expected.
type ListSetterFn = fn(&mut Config, &[String]) -> std::result::Result<(), (usize, String)>;

/// How the items of a list are written in one text, such as a variable.
#[derive(Clone, Copy, PartialEq)]
enum ListSyntax {
    /// Commas or line breaks separate them.
    Commas,
    /// One step per line.
    Steps,
}

impl ListSyntax {
    /// Omits blank items.
    fn split_items(self, text: &str) -> Vec<String> {
        match self {
            ListSyntax::Commas => {
                text.split([',', '\n']).filter(|item| !item.trim().is_empty()).map(str::to_owned).collect()
            }
            ListSyntax::Steps => split_step_lines(text),
        }
    }

    /// Returns each item of `node`, a list or one text, with the node that contains it.
    fn read_items(self, node: &YamlNode) -> std::result::Result<Vec<(&YamlNode, String)>, yaml::YamlError> {
        Ok(match &node.value {
            _ if self == ListSyntax::Steps => read_step_lines(node)?,
            YamlValue::List(items) => items
                .iter()
                .filter(|item| !matches!(item.value, YamlValue::Null))
                .map(|item| (item, item.as_text().unwrap_or_default().to_owned()))
                .collect(),
            _ => self.split_items(node.as_text().unwrap_or_default()).into_iter().map(|text| (node, text)).collect(),
        })
    }
}

enum Setter {
    Config(SetterFn<Config>),
    Provider(SetterFn<Provider>),
    List(ListSyntax, ListSetterFn),
    /// A map of any JSON values, for `Provider::parameters`.
    Parameters,
}

pub struct ConfigKey {
    /// `*` matches a user-defined name.
    pub path: &'static str,
    pub default: &'static str,
    pub description: &'static str,
    setter: Setter,
}

const fn define_key(
    path: &'static str,
    default: &'static str,
    description: &'static str,
    set: SetterFn<Config>,
) -> ConfigKey {
    ConfigKey { path, default, description, setter: Setter::Config(set) }
}

const fn define_provider_key(path: &'static str, description: &'static str, set: SetterFn<Provider>) -> ConfigKey {
    ConfigKey { path, default: "", description, setter: Setter::Provider(set) }
}

const fn define_list_key(
    path: &'static str,
    description: &'static str,
    syntax: ListSyntax,
    set: ListSetterFn,
) -> ConfigKey {
    ConfigKey { path, default: "", description, setter: Setter::List(syntax, set) }
}

#[rustfmt::skip]
pub const KEYS: &[ConfigKey] = &[
    define_key("version", "1", "The format of this file.", |_, text| {
        if text == "1" { Ok(()) } else { Err("1; a higher version needs a newer nodepact".into()) }
    }),
    define_key("store", ".nodepact", "The store directory, inside the project.", |config, text| {
        config.store = text.into();
        let is_inside = config.store.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if is_inside { Ok(()) } else { Err("a directory inside the project; `--store` accepts any path".into()) }
    }),
    define_key("cdp.host", "127.0.0.1", "The browser's host.", |config, text| assign_value(&mut config.endpoint.host, text.into())),
    define_key("cdp.port", "", "The browser's debugging port. When unset: 9222, then the port in a default profile's `DevToolsActivePort`.",
        |config, text| assign_value(&mut config.endpoint.port, Some(parse_integer(text, 1.0..=65535.0)? as u16))),
    define_key("cdp.ws_url", "", "The browser's `ws://` URL, instead of a host and a port.", |config, text| {
        if text.starts_with("ws://") { assign_value(&mut config.endpoint.ws_url, Some(text.into())) } else { Err("a URL that starts with ws://".into()) }
    }),
    define_key("cdp.profile", "", "A profile directory whose `DevToolsActivePort` gives the port, as under WSL.",
        |config, text| assign_value(&mut config.endpoint.profile, Some(text.into()))),
    define_key("cdp.url_match", "", "The URL prefix that selects the tab. Its origin is the project's origin.",
        |config, text| assign_value(&mut config.url_match, Some(route::add_default_scheme(text)))),
    define_key("oracle.epsilon", "0", "The minimum ratio of the compared area that must differ from the baseline.",
        |config, text| assign_value(&mut config.thresholds.epsilon, parse_number(text, 0.0..=1.0)?)),
    define_key("oracle.stability_floor", "0.01", "The ratio that may differ between two screenshots before the verdict is UNSTABLE.",
        |config, text| assign_value(&mut config.thresholds.stability_floor, parse_number(text, 0.0..=1.0)?)),
    define_key("oracle.pixel_threshold", "0.01", "The color distance, from 0 to 1, above which two pixels differ.",
        |config, text| assign_value(&mut config.thresholds.pixel_threshold, parse_number(text, 0.0..=1.0)?)),
    define_key("oracle.capture_margin", "16", "CSS pixels around the named elements that are included in the comparison.",
        |config, text| assign_value(&mut config.thresholds.capture_margin, parse_number(text, 0.0..=1000.0)?)),
    define_key("oracle.capture_scale", "1", "Scales the saved after and diff images. The verdict does not depend on it.",
        |config, text| assign_value(&mut config.thresholds.capture_scale, parse_number(text, 0.05..=4.0)?)),
    define_key("limits.pairs", "10000", "The maximum number of pairs in a store.",
        |config, text| assign_value(&mut config.limits.pairs, parse_integer(text, 1.0..=1e7)? as usize)),
    define_key("limits.document_mib", "64", "The maximum size of a document.",
        |config, text| assign_value(&mut config.limits.document_bytes, (parse_number(text, 0.001..=2048.0)? * 1048576.0) as u64)),
    define_key("limits.versions", "10000", "The maximum number of versions of a document.",
        |config, text| assign_value(&mut config.limits.versions, parse_integer(text, 1.0..=1e7)? as usize)),
    define_key("limits.image_megapixels", "256", "The maximum size of an image.",
        |config, text| assign_value(&mut config.limits.image_pixels, (parse_number(text, 1e-6..=4000.0)? * 1e6) as u64)),
    define_key("limits.request_mib", "96", "The maximum size of an MCP or HTTP request.",
        |config, text| assign_value(&mut config.limits.request_bytes, (parse_number(text, 0.001..=4096.0)? * 1048576.0) as u64)),
    define_key("limits.page_timeout_ms", "5000", "The timeout for a page's response.",
        |config, text| assign_value(&mut config.limits.page_timeout, Duration::from_millis(parse_integer(text, 100.0..=600_000.0)? as u64))),
    define_key("preview.port", "0", "The port of `preview`; 0 selects any free port.",
        |config, text| assign_value(&mut config.preview.port, parse_integer(text, 0.0..=65535.0)? as u16)),
    define_key("preview.watch", "true", "Whether a preview reloads when a file changes.",
        |config, text| assign_value(&mut config.preview.watch, text.to_lowercase().parse().map_err(|_| "true or false")?)),
    define_list_key("preview.allow_paths", "A list of data files, or directories of them, that any document may load. Paths are relative to the project root; commas separate them in the variable.",
        ListSyntax::Commas, |config, items| assign_list(&mut config.preview.allow_paths, items, parse_project_path)),
    define_key("session.login_route", "", "The path of the login page, on which `login_steps` start. When unset, they start on the pair's route.", |config, text| {
        let is_path = text.starts_with('/') && !text.starts_with("//");
        if is_path { assign_value(&mut config.session.login_route, Some(text.into())) } else { Err("a path on the project's origin, such as /login".into()) }
    }),
    define_list_key("session.login_steps", "The steps that sign in where no tab is signed in. They may write, and need the user's consent. One per line in the variable.", ListSyntax::Steps, |config, items| {
        if items.len() > MAX_STEP_COUNT { return Err((MAX_STEP_COUNT, format!("one of at most {MAX_STEP_COUNT} steps"))); }
        assign_list(&mut config.session.login_steps, items, |text| Step::parse(text).map_err(|error| format!("a step, but {}", error.message)))
    }),
    define_list_key("session.allow_requests", "The requests, such as `POST /api/search`, that the steps of every pair may send. They need the user's consent. Commas separate them in the variable.", ListSyntax::Commas, |config, items| {
        assign_list(&mut config.session.allowed_requests, items, |text| RequestAllowance::parse(text).map_err(|error| format!("a request such as `POST /api/search`, but {}", error.message)))
    }),
    define_key("model.provider", "", "The model that drafts assertions in addition to the rules: `deepseek`, `qwen`, `glm`, `kimi`, or a name under `providers`.",
        |config, text| assign_value(&mut config.models.selected_provider, Some(text.into()))),
    define_key("model.timeout_ms", "20000", "The timeout for the model's response.",
        |config, text| assign_value(&mut config.models.timeout, Duration::from_millis(parse_integer(text, 1.0..=1e9)? as u64))),
    define_provider_key("providers.*.base_url", "An OpenAI-compatible URL, up to `/chat/completions`.",
        |provider, text| assign_value(&mut provider.base_url, Some(text.into()))),
    define_provider_key("providers.*.model", "The model's name at that provider.", |provider, text| assign_value(&mut provider.model, Some(text.into()))),
    define_provider_key("providers.*.api_key_env", "The environment variable that contains the API key. A local server needs none.", |provider, text| {
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_name { assign_value(&mut provider.api_key_env, Some(text.into())) } else { Err("the name of a variable, and never the key itself".into()) }
    }),
    define_provider_key("providers.*.ca_file", "A PEM file with the private CA to trust instead of the public ones.",
        |provider, text| assign_value(&mut provider.ca_file, Some(text.into()))),
    ConfigKey { path: "providers.*.parameters", default: "", setter: Setter::Parameters,
        description: "A map of fields to add to the request, such as `temperature` or `max_tokens`. `null` removes a preset's field." },
];

impl Default for Config {
    fn default() -> Config {
        let mut config = Config {
            store: PathBuf::new(),
            endpoint: Endpoint { host: String::new(), port: None, ws_url: None, profile: None },
            url_match: None,
            thresholds: Thresholds::default(),
            limits: Limits::default(),
            models: ModelConfig::default(),
            preview: PreviewConfig::default(),
            session: SessionConfig::default(),
        };
        for key in KEYS.iter().filter(|key| !key.default.is_empty()) {
            key.set_value(&mut config, &[], key.default).expect("every default is valid");
        }
        config
    }
}

impl Config {
    /// Applies the settings in `text`. `name` is the file name for error messages.
    pub fn apply_file(&mut self, text: &str, name: &str) -> Result<()> {
        let make_config_error = |yaml_error: yaml::YamlError| {
            let hint = "Fix that line. Every key is listed in docs/reference.md.";
            let error = Error::new(Code::BadConfig, format!("{name}, {yaml_error}"), hint);
            error.with_detail("line", yaml_error.line).with_detail("column", yaml_error.column)
        };
        yaml::parse_yaml(text).and_then(|root| self.apply_node(&root, &[])).map_err(make_config_error)
    }

    pub fn apply_variables(&mut self) -> Result<()> {
        for (key, name) in KEYS.iter().filter_map(|key| Some((key, key.get_variable_name()?))) {
            let Some(text) = std::env::var(&name).ok().filter(|text| !text.trim().is_empty()) else { continue };
            let make_variable_error = |expected| {
                let message = format!("{name} must be {expected}{}", key.format_rejected_value(&text));
                Error::new(Code::BadConfig, message, "Fix or unset the variable.")
            };
            key.set_value(self, &[], text.trim()).map_err(make_variable_error)?;
        }
        Ok(())
    }

    fn apply_node(&mut self, node: &YamlNode, path: &[&str]) -> std::result::Result<(), yaml::YamlError> {
        let make_error = |message: String| yaml::YamlError::new(node.line, node.column, message);
        let matching_keys: Vec<(&ConfigKey, Option<&str>)> =
            KEYS.iter().filter_map(|key| Some((key, key.get_segment_after(path)?))).collect();
        let name = if path.is_empty() { "the file".to_owned() } else { format!("`{}`", path.join(".")) };
        match (&node.value, matching_keys.as_slice()) {
            (YamlValue::Null, _) => Ok(()),
            (
                YamlValue::List(_) | YamlValue::Text(_),
                [(ConfigKey { setter: Setter::List(syntax, set), .. }, None)],
            ) => {
                let (items, texts): (Vec<&YamlNode>, Vec<String>) = syntax.read_items(node)?.into_iter().unzip();
                set(self, &texts).map_err(|(index, expected)| {
                    let message = format!("each item of {name} must be {expected}");
                    yaml::YamlError::new(items[index].line, items[index].column, message)
                })
            }
            (YamlValue::Map(entries), [(ConfigKey { setter: Setter::Parameters, .. }, None)]) => {
                if let Some(entry) = entries.iter().find(|entry| RESERVED_PARAMETERS.contains(&entry.key.as_str())) {
                    let message = format!("{name} cannot set `{}`", entry.key);
                    return Err(yaml::YamlError::new(entry.line, entry.column, message));
                }
                self.models.providers.entry(path[1].to_owned()).or_default().parameters =
                    entries.iter().map(|entry| (entry.key.clone(), entry.node.to_json())).collect();
                Ok(())
            }
            (_, [(ConfigKey { setter: Setter::Parameters, .. }, None)]) => {
                Err(make_error(format!("{name} must be {PARAMETERS_FORM}")))
            }
            (_, [(key, None)]) => match node.as_text().map(str::trim) {
                Some("") => Ok(()),
                Some(text) => key.set_value(self, path, text).map_err(|expected| {
                    make_error(format!("{name} must be {expected}{}", key.format_rejected_value(text)))
                }),
                None => Err(make_error(format!("{name} must be one value"))),
            },
            (YamlValue::Map(entries), _) => entries.iter().try_for_each(|entry| {
                let known_keys = matching_keys.iter().filter_map(|(_, next_segment)| *next_segment);
                if !known_keys.clone().any(|next_segment| next_segment == "*" || next_segment == entry.key) {
                    let misplaced_key = KEYS.iter().find(|key| key.path.ends_with(&format!(".{}", entry.key)));
                    let suggestion = misplaced_key
                        .map(|key| key.path)
                        .or_else(|| find_closest_match(&entry.key, known_keys))
                        .unwrap_or_default();
                    let message = format!("unknown key `{}`; the nearest known key is `{suggestion}`", entry.key);
                    return Err(yaml::YamlError::new(entry.line, entry.column, message));
                }
                self.apply_node(&entry.node, &[path, &[entry.key.as_str()]].concat())
            }),
            _ => Err(make_error(format!("{name} must contain `key: value` lines, with a space after each colon"))),
        }
    }
}

impl ConfigKey {
    /// `path` is the key path as written in the file, which includes the provider's name.
    fn set_value(&self, config: &mut Config, path: &[&str], text: &str) -> std::result::Result<(), String> {
        match self.setter {
            Setter::Config(set) => set(config, text),
            Setter::Provider(set) => set(config.models.providers.entry(path[1].to_owned()).or_default(), text),
            Setter::List(syntax, set) => set(config, &syntax.split_items(text)).map_err(|(_, expected)| expected),
            Setter::Parameters => Err(PARAMETERS_FORM.into()),
        }
    }

    /// Returns the end of an error message. It omits a value that may hold a pasted API key or a password.
    fn format_rejected_value(&self, text: &str) -> String {
        let may_be_secret =
            matches!(self.setter, Setter::Provider(_) | Setter::Parameters) || self.path == "session.login_steps";
        if may_be_secret { String::new() } else { format!(", not `{text}`") }
    }

    /// Returns the name of the environment variable that overrides this key.
    pub fn get_variable_name(&self) -> Option<String> {
        // Install scripts use NODEPACT_VERSION for the release to install.
        let is_settable = !self.path.contains('*') && self.path != "version";
        is_settable.then(|| format!("NODEPACT_{}", self.path.replace('.', "_").to_uppercase()))
    }

    /// Returns `Some(next segment)` if this key is under `path`, `Some(None)` if it equals `path`, and otherwise
    /// `None`.
    fn get_segment_after(&self, path: &[&str]) -> Option<Option<&'static str>> {
        let mut segments = self.path.split('.');
        path.iter()
            .all(|name| segments.next().is_some_and(|segment| segment == "*" || segment == *name))
            .then(|| segments.next())
    }
}

fn assign_value<T>(target: &mut T, value: T) -> std::result::Result<(), String> {
    *target = value;
    Ok(())
}

fn assign_list<T>(
    target: &mut Vec<T>,
    items: &[String],
    parse_item: impl Fn(&str) -> std::result::Result<T, String>,
) -> std::result::Result<(), (usize, String)> {
    let parse_indexed = |(index, text): (usize, &String)| parse_item(text).map_err(|expected| (index, expected));
    *target = items.iter().enumerate().map(parse_indexed).collect::<std::result::Result<_, _>>()?;
    Ok(())
}

fn parse_project_path(text: &str) -> std::result::Result<PathBuf, String> {
    let path = PathBuf::from(text.trim());
    let is_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let is_valid = is_inside && !path.as_os_str().is_empty() && !text.contains('*');
    is_valid.then_some(path).ok_or_else(|| "a path relative to the project root, without `..` or `*`".into())
}

fn parse_number(text: &str, range: RangeInclusive<f64>) -> std::result::Result<f64, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("a number from {} to {}", range.start(), range.end()))
}

fn parse_integer(text: &str, range: RangeInclusive<f64>) -> std::result::Result<f64, String> {
    let expected = format!("an integer from {} to {}", range.start(), range.end());
    parse_number(text, range).ok().filter(|number| number.fract() == 0.0).ok_or(expected)
}

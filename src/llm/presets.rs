//! The providers that need only a name in `model.provider`.

use crate::json::{Map, json};
use crate::store::config::{ModelConfig, Provider};

pub(super) struct Preset {
    pub name: &'static str,
    pub base_url: &'static str,
    model: &'static str,
    api_key_variable: &'static str,
    /// Whether `model` reasons before it replies unless the request has `thinking: {type: disabled}`. Reasoning would
    /// often outlast `model.timeout_ms`.
    has_default_thinking: bool,
}

pub(super) const PRESETS: [Preset; 4] = [
    Preset {
        name: "deepseek",
        base_url: "https://api.deepseek.com/v1",
        model: "deepseek-flash",
        api_key_variable: "DEEPSEEK_API_KEY",
        has_default_thinking: true,
    },
    Preset {
        name: "qwen",
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        model: "qwen-plus",
        api_key_variable: "DASHSCOPE_API_KEY",
        has_default_thinking: false,
    },
    Preset {
        name: "glm",
        base_url: "https://open.bigmodel.cn/api/paas/v4",
        model: "glm-5",
        api_key_variable: "ZHIPUAI_API_KEY",
        has_default_thinking: true,
    },
    Preset {
        name: "kimi",
        base_url: "https://api.moonshot.cn/v1",
        model: "kimi-k2.6",
        api_key_variable: "MOONSHOT_API_KEY",
        has_default_thinking: true,
    },
];

/// Returns the entry `providers.{name}`, with each unset field taken from the preset of that name.
pub(super) fn resolve_provider(models: &ModelConfig, name: &str) -> Provider {
    let mut provider = models.providers.get(name).cloned().unwrap_or_default();
    if let Some(preset) = PRESETS.iter().find(|preset| preset.name == name) {
        // Another model, or another server, may reject the preset's parameters.
        let is_preset_model = provider.model.get_or_insert_with(|| preset.model.to_owned()) == preset.model;
        let is_preset_url = provider.base_url.get_or_insert_with(|| preset.base_url.to_owned()) == preset.base_url;
        provider.api_key_env.get_or_insert_with(|| preset.api_key_variable.to_owned());
        if preset.has_default_thinking && is_preset_model && is_preset_url {
            provider.parameters.entry("thinking").or_insert(json!({"type": "disabled"}));
        }
    }
    provider.parameters = Map::from_iter(provider.parameters.into_iter().filter(|(_, value)| !value.is_null()));
    provider
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::store::config::Config;

    #[test]
    fn preset_parameters_apply_only_to_the_preset_model() {
        for (entry, expected_model, expected_parameters) in [
            ("{}", "kimi-k2.6", json!({"thinking": {"type": "disabled"}})),
            ("{model: kimi-k3}", "kimi-k3", json!({})),
            ("{base_url: 'http://gateway.example/v1'}", "kimi-k2.6", json!({})),
            ("{parameters: {thinking: null, top_p: 0.95}}", "kimi-k2.6", json!({"top_p": 0.95})),
        ] {
            let mut config = Config::default();
            config.apply_file(&format!("providers: {{kimi: {entry}}}"), "test").unwrap();
            let provider = resolve_provider(&config.models, "kimi");
            assert_eq!(provider.model.as_deref(), Some(expected_model));
            assert_eq!(Value::Object(provider.parameters), expected_parameters, "{entry}");
        }
    }
}

//! One chat completion request over HTTP.

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;

use super::LlmClient;
use super::response::parse_completion;
use crate::error::{Code, Error, Result};
use crate::json::{Value, json};

const MAX_RESPONSE_BYTES: u64 = 256 << 10;

impl LlmClient {
    /// Returns the model's response. Without consent, no network access occurs, not even a DNS lookup.
    pub fn request_completion(&self, system_prompt: &str, user_prompt: &str) -> Result<String> {
        if !self.has_consent() {
            let message = format!("you have not agreed to send notes to {}", self.format_consent_scope());
            return Err(Error::new(Code::NoConsent, message, "Give consent when `nodepact annotate` prompts for it."));
        }
        send_completion_request(self, system_prompt, user_prompt)
    }
}

fn send_completion_request(client: &LlmClient, system_prompt: &str, user_prompt: &str) -> Result<String> {
    let proxy = client.select_proxy()?.map(|selected| selected.proxy);
    let mut config = Agent::config_builder()
        .timeout_global(Some(client.timeout))
        .max_redirects(0)
        .http_status_as_error(false)
        .proxy(proxy);
    if client.origin.starts_with("https") {
        config = with_tls(config, client)?;
    }
    let mut request = config.build().new_agent().post(&client.url).content_type("application/json");
    if let Some((variable, key)) = &client.api_key {
        if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::new(
                Code::BadConfig,
                format!("{variable} does not contain a valid API key"),
                "Set the variable to the API key only.",
            ));
        }
        request = request.header("Authorization", format!("Bearer {key}"));
    }
    let messages = json!([{"role": "system", "content": system_prompt}, {"role": "user", "content": user_prompt}]);
    // No other field is accepted by every provider: some models reject any `temperature` or `max_tokens`.
    let mut body = client.parameters.clone();
    body.extend([("model".to_owned(), json!(client.model)), ("messages".to_owned(), messages)]);
    let mut response =
        request.send(Value::Object(body).to_string()).map_err(|error| make_transport_error(client, &error))?;
    let status = response.status();
    let response_body = match response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec() {
        Err(error) if status.is_success() => return Err(make_transport_error(client, &error)),
        result => result.unwrap_or_default(),
    };
    parse_completion(client, status.as_u16(), &response_body)
}

#[cfg(feature = "tls")]
fn with_tls(config: ConfigBuilder<AgentScope>, client: &LlmClient) -> Result<ConfigBuilder<AgentScope>> {
    use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

    let Some(path) = &client.ca_file else { return Ok(config) };
    let pem = crate::store::files::read_text(path)?.unwrap_or_default();
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let roots: Vec<_> =
        parse_pem(pem.as_bytes()).map_while(|item| item.is_ok().then_some(item)).filter_map(certificate).collect();
    if roots.is_empty() {
        let message = format!("there is no PEM certificate at {}", path.display());
        return Err(Error::new(Code::BadConfig, message, "Set `ca_file` to the certificate of the gateway's CA."));
    }
    Ok(config.tls_config(TlsConfig::builder().root_certs(RootCerts::new_with_certs(&roots)).build()))
}

#[cfg(not(feature = "tls"))]
fn with_tls(_: ConfigBuilder<AgentScope>, client: &LlmClient) -> Result<ConfigBuilder<AgentScope>> {
    let ca_file_note = if client.ca_file.is_some() { ", so `ca_file` cannot be used" } else { "" };
    let problem = format!("needs TLS, which this build of nodepact does not have{ca_file_note}");
    Err(client.make_model_error(&problem, "Use an http:// endpoint, or a build with the default features."))
}

fn make_transport_error(client: &LlmClient, error: &ureq::Error) -> Error {
    let (problem, hint) = match error {
        ureq::Error::Timeout(_) => {
            (format!("did not respond within {} ms", client.timeout.as_millis()), "Raise `model.timeout_ms`.")
        }
        ureq::Error::BodyExceedsLimit(_) => {
            (format!("sent more than {} KiB", MAX_RESPONSE_BYTES >> 10), "Check the provider's `base_url`.")
        }
        ureq::Error::Protocol(_) => ("sent an invalid HTTP response".to_owned(), "Check the provider's `base_url`."),
        _ => {
            (format!("cannot be reached: {error}"), "Check the provider's `base_url`. For a private CA, set `ca_file`.")
        }
    };
    client.make_model_error(&problem, hint)
}

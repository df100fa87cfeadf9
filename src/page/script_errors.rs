//! Reads the uncaught exceptions of a document. The browser keeps them since the load, and reports them to each session
//! that enables the Runtime domain, so no script has to be in the page beforehand.

use crate::anchor::features::hash_fnv;
use crate::cdp::CdpSession;
use crate::error::Result;
use crate::json::{Value, json};
use crate::snapshot::inventory::ScriptError;
use crate::text::truncate_text;
use crate::url::redact::is_random_token;

/// An exception up to this long after the `load` event counts as part of the load, since an app renders after it.
const LOAD_GRACE_MS: f64 = 3000.0;
const MAX_DESCRIPTION_BYTES: usize = 160;
/// The JavaScript engine writes the messages of these classes. Any other message may quote data.
const ENGINE_ERROR_CLASSES: [&str; 4] = ["TypeError", "ReferenceError", "SyntaxError", "RangeError"];
/// Parts of the messages about a request that failed or was canceled, which is not an error of the code.
const NETWORK_MESSAGES: [&str; 4] = ["TypeError: Failed to fetch\n", "Network Error", "NetworkError", "AbortError"];

/// Returns the distinct exceptions of the frame `frame_id` in the tab `tab_id`. `load_time_ms` is the time of its
/// `load` event.
pub(super) fn read_script_errors(
    tab_session: &CdpSession,
    tab_id: &str,
    frame_id: &str,
    load_time_ms: f64,
) -> Result<Vec<ScriptError>> {
    // A session reports the earlier exceptions only once, so each read needs its own.
    let session = CdpSession::attach_to_target(&tab_session.connection, tab_id, tab_session.timeout)?;
    let contexts = session.subscribe_to_events("Runtime.executionContextCreated");
    let exceptions = session.subscribe_to_events("Runtime.exceptionThrown");
    let response = session.call_command("Runtime.enable", json!({}));
    session.detach_from_target();
    response?;
    let is_main_world = |event: &Value| {
        let data = &event["context"]["auxData"];
        data["frameId"] == frame_id && data["isDefault"] == true
    };
    let Some(context) = contexts.take_events().into_iter().find(is_main_world) else { return Ok(Vec::new()) };
    let mut errors: Vec<ScriptError> = Vec::new();
    for event in exceptions.take_events() {
        let is_during_load = event["timestamp"].as_f64().is_some_and(|time| time <= load_time_ms + LOAD_GRACE_MS);
        if event["exceptionDetails"]["executionContextId"] == context["context"]["id"]
            && let Some(error) = parse_exception(&event["exceptionDetails"], is_during_load)
            && errors.iter().all(|other| other.hash != error.hash)
        {
            errors.push(error);
        }
    }
    Ok(errors)
}

/// Returns `None` for the exception of a browser extension or of a failed request.
fn parse_exception(details: &Value, is_during_load: bool) -> Option<ScriptError> {
    let url = details["url"].as_str().or(details["stackTrace"]["callFrames"][0]["url"].as_str()).unwrap_or_default();
    let exception = &details["exception"];
    let text = exception["description"].as_str().or(exception["value"].as_str()).or(details["text"].as_str())?;
    let summary = text.lines().next().unwrap_or_default().trim_start_matches("Uncaught ");
    let terminated_summary = format!("{summary}\n");
    if url.starts_with("chrome-extension:") || NETWORK_MESSAGES.iter().any(|part| terminated_summary.contains(part)) {
        return None;
    }
    let class = summary.split(':').next().filter(|class| ENGINE_ERROR_CLASSES.contains(class));
    let message = match class {
        Some(_) => truncate_text(&remove_quoted_data(summary), MAX_DESCRIPTION_BYTES),
        None => truncate_text(exception["className"].as_str().unwrap_or("exception"), MAX_DESCRIPTION_BYTES),
    };
    let path = url.split(['?', '#']).next().filter(|_| url.starts_with("http") || url.starts_with("file:"));
    let location = path.map(|path| {
        let file_name = path.rsplit('/').next().filter(|name| !name.is_empty()).unwrap_or("the document");
        format!(", in line {} of {file_name}", details["lineNumber"].as_u64().unwrap_or(0) + 1)
    });
    // Line numbers change with every edit, and a message may have a time or an id.
    let stable_words: Vec<&str> = summary.split(' ').filter(|word| !word.contains(char::is_numeric)).collect();
    let description = message + &location.unwrap_or_default();
    Some(ScriptError { hash: hash_fnv(stable_words.join(" ").chars().map(u32::from)), description, is_during_load })
}

/// Keeps of each quoted part of `message` only an identifier, such as the name of a property.
fn remove_quoted_data(message: &str) -> String {
    let is_identifier = |text: &str| {
        text.chars().all(|c| c.is_ascii_alphabetic() || "_$".contains(c)) && text.len() <= 32 && !is_random_token(text)
    };
    let unquoted = match message.find('"').zip(message.rfind('"')) {
        Some((start, end)) => format!("{}…{}", &message[..start], &message[end + 1..]),
        None => message.to_owned(),
    };
    let parts = unquoted.split('\'').enumerate();
    let parts = parts.map(|(index, part)| if index % 2 == 0 || is_identifier(part) { part } else { "…" });
    let text = parts.collect::<Vec<_>>().join("'");
    text.split(' ').map(|word| if is_random_token(word) { "…" } else { word }).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_description(class: &str, description: &str) -> Option<ScriptError> {
        let exception = json!({"className": class, "description": description});
        parse_exception(&json!({"url": "http://localhost/app.js?key=1", "lineNumber": 6, "exception": exception}), true)
    }

    #[test]
    fn description_has_no_data() {
        for (class, description, expected) in [
            (
                "TypeError",
                "TypeError: Cannot read properties of null (reading 'dataset')\n    at render",
                "TypeError: Cannot read properties of null (reading 'dataset')",
            ),
            ("SyntaxError", r#"SyntaxError: "my "pass" word" is not valid JSON"#, "SyntaxError: … is not valid JSON"),
            ("TypeError", "TypeError: Invalid URL 'ada@example.test'", "TypeError: Invalid URL '…'"),
            ("Error", "Error: wrong password hunter", "Error"),
        ] {
            let error = parse_description(class, description).unwrap();
            assert_eq!(error.description, format!("{expected}, in line 7 of app.js"));
        }
    }

    #[test]
    fn failed_request_is_no_script_error_but_a_failed_import_is() {
        assert_eq!(parse_description("TypeError", "TypeError: Failed to fetch\n    at load"), None);
        assert!(parse_description("TypeError", "TypeError: Failed to fetch dynamically imported module").is_some());
    }

    #[test]
    fn hash_ignores_numbers() {
        let get_hash = |description| parse_description("Error", description).unwrap().hash;
        assert_eq!(get_hash("Error: request 17 failed"), get_hash("Error: request a4f2 failed"));
        assert_ne!(get_hash("Error: request 17 failed"), get_hash("Error: render 17 failed"));
    }
}

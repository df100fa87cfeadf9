//! Answers the requests of a replay tab with given responses, so that the server does not decide its data.

use crate::json::{Value, json};
use crate::page::responses::{DataRequest, DataResponse};
use crate::scenario::RequestAllowance;
use crate::scenario::allowance::is_safe_method;
use crate::text::to_base64;
use crate::url::route::strip_query;

/// These describe the original transfer, or would write.
const OMITTED_HEADERS: [&str; 5] =
    ["content-encoding", "content-length", "transfer-encoding", "set-cookie", "clear-site-data"];

#[derive(Default)]
pub struct MockResponses(pub Vec<DataResponse>);

impl MockResponses {
    /// Returns the allowances with which a read through POST passes the page's guard. It never reaches the server.
    pub fn list_allowances(&self) -> impl Iterator<Item = RequestAllowance> {
        let writes = self.0.iter().map(|response| &response.request).filter(|request| !is_safe_method(&request.method));
        writes.map(|DataRequest { method, url, .. }| {
            RequestAllowance { method: method.clone(), path: strip_query(url).to_owned(), operation: None }
                .widen_for_recording()
        })
    }

    /// Returns the parameters of `Fetch.fulfillRequest` for the `Fetch.requestPaused` `event`, if it has a response.
    pub fn build_fulfillment(&self, event: &Value) -> Option<Value> {
        let request = DataRequest::from_cdp(&event["request"]);
        let response = self.0.iter().find(|response| response.request.key == request.key)?;
        let headers = response.headers.as_object().into_iter().flatten();
        let headers = headers.filter(|(name, _)| !OMITTED_HEADERS.contains(&name.to_lowercase().as_str()));
        // The browser joins the values of a repeated header with line breaks.
        let encode_header = |(name, value): (&String, &Value)| json!({"name": name, "value": value.as_str().unwrap_or_default().replace('\n', ", ")});
        Some(json!({
            "requestId": event["requestId"],
            "responseCode": 200,
            "responseHeaders": headers.map(encode_header).collect::<Value>(),
            "body": to_base64(response.body.as_bytes()),
        }))
    }
}

//! The responses that a background tab's scripts fetched. A file is part of the app's source, and the rest is data.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::anchor::features::hash_text;
use crate::attribution::locate::ProjectFiles;
use crate::cdp::CdpSession;
use crate::debug_log::start_phase;
use crate::json::{Value, json};
use crate::snapshot::data_codes::{self, DataCodes};
use crate::snapshot::provenance::{PageData, Provenance};
use crate::store::Store;
use crate::url::route::{Route, percent_decode, strip_query};

/// A word of a query or a body with this many digits is taken for a timestamp or a nonce. A longer number is an id.
const NONCE_DIGIT_COUNTS: RangeInclusive<usize> = 8..=17;

/// A response to `fetch` or XHR that has text.
pub(super) struct FetchedResponse {
    pub request_id: String,
    pub request: DataRequest,
    pub headers: Value,
    /// Whether it has a `Last-Modified` that is not simply the time of the response.
    pub is_dated: bool,
}

/// A request of one of the page's scripts.
#[derive(Debug, Clone, PartialEq)]
pub struct DataRequest {
    pub method: String,
    pub url: String,
    /// Equal for the same request in another page load.
    pub key: u32,
}

/// A response that is not a file.
#[derive(Debug, Clone, PartialEq)]
pub struct DataResponse {
    pub request: DataRequest,
    /// An object with the value of each header.
    pub headers: Value,
    pub body: String,
}

#[derive(Default)]
pub(super) struct FetchedContent {
    /// Entries for a baseline's source hashes.
    pub file_hashes: BTreeMap<String, u32>,
    pub data: PageData,
    data_responses: Vec<DataResponse>,
}

/// What counts as a file although it has no `Last-Modified`.
#[derive(Clone)]
pub enum FileRule {
    /// Every response, since the server has only files.
    Always,
    /// A response that equals a file of the project of this store.
    InProject(Store),
}

impl DataRequest {
    /// `request` is a `Network.Request`.
    pub(super) fn from_cdp(request: &Value) -> DataRequest {
        let [method, url, body] = ["method", "url", "postData"].map(|key| request[key].as_str().unwrap_or_default());
        let query = url.split_once('?').map_or("", |(_, query)| query);
        let words =
            [query, body].into_iter().flat_map(|text| text.split(|character: char| !character.is_alphanumeric()));
        let is_stable = |word: &&str| !NONCE_DIGIT_COUNTS.contains(&word.chars().filter(char::is_ascii_digit).count());
        let key =
            hash_text(&format!("{method} {} {}", get_path(url), words.filter(is_stable).collect::<Vec<_>>().join(" ")));
        DataRequest { method: method.to_owned(), url: url.to_owned(), key }
    }
}

impl FetchedContent {
    /// Reads the bodies of `responses`. `messages` are those that the page received on WebSockets.
    pub fn from_responses(
        session: &CdpSession,
        responses: &[FetchedResponse],
        messages: &[String],
        file_rule: &FileRule,
    ) -> FetchedContent {
        let _phase = start_phase("read responses");
        let request_body = |response: &FetchedResponse| {
            session.send_command("Network.getResponseBody", json!({"requestId": response.request_id}))
        };
        let replies: Vec<_> = responses.iter().map(request_body).collect();
        let project_files = match file_rule {
            FileRule::Always => None,
            FileRule::InProject(store) => Some(store.open_source_files()),
        };
        let mut content = FetchedContent::default();
        messages.iter().for_each(|message| content.data.add_response(message));
        for (response, reply) in responses.iter().zip(replies) {
            // The browser has no body for a response that is too large, or that has not ended.
            let Ok(reply) = reply.wait_for_response(session.timeout) else { continue };
            let Some(body) = reply["body"].as_str() else { continue };
            let path = get_path(&response.request.url);
            if response.is_dated || project_files.as_ref().is_none_or(|files| is_project_file(files, &path, body)) {
                content.file_hashes.insert(format!("fetched {:x}", hash_text(&path)), hash_text(body));
            } else {
                content.data.add_response(body);
                if reply["base64Encoded"] != true {
                    let (request, headers) = (response.request.clone(), response.headers.clone());
                    content.data_responses.push(DataResponse { request, headers, body: body.to_owned() });
                }
            }
        }
        content
    }

    /// Returns the codes in the data, preferring those of the records that `provenance` shows.
    pub fn collect_data_codes(&self, provenance: &Provenance) -> DataCodes {
        let responses = self.data_responses.iter().map(|response| (response.request.key, response.body.as_str()));
        data_codes::collect_codes(responses, &|record| provenance.shows_record(record))
    }

    /// Returns all data responses with the values of `codes`, or `None` if they already have them.
    pub fn restore_data_codes(&self, codes: &DataCodes) -> Option<Vec<DataResponse>> {
        let restore_response = |response: &DataResponse| {
            let body = data_codes::restore_codes(response.request.key, &response.body, codes);
            body.map_or_else(|| response.clone(), |body| DataResponse { body, ..response.clone() })
        };
        let responses: Vec<DataResponse> = self.data_responses.iter().map(restore_response).collect();
        (responses != self.data_responses).then_some(responses)
    }
}

fn get_path(url: &str) -> String {
    percent_decode(strip_query(url).get(Route::from_url(url).origin().len()..).unwrap_or_default())
}

fn is_project_file(files: &impl ProjectFiles, path: &str, body: &str) -> bool {
    let has_extension = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let has_body = |path: &String| files.read_file(path).is_some_and(|(_, text)| text.trim() == body.trim());
    has_extension && files.find_similar_paths(path).iter().any(has_body)
}

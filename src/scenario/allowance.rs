//! The requests that a replay may send although they are not GET, HEAD or OPTIONS, and those that it blocked.
//!
//! `overlay/isolation/operations.js` names the operation of a request, and `allowances.js` matches it.

use std::fmt;

use crate::error::{Code, Error, Result};
use crate::text::truncate_text;
use crate::url::redact::{is_random_token, redact_text};
use crate::url::route::{Route, percent_decode, strip_query};

const WRITE_METHODS: [&str; 8] = ["POST", "PUT", "PATCH", "DELETE", "QUERY", "SEARCH", "REPORT", "PROPFIND"];
const OPERATION_KINDS: [&str; 4] = ["query", "subscription", "action", "rpc"];
/// As a path segment, any segment with a digit. As the operation, any that is not a GraphQL mutation.
const WILDCARD: &str = "*";
const MAX_TEXT_BYTES: usize = 512;
const SYNTAX_HINT: &str = "Write a method and a path, and optionally an operation: `POST /api/orders/detail`, \
    `POST /api/orders/*/detail` or `POST /graphql query:Orders`.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RequestAllowance {
    pub method: String,
    /// A path on the app's hosts, or the URL of a third party.
    pub path: String,
    /// Such as `query:Orders` or `action:40f1`. `None` covers GraphQL queries, and requests that name no operation.
    pub operation: Option<String>,
}

/// A write or a navigation of the app that a replay stopped.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct BlockedRequest {
    /// An HTTP method, or `WEBSOCKET`, `NAVIGATE`, `SUBMIT`, `POPUP` or `DOWNLOAD`.
    pub method: String,
    pub path: String,
    pub operation: Option<String>,
}

impl RequestAllowance {
    pub fn parse(text: &str) -> Result<RequestAllowance> {
        let make_error = |reason: &str| {
            let message = format!("`{}` cannot be allowed: {reason}", truncate_text(&redact_text(text), 100));
            Error::new(Code::Usage, message, SYNTAX_HINT)
        };
        let (method, path, operation) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            _ if text.len() > MAX_TEXT_BYTES => return Err(make_error("it is too long")),
            [method, path] => (method.to_uppercase(), path, None),
            [method, path, operation] => (method.to_uppercase(), path, Some(operation)),
            _ => return Err(make_error("it is not a method and a path")),
        };
        if is_safe_method(&method) {
            return Err(make_error("a replay always sends GET, HEAD and OPTIONS requests"));
        }
        if !WRITE_METHODS.contains(&method.as_str()) {
            return Err(make_error("its method is not POST, PUT, PATCH or DELETE"));
        }
        if !["/", "http://", "https://"].iter().any(|prefix| path.starts_with(prefix)) || path.contains(['?', '#']) {
            return Err(make_error("its path must start with `/` or `http`, and have no query or fragment"));
        }
        let operation = match operation.map(|operation| (operation, operation.split_once(':'))) {
            None => None,
            Some((WILDCARD, _)) => Some(WILDCARD.to_owned()),
            Some(("mutation", _) | (_, Some(("mutation" | "persisted", _)))) => {
                return Err(make_error("a replay never sends what may be a GraphQL mutation"));
            }
            Some((name, None)) => Some(format!("query:{name}")),
            Some((operation, Some((kind, name)))) if OPERATION_KINDS.contains(&kind) && !name.is_empty() => {
                Some(operation.to_owned())
            }
            Some(_) => return Err(make_error("its operation is not `query:NAME`, `action:NAME` or `rpc:NAME`")),
        };
        let allowance = RequestAllowance { method, path: path.to_owned(), operation };
        // The stored form can be longer than `text`, and must parse again.
        if allowance.to_string().len() > MAX_TEXT_BYTES { Err(make_error("it is too long")) } else { Ok(allowance) }
    }

    /// Whether the method and the path cover a request to `url` from the app at `app_url`.
    pub fn matches_address(&self, method: &str, url: &str, app_url: &str) -> bool {
        let is_relative = self.path.starts_with('/');
        let address = if is_relative { get_path(url) } else { strip_query(url) };
        self.method == method && (!is_relative || is_same_site(url, app_url)) && matches_path(&self.path, address)
    }

    /// Returns the allowance for the replay that records which operations the steps need.
    pub fn widen_for_recording(&self) -> RequestAllowance {
        RequestAllowance { operation: self.operation.clone().or(Some(WILDCARD.to_owned())), ..self.clone() }
    }

    /// Returns one allowance for each operation that `sent_requests` has at this address, if this one names none.
    pub fn narrow_to_operations(&self, sent_requests: &[RequestAllowance]) -> Vec<RequestAllowance> {
        let is_covered =
            |sent: &&RequestAllowance| self.operation.is_none() && sent.method == self.method && sent.path == self.path;
        let narrowed: Vec<RequestAllowance> = sent_requests.iter().filter(is_covered).cloned().collect();
        if narrowed.is_empty() { vec![self.clone()] } else { narrowed }
    }
}

impl BlockedRequest {
    /// Keeps only the path of `url`, with `*` in place of each segment that may be a secret or a random id.
    pub fn new(method: &str, url: &str, operation: Option<&str>) -> BlockedRequest {
        let mask_segment = |segment: &str| {
            let decoded = percent_decode(segment);
            let is_uuid = segment.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
            let is_secret = is_uuid || is_random_token(segment) || redact_text(segment) != segment;
            if is_secret || decoded.contains('@') { WILDCARD.to_owned() } else { segment.to_owned() }
        };
        let path = get_path(url).split('/').map(mask_segment).collect::<Vec<_>>().join("/");
        let limit_text = |text: &str| truncate_text(text, MAX_TEXT_BYTES / 2);
        BlockedRequest { method: limit_text(method), path: limit_text(&path), operation: operation.map(limit_text) }
    }

    /// Returns the allowance that would permit this request, or `None` unless it can be a read.
    pub fn to_allowance(&self) -> Option<RequestAllowance> {
        let is_write = ["PUT", "PATCH", "DELETE"].contains(&self.method.as_str());
        RequestAllowance::parse(&self.to_string()).ok().filter(|_| !is_write)
    }
}

impl fmt::Display for RequestAllowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)?;
        self.operation.iter().try_for_each(|operation| write!(f, " {operation}"))
    }
}

impl fmt::Display for BlockedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)?;
        self.operation.iter().try_for_each(|operation| write!(f, " {operation}"))
    }
}

pub fn is_safe_method(method: &str) -> bool {
    ["GET", "HEAD", "OPTIONS"].contains(&method)
}

/// Whether `body` has the keyword `mutation` where GraphQL would have it. It does not parse `body`.
pub fn may_contain_mutation(body: &str) -> bool {
    let body = body.replace("\\n", " ").replace("\\r", " ").replace("\\t", " ");
    let is_name = |character: char| character.is_alphanumeric() || character == '_';
    body.match_indices("mutation").any(|(index, keyword)| {
        let rest = &body[index + keyword.len()..];
        let after_name = rest.trim_start().trim_start_matches(is_name).trim_start();
        !body[..index].ends_with(is_name) && !rest.starts_with(is_name) && after_name.starts_with(['{', '(', '@'])
    })
}

/// Returns the host of `url`, in lowercase and without the port.
pub fn get_host(url: &str) -> String {
    let route = Route::from_url(url);
    let authority = route.origin().split_once("://").map_or("", |(_, authority)| authority);
    authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |(host, _)| host).to_owned()
}

pub fn is_loopback_host(host: &str) -> bool {
    ["", "localhost", "0.0.0.0", "[::1]"].contains(&host)
        || host.ends_with(".localhost")
        || (host.starts_with("127.") && is_ipv4_address(host))
}

/// Compares approximations of the registrable domains. All loopback hosts are one site.
pub fn is_same_site(url: &str, other_url: &str) -> bool {
    let get_site = |url: &str| {
        let host = get_host(url);
        let labels: Vec<&str> = host.rsplit('.').collect();
        let label_count = match labels[..] {
            _ if is_loopback_host(&host) => 0,
            _ if is_ipv4_address(&host) => 4,
            [country, "ac" | "co" | "com" | "edu" | "gov" | "net" | "org", ..] if country.len() == 2 => 3,
            _ => 2,
        };
        labels[..label_count.min(labels.len())].join(".")
    };
    get_site(url) == get_site(other_url)
}

fn is_ipv4_address(host: &str) -> bool {
    host.split('.').all(|label| label.parse::<u8>().is_ok())
}

/// Returns the path of a hierarchical URL, and otherwise its scheme.
fn get_path(url: &str) -> &str {
    match strip_query(url).split_once("://") {
        Some((_, rest)) => rest.find('/').map_or("/", |index| &rest[index..]),
        None => url.split_inclusive(':').next().unwrap_or(url),
    }
}

fn matches_path(pattern: &str, path: &str) -> bool {
    let is_match = |(expected, actual): (&str, &str)| match (percent_decode(expected), percent_decode(actual)) {
        (expected, actual) if expected == WILDCARD => actual.contains(|character: char| character.is_ascii_digit()),
        (expected, actual) => expected == actual,
    };
    pattern.split('/').count() == path.split('/').count() && pattern.split('/').zip(path.split('/')).all(is_match)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> RequestAllowance {
        RequestAllowance::parse(text).unwrap()
    }

    #[test]
    fn text_form_is_normalized() {
        for (text, expected) in [
            (" post  /api/detail ", "POST /api/detail"),
            ("POST /graphql Orders", "POST /graphql query:Orders"),
            ("POST /orders action:40f1", "POST /orders action:40f1"),
            ("POST https://search.example.test/1/*/query *", "POST https://search.example.test/1/*/query *"),
        ] {
            assert_eq!(parse(text).to_string(), expected);
            assert_eq!(parse(expected), parse(text));
        }
    }

    #[test]
    fn invalid_text_names_the_reason() {
        for (text, reason) in [
            ("/api/detail", "not a method and a path"),
            ("GET /api", "always sends"),
            ("NAVIGATE /orders", "its method"),
            ("POST api", "must start with"),
            ("POST /api?token=abc", "no query"),
            ("POST /graphql mutation:Save", "never sends"),
            ("POST /graphql persisted:Orders", "never sends"),
            ("POST /graphql other:Orders", "its operation"),
        ] {
            let error = RequestAllowance::parse(text).unwrap_err();
            assert!(error.message.contains(reason) && !error.message.contains("abc"), "{error}");
        }
    }

    #[test]
    fn path_covers_only_the_hosts_of_the_app() {
        for (allowance, url, app_url, should_match) in [
            ("POST /api/a", "http://127.0.0.1:8080/api/a?page=2", "http://localhost:5173/", true),
            ("POST /api/a", "https://api.shop.co.uk/api/a", "https://www.shop.co.uk/", true),
            ("POST /api/a", "https://other.co.uk/api/a", "https://www.shop.co.uk/", false),
            ("POST /api/a", "http://127.example.test/api/a", "http://localhost/", false),
            ("POST /api/a", "http://localhost/api/a/delete", "http://localhost/", false),
            ("PUT /api/a", "http://localhost/api/a", "http://localhost/", false),
            ("POST /订单/*", "http://[::1]:80/%E8%AE%A2%E5%8D%95/1002", "http://localhost/", true),
            ("POST /orders/*", "http://localhost/orders/delete", "http://localhost/", false),
            ("POST https://example.test/a", "https://example.test/a", "http://localhost/", true),
        ] {
            assert_eq!(parse(allowance).matches_address("POST", url, app_url), should_match, "{allowance} {url}");
        }
    }

    #[test]
    fn plain_allowance_narrows_to_the_sent_operations() {
        let sent = ["POST /graphql query:A", "POST /graphql query:B", "POST /other"].map(parse);
        assert_eq!(parse("POST /graphql").narrow_to_operations(&sent), sent[..2]);
        for text in ["POST /graphql query:A", "POST /other", "POST /unused"] {
            assert_eq!(parse(text).narrow_to_operations(&sent), [parse(text)]);
        }
    }

    #[test]
    fn blocked_request_has_no_secret_and_offers_only_a_possible_read() {
        let url = "http://kim:pw@localhost/u/kim%40example.test/9f86d081884c7d659a2feaa0c55ad015/7?token=abc";
        assert_eq!(BlockedRequest::new("POST", url, None).to_allowance(), Some(parse("POST /u/*/*/7")));
        assert_eq!(BlockedRequest::new("NAVIGATE", "mailto:kim@example.test", None).to_string(), "NAVIGATE mailto:");
        for (method, operation) in
            [("POST", Some("mutation:Save")), ("POST", Some("persisted:A")), ("DELETE", None), ("NAVIGATE", None)]
        {
            assert_eq!(BlockedRequest::new(method, "http://localhost/a", operation).to_allowance(), None);
        }
    }

    #[test]
    fn finds_the_mutation_keyword() {
        for body in [r#"{"query":"mutation{a}"}"#, r#"[{"query":"query A{a}\nmutation\nB($a:ID){a}"}]"#] {
            assert!(may_contain_mutation(body), "{body}");
        }
        assert!(!may_contain_mutation(r#"{"query":"{mutations{id} permutation{id}}","search":"mutation"}"#));
    }
}

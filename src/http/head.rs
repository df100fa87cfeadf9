//! Parses the request line and the headers of a request.

use tungstenite::handshake::machine::TryParse;
use tungstenite::http::HeaderMap;

use crate::error::{Code, Error, Result};
use crate::url::route::percent_decode;

#[derive(Debug)]
pub struct RequestHead {
    pub method: String,
    /// Percent-decoded.
    pub path: String,
    query: String,
    headers: HeaderMap,
    pub(super) framing: Framing,
    pub(super) is_keep_alive: bool,
}

/// How the end of the body is determined.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Framing {
    Length(u64),
    Chunked,
}

impl RequestHead {
    /// `bytes` must end with the blank line.
    pub fn from_bytes(bytes: &[u8]) -> Result<RequestHead> {
        let bytes = bytes.trim_ascii_start();
        let (line, rest) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |index| index + 1));
        let tokens: Vec<&str> = str::from_utf8(line).unwrap_or_default().trim_end().split(' ').collect();
        let [method, target, version @ ("HTTP/1.1" | "HTTP/1.0")] = tokens[..] else {
            return Err(make_malformed_error("its first line is not `METHOD /path HTTP/1.1`"));
        };
        let Ok(Some((_, headers))) = HeaderMap::try_parse(rest) else {
            return Err(make_malformed_error("a header is not valid, or there are too many"));
        };
        let is_repeated = |name: &&str| headers.get_all(*name).iter().count() > 1;
        if let Some(name) = ["host", "origin", "content-length", "transfer-encoding"].into_iter().find(is_repeated) {
            return Err(make_malformed_error(&format!("it has `{name}` twice")));
        }
        if !target.starts_with('/') {
            return Err(make_malformed_error("its path does not start with `/`"));
        }
        let get_lowercase_header =
            |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default().to_lowercase());
        let framing =
            match (get_lowercase_header("transfer-encoding").as_deref(), get_lowercase_header("content-length")) {
                (None, None) => Framing::Length(0),
                (Some("chunked"), None) => Framing::Chunked,
                (None, Some(length)) if length.bytes().all(|byte| byte.is_ascii_digit()) && !length.is_empty() => {
                    Framing::Length(length.parse().unwrap_or(u64::MAX))
                }
                _ => return Err(make_malformed_error("the length of its body is ambiguous")),
            };
        let keeps_alive =
            version == "HTTP/1.1" && !get_lowercase_header("connection").is_some_and(|value| value.contains("close"));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Ok(RequestHead {
            method: method.to_owned(),
            path: percent_decode(path),
            query: query.to_owned(),
            headers,
            framing,
            is_keep_alive: keeps_alive,
        })
    }

    /// A non-ASCII value is returned as an empty string, so it matches no expected value.
    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap_or_default())
    }

    pub fn parse_query(&self) -> impl Iterator<Item = (String, String)> {
        let parts = self.query.split('&').filter(|part| !part.is_empty());
        let decode_component = |text: &str| percent_decode(&text.replace('+', " "));
        parts
            .map(|part| part.split_once('=').unwrap_or((part, "")))
            .map(move |(key, value)| (decode_component(key), decode_component(value)))
    }

    pub fn get_query_parameter(&self, name: &str) -> Option<String> {
        self.parse_query().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn get_cookie(&self, name: &str) -> Option<&str> {
        // Another local site may have set a non-ASCII cookie.
        let cookies = self.headers.get("cookie")?.as_bytes().split(|byte| *byte == b';');
        cookies
            .filter_map(|cookie| str::from_utf8(cookie).ok())
            .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
    }

    /// Rejects a Host that a third party could resolve to this machine (DNS rebinding), and any cross-origin request.
    pub(super) fn validate_host_and_origin(&self) -> Result<()> {
        let host = self.get_header("host").unwrap_or_default().to_lowercase();
        // Any port is allowed, because a tunnel may forward from a different port.
        let name = host.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(&host);
        let make_mismatch_error = |header_name: &str| {
            Error::new(
                Code::Forbidden,
                format!("the request's {header_name} is not this server's"),
                "Use the URL that the server printed.",
            )
        };
        if !(["127.0.0.1", "localhost", "[::1]"].contains(&name) || name.ends_with(".localhost")) {
            return Err(make_mismatch_error("Host"));
        }
        match self.get_header("origin") {
            Some(origin) if !origin.eq_ignore_ascii_case(&format!("http://{host}")) => {
                Err(make_mismatch_error("Origin"))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn make_malformed_error(reason: &str) -> Error {
    Error::new(Code::Usage, format!("the request cannot be read: {reason}"), "Send it with an HTTP/1.1 client.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Framing, RequestHead};

    const SAMPLE: &str =
        "POST /a%20b?x=1+2&y HTTP/1.1\r\nHost: localhost:80\r\nContent-Length: 12\r\nCookie: k=v; n=é; m=w\r\n\r\n";

    #[test]
    fn parses_simple_request() {
        let head = RequestHead::from_bytes(SAMPLE.as_bytes()).unwrap();
        assert_eq!((head.path.as_str(), head.framing, head.get_cookie("m")), ("/a b", Framing::Length(12), Some("w")));
        assert_eq!(head.get_query_parameter("x").unwrap(), "1 2");
        head.validate_host_and_origin().unwrap();
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn mutated_request_is_rejected_or_keeps_local_host(edits in prop::collection::vec((0..SAMPLE.len(), any::<u8>()), 1..4)) {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            edits.into_iter().for_each(|(index, byte)| bytes[index] = byte);
            if let Some(head) = RequestHead::from_bytes(&bytes).ok().filter(|head| head.validate_host_and_origin().is_ok()) {
                prop_assert!(head.path.starts_with('/') && head.parse_query().count() <= 4);
                prop_assert!(head.get_header("host").unwrap().to_lowercase().starts_with("localhost:"));
            }
        }
    }
}

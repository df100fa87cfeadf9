//! Normalizes URLs to determine whether they identify the same page.

use crate::sort::StableSort;

/// A normalized URL. It ignores the order of query parameters and plain `#section` fragments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    origin: String,
    path: String,
    query: Vec<String>,
    /// A fragment that is a client-side route, such as `#/billing`.
    hash: String,
}

impl Route {
    pub fn from_url(url: &str) -> Route {
        let url = add_default_scheme(url);
        let (url, fragment) = url.split_once('#').unwrap_or((&url, ""));
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let (origin, path) = match url.split_once("://") {
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let host = authority.rsplit('@').next().unwrap_or(authority);
                let origin = format!("{scheme}://{host}").to_lowercase();
                let default_port = if origin.starts_with("https:") { ":443" } else { ":80" };
                (
                    origin.strip_suffix(default_port).unwrap_or(&origin).to_owned(),
                    if path.is_empty() { "/" } else { path },
                )
            }
            None => (String::new(), url),
        };
        let hash = match fragment.split_once('?').unwrap_or((fragment, "")) {
            ("/" | "!/", "") => String::new(),
            (route, query) if route.starts_with(['/', '!']) => {
                [vec![percent_decode(route)], parse_sorted_query(query)].concat().join("?")
            }
            _ => String::new(),
        };
        Route { origin, path: percent_decode(path), query: parse_sorted_query(query), hash }
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Returns whether `other` is the same route, ignoring the origin.
    pub fn is_same_ignoring_origin(&self, other: &Route) -> bool {
        (&self.path, &self.query, &self.hash) == (&other.path, &other.query, &other.hash)
    }

    /// Returns whether `other` is the same page, such as one with another tab or filter in its query.
    pub fn is_same_ignoring_query(&self, other: &Route) -> bool {
        (&self.origin, &self.path) == (&other.origin, &other.path)
            && self.hash.split('?').next() == other.hash.split('?').next()
    }

    /// Origins must be equal, so that a `prefix` ending in `:517` does not match `:5173`.
    pub fn starts_with(&self, prefix: &Route) -> bool {
        self.origin == prefix.origin
            && self.path.starts_with(&prefix.path)
            && prefix.query.iter().all(|part| self.query.contains(part))
            && self.hash.starts_with(&prefix.hash)
    }

    /// Returns whether the scheme is `http`, `https` or `file`, unlike that of a blank tab or an internal browser page.
    pub fn is_web(&self) -> bool {
        ["http://", "https://", "file://"].iter().any(|scheme| self.origin.starts_with(scheme))
    }
}

/// Returns `url` without its query and fragment.
pub fn strip_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

/// Prepends `http://` to a URL without a scheme, such as `localhost:5173`.
pub fn add_default_scheme(url: &str) -> String {
    let url = url.trim();
    let has_scheme = url.contains("://") || ["about:", "data:", "blob:"].iter().any(|scheme| url.starts_with(scheme));
    if has_scheme { url.to_owned() } else { format!("http://{url}") }
}

/// Returns `url` with its origin replaced by `origin`. A `file:` URL is returned unchanged.
pub fn replace_origin(url: &str, origin: &str) -> String {
    match url.split_once("://") {
        Some((scheme, rest)) if scheme != "file" && origin.starts_with("http") => {
            format!("{origin}{}", &rest[rest.find(['/', '?', '#']).unwrap_or(rest.len())..])
        }
        _ => url.to_owned(),
    }
}

/// Resolves `reference`, which is a URL, a path, a query or a fragment, against `base_url`.
pub fn resolve_reference(base_url: &str, reference: &str) -> String {
    let (reference, route) = (reference.trim(), Route::from_url(base_url));
    let cut_at = |delimiters: &[char]| base_url.split(delimiters).next().unwrap_or_default();
    match reference.chars().next() {
        Some('/') => format!("{}{reference}", route.origin()),
        Some('#') => format!("{}{reference}", cut_at(&['#'])),
        Some('?') | None => format!("{}{reference}", cut_at(&['?', '#'])),
        _ if strip_query(reference).contains("://") => reference.to_owned(),
        _ => {
            let directory = &route.path[..route.path.rfind('/').map_or(0, |offset| offset + 1)];
            format!("{}{}{reference}", route.origin(), percent_encode(directory))
        }
    }
}

fn parse_sorted_query(query: &str) -> Vec<String> {
    let mut parts: Vec<String> = query.split('&').filter(|part| !part.is_empty()).map(percent_decode).collect();
    parts.sort_stable();
    parts
}

/// Decodes percent-encoding, so that a path typed in Chinese equals the browser's encoded form.
pub fn percent_decode(text: &str) -> String {
    let mut segments = text.split('%');
    let mut bytes = segments.next().unwrap_or_default().as_bytes().to_vec();
    for segment in segments {
        match segment.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&segment.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(segment.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

/// Percent-encodes `path` for use in a URL.
pub fn percent_encode(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Route;

    #[test]
    fn compares_normalized_urls() {
        for (a, b, is_same) in [
            ("http://a/p?x=1&y=2", "http://A:80/p?y=2&x=1#top", true),
            ("localhost:5173", "http://localhost:5173/#/", true),
            ("http://a/设置", "http://a/%E8%AE%BE%E7%BD%AE", true),
            ("http://a/#/p?x=1&y=2", "http://a/#/p?y=2&x=1", true),
            ("http://a/#/account", "http://a/#/billing", false),
            ("http://a/?id=1", "http://a/?id=2", false),
            ("http://a:8080/", "http://a:80/", false),
        ] {
            assert_eq!(Route::from_url(a) == Route::from_url(b), is_same, "{a} {b}");
        }
    }

    #[test]
    fn resolves_references() {
        for (reference, expected) in [
            ("/users?id=1", "http://a:1/users?id=1"),
            ("#/billing", "http://a:1/app/orders?page=2#/billing"),
            ("?page=3", "http://a:1/app/orders?page=3"),
            ("help.html?next=http://b/", "http://a:1/app/help.html?next=http://b/"),
            ("http://b/", "http://b/"),
        ] {
            assert_eq!(super::resolve_reference("http://a:1/app/orders?page=2#top", reference), expected);
        }
    }

    #[test]
    fn matches_url_prefixes() {
        let tab = Route::from_url("http://localhost:5173/app/settings?tab=2");
        for (prefix, should_match) in [
            ("http://localhost:5173", true),
            ("localhost:5173/app", true),
            ("http://localhost:517", false),
            ("https://localhost:5173", false),
            ("http://localhost:5173/app/settings?tab=3", false),
        ] {
            assert_eq!(tab.starts_with(&Route::from_url(prefix)), should_match, "{prefix}");
        }
    }
}

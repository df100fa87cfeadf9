//! Handles URLs and paths in the forms that style sheets, source maps and frameworks use.

use crate::text::from_base64;
use crate::url::route::{percent_decode, strip_query};

/// Resolves `reference` against `base`, which is the URL or path of a file.
pub fn resolve_reference(base: &str, reference: &str) -> String {
    let is_drive = reference.as_bytes().get(1) == Some(&b':');
    if reference.contains("://") || reference.starts_with("data:") || is_drive {
        return reference.to_owned();
    }
    let (origin, path) = split_origin(strip_query(base));
    if let Some(rest) = reference.strip_prefix("//") {
        return format!("{}://{rest}", origin.split(':').next().unwrap_or_default());
    }
    let directory = if reference.starts_with('/') { "" } else { &path[..path.rfind('/').map_or(0, |index| index + 1)] };
    format!("{origin}{}", normalize_path(&format!("{directory}{reference}")))
}

/// Returns the file path that `url` most likely corresponds to.
pub fn to_file_path(url: &str) -> String {
    let (origin, path) = split_origin(strip_query(url));
    let path = if origin.is_empty() { path.replace('\\', "/") } else { percent_decode(path) };
    let path = path.strip_prefix("/@fs").unwrap_or(&path);
    // On Windows, `file:///C:/a` is `C:/a`.
    let path = path.strip_prefix('/').filter(|rest| rest.get(1..3) == Some(":/")).unwrap_or(path);
    normalize_path(&if path.is_empty() || path.ends_with('/') { format!("{path}index.html") } else { path.to_owned() })
}

/// Returns whether `url` has a different host than `page_url`. Ports are ignored, because assets are often served on a
/// separate port.
pub fn is_cross_host(url: &str, page_url: &str) -> bool {
    fn extract_host(url: &str) -> &str {
        let origin = split_origin(strip_query(url))
            .0
            .split_once("://")
            .map_or("", |(_, rest)| rest.rsplit('@').next().unwrap_or(rest));
        match origin.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(origin, |(host, _)| host) {
            "127.0.0.1" | "[::1]" => "localhost",
            host => host,
        }
    }
    (url.starts_with("http://") || url.starts_with("https://")) && extract_host(url) != extract_host(page_url)
}

/// Returns the `URLPattern` string that matches the absolute `url` with any query and fragment.
pub fn to_url_pattern(url: &str) -> String {
    let (origin, path) = split_origin(strip_query(url));
    let (scheme, authority) = origin.split_once("://").unwrap_or(("*", origin));
    let authority = authority.rsplit('@').next().unwrap_or(authority);
    // The colons of an IPv6 address are literal, and the one before the port is a delimiter.
    let (address, port) = authority.split_at(authority.rfind(']').unwrap_or(0));
    let escape_text = |text: &str| -> String {
        text.chars().flat_map(|c| r"\:*+?(){}".contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    format!("{scheme}://{}{port}{}", escape_text(address), escape_text(path))
}

/// Decodes the text content of a `data:` URL.
pub fn decode_data_url(url: &str) -> Option<String> {
    let (media_type, data) = url.strip_prefix("data:")?.split_once(',')?;
    if media_type.ends_with(";base64") { String::from_utf8(from_base64(data)).ok() } else { Some(percent_decode(data)) }
}

/// Returns the `sourceMappingURL` in the source text `script`.
pub fn find_source_map_url(script: &str) -> Option<&str> {
    script.rsplit_once("# sourceMappingURL=")?.1.split_whitespace().next()
}

fn split_origin(url: &str) -> (&str, &str) {
    let Some(host_start) = url.find("://").map(|index| index + 3) else { return ("", url) };
    url.split_at(url[host_start..].find('/').map_or(url.len(), |index| host_start + index))
}

fn normalize_path(path: &str) -> String {
    let mut segments: Vec<&str> = Vec::new();
    for segment in path.split('/') {
        match (segment, segments.last().copied()) {
            (".", _) | ("..", Some("")) => {}
            ("..", Some(last)) if last != ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn cross_host_check_compares_only_hosts() {
        for (url, is_expected_foreign) in [
            ("http://[::1]:5173/a.css", false),
            ("/src/a.css", false),
            ("https://cdn.example/a.css", true),
            ("http://localhost.example/a.css", true),
            ("http://localhost:80@cdn.example/a.css", true),
        ] {
            assert_eq!(super::is_cross_host(url, "http://localhost:8000/"), is_expected_foreign, "{url}");
        }
    }

    #[test]
    fn converts_urls_to_file_paths() {
        for (base, reference, path) in [
            ("http://a/css/app.css?v=1/2", "../scss/_a.scss", "/scss/_a.scss"),
            ("http://a/css/app.css", "../../../b.scss", "/b.scss"),
            ("http://a/css/app.css", "/%E6%A0%B7%E5%BC%8F.css", "/样式.css"),
            ("http://a/x", "webpack://app/./src/a.css", "/src/a.css"),
            ("http://a/x", "/@fs/home/p/a.css", "/home/p/a.css"),
            ("http://a/x", "file:///C:/p/a.css", "C:/p/a.css"),
            ("http://a/x/y", "./", "/x/index.html"),
            ("src/a.scss", "../../b", "../b"),
        ] {
            assert_eq!(super::to_file_path(&super::resolve_reference(base, reference)), path);
        }
    }
}

//! The readable fingerprint in `steer.yaml`: `self|up to three ancestors|t:text hash`.
//!
//! For a legacy pair, created by the Node.js tool, it is the only data available to re-identify the element.

use sha2::{Digest, Sha256};

use super::features::{NodeFeatures, get_tag, hash_fnv};
use super::result::{Match, MatchError, MatchMethod};

pub fn compute_fingerprint(node: &NodeFeatures) -> String {
    let id = if node.id.is_empty() { String::new() } else { format!("#{}", node.id) };
    let type_attribute = node.attributes.iter().find(|attribute| attribute.starts_with("type="));
    let type_attribute = type_attribute.map(|attribute| format!("[{attribute}]")).unwrap_or_default();
    let ancestors: Vec<&str> = list_ancestors(node).filter_map(|label| label.split(' ').next()).collect();
    format!("{}{id}{type_attribute}|{}|{}", node.tag, ancestors.join(">"), format_text_hash(node))
}

/// Returns the six-digit hash of `fingerprint` that is displayed to users.
pub fn shorten_fingerprint(fingerprint: &str) -> String {
    hash_sha256(fingerprint.as_bytes())[..6].to_owned()
}

pub fn hash_sha256(bytes: &[u8]) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

fn list_ancestors(node: &NodeFeatures) -> impl Iterator<Item = &String> {
    node.path.iter().filter(|label| get_tag(label) != "html").take(3)
}

fn format_text_hash(node: &NodeFeatures) -> String {
    format!("t:{:06x}", hash_fnv(node.text.encode_utf16().take(80).map(u32::from)) & 0xff_ffff)
}

/// A parsed fingerprint.
pub struct Fingerprint<'a> {
    pub tag: &'a str,
    id: Option<&'a str>,
    ancestors: Vec<&'a str>,
    text_hash: &'a str,
}

impl<'a> Fingerprint<'a> {
    pub fn from_text(fingerprint: &'a str) -> Fingerprint<'a> {
        let get_tag_name = |label: &'a str| label.split(['#', '.', '[']).next().unwrap_or(label);
        let mut parts = fingerprint.split('|');
        let element_part = parts.next().unwrap_or_default();
        Fingerprint {
            tag: get_tag_name(element_part),
            id: element_part
                .split('[')
                .next()
                .and_then(|element_part| element_part.split_once('#'))
                .map(|(_, id)| get_tag_name(id)),
            ancestors: parts.next().unwrap_or_default().split('>').map(get_tag_name).collect(),
            text_hash: parts.next().unwrap_or_default(),
        }
    }

    /// Returns whether `selector_match` has the fingerprint's tag, and either its id or both its text and its
    /// ancestors.
    pub fn is_exact_match(&self, selector_match: &NodeFeatures) -> bool {
        selector_match.tag == self.tag
            && (self.id == Some(&selector_match.id)
                || (self.has_same_text(selector_match) && self.has_same_ancestors(selector_match)))
    }

    /// Returns the only candidate with the fingerprint's text, or else `selector_match` if it is the only candidate
    /// with the fingerprint's ancestors.
    pub fn find_match(
        &self,
        selector_match: Option<&NodeFeatures>,
        candidates: &[NodeFeatures],
    ) -> Result<Match, MatchError> {
        let text_matches: Vec<&NodeFeatures> =
            candidates.iter().filter(|node| node.tag == self.tag && self.has_same_text(node)).collect();
        let ancestor_matches: Vec<&NodeFeatures> =
            candidates.iter().filter(|node| node.tag == self.tag && self.has_same_ancestors(node)).collect();
        match (text_matches.as_slice(), ancestor_matches.as_slice(), selector_match) {
            // A fingerprint records nothing about similar elements, so a candidate with different ancestors may be one
            // of them.
            ([only_match], ..) if self.has_same_ancestors(only_match) => {
                Ok(Match { handle: only_match.handle, method: MatchMethod::Content, score: 0.8 })
            }
            ([], [only_match], Some(selector_match)) if only_match.handle == selector_match.handle => {
                Ok(Match { handle: selector_match.handle, method: MatchMethod::Position, score: 0.6 })
            }
            ([_, _, ..], ..) => Err(MatchError::Ambiguous(text_matches.len())),
            _ => Err(MatchError::Removed),
        }
    }

    fn has_same_text(&self, node: &NodeFeatures) -> bool {
        self.text_hash == format_text_hash(node) || (matches!(self.text_hash, "" | "t:") && node.text.is_empty())
    }

    fn has_same_ancestors(&self, node: &NodeFeatures) -> bool {
        list_ancestors(node).map(|label| get_tag(label)).eq(self.ancestors.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fingerprint_matches_legacy_format() {
        let node = NodeFeatures {
            tag: "button".into(),
            id: "submit".into(),
            attributes: vec!["type=button".into()],
            text: "提交".into(),
            path: ["div row", "form#settings", "main", "body", "html"].map(String::from).into(),
            ..NodeFeatures::default()
        };
        assert_eq!(compute_fingerprint(&node), "button#submit[type=button]|div>form#settings>main|t:b6fc31");
        assert_eq!(shorten_fingerprint(&compute_fingerprint(&node)), "99ceb4");
        assert!(
            Fingerprint::from_text(&compute_fingerprint(&node))
                .is_exact_match(&NodeFeatures { id: "save".into(), ..node })
        );
    }
}

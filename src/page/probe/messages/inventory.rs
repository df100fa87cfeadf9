//! The messages of the calls in `overlay/inventory`.

use std::collections::BTreeMap;

use super::format::Probe;
use crate::json::{Codec, DecodeError, Value, impl_json};
use crate::snapshot::inventory::{Check, Finding, LocalFindings, PairItems, SourceMarkup};

pub struct InventoryResponse {
    /// `Item::WORD_COUNT` numbers for each item.
    pub packed_items: Vec<u32>,
    pub findings: Vec<Finding>,
    pub unbalanced_tags: BTreeMap<String, u32>,
    pub has_scripts: bool,
    /// The end of the `load` event, in milliseconds since the epoch.
    pub load_time_ms: f64,
}

pub struct PairItemsRequest {
    pub handles: Vec<u32>,
    pub masked_selectors: Vec<String>,
    pub removable_selectors: Vec<String>,
    pub needs_peers: bool,
}

pub struct FindingDescription {
    pub subject_handle: u32,
    pub subject_selector: String,
    pub cause_handle: u32,
    pub cause_selector: String,
    /// The element to show in an image.
    pub shown_handle: u32,
}

impl_json! {
    for Probe;
    InventoryResponse {
        "packedItems": packed_items,
        "findings": findings,
        "unbalancedTags": unbalanced_tags,
        "hasScripts": has_scripts,
        "loadTimeMs": load_time_ms,
    }
    Finding {
        "check": check,
        "items": items,
        "amount": amount,
        "isVertical": is_vertical,
        "scopeItems": scope_items,
        "causeItems": cause_items,
        "causeHash": cause_hash,
        "causeMarkupHash": cause_markup_hash,
        "isCausePositioned": is_cause_positioned,
    }
    LocalFindings { "findingLists": finding_lists, "unbalancedTags": unbalanced_tags }
    SourceMarkup { "isFile": is_file, "authoredHashes": authored_hashes, "swallowedHashes": swallowed_hashes }
    PairItemsRequest {
        "handles": handles,
        "maskedSelectors": masked_selectors,
        "removableSelectors": removable_selectors,
        "needsPeers": needs_peers,
    }
    PairItems {
        "ownItems": own,
        "peerItems": peers,
        "companionItems": companions,
        "removableItems": removable,
        "maskedItems": masked,
    }
    FindingDescription {
        "subjectHandle": subject_handle,
        "subjectSelector": subject_selector,
        "causeHandle": cause_handle,
        "causeSelector": cause_selector,
        "shownHandle": shown_handle,
    }
}

impl Codec<Probe> for Check {
    fn encode(&self) -> Value {
        self.name().into()
    }

    fn decode(value: &Value) -> Result<Check, DecodeError> {
        Check::ALL.into_iter().find(|check| value == check.name()).ok_or_else(|| DecodeError::new("a check", value))
    }
}

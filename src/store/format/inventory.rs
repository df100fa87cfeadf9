//! `baseline/DIGEST.inventory`: the inventory of a page, which all baselines of that state of the page share.

use super::stored::{FormatError, Stored, add_version, decode_variant, decode_version};
use crate::json::{Codec, DecodeError, Format, Value, impl_json, json};
use crate::snapshot::inventory::{Check, Finding, Inventory, Item, ScriptError};
use crate::text::{from_base64, to_base64};
use crate::verdict::side_effects::{DefectKind, SideEffect};

const INVENTORY_VERSION: u64 = 1;

impl_json! {
    for Stored;
    Finding { "check": check, "items": items, "amount": amount, "cause": cause_hash; ..Finding::default() }
    ScriptError { "hash": hash; ..ScriptError::default() }
    SideEffect { "kind": kind, "node": node, "detail": detail, "detail_zh": chinese_detail = String::new(), "keys": keys }
}

/// `items` is the Base64 form of `Item::WORD_COUNT` little-endian 32-bit words for each item.
pub fn encode_inventory(inventory: &Inventory) -> Value {
    let fields = json!({
        "items": to_base64(&inventory.pack_items()),
        "findings": inventory.iter_measured_findings().map(Stored::encode).collect::<Value>(),
        "unbalanced_tags": Stored::encode(&inventory.unbalanced_tags),
        "script_errors": Stored::encode(&inventory.script_errors),
    });
    add_version(INVENTORY_VERSION, fields)
}

pub fn decode_inventory(value: &Value) -> Result<Inventory, FormatError> {
    decode_version(value, INVENTORY_VERSION)?;
    let bytes = from_base64(&Stored::decode_field::<String>(value, "items")?);
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let inventory = Inventory {
        items: words.as_chunks::<{ Item::WORD_COUNT }>().0.iter().copied().map(Item::from_words).collect(),
        findings: Stored::decode_field(value, "findings")?,
        unbalanced_tags: Stored::decode_field(value, "unbalanced_tags")?,
        script_errors: Stored::decode_field(value, "script_errors")?,
        has_scripts: false,
    };
    if inventory.is_consistent() { Ok(inventory) } else { Err(DecodeError::new("a complete inventory", value).into()) }
}

impl Codec<Stored> for Check {
    fn encode(&self) -> Value {
        self.name().into()
    }

    fn decode(value: &Value) -> Result<Check, DecodeError> {
        decode_variant(value, &Check::ALL, Check::name, "a check")
    }
}

impl Codec<Stored> for DefectKind {
    fn encode(&self) -> Value {
        self.name().into()
    }

    fn decode(value: &Value) -> Result<DefectKind, DecodeError> {
        decode_variant(value, &DefectKind::ALL, DefectKind::name, "a kind of side effect")
    }
}

//! A document's version log, `log.jsonl`, and its patch records, `ID.patches.json`.

use super::stored::{Stored, decode_variant};
use crate::document::{Patch, Splice};
use crate::json::{Codec, DecodeError, Format, Value, impl_json, json};
use crate::store::records::{PatchRecord, Version, VersionCause, version};

impl_json! {
    for Stored;
    PatchRecord { "patches": patches, "splices": splices }
}

/// One line of the log. It omits `label` and `depth`, which the reader derives from the parent.
impl Codec<Stored> for Version {
    fn encode(&self) -> Value {
        json!({
            "id": self.id, "parent_id": self.parent_id, "number": self.number, "cause": Stored::encode(&self.cause),
            "created_at": self.created_at, "bytes": self.bytes, "sha256": self.sha256,
            "patch_count": self.patch_count, "annotation_ids": self.annotation_ids,
        })
    }

    fn decode(value: &Value) -> Result<Version, DecodeError> {
        // The id is used as a file name.
        let id = value["id"].as_str().filter(|id| version::is_id(id));
        Ok(Version {
            id: id.ok_or_else(|| DecodeError::new("a version id", &value["id"]).within_field("id"))?.to_owned(),
            label: String::new(),
            parent_id: Stored::decode_field(value, "parent_id")?,
            number: Stored::decode_field(value, "number")?,
            depth: 0,
            cause: Stored::decode_field(value, "cause")?,
            created_at: Stored::decode_field(value, "created_at")?,
            bytes: Stored::decode_field(value, "bytes")?,
            sha256: Stored::decode_field(value, "sha256")?,
            patch_count: Stored::decode_field(value, "patch_count")?,
            annotation_ids: Stored::decode_field(value, "annotation_ids")?,
        })
    }
}

impl Codec<Stored> for VersionCause {
    fn encode(&self) -> Value {
        self.name().into()
    }

    fn decode(value: &Value) -> Result<VersionCause, DecodeError> {
        decode_variant(value, &VersionCause::ALL, VersionCause::name, "a version cause")
    }
}

/// A patch is stored in the format in which agents submit it.
impl Codec<Stored> for Patch {
    fn encode(&self) -> Value {
        self.to_truncated_json(usize::MAX)
    }

    fn decode(value: &Value) -> Result<Patch, DecodeError> {
        Patch::parse_patch(value).map_err(|_| DecodeError::new("a patch", value))
    }
}

impl Codec<Stored> for Splice {
    fn encode(&self) -> Value {
        json!([self.old.start, self.old.end, self.new.start, self.new.end])
    }

    fn decode(value: &Value) -> Result<Splice, DecodeError> {
        match Stored::decode::<Vec<usize>>(value)?[..] {
            [old_start, old_end, new_start, new_end] if old_start <= old_end && new_start <= new_end => {
                Ok(Splice { old: old_start..old_end, new: new_start..new_end })
            }
            _ => Err(DecodeError::new("the offsets of two byte ranges", value)),
        }
    }
}

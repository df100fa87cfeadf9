//! The marker type of the stored encoding, and the format versions that every versioned record shares.

use std::collections::BTreeMap;
use std::fmt;

use crate::json::{Codec, DecodeError, Format, Value};
use crate::sort::CollectByInsertion;

/// The encoding of values in stored files, as in `Stored::encode(&snapshot)`.
pub enum Stored {}

impl Format for Stored {}

/// The reason why a versioned record cannot be decoded.
#[derive(Debug, Clone, PartialEq)]
pub enum FormatError {
    /// A newer nodepact wrote the record.
    UnsupportedVersion {
        version: u64,
        max_version: u64,
    },
    Invalid(DecodeError),
}

impl From<DecodeError> for FormatError {
    fn from(error: DecodeError) -> FormatError {
        FormatError::Invalid(error)
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FormatError::UnsupportedVersion { version, max_version } => write!(
                f,
                "was written by a newer nodepact: its format version is {version}, and the maximum is {max_version}"
            ),
            FormatError::Invalid(error) => write!(f, "is corrupt: {error}"),
        }
    }
}

/// Returns the object `record` with `version` as its first key.
pub(super) fn add_version(version: u64, record: Value) -> Value {
    let Value::Object(fields) = record else { return record };
    Value::Object([("version".to_owned(), version.into())].into_iter().chain(fields).collect())
}

/// Returns the format version of `record`, which is 1 if it has none. Fails if that exceeds `max_version`.
pub(super) fn decode_version(record: &Value, max_version: u64) -> Result<u64, FormatError> {
    match Stored::decode_field::<Option<u64>>(record, "version")?.unwrap_or(1) {
        version if version > max_version => Err(FormatError::UnsupportedVersion { version, max_version }),
        version => Ok(version),
    }
}

/// Parses a stored JSON file, which may have a byte order mark. Invalid JSON becomes null, which no record accepts.
pub fn parse_json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).unwrap_or_default()
}

/// Returns the content of a JSON file that holds `value`.
pub fn to_json_bytes<T: Codec<Stored>>(value: &T) -> Vec<u8> {
    Stored::encode(value).to_string().into_bytes()
}

/// Decodes the valid entries of the object `map`, and skips the others.
pub fn decode_valid_entries<T: Codec<Stored>>(map: &Value) -> BTreeMap<String, T> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), Stored::decode(value).ok()?))).collect_by_insertion()
}

/// Returns the item of `variants` whose name is the string `value`. `expected` describes the names in the error.
pub(super) fn decode_variant<T: Copy>(
    value: &Value,
    variants: &[T],
    get_name: fn(T) -> &'static str,
    expected: &'static str,
) -> Result<T, DecodeError> {
    let variant = variants.iter().copied().find(|variant| value == get_name(*variant));
    variant.ok_or_else(|| DecodeError::new(expected, value))
}

//! Conversion of typed values to and from JSON, so that `serde_json::Value` is only used at I/O boundaries.
//!
//! A type has one encoding per [`Format`]. The layer that owns a format declares its marker type and its keys:
//! `store::format` for stored files, and `page::probe` for messages to and from JavaScript.

mod literal;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use crate::sort::CollectByInsertion;
pub(crate) use literal::json;
pub use literal::{ArrayLiteral, FieldLiteral, ObjectLiteral, ToValue};
pub use serde_json::{Map, Value};

/// A marker type that selects one of a type's encodings, as in `Stored::decode::<Baseline>(&value)`.
pub trait Format: Sized {
    fn encode<T: Codec<Self>>(value: &T) -> Value {
        value.encode()
    }

    fn decode<T: Codec<Self>>(value: &Value) -> Result<T, DecodeError> {
        T::decode(value)
    }

    /// Decodes the field `key` of `object`. A missing key reads as null.
    #[inline(never)]
    fn decode_field<T: Codec<Self>>(object: &Value, key: &str) -> Result<T, DecodeError> {
        T::decode(get_field(object, key)).map_err(|error| error.within_field(key))
    }

    /// Appends `value` to `fields` as `key`.
    #[inline(never)]
    fn encode_field<T: Codec<Self>>(fields: &mut Map<String, Value>, key: &str, value: &T) {
        insert_field(fields, key, value.encode());
    }
}

// The codecs share one copy of these two functions.
#[inline(never)]
pub fn get_field<'a>(object: &'a Value, key: &str) -> &'a Value {
    &object[key]
}

#[inline(never)]
fn insert_field(fields: &mut Map<String, Value>, key: &str, value: Value) {
    fields.insert(key.to_owned(), value);
}

/// The encoding of a type in the format `F`. Implement it with [`impl_json`], and call it through [`Format`].
pub trait Codec<F>: Sized {
    fn encode(&self) -> Value;
    fn decode(value: &Value) -> Result<Self, DecodeError>;
}

/// The format of command arguments and results.
pub enum Public {}

impl Format for Public {}

/// Method syntax for the [`Public`] format.
pub trait Json: Codec<Public> {
    fn to_json(&self) -> Value {
        self.encode()
    }

    fn from_json(value: &Value) -> Option<Self> {
        Self::decode(value).ok()
    }
}

impl<T: Codec<Public>> Json for T {}

/// A JSON value of the wrong type. The path is built while the error propagates, so success allocates nothing for it.
/// The error never contains the value itself, which may be a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DecodeError(Box<TypeMismatch>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct TypeMismatch {
    /// The path from the root to the value, such as `.nodes[2].rect`.
    path: String,
    expected: &'static str,
    actual: &'static str,
}

impl DecodeError {
    /// `expected` describes a valid value, such as "a string".
    #[cold]
    #[inline(never)]
    pub fn new(expected: &'static str, actual: &Value) -> DecodeError {
        let actual = match actual {
            Value::Null => "null or no value",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "an array",
            Value::Object(_) => "an object",
        };
        DecodeError(Box::new(TypeMismatch { path: String::new(), expected, actual }))
    }

    /// Prepends the object key `key` to the path.
    #[cold]
    #[inline(never)]
    pub fn within_field(mut self, key: &str) -> DecodeError {
        self.0.path.insert_str(0, &format!(".{key}"));
        self
    }

    /// Prepends the array index `index` to the path.
    #[cold]
    #[inline(never)]
    pub fn within_item(mut self, index: usize) -> DecodeError {
        self.0.path.insert_str(0, &format!("[{index}]"));
        self
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TypeMismatch { path, expected, actual } = &*self.0;
        if !path.is_empty() {
            write!(f, "field `{}`: ", path.strip_prefix('.').unwrap_or(path))?;
        }
        write!(f, "expected {expected}, got {actual}")
    }
}

/// Implements [`Codec`] for structs as objects. Each field has an explicit key, so renaming a field changes no format.
///
/// ```text
/// impl_json! {
///     for Stored;
///     Viewport { "width": width, "density": device_pixel_ratio = 1.0 }
/// }
/// ```
///
/// A missing or null key reads as the default after `=`, or else as null. A final `; ..value` supplies the fields that
/// the format omits. Without the `for` line the format is [`Public`].
macro_rules! impl_json {
    (for $format:ty; $($name:ident { $($key:literal: $field:ident $(= $default:expr)?),* $(,)? $(; ..$rest:expr)? })*) => {$(
        impl $crate::json::Codec<$format> for $name {
            fn encode(&self) -> $crate::json::Value {
                let mut fields = $crate::json::Map::with_capacity([$($key),*].len());
                $(<$format as $crate::json::Format>::encode_field(&mut fields, $key, &self.$field);)*
                $crate::json::Value::Object(fields)
            }

            fn decode(value: &$crate::json::Value) -> ::std::result::Result<Self, $crate::json::DecodeError> {
                if !value.is_object() {
                    return Err($crate::json::DecodeError::new("an object", value));
                }
                Ok($name {$(
                    $field: $(if $crate::json::get_field(value, $key).is_null() { $default } else)? {
                        <$format as $crate::json::Format>::decode_field(value, $key)?
                    },
                )* $(..$rest)?})
            }
        }
    )*};
    ($($name:ident $fields:tt)*) => {
        $crate::json::impl_json! { for $crate::json::Public; $($name $fields)* }
    };
}
pub(crate) use impl_json;

macro_rules! impl_codec_for_scalars {
    ($($type:ty, $expected:literal: $write:expr, $read:expr;)*) => {$(
        impl<F> Codec<F> for $type {
            fn encode(&self) -> Value {
                let write: fn(&$type) -> Value = $write;
                write(self)
            }

            fn decode(value: &Value) -> Result<Self, DecodeError> {
                let read: fn(&Value) -> Option<$type> = $read;
                read(value).ok_or_else(|| DecodeError::new($expected, value))
            }
        }
    )*};
}

impl_codec_for_scalars! {
    (), "any value": |_| Value::Null, |_| Some(());
    Value, "any value": Value::clone, |value| Some(value.clone());
    bool, "a boolean": |flag| (*flag).into(), Value::as_bool;
    u32, "an unsigned 32-bit integer": |number| (*number).into(), |value| value.as_u64()?.try_into().ok();
    u64, "an unsigned integer": |number| (*number).into(), Value::as_u64;
    usize, "an unsigned integer": |number| (*number).into(), |value| value.as_u64()?.try_into().ok();
    f64, "a number": |value| to_json_number(*value), Value::as_f64;
    String, "a string": |text| text.as_str().into(), |value| value.as_str().map(str::to_owned);
}

/// Appends the fields of `extra_fields` to `object`.
pub fn merge_objects(mut object: Value, extra_fields: Value) -> Value {
    if let (Value::Object(fields), Value::Object(extra_fields)) = (&mut object, extra_fields) {
        fields.extend(extra_fields);
    }
    object
}

/// Converts `value` to a JSON number, omitting a zero fraction: `4`, not `4.0`.
pub fn to_json_number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { (value as i64).into() } else { value.into() }
}

impl<F, T: Codec<F>> Codec<F> for Option<T> {
    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        if value.is_null() { Ok(None) } else { T::decode(value).map(Some) }
    }
}

impl<F, T: Codec<F>> Codec<F> for Arc<T> {
    fn encode(&self) -> Value {
        T::encode(self)
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        T::decode(value).map(Arc::new)
    }
}

impl<F, T: Codec<F>> Codec<F> for Vec<T> {
    fn encode(&self) -> Value {
        self.iter().map(T::encode).collect()
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        let items = value.as_array().ok_or_else(|| DecodeError::new("an array", value))?;
        let mut decoded = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            decoded.push(T::decode(item).map_err(|error| error.within_item(index))?);
        }
        Ok(decoded)
    }
}

impl<F, T: Codec<F> + Ord> Codec<F> for BTreeSet<T> {
    fn encode(&self) -> Value {
        self.iter().map(T::encode).collect()
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        <Vec<T> as Codec<F>>::decode(value).map(|items| items.into_iter().collect_by_insertion())
    }
}

impl<F, A: Codec<F>, B: Codec<F>> Codec<F> for (A, B) {
    fn encode(&self) -> Value {
        Value::Array(vec![self.0.encode(), self.1.encode()])
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        let Some([first, second, ..]) = value.as_array().map(Vec::as_slice) else {
            return Err(DecodeError::new("an array of two items", value));
        };
        Ok((
            A::decode(first).map_err(|error| error.within_item(0))?,
            B::decode(second).map_err(|error| error.within_item(1))?,
        ))
    }
}

/// A range is the array of its two bounds.
impl<F> Codec<F> for std::ops::Range<usize> {
    fn encode(&self) -> Value {
        Codec::<F>::encode(&(self.start, self.end))
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        <(usize, usize) as Codec<F>>::decode(value).map(|(start, end)| start..end)
    }
}

impl<F, T: Codec<F>> Codec<F> for BTreeMap<String, T> {
    fn encode(&self) -> Value {
        let mut fields = Map::with_capacity(self.len());
        self.iter().for_each(|(key, value)| insert_field(&mut fields, key, value.encode()));
        Value::Object(fields)
    }

    fn decode(value: &Value) -> Result<Self, DecodeError> {
        let fields = value.as_object().ok_or_else(|| DecodeError::new("an object", value))?;
        let mut decoded = BTreeMap::new();
        for (key, value) in fields {
            decoded.insert(key.clone(), T::decode(value).map_err(|error| error.within_field(key))?);
        }
        Ok(decoded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    enum Abbreviated {}

    impl Format for Abbreviated {}

    #[derive(Debug, PartialEq)]
    struct Table {
        widths: Vec<u32>,
        scale: f64,
    }

    impl_json! { Table { "widths": widths, "scale": scale } }
    impl_json! { for Abbreviated; Table { "w": widths, "s": scale = 1.0 } }

    #[test]
    fn each_format_has_its_own_keys() {
        let table = Table { widths: vec![3], scale: 2.0 };
        assert_eq!(table.to_json(), json!({"widths": [3], "scale": 2}));
        assert_eq!(Abbreviated::encode(&table), json!({"w": [3], "s": 2}));
        assert_eq!(Abbreviated::decode(&json!({"w": [3], "s": 2})), Ok(table));
    }

    #[test]
    fn default_replaces_a_missing_key_but_not_an_invalid_value() {
        assert_eq!(Abbreviated::decode(&json!({"w": []})), Ok(Table { widths: vec![], scale: 1.0 }));
        assert!(Abbreviated::decode::<Table>(&json!({"w": [], "s": "2"})).is_err());
    }

    #[test]
    fn decode_error_names_the_path_and_omits_the_value() {
        let value = json!({"tables": [{"w": []}, {"w": [1, "secret"]}]});
        let error = Abbreviated::decode::<BTreeMap<String, Vec<Table>>>(&value).unwrap_err();
        assert_eq!(error.to_string(), "field `tables[1].w[1]`: expected an unsigned 32-bit integer, got a string");
    }
}

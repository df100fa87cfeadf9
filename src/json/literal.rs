//! The `json!` macro. It has the syntax of `serde_json::json!`, but expands to a table of references that one function
//! converts, which takes a fraction of the code.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

/// Builds a [`Value`]. A key is one token: a literal, a variable, or an expression in parentheses.
macro_rules! json {
    (@fields [$($done:expr,)*]) => { $crate::json::ObjectLiteral(&[$($done),*]) };
    (@fields [$($done:expr,)*] $key:tt: $value:tt $(, $($rest:tt)*)?) => {
        json!(@fields [$($done,)* $crate::json::FieldLiteral(&$key, &json!(@term $value)),] $($($rest)*)?)
    };
    (@fields [$($done:expr,)*] $key:tt: $value:expr $(, $($rest:tt)*)?) => {
        json!(@fields [$($done,)* $crate::json::FieldLiteral(&$key, &&$value),] $($($rest)*)?)
    };
    (@items [$($done:expr,)*]) => { $crate::json::ArrayLiteral(&[$(&$done),*]) };
    (@items [$($done:expr,)*] $item:tt $(, $($rest:tt)*)?) => {
        json!(@items [$($done,)* json!(@term $item),] $($($rest)*)?)
    };
    (@items [$($done:expr,)*] $item:expr $(, $($rest:tt)*)?) => { json!(@items [$($done,)* &$item,] $($($rest)*)?) };
    (@term null) => { () };
    (@term {$($fields:tt)*}) => { json!(@fields [] $($fields)*) };
    (@term [$($items:tt)*]) => { json!(@items [] $($items)*) };
    (@term $value:expr) => { &$value };
    ($($tokens:tt)+) => { $crate::json::ToValue::to_value(&json!(@term $($tokens)+)) };
}
pub(crate) use json;

/// A type that can occur in [`json`]. The result equals that of `serde_json::to_value`.
pub trait ToValue {
    fn to_value(&self) -> Value;
}

pub struct ObjectLiteral<'a>(pub &'a [FieldLiteral<'a>]);
pub struct FieldLiteral<'a>(pub &'a str, pub &'a dyn ToValue);
pub struct ArrayLiteral<'a>(pub &'a [&'a dyn ToValue]);

impl ToValue for ObjectLiteral<'_> {
    #[inline(never)]
    fn to_value(&self) -> Value {
        Value::Object(self.0.iter().map(|FieldLiteral(key, value)| ((*key).to_owned(), value.to_value())).collect())
    }
}

impl ToValue for ArrayLiteral<'_> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

macro_rules! impl_to_value_by_conversion {
    ($($type:ty),*) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::from(self.to_owned())
            }
        }
    )*};
}

impl_to_value_by_conversion!((), bool, u8, u16, u32, u64, usize, i32, i64, f64, str, String, Value, Map<String, Value>);

impl ToValue for Cow<'_, str> {
    fn to_value(&self) -> Value {
        str::to_value(self)
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: ToValue> ToValue for [T] {
    #[inline(never)]
    fn to_value(&self) -> Value {
        self.iter().map(T::to_value).collect()
    }
}

impl<T: ToValue, const LENGTH: usize> ToValue for [T; LENGTH] {
    fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<A: ToValue, B: ToValue> ToValue for (A, B) {
    fn to_value(&self) -> Value {
        ArrayLiteral(&[&self.0, &self.1]).to_value()
    }
}

impl<T: ToValue> ToValue for BTreeSet<T> {
    fn to_value(&self) -> Value {
        self.iter().map(T::to_value).collect()
    }
}

impl<K: AsRef<str>, T: ToValue> ToValue for BTreeMap<K, T> {
    fn to_value(&self) -> Value {
        let fields: Vec<FieldLiteral> = self.iter().map(|(key, value)| FieldLiteral(key.as_ref(), value)).collect();
        ObjectLiteral(&fields).to_value()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn result_equals_that_of_serde_json() {
        macro_rules! assert_same_value {
            ($($tokens:tt)+) => { assert_eq!(json!($($tokens)+).to_string(), serde_json::json!($($tokens)+).to_string()) };
        }
        let (key, text, counts) = ("key", String::from("文本"), BTreeMap::from([("b", 2), ("a", 1)]));
        assert_same_value!(null);
        assert_same_value!(text[..3]);
        assert_same_value!([]);
        assert_same_value!({
            "z": null, key: {}, (text.as_str()): [1, -2, [true, null], {"a": text.len() + 1}, 4.0, f64::NAN],
            "options": [Some(&text), None::<u8>], "counts": counts, "pair": (key, 2), "z": "again",
        });
    }
}

//! The values in a page's data that an app may map to its own words or styles: flags, small numbers and status names.
//! A baseline records them, so that a check can render the edited source with the baseline's values.

use std::collections::BTreeMap;

use crate::anchor::features::hash_text;
use crate::json::Value;
use crate::sort::CollectByInsertion;
use crate::url::redact::is_random_token;

const MAX_CODE_COUNT: usize = 300;
/// A larger number may identify a person or an account.
const MAX_CODE_NUMBER: f64 = 1000.0;
const MAX_CODE_BYTES: usize = 32;
const MAX_LIST_LENGTH: usize = 32;
/// A string is a code only if its key contains one of these.
const CODE_KEY_PARTS: &str = "status state type kind level color colour variant theme role severity priority mode \
    stage phase result trend direction category tier plan flag permission feature tag health risk";
/// No value is a code if its key contains one of these.
const SECRET_KEY_PARTS: &str = "token secret password passwd pwd credential cvv cvc captcha";
/// The keys that identify a record in a list, in order of preference. Otherwise its first other string does.
const IDENTITY_KEYS: [&str; 5] = ["id", "_id", "uuid", "key", "name"];

/// The JSON text of each code, by the hash of its request and its path.
pub type DataCodes = BTreeMap<String, String>;

/// Whether a record of a list has a value that the pair's element or its row shows.
pub type RecordFilter<'a> = &'a dyn Fn(&Value) -> bool;

/// Receives a field's path hash, its key, its value, and whether it is in a record that the filter rejects.
type FieldVisitor<'a> = &'a mut dyn FnMut(u32, &str, &mut Value, bool);

/// Returns the codes of `responses`, each a request key and a body. Past the limit, those of other records are omitted
/// first.
pub fn collect_codes<'a>(responses: impl Iterator<Item = (u32, &'a str)>, is_shown: RecordFilter) -> DataCodes {
    let mut codes: [Vec<(String, String)>; 2] = Default::default();
    for (request_key, body) in responses {
        let mut add_code = |path_hash: u32, key: &str, value: &mut Value, is_other_record: bool| {
            let codes = &mut codes[usize::from(is_other_record)];
            if codes.len() < MAX_CODE_COUNT && is_code(&key.to_lowercase(), value) {
                codes.push((format!("{path_hash:x}"), value.to_string()));
            }
        };
        let mut body = serde_json::from_str(body).unwrap_or_default();
        visit_fields(&mut body, (request_key, false), is_shown, &mut add_code);
    }
    codes.into_iter().flatten().take(MAX_CODE_COUNT).collect_by_insertion()
}

/// Returns `body` with the values of `codes`, or `None` if it already has them.
pub fn restore_codes(request_key: u32, body: &str, codes: &DataCodes) -> Option<String> {
    let (mut body, mut has_changed) = (serde_json::from_str(body).ok()?, false);
    visit_fields(&mut body, (request_key, false), &|_| true, &mut |path_hash, _, value, _| {
        let code = codes.get(&format!("{path_hash:x}")).and_then(|code| serde_json::from_str(code).ok());
        if let Some(code) = code.filter(|code: &Value| code != value) {
            (*value, has_changed) = (code, true);
        }
    });
    has_changed.then(|| body.to_string())
}

fn is_code(key: &str, value: &Value) -> bool {
    let has_part = |parts: &str| parts.split_whitespace().any(|part| key.contains(part));
    let is_name =
        |value: &Value| value.as_str().is_some_and(|name| name.len() <= MAX_CODE_BYTES && !is_random_token(name));
    let has_code_type = match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(number) => number.as_f64().is_some_and(|number| number.abs() < MAX_CODE_NUMBER),
        Value::Array(items) => items.len() <= MAX_LIST_LENGTH && items.iter().all(is_name) && has_part(CODE_KEY_PARTS),
        _ => is_name(value) && has_part(CODE_KEY_PARTS),
    };
    has_code_type && !has_part(SECRET_KEY_PARTS)
}

/// The path of a record in a list has its identity instead of its index, so it survives a new order.
fn visit_fields(value: &mut Value, (path_hash, is_other): (u32, bool), is_shown: RecordFilter, visit: FieldVisitor) {
    let extend_path = |segment: &str| hash_text(&format!("{path_hash} {segment}"));
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let field_hash = extend_path(key);
                visit(field_hash, key, field, is_other);
                visit_fields(field, (field_hash, is_other), is_shown, visit);
            }
        }
        Value::Array(items) => {
            let mut occurrences = BTreeMap::<String, usize>::new();
            for item in items.iter_mut().filter(|item| item.is_object() || item.is_array()) {
                let identity = get_identity(item).map(Value::to_string).unwrap_or_default();
                let occurrence = occurrences.entry(identity.clone()).or_default();
                *occurrence += 1;
                let path = (extend_path(&format!("{identity} {occurrence}")), !is_shown(item));
                visit_fields(item, path, is_shown, visit);
            }
        }
        _ => {}
    }
}

fn get_identity(record: &Value) -> Option<&Value> {
    let fields = record.as_object()?;
    let find_first_name = || {
        let is_name = |(key, value): &(&String, &Value)| value.is_string() && !is_code(&key.to_lowercase(), value);
        fields.iter().find(is_name).map(|(_, value)| value)
    };
    IDENTITY_KEYS.iter().find_map(|key| fields.get(*key)).or_else(find_first_name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn collect_from(body: &Value, is_shown: RecordFilter) -> DataCodes {
        collect_codes([(1, body.to_string().as_str())].into_iter(), is_shown)
    }

    #[test]
    fn restores_the_codes_of_each_record_in_any_order() {
        let old = json!({"trial": true, "rows": [{"no": "A-1", "status": "late"}, {"no": "A-2", "status": "paid"}]});
        let new = json!({"trial": false, "rows": [{"no": "A-3", "status": "new"}, {"no": "A-1", "status": "paid"}]});
        let expected =
            json!({"trial": true, "rows": [{"no": "A-3", "status": "new"}, {"no": "A-1", "status": "late"}]});
        let codes = collect_from(&old, &|_| true);
        assert_eq!(restore_codes(1, &new.to_string(), &codes), Some(expected.to_string()));
        assert_eq!(
            [restore_codes(1, &old.to_string(), &codes), restore_codes(2, &new.to_string(), &codes)],
            [None, None]
        );
    }

    #[test]
    fn records_no_free_text_secret_or_large_number() {
        let body = json!({
            "name": "Ada", "phone": 13800138000_u64, "tokenType": "Bearer", "cvv": 123, "roles": ["admin"],
            "state": "9f8Gk2LmQ7xV4bN1pZ6sT3wY", "statusText": "x".repeat(40), "unread": 3,
        });
        let mut values: Vec<String> = collect_from(&body, &|_| true).into_values().collect();
        values.sort();
        assert_eq!(values, ["3", r#"["admin"]"#]);
    }

    #[test]
    fn keeps_the_shown_record_past_the_limit() {
        let rows: Value = (0..900).map(|id| json!({"id": id + 1000, "level": id})).collect();
        let codes = collect_from(&rows, &|record| record["id"] == 1899);
        assert_eq!((codes.len(), codes.values().any(|code| code == "899")), (MAX_CODE_COUNT, true));
    }
}

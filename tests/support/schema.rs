//! Validates the subset of JSON Schema that the MCP schemas use. Panics on an unknown keyword, so that no constraint is
//! silently ignored.

use serde_json::Value;

/// Returns whether `value` conforms to `schema`. `$ref` pointers are resolved against `root`.
pub fn matches_schema(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return *schema == true };
    let to_list = |list: &Value| list.as_array().cloned().unwrap_or_else(|| vec![list.clone()]);
    let iterate_members = || value.as_object().into_iter().flatten();
    let has_type = |type_name: &Value| match type_name.as_str().unwrap() {
        "object" => value.is_object(),
        "array" => value.is_array(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64(),
        "number" => value.is_number(),
        _ => value.is_null(),
    };
    keywords.iter().all(|(keyword, constraint)| match keyword.as_str() {
        "$ref" => matches_schema(value, root.pointer(&constraint.as_str().unwrap()[1..]).unwrap(), root),
        "type" => to_list(constraint).iter().any(has_type),
        "const" => value == constraint,
        "enum" => to_list(constraint).contains(value),
        "anyOf" => to_list(constraint).iter().any(|schema| matches_schema(value, schema, root)),
        "allOf" => to_list(constraint).iter().all(|schema| matches_schema(value, schema, root)),
        "required" => {
            !value.is_object() || to_list(constraint).iter().all(|key| value.get(key.as_str().unwrap()).is_some())
        }
        "properties" => iterate_members()
            .all(|(key, member)| constraint.get(key).is_none_or(|schema| matches_schema(member, schema, root))),
        "additionalProperties" => iterate_members()
            .all(|(key, member)| schema["properties"].get(key).is_some() || matches_schema(member, constraint, root)),
        "items" => value.as_array().into_iter().flatten().all(|item| matches_schema(item, constraint, root)),
        "minimum" => value.as_f64().is_none_or(|number| Some(number) >= constraint.as_f64()),
        "maximum" => value.as_f64().is_none_or(|number| Some(number) <= constraint.as_f64()),
        "description" | "format" | "default" => true,
        other => panic!("unknown keyword {other}"),
    })
}

//! Every file in the store and export fixtures decodes, and encodes again without loss.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use nodepact::json::{Codec, Format};
use nodepact::pair::status::{CloseReason, NoteState};
use nodepact::store::events::LoggedEvent;
use nodepact::store::format::{self, FormatError, StatusFiles, Stored, export, pair, pairs_file};
use nodepact::store::versions::{PatchRecord, Version};
use nodepact::store::{AgentTask, DoneAppearance, LastVerdict, TrackingCache};
use nodepact::yaml;
use serde_json::{Value, json};

const FIXTURE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn list_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { list_files(&path) } else { vec![path] }).collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn read_fixture(name: &str) -> Value {
    read_json(&Path::new(FIXTURE_DIRECTORY).join(name))
}

/// Hashes of text styles in a baseline, which no verdict reads any more.
const RETIRED_KEY: &str = "lettering";

/// Asserts that `encoded` has every value of `original`. It may have additional keys.
fn assert_contains(encoded: &Value, original: &Value, location: &str) {
    match (encoded, original) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, field) in fields.iter().filter(|(key, _)| *key != RETIRED_KEY) {
                assert_contains(&encoded[key], field, &format!("{location}.{key}"));
            }
        }
        (Value::Array(encoded_items), Value::Array(items)) if encoded_items.len() == items.len() => {
            for (index, item) in items.iter().enumerate() {
                assert_contains(&encoded_items[index], item, &format!("{location}[{index}]"));
            }
        }
        _ => assert_eq!(encoded, original, "at {location}"),
    }
}

fn encode_again<T: Codec<Stored>>(value: &Value) -> Value {
    Stored::encode(&Stored::decode::<T>(value).unwrap())
}

fn encode_pairs_again(text: &str) -> Value {
    let root = yaml::parse_yaml(text).unwrap();
    let encode_entry = |item: &yaml::YamlNode| {
        let original = item.to_json();
        let (png_path, created_at) = (original["anchor"]["baseline_png"].as_str(), original["created_at"].as_str());
        let mut entry = pair::serialize_pair(&pair::parse_pair(item, &[]).unwrap(), png_path, created_at.unwrap());
        // An update edits this key in place, and nothing reads it.
        entry["updated_at"] = original["updated_at"].clone();
        entry
    };
    json!({"version": 1, "pairs": pairs_file::get_pair_items(&root).unwrap().iter().map(encode_entry).collect::<Value>()})
}

/// Returns the content of the file at `path` as JSON, before and after a round trip. `None` for a file with no keys.
fn run_round_trip(path: &Path) -> Option<(Value, Value)> {
    let read_text = || fs::read_to_string(path).unwrap();
    let read_yaml = || yaml::parse_yaml(&read_text()).unwrap().to_json();
    let convert_file = |convert: fn(&Value) -> Value| Some((read_json(path), convert(&read_json(path))));
    let convert_lines = |convert: fn(&Value) -> Value| {
        let lines: Vec<Value> = read_text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Some((lines.clone().into(), lines.iter().map(convert).collect()))
    };
    let decode_statuses = || {
        let [confirmed, verdicts] =
            ["confirmed.json", "verdicts.json"].map(|name| read_json(&path.with_file_name(name)));
        format::decode_status_files(&confirmed, &verdicts).unwrap()
    };
    match path.file_name()?.to_str()? {
        "steer.yaml" => Some((read_yaml(), encode_pairs_again(&read_text()))),
        "confirmed.json" => Some((read_json(path), Stored::encode(&decode_statuses().records))),
        "verdicts.json" => {
            let StatusFiles { records, verdicts, .. } = decode_statuses();
            let mut encoded = Stored::encode(&verdicts);
            // The migration moves this key to the status record.
            for (id, record) in records.into_iter().filter(|(id, _)| verdicts.contains_key(id)) {
                encoded[id]["done_at"] = record.history.and_then(|history| history.done_at).into();
            }
            Some((read_json(path), encoded))
        }
        "tasks.json" => convert_file(encode_again::<BTreeMap<String, AgentTask>>),
        name if name.ends_with(".inventory") => {
            convert_file(|value| format::encode_inventory(&format::decode_inventory(value).unwrap()))
        }
        "trails.json" => convert_file(encode_again::<TrackingCache>),
        "log.jsonl" => convert_lines(encode_again::<Version>),
        "activity.jsonl" => convert_lines(|line| LoggedEvent::from_json(line).unwrap().to_json()),
        name if name.ends_with(".patches.json") => convert_file(encode_again::<PatchRecord>),
        name if name.ends_with(".appearance.json") => convert_file(encode_again::<DoneAppearance>),
        name if name.ends_with(".json") => {
            convert_file(|value| format::encode_baseline(&format::decode_baseline(value).unwrap()))
        }
        // An export redacts, so `exports_decode_without_loss` tests it separately.
        "pairs.yaml" | "nodepact.yaml" | "lock" | "head" | "document" => None,
        name if name.ends_with(".delta") => {
            let bytes = fs::read(path).unwrap();
            let encoded = format::delta::encode_delta(&format::delta::decode_delta(&bytes).unwrap());
            Some((String::from_utf8_lossy(&bytes).into(), String::from_utf8_lossy(&encoded).into()))
        }
        name if name.ends_with(".png") || name.ends_with(".html") => None,
        name => panic!("the fixture file {name} has no round trip"),
    }
}

#[test]
fn store_files_encode_again_without_loss() {
    let mut file_count = 0;
    for path in list_files(Path::new(FIXTURE_DIRECTORY)) {
        let name = path.strip_prefix(FIXTURE_DIRECTORY).unwrap().to_str().unwrap();
        if (name.starts_with("store-") || name.starts_with("export-"))
            && let Some((original, encoded)) = run_round_trip(&path)
        {
            assert_contains(&encoded, &original, name);
            file_count += 1;
        }
    }
    assert!(file_count >= 30, "only {file_count} files were tested");
}

#[test]
fn exports_decode_without_loss() {
    for name in ["export-1/pairs.yaml", "export-2/pairs.yaml"] {
        let text = fs::read_to_string(Path::new(FIXTURE_DIRECTORY).join(name)).unwrap();
        let exported_pairs = export::parse_export(&text, name).unwrap();
        let mut original = yaml::parse_yaml(&text).unwrap().to_json()["pairs"].take();
        let mut encoded = Vec::new();
        for (index, exported_pair) in exported_pairs.iter().enumerate() {
            original[index]["nodes"] = serde_json::from_str(original[index]["nodes"].as_str().unwrap()).unwrap();
            let mut entry = pair::serialize_portable_pair(&exported_pair.pair);
            (entry["done"], entry["nodes"]) = (exported_pair.was_done.into(), Stored::encode(&exported_pair.nodes));
            encoded.push(entry);
        }
        assert_contains(&encoded.into(), &original, name);
        let redacted_pairs = export::parse_export(&export::to_yaml(&exported_pairs), name).unwrap();
        assert_eq!(export::parse_export(&export::to_yaml(&redacted_pairs), name).unwrap(), redacted_pairs);
    }
}

#[test]
fn version_1_status_migrates_from_the_verdicts() {
    let (confirmed, mut verdicts) =
        (read_fixture("store-1/store/confirmed.json"), read_fixture("store-1/store/verdicts.json"));
    (verdicts["box"]["verdict"], verdicts["box"]["reason_code"]) = ("ERROR".into(), "anchor_not_found".into());
    verdicts["unconfirmed"] = verdicts["box"].clone();
    let files = format::decode_status_files(&confirmed, &verdicts).unwrap();
    assert!(files.has_unsaved_migration && !files.is_corrupt);
    assert_eq!(files.records["box"].state, NoteState::Reopened(CloseReason::Resolved));
    assert_eq!(files.records["title"].state, NoteState::Closed(CloseReason::Dismissed));
    assert!(["box", "unconfirmed"].iter().all(|id| files.records[*id].is_regression("width() >= 200px")));
    assert_eq!(files.records["unconfirmed"].confirmation, None);

    for cache in [Stored::encode(&files.verdicts), verdicts, Value::Null] {
        let migrated_files = format::decode_status_files(&Stored::encode(&files.records), &cache).unwrap();
        assert_eq!((&migrated_files.records, migrated_files.has_unsaved_migration), (&files.records, false));
    }
}

#[test]
fn invalid_status_record_does_not_affect_the_others() {
    for (key, value) in [("closed", json!("unknown")), ("history", json!(7)), ("version", json!("2"))] {
        let mut confirmed = read_fixture("store-1/store/confirmed.json");
        confirmed["box"][key] = value;
        let files = format::decode_status_files(&confirmed, &Value::Null).unwrap();
        assert!(files.is_corrupt, "{key}");
        assert_eq!(files.records.keys().collect::<Vec<_>>(), ["submit", "title", "words"]);
    }
}

#[test]
fn higher_format_version_is_rejected() {
    let error = format::decode_status_files(&json!({"a": {"version": 3}}), &Value::Null).unwrap_err();
    assert_eq!(error, ("a".to_owned(), FormatError::UnsupportedVersion { version: 3, max_version: 2 }));
    let error = format::decode_baseline(&json!({"version": 2})).unwrap_err();
    assert_eq!(error, FormatError::UnsupportedVersion { version: 2, max_version: 1 });
}

#[test]
fn verdict_selects_between_a_reason_code_and_an_error_code() {
    let build_entry =
        |verdict| json!({"verdict": verdict, "reason_code": "not_seen", "checked_at": "", "assertion": "changed()"});
    let cache = json!({"error": build_entry("ERROR"), "reason": build_entry("NOT_DONE"), "invalid": {}});
    let verdicts: BTreeMap<String, LastVerdict> = format::decode_valid_entries(&cache);
    assert_eq!(verdicts.values().map(|verdict| verdict.verdict().name()).collect::<Vec<_>>(), ["ERROR", "NOT_DONE"]);
}

//! Parses source maps (revision 3), including index maps.

use super::source_file::Position;
use crate::json::Value;
use crate::text::BASE64_ALPHABET;

const MAX_MAP_BYTES: usize = 64 << 20;
const MAX_SEGMENTS: usize = 4 << 20;
const MAX_SECTION_DEPTH: usize = 4;

#[derive(Debug, Default)]
pub struct SourceMap {
    sources: Vec<OriginalSource>,
    /// Sorted by generated position. A segment without a source terminates the previous segment.
    segments: Vec<(Position, Option<(usize, Position)>)>,
}

#[derive(Debug, PartialEq)]
pub struct OriginalSource {
    /// The source's URL, relative to the source map.
    pub name: String,
    pub content: Option<String>,
}

impl SourceMap {
    /// Returns `None` if `text` is malformed or exceeds a limit.
    pub fn from_json_text(text: &str) -> Option<SourceMap> {
        let text = Some(text.trim_start_matches('\u{feff}')).filter(|text| text.len() <= MAX_MAP_BYTES)?;
        // Some servers prefix JSON with a line that prevents it from being executed as a script.
        let text = if text.starts_with(")]}") { text.split_once('\n')?.1 } else { text };
        let mut map = SourceMap::default();
        map.add_mappings(&mut serde_json::from_str(text).ok()?, Position::default(), 0)?;
        map.segments.sort_by_key(|(generated, _)| *generated);
        Some(map)
    }

    /// Returns the original source and position for `generated_position`.
    pub fn find_original_position(&self, generated_position: Position) -> Option<(&OriginalSource, Position)> {
        let (generated, original) =
            self.segments[..self.segments.partition_point(|(start, _)| *start <= generated_position)].last()?;
        let (source, position) = original.filter(|_| generated.line == generated_position.line)?;
        Some((&self.sources[source], position))
    }

    fn add_mappings(&mut self, map: &mut Value, start: Position, depth: usize) -> Option<()> {
        if map.get("version")? != 3 || depth > MAX_SECTION_DEPTH {
            return None;
        }
        if let Some(sections) = map.get_mut("sections") {
            return sections.as_array_mut()?.iter_mut().try_for_each(|section| {
                let get_offset = |name: &str| Some(u32::try_from(section["offset"][name].as_u64()?).ok()? as usize);
                let start = Position { line: get_offset("line")?, column: get_offset("column")? }.offset_by(start);
                self.segments.push((start, None));
                self.add_mappings(section.get_mut("map")?, start, depth + 1)
            });
        }
        let first_source_index = self.sources.len();
        let root = map["sourceRoot"].as_str().filter(|root| !root.is_empty());
        let root = root.map_or(String::new(), |root| format!("{}/", root.strip_suffix('/').unwrap_or(root)));
        for (index, name) in map["sources"].take().as_array()?.iter().enumerate() {
            let content = match map["sourcesContent"].get_mut(index).map(Value::take) {
                Some(Value::String(content)) => Some(content),
                _ => None,
            };
            let name = name.as_str().unwrap_or_default();
            let root = if name.contains("://") { "" } else { &root };
            self.sources.push(OriginalSource { name: format!("{root}{name}"), content });
        }
        // The generated column, source index, original line and original column. Each segment contains deltas.
        let mut state = [0u32; 4];
        for (line, segments) in map["mappings"].as_str()?.split(';').enumerate() {
            state[0] = 0;
            for segment in segments.split(',').filter(|segment| !segment.is_empty()) {
                let (deltas, count) = decode_segment(segment)?;
                for (value, delta) in state.iter_mut().zip(deltas) {
                    *value = u32::try_from(i64::from(*value) + delta).ok()?;
                }
                let [column, source, original_line, original_column] = state.map(|value| value as usize);
                let original = (count > 1).then_some((
                    first_source_index + source,
                    Position { line: original_line, column: original_column },
                ));
                if original.is_some_and(|(source, _)| source >= self.sources.len())
                    || self.segments.len() >= MAX_SEGMENTS
                {
                    return None;
                }
                self.segments.push((Position { line, column }.offset_by(start), original));
            }
        }
        Some(())
    }
}

/// Decodes the one, four or five Base64 VLQ numbers of `segment`: 5 bits per digit, least significant first, with the
/// sign in the lowest bit.
fn decode_segment(segment: &str) -> Option<([i64; 5], usize)> {
    let (mut numbers, mut count, mut value, mut shift) = ([0; 5], 0, 0i64, 0);
    for character in segment.bytes() {
        let digit = BASE64_ALPHABET.iter().position(|symbol| *symbol == character).filter(|_| shift <= 30)? as i64;
        value |= (digit & 31) << shift;
        shift += 5;
        if digit < 32 {
            *numbers.get_mut(count)? = if value & 1 == 1 { -(value >> 1) } else { value >> 1 };
            (count, value, shift) = (count + 1, 0, 0);
        }
    }
    (shift == 0 && matches!(count, 1 | 4 | 5)).then_some((numbers, count))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// For each generated line, maps a column to its source index, original line and original column.
    type MappingLines = Vec<std::collections::BTreeMap<u16, Option<(u8, u32, u32)>>>;

    fn encode_source_map(lines: &MappingLines) -> Value {
        let mut state = [0i64; 4];
        let mut encode_line = |segments: &std::collections::BTreeMap<u16, Option<(u8, u32, u32)>>| {
            state[0] = 0;
            let mut encode_segment = |(column, original): (&u16, &Option<(u8, u32, u32)>)| {
                let rest = original.iter().flat_map(|(source, line, column)| [u32::from(*source), *line, *column]);
                let mut text = String::new();
                for (last, value) in state.iter_mut().zip([u32::from(*column)].into_iter().chain(rest)) {
                    let delta = i64::from(value) - std::mem::replace(last, value.into());
                    let mut bits = (delta.unsigned_abs() << 1 | u64::from(delta < 0)) as usize;
                    while bits > 31 {
                        text.push(BASE64_ALPHABET[bits & 31 | 32].into());
                        bits >>= 5;
                    }
                    text.push(BASE64_ALPHABET[bits].into());
                }
                text
            };
            segments.iter().map(&mut encode_segment).collect::<Vec<_>>().join(",")
        };
        let mappings = lines.iter().map(&mut encode_line).collect::<Vec<_>>().join(";");
        json!({"version": 3, "sourceRoot": "src", "sources": ["0", "1", "2"], "mappings": mappings})
    }

    fn generate_mapping_lines() -> impl Strategy<Value = MappingLines> {
        let original = proptest::option::of((0..3u8, 0..1u32 << 30, 0..2000u32));
        proptest::collection::vec(proptest::collection::btree_map(0..200u16, original, 0..6), 0..6)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default()
        })]

        #[test]
        fn lookup_returns_preceding_segment_on_same_line(lines in generate_mapping_lines(), line in 0..7usize, column in 0..220u16) {
            let expected = lines.get(line).and_then(|segments| *segments.range(..=column).next_back()?.1);
            let expected = expected.map(|(source, line, column)| (format!("src/{source}"), line as usize, column as usize));
            let index_map = json!({"version": 3, "sections": [{"offset": {"line": 2, "column": 9}, "map": encode_source_map(&lines)}]});
            for (map, start) in [(encode_source_map(&lines), Position::default()), (index_map, Position { line: 2, column: 9 })] {
                let map = SourceMap::from_json_text(&map.to_string()).unwrap();
                let found = map.find_original_position(Position { line, column: column.into() }.offset_by(start));
                prop_assert_eq!(&found.map(|(source, position)| (source.name.clone(), position.line, position.column)), &expected);
            }
        }

        #[test]
        fn corrupt_mappings_are_rejected_or_resolve_to_listed_source(mappings in "([ACDEg/+9;,]{1,9}|[ -~é]){0,8}", column in 0..9usize) {
            let map = SourceMap::from_json_text(&json!({"version": 3, "sources": ["a"], "mappings": mappings}).to_string());
            let found = map.as_ref().and_then(|map| map.find_original_position(Position { line: 0, column }));
            prop_assert!(found.is_none_or(|(source, _)| source.name == "a"));
            prop_assert!(map.is_none() || mappings.bytes().all(|byte| BASE64_ALPHABET.contains(&byte) || b";,".contains(&byte)));
        }
    }

    #[test]
    fn rejects_invalid_source_maps() {
        for text in ["", "[]", "3", r#"{"version":2}"#, r#"{"version":3}"#, r#"{"version":3,"sections":[1]}"#] {
            assert!(SourceMap::from_json_text(text).is_none(), "{text}");
        }
    }
}

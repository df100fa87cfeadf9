//! Seeded properties and mutations of the delta codec.

use nodepact::document::delta::{apply_delta, compute_delta};
use nodepact::store::format::delta::{decode_delta, encode_delta};
use nodepact::store::versions::VersionDelta;

use crate::generators::{InputGenerator, get_round_count};
use crate::mutation::fuzz_parser;

fn encode_difference(base: &[u8], text: &[u8]) -> Vec<u8> {
    let operations = compute_delta(base, text);
    encode_delta(&VersionDelta { base_id: "0123456789ab".into(), generation: 1, length: text.len(), operations })
}

fn decode_text(base: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
    decode_delta(bytes).and_then(|delta| apply_delta(base, &delta.operations, delta.length))
}

#[test]
fn delta_restores_the_text_and_a_truncated_one_is_rejected() {
    for seed in 0..get_round_count(500) {
        let mut generator = InputGenerator(seed as u64);
        let (alphabet_size, length) = ([1, 2, 256][seed % 3], generator.next_index(3000));
        let base: Vec<u8> = (0..length).map(|_| generator.next_index(alphabet_size) as u8).collect();
        let mut text = base.clone();
        for _ in 0..generator.next_index(8) {
            let [start, source] = [text.len(), base.len()].map(|length| generator.next_index(length + 1));
            let end = text.len().min(start + generator.next_index(200));
            let inserted = match generator.next_index(3) {
                0 => base[source..].iter().take(generator.next_index(400)).copied().collect(),
                1 => b"\ncopy 0 1\ninsert 3\r\n\xff".to_vec(),
                _ => Vec::new(),
            };
            text.splice(start..end, inserted);
        }
        let mut bytes = encode_difference(&base, &text);
        assert!(decode_text(&base, &bytes).as_ref() == Some(&text), "seed {seed}");
        let index = generator.next_index(bytes.len());
        assert_eq!(decode_text(&base, &bytes[..index]), None, "seed {seed}");
        bytes[index] = b'9';
        assert!(decode_text(&base, &bytes).is_none_or(|damaged| damaged.len() == text.len()), "seed {seed}");
    }
}

#[test]
fn mutated_delta_is_rejected_or_has_its_declared_length() {
    let samples = [
        "nodepact-delta 1 0123456789ab 2 25\ncopy 0 4\ninsert 12\n\ncopy 0 1提\ncopy 91 100\n",
        "nodepact-delta 1 0123456789ab 1 0\ninsert 0\n\n",
    ];
    fuzz_parser("deltas", 20_000, &samples, |text| {
        let Some(delta) = decode_delta(text.as_bytes()) else { return false };
        assert!(delta.base_id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let restored = apply_delta(&[7; 100], &delta.operations, delta.length);
        assert!(restored.as_ref().is_none_or(|restored| restored.len() == delta.length));
        assert_eq!(decode_text(&[7; 100], &encode_delta(&delta)), restored);
        true
    });
}

#[test]
fn delta_size_is_proportional_to_the_change() {
    let distinct: String = (0..4000).map(|index| format!("<p>Row {index} of a report.</p>\n")).collect();
    for base in [distinct.clone(), distinct.replace('\n', ""), "<tr><td>Same</td><td>row</td></tr>".repeat(4000)] {
        let (mut generator, mut text) = (InputGenerator(1), base.clone());
        (0..20).for_each(|_| text.insert_str(generator.next_index(base.len()), "word"));
        let bytes = encode_difference(base.as_bytes(), text.as_bytes());
        assert!(bytes.len() < 20 * 150, "{} bytes", bytes.len());
        assert!(decode_text(base.as_bytes(), &bytes) == Some(text.into_bytes()));
    }
}

//! Generates random mutations of a parser's valid input.
//!
//! The seed is fixed unless `MUTATE_SEED` is set. `MUTATE_SECS=600` runs for 600 seconds instead of a fixed number of
//! rounds.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::generators::InputGenerator;

const EDGE_CASE_FRAGMENTS: [&str; 16] = [
    "\0",
    "\r",
    "\n",
    "\t",
    " ",
    "\\",
    "\"",
    "'",
    "-",
    "\u{feff}",
    "提",
    "😀",
    "\u{2028}",
    "1e999",
    "4294967296",
    "99999999999999999999",
];

fn choose_range(random: &mut InputGenerator, length: usize) -> std::ops::Range<usize> {
    let start = random.next_index(length + 1);
    start..length.min(start + random.next_index(24))
}

/// Calls `accepts` with mutations of `samples`. It returns whether the parser accepted the input. Accepted inputs join
/// the corpus, so that mutations accumulate.
pub fn fuzz_parser(name: &str, round_count: u64, samples: &[&str], mut accepts: impl FnMut(&str) -> bool) {
    let read_env_number = |variable: &str| std::env::var(variable).ok().map(|text| text.parse::<u64>().unwrap());
    let (mut random, duration) = (
        InputGenerator(read_env_number("MUTATE_SEED").unwrap_or(1)),
        read_env_number("MUTATE_SECS").map(Duration::from_secs),
    );
    let (mut corpus, start_time): (Vec<String>, _) =
        (samples.iter().map(|sample| sample.to_string()).collect(), Instant::now());
    assert!(samples.iter().all(|sample| accepts(sample)), "a sample of {name} was rejected");
    let (mut round, mut accepted_count) = (0, 0);
    while duration.map_or(round < round_count, |duration| start_time.elapsed() < duration) {
        let candidate_count = if random.next_index(2) == 0 { samples.len() } else { corpus.len() };
        let mut bytes = corpus[random.next_index(candidate_count)].clone().into_bytes();
        for _ in 0..=random.next_index(4) {
            let donor = samples[random.next_index(samples.len())].as_bytes();
            let replacement = match random.next_index(6) {
                0 => Vec::new(),
                1 => vec![random.next_index(128) as u8],
                2 => EDGE_CASE_FRAGMENTS[random.next_index(EDGE_CASE_FRAGMENTS.len())].into(),
                3 => donor[choose_range(&mut random, donor.len())].repeat(random.next_index(40)),
                _ => donor[choose_range(&mut random, donor.len())].to_vec(),
            };
            let replaced_range = choose_range(&mut random, bytes.len());
            bytes.splice(
                replaced_range.start..if random.next_index(2) == 0 { replaced_range.end } else { replaced_range.start },
                replacement,
            );
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let is_accepted =
            catch_unwind(AssertUnwindSafe(|| accepts(&text))).unwrap_or_else(|_| panic!("{name} fails on {text:?}"));
        (round, accepted_count) = (round + 1, accepted_count + u64::from(is_accepted));
        if is_accepted && text.len() < 4000 {
            corpus.push(text);
            if corpus.len() > 500 {
                corpus.swap_remove(samples.len() + random.next_index(400));
            }
        }
    }
    println!("{name}: {round} inputs, {accepted_count} accepted");
    assert!(accepted_count > 0);
}

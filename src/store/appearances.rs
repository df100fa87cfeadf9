//! `baseline/ID.appearance.json`: an element's appearance at its pair's last DONE verdict, for `pairs export`.

use std::path::PathBuf;

use super::baselines::StoredBaseline;
use super::directory::Store;
use super::files;
use super::format::{self, Stored};
use super::json_files::read_json;
use super::records::DoneAppearance;
use crate::anchor::fingerprint::hash_sha256;
use crate::error::Result;
use crate::json::{Format, json};
use crate::pair::Pair;
use crate::snapshot::appearance::Appearance;

impl Store {
    /// Records the `appearance` that `pair` had when it was DONE against `baseline`.
    pub fn save_appearance(&self, pair: &Pair, baseline: &StoredBaseline, appearance: &Appearance) -> Result<()> {
        if self.load_appearance(pair, baseline).as_ref() == Some(appearance) {
            return Ok(());
        }
        self.ensure_subdirectory("baseline")?;
        let record = DoneAppearance { key: compute_key(pair, baseline), appearance: appearance.clone() };
        files::replace_file(&self.get_appearance_path(pair), &format::to_json_bytes(&record))
    }

    /// Returns the appearance at the last DONE, unless `pair` or `baseline` has changed since.
    pub fn load_appearance(&self, pair: &Pair, baseline: &StoredBaseline) -> Option<Appearance> {
        let record: DoneAppearance = Stored::decode(&read_json(&self.get_appearance_path(pair))).ok()?;
        (record.key == compute_key(pair, baseline)).then_some(record.appearance)
    }

    fn get_appearance_path(&self, pair: &Pair) -> PathBuf {
        self.baseline_path(&pair.baseline_file).with_extension("appearance.json")
    }
}

fn compute_key(pair: &Pair, baseline: &StoredBaseline) -> String {
    hash_sha256(json!([baseline.digest, pair.assertion.to_string(), pair.ignore]).to_string().as_bytes())
}

//! Loads `steer.yaml`, the list of pairs, and selects entries from it.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::Range;

use super::directory::Store;
use super::files;
use super::format::pair::parse_pair;
use super::format::{make_node_error, pairs_file};
use super::status::PairStatuses;
use crate::error::{Code, Error, Result, find_closest_match};
use crate::pair::confirmation::{Confirmation, ConfirmedTarget};
use crate::pair::{DocumentAnchor, Pair};
use crate::util::run_parallel;
use crate::yaml;

/// Below this count, parsing the pairs is faster than starting a thread.
const MIN_PAIRS_FOR_PARALLEL_PARSE: usize = 100;

pub struct Pairs {
    pub(super) document: yaml::YamlDocument,
    pub entries: Vec<PairEntry>,
    store: Store,
}

/// An item of the `pairs` list. `id` and `selector` are available even if the rest is invalid.
#[derive(Debug, Clone)]
pub struct PairEntry {
    pub id: String,
    pub selector: String,
    pub pair: Result<Pair>,
    /// The path of its document, also when `pair` is an error.
    pub(super) file: Option<String>,
    /// The position in the `pairs` list.
    pub(super) index: usize,
    number: usize,
}

impl Store {
    /// Loads `steer.yaml`. Returns an empty list if the store does not exist.
    pub fn load_pairs(&self) -> Result<Pairs> {
        let text = files::read_text(&self.pairs_path())?.filter(|text| !text.trim().is_empty());
        let text = text.unwrap_or_else(|| pairs_file::PAIRS_TEMPLATE.to_owned());
        let document =
            yaml::YamlDocument::parse(text).map_err(|error| self.make_pairs_file_error(Code::BadStore, &error))?;
        let items = pairs_file::get_pair_items(document.root())
            .map_err(|error| self.make_pairs_file_error(Code::BadStore, &error))?;
        self.check_pair_limit(items.len())?;
        let parse_entry = |index: usize| {
            let item = &items[index];
            let identity = pairs_file::get_entry_identity(item);
            PairEntry {
                id: identity.id.to_owned(),
                selector: identity.selector.to_owned(),
                pair: parse_pair(item, &[]).map_err(|error| self.make_pairs_file_error(Code::BadPair, &error)),
                file: identity.document_path.map(str::to_owned),
                index,
                number: 0,
            }
        };
        let parse_range = |indices: Range<usize>| indices.map(parse_entry).collect::<Vec<_>>();
        let (second_half, mut entries) = match items.len() {
            count @ ..MIN_PAIRS_FOR_PARALLEL_PARSE => (Vec::new(), parse_range(0..count)),
            count => run_parallel(|| parse_range(count / 2..count), || parse_range(0..count / 2)),
        };
        entries.extend(second_half);
        // Ids are used as file names, and some file systems are case-insensitive.
        let mut ids = HashSet::new();
        for PairEntry { id, pair, index, .. } in &mut entries {
            if !ids.insert(id.to_lowercase()) && pair.is_ok() {
                let duplicate_error = make_node_error(&items[*index], format!("an earlier pair has the id `{id}` too"));
                *pair = Err(self.make_pairs_file_error(Code::BadPair, &duplicate_error));
            }
        }
        assign_numbers(&mut entries);
        Ok(Pairs { entries, document, store: self.clone() })
    }

    /// Returns the pairs, followed by a `pair_missing` entry for each that was deleted by hand, and their statuses.
    pub fn load_pairs_and_statuses(&self) -> Result<(Pairs, PairStatuses)> {
        let (statuses, pairs) = run_parallel(|| self.load_and_migrate_statuses(), || self.load_pairs());
        let (mut pairs, mut statuses) = (pairs?, statuses?);
        // The two files are replaced one after the other, so a mismatch is verified under the lock.
        if pairs.append_missing_entries(&statuses) > 0
            && let Ok(_lock) = self.acquire_lock()
        {
            (pairs, statuses) = (self.load_pairs()?, self.load_statuses()?);
            pairs.append_missing_entries(&statuses);
        }
        Ok((pairs, statuses))
    }

    /// The message includes the project root, because the usual cause is running in the wrong directory.
    pub fn make_no_pairs_error(&self) -> Error {
        let message = format!("there are no pairs yet in {}", self.root.display());
        Error::new(Code::NoPairs, message, "The user creates one with `nodepact annotate`, or in `nodepact preview`.")
    }

    /// Locks only an existing store: locking would create it, which a mistyped name must not do. A missing store has no
    /// pair to update.
    pub(super) fn load_pairs_for_update(&self) -> Result<(Option<File>, Pairs)> {
        Ok((self.exists().then(|| self.acquire_lock()).transpose()?, self.load_pairs()?))
    }

    pub(super) fn check_pair_limit(&self, count: usize) -> Result<()> {
        if count <= self.limits.pairs {
            return Ok(());
        }
        let message = format!("{count} pairs are more than `limits.pairs`, which is {}", self.limits.pairs);
        Err(Error::new(Code::LimitExceeded, message, "Remove some, or raise the limit in nodepact.yaml."))
    }

    pub(super) fn make_pairs_file_error(&self, code: Code, error: &yaml::YamlError) -> Error {
        let path = self.to_relative_path(&self.pairs_path());
        let message = format!("{path}, {error}");
        let chinese_message = error.chinese_message.as_ref().unwrap_or(&error.message);
        Error::new(code, message, format!("Fix line {} of {path}. The file was not modified.", error.line))
            .with_chinese(
                format!("{path} 第 {} 行有误：{chinese_message}", error.line),
                "请修改这一行。文件没有被改动。",
            )
            .with_detail("line", error.line)
            .with_detail("column", error.column)
    }
}

impl Pairs {
    /// Appends a `pair_missing` entry for each confirmed pair that the file does not list. Returns their count.
    pub(super) fn append_missing_entries(&mut self, statuses: &PairStatuses) -> usize {
        let listed_ids: HashSet<&str> = self.entries.iter().map(|entry| entry.id.trim()).collect();
        let missing = statuses.list_required_pairs().filter(|(id, _)| !listed_ids.contains(id.as_str()));
        let build_entry = |((id, confirmation), index): ((&String, &Confirmation), usize)| {
            let path = self.store.to_relative_path(&self.store.pairs_path());
            let message =
                format!("the entry `{id}`, with the assertion {}, was deleted from {path}", confirmation.assertion);
            let hint = "Restore the entry. Only the user decides to drop a pair, with `nodepact remove ID`.";
            let ConfirmedTarget { selector, file, .. } = confirmation.target.clone().unwrap_or_default();
            PairEntry {
                id: id.clone(),
                selector,
                pair: Err(Error::new(Code::PairMissing, message, hint)),
                file,
                index,
                number: 0,
            }
        };
        let missing: Vec<PairEntry> = missing.zip(self.entries.len()..).map(build_entry).collect();
        let missing_count = missing.len();
        self.entries.extend(missing);
        assign_numbers(&mut self.entries);
        missing_count
    }

    /// Returns the entries that match `query` as an id, else as a selector, else as a document path, else as a
    /// comma-separated list of ids. Returns all entries if `query` is `None`.
    pub fn select_entries(&self, query: Option<&str>) -> Result<Vec<&PairEntry>> {
        let Some(query) = query else { return Ok(self.entries.iter().collect()) };
        let filter_entries = |predicate: &dyn Fn(&PairEntry) -> bool| {
            Some(self.entries.iter().filter(|entry| predicate(entry)).collect::<Vec<_>>())
                .filter(|matching_entries| !matching_entries.is_empty())
        };
        let filter_by_document = |predicate: &dyn Fn(&DocumentAnchor) -> bool| {
            filter_entries(&|entry| entry.pair.as_ref().is_ok_and(|pair| pair.document().is_some_and(predicate)))
        };
        let ids = Pairs::parse_id_list(query);
        let matching_entries = filter_entries(&|entry| entry.id == query)
            .or_else(|| filter_entries(&|entry| entry.selector == query))
            .or_else(|| filter_by_document(&|document| document.selector == query && !document.is_generated))
            .or_else(|| filter_entries(&|entry| entry.file.as_deref() == Some(query.trim_start_matches("./"))))
            .or_else(|| {
                filter_entries(&|entry| ids.contains(entry.id.as_str()))
                    .filter(|matching_entries| matching_entries.len() >= ids.len())
            });
        matching_entries.ok_or_else(|| {
            if self.store.resolve_document(query.as_ref()).is_ok_and(|document| document.path.is_file()) {
                return Error::new(
                    Code::NoPairs,
                    format!("{query} has no notes yet"),
                    self.store.make_no_pairs_error().hint,
                );
            }
            let hint = match find_closest_match(query, self.entries.iter().map(|entry| entry.id.as_str())) {
                Some(id) => format!("The nearest id is `{id}`. `nodepact list` lists all ids."),
                None => format!(
                    "There are no pairs yet in {}. Create one with `nodepact annotate`.",
                    self.store.root.display()
                ),
            };
            Error::new(Code::PairNotFound, format!("no pair has the id or selector `{query}`"), hint)
        })
    }

    /// Like `select_entries`, but consumes `self` and returns owned entries.
    pub fn into_selected(mut self, query: Option<&str>) -> Result<Vec<PairEntry>> {
        let selected: HashSet<usize> = self.select_entries(query)?.iter().map(|entry| entry.index).collect();
        self.entries.retain(|entry| selected.contains(&entry.index));
        Ok(self.entries)
    }

    pub fn find_entry(&self, query: &str) -> Result<&PairEntry> {
        self.select_single_entry(Some(query))
    }

    pub(super) fn select_single_entry(&self, query: Option<&str>) -> Result<&PairEntry> {
        match self.select_entries(query)?[..] {
            [entry] => Ok(entry),
            [] => Err(self.store.make_no_pairs_error()),
            ref matching_entries => {
                let ids: Vec<&str> = matching_entries.iter().map(|entry| entry.id.as_str()).take(20).collect();
                let hint = match ids.iter().all(|id| *id == ids[0]) {
                    true => {
                        "They have the same id. Give each a unique id in steer.yaml; `nodepact list` reports the line."
                            .to_owned()
                    }
                    false => format!("Specify one by its id: {}.", ids.join(", ")),
                };
                Err(Error::new(Code::PairAmbiguous, format!("{} pairs match", matching_entries.len()), hint)
                    .with_detail("ids", ids))
            }
        }
    }

    /// Parses a NODE argument as a comma-separated list of ids.
    pub fn parse_id_list(query: &str) -> HashSet<&str> {
        query.split(',').map(str::trim).collect()
    }

    pub fn iter_valid_pairs(&self) -> impl Iterator<Item = &Pair> {
        self.entries.iter().filter_map(|entry| entry.pair.as_ref().ok())
    }
}

impl PairEntry {
    /// The 1-based number that the entry's pin displays: its position among the notes of its document, or for a pair
    /// on a page, in the whole list.
    pub fn number(&self) -> usize {
        self.number
    }
}

fn assign_numbers(entries: &mut [PairEntry]) {
    let mut counts_by_file: HashMap<&str, usize> = HashMap::new();
    for PairEntry { file, index, number, .. } in entries {
        *number = match file {
            Some(file) => *counts_by_file.entry(file).and_modify(|count| *count += 1).or_insert(1),
            None => *index + 1,
        };
    }
}

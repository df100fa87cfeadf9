//! Loads the data of the HTML report, and saves the rendered page.

use super::ServiceContext;
use super::pair_history::Histories;
use super::pair_rows::{self, PairRow};
use crate::error::Result;
use crate::sort::StableSort;
use crate::store::files::{self, ContentWriter};
use crate::store::{HistoryStep, Store};
use crate::util::run_parallel;
use crate::verdict::Verdict;

/// What the report shows of one pair.
pub struct ReportSection {
    pub row: PairRow,
    pub history: Vec<HistoryStep>,
}

impl ReportSection {
    /// Returns the baseline, after and diff images as PNG, with `None` for one that is missing or outdated.
    pub fn read_images(&self, store: &Store) -> [Option<Vec<u8>>; 3] {
        let Ok(pair) = &self.row.entry.pair else { return Default::default() };
        let [baseline, after, diff] = store.read_images(pair);
        // After a rebaseline, a document edit or a failed check, the images on disk belong to an earlier check.
        let is_current = self.row.get_current_verdict().is_some_and(|verdict| verdict != Verdict::Error);
        if is_current { [baseline, after, diff] } else { [baseline, None, None] }
    }
}

/// Returns one section per pair: regressions first, then open pairs, DONE pairs and dismissed notes.
pub fn load_sections(service: &ServiceContext) -> Result<Vec<ReportSection>> {
    let store = service.store()?;
    let (histories, rows) = run_parallel(|| Histories::from_store(store), || pair_rows::load_rows(service, None));
    let mut rows = rows?;
    if rows.is_empty() {
        return Err(store.make_no_pairs_error());
    }
    rows.sort_stable_by_key(|row| {
        (row.is_dismissed(), row.get_current_verdict() == Some(Verdict::Done), !row.status.is_regression())
    });
    let mut histories = histories?;
    let build_section = |row: PairRow| ReportSection {
        history: row.entry.pair.as_ref().map(|pair| histories.take_steps(&pair.id)).unwrap_or_default(),
        row,
    };
    Ok(rows.into_iter().map(build_section).collect())
}

/// Writes the page to `output_path`, or else into the store. Returns the path of the file.
pub fn save_report(service: &ServiceContext, output_path: Option<&str>, write_page: ContentWriter) -> Result<String> {
    match output_path {
        Some(path) => files::write_output_with(path.as_ref(), write_page).map(|()| path.to_owned()),
        None => service.store()?.save_report(write_page),
    }
}

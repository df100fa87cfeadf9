//! Formats a list of pairs with their last verdicts.

use std::path::PathBuf;

use super::pagination::Pager;
use super::pair::{format_row, serialize_row};
use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json};
use crate::service::pair_rows::PairRow;
use crate::store::Project;

pub struct PairListOutput {
    rows: Vec<PairRow>,
    pager: Pager,
    project_root: PathBuf,
}

impl PairListOutput {
    pub fn new(rows: Vec<PairRow>, pager: Pager, project: &Project) -> PairListOutput {
        PairListOutput { rows, pager, project_root: project.root().to_owned() }
    }
}

impl CommandOutput for PairListOutput {
    fn to_json(&self) -> Value {
        self.pager.get_page(&self.rows, serialize_row).to_json(json!({}), "pairs")
    }

    fn format_text(&self) -> String {
        if self.rows.is_empty() {
            return format!("No pairs yet in {}. Create one with `nodepact annotate`.", self.project_root.display());
        }
        self.pager.get_page(&self.rows, serialize_row).format_text(format_row)
    }

    fn get_exit_status(&self) -> ExitStatus {
        if self.rows.iter().any(|row| row.entry.pair.is_err()) { ExitStatus::Error } else { ExitStatus::Success }
    }
}

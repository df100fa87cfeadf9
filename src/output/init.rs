//! The result of `init`.

use super::CommandOutput;
use crate::json::{Value, json};
use crate::service::init::InitializedProject;

pub struct InitOutput(pub InitializedProject);

impl CommandOutput for InitOutput {
    fn to_json(&self) -> Value {
        let InitializedProject { config_path, store_path, port, url_match, tab_url, moved_pair_count } = &self.0;
        json!({"config": config_path, "store": store_path, "port": port, "url_match": url_match, "tab": tab_url, "moved_pairs": moved_pair_count})
    }

    fn format_text(&self) -> String {
        let InitializedProject { config_path, store_path, port, tab_url, moved_pair_count, .. } = &self.0;
        let moved = if *moved_pair_count > 0 {
            format!("\nMoved {moved_pair_count} of them to this origin.")
        } else {
            String::new()
        };
        format!(
            "Attached to {tab_url} on port {port}.\nWrote {config_path}. Pairs are stored in {store_path}.{moved}\nNext: nodepact annotate"
        )
    }
}

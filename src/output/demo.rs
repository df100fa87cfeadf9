//! The result of `demo`.

use std::path::{Path, PathBuf};

use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json};

pub struct DemoOutput {
    pub directory: PathBuf,
    /// The JSON result of each check.
    pub checks: Vec<Value>,
    /// The exit status of the last check.
    pub status: ExitStatus,
}

impl DemoOutput {
    fn get_image_paths(&self) -> Vec<PathBuf> {
        let Some(result) = self.checks.last().map(|check| &check["results"][0]) else { return Vec::new() };
        let baseline = result["anchor_id"].as_str().map(|id| format!(".nodepact/baseline/{id}.png"));
        let check_images =
            ["artifact", "diff_artifact"].map(|key| result["render_diff"][key].as_str().map(str::to_owned));
        [baseline].into_iter().chain(check_images).flatten().map(|path| self.directory.join(Path::new(&path))).collect()
    }
}

impl CommandOutput for DemoOutput {
    fn to_json(&self) -> Value {
        let images: Vec<String> = self.get_image_paths().iter().map(|path| path.display().to_string()).collect();
        json!({"folder": self.directory.display().to_string(), "checks": self.checks, "images": images})
    }

    fn format_text(&self) -> String {
        let images = ["before", "after ", "diff  "].into_iter().zip(self.get_image_paths());
        let images: String = images.map(|(name, path)| format!("\n{name} {}", path.display())).collect();
        format!("{images}\n\nTo try it on your own page: nodepact open URL, nodepact init, nodepact annotate.")
    }

    fn get_exit_status(&self) -> ExitStatus {
        self.status
    }
}

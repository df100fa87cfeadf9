//! The result of `compare`.

use super::{CommandOutput, ExitStatus};
use crate::json::{Value, json, to_json_number};
use crate::pixels::ImageComparison;
use crate::service::compare::CompareResult;
use crate::verdict::compute_ratio;

pub struct CompareOutput(pub CompareResult);

impl CommandOutput for CompareOutput {
    fn to_json(&self) -> Value {
        let [size_a, size_b] = self.0.sizes.map(|(width, height)| json!({"width": width, "height": height}));
        let ImageComparison::Counted(counts) = self.0.comparison else {
            return json!({"result": "size_differs", "size_a": size_a, "size_b": size_b});
        };
        json!({
            "result": if counts.changed == 0 { "same" } else { "different" },
            "size_a": size_a,
            "size_b": size_b,
            "changed_px": counts.changed,
            "antialiased_px": counts.antialiased,
            "total_px": counts.total,
            "ratio": to_json_number(compute_ratio(counts.changed, counts.total)),
            "threshold": to_json_number(self.0.threshold),
            "diff_artifact": self.0.diff_path,
        })
    }

    fn format_text(&self) -> String {
        let [(width_a, height_a), (width_b, height_b)] = self.0.sizes;
        let ImageComparison::Counted(counts) = self.0.comparison else {
            return format!(
                "The sizes differ: {width_a}×{height_a} and {width_b}×{height_b}. No pixels were compared, and there is no diff."
            );
        };
        let percentage = compute_ratio(counts.changed, counts.total) * 100.0;
        let diff = self.0.diff_path.as_ref().map(|path| format!("\nDiff: {path}")).unwrap_or_default();
        format!(
            "{} of {} pixels differ ({percentage:.2}%); {} more are anti-aliasing.{diff}",
            counts.changed, counts.total, counts.antialiased
        )
    }

    fn get_exit_status(&self) -> ExitStatus {
        if matches!(self.0.comparison, ImageComparison::Counted(counts) if counts.changed == 0) {
            ExitStatus::Success
        } else {
            ExitStatus::Failure
        }
    }
}

//! `compare`: runs the pixel comparator on two PNG files.

use std::path::Path;

use super::args::{Param, ParamKind};
use super::command::Command;
use super::invocation::{CommandResult, Invocation};
use crate::output::compare::CompareOutput;
use crate::service::compare::{self, CompareOptions};

pub(super) const COMPARE: Command = Command {
    name: "compare",
    tool: None,
    summary: "Count the pixels that differ between two PNG files",
    details: "Anti-aliased pixels are counted separately. Exits with 1 when other pixels differ, or the sizes do.",
    params: &[
        Param::new_text("a", "A.png", "The first image.").into_positional().into_required(),
        Param::new_text("b", "B.png", "The second image.").into_positional().into_required(),
        Param::new_text("diff", "DIFF.png", "Where to write the diff image.").into_positional(),
        Param::new(
            ParamKind::Ratio,
            "threshold",
            "T",
            "The color distance above which two pixels differ. By default, `oracle.pixel_threshold`.",
        ),
    ],
    uses_browser: false,
    handler: compare_images,
};

fn compare_images(Invocation { service, args, .. }: &Invocation) -> CommandResult {
    let options = CompareOptions {
        input_paths: ["a", "b"].map(|name| Path::new(args.get_required_text(name))),
        diff_path: args.get_nonblank_text("diff").map(Path::new),
        threshold: args.get_number("threshold"),
    };
    Ok(Box::new(CompareOutput(compare::compare_png_files(service, &options)?)))
}

//! `report`: a self-contained HTML page with no scripts, containing each pair's screenshots and history.

use super::args::Param;
use super::command::Command;
use super::invocation::{CommandResult, Invocation};
use crate::error::{Code, Error, Result};
use crate::output::report::{ReportOutput, write_page};
use crate::output::report_language::Language;
use crate::service::report;

pub(super) const REPORT: Command = Command {
    name: "report",
    tool: None,
    summary: "Write one HTML page with each pair's screenshots and history",
    details: "It shows the last check, and needs no browser to write and no network to read.",
    params: &[
        Param::new_text("out", "FILE", "The output file. By default, `report.html` in the store."),
        Param::new_text("lang", "en|zh", "The page's language. By default, that of `LC_ALL`, `LC_MESSAGES` or `LANG`."),
    ],
    uses_browser: false,
    handler: write_report,
};

fn write_report(invocation: &Invocation) -> CommandResult {
    let language = select_language(invocation.args.get_nonblank_text("lang"))?;
    let sections = report::load_sections(&invocation.service)?;
    let (store, output_path) = (invocation.service.store()?, invocation.args.get_nonblank_text("out"));
    let output_path = report::save_report(&invocation.service, output_path, &|file| {
        write_page(file, &sections, &|section| section.read_images(store), language)
    })?;
    Ok(Box::new(ReportOutput { output_path, pair_count: sections.len() }))
}

fn select_language(requested: Option<&str>) -> Result<Language> {
    let read_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    match requested {
        None => Ok(Language::from_locale(
            &["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(read_variable).unwrap_or_default(),
        )),
        Some(tag) if matches!(tag.split(['-', '_']).next(), Some("en" | "zh")) => Ok(Language::from_locale(tag)),
        Some(tag) => Err(Error::new(Code::Usage, format!("`lang` cannot be `{tag}`"), "Pass `en` or `zh`.")),
    }
}

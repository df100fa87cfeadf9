//! Renders the report: a self-contained HTML page with no scripts, with each pair's screenshots and history.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::CommandOutput;
use super::activity::list_verdict_flags;
use super::pair::{format_status_flags, get_latest_messages};
use super::report_language::Language;
use crate::assertion::Measure;
use crate::json::{Value, json};
use crate::pair::Pair;
use crate::pair::status::CloseReason;
use crate::service::pair_rows::PairRow;
use crate::service::report::ReportSection;
use crate::store::events::{Event, LoggedEvent, PairChange};
use crate::store::timestamp;
use crate::store::{HistoryStep, PairStatus};
use crate::text::to_base64;
use crate::url::redact::redact_to_markup;
use crate::util::map_parallel;
use crate::verdict::side_effects::SideEffect;

const STYLE: &str = include_str!("report.css");
/// The number of sections whose images are in memory at one time.
const SECTIONS_PER_BATCH: usize = 64;

type PngImages = [Option<Vec<u8>>; 3];

pub struct ReportOutput {
    pub output_path: String,
    pub pair_count: usize,
}

/// Writes the whole HTML page to `output`.
pub fn write_page(
    output: &mut dyn Write,
    sections: &[ReportSection],
    read_images: &(dyn Fn(&ReportSection) -> PngImages + Sync),
    language: Language,
) -> io::Result<()> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let counted_rows = sections.iter().map(|section| &section.row).filter(|row| !row.is_dismissed());
    counted_rows.for_each(|row| *counts.entry(get_verdict_label(row)).or_default() += 1);
    let counts: String = counts
        .iter()
        .map(|(verdict, count)| render_badge(verdict, &format!("{count} {}", language.translate_code(verdict))))
        .collect();
    let render_section = |section @ ReportSection { row, history }: &ReportSection| {
        let body = row.entry.pair.as_ref().map_or_else(
            |error| {
                format!(
                    "<p class=warning>{}</p>",
                    redact_to_markup(language.select_text(&error.message, &error.get_chinese_message()))
                )
            },
            |pair| render_details(pair, row, &read_images(section), language) + &render_timeline(history, language),
        );
        let (verdict, selector, id) = (
            get_verdict_label(row),
            redact_to_markup(row.entry.pair.as_ref().map_or(&row.entry.selector, Pair::get_edit_selector)),
            redact_to_markup(&row.entry.id),
        );
        format!(
            "<section><h2>{}<code>{selector}</code><small>{id}</small></h2>{body}</section>\n",
            render_badge(verdict, language.translate_code(verdict))
        )
    };
    let (language_tag, title) = language.select_text(("en", "nodepact report"), ("zh", "nodepact 报告"));
    let head = format!(
        "<!doctype html>\n<html lang={language_tag}><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n\
         <header><h1>{title}</h1><p>{counts}<time>{}</time></p></header>\n",
        format_timestamp(&timestamp::format_current_time()),
    );
    output.write_all(head.as_bytes())?;
    for html in sections.chunks(SECTIONS_PER_BATCH).flat_map(|batch| map_parallel(batch, &render_section)) {
        output.write_all(html.as_bytes())?;
    }
    output.write_all(b"</html>\n")
}

fn get_verdict_label(row: &PairRow) -> &str {
    match row.entry.pair {
        Err(_) => "ERROR",
        Ok(_) if row.is_dismissed() => CloseReason::Dismissed.name(),
        Ok(_) => row.verdict_name(),
    }
}

fn render_details(pair: &Pair, row: &PairRow, images: &PngImages, language: Language) -> String {
    let render_warning = |line: &str| format!("<p class=warning>{}</p>", redact_to_markup(line.trim()));
    let warnings: String = list_status_lines(&row.status, language).iter().map(|line| render_warning(line)).collect();
    let render_side_effect = |SideEffect { kind, node, detail, chinese_detail, .. }: &SideEffect| {
        let detail = language.select_text(detail, chinese_detail);
        let (node, detail) = (redact_to_markup(node), redact_to_markup(detail));
        format!("<p class=defect><b>{}</b> <code>{node}</code> {detail}</p>", language.translate_code(kind.name()))
    };
    let side_effects: String = row.status.side_effects().iter().map(render_side_effect).collect();
    let id = redact_to_markup(&pair.id);
    let (english_hint, chinese_hint) = match (&images[0], row.get_current_verdict()) {
        _ if row.is_dismissed() => ("The note is dismissed".to_owned(), "这条标注已忽略".to_owned()),
        (None, _) => (
            format!("Before the fix, run <code>nodepact rebaseline {id}</code>"),
            format!("请在修改之前运行 <code>nodepact rebaseline {id}</code>"),
        ),
        (_, None) => (
            "Run <code>nodepact check</code>, then <code>nodepact report</code>".to_owned(),
            "请先运行 <code>nodepact check</code>，再运行 <code>nodepact report</code>".to_owned(),
        ),
        _ => (
            format!("<code>nodepact check {id}</code> gives the reason"),
            format!("运行 <code>nodepact check {id}</code> 可以看到原因"),
        ),
    };
    let placeholder =
        language.select_text(format!("No screenshot. {english_hint}."), format!("没有截图。{chinese_hint}。"));
    let render_figure = |(png, caption): (&Option<Vec<u8>>, &str)| {
        let image_html = match png {
            Some(png) => format!("<img alt=\"{caption}\" src=\"data:image/png;base64,{}\">", to_base64(png)),
            None => format!("<span>{placeholder}</span>"),
        };
        format!("<figure><figcaption>{caption}</figcaption><div>{image_html}</div></figure>")
    };
    let captions = language.select_text(["Before", "After", "Difference"], ["修改前", "修改后", "差异"]);
    let figures: String = images.iter().zip(captions).map(render_figure).collect();
    let location = pair.page_context().map(|page_context| {
        let page = redact_to_markup(pair.document_path().unwrap_or(&page_context.url));
        let size = format!("{} × {}", page_context.viewport.width, page_context.viewport.height);
        language.select_text(format!(" on {page} at {size}"), format!(" 页面 {page}，视口 {size}"))
    });
    format!(
        "<blockquote dir=auto>{}</blockquote><p><code>{}</code><small>{}{}</small></p>{warnings}{side_effects}<div class=images>{figures}</div>",
        redact_to_markup(&pair.note),
        redact_to_markup(&pair.assertion.to_string()),
        if pair.is_guard { language.select_text(" guard", " 守护项") } else { "" },
        location.unwrap_or_default(),
    )
}

/// Returns one line for each flag of `status`, and for the latest messages of its thread.
fn list_status_lines(status: &PairStatus, language: Language) -> Vec<String> {
    if language == Language::English {
        return format_status_flags(status).lines().skip(1).map(str::to_owned).collect();
    }
    let edited = status.edited.as_ref().map(|edited| {
        let confirmed = edited.is_recorded.then(|| format!("。用户确认的是 {}", edited.confirmed_assertion));
        language.translate_code("edited").to_owned() + &confirmed.unwrap_or_default()
    });
    let flags = [(status.is_regression(), "regression"), (status.needs_assertion, "needs_assertion")];
    let flags =
        flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, code)| language.translate_code(code).to_owned());
    let proposal = status.thread.proposal.as_ref().map(|proposal| format!("智能体提议：{}", proposal.assertion));
    let messages = get_latest_messages(status)
        .iter()
        .map(|message| format!("{}：“{}”", if message.is_from_user { "用户" } else { "智能体" }, message.text));
    edited.into_iter().chain(flags).chain(proposal).chain(messages).collect()
}

fn render_timeline(history: &[HistoryStep], language: Language) -> String {
    let head = language.select_text(
        "<tr><th>Line<th>Time<th>Event<th>Assertion<th>Measured<th>\n",
        "<tr><th>行号<th>时间<th>事件<th>断言<th>测量值<th>\n",
    );
    let is_label_event =
        |step: &HistoryStep| matches!(step.logged_event.event, Event::PairChanged(PairChange::Labeled, _));
    let is_note_edited = history.iter().any(is_label_event);
    let rows: String = history.iter().rev().map(|step| render_step(step, is_note_edited, language)).collect();
    format!("<div class=history><table>{head}{rows}</table></div>")
}

fn render_step(
    HistoryStep { logged_event, repeat_count, last_timestamp, .. }: &HistoryStep,
    is_note_edited: bool,
    language: Language,
) -> String {
    let LoggedEvent { seq, timestamp, event } = logged_event;
    let mut remarks = Vec::new();
    let (event_html, assertion, measure) = match event {
        Event::Verdict(event) => {
            remarks.push(redact_to_markup(language.translate_code(&event.reason_code)));
            remarks.extend(list_verdict_flags(event).map(|flag| language.translate_code(flag).to_owned()));
            (
                render_badge(&event.verdict, language.translate_code(&event.verdict)),
                event.assertion.as_deref(),
                &event.measure,
            )
        }
        Event::PairChanged(change, pair) => {
            if is_note_edited && matches!(change, PairChange::Added | PairChange::Imported | PairChange::Labeled) {
                remarks.push(format!("<q dir=auto>{}</q>", redact_to_markup(&pair.note)));
            }
            (redact_to_markup(language.translate_code(event.get_kind())), Some(pair.assertion.as_str()), &Measure::None)
        }
        _ => (redact_to_markup(language.translate_code(event.get_kind())), None, &Measure::None),
    };
    if *repeat_count > 1 {
        let time = format_timestamp(last_timestamp);
        remarks.push(
            language.select_text(
                format!("{repeat_count} times, until {time}"),
                format!("共 {repeat_count} 次，直到 {time}"),
            ),
        );
    }
    format!(
        "<tr><td>{seq}<td><time>{}</time><td>{event_html}<td><code>{}</code><td>{}<td>{}\n",
        format_timestamp(timestamp),
        redact_to_markup(assertion.unwrap_or_default()),
        redact_to_markup(&format_measure(measure)),
        remarks.join(" · ")
    )
}

fn render_badge(verdict: &str, text: &str) -> String {
    format!("<b class=\"badge {}\">{}</b>", redact_to_markup(verdict), redact_to_markup(text))
}

/// Formats `timestamp` like `2027-01-02 15:03:02 UTC`.
fn format_timestamp(timestamp: &str) -> String {
    redact_to_markup(&format!("{} UTC", timestamp.split('.').next().unwrap_or_default().replace('T', " ")))
}

fn format_measure(measure: &Measure) -> String {
    match measure.to_json() {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

impl CommandOutput for ReportOutput {
    fn to_json(&self) -> Value {
        json!({"out": self.output_path, "pairs": self.pair_count})
    }

    fn format_text(&self) -> String {
        format!("Wrote {}. Pairs in it: {}.", self.output_path, self.pair_count)
    }
}

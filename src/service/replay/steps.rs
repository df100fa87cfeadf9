//! Runs a list of steps in a background tab, and names the step that fails.

use std::time::Instant;

use crate::anchor::Anchor;
use crate::error::{Code, Error, Result};
use crate::page::{Isolation, PageSession, ResolvedStep, Tab};
use crate::scenario::{SECRET_PREFIX, ScenarioRecord, Step, StepText};
use crate::text::truncate_text;
use crate::url::route::Route;

/// The key of the error detail that has the path to which a step navigates.
pub(super) const NAVIGATION_KEY: &str = "navigation";
const MAX_QUOTED_STEP_BYTES: usize = 200;

pub(super) struct StepResults {
    /// Empty unless they were requested.
    pub anchors: Vec<Vec<Anchor>>,
    /// The number of steps up to the last one that changed the route, and the URL that it led to.
    pub last_navigation: Option<(usize, String)>,
    pub last_input_time: Instant,
}

/// Runs `steps`. The caller waits for the page's reaction to the last one.
pub(super) fn run_steps(
    tab: &mut Tab,
    isolation: &Isolation,
    steps: &[Step],
    record: &ScenarioRecord,
    should_build_anchors: bool,
) -> Result<StepResults> {
    let texts: Vec<String> = steps.iter().map(|step| resolve_text(step, record)).collect::<Result<_>>()?;
    let mut results = StepResults { anchors: Vec::new(), last_navigation: None, last_input_time: Instant::now() };
    for (index, (step, text)) in steps.iter().zip(&texts).enumerate() {
        let is_secret = matches!(step.action.get_text(), Some(StepText::Secret(_)));
        let resolved = ResolvedStep { step, anchors: record.get_step_anchors(index, step), text, is_secret };
        let (route, mut session) = (Route::from_url(tab.url()), PageSession::new_read_only(tab));
        let (anchors, input_time) =
            session.run_step(&resolved, should_build_anchors).map_err(|error| name_step(error, index, step))?;
        if index + 1 < steps.len() || should_build_anchors {
            session.wait_for_reaction(input_time)?;
        }
        drop(session);
        if should_build_anchors {
            verify_no_navigation(isolation).map_err(|error| name_step(error, index, step))?;
        }
        tab.refresh_view()?;
        if Route::from_url(tab.url()) != route {
            results.last_navigation = Some((index + 1, tab.url().to_owned()));
        }
        results.anchors.extend(should_build_anchors.then_some(anchors));
        results.last_input_time = input_time;
    }
    Ok(results)
}

fn verify_no_navigation(isolation: &Isolation) -> Result<()> {
    let Some(navigation) = isolation.list_blocked_requests()?.into_iter().find(|request| request.method == "NAVIGATE")
    else {
        return Ok(());
    };
    let message = format!("it leaves the page for {}", navigation.path);
    let hint = "A replay stays on its page. If the element is on that page of the site, pass its path with --route.";
    Err(Error::new(Code::StateUnavailable, message, hint)
        .with_chinese(format!("它会离开当前页面，前往 {}", navigation.path), "")
        .with_detail(NAVIGATION_KEY, navigation.path))
}

/// Returns the text of `step`. A variable takes precedence over the text that the user typed.
pub(super) fn resolve_text(step: &Step, record: &ScenarioRecord) -> Result<String> {
    match step.action.get_text() {
        None => Ok(String::new()),
        Some(StepText::Literal(text)) => Ok(text.clone()),
        Some(StepText::Secret(name)) => {
            let variable = format!("{SECRET_PREFIX}{name}");
            std::env::var(&variable).ok().or_else(|| record.typed_values.get(name).cloned()).ok_or_else(|| {
                let message = format!("the step `{step}` needs the variable {variable}, which is not set");
                Error::new(Code::StateUnavailable, message, format!("Set {variable} in nodepact's environment."))
                    .with_chinese(format!("步骤 {step} 需要环境变量 {variable}，但它没有设置"), "")
            })
        }
    }
}

fn name_step(mut error: Error, index: usize, step: &Step) -> Error {
    if ![Code::StateUnavailable, Code::BadSelector, Code::BadStep].contains(&error.code) {
        return error;
    }
    let text = if error.code == Code::BadStep { step.format_without_text() } else { step.to_string() };
    let hint = match error.hint.as_str() {
        "" => {
            "If an edit broke this step, fix that edit. If the data or the page has changed on purpose, ask \
               the user to record the note again."
        }
        hint => hint,
    };
    let text = truncate_text(&text, MAX_QUOTED_STEP_BYTES);
    let chinese_message = format!("第 {} 步（{text}）失败：{}", index + 1, error.get_chinese_message());
    (error.message, error.hint) = (format!("step {} (`{text}`) failed: {}", index + 1, error.message), hint.to_owned());
    error.with_chinese(chinese_message, "如果页面或数据是有意改的，请重新录制这条标注。").with_detail("step", index + 1)
}

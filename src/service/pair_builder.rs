//! Captures baselines for located elements and builds the resulting pairs.

use super::pair_locator::{self, LocatedNodes};
use crate::anchor::fingerprint;
use crate::assertion::{Assertion, ClauseInput, Measure, evaluate};
use crate::error::{Code, Error, Result};
use crate::geometry::{Rect, round_for_display};
use crate::page::{self, CaptureRequest, Node, PageSession, PendingBaseline};
use crate::pair::{PageContext, Pair};
use crate::snapshot::{Baseline, Viewport};
use crate::store::NewBaseline;
use crate::store::config::Config;

const MAX_ID_LENGTH: usize = 24;
const MAX_NOTE_BYTES: usize = 64 << 10;

/// Returns `note` unless it exceeds `MAX_NOTE_BYTES`.
pub fn validate_note(note: &str) -> Result<&str> {
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("a note has at most {} KiB", MAX_NOTE_BYTES >> 10),
            "Shorten the note.",
        )
        .with_chinese(format!("说明最多 {} KiB", MAX_NOTE_BYTES >> 10), "请缩短一些。"));
    }
    Ok(note)
}

/// Captures a baseline for each pair. A previous baseline, if given, is used to locate the elements.
pub fn capture_baselines(
    session: &mut PageSession,
    pairs: &[(&Pair, Option<&Baseline>)],
    config: &Config,
) -> Result<Vec<Result<PendingBaseline>>> {
    let located = pair_locator::locate_nodes(session, pairs)?;
    let find_pair_landmarks = |(located, (pair, _)): (&Result<LocatedNodes>, &(&Pair, _))| match located {
        Ok(located) if pair.assertion.requires_absence() => find_landmarks(session, located.nodes[0].1),
        _ => Ok(Vec::new()),
    };
    let landmark_nodes: Vec<Vec<(String, Node)>> =
        located.iter().zip(pairs).map(find_pair_landmarks).collect::<Result<_>>()?;
    let requests = located.into_iter().zip(pairs).zip(&landmark_nodes);
    let requests: Vec<Result<CaptureRequest>> = requests
        .map(|((located, (pair, _)), landmark_nodes)| build_capture_request(pair, located?, landmark_nodes))
        .collect();
    let mut source_hashes = page::SourceHashes::default();
    let mut captures = session
        .capture_baselines(&requests.iter().flatten().cloned().collect::<Vec<_>>(), config, &mut source_hashes)?
        .into_iter();
    let validate_capture = |(request, (pair, _)): (Result<_>, &(&Pair, _))| {
        let (request, pending) = (request?, captures.next().expect("each capture request has a result")?);
        evaluate::validate_clauses(&pair.assertion, &pending.baseline.snapshot.expected_styles)
            .map(|()| (request, pending))
    };
    let mut pending_baselines: Vec<Result<(CaptureRequest, PendingBaseline)>> =
        requests.into_iter().zip(pairs).map(validate_capture).collect();
    // Detect dynamic content after the capture, so that the baseline reflects the moment of the request unless the page
    // has dynamic content.
    let detection_targets = pending_baselines.iter().zip(pairs).filter_map(|(pending, (pair, _))| {
        let (_, pending) = pending.as_ref().ok()?;
        let depends_on_appearance = pair.assertion.requires_change()
            || evaluate::is_already_satisfied(&pair.assertion, &pending.baseline.snapshot);
        Some((
            pending.nodes.clone(),
            (depends_on_appearance && !pair.is_guard) || pair.assertion.requires_same_appearance(),
        ))
    });
    let dynamic_content = session.detect_dynamic_content(&detection_targets.collect::<Vec<_>>())?;
    for ((request, pending), dynamic_content) in pending_baselines
        .iter_mut()
        .flatten()
        .zip(dynamic_content)
        .filter(|(_, dynamic_content)| !dynamic_content.is_empty())
    {
        *pending = session.capture_baseline(request, &dynamic_content, config, &mut source_hashes)?;
    }
    Ok(pending_baselines.into_iter().map(|pending| pending.map(|(_, pending)| pending)).collect())
}

/// Copies the measured values into the pair, and assigns an id if the pair is new.
pub fn finalize_pair(pair: &Pair, pending: PendingBaseline, url: &str, viewport: Viewport) -> NewBaseline {
    let PendingBaseline { mut baseline, image: screenshot, .. } = pending;
    (baseline.assertion, baseline.url, baseline.viewport) = (pair.assertion.to_string(), url.to_owned(), viewport);
    let features = baseline.anchors[0].last().map(|anchor| anchor.features.clone()).unwrap_or_default();
    let fingerprint = fingerprint::compute_fingerprint(&features);
    let name: String = features
        .id
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        .take(MAX_ID_LENGTH)
        .collect();
    let id = match (pair.id.as_str(), name.trim_start_matches('-')) {
        ("", "") => format!("n{}", fingerprint::shorten_fingerprint(&fingerprint)),
        ("", name) => name.to_owned(),
        (id, _) => id.to_owned(),
    };
    let snapshot = &baseline.snapshot;
    let Rect { x, y, w, h } = snapshot.page_rect;
    let [x, y, w, h] = [x, y, w, h].map(round_for_display);
    let mut pair = Pair {
        id,
        fingerprint,
        rect: Rect { x, y, w, h },
        baseline_measure: Measure::from_results(&evaluate::evaluate_assertion(
            &pair.assertion,
            ClauseInput::new(snapshot, None),
        )),
        target: pair.target.clone().with_page_context(PageContext { url: url.to_owned(), viewport }),
        ..pair.clone()
    };
    if let Some(document) = pair.document_mut() {
        document.unmeasured_reason = None;
    }
    let has_passed = pair.is_guard && evaluate::is_satisfied_in_baseline(&pair.assertion, snapshot, true);
    NewBaseline {
        pair,
        baseline,
        png: screenshot.encode_png(),
        device_pngs: Vec::new(),
        has_passed,
        confirmed_assertion: None,
    }
}

/// Returns the neighboring elements that prove, once `absent()` passes, that the surrounding page still exists.
fn find_landmarks(session: &PageSession, node: Node) -> Result<Vec<(String, Node)>> {
    session.find_neighbors(node, true)?.into_iter().map(|node| Ok((session.generate_selector(node)?, node))).collect()
}

fn build_capture_request<'a>(
    pair: &'a Pair,
    LocatedNodes { mut nodes, .. }: LocatedNodes<'a>,
    landmark_nodes: &'a [(String, Node)],
) -> Result<CaptureRequest<'a>> {
    check_distinct_nodes(&pair.assertion, &nodes)?;
    if pair.assertion.requires_absence() {
        nodes.truncate(1);
        if nodes[0].0 != pair.selector {
            return Err(Error::new(
                Code::NotSeen,
                format!("{} no longer exists", pair.selector),
                "Select the element while it is on the page.",
            )
            .with_chinese(format!("{} 已经不在页面上", pair.selector), "请在它还在时点选。"));
        }
        nodes.extend(landmark_nodes.iter().map(|(selector, node)| (selector.as_str(), *node)));
    }
    Ok(CaptureRequest {
        nodes,
        assertion: Some(&pair.assertion),
        masked_selectors: pair.ignore.clone(),
        should_include_contents: true,
        baseline: None,
        is_baseline: true,
    })
}

pub fn check_distinct_nodes(assertion: &Assertion, nodes: &[(&str, Node)]) -> Result<()> {
    let find_node = |selector: &str| {
        nodes.iter().find(|(other_selector, _)| *other_selector == selector).map(|(_, find_node)| *find_node)
    };
    if let Some(clause) =
        assertion.0.iter().find(|clause| clause.get_selector_pair().is_some_and(|[a, b]| find_node(a) == find_node(b)))
    {
        return Err(Error::new(
            Code::BadAssertion,
            format!("both selectors of {clause} match the same element"),
            "Specify two different elements.",
        )
        .with_chinese(format!("{clause} 的两个选择器指向同一个元素"), "请指定两个不同的元素。"));
    }
    Ok(())
}

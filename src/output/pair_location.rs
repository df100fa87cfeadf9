//! Formats a note's location in a document for command results.

use crate::pair::{DocumentAnchor, Pair, TrackedLocation};

/// Returns the pair's document location as lines of text. Empty for a pair on a live page.
pub fn format_location(pair: &Pair) -> Vec<String> {
    let Some(document) = pair.document() else { return Vec::new() };
    let quote = if document.quote.is_empty() { &document.preview } else { &document.quote };
    let location_line = match &document.tracked_location {
        None => format!("in {}: {quote}", document.file),
        Some(TrackedLocation { read_error: Some(reason), .. }) => {
            format!("drifted: {reason}. The element was: {quote}")
        }
        Some(tracked) => match &tracked.node {
            Some(node) => format!("in {}:{} ({}): {quote}", document.file, node.line, tracked.label),
            None => format!(
                "drifted: {} no longer has this element, so its selector may match a different one. It was: {quote}",
                document.file
            ),
        },
    };
    let lines = [
        Some(location_line),
        document.is_generated.then(|| {
            format!("generated: a script creates this element, inside {}. Edit that script", document.latest_selector())
        }),
        Some(get_other_selectors(document))
            .filter(|other_selectors| !other_selectors.is_empty())
            .map(|other_selectors| format!("with: {}", other_selectors.join(", "))),
        document.unmeasured_reason.as_ref().map(|reason| format!("no verdict: {reason}")),
    ];
    lines.into_iter().flatten().collect()
}

fn get_other_selectors(document: &DocumentAnchor) -> &[String] {
    document.tracked_location.as_ref().map_or(&document.related_selectors, |tracked| &tracked.related_selectors)
}

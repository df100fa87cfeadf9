//! Formats the result of `inspect`.

use super::CommandOutput;
use crate::attribution::{AttributedRule, RuleKind};
use crate::geometry::{Rect, Side, round_for_display};
use crate::json::{Json, Value, json};
use crate::service::inspect::{Inspection, NeighborGap};
use crate::text::collapse_whitespace;

pub struct InspectOutput(pub Inspection);

fn get_side_name(side: Option<Side>) -> &'static str {
    side.map_or("around", |side| ["below", "above", "right", "left"][side as usize])
}

fn serialize_neighbor(NeighborGap { selector, side, gap, rect }: &NeighborGap) -> Value {
    json!({"node": selector, "side": get_side_name(*side), "gap": gap.to_json(), "box": round_rect(*rect).to_json()})
}

fn round_rect(Rect { x, y, w, h }: Rect) -> Rect {
    Rect { x: round_for_display(x), y: round_for_display(y), w: round_for_display(w), h: round_for_display(h) }
}

impl CommandOutput for InspectOutput {
    fn to_json(&self) -> Value {
        let inspection = &self.0;
        let (id, assertion) = inspection.pair.clone().unzip();
        json!({
            "node": inspection.selector,
            "anchor_id": id,
            "assertion": assertion,
            "url": inspection.url,
            "box": round_rect(inspection.rect).to_json(),
            "unseen": inspection.invisible_reason.map(|reason| reason.to_string()),
            "stale": inspection.stale_resource,
            "neighbours": inspection.neighbors.iter().map(serialize_neighbor).collect::<Vec<_>>(),
            "rules": inspection.rules.iter().map(AttributedRule::to_json).collect::<Vec<_>>(),
            "source": inspection.source.to_json(),
        })
    }

    fn format_text(&self) -> String {
        let inspection = &self.0;
        let Rect { x, y, w, h } = round_rect(inspection.rect);
        let mut lines = vec![format!("{} is {w}×{h} at {x}, {y} on {}", inspection.selector, inspection.url)];
        lines.extend(inspection.pair.iter().map(|(id, assertion)| format!("pair: [{id}] {assertion}")));
        lines.extend(inspection.invisible_reason.iter().map(|reason| format!("not visible: the element {reason}")));
        lines.extend(
            inspection
                .stale_resource
                .iter()
                .map(|url| format!("stale: the server has a newer {url} than the tab loaded")),
        );
        lines.extend(inspection.source.format_lines(usize::MAX));
        lines.extend(inspection.rules.iter().map(|rule| {
            let suffix = if rule.kind == RuleKind::Library { " (library)" } else { "" };
            format!("wins: {}{suffix}", rule.format_text())
        }));
        lines.extend(
            inspection.neighbors.iter().map(|neighbor| {
                format!("{}: {} at {}px", get_side_name(neighbor.side), neighbor.selector, neighbor.gap)
            }),
        );
        lines.iter().map(|line| collapse_whitespace(line)).collect::<Vec<_>>().join("\n  ")
    }
}

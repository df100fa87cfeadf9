//! Formats side effects as JSON and as text.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::attribution::AttributedRule;
use crate::json::{Value, json};
use crate::sort::StableSort;
use crate::verdict::side_effects::SideEffect;

/// The number of side effects that the text of one result describes. The JSON form has all of them.
const MAX_TEXT_SIDE_EFFECTS: usize = 5;

pub(super) fn serialize_side_effect(effect: &SideEffect) -> Value {
    json!({"kind": effect.kind.name(), "node": effect.node, "detail": effect.detail})
}

pub(super) fn serialize_with_sources(effects: &[(SideEffect, Option<AttributedRule>)]) -> Value {
    let serialize_effect = |(effect, source): &(SideEffect, Option<AttributedRule>)| {
        let mut value = serialize_side_effect(effect);
        source.iter().for_each(|rule| value["source"] = rule.to_json());
        value
    };
    effects.iter().map(serialize_effect).collect()
}

/// The side effects that a text has described so far, each with the id of the pair under which it did.
#[derive(Default)]
pub(super) struct SideEffectList(RefCell<HashMap<String, String>>);

impl SideEffectList {
    /// Describes the `effects` of the pair `id`, and refers to an earlier pair for those that are described there.
    pub fn format_lines(&self, id: &str, effects: &[(SideEffect, Option<AttributedRule>)]) -> Vec<String> {
        let mut listed = self.0.borrow_mut();
        let (mut lines, mut earlier_ids, mut described_count) = (Vec::new(), Vec::new(), 0);
        for (effect, source) in effects {
            let line = effect.to_string();
            if let Some(earlier_id) = listed.get(&line).filter(|earlier_id| *earlier_id != id) {
                earlier_ids.push(format!("[{earlier_id}]"));
                continue;
            }
            described_count += 1;
            if described_count <= MAX_TEXT_SIDE_EFFECTS {
                lines.push(format!("- {line}"));
                lines.extend(source.iter().map(|rule| format!("source: {}", rule.format_text())));
                listed.insert(line, id.to_owned());
            }
        }
        if described_count > MAX_TEXT_SIDE_EFFECTS {
            lines.push(format!("- {} more, which --json lists", described_count - MAX_TEXT_SIDE_EFFECTS));
        }
        let earlier_count = earlier_ids.len();
        earlier_ids.sort_stable();
        earlier_ids.dedup();
        if earlier_count > 0 {
            lines.push(format!("- {earlier_count} listed above, under {}", earlier_ids.join(" ")));
        }
        lines
    }
}

//! Takes the inventory of a frame, and resolves its items and findings to elements.

use std::sync::Arc;
use std::time::Duration;

use super::probe::calls;
use super::probe::messages::{FindingDescription, PairItemsRequest};
use super::script_errors::read_script_errors;
use super::session::{Node, PageSession};
use crate::cdp::make_protocol_error;
use crate::debug_log::start_phase;
use crate::error::Result;
use crate::geometry::Rect;
use crate::snapshot::inventory::{DigestedInventory, Inventory, Item, LocalFindings, PairItems, SourceMarkup};

/// The time that a large page may take beyond the usual timeout.
const INVENTORY_TIMEOUT: Duration = Duration::from_secs(10);

/// The elements of one pair, for `PageSession::find_pair_items`.
pub struct PairElements {
    /// The target element comes first.
    pub nodes: Vec<Node>,
    pub masked_selectors: Vec<String>,
    /// The selectors of the elements inside the target element that the assertion asks to remove.
    pub removable_selectors: Vec<String>,
    pub needs_peers: bool,
}

/// The elements of a defect.
#[derive(Clone)]
pub struct DefectElements {
    pub subject: (String, Node),
    pub cause: (String, Node),
    /// The element to show in an image. For a hidden element, it is the parent.
    pub shown_node: Node,
}

impl Node {
    /// Returns the document that contains this element.
    pub fn get_document(self) -> Node {
        Node { handle: 0, ..self }
    }
}

impl PageSession<'_> {
    /// Returns the inventory of the document that contains `node`. It is taken once in a session.
    pub fn collect_inventory(&self, node: Node) -> Result<Arc<DigestedInventory>> {
        let frame = &self.frames[node.frame];
        if let Some(inventory) = frame.inventory.get() {
            return Ok(Arc::clone(inventory));
        }
        let _phase = start_phase("collect inventory");
        let pending = frame.world.start_call(calls::collect_inventory());
        let response = pending.extend_timeout(INVENTORY_TIMEOUT).wait_for_result()?;
        let script_errors = if response.has_scripts {
            read_script_errors(&self.tab.world.session, &self.tab.id, &frame.world.frame_id, response.load_time_ms)?
        } else {
            Vec::new()
        };
        let inventory = Inventory {
            items: response.packed_items.as_chunks().0.iter().copied().map(Item::from_words).collect(),
            findings: response.findings,
            unbalanced_tags: response.unbalanced_tags,
            script_errors,
            has_scripts: response.has_scripts,
        };
        if !inventory.is_consistent() {
            return Err(make_protocol_error("collectInventory"));
        }
        Ok(Arc::clone(frame.inventory.get_or_init(|| Arc::new(DigestedInventory::new(inventory)))))
    }

    /// Returns the findings in each of `nodes`, which are in `document`.
    pub fn collect_local_findings(&self, document: Node, nodes: &[Node]) -> Result<LocalFindings> {
        let _phase = start_phase("collect local findings");
        let handles: Vec<u32> = nodes.iter().map(|node| node.handle).collect();
        let pending = self.frames[document.frame].world.start_call(calls::collect_local_findings(&handles));
        pending.extend_timeout(INVENTORY_TIMEOUT).wait_for_result()
    }

    pub fn describe_source_markup(&self, document: Node) -> Result<SourceMarkup> {
        self.frames[document.frame].world.call_probe(calls::describe_source_markup())
    }

    /// Returns the items of each of `pairs` in the inventory of `document`.
    pub fn find_pair_items(&self, document: Node, pairs: Vec<PairElements>) -> Result<Vec<PairItems>> {
        let build_request =
            |PairElements { nodes, masked_selectors, removable_selectors, needs_peers }| PairItemsRequest {
                handles: nodes.iter().filter(|node| node.frame == document.frame).map(|node| node.handle).collect(),
                masked_selectors,
                removable_selectors,
                needs_peers,
            };
        let requests: Vec<PairItemsRequest> = pairs.into_iter().map(build_request).collect();
        self.frames[document.frame].world.call_probe(calls::find_pair_items(&requests))
    }

    /// Each of `defects` has the index of a finding, if there is one, and of an item in the inventory of `document`.
    pub fn locate_defects(&self, document: Node, defects: &[(Option<usize>, usize)]) -> Result<Vec<DefectElements>> {
        let descriptions = self.frames[document.frame].world.call_probe(calls::describe_findings(defects))?;
        let to_node = |handle| Node { handle, ..document };
        let to_elements = |description: FindingDescription| DefectElements {
            subject: (description.subject_selector, to_node(description.subject_handle)),
            cause: (description.cause_selector, to_node(description.cause_handle)),
            shown_node: to_node(description.shown_handle),
        };
        Ok(descriptions.into_iter().map(to_elements).collect())
    }

    /// Returns the box of each of `nodes` in the viewport.
    pub fn measure_rects(&self, nodes: &[Node]) -> Result<Vec<Rect>> {
        Ok(self.measure_layouts(nodes, None)?.into_iter().map(|layout| layout.rect).collect())
    }
}

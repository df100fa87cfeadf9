//! Lookup tables that are computed once per tree, so that a thousand selectors cost little more than one.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::ast::{AttributeMatcher, CountingMode, Nth, SimpleSelector};
use crate::html::{NodeId, Tree};

/// The number of linear searches for a key before its table is built.
const MAX_LINEAR_SEARCHES: usize = 2;

/// A tree with lookup tables for selector matching. Each table is built lazily, after repeated use.
pub struct SelectorIndex<'t> {
    pub tree: &'t Tree<'t>,
    tables: RefCell<HashMap<TableKey, (usize, Option<Table>)>>,
    /// Each node's position among its siblings, per counting mode; 0 until computed.
    sibling_positions: [OnceCell<RefCell<Vec<u32>>>; 4],
    /// Caches whether a candidate selector matches only one element.
    pub(super) uniqueness_cache: RefCell<HashMap<String, bool>>,
    /// Caches each element's direct selector, which uses its id, test attribute, class or tag.
    pub(super) direct_selector_cache: RefCell<HashMap<NodeId, Option<String>>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum TableKey {
    Tag,
    /// The whitespace-separated tokens of an attribute's value.
    Attribute(String),
    Position(CountingMode),
}

/// Sorted pairs of a hash and an element with that hash.
type Table = Rc<Vec<(u32, NodeId)>>;

/// A superset of the elements that match a simple selector.
pub(super) struct Candidates(Table, std::ops::Range<usize>);

impl Candidates {
    pub fn len(&self) -> usize {
        self.1.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        self.0[self.1.clone()].iter().map(|(_, id)| *id)
    }
}

impl<'t> SelectorIndex<'t> {
    pub fn new(tree: &'t Tree<'t>) -> SelectorIndex<'t> {
        let (tables, positions, uniqueness_cache, direct_selector_cache) = Default::default();
        SelectorIndex { tree, tables, sibling_positions: positions, uniqueness_cache, direct_selector_cache }
    }

    /// Returns the smallest candidate set that a table provides for any of `conditions`.
    pub(super) fn find_candidates(&self, conditions: &[SimpleSelector]) -> Option<Candidates> {
        let tag = conditions
            .iter()
            .find_map(|condition| if let SimpleSelector::Tag(name) = condition { Some(name) } else { None });
        let make_token_key = |name: &str, value: &str| {
            Some((TableKey::Attribute(name.to_owned()), hash_token(value.split_ascii_whitespace().next_back()?, 0)))
        };
        let make_key = |condition: &SimpleSelector| match condition {
            SimpleSelector::Id(id) => make_token_key("id", id),
            SimpleSelector::Class(class) => make_token_key("class", class),
            SimpleSelector::Attribute { name, value: Some(AttributeMatcher { operator: '=' | '~', text, .. }) } => {
                make_token_key(name, text)
            }
            SimpleSelector::Nth(Nth { step: 0, offset: first, counting }) => Some((
                TableKey::Position(*counting),
                hash_token(if counting.of_type { tag? } else { "" }, *first as u32),
            )),
            _ => None,
        };
        let mut keys: Vec<(TableKey, u32)> = conditions.iter().filter_map(make_key).collect();
        if keys.is_empty() {
            keys.extend(tag.map(|name| (TableKey::Tag, hash_token(name, 0))));
        }
        let candidate_sets = keys.into_iter().filter_map(|(key, hash)| {
            let table = self.get_table(key)?;
            let range = table.partition_point(|row| row.0 < hash)..table.partition_point(|row| row.0 <= hash);
            Some(Candidates(table, range))
        });
        candidate_sets.min_by_key(Candidates::len)
    }

    fn get_table(&self, key: TableKey) -> Option<Table> {
        let mut tables = self.tables.borrow_mut();
        let (lookup_count, table) = tables.entry(key.clone()).or_default();
        *lookup_count += 1;
        (*lookup_count > MAX_LINEAR_SEARCHES).then(|| Rc::clone(table.get_or_insert_with(|| self.build_table(&key))))
    }

    fn build_table(&self, key: &TableKey) -> Table {
        let (tree, mut rows) = (self.tree, Vec::new());
        for id in tree.iter_elements(NodeId::DOCUMENT) {
            match key {
                TableKey::Tag => rows.push((hash_token(tree.lowercase_name(id), 0), id)),
                TableKey::Position(counting) => {
                    let tag = if counting.of_type { tree.lowercase_name(id) } else { "" };
                    rows.push((hash_token(tag, self.get_sibling_position(id, *counting)), id));
                }
                TableKey::Attribute(name) => {
                    let value = tree.get_attribute(id, name).unwrap_or_default();
                    rows.extend(value.split_ascii_whitespace().map(|token| (hash_token(token, 0), id)));
                }
            }
        }
        rows.sort_unstable();
        rows.dedup();
        Rc::new(rows)
    }

    /// Returns the 1-based position of `id` among its siblings.
    pub(super) fn get_sibling_position(&self, id: NodeId, counting: CountingMode) -> u32 {
        let (tree, mode_index) = (self.tree, 2 * usize::from(counting.of_type) + usize::from(counting.from_end));
        let mut positions =
            self.sibling_positions[mode_index].get_or_init(|| RefCell::new(vec![0; tree.node_count()])).borrow_mut();
        if positions[id.index()] == 0 {
            let iter_siblings = || tree.children(tree.parent(id).unwrap_or(id)).filter(|id| tree.is_element(*id));
            let get_group_key = |id: NodeId| counting.of_type.then(|| (tree.name(id), tree.html_name(id)));
            let mut counts = std::collections::BTreeMap::new();
            for sibling in iter_siblings() {
                let count = counts.entry(get_group_key(sibling)).or_insert(0);
                *count += 1;
                positions[sibling.index()] = *count;
            }
            for sibling in iter_siblings().take_while(|_| counting.from_end) {
                positions[sibling.index()] = counts[&get_group_key(sibling)] + 1 - positions[sibling.index()];
            }
        }
        positions[id.index()]
    }
}

/// Case-insensitive FNV-1a.
fn hash_token(token: &str, number: u32) -> u32 {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x0100_0193);
    token.bytes().fold(0x811c_9dc5, mix).wrapping_add(number)
}

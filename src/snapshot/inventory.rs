//! The inventory of a page: its text runs, controls, images and painted boxes, and the measurements that may be
//! defects. `overlay/inventory` takes it. It holds hashes and numbers, and none of the page's text.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::anchor::fingerprint::hash_sha256;

/// The number of hexadecimal digits in a digest.
const DIGEST_LENGTH: usize = 32;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Inventory {
    /// In tree order, so the items of an element are a range.
    pub items: Vec<Item>,
    pub findings: Vec<Finding>,
    /// For each tag of the served markup whose start and end tags differ in number, that difference.
    pub unbalanced_tags: BTreeMap<String, u32>,
    pub script_errors: Vec<ScriptError>,
    pub has_scripts: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Item {
    pub kind: ItemKind,
    pub state: ItemState,
    /// The hash of a text without its digits' values, of an image's URL, or of another element's tag and classes.
    pub content_hash: u32,
    /// The hash of the element's tag and classes, and of two ancestors. It is equal across the rows of a list.
    pub slot_hash: u32,
    /// The hash of the element's position in the tree.
    pub path_hash: u32,
    /// The hash of the attributes by which scripts change state, on the element and its ancestors.
    pub attribute_hash: u32,
    /// The number of characters of a text.
    pub length: u32,
    pub depth: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum ItemKind {
    #[default]
    Text,
    Control,
    Image,
    PaintedBox,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum ItemState {
    #[default]
    Rendered,
    Hidden,
    /// The item has not loaded or has no layout yet, or it differs between two renders of the same code.
    Unknown,
}

/// A measurement that may be a defect. A baseline keeps only `check`, `items`, `amount` and `cause_hash`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Finding {
    pub check: Check,
    pub items: Range<usize>,
    /// `check` gives its unit.
    pub amount: f64,
    /// The axis on which a size is the likely cause.
    pub is_vertical: bool,
    /// The items whose content can produce the finding with no change of style.
    pub scope_items: Range<usize>,
    /// The items of the cause, which is the element that covers, bounds, clips or hides `items`.
    pub cause_items: Range<usize>,
    pub cause_hash: u32,
    /// For `Check::Hidden`, the hash that `SourceMarkup::authored_hashes` has if the markup itself hides the cause.
    pub cause_markup_hash: u32,
    /// Whether the cause is in an absolutely positioned or fixed box that `items` are not in.
    pub is_cause_positioned: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Check {
    /// The amount is the number of covered characters.
    #[default]
    CoveredText,
    /// The amount is the covered percentage of the area.
    CoveredControl,
    /// The amount is the distance between two lines, as a ratio of the font size.
    OverlappingLines,
    /// The amount of this and the next three is in pixels.
    Overflow,
    Clipped,
    Truncated,
    PageOverflow,
    /// The amount is the contrast ratio.
    LowContrast,
    /// The amount is the font size in pixels.
    SmallText,
    /// The amount is the factor by which the aspect ratio differs from the image's own.
    StretchedImage,
    BrokenImage,
    /// The amount is the number of columns in which a table's header does not match its rows.
    ColumnMismatch,
    /// A text has about one character on each line. The amount is the number of lines.
    SqueezedText,
    /// A control inherits `pointer-events: none`.
    Unclickable,
    /// An empty painted box, such as a bar of a chart, has a width and no height, or the reverse.
    Collapsed,
    Hidden,
    /// The items are wholly outside a box that clips them.
    ClippedAway,
}

/// An uncaught exception. A baseline keeps only `hash`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct ScriptError {
    pub hash: u32,
    /// The class and location, and the message if the JavaScript engine wrote it.
    pub description: String,
    pub is_during_load: bool,
}

/// What the document's markup has, as the server sends it.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct SourceMarkup {
    /// Whether the document is a file, and not generated from data.
    pub is_file: bool,
    /// The content hashes of a file's texts and images, and the markup hashes of its elements.
    pub authored_hashes: Vec<u32>,
    /// The content hashes of the texts that the parser drops, as after an unclosed comment.
    pub swallowed_hashes: Vec<u32>,
}

/// The findings in some elements, measured without the rest of the page. Their ranges refer to no `Inventory`.
pub struct LocalFindings {
    /// One list for each element.
    pub finding_lists: Vec<Vec<Finding>>,
    pub unbalanced_tags: BTreeMap<String, u32>,
}

/// The items that concern one pair.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct PairItems {
    /// Those in the elements that the pair names.
    pub own: Vec<Range<usize>>,
    /// Those in the repetitions of the target element in other rows or cards.
    pub peers: Vec<Range<usize>>,
    /// Those in the labels and small wrappers of the target element and its peers.
    pub companions: Vec<Range<usize>>,
    /// The elements that a `count` clause asks to remove, with their columns, labels and wrappers.
    pub removable: Vec<Range<usize>>,
    /// Those in the ignored and the dynamic elements.
    pub masked: Vec<Range<usize>>,
}

impl Item {
    pub const WORD_COUNT: usize = 6;

    pub fn from_words([content_hash, slot_hash, path_hash, attribute_hash, length, flags]: [u32; 6]) -> Item {
        let kind = [ItemKind::Text, ItemKind::Control, ItemKind::Image, ItemKind::PaintedBox][flags as usize & 3];
        let state = match (flags >> 2) & 3 {
            0 => ItemState::Rendered,
            1 => ItemState::Hidden,
            _ => ItemState::Unknown,
        };
        Item { kind, state, content_hash, slot_hash, path_hash, attribute_hash, length, depth: flags >> 4 }
    }

    pub fn to_words(&self) -> [u32; 6] {
        let flags = self.kind as u32 | (self.state as u32) << 2 | self.depth << 4;
        [self.content_hash, self.slot_hash, self.path_hash, self.attribute_hash, self.length, flags]
    }
}

impl Check {
    pub const ALL: [Check; 17] = [
        Check::CoveredText,
        Check::CoveredControl,
        Check::OverlappingLines,
        Check::Overflow,
        Check::Clipped,
        Check::Truncated,
        Check::PageOverflow,
        Check::LowContrast,
        Check::SmallText,
        Check::StretchedImage,
        Check::BrokenImage,
        Check::ColumnMismatch,
        Check::SqueezedText,
        Check::Unclickable,
        Check::Collapsed,
        Check::Hidden,
        Check::ClippedAway,
    ];

    /// Returns the name that the probe and the store use. It must keep its spelling.
    pub fn name(self) -> &'static str {
        match self {
            Check::CoveredText => "coveredText",
            Check::CoveredControl => "coveredControl",
            Check::OverlappingLines => "overlappingLines",
            Check::Overflow => "overflow",
            Check::Clipped => "clipped",
            Check::Truncated => "truncated",
            Check::PageOverflow => "pageOverflow",
            Check::LowContrast => "lowContrast",
            Check::SmallText => "smallText",
            Check::StretchedImage => "stretchedImage",
            Check::BrokenImage => "brokenImage",
            Check::ColumnMismatch => "columnMismatch",
            Check::SqueezedText => "squeezedText",
            Check::Unclickable => "unclickable",
            Check::Collapsed => "collapsed",
            Check::Hidden => "hidden",
            Check::ClippedAway => "clippedAway",
        }
    }

    /// Whether the finding only explains why its items are `ItemState::Hidden`.
    pub fn is_absence(self) -> bool {
        matches!(self, Check::Hidden | Check::ClippedAway)
    }
}

impl Inventory {
    /// Returns the findings that a baseline keeps.
    pub fn iter_measured_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.check.is_absence())
    }

    pub fn pack_items(&self) -> Vec<u8> {
        self.items.iter().flat_map(Item::to_words).flat_map(u32::to_le_bytes).collect()
    }

    /// Whether every finding refers to existing items.
    pub fn is_consistent(&self) -> bool {
        let is_valid = |range: &Range<usize>| range.start <= range.end && range.end <= self.items.len();
        self.findings.iter().all(|Finding { items, scope_items, cause_items, .. }| {
            !items.is_empty() && [items, scope_items, cause_items].into_iter().all(is_valid)
        })
    }

    /// Hashes all that a baseline keeps. Stored baselines refer to their inventory by this value.
    pub fn compute_digest(&self) -> String {
        let mut bytes = self.pack_items();
        for Finding { check, items, amount, cause_hash, .. } in self.iter_measured_findings() {
            bytes.extend(format!("{} {} {amount:.2} {cause_hash};", check.name(), items.start).bytes());
        }
        self.unbalanced_tags.iter().for_each(|(tag, count)| bytes.extend(format!("{tag} {count};").bytes()));
        bytes.extend(self.script_errors.iter().flat_map(|error| error.hash.to_le_bytes()));
        hash_sha256(&bytes)[..DIGEST_LENGTH].to_owned()
    }
}

/// An inventory with the result of `Inventory::compute_digest`.
#[derive(Debug, PartialEq)]
pub struct DigestedInventory {
    pub inventory: Inventory,
    pub digest: String,
}

impl DigestedInventory {
    pub fn new(inventory: Inventory) -> DigestedInventory {
        DigestedInventory { digest: inventory.compute_digest(), inventory }
    }
}

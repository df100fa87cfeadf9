//! The defects that a pair is blamed for: their kinds, their order, and the text that describes them.

use std::collections::HashMap;
use std::fmt;

use crate::anchor::features::hash_fnv;
use crate::snapshot::inventory::{Check, Finding, Item};
use crate::sort::StableSort;

/// The maximum number of defects in one result.
const MAX_DEFECT_COUNT: usize = 10;

/// Ordered from worst to least bad.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DefectKind {
    ScriptError,
    Missing,
    Covered,
    Illegible,
    Clipped,
    Overflow,
    Distorted,
    PageOverflow,
}

/// A defect as a result lists it.
#[derive(Debug, Clone, PartialEq)]
pub struct SideEffect {
    pub kind: DefectKind,
    /// The selector of the affected element.
    pub node: String,
    pub detail: String,
    /// Empty in a status that an earlier version stored.
    pub chinese_detail: String,
    /// See `Defect::keys`.
    pub keys: Vec<u32>,
}

/// The affected items that have one check and one kind of cause in common. It describes the worst of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Defect {
    pub(super) evidence: Evidence,
    /// The index in the current inventory. `None` for a defect of the whole page.
    pub item_index: Option<usize>,
    cause_hash: u32,
    item_count: usize,
    /// What identifies the defect in a later check: a hash for each kind of affected element.
    pub keys: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Evidence {
    Measured { finding_index: usize, check: Check, amount: f64 },
    UnbalancedTag { tag: String, text_count: usize },
    SwallowedText,
    ScriptError(String),
}

impl DefectKind {
    pub const ALL: [DefectKind; 8] = [
        DefectKind::ScriptError,
        DefectKind::Missing,
        DefectKind::Covered,
        DefectKind::Illegible,
        DefectKind::Clipped,
        DefectKind::Overflow,
        DefectKind::Distorted,
        DefectKind::PageOverflow,
    ];

    pub fn name(self) -> &'static str {
        match self {
            DefectKind::ScriptError => "script_error",
            DefectKind::Missing => "missing",
            DefectKind::Covered => "covered",
            DefectKind::Illegible => "illegible",
            DefectKind::Clipped => "clipped",
            DefectKind::Overflow => "overflow",
            DefectKind::Distorted => "distorted",
            DefectKind::PageOverflow => "page_overflow",
        }
    }
}

impl Evidence {
    fn name(&self) -> &'static str {
        match self {
            Evidence::Measured { check, .. } => check.name(),
            Evidence::UnbalancedTag { .. } => "unbalancedTag",
            Evidence::SwallowedText => "swallowedText",
            Evidence::ScriptError(_) => "scriptError",
        }
    }
}

impl Defect {
    pub(super) fn new(evidence: Evidence, item_index: Option<usize>, cause_hash: u32, subject_hash: u32) -> Defect {
        let keys = vec![hash_fnv(evidence.name().bytes().map(u32::from).chain([cause_hash, subject_hash]))];
        Defect { evidence, item_index, cause_hash, item_count: 1, keys }
    }

    pub(super) fn from_finding(finding: &Finding, finding_index: usize, item: &Item, item_index: usize) -> Defect {
        let evidence = Evidence::Measured { finding_index, check: finding.check, amount: finding.amount };
        Defect::new(evidence, Some(item_index), finding.cause_hash, item.slot_hash)
    }

    /// Returns the index of the finding in the current inventory.
    pub fn finding_index(&self) -> Option<usize> {
        if let Evidence::Measured { finding_index, .. } = self.evidence { Some(finding_index) } else { None }
    }

    pub fn kind(&self) -> DefectKind {
        match &self.evidence {
            Evidence::ScriptError(_) => DefectKind::ScriptError,
            Evidence::UnbalancedTag { .. } | Evidence::SwallowedText => DefectKind::Missing,
            Evidence::Measured { check, .. } => match check {
                Check::Hidden | Check::Collapsed | Check::ColumnMismatch => DefectKind::Missing,
                Check::CoveredText | Check::CoveredControl | Check::OverlappingLines | Check::Unclickable => {
                    DefectKind::Covered
                }
                Check::LowContrast | Check::SmallText | Check::SqueezedText => DefectKind::Illegible,
                Check::Clipped | Check::Truncated | Check::ClippedAway => DefectKind::Clipped,
                Check::Overflow => DefectKind::Overflow,
                Check::StretchedImage | Check::BrokenImage => DefectKind::Distorted,
                Check::PageOverflow => DefectKind::PageOverflow,
            },
        }
    }

    /// Returns a value that is larger for the worse of two defects of one check.
    fn get_severity(&self) -> f64 {
        match self.evidence {
            Evidence::Measured {
                check: Check::LowContrast | Check::SmallText | Check::OverlappingLines,
                amount,
                ..
            } => -amount,
            Evidence::Measured { amount, .. } => amount,
            _ => 0.0,
        }
    }

    /// `node` and `cause` are the selectors of the affected element and of the finding's cause.
    pub fn to_side_effect(&self, node: &str, cause: &str) -> SideEffect {
        let chinese_detail = self.describe_in_chinese(if cause == node { "它自己的边界" } else { cause });
        let cause = if cause == node { "its own box" } else { cause };
        let description = match &self.evidence {
            Evidence::Measured { check, amount, .. } => describe_measurement(*check, *amount, cause),
            Evidence::UnbalancedTag { tag, text_count } => format!(
                "the markup's <{tag}> and </{tag}> tags no longer match, so {text_count} texts are in other elements"
            ),
            Evidence::SwallowedText => {
                "a text is in the markup but not in the page, as after an unclosed comment or quote".to_owned()
            }
            Evidence::ScriptError(description) => format!("uncaught {description}"),
        };
        let detail = match self.item_count {
            1 => description,
            count => format!("{description} (and {} more like it)", count - 1),
        };
        SideEffect { kind: self.kind(), node: node.to_owned(), detail, chinese_detail, keys: self.keys.clone() }
    }

    fn describe_in_chinese(&self, cause: &str) -> String {
        let description = match &self.evidence {
            Evidence::Measured { check, amount, .. } => describe_measurement_in_chinese(*check, *amount, cause),
            Evidence::UnbalancedTag { tag, text_count } => {
                format!("<{tag}> 和 </{tag}> 不再配对，{text_count} 段文字进了别的元素")
            }
            Evidence::SwallowedText => "源码里的一段文字没有出现在页面上，可能是注释或引号没有闭合".to_owned(),
            Evidence::ScriptError(description) => format!("未捕获的 {description}"),
        };
        match self.item_count {
            1 => description,
            count => format!("{description}（另有 {} 处类似）", count - 1),
        }
    }
}

fn describe_measurement_in_chinese(check: Check, amount: f64, cause: &str) -> String {
    match check {
        Check::CoveredText => format!("约 {:.0} 个字被 {cause} 遮住", amount.max(1.0)),
        Check::CoveredControl => format!("{amount:.0}% 的面积被 {cause} 遮住"),
        Check::OverlappingLines => format!("各行互相重叠，行距只有字号的 {amount:.2} 倍"),
        Check::Overflow => format!("超出 {cause} {amount:.0}px"),
        Check::Clipped => format!("被 {cause} 裁掉了 {amount:.0}px"),
        Check::Truncated => format!("有 {amount:.0}px 的文字变成了省略号"),
        Check::ClippedAway => format!("被 {cause} 整个裁掉了"),
        Check::PageOverflow => format!("使页面可以横向滚动 {amount:.0}px"),
        Check::LowContrast => format!("内容的对比度只有 {amount:.1}:1"),
        Check::SmallText => format!("文字只有 {}px 高", (amount * 10.0).round() / 10.0),
        Check::StretchedImage => format!("图片被拉伸了 {:.0}%", (amount - 1.0) * 100.0),
        Check::BrokenImage => "图片加载失败".to_owned(),
        Check::ColumnMismatch => format!("表头有 {amount} 列与各行对不上"),
        Check::SqueezedText => format!("文字每个字一行，共 {amount} 行"),
        Check::Unclickable => format!("无法点击，因为 {cause} 设置了 pointer-events: none"),
        Check::Collapsed => "盒子塌陷，面积为零".to_owned(),
        Check::Hidden => "仍在页面里，但不再显示".to_owned(),
    }
}

fn describe_measurement(check: Check, amount: f64, cause: &str) -> String {
    match check {
        Check::CoveredText if amount < 1.5 => format!("about 1 character is covered by {cause}"),
        Check::CoveredText => format!("about {amount:.0} characters are covered by {cause}"),
        Check::CoveredControl => format!("{amount:.0}% of it is covered by {cause}"),
        Check::OverlappingLines => format!("its lines overlap: they are {amount:.2} times the font size apart"),
        Check::Overflow => format!("it extends {amount:.0}px beyond {cause}"),
        Check::Clipped => format!("{amount:.0}px of it are cut off by {cause}"),
        Check::Truncated => format!("{amount:.0}px of its text are replaced by an ellipsis"),
        Check::ClippedAway => format!("it is wholly cut off by {cause}"),
        Check::PageOverflow => format!("it makes the page scroll horizontally by {amount:.0}px"),
        Check::LowContrast => format!("its content has a contrast of {amount:.1}:1"),
        Check::SmallText => format!("its text is {}px high", (amount * 10.0).round() / 10.0),
        Check::StretchedImage => format!("the image is stretched by {:.0}%", (amount - 1.0) * 100.0),
        Check::BrokenImage => "the image fails to load".to_owned(),
        Check::ColumnMismatch => format!("its header does not match its rows in {amount} of its columns"),
        Check::SqueezedText => format!("its text wraps after each character, into {amount} lines"),
        Check::Unclickable => format!("it cannot be clicked, because {cause} has pointer-events: none"),
        Check::Collapsed => "its box has collapsed and has no area".to_owned(),
        Check::Hidden => "it is still in the page but no longer renders".to_owned(),
    }
}

/// Merges the defects that have the same check and cause, and returns the worst `MAX_DEFECT_COUNT` in order.
pub(super) fn group_defects(mut defects: Vec<Defect>) -> Vec<Defect> {
    defects.sort_stable_by(|a, b| a.kind().cmp(&b.kind()).then(b.get_severity().total_cmp(&a.get_severity())));
    let (mut groups, mut group_indices) = (Vec::<Defect>::new(), HashMap::new());
    for defect in defects {
        let index = *group_indices.entry((defect.evidence.name(), defect.cause_hash)).or_insert(groups.len());
        let Some(group) = groups.get_mut(index) else {
            groups.push(defect);
            continue;
        };
        group.item_count += 1;
        group.keys.extend(defect.keys.first().filter(|key| !group.keys.contains(key)));
    }
    groups.truncate(MAX_DEFECT_COUNT);
    groups
}

impl fmt::Display for SideEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.kind.name(), self.node, self.detail)
    }
}

//! Formats the English and Chinese labels of a draft, including the current measurement.

use super::context::TRANSPARENT;
use super::{Confidence, DraftAssertion};
use crate::assertion::kinds::{
    Absent, Aligned, Axis, Changed, Contrast, Count, Dimension, Each, Fits, Gap, Inside, Lines, NoScrollbar, Order,
    Same, Size, Style, Text, TextMatches, Unchanged,
};
use crate::assertion::{Assertion, Clause, ClauseInput, Edge, Measure, Op, evaluate, font_family};
use crate::snapshot::Snapshot;
use crate::snapshot::contrast;

const MAX_VALUE_LENGTH: usize = 40;

impl DraftAssertion {
    /// `snapshot` must contain the target element first, and every element that `assertion` references.
    pub fn from_assertion(assertion: Assertion, confidence: Confidence, snapshot: &Snapshot) -> DraftAssertion {
        let results = evaluate::evaluate_assertion(
            &assertion,
            ClauseInput { expected_styles: &[], ..ClauseInput::new(snapshot, None) },
        );
        let labels = assertion
            .0
            .iter()
            .zip(results)
            .map(|(clause, result)| format_clause_labels(clause, &result.measure, snapshot));
        let (english, chinese): (Vec<String>, Vec<String>) = labels.unzip();
        DraftAssertion { english_label: english.join("; "), chinese_label: chinese.join("；"), assertion, confidence }
    }
}

fn format_clause_labels(clause: &Clause, current: &Measure, snapshot: &Snapshot) -> (String, String) {
    let to_label_pair = |english: &str, chinese: &str| (english.to_owned(), chinese.to_owned());
    let target_selector = snapshot.nodes.first().map_or("", |node| node.selector.as_str());
    let find_other_selector = |a: &str, b: &str| {
        [(a, b), (b, a)]
            .into_iter()
            .find(|(candidate, _)| *candidate == target_selector)
            .map(|(_, other)| other.to_owned())
    };
    let mut current = format_value(&current.to_string());
    let (subject, expected) = match clause {
        Clause::Gap(Gap { a, b, op, px }) => {
            let subject = match find_other_selector(a, b) {
                Some(other) => (format!("gap to {other}"), format!("与 {other} 的间距")),
                None => (format!("gap from {a} to {b}"), format!("{a} 与 {b} 的间距")),
            };
            (subject, format_expected_value(*op, &format!("{px}px")))
        }
        Clause::Style(Style { property, op, value }) => {
            current = snapshot.styles.get(property).map_or(current, |(_, resolved)| format_value(resolved));
            let accepts_any_change = *op == Op::NotEqual && format_value(value) == current;
            let expected = if accepts_any_change {
                to_label_pair("anything else", "其他值")
            } else if *op == Op::SameColorFamily && property == "font-family" {
                let chinese_name =
                    font_family::iter_font_names().find(|font| font.canonical_name == value && !font.name.is_ascii());
                to_label_pair(value, chinese_name.map_or(get_chinese_value(value), |font| font.name))
            } else if matches!(op, Op::AtLeast | Op::AtMost) && (value.starts_with('#') || value.starts_with("rgb")) {
                let (english, chinese) = if *op == Op::AtLeast { ("darker", "更深") } else { ("lighter", "更浅") };
                (format!("{value} or {english}"), format!("{value} 或{chinese}"))
            } else {
                let value = format_value(value);
                (format_expected_value(*op, &value).0, format_expected_value(*op, get_chinese_value(&value)).1)
            };
            (to_label_pair(property, get_chinese_name(property).unwrap_or(property)), expected)
        }
        Clause::Size(Size { dimension, op, px }) => {
            let subject = match dimension {
                Dimension::Width => to_label_pair("width", "宽度"),
                Dimension::Height => to_label_pair("height", "高度"),
            };
            (subject, format_expected_value(*op, &format!("{px}px")))
        }
        Clause::Aligned(Aligned { a, b, edge }) => {
            let (other, (english, chinese)) =
                (find_other_selector(a, b).unwrap_or(format!("{a}, {b}")), get_edge_names(*edge));
            (
                (format!("{english} off {other}"), format!("与 {other} 的{chinese}偏差")),
                to_label_pair("aligned", "对齐"),
            )
        }
        Clause::Inside(Inside { b, px, .. }) => (
            (format!("room inside {b}"), format!("距 {b} 的边缘")),
            format_expected_value(Op::AtLeast, &format!("{px}px")),
        ),
        Clause::Text(Text { is_exact, text }) => {
            current = format!("“{current}”");
            let text = format!("“{}”", format_value(text));
            let expected = if *is_exact {
                to_label_pair(&text, &text)
            } else {
                (format!("contains {text}"), format!("包含{text}"))
            };
            (to_label_pair("text", "文字"), expected)
        }
        Clause::Contrast(Contrast { ratio }) => {
            (to_label_pair("contrast", "对比度"), format_expected_value(Op::AtLeast, &format!("{ratio}:1")))
        }
        Clause::Fits(Fits) => (to_label_pair("cut off or spilling", "截断或溢出"), to_label_pair("fits", "完整显示")),
        Clause::TextMatches(TextMatches { pattern, flags }) => {
            current = format!("“{current}”");
            let literal = format!("/{}/{flags}", format_value(pattern));
            (to_label_pair("text", "文字"), (format!("matches {literal}"), format!("匹配 {literal}")))
        }
        Clause::Lines(Lines { op, count }) => {
            (to_label_pair("lines", "行数"), format_expected_value(*op, &count.to_string()))
        }
        Clause::Count(Count { selector, op, count }) => (
            (format!("number of {selector}"), format!("{selector} 的数量")),
            format_expected_value(*op, &count.to_string()),
        ),
        Clause::NoScrollbar(NoScrollbar { axis }) => {
            return match axis {
                Axis::X => to_label_pair("no horizontal scrollbar", "没有横向滚动条"),
                Axis::Y => to_label_pair("no vertical scrollbar", "没有纵向滚动条"),
            };
        }
        Clause::Order(Order { a, b, axis }) => {
            let (before, after) = match axis {
                Axis::X => (("left of", "左侧"), ("right of", "右侧")),
                Axis::Y => (("above", "上方"), ("below", "下方")),
            };
            let format_position =
                |other: &str, (english, chinese)| (format!("{english} {other}"), format!("位于 {other} {chinese}"));
            if b == target_selector {
                return format_position(a, after);
            }
            let (english, chinese) = format_position(b, before);
            return if a == target_selector {
                (english, chinese)
            } else {
                (format!("{a} {english}"), format!("{a} {chinese}"))
            };
        }
        Clause::Same(Same { a, b, properties }) => {
            let chinese_names: Vec<&str> =
                properties.iter().map(|name| get_chinese_name(name).unwrap_or(name)).collect();
            let (english, chinese) = match properties[..] {
                [] => to_label_pair("look", "外观"),
                _ => (properties.join(", "), chinese_names.join("、")),
            };
            let subject = if a == target_selector { String::new() } else { format!("{a} ") };
            return (format!("{subject}same {english} as {b}"), format!("{subject}{chinese}与 {b} 相同"));
        }
        Clause::Each(Each { selector, clause }) => {
            // The matches can have different current values, so the label gives only the expected one.
            let (english, chinese) = format_clause_labels(clause, &Measure::None, &Snapshot::default());
            return (format!("every {selector}, {english}"), format!("每个 {selector}，{chinese}"));
        }
        Clause::Absent(Absent) => return to_label_pair("seen → gone", "可见 → 消失"),
        Clause::Changed(Changed) => return to_label_pair("looks different from now", "外观与现在不同"),
        Clause::Unchanged(Unchanged) => return to_label_pair("looks as it does now", "外观保持不变"),
    };
    if ["-", "“-”"].contains(&current.as_str()) {
        return (format!("{}: {}", subject.0, expected.0), format!("{}：{}", subject.1, expected.1));
    }
    let chinese_current = get_chinese_value(&current);
    (format!("{}: {current} → {}", subject.0, expected.0), format!("{}：{chinese_current} → {}", subject.1, expected.1))
}

fn format_expected_value(op: Op, value: &str) -> (String, String) {
    let (english, chinese) = match op {
        Op::AtLeast => ("at least ", "至少 "),
        Op::AtMost => ("at most ", "至多 "),
        Op::Equal => ("", ""),
        Op::NotEqual => ("not ", "不是 "),
        Op::SameColorFamily => ("any ", "任意"),
    };
    (format!("{english}{value}"), format!("{chinese}{value}"))
}

/// Formats an opaque color as hex, and truncates any other value to `MAX_VALUE_LENGTH` characters.
fn format_value(value: &str) -> String {
    let value = if value == TRANSPARENT { "transparent" } else { value };
    match contrast::composite_over(value, [0; 3]).filter(|_| value.starts_with("rgb(")) {
        Some([r, g, b]) => format!("#{r:02x}{g:02x}{b:02x}"),
        None if value.chars().count() > MAX_VALUE_LENGTH => value.chars().take(MAX_VALUE_LENGTH).chain(['…']).collect(),
        None => value.to_owned(),
    }
}

fn get_edge_names(edge: Edge) -> (&'static str, &'static str) {
    match edge {
        Edge::Left => ("left edge", "左边缘"),
        Edge::Right => ("right edge", "右边缘"),
        Edge::Top => ("top edge", "上边缘"),
        Edge::Bottom => ("bottom edge", "下边缘"),
        Edge::X => ("horizontal center", "水平中心"),
        Edge::Y => ("vertical center", "垂直中心"),
    }
}

fn get_chinese_name(property: &str) -> Option<&'static str> {
    Some(match property {
        "width" => "宽度",
        "height" => "高度",
        "color" => "文字颜色",
        "background-color" => "背景色",
        "font-size" => "字号",
        "font-weight" => "字重",
        "line-height" => "行高",
        "letter-spacing" => "字间距",
        "text-align" => "文字对齐",
        "border-radius" => "圆角",
        "font-family" => "字体",
        "font-style" => "字形",
        "text-decoration-line" => "文字装饰线",
        "text-transform" => "大小写",
        "text-overflow" => "溢出文字",
        "text-shadow" => "文字阴影",
        "overflow-x" => "横向溢出",
        "overflow-y" => "纵向溢出",
        "justify-content" => "水平分布",
        "column-gap" => "列间距",
        "cursor" => "鼠标指针",
        "position" => "定位",
        "fill" | "stroke" => "图标颜色",
        _ if property.starts_with("border") && property.ends_with("width") => "边框宽度",
        _ if property.starts_with("border") && property.ends_with("color") => "边框颜色",
        "border-style" => "边框样式",
        "margin-top" => "上外边距",
        "margin-right" => "右外边距",
        "margin-bottom" => "下外边距",
        "margin-left" => "左外边距",
        "box-shadow" => "阴影",
        "opacity" => "不透明度",
        "padding" => "内边距",
        "padding-top" => "上内边距",
        "padding-right" => "右内边距",
        "padding-bottom" => "下内边距",
        "padding-left" => "左内边距",
        _ => return None,
    })
}

/// Translates a color name or a CSS keyword. Returns any other `value` as it is.
fn get_chinese_value(value: &str) -> &str {
    const TRANSLATIONS: &str = "red=红色 orange=橙色 yellow=黄色 green=绿色 teal=青色 blue=蓝色 purple=紫色 pink=粉色 brown=棕色 \
        gray=灰色 white=白色 black=黑色 gold=金色 navy=藏青色 silver=银色 beige=米色 transparent=透明 none=无 normal=常规 left=左对齐 \
        start=左对齐 right=右对齐 center=居中 justify=两端对齐 underline=下划线 line-through=删除线 italic=斜体 uppercase=全大写 \
        ellipsis=省略号 clip=裁切 visible=可见 auto=自动 pointer=手形 dashed=虚线 solid=实线 sticky=吸顶 monospace=等宽字体 \
        serif=衬线字体 sans-serif=无衬线字体";
    TRANSLATIONS.split(' ').find_map(|entry| entry.strip_prefix(value)?.strip_prefix('=')).unwrap_or(value)
}

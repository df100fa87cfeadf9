//! Tests that need no browser: the first draft and its confidence on a fixed layout, and arbitrary notes.

use proptest::prelude::*;

use super::{Confidence, generate_rule_drafts};
use crate::geometry::Rect;
use crate::snapshot::Snapshot;
use crate::snapshot::layout_context::{ContextNode, LayoutContext, NodeDescription, Relation};

/// Builds a button with an input directly above it and a link to its right. The link has the relation `link_relation`.
fn build_form_fixture(link_relation: Relation) -> (Snapshot, LayoutContext) {
    let styles = "color:rgb(255, 255, 255);background-color:rgb(37, 99, 235);font-size:14px;font-weight:400;\
                  font-family:Arial;border-radius:4px;padding-top:8px;padding-bottom:8px;padding-left:16px;\
                  padding-right:16px;text-decoration-line:none;box-shadow:none;opacity:1;background-image:none";
    let styles = styles.split(';').filter_map(|declaration| declaration.split_once(':'));
    let build_node = |selector: &str, tag: &str, text: &str, [x, y, w, h]: [f64; 4], relation| ContextNode {
        selector: selector.to_owned(),
        rect: Rect { x, y, w, h },
        relation,
        description: NodeDescription {
            tag: tag.to_owned(),
            text: text.to_owned(),
            is_painted: true,
            has_visible_box: true,
            has_direct_text: true,
            line_count: 1,
            backdrop: "rgb(37, 99, 235)".to_owned(),
            styles: styles.clone().map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            ..NodeDescription::default()
        },
    };
    let related = vec![
        build_node("#help", "a", "Help", [110.0, 50.0, 40.0, 20.0], link_relation),
        build_node("#email", "input", "", [0.0, 0.0, 300.0, 36.0], Relation::Neighbor),
    ];
    let target = build_node("#save", "button", "Delete", [0.0, 40.0, 80.0, 40.0], Relation::Target);
    (Snapshot::default(), LayoutContext { target, related, has_horizontal_scrollbar: true, ..LayoutContext::default() })
}

/// Each line of `cases` is `NOTE => ASSERTION`, where the assertion is the confident draft, or `-` if there is none.
fn assert_confident_drafts(cases: &str, (snapshot, layout): &(Snapshot, LayoutContext)) {
    let cases = cases.lines().filter_map(|line| line.trim().split_once(" => "));
    let mismatches: Vec<String> = cases
        .filter_map(|(note, expected)| {
            let draft = generate_rule_drafts(note, snapshot, layout).remove(0);
            let actual =
                if draft.confidence == Confidence::High { draft.assertion.to_string() } else { "-".to_owned() };
            (actual != expected).then(|| format!("{note} => {actual} (first draft: {})", draft.assertion))
        })
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn selected_element_is_a_reference_or_a_second_subject() {
    let cases = "too close => gap(#help, #save) >= 37px
        顶部对齐 => aligned(#save, #help, top)
        一样宽 => same(#save, #help, width)
        16px => gap(#help, #save) == 16px
        swap these two => left_of(#help, #save)
        這兩個對調 => left_of(#help, #save)
        both should be bold => style(font-weight) >= 600 and each(#help, style(font-weight) >= 600)
        文字之间 6px => gap(#help, #save) == 6px
        remove both => -";
    assert_confident_drafts(cases, &build_form_fixture(Relation::Selected));
}

#[test]
fn draft_is_confident_only_if_it_covers_the_whole_note() {
    let cases = r#"Delete is destructive, it should be red => style(background-color) ~= red
        删除是危险操作，应该用红色 => style(background-color) ~= red
        Get rid of the horizontal scrollbar => no_scrollbar(x)
        字体改成微软雅黑 => style(font-family) ~= Microsoft YaHei
        字型改成標楷體 => style(font-family) ~= DFKai-SB
        use a monospace font => style(font-family) ~= monospace
        8px more space above => gap(#email, #save) == 12px
        上面的間距再加 8px => gap(#email, #save) == 12px
        make it 20px wider => width() == 100px
        加宽 20px => width() == 100px
        宽度改成 120px => width() == 120px
        字号大 2px => style(font-size) == 16px
        font is too small => style(font-size) >= 16px
        too small, make it 48px tall => height() == 48px
        bold and 18px please => style(font-weight) >= 600 and style(font-size) == 18px
        加粗，圓角改成 8px => style(font-weight) >= 600 and style(border-radius) == 8px
        make it green because people keep missing it => style(background-color) ~= green
        should say "Remove bold text" => text() == "Remove bold text"
        add a trash icon => count(:is(svg, img, i)) >= 1
        前面加个图标 => count(:is(svg, img, i):first-child) >= 1
        put this after Help => left_of(#help, #save)
        放到输入框上面 => above(#save, #email)
        same height as the input => same(#save, #email, height)
        taller but keep the width => height() >= 44px and width() == 80px
        we don't need this => absent()
        make it red and disable it => -
        改成红色，点击后二次确认 => -
        make it red if the order is overdue => -
        darker on hover => -
        改成下拉框 => -
        remove the spinner => -
        make it pop => -
        下面加一条红色的线 => style(border-bottom-color) ~= red and style(border-bottom-width) >= 1px
        amber background => -
        the shadow is too heavy => -
        it's a drop, so it shouldn't be green => -
        文案换成 确认删除 => text() == "确认删除"
        remove the period => -
        感觉怪怪的 => -"#;
    assert_confident_drafts(cases, &build_form_fixture(Relation::Neighbor));
}

#[test]
fn description_of_the_page_is_not_a_request() {
    let cases = r#"it's blue, should be green => style(background-color) ~= green
        蓝色改成绿色 => style(background-color) ~= green
        别用蓝色，换绿的 => style(background-color) ~= green
        14px?? nothing under 16 please => style(font-size) >= 16px
        it's 80 in the build, Figma says 120 => width() == 120px
        【样式】字号改成 16 => style(font-size) == 16px
        Doesn't look like a button. 18px bold => style(font-weight) >= 600 and style(font-size) == 18px
        要写好几行，高度翻倍吧 => height() == 80px
        虚线改实线 => style(border-style) == solid
        it should go after Help => left_of(#help, #save)
        改成 3 小时前 => text() == "3 小时前"
        it looks like plain text => -"#;
    assert_confident_drafts(cases, &build_form_fixture(Relation::Neighbor));
}

#[test]
fn shade_is_a_bound_on_darkness() {
    let mut fixture = build_form_fixture(Relation::Neighbor);
    let shadow = "rgba(0, 0, 0, 0.5) 0px 8px 24px 0px".to_owned();
    fixture.1.target.description.styles.insert("box-shadow".to_owned(), shadow);
    let cases = "背景浅一点 => style(background-color) <= #467aee
        light green background => style(background-color) ~= green and style(background-color) <= #909090
        the shadow is too heavy => style(box-shadow) <= rgba(0, 0, 0, 0.4) 0 0";
    assert_confident_drafts(cases, &fixture);
}

#[test]
fn text_correction_is_inferred_from_the_current_text() {
    for (text, cases) in [
        ("per mounth", r#"wrong, it's month => text() == "per month""#),
        ("You will loose access", r#"lose, not loose => text() == "You will lose access""#),
        ("超过阀值", r#"阈值，不是阀值 => text() == "超过阈值""#),
        ("Continue with sso", r#"SSO is an acronym, should be uppercase => text() == "Continue with SSO""#),
        ("© 2019 Acme", r#"年份过期了，改 2025 => text() == "© 2025 Acme""#),
        ("It is is wrong", r#"duplicated word => text() == "It is wrong""#),
        ("1286", r#"cap it at 99+ => text() == "99+""#),
        ("2025550143", r#"format as (202) 555-0143 => text() == "(202) 555-0143""#),
        ("部门：", "别的都没冒号，就它有 => text() matches /^[^:：]+$/"),
        ("Forgot password", "needs a question mark => text() matches /[?？]/"),
        ("null", "用 - 代替 => text() matches /^[-–—]+$/"),
        ("Recipent", "typo => -"),
    ] {
        let mut fixture = build_form_fixture(Relation::Neighbor);
        fixture.1.target.description.text = text.to_owned();
        assert_confident_drafts(cases, &fixture);
    }
}

#[test]
fn note_on_a_label_is_about_its_control() {
    let (snapshot, mut layout) = build_form_fixture(Relation::Neighbor);
    let mut control = ContextNode { relation: Relation::Container, ..layout.target.clone() };
    control.description.has_direct_text = false;
    layout.related.push(control);
    let label = &mut layout.target;
    (label.selector, label.rect) = ("#label".to_owned(), Rect { x: 16.0, y: 50.0, w: 48.0, h: 20.0 });
    (label.description.tag, label.description.has_visible_box) = ("span".to_owned(), false);
    let cases = r#"20px wider => each(#save, width() == 100px)
        add an icon => each(#save, count(:is(svg, img, i)) >= 1)
        8px more space above => gap(#email, #save) == 12px
        rename to Remove => text() == "Remove""#;
    assert_confident_drafts(cases, &(snapshot, layout));
}

#[test]
fn sibling_of_a_singled_out_element_keeps_its_style() {
    let mut fixture = build_form_fixture(Relation::Neighbor);
    fixture.1.peers.members = vec![fixture.1.target.clone(), fixture.1.related[0].clone()];
    let cases = "make the active one bold => style(font-weight) >= 600 and each(#help, style(font-weight) == 400)
        make it bold => style(font-weight) >= 600";
    assert_confident_drafts(cases, &fixture);
}

#[test]
fn format_becomes_a_regular_expression() {
    let mut fixture = build_form_fixture(Relation::Neighbor);
    fixture.1.target.description.text = "12345.678".to_owned();
    let cases = r"add thousands separators => text() matches /^\D*\d{1,3}(,\d{3})*(\.\d+)?\D*$/
        保留兩位小數 => text() matches /\d\.\d{2}(?!\d)/
        no decimals => text() matches /^(?!.*\d\.\d).*\d/
        format like $1,234.50 => text() matches /^\D*\$\s?\d{1,3}(,\d{3})*\.\d{2}\D*$/
        日期格式改成 YYYY-MM => text() matches /^\D*\d{4}-(0[1-9]|1[0-2])\D*$/
        round to 1 decimal place => text() matches /\d\.\d{1}(?!\d)/
        Four decimals?? Two is enough => text() matches /\d\.\d{2}(?!\d)/
        日期格式改成 2024年3月5日 => text() matches /^\D*\d{4}年\d\d?月\d\d?日\D*$/
        the format is wrong => -";
    assert_confident_drafts(cases, &fixture);
}

#[test]
fn guard_is_drafted_only_when_note_requests_no_change() {
    let guards = "这个不要动|保持不变|这个别动，不要改|不要删除这个按钮|别删|这个不用删|这个不要改了|keep this as it is|don't change this|\
                  Leave this alone!|don't remove this|never delete it, please|do not touch this button|no need to remove it";
    let change_requests = "keep it simple|keep this short|保留两位小数|looks good but the icon is off|悬停时不变|redo this, keep it|不要这样|\
                 too close, don't change this|不要改成这样";
    let removals = "这个不要|这个不要了|不要这个按钮|这个按钮不要吧|not needed remove it";
    let (snapshot, layout) = build_form_fixture(Relation::Neighbor);
    for (notes, expected) in [(guards, "unchanged()"), (change_requests, ""), (removals, "absent()")] {
        for note in notes.split('|') {
            let draft = generate_rule_drafts(note, &snapshot, &layout)[0].assertion.to_string();
            assert_eq!(
                ["unchanged()", "absent()"].into_iter().find(|candidate| *candidate == draft).unwrap_or(""),
                expected,
                "{note}"
            );
        }
    }
}

/// Generates notes from vocabulary phrases, punctuation and other fragments, in random order.
fn generate_notes() -> impl Strategy<Value = String> {
    let lines = super::vocabulary::VOCABULARY_FILES.iter().flat_map(|file| file.lines());
    let phrases: Vec<&str> =
        lines.filter(|line| !line.starts_with(['#', '['])).flat_map(|line| line.split(", ")).collect();
    let phrase = prop::sample::select(phrases).prop_map(str::to_owned);
    let extra_text = r#"[ ,:"'“”#()%x.é保存]{1,2}|[0-9]{1,3}(px)?|Save|改成|should say|->|padding|"S""#;
    prop::collection::vec((prop_oneof![phrase, extra_text], " ?"), 0..9)
        .prop_map(|parts| parts.into_iter().map(|(part, space)| part + &space).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 5_000, ..Default::default()
    })]

    #[test]
    fn arbitrary_note_yields_one_to_three_drafts(note in generate_notes()) {
        let (snapshot, layout) = build_form_fixture(Relation::Neighbor);
        prop_assert!((1..=3).contains(&generate_rule_drafts(&note, &snapshot, &layout).len()));
    }
}

//! The `source` result field and `inspect` on static sites. Development servers are tested in `vite.rs`.

use serde_json::{Value, json};

use super::{GAP_ASSERTION, PageFixture, StaticServer};

const PAGE_HTML: &str = r#"<!doctype html><meta charset=utf-8>
<link rel=stylesheet href="css/site.css?v=2">
<style>
  /* 样式 */ .lead { margin: 0 0 3px }
  .faint { color: #ccc }
</style>
<div class=field><input id=name></div>
<div><button id=save>Save</button></div>
<div class=row><button id=one>One</button><button id=two>Two</button></div>
<p class=lead id=lead>Lead</p>
<p id=body class=plain>Body</p>
<section class=card><span id=title>Title</span> <a id=link class=link>Link</a></section>
<button id=tall
  style="height: 20px">Tall</button>
<p id=faint class="plain faint">Faint</p>
<p id=loud class="plain loud">Loud</p>
<div id=cut class=cut>A line that is far too long</div>
<div class=drawer><b id=inner>Inner</b></div>
<b id=bare>Bare</b>
"#;

const SITE_CSS: &str = "@import url(parts/form.css);
:root {
  --brand: #2563eb;
}
.row { display: flex;
  gap: 2px; }
.plain { margin: 0; color: #111 }
.card {
  font: 11px/2 serif;
  padding-inline: 2px;
}
.link { color: #f00 }
@media (min-width: 100px) {
  .link { color: var(--brand) }
}
@media (max-width: 100px) {
  .link { color: green }
}
.loud { font-weight: 300 !important }
#loud { font-weight: 400 }
.cut { overflow: hidden; white-space: nowrap;
  width: 40px }
";

const FORM_CSS: &str = "input { display: block; margin: 0 }
.field {
  padding-bottom: 4px;
}
";

impl PageFixture {
    /// Writes `files` to both the static server and the project, then reloads the page.
    fn serve_files(&self, files: &[(&str, &str)]) {
        for (name, text) in files {
            self.site.write_file(name, text);
            self.project.write_file(name, text);
        }
        self.tab.reload_page();
    }

    fn get_check_results(&self) -> Vec<Value> {
        self.project.run_json(&["check"]).1["results"].as_array().unwrap().clone()
    }

    /// Returns the top-ranked rule for `property` of the element that matches `selector`.
    fn get_first_rule(&self, selector: &str, property: &str) -> Value {
        self.project.run_expecting_success(&["inspect", selector, "--property", property])["source"]["rules"][0].take()
    }
}

fn format_rule(rule: &Value) -> String {
    let [file, declaration] = ["file", "declaration"].map(|key| rule[key].as_str().unwrap_or("-"));
    format!("{file}:{} {declaration}", rule["line"])
}

#[test]
fn first_rule_locates_declaration_for_any_line_ending() {
    let cases = [
        ("#save", "gap(#name, #save) >= 12px", "css/parts/form.css:3 padding-bottom: 4px"),
        ("#two", "gap(#one, #two) >= 12px", "css/site.css:6 gap: 2px"),
        ("#body", "gap(#lead, #body) >= 12px", "index.html:4 margin: 0 0 3px"),
        ("#title", "style(font-size) >= 14px", "css/site.css:9 font: 11px/2 serif"),
        ("#title", "inside(#title, .card) >= 5px", "css/site.css:10 padding-inline: 2px"),
        ("#link", "style(color) == black", "css/site.css:14 color: var(--brand)"),
        ("#tall", "height() >= 44px", "index.html:14 height: 20px"),
        ("#faint", "contrast() >= 4.5", "index.html:5 color: #ccc"),
        ("#loud", "style(font-weight) >= 600", "css/site.css:19 font-weight: 300 !important"),
        ("#body", "style(color) == red", "css/site.css:7 color: #111"),
        ("#cut", "fits()", "css/site.css:22 width: 40px"),
        ("#bare", "style(color) == red", "index.html:19 -"),
        ("#inner", "style(color) == red", "css/site.css:23 display: none"),
    ];
    let fixture = PageFixture::new("");
    fixture.serve_files(&[("index.html", PAGE_HTML), ("css/site.css", SITE_CSS), ("css/parts/form.css", FORM_CSS)]);
    for (selector, assertion, _) in cases {
        fixture.project.add_pair(selector, assertion);
    }
    let css_with_hidden_drawer = format!("{SITE_CSS}.drawer {{ display: none }}");
    for (bom, line_ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let [page, site, form] = [PAGE_HTML, &css_with_hidden_drawer, FORM_CSS]
            .map(|text| format!("{bom}{}", text.replace('\n', line_ending)));
        fixture.serve_files(&[("index.html", &page), ("css/site.css", &site), ("css/parts/form.css", &form)]);
        let results = fixture.get_check_results();
        let first_rules: Vec<String> =
            results.iter().map(|result| format_rule(&result["source"]["rules"][0])).collect();
        assert_eq!(first_rules, cases.map(|(.., expected)| expected), "{line_ending:?}");
        assert_eq!(results[0]["source"]["rules"][0]["on"], "div.field");
        assert_eq!(format_rule(&results[5]["source"]["rules"][1]), "css/site.css:3 --brand: #2563eb");
        // After the first check, the browser no longer has the text of the style sheets.
        let get_sources = |results: &[Value]| results.iter().map(|result| result["source"].clone()).collect::<Vec<_>>();
        assert_eq!(get_sources(&fixture.get_check_results()), get_sources(&results));
    }
}

#[test]
fn source_names_the_cause_in_another_element() {
    let page = "<!doctype html><style>
        .bar { display: flex; flex-direction: row-reverse }
        .last { color: #999 }
        .narrow { width: 60px }
        .wide { width: 3000px }
        </style><div class=bar><b id=one>One</b><b id=two class=last>Two</b></div>
        <p class=narrow>Three short words</p><p class=wide>Wide</p>";
    let cases = [
        ("#one", "left_of(#one, #two)", "index.html:2 flex-direction: row-reverse"),
        (".bar", "each(b, style(color) == black)", "index.html:3 color: #999"),
        ("#two", "same(#two, #one)", "index.html:3 color: #999"),
        (".narrow", "lines() == 1", "index.html:4 width: 60px"),
        ("#one", "no_scrollbar(x)", "index.html:5 width: 3000px"),
    ];
    let fixture = PageFixture::new("");
    fixture.serve_files(&[("index.html", page)]);
    for (selector, assertion, _) in cases {
        fixture.project.add_pair(selector, assertion);
    }
    let results = fixture.get_check_results();
    let first_rules: Vec<String> = results.iter().map(|result| format_rule(&result["source"]["rules"][0])).collect();
    assert_eq!(first_rules, cases.map(|(.., expected)| expected));
    assert_eq!([&results[1]["after"], &results[3]["after"]], [&json!("1/2"), &json!(3)]);
}

#[test]
fn source_is_concise_and_reported_only_when_not_done() {
    let fixture = PageFixture::new("");
    let long_style = format!("<style>#submit{}{{margin-top:1px}}</style>", ":not(.a-long-name)".repeat(90));
    fixture.serve_files(&[("index.html", &format!("{}{long_style}", super::FORM_HTML))]);
    fixture.project.run_expecting_success(&[
        "annotate",
        "--selector",
        "#submit",
        "--note",
        &"太近了".repeat(99),
        "--assert",
        GAP_ASSERTION,
    ]);
    let text = fixture.project.run_cli(&["check", "--wait", "0.2"]).stdout;
    assert!(text.len() < 1000 && text.contains("source: index.html:2 #email { margin-bottom: 4px }"), "{text}");
    fixture.apply_fix();
    let result = fixture.get_check_results().remove(0);
    assert_eq!((&result["verdict"], result.get("source")), (&json!("DONE"), None));
}

#[test]
fn many_pairs_each_get_their_source_line() {
    let fixture = PageFixture::new("");
    let format_cell = |n| format!("<style>#p{n} {{ margin-top: 1px }}</style><p id=p{n}>Text {n}</p>\n");
    fixture.serve_files(&[("index.html", &(1..=24).map(format_cell).collect::<String>())]);
    (1..=24).for_each(|n| drop(fixture.project.add_pair(&format!("#p{n}"), "style(margin-top) >= 12px")));
    let lines: Vec<Value> =
        fixture.get_check_results().iter().map(|result| result["source"]["rules"][0]["line"].clone()).collect();
    assert_eq!(lines, (1..=24).collect::<Vec<_>>());
}

#[test]
fn line_is_reported_only_when_file_contains_rule() {
    let fixture = PageFixture::new("");
    let page = "<link rel=stylesheet href=a.css><p id=p>Text</p>";
    fixture.serve_files(&[("index.html", page), ("a.css", "#p {\n  margin-top: 3px;\n}\n")]);
    fixture.project.add_pair("#p", "style(margin-top) >= 12px");
    let get_first_rule_text = || format_rule(&fixture.get_check_results()[0]["source"]["rules"][0]);
    assert_eq!(get_first_rule_text(), "a.css:2 margin-top: 3px");
    fixture.project.write_file("a.css", "b {\n  margin-top: 3px;\n}\n#p { margin-top: 3px }\n");
    assert_eq!(get_first_rule_text(), "a.css:4 margin-top: 3px", "the rule moved to line 4");
    fixture.project.write_file("a.css", "b {\n  margin-top: 3px;\n}\n");
    assert_eq!(get_first_rule_text(), "a.css:null margin-top: 3px", "the rule was removed from the file");

    fixture.site.write_file("a.css", "#p { margin-top: 30px }");
    for _ in 0..2 {
        assert_eq!(
            fixture.project.run_check(&[]),
            ["page_stale"],
            "source attribution must not load resources into the tab"
        );
    }
    assert_eq!(fixture.tab.evaluate_script("getComputedStyle(p).marginTop"), "3px");
}

#[test]
fn source_map_resolves_only_inside_project() {
    let fixture = PageFixture::new("");
    let scss = "$tight: 3px;\n#p {\n  margin-top: $tight;\n}\n";
    let build_source_map =
        |source: &str| json!({"version": 3, "sources": [source], "mappings": "AACA,GACE"}).to_string();
    fixture.project.write_file("scss/a.scss", scss);
    fixture.serve_files(&[
        ("index.html", "<link rel=stylesheet href=css/a.css><p id=p>Text</p>"),
        ("css/a.css", "#p{margin-top:3px}\n/*# sourceMappingURL=a.css.map */"),
        ("css/a.css.map", &build_source_map("../scss/a.scss")),
    ]);
    let rules =
        fixture.project.run_expecting_success(&["inspect", "#p", "--property", "margin-top"])["source"]["rules"].take();
    assert_eq!(
        [format_rule(&rules[0]), format_rule(&rules[1])],
        ["scss/a.scss:3 margin-top: $tight", "scss/a.scss:1 $tight: 3px"]
    );

    let outside_path = fixture.project.home_directory().join("outside.scss");
    std::fs::write(&outside_path, scss).unwrap();
    std::os::unix::fs::symlink(&outside_path, fixture.project.resolve_path("link.scss")).unwrap();
    let maps = [outside_path.to_str().unwrap(), "../../outside.scss", "../link.scss"].map(build_source_map);
    for map in maps.iter().map(String::as_str).chain(["{\"version\": 3", "[]"]) {
        fixture.serve_files(&[("css/a.css.map", map)]);
        assert_eq!(format_rule(&fixture.get_first_rule("#p", "margin-top")), "css/a.css:1 margin-top: 3px", "{map}");
    }
}

#[test]
fn reports_served_file_among_same_named_files() {
    let fixture = PageFixture::new("");
    let (page, css) = ("<link rel=stylesheet href=a.css>\n<p class=lead>Text</p>", ".lead { color: red }");
    for (name, text) in [("index.html", page), ("a.css", css)] {
        fixture.site.write_file(name, text);
        fixture.project.write_file(&format!("dist/{name}"), text);
        fixture.project.write_file(&format!("public/{name}"), text);
    }
    fixture.project.write_file("a/index.html", "<title>Another</title>\n<h1>Another</h1>\n<p class=lead>Text</p>");
    fixture.tab.reload_page();
    assert_eq!(format_rule(&fixture.get_first_rule(".lead", "color")), "public/a.css:1 color: red");
    fixture.project.add_pair(".lead", "text() == \"Other\"");
    let element = json!({"file": "public/index.html", "line": 2, "column": 1});
    let source = fixture.get_check_results()[0]["source"].take();
    assert_eq!(
        (format_rule(&source["rules"][0]), &source["element"]),
        ("public/index.html:2 Text".to_owned(), &element)
    );
}

#[test]
fn external_stylesheet_reports_url_and_utility_class_reports_usage() {
    let (fixture, library) = (PageFixture::new(""), StaticServer::new());
    library.write_file("a.css", ".box { color: red }\n.mt-1 { margin-top: 4px !important }");
    let page = format!("<link rel=stylesheet href={}>\n<p class='box mt-1'>Text</p>", library.resolve_url("a.css"));
    fixture.serve_files(&[("index.html", &page)]);
    let rules =
        fixture.project.run_expecting_success(&["inspect", "p", "--property", "color"])["source"]["rules"].take();
    assert_eq!(
        [format_rule(&rules[0]), format_rule(&rules[1])],
        ["index.html:2 class box".to_owned(), format!("{}:1 color: red", library.resolve_url("a.css"))]
    );
    assert_eq!(rules[1]["kind"], "library");
    let rule = fixture.get_first_rule("p", "margin-top");
    assert_eq!(
        (format_rule(&rule), &rule["class"]),
        ("index.html:2 margin-top: 4px !important".to_owned(), &json!("mt-1"))
    );
    fixture.project.write_file("a.css", library.read_file("a.css"));
    assert_eq!(
        format_rule(&fixture.get_first_rule("p", "color")),
        "a.css:1 color: red",
        "a style sheet from another port may be a project file"
    );
}

#[test]
fn file_url_page_reports_source_lines() {
    let fixture = PageFixture::new("");
    let project = &fixture.project;
    project
        .write_file("页 面/a.html", "<link rel=stylesheet href=a.css>\n<style>p{margin:0}</style>\n<p id=p>Text</p>");
    project.write_file("页 面/a.css", "\np { color: red }");
    let url = format!("file://{}", project.resolve_path("页 面/a.html").display());
    fixture.tab.navigate_to(&url);
    project.run_init(&fixture.browser, &url);
    assert_eq!(format_rule(&fixture.get_first_rule("#p", "color")), "页 面/a.css:2 color: red");
    assert_eq!(format_rule(&fixture.get_first_rule("#p", "margin")), "页 面/a.html:2 margin: 0");
    assert_eq!(project.run_expecting_success(&["inspect", "#p"])["source"]["element"]["line"], 3);
}

#[test]
fn rules_are_found_in_shadow_roots_frames_and_layers() {
    let fixture = PageFixture::new("");
    let page = "<script src=card.js></script><x-card></x-card><iframe src=frame.html></iframe><p id=p>Text</p>
<style>@layer a { p { color: red !important } }
@layer b { #p { color: blue !important } }
body { & > p {
  padding: 1px } }</style>";
    let script = "customElements.define('x-card', class extends HTMLElement { connectedCallback() {
  this.attachShadow({ mode: 'open' }).innerHTML = `<style>
    b { color: teal }
  </style><b>Card</b>`;
} });";
    fixture.serve_files(&[
        ("index.html", page),
        ("card.js", script),
        ("frame.html", "<i>Frame</i>\n<style>i{color:tan}</style>"),
    ]);
    for (selector, property, expected) in [
        ("x-card >>> b", "color", "card.js:3 color: teal"),
        ("iframe >>> i", "color", "frame.html:2 color: tan"),
        ("#p", "color", "index.html:2 color: red !important"),
        ("#p", "padding-left", "index.html:5 padding: 1px"),
    ] {
        assert_eq!(format_rule(&fixture.get_first_rule(selector, property)), expected);
    }
}

#[test]
fn inspect_describes_element_and_rejects_invalid_arguments() {
    let fixture = PageFixture::new("");
    fixture.serve_files(&[("index.html", super::FORM_HTML)]);
    let project = &fixture.project;
    let inspection = project.start_mcp(&[]).call_tool("nodepact_inspect", json!({"node": "#submit"}));
    assert_eq!(inspection["box"]["h"], 40, "{inspection}");
    let neighbor_above =
        inspection["neighbours"].as_array().unwrap().iter().find(|neighbor| neighbor["side"] == "above").unwrap();
    assert_eq!((&neighbor_above["node"], &neighbor_above["gap"]), (&json!("#email"), &json!(4)));
    let winning_rules: Vec<String> = inspection["rules"].as_array().unwrap().iter().map(format_rule).collect();
    assert!(winning_rules.contains(&"index.html:3 background: #2563eb".to_owned()), "{winning_rules:?}");

    project.add_pair("#submit", GAP_ASSERTION);
    let text = project.run_cli(&["inspect", "submit"]).stdout;
    assert!(
        text.contains(GAP_ASSERTION) && text.contains("source: index.html:2 #email { margin-bottom: 4px }"),
        "{text}"
    );
    project.assert_error_code(&["inspect", "#none"], "anchor_not_found");
    project.assert_error_code(&["inspect", "button"], "bad_selector");
    assert!(project.assert_error_code(&["inspect", "#undo", "--property", "colour"], "usage").contains("colour"));
}

#[test]
fn project_variable_precedes_library_rule_and_unused_variables_are_omitted() {
    let fixture = PageFixture::new("");
    let page = "<link rel=stylesheet href=node_modules/ui/ui.css><link rel=stylesheet href=theme.css>
<button class='btn btn-small'>Save</button>";
    let library = ":root { --ui-primary: blue; --ui-unused: 1px }
.btn { color: var(--ui-primary); letter-spacing: 1px }
.btn-small { height: 20px }";
    let theme = ":root {\n  --ui-primary: pink;\n}";
    fixture.serve_files(&[("index.html", page), ("node_modules/ui/ui.css", library), ("theme.css", theme)]);
    assert_eq!(format_rule(&fixture.get_first_rule("button", "color")), "theme.css:2 --ui-primary: pink");
    assert_eq!(format_rule(&fixture.get_first_rule("button", "height")), "index.html:2 class btn-small");
    let text = fixture.project.run_cli(&["inspect", "button", "--property", "color"]).stdout;
    assert!(text.contains("library: node_modules/ui/ui.css:2 .btn { color: var(--ui-primary) }"), "{text}");
    assert!(text.contains("wins: theme.css:2") && !text.contains("--ui-unused"), "{text}");
}

#[test]
fn vendored_library_follows_the_project_and_minified_build_leads_to_its_source() {
    let fixture = PageFixture::new("");
    let page = "<link rel=stylesheet href=vendor/ui/ui.css><link rel=stylesheet href=lib/bootstrap/grid.css>
<link rel=stylesheet href=site.min.css>
<button class='btn btn-small'>Save</button>
<p class=row>Text</p>";
    fixture.serve_files(&[
        ("index.html", page),
        ("vendor/ui/ui.css", ".btn { color: blue }\n.btn-small { height: 20px }"),
        ("lib/bootstrap/grid.css", "p { margin-top: 3px }"),
        ("site.min.css", ".row{color:gray}"),
        ("scss/site.scss", ".row {\n  color: gray;\n}"),
    ]);
    assert_eq!(format_rule(&fixture.get_first_rule("button", "height")), "index.html:3 class btn-small");
    assert_eq!(format_rule(&fixture.get_first_rule("p", "color")), "scss/site.scss:2 color: gray");
    assert_eq!(format_rule(&fixture.get_first_rule("p", "margin-top")), "index.html:4 -");
    let text = fixture.project.run_cli(&["inspect", "button", "--property", "height"]).stdout;
    assert!(text.contains("library: vendor/ui/ui.css:2 .btn-small { height: 20px }"), "{text}");
    std::fs::remove_file(fixture.project.resolve_path("index.html")).unwrap();
    assert_eq!(format_rule(&fixture.get_first_rule("button", "height")), "vendor/ui/ui.css:2 height: 20px");
}

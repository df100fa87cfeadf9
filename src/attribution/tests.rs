//! Locates declarations from what Angular 20's development server reported for the files below.

use super::cascade::{BlockOwner, Declaration, DeclarationBlock};
use super::locate::{DeclarationQuery, PageFiles, ProjectFiles, SourceLocator, StyleSheetInfo};
use super::tag_search::ElementMarkup;
use super::{AttributedRule, ComponentMetadata, TagSite};

const FILES: [(&str, &str); 3] = [
    ("src/app/app.ts", "@Component({ templateUrl: './app.html' })"),
    ("src/app/app.html", "<app-avatar [size]=\"48\" />\n<app-avatar\n  [size]=\"14\"\n/>"),
    (
        "src/app/avatar.ts",
        "@Component({
  template: `<div></div>
    <div class=\"circle\" [style.width.px]=\"size()\"></div>`,
  styles: [
    `:host { padding: 1px; }`,
    '.circle { font-size: 8px; }',
  ],
})",
    ),
];

struct AngularApp(Vec<String>);

impl ProjectFiles for AngularApp {
    fn read_file(&self, path: &str) -> Option<(String, String)> {
        FILES.iter().find(|(name, _)| *name == path).map(|(name, text)| (name.to_string(), text.to_string()))
    }

    fn find_similar_paths(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn list_paths(&self) -> &[String] {
        &self.0
    }
}

impl PageFiles for AngularApp {
    fn get_style_sheet(&self, _: &str) -> Option<StyleSheetInfo> {
        Some(StyleSheetInfo::default())
    }

    fn fetch_text(&self, _: &str) -> Option<String> {
        None
    }

    fn list_script_urls(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Locates a declaration of the second avatar's circle. An empty `selector` means its `style` attribute.
fn locate_declaration(selector: &str, name: &str, value: &str) -> Vec<String> {
    let build_site = |file: &str, tag: Option<&str>, props: &[(&str, &str)]| TagSite {
        file: file.to_owned(),
        tag: tag.map(str::to_owned),
        props: Some(props.iter().map(|(name, value)| (name.to_string(), Some(value.to_string()))).collect()),
        ..TagSite::default()
    };
    let sites = vec![
        build_site("src/app/avatar.ts", None, &[("class", "circle"), ("style", "width: 14px;")]),
        build_site("src/app/app.ts", Some("app-avatar"), &[("size", "14")]),
    ];
    let block = DeclarationBlock {
        owner: if selector.is_empty() { BlockOwner::StyleAttribute } else { BlockOwner::StyleSheet(String::new()) },
        selectors: vec![selector.to_owned()],
        matching_selector: selector.to_owned(),
        declarations: vec![Declaration { name: name.to_owned(), value: value.to_owned(), ..Declaration::default() }],
        ..DeclarationBlock::default()
    };
    let query = DeclarationQuery {
        block: &block,
        declaration: block.declarations.first(),
        markup: &ElementMarkup { tag: "div".to_owned(), classes: vec!["circle".to_owned()], ..Default::default() },
        metadata: Some(&ComponentMetadata { sites }),
        parent: None,
    };
    let app = AngularApp(FILES.map(|(name, _)| name.to_owned()).to_vec());
    let rules = SourceLocator::new("http://localhost/", &app, &app).locate_rules(query);
    rules.iter().map(|AttributedRule { location, .. }| location.to_string()).collect()
}

#[test]
fn locates_each_string_of_angular_inline_styles() {
    assert_eq!(locate_declaration("[_nghost-ng-c926892868]", "padding", "1px"), ["src/app/avatar.ts:5"]);
    assert_eq!(locate_declaration(".circle[_ngcontent-ng-c926892868]", "font-size", "8px"), ["src/app/avatar.ts:6"]);
}

#[test]
fn angular_input_precedes_the_style_binding_that_uses_it() {
    assert_eq!(locate_declaration("", "width", "14px"), ["src/app/app.html:3", "src/app/avatar.ts:3"]);
}

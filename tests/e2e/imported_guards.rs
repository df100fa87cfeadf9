//! An imported `unchanged()` guard is compared with the export, and never with the build under test.

use crate::support::browser::Browser;
use crate::support::project::Project;
use crate::{PageFixture, STEER_PATH, StaticServer, create_project};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const LOGO: &str =
    "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 1'><rect width='2' height='1' fill='teal'/></svg>";
const PAGE: &str = "<!doctype html><style>main>*{margin:0 auto 4px;width:fit-content;background:#eee}
#style{color:black;transform:translateX(-50%)} #style::after{content:'!'} #descendant b{color:black}
#margin{margin-left:8px} #size{width:200px} #prose{width:30ch;padding:1ex;background:url(dot.svg)}</style>
<main><h1 id=style>Title</h1><p id=descendant>Total <b>42</b> <button>Pay</button></p><p id=text>Sumbit</p>
<p id=image><img src=logo.svg width=80></p><p id=margin>Indented</p><p id=size>Wide</p>
<p id=prose>Prose <a href='/?token=abc'>link</a></p></main>";
const MONOSPACE_FONT_CONFIG: &str = "<fontconfig><include>/etc/fonts/fonts.conf</include><match target='pattern'>
<edit name='family' mode='assign_replace' binding='strong'><string>DejaVu Sans Mono</string></edit></match></fontconfig>";
const FIXES: [(&str, &str); 5] = [
    ("#style{color:black", "#style{color:crimson"),
    ("b{color:black", "b{color:crimson"),
    ("Sumbit", "Submit order"),
    ("margin-left:8px", "margin-left:40px"),
    ("width:200px", "width:260px"),
];

fn write_page(site: &StaticServer, is_fixed: bool) {
    let fixed_page = FIXES.iter().fold(PAGE.to_owned(), |page, (old, new)| page.replace(old, new));
    site.write_file("index.html", if is_fixed { &fixed_page } else { PAGE });
    site.write_file("logo.svg", &LOGO.replace("teal", if is_fixed { "crimson" } else { "teal" }));
    site.write_file("dot.svg", &LOGO.replace("teal", if is_fixed { "white" } else { "yellow" }));
}

fn import_pairs(browser: &Browser, site: &StaticServer, exported_file: &str) -> Project {
    let importer = create_project();
    importer.run_init(browser, &site.origin);
    importer.write_file("pairs.yaml", exported_file);
    importer.run_expecting_success(&["pairs", "import", "pairs.yaml"]);
    importer
}

#[test]
fn reverted_fixes_fail_on_a_machine_with_other_fonts() {
    let fixture = PageFixture::new("");
    write_page(&fixture.site, false);
    fixture.tab.reload_page();
    for selector in ["#style", "#descendant", "#text", "#image", "#margin", "#size"] {
        fixture.project.add_pair(selector, "changed()");
    }
    write_page(&fixture.site, true);
    fixture.tab.reload_page();
    assert_eq!(fixture.project.run_check(&[]), ["done"; 6]);
    fixture.project.add_pair("#prose", "unchanged()");
    let exported = fixture.project.run_cli(&["pairs", "export", "--done"]);
    assert!(!exported.stdout.contains("warning"), "{exported:?}");

    let site = StaticServer::new();
    site.write_file("fonts.conf", MONOSPACE_FONT_CONFIG);
    let font_config_path = site.resolve_path("fonts.conf");
    let variables = [("FONTCONFIG_FILE", font_config_path.to_str().unwrap())];
    let browser = Browser::with_options(&["--headless", "--force-device-scale-factor=2"], &variables);
    write_page(&site, true);
    let tab = browser.open_tab(&site.resolve_url(""));
    let width_script = "document.querySelector('#prose').offsetWidth";
    let [exporter_width, importer_width] =
        [&fixture.tab, &tab].map(|tab| tab.evaluate_script(width_script).as_f64().unwrap());
    assert!((exporter_width - importer_width).abs() > 10.0, "the fonts must differ");

    for is_fixed_at_import in [true, false] {
        write_page(&site, is_fixed_at_import);
        tab.reload_page();
        let importer = import_pairs(&browser, &site, &exported.stdout);
        for is_fixed in [is_fixed_at_import, !is_fixed_at_import] {
            write_page(&site, is_fixed);
            tab.reload_page();
            let expected_code = if is_fixed { "done" } else { "assertion_fails" };
            assert_eq!(importer.run_check(&[]), [expected_code; 7], "{}", importer.run_cli(&["check"]).stdout);
        }
    }
}

#[test]
fn guard_that_the_export_cannot_describe_is_an_error() {
    let fixture = PageFixture::new(
        "<div id=outer style=width:200px><p id=inner style=background:teal>Text</p></div><canvas id=chart style=background:teal></canvas>",
    );
    fixture.project.add_pair("#inner", "changed()");
    fixture.append_css("#outer{width:300px!important}");
    fixture.project.add_pair("#chart", "unchanged()");
    assert_eq!(fixture.project.run_check(&[]), ["done"; 2]);
    let exported = fixture.project.run_cli(&["pairs", "export", "--done"]);
    assert!(
        exported.stdout.contains("[inner] cannot be verified") && exported.stdout.contains("[chart]"),
        "{exported:?}"
    );
    assert_eq!(import_pairs(&fixture.browser, &fixture.site, &exported.stdout).run_check(&[]), ["baseline_missing"; 2]);
}

#[test]
fn exported_files_of_each_format_import() {
    let read_fixture = |name: &str| std::fs::read_to_string(format!("{FIXTURES}/{name}")).unwrap();
    let fixture = PageFixture::new("");
    for (name, color, expected_code) in [
        ("export-1/pairs.yaml", "crimson", "baseline_missing"),
        ("export-2/pairs.yaml", "crimson", "done"),
        ("export-2/pairs.yaml", "black", "assertion_fails"),
    ] {
        fixture.site.write_file("index.html", &read_fixture("export-1/index.html").replace("crimson", color));
        fixture.tab.reload_page();
        let importer = import_pairs(&fixture.browser, &fixture.site, &read_fixture(name));
        assert_eq!(importer.run_check(&["title"]), [expected_code], "{name}");
    }
}

#[test]
fn unconfirmed_guard_and_ignore_edits_are_not_exported() {
    let fixture = PageFixture::new("<p id=total><b id=price>128</b> for the year</p>");
    let project = &fixture.project;
    project.add_pair("#undo", "style(color) == white");
    project.replace_in_file(STEER_PATH, "    annotation:", "    guard: true\n    annotation:");
    project.add_pair("#total", "unchanged()");
    project.write_file(STEER_PATH, project.read_file(STEER_PATH) + "    ignore: [\"#price\"]\n");
    fixture.append_css("#price{color:red}");
    assert_eq!(project.run_check(&[]), ["unconfirmed_edit"; 2]);

    let exported_file = project.run_cli(&["pairs", "export"]).stdout;
    let importer = import_pairs(&fixture.browser, &fixture.site, &exported_file);
    assert_eq!(importer.run_check(&[]), ["no_visible_change", "assertion_fails"]);
    assert_eq!(exported_file.matches("# warning:").count(), 2, "{exported_file}");
}

#[test]
fn unattended_rebaseline_is_imported_as_unconfirmed() {
    let fixture = PageFixture::new("");
    let project = &fixture.project;
    project.add_pair("h1", "unchanged()");
    fixture.append_css("h1{color:red}");
    project.run_expecting_success(&["rebaseline"]);
    let importer = import_pairs(&fixture.browser, &fixture.site, &project.run_cli(&["pairs", "export"]).stdout);
    assert_eq!(importer.run_expecting_success(&["list"])["pairs"][0]["edited"], "unchanged()");
}

#[test]
fn edited_selector_is_imported_with_the_confirmed_element() {
    let fixture = PageFixture::new("<style>#undo{height:60px}</style>");
    let project = &fixture.project;
    project.add_pair("#submit", "height() >= 60px");
    project.replace_in_file(STEER_PATH, "selector: \"#submit\"", "selector: \"#undo\"");
    let importer = import_pairs(&fixture.browser, &fixture.site, &project.run_cli(&["pairs", "export"]).stdout);
    assert_eq!(importer.run_check(&[]), ["assertion_fails"]);
}

//! How many screenshots a check takes, and how much of the window they cover.

use nodepact::pixels::Image;

use crate::support::browser::Browser;
use crate::support::project::ProcessOutput;
use crate::{GAP_ASSERTION, PageFixture};

/// Returns the verdict of the only pair, and the number of screenshots that its check took.
fn count_screenshots(fixture: &PageFixture) -> (String, usize) {
    let mut command = fixture.project.build_command(&["check", "--json"]);
    let output = ProcessOutput::from_command(command.env("NODEPACT_LOG", "debug"));
    let verdict = output.parse_json()["results"][0]["verdict"].as_str().unwrap().to_owned();
    (verdict, output.stderr.matches("Page.captureScreenshot").count())
}

#[test]
fn static_page_takes_one_screenshot() {
    let fixture = PageFixture::with_gap_pair("<canvas style='margin-top:200px'></canvas><script>0</script>");
    assert_eq!(count_screenshots(&fixture), ("NOT_DONE".to_owned(), 1));
}

#[test]
fn change_on_every_frame_is_captured_again_without_a_dom_mutation() {
    let fixture = PageFixture::with_gap_pair("<script>0</script>");
    let color = "`hsl(${frame * 77} 90% 50%)`";
    let changes = [
        ("", format!("document.styleSheets[0].cssRules[3].style.background = {color}")),
        ("", "email.value = frame".to_owned()),
        (
            "root = undo.parentNode.appendChild(document.createElement('span')).attachShadow({mode: 'closed'}); \
             root.innerHTML = '<i style=\"display:inline-block;width:99px;height:30px\"></i>'",
            format!("root.firstChild.style.background = {color}"),
        ),
        (
            "context = undo.parentNode.appendChild(Object.assign(document.createElement('canvas'), {height: 30}))\
             .getContext('2d')",
            format!("context.fillStyle = {color}; context.fillRect(0, 0, 300, 30)"),
        ),
    ];
    for (setup, change) in changes {
        fixture.tab.reload_page();
        fixture.tab.evaluate_script(&format!(
            "{setup}; frame = 0; (function draw() {{ frame++; {change}; requestAnimationFrame(draw) }})()"
        ));
        assert!(count_screenshots(&fixture).1 >= 4, "{change}");
    }
}

#[test]
fn clipped_screenshot_of_a_large_window_has_the_pixels_of_a_full_one() {
    let flags = ["--headless", "--window-size=2000,1100", "--force-device-scale-factor=2"];
    let tall_page =
        "<style>main{margin:1500.5px auto}</style><script>resizeCount = 0; onresize = () => resizeCount++</script>";
    let fixture = PageFixture::with_browser(Browser::with_options(&flags, &[]), tall_page);
    let PageFixture { tab, project, .. } = &fixture;
    tab.evaluate_script("scrollTo(0, 1200.5); resizeCount = 0");
    project.add_pair("#submit", GAP_ASSERTION);
    let (_, report) = project.run_json(&["check"]);
    assert_eq!(report["results"][0]["reason_code"], "assertion_fails");
    assert_eq!(tab.evaluate_script("resizeCount"), 0);

    let decode_image = |png: &[u8]| Image::decode_png(png, u64::MAX).unwrap();
    let actual = decode_image(&std::fs::read(project.resolve_path(".nodepact/diffs/submit.after.png")).unwrap());
    let response = tab.call_method("Page.captureScreenshot", serde_json::json!({"optimizeForSpeed": true}));
    let window = decode_image(&nodepact::text::from_base64(response["data"].as_str().unwrap()));
    let [x, y] = ["x", "y"].map(|axis| {
        let position = tab.evaluate_script(&format!("(email.getBoundingClientRect().{axis} - 16) * 2"));
        position.as_f64().unwrap().round() as i32
    });
    assert_eq!(actual, window.crop_region(actual.bounds().translate_by(x, y)));

    fixture.apply_fix();
    assert_eq!(project.run_check(&[]), ["done"]);
}

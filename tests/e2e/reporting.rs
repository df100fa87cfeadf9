//! Output for scripts and teams: JUnit XML, the HTML report, the activity log, and pairs exported to another project.

use serde_json::{Value, json};

use crate::{GAP_ASSERTION, PageFixture, create_project};

const MALICIOUS_NOTE: &str = "</testcase><script>document.title='pwned'</script>]]> \"&amp;' \u{1b}[31m\u{1} 太近";

#[test]
fn notes_are_escaped_in_junit_report_and_terminal() {
    let fixture = PageFixture::new("");
    let (project, tab) = (&fixture.project, &fixture.tab);
    project.run_expecting_success(&[
        "annotate",
        "--selector",
        "#submit",
        "--note",
        MALICIOUS_NOTE,
        "--assert",
        GAP_ASSERTION,
    ]);
    project.add_pair("h1", "unchanged()");
    project.add_pair("#undo", "changed()");
    project.run_check(&[]);
    project.run_check(&[]);
    fixture.site.replace_in_file("index.html", "<button id=undo type=button>Reset</button>", "");
    tab.reload_page();
    assert!(!project.run_cli(&["check", "--junit", "out.xml"]).stdout.contains('\u{1b}'));
    assert!(!project.run_cli(&["activity"]).stdout.contains('\u{1b}'));
    let read_xml = |query: &str| {
        tab.evaluate_script(&format!(
            "(d => {query})(new DOMParser().parseFromString({}, 'text/xml'))",
            json!(project.read_file("out.xml"))
        ))
    };
    let structure_query =
        "[...d.querySelectorAll('parsererror,testcase > *')].map(e => `${e.localName} ${e.getAttribute('type')}`)";
    assert_eq!(
        read_xml(structure_query),
        json!(["failure assertion_fails", "system-out null", "error anchor_not_found"])
    );
    assert!(
        read_xml("d.querySelector('failure').textContent").as_str().unwrap().contains("<script>document.title='pwned'")
    );
    project.assert_error_code(&["check", "nobody", "--junit", "out.xml"], "pair_not_found");
    assert_eq!(read_xml(structure_query), json!(["error pair_not_found"]));

    project.run_expecting_success(&["report", "--out", fixture.site.resolve_path("report.html").to_str().unwrap()]);
    tab.navigate_to(&fixture.site.resolve_url("report.html"));
    let page = tab.evaluate_script(
        "[document.title, document.scripts.length, [...document.images].filter(i => i.naturalWidth).length,
          document.querySelector('blockquote').textContent.slice(0, 19), document.querySelector('table').innerText.includes('3 times')]",
    );
    assert_eq!(page, json!(["nodepact report", 0, 7, "</testcase><script>", true]));
}

#[test]
fn activity_log_is_read_from_any_sequence_number() {
    let project = create_project();
    let format_line =
        |seq: u32| format!(r#"{{"seq":{seq},"at":"t","event":"verdict","anchor_id":"p{}"}}"#, seq % 1000) + "\n";
    let log: String = (1..=20_000)
        .map(|seq| if seq == 12_346 { "{\"seq\":12346,\"at\n\n".to_owned() } else { format_line(seq) })
        .collect();
    project.write_file(".nodepact/activity.jsonl", log);
    let get_sequence_numbers = |log: Value| {
        log["events"].as_array().unwrap().iter().map(|event| event["seq"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(
        get_sequence_numbers(project.run_expecting_success(&["activity"])),
        (19_951..=20_000).collect::<Vec<_>>()
    );
    for (after, expected) in [(0, [1, 2]), (777, [778, 779]), (12_344, [12_345, 12_347]), (19_998, [19_999, 20_000])] {
        assert_eq!(
            get_sequence_numbers(project.run_expecting_success(&[
                "activity",
                "--after",
                &after.to_string(),
                "--limit",
                "2"
            ])),
            expected
        );
    }
    assert_eq!(
        get_sequence_numbers(project.run_expecting_success(&["activity", "--node", "p7"])),
        (0..20).map(|n| n * 1000 + 7).collect::<Vec<_>>()
    );
    let page = project.start_mcp(&[]).call_tool("nodepact_get_activity", json!({"after": 0}));
    assert!(page["more"] == true && page.to_string().len() < 40_000);
    assert_eq!(get_sequence_numbers(page.clone()).last().copied(), page["seq"].as_u64());
}

#[test]
fn activity_streams_a_long_result_with_redaction_and_limit() {
    let project = create_project();
    let format_line = |seq: usize| {
        json!({"seq": seq, "at": "t", "event": "x", "url": "http://a.test/?token=s3cr3t", "text": "\u{1b}[2J"})
            .to_string()
            + "\n"
    };
    let write_log = || project.write_file(".nodepact/activity.jsonl", (1..=9000).map(format_line).collect::<String>());
    for (limit, last_seq, has_more) in [("8000", 8005, true), ("8995", 9000, false), ("99999", 9000, false)] {
        let args = ["activity", "--after", "5", "--limit", limit];
        write_log();
        let log = project.run_expecting_success(&args);
        let sequence_numbers: Value =
            log["events"].as_array().unwrap().iter().map(|event| event["seq"].clone()).collect();
        assert!(sequence_numbers == (6..=last_seq).collect::<Value>(), "limit {limit}");
        assert_eq!(json!([log["seq"], log["more"]]), json!([last_seq, has_more]));
        write_log();
        let text = project.run_cli(&args).stdout;
        assert_eq!(text.lines().count(), last_seq - 5 + usize::from(has_more));
        assert_eq!(text.ends_with("\nThere is more after 8005.\n"), has_more);
        assert!(!text.contains('\u{1b}') && !text.contains("s3cr3t") && !log.to_string().contains("s3cr3t"));
    }
}

/// The log is read in two halves, each in blocks. Lines of varying length cross those boundaries.
#[test]
fn activity_log_lines_are_not_lost_or_repeated() {
    for (count, max_length) in [(1, 9), (2, 9), (3, 200_000), (40, 70_000), (3000, 300)] {
        let format_line = |seq: usize| {
            json!({"seq": seq, "at": "t", "event": "x", "node": "n", "text": "太".repeat(seq * seq * 7919 % max_length)})
                .to_string()
                + "\n"
        };
        for unterminated_line in ["", r#"{"seq":9999,"at":"t","event":"x","node":"n"}"#] {
            let after = count / 3;
            let project = create_project();
            project.write_file(
                ".nodepact/activity.jsonl",
                (1..=count).map(format_line).collect::<String>() + unterminated_line,
            );
            let log = project.run_expecting_success(&["activity", "--node", "n", "--after", &after.to_string()]);
            let sequence_numbers: Vec<&Value> =
                log["events"].as_array().unwrap().iter().map(|event| &event["seq"]).collect();
            assert_eq!(
                json!([sequence_numbers, log["seq"], log["more"]]),
                json!([(after + 1..=count).collect::<Vec<_>>(), count, false])
            );
        }
    }
}

#[test]
fn report_counts_repeated_checks_and_omits_removed_pair_history() {
    let project = create_project();
    project.write_file(".nodepact/steer.yaml", "pairs:\n- anchor: {id: p, selector: h1}\n  assertion: changed()\n");
    let verdicts = [("UNSTABLE", 10), ("removed", 1), ("NOT_DONE", 3000), ("DONE", 500), ("NOT_DONE", 1)];
    let events = verdicts.into_iter().flat_map(|(verdict, repeat_count)| std::iter::repeat_n(verdict, repeat_count));
    let format_event = |(seq, verdict): (u32, &str)| match verdict {
        "removed" => json!({"seq": seq, "at": "t", "event": "removed", "pair": {"anchor_id": "p"}}),
        _ => {
            json!({"seq": seq, "at": format!("t{seq}"), "event": "verdict", "anchor_id": "p", "verdict": verdict, "previous": seq / 700})
        }
    };
    project.write_file(
        ".nodepact/activity.jsonl",
        (1..).zip(events).map(|event| format!("{}\n", format_event(event))).collect::<String>(),
    );
    project.run_expecting_success(&["report", "--out", "report.html"]);
    let page = project.read_file("report.html");
    let history_rows: Vec<&str> = page.lines().filter(|line| line.starts_with("<tr><td>")).collect();
    assert_eq!(history_rows.len(), 3, "{history_rows:?}");
    assert!(
        history_rows[1].ends_with("500 times, until t3511 UTC")
            && history_rows[2].ends_with("3000 times, until t3011 UTC"),
        "{history_rows:?}"
    );
}

#[test]
fn report_follows_the_locale_unless_a_language_is_given() {
    let mut project = create_project();
    project.write_file(".nodepact/steer.yaml", "pairs:\n- anchor: {id: p, selector: h1}\n  assertion: changed()\n");
    let event = json!({"seq": 1, "at": "t", "event": "verdict", "anchor_id": "p", "verdict": "NOT_DONE", "reason_code": "assertion_fails"});
    project.write_file(".nodepact/activity.jsonl", format!("{event}\n"));
    project.env_vars.push(("LANG", "zh_CN.UTF-8"));
    let render_report = |flags: &[&str]| {
        project.run_expecting_success(&[&["report", "--out", "report.html"], flags].concat());
        project.read_file("report.html")
    };
    let page = render_report(&[]);
    for expected in ["<html lang=zh>", "1 未检查", "没有截图", ">未完成</b>", "断言不成立"] {
        assert!(page.contains(expected), "{expected}: {page}");
    }
    assert!(render_report(&["--lang", "en"]).contains("No screenshot"));
}

/// Returns an export file with three DONE pairs and one NOT_DONE pair, and the HTML of the fixed page.
fn export_sample_pairs() -> (String, String) {
    let fixture = PageFixture::new("");
    let project = &fixture.project;
    project.run_expecting_success(&[
        "annotate",
        "--selector",
        "#submit",
        "--note",
        MALICIOUS_NOTE,
        "--assert",
        GAP_ASSERTION,
    ]);
    for (selector, assertion) in [("#undo", "absent()"), ("h1", "changed()"), ("#email", "height() >= 60px")] {
        project.add_pair(selector, assertion);
    }
    fixture.site.replace_in_file("index.html", "<button id=undo type=button>Reset</button>", "");
    fixture.site.replace_in_file("index.html", "<h1>", "<h1 style=color:red>");
    fixture.apply_fix();
    assert_eq!(project.run_check(&[]), ["done", "done", "done", "assertion_fails"]);
    assert_eq!(project.run_expecting_success(&["pairs", "export", "--done"])["pairs"].as_array().unwrap().len(), 3);
    project.add_pair("#settings", "height() >= 900px");
    assert!(project.run_cli(&["pairs", "export", "--done"]).stdout.contains("[settings] is left out"));
    project.run_expecting_success(&["remove", "settings"]);
    project.run_expecting_success(&["pairs", "export", "--out", "own.yaml"]);
    project.run_expecting_success(&["pairs", "import", "own.yaml"]);
    assert_eq!(
        project.run_expecting_success(&["list"])["pairs"].as_array().unwrap().len(),
        4,
        "importing a project's own export must not duplicate pairs"
    );
    (project.run_cli(&["pairs", "export"]).stdout, fixture.site.read_file("index.html"))
}

#[test]
fn done_pairs_are_imported_as_guards() {
    let (file, fixed_html) = export_sample_pairs();
    let fixture = PageFixture::new("");
    let import_into_new_project = |html: &str| {
        fixture.site.write_file("index.html", html);
        fixture.tab.reload_page();
        let project = create_project();
        project.run_init(&fixture.browser, &fixture.site.origin);
        project.write_file("pairs.yaml", &file);
        project.run_expecting_success(&["pairs", "import", "pairs.yaml"]);
        project
    };
    let project = import_into_new_project(&fixed_html);
    assert_eq!(project.run_check(&[]), ["done", "done", "done", "assertion_fails"]);
    project.run_expecting_success(&["pairs", "import", "pairs.yaml"]);
    let pairs = project.run_expecting_success(&["list"])["pairs"].take();
    assert_eq!(
        (&pairs[0]["annotation"], &pairs[2]["assertion"], &pairs[4]),
        (&json!(MALICIOUS_NOTE), &json!("unchanged()"), &Value::Null)
    );
    assert!(!pairs.to_string().contains("edited"));
    fixture.append_css("#email{height:60px}");
    assert_eq!(project.run_check(&["email"]), ["done"]);

    for (old, new, code) in [
        ("margin-bottom:14px", "margin-bottom:4px", "assertion_fails"),
        ("<form ", "<form style=display:flex;flex-direction:column-reverse;gap:30px ", "assertion_fails"),
        ("<button id=submit type=button>提交</button>", "", "anchor_not_found"),
        ("<main>", "<main><i style='position:fixed;inset:0;background:#000a'></i>", "not_seen"),
    ] {
        let project = import_into_new_project(&fixed_html.replace(old, new));
        let result = project.run_json(&["check", "submit"]).1["results"][0].take();
        assert_eq!(
            (result.get("error").unwrap_or(&result["reason_code"]), &result["regression"]),
            (&json!(code), &json!(true)),
            "{new}"
        );
        fixture.site.write_file("index.html", &fixed_html);
        assert_eq!(project.run_check(&["submit", "--reload"]), ["done"], "{new}");
    }

    project.write_file("bad.yaml", file.replace("id: email", "id: ../email"));
    assert!(project.assert_error_code(&["pairs", "import", "bad.yaml"], "bad_pair").contains("bad.yaml, line"));
}

#[test]
fn ci_script_passes_good_build_and_fails_broken_build() {
    let fixture = PageFixture::with_gap_pair("");
    fixture.apply_fix();
    assert_eq!(fixture.project.run_check(&[]), ["done"]);
    let (runner, site) = (create_project(), crate::StaticServer::new());
    runner.write_file("pairs.yaml", fixture.project.run_cli(&["pairs", "export", "--done"]).stdout);
    for (html, code, failures) in
        [(fixture.site.read_file("index.html"), 0, "0"), (crate::FORM_HTML.to_owned(), 1, "1")]
    {
        site.write_file("index.html", &html);
        let output = runner.run_example("check-pairs.sh", &[&site.resolve_url(""), "pairs.yaml"]);
        assert_eq!(output.exit_code, code, "{output:?}");
        assert!(runner.read_file("nodepact.xml").contains(&format!("failures=\"{failures}\"")));
        assert!(runner.read_file("nodepact.html").contains("#submit"));
    }
}

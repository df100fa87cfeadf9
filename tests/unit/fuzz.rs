//! Fuzzes each of the project's parsers with random mutations of valid input. No parser may panic or hang, and each has
//! an invariant that must hold for the input it accepts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::{Command, Stdio};

use nodepact::assertion::Assertion;
use nodepact::attribution::source_file::Position;
use nodepact::attribution::sourcemap::SourceMap;
use nodepact::document::{self, Patch};
use nodepact::html::{DocumentFormat, NodeId};
use nodepact::http::{Response, Server};
use nodepact::selector::{Selector, SelectorIndex};
use nodepact::yaml::{self, YamlEdit};
use serde_json::{Value, json};

use crate::mutation::fuzz_parser;

#[test]
fn yaml_edit_preserves_other_values() {
    let samples = [
        "# top\n---\nversion: 1\npairs:\n  - anchor: {id: a, selector: \"#a\\n\\u00e9\"}  # why\n    note: |+\n      one\n\n      two\n    ignore: ['it''s', b]\n",
        "cdp:\r\n  port: 9222\r\n  list:\r\n  - a b\r\n    c\r\n  - - >-\r\n      x\r\n...\r\n",
    ];
    fuzz_parser("YAML", 20_000, &samples, |text| {
        let Ok(mut value) = yaml::parse_yaml(text).map(|node| node.to_json()) else { return false };
        let new = json!({"text": text.chars().take(40).collect::<String>()});
        if let (true, Ok(edited)) =
            (value.is_object(), yaml::edit_yaml(text, &[YamlEdit::Set(vec!["new".into()], new.clone())]))
        {
            value["new"] = new;
            assert_eq!(yaml::parse_yaml(&edited).unwrap().to_json(), value);
        }
        true
    });
}

const PAGE_HTML: &str = "<!doctype html><title>a &amp; b</title><style>p>b{}</style><p id=a class='x y'>one<b><i>two</b>&#x41;</i><table>t<tr><td>c\
    <select><option>o</select></table><svg><path d='m'/><foreignObject><p>in</foreignObject><![CDATA[x]]></svg><template><td>1</template>\
    <ul><li>1<li>2<br/></ul><!-- c --><script>'</p>'</script><textarea>\n</textarea><math><mi>x</math><frameset>";

#[test]
fn html_spans_are_valid_and_patch_changes_only_its_element() {
    let patches = Patch::parse_patch_set(
        &json!([{"selector": "#a", "action": "set_attribute", "name": "title", "content": "new"}]),
    )
    .unwrap();
    fuzz_parser("HTML", 5000, &[PAGE_HTML], |text| {
        [DocumentFormat::Html, DocumentFormat::Svg].into_iter().fold(false, |is_accepted, format| {
            let Ok(tree) = format.parse_source(text) else { return is_accepted };
            let index = SelectorIndex::new(&tree);
            for element in tree.iter_elements(NodeId::DOCUMENT).take(60) {
                assert!(text.get(tree.span(element)).is_some());
                // A CSS selector cannot contain U+0000, and XML with several root elements is not a document.
                let selector = Some(index.generate_selector(element))
                    .filter(|_| !text.contains('\0') && tree.child_elements(NodeId::DOCUMENT).count() == 1);
                selector.inspect(|selector| {
                    assert_eq!(index.select_elements(&Selector::parse(selector).unwrap()), [element], "{selector}")
                });
            }
            if let Ok(patched) = document::apply_patches(text, format, &patches) {
                let splice = &patched.splices[0];
                assert_eq!(
                    [&text[..splice.old.start], &text[splice.old.end..]],
                    [&patched.text[..splice.new.start], &patched.text[splice.new.end..]]
                );
            }
            true
        })
    });
}

#[test]
fn selector_matches_each_element_once() {
    let tree = DocumentFormat::Html.parse_source(PAGE_HTML).unwrap();
    let index = SelectorIndex::new(&tree);
    let samples = [
        "ul > li:nth-child(2n + 1 of li) ~ li, #a.x[class~='y' i]",
        "p:not(.z):is(p, b):has(> b i) + * td:first-of-type",
        "#\\61 :nth-last-of-type(-n+3)",
    ];
    fuzz_parser("selectors", 20_000, &samples, |text| {
        let Ok(selector) = Selector::parse(text) else { return false };
        let matches = index.select_elements(&selector);
        assert!(matches.is_sorted_by(|a, b| a < b) && matches.iter().all(|node| tree.is_element(*node)));
        true
    });
}

#[test]
fn assertion_round_trips_through_display() {
    let samples = [
        "gap(#a, b[c=\"d,)\"] >>> e) >= 12px and style(color) == rgb(0 0 0 / 50%) AND fits()",
        "text() contains \"a \\\" and b\" and aligned（a，b，left） and inside(a, b) ≥ 1.5 and contrast() >= 4.5",
        "width() <= 40 and style(font-family) != 'A and B', serif and changed()",
        "style(content) == ＼\"a，b\"",
        r#"each(td:not(.a, .b), text() matches /^[/"]\d{1,3}\/$/i) and count(li > a) == 3 and lines() <= 2"#,
        "same(#a, #b, fontSize, width) and no_scrollbar(x) and left_of(a, b) and above(a, b) and style(color) ~= red",
        "each(li, style(--Brand) != rgb(0, 0, 0)) and text() == 「保存」 and height() >= .5px and unchanged()",
    ];
    assert!(Assertion::parse("gap(a, b\\ ) >= 1").is_err());
    fuzz_parser("assertions", 20_000, &samples, |text| {
        let Ok(assertion) = Assertion::parse(text) else { return false };
        assert_eq!(Assertion::parse(&assertion.to_string()).as_ref(), Ok(&assertion), "{assertion}");
        true
    });
}

#[test]
fn source_map_lookup_accepts_any_position() {
    let plain = r#"{"version":3,"sourceRoot":"a","sources":["b.scss",null],"sourcesContent":["x"],"mappings":"AAAA,IAAIA;;ACgBA,C,+BAAD"}"#;
    let indexed = format!(r#"{{"version":3,"sections":[{{"offset":{{"line":2,"column":7}},"map":{plain}}}]}}"#);
    fuzz_parser("source maps", 20_000, &[plain, &indexed], |text| {
        let Some(map) = SourceMap::from_json_text(text) else { return false };
        for (line, column) in [(0, 0), (2, 9), (4, 40), (usize::MAX, usize::MAX)] {
            assert!(
                map.find_original_position(Position { line, column })
                    .is_none_or(|(source, _)| source.name.len() <= 2 * text.len())
            );
        }
        true
    });
}

#[test]
fn http_responds_to_every_request_and_enforces_body_limit() {
    let server = Server::bind_port(0)
        .unwrap()
        .start_serving(|request| Ok(Response::from_json(&request.read_body(64)?.len().into())));
    let samples = [
        "POST /a%20b?c=d HTTP/1.1\r\nHost: localhost:1\r\nOrigin: http://localhost:1\r\nContent-Length: 2\r\n\r\n{}",
        "POST / HTTP/1.1\r\nHost: [::1]\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\n{}\r\n0\r\nA: b\r\n\r\nGET / HTTP/1.0\nHost: 127.0.0.1\n\n",
    ];
    fuzz_parser("HTTP", 2000, &samples, |text| {
        let (mut stream, mut response) = (TcpStream::connect(("127.0.0.1", server.port())).unwrap(), String::new());
        stream.write_all(text.as_bytes()).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.1 ") || text.is_empty(), "{response}");
        assert!(response.lines().filter_map(|line| line.parse::<u64>().ok()).all(|length| length <= 64));
        response.contains("200 OK")
    });
}

#[test]
fn json_rpc_server_survives_any_input_line() {
    let directory = tempfile::tempdir().unwrap();
    let mut server = Command::new(env!("CARGO_BIN_EXE_nodepact"));
    // The tools in this profile use no browser and never block.
    let server = server
        .args(["mcp", "--tools", "version"])
        .current_dir(directory.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let samples = [
        r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}"#,
        r#"[{"id":"a","method":"tools/call","params":{"name":"nodepact_compare_versions","arguments":{"version_a":"v1.2","version_b":"a.html@v1","offset":3},"_meta":{"progressToken":7}}},{"method":"notifications/cancelled","params":{"requestId":"b"}}]"#,
        r#"{"id":2,"method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}"#,
    ];
    fuzz_parser("JSON-RPC", 2000, &samples, |text| {
        // Calls are handled in order, so the response with the ID "end" is the last.
        writeln!(input, "{text}\n{}", json!({"id": "end", "method": "tools/call"})).unwrap();
        let responses = output.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let (mut has_ended, mut is_accepted) = (false, false);
        for response in
            responses.take_while(|response| !std::mem::replace(&mut has_ended, response["id"] == "end") && !has_ended)
        {
            for message in response.as_array().cloned().unwrap_or(vec![response]) {
                assert!(
                    message["jsonrpc"] == "2.0" && message["result"].is_object() != message["error"]["code"].is_i64(),
                    "{message}"
                );
                assert_ne!(message["result"]["structuredContent"]["error"]["code"], "internal");
                is_accepted |= message["result"].is_object();
            }
        }
        assert!(has_ended);
        is_accepted
    });
    drop(input);
    assert!(server.wait().unwrap().success());
}

//! `nodepact serve`, with valid and malformed requests.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::create_project;
use crate::support::http_client::{ServerProcess, fetch_raw_response, send_request};

fn parse_body(response: &str) -> Value {
    serde_json::from_str(response.rsplit("\r\n\r\n").next().unwrap()).unwrap()
}

/// Returns the events of the activity stream, asserting that each SSE `id` equals the event's `seq`.
fn stream_events(server: &ServerProcess, resume_header: &str) -> impl Iterator<Item = Value> + use<> {
    let stream = send_request(
        server.port,
        &format!("{}{resume_header}\r\n", server.format_request_head("GET /v1/activity/stream")),
    );
    let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
    let mut id = lines.find(|line| line.starts_with("id: ")).unwrap();
    lines.filter_map(move |line| {
        if line.starts_with("id: ") {
            id.clone_from(&line);
        }
        let event: Value = serde_json::from_str(line.strip_prefix("data: ")?).unwrap();
        assert_eq!(id, format!("id: {}", event["seq"]));
        Some(event)
    })
}

#[test]
fn tool_list_is_public_and_calls_require_token() {
    let project = create_project();
    project.write_file(".nodepact/token", "came with the repository");
    let server = ServerProcess::spawn_server(&project, &["serve"]);
    assert_eq!(project.read_file(".nodepact/token"), server.token);
    assert_eq!(project.resolve_path(".nodepact/token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        ServerProcess::spawn_server(&project, &["serve"]).token,
        server.token,
        "a second server must reuse the stored token"
    );

    let send_get = |path: &str| {
        let (status, response) =
            fetch_raw_response(server.port, &format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n"));
        (status, parse_body(&response))
    };
    assert_eq!(send_get("/v1/health").1["status"], "ok");
    let (plain_tools, openai_tools) =
        (send_get("/v1/tools").1["tools"].take(), send_get("/v1/tools/openai").1["tools"].take());
    for (tool, spec) in plain_tools.as_array().unwrap().iter().zip(openai_tools.as_array().unwrap()) {
        assert_eq!((&spec["type"], &spec["function"]["name"]), (&json!("function"), &tool["name"]));
        assert_eq!(spec["function"]["parameters"]["type"], "object");
        assert_ne!(tool["profile"], "author");
    }
    assert_eq!(
        [send_get("/v1/activity").0, send_get("/v1/activity/stream").0, send_get("/v1/tools/list").0, send_get("/").0],
        [401, 401, 405, 404]
    );

    assert_eq!(server.call_tool("list", json!({})), (200, json!({"data": {"pairs": []}})));
    for (tool, arguments, status, code) in [
        ("check", json!({}), 404, "no_pairs"),
        ("check", json!({"junit": "../out.xml"}), 400, "usage"),
        ("list", json!([]), 400, "usage"),
        ("remove", json!({"node": "a"}), 404, "unknown_tool"),
    ] {
        let response = server.call_tool(tool, arguments);
        assert_eq!((response.0, response.1["error"]["code"].as_str()), (status, Some(code)), "{}", response.1);
    }
    let log = parse_body(
        &fetch_raw_response(server.port, &(server.format_request_head("GET /v1/activity?after=2&limit=1") + "\r\n")).1,
    );
    assert_eq!([&log["data"]["events"][0]["door"], &log["data"]["events"][0]["command"]], ["http", "list"]);
    project.assert_error_code(&["serve", "--port", &server.port.to_string()], "cannot_listen");
}

#[test]
fn rejects_cross_origin_and_malformed_requests() {
    let project = create_project();
    project.write_file("nodepact.yaml", "limits: {request_mib: 0.01}");
    let server = ServerProcess::spawn_server(&project, &["serve"]);
    let (head, port) = (server.format_request_head("POST /v1/tools/list"), server.port);
    for (request, status) in [
        (head.clone() + "\r\n", 200),
        (format!("{head}Origin: http://127.0.0.1:{port}\r\n\r\n"), 200),
        (head.clone() + "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1;x\r\n}\r\n0\r\n\r\n", 200),
        (head.clone() + "Expect: 100-continue\r\nContent-Length: 5\r\n\r\n\u{feff}{}", 100),
        (head.replace(&server.token, "guess") + "\r\n", 401),
        (head.replace("Authorization", "X") + "Content-Length: 9000\r\n\r\n", 401),
        (head.replace("Host: 127.0.0.1", "Host: 127.0.0.1.example.test") + "\r\n", 403),
        (head.replace("Host", "X") + "\r\n", 403),
        (head.clone() + "Origin: http://127.0.0.1:1\r\n\r\n", 403),
        (head.clone() + "Origin: null\r\n\r\n", 403),
        (head.clone() + "Content-Length: 99999999999999999999999\r\n\r\n", 413),
        (head.clone() + "Content-Length: 300000\r\n\r\n" + &" ".repeat(300_000), 413),
        (head.clone() + "Transfer-Encoding: chunked\r\n\r\nffffffffffffffff\r\n", 413),
        (head.clone() + "X: " + &"x".repeat(70_000), 413),
        (head.clone() + "Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n{}", 400),
        (head.clone() + "Content-Length: -2\r\n\r\n{}", 400),
        (head.clone() + "Content-Length: 1\r\n\r\n{", 400),
        ("hello\r\n\r\n".to_owned(), 400),
    ] {
        let (actual_status, response) = fetch_raw_response(port, &request);
        assert_eq!(actual_status, status, "{request:.300}\n{response}");
        assert_eq!(parse_body(&response)["error"]["hint"].is_string(), status >= 400, "{response}");
    }
}

#[test]
fn slow_and_idle_clients_do_not_block_others() {
    let project = create_project();
    let server = ServerProcess::spawn_server(&project, &["serve"]);
    let idle_connections: Vec<_> = (0..200).map(|n| send_request(server.port, ["", "POST /v1/to"][n % 2])).collect();
    let _slow_connection =
        send_request(server.port, &(server.format_request_head("POST /v1/tools/list") + "Content-Length: 2\r\n\r\n{"));
    assert_eq!(server.call_tool("list", json!({})).0, 200);
    drop(idle_connections);

    // A `watch` call returns, and is logged, when its client disconnects.
    let mut event_stream = stream_events(&server, "");
    drop(send_request(server.port, &(server.format_request_head("POST /v1/tools/watch") + "\r\n")));
    let call = event_stream.next().unwrap();
    assert!(call["command"] == "watch" && call["ms"].as_u64().unwrap() < 45_000, "{call}");
}

#[test]
fn concurrent_clients_lose_no_calls_or_events() {
    const CALL_COUNT: u64 = 10_016;
    let project = create_project();
    let server = ServerProcess::spawn_server(&project, &["serve"]);
    let get_rss_kb = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).ok()?;
        status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse::<u64>().ok()
    };
    let run_round = |call_count: u64| {
        let run_client = || {
            let client = ServerProcess::create_client();
            (0..call_count / 32)
                .for_each(|_| assert_eq!(server.call_tool_with_client(&client, "list", json!({})).0, 200));
        };
        std::thread::scope(|scope| (0..32).for_each(|_| drop(scope.spawn(run_client))));
    };
    let first_stream = stream_events(&server, "");
    let received_sequence = std::thread::scope(|scope| {
        let listener = scope.spawn(|| {
            // The listener disconnects halfway and resumes with `Last-Event-ID`.
            let mut sequence_numbers: Vec<u64> =
                first_stream.take(5000).map(|event| event["seq"].as_u64().unwrap()).collect();
            let resumed_stream = stream_events(&server, &format!("Last-Event-ID: {}\r\n", sequence_numbers[4999]));
            sequence_numbers
                .extend(resumed_stream.take(CALL_COUNT as usize - 4999).map(|event| event["seq"].as_u64().unwrap()));
            sequence_numbers
        });
        run_round(2048);
        let warm_rss = get_rss_kb();
        run_round(CALL_COUNT - 2048);
        assert!(
            warm_rss.zip(get_rss_kb()).is_none_or(|(warm_rss, final_rss)| final_rss < warm_rss + 4096),
            "{warm_rss:?} kB, then {:?}",
            get_rss_kb()
        );
        project.run_expecting_success(&["list"]);
        listener.join().unwrap()
    });
    // Event 1 is the server start. The last event is from the `list` process.
    assert!(received_sequence.into_iter().eq(2..=CALL_COUNT + 2));
}

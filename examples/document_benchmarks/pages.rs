//! Generates pages of any size. Each has `#title`, and pages of 4 MB or more have the IDs `m0` to `m999`.

/// A name, and a function that generates a page of approximately the given number of bytes.
pub type PageGenerator = (&'static str, fn(usize) -> String);

pub const PAGE_GENERATORS: [PageGenerator; 6] = [
    ("report", generate_report),
    ("dense table", |byte_count| {
        let format_row =
            |n| format!("<tr><td>{n}</td><td>Item {}</td><td><b>{}</b></td><td>ok</td></tr>\n", n % 977, n % 89);
        wrap_in_page(&format!("<table>\n{}</table>", repeat_to_size(byte_count, format_row)))
    }),
    ("one long line", |byte_count| generate_report(byte_count).replace('\n', "")),
    ("siblings", |byte_count| {
        wrap_in_page(&format!(
            "<ul>\n{}</ul>",
            repeat_to_size(byte_count, |n| format!("<li class=row>Order {n} is on its way to you</li>\n"))
        ))
    }),
    ("deep nesting", |byte_count| {
        let format_nested_divs = |n| format!("{}{n}{}", "<div>\n".repeat(500), "</div>".repeat(500));
        wrap_in_page(&repeat_to_size(byte_count, format_nested_divs))
    }),
    ("never closed", |byte_count| {
        wrap_in_page(&repeat_to_size(byte_count, |n| format!("<div class=level>Level {n}\n")))
    }),
];

pub fn generate_report(byte_count: usize) -> String {
    wrap_in_page(&repeat_to_size(byte_count, |n| {
        format!(
            "<section class=\"card\" id=\"s{n}\">\n  <h2>Region {n}</h2>\n  <p>Sales rose by <b>{}%</b> &amp; costs \
             <a href=\"/r/{n}\">fell</a>.</p>\n  <ul><li>North</li><li>South</li></ul>\n</section>\n",
            n % 40
        )
    }))
}

fn wrap_in_page(body: &str) -> String {
    let patch_targets: String =
        (0..(body.len() / 4000).min(1000)).map(|n| format!("<p class=mark id=m{n}>Note</p>\n")).collect();
    format!(
        "<!doctype html>\n<html><head><title>Report</title></head><body>\n<h1 id=\"title\">Report</h1>\n{patch_targets}{body}\n</body></html>\n"
    )
}

fn repeat_to_size(byte_count: usize, generate_fragment: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    (0..).find(|n| {
        text += &generate_fragment(*n);
        text.len() >= byte_count
    });
    text
}

//! Benchmarks the HTML parser against html5ever, in alternating runs, on 5 MB of each kind of markup.
//!
//!     cargo run --release --manifest-path examples/document_benchmarks/parser/Cargo.toml

#[allow(dead_code)]
#[path = "../pages.rs"]
mod pages;

use std::hint::black_box;
use std::time::Instant;

use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use nodepact::html::{self, NodeId};

const RUN_COUNT: usize = 9;

fn main() {
    for (name, generate_page) in &pages::PAGE_GENERATORS[..3] {
        let source = generate_page(5_000_000);
        let parse_with_html5ever = || html5ever::parse_document(RcDom::default(), Default::default()).one(&*source);
        let parse_with_nodepact = || html::parse_html(&source).unwrap();
        // nodepact's tree decodes text and attributes lazily. This variant decodes all of them.
        let parse_and_decode = || {
            let tree = parse_with_nodepact();
            for id in tree.iter_nodes() {
                black_box(tree.decode_data(id));
                tree.iter_source_attributes(id)
                    .for_each(|attribute| drop(black_box((attribute.name(), attribute.decode_value()))));
            }
            tree
        };
        let element_count = parse_with_nodepact().iter_elements(NodeId::DOCUMENT).count();
        assert_eq!(element_count, count_elements(&parse_with_html5ever().document));
        let measure_round = |_| {
            [
                measure_parse_time(parse_with_html5ever),
                measure_parse_time(parse_with_nodepact),
                measure_parse_time(parse_and_decode),
            ]
        };
        let rounds: Vec<[f64; 3]> = (0..RUN_COUNT).map(measure_round).collect();
        let [peer_ms, parse_ms, decode_ms] =
            [0, 1, 2].map(|index| rounds.iter().map(|round| round[index]).fold(f64::MAX, f64::min));
        println!(
            "{name:14} html5ever {peer_ms:4.0} ms   nodepact {parse_ms:3.0} ms {:4.1}x   \
             with all decoded {decode_ms:3.0} ms {:4.1}x",
            peer_ms / parse_ms,
            peer_ms / decode_ms
        );
    }
}

/// Returns the duration of `parse` in milliseconds, excluding the time to drop the tree.
fn measure_parse_time<T>(parse: impl Fn() -> T) -> f64 {
    let started = Instant::now();
    let _tree = black_box(parse());
    started.elapsed().as_secs_f64() * 1000.0
}

fn count_elements(node: &Handle) -> usize {
    usize::from(matches!(node.data, NodeData::Element { .. }))
        + node.children.borrow().iter().map(count_elements).sum::<usize>()
}

//! An HTML parser that builds the same tree as a browser, and records each node's source offsets.
//!
//! It follows the parsing chapter of the WHATWG standard. A node stores only offsets: text and attributes are decoded
//! from the source on demand. Serialization is not supported.

mod builder;
mod doctype;
mod lines;
pub mod names;
mod options;
mod tag;
pub mod text;
mod tokenizer;
mod tree;

pub use doctype::Doctype;
pub use lines::LineIndex;
pub use options::ParseOptions;
pub use tag::{Attribute, StartTag};
pub use text::{BOM, Span};
pub use tree::{DocumentFormat, NodeId, NodeKind, Tree};

use crate::error::Result;
use tokenizer::{TokenKind, Tokenizer};

impl DocumentFormat {
    /// Detects the format from the extension, case-insensitively. Returns `None` if the file is not a document.
    pub fn from_file_name(file_name: &str) -> Option<DocumentFormat> {
        match file_name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "html" | "htm" => Some(DocumentFormat::Html),
            "svg" => Some(DocumentFormat::Svg),
            _ => None,
        }
    }

    pub fn parse_source(self, source: &str) -> Result<Tree<'_>> {
        parse_with_options(source, ParseOptions { format: self, ..ParseOptions::default() })
    }

    /// Returns the offset at which an inserted script runs first without changing the page's quirks mode or tree: after
    /// the doctype, `<html>` and `<head>`, where present. In SVG, it is just inside the root element.
    pub fn find_script_offset(self, source: &str) -> usize {
        let mut tokenizer = Tokenizer::new(source);
        let mut offset = tokenizer.offset;
        loop {
            let token = tokenizer.next_token(false);
            match (token.kind, token.name, self) {
                (TokenKind::Start, names::HEAD, _) | (TokenKind::Start, _, DocumentFormat::Svg) => return token.end,
                (TokenKind::Doctype, ..) | (TokenKind::Start, names::HTML, _)
                    if tokenizer.unterminated_offset.is_none() =>
                {
                    offset = token.end;
                }
                (TokenKind::Comment, ..) | (TokenKind::Text(_), _, DocumentFormat::Svg) => {}
                (TokenKind::Text(decoding), ..)
                    if text::measure_leading_whitespace(&source[token.span()], decoding) == token.span().len() => {}
                _ => return offset,
            }
        }
    }
}

/// Parses any text as HTML. Fails only if the markup exceeds a resource limit, such as misnesting whose cost is
/// disproportionate to its size.
pub fn parse_html(source: &str) -> Result<Tree<'_>> {
    DocumentFormat::Html.parse_source(source)
}

pub fn parse_with_options<'a>(source: &'a str, options: ParseOptions) -> Result<Tree<'a>> {
    builder::build_tree(source, options)
}

//! Parses block scalars: `|` preserves line breaks, and `>` folds them.

use super::cursor::Cursor;
use super::scope::ParseScope;
use super::{confusables, plain};
use crate::yaml::node::NodeStyle;
use crate::yaml::{YamlError, YamlNode, YamlValue};

/// Reads from the `|` or `>` to the next content after the text.
///
/// The end of the file counts as a line break, so that adding an entry below never changes the text.
pub fn parse_block_scalar(cursor: &mut Cursor, scope: ParseScope) -> Result<YamlNode, YamlError> {
    let start = cursor.mark_position();
    let header = parse_header(cursor)?;
    let mut end = cursor.offset();
    cursor.skip_line_break();
    let indent = match header.indent {
        Some(extra) => scope.min_indent.saturating_sub(1) + extra,
        None => detect_indent(cursor.clone(), scope)?,
    };

    let mut text = String::new();
    let mut previous_line: Option<&str> = None;
    let mut blank_line_count = 0;
    while !cursor.is_at_document_end() {
        let full_line = cursor.rest_of_line();
        let indent_width = cursor.measure_indent().min(indent);
        let line = &full_line[indent_width..];
        if line.is_empty() {
            blank_line_count += 1;
        } else if indent_width == indent {
            let line_break_count = blank_line_count + usize::from(previous_line.is_some());
            if header.is_folded && previous_line.is_some_and(is_foldable) && is_foldable(line) {
                plain::fold_line_breaks(&mut text, line_break_count);
            } else {
                text.extend((0..line_break_count).map(|_| '\n'));
            }
            text.push_str(line);
            (previous_line, blank_line_count) = (Some(line), 0);
        } else if line.starts_with('\t') {
            cursor.advance_by(indent_width);
            return Err(cursor.make_error(confusables::TAB_INDENT_MESSAGE));
        } else {
            break;
        }
        cursor.advance_by(full_line.len());
        if !line.is_empty() || header.chomping == Chomping::Keep {
            end = cursor.offset();
        }
        cursor.skip_line_break();
    }

    let trailing_break_count = match header.chomping {
        Chomping::Strip => 0,
        Chomping::Clip => usize::from(previous_line.is_some()),
        Chomping::Keep => usize::from(previous_line.is_some()) + blank_line_count,
    };
    text.extend((0..trailing_break_count).map(|_| '\n'));
    cursor.skip_to_content();
    Ok(start.make_node(YamlValue::Text(text), NodeStyle::BlockScalar, end))
}

struct BlockScalarHeader {
    is_folded: bool,
    chomping: Chomping,
    indent: Option<usize>,
}

/// How trailing line breaks are handled: all are removed, one is kept, or all are kept.
#[derive(PartialEq)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

/// Reads to the end of the header's line.
fn parse_header(cursor: &mut Cursor) -> Result<BlockScalarHeader, YamlError> {
    let start = cursor.mark_position();
    let mut header =
        BlockScalarHeader { is_folded: cursor.peek_byte() == Some(b'>'), chomping: Chomping::Clip, indent: None };
    loop {
        cursor.advance_by(1);
        match cursor.peek_byte() {
            Some(b'-') if header.chomping == Chomping::Clip => header.chomping = Chomping::Strip,
            Some(b'+') if header.chomping == Chomping::Clip => header.chomping = Chomping::Keep,
            Some(digit @ b'1'..=b'9') if header.indent.is_none() => header.indent = Some(usize::from(digit - b'0')),
            _ => break,
        }
    }
    cursor.skip_spaces();
    if !cursor.is_at_line_end() && !cursor.is_at_comment() {
        return Err(start
            .make_error("`>` and `|` start a block scalar on the lines below; put a value such as \">=\" in quotes"));
    }
    cursor.advance_by(cursor.rest_of_line().len());
    Ok(header)
}

/// The first line with text sets the indentation. If there is none, every line of spaces is blank.
fn detect_indent(mut cursor: Cursor, scope: ParseScope) -> Result<usize, YamlError> {
    let mut max_blank_indent = 0;
    while !cursor.is_at_document_end() {
        let indent = cursor.measure_indent();
        cursor.advance_by(indent);
        if cursor.is_at_line_end() {
            max_blank_indent = max_blank_indent.max(indent);
            cursor.skip_line_break();
        } else if indent < scope.min_indent {
            break;
        } else if indent < max_blank_indent {
            return Err(cursor.make_error("a blank line above has more spaces than this first line of the text"));
        } else {
            return Ok(indent);
        }
    }
    Ok(max_blank_indent.max(scope.min_indent))
}

/// A more-indented line keeps the line breaks around it, even under `>`.
fn is_foldable(line: &str) -> bool {
    !line.starts_with([' ', '\t'])
}

//! A unified diff of two texts.

mod align;

use std::hash::{BuildHasher, RandomState};

pub(super) use align::match_unique_values;

use super::Splice;
use crate::html::Span;
use crate::text::truncate_text;

/// The maximum number of bytes of a truncated line, and how many of them precede the line's first difference.
const MAX_LINE_BYTES: usize = 240;
const LEADING_CONTEXT_BYTES: usize = 60;

pub struct TextDiff<'a> {
    old: DiffSide<'a>,
    new: DiffSide<'a>,
    /// The changed ranges, as line indexes.
    changes: Vec<Splice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffDetail {
    /// Three lines of context and no truncation, so that `patch` can apply the diff.
    Full,
    /// Three lines of context. A long line is truncated to the part around its first difference.
    Truncated,
    /// Like `Truncated`, with one line of context.
    Short,
}

struct DiffSide<'a> {
    text: &'a str,
    /// The end offset of each line.
    line_ends: Vec<u32>,
}

impl<'a> TextDiff<'a> {
    pub fn new(old: &'a str, new: &'a str) -> TextDiff<'a> {
        let ([old, new], hasher) = ([old, new].map(DiffSide::from_text), RandomState::new());
        let hash_lines = |side: &DiffSide| {
            (0..side.line_ends.len()).map(|index| hasher.hash_one(side.get_line(index))).collect::<Vec<_>>()
        };
        TextDiff { changes: align::diff_sequences(&hash_lines(&old), &hash_lines(&new)), old, new }
    }

    /// Returns the number of removed lines and the number of added lines.
    pub fn count_changed_lines(&self) -> (usize, usize) {
        self.changes
            .iter()
            .fold((0, 0), |(removed, added), change| (removed + change.old.len(), added + change.new.len()))
    }

    /// Iterates over the lines of the diff, each with its line terminator.
    pub fn iter_lines(&self, [old, new]: [&str; 2], detail: DiffDetail) -> impl Iterator<Item = String> {
        let context = if detail == DiffDetail::Short { 1 } else { 3 };
        let hunks = self.changes.chunk_by(move |change, next| next.old.start - change.old.end <= 2 * context);
        let header = [format!("--- {old}\n"), format!("+++ {new}\n")].into_iter().filter(|_| !self.changes.is_empty());
        header.chain(hunks.flat_map(move |hunk| self.format_hunk(hunk, context, detail)))
    }

    fn format_hunk(&self, changes: &[Splice], context: usize, detail: DiffDetail) -> impl Iterator<Item = String> {
        let (first, last) = (&changes[0], &changes[changes.len() - 1]);
        let (before, after) = (context.min(first.old.start), context.min(self.old.line_ends.len() - last.old.end));
        let format_range = |span: Span| format!("{},{}", span.start + usize::from(!span.is_empty()), span.len());
        let old = first.old.start - before..last.old.end + after;
        let header = format!(
            "@@ -{} +{} @@\n",
            format_range(old.clone()),
            format_range(first.new.start - before..last.new.end + after)
        );
        let format_context =
            move |lines: Span| lines.map(move |index| format_line(' ', self.old.get_line(index), None, detail));
        let format_change = move |(index, change): (usize, &'_ Splice)| {
            let leading_context =
                changes[..index].last().map_or(old.start, |previous| previous.old.end)..change.old.start;
            let sides = [
                ('-', &self.old, change.old.clone(), &self.new, change.new.clone()),
                ('+', &self.new, change.new.clone(), &self.old, change.old.clone()),
            ];
            format_context(leading_context).chain(sides.into_iter().flat_map(
                move |(sign, side, lines, other, mut counterpart_indexes)| {
                    lines.map(move |index| {
                        format_line(
                            sign,
                            side.get_line(index),
                            counterpart_indexes.next().map(|index| other.get_line(index)),
                            detail,
                        )
                    })
                },
            ))
        };
        [header]
            .into_iter()
            .chain(changes.iter().enumerate().flat_map(format_change))
            .chain(format_context(last.old.end..old.end))
    }
}

/// `counterpart` is the line at the same position in the other text.
fn format_line(sign: char, line: &str, counterpart: Option<&str>, detail: DiffDetail) -> String {
    if detail == DiffDetail::Full || line.len() <= MAX_LINE_BYTES {
        return format!("{sign}{line}{}", if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" });
    }
    let common_prefix_length =
        counterpart.map_or(0, |counterpart| line.bytes().zip(counterpart.bytes()).take_while(|(a, b)| a == b).count());
    let start = (0..=common_prefix_length.saturating_sub(LEADING_CONTEXT_BYTES))
        .rfind(|index| line.is_char_boundary(*index))
        .unwrap_or(0);
    format!("{sign}{}{}\n", if start > 0 { "…" } else { "" }, truncate_text(line[start..].trim_end(), MAX_LINE_BYTES))
}

impl<'a> DiffSide<'a> {
    fn from_text(text: &'a str) -> DiffSide<'a> {
        let line_ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len() as u32;
            Some(*end)
        });
        DiffSide { text, line_ends: line_ends.collect() }
    }

    fn get_line(&self, index: usize) -> &'a str {
        &self.text[self.line_ends[..index].last().map_or(0, |end| *end as usize)..self.line_ends[index] as usize]
    }
}

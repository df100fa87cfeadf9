//! Replaces ranges of a text, and maps offsets in the new text back to the old text.

use crate::html::Span;
/// A byte range of the old text, and the range of the new text that replaced it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub old: Span,
    pub new: Span,
}

/// The origin of a byte in the new text. The following bytes have the same origin up to `end_offset`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByteOrigin {
    /// The byte was not modified, and is at `old_offset` in the old text.
    Unchanged {
        old_offset: usize,
        end_offset: usize,
    },
    Spliced {
        index: usize,
        end_offset: usize,
    },
}

/// Applies `edits` to `source`, and returns the new text and the splices. `edits` must be sorted and must not overlap.
pub fn apply_edits<'e>(source: &str, edits: impl Iterator<Item = (Span, &'e str)> + Clone) -> (String, Vec<Splice>) {
    let mut text = String::with_capacity(source.len() + edits.clone().map(|(_, new)| new.len()).sum::<usize>());
    let (mut splices, mut copied_end) = (Vec::new(), 0);
    for (old, new) in edits {
        text.push_str(&source[std::mem::replace(&mut copied_end, old.end)..old.start]);
        splices.push(Splice { old, new: text.len()..text.len() + new.len() });
        text.push_str(new);
    }
    text.push_str(&source[copied_end..]);
    (text, splices)
}

impl Splice {
    /// Returns the smallest single splice that covers all differences between `a` and `b`.
    pub fn from_difference<T: PartialEq>(a: &[T], b: &[T]) -> Splice {
        let start = a.iter().zip(b).take_while(|(x, y)| x == y).count();
        let common_suffix_length =
            a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(x, y)| x == y).count();
        Splice { old: start..a.len() - common_suffix_length, new: start..b.len() - common_suffix_length }
    }

    pub fn to_inverse(&self) -> Splice {
        Splice { old: self.new.clone(), new: self.old.clone() }
    }
}

/// Returns the origin of the byte at `offset` in the new text.
pub fn find_byte_origin(splices: &[Splice], offset: usize) -> ByteOrigin {
    let index = splices.partition_point(|splice| splice.new.end <= offset);
    match splices.get(index) {
        Some(splice) if splice.new.start <= offset => ByteOrigin::Spliced { index, end_offset: splice.new.end },
        next => ByteOrigin::Unchanged {
            old_offset: splices[..index].last().map_or(offset, |last| offset - last.new.end + last.old.end),
            end_offset: next.map_or(usize::MAX, |next| next.new.start),
        },
    }
}

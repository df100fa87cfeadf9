//! The character classes and limits that reading and writing share.

/// How many lists and maps may enclose a value. It bounds every recursion in this module.
pub const MAX_DEPTH: usize = 64;

pub(super) const BOM: &str = "\u{feff}";

pub(super) fn format_depth_error() -> String {
    format!("lists and maps are nested more than {MAX_DEPTH} deep")
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

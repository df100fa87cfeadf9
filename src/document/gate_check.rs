//! The checks of the gate, with their codes and messages.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum GateCheck {
    ParseOk,
    TagBalanced,
    HasChange,
    NoDangerousNode,
    NoOutOfBounds,
    SelectorUnique,
}

/// Each check with its code, its success message, and its hint on failure.
pub(super) const CHECKS: [(GateCheck, &str, &str, &str); 6] = [
    (
        GateCheck::ParseOk,
        "PARSE_OK",
        "the new content parses at its position",
        "Fix the content so that it is complete and valid at that position.",
    ),
    (
        GateCheck::TagBalanced,
        "TAG_BALANCED",
        "the new tags are balanced",
        "Close every tag that the content opens, in order, and no other tag.",
    ),
    (
        GateCheck::HasChange,
        "HAS_CHANGE",
        "the document changes",
        "Read the document again: the change may already have been applied.",
    ),
    (
        GateCheck::NoDangerousNode,
        "NO_DANGEROUS_NODE",
        "no executable or embedded content is added or altered",
        "Remove that part of the change. It can only be added by editing the file directly.",
    ),
    (
        GateCheck::NoOutOfBounds,
        "NO_OUT_OF_BOUNDS",
        "the tree is the same outside the targets",
        "Use content that is allowed at that position, or replace the parent element.",
    ),
    (
        GateCheck::SelectorUnique,
        "SELECTOR_UNIQUE",
        "no id becomes ambiguous",
        "Give the new element a unique id, or no id.",
    ),
];

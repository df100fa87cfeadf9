//! The error of a parse or an edit.

use std::fmt;

/// A parse or edit error, with its position in the text.
#[derive(Debug, Clone, PartialEq)]
pub struct YamlError {
    /// 1-based.
    pub line: usize,
    /// 1-based, in characters.
    pub column: usize,
    pub message: String,
    /// Set for a value, such as a step, whose own parser has Chinese messages.
    pub chinese_message: Option<String>,
}

impl YamlError {
    pub fn new(line: usize, column: usize, message: String) -> YamlError {
        YamlError { line, column, message, chinese_message: None }
    }

    pub fn with_chinese(self, chinese_message: String) -> YamlError {
        YamlError { chinese_message: Some(chinese_message), ..self }
    }
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for YamlError {}

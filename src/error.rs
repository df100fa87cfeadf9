//! The crate's error type: a machine-readable `code`, plus a human-readable `message` and `hint`.

use std::fmt;

use crate::json::{Map, Value, json};

pub type Result<T> = std::result::Result<T, Error>;

/// Each line is `CODE|SUMMARY|HINT`.
const CHINESE_SUMMARIES: &str = include_str!("error_summaries.zh.txt");
/// The codes whose English message follows the Chinese summary, because only it names the file, the limit or the fault.
const DIAGNOSTIC_CODES: [Code; 9] = [
    Code::Usage,
    Code::BadConfig,
    Code::BadStore,
    Code::BadEncoding,
    Code::BrowserError,
    Code::ModelFailed,
    Code::LimitExceeded,
    Code::FileError,
    Code::Internal,
];

#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The suggested next step for the user.
    pub hint: String,
    /// Whether this is a negative result (exit code 1), such as a rejected patch set, rather than a failure to produce
    /// a result (exit code 2).
    pub is_rejection: bool,
    details: Box<Map<String, Value>>,
    /// The message and the hint for a user whose browser is in Chinese. Results for agents do not include them.
    chinese: Option<Box<(String, String)>>,
}

macro_rules! codes {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// The name and description of every code, for docs/reference.md.
            pub const ALL: &[(&str, &str)] = &[$(($name, $meaning),)*];

            pub const VARIANTS: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    Usage "usage" "A command, flag or argument is unknown, missing or of the wrong type.",
    UnknownTool "unknown_tool" "The server provides no tool with that name.",
    Unauthorized "unauthorized" "An HTTP request has no token, or an invalid token.",
    Forbidden "forbidden" "An HTTP request has a foreign `Host` or `Origin`.",
    NotFound "not_found" "There is no such HTTP route, served file or preview.",
    CannotListen "cannot_listen" "A server's port is already in use.",
    NoProject "no_project" "The working directory is `/` or the home directory, which cannot be a project.",
    BadConfig "bad_config" "`nodepact.yaml` or a `NODEPACT_…` variable is not valid.",
    BadStore "bad_store" "`steer.yaml` or a version cannot be read, or uses a newer format.",
    BadPair "bad_pair" "One entry of `steer.yaml` is not valid. The others still work.",
    BadEncoding "bad_encoding" "A text file is not UTF-8.",
    BadSelector "bad_selector" "A selector is not valid CSS, or matches multiple elements.",
    BadAssertion "bad_assertion" "An assertion does not parse, or names an unknown property or an invalid value.",
    BadStep "bad_step" "A step does not parse, or types a literal text into a password field.",
    BadImage "bad_image" "A file is not a readable PNG.",
    NoPairs "no_pairs" "There are no pairs to check.",
    PairNotFound "pair_not_found" "No pair has that id or selector.",
    PairMissing "pair_missing" "A pair's entry was deleted from `steer.yaml` by hand. Restore it, or name it in `remove`.",
    PairAmbiguous "pair_ambiguous" "Multiple pairs have that selector, but the command accepts only one.",
    NoProposal "no_proposal" "The pair has no proposed assertion to accept or withdraw.",
    NotDone "not_done" "The note cannot be resolved, since its pair is not DONE.",
    NoBrowser "no_browser" "No browser responds, or none is installed.",
    BrowserLost "browser_lost" "The browser closed the connection.",
    BrowserError "browser_error" "The browser rejected a request, or sent an invalid response.",
    NoTab "no_tab" "No open tab matches the URL.",
    WrongPage "wrong_page" "The pair's route cannot be opened: it redirects, fails to load, or is not on the project's origin.",
    StateUnavailable "state_unavailable" "The pair's scenario cannot be reproduced: a step failed, a request was blocked, or the state was never recorded.",
    PageUnresponsive "page_unresponsive" "The page did not respond before the timeout.",
    PageChanged "page_changed" "The page kept reloading or re-rendering while it was measured.",
    AnchorNotFound "anchor_not_found" "The element no longer exists, or two candidates match about equally well.",
    AnchorAmbiguous "anchor_ambiguous" "A selector matches multiple elements of a document.",
    AnchorDrifted "anchor_drifted" "The element does not contain a patch's quote or old content.",
    PatchConflict "patch_conflict" "Two patches of a set edit the same source.",
    GateFailed "gate_failed" "A change to a document fails a check of the gate. `details.checks` lists all checks.",
    NotADocument "not_a_document" "A path is not an `.html`, `.htm` or `.svg` file in the project, outside any dot-directory.",
    VersionNotFound "version_not_found" "No version has that id or label.",
    VersionAmbiguous "version_ambiguous" "Multiple documents have a version with that label.",
    VersionNotCurrent "version_not_current" "The file contains a different version from the one to be modified.",
    FileChanged "file_changed" "Another process modified the document concurrently. Its edit is preserved.",
    NotSeen "not_seen" "An element is not visible, so no new baseline was captured.",
    BaselineMissing "baseline_missing" "The pair's baseline is missing or corrupt.",
    NoConsent "no_consent" "The user has not consented to sending notes to the model's host, or to login steps or allowed requests from a file.",
    ModelFailed "model_failed" "The model returned no usable draft. The rule-based drafts remain available.",
    LimitExceeded "limit_exceeded" "An input exceeds one of the `limits`.",
    Busy "busy" "Another process held the store lock or the browser lock for too long.",
    DiskFull "disk_full" "A file could not be written because the disk is full.",
    FileError "file_error" "A file could not be read or written.",
    Internal "internal" "An internal error in nodepact.",
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error {
            code,
            message: message.into(),
            hint: hint.into(),
            is_rejection: false,
            details: Box::default(),
            chinese: None,
        }
    }

    /// Marks this error as a negative result (exit code 1).
    pub fn into_rejection(self) -> Error {
        Error { is_rejection: true, ..self }
    }

    pub fn with_chinese(self, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error { chinese: Some(Box::new((message.into(), hint.into()))), ..self }
    }

    /// Returns the Chinese message, for use inside another Chinese message.
    pub fn get_chinese_message(&self) -> String {
        self.get_chinese_parts().0
    }

    /// Returns the Chinese message and hint as sentences.
    pub fn format_chinese(&self) -> String {
        let (message, hint) = self.get_chinese_parts();
        format!("{message}。{hint}")
    }

    /// Without a Chinese message of its own, an error has the summary and the hint of its code.
    fn get_chinese_parts(&self) -> (String, &str) {
        if let Some((message, hint)) = self.chinese.as_deref() {
            return (message.clone(), hint);
        }
        let line = CHINESE_SUMMARIES.lines().find_map(|line| line.strip_prefix(self.code.name())?.strip_prefix('|'));
        let (summary, hint) = line.and_then(|line| line.split_once('|')).unwrap_or_default();
        let needs_message = DIAGNOSTIC_CODES.contains(&self.code);
        (if needs_message { format!("{summary}（{}）", self.message) } else { summary.to_owned() }, hint)
    }

    /// Adds `key` and `value` to the machine-readable `details`.
    pub fn with_detail(mut self, key: &str, value: impl Into<Value>) -> Error {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    pub fn get_detail(&self, key: &str) -> Option<&Value> {
        self.details.get(key)
    }

    pub fn to_json(&self) -> Value {
        json!({"error": {"code": self.code.name(), "message": self.message, "hint": self.hint, "details": *self.details}})
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error[{}]: {}\n  next: {}", self.code.name(), self.message, self.hint)
    }
}

impl std::error::Error for Error {}

/// Returns the entry of `candidates` with the smallest edit distance to the mistyped `input`.
pub fn find_closest_match<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let input: Vec<char> = input.to_lowercase().chars().take(64).collect();
    candidates.into_iter().min_by_key(|candidate| compute_edit_distance(&input, candidate))
}

/// Like [`find_closest_match`], but returns `None` unless `input` is near enough to be a typo or an abbreviation.
pub fn find_typo_correction<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let chars: Vec<char> = input.to_lowercase().chars().take(64).collect();
    find_closest_match(input, candidates)
        .filter(|candidate| compute_edit_distance(&chars, candidate) <= candidate.len().max(chars.len()).div_ceil(2))
}

fn compute_edit_distance(input: &[char], candidate: &str) -> usize {
    let mut row: Vec<usize> = (0..=input.len()).collect();
    for candidate_char in candidate.chars() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (i, &input_char) in input.iter().enumerate() {
            let distance = (diagonal + usize::from(candidate_char != input_char)).min(row[i] + 1).min(row[i + 1] + 1);
            diagonal = std::mem::replace(&mut row[i + 1], distance);
        }
    }
    row[input.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_chinese_summary_and_hint() {
        for code in Code::VARIANTS {
            let error = Error::new(*code, "MESSAGE", "HINT");
            let (message, hint) = error.get_chinese_parts();
            assert!(!message.starts_with('（') && !message.is_ascii() && !hint.is_ascii(), "{code:?}");
            assert_eq!(message.contains("MESSAGE"), DIAGNOSTIC_CODES.contains(code), "{code:?}");
        }
    }
}

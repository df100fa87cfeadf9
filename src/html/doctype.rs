//! The doctype, and whether it puts the page in quirks mode.

use super::text::{self, Decoding};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Doctype {
    pub name: String,
    pub public_id: Option<String>,
    pub system_id: Option<String>,
    is_malformed: bool,
}

/// The prefixes, after `-//`, of the public identifiers that trigger quirks mode.
#[rustfmt::skip]
const QUIRKS_PUBLIC_ID_PREFIXES: &[&str] = &[
    "as//dtd html 3.0 aswedit + extensions//", "advasoft ltd//dtd html 3.0 aswedit + extensions//",
    "ietf//dtd html 2.0 level 1//", "ietf//dtd html 2.0 level 2//", "ietf//dtd html 2.0 strict level 1//",
    "ietf//dtd html 2.0 strict level 2//", "ietf//dtd html 2.0 strict//", "ietf//dtd html 2.0//",
    "ietf//dtd html 2.1e//", "ietf//dtd html 3.0//", "ietf//dtd html 3.2 final//", "ietf//dtd html 3.2//",
    "ietf//dtd html 3//", "ietf//dtd html level 0//", "ietf//dtd html level 1//", "ietf//dtd html level 2//",
    "ietf//dtd html level 3//", "ietf//dtd html strict level 0//", "ietf//dtd html strict level 1//",
    "ietf//dtd html strict level 2//", "ietf//dtd html strict level 3//", "ietf//dtd html strict//", "ietf//dtd html//",
    "metrius//dtd metrius presentational//", "microsoft//dtd internet explorer 2.0 html strict//",
    "microsoft//dtd internet explorer 2.0 html//", "microsoft//dtd internet explorer 2.0 tables//",
    "microsoft//dtd internet explorer 3.0 html strict//", "microsoft//dtd internet explorer 3.0 html//",
    "microsoft//dtd internet explorer 3.0 tables//", "netscape comm. corp.//dtd html//",
    "netscape comm. corp.//dtd strict html//", "o'reilly and associates//dtd html 2.0//",
    "o'reilly and associates//dtd html extended 1.0//", "o'reilly and associates//dtd html extended relaxed 1.0//",
    "sq//dtd html 2.0 hotmetal + extensions//",
    "softquad software//dtd hotmetal pro 6.0::19990601::extensions to html 4.0//",
    "softquad//dtd hotmetal pro 4.0::19971010::extensions to html 4.0//", "spyglass//dtd html 2.0 extended//",
    "sun microsystems corp.//dtd hotjava html//", "sun microsystems corp.//dtd hotjava strict html//",
    "w3c//dtd html 3 1995-03-24//", "w3c//dtd html 3.2 draft//", "w3c//dtd html 3.2 final//", "w3c//dtd html 3.2//",
    "w3c//dtd html 3.2s draft//", "w3c//dtd html 4.0 frameset//", "w3c//dtd html 4.0 transitional//",
    "w3c//dtd html experimental 19960712//", "w3c//dtd html experimental 970421//", "w3c//dtd w3 html//",
    "w3o//dtd w3 html 3.0//", "webtechs//dtd mozilla html 2.0//", "webtechs//dtd mozilla html//",
];

impl Doctype {
    /// `source` is the complete doctype, including its delimiters.
    pub fn from_source(source: &str) -> Doctype {
        let inner = text::decode_text(&source["<!doctype".len()..], Decoding::Raw);
        let is_closed = inner.ends_with('>');
        let inner = inner.strip_suffix('>').unwrap_or(&inner).trim_ascii_start();
        let (name, rest) = inner.split_once(|character: char| character.is_ascii_whitespace()).unwrap_or((inner, ""));
        let mut doctype = Doctype { name: name.to_ascii_lowercase(), ..Doctype::default() };
        doctype.is_malformed = doctype.read_ids(rest.trim_ascii_start()).is_none() || !is_closed;
        doctype
    }

    fn read_ids(&mut self, text: &str) -> Option<()> {
        if text.is_empty() {
            return Some(());
        }
        let (keyword, mut rest) = text.split_at_checked(6)?;
        if keyword.eq_ignore_ascii_case("public") {
            rest = read_quoted_id(rest, &mut self.public_id)?;
            if rest.trim_ascii().is_empty() {
                return Some(());
            }
        } else if !keyword.eq_ignore_ascii_case("system") {
            return None;
        }
        read_quoted_id(rest, &mut self.system_id).map(drop)
    }

    pub(super) fn triggers_quirks_mode(&self) -> bool {
        let [public, system] =
            [&self.public_id, &self.system_id].map(|id| id.as_deref().unwrap_or_default().to_ascii_lowercase());
        let has_public_id_prefix =
            |ids: &[&str]| public.strip_prefix("-//").is_some_and(|rest| ids.iter().any(|id| rest.starts_with(id)));
        self.is_malformed
            || self.name != "html"
            || ["-//w3o//dtd w3 html strict 3.0//en//", "-/w3c/dtd html 4.0 transitional/en", "html"]
                .contains(&&*public)
            || system == "http://www.ibm.com/data/dtd/v11/ibmxhtml1-transitional.dtd"
            || public.starts_with("+//silmaril//dtd html pro v0r11 19970101//")
            || has_public_id_prefix(QUIRKS_PUBLIC_ID_PREFIXES)
            || (system.is_empty()
                && has_public_id_prefix(&["w3c//dtd html 4.01 frameset//", "w3c//dtd html 4.01 transitional//"]))
    }
}

/// Reads a quoted identifier into `id`, even if it is unterminated. Returns the text after the closing quote, if there
/// is one.
fn read_quoted_id<'a>(text: &'a str, id: &mut Option<String>) -> Option<&'a str> {
    let text = text.trim_ascii_start();
    let quote = text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let parts = text[1..].split_once(quote);
    *id = Some(parts.map_or(&text[1..], |(content, _)| content).to_owned());
    parts.map(|(_, rest)| rest)
}

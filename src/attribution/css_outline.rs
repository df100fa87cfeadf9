//! Parses the blocks and statements of style sheet source: CSS, SCSS or Less, in a separate file or in `<style>`
//! elements. The parser evaluates nothing and accepts any input.

use std::ops::Range;

/// Blocks that are nested deeper are treated as part of their parent.
const MAX_NESTING_DEPTH: usize = 64;
const STYLE_SHEET_EXTENSIONS: [&str; 5] = [".css", ".scss", ".less", ".pcss", ".postcss"];

/// The first scope is the file itself.
pub struct CssOutline(pub Vec<Scope>);

#[derive(Default)]
pub struct Scope {
    pub parent: usize,
    /// A selector list, or an at-rule.
    pub prelude: Statement,
    pub statements: Vec<Statement>,
}

#[derive(Default)]
pub struct Statement {
    /// The byte offset at which the statement starts.
    pub offset: usize,
    /// The statement's text, without comments.
    pub text: String,
}

impl CssOutline {
    pub fn from_source(path: &str, text: &str) -> CssOutline {
        let mut outline = CssOutline(vec![Scope::default()]);
        if STYLE_SHEET_EXTENSIONS.iter().any(|extension| path.ends_with(extension)) {
            outline.scan_range(text, 0..text.len());
            return outline;
        }
        if path.ends_with(".ts") {
            // The `styles` of an Angular component are a string or an array of strings.
            for (start, key) in text.match_indices("styles:") {
                let is_separator = |character: char| character.is_whitespace() || "[,".contains(character);
                let mut rest = text[start + key.len()..].trim_start_matches(is_separator);
                while let Some(quote @ ('`' | '\'' | '"')) = rest.chars().next()
                    && let Some((styles, following)) = rest[1..].split_once(quote)
                {
                    let start = text.len() - rest.len() + 1;
                    outline.scan_range(text, start..start + styles.len());
                    rest = following.trim_start_matches(is_separator);
                }
            }
            return outline;
        }
        let (lowercase_text, mut search_start) = (text.to_ascii_lowercase(), 0);
        let find_end = |search_start: usize, needle: &str| {
            lowercase_text[search_start..].find(needle).map(|offset| search_start + offset + needle.len())
        };
        while let Some(start) = find_end(search_start, "<style").and_then(|tag| find_end(tag, ">")) {
            search_start = lowercase_text[start..].find("</style").map_or(text.len(), |offset| start + offset);
            outline.scan_range(text, start..search_start);
        }
        outline
    }

    /// Iterates over `scope` and its ancestors, innermost first, excluding the file scope.
    pub fn iter_enclosing_scopes(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        let indices = std::iter::successors(Some(scope), |index| Some(self.0[*index].parent));
        indices.take_while(|index| *index != 0).map(|index| &self.0[index])
    }

    pub fn iter_statements(&self) -> impl Iterator<Item = &Statement> {
        self.0.iter().flat_map(|scope| &scope.statements)
    }

    fn scan_range(&mut self, text: &str, Range { start: mut offset, end }: Range<usize>) {
        let (mut open_scopes, mut statement, mut paren_depth) = (vec![0], Statement::default(), 0usize);
        while let Some(character) = text[offset..end].chars().next() {
            let rest = &text[offset..end];
            let measure_through =
                |needle: &str| rest[2..].find(needle).map_or(rest.len(), |found| 2 + found + needle.len());
            let is_comment = rest.starts_with("/*") || rest.starts_with("//");
            let length = match character {
                '/' if is_comment => measure_through(if rest.starts_with("/*") { "*/" } else { "\n" }),
                '#' | '@' if rest[1..].starts_with('{') => measure_through("}"),
                'u' if rest.starts_with("url(") && !rest[4..].trim_start().starts_with(['"', '\'']) => {
                    measure_through(")")
                }
                '"' | '\'' => measure_quoted_string(rest),
                '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
                _ => character.len_utf8(),
            };
            let scope = open_scopes[open_scopes.len() - 1];
            match character {
                '{' => {
                    let prelude = std::mem::take(&mut statement).into_trimmed();
                    open_scopes.push(if open_scopes.len() < MAX_NESTING_DEPTH { self.0.len() } else { scope });
                    self.0.push(Scope { parent: scope, prelude, statements: Vec::new() });
                    paren_depth = 0;
                }
                ';' | '}' if character == '}' || paren_depth == 0 => {
                    let completed = std::mem::take(&mut statement).into_trimmed();
                    self.0[scope].statements.extend(Some(completed).filter(|completed| !completed.text.is_empty()));
                    open_scopes.truncate((open_scopes.len() - usize::from(character == '}')).max(1));
                    paren_depth = 0;
                }
                _ if is_comment || (statement.text.is_empty() && character.is_whitespace()) => {}
                _ => {
                    paren_depth =
                        (paren_depth + usize::from(character == '(')).saturating_sub(usize::from(character == ')'));
                    statement.offset = if statement.text.is_empty() { offset } else { statement.offset };
                    statement.text.push_str(&rest[..length]);
                }
            }
            offset += length;
        }
    }
}

impl Statement {
    fn into_trimmed(mut self) -> Statement {
        self.text.truncate(self.text.trim_end().len());
        self
    }

    /// Returns the property name and value if the statement is a declaration.
    pub fn as_declaration(&self) -> Option<(&str, &str)> {
        self.text.split_once(':').map(|(name, value)| (name.trim_end(), value.trim_start()))
    }
}

/// Returns the byte length of the quoted string at the start of `text`. An unterminated string ends at the end of its
/// line.
pub fn measure_quoted_string(text: &str) -> usize {
    let (bytes, mut offset) = (text.as_bytes(), 1);
    while let Some(byte) = bytes.get(offset) {
        if *byte == bytes[0] || *byte == b'\n' {
            return offset + 1;
        }
        offset += if *byte == b'\\' { 2 } else { 1 };
    }
    text.len()
}

//! Classifies template tags as the start, a further branch, or the end of a block.

use std::collections::HashSet;

use super::template_tags::{Tag, TagKind};
use crate::html::Span;

/// `{% %}` statements that always need an end tag. Any other needs one if the document contains its end tag.
const BLOCK_STATEMENTS: &str = "if for block macro call filter with autoescape raw verbatim comment spaceless \
    blocktrans blocktranslate ifchanged ifequal ifnotequal unless case capture tablerow embed apply set";
const BRANCH_STATEMENTS: &str = "else elif elseif elsif empty when plural pluralize";
const GO_BLOCK_ACTIONS: &str = "if range with block define";
const PHP_BLOCK_KEYWORDS: &str = "if for foreach while switch";
/// The name of blocks that a bare `end` closes.
const END: &str = "end";
/// The name of blocks that `}` closes.
const BRACE: &str = "}";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Open,
    /// [`Role::Open`] if the document closes a block of the same name, and otherwise no marker.
    OpenIfClosed,
    Branch,
    Close,
}

/// A block boundary. A tag with several statements can have several.
pub struct Marker {
    pub role: Role,
    pub kind: TagKind,
    /// The block's name, or the keyword of a [`Role::Branch`].
    pub name: String,
    /// Of the tag.
    pub span: Span,
}

type Roles = Vec<(Role, String)>;

/// In source order. No result has the role [`Role::OpenIfClosed`].
pub fn find_markers(source: &str, tags: &[Tag]) -> Vec<Marker> {
    let code_tags = || tags.iter().filter(|tag| tag.is_terminated && !tag.is_comment);
    let get_code = |tag: &Tag| {
        source[tag.span.start + 2..tag.span.end - 2].trim_matches(|c: char| c.is_whitespace() || "-+~".contains(c))
    };
    // In other languages, `{{ end }}` prints a variable.
    let is_go = code_tags()
        .filter(|tag| tag.kind == TagKind::Expression)
        .any(|tag| get_code(tag).starts_with('.') || is_go_block(get_code(tag)));
    let (mut markers, mut literal_block) = (Vec::new(), None::<String>);
    for tag in code_tags() {
        let roles = match tag.kind {
            TagKind::Expression => classify_expression(get_code(tag), is_go).into_iter().collect(),
            TagKind::Statement => classify_statement(get_code(tag)).into_iter().collect(),
            TagKind::Php | TagKind::Scriptlet => classify_script(&strip_literals(get_code(tag)), tag.kind),
        };
        for (role, name) in roles {
            literal_block.take_if(|literal| role == Role::Close && *literal == name);
            if literal_block.is_some() {
                continue;
            }
            if tag.kind == TagKind::Statement && role == Role::Open && is_listed("raw verbatim comment", &name) {
                literal_block = Some(name.clone());
            }
            markers.push(Marker { role, kind: tag.kind, name, span: tag.span.clone() });
        }
    }
    let closers = markers.iter().filter(|marker| marker.role == Role::Close);
    let closed: HashSet<(TagKind, String)> = closers.map(|marker| (marker.kind, marker.name.clone())).collect();
    markers.retain(|marker| marker.role != Role::OpenIfClosed || closed.contains(&(marker.kind, marker.name.clone())));
    markers.iter_mut().filter(|marker| marker.role == Role::OpenIfClosed).for_each(|marker| marker.role = Role::Open);
    markers
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item == word)
}

/// The leading identifier of `code`, and the remainder without leading white space.
fn split_keyword(code: &str) -> (&str, &str) {
    let (keyword, rest) = code.split_at(code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len()));
    (keyword, rest.trim_start())
}

/// Jinja, Django, Twig, Liquid and Nunjucks.
fn classify_statement(code: &str) -> Option<(Role, String)> {
    let (keyword, rest) = split_keyword(code);
    let is_inline = match keyword {
        "set" => rest.split('|').next().is_some_and(|target| target.contains('=')),
        "trans" => rest.starts_with(['"', '\'']),
        "block" => rest.split_whitespace().skip(1).any(|word| !is_listed("scoped required", word)),
        _ => false,
    };
    let (role, name) = match keyword.strip_prefix("end") {
        Some(name) => (Role::Close, name.trim_start_matches('_')),
        None if is_inline => return None,
        None if is_listed(BRANCH_STATEMENTS, keyword) => (Role::Branch, keyword),
        None if is_listed(BLOCK_STATEMENTS, keyword) => (Role::Open, keyword),
        None => (Role::OpenIfClosed, keyword),
    };
    Some((role, name.to_owned()))
}

fn is_go_block(code: &str) -> bool {
    code.split_once(char::is_whitespace).is_some_and(|(keyword, rest)| {
        is_listed(GO_BLOCK_ACTIONS, keyword)
            && rest.trim_start().starts_with(|c: char| c.is_alphanumeric() || ".$(\"".contains(c))
    })
}

/// Handlebars, Mustache and Go.
fn classify_expression(code: &str, is_go: bool) -> Option<(Role, String)> {
    let name = code.trim_start_matches(['#', '^', '/', '>', '*', '<', '$']).split_whitespace().next();
    let (role, name) = match (code.chars().next()?, name) {
        ('^', None) => (Role::Branch, "else"),
        ('#' | '^', Some(name)) => (Role::Open, name),
        ('<' | '$', Some(name)) => (Role::OpenIfClosed, name),
        ('/', Some(name)) if !code.starts_with("/*") => (Role::Close, name),
        (_, Some("else")) => (Role::Branch, if code == "else" { code } else { "else if" }),
        _ if is_go && code == END => (Role::Close, END),
        _ if is_go_block(code) => (Role::Open, END),
        _ => return None,
    };
    Some((role, name.to_owned()))
}

/// `code` in lower case, without comments and without the content of string literals.
fn strip_literals(code: &str) -> String {
    let (mut stripped, mut rest) = (String::new(), code);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '\'' | '`' => {
                let mut is_escaped = false;
                let is_closing = |c: char| {
                    let is_unescaped = !is_escaped;
                    is_escaped = is_unescaped && c == '\\';
                    is_unescaped && c == first
                };
                stripped.push('"');
                rest[1..].find(is_closing).map(|index| index + 2)
            }
            _ if rest.starts_with("/*") => rest.find("*/").map(|index| index + 2),
            _ if rest.starts_with("//") || rest.starts_with("# ") => rest.find('\n'),
            _ => {
                stripped.push(first.to_ascii_lowercase());
                Some(first.len_utf8())
            }
        };
        rest = &rest[length.unwrap_or(rest.len())..];
    }
    stripped
}

/// Blocks in braces (PHP, EJS, JSP), and those that keywords delimit.
fn classify_script(code: &str, kind: TagKind) -> Roles {
    let mut roles = Roles::new();
    let code = code.strip_prefix("php").unwrap_or(code).trim_matches(['=', '_']);
    // The semicolons in `for (;;)` do not end a PHP statement.
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        "{}".contains(c) || if kind == TagKind::Php { c == ';' && depth <= 0 } else { c == ';' || c == '\n' }
    };
    for statement in code.split_inclusive(is_separator).map(str::trim) {
        if kind == TagKind::Php {
            classify_php_statement(statement, &mut roles);
        } else if !statement.ends_with('{') {
            classify_ruby_statement(statement, &mut roles);
        }
        let is_continuation = is_listed("else elseif catch finally", split_keyword(statement).0);
        if statement.ends_with('}') {
            roles.push((Role::Close, BRACE.to_owned()));
        } else if statement.ends_with('{') {
            let closed = roles.pop_if(|(role, name)| is_continuation && *role == Role::Close && name == BRACE);
            roles.push((if closed.is_some() { Role::Branch } else { Role::Open }, BRACE.to_owned()));
        }
    }
    roles
}

/// PHP's alternative syntax: `if (…):`, `else:` and `endif`.
fn classify_php_statement(mut statement: &str, roles: &mut Roles) {
    loop {
        let (keyword, mut rest) = split_keyword(statement);
        if let Some(name) = keyword.strip_prefix("end").filter(|name| is_listed(PHP_BLOCK_KEYWORDS, name)) {
            return roles.push((Role::Close, name.to_owned()));
        }
        if rest.starts_with('(') {
            let mut depth = 0;
            let is_closing = |c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            };
            rest = rest.find(is_closing).map_or("", |index| rest[index + 1..].trim_start());
        }
        let role = match keyword {
            "else" | "elseif" => Role::Branch,
            _ if is_listed(PHP_BLOCK_KEYWORDS, keyword) => Role::Open,
            _ => return,
        };
        let Some(next) = rest.strip_prefix(':') else { return };
        roles.push((role, keyword.to_owned()));
        statement = next.trim_start();
    }
}

/// Ruby (ERB) and Elixir (EEx).
fn classify_ruby_statement(statement: &str, roles: &mut Roles) {
    let statement = statement.trim_end_matches([';', '}']).trim_end();
    let (keyword, rest) = split_keyword(statement);
    let without_parameters = statement.strip_suffix('|').and_then(|head| Some(head.rsplit_once('|')?.0));
    let last_word = without_parameters.unwrap_or(statement).split_whitespace().next_back();
    let is_block_keyword = is_listed("if unless case while until for begin def", keyword) && !rest.ends_with(':');
    let (role, name) = match keyword {
        END if !rest.starts_with(['=', ':']) => (Role::Close, END),
        _ if last_word == Some(END) => return,
        _ if last_word == Some("do") || (last_word == Some("->") && statement.contains(" fn ")) => (Role::Open, END),
        // In JavaScript and Java, `if (…)` without a brace opens no block.
        _ if is_block_keyword && rest.starts_with('(') => (Role::OpenIfClosed, END),
        _ if is_block_keyword => (Role::Open, END),
        "else" if rest.is_empty() => (Role::Branch, keyword),
        "elsif" | "when" | "rescue" | "ensure" => (Role::Branch, keyword),
        _ => return,
    };
    roles.push((role, name.to_owned()));
}

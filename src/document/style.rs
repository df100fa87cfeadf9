//! Merges declarations into a `style` attribute without modifying its other bytes.

use super::splice;
use super::template_tags::TemplateSyntax;
use crate::html::Span;
use crate::html::text::{self, Decoding};

/// Each declaration requires one pass over the attribute.
const MAX_DECLARATIONS: usize = 500;
/// Shorthands, each with the prefixes of the properties that it sets but that do not share its name.
const SHORTHANDS: [(&str, &[&str]); 9] = [
    ("all", &[""]),
    ("font", &["line-height"]),
    ("inset", &["top", "right", "bottom", "left"]),
    ("gap", &["row-gap", "column-gap"]),
    ("columns", &["column-"]),
    ("place-", &["align-", "justify-"]),
    ("flex-flow", &["flex-direction", "flex-wrap"]),
    ("grid-area", &["grid-row", "grid-column"]),
    ("white-space", &["text-wrap"]),
];

struct InlineDeclaration {
    /// Lowercase, unless it is a custom property. Empty if the text is not a declaration.
    property: String,
    /// Decoded and trimmed.
    value: String,
    /// Excludes leading whitespace and comments.
    span: Span,
    /// The number of colons outside quotes and brackets.
    colon_count: usize,
    /// The offset at which the next declaration begins.
    next_offset: usize,
}

/// Merges the declarations in `content` into `source_value`. `source_value` and the result are the attribute value in
/// its escaped source form. A declaration replaces the one that it overrides in place, unless a later declaration would
/// then win. A declaration without a value removes its property.
pub fn merge_declarations(
    source_value: &str,
    content: &str,
    escape: impl Fn(&str) -> String,
    syntax: &TemplateSyntax,
) -> Result<String, &'static str> {
    let requested = parse_declarations(&syntax.mask_css_separators(content), Decoding::Raw)
        .ok_or("leaves a quote, a bracket or a comment open")?;
    if requested.iter().any(|declaration| declaration.property.is_empty() || declaration.is_missing_semicolon()) {
        return Err("is not a list of `property: value` declarations with `;` between them");
    }
    if requested.len() > MAX_DECLARATIONS {
        return Err("has more than 500 declarations; use set_attribute");
    }
    requested.iter().try_fold(source_value.to_owned(), |source_value, new| {
        let old = parse_declarations(&syntax.mask_css_separators(&source_value), Decoding::Attribute)
            .ok_or("cannot be merged, since the existing style leaves a quote or a bracket open; use set_attribute")?;
        let takes_precedence = |old: &InlineDeclaration| {
            old.is_important() && old.property != new.property && has_property_overlap(&old.property, &new.property)
        };
        if !new.is_important() && !new.value.is_empty() && old.iter().any(takes_precedence) {
            return Err("would be overridden by an existing `!important` declaration; add `!important`, or remove that declaration");
        }
        Ok(merge_declaration(&source_value, &old, new, &escape(&content[new.span.clone()])))
    })
}

fn merge_declaration(
    source_value: &str,
    old: &[InlineDeclaration],
    new: &InlineDeclaration,
    escaped_text: &str,
) -> String {
    let is_same = |declaration: &InlineDeclaration| declaration.property == new.property;
    let is_effective =
        |index: &usize| !old[index + 1..].iter().any(|later| has_property_overlap(&later.property, &new.property));
    let replace_index = old.iter().rposition(is_same).filter(is_effective).filter(|_| !new.value.is_empty());
    let edits = old.iter().enumerate().filter(|(_, old)| is_same(old)).filter_map(|(index, old)| match replace_index {
        Some(replace_index) if replace_index == index => {
            (old.value != new.value).then(|| (old.span.clone(), escaped_text))
        }
        // An earlier declaration is preserved as a fallback, unless it is important and would win.
        Some(_) if !old.is_important() => None,
        _ => Some((old.span.start..old.next_offset, "")),
    });
    let (merged, splices) = splice::apply_edits(source_value, edits);
    let trimmed = merged.trim_ascii_end();
    if replace_index.is_some() || new.value.is_empty() {
        return if splices.last().is_some_and(|last| last.new.start == merged.len()) {
            trimmed.to_owned()
        } else {
            merged
        };
    }
    match text::decode_characters(trimmed, Decoding::Attribute).last() {
        None => escaped_text.to_owned(),
        Some((_, ';')) => format!("{trimmed} {escaped_text};"),
        Some(_) => format!("{trimmed}; {escaped_text}"),
    }
}

/// Returns whether either property may set the other, as `border-color` sets `border-top-color`.
fn has_property_overlap(property: &str, other_property: &str) -> bool {
    let covers = |shorthand: &str, longhand: &str| {
        let (mut words, has_same_prefix) =
            (longhand.split('-'), shorthand.split('-').next() == longhand.split('-').next());
        (has_same_prefix && shorthand.split('-').all(|word| words.any(|found| found == word)))
            || SHORTHANDS.iter().any(|(name, parts)| {
                (shorthand == *name || name.ends_with('-') && shorthand.starts_with(name))
                    && parts.iter().any(|part| longhand.starts_with(part))
            })
    };
    ![property, other_property].iter().any(|name| name.is_empty() || name.starts_with("--"))
        && (covers(property, other_property)
            || covers(other_property, property)
            || shares_box_longhand(property, other_property))
}

/// Returns whether two box properties share a longhand, as `border-top` and `border-color` do. A logical side may map
/// to any physical side.
fn shares_box_longhand(property: &str, other_property: &str) -> bool {
    let get_family = |name: &str| {
        ["border", "margin", "padding"].into_iter().find(|component| name.split('-').next() == Some(component))
    };
    let find_keyword = |name: &str, words: &[&'static str]| {
        words.iter().copied().find(|word| name.split('-').any(|component| component == *word))
    };
    let is_compatible =
        |words| find_keyword(property, words).zip(find_keyword(other_property, words)).is_none_or(|(a, b)| a == b);
    let is_unrelated = [property, other_property]
        .iter()
        .any(|name| find_keyword(name, &["radius", "image", "collapse", "spacing"]).is_some());
    get_family(property).is_some()
        && get_family(property) == get_family(other_property)
        && !is_unrelated
        && is_compatible(&["top", "right", "bottom", "left"])
        && is_compatible(&["width", "style", "color"])
}

/// Returns `None` if `source` ends inside a string, a bracket or a comment.
fn parse_declarations(source: &str, decoding: Decoding) -> Option<Vec<InlineDeclaration>> {
    let (mut declarations, mut characters) =
        (Vec::<InlineDeclaration>::new(), text::decode_characters(source, decoding).peekable());
    let (mut decoded_text, mut span, mut depth, mut quote) = (String::new(), None::<Span>, 0usize, None);
    let mut colon_count = 0;
    loop {
        let next = characters.next();
        match next {
            None if depth > 0 || quote.is_some() => return None,
            None | Some((_, ';')) if depth == 0 && quote.is_none() => {
                declarations.extend(span.take().map(|span| {
                    InlineDeclaration::from_text(&decoded_text, span, std::mem::take(&mut colon_count), source.len())
                }));
                decoded_text.clear();
                if next.is_none() {
                    return Some(declarations);
                }
                continue;
            }
            Some((_, '/')) if quote.is_none() && characters.next_if(|(_, c)| *c == '*').is_some() => {
                while characters.next()?.1 != '*' || characters.next_if(|(_, c)| *c == '/').is_none() {}
                continue;
            }
            _ => {}
        }
        let (offset, character) = next?;
        decoded_text.push(character);
        match (character, quote) {
            ('\\', _) => decoded_text.push(characters.next()?.1),
            (_, Some(open)) => quote = Some(open).filter(|open| *open != character),
            ('"' | '\'', _) => quote = Some(character),
            // Characters inside an unquoted `url()` have no syntactic meaning.
            ('(', _)
                if decoded_text.as_bytes().last_chunk::<4>().is_some_and(|word| word.eq_ignore_ascii_case(b"url("))
                    && characters.peek().is_some_and(|(_, c)| !" \"'".contains(*c)) =>
            {
                quote = Some(')');
            }
            (':', _) => colon_count += usize::from(depth == 0),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth = depth.saturating_sub(1),
            _ => {}
        }
        if !character.is_ascii_whitespace() {
            if let (None, Some(last)) = (&span, declarations.last_mut()) {
                last.next_offset = offset;
            }
            span.get_or_insert(offset..offset).end = characters.peek().map_or(source.len(), |(next, _)| *next);
        }
    }
}

impl InlineDeclaration {
    fn is_important(&self) -> bool {
        self.value.to_ascii_lowercase().ends_with("important")
    }

    /// Returns whether the value includes the next declaration because a semicolon is missing.
    fn is_missing_semicolon(&self) -> bool {
        let allows_colons = self.property.starts_with("--") || self.value.starts_with("progid:");
        !allows_colons && self.colon_count > 1
    }

    fn from_text(decoded_text: &str, span: Span, colon_count: usize, next_offset: usize) -> InlineDeclaration {
        let (name, value) = decoded_text.split_once(':').map_or(("", ""), |(name, value)| (name.trim(), value.trim()));
        let property = match name {
            _ if !name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_') => String::new(),
            _ if name.starts_with("--") => name.to_owned(),
            _ => name.to_ascii_lowercase(),
        };
        InlineDeclaration { property, value: value.to_owned(), span, colon_count, next_offset }
    }
}

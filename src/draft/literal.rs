//! Parses the parts of a note that are used verbatim: replacement text, CSS declarations and formats.

use std::ops::Range;

use super::context::DraftContext;
use super::correction::{self, TextReplacement};
use super::lexer::{self, is_chinese, to_half_width};
use super::reference_node::is_numeric_text;
use super::tokens::{self, Token, has_any_mark};
use super::vocabulary::{self, Literal, Mark, PhraseMeaning, Topic, Unit};
use super::{disambiguation, formats};
use crate::sort::StableSort;

const MAX_DECLARATION_WORDS: usize = 5;
/// An unquoted word after 改成 is taken for a label only if the current text has at most this many characters.
const MAX_LABEL_LENGTH: usize = 24;

/// Like `tokenize_note`, but each verbatim span becomes one token, so that its words are not parsed as keywords.
pub fn tokenize_with_literals(note: &[char], names: &[String], context: &DraftContext) -> Vec<Token> {
    // A note on "null" that mentions a dash asks for the usual sign of a missing value.
    let mentions_dash = ["dash", "横杠", "横线", "用 -", "用-", "成 -", "成-", "示 -", "示-"]
        .iter()
        .any(|word| String::from_iter(note).contains(word));
    if mentions_dash && ["null", "undefined", "NaN"].contains(&context.get_text()) {
        return vec![Token::from_meaning(PhraseMeaning::Switch("text() matches /^[-–—]+$/"), 0..note.len())];
    }
    let mut literal_tokens = parse_declarations(note, context);
    let mut remainder = note.to_vec();
    literal_tokens.iter().for_each(|token| remainder[token.span.clone()].fill(' '));
    let formatted_node = context.layout.column.members.first().filter(|_| context.description.tag == "th");
    let formatted_text = formatted_node.map_or(context.get_text(), |node| &node.description.text);
    if formatted_text.contains(|c: char| c.is_ascii_digit()) {
        for (span, pattern) in formats::scan_formats(&remainder, formatted_text) {
            remainder[span.clone()].fill(' ');
            let meaning =
                pattern.map_or(PhraseMeaning::Filler, |pattern| PhraseMeaning::Literal(Literal::Format(pattern)));
            literal_tokens.push(Token::from_meaning(meaning, span));
        }
    }
    let mut tokens = tokens::tokenize_note(&remainder, names);
    disambiguation::disambiguate_tokens(&mut tokens);
    tokens.extend(literal_tokens);
    tokens.sort_stable_by_key(|token| token.span.start);
    if let Some(text_token) = parse_text_change(note, &tokens, context) {
        tokens.retain(|token| token.span.end <= text_token.span.start || token.span.start >= text_token.span.end);
        tokens.insert(tokens.partition_point(|token| token.span.start < text_token.span.start), text_token);
    }
    tokens
}

/// Parses declarations such as `line-height: 1.5`. The colon is optional if the value is unambiguous, as in `padding
/// 8px 16px`.
fn parse_declarations(note: &[char], context: &DraftContext) -> Vec<Token> {
    let chars: Vec<char> = note.iter().copied().map(to_half_width).collect();
    let is_name_char = |c: &char| c.is_ascii_alphabetic() || *c == '-';
    let starts = (0..chars.len())
        .filter(|index| is_name_char(&chars[*index]) && (*index == 0 || !is_name_char(&chars[index - 1])));
    let parse_declaration = |start: usize| {
        let name: String = chars[start..].iter().take_while(|c| is_name_char(c)).collect::<String>().to_lowercase();
        context.snapshot.styles.get(&name)?;
        let name_end = start + name.len();
        let value_start = name_end + chars[name_end..].iter().take_while(|c| matches!(c, ' ' | ':')).count();
        let mut depth = 0;
        let is_value_char = |c: &&char| {
            depth += i32::from(**c == '(') - i32::from(**c == ')');
            c.is_ascii() && depth >= 0 && !matches!(c, ';' | '\n' | '`' | '}' | '!') && (depth > 0 || **c != ',')
        };
        let value: String = chars[value_start..].iter().take_while(is_value_char).collect();
        let value = value.split(" and ").next().unwrap_or_default();
        let (end, value) = (value_start + value.len(), value.trim().trim_end_matches('.'));
        let words: Vec<&str> = value.split(' ').collect();
        let is_css_value = |word: &&str| {
            word.contains(|c: char| c.is_ascii_digit() || matches!(c, '#' | '('))
                || ["solid", "dashed", "auto"].contains(word)
        };
        let is_quality_word = |word: &str| {
            vocabulary::look_up_phrase(word)
                .is_some_and(|meanings| meanings.iter().any(|meaning| matches!(meaning, PhraseMeaning::Quality(..))))
        };
        let has_colon = chars[name_end..value_start].contains(&':');
        let is_declaration = match words[..] {
            [""] => false,
            [word] => (has_colon && !is_quality_word(word)) || (name.starts_with("margin-") && is_css_value(&word)),
            _ => {
                words.len() <= MAX_DECLARATION_WORDS
                    && if has_colon { is_css_value(&words[0]) } else { words.iter().all(is_css_value) }
            }
        };
        // Sizes and gaps are asserted as measurements, regardless of which declaration the fix uses.
        let is_measured = ["width", "height", "gap"].contains(&name.as_str()) && is_css_value(&words[0]);
        // A color word names a family, which the color rule handles.
        let is_color_word =
            words.len() == 1 && !is_css_value(&words[0]) && (name.ends_with("color") || name == "background");
        let literal = Literal::Declaration { property: name, value: value.to_owned() };
        (is_declaration && !is_measured && !is_color_word)
            .then(|| Token::from_meaning(PhraseMeaning::Literal(literal), start..end))
    };
    starts.filter_map(parse_declaration).collect()
}

/// Parses a text replacement, such as "should say Save", `"Submit" -> "Send"` or 登陆应为登录.
fn parse_text_change(note: &[char], tokens: &[Token], context: &DraftContext) -> Option<Token> {
    let current_text = context.get_text();
    let quoted =
        parse_quoted_replacement(tokens, context).or_else(|| correction::infer_correction(note, tokens, current_text));
    let is_quoted = quoted.is_some();
    let (old_text, new_text, span) = quoted
        .or_else(|| parse_unquoted_replacement(note, tokens, current_text))
        .filter(|_| !current_text.is_empty() || context.is_field())?;
    // 改成下拉框 and "make it sortable" have the form of a replacement too.
    let is_in_span = |token: &&Token| span.contains(&token.span.start);
    let names_feature = tokens.iter().filter(is_in_span).any(|token| {
        token.has_mark(Mark::Unsupported) || token.as_element_kind().is_some() || token.has_mark(Mark::Column)
    });
    let mentions_text =
        has_any_mark(tokens, &[Mark::Quotative, Mark::Wording, Mark::Typo, Mark::Text]) || old_text.is_some();
    let is_label =
        current_text.chars().count() <= MAX_LABEL_LENGTH && !context.is_field() && context.description.tag != "td";
    let is_name = !new_text.starts_with(|c: char| c.is_ascii_lowercase());
    // A label has few function words, and a part of the current text is more likely quoted than requested.
    let new_tokens = tokens::tokenize_note(&new_text.chars().collect::<Vec<_>>(), &[]);
    let is_sentence = !new_text.is_ascii()
        && has_any_mark(
            &new_tokens,
            &[Mark::AtMost, Mark::Too, Mark::Copula, Mark::With, Mark::This, Mark::Unsupported, Mark::Each],
        )
        && !note.iter().any(|c| matches!(c, ':' | '：'));
    let is_excerpt = old_text.is_none()
        && current_text.contains(&new_text)
        && !has_any_mark(tokens, &[Mark::Only, Mark::Become])
        && !note.contains(&'：');
    let is_certain = is_quoted
        || !is_sentence
            && !is_excerpt
            && (has_any_mark(tokens, &[Mark::Quotative, Mark::Typo])
                || old_text.is_some()
                || [&new_text, current_text].iter().all(|text| text.chars().take(2).any(|c| c.is_ascii_digit()))
                || has_any_mark(tokens, &[Mark::Wording]) && is_name
                || (!names_feature && is_name && (mentions_text || is_label) && !is_numeric_text(current_text)));
    Some(Token::from_meaning(PhraseMeaning::Literal(Literal::Text { old_text, new_text, is_guess: !is_certain }), span))
}

fn parse_quoted_replacement(tokens: &[Token], context: &DraftContext) -> Option<TextReplacement> {
    let current_text = context.get_text();
    let quotes: Vec<(usize, &str)> = tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.is_quoted)
        .filter_map(|(index, token)| Some((index, token.as_text()?)))
        .collect();
    let is_preceded_by = |index: usize, marks: &[Mark]| has_any_mark(&tokens[index.saturating_sub(2)..index], marks);
    let is_introduced = |index: usize| {
        let is_text_note = !tokens.iter().any(Token::describes_style);
        is_preceded_by(index, &[Mark::Quotative, Mark::Become, Mark::Wording, Mark::Add])
            || (is_text_note
                && has_any_mark(&tokens[index.saturating_sub(2)..tokens.len().min(index + 2)], &[Mark::Only]))
            || (is_text_note && is_preceded_by(index, &[Mark::Obligation]))
            || (is_preceded_by(index, &[Mark::Be])
                && has_any_mark(tokens, &[Mark::Change, Mark::Request])
                && !tokens.iter().any(Token::describes_style))
    };
    let mentions_style =
        tokens.iter().any(|token| token.as_noun() == Some(Topic::FontFamily) || token.has_mark(Mark::Same));
    let is_new = |(index, quoted_text): &&(usize, &str)| {
        let names_other_element = context.layout.related.iter().any(|node| node.description.text.contains(quoted_text))
            && tokens.iter().any(|token| token.is_predicate() || token.has_mark(Mark::Locative));
        *quoted_text != current_text
            && !is_preceded_by(*index, &[Mark::Former, Mark::Not, Mark::Instead])
            && !(names_other_element && has_any_mark(tokens, &[Mark::Same]))
            && (is_introduced(*index)
                || !(current_text.to_lowercase().contains(&quoted_text.to_lowercase())
                    && tokens.iter().any(Token::is_unknown)
                    || current_text.contains(quoted_text)
                    || names_other_element
                    || mentions_style))
    };
    let new_text = quotes.iter().rfind(is_new);
    let old_text = quotes.iter().find(|quote| Some(*quote) != new_text && current_text.contains(quote.1));
    let get_span = |old_index: usize, new_index: usize| {
        tokens[old_index.min(new_index)].span.start..tokens[old_index.max(new_index)].span.end
    };
    match (old_text, new_text) {
        (Some((old_index, old_text)), Some((new_index, new_text))) => {
            Some((Some((*old_text).to_owned()), (*new_text).to_owned(), get_span(*old_index, *new_index)))
        }
        (None, Some((index, new_text))) => Some((
            None,
            (*new_text).to_owned(),
            get_span(index.saturating_sub(usize::from(!is_preceded_by(*index, &[Mark::Add]))), *index),
        )),
        (Some((_, old_text)), None)
            if *old_text != current_text
                && has_any_mark(tokens, &[Mark::Remove])
                && !tokens.iter().any(Token::describes_style) =>
        {
            Some((Some((*old_text).to_owned()), String::new(), get_span(0, tokens.len() - 1)))
        }
        _ => None,
    }
}

fn parse_unquoted_replacement(note: &[char], tokens: &[Token], current_text: &str) -> Option<TextReplacement> {
    let extract_text =
        |span: Range<usize>| note[span].iter().collect::<String>().trim_matches([' ', ':', '：']).to_owned();
    let parse_replacement_at = |index: usize| {
        let (head, marker) = (&tokens[..index], &tokens[index]);
        let is_terminator = |token: &Token| {
            [Mark::TextSuffix, Mark::Break, Mark::Reason].iter().any(|mark| token.has_mark(*mark)) || token.key == "and"
        };
        let tail = tokens[index + 1..].split(is_terminator).next()?;
        // In 写清楚点：请输入标题 the text starts after the colon.
        let colon_index = tail
            .iter()
            .position(|token| token.key == ":")
            .filter(|index| *index > 0 && tail[index - 1].as_number().is_none());
        let tail = colon_index.map_or(tail, |index| &tail[index + 1..]);
        let span = tail.first()?.span.start..tail.last()?.span.end;
        let (old_text, new_text) =
            (find_matching_suffix(current_text, &extract_text(0..marker.span.start)), extract_text(span.clone()));
        let length =
            old_text.as_ref().map_or(0, |old_text| old_text.chars().count() + usize::from(old_text.is_ascii()));
        // 写 and "read" are common verbs, as in 要写好几行，高度翻倍.
        let is_common_verb = marker.has_mark(Mark::Quotative)
            && (marker.span.len() == 1 || marker.key.starts_with("read"))
            && !new_text.starts_with(|c: char| c.is_ascii_uppercase())
            && colon_index.is_none()
            && tokens.iter().any(|token| token.describes_style() && !span.contains(&token.span.start));
        let is_replacement = !is_common_verb
            && introduces_replacement(head, marker, tail, &new_text, old_text.as_deref())
            && !lexer::to_lookup_key(&new_text).is_empty()
            && new_text != current_text;
        is_replacement.then_some((old_text, new_text, marker.span.start.saturating_sub(length)..span.end))
    };
    (0..tokens.len()).rev().find_map(parse_replacement_at)
}

/// Returns the longest suffix of `head` that occurs in `current_text`.
fn find_matching_suffix(current_text: &str, head: &str) -> Option<String> {
    let starts_word = |index: &usize| !head[..*index].ends_with(|c: char| c.is_ascii_alphabetic());
    let suffixes = head.char_indices().map(|(index, _)| index).filter(starts_word).map(|index| head[index..].trim());
    suffixes.filter(|suffix| suffix.chars().count() > 1).find(|suffix| current_text.contains(suffix)).map(str::to_owned)
}

/// Returns whether `marker` introduces replacement text, as in 改成返回, rather than a style, as in 改成红色.
fn introduces_replacement(
    head: &[Token],
    marker: &Token,
    tail: &[Token],
    new_text: &str,
    old_text: Option<&str>,
) -> bool {
    let is_style = |token: &&Token| token.describes_style() || token.has_mark(Mark::Slightly);
    let style_length: usize = tail.iter().filter(is_style).map(|token| token.span.len()).sum();
    let length = new_text.chars().count();
    let mentions_style =
        head.iter().rev().take_while(|token| !token.has_mark(Mark::Break)).any(|token| token.as_noun().is_some());
    let has_unit = tail.iter().any(|token| token.as_number().is_some_and(|(_, unit)| unit == Unit::Px));
    let has_other_unit =
        tail[0].as_number().is_some_and(|(_, unit)| unit == Unit::None) && tail.get(1).is_some_and(Token::is_unknown);
    let is_numeric = has_any_mark(tail, &[Mark::Currency])
        || has_other_unit
        || old_text.is_some_and(|old_text| old_text.contains(|c: char| c.is_ascii_digit()));
    let is_text = !mentions_style
        && !has_unit
        && !tail.iter().any(|token| token.is_quoted || token.as_literal().is_some())
        && (style_length * 5 < length * 2 || is_numeric);
    let is_about_text = |token: &Token| matches!(token.as_switch(), Some(PhraseMeaning::Switch(assertions)) if assertions.starts_with("text"));
    let mentions_text = has_any_mark(head, &[Mark::Wording, Mark::Typo]) || head.iter().any(is_about_text);
    let is_name = is_numeric || new_text.starts_with(|c: char| c.is_ascii_uppercase());
    let is_description = tail.iter().all(Token::is_filler)
        || has_any_mark(tail, &[Mark::More])
        || has_any_mark(&tail[tail.len() - 1..], &[Mark::Slightly, Mark::Of]);
    let is_plain = !is_description && (style_length == 0 || (style_length == 1 && new_text.chars().all(is_chinese)));
    if marker.has_mark(Mark::Quotative) {
        !has_any_mark(head, &[Mark::Not])
            && !is_description
            && (is_name || is_text || (has_any_mark(head, &[Mark::Request]) && !has_any_mark(head, &[Mark::To])))
    } else if marker.has_mark(Mark::Become) || (old_text.is_some() && ["改", "换"].contains(&marker.key.as_str())) {
        (mentions_text
            && !mentions_style
            && !is_description
            && style_length < length
            && !tail.iter().any(|token| token.is_quoted))
            || (is_text && (is_plain || is_name || old_text.is_some()))
    } else if marker.has_mark(Mark::Be)
        && (mentions_text || !marker.has_mark(Mark::Copula))
        && (marker.key != "用" || mentions_text)
    {
        // "Line it up with Save" and "closer to Save" name a neighbor, not replacement text.
        let mentions_change = has_any_mark(head, &[Mark::Change]);
        let is_placement =
            has_any_mark(tail, &[Mark::Locative, Mark::First, Mark::Last]) || has_any_mark(head, &[Mark::Move]);
        let is_request =
            (!marker.has_mark(Mark::With) || mentions_change) && !is_placement && !has_any_mark(head, &[Mark::Swap]);
        is_text
            && is_request
            && ((mentions_text && !is_description) || is_name || (is_plain && (mentions_change || old_text.is_some())))
    } else {
        marker.has_mark(Mark::Wording) && tail[0].key == ":" && is_text
    }
}

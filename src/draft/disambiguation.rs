//! Replaces the meanings of a token where the tokens around it rule out those of the vocabulary.

use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Mark, Mood, PhraseMeaning, Topic, Unit};

pub fn disambiguate_tokens(tokens: &mut [Token]) {
    for index in 0..tokens.len() {
        if let Some(start) = find_location_start(tokens, index) {
            let is_border = tokens[index].as_noun() == Some(Topic::Border);
            for token in tokens[start..=index].iter_mut().filter(|token| token.describes_style()) {
                token.meanings = vec![if is_border { PhraseMeaning::Mark(Mark::Edge) } else { PhraseMeaning::Filler }];
            }
        } else if let Some(meanings) = resolve_meanings(tokens, index) {
            tokens[index].meanings = meanings;
        }
    }
}

/// Returns the meanings of the token at `index`, if they differ from those of its phrase.
fn resolve_meanings(tokens: &[Token], index: usize) -> Option<Vec<PhraseMeaning>> {
    let none = Token::default();
    let get_token =
        |offset: isize| index.checked_add_signed(offset).and_then(|index| tokens.get(index)).unwrap_or(&none);
    let (previous, token, next) = (get_token(-1), get_token(0), get_token(1));
    let skip_of = |offset: isize| get_token(if get_token(offset).has_mark(Mark::Of) { 2 * offset } else { offset });
    let has_mark = |token: &Token, marks: &[Mark]| has_any_mark(std::slice::from_ref(token), marks);
    let to_marks = |marks: &[Mark]| marks.iter().copied().map(PhraseMeaning::Mark).collect();
    let is_chinese = !token.key.is_ascii();
    Some(match token.as_noun() {
        _ if is_accidental_match(previous, token, next) => Vec::new(),
        // "Divider color" is one property.
        Some(Topic::Border) if skip_of(1).as_noun() == Some(Topic::Color) => {
            let others = token.meanings.iter().filter(|meaning| !matches!(meaning, PhraseMeaning::Noun(_)));
            others.cloned().chain([PhraseMeaning::Noun(Topic::BorderColor)]).collect()
        }
        Some(Topic::Color)
            if matches!(skip_of(-1).as_noun(), Some(Topic::BorderColor | Topic::Background | Topic::Shadow)) =>
        {
            vec![PhraseMeaning::Filler]
        }
        // In 文字和边框都标红, 和 and 都 are about properties, not elements.
        _ if is_chinese
            && token.has_mark(Mark::With)
            && previous.names_property()
            && next.names_property()
            && token.key != "离" =>
        {
            to_marks(&[Mark::Conjunction])
        }
        _ if token.has_mark(Mark::Each) && previous.names_property() && get_token(-2).has_mark(Mark::Conjunction) => {
            vec![PhraseMeaning::Filler]
        }
        // 都 is an adverb where no noun precedes it.
        _ if token.key == "都"
            && (index == 0 || previous.has_mark(Mark::Break))
            && tokens.iter().any(|other| other.has_mark(Mark::Past)) =>
        {
            vec![PhraseMeaning::Filler]
        }
        // "Lower then" is a misspelling, and in 比标题还大, 还 adds no request.
        _ if token.key == "then" && previous.key.ends_with("er") && previous.as_quality().is_some() => {
            to_marks(&[Mark::Than, Mark::With])
        }
        _ if token.has_mark(Mark::Also)
            && next.as_quality().is_some()
            && has_any_mark(&tokens[..index], &[Mark::Than]) =>
        {
            vec![PhraseMeaning::Filler]
        }
        // "The middle column" and "close icon" name elements.
        _ if (token.has_mark(Mark::Middle) || token.key == "close")
            && (next.names_element() || next.has_mark(Mark::Column)) =>
        {
            Vec::new()
        }
        // "It should go after the text" is not a removal, but "it should go" is.
        _ if token.has_mark(Mark::Remove) && token.has_mark(Mark::Placement) => {
            let has_destination = tokens[index + 1..].iter().take(4).any(|other| {
                other.as_side().is_some() || has_mark(other, &[Mark::First, Mark::Last, Mark::With, Mark::On])
            });
            to_marks(if has_destination { &[Mark::Placement, Mark::Request] } else { &[Mark::Remove] })
        }
        // "Knock the font down" is about an amount.
        _ if ["up", "down"].contains(&token.key.as_str())
            && !has_any_mark(tokens, &[Mark::Move])
            && tokens[..index].iter().rev().take(3).any(|other| other.as_noun().is_some()) =>
        {
            vec![PhraseMeaning::Quality(Mood::Imperative, Topic::Amount, if token.key == "up" { 1.0 } else { -1.0 })]
        }
        // 四张卡片
        _ if is_chinese
            && token.as_count().is_some_and(|count| count > 1.0)
            && previous.key != "第"
            && next.meanings.contains(&PhraseMeaning::Unit(Unit::Items)) =>
        {
            to_marks(&[Mark::Each, Mark::Plural])
        }
        // "Looks like a link" names no element of the page.
        _ if token.has_mark(Mark::Same)
            && token.has_mark(Mark::With)
            && (next.has_mark(Mark::Indefinite) || next.as_count() == Some(1.0)) =>
        {
            to_marks(&[Mark::Reason])
        }
        // "This gray is too dark"
        _ if token.as_color().is_some()
            && has_mark(previous, &[Mark::This, Mark::Article])
            && has_mark(next, &[Mark::Copula, Mark::Too, Mark::Perception]) =>
        {
            vec![PhraseMeaning::Noun(Topic::Color)]
        }
        _ => return None,
    })
}

/// Returns whether `token` is a keyword only by chance: a Chinese character inside an unknown word, such as 重 in 重置,
/// or a verb that is used as a noun, as in "delete is destructive" and "it is a drop".
fn is_accidental_match(previous: &Token, token: &Token, next: &Token) -> bool {
    if token.has_mark(Mark::Remove) || token.has_mark(Mark::Add) {
        return next.has_mark(Mark::Copula)
            || next.has_mark(Mark::Perception)
            || previous.has_mark(Mark::Indefinite)
            || (token.has_mark(Mark::Remove) && next.has_mark(Mark::Placement));
    }
    let is_character = |token: &Token| token.span.len() == 1 && !token.key.is_ascii();
    let has_unknown_neighbor = [previous, next].iter().any(|other| other.is_unknown() && is_character(other));
    let is_supported = [Mark::Too, Mark::More, Mark::Insufficient, Mark::Request, Mark::To, Mark::Same]
        .iter()
        .any(|mark| previous.has_mark(*mark))
        || next.has_mark(Mark::Slightly)
        || next.has_mark(Mark::Past)
        || next.as_number().is_some()
        || previous.as_noun().is_some();
    is_character(token)
        && (token.describes_style() || token.as_side().is_some())
        && has_unknown_neighbor
        && !is_supported
}

/// If the noun at `index` only gives a location, as in "hard to read on the dark background", returns the index at which
/// its modifiers start.
fn find_location_start(tokens: &[Token], index: usize) -> Option<usize> {
    let is_modifier = |token: &Token| token.is_nominal() || token.as_color().is_some() || token.as_quality().is_some();
    let article_index = tokens[..index].iter().rposition(|token| !is_modifier(token))?;
    let [.., verb, preposition, article] = &tokens[..=article_index] else { return None };
    let has_predicate =
        tokens[..article_index].iter().rev().take_while(|token| !token.has_mark(Mark::Break)).any(Token::is_predicate);
    let is_location = matches!(tokens[index].as_noun()?, Topic::Border | Topic::Background | Topic::Circle)
        && (article.has_mark(Mark::Article) || article.has_mark(Mark::This))
        && preposition
            .key
            .rsplit(' ')
            .next()
            .is_some_and(|word| ["on", "in", "into", "against", "to", "from", "inside"].contains(&word))
        && has_predicate
        && verb.as_color().is_none()
        && verb.as_number().is_none();
    is_location.then_some(article_index + 1)
}

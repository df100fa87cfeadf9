//! Infers a text replacement that no marker introduces, by comparing the words of a note with the element's text.

use std::ops::Range;

use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Literal, Mark, PhraseMeaning, Unit};

/// A shorter word that is one edit away from another is more likely to be a different word than a correction.
const MIN_CORRECTED_LENGTH: usize = 4;

/// The old text if the note gives it, the new text, and the span of the note that contains them.
pub type TextReplacement = (Option<String>, String, Range<usize>);

/// Matches "wrong, month" on "per mounth", "should be 2025" on "© 2019", "cap it at 99+" and "duplicated word".
pub fn infer_correction(note: &[char], tokens: &[Token], current_text: &str) -> Option<TextReplacement> {
    let is_style = |token: &Token| {
        let is_case = matches!(token.as_literal(), Some(PhraseMeaning::Literal(Literal::Case(_))));
        token.describes_style() && !is_case && token.as_number().is_none_or(|(_, unit)| unit != Unit::None)
    };
    if let Some(replacement) = parse_contrast(note, current_text).or_else(|| parse_regrouped_digits(note, current_text))
    {
        return Some(replacement);
    } else if tokens.iter().any(|token| is_style(token) && !token.has_mark(Mark::Middle)) {
        return None;
    }
    let (note_words, text_words) = (split_words(note), split_words(&current_text.chars().collect::<Vec<_>>()));
    let replace = |old: &str, new: &str| Some((Some(old.to_owned()), new.to_owned(), 0..note.len()));
    if has_any_mark(tokens, &[Mark::Duplicate, Mark::Typo])
        && let Some([(word, _), _]) = text_words.windows(2).find(|pair| pair[0].0 == pair[1].0)
    {
        return replace(&format!("{word} {word}"), word);
    }
    let is_number = |(word, _): &&(String, Range<usize>)| word.parse::<u64>().is_ok();
    let (old_numbers, new_numbers): (Vec<_>, Vec<_>) =
        note_words.iter().filter(is_number).partition(|(word, _)| text_words.iter().any(|(other, _)| other == word));
    if let ([(old, _)], [(new, _)]) = (&old_numbers[..], &new_numbers[..])
        && has_any_mark(tokens, &[Mark::Not, Mark::Former])
    {
        return replace(old, new);
    }
    let is_removal = has_any_mark(tokens, &[Mark::Remove, Mark::Needless]);
    note_words.iter().rev().find_map(|(word, span)| {
        if is_removal {
            let start = span.start - usize::from(span.start > 0 && "[(#".contains(note[span.start - 1]));
            let affix: String = note[start..].iter().take_while(|c| c.is_ascii_graphic() && **c != ',').collect();
            let is_affix =
                affix != current_text && (current_text.starts_with(&affix) || current_text.ends_with(&affix));
            return replace(&affix, "").filter(|_| is_affix && has_any_mark(tokens, &[Mark::Affix]));
        }
        if note.get(span.end) == Some(&'+') && word.parse::<u64>().ok()? < current_text.parse().ok()? {
            return replace(current_text, &format!("{word}+"));
        }
        let is_keyword = tokens
            .iter()
            .any(|token| token.span.contains(&span.start) && !token.is_nominal() && token.as_number().is_none());
        let mut old_words = text_words.iter().filter(|(old_word, _)| is_correction_of(word, old_word));
        let (old_word, _) = old_words.next().filter(|_| old_words.next().is_none() && !is_keyword)?;
        // The correction of a capitalized word is capitalized too.
        let is_capitalized = old_word.starts_with(char::is_uppercase) && !word.contains(char::is_uppercase);
        replace(old_word, &if is_capitalized { old_word[..1].to_owned() + &word[1..] } else { word.clone() })
            .filter(|_| text_words.iter().all(|(other, _)| other != word))
    })
}

/// Parses "lose, not loose" or 是阈值，不是阀值, where the second word is in `current_text` and resembles the first.
fn parse_contrast(note: &[char], current_text: &str) -> Option<TextReplacement> {
    let text = String::from_iter(note);
    let (before, after) =
        [" not ", " instead of ", "而不是", "不是"].into_iter().find_map(|separator| text.split_once(separator))?;
    let is_separator = |c: char| !c.is_alphanumeric() && c != '\'';
    let old = after.split(is_separator).find(|word| !word.is_empty()).filter(|word| current_text.contains(word))?;
    let new = before.rsplit(is_separator).find(|word| !word.is_empty())?;
    let start = if new.is_ascii() { 0 } else { new.char_indices().rev().nth(old.chars().count() - 1)?.0 };
    let shared_count = new[start..].chars().filter(|c| old.contains(*c)).count();
    (2 * shared_count >= old.chars().count()
        && (!new.is_ascii() || new.starts_with(old.get(..1)?))
        && !current_text.contains(&format!(" {} ", &new[start..]))
        && &new[start..] != old)
        .then(|| (Some(old.to_owned()), new[start..].to_owned(), 0..note.len()))
}

/// Finds the digits of `current_text` with other punctuation, as in "format as (202) 555-0143".
fn parse_regrouped_digits(note: &[char], current_text: &str) -> Option<TextReplacement> {
    let get_digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let runs = note
        .split(|c| !c.is_ascii_digit() && !" ()-+".contains(*c))
        .map(|run| String::from_iter(run).trim().to_owned());
    let new_text = runs.into_iter().find(|run| run != current_text && get_digits(run) == get_digits(current_text))?;
    (get_digits(current_text).len() > 6 && !current_text.contains(char::is_alphabetic))
        .then(|| (Some(current_text.to_owned()), new_text, 0..note.len()))
}

/// Returns the runs of ASCII letters and digits in `text`, with their spans.
fn split_words(text: &[char]) -> Vec<(String, Range<usize>)> {
    let mut start = 0;
    let runs = text.split(|c| !c.is_ascii_alphanumeric()).map(|run| {
        start += run.len() + 1;
        (run.iter().collect::<String>(), start - run.len() - 1..start - 1)
    });
    runs.filter(|(word, _)| !word.is_empty()).collect()
}

/// Returns whether `new_word` is `old_word` with its inner capitals, a year, or a spelling mistake corrected.
fn is_correction_of(new_word: &str, old_word: &str) -> bool {
    let is_year = |word: &str| word.parse().is_ok_and(|year: u32| (1990..2100).contains(&year));
    if new_word.contains(|c: char| c.is_ascii_digit()) {
        return is_year(new_word) && is_year(old_word);
    } else if new_word.eq_ignore_ascii_case(old_word) {
        return new_word[1..].contains(char::is_uppercase);
    }
    // A word with another ending, such as a plural, only refers to the text.
    let (new, old) = (new_word.to_lowercase().into_bytes(), old_word.to_lowercase().into_bytes());
    let prefix_length = new.iter().zip(&old).take_while(|(a, b)| a == b).count();
    let suffix_length =
        new[prefix_length..].iter().rev().zip(old[prefix_length..].iter().rev()).take_while(|(a, b)| a == b).count();
    let edit_length = new.len().max(old.len()) - prefix_length - suffix_length;
    new.len().min(old.len()) >= MIN_CORRECTED_LENGTH
        && prefix_length > 0
        && suffix_length > 0
        && edit_length <= 1 + usize::from(new.len() > 5)
}

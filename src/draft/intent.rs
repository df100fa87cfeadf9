//! One change that a note requests, and how a later intent refines an earlier one.

use super::quantity::Quantity;
use super::tokens::{Token, has_any_mark};
use super::vocabulary::{Mark, Mood, PhraseMeaning, Topic, Unit};
use crate::geometry::Side;

#[derive(Debug, Clone)]
pub struct Intent {
    pub topic: Topic,
    /// 1 for an increase, -1 for a decrease, and 0 if the note gives no direction.
    pub sign: f64,
    /// The mood of the quality word that determined `sign`.
    pub mood: Option<Mood>,
    /// Whether the note requests complete removal, as in "no border".
    pub is_negated: bool,
    pub numbers: Vec<Quantity>,
    /// The color, switch, direction or literal that the note names.
    pub meaning: Option<PhraseMeaning>,
    /// The tokens of the note segments that this intent was parsed from.
    pub tokens: Vec<Token>,
    pub role: Role,
    /// Whether a conjunction such as "and" sets the intent apart from the earlier ones.
    pub is_coordinated: bool,
    /// Whether the intent's segment has a word that may alter its meaning.
    pub has_unaccounted_word: bool,
    /// Whether the intent's segment is background, so that the intent counts only in the absence of a request.
    pub is_incidental: bool,
    /// Whether any segment of the note compares the target element with another.
    pub has_reference: bool,
    /// The index of the intent's token within its segment.
    pub token_index: usize,
}

/// The function of an intent within its note, in descending order of authority.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Says what to do: "make it wider".
    Request,
    /// Says what is wrong: "too narrow".
    Complaint,
    /// Says why: "so that the name fits".
    Reason,
    /// Says what must stay as it is: "keep the height".
    Constraint,
}

impl Intent {
    pub fn has_any_mark(&self, marks: &[Mark]) -> bool {
        has_any_mark(&self.tokens, marks)
    }

    /// Returns whether the note explicitly asks to get rid of what the intent names.
    pub fn is_forbidden(&self) -> bool {
        self.has_any_mark(&[Mark::Remove, Mark::Forbid, Mark::Needless])
    }

    pub fn find_side(&self) -> Option<Side> {
        self.tokens.iter().find_map(Token::as_side)
    }

    pub fn get_last_number(&self) -> Option<Quantity> {
        self.numbers.last().copied()
    }

    pub fn with_topic(&self, topic: Topic) -> Intent {
        Intent { topic, ..self.clone() }
    }

    pub fn with_marks(&self, marks: &[Mark]) -> Intent {
        let mut intent = self.clone();
        intent.tokens.extend(marks.iter().map(|mark| Token::from_meaning(PhraseMeaning::Mark(*mark), 0..0)));
        intent
    }

    pub fn with_sign(&self, sign: f64) -> Intent {
        Intent { sign, is_negated: false, ..self.clone() }
    }

    /// Returns whether the intent is unlikely to come from a keyword in another sense: it has a length or a literal, or
    /// is the request for a property that it names.
    pub fn is_explicit(&self) -> bool {
        let is_exact_color = matches!(&self.meaning, Some(PhraseMeaning::Color(value)) if value.starts_with('#'));
        let names_topic = self.tokens.iter().any(|token| token.as_noun() == Some(self.topic));
        is_exact_color
            || self.numbers.iter().any(|number| number.unit != Unit::None)
            || matches!(self.topic, Topic::Literal | Topic::Switch | Topic::Icon | Topic::Removal)
            || (names_topic
                && !matches!(self.topic, Topic::Align | Topic::Center | Topic::Wrap | Topic::Inline | Topic::Stack))
    }

    /// Returns whether the intent names a topic but no value or direction.
    pub fn is_unspecified(&self) -> bool {
        self.sign == 0.0 && self.numbers.is_empty() && self.meaning.is_none() && !self.has_any_mark(&[Mark::Same])
    }

    /// Returns whether the note asks for the opposite of what it names, as in "do not underline it".
    pub fn is_rejected(&self) -> bool {
        self.is_negated || self.has_any_mark(&[Mark::Question])
    }

    /// Returns whether this intent removes the style that `earlier` complains of, as in "the shadow is ugly, remove it".
    pub fn is_removal_of(&self, earlier: &Intent) -> bool {
        use Topic::*;
        let is_removable = matches!(
            earlier.topic,
            Scrollbar | Shadow | Border | BorderColor | Background | Switch | Ellipsis | Decimals | Seconds | Padding
        );
        self.topic == Removal
            && is_removable
            && earlier.role == Role::Complaint
            && !self.tokens.iter().any(Token::is_nominal)
    }

    /// Returns whether this intent adds detail to `earlier`, as in "too small, make it 18px".
    pub fn is_continuation_of(&self, earlier: &Intent) -> bool {
        use Topic::*;
        let has_different_side = self.find_side().zip(earlier.find_side()).is_some_and(|(a, b)| a != b);
        let has_different_axes = [Mark::Horizontal, Mark::Vertical]
            .map(|axis| self.has_any_mark(&[axis]) != earlier.has_any_mark(&[axis]))
            == [true; 2];
        let has_value =
            |intent: &Intent| intent.role == Role::Request && (intent.meaning.is_some() || !intent.numbers.is_empty());
        if self.role >= Role::Reason || earlier.role >= Role::Reason {
            return false;
        }
        match (earlier.topic, self.topic) {
            (Move, Amount) => earlier.numbers.is_empty(),
            (Removal, Removal) => true,
            (Switch | Literal | Removal, _) | (_, Switch | Literal) => false,
            _ if has_value(self) && has_value(earlier) => false,
            (a, b) if a == b => !has_different_side && !has_different_axes,
            (Color | Background | BorderColor | Prominence | Legibility | Fit | Align | Center | Wrap, Amount)
            | (Inline | Ellipsis | FontFamily | Overlap | Scrollbar | Circle | Pill | Order | Icon, Amount) => {
                self.numbers.is_empty()
            }
            (Border | Shadow, Color) => {
                earlier.role == Role::Complaint && self.meaning.is_none() && !self.is_coordinated
            }
            (Background | BorderColor, Color) => earlier.meaning.is_none() && !self.has_any_mark(&[Mark::Text]),
            (
                Gap | Padding | LineHeight | LetterSpacing | Radius | Border | Shadow | FontSize | Width | Height,
                Size,
            ) => {
                !self.has_any_mark(&[Mark::Text])
                    && !self.is_coordinated
                    && earlier.numbers.is_empty()
                    && earlier.role == Role::Complaint
                    && self.role == Role::Request
            }
            (Legibility | Prominence, Similarity) => false,
            (_, Similarity) => !self.is_coordinated || earlier.role == Role::Complaint,
            (_, Amount) => !self.is_coordinated || earlier.numbers.is_empty(),
            (Align, Center) | (Center, Align) => {
                earlier.find_side().is_none() || earlier.role == Role::Complaint || !self.is_coordinated
            }
            (Size, FontSize) | (Gap, Padding | LineHeight) => !self.is_coordinated && earlier.numbers.is_empty(),
            _ => false,
        }
    }

    /// Merges `later` into this intent. A complaint does not override the value of a request.
    pub fn merge_intent(&mut self, later: Intent) {
        // In "not centered, align it left" the later intent replaces this one.
        if self.topic == Topic::Center
            && later.topic == Topic::Align
            && later.role == Role::Request
            && (later.find_side().is_some() || (self.role == Role::Complaint && self.sign == 0.0))
        {
            *self = later;
            return;
        }
        let is_alignment_to_side =
            self.topic == Topic::Align && (self.find_side().is_some() || self.role == Role::Request);
        if (later.role > self.role || later.is_negated) && is_alignment_to_side {
            return;
        }
        if matches!(later.topic, Topic::Center | Topic::FontSize | Topic::Padding | Topic::LineHeight) {
            self.topic = later.topic;
        }
        if later.role > self.role && !self.is_unspecified() {
            return;
        }
        self.is_incidental &= later.is_incidental;
        if later.role < self.role {
            (self.role, self.has_unaccounted_word, self.is_negated) = (later.role, false, false);
            // The side in "it sits on the left, align it right" is the current one.
            if later.find_side().is_some() {
                self.tokens.retain(|token| token.as_side().is_none());
            }
        }
        if self.sign == 0.0 || (later.sign != 0.0 && later.topic == self.topic && later.role == Role::Request) {
            (self.sign, self.mood) = (later.sign, later.mood.or(self.mood));
        }
        self.is_negated |= later.is_negated;
        self.has_unaccounted_word |= later.has_unaccounted_word;
        self.numbers.extend(later.numbers);
        self.meaning = later.meaning.or(self.meaning.take());
        if later.tokens != self.tokens {
            self.tokens.extend(later.tokens);
        }
    }
}

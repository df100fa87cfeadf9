//! Parses selector text into steps.

use super::Selector;
use super::ast::{AttributeMatcher, Combinator, ComplexSelector, CountingMode, Nth, SelectorStep, SimpleSelector};
use crate::error::{Code, Error, Result};
use crate::text::truncate_text;

const MAX_NESTING: usize = 32;
/// Several times the step count of a generated selector for the deepest possible element.
const MAX_STEPS: usize = 4096;
const SUPPORTED_SYNTAX_HINT: &str = "Use types, ids, classes, attributes, combinators, :root, :empty, :first-child, :nth-of-type() \
                         and related pseudo-classes, :not(), :is(), :where() and :has(). `outline` gives a selector for each element.";

struct SelectorParser<'a> {
    text: &'a str,
    offset: usize,
    depth: usize,
    step_count: usize,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Selector> {
        let mut parser = SelectorParser { text, offset: 0, depth: 0, step_count: 0 };
        let list = parser.parse_list(false)?;
        if parser.peek_char().is_some() { Err(parser.make_unexpected_error()) } else { Ok(list) }
    }
}

impl SelectorParser<'_> {
    fn parse_list(&mut self, is_relative: bool) -> Result<Selector> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.make_limit_error(format!("is nested more than {MAX_NESTING} deep")));
        }
        let mut list = vec![self.parse_complex(is_relative)?];
        while self.consume_token(",") {
            list.push(self.parse_complex(is_relative)?);
        }
        self.depth -= 1;
        Ok(Selector(list))
    }

    fn parse_complex(&mut self, is_relative: bool) -> Result<ComplexSelector> {
        let mut steps = Vec::new();
        loop {
            let has_whitespace = self.skip_whitespace();
            if !steps.is_empty() && matches!(self.peek_char(), None | Some(',' | ')')) {
                return Ok(steps);
            }
            if self.rest().starts_with(">>>") {
                return Err(self.make_selector_error(
                    "uses `>>>`, but a document's source has no shadow roots or frames",
                    SUPPORTED_SYNTAX_HINT,
                ));
            }
            let combinators =
                [(">", Combinator::Child), ("+", Combinator::NextSibling), ("~", Combinator::SubsequentSibling)];
            let explicit_combinator = combinators
                .into_iter()
                .find(|(symbol, _)| (is_relative || !steps.is_empty()) && self.consume_token(symbol));
            if explicit_combinator.is_none() && !has_whitespace && !steps.is_empty() {
                return Err(self.make_unexpected_error());
            }
            self.skip_whitespace();
            self.step_count += 1;
            if self.step_count > MAX_STEPS {
                return Err(self.make_limit_error(format!("has more than {MAX_STEPS} steps")));
            }
            let combinator = explicit_combinator.map_or(Combinator::Descendant, |(_, combinator)| combinator);
            steps.push(SelectorStep { combinator, conditions: self.parse_compound()?, end: self.offset });
        }
    }

    fn parse_compound(&mut self) -> Result<Vec<SimpleSelector>> {
        let (start, mut conditions) = (self.offset, Vec::new());
        if !self.consume_token("*") && self.is_at_identifier() {
            conditions.push(SimpleSelector::Tag(self.parse_identifier()?.to_ascii_lowercase()));
        }
        loop {
            if self.consume_token("#") {
                conditions.push(SimpleSelector::Id(self.parse_identifier()?));
            } else if self.consume_token(".") {
                conditions.push(SimpleSelector::Class(self.parse_identifier()?));
            } else if self.consume_token("[") {
                conditions.push(self.parse_attribute()?);
            } else if self.consume_token(":") {
                conditions.extend(self.parse_pseudo_class()?);
            } else {
                return if self.offset > start { Ok(conditions) } else { Err(self.make_unexpected_error()) };
            }
        }
    }

    fn parse_attribute(&mut self) -> Result<SimpleSelector> {
        self.skip_whitespace();
        let name = self.parse_identifier()?.to_ascii_lowercase();
        self.skip_whitespace();
        let mut value = None;
        if let Some(operator) =
            ["=", "~=", "|=", "^=", "$=", "*="].into_iter().find(|operator| self.consume_token(operator))
        {
            self.skip_whitespace();
            let text = match self.peek_char() {
                Some(quote @ ('"' | '\'')) => self.parse_string(quote)?,
                _ if self.is_at_identifier() => self.parse_identifier()?,
                _ => {
                    return Err(self.make_selector_error(
                        "has an attribute value that needs quotes",
                        "Write it as [name=\"value\"].",
                    ));
                }
            };
            self.skip_whitespace();
            let ignores_case = ["i", "s"].into_iter().find(|flag| self.consume_token(flag)).map(|flag| flag == "i");
            value = Some(AttributeMatcher { operator: char::from(operator.as_bytes()[0]), text, ignores_case });
        }
        self.expect_closing_bracket("]").map(|()| SimpleSelector::Attribute { name, value })
    }

    fn parse_pseudo_class(&mut self) -> Result<Vec<SimpleSelector>> {
        if self.consume_token(":") {
            return Err(self.make_selector_error(
                "names a pseudo-element, which has no source",
                "Name the element that it belongs to.",
            ));
        }
        let name = self.parse_identifier()?.to_ascii_lowercase();
        let of_type = name.ends_with("of-type");
        let counting = CountingMode { of_type, from_end: name.contains("last-") };
        let make_first_condition =
            |from_end| SimpleSelector::Nth(Nth { step: 0, offset: 1, counting: CountingMode { of_type, from_end } });
        let condition = match (name.as_str(), self.consume_token("(")) {
            ("root" | "scope", false) => return Ok(vec![SimpleSelector::Root]),
            ("empty", false) => return Ok(vec![SimpleSelector::Empty]),
            ("first-child" | "first-of-type" | "last-child" | "last-of-type", false) => {
                return Ok(vec![make_first_condition(counting.from_end)]);
            }
            ("only-child" | "only-of-type", false) => {
                return Ok(vec![make_first_condition(false), make_first_condition(true)]);
            }
            ("nth-child" | "nth-last-child" | "nth-of-type" | "nth-last-of-type", true) => {
                let nth = self.parse_nth(counting)?;
                if !of_type && self.consume_token("of") {
                    SimpleSelector::NthOf(nth, self.parse_list(false)?)
                } else {
                    SimpleSelector::Nth(nth)
                }
            }
            ("is" | "where", true) => SimpleSelector::Is(self.parse_list(false)?),
            ("not", true) => SimpleSelector::Not(self.parse_list(false)?),
            ("has", true) => SimpleSelector::Has(self.parse_list(true)?),
            ("contains" | "has-text" | "text" | "text-is", _) => {
                let hint = "CSS cannot match text. `outline` shows each element's text beside its selector.";
                return Err(self.make_selector_error(&format!("uses :{name}(), which is not CSS"), hint));
            }
            ("checked" | "disabled" | "required" | "open", false) => {
                let hint = format!("Match the attribute instead: [{name}].");
                return Err(
                    self.make_selector_error(&format!("uses :{name}, which is a state of the live page"), &hint)
                );
            }
            _ => {
                return Err(self.make_selector_error(
                    &format!("uses :{name}, which a document does not support"),
                    SUPPORTED_SYNTAX_HINT,
                ));
            }
        };
        self.expect_closing_bracket(")").map(|()| vec![condition])
    }

    /// Parses `odd`, `even` or `An+B`.
    fn parse_nth(&mut self, counting: CountingMode) -> Result<Nth> {
        self.skip_whitespace();
        let (step, first_position) = if self.consume_token("odd") {
            (2, 1)
        } else if self.consume_token("even") {
            (2, 0)
        } else {
            let (sign, number) = (self.parse_sign().unwrap_or(1), self.parse_number());
            if self.consume_token("n") {
                self.skip_whitespace();
                let offset = self.parse_sign().map_or(Some(0), |sign| {
                    self.skip_whitespace();
                    Some(sign * self.parse_number()?)
                });
                (sign * number.unwrap_or(1), offset.ok_or_else(|| self.make_unexpected_error())?)
            } else {
                (0, sign * number.ok_or_else(|| self.make_unexpected_error())?)
            }
        };
        self.skip_whitespace();
        Ok(Nth { step, offset: first_position, counting })
    }

    fn parse_sign(&mut self) -> Option<i64> {
        [("+", 1), ("-", -1)].into_iter().find(|(sign, _)| self.consume_token(sign)).map(|(_, value)| value)
    }

    fn parse_number(&mut self) -> Option<i64> {
        let digit_count = self.rest().bytes().take_while(u8::is_ascii_digit).count();
        let number = self.rest()[..digit_count].parse().unwrap_or(i32::MAX);
        self.offset += digit_count;
        (digit_count > 0).then_some(number.into())
    }

    fn is_at_identifier(&self) -> bool {
        let rest = self.rest();
        let is_name_start = |c: char| c == '\\' || (is_name_character(c) && !c.is_ascii_digit());
        rest.strip_prefix('-').unwrap_or(rest).starts_with(is_name_start)
    }

    fn parse_identifier(&mut self) -> Result<String> {
        if self.peek_char().is_some_and(|c| c.is_ascii_digit()) {
            let hint = "Match it as an attribute, such as [id=\"1a\"] or [class~=\"1a\"].";
            return Err(self.make_selector_error("has a name that begins with a digit", hint));
        }
        if !self.is_at_identifier() {
            return Err(self.make_unexpected_error());
        }
        let mut name = String::new();
        while let Some(c) = self.peek_char().filter(|c| *c == '\\' || is_name_character(*c)) {
            self.offset += c.len_utf8();
            name.push(if c == '\\' { self.parse_escape() } else { c });
        }
        Ok(name)
    }

    fn parse_string(&mut self, quote: char) -> Result<String> {
        self.offset += 1;
        let mut text = String::new();
        loop {
            let c = self.peek_char().filter(|c| *c != '\n').ok_or_else(|| self.make_unexpected_error())?;
            self.offset += c.len_utf8();
            match c {
                '\\' if self.consume_token("\n") => {}
                '\\' => text.push(self.parse_escape()),
                _ if c == quote => return Ok(text),
                _ => text.push(c),
            }
        }
    }

    /// Parses the escape sequence after a backslash.
    fn parse_escape(&mut self) -> char {
        let digit_count = self.rest().bytes().take(6).take_while(u8::is_ascii_hexdigit).count();
        let Ok(code_point) = u32::from_str_radix(&self.rest()[..digit_count], 16) else {
            return self.peek_char().inspect(|c| self.offset += c.len_utf8()).unwrap_or(char::REPLACEMENT_CHARACTER);
        };
        self.offset += digit_count;
        ["\r\n", " ", "\t", "\n", "\r", "\x0c"].into_iter().find(|whitespace| self.consume_token(whitespace));
        char::from_u32(code_point).filter(|c| *c != '\0').unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    fn expect_closing_bracket(&mut self, bracket: &str) -> Result<()> {
        self.skip_whitespace();
        if self.consume_token(bracket) { Ok(()) } else { Err(self.make_unexpected_error()) }
    }

    /// Returns whether any whitespace was skipped.
    fn skip_whitespace(&mut self) -> bool {
        let length = self.rest().len() - self.rest().trim_ascii_start().len();
        self.offset += length;
        length > 0
    }

    /// Consumes `token` if it is next, compared case-insensitively.
    fn consume_token(&mut self, token: &str) -> bool {
        let is_match = self.rest().get(..token.len()).is_some_and(|start| start.eq_ignore_ascii_case(token));
        self.offset += if is_match { token.len() } else { 0 };
        is_match
    }

    fn peek_char(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn rest(&self) -> &str {
        &self.text[self.offset..]
    }

    fn make_unexpected_error(&self) -> Error {
        match self.peek_char() {
            Some(c) => {
                let position = self.text[..self.offset].chars().count() + 1;
                self.make_selector_error(
                    &format!("has an unexpected `{c}` at character {position}"),
                    SUPPORTED_SYNTAX_HINT,
                )
            }
            None if self.text.trim().is_empty() => self.make_selector_error("is empty", SUPPORTED_SYNTAX_HINT),
            None => self.make_selector_error("ends too early", SUPPORTED_SYNTAX_HINT),
        }
    }

    fn make_limit_error(&self, reason: String) -> Error {
        let mut error =
            self.make_selector_error(&reason, "Use a simpler selector. `outline` gives a selector for each element.");
        error.code = Code::LimitExceeded;
        error
    }

    fn make_selector_error(&self, reason: &str, hint: &str) -> Error {
        Error::new(Code::BadSelector, format!("the selector `{}` {reason}", truncate_text(self.text, 200)), hint)
    }
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_') || !c.is_ascii()
}

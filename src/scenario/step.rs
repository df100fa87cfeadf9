//! The step language: one line for each input that leads to a pair's state.

use std::fmt;

use super::key::KeyChord;
use crate::error::{Code, Error, Result, find_closest_match};
use crate::text::truncate_text;

pub const MAX_STEP_COUNT: usize = 50;
const MAX_STEP_BYTES: usize = 8 << 10;
/// The prefix of the only environment variables that a step can read.
pub const SECRET_PREFIX: &str = "NODEPACT_SECRET_";

const ACTION_NAMES: [&str; 10] =
    ["click", "dblclick", "rightclick", "hover", "focus", "press", "type", "select", "scroll", "wait"];
const SYNTAX_HINT: &str = "A step is `click SEL`, `dblclick SEL`, `rightclick SEL`, `hover SEL`, `focus SEL`, \
    `press KEY`, `type SEL \"text\"`, `select SEL \"label\"`, `scroll SEL` or `wait SEL`.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub action: Action,
    /// Empty for `Action::Press`.
    pub selector: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Click,
    DoubleClick,
    RightClick,
    Hover,
    Focus,
    Press(KeyChord),
    Type(StepText),
    Select(StepText),
    Scroll,
    Wait,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StepText {
    Literal(String),
    /// The name of a variable, without `SECRET_PREFIX`.
    Secret(String),
}

/// The interaction that a measurement does not suppress.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct HeldState {
    pub is_hovered: bool,
    pub is_focused: bool,
}

impl HeldState {
    /// Returns the state of the `hover` and `focus` steps at the end of `steps`. A `wait` between them changes nothing.
    pub fn from_steps(steps: &[Step]) -> HeldState {
        let actions = steps.iter().rev().map(|step| &step.action);
        let mut trailing = actions.take_while(|action| matches!(action, Action::Hover | Action::Focus | Action::Wait));
        HeldState {
            is_hovered: trailing.clone().any(|action| *action == Action::Hover),
            is_focused: trailing.any(|action| *action == Action::Focus),
        }
    }

    pub fn is_any_held(self) -> bool {
        self.is_hovered || self.is_focused
    }
}

/// Parses each of `lines`. Fails if there are more than `MAX_STEP_COUNT`.
pub fn parse_steps(lines: &[impl AsRef<str>]) -> Result<Vec<Step>> {
    if lines.len() > MAX_STEP_COUNT {
        let message = format!("a pair has at most {MAX_STEP_COUNT} steps, not {}", lines.len());
        return Err(Error::new(Code::LimitExceeded, message, "Start from a route that is closer to the element.")
            .with_chinese(format!("一条标注最多有 {MAX_STEP_COUNT} 个步骤"), "请从离这个元素更近的页面开始。"));
    }
    lines.iter().map(|line| Step::parse(line.as_ref())).collect()
}

impl Step {
    pub fn parse(line: &str) -> Result<Step> {
        let line = line.trim();
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (name, argument) = (name.to_lowercase(), argument.trim());
        // The text of a step that does not parse may be a password, so the message omits it.
        let (selector, value) = split_trailing_value(argument);
        let make_error = |(problem, chinese_problem): (&str, &str)| {
            let step = truncate_text(format!("{name} {selector}").trim(), 200);
            Error::new(Code::BadStep, format!("the step `{step}` {problem}"), SYNTAX_HINT)
                .with_chinese(format!("步骤“{step}”{chinese_problem}"), "请写成 click #save 这样的形式。")
        };
        let limit = MAX_STEP_BYTES >> 10;
        let make_length_error = || make_error((&format!("is longer than {limit} KiB"), &format!("超过了 {limit} KiB")));
        if line.len() > MAX_STEP_BYTES {
            return Err(make_length_error());
        }
        let parse_text = || StepText::parse(value).map_err(make_error);
        let action = match name.as_str() {
            "click" => Action::Click,
            "dblclick" => Action::DoubleClick,
            "rightclick" => Action::RightClick,
            "hover" => Action::Hover,
            "focus" => Action::Focus,
            "scroll" => Action::Scroll,
            "wait" => Action::Wait,
            "type" => Action::Type(parse_text()?),
            "select" => Action::Select(parse_text()?),
            "press" => {
                let chord = KeyChord::parse(argument).ok_or_else(|| {
                    make_error((
                        "needs one key, such as `Enter`, `ArrowRight` or `Control+K`",
                        "需要一个按键，例如 Enter 或 Control+K",
                    ))
                })?;
                return Ok(Step { action: Action::Press(chord), selector: String::new() });
            }
            _ => {
                let suggestion = find_closest_match(&name, ACTION_NAMES).unwrap_or(ACTION_NAMES[0]);
                return Err(make_error((
                    &format!("has an unknown action; the nearest is `{suggestion}`"),
                    &format!("的动作不存在，最接近的是 {suggestion}"),
                )));
            }
        };
        if selector.is_empty() {
            return Err(make_error(("has no selector", "缺少选择器")));
        }
        if selector.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            return Err(make_error((
                "has a selector that ends in a backslash; write a final space as `\\20`",
                "的选择器以反斜杠结尾，末尾的空格请写成 \\20",
            )));
        }
        if !value.is_empty() && action.get_text().is_none() {
            return Err(make_error(("takes only a selector, without quotes around it", "只需要一个不加引号的选择器")));
        }
        let step = Step { action, selector: selector.to_owned() };
        // The stored form can be longer than `line`, and must parse again.
        if step.to_string().len() > MAX_STEP_BYTES { Err(make_length_error()) } else { Ok(step) }
    }

    /// Formats the step without its literal text, which may be a secret that was pasted by mistake.
    pub fn format_without_text(&self) -> String {
        match self.action.get_text() {
            Some(StepText::Literal(_)) => format!("{} {} \"…\"", self.action.name(), self.selector),
            _ => self.to_string(),
        }
    }
}

impl Action {
    pub fn name(&self) -> &'static str {
        match self {
            Action::Click => "click",
            Action::DoubleClick => "dblclick",
            Action::RightClick => "rightclick",
            Action::Hover => "hover",
            Action::Focus => "focus",
            Action::Press(_) => "press",
            Action::Type(_) => "type",
            Action::Select(_) => "select",
            Action::Scroll => "scroll",
            Action::Wait => "wait",
        }
    }

    pub fn get_text(&self) -> Option<&StepText> {
        if let Action::Type(text) | Action::Select(text) = self { Some(text) } else { None }
    }
}

impl StepText {
    /// The error completes a sentence about the step, in English and in Chinese.
    fn parse(value: &str) -> std::result::Result<StepText, (&'static str, &'static str)> {
        if let Some(variable) = value.strip_prefix('$') {
            let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name = variable.strip_prefix(SECRET_PREFIX).filter(is_name);
            return name.map(|name| StepText::Secret(name.to_owned())).ok_or((
                "can read only a variable whose name starts with NODEPACT_SECRET_",
                "只能读取以 NODEPACT_SECRET_ 开头的变量",
            ));
        }
        let strip_quotes = |(open, close): (char, char)| value.strip_prefix(open)?.strip_suffix(close);
        let text = serde_json::from_str(value).ok();
        text.or_else(|| [('\'', '\''), ('“', '”')].into_iter().find_map(strip_quotes).map(str::to_owned))
            .map(StepText::Literal)
            .ok_or((
                "must end with a text in double quotes, in which `\\\"` is a quote and `\\\\` a backslash",
                "必须以双引号括起的文字结尾",
            ))
    }
}

/// Splits `argument` before the first word outside brackets that starts with a quote or `$`.
fn split_trailing_value(argument: &str) -> (&str, &str) {
    let (mut depth, mut quote, mut previous) = (0, None, ' ');
    for (offset, character) in argument.char_indices() {
        match (character, quote) {
            _ if previous == '\\' => {
                previous = '_';
                continue;
            }
            (_, Some(open_quote)) => quote = quote.filter(|_| character != open_quote),
            ('"' | '\'' | '“' | '$', None) if depth == 0 && previous.is_whitespace() => {
                return (argument[..offset].trim_end(), &argument[offset..]);
            }
            ('"' | '\'', None) => quote = Some(character),
            ('[' | '(', None) => depth += 1,
            (']' | ')', None) => depth -= 1,
            _ => {}
        }
        previous = character;
    }
    (argument, "")
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, selector) = (self.action.name(), &self.selector);
        match (&self.action, self.action.get_text()) {
            (Action::Press(chord), _) => write!(f, "{name} {chord}"),
            (_, Some(StepText::Literal(text))) => write!(f, "{name} {selector} {}", serde_json::Value::from(&**text)),
            (_, Some(StepText::Secret(secret))) => write!(f, "{name} {selector} ${SECRET_PREFIX}{secret}"),
            (_, None) => write!(f, "{name} {selector}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_steps_in_canonical_form() {
        for (line, expected) in [
            ("  Click   tr:nth-child(1) .edit ", "click tr:nth-child(1) .edit"),
            (r#"type [title="a ] 'b"] input "say \"hi\"""#, r#"type [title="a ] 'b"] input "say \"hi\"""#),
            ("type #name “张三”", "type #name \"张三\""),
            ("select #plan 'Pro'", "select #plan \"Pro\""),
            ("type a[href$=x] $NODEPACT_SECRET_EMAIL", "type a[href$=x] $NODEPACT_SECRET_EMAIL"),
            ("type #a \"$NODEPACT_SECRET_EMAIL\"", "type #a \"$NODEPACT_SECRET_EMAIL\""),
            ("press ctrl+k", "press Control+K"),
            ("press \"", "press \""),
            ("hover my-menu >>> #item", "hover my-menu >>> #item"),
        ] {
            let step = Step::parse(line).unwrap();
            assert_eq!((step.to_string(), Step::parse(expected).unwrap()), (expected.to_owned(), step));
        }
    }

    #[test]
    fn rejects_invalid_steps_without_quoting_their_text() {
        for (line, expected) in [
            ("clik #a", "the nearest is `click`"),
            ("click", "has no selector"),
            ("click \"#a\"", "has no selector"),
            ("click #a \"hunter2\"", "takes only a selector"),
            ("type #a \"hunter2", "double quotes"),
            ("type #a $HOME", "NODEPACT_SECRET_"),
            ("press Entre", "needs one key"),
        ] {
            let error = Step::parse(line).unwrap_err();
            assert_eq!(error.code, Code::BadStep);
            assert!(error.message.contains(expected) && !error.message.contains("hunter2"), "{error}");
            assert!(error.format_chinese().starts_with("步骤“") && !error.format_chinese().contains("hunter2"));
        }
        assert_eq!(parse_steps(&["press a"; MAX_STEP_COUNT + 1]).unwrap_err().code, Code::LimitExceeded);
    }

    #[test]
    fn holds_only_trailing_hover_and_focus() {
        let get_state = |lines: &[&str]| HeldState::from_steps(&parse_steps(lines).unwrap());
        assert_eq!(get_state(&["hover a", "click b"]), HeldState::default());
        assert_eq!(get_state(&["focus a", "hover b", "wait c"]), HeldState { is_hovered: true, is_focused: true });
    }
}

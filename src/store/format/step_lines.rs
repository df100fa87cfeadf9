//! Reads the text of steps as users write them, in `steer.yaml` and in the settings.

use super::yaml_fields::{ParseResult, make_node_error};
use crate::yaml::{YamlNode, YamlValue};

/// Returns each step of `node`, a list or a text with one step per line, with the node that contains it.
pub fn read_step_lines(node: &YamlNode) -> ParseResult<Vec<(&YamlNode, String)>> {
    let read_text = |node: &YamlNode| match node.value {
        YamlValue::List(_) | YamlValue::Map(_) => {
            let message = "a step must be one text, such as `click .save`; put one that contains `: ` in single quotes";
            Err(make_node_error(node, message))
        }
        // YAML takes the ` #save` of an unquoted `click #save` for a comment.
        _ => Ok([node.as_text(), node.suspect_comment()].into_iter().flatten().collect::<Vec<_>>().join(" ")),
    };
    let YamlValue::List(items) = &node.value else {
        return Ok(split_step_lines(&read_text(node)?).into_iter().map(|line| (node, line)).collect());
    };
    let mut lines = Vec::new();
    for item in items {
        lines.extend(remove_comment(&read_text(item)?).map(|line| (item, line)));
    }
    Ok(lines)
}

/// Returns the lines of `text` without comments and blank lines.
pub fn split_step_lines(text: &str) -> Vec<String> {
    text.lines().filter_map(remove_comment).collect()
}

/// A comment starts with a `#` between whitespace, outside quotes. Returns `None` if nothing else is in `line`.
fn remove_comment(line: &str) -> Option<String> {
    let (mut closing_quote, mut previous, mut characters) = (None, ' ', line.char_indices());
    let mut step = line;
    while let Some((offset, character)) = characters.next() {
        match (character, closing_quote) {
            ('\\', None | Some('"')) => drop(characters.next()),
            (_, Some(quote)) => closing_quote = closing_quote.filter(|_| character != quote),
            ('"' | '\'', None) => closing_quote = Some(character),
            ('“', None) => closing_quote = Some('”'),
            ('#', None) if previous.is_whitespace() && line[offset + 1..].starts_with(char::is_whitespace) => {
                step = &line[..offset];
                break;
            }
            _ => {}
        }
        previous = character;
    }
    Some(step.trim()).filter(|step| !step.is_empty()).map(str::to_owned)
}

//! Serializes a value in a randomly chosen handwritten style, as input for the property tests.

use serde_json::Value as Json;

/// YAML text, and each of its full-line comments with the JSON pointer of the list or map that contains it.
pub struct YamlLayout {
    pub text: String,
    pub comments: Vec<(String, String)>,
    choices: ChoiceSource,
}

/// A source of decisions, backed by bytes that proptest can shrink. Selects the first option once the bytes are
/// exhausted.
pub struct ChoiceSource(pub Vec<u8>);

impl ChoiceSource {
    pub fn next_index(&mut self, count: usize) -> usize {
        usize::from(self.0.pop().unwrap_or(0)) % count
    }

    pub fn choose_option<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.next_index(options.len())]
    }
}

impl YamlLayout {
    /// `value` must be a non-empty map whose keys need no quotes.
    pub fn from_value(value: &Json, choices: Vec<u8>) -> YamlLayout {
        let mut layout = YamlLayout { text: String::new(), comments: Vec::new(), choices: ChoiceSource(choices) };
        let line_ending = layout.choices.choose_option(&["\n", "\r\n", "\r"]);
        let has_final_newline = layout.choices.choose_option(&[true, false]);
        layout.write_random_choice(&["", "\u{feff}", "---\n", "%YAML 1.2\n--- # start\n"]);
        if layout.choices.next_index(6) == 5 {
            layout.write_flow(value, 0, "");
            layout.end_line();
        } else {
            layout.write_block(value, 0, "", false);
        }
        layout.write_random_choice(&["", "", "...\n", "\n# end\n"]);
        if !has_final_newline {
            layout.text.pop();
        }
        layout.text = layout.text.replace('\n', line_ending);
        layout
    }

    fn write_block(&mut self, value: &Json, indent: usize, pointer: &str, is_compact: bool) {
        for (index, (key, member)) in list_members(value).into_iter().enumerate() {
            if index > 0 || !is_compact {
                self.start_line(indent, pointer);
            }
            self.text += &if value.is_object() { format!("{key}:") } else { "-".into() };
            self.write_member(member, indent, &format!("{pointer}/{key}"), value.is_object());
        }
    }

    fn write_member(&mut self, value: &Json, indent: usize, pointer: &str, is_map_value: bool) {
        let indent_step = self.choices.choose_option(&[2, 4, 1]);
        let is_collection = !list_members(value).is_empty();
        match (self.choices.next_index(5), value) {
            (0 | 1, _) if is_collection && !is_map_value => {
                self.text += &" ".repeat(indent_step);
                self.write_block(value, indent + 1 + indent_step, pointer, true);
            }
            (choice @ 0..=2, _) if is_collection => {
                self.end_line();
                let is_unindented = choice == 1 && is_map_value && value.is_array();
                self.write_block(value, if is_unindented { indent } else { indent + indent_step }, pointer, false);
            }
            (1, Json::Null) => self.end_line(),
            (1, Json::String(text)) if is_alphabetic_text(text) => {
                self.write_random_choice(&[" |-", " >-"]);
                self.end_line();
                self.text += &format!("{}{text}\n", " ".repeat(indent + 6));
            }
            (choice, _) => {
                if choice == 4 {
                    self.end_line();
                    self.text += &" ".repeat(indent);
                }
                self.write_random_choice(&[" ", "   "]);
                self.write_flow(value, indent + 1, pointer);
                self.end_line();
            }
        }
    }

    fn write_flow(&mut self, value: &Json, indent: usize, pointer: &str) {
        let (opener, closer) = match value {
            Json::Array(_) => ('[', ']'),
            Json::Object(_) => ('{', '}'),
            Json::String(text) if is_alphabetic_text(text) => {
                let quote = self.choices.choose_option(&["", "'", "\""]);
                let wrapped = text.replace(' ', &format!("\n{}", " ".repeat(indent)));
                self.text.extend([quote, self.choices.choose_option(&[text, &wrapped]), quote]);
                return;
            }
            _ => return self.text += &value.to_string(),
        };
        let line_break_options = self.choices.choose_option(&[[false, false], [true, true], [false, true]]);
        self.text.push(opener);
        let members = list_members(value);
        for (index, (key, member)) in members.iter().enumerate() {
            if index > 0 {
                self.write_random_choice(&[",", ",", " ,"]);
            }
            self.write_separator(line_break_options, indent, pointer);
            if value.is_object() {
                self.text += self.choices.choose_option(&[&format!("{key}: "), &format!("\"{key}\":")]);
            }
            if !(value.is_object() && member.is_null() && self.choices.choose_option(&[false, true])) {
                self.write_flow(member, indent + 2, &format!("{pointer}/{key}"));
            }
        }
        if !members.is_empty() {
            self.write_random_choice(&["", ","]);
        }
        self.write_separator(line_break_options, indent, pointer);
        self.text.push(closer);
    }

    fn write_separator(&mut self, line_break_options: [bool; 2], indent: usize, pointer: &str) {
        if self.choices.choose_option(&line_break_options) {
            self.end_line();
            self.start_line(indent, pointer);
        } else {
            self.write_random_choice(&[" ", ""]);
        }
    }

    fn start_line(&mut self, indent: usize, pointer: &str) {
        self.write_random_choice(&["", "", "", "\n"]);
        if self.choices.next_index(4) == 3 {
            let comment = format!("# note {}.", self.comments.len());
            self.text += &format!("{}{comment}\n", " ".repeat(self.choices.choose_option(&[indent, 0, indent + 2])));
            self.comments.push((comment, pointer.into()));
        }
        self.text += &" ".repeat(indent);
    }

    fn end_line(&mut self) {
        self.write_random_choice(&["\n", "\n", "  \n", " # a: [b, 'c\n"]);
    }

    fn write_random_choice(&mut self, options: &[&str]) {
        self.text += self.choices.choose_option(options);
    }
}

/// Returns the members of a list or map, each with its JSON pointer segment.
pub fn list_members(value: &Json) -> Vec<(String, &Json)> {
    match value {
        Json::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Json::Object(entries) => entries.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    }
}

fn is_alphabetic_text(text: &str) -> bool {
    text.split(' ').all(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
}

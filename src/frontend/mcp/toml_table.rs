//! Sets keys of one table in a TOML file, and preserves the rest of its text.

/// Returns `text` with each of `entries`, a key and its TOML value, in the table `table_name`. Fails with the cause if
/// the file defines that table in another way than by a header.
pub fn set_table_entries(text: &str, table_name: &str, entries: &[(&str, String)]) -> Result<String, String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let (bom, body) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    let mut statements = split_statements(body)?;
    statements.last_mut().filter(|last| !last.ends_with('\n')).into_iter().for_each(|last| *last += newline);
    let table_path: Vec<String> = table_name.split('.').map(str::to_owned).collect();
    let (mut current_table, mut header_index, mut pending) = (Vec::new(), None, entries.to_vec());
    for (index, statement) in statements.iter_mut().enumerate() {
        let code = statement.trim();
        if code.is_empty() || code.starts_with('#') {
            continue;
        }
        let is_header = code.starts_with('[');
        let key = parse_key(code.trim_start_matches('[')).ok_or("a line is neither a table header nor a key")?;
        let path = if is_header { key } else { [current_table.clone(), key].concat() };
        let name_in_table = path.strip_prefix(table_path.as_slice()).and_then(<[String]>::first);
        let is_entry = entries.iter().any(|(name, _)| name_in_table.is_some_and(|other| other == name));
        if is_entry && (is_header || path.len() > table_path.len() + 1) {
            return Err(format!("it defines `{}` as a table", path[..=table_path.len()].join(".")));
        }
        if is_header {
            if code.starts_with("[[") && table_path.starts_with(&path) {
                return Err(format!("it defines `{}` as an array", path.join(".")));
            }
            header_index = header_index.or((path == table_path).then_some(index));
            current_table = path;
        } else if current_table.len() < table_path.len() && path.iter().zip(&table_path).all(|(a, b)| a == b) {
            return Err(format!("it defines `{}` inline, not under a table header", path.join(".")));
        } else if let Some(entry_index) =
            pending.iter().position(|(name, _)| is_entry && path.last().is_some_and(|key| key == name))
        {
            let (key, value) = pending.remove(entry_index);
            *statement = format!("{key} = {value}{newline}");
        }
    }
    let new_lines: String = pending.iter().map(|(key, value)| format!("{key} = {value}{newline}")).collect();
    match header_index {
        Some(index) => statements.insert(index + 1, new_lines),
        None => {
            let separator = if body.trim().is_empty() { "" } else { newline };
            statements.push(format!("{separator}[{table_name}]{newline}{new_lines}"));
        }
    }
    Ok(format!("{bom}{}", statements.concat()))
}

/// Returns the parts of the dotted key at the start of `text`. `None` unless `=` or `]` follows it.
fn parse_key(mut text: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    loop {
        text = text.trim_start();
        let (part, rest) = text.split_at(measure_string(text).or_else(|| text.find(['.', '=', ']']))?);
        let unquoted = part.strip_prefix('\'').and_then(|part| part.strip_suffix('\'')).unwrap_or(part.trim_end());
        parts.push(serde_json::from_str(part).unwrap_or_else(|_| unquoted.to_owned()));
        match rest.trim_start().strip_prefix('.') {
            Some(rest) => text = rest,
            None => return rest.trim_start().starts_with(['=', ']']).then_some(parts),
        }
    }
}

/// Returns the length of the string at the start of `text`. `None` if there is none, or it is not closed.
fn measure_string(text: &str) -> Option<usize> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let (bytes, mut offset) = (text.as_bytes(), quote.len());
    while !bytes.get(offset..)?.starts_with(quote.as_bytes()) {
        offset += if bytes.get(offset)? == &b'\\' && quote.starts_with('"') { 2 } else { 1 };
    }
    // The content of a multi-line string can end with two quotes.
    let extra_quotes = bytes[offset + quote.len()..].iter().take(quote.len() - 1).take_while(|byte| **byte == bytes[0]);
    Some(offset + quote.len() + extra_quotes.count())
}

/// Splits `text` after each line break that is outside strings and brackets.
fn split_statements(text: &str) -> Result<Vec<String>, String> {
    let (mut statements, mut start, mut offset, mut depth) = (Vec::new(), 0, 0, 0);
    while offset < text.len() {
        let rest = &text[offset..];
        offset += match rest.chars().next() {
            Some('"' | '\'') => measure_string(rest).ok_or("a string is not closed")?,
            Some('#') => rest.find('\n').unwrap_or(rest.len()),
            character => character.map_or(1, char::len_utf8),
        };
        depth += i32::from(rest.starts_with(['[', '{'])) - i32::from(rest.starts_with([']', '}']));
        if (depth == 0 && rest.starts_with('\n')) || offset == text.len() {
            statements.push(text[std::mem::replace(&mut start, offset)..offset].to_owned());
        }
    }
    if depth == 0 { Ok(statements) } else { Err("its brackets are not balanced".to_owned()) }
}

//! Escaping, sanitizing and encoding of text that is embedded in another format.

pub const BASE64_ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Collapses all whitespace to single spaces, so that `text` cannot imitate a separate line of nodepact's output.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Replaces control characters and bidirectional overrides, so that notes and page text cannot inject terminal escape
/// sequences or reverse the text direction.
pub fn sanitize_for_terminal(text: &str) -> String {
    // In UTF-8, the unsafe characters outside ASCII start with 0xc2 or 0xe2.
    let may_be_unsafe = |byte| matches!(byte, 0..=8 | 0x0b..=0x1f | 0x7f | 0xc2 | 0xe2);
    if !text.bytes().any(may_be_unsafe) {
        return text.to_owned();
    }
    let is_unsafe_char = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202d}' | '\u{202e}');
    text.replace("\r\n", "\n").replace(is_unsafe_char, "\u{fffd}")
}

/// Truncates `text` at the first character boundary at or after `max_bytes`, and appends an ellipsis if truncated.
pub fn truncate_text(text: &str, max_bytes: usize) -> String {
    match text.char_indices().find(|(offset, _)| *offset >= max_bytes) {
        Some((offset, _)) => format!("{}…", &text[..offset]),
        None => text.to_owned(),
    }
}

/// Escapes `text` for HTML or XML content or a quoted attribute value. Characters that XML forbids are replaced.
pub fn escape_markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\'' => escaped.push_str(&format!("&#{};", u32::from(c))),
            '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}' => escaped.push('\u{fffd}'),
            _ => escaped.push(c),
        }
    }
    escaped
}

pub fn to_base64(bytes: &[u8]) -> String {
    let encode_chunk = |[a, b, c]: &[u8; 3]| {
        let bits = usize::from(*a) << 16 | usize::from(*b) << 8 | usize::from(*c);
        [
            BASE64_ALPHABET[bits >> 18],
            BASE64_ALPHABET[bits >> 12 & 63],
            BASE64_ALPHABET[bits >> 6 & 63],
            BASE64_ALPHABET[bits & 63],
        ]
    };
    let (chunks, remainder) = bytes.as_chunks();
    let last_chunk = std::array::from_fn(|index| remainder.get(index).copied().unwrap_or(0));
    let mut text = chunks.iter().chain([&last_chunk]).map(encode_chunk).collect::<Vec<_>>().into_flattened();
    text.truncate((bytes.len() * 4).div_ceil(3));
    text.resize(text.len().next_multiple_of(4), b'=');
    String::from_utf8(text).expect("the base64 alphabet is ASCII")
}

/// Decodes base64. Padding is optional. A character outside the alphabet is decoded as `A`.
pub fn from_base64(text: &str) -> Vec<u8> {
    const DECODE_TABLE: [u8; 256] = {
        let (mut values, mut value) = ([0; 256], 0);
        while value < 64 {
            values[BASE64_ALPHABET[value] as usize] = value as u8;
            value += 1;
        }
        values
    };
    let decode_chunk = |symbols: &[u8; 4]| {
        let [_, bytes @ ..] = symbols
            .iter()
            .fold(0u32, |bits, symbol| bits << 6 | u32::from(DECODE_TABLE[usize::from(*symbol)]))
            .to_be_bytes();
        bytes
    };
    let text = text.trim_end_matches('=').as_bytes();
    let (chunks, remainder) = text.as_chunks();
    let last_chunk = std::array::from_fn(|index| remainder.get(index).copied().unwrap_or(b'A'));
    let mut bytes = chunks.iter().chain([&last_chunk]).map(decode_chunk).collect::<Vec<_>>().into_flattened();
    bytes.truncate(text.len() * 3 / 4);
    bytes
}

#[cfg(test)]
mod tests {
    #[test]
    fn base64_round_trips_with_and_without_padding() {
        for (text, bytes) in [("", ""), ("YQ==", "a"), ("YWI=", "ab"), ("YWJj", "abc"), ("5o+Q5Lqk", "提交")] {
            assert_eq!(super::from_base64(text), bytes.as_bytes());
            assert_eq!(super::from_base64(text.trim_end_matches('=')), bytes.as_bytes());
            assert_eq!(super::to_base64(bytes.as_bytes()), text);
        }
    }
}

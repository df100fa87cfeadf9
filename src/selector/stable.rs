//! Decides which ids and classes are stable across builds of a page. `overlay/probe/selector.js` implements the same
//! rules as regular expressions, and a browser test checks that the two agree.

const GENERATED_ID_PREFIXES: &str =
    "radix headlessui react-aria react-select reka base-ui bits melt el-id pv_id rc- rc_ mantine- downshift-";
/// Each is followed by a counter.
const COUNTER_ID_PREFIXES: &str = "mui ember mat cdk ng ui-id ext-gen yui gwt-uid uid __BVID__";
/// Each is followed by a dash or a digit.
const SCOPED_CLASS_PREFIXES: &str = "css sc jsx svelte emotion astro ng _ng jss is has";
/// Each is followed by a dash, and may follow one.
const LAYOUT_CLASS_PREFIXES: &str = "m mt mr mb ml mx my ms me p pt pr pb pl px py ps pe w h z min-w min-h max-w max-h size gap \
    space inset top right bottom left order col offset g gx gy";
/// Each is followed by a dash.
const STYLE_CLASS_PREFIXES: &str = "bg text font fs fw leading tracking border rounded shadow ring outline opacity overflow cursor \
    duration d flex grid items justify align self place float pull position whitespace transition translate scale";
const UTILITY_CLASSES: &str = "flex grid block inline hidden relative absolute fixed sticky border rounded shadow grow \
    truncate underline uppercase italic transition clearfix group peer";
const STATE_CLASSES: &str =
    "active selected current open show hover hovered focus focused disabled checked collapsed odd even";

pub fn is_stable_id(id: &str) -> bool {
    let is_react = ["_r_", "_R_"]
        .iter()
        .any(|prefix| id.strip_prefix(prefix).and_then(|id| id.strip_suffix('_')).is_some_and(is_word));
    let is_uuid = id.as_bytes().windows(14).any(|window| {
        let matches_uuid_byte =
            |(index, byte): (usize, &u8)| matches!((index, byte), (8 | 13, b'-') | (0..8 | 9..13, b'0'..=b'9' | b'a'..=b'f'));
        window.iter().enumerate().all(matches_uuid_byte)
    });
    let has_counter = strip_each_prefix(id, COUNTER_ID_PREFIXES)
        .any(|rest| is_number(rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '-' || c == '_')));
    let is_generated = id.contains([':', '«', '»'])
        || is_number(id)
        || strip_each_prefix(id, "v-").any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        || strip_each_prefix(id, GENERATED_ID_PREFIXES).next().is_some();
    !(id.is_empty() || is_generated || is_react || is_uuid || has_counter || contains_hash(id))
}

pub fn is_stable_class(class: &str) -> bool {
    let starts_with_dash = |rest: &str| rest.starts_with('-');
    let is_unstable = class.contains([':', '[', ']', '/', '!', '@', '.'])
        || strip_each_prefix(class, SCOPED_CLASS_PREFIXES)
            .any(|rest| rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
        || strip_each_prefix(class.strip_prefix('-').unwrap_or(class), LAYOUT_CLASS_PREFIXES).any(starts_with_dash)
        || strip_each_prefix(class, STYLE_CLASS_PREFIXES).any(starts_with_dash)
        || strip_each_prefix(class, UTILITY_CLASSES).any(str::is_empty)
        || strip_each_prefix(class, "inline-").any(is_word)
        || strip_each_prefix(class.rsplit('-').next().unwrap_or(class), STATE_CLASSES).any(str::is_empty);
    !is_unstable && !contains_hash(class)
}

/// Whether `name` contains a word whose mix of letters and digits, or of letter cases, is typical of a hash.
fn contains_hash(name: &str) -> bool {
    name.split(['-', '_']).filter(|word| word.encode_utf16().count() >= 5).any(|word| {
        // `uppercase_count` counts the consecutive uppercase letters before this byte. `camel_case_count` counts those
        // followed by at most one lowercase letter each.
        let (mut uppercase_count, mut camel_case_count, mut previous_byte, mut run_follows_lowercase) =
            (0, 0, b' ', false);
        word.bytes().any(|byte| {
            let is_lowercase = byte.is_ascii_lowercase();
            let is_hash = is_lowercase
                && (previous_byte.is_ascii_digit()
                    || (uppercase_count >= 2 && run_follows_lowercase)
                    || camel_case_count >= 4);
            if byte.is_ascii_uppercase() {
                run_follows_lowercase =
                    if uppercase_count == 0 { previous_byte.is_ascii_lowercase() } else { run_follows_lowercase };
                (uppercase_count, camel_case_count) = (uppercase_count + 1, camel_case_count + 1);
            } else {
                (uppercase_count, camel_case_count) =
                    (0, if is_lowercase && uppercase_count > 0 { camel_case_count } else { 0 });
            }
            previous_byte = byte;
            is_hash
        })
    })
}

/// Yields the rest of `name` after each of the space-separated `prefixes` that it starts with.
fn strip_each_prefix<'a>(name: &'a str, prefixes: &'static str) -> impl Iterator<Item = &'a str> {
    prefixes.split(' ').filter_map(|prefix| name.strip_prefix(prefix))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Past this depth nothing is indented further, so that a hostile body cannot blow up the page.
const DEEPEST: usize = 12;

/// Lays JSON out over lines without reading its values, so that numbers and escapes stay as they were sent. Any
/// other text stays as it is.
pub fn indented(json: &str) -> String {
    if serde_json::from_str::<serde::de::IgnoredAny>(json).is_err() {
        return json.into();
    }
    let (mut out, mut depth, mut in_string, mut escaped) = (String::new(), 0_usize, false, false);
    let mut wants_line = false;
    for letter in json.chars() {
        if in_string {
            (in_string, escaped) = (escaped || letter != '"', !escaped && letter == '\\');
            out.push(letter);
            continue;
        }
        if letter.is_ascii_whitespace() {
            continue;
        }
        if matches!(letter, '}' | ']') {
            depth = depth.saturating_sub(1);
            // An empty object or list stays on its line.
            wants_line = !wants_line;
        }
        if wants_line {
            out.push('\n');
            out.extend(std::iter::repeat_n("  ", depth.min(DEEPEST)));
        }
        out.push(letter);
        (in_string, wants_line) = (letter == '"', matches!(letter, '{' | '[' | ','));
        match letter {
            '{' | '[' => depth += 1,
            ':' => out.push(' '),
            _ => {}
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indenting_changes_only_the_space_between_values() {
        let sent = r#"{"a": 1.10,"b":[18446744073709551617,{},[ ]],"c":"{\"x\": [1,\\","\u00e9":1e400}"#;
        let shown = "{\n  \"a\": 1.10,\n  \"b\": [\n    18446744073709551617,\n    {},\n    []\n  ],\n  \
                     \"c\": \"{\\\"x\\\": [1,\\\\\",\n  \"\\u00e9\": 1e400\n}";
        assert_eq!(indented(sent), shown);
        assert_eq!(indented("<a b='c'>d, e</a>"), "<a b='c'>d, e</a>");
    }

    #[test]
    fn deep_nesting_grows_no_faster_than_the_text() {
        let sent = "[".repeat(10_000) + &"]".repeat(10_000);
        assert!(indented(&sent).len() < sent.len() * (2 * DEEPEST + 3));
    }
}

//! Text that people copy.

use leptos::prelude::*;

use crate::{desk::desk, words::t};

/// Past this depth nothing is indented further, so that a hostile body cannot blow up the page.
const DEEPEST: usize = 12;

/// Lays JSON out over lines without reading its values, so that numbers and escapes stay as they were sent.
pub fn indented(json: &str) -> String {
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

/// It appears once the page is hydrated, since it cannot work before. `id` is the element that shows `text`.
pub fn copy_button(id: String, text: String) -> AnyView {
    let (desk, is_copied) = (desk(), RwSignal::new(false));
    let (copy, copied) = (t!("copy"), t!("copied"));
    let on_click = move |_| {
        // Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere the text is selected instead.
        if window().is_secure_context() {
            let _ = window().navigator().clipboard().write_text(&text);
            is_copied.set(true);
        } else if let Some((selection, shown)) =
            window().get_selection().ok().flatten().zip(document().get_element_by_id(&id))
        {
            let _ = selection.select_all_children(&shown);
        }
    };
    view! {
        <button type="button" class="button small" hidden=move || !desk.is_live.get() aria-live="polite" on:click=on_click>
            {move || if is_copied.get() { copied.clone() } else { copy.clone() }}
        </button>
    }
    .into_any()
}

/// `exact` is what copying gives, which may be laid out differently from what is `shown`.
pub fn code_block(id: String, caption: String, shown: String, exact: String) -> AnyView {
    view! {
        <div class="code">
            <div class="code-head">
                <span>{caption.clone()}</span>
                {copy_button(id.clone(), exact)}
            </div>
            <pre id=id tabindex="0" role="group" aria-label=caption><code>{shown}</code></pre>
        </div>
    }
    .into_any()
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
    }

    #[test]
    fn deep_nesting_grows_no_faster_than_the_text() {
        let sent = "[".repeat(10_000) + &"]".repeat(10_000);
        assert!(indented(&sent).len() < sent.len() * (2 * DEEPEST + 3));
    }
}

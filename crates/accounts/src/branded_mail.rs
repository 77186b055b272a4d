//! Puts an adopter's brand on a mail. With none, a mail stays plain text.

use carteiro_language::Language;
use carteiro_model::profile::{Brand, Colour};
use carteiro_net::{Branding, Mail};
use html_escape::encode_quoted_attribute as escape;

use crate::Accounts;

/// That of `style/base.css`.
const DEFAULT_ACCENT: Colour = Colour([0x4b, 0x46, 0xd6]);

impl Accounts {
    pub fn brand_mail(&self, mut mail: Mail, brand: &Brand, language: &Language) -> (Mail, Option<Branding>) {
        if *brand == Brand::default() {
            return (mail, None);
        }
        let branding = Branding { sender: brand.name.clone(), html: self.as_html(&mail.text, brand, language) };
        if let Some(name) = &brand.name {
            mail.subject = format!("[{name}] {}", mail.subject);
            mail.text = format!("{}\n\n{name}", mail.text);
        }
        (mail, Some(branding))
    }

    /// Its styles are inline, since many mail programs drop a style sheet.
    fn as_html(&self, text: &str, brand: &Brand, language: &Language) -> String {
        let (accent, ours) = (brand.accent.unwrap_or(DEFAULT_ACCENT), format!("{}/", self.public_url));
        let name = escape(brand.name.as_deref().unwrap_or_default());
        let heading = match (&brand.logo, &brand.icon) {
            (Some(logo), _) => format!(r#"<img src="{}{}" alt="{name}" height="32">"#, self.public_url, logo.path),
            (None, Some(icon)) => format!(r#"<img src="{}{}" alt="" height="20"> {name}"#, self.public_url, icon.path),
            (None, None) => name.into(),
        };
        let button = format!(
            "display:inline-block;margin-top:8px;padding:10px 16px;border-radius:7px;text-decoration:none;\
             background:{accent};color:{}",
            accent.text_colour()
        );
        // Only our own links become buttons. An endpoint's URL or a workspace's name stays text.
        let line = |line: &str| match line.starts_with(&ours) && !line.contains(' ') {
            true => format!(r#"<a href="{}" style="{button}">{}</a>"#, escape(line), language.say("mail-open", &[])),
            false => escape(line).into(),
        };
        let paragraph = |lines: &str| format!("<p>{}</p>", lines.lines().map(line).collect::<Vec<_>>().join("<br>"));
        format!(
            r#"<!DOCTYPE html><html lang="{}"><body style="background:#fff;color:#1a1f2e;font:15px/1.5 sans-serif">
<div style="max-width:560px;margin:auto;padding:8px 16px;border-top:4px solid {accent}">
<p style="font-size:20px;font-weight:bold">{heading}</p>
{}
</div></body></html>"#,
            language.locale(),
            text.split("\n\n").map(paragraph).collect::<Vec<_>>().join("\n"),
        )
    }
}

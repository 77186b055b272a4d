use carteiro_language::Language;
use carteiro_model::Locale;
use leptos::prelude::use_context;

/// Fixed for the life of a page: choosing another language loads the page again.
pub fn language() -> &'static Language {
    Language::of(use_context::<Locale>().unwrap_or_default())
}

/// Each language goes by its own name, so that a reader who is lost can find theirs.
pub fn own_name(locale: Locale) -> String {
    Language::of(locale).say("language-name", &[])
}

/// A message of `locales/`, with its values by name.
macro_rules! t {
    ($id:expr $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::i18n::language().say(&$id, &[$((stringify!($name), $value.into())),*])
    };
}

pub(crate) use t;

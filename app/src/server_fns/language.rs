use carteiro_model::Locale;
use leptos::prelude::*;

#[cfg(feature = "ssr")]
use crate::session::{Session, session};
use crate::{outcome::Outcome, problem::Problem};

#[server(endpoint = "choose_language")]
pub async fn choose_language(locale: Locale) -> Result<Outcome, Problem> {
    let Session { portal, person, token, .. } = session()?;
    match person.member() {
        Some(member) => portal.accounts.choose_locale(member, locale).await?,
        None => portal.accounts.choose_session_locale(token.expose(), locale).await?,
    }
    Ok(Outcome::LanguageChosen)
}

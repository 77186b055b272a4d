//! Who is asking, and in which language and under which brand they are to be answered.

use std::sync::Arc;

use axum::http::{HeaderMap, header::ACCEPT_LANGUAGE, request::Parts};
use carteiro_accounts::{AccountTag, Holder, PassDetail};
use carteiro_model::{
    Locale, Secret,
    profile::{PortalSettings, Profile},
};
use carteiro_store::{RequestScope, Result};

use super::cookies::SessionCookies;
use crate::{
    address::{ACCOUNT, Address, CALLS, PROFILE},
    session::{Portal, Session},
};

/// How many of a browser's sessions one request looks up, at most.
const MOST_LOOKUPS: usize = 5;

#[derive(Clone)]
pub struct Visit {
    pub portal: Portal,
    pub address: Address,
    /// The one that the address names.
    pub account: Option<AccountTag>,
    pub cookies: SessionCookies,
    /// That account's session, even if it has ended.
    pub token: Option<Secret>,
    /// What the token stands for. The page of a link puts the link's here instead.
    pub pass: Option<PassDetail>,
    /// The pass's, or else the one that the address names.
    pub profile: Option<Arc<Profile>>,
    /// The language of the pass or of the invitation.
    pub given_locale: Option<Locale>,
    pub is_framed: bool,
    pub is_read_only: bool,
    pub browser_locale: Option<Locale>,
}

pub fn browser_locale(headers: &HeaderMap) -> Option<Locale> {
    let lists = headers.get_all(ACCEPT_LANGUAGE).into_iter().map(|list| String::from_utf8_lossy(list.as_bytes()));
    let accepted = lists.flat_map(|list| accept_language::parse_with_quality(&list));
    accepted.filter(|(_, weight)| *weight > 0.0).find_map(|(tag, _)| Locale::from_tag(&tag).ok())
}

impl Visit {
    /// All that can be known without MongoDB.
    pub fn unrecognised(portal: Portal, Parts { method, uri, headers, .. }: &Parts) -> Self {
        let address = Address::new(uri.path(), uri.query().unwrap_or_default());
        let of_function = uri.path().strip_prefix(CALLS).and_then(|rest| rest.split('/').next());
        let account = of_function.or(address.parameters.get(ACCOUNT).map(String::as_str)).and_then(AccountTag::parse);
        Self {
            cookies: SessionCookies::read(headers, portal.accounts.public_url().is_https()),
            profile: address
                .parameters
                .get(PROFILE)
                .and_then(|name| portal.accounts.profiles().get(name).ok().cloned()),
            token: None,
            pass: None,
            given_locale: None,
            is_framed: headers.get("sec-fetch-dest").is_some_and(|destination| destination == "iframe"),
            is_read_only: method.is_safe(),
            browser_locale: browser_locale(headers),
            portal,
            address,
            account,
        }
    }

    /// Finds the session, and waits until its workspace may run one more request.
    pub async fn recognise(mut self, request: RequestScope) -> Result<Self> {
        // Whoever was signed in last must not decide how the next person can sign in.
        if self.address.path == "/sign-in" && self.account.is_none() {
            return Ok(self);
        }
        // A link that a colleague shared may be opened as oneself. A change is made only as the one whom its page showed.
        let is_meant = |pass: &PassDetail| match &self.account {
            Some(named) if self.is_read_only => named.has_workspace_of(&pass.account),
            Some(named) => *named == pass.account,
            None => true,
        };
        let mut candidates = self.cookies.candidates(self.account.as_ref());
        candidates.truncate(if self.is_read_only { MOST_LOOKUPS } else { 1 });
        if let Some(first) = candidates.first() {
            request.admit_token(first.expose()).await?;
        }
        // The first that is still good, or else the first.
        let mut found = None;
        for token in candidates {
            match self.portal.accounts.session_detail(token.expose()).await?.filter(is_meant) {
                Some(pass) if pass.holder.is_ok() => {
                    found = Some((token.clone(), pass));
                    break;
                }
                ended => found = found.or(ended.map(|pass| (token.clone(), pass))),
            }
        }
        let Some((token, mut pass)) = found else { return Ok(self) };
        if let Ok(holder) = &mut pass.holder {
            holder.caller.admit(request).await?;
        }
        self.token = Some(token);
        self.present(Some(pass));
        Ok(self)
    }

    /// Has the page follow `pass` in its brand, its language and its way back.
    pub fn present(&mut self, pass: Option<PassDetail>) {
        self.profile = pass.as_ref().and_then(|pass| pass.profile.clone()).or(self.profile.take());
        self.given_locale = pass.as_ref().and_then(|pass| pass.locale);
        self.pass = pass;
    }

    pub fn holder(&self) -> Option<&Holder> {
        self.pass.as_ref()?.holder.as_ref().ok()
    }

    pub fn session(&self) -> Option<Session> {
        let (Holder { caller, person }, token) = self.holder().cloned().zip(self.token.clone())?;
        Some(Session { portal: self.portal.clone(), caller, person, token, locale: self.locale() })
    }

    pub fn prefix(&self) -> &str {
        self.portal.accounts.public_url().prefix()
    }

    /// What a link to `address` must say, to stay with this visit's account.
    pub fn href(&self, address: Address) -> String {
        let account = self.pass.as_ref().map(|pass| &pass.account).or(self.account.as_ref());
        format!(
            "{}{}",
            self.prefix(),
            account.into_iter().fold(address, |address, account| address.with(ACCOUNT, account))
        )
    }

    /// Those of its profile. Where that is not known, it is those of each profile that it may be, the first one first.
    pub fn portal_settings(&self) -> Vec<&PortalSettings> {
        match &self.profile {
            Some(profile) => vec![&profile.portal],
            None => self.portal.accounts.profiles().own().map(|profile| &profile.portal).collect(),
        }
    }

    pub fn locale(&self) -> Locale {
        self.known_locale().unwrap_or_default()
    }

    /// Lets mail use the language that the member is reading in. The page is shown whether or not this works.
    pub async fn note_locale(&self) {
        if let Some((member, locale)) = self.holder().and_then(|holder| holder.person.member()).zip(self.known_locale())
            && let Err(error) = self.portal.accounts.note_seen_locale(member, locale).await
        {
            error.into_refusal();
        }
    }

    fn known_locale(&self) -> Option<Locale> {
        // Only the pages that have no session are switched by `lang`.
        let is_switchable = self.holder().is_none() || self.address.path == "/sign-in";
        let asked = self.address.parameters.get("lang").filter(|_| is_switchable).and_then(|tag| tag.parse().ok());
        let of_member = self.holder().and_then(|holder| holder.person.member()?.locale);
        asked.or(self.given_locale).or(self.browser_locale).or(of_member)
    }
}

//! The sessions that one browser has.
//!
//! Each account has a cookie of its own, so that tabs can be signed in to different ones. One more cookie repeats the
//! latest session, for an address that names no account, such as a bookmark.

use std::cmp::Reverse;

use axum::http::{HeaderMap, header::COOKIE};
use carteiro_accounts::AccountTag;
use carteiro_model::{Secret, Timestamp};
use cookie::{Cookie, SameSite, time::Duration};

/// Far longer than a session, so that the page which says that it has ended can still offer the way back.
const LIFETIME: Duration = Duration::days(30);
/// Proxies limit the size of a request's headers. This many take about 2 KiB.
const MOST_ACCOUNTS: usize = 20;

#[derive(Clone)]
struct AccountCookie {
    account: AccountTag,
    signed_in_at: i64,
    token: Secret,
}

#[derive(Clone)]
pub struct SessionCookies {
    is_https: bool,
    latest: Option<Secret>,
    /// Newest first.
    of_accounts: Vec<AccountCookie>,
}

/// With that prefix, no other host of the same domain can set it.
fn name_of_latest(is_https: bool) -> &'static str {
    if is_https { "__Host-carteiro_session" } else { "carteiro_session" }
}

pub fn all_cookies(headers: &HeaderMap) -> Vec<Cookie<'_>> {
    let lines = headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten().collect()
}

impl SessionCookies {
    pub fn read(headers: &HeaderMap, is_https: bool) -> Self {
        let cookies = all_cookies(headers);
        let name = name_of_latest(is_https);
        let of_account = |cookie: &Cookie<'_>| {
            let account = AccountTag::parse(cookie.name().strip_prefix(name)?.strip_prefix('_')?)?;
            let (millis, token) = cookie.value().split_once('.')?;
            Some(AccountCookie { account, signed_in_at: millis.parse().ok()?, token: Secret::new(token) })
        };
        let mut of_accounts: Vec<_> = cookies.iter().filter_map(of_account).collect();
        of_accounts.sort_by_key(|cookie| Reverse(cookie.signed_in_at));
        let latest = cookies.iter().find(|cookie| cookie.name() == name).map(|cookie| Secret::new(cookie.value()));
        Self { is_https, latest, of_accounts }
    }

    fn find(&self, account: Option<&AccountTag>) -> Option<&Secret> {
        self.of_accounts.iter().find(|cookie| Some(&cookie.account) == account).map(|cookie| &cookie.token)
    }

    /// The tokens that an address which names `account` may mean, best first: its own, or else those of its workspace
    /// and the latest. Whose each one really is must still be looked up.
    pub fn candidates(&self, account: Option<&AccountTag>) -> Vec<&Secret> {
        if let Some(own) = self.find(account) {
            return vec![own];
        }
        let near = self
            .of_accounts
            .iter()
            .filter(|cookie| account.is_none_or(|named| named.has_workspace_of(&cookie.account)));
        let mut tokens: Vec<_> = near.map(|cookie| &cookie.token).collect();
        if let Some(latest) = self.latest.as_ref().filter(|latest| account.is_none() || !tokens.contains(latest)) {
            tokens.retain(|token| *token != latest);
            tokens.insert(if account.is_none() { 0 } else { tokens.len() }, latest);
        }
        tokens
    }

    /// The session that this browser loses by signing in to `account`, and which nobody could sign out of afterwards.
    pub fn replaced_by(&self, account: Option<&AccountTag>) -> Option<&Secret> {
        let only_latest =
            self.latest.as_ref().filter(|latest| self.of_accounts.iter().all(|cookie| cookie.token != **latest));
        let oldest = self.of_accounts.get(MOST_ACCOUNTS - 1).map(|cookie| &cookie.token);
        self.find(account).or(only_latest).or(oldest)
    }

    /// The `Set-Cookie` values that add a session.
    pub fn add(&self, account: &AccountTag, token: &Secret, now: Timestamp, is_framed: bool) -> Vec<String> {
        let cookie = |name: String, value: String, lifetime| {
            // A frame in another site gets only these cookies. The browser keeps them apart for each such site.
            let same_site = if is_framed { SameSite::None } else { SameSite::Lax };
            let cookie = Cookie::build((name, value)).path("/").http_only(true).same_site(same_site).max_age(lifetime);
            cookie.secure(self.is_https || is_framed).partitioned(is_framed).to_string()
        };
        let name = name_of_latest(self.is_https);
        let mut cookies = vec![
            cookie(name.into(), token.expose().into(), LIFETIME),
            cookie(format!("{name}_{account}"), format!("{}.{}", now.millis(), token.expose()), LIFETIME),
        ];
        let too_many = self.of_accounts.iter().filter(|other| other.account != *account).skip(MOST_ACCOUNTS - 1);
        cookies.extend(too_many.map(|old| cookie(format!("{name}_{}", old.account), String::new(), Duration::ZERO)));
        cookies
    }
}

//! Gets an endpoint's access token with the client credentials grant (RFC 6749, section 4.4), and keeps it.

use std::time::Duration;

use carteiro_model::{Auth, ErrorCode, ErrorDetail, Timestamp, profile::PlainHttp};
use carteiro_net::{EndpointUrl, LocalFault, Outcome, Sender};
use carteiro_store::{Clock, Error, Result};
use http::{
    HeaderMap, HeaderValue,
    header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use super::client::{Credentials, basic, sensitive};

const LARGEST_ANSWER: usize = 64 * 1024;
/// For a token that does not say. If it ends sooner, the endpoint's 401 says so.
const USUAL_LIFETIME: Duration = Duration::from_hours(1);
/// A token is given up when a tenth of its life is left, or this much.
const LARGEST_MARGIN: Duration = Duration::from_mins(1);

#[derive(Clone)]
pub(super) struct Token {
    pub header: HeaderValue,
    good_until: Timestamp,
    /// Tells one fetch from another, even if the server gives the same token twice.
    fetched_at: Instant,
}

/// Why there is no token. It is what the attempt fails with.
pub(super) type TokenFailure = (ErrorCode, ErrorDetail);

type Fetched = Result<Result<Token, TokenFailure>, LocalFault>;

pub(super) struct Tokens {
    url: EndpointUrl,
    headers: HeaderMap,
    form: String,
    clock: Clock,
    /// When the last fetch ended, and how. It is locked during a fetch, so that other attempts wait for that one.
    last: Mutex<Option<(Instant, Fetched)>>,
}

impl Tokens {
    pub fn new(auth: &Auth, client: &Credentials, plain_http: PlainHttp, clock: Clock) -> Result<Self> {
        let url = EndpointUrl::parse_under(auth.token_url.as_deref().unwrap_or_default(), plain_http);
        let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
            (ACCEPT, HeaderValue::from_static("application/json")),
            (AUTHORIZATION, basic(&escaped(client.id.expose()), &escaped(client.secret.expose()))?),
        ]);
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        form.extend_pairs((!auth.scopes.is_empty()).then(|| ("scope", auth.scopes.join(" "))));
        form.extend_pairs(auth.audience.as_ref().map(|audience| ("audience", audience)));
        Ok(Self { url: url.map_err(Error::fault)?, headers, form: form.finish(), clock, last: Mutex::default() })
    }

    pub fn has_good_token(&self) -> bool {
        let is_good = |token: &Token| self.clock.now() < token.good_until;
        self.last.try_lock().is_ok_and(|last| matches!(&*last, Some((_, Ok(Ok(token)))) if is_good(token)))
    }

    /// A token other than the one that the endpoint has `refused`. An `Err` is a failure of ours.
    pub async fn get(
        &self,
        sender: &Sender,
        refused: Option<&Token>,
        until: Instant,
    ) -> Result<Result<Token, TokenFailure>> {
        let asked_at = Instant::now();
        // The wait needs no limit of its own, since the fetch has that of its attempt.
        let mut last = self.last.lock().await;
        let is_usable = |token: &Token| {
            self.clock.now() < token.good_until && refused.is_none_or(|refused| refused.fetched_at != token.fetched_at)
        };
        let fetched = match &*last {
            // This attempt has waited for that fetch, so it shares the result, good or bad.
            Some((ended_at, fetched)) if *ended_at > asked_at => fetched.clone(),
            Some((_, Ok(Ok(token)))) if is_usable(token) => Ok(Ok(token.clone())),
            _ => {
                let fetched = self.fetch(sender, until).await;
                last.insert((Instant::now(), fetched)).1.clone()
            }
        };
        fetched.map_err(Error::fault)
    }

    async fn fetch(&self, sender: &Sender, until: Instant) -> Fetched {
        let (request, now) = ((self.headers.clone(), self.form.clone().into()), self.clock.now());
        let answer = sender.post_and_read(&self.url, request, until - Instant::now(), LARGEST_ANSWER).await;
        let (Outcome { status, error, .. }, body) = answer?;
        // The token server's status is not passed on as the endpoint's, since a 410 could switch that off.
        Ok(match (status.map(|status| status.as_u16()), error) {
            (None, Some(ErrorCode::BlockedAddress)) => Err((ErrorCode::BlockedAddress, ErrorDetail::TokenUrlBlocked)),
            (None, Some(code)) => Err((code, ErrorDetail::TokenUrlUnreachable)),
            (Some(400 | 401 | 403), _) => Err((ErrorCode::BadResponse, ErrorDetail::TokenRefused)),
            (Some(429 | 500..), _) => Err((ErrorCode::BadResponse, ErrorDetail::TokenServerError)),
            _ => body
                .filter(|_| error.is_none())
                .and_then(|body| Token::read(&body, now))
                .ok_or((ErrorCode::BadResponse, ErrorDetail::TokenUnreadable)),
        })
    }
}

impl Token {
    fn read(answer: &[u8], asked_at: Timestamp) -> Option<Self> {
        #[derive(Deserialize)]
        struct Answer {
            access_token: String,
            /// Some servers send the number as a text.
            #[serde(default)]
            expires_in: Value,
        }
        let Answer { access_token, expires_in } = serde_json::from_slice(answer).ok()?;
        let seconds = expires_in.as_f64().or_else(|| expires_in.as_str()?.parse().ok());
        let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(USUAL_LIFETIME);
        let good_until = asked_at + (lifetime - LARGEST_MARGIN.min(lifetime / 10));
        let header = sensitive(format!("Bearer {access_token}")).ok().filter(|_| !access_token.is_empty())?;
        Some(Self { header, good_until, fetched_at: Instant::now() })
    }
}

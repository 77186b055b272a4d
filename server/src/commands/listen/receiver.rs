use std::{sync::Arc, time::Duration};

use anyhow::Result;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode, header::HOST},
};
use bytes::Bytes;
use carteiro_model::{Secret, profile::Profile};
use carteiro_store::Clock;
use carteiro_webhooks::signing::Signer;
use subtle::ConstantTimeEq;
use url::Url;

const TOLERANCE_SECONDS: u64 = 300;

pub struct Receiver {
    profile: Arc<Profile>,
    signer: Signer,
    status: StatusCode,
    forward: Option<Url>,
    client: reqwest::Client,
}

impl Receiver {
    pub fn new(profile: Arc<Profile>, secret: &Secret, status: StatusCode, forward: Option<Url>) -> Result<Self> {
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .http1_title_case_headers()
            .timeout(profile.longest_timeout() + Duration::from_secs(5))
            .build()?;
        Ok(Self { signer: Signer::of_profile(&profile, [secret.clone()]), profile, status, forward, client })
    }

    pub fn router(self) -> Router {
        Router::new().fallback(receive).with_state(Arc::new(self))
    }

    /// The delivery's id, or else the event's, if each signature that the profile has is right and recent.
    fn verify<'a>(&self, headers: &'a HeaderMap, body: &[u8]) -> Option<&'a str> {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let seconds: i64 = header("webhook-timestamp")?.parse().ok()?;
        // During a rotation, a header has a second signature beside ours.
        let has = |sent: &str, expected: String, separator| {
            let is_sent = |part: &str| sent.split(separator).any(|sent| sent.as_bytes().ct_eq(part.as_bytes()).into());
            expected.split(separator).all(is_sent)
        };
        let is_recent = Clock::system().now().seconds().abs_diff(seconds) < TOLERANCE_SECONDS;
        let event = header("webhook-id")?;
        let mut signatures = vec![("webhook-signature".to_owned(), self.signer.standard(event, seconds, body), ' ')];
        signatures.extend(
            self.profile.branded_header("Signature").map(|name| (name, self.signer.branded(seconds, body), ',')),
        );
        signatures.extend(
            self.profile.signature.iter().map(|it| (it.header.clone(), self.signer.custom(it, seconds, body), ' ')),
        );
        let is_genuine = signatures
            .into_iter()
            .all(|(name, expected, separator)| header(&name).is_some_and(|sent| has(sent, expected, separator)));
        let delivery = self.profile.branded_header("Delivery-Id").and_then(|name| header(&name));
        Some(delivery.unwrap_or(event)).filter(|_| is_recent && is_genuine)
    }

    async fn answer(&self, mut headers: HeaderMap, body: Bytes) -> (StatusCode, String) {
        let Some(url) = &self.forward else { return (self.status, String::new()) };
        headers.remove(HOST);
        match self.client.post(url.clone()).headers(headers).body(body).send().await {
            Ok(response) => (response.status(), format!(" from {url}")),
            Err(_) => (StatusCode::BAD_GATEWAY, format!(", since {url} did not answer")),
        }
    }
}

async fn receive(State(receiver): State<Arc<Receiver>>, headers: HeaderMap, body: Bytes) -> StatusCode {
    let now = Clock::system().now();
    let Some(delivery) = receiver.verify(&headers, &body) else {
        println!("{now}  refused a request whose signatures are wrong or stale  -> 401\n");
        return StatusCode::UNAUTHORIZED;
    };
    let (status, note) = receiver.answer(headers.clone(), body.clone()).await;
    println!("{now}  {delivery}  verified  -> {}{note}\n{}\n", status.as_u16(), String::from_utf8_lossy(&body));
    status
}

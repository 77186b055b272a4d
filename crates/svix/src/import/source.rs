//! Reads from the server that is being left. It only ever sends GET.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use carteiro_model::{Secret, text};
use carteiro_net::tls;
use reqwest::{Client, StatusCode, header::RETRY_AFTER, redirect::Policy};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::time::sleep;
use url::Url;

use crate::paging::{LARGEST_PAGE, List};

const TIMEOUT: Duration = Duration::from_secs(30);
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_mins(5);
/// How often one request is repeated after a 429, and after any other failure that may pass.
const WHEN_LIMITED: u32 = 30;
const WHEN_FAILING: u32 = 3;

pub struct Source {
    client: Client,
    /// It ends in `/api/v1`.
    root: Url,
    token: Secret,
}

impl Source {
    /// `address` is the one that a Svix library is given, with or without `/api/v1`.
    pub fn new(address: &str, token: Secret, extra_roots: Option<&[u8]>) -> Result<Self> {
        let address = text::trim(address).trim_end_matches('/').trim_end_matches("/api/v1");
        let root = Url::parse(&format!("{address}/api/v1")).ok();
        let root = root.filter(|root| ["http", "https"].contains(&root.scheme()) && root.path().ends_with("/api/v1"));
        let root = root.context("--url must be the server's address, such as https://api.eu.svix.com")?;
        let tls = tls::trusting(tls::verifier(extra_roots)?)?.with_no_client_auth();
        let client =
            Client::builder().tls_backend_preconfigured(tls).redirect(Policy::none()).timeout(TIMEOUT).build()?;
        Ok(Self { client, root, token })
    }

    /// `None` if it does not exist, as when it has been deleted since it was listed.
    pub(super) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Option<T>> {
        let mut url = self.root.clone();
        url.path_segments_mut().map_err(|()| anyhow!("--url has no path"))?.extend(path);
        url.query_pairs_mut().extend_pairs(query);
        let request = format!("GET {}", url.path());
        let (status, body) = self.send(&url).await.with_context(|| format!("{request} got no answer"))?;
        match status.as_u16() {
            200 => serde_json::from_slice(&body)
                .map(Some)
                .with_context(|| format!("{request} did not answer as Svix does")),
            404 | 501 => Ok(None),
            401 => bail!("{request} answered {status}; check the token, and that --url is its region's"),
            403 => Err(Forbidden(request).into()),
            _ => bail!("{request} answered {status}"),
        }
    }

    async fn send(&self, url: &Url) -> Result<(StatusCode, Vec<u8>)> {
        for repeats in 0.. {
            let answer = async {
                let response = self.client.get(url.clone()).bearer_auth(self.token.expose()).send().await?;
                let asked =
                    response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.trim().parse().ok());
                reqwest::Result::Ok((response.status(), asked.map(Duration::from_secs), response.bytes().await?))
            };
            let asked = match answer.await {
                Ok((StatusCode::TOO_MANY_REQUESTS, asked, _)) if repeats < WHEN_LIMITED => asked,
                Ok((status, asked, _)) if matches!(status.as_u16(), 500 | 502..=504) && repeats < WHEN_FAILING => asked,
                Err(_) if repeats < WHEN_FAILING => None,
                Ok((status, _, body)) => return Ok((status, body.into())),
                // Its URL may have a password.
                Err(error) => return Err(error.without_url().into()),
            };
            sleep(asked.unwrap_or(FIRST_WAIT * 2_u32.pow(repeats.min(7))).clamp(FIRST_WAIT, LONGEST_WAIT)).await;
        }
        unreachable!("each kind of failure has a limit")
    }

    /// Every row of a list, as text, so that one which cannot be read does not spoil the others. `None` if the list
    /// does not exist.
    pub(super) async fn list(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Option<Vec<Box<RawValue>>>> {
        let (limit, mut rows, mut iterator) = (LARGEST_PAGE.to_string(), Vec::new(), None::<String>);
        loop {
            let mut query = [query, &[("limit", &limit)]].concat();
            query.extend(iterator.as_deref().map(|iterator| ("iterator", iterator)));
            let Some(page) = self.get::<List<Box<RawValue>>>(path, &query).await? else { return Ok(None) };
            rows.extend(page.data);
            if page.done {
                return Ok(Some(rows));
            }
            ensure!(
                page.iterator.is_some() && page.iterator != iterator,
                "the list /{} does not go on",
                path.join("/")
            );
            iterator = page.iterator;
        }
    }
}

/// The token may not make this request.
#[derive(Debug)]
pub(super) struct Forbidden(String);

impl std::fmt::Display for Forbidden {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} answered 403 Forbidden; use a token that may read everything, secrets too", self.0)
    }
}

impl std::error::Error for Forbidden {}

use std::{net::IpAddr, sync::LazyLock, time::Duration};

use bson::doc;
use carteiro_model::{DomainId, Secret, WorkspaceId, text};
use carteiro_store::Result;
use futures_util::future::BoxFuture;
use isbot::Bots;
use serde::{Deserialize, Serialize};

use super::{
    STREAM,
    entry::{Visit, Visited},
};
use crate::{
    Links,
    cache::link_entry,
    campaigns::{VariantNumber, with_query},
    link::password,
};

static BOTS: LazyLock<Bots> = LazyLock::new(Bots::default);
const GUESSES_IN_A_MINUTE: i32 = 20;

/// None of this outlives the request.
pub struct Visitor<'a> {
    pub user_agent: &'a str,
    /// False for a request that only looks, as HEAD does.
    pub counts: bool,
    /// A password that they typed, and their address.
    pub guess: Option<(Secret, IpAddr)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Redirect(String),
    NeedsPassword,
    WrongPassword,
    Blocked,
    Gone,
    Unknown,
}

/// What the cache holds for a key. It has neither the password's hash nor the destination behind one.
#[derive(Serialize, Deserialize)]
struct Target {
    answer: Answer,
    workspace: WorkspaceId,
    visited: Visited,
    /// Each variant's query, if the answer is a redirect.
    variants: Vec<(VariantNumber, String)>,
}

impl Links {
    /// `domain` is `None` for the default host. `path` is a key, or a variant's `key/number`.
    pub async fn visit(&self, domain: Option<DomainId>, path: &str, visitor: Visitor<'_>) -> Result<Answer> {
        let (key, variant) = VariantNumber::split_from(path);
        if text::check_key(key).is_err() {
            return Ok(Answer::Unknown);
        }
        let target = match &visitor.guess {
            None => self.cached(&link_entry(domain, key), Duration::ZERO, self.target(domain, key, None)).await?,
            guess => self.target(domain, key, guess.as_ref()).await?,
        };
        let Some(Target { answer, workspace, visited, variants }) = target else { return Ok(Answer::Unknown) };
        let Answer::Redirect(destination) = answer else { return Ok(answer) };
        if visitor.counts {
            self.append(Visit { id: self.store.clock().new_id(), workspace, visited }, visitor.user_agent).await;
        }
        // The address of a variant that was removed may be in print, so it still leads to the destination.
        Ok(Answer::Redirect(match variants.iter().find(|(number, _)| Some(*number) == variant) {
            Some((_, query)) => with_query(&destination, query),
            None => destination,
        }))
    }

    fn target<'a>(
        &'a self,
        domain: Option<DomainId>,
        key: &'a str,
        guess: Option<&'a (Secret, IpAddr)>,
    ) -> BoxFuture<'a, Result<Option<Target>>> {
        Box::pin(async move {
            let Some(link) = self.links().find_one(doc! { "domainId": domain, "keys": key }).await? else {
                return Ok(None);
            };
            let answer = match (&link.password_hash, guess) {
                _ if link.deleted_at.is_some() => Answer::Gone,
                _ if link.blocked_by().is_some() => Answer::Blocked,
                (Some(_), None) => Answer::NeedsPassword,
                (Some(hash), Some((guess, from))) => {
                    self.check_rate(*from, &link.id.to_string(), GUESSES_IN_A_MINUTE).await?;
                    if password::matches(guess, hash).await? {
                        Answer::Redirect(link.url)
                    } else {
                        Answer::WrongPassword
                    }
                }
                (None, _) => Answer::Redirect(link.url),
            };
            let variants = link.variants.iter().filter(|_| matches!(answer, Answer::Redirect(_)));
            let variants = variants.map(|variant| (variant.number, variant.query())).collect();
            let domain = link.hostname.unwrap_or_else(|| self.default_host.to_string());
            let visited = Visited { link_id: link.id, domain, key: link.key, qr_id: link.backs };
            Ok(Some(Target { answer, workspace: link.workspace_id, visited, variants }))
        })
    }

    /// The visitor is redirected whether or not this works.
    async fn append(&self, visit: Visit, user_agent: &str) {
        let outcome = if BOTS.is_bot(user_agent) {
            "bot"
        } else {
            self.ask::<()>(&visit.append_to(&self.store.redis_key(STREAM))).await.map_or("dropped", |()| "queued")
        };
        self.meters.count(outcome, 1);
    }
}

//! Signing in to the console. A link works once, and is exchanged for a session.
//!
//! Both are kept apart from those of Settings, so no customer's token is ever looked up here.

use std::time::Duration;

use bson::{Bson, Document, doc};
use carteiro_model::{AuditAction, Locale, OnField, OperatorAccess, OperatorKeyId, Reason, Secret, Timestamp, text};
use carteiro_store::{Result, Table, Transaction, idempotency::IdempotencyKey, token};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Operator, Operators};

const LINKS: &str = "console_links";
const SESSIONS: &str = "console_sessions";
const LINK_LIFETIME: Duration = Duration::from_mins(15);
pub const CONSOLE_SESSION_LIFETIME: Duration = Duration::from_hours(12);

pub(crate) fn tables() -> [Table; 2] {
    [LINKS, SESSIONS].map(|name| Table::new(name).expiring())
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConsoleLinkInput {
    /// The person whom it signs in, as the audit log is to name them.
    #[schema(max_length = 200, example = "On call")]
    pub name: Option<String>,
    /// `read` or `full`.
    #[schema(example = "read")]
    pub access: Option<String>,
    #[schema(value_type = Option<Locale>)]
    pub locale: Option<String>,
}

impl ConsoleLinkInput {
    fn access(&self) -> Result<OperatorAccess, Reason> {
        let access = text::given(self.access.as_deref()).ok_or(Reason::Required)?.parse().ok();
        access.filter(|it| *it != OperatorAccess::Publish).ok_or(Reason::NotOneOf { choices: "read, full".into() })
    }
}

/// The hash of a session's token.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ConsoleSessionId(Bson);

/// A link or a session that is still good.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConsolePass {
    #[serde(rename = "_id")]
    hash: Bson,
    pub name: String,
    pub access: OperatorAccess,
    pub locale: Option<Locale>,
    /// How many minutes the browser's zone was ahead of UTC when it signed in.
    pub utc_offset: i32,
    key_id: Option<OperatorKeyId>,
    expires_at: Timestamp,
}

impl Operators {
    fn passes(&self, collection: &str) -> Collection<ConsolePass> {
        self.store.collection(collection)
    }

    fn unexpired(&self, hash: &Bson) -> Document {
        doc! { "_id": hash, "expiresAt": { "$gt": self.store.clock().now() } }
    }

    async fn good_pass(&self, collection: &str, hash: &Bson) -> Result<Option<ConsolePass>> {
        let pass = self.passes(collection).find_one(self.unexpired(hash)).await?;
        match pass.as_ref().and_then(|pass| pass.key_id) {
            Some(key) if !self.key_works(key).await? => Ok(None),
            _ => Ok(pass),
        }
    }

    pub async fn create_console_link(
        &self,
        operator: &Operator,
        input: &ConsoleLinkInput,
        idempotency: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        operator.may_change()?;
        let link = token::generate("");
        let pass = &ConsolePass {
            hash: token::hash(link.expose()),
            name: text::name(input.name.as_deref()).on("name")?,
            access: input.access().on("access")?,
            locale: text::given(input.locale.as_deref()).map(Locale::from_tag).transpose().on("locale")?,
            utc_offset: 0,
            key_id: operator.key,
            expires_at: self.store.clock().now() + LINK_LIFETIME,
        };
        let url = &Secret::new(format!("{}/console/sign-in/{}", self.public_url, link.expose()));
        let entry = operator.did(&self.store, AuditAction::ConsoleLinkCreated, "console").named(&pass.name);
        let entry = &entry.with("access", pass.access);
        let create = |mut transaction: Transaction| async move {
            self.passes(LINKS).insert_one(pass).session(transaction.session()).await?;
            entry.write(&self.store, &mut transaction).await?;
            Ok(url.clone())
        };
        // A link is remembered only encrypted. With no encryption key, a repeat makes another.
        let idempotency = idempotency.filter(|_| self.store.vault().has_key());
        let claim = idempotency.map(|key| key.claim(None, "console link", input)).transpose()?;
        self.store.transact_claimed(claim, create).await
    }

    /// Looks at a link without using it up, since chat programs open links too.
    pub async fn console_link(&self, link: &str) -> Result<Option<ConsolePass>> {
        self.good_pass(LINKS, &token::hash(link)).await
    }

    /// Uses up a link, and returns its session's token. `None` when the link is no longer good.
    pub async fn redeem_console_link(&self, link: &str, locale: Locale, utc_offset: i32) -> Result<Option<Secret>> {
        let Some(link) = &self.console_link(link).await? else { return Ok(None) };
        let redeem = |mut transaction: Transaction| async move {
            let links = self.passes(LINKS);
            if links.delete_one(self.unexpired(&link.hash)).session(transaction.session()).await?.deleted_count == 0 {
                return Ok(None);
            }
            let token = token::generate("");
            let (hash, expires_at) = (token::hash(token.expose()), self.store.clock().now() + CONSOLE_SESSION_LIFETIME);
            let session = ConsolePass { hash, locale: Some(locale), utc_offset, expires_at, ..link.clone() };
            self.passes(SESSIONS).insert_one(session).session(transaction.session()).await?;
            Ok(Some(token))
        };
        self.store.transact(redeem).await
    }

    pub async fn with_console_session(&self, token: &str) -> Result<Option<(Operator, ConsolePass)>> {
        Ok(self.good_pass(SESSIONS, &token::hash(token)).await?.map(|pass| {
            let mut operator = Operator::named(&pass.name, pass.access, pass.key_id);
            operator.session = Some(ConsoleSessionId(pass.hash.clone()));
            (operator, pass)
        }))
    }

    pub async fn is_signed_in(&self, ConsoleSessionId(hash): &ConsoleSessionId) -> Result<bool> {
        Ok(self.good_pass(SESSIONS, hash).await?.is_some())
    }

    pub async fn choose_console_locale(&self, token: &str, locale: Locale) -> Result<()> {
        let (session, chosen) = (doc! { "_id": token::hash(token) }, doc! { "$set": { "locale": locale } });
        self.passes(SESSIONS).update_one(session, chosen).await?;
        Ok(())
    }

    pub async fn end_console_session(&self, token: &str) -> Result<()> {
        self.passes(SESSIONS).delete_one(doc! { "_id": token::hash(token) }).await?;
        Ok(())
    }
}

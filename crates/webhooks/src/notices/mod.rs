//! Tells a workspace's owners, and its `notifyEmails`, that an endpoint was switched off.
//!
//! The write that switches it off adds a [`Notice`] to its document. Any worker then turns that into one row of `mails`
//! for each recipient. A row's content never changes, so a retry is the same mail under the same idempotency key. The
//! notice is also recorded as an event, which is delivered to nobody.

use std::time::Duration;

use bson::doc;
use carteiro_accounts::{AccountTag, Accounts, NoticeRecipient, Workspace};
use carteiro_language::Language;
use carteiro_model::{
    EndpointId, EventId, Timestamp, WorkspaceId,
    profile::{Aggregate, EventFacts, SWITCHED_OFF_EVENT},
};
use carteiro_net::{Branding, Mail, MailError, readable_url};
use carteiro_store::{Error, Result, Store, Table, insert_new, to_bson};
use futures_util::TryStreamExt;
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use serde_json::{json, value::to_raw_value};
use tokio_util::sync::CancellationToken;

use crate::{
    endpoints::{Notice, has_notice, records},
    events::{self, EventRow},
};

const MAILS: &str = "mails";
const RETRY_AFTER: Duration = Duration::from_mins(5);
const TRIED_FOR: Duration = Duration::from_hours(30 * 24);
const PAGE: u32 = 100;

pub(crate) fn table() -> Table {
    Table::new(MAILS).of_workspaces().expiring().partial(doc! { "dueAt": 1 }, doc! { "dueAt": { "$exists": true } })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SwitchedOff {
    #[serde(rename = "_id")]
    id: EndpointId,
    workspace_id: WorkspaceId,
    name: String,
    url: String,
    notices: Vec<Notice>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MailRow {
    workspace_id: WorkspaceId,
    mail: Mail,
    branding: Option<Branding>,
    /// Removed once it has been sent, or refused for good. The row stays, so that a notice which is read twice is mailed once.
    due_at: Timestamp,
    expires_at: Timestamp,
}

pub(crate) struct Notifier<'a> {
    pub store: &'a Store,
    pub accounts: &'a Accounts,
}

impl Notifier<'_> {
    fn mails(&self) -> Collection<MailRow> {
        self.store.collection(MAILS)
    }

    pub async fn run_once(self, stop: &CancellationToken) -> Result<()> {
        let endpoints = records(self.store).clone_with_type::<SwitchedOff>();
        let mut switched_off = endpoints.find(has_notice()).batch_size(PAGE).await?;
        while !stop.is_cancelled()
            && let Some(endpoint) = switched_off.try_next().await?
        {
            self.queue_mails(&endpoint).await?;
        }
        self.send_due(stop).await
    }

    async fn queue_mails(&self, endpoint: &SwitchedOff) -> Result<()> {
        // If this process lacks the workspace's profile, the notices stay for a worker that has it. If the workspace
        // has been deleted, they go when its endpoints are purged.
        let Some(workspace) = self.accounts.find_workspace(&endpoint.workspace_id).await? else { return Ok(()) };
        let now = self.store.clock().now();
        for notice in &endpoint.notices {
            self.record_event(endpoint.id, notice, &workspace).await?;
            for recipient in self.accounts.notice_recipients(&workspace.id).await? {
                let (mail, branding) = self.compose(endpoint, notice, &workspace, recipient);
                let same_mail = doc! { "_id": &mail.key };
                let row = MailRow {
                    workspace_id: workspace.id.clone(),
                    mail,
                    branding,
                    due_at: now,
                    expires_at: now + TRIED_FOR,
                };
                self.mails().update_one(same_mail, doc! { "$setOnInsert": to_bson(&row)? }).upsert(true).await?;
            }
            let done = doc! { "$pull": { "notices": { "id": notice.id } } };
            records(self.store).update_one(doc! { "_id": endpoint.id }, done).await?;
        }
        Ok(())
    }

    /// The event skips the outbox, so no subscription can match it. It has the notice's id, so a repeat adds nothing.
    async fn record_event(&self, endpoint: EndpointId, notice: &Notice, workspace: &Workspace) -> Result<()> {
        let id = EventId::from_bytes(notice.id.to_bytes());
        let facts = EventFacts {
            id,
            event_type: SWITCHED_OFF_EVENT,
            time: id.created_at(),
            workspace: &workspace.id,
            sequence: None,
            environment: None,
            aggregate: Some(&Aggregate::new("webhook_endpoint", endpoint)),
            data: &to_raw_value(&json!({ "reason": notice.reason })).map_err(Error::fault)?,
        };
        insert_new(&events::rows(self.store), &[EventRow::new(&workspace.profile, facts)]).await
    }

    fn compose(
        &self,
        endpoint: &SwitchedOff,
        notice: &Notice,
        workspace: &Workspace,
        recipient: NoticeRecipient,
    ) -> (Mail, Option<Branding>) {
        let language = Language::of(recipient.locale);
        let (account, profile) = (AccountTag::of_workspace(&workspace.id), &workspace.profile.name);
        let page = format!("/settings/webhooks/{}?as={account}&profile={profile}", endpoint.id);
        let (error, remedy) = language.explain_failure(&notice.failure);
        let since = [("time", language.time(notice.failure.since, 0).into())];
        let values = [
            ("workspace", workspace.name.as_str().into()),
            ("missed", if workspace.profile.record_while_disabled { "kept" } else { "dropped" }.into()),
            ("name", endpoint.name.as_str().into()),
            // A query often holds a token, and mail is no place for one.
            ("url", endpoint.url.split('?').next().map(readable_url).into()),
            ("why", language.say(&format!("off-{}", notice.reason), &since).into()),
            ("error", error.into()),
            ("code", notice.failure.error_code.as_str().into()),
            ("remedy", remedy.into()),
            ("link", format!("{}{page}", self.accounts.public_url()).into()),
            ("recipient", if recipient.is_owner { "owner" } else { "listed" }.into()),
        ];
        let mail = Mail {
            key: format!("{}.{}", notice.id, recipient.id),
            to: recipient.email,
            subject: language.say("mail-switched-off-subject", &values),
            text: language.say("mail-switched-off", &values),
            date: notice.id.created_at(),
        };
        self.accounts.brand_mail(mail, &workspace.profile.portal.brand, language)
    }

    /// One mail's failure does not hold up the others. The last failure is returned.
    async fn send_due(&self, stop: &CancellationToken) -> Result<()> {
        let Some(mailer) = self.accounts.mailer() else { return Ok(()) };
        let (mails, started, mut outcome) = (self.mails(), self.store.clock().now(), Ok(()));
        while !stop.is_cancelled() {
            // Postponing it before sending keeps other workers from it, and schedules its retry if this fails.
            let postpone = doc! { "$set": { "dueAt": self.store.clock().now() + RETRY_AFTER } };
            let due = doc! { "dueAt": { "$lte": started }, "expiresAt": { "$gt": started } };
            let Some(MailRow { mail, branding, .. }) = mails.find_one_and_update(due, postpone).await? else { break };
            match mailer.send_branded(&mail, branding.as_ref()).await {
                Ok(()) => {}
                Err(error @ MailError::Refused(_)) => tracing::warn!(mail.key, %error, "a notice will not be mailed"),
                Err(error) => {
                    outcome = Err(Error::fault(error));
                    continue;
                }
            }
            mails.update_one(doc! { "_id": mail.key }, doc! { "$unset": { "dueAt": "" } }).await?;
        }
        outcome
    }
}

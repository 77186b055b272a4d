//! Sign-ins. The workspace's own product authenticates its contacts, and reports here that it has.

use std::{net::IpAddr, time::Duration};

use bson::doc;
use carteiro_accounts::Caller;
use carteiro_model::{
    ContactId, OnField, Page, PageRequest, Reason, Refusal, Scope, SessionId, Timestamp, WorkspaceId, limits, text,
};
use carteiro_store::{
    Result, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};
use mongodb::Collection;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Contacts, SESSIONS, SIGNED_IN,
    contact::{ContactRecord, not_found},
};

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// How a contact signed in, and from where. Once checked, it is also the event's `data`.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionInput {
    method: Option<String>,
    ip: Option<String>,
    user_agent: Option<String>,
}

impl SessionInput {
    fn checked(&self) -> Result<Self, Refusal> {
        let address = |ip: &str| ip.parse().map(|ip: IpAddr| ip.to_string()).map_err(|_| Reason::BadIpAddress);
        let agent = |agent| text::line(agent, limits::USER_AGENT_LENGTH).map(str::to_owned);
        Ok(Self {
            method: Some(text::name(self.method.as_deref()).on("method")?),
            ip: text::given(self.ip.as_deref()).map(address).transpose().on("ip")?,
            user_agent: text::given(self.user_agent.as_deref()).map(agent).transpose().on("user_agent")?,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SessionRecord {
    #[serde(rename = "_id")]
    id: SessionId,
    workspace_id: WorkspaceId,
    contact_id: ContactId,
    details: SessionInput,
    expires_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: SessionId,
    pub contact_id: ContactId,
    pub method: Option<String>,
    pub ip: Option<String>,
    pub user_agent: Option<String>,
    pub created_at: Timestamp,
}

impl SessionRecord {
    fn view(self) -> Session {
        let Self { id, contact_id, details: SessionInput { method, ip, user_agent }, .. } = self;
        Session { id, contact_id, method, ip, user_agent, created_at: id.created_at() }
    }
}

impl Contacts {
    fn session_records(&self) -> Collection<SessionRecord> {
        self.store.collection(SESSIONS)
    }

    pub async fn sign_in(
        &self,
        caller: &Caller,
        id: ContactId,
        input: &SessionInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Session> {
        caller.require(Scope::ContactsWrite)?;
        let (workspace, details) = (&caller.workspace, &input.checked()?);
        let claim = plain_claim(key, &workspace.id, "sign in contact", &(id, details))?;
        let sign_in = |mut transaction: Transaction| async move {
            let mut contact = self.load(&mut transaction, caller, id).await?.ok_or_else(not_found)?;
            contact.check_not_merged()?;
            contact.email.as_ref().ok_or(Reason::StillAVisitor)?;
            let now = self.store.clock().now();
            let mut events = vec![contact.event(SIGNED_IN, details)?];
            events.extend(self.count_active(&mut transaction, workspace, &contact, now).await?);

            contact.last_signed_in_at = contact.last_signed_in_at.max(Some(now));
            self.save(&mut transaction, &mut contact).await?;
            let session = SessionRecord {
                id: self.store.clock().new_id(),
                workspace_id: workspace.id.clone(),
                contact_id: id,
                details: details.clone(),
                expires_at: now + KEPT_FOR,
            };
            self.session_records().insert_one(&session).session(transaction.session()).await?;
            self.outbox.record(&mut transaction, &workspace.profile, &events).await?;
            Ok(session.view())
        };
        self.store.transact_claimed(claim, sign_in).await
    }

    /// A sign-in writes its contact, so none can commit alongside the merge and be left behind.
    pub(crate) async fn move_sessions(
        &self,
        transaction: &mut Transaction,
        from: &ContactRecord,
        to: ContactId,
    ) -> Result<()> {
        let theirs = doc! { "workspaceId": &from.workspace_id, "contactId": from.id };
        let records = self.session_records();
        records.update_many(theirs, doc! { "$set": { "contactId": to } }).session(transaction.session()).await?;
        Ok(())
    }

    pub async fn sessions(
        &self,
        caller: &Caller,
        id: ContactId,
        page: PageRequest<SessionId>,
    ) -> Result<Page<Session>> {
        self.read(caller, id).await?;
        let kept = doc! {
            "workspaceId": &caller.workspace.id,
            "contactId": id,
            "expiresAt": { "$gt": self.store.clock().now() },
        };
        Ok(caller
            .request
            .newest_first(&self.session_records(), kept, page, |session| session.id)
            .await?
            .map(SessionRecord::view))
    }
}

//! A guest's token lets a page of the operator's own call an API as that guest. It is no session, and no API key.

use std::time::Duration;

use bson::doc;
use carteiro_model::{Reason, Secret, WorkspaceId};
use carteiro_operator::Operator;
use carteiro_store::{Result, Transaction, idempotency::IdempotencyKey};
use serde::{Deserialize, Serialize};

use crate::{Accounts, Caller, GUEST_TOKENS, Guest, SESSIONS, SIGN_IN_LINKS, passes::Pass, sessions::ended, token};

pub const TOKEN_PREFIX: &str = "guest_";

#[derive(Serialize, Deserialize)]
pub struct GuestCredentials {
    /// A link to Settings, which works once.
    pub url: Secret,
    pub token: Secret,
}

impl Accounts {
    /// The token is good for `lifetime`, and the link's session ends by then too.
    pub async fn create_guest_credentials(
        &self,
        operator: &Operator,
        workspace: &WorkspaceId,
        (guest, lifetime): (&Guest, Duration),
        key: Option<&IdempotencyKey>,
    ) -> Result<GuestCredentials> {
        operator.may_change()?;
        let (workspace, ends_by) = (&self.workspace(workspace).await?.id, self.store.clock().now() + lifetime);
        let claim = self.claim_for_link(key, workspace, "guest credentials", &(guest, lifetime))?;
        let pass = || {
            let mut pass = Pass::for_guest(workspace, guest.clone());
            pass.ends_by = Some(ends_by);
            pass
        };
        let create = |mut transaction: Transaction| async move {
            let ((link, url), (pass, token)) = (self.new_link(pass()), pass().issue_with(TOKEN_PREFIX, ends_by));
            self.passes(SIGN_IN_LINKS).insert_one(link).session(transaction.session()).await?;
            self.passes(GUEST_TOKENS).insert_one(pass).session(transaction.session()).await?;
            Ok(GuestCredentials { url, token })
        };
        self.store.transact_claimed(claim, create).await
    }

    pub async fn caller_with_guest_token(&self, token: &str) -> Result<Caller> {
        let holder = self.pass_detail(GUEST_TOKENS, token).await?.and_then(|pass| pass.holder.ok());
        Ok(holder.ok_or(Reason::Unauthorized)?.caller)
    }

    pub async fn end_guest_token(&self, token: &str) -> Result<()> {
        self.passes(GUEST_TOKENS).update_one(doc! { "_id": token::hash(token) }, ended()).await?;
        Ok(())
    }

    /// Has every token, link and session that came from [`Accounts::create_guest_credentials`] end within `grace`.
    /// With `names`, only those of the guests who have one of them.
    pub async fn end_guest_credentials(
        &self,
        operator: &Operator,
        workspace: &WorkspaceId,
        names: &[String],
        grace: Duration,
    ) -> Result<()> {
        operator.may_change()?;
        let end = self.store.clock().now() + grace;
        // Links go before sessions, so that one which is being redeemed leaves no session behind.
        for collection in [GUEST_TOKENS, SIGN_IN_LINKS, SESSIONS] {
            let mut theirs = doc! { "workspaceId": workspace, "memberId": null, "endsBy": { "$gt": end } };
            if !names.is_empty() {
                theirs.insert("guest.name", doc! { "$in": names });
            }
            self.passes(collection).update_many(theirs, doc! { "$min": { "validUntil": end, "endsBy": end } }).await?;
        }
        Ok(())
    }
}

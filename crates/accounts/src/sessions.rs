use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{Role, Secret, Timestamp};
use carteiro_store::{Result, Transaction};

use crate::{
    Accounts, Presented, SESSIONS, SIGN_IN_LINKS,
    passes::{Grant, Pass},
    token,
};

const LIFETIME: Duration = Duration::from_hours(12);

fn ended() -> Document {
    doc! { "$set": { "validUntil": Timestamp::EPOCH } }
}

impl Accounts {
    /// Uses up a sign-in link, and returns its member's role and their session's token. `None` when the link is no longer good.
    pub async fn redeem_link(&self, link: &str, replaces: Option<&Secret>) -> Result<Option<(Role, Secret)>> {
        let redeem = |mut transaction: Transaction| async move {
            let good = doc! { "_id": token::hash(link), "validUntil": { "$gt": self.store.clock().now() } };
            let links = self.passes(SIGN_IN_LINKS);
            let spend = links.find_one_and_update(good, ended());
            let Some(link) = spend.session(transaction.session()).await? else { return Ok(None) };
            let (grant, members) = (link.grant(), self.members());
            let member = members.find_one(doc! { "_id": grant.member_id }).session(transaction.session()).await?;
            let Some(member) = member else { return Ok(None) };
            Ok(Some((member.role, self.start_session(&mut transaction, grant, replaces).await?)))
        };
        self.store.transact(redeem).await
    }

    /// The session that it `replaces` in the browser ends, since nobody could sign out of that any more.
    pub(crate) async fn start_session(
        &self,
        transaction: &mut Transaction,
        grant: Grant,
        replaces: Option<&Secret>,
    ) -> Result<Secret> {
        let (session, token) = Pass::issue(grant, self.store.clock().now() + LIFETIME);
        self.passes(SESSIONS).insert_one(session).session(transaction.session()).await?;
        if let Some(replaced) = replaces {
            let replaced = doc! { "_id": token::hash(replaced.expose()) };
            self.passes(SESSIONS).update_one(replaced, ended()).session(transaction.session()).await?;
        }
        Ok(token)
    }

    pub async fn session(&self, token: &str) -> Result<Option<Presented>> {
        self.presented(SESSIONS, token).await
    }

    pub async fn end_session(&self, token: &str) -> Result<()> {
        self.passes(SESSIONS).update_one(doc! { "_id": token::hash(token) }, ended()).await?;
        Ok(())
    }
}

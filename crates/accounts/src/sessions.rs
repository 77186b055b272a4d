use std::time::Duration;

use bson::{Document, doc};
use carteiro_model::{Locale, Role, Secret, Timestamp};
use carteiro_store::{Result, Transaction};

use crate::{Accounts, PassDetail, Presented, SESSIONS, SIGN_IN_LINKS, passes::Pass, token};

const LIFETIME: Duration = Duration::from_hours(12);

pub(crate) fn ended() -> Document {
    doc! { "$set": { "validUntil": Timestamp::EPOCH } }
}

impl Accounts {
    /// Uses up a sign-in link, and returns its member's role and their session's token. `None` when the link is no
    /// longer good. A guest, who has no role, is given the lowest.
    pub async fn redeem_link(&self, link: &str, replaces: Option<&Secret>) -> Result<Option<(Role, Secret)>> {
        let redeem = |mut transaction: Transaction| async move {
            let good = doc! { "_id": token::hash(link), "validUntil": { "$gt": self.store.clock().now() } };
            let links = self.passes(SIGN_IN_LINKS);
            let spend = links.find_one_and_update(good, ended());
            let Some(link) = spend.session(transaction.session()).await? else { return Ok(None) };
            let mut role = Role::Member;
            if let Some(id) = link.member_id {
                let member = self.members().find_one(doc! { "_id": id }).session(transaction.session()).await?;
                let Some(member) = member else { return Ok(None) };
                role = member.role;
            }
            Ok(Some((role, self.start_session(&mut transaction, link, replaces).await?)))
        };
        self.store.transact(redeem).await
    }

    /// The session that it `replaces` in the browser ends, since nobody could sign out of that any more.
    pub(crate) async fn start_session(
        &self,
        transaction: &mut Transaction,
        pass: Pass,
        replaces: Option<&Secret>,
    ) -> Result<Secret> {
        let (session, token) = pass.issue(self.store.clock().now() + LIFETIME);
        self.passes(SESSIONS).insert_one(session).session(transaction.session()).await?;
        if let Some(replaced) = replaces {
            let replaced = doc! { "_id": token::hash(replaced.expose()) };
            self.passes(SESSIONS).update_one(replaced, ended()).session(transaction.session()).await?;
        }
        Ok(token)
    }

    pub async fn session_detail(&self, token: &str) -> Result<Option<PassDetail>> {
        self.pass_detail(SESSIONS, token).await
    }

    #[deprecated = "use `session_detail`, which also knows guests"]
    pub async fn session(&self, token: &str) -> Result<Option<Presented>> {
        Ok(self.session_detail(token).await?.map(Presented::from))
    }

    /// For a guest, who has no membership to keep their choice in.
    pub async fn choose_session_locale(&self, token: &str, locale: Locale) -> Result<()> {
        let (session, chosen) = (doc! { "_id": token::hash(token) }, doc! { "$set": { "locale": locale } });
        self.passes(SESSIONS).update_one(session, chosen).await?;
        Ok(())
    }

    pub async fn end_session(&self, token: &str) -> Result<()> {
        self.passes(SESSIONS).update_one(doc! { "_id": token::hash(token) }, ended()).await?;
        Ok(())
    }
}

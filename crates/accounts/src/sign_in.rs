//! Sign-in links, which work once. They come from the command line, the operator's application or a mail.

use std::time::Duration;

use bson::doc;
use carteiro_language::Language;
use carteiro_model::{
    Locale, NoticeId, OnField, Role, Secret, WorkspaceId,
    text::{self, Email},
};
use carteiro_net::{Mail, web_address};
use carteiro_store::{
    Error, Result, Transaction, all,
    idempotency::{Claim, IdempotencyKey},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Accounts, Member, Presented, SIGN_IN_LINKS,
    passes::{Grant, Pass},
};

const LIFETIME: Duration = Duration::from_mins(15);
/// Anyone can ask for a mail, so a member with this many unused links gets no more.
const MOST_UNUSED: u64 = 3;
const MOST_WORKSPACES_IN_A_MAIL: i64 = 20;

/// A portal link's fields, as they are sent.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PortalLinkInput {
    #[schema(example = "dev@example.com")]
    email: Option<String>,
    #[schema(value_type = Option<Role>)]
    role: Option<String>,
    #[schema(value_type = Option<Locale>)]
    locale: Option<String>,
    /// Settings offers it as the way back.
    #[schema(example = "https://app.example.com/settings")]
    return_url: Option<String>,
}

impl Accounts {
    pub async fn sign_in_link(&self, member: &Member) -> Result<Secret> {
        let (pass, url) = self.new_link(Grant::to(member), LIFETIME);
        self.passes(SIGN_IN_LINKS).insert_one(pass).await?;
        Ok(url)
    }

    pub(crate) fn new_link(&self, grant: Grant, lifetime: Duration) -> (Pass, Secret) {
        let (pass, token) = Pass::issue(grant, self.store.clock().now() + lifetime);
        (pass, Secret::new(format!("{}/sign-in/{}", self.public_url, token.expose())))
    }

    /// Looks at a link without using it up, since mail scanners open links too.
    pub async fn link(&self, token: &str) -> Result<Option<Presented>> {
        self.presented(SIGN_IN_LINKS, token).await
    }

    /// Makes someone a member with this role, and returns a link that signs them in.
    pub async fn portal_link(
        &self,
        workspace: &WorkspaceId,
        input: &PortalLinkInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        let workspace = &self.workspace(workspace).await?;
        let email = &Email::parse(input.email.as_deref()).on("email")?;
        let role = Role::parse(input.role.as_deref()).on("role")?;
        let locale = text::given(input.locale.as_deref()).map(Locale::from_tag).transpose().on("locale")?;
        let return_url = text::given(input.return_url.as_deref()).map(|url| web_address(Some(url)).map(String::from));
        let return_url = &return_url.transpose().on("returnUrl")?;
        let claim = self.claim_for_link(key, &workspace.id, "portal link", input)?;
        let create = |mut transaction: Transaction| async move {
            let member = self.write_member(&mut transaction, workspace, email, role, locale).await?;
            let grant = Grant { locale, return_url: return_url.clone(), ..Grant::to(&member) };
            let (pass, url) = self.new_link(grant, LIFETIME);
            self.passes(SIGN_IN_LINKS).insert_one(pass).session(transaction.session()).await?;
            Ok(url)
        };
        self.store.transact_claimed(claim, create).await
    }

    /// A link is remembered only encrypted. Signing in must work with no encryption key, so a repeat then makes
    /// another.
    pub(crate) fn claim_for_link(
        &self,
        key: Option<&IdempotencyKey>,
        workspace: &WorkspaceId,
        operation: &str,
        request: &impl Serialize,
    ) -> Result<Option<Claim>> {
        key.filter(|_| self.store.vault().has_key())
            .map(|key| key.claim(Some(workspace), operation, request))
            .transpose()
    }

    /// As [`Accounts::mail_sign_in_links`], but it returns at once. So not even the time that a request takes tells
    /// whether the address is known. It is async so that, like the other operations, it is compiled in its caller's
    /// crate, where that takes a fraction of the time.
    pub async fn mail_sign_in_links_later(&self, email: Email, asked_in: Locale) {
        let accounts = self.clone();
        self.store.supervisor().spawn("mailing sign-in links", async move {
            if let Err(error) = accounts.mail_sign_in_links(&email, asked_in).await {
                tracing::warn!(%error, "a sign-in link could not be mailed");
            }
        });
    }

    /// Mails a link for each workspace that `email` belongs to, if any. `asked_in` is the language of the page.
    pub async fn mail_sign_in_links(&self, email: &Email, asked_in: Locale) -> Result<()> {
        let Some(mailer) = &self.mailer else { return Ok(()) };
        let memberships = self.members();
        let newest = memberships.find(doc! { "email": email.as_str() }).sort(doc! { "_id": -1 });
        let members = all(newest.limit(MOST_WORKSPACES_IN_A_MAIL)).await?;
        let workspaces = self.workspaces(members.iter().map(|member| &member.workspace_id)).await?;
        let mut links = String::new();
        for member in &members {
            if let Some(workspace) = workspaces.get(&member.workspace_id)
                && let Some(url) =
                    self.store.transact(|transaction| self.rationed_link(transaction, member, asked_in)).await?
            {
                links += &format!("{}\n{}\n\n", workspace.name, url.expose());
            }
        }
        if links.is_empty() {
            return Ok(());
        }
        let language = Language::of(members.iter().find_map(|member| member.chosen_locale).unwrap_or(asked_in));
        let mail = Mail {
            key: self.store.clock().new_id::<NoticeId>().to_string(),
            to: email.clone(),
            subject: language.say("mail-sign-in-subject", &[]),
            text: language.say("mail-sign-in", &[("links", links.trim_end().into())]),
            date: self.store.clock().now(),
        };
        mailer.send(&mail).await.map_err(Error::fault)
    }

    async fn rationed_link(
        &self,
        mut transaction: Transaction,
        member: &Member,
        locale: Locale,
    ) -> Result<Option<Secret>> {
        transaction.lock(&member.workspace_id, "mailed links").await?;
        let (links, now) = (self.passes(SIGN_IN_LINKS), self.store.clock().now());
        let unused = doc! { "workspaceId": &member.workspace_id, "memberId": member.id, "validUntil": { "$gt": now } };
        if links.count_documents(unused).session(transaction.session()).await? >= MOST_UNUSED {
            return Ok(None);
        }
        let (pass, url) = self.new_link(Grant { locale: Some(locale), ..Grant::to(member) }, LIFETIME);
        links.insert_one(pass).session(transaction.session()).await?;
        Ok(Some(url))
    }
}

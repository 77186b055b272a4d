//! Sign-in links, which work once. They come from the command line, the operator's application or a mail.

use std::time::Duration;

use carteiro_model::{
    AuditAction, GuestAccess, Locale, OnField, Reason, Refusal, Role, Secret, WorkspaceId,
    text::{self, Email},
};
use carteiro_net::web_address;
use carteiro_operator::Operator;
use carteiro_store::{
    Result, Transaction,
    idempotency::{Claim, IdempotencyKey},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    AccountTag, Accounts, Guest, Member, PassDetail, Presented, SIGN_IN_LINKS, caller::access_of, passes::Pass,
};

const LIFETIME: Duration = Duration::from_mins(15);

/// A portal link's fields, as they are sent: `email` and `role` for a member, or `guest` and `access` for a guest.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PortalLinkInput {
    #[schema(example = "dev@example.com")]
    email: Option<String>,
    #[schema(value_type = Option<Role>)]
    role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    guest: Option<GuestInput>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<GuestAccess>)]
    access: Option<String>,
    #[schema(value_type = Option<Locale>)]
    locale: Option<String>,
    /// Settings offers it as the way back.
    #[schema(example = "https://app.example.com/settings")]
    return_url: Option<String>,
}

/// Someone who sees only webhooks and their logs, and gets no membership.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GuestInput {
    #[schema(value_type = String, max_length = 200, example = "Support")]
    name: Option<String>,
    /// They see the event types that have one of these, beside those that have none.
    #[serde(rename = "featureFlags", skip_serializing_if = "Option::is_none")]
    feature_flags: Option<Vec<String>>,
}

/// Where in Settings someone goes from the console.
pub struct GuestVisit<'a> {
    pub workspace: &'a WorkspaceId,
    pub locale: Locale,
    pub page: &'a str,
    pub return_url: &'a str,
    /// Gives the session that their browser loses by signing in to an account.
    pub replaces: &'a (dyn Fn(&AccountTag) -> Option<Secret> + Sync),
}

/// Whom a portal link is to sign in.
enum Invitee {
    Member(Email, Role),
    Guest(Guest),
}

impl PortalLinkInput {
    fn invitee(&self) -> Result<Invitee, Refusal> {
        let refuse = |value: &Option<String>, field: &str, detail: &str| match text::given(value.as_deref()) {
            Some(_) => Err(Reason::Malformed { detail: detail.into() }.on(field)),
            None => Ok(()),
        };
        let Some(guest) = &self.guest else {
            refuse(&self.access, "access", "it is only for a `guest`, and a member has a `role`")?;
            let email = Email::parse(self.email.as_deref()).on("email")?;
            return Ok(Invitee::Member(email, Role::parse(self.role.as_deref()).on("role")?));
        };
        refuse(&self.email, "email", "a link is for a member or for a `guest`, not both")?;
        refuse(&self.role, "role", "a `guest` has `access` instead")?;
        let name = text::name(guest.name.as_deref()).on("guest.name")?;
        let access = self.access.as_deref().ok_or(Reason::Required).and_then(str::parse).on("access")?;
        let feature_flags = text::feature_flags(guest.feature_flags.as_deref().unwrap_or_default());
        Ok(Invitee::Guest(Guest { name, access, feature_flags: feature_flags.on("guest.featureFlags")? }))
    }
}

impl Accounts {
    pub async fn sign_in_link(&self, member: &Member) -> Result<Secret> {
        let (pass, url) = self.new_link(Pass::for_member(member));
        self.passes(SIGN_IN_LINKS).insert_one(pass).await?;
        Ok(url)
    }

    pub(crate) fn new_link(&self, pass: Pass) -> (Pass, Secret) {
        let (pass, token) = pass.issue(self.store.clock().now() + LIFETIME);
        (pass, Secret::new(format!("{}/sign-in/{}", self.public_url, token.expose())))
    }

    /// Looks at a link without using it up, since mail scanners open links too.
    pub async fn link_detail(&self, token: &str) -> Result<Option<PassDetail>> {
        self.pass_detail(SIGN_IN_LINKS, token).await
    }

    #[deprecated = "use `link_detail`, which also knows guests"]
    pub async fn link(&self, token: &str) -> Result<Option<Presented>> {
        Ok(self.link_detail(token).await?.map(Presented::from))
    }

    /// Returns a link that signs in a guest, or someone whom it first makes a member with the given role.
    pub async fn create_portal_link(
        &self,
        operator: &Operator,
        workspace: &WorkspaceId,
        input: &PortalLinkInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Secret> {
        operator.may_change()?;
        let workspace = &self.workspace(workspace).await?;
        let invitee = &input.invitee()?;
        let locale = text::given(input.locale.as_deref()).map(Locale::from_tag).transpose().on("locale")?;
        let return_url = text::given(input.return_url.as_deref()).map(|url| web_address(Some(url)).map(String::from));
        let return_url = &return_url.transpose().on("returnUrl")?;
        let claim = self.claim_for_link(key, &workspace.id, "portal link", input)?;
        let create = |mut transaction: Transaction| async move {
            let mut pass = match invitee {
                Invitee::Member(email, role) => Pass::for_member(
                    &self.write_member(&mut transaction, operator.actor(), workspace, email, *role, locale).await?,
                ),
                Invitee::Guest(guest) => Pass::for_guest(&workspace.id, guest.clone()),
            };
            (pass.locale, pass.return_url) = (locale, return_url.clone());
            let (pass, url) = self.new_link(pass);
            self.passes(SIGN_IN_LINKS).insert_one(pass).session(transaction.session()).await?;
            Ok(url)
        };
        self.store.transact_claimed(claim, create).await
    }

    /// Signs someone who is using the console in to a workspace's Settings, as a guest with their own name and access.
    /// Returns the token of that session, which ends when theirs in the console does.
    pub async fn start_guest_session(&self, operator: &Operator, visit: GuestVisit<'_>) -> Result<Secret> {
        operator.may_read()?;
        let GuestVisit { workspace, locale, page, return_url, replaces } = visit;
        let workspace = &self.workspace_for(operator, workspace).await?;
        let start = |mut transaction: Transaction| async move {
            let guest =
                Guest { name: operator.actor().name.clone(), access: access_of(operator), feature_flags: Vec::new() };
            let entry = operator.did_in(&self.store, &workspace.id, AuditAction::SettingsOpened, &workspace.id);
            entry.named(&workspace.name).with("access", guest.access).write(&self.store, &mut transaction).await?;
            let mut pass = Pass::for_guest(&workspace.id, guest);
            (pass.locale, pass.page, pass.return_url) = (Some(locale), Some(page.into()), Some(return_url.into()));
            pass.console_session = operator.session().cloned();
            let replaced = replaces(&pass.account());
            self.start_session(&mut transaction, pass, replaced.as_ref()).await
        };
        self.store.transact(start).await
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
}

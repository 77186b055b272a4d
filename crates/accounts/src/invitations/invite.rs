use std::time::Duration;

use bson::doc;
use carteiro_language::Language;
use carteiro_model::{
    AuditAction, Invitation, Locale, NoticeId, OnField, Reason, Role, Secret, limits,
    text::{self, Email},
};
use carteiro_net::Mail;
use carteiro_store::{Result, Transaction, idempotency::IdempotencyKey};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{InvitationRecord, Status};
use crate::{
    Accounts, Caller, Workspace,
    events::Change,
    members::{LOCK, person},
    token,
};

const LIFETIME: Duration = Duration::from_hours(7 * 24);

/// An invitation's fields, as they are sent.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InvitationInput {
    #[schema(example = "dev@example.com")]
    pub email: Option<String>,
    #[schema(value_type = Option<Role>)]
    pub role: Option<String>,
    /// The language of the mail and of the link's page.
    #[schema(value_type = Option<Locale>)]
    pub locale: Option<String>,
}

/// The only time that the link is known.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Invited {
    #[serde(flatten)]
    pub invitation: Invitation,
    pub url: Secret,
}

impl Accounts {
    /// Inviting someone again to the same role renews their invitation under a new link, and is no new event.
    pub async fn invite(
        &self,
        caller: &Caller,
        input: &InvitationInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<Invited> {
        caller.may_manage_members()?;
        caller.workspace.may_have_invitations()?;
        let email = &Email::parse(input.email.as_deref()).on("email")?;
        let role = Role::parse(input.role.as_deref()).on("role")?;
        let locale = text::given(input.locale.as_deref()).map(Locale::from_tag).transpose().on("locale")?;
        let claim = self.claim_for_link(key, &caller.workspace.id, "invite", &(caller.member, input))?;
        let token = &token::generate("");
        let invite = |mut transaction: Transaction| async move {
            self.write_invitation(&mut transaction, caller, email, role, locale, token).await
        };
        let invited = self.store.transact_claimed(claim, invite).await?;
        // A replay has the link of the first answer, which was mailed then.
        if invited.url.expose().ends_with(token.expose()) {
            self.mail_invitation(&caller.workspace, &invited, locale.unwrap_or_default());
        }
        Ok(invited)
    }

    async fn write_invitation(
        &self,
        transaction: &mut Transaction,
        caller: &Caller,
        email: &Email,
        role: Role,
        locale: Option<Locale>,
        token: &Secret,
    ) -> Result<Invited> {
        let (workspace, records, now) = (&caller.workspace, self.invitation_records(), self.store.clock().now());
        transaction.lock(&workspace.id, LOCK).await?;
        let earlier = records.find_one_and_delete(person(&workspace.id, email)).session(transaction.session()).await?;
        let earlier = earlier.filter(|earlier| earlier.expires_at > now);
        self.check_governs(transaction, caller, earlier.as_ref().map_or(role, |earlier| earlier.role.max(role)))
            .await?;
        if self.members().find_one(person(&workspace.id, email)).session(transaction.session()).await?.is_some() {
            return Err(Reason::AlreadyAMember.on("email").into());
        }
        let others = records.count_documents(self.still_open(doc! { "workspaceId": &workspace.id }));
        if others.session(transaction.session()).await? >= limits::INVITATIONS as u64 {
            return Err(Reason::TooManyInvitations { max: limits::INVITATIONS }.into());
        }

        if let Some(replaced) = earlier.as_ref().filter(|earlier| earlier.role != role) {
            self.note_ending(transaction, replaced, Status::Replaced, None).await?;
        }
        let renewed = earlier.filter(|earlier| earlier.role == role).map(|earlier| earlier.id);
        let record = InvitationRecord {
            id: renewed.unwrap_or_else(|| self.store.clock().new_id()),
            workspace_id: workspace.id.clone(),
            email: email.clone(),
            role,
            locale,
            inviter_id: caller.member,
            hash: token::hash(token.expose()),
            expires_at: now + LIFETIME,
        };
        records.insert_one(&record).session(transaction.session()).await?;
        self.note_expiry(transaction, &record).await?;
        let entry = caller.did(&self.store, AuditAction::InvitationCreated, record.id);
        entry.named(email.as_str()).with("role", role).write(&self.store, transaction).await?;
        if renewed.is_none() {
            self.record(transaction, workspace, Change::Invited(record.id)).await?;
        }
        let url = Secret::new(format!("{}/invitations/{}", self.public_url, token.expose()));
        Ok(Invited { invitation: record.view(), url })
    }

    /// Tried once, in the background. Queueing it would store the link, of which only a hash may be kept.
    fn mail_invitation(&self, workspace: &Workspace, Invited { invitation, url }: &Invited, locale: Locale) {
        let Some(mailer) = self.mailer.clone() else { return };
        let (language, id) = (Language::of(locale), invitation.id);
        let role = language.say(&format!("role-{}", invitation.role), &[]);
        let values =
            [("workspace", workspace.name.as_str().into()), ("role", role.into()), ("link", url.expose().into())];
        let mail = Mail {
            key: self.store.clock().new_id::<NoticeId>().to_string(),
            to: invitation.email.clone(),
            subject: language.say("mail-invitation-subject", &values),
            text: language.say("mail-invitation", &values),
            date: self.store.clock().now(),
        };
        let (mail, branding) = self.brand_mail(mail, &workspace.profile.portal.brand, language);
        self.store.supervisor().spawn("mailing an invitation", async move {
            if let Err(error) = mailer.send_branded(&mail, branding.as_ref()).await {
                tracing::warn!(invitation.id = %id, %error, "an invitation could not be mailed");
            }
        });
    }
}

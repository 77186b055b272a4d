//! Mails sign-in links to whoever asks for them at `/sign-in`.

use bson::{Bson, doc};
use carteiro_language::Language;
use carteiro_model::{Locale, NoticeId, Secret, profile::Brand, text::Email};
use carteiro_net::Mail;
use carteiro_store::{Error, Result, Transaction, all};

use crate::{AccountTag, Accounts, Member, SIGN_IN_LINKS, Workspace, passes::Pass};

/// Anyone can ask for a mail, so a member who has this many mailed links that are still unused gets no more.
const MOST_UNUSED: u64 = 3;
const MOST_WORKSPACES: i64 = 20;

pub struct SignInRequest {
    pub email: Email,
    /// The language of the page on which they asked.
    pub locale: Locale,
    /// The page of Settings that they were trying to open.
    pub page: Option<String>,
    /// The account that this page was for, if its address said so. Links to other workspaces do not lead to it.
    pub account: Option<AccountTag>,
}

impl SignInRequest {
    fn for_first_page(email: Email, locale: Locale) -> Self {
        Self { email, locale, page: None, account: None }
    }
}

struct NewLink<'a> {
    workspace: &'a Workspace,
    hash: Bson,
    url: Secret,
}

impl Accounts {
    /// Mails the links in the background. So not even the time that a request takes tells whether the address is known.
    /// It is async so that, like the other operations, it is compiled in its caller's crate, where that takes a
    /// fraction of the time.
    pub async fn request_sign_in_links(&self, request: SignInRequest) {
        let accounts = self.clone();
        self.store.supervisor().spawn("mailing sign-in links", async move {
            if let Err(error) = accounts.mail_links(&request).await {
                tracing::warn!(%error, "a sign-in link could not be mailed");
            }
        });
    }

    #[deprecated = "use `request_sign_in_links`, which also takes the page that was asked for"]
    pub async fn mail_sign_in_links_later(&self, email: Email, asked_in: Locale) {
        self.request_sign_in_links(SignInRequest::for_first_page(email, asked_in)).await;
    }

    /// Mails a link for each workspace that `email` belongs to, if any. `asked_in` is the language of the page.
    pub async fn mail_sign_in_links(&self, email: &Email, asked_in: Locale) -> Result<()> {
        self.mail_links(&SignInRequest::for_first_page(email.clone(), asked_in)).await
    }

    /// Workspaces that have the same brand share one mail. If several mails fail, it returns the last failure.
    async fn mail_links(&self, request: &SignInRequest) -> Result<()> {
        let Some(mailer) = &self.mailer else { return Ok(()) };
        let memberships = self.members();
        let newest = memberships.find(doc! { "email": request.email.as_str() }).sort(doc! { "_id": -1 });
        let members = all(newest.limit(MOST_WORKSPACES)).await?;
        let workspaces = self.workspaces(members.iter().map(|member| &member.workspace_id)).await?;
        let mut links = Vec::new();
        for member in &members {
            if let Some(workspace) = workspaces.get(&member.workspace_id)
                && workspace.profile.portal.mail_sign_in
                && let Some((hash, url)) = self.store.transact(|it| self.link_within_limit(it, member, request)).await?
            {
                links.push(NewLink { workspace, hash, url });
            }
        }

        let language = Language::of(members.iter().find_map(|member| member.chosen_locale).unwrap_or(request.locale));
        let mut outcome = Ok(());
        while let Some(brand) = links.first().map(NewLink::brand) {
            let of_brand: Vec<_> = links.extract_if(.., |link| link.brand() == brand).collect();
            let (mail, branding) =
                self.brand_mail(self.sign_in_mail(&request.email, &of_brand, language), brand, language);
            if let Err(error) = mailer.send_branded(&mail, branding.as_ref()).await {
                // Links that nobody got must not count against the limit.
                let hashes: Vec<_> = of_brand.into_iter().map(|link| link.hash).collect();
                self.passes(SIGN_IN_LINKS).delete_many(doc! { "_id": { "$in": hashes } }).await?;
                outcome = Err(Error::fault(error));
            }
        }
        outcome
    }

    fn sign_in_mail(&self, to: &Email, links: &[NewLink<'_>], language: &Language) -> Mail {
        let links: Vec<_> =
            links.iter().map(|link| format!("{}\n{}", link.workspace.name, link.url.expose())).collect();
        Mail {
            key: self.store.clock().new_id::<NoticeId>().to_string(),
            to: to.clone(),
            subject: language.say("mail-sign-in-subject", &[]),
            text: language.say("mail-sign-in", &[("links", links.join("\n\n").into())]),
            date: self.store.clock().now(),
        }
    }

    /// Stores a link and returns its hash and its URL, unless the member has too many already.
    async fn link_within_limit(
        &self,
        mut transaction: Transaction,
        member: &Member,
        request: &SignInRequest,
    ) -> Result<Option<(Bson, Secret)>> {
        let (links, now, workspace) = (self.passes(SIGN_IN_LINKS), self.store.clock().now(), &member.workspace_id);
        transaction.lock(workspace, "mailed links").await?;
        let unused =
            doc! { "workspaceId": workspace, "memberId": member.id, "mailed": true, "validUntil": { "$gt": now } };
        if links.count_documents(unused).session(transaction.session()).await? >= MOST_UNUSED {
            return Ok(None);
        }
        let is_for_page =
            request.account.as_ref().is_none_or(|it| it.has_workspace_of(&AccountTag::of_workspace(workspace)));
        let (mut pass, url) = self.new_link(Pass::for_member(member));
        (pass.locale, pass.page, pass.mailed) =
            (Some(request.locale), request.page.clone().filter(|_| is_for_page), true);
        links.insert_one(&pass).session(transaction.session()).await?;
        Ok(Some((pass.hash, url)))
    }
}

impl<'a> NewLink<'a> {
    fn brand(&self) -> &'a Brand {
        &self.workspace.profile.portal.brand
    }
}

//! Editing a link, moving it to the trash and restoring it.

use carteiro_accounts::Caller;
use carteiro_model::{LinkId, Reason, Scope, Timestamp};
use carteiro_store::{Result, Transaction};

use super::{Link, LinkInput, LinkView, password};
use crate::{Links, safety::inherit_block};

impl Links {
    pub async fn edit_link(&self, caller: &Caller, id: LinkId, input: &LinkInput) -> Result<LinkView> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, fields) = (&caller.workspace, &input.check()?);
        if input.domain.is_some() {
            return Err(Reason::Malformed { detail: "change it at /v1/links/{id}/domain".into() }.on("domain").into());
        }
        // Hashing is slow, so it is done before the transaction.
        let password_hash = &match &input.password {
            Some(password) => {
                let current = self.stored_link(workspace, id).await?.password_hash;
                Some(password::hash(password.as_ref(), current.as_deref()).await?)
            }
            None => None,
        };
        let edit = |mut transaction: Transaction| async move {
            let mut drafts = self.with_backing_links(&mut transaction, workspace, id).await?;
            let draft = &mut drafts[0];
            draft.check_not_hidden()?;
            if let Some(key) = &fields.key {
                self.rename(&mut transaction, draft, key).await?;
            }
            if let Some(title) = &fields.title {
                draft.title.clone_from(title);
            }
            if let Some(tags) = &fields.tags {
                self.check_tags(&mut transaction, workspace, tags).await?;
                draft.set_tags(tags);
            }
            // Its QR codes lead to the same place, behind the same password.
            for draft in &mut drafts {
                fields.destination.iter().for_each(|destination| draft.lead_to(destination));
                password_hash.iter().for_each(|hash| draft.password_hash.clone_from(hash));
            }
            inherit_block(&mut drafts);
            self.save(&mut transaction, workspace, &mut drafts).await?;
            Ok(drafts.swap_remove(0).link)
        };
        self.show(self.change(edit).await?).await
    }

    pub async fn trash_link(&self, caller: &Caller, id: LinkId) -> Result<()> {
        self.set_deleted_at(caller, id, |known| known.or(Some(self.store.clock().now()))).await.map(drop)
    }

    pub async fn restore_link(&self, caller: &Caller, id: LinkId) -> Result<LinkView> {
        self.show(self.set_deleted_at(caller, id, |_| None).await?).await
    }

    async fn set_deleted_at(
        &self,
        caller: &Caller,
        id: LinkId,
        change: impl Fn(Option<Timestamp>) -> Option<Timestamp> + Copy,
    ) -> Result<Link> {
        caller.require(Scope::LinksWrite)?;
        let set = |mut transaction: Transaction| async move {
            let mut draft = self.draft(&mut transaction, &caller.workspace, id).await?;
            draft.check_not_hidden()?;
            draft.deleted_at = change(draft.deleted_at);
            self.save_one(&mut transaction, &caller.workspace, draft).await
        };
        self.change(set).await
    }
}

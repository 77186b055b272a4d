use carteiro_accounts::Caller;
use carteiro_model::{OnField, Reason, Scope};
use carteiro_store::{
    Result, Transaction,
    idempotency::{IdempotencyKey, plain_claim},
};

use super::{LinkInput, LinkView, password, random_key};
use crate::{Links, drafts::Draft};

impl Links {
    pub async fn create_link(
        &self,
        caller: &Caller,
        input: &LinkInput,
        key: Option<&IdempotencyKey>,
    ) -> Result<LinkView> {
        caller.require(Scope::LinksWrite)?;
        let (workspace, fields) = (&caller.workspace, input.check()?);
        let destination = fields.destination.ok_or(Reason::Required).on("url")?;
        let mut link = self.new_link(&workspace.id, fields.key.unwrap_or_else(random_key), &destination);
        link.title = fields.title.flatten();
        link.tag_ids = fields.tags.unwrap_or_default();
        link.password_hash = password::hash(input.password.as_ref().and_then(Option::as_ref), None).await?;

        let link = &link;
        let create = |mut transaction: Transaction| async move {
            let mut draft = Draft::new(link.clone());
            self.check_tags(&mut transaction, workspace, &draft.tag_ids).await?;
            draft.move_to(self.host_for(&mut transaction, workspace, input.domain.as_deref()).await?.as_ref());
            self.check_free(&mut transaction, draft.domain_id, &draft.key).await?;
            Ok(self.view(self.save_one(&mut transaction, workspace, draft).await?))
        };
        // The password is left out, since a request is remembered under a hash that is quick to guess against.
        let request = (&input.url, &input.key, &input.domain, &input.title, &input.tags, link.password_hash.is_some());
        self.store.transact_claimed(plain_claim(key, &workspace.id, "create link", &request)?, create).await
    }
}

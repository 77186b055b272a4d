//! The event types that a workspace can subscribe to.

use carteiro_accounts::Caller;
use carteiro_model::{Locale, profile::CatalogEntry};
use carteiro_outbox::{EventTypes, Reader};
use carteiro_store::Result;

use crate::Webhooks;

pub(crate) fn reader(caller: &Caller) -> Reader<'_> {
    let workspace = &caller.workspace;
    Reader { profile: &workspace.profile, workspace: Some(&workspace.id), feature_flags: caller.feature_flags() }
}

impl Webhooks {
    /// Every profile's types. Managing them takes an operator, and reading a catalog takes a [`Reader`].
    pub fn event_types(&self) -> &EventTypes {
        &self.event_types
    }

    /// What [`Webhooks::event_types`] needs, to give the caller's own catalog.
    pub fn catalog_reader<'a>(&self, caller: &'a Caller) -> Result<Reader<'a>> {
        caller.may_read_webhooks()?;
        Ok(reader(caller))
    }

    #[deprecated = "it has only the types of the profile's file; use `event_types` with `catalog_reader`"]
    pub fn catalog(&self, caller: &Caller, locale: Locale) -> Result<Vec<CatalogEntry>> {
        Ok(self.catalog_reader(caller)?.profile.catalog(locale))
    }
}

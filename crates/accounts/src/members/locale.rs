//! The language in which a member is mailed.

use bson::doc;
use carteiro_model::Locale;
use carteiro_store::Result;
use serde::Deserialize;

use crate::{Accounts, Member};

/// A part of a member's row that only mail needs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LastSeen {
    last_seen_locale: Option<Locale>,
}

impl Member {
    /// Their own choice, or else the application's.
    pub(super) fn stated_locale(&self) -> Option<Locale> {
        self.chosen_locale.or(self.locale)
    }
}

impl Accounts {
    pub async fn choose_locale(&self, member: &Member, locale: Locale) -> Result<()> {
        self.members().update_one(doc! { "_id": member.id }, doc! { "$set": { "chosenLocale": locale } }).await?;
        Ok(())
    }

    /// Remembers the language in which Settings is being shown to a member for whom nobody has stated one.
    pub async fn note_seen_locale(&self, member: &Member, locale: Locale) -> Result<()> {
        // It reads first, since a page would otherwise wait for a majority each time.
        if member.stated_locale().is_none() && self.mail_locale(member).await? != locale {
            self.members().update_one(doc! { "_id": member.id }, doc! { "$set": { "lastSeenLocale": locale } }).await?;
        }
        Ok(())
    }

    pub async fn mail_locale(&self, member: &Member) -> Result<Locale> {
        if let Some(stated) = member.stated_locale() {
            return Ok(stated);
        }
        let row = self.members().clone_with_type::<LastSeen>().find_one(doc! { "_id": member.id }).await?;
        Ok(row.and_then(|row| row.last_seen_locale).unwrap_or_default())
    }
}

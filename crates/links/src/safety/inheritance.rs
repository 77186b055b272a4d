//! A link's block also stops the QR codes that are attached to it. Their hidden links hold a copy of it, so that a scan
//! still reads one row, and so that each of them has its own event.

use bson::doc;
use carteiro_model::Risk;
use carteiro_store::{Error, Migration, Result, Store, Transaction};
use futures_util::TryStreamExt;

use super::BLOCKING_REPORTS;
use crate::{
    drafts::Draft,
    link::{LINKS, Link},
};

pub(crate) const MIGRATION: Migration = Migration {
    number: 3,
    description: "blocking the QR codes of blocked links",
    run: |store| Box::pin(block_attached_codes(store)),
};

/// `links` are a link and the hidden links of all its QR codes, in any order. Every change that can block that link or
/// lift its block calls this before it saves them.
pub(crate) fn inherit_block(links: &mut [Draft]) {
    let Some(block) = links.iter().find(|link| link.backs.is_none()).map(|attached| attached.blocked_by()) else {
        return;
    };
    links.iter_mut().filter(|link| link.backs.is_some()).for_each(|backing| backing.inherited_block = block);
}

/// In format 1, a block stopped the link alone. What that release cached is not read by this one.
async fn block_attached_codes(store: Store) -> Result<()> {
    let links = &store.collection::<Link>(LINKS);
    let causes =
        [doc! { "reports": { "$gte": BLOCKING_REPORTS } }, doc! { "risk": Risk::High }, doc! { "isListed": true }];
    let mut blocked = links.find(doc! { "qrCodeIds": { "$ne": [] }, "$or": causes.as_slice() }).await?;
    while let Some(Link { id, .. }) = blocked.try_next().await? {
        // The link is read again, since a process that has finished this migration may have lifted its block.
        let copy = |mut transaction: Transaction| async move {
            if let Some(link) = links.find_one(doc! { "_id": id }).session(transaction.session()).await?
                && let Some(block) = link.blocked_by()
            {
                let backing = doc! { "backs": { "$in": link.qr_code_ids } };
                let inherit =
                    doc! { "$set": { "inheritedBlock": bson::serialize_to_bson(&block).map_err(Error::fault)? } };
                links.update_many(backing, inherit).session(transaction.session()).await?;
            }
            Ok(())
        };
        store.transact(copy).await?;
    }
    Ok(())
}

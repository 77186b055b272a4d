//! How often one address may do something in public. It is counted in MongoDB, so the limit holds across servers.

use std::{net::IpAddr, time::Duration};

use bson::{Document, doc};
use carteiro_model::Reason;
use carteiro_store::{Result, Table};
use ipnet::IpNet;
use mongodb::options::ReturnDocument;

use crate::Links;

const RATES: &str = "rates";

pub(super) fn table() -> Table {
    Table::new(RATES).expiring()
}

/// One person has a whole IPv6 network of addresses to choose from.
pub(super) fn network_of(address: IpAddr) -> IpNet {
    let address = address.to_canonical();
    IpNet::new_assert(address, if address.is_ipv6() { 64 } else { 32 }).trunc()
}

impl Links {
    pub(crate) async fn check_rate(&self, from: IpAddr, subject: &str, most_in_a_minute: i32) -> Result<()> {
        let now = self.store.clock().now();
        let this_minute =
            self.store.vault().digest(&format!("{} {subject} {}", network_of(from), now.seconds() / 60))?;
        let one_more = doc! { "$inc": { "count": 1 }, "$setOnInsert": { "expiresAt": now + Duration::from_mins(60) } };
        let rates = self.store.collection::<Document>(RATES);
        let counted = rates.find_one_and_update(doc! { "_id": this_minute }, one_more).upsert(true);
        let rate = counted.return_document(ReturnDocument::After).await?;
        let is_within = rate.is_none_or(|rate| rate.get_i32("count").is_ok_and(|count| count <= most_in_a_minute));
        if is_within { Ok(()) } else { Err(Reason::RateLimited.into()) }
    }
}

use bson::doc;
use carteiro_model::EndpointId;
use carteiro_store::{Result, all};

use super::{EndpointRecord, records};
use crate::Webhooks;

const PAGE: i64 = 500;

#[derive(Debug, Default)]
pub struct Reencrypted {
    /// Signing secrets, sets of custom headers and credentials that now use the current key.
    pub moved: u64,
    /// Endpoints with a value that neither key opens.
    pub unreadable: Vec<EndpointId>,
}

impl Webhooks {
    /// Moves every endpoint's secrets to the current key. It is safe to run beside servers, and to run again.
    pub async fn reencrypt_secrets(&self) -> Result<Reencrypted> {
        let (records, mut outcome, mut after) = (records(&self.store), Reencrypted::default(), EndpointId::MIN);
        loop {
            let page = all(records.find(doc! { "_id": { "$gt": after } }).sort(doc! { "_id": 1 }).limit(PAGE)).await?;
            let Some(last) = page.last() else { return Ok(outcome) };
            after = last.id;
            for endpoint in page {
                self.reencrypt(endpoint, &mut outcome).await?;
            }
        }
    }

    async fn reencrypt(&self, endpoint: EndpointRecord, outcome: &mut Reencrypted) -> Result<()> {
        let is_overlapping = endpoint.is_overlapping(self.store.clock().now());
        let previous = endpoint.previous_secret.filter(|_| is_overlapping);
        let sealed = [
            ("secret", endpoint.secret),
            ("previousSecret", previous),
            ("headers", endpoint.headers),
            ("authCredentials", endpoint.auth_credentials),
            ("tlsCredentials", endpoint.tls_credentials),
        ];
        for (field, old) in sealed {
            let Some(old) = old else { continue };
            let Ok(new) = self.store.vault().reseal(&old, &endpoint.id.to_bytes()) else {
                outcome.unreadable.push(endpoint.id);
                break;
            };
            if let Some(new) = new {
                // A value that was rotated or edited since it was read is left as it now is.
                let (unchanged, update) = (doc! { "_id": endpoint.id, field: old }, doc! { "$set": { field: new } });
                outcome.moved += records(&self.store).update_one(unchanged, update).await?.modified_count;
            }
        }
        Ok(())
    }
}

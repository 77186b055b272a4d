//! The routes of the `links` source.

mod bio_pages;
mod campaigns;
mod domains;
mod imports;
mod link;
mod qr_codes;
mod safety;
mod tags;

use carteiro_api::Routes;

pub fn routes() -> Routes {
    link::routes()
        .merge(tags::routes())
        .merge(campaigns::routes())
        .merge(qr_codes::routes())
        .merge(domains::routes())
        .merge(bio_pages::routes())
        .merge(safety::routes())
        .merge(imports::routes())
}

//! The two families of webhook routes, which are the same operations and serve any workspace.

use axum::{
    Router, middleware,
    routing::{get, post},
};

use super::{Shared, deliveries, endpoints, recoveries, spelling::snake_case};

pub fn routes() -> Router<Shared> {
    let plain = Router::new()
        .route("/", post(endpoints::create))
        .route("/{endpoint}/deliveries", get(deliveries::list))
        .route("/{endpoint}/deliveries/{delivery}/redeliver", post(deliveries::redeliver))
        .merge(common());
    let organization = Router::new()
        .route("/", post(endpoints::create_with_optional_name))
        .route("/{endpoint}/deliveries", get(deliveries::last_hundred))
        .route("/{endpoint}/deliveries/{delivery}/replay", post(deliveries::redeliver))
        .merge(common())
        .route_layer(middleware::from_fn(snake_case));
    // After the layer, since the names in a catalog's examples are not ours to spell.
    let with_catalog = |family: Router<Shared>| family.route("/events", get(endpoints::catalog));
    Router::new()
        .nest("/v1/webhooks", with_catalog(plain))
        .nest("/v1/organization/webhooks", with_catalog(organization))
}

fn common() -> Router<Shared> {
    Router::new()
        .route("/", get(endpoints::list))
        .route("/{endpoint}", get(endpoints::read).patch(endpoints::update).delete(endpoints::delete))
        .route("/{endpoint}/secret", get(endpoints::read_secret))
        .route("/{endpoint}/secret/rotate", post(endpoints::rotate_secret))
        .route("/{endpoint}/test", post(deliveries::send_test))
        .route("/{endpoint}/deliveries/{delivery}", get(deliveries::read))
        .route("/{endpoint}/recover", post(recoveries::recover))
        .route("/{endpoint}/recoveries/{recovery}", get(recoveries::read))
}

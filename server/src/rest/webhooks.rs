//! The families of webhook routes, which are the same operations. Two serve any workspace, and the third serves the
//! operator's own endpoints.

use axum::middleware;

use carteiro_api::{Routes, openapi::Operation, spelling::snake_case};

use super::{deliveries, endpoints, recoveries};

const PLAIN: &str = "/v1/webhooks";
const ORGANIZATION: &str = "/v1/organization/webhooks";
const OPERATOR: &str = "/v1/admin/webhooks";

const CREATE: &str = "Register an endpoint, and get its secret";
const LOG: &str = "List an endpoint's deliveries";
const REDELIVER: &str = "Send the same event again, as a new delivery";
const RETRY: &str = "Make a pending delivery due now";

pub fn routes() -> Routes {
    let organization = common(Routes::about("Webhooks, in snake_case"), ORGANIZATION)
        .post(ORGANIZATION, endpoints::create_with_optional_name, "createEndpoint", CREATE)
        .needs(&["url"])
        .get(&format!("{ORGANIZATION}/{{endpoint}}/deliveries"), deliveries::last_hundred, "listDeliveries", LOG)
        .post(
            &format!("{ORGANIZATION}/{{endpoint}}/deliveries/{{delivery}}/replay"),
            deliveries::redeliver,
            "redeliverEvent",
            REDELIVER,
        )
        .layered(|router| router.route_layer(middleware::from_fn(snake_case)))
        .change_each(Operation::spell_in_snake_case);
    // After the layer, since the names in a catalog's examples are not ours to spell.
    let with_catalog = |family: Routes, root| {
        family.get(
            &format!("{root}/events"),
            endpoints::catalog,
            "getCatalog",
            "Read the catalog, described per `Accept-Language`",
        )
    };
    let operators =
        with_catalog(in_camel_case("Webhooks about webhooks", OPERATOR), OPERATOR).of_operator().qualified("Operator");
    with_catalog(in_camel_case("Webhooks", PLAIN), PLAIN)
        .merge(with_catalog(organization, ORGANIZATION).qualified("Organization"))
        .merge(operators)
}

fn in_camel_case(tag: &'static str, root: &str) -> Routes {
    common(Routes::about(tag), root)
        .post(root, endpoints::create, "createEndpoint", CREATE)
        .needs(&["name", "url"])
        .get(&format!("{root}/{{endpoint}}/deliveries"), deliveries::list, "listDeliveries", LOG)
        .post(
            &format!("{root}/{{endpoint}}/deliveries/{{delivery}}/redeliver"),
            deliveries::redeliver,
            "redeliverEvent",
            REDELIVER,
        )
        .post(&format!("{root}/{{endpoint}}/deliveries/{{delivery}}/retry"), deliveries::retry, "retryDelivery", RETRY)
}

fn common(routes: Routes, root: &str) -> Routes {
    let one = |rest: &str| format!("{root}/{{endpoint}}{rest}");
    routes
        .get(root, endpoints::list, "listEndpoints", "List endpoints")
        .get(&one(""), endpoints::read, "getEndpoint", "Read an endpoint")
        .patch(&one(""), endpoints::update, "updateEndpoint", "Change, pause or enable an endpoint")
        .delete(&one(""), endpoints::delete, "deleteEndpoint", "Delete an endpoint and its log")
        .get(
            &one("/secret"),
            endpoints::read_secret,
            "getSecret",
            "Read the secret again, where the profile allows that",
        )
        .post(
            &one("/secret/rotate"),
            endpoints::rotate_secret,
            "rotateSecret",
            "Replace the secret, with a new one or your own",
        )
        .post(&one("/test"), deliveries::send_test, "sendTest", "Send a `webhook.test`, or the example of a type")
        .get(
            &one("/deliveries/{delivery}"),
            deliveries::read,
            "getDelivery",
            "Read a delivery's body, attempts and responses",
        )
        .post(
            &one("/deliveries/{delivery}/skip"),
            deliveries::skip,
            "skipDelivery",
            "Cancel a pending delivery, so that later ones can go",
        )
        .get(
            &one("/blocking-deliveries"),
            deliveries::blocking,
            "listBlockingDeliveries",
            "List the failed deliveries that later ones wait for",
        )
        .post(
            &one("/preview"),
            endpoints::preview,
            "previewDelivery",
            "Try a filter and a template on an event, and send nothing",
        )
        .post(
            &one("/recover"),
            recoveries::recover,
            "startRecovery",
            "Send again the events of a window of time, or count them",
        )
        .needs(&["since"])
        .get(&one("/recoveries/{recovery}"), recoveries::read, "getRecovery", "Read a recovery's progress")
        .delete(
            &one("/recoveries/{recovery}"),
            recoveries::cancel,
            "cancelRecovery",
            "Cancel a recovery, and its pending deliveries",
        )
}

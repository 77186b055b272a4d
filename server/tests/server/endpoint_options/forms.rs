//! The same options in Settings, as its forms post them.

use carteiro_testkit::certificates::{for_a_client, self_signed};
use serde_json::{Value, json};

use super::{publish, start};
use crate::harness::{Browser, Reply, TestApp, sorted, text};

fn encoded(fields: &[(&str, &str)]) -> String {
    let name = |name: &str| format!("endpoint[{}]", name.replace('.', "]["));
    let fields = [("name", "Orders"), ("events.", "link.created")].iter().chain(fields);
    form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields.map(|(field, value)| (name(field), value)))
        .finish()
}

async fn save(admin: &Browser, opened: &Value, fields: &[(&str, &str)]) -> Reply {
    let mut rest = form_urlencoded::Serializer::new(String::new());
    rest.append_pair("opened", &opened.to_string()).append_pair("revision", &opened["revision"].to_string());
    admin.call("update_endpoint", &format!("{}&{}", encoded(fields), rest.finish())).await
}

fn refused_fields(reply: &Reply) -> Vec<String> {
    sorted(reply.expect(reply.status)["Refused"].as_array().unwrap().iter().map(|refusal| text(&refusal["field"])))
}

async fn only_endpoint(app: &TestApp) -> Value {
    app.api.list("/v1/webhooks").await.remove(0)
}

#[tokio::test]
async fn every_mistake_is_shown_at_its_own_control() {
    let (app, authority) = (start("").await, self_signed(&[]));
    let fields = [
        ("url", "https://hooks.test/"),
        ("channels", "1 2 3 4 5 6 7 8 9 10 11"),
        ("filter", r#"{"a": {"$is": 1}}"#),
        ("template", "{"),
        ("metadata", r#"{"a": 1}"#),
        ("credentials.auth", "oauth2"),
        ("credentials.tokenUrl", "https://auth.test/"),
        ("credentials.username", "of:the other type"),
        ("credentials.certificate", &for_a_client(&authority, 2040).certificate),
        ("credentials.privateKey", &authority.key),
        ("credentials.ca", "none"),
    ];
    let refused = app.signed_in(json!({})).await.call("create_endpoint", &encoded(&fields)).await;
    let expected = ["ca", "channels", "clientId", "clientSecret", "filter", "metadata", "privateKey", "template"];
    assert_eq!(refused_fields(&refused), expected);
}

#[tokio::test]
async fn blank_credentials_stay_and_are_never_dropped_unseen_or_sent_to_another_host() {
    let (app, authority) = (start("").await, self_signed(&[]));
    let (admin, client) = (app.signed_in(json!({})).await, for_a_client(&authority, 2040));
    let unchanged = [("url", "https://hooks.test/"), ("credentials.auth", "basic"), ("template", "[\r\n1]")];
    let secrets = [
        ("credentials.username", "key"),
        ("credentials.certificate", &client.certificate),
        ("credentials.privateKey", &client.key),
    ];
    admin.call("create_endpoint", &encoded(&[&unchanged[..], &secrets].concat())).await.expect(200);
    let opened = only_endpoint(&app).await;
    assert_eq!(json!([opened["auth"], opened["template"]]), json!([{ "type": "basic" }, "[\n1]"]));
    let fields = [&unchanged[..], &[("ordering", "none")]].concat();
    save(&admin, &opened, &fields).await.expect(200);
    assert_eq!(only_endpoint(&app).await, opened);

    let moved = [&[("url", "https://other.test/")], &fields[1..]].concat();
    assert_eq!(refused_fields(&save(&admin, &opened, &moved).await), ["certificate", "password", "username"]);
    let again = [("credentials.username", "key"), ("credentials.remove.", "certificate")];
    assert_eq!(refused_fields(&save(&admin, &opened, &[&moved[..], &again].concat()).await), ["password"]);
    save(&admin, &opened, &[&moved[..], &again, &[("credentials.password", "word")]].concat()).await.expect(200);
    let saved = only_endpoint(&app).await;
    assert_eq!(
        json!([saved["url"], saved["auth"], saved["tls"]]),
        json!(["https://other.test/", { "type": "basic" }, null])
    );

    // The first form is stale now, and what is typed into it was meant for the old host.
    let stale = save(&admin, &opened, &[&fields[..], &[("credentials.password", "new")]].concat()).await;
    assert_eq!((stale.status, refused_fields(&stale)), (409, vec!["auth".into()]));
}

#[tokio::test]
async fn a_stale_form_keeps_what_others_changed_and_clashes_only_on_the_same_field() {
    let app = start("").await;
    let (admin, endpoint) = (app.signed_in(json!({})).await, app.api.endpoint(json!({})).await);
    let opened = only_endpoint(&app).await;
    app.api.patch(&endpoint, json!({ "filter": { "a": 1 }, "ordering": "strict" })).await.expect(200);
    let form = |field| [("url", "https://hooks.test/orders"), ("ordering", "none"), field];
    assert_eq!(refused_fields(&save(&admin, &opened, &form(("filter", r#"{"b":1}"#))).await), ["filter"]);
    save(&admin, &opened, &form(("channels", "us, eu"))).await.expect(200);
    let saved = only_endpoint(&app).await;
    assert_eq!(
        json!([saved["filter"], saved["ordering"], saved["channels"]]),
        json!([{ "a": 1 }, "strict", ["eu", "us"]])
    );
}

#[tokio::test]
async fn pages_show_the_egress_addresses_and_keep_a_template_inside_its_box() {
    let app = start("").await.restart_with("CARTEIRO_EGRESS_ADDRESSES", "127.0.0.7, 127.0.1.0/24").await;
    let endpoint = app.api.endpoint(json!({ "template": r#""</textarea><b>&lt;""# })).await;
    let admin = app.signed_in(json!({})).await;
    let page = admin.0.get(&(endpoint.replace("/v1", "/settings") + "?panel=edit")).await.text;
    assert!(page.contains("Requests come from 127.0.0.7, 127.0.1.0/24.") && page.contains("<code>127.0.1.0/24</code>"));
    assert!(page.contains(r#">"&lt;/textarea>&lt;b>&amp;lt;"</textarea>"#) && !page.contains("<b>"));
}

#[tokio::test]
async fn the_preview_is_of_this_workspaces_newest_events_of_the_chosen_types() {
    let app = start("").await;
    app.other_workspace("other", "acme").await;
    for fields in [
        json!({ "data": { "id": "a", "n": 1 }, "channels": ["eu"] }),
        json!({ "data": { "id": "b", "n": 2 }, "channels": ["eu"] }),
        json!({ "data": { "id": "c", "n": 1 } }),
        json!({ "type": "link.deleted" }),
        json!({ "workspaceId": "other" }),
    ] {
        publish(&app, fields).await;
    }
    let form =
        [("events][", "link.created"), ("channels", "eu"), ("filter", r#"{"n":1}"#), ("template", r#""{{data.id}}""#)];
    let fields = json!({ "fields": form.map(|(name, value)| (format!("endpoint[{name}]"), value)) });
    let preview = app.signed_in(json!({})).await.read("preview_form", fields.clone()).await.expect(200);
    let events =
        json!([["link.created", "c", "other_channel"], ["link.created", "b", "filtered"], ["link.created", "a", null]]);
    assert_eq!(preview, json!({ "events": events, "body": "\"a\"", "mistakes": [] }));
    let member = app.signed_in(json!({ "email": "member@example.com", "role": "member" })).await;
    assert_eq!(member.read("preview_form", fields).await.status, 403);
}

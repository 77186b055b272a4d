use carteiro_model::{Role, Scope};
use serde_json::{Value, json};

use super::id_of;
use crate::harness::{Browser, TestApp, WORKSPACE, merged};

/// Follows Next to the end of the list at `pointer`, and then Previous, which must give the same pages. Returns their sizes.
async fn there_and_back(browser: &Browser, function: &str, arguments: Value, pointer: &str) -> Vec<usize> {
    let read = async |cursor: &Value| {
        let query = merged(arguments["query"].clone(), json!({ "cursor": cursor }));
        browser
            .read(function, merged(arguments.clone(), json!({ "query": query })))
            .await
            .expect(200)
            .pointer(pointer)
            .unwrap()
            .clone()
    };
    let mut pages = vec![read(&Value::Null).await];
    while let Some(next) = pages.last().map(|page| page["cursors"]["next"].clone()).filter(Value::is_string) {
        pages.push(read(&next).await);
    }
    for pair in pages.windows(2) {
        assert_eq!(read(&pair[1]["cursors"]["previous"]["cursor"]).await, pair[0], "{arguments}");
    }
    assert_eq!(pages[0]["cursors"]["previous"], Value::Null);
    pages.iter().map(|page| page["rows"].as_array().unwrap().len()).collect()
}

#[tokio::test]
async fn the_log_pages_both_ways_over_pending_and_finished_deliveries() {
    let app = TestApp::start().await;
    let (receiver, endpoint) = app.endpoint_answering([204]).await;
    for (count, status) in [(40, 204), (7, 500), (30, 204)] {
        receiver.answer([status]);
        app.operator.publish_many("link.created", count).await;
        app.deliver_due().await;
    }
    app.operator.publish_many("link.created", 60).await;
    let admin = app.signed_in(json!({})).await;
    for (filter, sizes) in [
        (json!({}), &[25, 25, 25, 25, 25, 12][..]),
        (json!({ "type": "link.created" }), &[25, 25, 25, 25, 25, 12]),
        (json!({ "status": "succeeded" }), &[25, 25, 20]),
        (json!({ "status": "pending" }), &[25, 25, 17]),
    ] {
        let arguments = json!({ "id": id_of(&endpoint), "query": filter });
        assert_eq!(there_and_back(&admin, "show_endpoint", arguments, "/log/deliveries/Ok").await, sizes);
    }
}

#[tokio::test]
async fn the_other_lists_page_both_ways() {
    let app = TestApp::start().await;
    for number in 0..51 {
        app.api.endpoint(json!({ "name": format!("Number {number}") })).await;
        app.new_key(WORKSPACE, &format!("{number}@example.com"), Role::Admin, &[Scope::WebhooksRead]).await;
        let invitation = json!({ "email": format!("new-{number}@example.com"), "role": "member" });
        app.api.post("/v1/organization/invitations", invitation).await.expect(201);
    }
    app.api.endpoint(json!({})).await;
    let admin = app.signed_in(json!({})).await;
    for (function, query, pointer, last) in [
        ("list_endpoints", json!({ "search": "number" }), "/endpoints/Ok", 1),
        ("list_keys", json!({}), "/keys", 2),
        ("list_members", json!({}), "/members", 3),
        ("list_members", json!({ "list": "invitations" }), "/invitations", 1),
    ] {
        assert_eq!(there_and_back(&admin, function, json!({ "query": query }), pointer).await, [25, 25, last]);
    }
}

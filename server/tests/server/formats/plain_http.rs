//! `http://` endpoints. Loopback is all that a test may reach, so the guard's own tests cover public addresses.

use axum::{Router, http::HeaderMap};
use serde_json::json;
use tokio::{net::TcpListener, sync::mpsc};

use super::start;

#[tokio::test]
async fn plain_http_is_sent_only_where_the_profile_and_the_guard_both_allow_it() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, (sender, mut received)) = (listener.local_addr().unwrap().port(), mpsc::unbounded_channel());
    let router = Router::new().fallback(async move |headers: HeaderMap| sender.send(headers).unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    let at = |host: &str| json!({ "url": format!("http://{host}:{port}/hook"), "events": [] });

    for policy in ["allowed_networks", "anywhere"] {
        let app = start(&format!("plain_http = '{policy}'")).await;
        app.names.set("inside.test", &["127.0.0.1"]);
        app.names.set("mixed.test", &["127.0.0.1", "127.0.0.2"]);
        assert!(app.api.try_endpoint(at("127.0.0.2")).await.invalid("url").contains("private"));
        app.api.try_endpoint(json!({ "url": "ftp://inside.test/", "events": [] })).await.invalid("url");
        let mut endpoints = Vec::new();
        for host in ["127.0.0.1", "inside.test", "mixed.test"] {
            endpoints.push(app.api.endpoint(at(host)).await);
        }
        let id = app.pay().await;
        assert_eq!([(); 2].map(|()| received.try_recv().unwrap()["webhook-id"].clone()), [&id; 2]);
        assert_eq!(app.log(&endpoints[2]).await[0]["errorCode"], "blocked_address");

        let app = app.reconfigured("[profiles.acme]\nextends = 'standard'").await;
        assert!(app.api.try_endpoint(at("inside.test")).await.invalid("url").contains("https://"));
        app.pay().await;
        assert_eq!(app.log(&endpoints[1]).await[0]["errorCode"], "blocked_address");
        app.api.patch(&endpoints[1], json!({ "name": "Still editable" })).await.expect(200);
        assert!(received.is_empty());
    }
}

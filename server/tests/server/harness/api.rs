use std::fmt::Display;

use reqwest::{
    Body, Client,
    header::{HeaderMap, HeaderName},
};
use serde_json::{Value, json};

use super::{WORKSPACE, merged, text};

/// A REST client that sends the same headers each time.
#[derive(Clone)]
pub struct Api {
    pub base: String,
    client: Client,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct Reply {
    request: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Api {
    pub fn at(address: impl Display) -> Self {
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([])
            .build()
            .unwrap();
        Self { base: format!("http://{address}"), client, headers: HeaderMap::new() }
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut api = self.clone();
        api.headers.insert(HeaderName::try_from(name).unwrap(), value.parse().unwrap());
        api
    }

    /// The value that it sends for the header `name`.
    pub fn sends(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn with_key(&self, key: &str) -> Self {
        self.with("Authorization", &format!("Bearer {key}"))
    }

    pub async fn try_send(&self, method: &str, path: &str, body: impl Into<Body>) -> reqwest::Result<Reply> {
        let request = self.client.request(method.parse().unwrap(), format!("{}{path}", self.base));
        let response = request.headers(self.headers.clone()).body(body).send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Ok(Reply {
            request: format!("{method} {path}"),
            status,
            headers,
            text: String::from_utf8_lossy(&response.bytes().await?).into(),
        })
    }

    pub async fn send(&self, method: &str, path: &str, body: impl Into<Body>) -> Reply {
        self.try_send(method, path, body).await.unwrap()
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body.to_string()).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, body.to_string()).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        self.send("PATCH", path, body.to_string()).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "").await
    }

    /// The rows of one page of a list.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).await.expect(200)["data"].as_array().unwrap().clone()
    }

    /// Every page of a list. `path` already has a query.
    pub async fn pages(&self, path: &str) -> Vec<Vec<Value>> {
        let (mut pages, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = self.get(&format!("{path}&cursor={after}")).await.expect(200);
            pages.push(page["data"].as_array().unwrap().clone());
            cursor = page["nextCursor"].as_str().map(str::to_owned);
        }
        pages
    }

    /// Asks for an endpoint that is valid, except as `fields` say otherwise.
    pub async fn try_endpoint(&self, fields: Value) -> Reply {
        let valid = json!({ "name": "Orders", "url": "https://hooks.test/orders", "events": ["link.created"] });
        self.post("/v1/webhooks", merged(valid, fields)).await
    }

    /// Creates an endpoint, and returns its path.
    pub async fn endpoint(&self, fields: Value) -> String {
        format!("/v1/webhooks/{}", text(&self.try_endpoint(fields).await.expect(201)["id"]))
    }

    /// Publishes an event that is valid, except as `fields` say otherwise.
    pub async fn try_publish(&self, fields: Value) -> Reply {
        let valid = json!({ "workspaceId": WORKSPACE, "type": "link.created", "data": {} });
        self.post("/v1/events", merged(valid, fields)).await
    }

    pub async fn publish_many(&self, event_type: &str, count: usize) -> Vec<String> {
        let events = vec![json!({ "workspaceId": WORKSPACE, "type": event_type, "data": {} }); count];
        let published = self.post("/v1/events/batch", json!({ "events": events })).await.expect(202);
        published["ids"].as_array().unwrap().iter().map(text).collect()
    }

    pub async fn put_workspace(&self, id: &str, fields: Value) -> Reply {
        let valid = json!({ "name": "Acme", "ownerEmail": "owner@example.com" });
        self.put(&format!("/v1/admin/workspaces/{id}"), merged(valid, fields)).await
    }
}

impl Reply {
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}: {}", self.request, self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    /// False when the outcome is unknown. Any other answer must have this status.
    #[track_caller]
    pub fn is_settled(&self, status: u16) -> bool {
        assert!([status, 503].contains(&self.status), "{} answered {}: {}", self.request, self.status, self.text);
        self.status == status
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Returns the message.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        let error = &self.expect(status)["error"];
        assert_eq!(error["code"], code, "{}: {}", self.request, self.text);
        text(&error["message"])
    }

    /// Returns the message, which must name the field too.
    #[track_caller]
    pub fn refused_on(&self, status: u16, code: &str, field: &str) -> String {
        let message = self.refused(status, code);
        assert_eq!(self.expect(status)["error"]["field"], field, "{}: {}", self.request, self.text);
        assert!(message.contains(field), "{message}");
        message
    }

    #[track_caller]
    pub fn invalid(&self, field: &str) -> String {
        self.refused_on(422, "invalid_field", field)
    }
}

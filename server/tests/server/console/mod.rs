//! The console, as a browser with no JavaScript uses it. What a real one shows is tested in `end2end/`.

mod access;
mod pages;

use serde_json::json;

use crate::harness::{Api, Reply, TestApp, text};

pub struct Console(pub Api);

fn path_of(link: &str) -> String {
    link[link.find("/console/").unwrap()..].trim().into()
}

/// The cookies that `reply` sets, as a browser sends them back.
fn cookies_of(reply: &Reply) -> String {
    let set = reply.headers.get_all("set-cookie").iter().map(|line| line.to_str().unwrap().split(';').next().unwrap());
    set.collect::<Vec<_>>().join("; ")
}

async fn link(maker: &Api, access: &str) -> String {
    let created = maker.post("/v1/admin/console-links", json!({ "name": "On call", "access": access })).await;
    path_of(&text(&created.expect(201)["url"]))
}

impl TestApp {
    async fn redeem_console_link(&self, link: &str) -> Console {
        let redeemed = self.browser().0.send("POST", link, "").await;
        assert_eq!((redeemed.status, redeemed.header("location")), (303, "/console"), "{}", redeemed.text);
        Console(self.browser().0.with("Cookie", &cookies_of(&redeemed)))
    }

    pub async fn console(&self, access: &str) -> Console {
        self.redeem_console_link(&link(&self.operator, access).await).await
    }
}

/// What a reader sees of a page, with one space between its parts.
fn words(reply: &Reply) -> String {
    let body = reply.text.split_once("<body").map_or("", |(_, body)| body);
    let between_tags = body.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    between_tags.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(reply: &Reply, status: u16, expected: &[&str]) {
    let words = words(reply);
    assert!(reply.status == status && expected.iter().all(|it| words.contains(it)), "{}: {words}", reply.status);
}

impl Console {
    pub async fn get(&self, path: &str) -> Reply {
        self.0.get(path).await
    }

    async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("key", &rand::random::<u64>().to_string()).extend_pairs(fields);
        self.0.send("POST", path, form.finish()).await
    }

    /// Posts a form that must succeed, and returns the page that follows.
    async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let reply = self.post(path, fields).await;
        assert_eq!(reply.status, 303, "{}", words(&reply));
        self.get(reply.header("location")).await
    }
}

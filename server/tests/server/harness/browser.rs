use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Api, Reply, TestApp, WORKSPACE, merged, text};

/// Speaks to Settings as a browser with no JavaScript does. What a real one shows is tested in `end2end/`.
pub struct Browser(pub Api);

/// The path of the sign-in link or invitation in some text.
pub fn path_of(link: &str) -> String {
    link[link.find("/sign-in/").or(link.find("/invitations/")).unwrap()..].split_whitespace().next().unwrap().into()
}

impl TestApp {
    pub fn browser(&self) -> Browser {
        Browser(self.anonymous.with("Origin", &self.anonymous.base))
    }

    /// Asks for a link that is an admin's, except as `fields` say otherwise.
    pub async fn try_portal_link(&self, fields: Value) -> Reply {
        let valid = json!({ "email": "admin@example.com", "role": "admin" });
        self.operator.post(&format!("/v1/admin/workspaces/{WORKSPACE}/portal-links"), merged(valid, fields)).await
    }

    pub async fn portal_link(&self, fields: Value) -> String {
        path_of(&text(&self.try_portal_link(fields).await.expect(201)["url"]))
    }

    pub async fn guest_link(&self, access: &str) -> String {
        self.portal_link(json!({ "email": null, "role": null, "guest": { "name": "Support" }, "access": access })).await
    }

    pub async fn signed_in(&self, fields: Value) -> Browser {
        let page = if fields["role"] == "member" { "/settings/members" } else { "/settings/webhooks" };
        self.browser().redeem_to(&self.portal_link(fields).await, page).await
    }
}

impl Browser {
    pub async fn redeem(&self, link: &str) -> Self {
        self.redeem_to(link, "/settings/webhooks").await
    }

    /// Returns the same browser with the cookies that it then has.
    pub async fn redeem_to(&self, link: &str, page: &str) -> Self {
        let redeemed = self.0.send("POST", &path_of(link), "").await;
        assert_eq!(redeemed.status, 303, "{}", redeemed.text);
        let set =
            redeemed.headers.get_all("set-cookie").iter().map(|line| line.to_str().unwrap().split(';').next().unwrap());
        let mut cookies = self.cookies();
        cookies.extend(set.map(|cookie| cookie.split_once('=').unwrap()));
        let kept: Vec<_> = cookies
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let browser = Self(self.0.with("Cookie", &kept.join("; ")));
        let (path, query) =
            page.split_once('?').map_or((page, String::new()), |(path, query)| (path, format!("&{query}")));
        assert_eq!(redeemed.header("location"), format!("{path}?as={}{query}", browser.account()));
        browser
    }

    pub fn cookies(&self) -> BTreeMap<&str, &str> {
        self.0.sends("Cookie").split("; ").filter_map(|cookie| cookie.split_once('=')).collect()
    }

    /// The tag of the account that it signed in to last.
    pub fn account(&self) -> String {
        let cookies = self.cookies();
        let latest = cookies.iter().find(|(name, _)| name.ends_with("session")).map(|(_, token)| format!(".{token}"));
        let own = cookies.iter().find(|(_, value)| latest.as_ref().is_some_and(|latest| value.ends_with(latest)));
        own.map_or("0".repeat(16), |(name, _)| name.rsplit('_').next().unwrap().into())
    }

    pub async fn status(&self) -> u16 {
        self.0.get("/settings/webhooks").await.status
    }

    /// Posts a form to the page at `path`. `fields` are already encoded, and get a `key` if they have none.
    pub async fn submit(&self, path: &str, function: &str, fields: &str) -> Reply {
        let path = format!("{path}{}as={}", if path.contains('?') { '&' } else { '?' }, self.account());
        self.0.send("POST", &path, format!("function={function}&{}", with_key(fields))).await
    }

    /// Calls a server function that changes something, as the wasm does.
    pub async fn call(&self, function: &str, fields: &str) -> Reply {
        self.call_as(&self.account(), function, fields).await
    }

    pub async fn call_as(&self, account: &str, function: &str, fields: &str) -> Reply {
        self.0.send("POST", &format!("/settings/as/{account}/api/{function}"), with_key(fields)).await
    }

    /// Calls a server function that reads a page's data.
    pub async fn read(&self, function: &str, arguments: Value) -> Reply {
        self.0.post(&format!("/settings/as/{}/api/{function}", self.account()), arguments).await
    }
}

fn with_key(fields: &str) -> String {
    let key = (!fields.starts_with("key=")).then(|| format!("key={}&", rand::random::<u64>()));
    format!("{}{fields}", key.unwrap_or_default()).trim_end_matches('&').into()
}

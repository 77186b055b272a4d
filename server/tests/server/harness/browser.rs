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

    pub async fn signed_in(&self, fields: Value) -> Browser {
        let page = if fields["role"] == "member" { "/settings/members" } else { "/settings/webhooks" };
        self.browser().redeem_to(&self.portal_link(fields).await, page).await
    }
}

impl Browser {
    pub async fn redeem(&self, link: &str) -> Self {
        self.redeem_to(link, "/settings/webhooks").await
    }

    pub async fn redeem_to(&self, link: &str, page: &str) -> Self {
        let redeemed = self.0.send("POST", &path_of(link), "").await;
        assert_eq!((redeemed.status, redeemed.header("location")), (303, page));
        Self(self.0.with("Cookie", redeemed.header("set-cookie").split(';').next().unwrap()))
    }

    pub async fn status(&self) -> u16 {
        self.0.get("/settings/webhooks").await.status
    }

    /// Posts a form of [`WORKSPACE`] with a key of its own. `fields` are already encoded.
    pub async fn submit(&self, path: &str, fields: &str) -> Reply {
        self.0.send("POST", path, format!("{fields}&workspace={WORKSPACE}&key={}", rand::random::<u64>())).await
    }

    pub async fn call(&self, function: &str, arguments: Value) -> Reply {
        self.0.with("Content-Type", "application/json").post(&format!("/settings/api/{function}"), arguments).await
    }
}

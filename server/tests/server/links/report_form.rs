//! `/report`. What a real browser does with it is tested in `end2end/`.

use serde_json::json;

use super::{DEFAULT_HOST, HOST, Shop, id};
use crate::harness::{Reply, column, text};

impl Shop {
    async fn send_report(&self, from: &str, link: &str, reason: &str) -> Reply {
        let fields =
            form_urlencoded::Serializer::new(String::new()).extend_pairs([("link", link), ("reason", reason)]).finish();
        self.anonymous.with("X-Forwarded-For", from).send("POST", "/report", fields).await
    }

    /// The form to which the page at `place` links.
    async fn form_behind(&self, place: &str) -> String {
        let page = self.visit(place).await.text;
        let url = page.split("<footer>").nth(1).unwrap().split("href=\"").nth(1).unwrap().split('"').next().unwrap();
        let form = self.visit(url.strip_prefix("https://").unwrap()).await;
        assert!(url.starts_with(&format!("https://{DEFAULT_HOST}/report?")) && form.status == 200, "{url}");
        form.text
    }
}

#[tokio::test]
async fn the_bio_page_the_password_form_and_the_blocked_page_lead_to_a_form_about_their_link() {
    let shop = Shop::start().await;
    shop.active_domain().await;
    let locked = shop.api.link(json!({ "key": "locked", "password": "p", "title": "<b>Menu" })).await;
    let blocked = shop.api.link(json!({ "key": "report", "domain": HOST })).await;
    shop.publish_page(json!({ "handle": "shop", "title": "Shop", "linkIds": [id(&locked), id(&blocked)] })).await;
    let values = [format!("value=\"https://{DEFAULT_HOST}/r/locked\""), format!("value=\"https://{HOST}/report\"")];

    let choices = shop.form_behind("/@shop").await;
    assert!(values.iter().all(|value| choices.contains(value)) && choices.contains("&lt;b&gt;Menu"), "{choices}");
    assert!(shop.form_behind("/r/locked").await.contains(&values[0]));
    assert_eq!(shop.visit(&format!("{HOST}/report")).await.status, 302, "on a custom domain, it is a key like any");
    shop.scan_result(&blocked, "https://example.com/page", "high").await.expect(200);
    assert!(shop.form_behind(&format!("{}:443/report", HOST.to_uppercase())).await.contains(&values[1]));
}

#[tokio::test]
async fn a_link_is_found_however_its_address_is_pasted_and_the_third_report_blocks_it() {
    let shop = Shop::start().await;
    shop.active_domain().await;
    let (link, other) =
        (shop.api.link(json!({ "key": "r" })).await, shop.api.link(json!({ "key": "r", "domain": HOST })).await);
    shop.events().await;
    let spellings = [
        (&link, format!(" HTTPS://{}:443/r/r/?from=a/b#top\u{200b}", DEFAULT_HOST.to_uppercase())),
        (&link, format!("{DEFAULT_HOST}/r/r/123456")),
        (&link, "/r/r".into()),
        (&link, "r".into()),
        (&other, format!("http://{HOST}/r")),
        (&other, format!("{HOST}/r/123456")),
    ];
    for (number, (link, typed)) in spellings.iter().enumerate() {
        let sent = shop.send_report(&format!("192.0.2.{number}"), typed, &format!(" Two\r\nlines {number}")).await;
        assert!(
            sent.status == 303 && shop.visit(sent.header("location")).await.text.contains("Report received"),
            "{typed}"
        );
        let reports = shop.operator.list(&format!("/v1/admin/links/{}/reports", id(link))).await;
        assert_eq!(text(&column(&reports, "reason")[0]), format!("Two\nlines {number}"));
    }
    shop.emitted([("link.updated", &link)]).await;
    assert_eq!(shop.visit("/r/r").await.status, 403);
}

#[tokio::test]
async fn a_refused_report_says_why_and_keeps_what_was_typed_as_text() {
    let shop = Shop::start().await;
    shop.api.link(json!({ "key": "k" })).await;
    let refused = async |link: &str, reason: &str, status, why: &str| {
        let reply = shop.send_report("192.0.2.1", link, reason).await;
        assert!(reply.status == status && reply.text.contains(why), "{reply:?}");
        assert!(reply.header("content-security-policy").starts_with("sandbox ") && !reply.text.contains("<script"));
        reply.text
    };
    let page = refused("\"><script>", "</textarea><script> &amp; spam", 404, "no short link at that address").await;
    assert!(page.contains("&lt;/textarea&gt;&lt;script&gt; &amp;amp; spam</textarea>"), "{page}");
    refused("https://example.com/page", "spam", 404, "no short link at that address").await;
    refused(" ", "spam", 422, "Fill in this field").await;
    assert!(refused("k", " ", 422, "Fill in this field").await.contains("value=\"k\""));
    refused("k", &"x".repeat(2_001), 422, "at most 2,000 characters").await;
    refused("k", &"x".repeat(70_000), 413, "at most 2,000 characters").await;
    assert_eq!(shop.send_report("192.0.2.1", "k", &format!("{}xx", "x\r\n".repeat(999))).await.status, 303);
    for _ in 6..10 {
        shop.report("k", "192.0.2.1").await.expect(202);
    }
    assert!(refused("k", "Kept", 429, "Wait a minute").await.contains(">Kept</textarea>"));
    shop.break_collection("rates").await;
    let failed = shop.send_report("192.0.2.2", "k", "Kept").await;
    assert!(failed.status == 503 && failed.text.contains("could not be saved") && failed.text.contains(">Kept<"));
    assert_eq!((shop.count("reports").await, shop.anonymous.delete("/report").await.status), (1, 405));

    let app = shop.app.restart_with("CARTEIRO_SOURCES", "").await;
    assert_eq!(app.anonymous.get("/report").await.status, 404);
}

use std::time::Duration;

use serde_json::json;

use super::{LIST, profile_with, start_with};
use crate::harness::Deployment;

const BRAND: &str = "name = 'A & <B>'\nlogo = 'logo.svg'\nicon = 'icon.PNG'\naccent = '#FFD400'";

#[tokio::test]
async fn every_page_has_the_brand_of_its_profile() {
    let app = start_with(BRAND).await;
    let (link, admin) = (app.portal_link(json!({})).await, app.signed_in(json!({})).await);
    let invited =
        app.api.post("/v1/organization/invitations", json!({ "email": "a@example.com", "role": "admin" })).await;
    let invitation = crate::harness::path_of(invited.expect(201)["url"].as_str().unwrap());
    for path in [LIST, &link, &invitation, "/sign-in", "/invitations/spent"] {
        for page in [admin.0.get(path).await.text, app.anonymous.get(path).await.text] {
            for part in [
                " · A &amp; &lt;B&gt;</title>",
                r#"src="/assets/brand/own/logo""#,
                r#"href="/assets/brand/own/icon""#,
                "--accent-fill:#ffd400;--on-accent:#000000",
            ] {
                assert!(page.contains(part), "{path} lacks {part}");
            }
        }
    }
    assert!(app.anonymous.get("/sign-in?profile=userkit").await.text.contains("Sign in · Settings</title>"));

    let [logo, icon] =
        [app.anonymous.get("/assets/brand/own/logo").await, app.anonymous.get("/assets/brand/own/icon").await];
    assert_eq!([logo.header("content-type"), icon.header("content-type")], ["image/svg+xml", "image/png"]);
    assert!(logo.text.starts_with("<svg") && logo.header("content-security-policy").starts_with("sandbox;"));
}

#[tokio::test]
async fn every_mail_has_the_brand_of_its_profile() {
    let (app, mailpit) = start_with(BRAND).await.with_mail().await;
    app.operator.put_workspace("acme", json!({ "name": "<i>Shop</i>" })).await.expect(200);
    app.api
        .post("/v1/organization/invitations", json!({ "email": "a@example.com", "role": "admin" }))
        .await
        .expect(201);
    app.browser().0.send("POST", "/sign-in", "email=owner@example.com").await;
    let _endpoint = app.endpoint_answering([500]).await;
    app.publish().await;
    app.deliver_due().await;
    app.deliver_after(Duration::from_hours(3 * 24)).await;
    for mail in mailpit.wait_for(3).await {
        assert!(mail.subject.starts_with("[A & <B>] ") && mail.text.trim_end().ends_with("A & <B>"), "{mail:?}");
        assert_eq!(mail.headers["From"][0], "=?utf-8?b?QSAmIDxCPg==?= <webhooks@example.com>", "the name, in base64");
        for part in ["/assets/brand/own/logo", "background:#ffd400;color:#000000", ">Open</a>", "&lt;i&gt;Shop"] {
            assert!(mail.html.contains(part), "{} lacks {part}", mail.html);
        }
    }
}

#[tokio::test]
async fn an_image_that_cannot_be_used_stops_the_start() {
    let mut deployment = Deployment::new().await;
    deployment.add_file("huge.png", vec![0; 512 * 1024 + 1]);
    for (file, cause) in
        [("missing.png", "could not be read"), ("huge.png", "up to 512 KiB"), ("logo.pdf", "is not an image")]
    {
        deployment.configure(&profile_with(&format!("logo = '{file}'")));
        let complaint = deployment.run(&["serve"]).complaint().await;
        assert!(complaint.contains("line 4, `profiles.own.portal.logo`") && complaint.contains(cause), "{complaint}");
    }
}

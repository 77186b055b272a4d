//! Mail to a real SMTP server.

use std::fs;

use carteiro_model::{Timestamp, text::Email};
use carteiro_net::{Mail, MailError, MailSettings, Mailer};
use carteiro_testkit::{IdentityFiles, Mailpit, authority, json::text};

async fn send(smtp_url: &str, extra_roots: Option<&[u8]>) -> Result<(), MailError> {
    let from = Some("Acme <webhooks@mail.example.com>");
    let settings = MailSettings { smtp_url, from, allowlist: Vec::new(), idempotency_header: "X-Once" };
    let to = Email::parse(Some("owner@example.com")).unwrap();
    let mail = Mail { key: "key".into(), to, subject: "Olá".into(), text: "Atenção".into(), date: Timestamp::EPOCH };
    Mailer::trusting(settings, extra_roots).unwrap().send(&mail).await
}

#[tokio::test]
async fn it_says_hello_as_the_senders_domain_or_the_urls_path_and_the_mail_is_mime() {
    let mailpit = Mailpit::start().await;
    send(&mailpit.smtp_url(), None).await.unwrap();
    send(&format!("{}/relay.example.org", mailpit.smtp_url()), None).await.unwrap();
    for (mail, hello) in mailpit.wait_for(2).await.iter().zip(["mail.example.com", "relay.example.org"]) {
        assert!(text(&mail.headers["Received"][0]).starts_with(&format!("from {hello} ")), "{}", mail.headers);
        assert_eq!((text(&mail.headers["Mime-Version"][0]), mail.text.trim()), ("1.0".into(), "Atenção"));
    }
}

#[tokio::test]
async fn it_logs_in_over_tls_to_a_server_with_a_private_authority() {
    let (files, roots) = (IdentityFiles::default(), Some(authority().certificate.as_bytes()));
    let passwords = files.dir.path().join("passwords").display().to_string();
    fs::write(&passwords, "acme:p@ss").unwrap();
    let secured = ["--smtp-tls-cert", &files.certificate, "--smtp-tls-key", &files.key, "--smtp-auth-file", &passwords];
    for (mode, scheme, query) in
        [("--smtp-require-tls", "smtps", ""), ("--smtp-require-starttls", "smtp", "?tls=required")]
    {
        let mailpit = Mailpit::with_options(&[&secured[..], &[mode]].concat()).await;
        let url = |password| mailpit.smtp_url().replace("smtp://", &format!("{scheme}://acme:{password}@")) + query;
        // The operator can mend either of these, so the mail is worth trying again.
        for (password, roots, why) in [("p%40ss", None, "certificate"), ("wrong", roots, "535")] {
            let error = send(&url(password), roots).await.unwrap_err();
            assert!(matches!(&error, MailError::NotSent(cause) if cause.contains(why)), "{error}");
        }
        send(&url("p%40ss"), roots).await.unwrap();
        assert_eq!(mailpit.mails().await.len(), 1);
    }
}

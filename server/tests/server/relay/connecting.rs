use carteiro_testkit::{authority, certificates};

use super::Relayed;

#[tokio::test]
async fn tls_checks_what_sslmode_says() {
    let mut relayed = Relayed::start("shortn").await;
    let other = certificates::self_signed(&[]);
    let client = certificates::for_a_client(&other, 2100);
    for (name, pem) in [
        ("own", &authority().certificate),
        ("other", &other.certificate),
        ("client", &client.certificate),
        ("key", &client.key),
    ] {
        relayed.app.add_file(name, pem);
    }
    relayed.postgres.trust_clients_of(&other.certificate);
    relayed.postgres.kill().await;
    relayed.postgres.start_again().await;
    let url = relayed.postgres.url();
    // The same server, under a name that its certificate does not have.
    let misnamed = url.replace("127.0.0.1", "database.test") + "?hostaddr=127.0.0.1&";
    let holder = url.replace("relay:", "holder:");
    for (url, complaint) in [
        (format!(" {url}?sslmode=verify-full "), None),
        (format!("{url}?sslmode=verify-full&sslrootcert=own&channel_binding=require"), None),
        (format!("{url}?sslmode=verify-full&sslrootcert=other"), Some("invalid peer certificate")),
        (format!("{url}?sslmode=require&sslrootcert=other"), Some("invalid peer certificate")),
        (format!("{misnamed}sslmode=verify-full"), Some("not valid for name")),
        (format!("{misnamed}sslmode=verify-ca"), None),
        (format!("{misnamed}sslmode=require"), None),
        (format!("{url}?sslmode=disable"), Some("no encryption")),
        (format!("{holder}?sslcert=client&sslkey=key"), None),
        (holder.clone(), Some("client certificate")),
    ] {
        relayed.app.set("CARTEIRO_RELAY_URL", &url);
        match complaint {
            None => relayed.relay().await.0.stop().await,
            Some(expected) => {
                let complaint = relayed.spawn().complaint().await;
                assert!(complaint.contains(expected), "{url}: {complaint}");
            }
        }
    }
}

#[tokio::test]
async fn a_mistake_stops_it_with_one_line_that_has_the_fix_and_not_the_password() {
    let mut relayed = Relayed::start("shortn").await;
    let url = relayed.postgres.url();
    for (url, expected) in [
        (String::new(), "CARTEIRO_RELAY_URL is not set"),
        (url.replace("postgres://", "mysql://"), "write it as postgres://"),
        (format!("{url}?sslmode=always"), "its sslmode must be"),
        (format!("{url}?colour=red"), "unknown option `colour`"),
        (format!("{url}?sslmode=verify-ca&sslrootcert=missing"), "missing is not one"),
        (url.replace("word", "words"), "password authentication failed"),
        (url.replace(&relayed.postgres.port.to_string(), "x"), "invalid value for option `port`"),
        (format!("{url}?options=-csearch_path%3Delsewhere"), "--print-schema"),
    ] {
        relayed.app.set("CARTEIRO_RELAY_URL", url);
        let complaint = relayed.spawn().complaint().await;
        assert!(complaint.contains(expected) && complaint.contains("CARTEIRO_RELAY_URL"), "{complaint}");
        assert!(!complaint.contains("pass-word") && !complaint.contains("%2Dword"), "{complaint}");
    }
    relayed.app.set("CARTEIRO_RELAY_URL", url);
    relayed.sql.batch_execute("REVOKE DELETE ON carteiro_outbox FROM relay").await.unwrap();
    assert!(relayed.spawn().complaint().await.contains("permission denied"));
}

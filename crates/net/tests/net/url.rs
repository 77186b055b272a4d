//! What may be registered. No test here opens a socket.

use carteiro_model::Reason;
use carteiro_model::profile::PlainHttp;
use carteiro_net::{AddressGuard, EndpointUrl};

fn register(text: &str) -> Result<String, Reason> {
    EndpointUrl::register(Some(text), &AddressGuard::default()).map(|url| url.as_str().into())
}

#[test]
fn a_pasted_url_is_the_same_as_a_clean_one() {
    for typed in ["https://example.com/Hook", " https://example.com/Hook\n", "HTTPS://Example.COM:443/Hook"] {
        assert_eq!(register(typed).unwrap(), "https://example.com/Hook");
    }
    for invisible in ["\u{200b}", "\u{200e} ", "\u{feff}", "\u{a0}\u{2060}", "\u{202c}"] {
        let pasted = format!("{invisible}https://example.com/Hook{invisible}");
        assert_eq!(register(&pasted).unwrap(), "https://example.com/Hook");
    }
}

#[test]
fn every_spelling_of_a_forbidden_address_is_refused() {
    let hosts =
        ["127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1.", "%31%32%37.0.0.1", "１２７.0.0.1"];
    for host in hosts.into_iter().chain(["[::1]", "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "[64:ff9b::7f00:1]"]) {
        assert_eq!(register(&format!("https://{host}/")), Err(Reason::UrlBlocked), "{host}");
    }
}

#[test]
fn each_fault_has_its_own_reason() {
    for (typed, reason) in [
        ("", Reason::Required),
        ("example.com/hook", Reason::UrlNotHttps),
        ("http://example.com/", Reason::UrlNotHttps),
        ("https://user@example.com/", Reason::UrlHasCredentials),
        ("https://:password@example.com/", Reason::UrlHasCredentials),
        ("https://example.com/#", Reason::UrlHasFragment),
        ("https://example.com:0/", Reason::BadUrl),
        ("https://exa mple.com/", Reason::BadUrl),
        ("https://example.com/\0", Reason::ControlCharacter),
        ("https://example.com/a\r\nb", Reason::ControlCharacter),
    ] {
        assert_eq!(register(typed), Err(reason), "{typed:?}");
    }
}

#[test]
fn the_length_limit_holds_for_the_stored_form_too() {
    let of_length = |letter: &str, length: usize| format!("https://example.com/{}", letter.repeat(length - 20));
    assert!(register(&of_length("a", 2_048)).is_ok());
    assert_eq!(register(&of_length("a", 2_049)), Err(Reason::TooLong { max: 2_048 }));
    assert_eq!(register(&of_length("é", 1_000)), Err(Reason::TooLong { max: 2_048 }));
}

/// No request is made: the public address is only classified.
#[test]
fn plain_http_to_a_public_address_needs_anywhere() {
    let guard = AddressGuard::new(vec!["10.1.0.0/16".parse().unwrap()], Vec::new());
    let policies = [PlainHttp::Never, PlainHttp::AllowedNetworks, PlainHttp::Anywhere];
    let taken = |url| policies.map(|policy| EndpointUrl::register_under(Some(url), &guard, policy).is_ok());
    assert_eq!(taken("http://11.0.0.1/"), [false, false, true]);
    assert_eq!(taken(" HTTP://10.1.0.1/ "), [false, true, true]);
    assert_eq!(taken("http://10.2.0.1/"), [false; 3]);
    assert_eq!(taken("https://11.0.0.1/"), [true; 3]);
    assert_eq!(
        ["10.1.0.1", "11.0.0.1"].map(|address| guard.only_allowed().permits(address.parse().unwrap())),
        [true, false]
    );
}

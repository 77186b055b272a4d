#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::time::Duration;

use carteiro_model::{
    Locale,
    profile::{Mistake, Profiles, ResponseCapture},
};

const ACME: &str = r#"[profiles.acme]
extends = "userkit"
header_prefix = "Acme"
retry_waits = [
  "5s",
  "1m",
]
disable_after_exhausted = 3
rotation_overlap = "24h"

[profiles.acme.events."invoice.paid"]
description.en = "An invoice was paid."
description.pt = "Uma fatura foi paga."
example = """
{"id": "in_1"}
"""
"#;

fn read(text: &str) -> Result<Profiles, Mistake> {
    Profiles::built_in().with_file(text)
}

#[test]
fn a_profile_inherits_what_it_does_not_set_and_its_events_replace_the_catalog() {
    let profiles = read(ACME).unwrap();
    let acme = profiles.get("acme").unwrap();
    assert_eq!(profiles.names().collect::<Vec<_>>(), ["acme", "shortn", "userkit", "standard", "svix"]);
    assert_eq!((acme.header_prefix.as_str(), acme.disable_after_exhausted), ("Acme", Some(3)));
    assert_eq!(acme.retry_waits, [5, 60].map(Duration::from_secs));
    assert!(acme.secret_readable && acme.is_sequenced() && !acme.disable_on_gone && !acme.record_while_disabled);
    assert_eq!(acme.events.keys().collect::<Vec<_>>(), ["invoice.paid"]);
    let described = Locale::ALL.iter().map(|locale| acme.events[0].description(*locale)).collect::<Vec<_>>();
    assert_eq!(described, ["An invoice was paid.", "Uma fatura foi paga.", "An invoice was paid."]);
}

#[test]
fn a_profile_can_extend_one_further_down_and_take_its_policies_back() {
    let child = "[profiles.child]\nextends = 'acme'\nrotation_overlap = false\ndisable_after_exhausted = false\n";
    let profiles = read(&format!("{child}{ACME}")).unwrap();
    let child = profiles.get("child").unwrap();
    assert_eq!((child.rotation_overlap, child.disable_after_exhausted), (None, None));
    assert_eq!((child.header_prefix.as_str(), child.events.len()), ("Acme", 1));
}

#[test]
fn the_last_wait_repeats_by_inheritance_only_along_with_the_list() {
    let repeats =
        |keys| read(&format!("[profiles.a]\nextends = 'shortn'\n{keys}")).unwrap().get("a").unwrap().repeat_last_wait;
    let keys = ["", "retry_waits = ['1h']", "retry_waits = ['1h']\nrepeat_last_wait = true"];
    assert_eq!(keys.map(repeats), [true, false, true]);
}

#[test]
fn the_keys_of_the_event_log_are_inherited_and_their_mistakes_say_what_to_write() {
    let with = |keys: &str| read(&format!("[profiles.child]\nextends = 'a'\n[profiles.a]\nextends = 'shortn'\n{keys}"));
    for (keys, expected) in [
        ("", (false, ResponseCapture::None, 30)),
        ("keep_unrouted = true\nresponse_capture = 'failures'\nretention = '7d'", (true, ResponseCapture::Failures, 7)),
    ] {
        let child = with(keys).unwrap().get("child").unwrap().clone();
        assert_eq!((child.keep_unrouted, child.response_capture, child.retention.as_secs() / 86_400), expected);
    }
    for (keys, fix) in [
        ("response_capture = true", r#""none", "failures" and "all""#),
        ("response_capture = 'errors'", r#""none", "failures" and "all""#),
        ("retention = '12h'", "from 1 to 365 days"),
        ("retention = '366d'", "from 1 to 365 days"),
        ("retention = 7", r#"write one such as "7d""#),
    ] {
        let mistake = with(keys).unwrap_err().to_string();
        assert!(mistake.contains(fix) && mistake.contains("line 5"), "{mistake}");
    }
}

#[test]
fn a_file_saved_on_windows_is_the_same_and_has_the_same_lines() {
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", read(&on_windows(ACME)).unwrap()), format!("{:?}", read(ACME).unwrap()));
    let wrong = ACME.replace("24h", "a day");
    assert_eq!(read(&on_windows(&wrong)).unwrap_err(), read(&wrong).unwrap_err());
}

#[test]
fn each_mistake_has_its_line_its_key_and_its_fix() {
    let (prefix, event) = (r#"header_prefix = "Acme""#, r#".events."invoice.paid""#);
    for (right, wrong, line, key, fix) in [
        ("header_prefix", "header_prefx", 3, ".header_prefx", "expected one of `extends`, `header_prefix`"),
        (r#""1m""#, r#""1 fortnight""#, 6, ".retry_waits", r#"write one such as "30s""#),
        (r#""1m""#, "60", 6, ".retry_waits", "60 is not a duration"),
        (r#""1m""#, r#""1M""#, 6, ".retry_waits", "over the limit of 7 days"),
        (r#""5s""#, r#""0s""#, 5, ".retry_waits", "cannot be zero"),
        ("24h", "24", 9, ".rotation_overlap", "or false for none"),
        ("= 3", "= 0", 8, ".disable_after_exhausted", "from 1 to 1000"),
        (r#""userkit""#, r#""acme""#, 2, ".extends", "acme -> acme is a cycle"),
        (r#""userkit""#, r#""stripe""#, 2, ".extends", "one of: shortn, userkit"),
        (r#"extends = "userkit""#, "", 1, ".event_id", "inherit it with extends"),
        (r#""Acme""#, r#""Acme Inc""#, 3, ".header_prefix", "letters, digits"),
        (r#""Acme""#, r#""Webhook""#, 3, ".header_prefix", "collide"),
        (prefix, "event_id = 'ulid'", 3, ".event_id", "`uuid`, `prefixed`, `ksuid`"),
        (prefix, "max_secret_bytes = 76", 3, ".max_secret_bytes", "from 64 to 75"),
        (prefix, "disable_on_gone = 'yes'", 3, ".disable_on_gone", "expected a boolean"),
        (prefix, "body = { id = 'id' }", 3, ".body", r#"holds "data""#),
        (prefix, "environments = ['test']", 3, ".environments", r#"["live"]"#),
        (prefix, "read_scope = 'links:read'", 3, ".read_scope", "webhooks:read"),
        ("\"1m\",\n]", "]\nrepeat_last_wait = true", 7, ".repeat_last_wait", r#""1m" or more"#),
        (r#"{"id": "in_1"}"#, "{id: 1}", 14, &format!("{event}.example"), "not JSON"),
        (r#"{"id": "in_1"}"#, "[]", 14, &format!("{event}.example"), "not a JSON object"),
        ("description.pt", "example_aggregate_id", 13, &format!("{event}.example_aggregate_id"), "aggregate = "),
        ("description.pt", "has_environment", 13, &format!("{event}.has_environment"), "expected a boolean"),
        ("description.pt", "description.fr", 13, &format!("{event}.description.fr"), "en, pt, es"),
        (r#""invoice.paid""#, "invoice.paid", 11, ".events.invoice.paid", "needs quotes"),
        ("invoice.paid", "invoice paid", 11, r#".events."invoice paid""#, "letters, digits"),
        ("invoice.paid", "webhook.test", 11, r#".events."webhook.test""#, "another name"),
    ] {
        let mistake = read(&ACME.replace(right, wrong)).unwrap_err();
        assert_eq!((mistake.line, &mistake.key), (line, &format!("profiles.acme{key}")), "{wrong}: {mistake}");
        assert!(mistake.advice.contains(fix), "{wrong}: {mistake}");
    }
}

#[test]
fn mistakes_that_span_profiles_or_are_outside_any_are_placed_too() {
    for (text, start) in [
        (
            "[profiles.a]\nextends = 'b'\n[profiles.b]\nextends = 'a'",
            "line 4, `profiles.b.extends`: a -> b -> a is a cycle",
        ),
        ("\n[profiles.shortn]\nextends = 'userkit'", "line 2, `profiles.shortn`: this one is built in"),
        ("[profiles.'a b']\nextends = 'userkit'", "line 1, `profiles.\"a b\"`: a profile's name must be"),
        ("[profile.acme]", "line 1, `profile`: unknown key `profile`, expected `profiles`"),
        ("[profiles.a]\nextends = userkit", "line 2: this is not valid TOML"),
    ] {
        let mistake = read(text).unwrap_err().to_string();
        assert!(mistake.starts_with(start), "{mistake}");
    }
}

#[test]
fn a_portal_table_is_inherited_key_by_key() {
    let tables = "[profiles.acme.portal]\nname = ' Acme '\naccent = '#0A7'\nmembers = false\nembed_origins = ['https://a.test']\n\
                  [profiles.child]\nextends = 'acme'\nportal = { name = 'Child', embed_origins = [], api_keys = false }";
    let profiles = read(&format!("{ACME}{tables}")).unwrap();
    let [acme, child] = ["acme", "child"].map(|name| &profiles.get(name).unwrap().portal);
    assert_eq!([&acme.brand.name, &child.brand.name].map(Option::as_deref), [Some("Acme"), Some("Child")]);
    assert_eq!(
        (child.brand.accent.unwrap().to_string(), acme.embed_origins.len(), child.embed_origins.len()),
        ("#00aa77".into(), 1, 0)
    );
    assert_eq!([child.members, child.api_keys, child.mail_sign_in, acme.api_keys], [false, false, true, true]);
}

#[test]
fn each_mistake_in_a_portal_table_has_its_key_and_its_fix() {
    for (wrong, fix) in [
        ("name = ''", "1 to 200 characters"),
        ("accent = 'green'", "is not a colour"),
        ("embed_origins = ['app.example.com']", "is not an origin"),
        ("embed_origins = ['https://example.com/app']", "with no path"),
        ("embed_origins = [\"https://a.test;script-src\"]", "is not an origin"),
        ("embed_origins = ['*']", "is not an origin"),
        ("members = 'no'", "expected a boolean"),
        ("colour = '#000'", "`accent`"),
    ] {
        let mistake = read(&format!("{ACME}[profiles.acme.portal]\n{wrong}")).unwrap_err();
        let key = format!("profiles.acme.portal.{}", wrong.split(' ').next().unwrap());
        assert!(mistake.line == 18 && mistake.key == key && mistake.advice.contains(fix), "{wrong}: {mistake}");
    }
}

fn standard_with(keys: &str) -> Result<Profiles, Mistake> {
    read(&format!("[profiles.a]\nextends = 'standard'\n{keys}"))
}

/// `{}` stands for a value. Each value that the advice quotes after `marker` is put there, and must then be accepted.
#[test]
fn every_value_that_a_message_suggests_would_work() {
    for (keys, wrong, marker) in [
        ("retry_waits = [{}]", "'8d'", "such as"),
        ("retry_waits = [{}]", "'soon'", "such as"),
        ("retry_waits = [{}]", "'0s'", "such as"),
        ("retry_waits = [{}]\nrepeat_last_wait = true\nretry_window = '7d'", "'1m'", "must be"),
        ("retry_window = {}", "'8d'", "such as"),
        ("retry_window = {}", "false", "such as"),
        ("timeout = {}", "'61s'", "such as"),
        ("timeout = {}", "'1500ms'", "such as"),
        ("timeout = {}", "30", "such as"),
        ("max_timeout = {}", "'5s'", "write"),
        ("max_timeout = {}", "'2m'", "such as"),
        ("max_payload = {}", "'2MiB'", "such as"),
        ("max_payload = {}", "256", "such as"),
        ("rotation_overlap = {}", "'2y'", "such as"),
        ("retention = {}", "'1h'", "such as"),
        ("read_scope = {}", "'all'", "choose"),
        ("response_capture = {}", "true", "one of"),
        ("header_prefix = {}", "'Webhook'", "as in"),
        ("body = { d = 'data', x = {} }", "'tipo'", "write"),
        ("headers = { {} = 'x' }", "Host", "such as"),
        ("headers = { {} = 'x' }", "'X Y'", "as in"),
        ("headers = { X-A = { from = {} } }", "'time'", "where"),
        ("signature = { header = {} }", "'Webhook-Signature'", "such as"),
        ("portal.accent = {}", "'green'", "such as"),
        ("portal.embed_origins = [{}]", "'*'", "such as"),
    ] {
        let advice = standard_with(&keys.replace("{}", wrong)).unwrap_err().advice;
        let suggestions = advice.split_once(marker).unwrap_or_else(|| panic!("{advice}")).1;
        let values: Vec<_> = suggestions.split(", or a fixed").next().unwrap().split('"').skip(1).step_by(2).collect();
        assert!(!values.is_empty(), "{advice}");
        for value in values {
            let outcome = standard_with(&keys.replace("{}", &format!("{value:?}")));
            assert!(outcome.is_ok(), "{keys} with {wrong}: {advice}, but {}", outcome.unwrap_err());
        }
    }
}

#[test]
fn a_warning_about_waits_suggests_a_window_that_holds_them() {
    let warning = |keys: &str| standard_with(keys).unwrap().get("a").unwrap().warning_about_waits();
    let waits = "retry_waits = ['1h', '3d', '1d']";
    let advice = warning(waits).unwrap();
    assert!(advice.contains("the last 2 of its retry_waits in its retry_window of 3d"), "{advice}");
    assert_eq!(warning(&format!("{waits}\nretry_window = {:?}", advice.split('"').nth(1).unwrap())), None);
    assert!(warning("retry_waits = ['7d', '7d']").unwrap().ends_with("; shorten the waits"));
}

#[test]
fn no_header_may_replace_one_that_http_or_a_signature_sets() {
    for (keys, key, fix) in [
        ("headers = { content-LENGTH = '1' }", "headers.content-LENGTH", "set by HTTP"),
        ("headers = { Webhook-Id = { from = 'id' } }", "headers.Webhook-Id", "standard signature"),
        ("headers = { webhook-test = 'true' }", "headers.webhook-test", "marks a test"),
        ("headers = false", "headers", "write {}"),
        ("headers = { User-Agent = 'Acme' }", "headers.User-Agent", "user_agent = "),
        ("headers = { X-A = 'a', x-a = 'b' }", "headers.x-a", "already set by `headers`"),
        ("headers = { X-A = \"a\\r\\nHost: b\" }", "headers.X-A", "printable ASCII"),
        ("headers = { X-Sig = 'a' }\nsignature.header = 'x-sig'", "headers.X-Sig", "already set by `signature`"),
        ("headers = { Acme-Event-Id = 'a' }\nheader_prefix = 'Acme'", "headers.Acme-Event-Id", "header_prefix = false"),
        ("signature = { header = 'Host' }", "signature.header", "set by HTTP"),
        ("signature = { header = 'X-A', timestamp_header = 'X-A' }", "signature.timestamp_header", "already set"),
        ("signature = { header = 'X-A', prefix = 'é' }", "signature.prefix", "printable ASCII"),
        ("signature = { header = 'X-A', algorithm = 'md5' }", "signature", "`sha256`, `sha1`, `sha512`"),
        ("signature = { signed = 'body' }", "signature", "`header`"),
        ("signature = 'X-A'", "signature", "a table, such as"),
        ("user_agent = 'Ação'", "user_agent", "printable ASCII"),
        ("body = 'bare'", "body", r#"write "data""#),
        ("plain_http = true", "plain_http", "allowed_networks"),
        ("unknown_types = 'allow'", "unknown_types", "`refuse` or `accept`"),
        ("sequence_scope = 'tenant'", "sequence_scope", "`global` or `workspace`"),
    ] {
        let mistake = standard_with(keys).unwrap_err();
        assert_eq!((mistake.line, &mistake.key), (3, &format!("profiles.a.{key}")), "{mistake}");
        assert!(mistake.advice.contains(fix), "{mistake}");
    }
}

#[test]
fn a_child_inherits_a_format_and_can_take_each_part_back() {
    let format = "header_prefix = 'A'\nheaders = { X-A = 'a', user_agent = ' A/1 ' }\nsignature.header = 'X-S'\nbody = 'data'\ntimeout = '30s'";
    let undone = "header_prefix = false\nheaders = {}\nuser_agent = false\nsignature = false\nbody = { d = 'data' }\ntimeout = '5s'";
    let profiles =
        standard_with(&format!("{format}\n[profiles.b]\nextends = 'a'\n[profiles.c]\nextends = 'a'\n{undone}"))
            .unwrap();
    let facts = |name| {
        let it = profiles.get(name).unwrap();
        let has = ["A-Signature", "X-A", "X-S"].map(|header| it.sets_header(header));
        (has, it.user_agent.clone(), it.has_bare_body(), it.longest_timeout().as_secs())
    };
    assert_eq!([facts("b"), facts("c")], [([true; 3], Some("A/1".into()), true, 30), ([false; 3], None, false, 5)]);
}

#[test]
fn a_files_own_standard_wins_and_may_extend_the_built_in_one() {
    let child = "[profiles.child]\nextends = 'standard'\n";
    for (parent, seconds) in [("userkit", 10), ("standard", 15)] {
        let profiles =
            read(&format!("{child}[profiles.standard]\nextends = '{parent}'\nheader_prefix = 'Own'")).unwrap();
        assert_eq!(
            profiles.own().map(|it| (it.header_prefix.as_str(), it.timeout.as_secs())).collect::<Vec<_>>(),
            [("Own", seconds); 2]
        );
        assert_eq!(profiles.names().collect::<Vec<_>>(), ["child", "standard", "shortn", "userkit", "svix"]);
    }
}

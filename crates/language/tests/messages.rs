#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use carteiro_language::{Language, sources};
use carteiro_model::{
    ActorKind, AuditAction, DeliveryStatus, DisabledReason, Environment, ErrorCode, ErrorDetail, Include, Locale,
    OperatorAccess, Ordering, Reason, RecoveryStatus, Role, Scope, SkipReason, Trigger,
};
use fluent_syntax::{ast::Entry, parser, serializer};

/// Each message's id, and the variables that it uses.
fn messages(locale: Locale) -> BTreeMap<String, BTreeSet<String>> {
    let mut messages = BTreeMap::new();
    for entry in sources(locale).iter().flat_map(|text| parser::parse(*text).unwrap().body) {
        let Entry::Message(message) = &entry else { continue };
        let id = message.id.name.to_owned();
        let text = serializer::serialize(&fluent_syntax::ast::Resource { body: vec![entry] });
        let variables =
            text.split('$').skip(1).map(|rest| rest.chars().take_while(char::is_ascii_alphabetic).collect());
        assert!(messages.insert(id.clone(), variables.collect()).is_none(), "{locale} has {id} twice");
    }
    messages
}

fn rust_under(folder: &Path) -> String {
    let read = |path: &Path| if path.is_dir() { rust_under(path) } else { fs::read_to_string(path).unwrap() };
    fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

#[test]
fn every_language_has_every_message_with_the_same_variables() {
    let english = messages(Locale::English);
    for &locale in Locale::ALL {
        let translated = messages(locale);
        for id in english.keys().chain(translated.keys()) {
            assert_eq!(translated.get(id), english.get(id), "{id} in {locale}");
        }
    }
}

#[test]
fn the_messages_are_those_that_the_code_asks_for() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = ["app/src", "crates/accounts/src", "crates/language/src", "crates/webhooks/src"];
    let code: String = folders.iter().map(|folder| rust_under(&root.join(folder))).collect();
    let code: String = code.split_whitespace().collect();

    let mut needed: Vec<String> = Vec::new();
    for call in ["t!(\"", "sentence_at(\"", "say(\""] {
        let is_other_macro = |at: usize| ["forma", "conca"].iter().any(|start| code[..at].ends_with(start));
        let calls = code.match_indices(call).filter(|(at, _)| !is_other_macro(*at));
        needed.extend(calls.map(|(at, _)| code[at + call.len()..].split('"').next().unwrap().to_owned()));
    }
    needed
        .extend(ErrorCode::ALL.iter().flat_map(|code| ["error", "remedy", "result"].map(|it| format!("{it}-{code}"))));
    needed.extend(ErrorDetail::ALL.iter().flat_map(|detail| [format!("error-{detail}"), format!("remedy-{detail}")]));
    needed.extend(DeliveryStatus::ALL.iter().map(|status| format!("status-{status}")));
    needed.extend(RecoveryStatus::ALL.iter().map(|status| format!("recovery-{status}")));
    needed
        .extend(Environment::ALL.iter().flat_map(|it| [format!("environment-{it}"), format!("environment-{it}-gets")]));
    needed.extend(Scope::ALL.iter().map(|scope| format!("scope-{}", scope.as_str().replace(':', "-"))));
    needed.extend(Role::ALL.iter().flat_map(|role| [format!("role-{role}"), format!("role-{role}-may")]));
    needed.extend(DisabledReason::ALL[1..].iter().map(|reason| format!("off-{reason}")));

    needed.extend(Trigger::ALL[1..].iter().map(|trigger| format!("trigger-{trigger}")));
    needed.extend(Include::ALL.iter().map(|include| format!("include-{include}")));
    needed.extend(SkipReason::ALL.iter().map(|reason| format!("skipped-{reason}")));
    needed.extend(Ordering::ALL.iter().flat_map(|it| [format!("ordering-{it}"), format!("ordering-{it}-means")]));
    needed.extend(OperatorAccess::ALL.iter().flat_map(|it| [format!("access-{it}"), format!("access-{it}-may")]));
    needed.extend(ActorKind::ALL.iter().map(|kind| format!("actor-{kind}")));
    needed.extend(AuditAction::ALL.iter().map(|action| format!("action-{}", action.as_str().replace('.', "-"))));

    let known = messages(Locale::English);
    assert_eq!(needed.iter().filter(|id| !known.contains_key(*id)).collect::<Vec<_>>(), [""; 0], "missing");
    let is_used = |id: &String| needed.contains(id) || id.starts_with("reason-") || code.contains(&format!("\"{id}\""));
    assert_eq!(known.keys().filter(|id| !is_used(id)).collect::<Vec<_>>(), [""; 0], "unused");
}

#[test]
fn numbers_plurals_dates_and_refusals_follow_the_language() {
    let time = "2026-10-13T01:05:09Z".parse().unwrap();
    let said = |locale| {
        let language = Language::of(locale);
        let attempts = |count: u32| language.say("attempts-title", &[("count", count.into())]);
        let (rate, too_long) =
            (language.say("rate", &[("rate", 99.9.into())]), language.reason(&Reason::TooLong { max: 2_048 }));
        [attempts(1), attempts(1_234_567), rate, language.time(time, -180), language.time(time, 330), too_long]
            .join(" | ")
    };
    assert_eq!(
        said(Locale::English),
        "1 attempt | 1,234,567 attempts | 99.9% | Oct 12, 2026, 22:05:09 UTC−3 | Oct 13, 2026, 06:35:09 UTC+5:30 | \
         Use at most 2,048 characters."
    );
    assert_eq!(
        said(Locale::Portuguese),
        "1 tentativa | 1.234.567 tentativas | 99,9% | 12 de out. de 2026, 22:05:09 UTC−3 | \
         13 de out. de 2026, 06:35:09 UTC+5:30 | Use no máximo 2.048 caracteres."
    );
    assert_eq!(
        said(Locale::Spanish),
        "1 intento | 1.234.567 intentos | 99,9 % | 12 oct 2026, 22:05:09 UTC−3 | 13 oct 2026, 06:35:09 UTC+5:30 | \
         Usa 2048 caracteres como máximo."
    );
}

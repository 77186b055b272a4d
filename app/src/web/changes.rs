//! Carries out what a form asks for.

use std::{collections::BTreeMap, str::FromStr, time::Duration};

use carteiro_accounts::{ApiKeyInput, InvitationInput};
use carteiro_model::{EndpointId, EndpointInput, OnField, Queued, Reason, Refusal, Secret, Timestamp, limits, text};
use carteiro_store::{Result, idempotency::IdempotencyKey};

use super::{reads::endpoint_id, visit::Session};
use crate::{
    place::{API_KEYS, ENDPOINTS, Fields, LOG_FILTERS, MEMBER_PAGING, MEMBERS, PAGING, Place},
    problem::Problem,
    submission::{Advice, Intent, Notice, Outcome, ShownSecret, Submission},
};

/// The deliveries that switching off cancelled can be this much older than that.
const BACKLOG: Duration = Duration::from_hours(24);

fn go(next: Place, notice: Option<Notice>) -> Outcome {
    Outcome { next, notice, secret: None }
}

fn unreadable() -> Reason {
    Reason::Unreadable { detail: "the form is incomplete".into() }
}

/// The id in a hidden field.
fn hidden<Id: FromStr>(fields: &Fields, name: &str) -> Result<Id, Reason> {
    fields.get(name).and_then(|id| id.parse().ok()).ok_or_else(unreadable)
}

impl Session {
    pub async fn carry_out(&self, Submission { place, fields }: &Submission) -> Result<Outcome, Problem> {
        let intent = fields.get("intent").and_then(Intent::named).ok_or_else(unreadable)?;
        let key = || IdempotencyKey::parse(fields.get("key").unwrap_or_default()).map_err(|_| unreadable());
        let (accounts, webhooks, caller) = (&self.portal.accounts, &self.portal.webhooks, &self.caller);
        let id = || endpoint_id(place);
        let own_secret = fields.get("secret").map(Secret::new);
        Ok(match intent {
            Intent::Create => {
                let input = EndpointInput { secret: own_secret, ..endpoint_input(fields)? };
                let created = webhooks.create_endpoint(caller, &input, Some(&key()?.without_replay())).await?;
                self.show_secret(intent, created.secret, Place::at(ENDPOINTS), Place::of_endpoint(created.endpoint.id))
            }
            Intent::Edit => {
                webhooks.update_endpoint(caller, id()?, &endpoint_input(fields)?).await?;
                go(Place::of_endpoint(id()?), Some(Notice::Saved))
            }
            Intent::Pause => {
                webhooks.update_endpoint(caller, id()?, &switched(false)).await?;
                go(Place::of_endpoint(id()?), Some(Notice::Paused))
            }
            Intent::Enable => self.enable(id()?).await?,
            Intent::Delete => {
                webhooks.delete_endpoint(caller, id()?).await?;
                go(Place::at(ENDPOINTS), Some(Notice::Deleted))
            }
            Intent::Rotate => {
                let secret =
                    webhooks.rotate_secret(caller, id()?, own_secret.as_ref(), Some(&key()?.without_replay())).await?;
                self.show_secret(intent, secret, Place::of_endpoint(id()?), Place::of_endpoint(id()?))
            }
            Intent::Reveal => self.show_secret(
                intent,
                webhooks.secret(caller, id()?).await?,
                Place::of_endpoint(id()?),
                Place::of_endpoint(id()?),
            ),
            Intent::Test => watch(
                Place::of_endpoint(id()?),
                webhooks.send_test(caller, id()?, Some(&key()?)).await?,
                Notice::TestQueued,
            ),
            Intent::Redeliver => {
                let queued = webhooks.redeliver(caller, id()?, hidden(fields, "delivery")?, Some(&key()?)).await?;
                // Someone who is working through failures keeps their place among them.
                let query = place.keeping(&[LOG_FILTERS.as_slice(), &PAGING].concat()).query;
                watch(Place { query, ..Place::of_endpoint(id()?) }, queued, Notice::RedeliveryQueued)
            }
            Intent::Recover => {
                let recovery = webhooks.recover(caller, id()?, since(fields).on("since")?, Some(&key()?)).await?;
                go(Place::of_endpoint(id()?).with("recovery", recovery), None)
            }
            Intent::CreateKey => {
                let input = ApiKeyInput {
                    name: fields.get("name").map(str::to_owned),
                    scopes: fields.all("scopes").map(str::to_owned).collect(),
                };
                let created = accounts.create_api_key(&self.member, &input, Some(&key()?.without_replay())).await?;
                self.show_secret(intent, created.key, Place::at(API_KEYS), Place::at(API_KEYS))
            }
            Intent::RevokeKey => {
                accounts.revoke_api_key(caller, hidden(fields, "id")?).await?;
                go(Place::at(API_KEYS), Some(Notice::KeyRevoked))
            }
            Intent::Invite => {
                let [email, role, locale] = ["email", "role", "locale"].map(|name| fields.get(name).map(str::to_owned));
                let invited = accounts
                    .invite(caller, &InvitationInput { email, role, locale }, Some(&key()?.without_replay()))
                    .await?;
                self.show_secret(intent, invited.url, Place::at(MEMBERS), Place::at(MEMBERS))
            }
            Intent::RevokeInvitation => {
                accounts.revoke_invitation(caller, hidden(fields, "id")?).await?;
                go(Place::at(MEMBERS), Some(Notice::InvitationRevoked))
            }
            Intent::ChangeRole => {
                accounts.change_role(caller, hidden(fields, "id")?, fields.get("role")).await?;
                go(
                    Place { query: place.keeping(&MEMBER_PAGING).query, ..Place::at(MEMBERS) },
                    Some(Notice::RoleChanged),
                )
            }
            Intent::RemoveMember => {
                accounts.remove_member(caller, hidden(fields, "id")?).await?;
                go(Place::at(MEMBERS), Some(Notice::MemberRemoved))
            }
            Intent::Leave => {
                accounts.remove_member(caller, self.member.id).await?;
                go(Place::at("/sign-in").with("lang", self.locale), Some(Notice::Left))
            }
            Intent::ChooseLanguage => {
                accounts.choose_locale(&self.member, fields.get("locale").unwrap_or_default().parse()?).await?;
                go(place.clone(), None)
            }
        })
    }

    fn show_secret(&self, from: Intent, value: Secret, next: Place, then: Place) -> Outcome {
        let advice = match from {
            Intent::Invite if self.portal.accounts.mailer().is_some() => Advice::AlsoMailed,
            Intent::Invite => Advice::PassItOn,
            _ if from != Intent::CreateKey && self.caller.workspace.profile.secret_readable => Advice::CanBeReadAgain,
            _ => Advice::ShownOnce,
        };
        Outcome { next, notice: None, secret: Some(ShownSecret { value, from, advice, then }) }
    }

    /// Goes on to offer a recovery, from early enough to cover what switching off cancelled.
    async fn enable(&self, id: EndpointId) -> Result<Outcome> {
        let (webhooks, caller) = (&self.portal.webhooks, &self.caller);
        let failure = webhooks.health(caller, &[id]).await?.remove(&id).and_then(|health| health.failure);
        let stopped = webhooks.endpoint(caller, id).await?.updated_at;
        webhooks.update_endpoint(caller, id, &switched(true)).await?;
        let since = failure.map_or(stopped, |failure| failure.since) - BACKLOG;
        Ok(go(Place::of_endpoint(id).with("panel", "recover").with("since", since), Some(Notice::Enabled)))
    }
}

fn watch(log: Place, queued: Queued, notice: Notice) -> Outcome {
    go(log.with("delivery", queued.delivery_id), Some(notice))
}

fn switched(enabled: bool) -> EndpointInput {
    EndpointInput { enabled: Some(enabled), ..EndpointInput::default() }
}

fn endpoint_input(fields: &Fields) -> Result<EndpointInput, Refusal> {
    // What is not a number is out of range too, and gets the same message.
    let number = |name| fields.get(name).map(|digits| digits.parse().unwrap_or(0));
    let text = |name| Some(fields.get(name).unwrap_or_default().to_owned());
    Ok(EndpointInput {
        name: text("name"),
        url: text("url"),
        events: Some(fields.all("events").map(str::to_owned).collect()),
        environment: fields.get("environment").map(str::to_owned),
        max_concurrency: number("maxConcurrency").or(Some(limits::DEFAULT_CONCURRENCY.into())),
        rate_limit: Some(number("rateLimit")),
        headers: Some(headers(fields).on("headers")?),
        ..EndpointInput::default()
    })
}

/// A blank value keeps the stored one, and a blank row is no header.
fn headers(fields: &Fields) -> Result<BTreeMap<String, Option<Secret>>, Reason> {
    let mut headers = BTreeMap::new();
    for (name, value) in fields.all("headerName").map(text::trim).zip(fields.all("headerValue").map(text::trim)) {
        let value = (!value.is_empty()).then(|| Secret::new(value));
        if (!name.is_empty() || value.is_some()) && headers.insert(name.to_owned(), value).is_some() {
            return Err(Reason::BadHeaderName { name: name.into() });
        }
    }
    Ok(headers)
}

/// Reads the browser's local time, with or without seconds, in the zone that the form names.
fn since(fields: &Fields) -> Result<Timestamp, Reason> {
    let typed = fields.get("since").ok_or(Reason::Required)?;
    let as_if_utc: Timestamp = format!("{typed}:00Z").parse().or_else(|_| format!("{typed}Z").parse())?;
    let offset: i16 = fields.get("offset").and_then(|minutes| minutes.parse().ok()).unwrap_or(0);
    Ok(as_if_utc.shifted(-i32::from(offset)))
}

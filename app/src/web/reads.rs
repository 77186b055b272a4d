//! Gathers what each page shows.

use std::{fmt::Display, str::FromStr, time::Duration};

use carteiro_model::{
    DeliveryFilter, EndpointId, Page, PageRequest, Reason, Refusal, Role, Scope, Source,
    profile::{CatalogEntry, EmptySubscription},
};
use carteiro_store::Error;

use super::visit::Session;
use crate::{
    place::Place,
    problem::Problem,
    screens::{
        Catalog, Choices, EndpointDetail, EndpointList, EndpointRow, EventChoice, Found, KeyList, MemberList,
        PAGE_ROWS, Screen, Sheet,
    },
};

pub fn endpoint_id(place: &Place) -> Result<EndpointId, Reason> {
    place.path.rsplit('/').next().and_then(|id| id.parse().ok()).ok_or_else(|| Reason::not_found("endpoint"))
}

fn page_request<Id: FromStr + Display>(place: &Place) -> Result<PageRequest<Id>, Refusal> {
    let request = PageRequest::parse(place.get("cursor").or(place.get("from")), None)?;
    Ok(PageRequest { limit: PAGE_ROWS, ..request })
}

/// Keeps a refusal of the query's own fields for the list to show, and lets any other fail the page.
fn within_list<T>(outcome: Result<T, Error>) -> Result<Result<T, Refusal>, Error> {
    match outcome {
        Err(Error::Refused(refusal)) if refusal.field.is_some() => Ok(Err(refusal)),
        outcome => outcome.map(Ok),
    }
}

/// Looks up what the URL names, if it names one.
async fn named<Id: FromStr, T, Reading>(
    id: Option<&str>,
    read: impl FnOnce(Id) -> Reading,
) -> Result<Option<Found<T>>, Error>
where
    Reading: Future<Output = Result<T, Error>>,
{
    let Some(id) = id else { return Ok(None) };
    let Some(id) = id.parse().ok() else { return Ok(Some(Found { found: None })) };
    match read(id).await {
        Err(error) if error.is_not_found() => Ok(Some(Found { found: None })),
        outcome => Ok(Some(Found { found: Some(outcome?) })),
    }
}

fn event_choice(entry: CatalogEntry) -> EventChoice {
    EventChoice { name: entry.name, description: entry.description, batched: entry.batched }
}

/// These symbols are the same in each of our languages.
fn in_symbols(duration: Duration) -> String {
    match duration.as_secs() {
        seconds if seconds % 3600 == 0 => format!("{} h", seconds / 3600),
        seconds if seconds % 60 == 0 => format!("{} min", seconds / 60),
        seconds => format!("{seconds} s"),
    }
}

impl Session {
    pub fn screen<Content>(&self, place: Place, content: Content) -> Screen<Content> {
        let form_key = format!("{:032x}", rand::random::<u128>());
        Screen {
            sheet: Sheet { place, now: self.portal.clock.now(), is_open: self.caller.workspace.is_open, form_key },
            content,
        }
    }

    fn choices(&self) -> Result<Choices, Error> {
        let profile = &self.caller.workspace.profile;
        Ok(Choices {
            events: self.portal.webhooks.catalog(&self.caller, self.locale)?.into_iter().map(event_choice).collect(),
            environments: profile.environments.clone(),
            none_means_all: profile.empty_subscription == EmptySubscription::Everything,
            secret_readable: profile.secret_readable,
            rotation_overlap: profile.rotation_overlap.map(in_symbols),
            record_while_disabled: profile.record_while_disabled,
        })
    }

    pub async fn endpoint_list(&self, place: &Place) -> Result<EndpointList, Problem> {
        Ok(EndpointList { choices: self.choices()?, rows: within_list(self.endpoint_rows(place).await)? })
    }

    async fn endpoint_rows(&self, place: &Place) -> Result<Page<EndpointRow>, Error> {
        let webhooks = &self.portal.webhooks;
        let Page { data, next_cursor } =
            webhooks.endpoints(&self.caller, place.get("search"), page_request(place)?).await?;
        let health =
            webhooks.health(&self.caller, &data.iter().map(|endpoint| endpoint.id).collect::<Vec<_>>()).await?;
        let rows = data.into_iter().filter_map(|endpoint| {
            let health = health.get(&endpoint.id)?;
            Some(EndpointRow { endpoint, failure: health.failure, success_rate: health.success_rate() })
        });
        Ok(Page { data: rows.collect(), next_cursor })
    }

    pub async fn endpoint_detail(&self, place: &Place) -> Result<EndpointDetail, Problem> {
        let (webhooks, caller, choices) = (&self.portal.webhooks, &self.caller, self.choices()?);
        let id = endpoint_id(place)?;
        let log = async {
            let filter = DeliveryFilter::parse(place.get("status"), place.get("type"), place.get("event"))?;
            webhooks.deliveries(caller, id, &filter, page_request(place)?).await
        };
        // What the page is watching is read first, so that the rest is no older than the state in which that ended.
        let recovery = named(place.get("recovery"), |recovery| webhooks.recovery(caller, id, recovery)).await?;
        let opened = named(place.get("delivery"), |delivery| webhooks.delivery(caller, id, delivery)).await?;
        Ok(EndpointDetail {
            endpoint: webhooks.endpoint(caller, id).await?,
            health: webhooks.health(caller, &[id]).await?.remove(&id).ok_or_else(|| Reason::not_found("endpoint"))?,
            log: within_list(log.await)?,
            opened,
            recovery,
            choices,
        })
    }

    pub fn catalog(&self) -> Result<Catalog, Problem> {
        let workspace = &self.caller.workspace;
        let with_example = |entry: CatalogEntry| {
            let body = workspace.profile.example_body(&entry, self.portal.clock.new_id(), &workspace.id);
            (event_choice(entry), body)
        };
        let events = self.portal.webhooks.catalog(&self.caller, self.locale)?.into_iter().map(with_example).collect();
        Ok(Catalog { header_prefix: workspace.profile.header_prefix.clone(), events })
    }

    pub async fn key_list(&self, place: &Place) -> Result<KeyList, Problem> {
        let profile = &self.caller.workspace.profile;
        let is_useful = |scope: &Scope| match Source::of(*scope) {
            Some(source) => self.portal.sources.contains(&source) && source.suits(profile),
            None => [profile.read_scope, profile.write_scope, Scope::MembersWrite]
                .into_iter()
                .any(|needed| scope.covers(needed)),
        };
        let keys = self.portal.accounts.api_keys(&self.caller, page_request(place)?).await?;
        Ok(KeyList { keys, scopes: Scope::ALL.iter().copied().filter(is_useful).collect() })
    }

    pub async fn member_list(&self, place: &Place) -> Result<MemberList, Problem> {
        let (accounts, caller, start) = (&self.portal.accounts, &self.caller, place.keeping(&[]));
        let (of_members, of_invitations) = if place.get("list").is_none() { (place, &start) } else { (&start, place) };
        let invitations = match self.member.role.governs(Role::Member) {
            true => accounts.invitations(caller, page_request(of_invitations)?).await?,
            false => Page { data: Vec::new(), next_cursor: None },
        };
        let members = accounts.memberships(caller, page_request(of_members)?).await?;
        Ok(MemberList { own: self.member.clone().view(), members, invitations })
    }
}

//! Requests with idempotency keys, whose events and keys commit in one transaction.
//!
//! Nearly every key is new, so a group is first written without looking its keys up. A repeated one then breaks the
//! transaction, and the group is written again after a read.

use std::slice;

use carteiro_model::{Reason, Refusal};
use carteiro_outbox::NewEvent;
use carteiro_store::{Error, Result, Retry, Transaction, idempotency::Answers};

use super::{
    EventAnswer, Writer,
    group::{Accepted, Checked},
    write::{EXTRA_DELIVERIES, Published},
};

type Answer = Result<Vec<EventAnswer>, Refusal>;

#[derive(Clone, Copy)]
enum Keys {
    TakenForNew,
    LookedUp,
}

/// A request whose group could not commit, and how many extra deliveries it may write by itself.
pub(super) struct Conflicted(Accepted, usize);

pub(super) async fn commit(writer: &Writer, group: Vec<Accepted>) -> Vec<Conflicted> {
    if group.is_empty() {
        return Vec::new();
    }
    let requests = group.as_slice();
    let try_once = |keys| {
        writer.store.transact_once(move |transaction| write(writer, transaction, requests, keys, EXTRA_DELIVERIES))
    };
    // An event that would now be refused must still get its first answer if it is a repeat.
    let has_refusal = group.iter().flat_map(Accepted::events).any(|(checked, _)| checked.refusal.is_some());
    let mut outcome = try_once(if has_refusal { Keys::LookedUp } else { Keys::TakenForNew }).await;
    if !has_refusal && outcome.as_ref().is_err_and(Error::is_duplicate_key) {
        outcome = try_once(Keys::LookedUp).await;
    }
    match outcome {
        Ok((answers, published)) => {
            published.announce(writer);
            group.into_iter().zip(answers).for_each(|(accepted, answer)| accepted.answer(answer.map_err(Into::into)));
            Vec::new()
        }
        // Most likely another write has one of these keys. Only the request with that key should have to wait for it.
        Err(_) => {
            let extra_deliveries = EXTRA_DELIVERIES / group.len();
            group.into_iter().map(|accepted| Conflicted(accepted, extra_deliveries)).collect()
        }
    }
}

pub(super) async fn commit_alone(writer: Writer, Conflicted(accepted, extra_deliveries): Conflicted) {
    let write = |transaction| write(&writer, transaction, slice::from_ref(&accepted), Keys::LookedUp, extra_deliveries);
    let outcome = writer.store.transact(write).await;
    accepted.answer(outcome.and_then(|(mut answers, published)| {
        published.announce(&writer);
        Ok(answers.swap_remove(0)?)
    }));
}

async fn write(
    writer: &Writer,
    mut transaction: Transaction,
    group: &[Accepted],
    keys: Keys,
    extra_deliveries: usize,
) -> Result<(Vec<Answer>, Published)> {
    let claims: Vec<_> = group.iter().flat_map(|accepted| accepted.request.publication.claims()).collect();
    let mut known = match keys {
        Keys::TakenForNew => Answers::none_stored(&writer.store),
        Keys::LookedUp => Answers::read(&mut transaction, &claims).await?,
    };
    let mut rows = Vec::new();
    let answers = group.iter().map(|accepted| replay_or_add(accepted, &mut known, &mut rows)).collect();
    let claims = known.into_insertions(&mut transaction).await?;
    Ok((answers, writer.write((transaction.session(), Retry::Transaction), &rows, extra_deliveries, claims).await?))
}

/// Replays what was published before, and adds the rest to `rows` and `known`. A refusal adds nothing.
fn replay_or_add<'a>(
    accepted: &'a Accepted,
    known: &mut Answers,
    rows: &mut Vec<(&'a Checked, &'a NewEvent)>,
) -> Answer {
    let publication = &accepted.request.publication;
    let text = |answer: &[u8]| String::from_utf8_lossy(answer).into_owned();
    if let Some(claim) = &publication.claim
        && let Some(first) = known.recall(claim)?
    {
        return Ok(text(first).split_whitespace().map(|id| Ok(id.into())).collect());
    }
    let (mut ids, mut new_rows, mut new_claims) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (checked, event)) in accepted.events().enumerate() {
        let claim = publication.event_claims[index].as_ref();
        let first = claim.map_or(Ok(None), |claim| known.recall(claim)).map_err(|reason| match reason {
            // Only the claim of a uid allows no replay.
            Reason::AlreadySubmitted => Reason::Taken.on("uid"),
            other => other.on("idempotencyKey"),
        });
        match (first, checked.refusal.clone()) {
            (Ok(Some(first)), _) => {
                ids.push(Ok(text(first)));
                continue;
            }
            (Err(refusal), _) | (_, Some(refusal)) if publication.is_independent() => {
                ids.push(Err(refusal));
                continue;
            }
            (Err(refusal), _) | (_, Some(refusal)) => {
                new_claims.into_iter().for_each(|claim| known.forget(claim));
                return Err(publication.at(index, refusal));
            }
            (Ok(None), None) => {}
        }
        if let Some(claim) = claim {
            known.remember(claim, checked.shown_id.clone().into());
            new_claims.push(claim);
        }
        ids.push(Ok(checked.shown_id.clone()));
        new_rows.push((checked, event));
    }
    if let Some(claim) = &publication.claim {
        known.remember(claim, Vec::from_iter(ids.iter().flatten().map(String::as_str)).join(" ").into());
    }
    rows.append(&mut new_rows);
    Ok(ids)
}

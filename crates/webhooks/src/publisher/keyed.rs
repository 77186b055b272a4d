//! Publications with idempotency keys, whose events and keys commit in one transaction.

use std::slice;

use carteiro_model::Refusal;
use carteiro_outbox::NewEvent;
use carteiro_store::{Result, Transaction, idempotency::Memory};

use super::{
    Destination,
    group::{Accepted, Plan},
    write::{EXTRA_DELIVERIES, Written},
};

type Answer = Result<Vec<String>, Refusal>;

pub(super) async fn commit(to: &Destination, group: Vec<Accepted>) {
    if group.is_empty() {
        return;
    }
    match to.store.transact_once(|transaction| write(to, transaction, &group, EXTRA_DELIVERIES)).await {
        Ok((answers, written)) => {
            to.announce(written);
            group.into_iter().zip(answers).for_each(|(accepted, answer)| accepted.answer(answer.map_err(Into::into)));
        }
        // Another write has one of these keys. Only that publication should have to wait for it.
        Err(_) => {
            let room = EXTRA_DELIVERIES / group.len();
            group.into_iter().for_each(|accepted| drop(tokio::spawn(alone(to.clone(), accepted, room))));
        }
    }
}

async fn alone(to: Destination, accepted: Accepted, room: usize) {
    let outcome = to.store.transact(|transaction| write(&to, transaction, slice::from_ref(&accepted), room)).await;
    accepted.answer(outcome.and_then(|(mut answers, written)| {
        to.announce(written);
        Ok(answers.swap_remove(0)?)
    }));
}

async fn write(
    to: &Destination,
    mut transaction: Transaction,
    group: &[Accepted],
    room: usize,
) -> Result<(Vec<Answer>, Written)> {
    let claims: Vec<_> = group.iter().flat_map(|accepted| accepted.waiting.publication.claims()).collect();
    let mut memory = Memory::read(&mut transaction, &claims).await?;
    let mut rows = Vec::new();
    let answers = group.iter().map(|accepted| settle(accepted, &mut memory, &mut rows)).collect();
    memory.write(&mut transaction).await?;
    Ok((answers, to.write(transaction.session(), &rows, room).await?))
}

/// Replays what was published before, and adds the rest to `rows` and `memory`. A refusal adds nothing.
fn settle<'a>(accepted: &'a Accepted, memory: &mut Memory, rows: &mut Vec<(&'a Plan, &'a NewEvent)>) -> Answer {
    let publication = &accepted.waiting.publication;
    let text = |answer: &[u8]| String::from_utf8_lossy(answer).into_owned();
    if let Some(claim) = &publication.claim
        && let Some(first) = memory.recall(claim)?
    {
        return Ok(text(first).split_whitespace().map(str::to_owned).collect());
    }
    let (mut ids, mut new_rows, mut new_claims) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (plan, event)) in accepted.events().enumerate() {
        if let Some(claim) = &publication.event_claims[index] {
            match memory.recall(claim) {
                Ok(Some(first)) => {
                    ids.push(text(first));
                    continue;
                }
                Ok(None) => {
                    memory.remember(claim, plan.shown_id.clone().into());
                    new_claims.push(claim);
                }
                Err(reason) => {
                    new_claims.into_iter().for_each(|claim| memory.forget(claim));
                    return Err(publication.at(index, reason.on("idempotencyKey")));
                }
            }
        }
        ids.push(plan.shown_id.clone());
        new_rows.push((plan, event));
    }
    if let Some(claim) = &publication.claim {
        memory.remember(claim, ids.join(" ").into());
    }
    rows.append(&mut new_rows);
    Ok(ids)
}

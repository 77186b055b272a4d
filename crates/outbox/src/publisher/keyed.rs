//! Publications with idempotency keys, whose events and keys commit in one transaction.

use std::slice;

use carteiro_model::{EventId, Refusal};
use carteiro_store::{Result, Stamp, Transaction, idempotency::Memory};

use super::group::Accepted;
use crate::{NewEvent, Outbox};

type Answer = Result<Vec<String>, Refusal>;

pub(super) async fn commit(outbox: &Outbox, group: Vec<Accepted>, floor: Stamp) {
    if group.is_empty() {
        return;
    }
    match outbox.store.transact_once(|transaction| write(outbox, transaction, &group, floor)).await {
        Ok(answers) => group.into_iter().zip(answers).for_each(|(accepted, answer)| accepted.answer(flatten(answer))),
        // Another process is writing one of these keys. Only that publication should have to wait for it.
        Err(_) => group.into_iter().for_each(|accepted| drop(tokio::spawn(alone(outbox.clone(), accepted, floor)))),
    }
}

async fn alone(outbox: Outbox, accepted: Accepted, floor: Stamp) {
    let answers =
        outbox.store.transact(|transaction| write(&outbox, transaction, slice::from_ref(&accepted), floor)).await;
    accepted.answer(answers.and_then(|mut answers| flatten(answers.swap_remove(0))));
}

fn flatten(answer: Answer) -> Result<Vec<String>> {
    Ok(answer?)
}

async fn write(outbox: &Outbox, mut transaction: Transaction, group: &[Accepted], floor: Stamp) -> Result<Vec<Answer>> {
    let claims: Vec<_> = group.iter().flat_map(|accepted| accepted.waiting.publication.claims()).collect();
    let mut memory = Memory::read(&mut transaction, &claims).await?;
    let mut rows = Vec::new();
    let answers = group.iter().map(|accepted| settle(accepted, &mut memory, &mut rows)).collect();
    memory.write(&mut transaction).await?;
    if let Some(wake) = outbox.insert(transaction.session(), &rows, floor).await? {
        transaction.announce(wake);
    }
    Ok(answers)
}

/// Replays what was published before, and adds the rest to `rows` and `memory`. A refusal adds nothing.
fn settle<'a>(accepted: &'a Accepted, memory: &mut Memory, rows: &mut Vec<(EventId, &'a NewEvent)>) -> Answer {
    let publication = &accepted.waiting.publication;
    let text = |answer: &[u8]| String::from_utf8_lossy(answer).into_owned();
    if let Some(claim) = &publication.claim
        && let Some(first) = memory.recall(claim)?
    {
        return Ok(text(first).split_whitespace().map(str::to_owned).collect());
    }
    let (mut ids, mut new_rows, mut new_claims) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (event, plan)) in publication.events.iter().zip(&accepted.plans).enumerate() {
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
        new_rows.extend(plan.row(event));
    }
    if let Some(claim) = &publication.claim {
        memory.remember(claim, ids.join(" ").into());
    }
    rows.append(&mut new_rows);
    Ok(ids)
}

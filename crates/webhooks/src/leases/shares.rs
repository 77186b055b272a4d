//! Which partitions each worker should have. Every worker works that out for itself, from the same rows.

use std::collections::BTreeSet;

use carteiro_model::WorkerId;
use carteiro_store::Partition;

/// A worker that takes work, and the profiles whose workspaces it can serve.
pub(super) type Candidate = (WorkerId, BTreeSet<String>);

/// The workers that share the partitions, oldest first. Each has one range of them.
#[derive(Default)]
pub(super) struct Shares(Vec<WorkerId>);

impl Shares {
    /// A worker stands by while another can serve all the workspaces that it can and more, as when a restart has added a
    /// profile. It would otherwise hold up those in its partitions.
    pub fn new(candidates: &[Candidate]) -> Self {
        let serves_more =
            |(_, own): &Candidate| candidates.iter().any(|(_, other)| other.is_superset(own) && other != own);
        let mut workers: Vec<_> = candidates.iter().filter(|it| !serves_more(it)).map(|(worker, _)| *worker).collect();
        workers.sort();
        Self(workers)
    }

    pub fn of(&self, worker: WorkerId) -> BTreeSet<Partition> {
        let share = self.0.binary_search(&worker).ok().and_then(|number| Partition::share(number, self.0.len()));
        share.into_iter().flat_map(|share| share.start().0..=share.end().0).map(Partition).collect()
    }

    pub fn owner(&self, partition: Partition) -> Option<WorkerId> {
        let number = ((partition.index() + 1) * self.0.len()).checked_sub(1)? / Partition::COUNT;
        self.0.get(number).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(number: u128, profiles: &[&str]) -> Candidate {
        (WorkerId::from_bytes(number.to_be_bytes()), profiles.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn a_partitions_owner_is_the_worker_whose_share_has_it() {
        assert_eq!(Shares::default().owner(Partition::LAST), None);
        for count in [1, 2, 3, 7, 256, 300] {
            let shares = Shares::new(&Vec::from_iter((0..count).rev().map(|number| candidate(number, &["a"]))));
            for partition in (0..=u8::MAX).map(Partition) {
                assert!(shares.of(shares.owner(partition).unwrap()).contains(&partition), "{count} {partition:?}");
            }
        }
    }

    #[test]
    fn a_worker_stands_by_only_for_one_that_has_all_its_profiles_and_more() {
        let candidates = [candidate(1, &["a"]), candidate(2, &["a", "b"]), candidate(3, &["c"]), candidate(4, &[])];
        let shares = Shares::new(&candidates);
        assert_eq!(candidates.map(|(worker, _)| shares.of(worker).len()), [0, 128, 128, 0]);
    }
}

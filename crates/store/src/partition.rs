//! Workspaces and endpoints are each spread over 256 *partitions*, by their ids. Workers share the work out by
//! partition, and a sharded cluster stores neighbouring partitions' workspaces on one shard.

use std::ops::RangeInclusive;

use bson::{Bson, Document, doc};
use carteiro_model::{EndpointId, WorkspaceId};
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

/// MongoDB's number for the type of a string, which is part of its hash.
const STRING_TYPE: i32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Partition(pub u8);

impl Partition {
    pub const COUNT: usize = 256;
    pub const FIRST: Self = Self(u8::MIN);
    pub const LAST: Self = Self(u8::MAX);
    pub const ALL: RangeInclusive<Self> = Self::FIRST..=Self::LAST;

    /// By the hash that MongoDB's hashed indexes use. So MongoDB can work it out too, for rows of the outbox, which
    /// other programs write with no partition in them.
    pub fn of_workspace(id: &WorkspaceId) -> Self {
        let (seed, length) = (0_i32, id.as_str().len() as i32 + 1);
        let head = [seed, STRING_TYPE, length].map(i32::to_le_bytes);
        let digest =
            Md5::new().chain_update(head.as_flattened()).chain_update(id.as_str()).chain_update([0]).finalize();
        // The hash is the first eight bytes, as a signed little-endian number.
        Self(digest[7] ^ 0x80)
    }

    /// Not its workspace's, so that one workspace's endpoints can use every worker. An id's last byte is random.
    pub fn of_endpoint(id: EndpointId) -> Self {
        Self(id.to_bytes()[15])
    }

    /// The `number`th of `count` ranges that together have every partition. `None` if that one is empty.
    pub fn share(number: usize, count: usize) -> Option<RangeInclusive<Self>> {
        let [first, end] = [number, number + 1].map(|number| number * Self::COUNT / count);
        (first < end).then(|| Self(first as u8)..=Self((end - 1) as u8))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The lowest hash that one of its workspaces can have.
    pub(crate) fn lowest_hash(self) -> i64 {
        i64::from_be_bytes([self.0 ^ 0x80, 0, 0, 0, 0, 0, 0, 0])
    }

    /// The stage of a pipeline that keeps the rows whose `workspace`, such as `"$_id"`, is in one of `partitions`.
    pub fn stage(workspace: &str, partitions: &RangeInclusive<Self>) -> Document {
        let hash = doc! { "$toHashedIndexKey": workspace };
        let (lowest, highest) = (partitions.start().lowest_hash(), partitions.end().lowest_hash() | (i64::MAX >> 7));
        let is_among = doc! { "$and": [{ "$gte": [&hash, lowest] }, { "$lte": [&hash, highest] }] };
        // MongoDB would move a `$match` ahead of a `$group`, which would then read every row and not one of each group.
        doc! { "$redact": { "$cond": [is_among, "$$KEEP", "$$PRUNE"] } }
    }
}

impl From<Partition> for Bson {
    fn from(partition: Partition) -> Self {
        Self::Int32(partition.0.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_even_and_have_every_partition_once() {
        for count in [1, 2, 3, 7, 100, 256, 300] {
            let shares: Vec<_> = (0..count).filter_map(|number| Partition::share(number, count)).collect();
            let numbers = |share: &RangeInclusive<Partition>| share.start().0..=share.end().0;
            assert!(shares.iter().flat_map(numbers).eq(0..=u8::MAX), "{count}");
            assert!(shares.iter().all(|share| numbers(share).len().abs_diff(Partition::COUNT / count) <= 1), "{count}");
        }
    }
}

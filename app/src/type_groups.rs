//! How a long list of event types is grouped and searched.

/// A list of up to this many types is shown whole, with no search box.
pub const SHORT_LIST: usize = 20;

pub struct Group<Item> {
    /// What its names begin with, such as `invoice.`. It is empty for the names that have no such start.
    pub prefix: String,
    pub items: Vec<Item>,
}

/// Groups by the first part of each name. If all share that, as in `com.acme.invoice.paid`, it goes by the first part
/// in which they differ.
pub fn grouped<Item>(items: Vec<Item>, name_of: fn(&Item) -> &str) -> Vec<Group<Item>> {
    let prefix_of = |item: &Item, dots: usize| {
        let name = name_of(item);
        name.match_indices('.').nth(dots).map_or("", |(at, _)| &name[..=at]).to_owned()
    };
    let mut dots = 0;
    while let Some(first) = items.first()
        && items
            .iter()
            .all(|item| prefix_of(item, dots) == prefix_of(first, dots) && !prefix_of(item, dots + 1).is_empty())
    {
        dots += 1;
    }
    let mut groups: Vec<Group<Item>> = Vec::new();
    for item in items {
        let prefix = prefix_of(&item, dots);
        match groups.iter_mut().rfind(|group| group.prefix == prefix) {
            Some(group) => group.items.push(item),
            None => groups.push(Group { prefix, items: vec![item] }),
        }
    }
    groups
}

/// Whether `text` has each word of `search`, in any letter case. A wildcard finds the types that it stands for.
pub fn matches(text: &str, search: &str) -> bool {
    let text = text.to_lowercase();
    search.to_lowercase().split_whitespace().all(|word| text.contains(word.trim_end_matches('*')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_grouped_by_the_first_part_in_which_they_differ() {
        let prefixes = |names: &str| {
            let groups = grouped(names.split(' ').collect(), |name| name);
            Vec::from_iter(groups.iter().map(|group| format!("{}{}", group.prefix, group.items.len()))).join(" ")
        };
        assert_eq!(prefixes("invoice.paid push user.seat.added invoice.sent star"), "invoice.2 2 user.1");
        assert_eq!(prefixes("invoice.paid invoice.line.added"), "invoice.2");
        assert_eq!(prefixes("com.acme.invoice.paid com.acme.user.added"), "com.acme.invoice.1 com.acme.user.1");
    }
}

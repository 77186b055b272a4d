use crate::choice::choice;

choice! {
    /// A built-in feature whose changes are events. The operator turns each one on.
    Source {
        Links = "links",
        Contacts = "contacts",
    }
}

use crate::choice::choice;

choice! {
    /// What a safety scan made of a link's destination. The highest blocks the link.
    Risk {
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

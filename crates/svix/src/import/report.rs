use std::fmt;

/// What an import copied, or would copy, and what it could not.
#[derive(Debug, Default)]
pub struct Report {
    pub event_types: usize,
    pub applications: usize,
    pub endpoints: usize,
    pub omissions: Vec<Omission>,
}

/// Something that was not carried over, or a part of it.
#[derive(Debug)]
pub struct Omission {
    pub subject: String,
    pub reason: String,
}

impl Report {
    pub(super) fn omit(&mut self, subject: &str, reason: impl ToString) {
        self.omissions.push(Omission { subject: subject.into(), reason: reason.to_string() });
    }

    pub(super) fn add(&mut self, other: Self) {
        self.event_types += other.event_types;
        self.applications += other.applications;
        self.endpoints += other.endpoints;
        self.omissions.extend(other.omissions);
    }
}

/// Both texts can hold what customers wrote, which must not steer a terminal.
impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{}: {}", self.subject, self.reason).replace(char::is_control, " "))
    }
}

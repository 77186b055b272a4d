use carteiro_model::{Attempt, CapturedResponse, LoggedAttempt, limits};
use serde::{Deserialize, Serialize};

/// A delivery's captured responses. They are stored apart from its attempts, so that one `$unset` erases them, and so
/// that a page of the log need not read them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Responses(Vec<Numbered>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Numbered {
    /// The attempt's index in the delivery's history.
    attempt: usize,
    response: CapturedResponse,
}

impl Responses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A delivery can have hundreds of attempts. Past the limit, the first response and the latest ones stay.
    pub fn add(&mut self, attempt: usize, response: CapturedResponse) {
        self.0.push(Numbered { attempt, response });
        while self.0.iter().map(|it| it.response.body.len()).sum::<usize>() > limits::RESPONSES_SIZE {
            self.0.remove(1);
        }
    }

    pub fn numbered(self) -> impl Iterator<Item = (usize, CapturedResponse)> {
        self.0.into_iter().map(|Numbered { attempt, response }| (attempt, response))
    }

    pub fn beside(self, history: Vec<Attempt>) -> Vec<LoggedAttempt> {
        let mut logged: Vec<_> = history.into_iter().map(|attempt| LoggedAttempt { attempt, response: None }).collect();
        for Numbered { attempt, response } in self.0 {
            logged.get_mut(attempt).map(|logged| logged.response.insert(response));
        }
        logged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_first_and_the_latest_stay() {
        let (mut responses, body) = (Responses::default(), "x".repeat(limits::RESPONSE_SIZE));
        for attempt in 0..20 {
            responses.add(attempt, CapturedResponse { body: body.clone(), content_type: None, truncated: true });
        }
        assert_eq!(Vec::from_iter(responses.0.iter().map(|it| it.attempt)), [0, 13, 14, 15, 16, 17, 18, 19]);
    }
}

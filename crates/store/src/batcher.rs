use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// Answers many callers with one round trip: each one takes whatever queued up while the one before it ran.
///
/// There is no timer, so a lone caller waits for nothing. Callers await their answer, which bounds the queue.
pub struct Batcher<Question, Answer>(mpsc::UnboundedSender<(Question, oneshot::Sender<Result<Answer>>)>);

impl<Question: Send + 'static, Answer: Send + 'static> Batcher<Question, Answer> {
    /// `answer` returns one answer for each question, in order. The task ends when the batcher is dropped.
    pub fn spawn<Answers>(most: usize, answer: impl Fn(Vec<Question>) -> Answers + Send + 'static) -> Self
    where
        Answers: Future<Output = Result<Vec<Answer>>> + Send,
    {
        let (sender, mut receiver) = mpsc::unbounded_channel::<(Question, oneshot::Sender<_>)>();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while receiver.recv_many(&mut batch, most).await > 0 {
                let (questions, callers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                match answer(questions).await {
                    Ok(answers) => callers.into_iter().zip(answers).for_each(|(to, answer)| drop(to.send(Ok(answer)))),
                    Err(error) => callers.into_iter().for_each(|to| drop(to.send(Err(error.clone())))),
                }
            }
        });
        Self(sender)
    }

    pub async fn ask(&self, question: Question) -> Result<Answer> {
        let (sender, answer) = oneshot::channel();
        // A failed send drops `sender`, which the next line reports.
        let _ = self.0.send((question, sender));
        answer.await.map_err(|_| Error::fault("a background reader has stopped"))?
    }
}

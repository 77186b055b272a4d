use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// Answers many callers with one round trip, which takes all the requests that arrived while the one before it ran.
///
/// There is no timer, so a lone caller does not wait. Each caller awaits its answer, which bounds the queue.
pub struct Batcher<Request, Answer>(mpsc::UnboundedSender<(Request, oneshot::Sender<Result<Answer>>)>);

impl<Request: Send + 'static, Answer: Send + 'static> Batcher<Request, Answer> {
    /// Returns the batcher and the task that serves it, which ends when the batcher is dropped. `answer` is given up to
    /// `most` requests, and returns one answer for each, in order.
    pub fn new<Answers>(
        most: usize,
        answer: impl Fn(Vec<Request>) -> Answers + Send + 'static,
    ) -> (Self, impl Future<Output = ()> + Send + 'static)
    where
        Answers: Future<Output = Result<Vec<Answer>>> + Send + 'static,
    {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Self::serve(receiver, most, answer))
    }

    #[deprecated = "use `Batcher::new`, and give its task to a `Supervisor`"]
    pub fn spawn<Answers>(most: usize, answer: impl Fn(Vec<Request>) -> Answers + Send + 'static) -> Self
    where
        Answers: Future<Output = Result<Vec<Answer>>> + Send,
    {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move { Self::serve(receiver, most, answer).await });
        Self(sender)
    }

    async fn serve<Answers: Future<Output = Result<Vec<Answer>>>>(
        mut receiver: mpsc::UnboundedReceiver<(Request, oneshot::Sender<Result<Answer>>)>,
        most: usize,
        answer: impl Fn(Vec<Request>) -> Answers,
    ) {
        let mut batch = Vec::new();
        while receiver.recv_many(&mut batch, most).await > 0 {
            let (requests, callers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
            match answer(requests).await {
                Ok(answers) => callers.into_iter().zip(answers).for_each(|(to, answer)| drop(to.send(Ok(answer)))),
                Err(error) => callers.into_iter().for_each(|to| drop(to.send(Err(error.clone())))),
            }
        }
    }

    /// For a request that is made only for its effect.
    pub(crate) fn ask_without_waiting(&self, request: Request) {
        let _ = self.0.send((request, oneshot::channel().0));
    }

    pub async fn ask(&self, request: Request) -> Result<Answer> {
        let (sender, answer) = oneshot::channel();
        // A failed send drops `sender`, which the next line reports.
        let _ = self.0.send((request, sender));
        answer.await.map_err(|_| Error::fault("a background reader has stopped"))?
    }
}

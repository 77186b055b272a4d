//! A stream that reports its traffic. Hyper does not say how far a request has got, so the client and the server both
//! learn it this way. It also gives up on a peer that does not take what is written.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    time::{Sleep, sleep},
};

pub(crate) trait Meter {
    /// How long writing one message may take. Hyper would keep trying for ever, even once nobody waits for the result.
    const WRITE_TIME: Duration;

    /// An error fails the read.
    fn before_read(&self) -> io::Result<()> {
        Ok(())
    }

    fn has_read(&self, bytes: usize);

    fn before_write(&self) {}
}

pub(crate) struct Metered<Stream, M> {
    stream: Stream,
    pub meter: Arc<M>,
    /// Set from when a write first has to wait until all has been flushed.
    write_deadline: Option<Pin<Box<Sleep>>>,
}

impl<Stream: Unpin, M: Meter> Metered<Stream, M> {
    pub fn new(stream: Stream, meter: Arc<M>) -> Self {
        Self { stream, meter, write_deadline: None }
    }

    fn poll_in_time<T>(
        &mut self,
        cx: &mut Context<'_>,
        write: impl FnOnce(Pin<&mut Stream>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let written = write(Pin::new(&mut self.stream), cx);
        if written.is_pending() {
            ready!(self.write_deadline.get_or_insert_with(|| Box::pin(sleep(M::WRITE_TIME))).as_mut().poll(cx));
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        written
    }
}

impl<Stream: AsyncRead + Unpin, M: Meter> AsyncRead for Metered<Stream, M> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.meter.before_read()?;
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        if buffer.filled().len() > before {
            self.meter.has_read(buffer.filled().len() - before);
        }
        Poll::Ready(Ok(()))
    }
}

impl<Stream: AsyncWrite + Unpin, M: Meter> AsyncWrite for Metered<Stream, M> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.meter.before_write();
        self.poll_in_time(cx, |stream, cx| stream.poll_write_vectored(cx, parts))
    }

    /// Without this, hyper would copy each body into a buffer that it keeps for the life of the connection.
    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_in_time(cx, Stream::poll_flush))?;
        self.write_deadline = None;
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_in_time(cx, Stream::poll_shutdown)
    }
}

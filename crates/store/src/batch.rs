//! Group commits: whatever queues up during one transaction goes to disk together in the next.

use tokio::sync::{mpsc, oneshot};

const LARGEST_BATCH: usize = 1024;

enum Message<T> {
    Item(T),
    Flush(oneshot::Sender<()>),
}

/// Hands items to one writer task, in order. An item whose sender must wait for the disk carries its own reply channel.
pub struct Batcher<T>(mpsc::UnboundedSender<Message<T>>);

impl<T> Clone for Batcher<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + 'static> Batcher<T> {
    pub fn spawn<F: Future<Output = ()> + Send>(write: impl Fn(Vec<T>) -> F + Send + 'static) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut messages = Vec::new();
            while receiver.recv_many(&mut messages, LARGEST_BATCH).await > 0 {
                let (mut items, mut waiting) = (Vec::new(), Vec::new());
                for message in messages.drain(..) {
                    match message {
                        Message::Item(item) => items.push(item),
                        Message::Flush(done) => waiting.push(done),
                    }
                }
                if !items.is_empty() {
                    write(items).await;
                }
                // Dropping the senders wakes those who wait.
                drop(waiting);
            }
        });
        Self(sender)
    }

    pub fn push(&self, item: T) {
        // The writer only stops with the runtime; an item's dropped reply channel then tells its sender.
        let _ = self.0.send(Message::Item(item));
    }

    /// Returns once everything pushed so far has been written.
    pub async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let _ = self.0.send(Message::Flush(done));
        let _ = written.await;
    }
}

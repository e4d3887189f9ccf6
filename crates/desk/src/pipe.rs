//! Commands to an [`App`] in another process, and its answers and notices, as frames of JSON.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::{SinkExt, Stream, StreamExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use studio::{Error, Options, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::{App, Json, Listener};

#[derive(Serialize, Deserialize)]
enum Request {
    Call { id: u64, name: String, args: Value },
    Close,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Answer { id: u64, result: Result<Json> },
    Notices(Json),
}

/// Answers a [`Client`] until it closes or its process is gone, and then closes the Studio.
pub async fn serve(options: Result<Options>, input: impl AsyncRead, output: impl AsyncWrite + Send + 'static) {
    let replies = writer(output);
    let notices = replies.clone();
    let app = App::open(options, Arc::new(move |batch| drop(notices.send(Reply::Notices(batch)))));
    let mut requests = std::pin::pin!(reader(input));
    while let Some(Request::Call { id, name, args }) = requests.next().await {
        let (app, replies) = (app.clone(), replies.clone());
        tokio::spawn(async move { replies.send(Reply::Answer { id, result: app.call(&name, args).await }).is_ok() });
    }
    app.close().await;
}

type Waiting = HashMap<u64, oneshot::Sender<Result<Json>>>;

pub struct Client {
    requests: mpsc::UnboundedSender<Request>,
    next_id: AtomicU64,
    /// `None` once the other process has gone.
    waiting: Arc<Mutex<Option<Waiting>>>,
}

impl Client {
    pub fn connect(
        input: impl AsyncRead + Send + 'static,
        output: impl AsyncWrite + Send + 'static,
        listener: Listener,
    ) -> Self {
        let waiting = Arc::new(Mutex::new(Some(Waiting::new())));
        let client = Self { requests: writer(output), next_id: AtomicU64::new(0), waiting: waiting.clone() };
        tokio::spawn(async move {
            let mut replies = std::pin::pin!(reader(input));
            while let Some(reply) = replies.next().await {
                match reply {
                    Reply::Notices(batch) => listener(batch),
                    Reply::Answer { id, result } => {
                        let caller = waiting.lock().as_mut().and_then(|waiting| waiting.remove(&id));
                        drop(caller.map(|caller| caller.send(result)));
                    }
                }
            }
            waiting.lock().take();
        });
        client
    }

    pub async fn call(&self, name: &str, args: Value) -> Result<Json> {
        let gone = || Error::failed("studioctl, which does this window's work, has stopped; open the Studio again");
        let (id, (caller, answer)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.waiting.lock().as_mut().ok_or_else(gone)?.insert(id, caller);
        self.requests.send(Request::Call { id, name: name.to_owned(), args }).map_err(|_| gone())?;
        answer.await.map_err(|_| gone())?
    }

    /// The other process exits when it has stopped its runs and servers.
    pub fn close(&self) {
        drop(self.requests.send(Request::Close));
    }
}

fn frames() -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().max_frame_length(u32::MAX as usize).new_codec()
}

/// Ends at the first frame that cannot be read, since both ends are the same release.
fn reader<T: DeserializeOwned>(input: impl AsyncRead) -> impl Stream<Item = T> {
    FramedRead::new(input, frames())
        .scan((), |(), frame| std::future::ready(frame.ok().and_then(|frame| serde_json::from_slice(&frame).ok())))
}

fn writer<T: Serialize + Send + 'static>(output: impl AsyncWrite + Send + 'static) -> mpsc::UnboundedSender<T> {
    let (sender, mut queue) = mpsc::unbounded_channel::<T>();
    tokio::spawn(async move {
        let mut output = std::pin::pin!(FramedWrite::new(output, frames()));
        while let Some(message) = queue.recv().await {
            let frame = tokio_util::bytes::Bytes::from(serde_json::to_vec(&message)?);
            output.send(frame).await?;
        }
        std::io::Result::Ok(())
    });
    sender
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use studio::Code;
    use tokio::io::{duplex, split};

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn answers_errors_and_notices_cross_the_pipe_until_it_closes() {
        let home = tempfile::tempdir().unwrap();
        let options =
            Options { home: home.path().into(), project: "".into(), passphrase: None, attended: true, temporary: true };
        let (near, far) = duplex(64);
        let ((from_far, to_far), (from_near, to_near)) = (split(near), split(far));
        let server = tokio::spawn(serve(Ok(options), from_near, to_near));
        let (heard, mut notices) = mpsc::unbounded_channel();
        let client = Client::connect(from_far, to_far, Arc::new(move |batch| drop(heard.send(batch))));

        let (workspace, unknown) = tokio::join!(client.call("workspace", json!({})), client.call("nothing", json!({})));
        assert_eq!(serde_json::from_str::<Value>(workspace.unwrap().get()).unwrap()["isExample"], true);
        assert_eq!(unknown.unwrap_err(), Code::BadInput.because("there is no command nothing"));

        client.call("open_example", json!({})).await.unwrap();
        assert!(notices.recv().await.unwrap().get().contains("changed"));

        client.close();
        server.await.unwrap();
    }

    #[tokio::test]
    async fn a_call_fails_when_the_other_process_dies() {
        let (near, far) = duplex(1024);
        let (input, output) = split(near);
        let client = Client::connect(input, output, Arc::new(drop));
        let (waiting, ()) = tokio::join!(client.call("workspace", json!({})), async { drop(far) });
        for result in [waiting, client.call("workspace", json!({})).await] {
            assert!(result.unwrap_err().message.contains("has stopped"));
        }
    }
}

//! Passes the Studio's notices to the webview, a frame's worth at a time.

use std::collections::BTreeSet;
use std::time::Duration;

use studio::{Notice, Topic};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{Instant, sleep_until};

use crate::Listener;

const FRAME: Duration = Duration::from_millis(16);
/// Each change makes screens ask for their data again, so a busy server must not report one every frame.
const CHANGE_INTERVAL: Duration = Duration::from_millis(120);

#[derive(Clone)]
pub struct Relay(pub Listener);

impl Relay {
    pub fn send(&self, notices: Vec<Notice>) {
        if let Ok(batch) = serde_json::value::to_raw_value(&notices) {
            (self.0)(batch);
        }
    }

    pub async fn forward(self, mut notices: Receiver<Notice>) {
        let (mut live, mut changed) = (Vec::new(), BTreeSet::new());
        let (mut next_frame, mut next_change) = (Instant::now(), Instant::now());
        loop {
            tokio::select! {
                biased;
                () = sleep_until(next_frame), if !live.is_empty() => {
                    self.send(std::mem::take(&mut live));
                    next_frame = Instant::now() + FRAME;
                }
                () = sleep_until(next_change), if !changed.is_empty() => {
                    self.send(std::mem::take(&mut changed).into_iter().map(|topic| Notice::Changed { topic }).collect());
                    next_change = Instant::now() + CHANGE_INTERVAL;
                }
                notice = notices.recv() => match notice {
                    Ok(Notice::Changed { topic }) => drop(changed.insert(topic)),
                    Ok(notice) => join(&mut live, notice),
                    // What was missed is on disk, so everything is read again.
                    Err(RecvError::Lagged(_)) => changed.extend(Topic::ALL),
                    Err(RecvError::Closed) => return,
                },
            }
        }
    }
}

/// Adds a notice, running pieces of the same text together.
fn join(batch: &mut Vec<Notice>, notice: Notice) {
    if let (Some(Notice::Text { run_id, span, delta }), Notice::Text { run_id: next_run, span: next_span, delta: more }) =
        (batch.last_mut(), &notice)
        && (&*run_id, &*span) == (next_run, next_span)
    {
        return delta.push_str(more);
    }
    batch.push(notice);
}

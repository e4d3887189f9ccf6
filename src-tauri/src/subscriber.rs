//! Where notices go. The webview reads before it subscribes, so those that come in between are kept for it.

use desk::Json;
use parking_lot::Mutex;
use tauri::ipc::Channel;

#[derive(Default)]
pub struct Subscriber(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    channel: Option<Channel<Json>>,
    batches: Vec<Json>,
}

impl Subscriber {
    pub fn connect(&self, channel: Channel<Json>) {
        let mut waiting = self.0.lock();
        waiting.channel = Some(channel);
        waiting.deliver();
    }

    pub fn send(&self, batch: Json) {
        let mut waiting = self.0.lock();
        waiting.batches.push(batch);
        waiting.deliver();
    }
}

impl Waiting {
    fn deliver(&mut self) {
        let Some(channel) = &self.channel else { return };
        for batch in self.batches.drain(..) {
            // Sending fails only once the webview has gone.
            let _ = channel.send(batch);
        }
    }
}

#[test]
fn notices_from_before_the_subscription_arrive_first() {
    let (subscriber, (hear, heard)) = (Subscriber::default(), std::sync::mpsc::channel());
    let batch = |number: u8| serde_json::value::to_raw_value(&number).unwrap();
    subscriber.send(batch(1));
    subscriber.connect(Channel::new(move |body| {
        hear.send(body.deserialize::<u8>()?).unwrap();
        Ok(())
    }));
    subscriber.send(batch(2));
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), [1, 2]);
}

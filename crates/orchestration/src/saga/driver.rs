//! Runs the state machine against a world, until the saga has ended or waits for a person.

use std::pin::pin;

use futures::future::{Either, select};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use protocol::Timestamp;

use super::{Command, Entry, Event, Report, Saga, Work};

/// An error from the world is as good as a crash: the saga is picked up later from what was written.
pub trait World: Sync {
    type Error: Send;

    fn now(&self) -> Timestamp;

    /// Returns once the entry is durable. The last comes with the saga as it then rests.
    fn write(&self, entry: Entry, at_rest: Option<&Saga>) -> impl Future<Output = Result<(), Self::Error>> + Send;

    /// Every kind of work but a Reserve, and a Commit that is not idempotent, must be safe to repeat.
    fn perform(&self, command: Command) -> impl Future<Output = Result<Report, Self::Error>> + Send;

    /// A moment's wait, so that answers which come close together share one write.
    fn linger(&self) -> impl Future<Output = ()> + Send;
}

/// `news` is what has happened since the saga was last driven: replies to its questions, or a request to stop.
pub async fn drive<W: World>(saga: &mut Saga, world: &W, news: Vec<Event>) -> Result<(), W::Error> {
    let mut events: Vec<Event> = [Event::Begin].into_iter().chain(news).collect();
    let mut under_way = FuturesUnordered::new();
    loop {
        let commands = saga.apply(events.drain(..), world.now());
        if commands.is_empty() && under_way.is_empty() {
            return world.write(saga.take_entry(), Some(saga)).await;
        }
        let mut arrived = Vec::new();
        let must_write = if commands.is_empty() {
            match select(under_way.next(), pin!(world.linger())).await {
                Either::Left((event, _)) => arrived.extend(event),
                Either::Right(_) => {}
            }
            arrived.is_empty()
        } else {
            commands.iter().any(|command| command.work != Work::Quote)
        };
        if must_write {
            // Work under way goes on meanwhile: left unpolled, it could hold a lock that the write waits for.
            let mut writing = pin!(world.write(saga.take_entry(), None));
            loop {
                match select(writing.as_mut(), under_way.next()).await {
                    Either::Left((written, _)) => break written?,
                    Either::Right((Some(event), _)) => arrived.push(event),
                    Either::Right((None, writing)) => break writing.await?,
                }
            }
        }
        under_way.extend(commands.into_iter().map(|command| {
            let step = command.step;
            world.perform(command).map(move |report| report.map(|report| Event::Report(step, report)))
        }));
        if arrived.is_empty() {
            arrived.extend(under_way.next().await);
        }
        arrived.extend(std::iter::from_fn(|| under_way.next().now_or_never().flatten()));
        events = arrived.into_iter().collect::<Result<_, _>>()?;
    }
}

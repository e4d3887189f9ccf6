//! A fixed number of seats. When all are taken, the caller who has kept the server waiting longest gives theirs up.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

/// Time enough for a request that is on its way, so that a burst of prompt callers only queues.
const PATIENCE: Duration = Duration::from_secs(1);
const RECHECK_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Room {
    seats: Arc<Semaphore>,
    occupants: Mutex<Occupants>,
}

#[derive(Default)]
struct Occupants {
    entered: u64,
    /// Each with when they sat down.
    seated: HashMap<u64, (Arc<Peer>, Instant)>,
}

pub(super) struct Seat {
    room: Arc<Room>,
    number: u64,
    _permit: OwnedSemaphorePermit,
}

/// The other end of a connection. One that the server is working for, and that reads what it is sent, is never evicted.
pub(super) struct Peer {
    owed: Mutex<Owed>,
    pub evicted: CancellationToken,
}

/// Since when the server has waited for each.
struct Owed {
    request: Option<Instant>,
    reading: Option<Instant>,
}

impl Peer {
    pub fn new() -> Arc<Self> {
        let owed = Mutex::new(Owed { request: Some(Instant::now()), reading: None });
        Arc::new(Self { owed, evicted: CancellationToken::new() })
    }

    pub fn owes_request(&self, owes: bool) {
        self.owed.lock().request = owes.then(Instant::now);
    }

    pub fn owes_reading(&self, owes: bool) {
        self.owed.lock().reading = owes.then(Instant::now);
    }

    fn awaited_since(&self) -> Option<Instant> {
        let owed = self.owed.lock();
        owed.request.into_iter().chain(owed.reading).min()
    }
}

impl Room {
    pub fn new(seats: usize) -> Arc<Self> {
        Arc::new(Self { seats: Arc::new(Semaphore::new(seats)), occupants: Mutex::default() })
    }

    /// First come, first seated.
    pub async fn enter(self: &Arc<Self>, peer: &Arc<Peer>) -> Seat {
        let mut queued = pin!(self.seats.clone().acquire_owned());
        let permit = loop {
            if self.seats.available_permits() == 0 {
                self.evict_slowest();
            }
            if let Ok(permit) = timeout(RECHECK_INTERVAL, &mut queued).await {
                break permit.expect("the semaphore is never closed");
            }
        };
        let mut occupants = self.occupants.lock();
        occupants.entered += 1;
        let number = occupants.entered;
        occupants.seated.insert(number, (peer.clone(), Instant::now()));
        Seat { room: self.clone(), number, _permit: permit }
    }

    fn evict_slowest(&self) {
        let seated = &mut self.occupants.lock().seated;
        // Time spent in the queue was not the caller's doing.
        let waits = seated.iter().filter_map(|(number, (peer, sat))| Some((peer.awaited_since()?.max(*sat), *number)));
        let slowest = waits.min().filter(|(since, _)| since.elapsed() >= PATIENCE);
        if let Some((peer, _)) = slowest.and_then(|(_, number)| seated.remove(&number)) {
            peer.evicted.cancel();
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.room.occupants.lock().seated.remove(&self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_room_evicts_whoever_keeps_it_waiting_and_never_one_that_it_works_for() {
        let room = Room::new(3);
        let [served, idle, deaf] = [(); 3].map(|()| Peer::new());
        served.owes_request(false);
        deaf.owes_request(false);
        deaf.owes_reading(true);
        let mut seats = vec![room.enter(&served).await];
        let slow = [(&idle, room.enter(&idle).await), (&deaf, room.enter(&deaf).await)];
        for (peer, seat) in slow {
            let newcomer = Peer::new();
            newcomer.owes_request(false);
            let leaving = async {
                peer.evicted.cancelled().await;
                drop(seat);
            };
            seats.push(tokio::join!(room.enter(&newcomer), leaving).0);
        }
        room.evict_slowest();
        assert!(!served.evicted.is_cancelled());
        assert_eq!(room.occupants.lock().seated.len(), 3);
    }
}

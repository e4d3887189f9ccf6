use std::convert::Infallible;
use std::task::{Context, Poll, Waker};

use futures::lock::Mutex;
use orchestration::saga::{Command, Entry, FailureKind, Report, Saga, SagaState, Work, World, drive};
use protocol::Timestamp;

/// Its work and its log share one connection, as they do in the Studio.
struct OneConnection(Mutex<()>);

impl World for OneConnection {
    type Error = Infallible;

    fn now(&self) -> Timestamp {
        Timestamp::from_millis(0)
    }

    async fn write(&self, _: Entry, _: Option<&Saga>) -> Result<(), Infallible> {
        drop(self.0.lock().await);
        Ok(())
    }

    async fn perform(&self, command: Command) -> Result<Report, Infallible> {
        let _connection = self.0.lock().await;
        for _ in 0..5 {
            let mut has_yielded = false;
            std::future::poll_fn(|context| {
                context.waker().wake_by_ref();
                if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
        Ok(if command.work == Work::Quote { Report::Failed(FailureKind::Refused.because("no")) } else { Report::Done })
    }

    async fn linger(&self) {}
}

#[test]
fn work_that_holds_the_connection_is_not_starved_by_a_write_that_waits_for_it() {
    let mut saga = Saga::from_entries(super::plan(&super::many_steps(3)).into(), []);
    let world = OneConnection(Mutex::new(()));
    let mut driving = Box::pin(drive(&mut saga, &world, Vec::new()));
    assert!((0..10_000).any(|_| driving.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready()));
    drop(driving);
    assert_eq!(saga.state(), SagaState::Failed);
}

mod model;
mod reply;
mod sandbox;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use model::{MockModel, Turn};
pub use reply::{Reply, Running, text};
pub use sandbox::Sandbox;
use tokio::runtime::Runtime;

/// Drives the mock servers and HTTP clients of every test.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Polls until `look` finds something. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

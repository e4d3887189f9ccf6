mod data;
mod model;
mod outsider;
mod reply;
mod sandbox;
mod steps;
mod till;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use model::{MockModel, Turn};
pub use outsider::{Outsider, ask_sdk, dead_address, post};
pub use reply::{Reply, Running, items, text};
pub use sandbox::Sandbox;
use tokio::runtime::Runtime;

/// Drives the mock servers and HTTP clients of every test.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Polls until `look` finds something. The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep((started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(250)));
    }
}

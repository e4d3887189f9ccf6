//! A desktop notification when a step starts to wait for the user.

use std::time::Duration;

use studio::{Notice, Studio, Topic};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

/// Questions that come in a burst are announced once.
const QUIET_TIME: Duration = Duration::from_secs(2);

pub async fn announce_approvals(studio: Studio, mut notices: Receiver<Notice>) {
    let mut announced = 0;
    loop {
        match notices.recv().await {
            Ok(Notice::Changed { topic: Topic::Approvals }) | Err(RecvError::Lagged(_)) => {}
            Ok(_) => continue,
            Err(RecvError::Closed) => return,
        }
        let Ok(waiting) = studio.count_approvals().await else { continue };
        if waiting > std::mem::replace(&mut announced, waiting) {
            // Nothing from an agent is in it: desktops read markup there, and show it on a locked screen.
            let steps = if waiting == 1 { "A step is".to_owned() } else { format!("{waiting} steps are") };
            let mut notification = notify_rust::Notification::new();
            notification.appname("Mandate Studio").summary(&format!("{steps} waiting for your approval"));
            // A desktop with no notification service still has the badge.
            tokio::task::spawn_blocking(move || drop(notification.show()));
            tokio::time::sleep(QUIET_TIME).await;
        }
    }
}

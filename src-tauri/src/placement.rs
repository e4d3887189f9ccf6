//! The window's size and place are remembered soon after they change, since logging out gives no chance to quit.

use std::time::Duration;

use parking_lot::Mutex;
use tauri::async_runtime::{JoinHandle, spawn};
use tauri::{Builder, Manager, WindowEvent, Wry};
use tauri_plugin_window_state::{AppHandleExt, StateFlags};

const KEPT: StateFlags = StateFlags::SIZE.union(StateFlags::POSITION).union(StateFlags::MAXIMIZED);
const SETTLING_TIME: Duration = Duration::from_millis(300);

pub fn remember(builder: Builder<Wry>) -> Builder<Wry> {
    let saving = Mutex::<Option<JoinHandle<_>>>::default();
    let plugin = tauri_plugin_window_state::Builder::new().with_state_flags(KEPT).build();
    builder.plugin(plugin).on_window_event(move |window, event| {
        if let WindowEvent::Resized(_) | WindowEvent::Moved(_) = event {
            let app = window.app_handle().clone();
            let save = spawn(async move {
                tokio::time::sleep(SETTLING_TIME).await;
                // From another thread, it would hold the plugin's lock while it waits for this one.
                app.clone().run_on_main_thread(move || drop(app.save_window_state(KEPT)))
            });
            if let Some(earlier) = saving.lock().replace(save) {
                earlier.abort();
            }
        }
    })
}

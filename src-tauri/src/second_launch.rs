//! A second launch brings the first window forward, and opens the project that it named.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde_json::json;
use studio::Options;
use tauri::plugin::TauriPlugin;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_dialog::DialogExt;

use crate::Backend;

/// Exits if another window has taken this launch over.
pub fn hand_over_or_listen(app: &AppHandle) -> tauri::Result<()> {
    let attempt = || app.plugin(plugin(&app.config().identifier));
    // A window that is just closing never answers, and by then has made way.
    attempt().or_else(|_| attempt())
}

fn plugin(identifier: &str) -> TauriPlugin<Wry> {
    // Each data folder has a window of its own.
    let mut home = DefaultHasher::new();
    Options::from_environment(PathBuf::new(), true).ok().map(|options| options.home).hash(&mut home);
    tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("{identifier}.home{:x}", home.finish()))
        .callback(|app, arguments, folder| {
            let app = app.clone();
            let project = arguments.get(1).map(|project| Path::new(&folder).join(project));
            tauri::async_runtime::spawn(async move { take_over(&app, project).await });
        })
        .build()
}

async fn take_over(app: &AppHandle, project: Option<PathBuf>) {
    if let Some(window) = app.get_webview_window("main")
        && let Err(error) = window.unminimize().and_then(|()| window.set_focus())
    {
        tracing::warn!("cannot bring the window forward: {error}");
    }
    if let Some((path, backend)) = project.zip(app.try_state::<Backend>())
        && let Err(error) = backend.call("open_project", json!({ "path": path })).await
    {
        app.dialog().message(error.message).title("Cannot open that project").show(drop);
    }
}

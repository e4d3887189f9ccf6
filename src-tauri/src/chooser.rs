//! The system's file choosers.

use serde::Deserialize;
use tauri::AppHandle;
use tauri_plugin_dialog::DialogExt;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wanted {
    Folder,
    File,
    /// With the name to suggest.
    NewFile(String),
}

/// `None` when it is cancelled.
#[tauri::command]
pub async fn choose(app: AppHandle, wanted: Wanted) -> tauri::Result<Option<String>> {
    let dialog = app.dialog().file();
    let chosen = tauri::async_runtime::spawn_blocking(move || match wanted {
        Wanted::Folder => dialog.blocking_pick_folder(),
        Wanted::File => dialog.blocking_pick_file(),
        Wanted::NewFile(name) => dialog.set_file_name(name).blocking_save_file(),
    });
    Ok(chosen.await?.map(|path| path.to_string()))
}

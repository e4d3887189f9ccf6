//! The system's file choosers. Each gives `None` when it is cancelled.

use studio::Result;
use tauri::Wry;
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};

use crate::app::App;

impl App {
    pub async fn choose(
        &self,
        open: impl FnOnce(FileDialogBuilder<Wry>) -> Option<FilePath> + Send + 'static,
    ) -> Result<Option<String>> {
        let dialog = self.handle()?.dialog().file();
        let chosen = tokio::task::spawn_blocking(move || open(dialog)).await.map_err(studio::Error::failed)?;
        Ok(chosen.map(|path| path.to_string()))
    }
}

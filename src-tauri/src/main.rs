//! The window: a webview, and what only a desktop can do for it. Its commands are in the `desk` crate.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]
// Proving the futures `Send` walks through the HTTP client's deeply nested types.
#![recursion_limit = "256"]

mod chooser;
mod placement;
#[cfg(target_os = "linux")]
mod rendering;
mod second_launch;
mod subscriber;
#[cfg(debug_assertions)]
mod ui_folder;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

#[cfg(not(feature = "packaged"))]
use desk::App as Backend;
#[cfg(feature = "packaged")]
use desk::child::Child as Backend;
use desk::{Json, Listener};
use serde_json::Value;
use tauri::async_runtime::block_on;
use tauri::ipc::{Channel, Response};
use tauri::{Manager, RunEvent, State};

use crate::subscriber::Subscriber;

#[tauri::command]
async fn call(backend: State<'_, Backend>, name: String, args: Value) -> studio::Result<Response> {
    Ok(Response::new(String::from(Box::<str>::from(backend.call(&name, args).await?))))
}

#[tauri::command]
fn subscribe(subscriber: State<'_, Arc<Subscriber>>, channel: Channel<Json>) {
    subscriber.connect(channel);
}

fn main() -> tauri::Result<ExitCode> {
    let project = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());
    if project.to_string_lossy().starts_with('-') {
        return Ok(explain_usage(&project.to_string_lossy()));
    }
    #[cfg(target_os = "linux")]
    rendering::draw_directly_if_there_is_no_gpu();
    studio::log_to_stderr();
    let context = tauri::generate_context!();
    #[cfg(debug_assertions)]
    let context = ui_folder::serve_if_asked(context);
    let subscriber = Arc::new(Subscriber::default());
    let app = placement::remember(tauri::Builder::default())
        .plugin(tauri_plugin_dialog::init())
        .manage(subscriber.clone())
        .invoke_handler(tauri::generate_handler![call, subscribe, chooser::choose])
        .build(context)?;
    second_launch::hand_over_or_listen(app.handle())?;

    let listener: Listener = Arc::new(move |batch| subscriber.send(batch));
    // The database opens while the webview starts, so neither waits for the other.
    app.manage(block_on(async { Backend::start(project, listener) }));
    app.run(|app, event| {
        if let RunEvent::Exit = event {
            block_on(app.state::<Backend>().close());
        }
    });
    Ok(ExitCode::SUCCESS)
}

fn explain_usage(option: &str) -> ExitCode {
    let version = env!("CARGO_PKG_VERSION");
    let usage = format!("Mandate Studio {version}\nUsage: mandate-studio [PROJECT]\nIts command line is studioctl.");
    if ["-h", "--help", "-V", "--version"].contains(&option) {
        println!("{usage}");
        return ExitCode::SUCCESS;
    }
    eprintln!("error: there is no option {option:?}\n{usage}");
    ExitCode::from(2)
}
